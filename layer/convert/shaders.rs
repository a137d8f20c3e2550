//! Shader stages.

use super::{map, text};
use crate::format::ShaderCode;
use crate::raw::{find, slice};
use ash::vk::{self, Handle};

pub unsafe fn bytes<'a, T>(first: *const T, size: usize) -> &'a [u8] {
    slice(first.cast(), size as u32)
}

pub unsafe fn constants(info: *const vk::SpecializationInfo) -> Vec<(u32, u64)> {
    let Some(info) = info.as_ref() else { return Vec::new() };
    let data = bytes(info.p_data, info.data_size);
    map(info.p_map_entries, info.map_entry_count, |entry| {
        let value = data.iter().skip(entry.offset as usize).take(entry.size.min(8));
        (entry.constant_id, value.rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    })
}

/// A pipeline that is made from binaries ignores its modules.
pub unsafe fn stage<'a>(info: &vk::PipelineShaderStageCreateInfo, is_from_binaries: bool) -> ShaderCode<'a> {
    let mut shader = ShaderCode { stage: info.stage.as_raw(), ..ShaderCode::default() };
    if !is_from_binaries {
        let inline = find::<vk::ShaderModuleCreateInfo>(info.p_next).filter(|_| info.module.is_null());
        shader.module = info.module.as_raw();
        shader.code = inline.map_or(&[], |module| bytes(module.p_code, module.code_size));
        shader.entry_point = text(info.p_name).into_owned();
        shader.constants = constants(info.p_specialization_info);
    }
    shader
}
