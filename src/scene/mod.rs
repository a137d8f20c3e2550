//! The frame, top to bottom. A pass names what it uses, and never writes a barrier.

mod backdrop;
mod bloom;
pub mod breakage;
mod custom;
mod deferred;
pub mod faults;
mod finish;
pub mod frame;
pub mod handles;
mod lights;
mod output;
pub mod placement;
mod simulate;
mod splat;
mod sprites;
mod tonemap;
mod trails;
pub mod view;

pub use output::{Output, PICTURE, READ_BACK};

use crate::error::Result;
use crate::gpu::info::Capabilities;
use crate::settings::{Renderer, Scene, Settings};
use crate::sync::plan::{Key, PassKey};
use frame::Frame;
use tonemap::Layers;

/// `settings` must be those in effect on `device`.
pub fn declare(settings: &Settings, device: &Capabilities, output: &Output) -> Result<Frame> {
    let mut frame = Frame::new(settings, device);
    custom::declare(&mut frame)?;
    let layers = match frame.settings.scene {
        Scene::Particles => Some(galaxy(&mut frame, output.hash_state)),
        Scene::Deferred => Some(town(&mut frame)),
        Scene::None => None,
    };
    let target = output::target(&mut frame, output);
    tonemap::declare(&mut frame, layers, target);
    output::panel(&mut frame, output, target);
    output::read_back(&mut frame, output);
    finish::finish(frame)
}

fn galaxy(frame: &mut Frame, hash_state: bool) -> Layers {
    let particles = simulate::declare(frame, hash_state);
    let haze = lights::declare(frame);
    let backdrop = backdrop::declare(frame);
    let hdr = match frame.settings.renderer {
        Renderer::Sprites => sprites::declare(frame, &particles),
        Renderer::Splat => splat::declare(frame, &particles),
    };
    let scene = trails::declare(frame, hdr);
    let bloom = bloom::declare(frame, hdr);
    Layers { scene, bloom, backdrop, haze, in_compute: frame.settings.renderer == Renderer::Splat }
}

fn town(frame: &mut Frame) -> Layers {
    let scene = deferred::declare(frame);
    let bloom = bloom::declare(frame, scene);
    Layers { scene, bloom, backdrop: None, haze: None, in_compute: false }
}

/// Whether a pass is a part of the particle simulation.
pub fn is_simulation(pass: &PassKey) -> bool {
    *pass.0.root() == Key::Lab("simulate".into())
}
