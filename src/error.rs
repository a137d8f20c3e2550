//! The ways in which a command fails, and the exit status of each.

/// Why a command could not do what was asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The user can fix it: a wrong key, value or file.
    #[error("{0}")]
    Input(String),
    /// The machine failed: no driver, no display, a lost device, a full disk.
    #[error("{0}")]
    Machine(String),
    /// A machine failure that a running lab can survive, by refusing the change that caused it.
    #[error("out of memory while {0}; try fewer particles or a smaller size")]
    OutOfMemory(String),
    /// Long work, such as calibration, saw `interrupt::requested()` and gave up.
    #[error("interrupted before there was a result")]
    Interrupted,
}

/// A result whose failure ends a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The same failure, saying what it befell, such as a variant.
    pub fn concerning(self, subject: impl std::fmt::Display) -> Self {
        let subject = crate::spelling::one_line(&subject.to_string());
        match self {
            Self::Input(cause) => Self::Input(format!("{subject}: {cause}")),
            Self::Machine(cause) => Self::Machine(format!("{subject}: {cause}")),
            Self::OutOfMemory(activity) => Self::OutOfMemory(format!("{activity} ({subject})")),
            Self::Interrupted => Self::Interrupted,
        }
    }

    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Machine(_) | Self::OutOfMemory(_) => 3,
            Self::Interrupted => 130,
        }
    }
}
