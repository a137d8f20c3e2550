//! A narrow GPU clock that is about to wrap.

use std::{ffi::c_void, sync::OnceLock};

use ash::vk;

use crate::{config::CONFIG, driver, names, queues::loss::unless_lost, raw::slice};

hooks! {
    PFN_vkGetQueryPoolResults => get_results,
    PFN_vkGetCalibratedTimestampsKHR => get_calibrated,
}

/// How long after its first reading the clock wraps: 50 ms, as lavapipe counts nanoseconds.
const TICKS_TO_WRAP: u64 = 50_000_000;

fn narrow(ticks: u64) -> u64 {
    static FIRST: OnceLock<u64> = OnceLock::new();
    match CONFIG.timestamp_bits {
        // lavapipe reports zero for a query that is not available.
        Some(bits @ 1..64) if ticks != 0 => {
            ticks.wrapping_sub(FIRST.get_or_init(|| ticks) + TICKS_TO_WRAP) % (1 << bits)
        }
        _ => ticks,
    }
}

unsafe extern "system" fn get_results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: vk::DeviceSize,
    flags: vk::QueryResultFlags,
) -> vk::Result {
    let get = driver::device().fp_v1_0().get_query_pool_results;
    let result = unless_lost(|| get(device, pool, first, count, size, data, stride, flags));
    if names::details(pool) == vk::QueryType::TIMESTAMP.as_raw() && flags.contains(vk::QueryResultFlags::TYPE_64) {
        for index in 0..count as usize {
            let ticks = data.byte_add(index * stride as usize).cast::<u64>();
            ticks.write_unaligned(narrow(ticks.read_unaligned()));
        }
    }
    result
}

unsafe extern "system" fn get_calibrated(
    device: vk::Device,
    count: u32,
    infos: *const vk::CalibratedTimestampInfoKHR,
    ticks: *mut u64,
    deviation: *mut u64,
) -> vk::Result {
    let get: vk::PFN_vkGetCalibratedTimestampsKHR = driver::extension(c"vkGetCalibratedTimestampsEXT");
    let result = get(device, count, infos, ticks, deviation);
    for (index, info) in slice(infos, count).iter().enumerate() {
        if info.time_domain == vk::TimeDomainKHR::DEVICE {
            *ticks.add(index) = narrow(*ticks.add(index));
        }
    }
    result
}
