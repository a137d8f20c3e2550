//! Refuses a workload that cannot fit in the device's memory, or would run long enough to trip its driver's watchdog.

use super::context::DeviceContext;
use super::probe::Probe;
use crate::error::{Error, Result};
use crate::gpu::info::DeviceKind;
use crate::scene::{self, Output};
use crate::settings::custom::{Bound, CustomPass, PassKind};
use crate::settings::resources::{CustomResource, CustomShape, ImageSize};
use crate::settings::{Renderer, Scene, Settings};
use std::collections::HashMap;
use std::time::Instant;

/// Windows resets a driver after two seconds.
const LONGEST_FRAME_MS: f64 = 1000.0;
/// By [`slow_gpu_ms`]: what needs no probe, and the size of the first probe.
const ORDINARY_MS: f64 = 500.0;
const FIRST_PROBE_MS: f64 = 50.0;
/// Each probe is this much larger than the last.
const GROWTH: f64 = 4.0;

/// `wanted` must be in effect on the device. What is no heavier than the `running` settings costs no measurement.
pub fn admit(context: &DeviceContext, wanted: &Settings, running: Option<&Settings>) -> Result<()> {
    let device = context.device();
    let frame = scene::declare(wanted, device.capabilities(), &Output::default())?;
    if running.is_none_or(|running| running.name_lists() != wanted.name_lists()) {
        scene::placement::verify(&frame)?;
    }
    let needed: u64 = frame.resources.iter().map(|declared| declared.description.least_bytes()).sum();
    if needed > device.info().memory_bytes {
        let (needed, has) = (needed >> 20, device.info().memory_bytes >> 20);
        return Err(Error::OutOfMemory(format!("planning a scene of {needed} MiB for a device with {has} MiB")));
    }
    // A CPU has no watchdog.
    if device.info().kind == DeviceKind::Software {
        return Ok(());
    }
    let loads = slow_gpu_ms(wanted);
    let no_heavier = |running| loads.iter().zip(slow_gpu_ms(running)).all(|(new, old)| *new <= old);
    let total: f64 = loads.iter().sum();
    let unmeasured = wanted.passes.iter().filter(|pass| pass.work.is_none());
    let mut ms: f64 = unmeasured.map(|pass| pass.cost_ms * f64::from(pass.count)).sum();
    if total > ORDINARY_MS && !running.is_some_and(no_heavier) {
        ms += estimate(FIRST_PROBE_MS / total, |share| longest_frame_ms(context, &scaled(wanted, share)))?;
    }
    if ms > LONGEST_FRAME_MS {
        return Err(Error::Input(format!(
            "a frame of {} would take about {:.1} s on this GPU, and drivers reset a GPU that is busy for two seconds; \
             ask for less work",
            wanted.workload_label(),
            ms / 1000.0
        )));
    }
    Ok(())
}

/// A pessimistic guess at each kind of work on a weak integrated GPU. It only decides whether to measure.
fn slow_gpu_ms(settings: &Settings) -> [f64; 5] {
    /// The simulation's first frame ages every particle, at about the cost of this many octaves.
    const FIRST_FRAME_OCTAVES: f64 = 64.0;
    let pixels = f64::from(settings.size[0]) * f64::from(settings.size[1]);
    let particles = if settings.scene == Scene::Particles { f64::from(settings.particles) } else { 0.0 };
    let sprites = if settings.renderer == Renderer::Sprites { particles } else { 0.0 };
    let shapes: HashMap<_, _> = settings.resources.iter().map(|it| (&it.name, it.shape)).collect();
    let pixels_of = |shape: &CustomShape| match shape {
        CustomShape::Image { size, .. } => size.in_frame(settings.size).map(f64::from).iter().product(),
        CustomShape::Buffer { .. } => 0.0,
    };
    let pass = |pass: &CustomPass| {
        // A copy's time is bounded by the memory that it takes.
        if pass.kind == PassKind::Copy {
            return 0.0;
        }
        // A draw covers its target, which may be larger than the frame.
        let pixels =
            pass.uses.iter().filter_map(|used| shapes.get(&used.resource)).map(pixels_of).fold(pixels, f64::max);
        let unit = match pass.bound {
            Bound::Arithmetic => pixels / 64.0 / 5e6,
            Bound::Bandwidth | Bound::Fill => pixels / 64.0 / 5e5,
            Bound::Vertices => 1e-3,
            Bound::Occupancy => 5e-4,
        };
        f64::from(pass.count) * (pixels / 1e6 + unit * f64::from(pass.work.unwrap_or(1)))
    };
    [
        particles * (f64::from(settings.sim_work.unwrap_or(1)) + FIRST_FRAME_OCTAVES) / 2e6,
        sprites * f64::from(settings.sprite_px.pow(2) + 4) / 2e5,
        pixels * f64::from(settings.backdrop) / 5e5,
        pixels / 5e4,
        settings.passes.iter().map(pass).sum(),
    ]
}

