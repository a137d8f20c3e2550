//! What one entry point does to memory.

use std::ops;

/// All that the functions which an entry point reaches may access.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShaderAccesses {
    /// One for each variable and element that is accessed. Asking for a size or a length is no access.
    pub bindings: Vec<BindingAccess>,
    /// It goes through device addresses: physical pointers, or acceleration structures that are made from one.
    pub reads_addresses: bool,
    pub writes_addresses: bool,
    /// Absent outside compute shaders.
    pub workgroup_size: Option<[u32; 3]>,
}

/// What a shader does through one descriptor variable.
#[derive(Clone, Debug, PartialEq)]
pub struct BindingAccess {
    pub set: u32,
    pub binding: u32,
    /// 0 for a single descriptor. Absent if the shader chooses the element as it runs.
    pub element: Option<u32>,
    /// The length that the shader declares for an array of descriptors, if it declares one.
    pub array_length: Option<u32>,
    pub reads: bool,
    pub writes: bool,
    /// Every access is atomic.
    pub is_atomic: bool,
    /// The bytes of a buffer's binding that it keeps to. The end is `u64::MAX` where it indexes an unbounded array.
    pub bytes: ops::Range<u64>,
    pub footprint: Option<Footprint>,
}

/// Says that a compute shader's accesses lie at constant places, or at places that only `GlobalInvocationId` chooses.
/// Two dispatches with the same `pattern` then meet in the same bytes or texels of a binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Footprint {
    pub pattern: u64,
    /// Push constants or specialization constants may decide which invocations make the accesses.
    pub is_guarded: bool,
}

impl ShaderAccesses {
    /// Absent if the module is malformed, lacks the entry point, or does what this scan cannot follow. `stage` is a
    /// `VkShaderStageFlagBits`, and each of `constants` is a specialization constant's id and value.
    pub fn read(_code: &[u32], _entry_point: &str, _stage: u32, _constants: &[(u32, u64)]) -> Option<Self> {
        None
    }
}
