//! Turns Vulkan's arguments into the format's values.

pub mod dependencies;
pub mod descriptors;
pub mod graphics_state;
pub mod images;
pub mod render_passes;
pub mod shaders;

use crate::format::{self, COMPUTE_BIND_POINT, GRAPHICS_BIND_POINT, RAY_TRACING_BIND_POINT};
use crate::raw::slice;
use ash::vk;
use std::borrow::Cow;
use std::ffi::{CStr, c_char};

/// The program's allocation callbacks, which are only passed on.
pub type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// Null is empty.
pub unsafe fn text<'a>(first: *const c_char) -> Cow<'a, str> {
    if first.is_null() { "".into() } else { CStr::from_ptr(first).to_string_lossy() }
}

pub unsafe fn handles<H: vk::Handle + Copy>(first: *const H, count: u32) -> Vec<format::RawHandle> {
    map(first, count, |handle| handle.as_raw())
}

pub unsafe fn map<'a, T: 'a, U>(first: *const T, count: u32, convert: impl FnMut(&'a T) -> U) -> Vec<U> {
    slice(first, count).iter().map(convert).collect()
}

/// A bit for each of the first 32 items that passes the test.
pub fn bits<T>(items: &[T], test: impl Fn(&T) -> bool) -> u32 {
    items.iter().zip(0..u32::BITS).map(|(item, bit)| u32::from(test(item)) << bit).sum()
}

pub fn bind_point(point: vk::PipelineBindPoint) -> u8 {
    match point {
        vk::PipelineBindPoint::GRAPHICS => GRAPHICS_BIND_POINT,
        vk::PipelineBindPoint::COMPUTE => COMPUTE_BIND_POINT,
        vk::PipelineBindPoint::RAY_TRACING_KHR => RAY_TRACING_BIND_POINT,
        _ => 0,
    }
}

/// The commands of maintenance6 name stages, and mean every bind point that has one of them.
pub fn bind_points_of(stages: vk::ShaderStageFlags) -> u8 {
    use vk::ShaderStageFlags as Stage;
    let hits = Stage::ANY_HIT_KHR | Stage::CLOSEST_HIT_KHR | Stage::INTERSECTION_KHR;
    let points = [
        (Stage::ALL_GRAPHICS | Stage::TASK_EXT | Stage::MESH_EXT, GRAPHICS_BIND_POINT),
        (Stage::COMPUTE, COMPUTE_BIND_POINT),
        (Stage::RAYGEN_KHR | Stage::MISS_KHR | Stage::CALLABLE_KHR | hits, RAY_TRACING_BIND_POINT),
    ];
    points.iter().filter(|(its_stages, _)| stages.intersects(*its_stages)).map(|(_, bit)| bit).sum()
}
