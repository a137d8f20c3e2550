//! Reads a plan file's submits, with their semaphores and the host's waits.

use super::commands;
use super::declarations::Names;
use super::source::{Read, Source, forbid, frames_ago, need, only, within};
use crate::error::Result;
use crate::sync::file::schema::{Document, HostWaitTable, WaitTable};
use crate::sync::file::values::items;
use crate::sync::masks::Stages;
use crate::sync::plan::{HostWait, Item, SemaphoreKind, Signal, Site, Submit, Wait};

pub fn read<'a>(names: &mut Names<'a>, document: &'a Document, source: &mut Source) -> Result<()> {
    for (index, spanned) in items(&document.submit).iter().enumerate() {
        let (site, table) = (Site::of_submit(index), spanned.get_ref());
        source.note(site, spanned);
        let queue = source.at(spanned, |table| need("queue", table.queue.as_ref()))?;
        let submit = Submit {
            queue: source.at(queue, |name| names.queue(name))?,
            host_waits: source.list(site, Item::HostWait, items(&table.host_wait), |table| host_wait(names, table))?,
            waits: source.list(site, Item::Wait, items(&table.wait), |table| wait(names, table))?,
            signals: source.list(site, Item::Signal, items(&table.signal), |table| signal(names, table))?,
            fence: table.fence.as_deref().map(|name| names.fence(name)),
            commands: commands::read(names, index, items(&table.command), source)?,
        };
        names.plan.submits.push(submit);
    }
    Ok(())
}

fn wait<'a>(names: &mut Names<'a>, table: &'a WaitTable) -> Read<Wait> {
    let semaphore = names.semaphore(need("semaphore", table.semaphore.as_deref())?);
    if names.plan.semaphores[semaphore].kind != SemaphoreKind::Timeline {
        forbid(table, |key| key == "value", "a binary semaphore")?;
    }
    let stages = table.stage.map_or(Stages::ALL_COMMANDS, |stages| stages.0);
    Ok(Wait {
        value: table.value.unwrap_or(1),
        frames_ago: frames_ago(table.frames_ago)?,
        ..Wait::new(semaphore, stages)
    })
}

fn signal<'a>(names: &mut Names<'a>, table: &'a WaitTable) -> Read<Signal> {
    forbid(table, |key| key == "frames_ago", "a signal; put it on the wait")?;
    let Wait { semaphore, value, stages, .. } = wait(names, table)?;
    Ok(Signal { semaphore, value: within("value", value, 1..=u64::MAX)?, stages })
}

fn host_wait<'a>(names: &mut Names<'a>, table: &'a HostWaitTable) -> Read<HostWait> {
    let frames_ago = frames_ago(table.frames_ago)?;
    if let Some(fence) = &table.fence {
        only(table, &["fence", "frames_ago"], "a wait for a fence")?;
        Ok(HostWait::Fence { fence: names.fence(fence), frames_ago })
    } else if let Some(semaphore) = &table.semaphore {
        only(table, &["semaphore", "value", "frames_ago"], "a wait for a semaphore")?;
        Ok(HostWait::Semaphore { semaphore: names.semaphore(semaphore), value: table.value.unwrap_or(1), frames_ago })
    } else if let Some(queue) = &table.queue_idle {
        only(table, &["queue_idle"], "a wait for a queue")?;
        names.queue(queue).map(HostWait::QueueIdle)
    } else if table.device_idle == Some(true) {
        only(table, &["device_idle"], "a wait for the device").map(|()| HostWait::DeviceIdle)
    } else {
        Err("a wait of the host is one of `fence`, `semaphore`, `queue_idle` and `device_idle = true`".into())
    }
}
