//! The game does the work that its figures claim.

use std::process::Command;

use synclab_recording_bench::GameReport;

fn play(draws: &str) -> GameReport {
    let small = "--frames 2 --warm-up 1 --objects 200 --materials 8 --meshes 8 --draws".split(' ');
    let output = Command::new(env!("CARGO_BIN_EXE_game")).args(small).arg(draws).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_frame_has_its_passes_and_its_draws_reach_the_picture() {
    let (report, again, fewer) = (play("777"), play("777"), play("1"));
    assert_eq!((report.passes, report.draws, fewer.draws), (200.0, 777.0, 1.0));
    assert_eq!(report.checksum, again.checksum);
    assert_ne!(report.checksum, fewer.checksum);
}
