//! A config file's own passes: real work of a chosen kind, which reads and writes tagged buffers and images.
//!
//! `named` makes the resources, `resolve` finds what each pass uses of them, and `tags` what it can expect there.
//! Then `shaded` declares the draws and dispatches, and `copies` the copies.

mod commands;
mod copies;
mod device_limits;
mod instance;
mod named;
mod resolve;
mod shaded;
mod tags;
#[cfg(test)]
mod tests;

use super::frame::Frame;
use crate::error::{Error, Result};
use crate::settings::Uploads;
use crate::settings::custom::{CustomPass, PassKind, QueuePin};
use crate::sync::plan::{QueueId, QueueKind};
use crate::sync::strategy::{COMPUTE, GRAPHICS};
use commands::Headers;
pub(super) use copies::least_queue;
use named::NamedResources;

pub fn declare(frame: &mut Frame) -> Result<()> {
    let passes = frame.settings.passes.clone();
    let headers = Headers::new(frame, &passes);
    let named = NamedResources::new(frame, &passes, &headers);
    let mut instances = resolve::instances(frame, &passes, named).map_err(Error::Input)?;
    for instance in instances.iter_mut().filter(|instance| instance.pass.kind == PassKind::Copy) {
        copies::add_commands(frame, instance);
    }
    tags::follow(frame, &mut instances);
    for instance in instances {
        let pass = instance.pass;
        match pass.kind {
            PassKind::Copy => copies::declare(frame, instance),
            _ => shaded::declare(frame, instance, &headers),
        }
        let last = frame.jobs.len() - 1;
        // A movable pass's resources follow the sharing settings, whether or not it moves now.
        if let Some(queue) = queue_beside_graphics(frame, pass, least_queue(frame, &frame.jobs[last])) {
            let task = &mut frame.jobs[last].task;
            task.queue = queue;
            frame.movable.insert(task.label.key.clone());
        }
    }
    Ok(())
}

/// Where a pass runs that can leave the graphics queue; nothing for one that never does.
fn queue_beside_graphics(frame: &Frame, pass: &CustomPass, least_queue: QueueKind) -> Option<QueueId> {
    let compute = frame.device.has_async_queue().then_some(COMPUTE);
    let transfer = frame.device.transfer_queue().filter(|_| least_queue == QueueKind::Transfer);
    let queue = match pass.queue {
        _ if least_queue == QueueKind::Graphics => return None,
        QueuePin::Graphics => return None,
        QueuePin::Compute => compute,
        QueuePin::Transfer => transfer,
        QueuePin::Auto if pass.kind != PassKind::Copy && !pass.may_go_async => return None,
        QueuePin::Auto => {
            transfer.filter(|_| frame.settings.uploads == Uploads::Transfer).or(compute.filter(|_| pass.may_go_async))
        }
    };
    Some(queue.filter(|_| frame.settings.use_async).unwrap_or(GRAPHICS))
}
