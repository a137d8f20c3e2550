//! The validation log belongs to the instance, and so to all its engines.

use crate::engine::{Engine, tests::lavapipe};
use crate::settings::Settings;

#[test]
fn errors_in_a_siblings_frames_are_not_held_against_the_running_ones() {
    let settings = Settings { particles: 256, size: [16, 16], sim_work: Some(1), ..Settings::default() };
    let mut engine = Engine::new(&lavapipe(), &settings).unwrap();
    let log = engine.device().instance.validation.clone();
    let report = |errors| log.update(|report| *report.errors.get_or_insert(0) += errors);
    report(1);
    let faulty_sibling = |_: &Engine| {
        report(5);
        Ok(())
    };
    engine.stand_aside(faulty_sibling).unwrap();
    report(2);
    assert_eq!(engine.detectors().current_validation().errors, Some(3));
    assert_eq!(log.verdict().errors, Some(8));
}
