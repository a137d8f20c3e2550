//! Corrects what the model assumes of a GPU, by schedules whose frame times have been measured.

use super::contention::{Contention, role};
use super::frame::{FrameModel, FrameSchedule};
use super::simulation::{Prediction, frame_ms, predict};
use crate::measure::distribution::median;
use fastrand::Rng;

/// A miss of less than this share of the frame time counts by its square, and a larger one only by its size.
const SMALL_MISS: f64 = 0.003;
/// What straying from the typical GPU has to gain in the mean miss, for each unit of speed or room.
const PULL_OF_PRIOR: f64 = 0.0003;
const COMMON_MISS: f64 = 0.2;
const LEAST_SPEED: f64 = 0.02;
/// The least and the most that a barrier, a submit or the host is believed to cost.
const OVERHEAD_MS: [f64; 2] = [0.0005, 2.0];

/// A schedule, and the frame time that it was measured to have.
pub type Reading<'a> = (&'a FrameSchedule, f64);

/// How far the predictions miss the readings on average, as a share. A factor that is common to all counts for less.
pub fn mean_miss(model: &FrameModel, readings: &[Reading], contention: &Contention) -> f64 {
    let misses: Vec<_> =
        readings.iter().map(|(schedule, ms)| (frame_ms(model, schedule, contention) / ms).ln()).collect();
    let common = median(misses.iter().copied()).unwrap_or(0.0);
    let scatter: f64 = misses.iter().map(|miss| (miss - common).hypot(SMALL_MISS) - SMALL_MISS).sum();
    scatter / misses.len().max(1) as f64 + COMMON_MISS * common.abs()
}

/// Changes one assumption at a time, so many `tries`, and keeps each change that explains the readings better.
pub fn refine(
    model: &FrameModel,
    readings: &[Reading],
    start: Contention,
    tries: usize,
    random: &mut Rng,
) -> Contention {
    let typical = Contention::typical();
    let loss = |contention: &Contention| {
        let shares = |it: &Contention| it.speed.into_iter().flatten().chain(it.room);
        let strayed: f64 = shares(contention).zip(shares(&typical)).map(|(one, other)| (one - other).abs()).sum();
        mean_miss(model, readings, contention) + PULL_OF_PRIOR * strayed
    };
    let overlaps = overlaps(model, readings, &start, tries, random);
    let mut best = (loss(&start), start);
    let mut promising = None;
    for _ in 0..tries {
        let fresh =
            || (random.u8(..12), random.choice(&overlaps).copied().unwrap_or_default(), random.f64() - random.f64());
        let (kind, [slowed, by], step) = promising.take().unwrap_or_else(fresh);
        let mut tried = best.1.clone();
        let scaled = |ms: f64| (ms * (1.5 * step).exp()).clamp(OVERHEAD_MS[0], OVERHEAD_MS[1]);
        match kind {
            0 => tried.barrier_ms = scaled(tried.barrier_ms),
            1 => (tried.submit_ms, tried.handover_ms) = (scaled(tried.submit_ms), scaled(tried.handover_ms)),
            2 => tried.host_ms = scaled(tried.host_ms),
            3..5 => tried.room[by] = (tried.room[by] + step / 2.0).clamp(0.0, 1.0),
            _ => tried.speed[slowed][by] = (tried.speed[slowed][by] + step / 2.0).clamp(LEAST_SPEED, 1.0),
        }
        if tried != best.1 {
            let loss = loss(&tried);
            if loss < best.0 {
                (best, promising) = ((loss, tried), Some((kind, [slowed, by], step)));
            }
        }
    }
    best.1
}

/// Pairs of roles that run at once in the readings' schedules, as they are met at up to `count` random times.
fn overlaps(
    model: &FrameModel,
    readings: &[Reading],
    contention: &Contention,
    count: usize,
    random: &mut Rng,
) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for (schedule, _) in readings {
        let Prediction { frame_ms, spans } = predict(model, schedule, contention);
        for _ in 0..count.div_ceil(readings.len()) {
            let time = random.f64() * frame_ms;
            let runs = |&pass: &usize| (time - spans[pass][0]).rem_euclid(frame_ms) < spans[pass][1] - spans[pass][0];
            if let [one, other] = random.choose_multiple((0..spans.len()).filter(runs), 2)[..] {
                let [one, other] = [one, other].map(|pass| role(model.passes[pass].bottleneck, schedule.queues[pass]));
                pairs.extend([[one, other], [other, one]]);
            }
        }
    }
    pairs
}
