//! Plans that must never reach the GPU.

use crate::engine::planning::{runnable, steady_state};
use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Format, MemoryLocation, Shape};
use crate::gpu::work::Work;
use crate::scene::{Output, frame::Frame};
use crate::settings::Settings;
use crate::sync::masks::Stages;
use crate::sync::plan::{Command, HostWait, Pass, Plan, Range};
use crate::sync::strategy::{GRAPHICS, QueueLayout, Schedule};
use std::sync::Arc;

fn drop_commands(plan: &mut Plan, is_dropped: fn(&Command) -> bool) {
    plan.submits.iter_mut().for_each(|submit| submit.commands.retain(|command| !is_dropped(command)));
}

fn first_pass(plan: &mut Plan) -> &mut Pass {
    plan.commands_mut().find_map(|command| if let Command::Pass(pass) = command { Some(pass) } else { None }).unwrap()
}

#[test]
fn each_thing_that_the_executor_assumes_is_enforced() {
    type Damage = fn(&mut Plan, &mut Frame);
    let cases: [(Damage, &str); 15] = [
        (|plan, _| plan.submits.reverse(), "no signal ahead"),
        (|plan, _| plan.submits.last_mut().unwrap().signals.truncate(1), "swapchain's semaphores"),
        (|plan, _| _ = plan.submits.last_mut().unwrap().signals.remove(0), "ends without a signal"),
        (|plan, _| plan.submits[0].host_waits.push(HostWait::DeviceIdle), "host wait"),
        (|plan, _| drop_commands(plan, |it| matches!(it, Command::SetEvent { .. })), "no matching set"),
        (|plan, _| drop_commands(plan, |it| matches!(it, Command::WaitEvent { .. })), "never waited for"),
        (
            |plan, _| plan.submits[0].commands.push(Command::ResetEvent { event: 0.into(), stages: Stages::NONE }),
            "does not record",
        ),
        (|plan, _| plan.frames_in_flight = Some(4), "frames in flight"),
        (|plan, _| plan.queues[GRAPHICS].family = 5, "other queues"),
        (|plan, _| first_pass(plan).key = None, "has no job"),
        (|plan, _| _ = first_pass(plan).uses.pop(), "differs from its job"),
        (|plan, _| first_pass(plan).uses[0].region.range = Range::Bytes { offset: 1 << 40, size: 4 }, "outside"),
        (
            |_, frame| {
                frame.resources.raw[0].description.shape = Shape::Buffer { size: 4, location: MemoryLocation::Device }
            },
            "its memory",
        ),
        (
            |plan, _| {
                let lists = plan.submits[0].commands.iter_mut().flat_map(Command::barrier_lists_mut);
                lists.flatten().for_each(|barrier| barrier.dst.stages |= Stages::FRAGMENT_SHADER);
            },
            "FRAGMENT_SHADER",
        ),
        (|_, frame| frame.jobs[0].work = Work::Copy, "does not suit"),
    ];
    let settings = Settings { events: true, schedule: Schedule::Declared, ..Settings::default() };
    let output = Output { window: Some(Format::B8G8R8A8_UNORM), ..Output::default() };
    let (frame, planned) = steady_state(&settings, &Capabilities::imagined(QueueLayout::Split), &output, &[]).unwrap();
    assert!(runnable(frame.clone(), &planned).is_ok());
    for (damage, expected) in cases {
        let (mut frame, mut planned) = (frame.clone(), planned.clone());
        damage(Arc::make_mut(&mut planned.submitted), &mut frame);
        let refusal = runnable(frame, &planned).err().expect(expected).to_string();
        assert!(refusal.contains(expected), "{refusal}, and not {expected}");
    }
}
