//! `synclab view`, as a picture and in a real window. The panel's own tests look at what the views say.

use crate::support::{Desktop, synclab};
use crate::verdicts::assert_mentions;
use std::fs;
use std::io::Cursor;

const WITH_HAZARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/acquire-alone.bad.toml");
const CLEAN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/acquire-alone.good.toml");
const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/version-1.rec");
/// The colour in which hazards are drawn and named.
const HAZARD: [u8; 3] = [255, 104, 112];

#[test]
fn a_screenshot_needs_no_display_and_shows_a_hazard_only_where_there_is_one() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("frame.png");
    let edited = folder.path().join("edited.toml");
    fs::write(&edited, "async = 'on'\nbreak = ['drop=hdr,particles,trails']").unwrap();
    let edited = edited.to_str().unwrap();
    for (file, has_hazard) in
        [(WITH_HAZARD, true), (CLEAN, false), ("balanced", false), (edited, true), (RECORDING, true)]
    {
        synclab().args(["view", file, "--size", "900x500", "--screenshot"]).args([&picture]).run().exits(0);
        let mut png = png::Decoder::new(Cursor::new(fs::read(&picture).unwrap())).read_info().unwrap();
        let mut pixels = vec![0; png.output_buffer_size().unwrap()];
        png.next_frame(&mut pixels).unwrap();
        assert_eq!(png.info().size(), (900, 500));
        assert_eq!(pixels.chunks(3).any(|pixel| pixel == HAZARD), has_hazard, "{file}");
    }
}

#[test]
fn a_file_that_cannot_be_shown_is_refused_before_any_window() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("frame.toml");
    fs::write(&file, fs::read_to_string(CLEAN).unwrap().replace("COMPUTE_SHADER", "COMPUTE_SHAEDR")).unwrap();
    assert_mentions(synclab().args(["view"]).args([&file]).run().exits(2).stderr, &["frame.toml:", "COMPUTE_SHAEDR"]);
    assert_mentions(synclab().args(["view", CLEAN, "--frame", "3"]).run().exits(2).stderr, &["--frame"]);
}

#[test]
fn the_window_follows_its_file_and_outlives_a_mistake_in_it() {
    let Some(desktop) = Desktop::start() else { return };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("frame.toml");
    fs::copy(CLEAN, &file).unwrap();
    let run = synclab().envs(desktop.display.variables()).record().args(["view", "--size", "900x500"]);
    let mut viewer = run.args([&file]).spawn();
    viewer.wait_for(|calls| calls.iter().filter(|line| line["call"] == "present").count() > 1);
    assert!(!desktop.shows(HAZARD));
    fs::copy(WITH_HAZARD, &file).unwrap();
    viewer.wait_for(|_| desktop.shows(HAZARD));
    fs::write(&file, "[[submit").unwrap();
    viewer.wait_to_say("frame.toml: line 1");
    fs::copy(CLEAN, &file).unwrap();
    viewer.wait_for(|_| !desktop.shows(HAZARD));
    desktop.close();
    viewer.wait().exits(0);
}
