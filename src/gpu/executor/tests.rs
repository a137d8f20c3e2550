//! Plans that must never reach the GPU.

use crate::engine::planning::{PlannerState, runnable, steady_state};
use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Format, ImageShape, MemoryLocation, Shape};
use crate::gpu::work::{Fill, Raster, Work};
use crate::scene::Output;
use crate::scene::frame::{Frame, LDR};
use crate::scene::handles::{Buffer, DeclaredUse, Image};
use crate::settings::Settings;
use crate::sync::masks::Stages;
use crate::sync::plan::{Command, HostWait, Pass, Plan, Range};
use crate::sync::strategy::{GRAPHICS, QueueLayout, Schedule};
use crate::sync::usage::{Load, ShaderStage::Compute};
use ash::vk::ImageUsageFlags;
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

/// Why a frame of one pass is refused. Its buffer has 1024 bytes, and its image two mips and two layers.
fn refusal_of(work: Work, uses: fn(Buffer, Image) -> Vec<DeclaredUse>) -> Option<String> {
    let mut frame = Frame::new(&Settings::default(), &Capabilities::imagined(QueueLayout::Split));
    let plain = ImageShape::plain([8, 8], LDR);
    let usage = plain.usage | ImageUsageFlags::COLOR_ATTACHMENT | ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT;
    let image = frame.shaped_image("image", ImageShape { mips: 2, layers: 2, usage, ..plain });
    let uses = uses(frame.buffer("buffer", 1024), image);
    frame.pass("pass", work).job().task.uses = uses;
    let (graph, strategy) = (frame.graph(|index| index.raw().into()), frame.settings.strategy());
    let planned = PlannerState::default().plan(&graph, &strategy, &frame.device.queues, false, &[]);
    runnable(frame, &planned).err().map(|refusal| refusal.to_string())
}

#[test]
fn a_pass_that_would_make_an_invalid_call_is_refused() {
    fn target(image: Image) -> DeclaredUse {
        image.mip(1).layer(1).color_attachment(Load::Clear)
    }
    let dispatch = |groups| Work::Dispatch { shader: "", groups };
    let draw = |attribute_words, vertices| Work::Draw {
        raster: Raster { attribute_words, ..Raster::triangles("", "") },
        vertices,
    };
    let (direct, triangle, fill) = (dispatch(Some([1; 3])), draw(0, Some([3, 1])), Work::Clear(Fill::Blank));
    type Case = (Work, fn(Buffer, Image) -> Vec<DeclaredUse>, Option<&'static str>);
    let cases: &[Case] = &[
        (direct, |buffer, _| vec![buffer.part(1, 256).storage_write(Compute)], None),
        (direct, |buffer, _| vec![buffer.part(1, 16).storage_write(Compute)], Some("storage range")),
        (dispatch(None), |buffer, _| vec![buffer.part(1, 12).indirect_arguments()], None),
        (dispatch(None), |buffer, _| vec![buffer.part(1, 8).indirect_arguments()], Some("indirect")),
        (dispatch(None), |buffer, _| vec![buffer.part(1, 14).indirect_arguments()], Some("indirect")),
        (draw(0, None), |buffer, image| vec![target(image), buffer.part(1, 16).indirect_arguments()], None),
        (draw(0, None), |buffer, image| vec![target(image), buffer.part(1, 12).indirect_arguments()], Some("indirect")),
        (fill, |buffer, _| vec![buffer.part(1, 4).cleared()], None),
        (fill, |buffer, _| vec![buffer.part(0, 6).cleared()], Some("whole words")),
        (dispatch(Some([65536, 65535, 1])), |_, _| vec![], None),
        (dispatch(Some([1, 65536, 1])), |_, _| vec![], Some("workgroups")),
        (Work::PerPixel { shader: "", size: [1, 1 << 20] }, |_, _| vec![], Some("workgroups")),
        (triangle, |_, image| vec![image.layer(0).color_attachment(Load::Clear)], Some("one mip")),
        (triangle, |_, image| vec![image.mip(0).color_attachment(Load::Clear)], None),
        (triangle, |_, image| vec![image.mip(0).layer(0).depth_attachment(Load::Clear)], Some("not made for")),
        (draw(4, Some([64, 1])), |buffer, image| vec![target(image), buffer.vertex_buffer()], None),
        (draw(4, Some([65, 1])), |buffer, image| vec![target(image), buffer.vertex_buffer()], Some("does not suit")),
        (draw(4, Some([3, 1])), |_, image| vec![target(image)], Some("does not suit")),
        (Work::Copy, |buffer, _| vec![buffer.copy_source(), buffer.copy_destination()], Some("does not suit")),
    ];
    for (index, &(work, uses, expected)) in cases.iter().enumerate() {
        match (refusal_of(work, uses), expected) {
            (Some(refusal), Some(expected)) => assert!(refusal.contains(expected), "case {index}: {refusal}"),
            (refusal, _) => assert_eq!(refusal.as_deref(), expected, "case {index}"),
        }
    }
}
