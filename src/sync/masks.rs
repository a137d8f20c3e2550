//! The vocabulary that the planner and the checker share: Vulkan's stages, accesses and layouts.

use ash::vk;
use std::{fmt, ops};

/// A set of pipeline stages.
pub type Stages = vk::PipelineStageFlags2;
/// A set of access types.
pub type Accesses = vk::AccessFlags2;
/// An image layout.
pub type Layout = vk::ImageLayout;
/// A set of an image's aspects.
pub type Aspects = vk::ImageAspectFlags;

/// The two stages at which a depth or stencil attachment may be accessed.
pub const DEPTH_TESTS: Stages =
    Stages::from_raw(Stages::EARLY_FRAGMENT_TESTS.as_raw() | Stages::LATE_FRAGMENT_TESTS.as_raw());

/// One side of a dependency, or one use of a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub stages: Stages,
    pub accesses: Accesses,
}

impl Scope {
    pub const NONE: Self = Self::execution(Stages::NONE);

    pub const fn new(stages: Stages, accesses: Accesses) -> Self {
        Self { stages, accesses }
    }

    pub const fn execution(stages: Stages) -> Self {
        Self::new(stages, Accesses::NONE)
    }
}

impl ops::BitOr for Scope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::new(self.stages | other.stages, self.accesses | other.accesses)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} / {}", mask_names(self.stages), mask_names(self.accesses))
    }
}

/// A mask as `A|B`, without Vulkan's prefixes; an empty one is `NONE`.
pub fn mask_names(mask: impl fmt::Debug) -> String {
    match format!("{mask:?}") {
        names if names.is_empty() => "NONE".into(),
        mut names => {
            names.retain(|letter| letter != ' ');
            names
        }
    }
}
