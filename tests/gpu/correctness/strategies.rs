//! Whatever the strategy, and however it is switched: no message, no wrong tag, one state and one picture.

use super::lab::{Trial, clean_trial, lab, tour, trial};
use super::{ownership, recording};
use crate::support::{Hold, Layout, validation_available};
use fastrand::Rng;
use std::collections::{BTreeSet, HashMap};

type Switch = &'static [&'static str];

const MAIN: [Switch; 5] = [
    &["async=on", "async=off"],
    &["sharing=exclusive", "sharing=concurrent"],
    &["barriers=precise", "barriers=coarse", "barriers=full"],
    &["events=off", "events=on"],
    &["fetch=vertex_buffer", "fetch=storage_buffer"],
];
const OTHERS: [Switch; 13] = [
    &["async_work=particles", "async_work=bloom", "async_work=all"],
    &["image_sharing=exclusive", "image_sharing=concurrent"],
    &["buffering=double", "buffering=single", "buffering=triple"],
    &["release=eager", "release=lazy"],
    &["transfer=explicit", "transfer=maintenance8", "transfer=maintenance9"],
    &["semaphore_wait=consumer", "semaphore_wait=all_commands"],
    &["frames_in_flight=2", "frames_in_flight=1", "frames_in_flight=3"],
    &["batching=on", "batching=off"],
    &["schedule=overlap", "schedule=declared"],
    &["api=sync2", "api=legacy"],
    &["rendering=dynamic", "rendering=render_pass"],
    &["clear=load_op", "clear=command"],
    &["serialize=off", "serialize=on"],
];
/// These two change the picture.
const LATENCY: Switch = &["post_latency=0", "post_latency=1"];
const WORK: Switch = &["renderer=sprites", "renderer=splat", "scene=deferred", "own-passes"];

fn all_combinations(switches: &[Switch]) -> Vec<String> {
    switches.iter().fold(vec![String::new()], |rows, values| {
        values.iter().flat_map(|value| rows.iter().map(move |row| format!("{row} {value}"))).collect()
    })
}

fn random_row(switches: &[Switch], rng: &mut Rng) -> Vec<&'static str> {
    switches.iter().map(|values| *rng.choice(*values).unwrap()).collect()
}

/// Rows in which every pair of values meets. `async=off` and `serialize=on` make other switches moot, so a row that has
/// one of them counts only for the pairs with that value.
fn pairwise(switches: &[Switch]) -> Vec<Vec<&'static str>> {
    let pairs = |row: &[&'static str]| -> Vec<_> {
        let is_muting = |value: &&str| ["async=off", "serialize=on"].contains(value);
        let all = (0..row.len()).flat_map(|second| (0..second).map(move |first| [row[first], row[second]]));
        all.filter(|pair| pair.iter().any(is_muting) || !row.iter().any(is_muting)).collect()
    };
    let mut unmet = BTreeSet::new();
    for (index, second) in switches.iter().enumerate() {
        unmet.extend(switches[..index].concat().iter().flat_map(|&first| second.iter().map(move |&it| [first, it])));
    }
    let (mut rng, mut rows) = (Rng::with_seed(1), Vec::new());
    while !unmet.is_empty() {
        let gain = |row: &Vec<_>| pairs(row).iter().filter(|pair| unmet.contains(*pair)).count();
        let best = (0..200).map(|_| random_row(switches, &mut rng)).max_by_key(gain).unwrap();
        pairs(&best).iter().for_each(|pair| _ = unmet.remove(pair));
        rows.push(best);
    }
    rows
}

fn plain(frames: usize, settings: &str) -> Trial {
    trial(lab().layout(Layout::One), frames, settings)
}

fn assert_tour_is_clean((frames, switches): (usize, String), devices: &[(Layout, Hold)]) {
    let reference = plain(frames, "");
    for &(layout, hold) in devices {
        let toured = clean_trial(lab().layout(layout).hold(hold).record(), frames, &switches);
        toured.assert_same_state(&reference);
        toured.assert_same_picture(&reference);
        recording::assert_equals_plans(&toured);
    }
}

#[test]
fn every_combination_of_the_main_switches_is_clean_on_every_queue_layout() {
    if validation_available() {
        // Four frames are enough for each combination to reach its steady state.
        assert_tour_is_clean(tour(all_combinations(&MAIN), 4), &Layout::ALL.map(|layout| (layout, Hold::Compute)));
    }
}

#[test]
fn the_main_switches_can_be_thrown_in_any_order_at_every_frame() {
    if validation_available() {
        let mut stations = all_combinations(&MAIN);
        Rng::with_seed(2).shuffle(&mut stations);
        assert_tour_is_clean(tour(stations, 1), &Layout::ALL.map(|layout| (layout, Hold::Graphics)));
    }
}

/// Rows in which every pair of values of all switches meets. The first two values of each decide the picture.
pub fn pairwise_settings() -> Vec<Vec<&'static str>> {
    pairwise(&[&[WORK, LATENCY][..], &MAIN, &OTHERS].concat())
}

