//! Buffers, images and memory: recorded, and refused on request.

use std::{collections::BTreeMap, sync::Mutex};

use ash::vk;
use serde_json::{Value, json};

use crate::{config::CONFIG, driver, names, raw::slice, record};

hooks! {
    PFN_vkCreateBuffer => create_buffer,
    PFN_vkCreateImage => create_image,
    PFN_vkAllocateMemory => allocate_memory,
    PFN_vkFreeMemory => free_memory,
}

static ALLOCATED: Mutex<BTreeMap<vk::DeviceMemory, u64>> = Mutex::new(BTreeMap::new());

unsafe fn sharing(mode: vk::SharingMode, families: *const u32, count: u32) -> Value {
    if mode == vk::SharingMode::CONCURRENT {
        json!({"sharing": "concurrent", "families": slice(families, count)})
    } else {
        json!({"sharing": "exclusive", "families": []})
    }
}

unsafe fn create<H: vk::Handle + Copy>(handle: *mut H, line: Value, call: impl FnOnce() -> vk::Result) -> vk::Result {
    if record::strikes(&CONFIG.out_of_memory) {
        return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    }
    let result = call();
    if result == vk::Result::SUCCESS {
        names::announced(*handle, line);
    }
    result
}

unsafe extern "system" fn create_buffer(
    device: vk::Device,
    info: *const vk::BufferCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    buffer: *mut vk::Buffer,
) -> vk::Result {
    let info = *info;
    let line = record::merge(
        json!({"call": "create_buffer", "size": info.size, "usage": info.usage.as_raw()}),
        sharing(info.sharing_mode, info.p_queue_family_indices, info.queue_family_index_count),
    );
    create(buffer, line, || (driver::device().fp_v1_0().create_buffer)(device, &info, allocator, buffer))
}

unsafe extern "system" fn create_image(
    device: vk::Device,
    info: *const vk::ImageCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    image: *mut vk::Image,
) -> vk::Result {
    let info = *info;
    let line = record::merge(
        json!({
            "call": "create_image", "width": info.extent.width, "height": info.extent.height,
            "format": info.format.as_raw(), "mips": info.mip_levels, "usage": info.usage.as_raw(),
        }),
        sharing(info.sharing_mode, info.p_queue_family_indices, info.queue_family_index_count),
    );
    create(image, line, || (driver::device().fp_v1_0().create_image)(device, &info, allocator, image))
}

unsafe extern "system" fn allocate_memory(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    allocator: *const vk::AllocationCallbacks,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    let size = (*info).allocation_size;
    let mut allocated = ALLOCATED.lock().unwrap();
    let total = allocated.values().sum::<u64>().saturating_add(size);
    if record::strikes(&CONFIG.out_of_memory) {
        return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    }
    if CONFIG.memory_budget.is_some_and(|budget| total > budget) {
        record::staged("MEMORY_BUDGET");
        return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    }
    let result = (driver::device().fp_v1_0().allocate_memory)(device, info, allocator, memory);
    if result == vk::Result::SUCCESS {
        allocated.insert(*memory, size);
        names::created(*memory, Value::Null);
        record::line(json!({"call": "allocate_memory", "size": size, "total": total}));
    }
    result
}

unsafe extern "system" fn free_memory(
    device: vk::Device,
    memory: vk::DeviceMemory,
    allocator: *const vk::AllocationCallbacks,
) {
    let mut allocated = ALLOCATED.lock().unwrap();
    if let Some(size) = allocated.remove(&memory) {
        record::line(json!({"call": "free_memory", "size": size, "total": allocated.values().sum::<u64>()}));
    }
    (driver::device().fp_v1_0().free_memory)(device, memory, allocator);
}
