//! Places in a plan, for findings, fixes and views to point at.

/// A submit, one of its commands, or an item of either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub submit: usize,
    /// Absent for the submit itself and its semaphores.
    pub command: Option<usize>,
    pub item: Option<Item>,
}

/// A place in one of the lists that a submit or a command has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Item {
    HostWait(usize),
    Wait(usize),
    Signal(usize),
    /// An entry of a barrier call or of an event's half.
    Barrier(usize),
    Incoming(usize),
    Use(usize),
    Outgoing(usize),
    Attachment(usize),
    Dependency(usize),
}

impl Site {
    pub fn of_submit(submit: usize) -> Self {
        Self { submit, command: None, item: None }
    }

    pub fn of_command(submit: usize, command: usize) -> Self {
        Self { submit, command: Some(command), item: None }
    }

    pub fn at(self, item: Item) -> Self {
        Self { item: Some(item), ..self }
    }

    /// The submit or the command that holds the item.
    pub fn holder(self) -> Self {
        Self { item: None, ..self }
    }
}

impl Item {
    pub fn index(self) -> usize {
        let (Self::HostWait(index)
        | Self::Wait(index)
        | Self::Signal(index)
        | Self::Barrier(index)
        | Self::Incoming(index)
        | Self::Use(index)
        | Self::Outgoing(index)
        | Self::Attachment(index)
        | Self::Dependency(index)) = self;
        index
    }
}
