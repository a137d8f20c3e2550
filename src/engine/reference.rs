//! Checks the simulation, run on lavapipe, against the same physics on the CPU.

use super::tests::lavapipe;
use super::{Engine, Target};
use crate::settings::{MAX_PARTICLES, Renderer, Settings};
use glam::{IVec3, Vec3, Vec3Swizzles, Vec4, vec3};
use std::f32::consts::TAU;
use std::sync::LazyLock;

const PARTICLES: usize = 4096;
const STEPS: usize = 60;
const TIME_STEP: f32 = 1.0 / 60.0;

static CIRCLING: LazyLock<[f32; 2]> = LazyLock::new(|| ["ORBIT_SPEED", "CORE_RADIUS"].map(shader_constant));
static SWIRLING: LazyLock<[f32; 2]> = LazyLock::new(|| ["TURBULENCE", "STEPS_A_TURN"].map(shader_constant));
static PACKING: LazyLock<[f32; 2]> = LazyLock::new(|| ["WORLD_RADIUS", "LEAST_DRIFT_EXPONENT"].map(shader_constant));

fn shader_constant(name: &str) -> f32 {
    let source = concat!(include_str!("../../shaders/simulate.comp"), include_str!("../../shaders/particle.glsl"));
    let (_, rest) = source.split_once(&format!(" {name} = ")).unwrap();
    rest.split([';', 'u']).next().unwrap().parse().unwrap()
}

/// As `identity_of` in shaders/simulate.comp gives it, for cohorts of one.
fn first_age(index: usize, seed: u32) -> usize {
    let lot = seed.wrapping_mul(0x9e37_79b9).wrapping_add(index as u32) << 9;
    let lot = ((lot ^ (lot >> 12)) & !511).wrapping_mul(0x7feb_352d);
    ((lot ^ (lot >> 11)) & !511).wrapping_mul(0x846c_a68b) as usize >> 23
}

/// Gravity, the pulls of the disc and the attractor, and one octave of turbulence.
fn force(position: Vec3, attractor: Vec4, step: f32) -> Vec3 {
    let ([speed, core], [turbulence, turn]) = (*CIRCLING, *SWIRLING);
    let gravity = -position * speed * speed / (position.length_squared() + core * core);
    let swirl = (7.0 * (position.zxy() + position.yzx()) + 4.0 * TAU * step / turn).map(f32::sin);
    let toward = attractor.truncate() - position;
    let pull = toward * attractor.w / (toward.length_squared() + 0.01).powf(1.5);
    gravity + pull - 0.08 * position.y * Vec3::Y + swirl * vec3(1.0, 0.5, 1.0) * turbulence
}

#[derive(Clone, Copy)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
    weight: u32,
}

impl Particle {
    fn unpack([xy, z_and_look]: [u32; 2], drift: u32) -> Self {
        let ([speed, core], [radius, least_exponent]) = (*CIRCLING, *PACKING);
        let position = Vec3::from([xy, xy >> 16, z_and_look].map(|bits| f32::from(bits as i16))) * radius / 32768.0;
        let circling = vec3(-position.z, 0.0, position.x) * speed / (position.length_squared() + core * core).sqrt();
        let digits = IVec3::from([23, 14, 5].map(|shift| (drift << shift) as i32 >> 23));
        let drift = digits.as_vec3() / 256.0 * ((drift >> 27) as f32 + least_exponent).exp2();
        Self { position, velocity: circling + drift, weight: z_and_look >> 26 }
    }

    fn advanced(self, attractor: Vec4, step: usize) -> Self {
        let velocity = self.velocity + force(self.position, attractor, step as f32) * TIME_STEP;
        Self { position: self.position + velocity * TIME_STEP, velocity, ..self }
    }
}

fn galaxy(particles: usize, octaves: u32) -> Engine {
    let settings =
        Settings { particles: particles as u32, size: [32, 32], sim_work: Some(octaves), ..Settings::default() };
    Engine::new(&lavapipe(), &settings).unwrap()
}