fn assert_pairs_are_clean(hold: Hold) {
    const FRAMES: usize = 6;
    let mut references = HashMap::new();
    for (index, row) in pairwise_settings().into_iter().enumerate() {
        // Between the two holds, each row runs with shader accesses seen and unseen.
        let shader_accesses = (index % 2 == 0) == (hold == Hold::Compute);
        let tried = clean_trial(lab().hold(hold).shader_accesses(shader_accesses).record(), FRAMES, &row.join(" "));
        let reference = references.entry(row[..2].join(" ")).or_insert_with_key(|work| plain(FRAMES, work));
        tried.assert_same_state(reference);
        tried.assert_same_picture(reference);
        recording::assert_equals_plans(&tried);
        if !row.contains(&"transfer=maintenance9") {
            assert_eq!(ownership::violations(&tried), [""; 0], "{row:?}");
        }
    }
}

#[test]
fn every_pair_of_values_is_clean_with_graphics_held_back() {
    if validation_available() {
        assert_pairs_are_clean(Hold::Graphics);
    }
}

#[test]
fn every_pair_of_values_is_clean_with_compute_held_back() {
    if validation_available() {
        assert_pairs_are_clean(Hold::Compute);
    }
}

/// Each station changes a random part of `switches`, and the last shows bloom on time again.
fn random_tour(switches: &[Switch], seed: u64) -> (usize, String) {
    let mut rng = Rng::with_seed(seed);
    let stations = (0..20).map(|_| {
        let mut row = random_row(switches, &mut rng);
        row.retain(|&value| rng.u8(..if ["async=off", "serialize=on"].contains(&value) { 6 } else { 2 }) == 0);
        row.join(" ")
    });
    tour(stations.chain([LATENCY[0].into()]), 1 + seed as usize % 3)
}

/// How many frames a random tour of all strategy switches takes, and its switches.
pub fn random_strategy_tour(seed: u64) -> (usize, String) {
    random_tour(&[&[LATENCY][..], &MAIN, &OTHERS].concat(), seed)
}

#[test]
fn random_live_switches_are_clean() {
    if validation_available() {
        for (seed, layout) in (0..).zip([Layout::Split, Layout::Split, Layout::Split, Layout::Same]) {
            assert_tour_is_clean(random_strategy_tour(seed), &Hold::ALL.map(|hold| (layout, hold)));
        }
    }
}

#[test]
fn the_workload_can_change_along_with_the_strategy() {
    if validation_available() {
        let workload: [Switch; 5] =
            [&WORK[..2], &["bloom=on", "bloom=off"], &["trails=on", "trails=off"], &["lights=0", "lights=3"], LATENCY];
        let scenes = ["own-passes --panel", "scene=deferred"];
        for (seed, (scene, hold)) in (3..).zip(scenes.into_iter().flat_map(|it| Hold::ALL.map(|hold| (it, hold)))) {
            let (frames, switches) = random_tour(&[&workload[..], &MAIN, &OTHERS].concat(), seed);
            let toured = clean_trial(lab().hold(hold), frames, &format!("{scene} {switches}"));
            toured.assert_same_state(&plain(frames, scene));
        }
    }
}

#[test]
fn serializing_can_begin_while_an_image_is_on_its_way_between_the_queues() {
    if validation_available() {
        clean_trial(lab(), 6, "own-passes schedule=declared clear=command frames_in_flight=3 5:serialize=on");
    }
}

#[test]
fn particles_in_several_chunks_are_the_same_particles() {
    if validation_available() {
        for renderer in &WORK[..2] {
            let settings = format!("{renderer} particles=40000 lights=1 3:buffering=single 5:sharing=concurrent");
            let chunked =
                clean_trial(lab().mock("MAX_STORAGE_BUFFER_RANGE", 1 << 17).hold(Hold::Compute), 7, &settings);
            assert!(chunked.plans[0]["resources"]["positions 3"].is_object());
            chunked.assert_same_state(&plain(7, &settings));
        }
    }
}

#[test]
fn splat_and_sprites_give_the_same_picture() {
    let draw = |settings: &str| plain(3, &format!("size=192x128 particles=20000 backdrop=0 lights=0 {settings}"));
    let psnr = |one: &Trial, other: &Trial| {
        let squares: f64 = one.differences(other).map(|difference| f64::from(difference).powi(2)).sum();
        10.0 * (255f64.powi(2) * one.picture.len() as f64 / squares).log10()
    };
    let sprites = draw("renderer=sprites");
    let [same, other] = ["renderer=splat", "renderer=splat seed=2"].map(|settings| psnr(&sprites, &draw(settings)));
    assert!(same >= 35.0 && other < 35.0, "{same} dB, and {other} dB against another galaxy");
}

#[test]
fn a_cpu_and_a_gpu_spread_the_sums_alike() {
    for width in [1, 5, 16] {
        let settings = format!("size=101x77 particles=3000 renderer=splat backdrop=0 lights=0 sprite_px={width}");
        let (strips, tiles) = (plain(3, &settings), clean_trial(lab().mock("DEVICE_TYPE", "discrete"), 3, &settings));
        assert!(strips.differences(&tiles).all(|difference| difference <= 1), "{width} px");
    }
}

#[test]
fn the_towns_picture_does_not_depend_on_the_frames_tag() {
    // The seed takes the camera back to its start.
    let town = |frame: usize| {
        let blank = "scene=none size=16x16 bloom=off";
        clean_trial(lab(), frame + 1, &format!("{blank} {frame}:scene=deferred {frame}:size=480x270 {frame}:seed=2"))
    };
    let differing = town(2).differences(&town(250)).filter(|&difference| difference > 1).count();
    assert!(differing < 400, "{differing} of 388,800 channels");
}
