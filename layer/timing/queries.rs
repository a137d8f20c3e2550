//! The layer's own query pools, and what each queue family can do with them.

use crate::format::{RawHandle, Record, UntimedCause};
use crate::raw::lock;
use crate::raw::{find, slice};
use ash::vk::{self, Handle, PipelineStageFlags as Stages, QueueFlags};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_void};
use std::ptr::null;
use std::sync::{Arc, Mutex};

pub const QUERIES_IN_POOL: u32 = 64;
/// A program that keeps more command buffers than this has the further ones untimed.
const MOST_POOLS: usize = 16_384;

/// What timing needs of one device.
pub struct DeviceTimer {
    device: vk::Device,
    functions: ash::DeviceFnV1_0,
    reset_on_host: Option<vk::PFN_vkResetQueryPool>,
    pub is_software: bool,
    families: Vec<TimingAbility>,
    command_pools: Mutex<FxHashMap<RawHandle, TimingAbility>>,
    created: Mutex<Vec<vk::QueryPool>>,
    free: Arc<Mutex<Vec<vk::QueryPool>>>,
}

/// How the command buffers of a family, or of one command pool, can be timed.
#[derive(Clone, Copy, Default)]
pub struct TimingAbility {
    pub hindrance: Option<UntimedCause>,
    /// It has no `vkCmdResetQueryPool`.
    pub needs_host_reset: bool,
    pub has_several_queues: bool,
}

/// A query pool that is free again once no command buffer and no batch holds it.
pub struct LentPool {
    pub raw: vk::QueryPool,
    pub needs_host_reset: bool,
    free: Arc<Mutex<Vec<vk::QueryPool>>>,
}

impl Drop for LentPool {
    fn drop(&mut self) {
        lock(&self.free).push(self.raw);
    }
}

impl DeviceTimer {
    /// Also returns the record that says how its timestamps are read.
    pub unsafe fn new(
        device: vk::Device,
        get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        info: &vk::DeviceCreateInfo,
        properties: &vk::PhysicalDeviceProperties,
        families: &[vk::QueueFamilyProperties],
    ) -> (Self, Record<'static>) {
        let load = |name: &CStr| get_proc_addr(device, name.as_ptr());
        let has_host_reset = find::<vk::PhysicalDeviceHostQueryResetFeatures>(info.p_next)
            .map(|it| it.host_query_reset)
            .or(find::<vk::PhysicalDeviceVulkan12Features>(info.p_next).map(|it| it.host_query_reset))
            == Some(vk::TRUE);
        let reset = load(c"vkResetQueryPoolEXT").or(load(c"vkResetQueryPool")).filter(|_| has_host_reset);
        let is_group =
            find::<vk::DeviceGroupDeviceCreateInfo>(info.p_next).is_some_and(|it| it.physical_device_count > 1);
        let extensions = slice(info.pp_enabled_extension_names, info.enabled_extension_count);
        let has_performance_queries =
            extensions.iter().any(|&name| CStr::from_ptr(name) == vk::KHR_PERFORMANCE_QUERY_NAME);
        let ability = |(index, family): (u32, &vk::QueueFamilyProperties)| {
            let queues = slice(info.p_queue_create_infos, info.queue_create_info_count).iter();
            let queues: u32 = queues.filter(|it| it.queue_family_index == index).map(|it| it.queue_count).sum();
            let needs_host_reset = !family.queue_flags.intersects(QueueFlags::GRAPHICS | QueueFlags::COMPUTE);
            let is_video = family.queue_flags.intersects(QueueFlags::VIDEO_DECODE_KHR | QueueFlags::VIDEO_ENCODE_KHR);
            let hindrances = [
                (is_group, UntimedCause::DeviceGroup),
                (has_performance_queries, UntimedCause::PerformanceQueries),
                (family.timestamp_valid_bits == 0, UntimedCause::FamilyWithoutTimestamps),
                (is_video, UntimedCause::VideoQueue),
                (needs_host_reset && reset.is_none(), UntimedCause::TransferQueue),
            ];
            let hindrance = hindrances.into_iter().find_map(|(holds, cause)| holds.then_some(cause));
            TimingAbility { hindrance, needs_host_reset, has_several_queues: queues > 1 }
        };
        let timer = Self {
            device,
            functions: ash::DeviceFnV1_0::load(|name| load(name).map_or(null(), |it| it as *const c_void)),
            reset_on_host: reset.map(|reset| std::mem::transmute_copy(&reset)),
            is_software: properties.device_type == vk::PhysicalDeviceType::CPU,
            families: (0..).zip(families).map(ability).collect(),
            command_pools: Default::default(),
            created: Default::default(),
            free: Default::default(),
        };
        let valid_bits = families.iter().map(|family| family.timestamp_valid_bits).collect();
        (timer, Record::TimestampClocks { period_ns: properties.limits.timestamp_period, valid_bits })
    }