/// A `share` of the work, with as many particles to a pixel.
pub fn scaled(settings: &Settings, share: f64) -> Settings {
    let part = |amount: u32, share: f64| (f64::from(amount) * share).ceil() as u32;
    let resource = |mut resource: CustomResource| {
        if let CustomShape::Image { size: ImageSize::Pixels(sides), .. } = &mut resource.shape {
            *sides = sides.map(|side| part(side, share.sqrt()));
        }
        resource
    };
    let pass = |pass: &CustomPass| {
        // The other bounds' work shrinks with the image.
        let share = if matches!(pass.bound, Bound::Vertices | Bound::Occupancy) { share } else { 1.0 };
        CustomPass { work: Some(part(pass.work.unwrap_or(1), share)), ..pass.clone() }
    };
    Settings {
        particles: part(settings.particles, share),
        size: settings.size.map(|side| part(side, share.sqrt())),
        passes: settings.passes.iter().map(pass).collect(),
        resources: settings.resources.iter().cloned().map(resource).collect(),
        ..settings.clone()
    }
}

/// The time of the first frame or of a later one, whichever is longer, once pipelines and memory are ready.
fn longest_frame_ms(context: &DeviceContext, settings: &Settings) -> Result<f64> {
    let mut probe = Probe::new(context, settings.clone())?;
    probe.run(1)?;
    let mut longer_frame = || -> Result<f64> {
        probe.rewind();
        (0..2).try_fold(0.0, |longest: f64, _| {
            let started = Instant::now();
            probe.run(1)?;
            Ok(longest.max(started.elapsed().as_secs_f64() * 1000.0))
        })
    };
    // A hiccup of the host should refuse nothing.
    Ok(longer_frame()?.min(longer_frame()?))
}

/// The time of the whole, from ever larger shares of it. No probe comes near the limit itself.
fn estimate(mut share: f64, mut time: impl FnMut(f64) -> Result<f64>) -> Result<f64> {
    loop {
        let ms = time(share)?;
        if ms / share <= LONGEST_FRAME_MS {
            return Ok(ms / share);
        }
        if ms * GROWTH > LONGEST_FRAME_MS / 2.0 {
            // A second point tells the work from the fixed costs, which would not grow.
            let slope = (ms - time(share / GROWTH)?).max(0.0) / (share - share / GROWTH);
            return Ok(ms + slope * (1.0 - share));
        }
        share *= GROWTH;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_sees_through_fixed_costs_and_never_runs_a_long_probe() {
        for (fixed_ms, whole_ms) in [(2.0, 15.0), (2.0, 800.0), (200.0, 50.0), (2.0, 1500.0), (2.0, 3e6)] {
            let time = |share: f64| {
                assert!(share <= 1.0 && whole_ms * share < LONGEST_FRAME_MS, "{share} of {whole_ms} ms");
                Ok(fixed_ms + whole_ms * share)
            };
            let estimate = estimate(1e-5, time).unwrap();
            assert!(estimate >= whole_ms && estimate <= (1.05 * whole_ms).max(LONGEST_FRAME_MS), "{estimate} ms");
        }
    }

    #[test]
    fn the_default_scene_needs_no_probe_even_at_4k() {
        let settings = Settings { size: [3840, 2160], sim_work: Some(100), ..Settings::default() };
        assert!(slow_gpu_ms(&settings).iter().sum::<f64>() < ORDINARY_MS);
    }
}
