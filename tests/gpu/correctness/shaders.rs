//! The lab's shaders do not race, and those from `--shader-dir` are held to what their passes provide.

use super::lab::{lab, trial};
use crate::support::Run;
use std::{fs, path::Path};

/// A run whose `file` is the lab's own with `old` replaced by `new`.
fn edited(folder: &Path, file: &str, old: &str, new: &str) -> Run {
    let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders").join(file)).unwrap();
    assert!(source.contains(old), "{file} no longer has {old}");
    fs::write(folder.join(file), source.replace(old, new)).unwrap();
    lab().args(["--shader-dir".as_ref(), folder.as_os_str()])
}

#[test]
fn workgroups_that_run_at_once_give_the_same_state_and_picture() {
    for work in ["renderer=sprites", "renderer=splat", "scene=deferred"] {
        let settings = format!("{work} size=160x130 particles=50000");
        let [alone, at_once] = ["0", "4"].map(|threads| trial(lab().envs([("LP_NUM_THREADS", threads)]), 3, &settings));
        assert_eq!(at_once.outcome.status, 0, "{}", at_once.outcome.stderr);
        at_once.assert_same_state(&alone);
        at_once.assert_same_picture(&alone);
        assert!(at_once.picture == alone.picture, "{work}: not the very same picture");
    }
}

#[test]
fn a_shader_that_needs_what_its_pass_lacks_is_refused() {
    for (file, old, new, why) in [
        (
            "trails.frag",
            "binding = HISTORY",
            "binding = 9",
            "trails.frag: it uses the COMBINED_IMAGE_SAMPLER `history` at set 0, binding 9, but its pass provides nothing",
        ),
        (
            "trails.frag",
            "binding = HISTORY",
            "set = 1, binding = HISTORY",
            "at set 1, binding 3, but its pass provides nothing",
        ),
        (
            "gather.comp",
            "binding = SCATTERED",
            "binding = HAZE",
            "`Scattered` at set 0, binding 3, but its pass provides a STORAGE_IMAGE",
        ),
        ("frame.glsl", "arguments[8]", "arguments[9]", "its push constants take 132 bytes, but a pass provides 128"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let run = edited(folder.path(), file, old, new).args(["--headless", "--frames=1", "--set=size=48x32"]);
        let outcome = run.record().run().exits(2);
        assert!(outcome.stderr.contains(why), "{}", outcome.stderr);
        assert_eq!(outcome.calls_to("submit").count(), 0);
    }
}

#[test]
fn a_shader_chooses_its_workgroup_size_and_may_declare_what_it_never_uses() {
    let folder = tempfile::tempdir().unwrap();
    let new = "local_size_x = 4, local_size_y = 2) in;\nlayout(binding = 9) uniform sampler2D idle;";
    let run = edited(folder.path(), "tonemap.comp", "local_size_x = 8, local_size_y = 8) in;", new);
    let [changed, usual] = [run, lab()].map(|run| trial(run, 2, "renderer=splat"));
    changed.assert_same_picture(&usual);
}