/// Runs a frame, and returns a buffer as it leaves it.
fn frame_and_read<Element: bytemuck::Pod>(engine: &mut Engine, buffer: &'static str) -> Vec<Element> {
    engine.frame(Target { read_back: Some(buffer), ..Target::default() }).unwrap();
    engine.read_back().unwrap().chunks(size_of::<Element>()).map(bytemuck::pod_read_unaligned).collect()
}

/// Runs `steps` frames, and then reads the state in two paused ones.
fn after(engine: &mut Engine, steps: usize) -> Vec<Particle> {
    engine.playback_mut().paused = false;
    engine.run_offscreen(steps).unwrap();
    engine.playback_mut().paused = true;
    let (records, drifts) = (frame_and_read(engine, "positions"), frame_and_read(engine, "velocities"));
    records.into_iter().zip(drifts).map(|(record, drift)| Particle::unpack(record, drift)).collect()
}

/// How many particles that were not reborn end further than `tolerance`, in position or velocity, from where unrounded
/// steps take them.
fn strays(octaves: u32, tolerance: f32) -> usize {
    let mut engine = galaxy(PARTICLES, octaves);
    let (first, last) = (after(&mut engine, 1), after(&mut engine, STEPS));
    let (attractor, seed) = (engine.playback().view.attractor(), engine.settings().seed);
    let lifetime = shader_constant("LIFETIME") as usize;
    let follows = |&index: &usize| {
        let (exact, seen) = ((1..=STEPS).fold(first[index], |it, step| it.advanced(attractor, step)), last[index]);
        exact.position.abs_diff_eq(seen.position, tolerance) && exact.velocity.abs_diff_eq(seen.velocity, tolerance)
    };
    (0..PARTICLES).filter(|index| first_age(*index, seed) + STEPS < lifetime && !follows(index)).count()
}

#[test]
fn the_simulation_agrees_with_the_cpu_and_many_octaves_are_no_stronger_than_one() {
    // The tolerance is rounding, and under half of what turbulence adds in these steps.
    assert_eq!(strays(1, 3e-3), 0);
    assert_eq!(strays(400, 6.0 * shader_constant("TURBULENCE")), 0);
}

#[test]
fn a_paused_frame_changes_nothing_but_the_tags() {
    const TAG: u32 = 0xff << 16;
    for (buffer, kept) in [("positions", [!0, !TAG]), ("velocities", [!0; 2])] {
        let mut engine = galaxy(PARTICLES, 1);
        engine.run_offscreen(2).unwrap();
        let [running, paused] = [false, true].map(|paused| {
            engine.playback_mut().paused = paused;
            let words = frame_and_read::<u32>(&mut engine, buffer);
            words.iter().zip(kept.iter().cycle()).map(|(word, kept)| word & kept).collect::<Vec<_>>()
        });
        assert!(running == paused, "{buffer}");
    }
}

#[test]
fn the_most_particles_fit_one_counter_of_the_splat_renderer() {
    let particles = after(&mut galaxy(1 << 20, 1), 1);
    let weights: u64 = particles.iter().map(|particle| u64::from(particle.weight)).sum();
    let of_the_most = weights * u64::from(MAX_PARTICLES) / particles.len() as u64;
    assert!((1 << 31..1 << 32).contains(&of_the_most), "{of_the_most}");
}

#[test]
fn particles_that_are_stepped_in_batches_go_where_single_ones_do() {
    // Two for each invocation, and a last workgroup that is not full.
    const MANY: usize = (1 << 23) + 300;
    let [single, batched] = [PARTICLES, MANY].map(|particles| {
        let mut engine = galaxy(1, 1);
        let many = Settings { particles: particles as u32, renderer: Renderer::Splat, ..engine.settings().clone() };
        engine.apply(&many).unwrap();
        engine.run_offscreen(1).unwrap();
        let records = frame_and_read::<[u32; 2]>(&mut engine, "positions");
        assert_eq!(engine.detectors().current_tags().stale, 0);
        records[..PARTICLES].to_vec()
    });
    assert!(single == batched);
}
