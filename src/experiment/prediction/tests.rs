//! Predictions by the model, for twins that are written out by hand.

use super::*;
use crate::recording::twin::tests::{DRAW, THIN, WIDE, pass, twin_of};
use crate::recording::twin::to_config;
use crate::settings::config::Config;
use crate::sync::checker::Unseen;

fn beside_a_draw(unseen: Unseen) -> Twin {
    twin_of(|_| {
        let mut passes = vec![pass("simulation", THIN, 2.0, &[], &[0]), pass("geometry", DRAW, 2.0, &[], &[1])];
        passes[0].3.unseen = unseen;
        passes.push(pass("composite", DRAW, 0.1, &[0, 1], &[2]));
        passes
    })
}

#[test]
fn an_independent_dispatch_is_moved_and_the_saved_twin_has_it_moved() {
    let twin = beside_a_draw(Unseen::Nothing);
    let advised = AdvisedTwin::new(&twin, None).unwrap();
    let prediction = advised.modelled();
    let [moved] = &prediction.predicted_moves[..] else { panic!("{prediction}") };
    assert_eq!((&*moved.pass, &*moved.queue, &*moved.beside[0]), ("simulation", "compute", "geometry"));
    let [least, most] = prediction.predicted_gain_ms;
    assert!(least < most && (1.8..2.05).contains(&most), "{prediction}");
    assert!(prediction.to_string().lines().all(|line| line.starts_with("prediction: ")));

    let saved = Config::parse("twin", &to_config(&twin, &advised.settings, "a.rec")).unwrap().over(Settings::default());
    assert_eq!(saved, advised.settings);
    assert_eq!(saved.on_compute.names().unwrap(), ["simulation"]);
}

#[test]
fn what_was_not_seen_and_what_has_nothing_beside_it_stays() {
    let chain = twin_of(|_| vec![pass("step", WIDE, 1.0, &[1], &[0]), pass("draw", DRAW, 1.0, &[0], &[1])]);
    for twin in [beside_a_draw(Unseen::Reads), chain] {
        let prediction = AdvisedTwin::new(&twin, None).unwrap().modelled();
        assert!(prediction.predicted_moves.is_empty(), "{prediction}");
    }
}