    pub fn add_command_pool(&self, pool: vk::CommandPool, info: &vk::CommandPoolCreateInfo) {
        let mut ability = self.families[info.queue_family_index as usize];
        if info.flags.contains(vk::CommandPoolCreateFlags::PROTECTED) {
            ability.hindrance = Some(UntimedCause::Protected);
        }
        lock(&self.command_pools).insert(pool.as_raw(), ability);
    }

    pub fn remove_command_pool(&self, pool: RawHandle) {
        lock(&self.command_pools).remove(&pool);
    }

    pub fn ability(&self, pool: RawHandle) -> TimingAbility {
        lock(&self.command_pools)[&pool]
    }

    /// A pool for `commands` to write to from here on, which must be outside any render pass instance.
    pub unsafe fn lend(&self, commands: vk::CommandBuffer, needs_host_reset: bool) -> Option<Arc<LentPool>> {
        let free = lock(&self.free).pop();
        let raw = free.or_else(|| self.create_pool())?;
        if !needs_host_reset {
            (self.functions.cmd_reset_query_pool)(commands, raw, 0, QUERIES_IN_POOL);
        }
        Some(Arc::new(LentPool { raw, needs_host_reset, free: self.free.clone() }))
    }

    unsafe fn create_pool(&self) -> Option<vk::QueryPool> {
        let mut created = Some(lock(&self.created)).filter(|created| created.len() < MOST_POOLS)?;
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(QUERIES_IN_POOL);
        let mut raw = vk::QueryPool::null();
        (self.functions.create_query_pool)(self.device, &info, null(), &mut raw).result().ok()?;
        created.push(raw);
        Some(raw)
    }

    /// No batch that writes to the pool may be pending.
    pub unsafe fn prepare_for_submit(&self, pool: &LentPool) {
        if let Some(reset) = self.reset_on_host.filter(|_| pool.needs_host_reset) {
            reset(self.device, pool.raw, 0, QUERIES_IN_POOL);
        }
    }

    /// If it `isolates`, nothing later starts until all before it has ended. Draws would otherwise hide behind each other.
    pub unsafe fn write(&self, commands: vk::CommandBuffer, pool: &LentPool, query: u32, isolates: bool) {
        (self.functions.cmd_write_timestamp)(commands, Stages::BOTTOM_OF_PIPE, pool.raw, query);
        // Lavapipe puts a timestamp off until it next rasterizes. A barrier that orders nothing makes it take the time.
        if isolates || self.is_software {
            let [src, dst] =
                if isolates { [Stages::ALL_COMMANDS; 2] } else { [Stages::TOP_OF_PIPE, Stages::BOTTOM_OF_PIPE] };
            (self.functions.cmd_pipeline_barrier)(
                commands,
                src,
                dst,
                Default::default(),
                0,
                null(),
                0,
                null(),
                0,
                null(),
            );
        }
    }

    /// Nothing else may use the fence meanwhile.
    pub unsafe fn is_signalled(&self, fence: RawHandle) -> bool {
        (self.functions.get_fence_status)(self.device, vk::Fence::from_raw(fence)) == vk::Result::SUCCESS
    }

    /// The pool's first `count` timestamps, if they are all there.
    pub unsafe fn read(&self, pool: &LentPool, count: u32) -> Option<Vec<u64>> {
        let mut ticks = vec![0u64; count as usize];
        let (bytes, flags) = (size_of_val(&ticks[..]), vk::QueryResultFlags::TYPE_64);
        let read = self.functions.get_query_pool_results;
        let result = read(self.device, pool.raw, 0, count, bytes, ticks.as_mut_ptr().cast(), 8, flags);
        (result == vk::Result::SUCCESS).then_some(ticks)
    }

    /// All the device's work must be complete.
    pub unsafe fn destroy_pools(&self) {
        lock(&self.created).drain(..).for_each(|raw| (self.functions.destroy_query_pool)(self.device, raw, null()));
    }
}
