//! Both submit commands, recorded in one form.

use std::ffi::c_void;

use ash::vk;
use serde_json::{Value, json};

use super::{families, loss};
use crate::{
    commands,
    config::CONFIG,
    driver,
    machine::emulation,
    names,
    raw::slice,
    record,
    split::{Batch, SemaphoreUse},
};

macro_rules! submit {
    ($api:literal, $table:ident.$function:ident($info:ident), $read:path) => {{
        unsafe extern "system" fn submit(
            queue: vk::Queue,
            count: u32,
            infos: *const vk::$info,
            fence: vk::Fence,
        ) -> vk::Result {
            loss::unless_lost(|| {
                if record::strikes(&CONFIG.device_lost) {
                    return loss::lose_device();
                }
                for info in slice(infos, count).iter().filter(|_| record::enabled()) {
                    families::record_call("submit", queue, describe($api, &$read(info), info.p_next, fence));
                }
                (driver::device().$table().$function)(queue, count, infos, fence)
            })
        }
        submit
    }};
}

hooks! {
    PFN_vkQueueSubmit => submit!("legacy", fp_v1_0.queue_submit(SubmitInfo), Batch::from_legacy),
    PFN_vkQueueSubmit2 => submit!("sync2", fp_v1_3.queue_submit2(SubmitInfo2), Batch::from_sync2),
}

unsafe fn describe(api: &str, batch: &Batch, chain: *const c_void, fence: vk::Fence) -> Value {
    let uses = |uses: &[SemaphoreUse]| -> Value {
        uses.iter()
            .map(|it| json!({"semaphore": names::name(it.semaphore), "value": it.value, "stage": it.stages.as_raw()}))
            .collect()
    };
    json!({
        "api": api, "waits": uses(&batch.waits), "signals": uses(&batch.signals), "fence": names::name(fence),
        "frame_boundary": emulation::frame_boundary(chain), "commands": commands::recorded(&batch.commands),
    })
}
