//! Checks a step of the simulation, run on lavapipe, against the same physics on the CPU.

use super::tests::lavapipe;
use super::{Engine, Target};
use crate::settings::Settings;
use glam::{Vec3, Vec3Swizzles, Vec4, vec3};
use std::f32::consts::TAU;

const PARTICLES: usize = 4096;
const TIME_STEP: f32 = 1.0 / 60.0;

fn shader_constant(name: &str) -> f32 {
    let (_, rest) = include_str!("../../shaders/simulate.comp").split_once(&format!(" {name} = ")).unwrap();
    rest.split([';', 'u']).next().unwrap().parse().unwrap()
}

/// Gravity, the pulls of the disc and the attractor, and one octave of turbulence.
fn force(position: Vec3, attractor: Vec4, step: f32) -> Vec3 {
    let [speed, core, turbulence, turn] =
        ["ORBIT_SPEED", "CORE_RADIUS", "TURBULENCE", "STEPS_A_TURN"].map(shader_constant);
    let gravity = -position * speed * speed / (position.length_squared() + core * core);
    let swirl = (7.0 * (position.zxy() + position.yzx()) + 4.0 * TAU * step / turn).map(f32::sin);
    let toward = attractor.truncate() - position;
    let pull = toward * attractor.w / (toward.length_squared() + 0.01).powf(1.5);
    gravity + pull - 0.08 * position.y * Vec3::Y + swirl * vec3(1.0, 0.5, 1.0) * turbulence
}

/// How many particles accelerate otherwise than `force` says, by more than `tolerance` in some axis.
fn strays(octaves: u32, tolerance: f32) -> usize {
    let settings =
        Settings { particles: PARTICLES as u32, size: [32, 32], sim_work: Some(octaves), ..Settings::default() };
    let mut engine = Engine::new(&lavapipe(), &settings).unwrap();
    let [first, second, third] = [(); 3].map(|()| {
        engine.frame(Target { read_back: Some("positions"), ..Target::default() }).unwrap();
        let bytes = engine.read_back().unwrap();
        let states = bytes.chunks(size_of::<Vec4>()).map(bytemuck::pod_read_unaligned::<Vec4>);
        states.map(Vec4::truncate).collect::<Vec<_>>()
    });
    let follows = |&index: &usize| {
        let change_of_stride = (third[index] - second[index]) - (second[index] - first[index]);
        let expected = force(second[index], engine.playback().view.attractor(), 2.0);
        (change_of_stride / (TIME_STEP * TIME_STEP)).abs_diff_eq(expected, tolerance)
    };
    PARTICLES - (0..PARTICLES).filter(follows).count()
}

#[test]
fn the_simulation_agrees_with_the_cpu_and_many_octaves_are_no_stronger_than_one() {
    // The tolerance is rounding, and a fraction of what the weakest force adds.
    let reborn = strays(1, 1.08e-3);
    let reborn_in_two_steps = 2 * PARTICLES / shader_constant("LIFETIME") as usize;
    assert!((1..2 * reborn_in_two_steps).contains(&reborn), "{reborn} strayed, and only the reborn should");
    assert_eq!(strays(4000, 6.0 * shader_constant("TURBULENCE")), reborn);
}
