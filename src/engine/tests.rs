//! Runs frames on lavapipe that no command does: the lab's own, with their resources changed or planned ahead.

use super::planning::PlannerState;
use super::playback::Playback;
use super::resources::{FrameResources, Residents};
use super::{DeviceContext, Engine};
use crate::gpu::executor::{Executor, FrameInput, RunnablePlan, Timestamps};
use crate::gpu::memory::Shape;
use crate::gpu::{device::Device, instance::Instance, pipelines::Pipelines, shaders::ShaderSource};
use crate::scene::{self, Output, PICTURE, READ_BACK, frame::Frame};
use crate::settings::Settings;
use crate::sync::plan::{Range, ResourceLabel, Sharing};

pub fn lavapipe() -> DeviceContext {
    let instance = Instance::new(false, None).unwrap();
    let device = Device::new(&instance, &instance.candidates(Some("llvmpipe")).unwrap()[0]).unwrap();
    DeviceContext::new(Pipelines::new(&device, ShaderSource::default()))
}

/// The picture of the third frame. `change` is given each frame with its number.
fn picture(context: &DeviceContext, assignment: &str, change: fn(&mut Frame, u64)) -> Vec<u8> {
    let (device, capabilities) = (context.device(), context.device().capabilities());
    let mut settings = Settings { particles: 1024, size: [32, 32], sim_work: Some(1), ..Settings::default() };
    [assignment, "bloom=off", "lights=0"].into_iter().for_each(|assignment| settings.assign(assignment).unwrap());
    let settings = settings.in_effect(capabilities).0;
    let output = Output { read_back: Some(PICTURE), ..Output::default() };
    let (mut executor, mut playback) = (Executor::new(device).unwrap(), Playback::default());
    let (mut live, mut state, mut picture) = (Residents::new(), PlannerState::default(), Vec::new());
    for number in 1..=3 {
        let mut frame = scene::declare(&settings, capabilities, &output).unwrap();
        change(&mut frame, number);
        let resources = FrameResources::new(device, frame, &live, &Residents::new(), number).unwrap();
        let planned = state.plan(&resources.graph, &settings.strategy(), &capabilities.queues, false, &[]);
        let plan = RunnablePlan::new(planned.submitted, &resources.jobs, resources.descriptions.clone(), capabilities);
        let program = context.link(plan.unwrap(), resources.memory.clone(), "").unwrap();
        let input = FrameInput {
            number,
            fresh: &resources.fresh_passes(number, false),
            constants: playback.advance(number, &settings),
            timestamps: Timestamps::None,
            swapchain_image: None,
            overlay: None,
            delimit: false,
        };
        executor.run(&program, input).unwrap();
        executor.retire(0).unwrap();
        picture = executor.read(resources.memory_of(&ResourceLabel::from(READ_BACK).key).unwrap()).unwrap();
        (live, state) = (resources.residents, planned.state);
    }
    picture
}

/// Doubles the buffers of vertices and indirect arguments, and leaves poison in their first halves.
fn use_second_halves(frame: &mut Frame, _: u64) {
    for (id, declared) in frame.resources.iter_mut_enumerated() {
        let is_chosen = ["render copy", "arguments"].iter().any(|end| declared.description.name.ends_with(end));
        let (Shape::Buffer { size, .. }, true) = (&mut declared.description.shape, is_chosen) else { continue };
        let half = size.next_multiple_of(frame.device.storage_alignment);
        (*size, declared.parts) = (2 * half, 2);
        let uses = frame.jobs.iter_mut().flat_map(|job| &mut job.task.uses).filter(|(region, _)| region.resource == id);
        uses.for_each(|(region, _)| region.range = Range::Bytes { offset: half, size: half });
    }
}

#[test]
fn vertices_and_indirect_arguments_are_read_from_the_part_that_is_declared() {
    let context = lavapipe();
    for renderer in ["renderer=sprites", "renderer=splat"] {
        assert!(picture(&context, renderer, use_second_halves) == picture(&context, renderer, |_, _| {}), "{renderer}");
    }
}

/// Makes the history the second mip of a larger image, whose sharing changes in the third frame.
fn reshare_history_with_mips(frame: &mut Frame, number: u64) {
    let id = frame.resources.position(|declared| &*declared.description.name == "history").unwrap();
    let description = &mut frame.resources[id].description;
    let Shape::Image(shape) = &mut description.shape else { unreachable!("the history is an image") };
    (shape.mips, shape.size) = (2, shape.size.map(|side| 2 * side));
    description.sharing = if number < 3 { Sharing::Exclusive } else { Sharing::Concurrent };
    let uses = frame.jobs.iter_mut().flat_map(|job| &mut job.task.uses).filter(|(region, _)| region.resource == id);
    uses.for_each(|(region, _)| *region = region.mip(1));
}

#[test]
fn a_switch_of_sharing_carries_over_every_mip() {
    let context = lavapipe();
    assert!(picture(&context, "trails=on", reshare_history_with_mips) == picture(&context, "trails=on", |_, _| {}));
}

#[test]
fn frames_that_are_planned_ahead_are_those_that_would_have_been_planned_in_turn() {
    let context = lavapipe();
    let mut settings = Settings { particles: 1024, size: [32, 32], sim_work: Some(1), ..Settings::default() };
    let [mut ahead, mut in_turn] = [(); 2].map(|()| Engine::new(&context, &settings).unwrap());
    let (mut streamed, mut expected) = (Vec::new(), Vec::new());
    let switches =
        [("events=on", 4), ("frames_in_flight=3", 2), ("order=backdrop", 1), ("bloom=off", 5), ("lights=1", 3)];
    for (assignment, frames) in switches {
        settings.assign(assignment).unwrap();
        streamed.extend(ahead.run_on(&settings, frames).unwrap());
        in_turn.apply(&settings).unwrap();
        expected.extend(in_turn.observe_from_start(frames).unwrap().frames);
    }
    streamed.extend(ahead.observe().unwrap().frames);
    assert_eq!(streamed.len(), 15);
    for (streamed, expected) in streamed.iter().zip(expected) {
        assert_eq!(streamed.plan.to_string(), expected.plan.to_string(), "frame {}", expected.number);
    }
}
