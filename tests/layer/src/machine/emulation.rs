//! Extensions that the layer can pretend to have. On one real queue none of them has anything to do.

use std::ffi::{CStr, c_void};

use ash::vk;
use serde_json::{Value, json};

use crate::{config::CONFIG, raw};

pub struct Extension {
    pub name: &'static CStr,
    features: vk::StructureType,
}

// ash's headers predate maintenance8 and maintenance9.
const EXTENSIONS: &[Extension] = &[
    Extension { name: c"VK_KHR_maintenance8", features: vk::StructureType::from_raw(1_000_574_000) },
    Extension { name: c"VK_KHR_maintenance9", features: vk::StructureType::from_raw(1_000_584_000) },
    Extension {
        name: vk::EXT_FRAME_BOUNDARY_NAME,
        features: vk::StructureType::PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT,
    },
    Extension { name: vk::KHR_PORTABILITY_SUBSET_NAME, features: PORTABILITY_FEATURES },
];
const PORTABILITY_FEATURES: vk::StructureType = vk::StructureType::PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR;
const OWNERSHIP_TRANSFER_PROPERTIES: vk::StructureType = vk::StructureType::from_raw(1_000_584_002);

/// The dependency flags of maintenance8 (USE_ALL_STAGES) and maintenance9 (ASYMMETRIC_EVENT).
pub const DEPENDENCY_FLAGS: vk::DependencyFlags = vk::DependencyFlags::from_raw(0x20 | 0x40);

/// The shape of every structure filled here: a header, then `N` 32-bit fields.
#[repr(C)]
struct Fields<const N: usize> {
    header: vk::BaseOutStructure<'static>,
    values: [u32; N],
}

unsafe fn fill<const N: usize>(chain: *mut c_void, s_type: vk::StructureType, value: u32) {
    if let Some(fields) = raw::find_type::<Fields<N>>(chain, s_type).as_mut() {
        fields.values = [value; N];
    }
}

pub fn extensions() -> impl Iterator<Item = &'static Extension> {
    CONFIG.emulate.iter().map(|name| {
        let known = EXTENSIONS.iter().find(|extension| extension.name.to_bytes() == name.as_bytes());
        known.unwrap_or_else(|| panic!("the test layer cannot emulate `{name}`"))
    })
}

pub fn provides(name: &CStr) -> bool {
    extensions().any(|extension| extension.name == name)
}

pub fn feature_structures() -> Vec<vk::StructureType> {
    extensions().map(|extension| extension.features).collect()
}

pub unsafe fn advertise_features(chain: *mut c_void) {
    for extension in extensions() {
        match extension.features {
            PORTABILITY_FEATURES => fill::<15>(chain, PORTABILITY_FEATURES, vk::TRUE),
            single_feature => fill::<1>(chain, single_feature, vk::TRUE),
        }
    }
}

pub unsafe fn advertise_properties(chain: *mut c_void) {
    let vertex_stride_alignment = 4;
    fill::<1>(chain, vk::StructureType::PHYSICAL_DEVICE_PORTABILITY_SUBSET_PROPERTIES_KHR, vertex_stride_alignment);
}

/// maintenance9: an optimal image may go to any family without a transfer.
pub unsafe fn allow_image_transfers(chain: *mut c_void, families: usize) {
    fill::<1>(chain, OWNERSHIP_TRANSFER_PROPERTIES, (1 << families) - 1);
}

pub unsafe fn frame_boundary(chain: *const c_void) -> Value {
    let boundary = raw::find::<vk::FrameBoundaryEXT>(chain);
    boundary.map(|it| json!({"id": it.frame_id, "flags": it.flags.as_raw()})).unwrap_or_default()
}
