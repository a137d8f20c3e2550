//! One side of a dependency, and the exact one for each kind of access.

use std::ops::BitOr;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

#[derive(Clone, Copy)]
pub struct Scope(pub Stage, pub Access);

pub const NOTHING: Scope = Scope(Stage::NONE, Access::NONE);
pub const EVERYTHING: Scope =
    Scope(Stage::ALL_COMMANDS, Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()));
pub const COMPUTE_READ: Scope = Scope(Stage::COMPUTE_SHADER, Access::SHADER_STORAGE_READ);
pub const COMPUTE_WRITE: Scope = Scope(Stage::COMPUTE_SHADER, Access::SHADER_STORAGE_WRITE);
pub const COMPUTE_SAMPLE: Scope = Scope(Stage::COMPUTE_SHADER, Access::SHADER_SAMPLED_READ);
pub const CLEAR_WRITE: Scope = Scope(Stage::CLEAR, Access::TRANSFER_WRITE);
pub const COPY_READ: Scope = Scope(Stage::COPY, Access::TRANSFER_READ);
pub const COPY_WRITE: Scope = Scope(Stage::COPY, Access::TRANSFER_WRITE);
pub const COLOR_READ: Scope = Scope(Stage::COLOR_ATTACHMENT_OUTPUT, Access::COLOR_ATTACHMENT_READ);
pub const COLOR_WRITE: Scope = Scope(Stage::COLOR_ATTACHMENT_OUTPUT, Access::COLOR_ATTACHMENT_WRITE);
pub const DEPTH_WRITE: Scope = Scope(Stage::LATE_FRAGMENT_TESTS, Access::DEPTH_STENCIL_ATTACHMENT_WRITE);
pub const INDIRECT_READ: Scope = Scope(Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ);
pub const VERTEX_READ: Scope = Scope(Stage::VERTEX_SHADER, Access::SHADER_STORAGE_READ);

impl Scope {
    /// The stages alone: an execution dependency.
    pub fn stages(self) -> Self {
        Self(self.0, Access::NONE)
    }

    /// Vulkan 1.0's nearest stages.
    pub fn legacy_stages(self) -> vk::PipelineStageFlags {
        let mut stages = vk::PipelineStageFlags::from_raw(self.0.as_raw() as u32);
        if self.0.intersects(Stage::COPY | Stage::CLEAR | Stage::BLIT | Stage::RESOLVE) {
            stages |= vk::PipelineStageFlags::TRANSFER;
        }
        stages
    }

    pub fn legacy_accesses(self) -> vk::AccessFlags {
        let mut accesses = vk::AccessFlags::from_raw(self.1.as_raw() as u32);
        if self.1.intersects(Access::SHADER_STORAGE_READ | Access::SHADER_SAMPLED_READ) {
            accesses |= vk::AccessFlags::SHADER_READ;
        }
        if self.1.contains(Access::SHADER_STORAGE_WRITE) {
            accesses |= vk::AccessFlags::SHADER_WRITE;
        }
        accesses
    }
}

impl BitOr for Scope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1 | other.1)
    }
}
