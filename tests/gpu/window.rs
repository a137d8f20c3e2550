//! The real window, on X11 and Wayland.

use std::fs;

use serde_json::Value;

use crate::support::{Desktop, Display, Layout, Outcome, Run, Running, synclab, validation_available};

/// Some of the panel's controls, in points. The panel's own tests find its controls by their labels.
const ASYNC_ON: [u32; 2] = [126, 75];
const ASYNC_OFF: [u32; 2] = [280, 75];
const FULL_BARRIERS: [u32; 2] = [280, 120];
const EMULATE: [u32; 2] = [90, 556];

fn lab(display: &Display) -> Run {
    let light = ["particles=500", "size=400x200", "bloom=off", "trails=off", "backdrop=0", "lights=0"];
    let run = synclab().envs(display.variables()).record().args(["run", "--validate", "--json"]);
    run.args(light.into_iter().flat_map(|setting| ["--set", setting]))
}

fn count(calls: &[Value], call: &str) -> usize {
    calls.iter().filter(|line| line["call"] == call).count()
}

fn wait_frames(lab: &mut Running, frames: usize) {
    let goal = count(&lab.calls(), "present") + frames;
    lab.wait_for(|calls| count(calls, "present") >= goal);
}

/// Waits until the submits of the last presented frame satisfy `reached`.
fn wait_for_frame(lab: &mut Running, reached: impl Fn(&[&Value]) -> bool) {
    lab.wait_for(|calls| {
        let frame = calls.rsplit(|line| line["call"] == "present").nth(1);
        frame.is_some_and(|frame| reached(&frame.iter().filter(|line| line["call"] == "submit").collect::<Vec<_>>()))
    });
}

fn uses_compute_queue(submits: &[&Value]) -> bool {
    submits.iter().any(|submit| submit["queue"] == "compute")
}

#[track_caller]
fn clean(outcome: Outcome) -> Outcome {
    let outcome = outcome.exits(0);
    assert_eq!(outcome.json["validation"]["errors"], 0);
    assert!(outcome.json["tags"]["checked"].as_u64() > Some(0));
    outcome
}

fn desktop() -> Option<Desktop> {
    validation_available().then(Desktop::start).flatten()
}

#[test]
fn a_click_in_a_scaled_window_changes_the_calls_and_the_window_resizes_and_closes() {
    let Some(desktop) = desktop() else { return };
    let run = lab(&desktop.display).envs([("WINIT_X11_SCALE_FACTOR", "1.5")]);
    let mut lab = run.args(["--set", "size=640x320"]).spawn();
    let [on, [x, y]] = [ASYNC_ON, ASYNC_OFF].map(|place| place.map(|points| points * 3 / 2));
    wait_frames(&mut lab, 3);
    wait_for_frame(&mut lab, uses_compute_queue);
    let [red, _, blue] = desktop.pixel(on);
    assert!(blue > red.saturating_add(50), "the chosen segment is blue");
    let before_the_click = lab.calls().len();
    desktop.input(&format!("mousemove {x} {y} click 1"));
    wait_for_frame(&mut lab, |submits| !uses_compute_queue(submits));
    // The measurement that follows has engines of its own, which wait as they end.
    let calls = lab.calls();
    let frames = calls[before_the_click..].split(|line| line["call"] == "present");
    let switched = frames.clone().skip(1).position(|frame| frame.iter().all(|line| line["queue"] != "compute"));
    let waits = frames.take(switched.unwrap_or(0) + 2).map(|frame| count(frame, "device_wait_idle"));
    assert_eq!(waits.sum::<usize>(), 0, "a switch never waits for idle");

    let mut random = fastrand::Rng::with_seed(2);
    for step in 0..60 {
        desktop.resize(random.u32(1..500), random.u32(1..300));
        wait_frames(&mut lab, usize::from(step % 6 == 0));
    }
    desktop.resize(333, 222);
    let first = |calls: &[Value], call: &str| {
        calls.iter().position(|it| it["call"] == call && it["width"] == 333 && it["height"] == 222)
    };
    lab.wait_for(|calls| first(calls, "create_image").is_some());
    let calls = lab.calls();
    let stretched = &calls[first(&calls, "create_swapchain").unwrap()..first(&calls, "create_image").unwrap()];
    assert!(count(stretched, "acquire") > 0, "the scene follows the window only once that has kept its size");
    desktop.close();
    let settings = &clean(lab.wait()).json["settings"];
    assert_eq!([&settings["async"], &settings["size"]], ["off", "333x222"]);
}

#[test]
fn a_window_on_a_software_device_starts_with_an_emulated_compute_queue() {
    let Some(desktop) = desktop() else { return };
    let json = clean(lab(&desktop.display).layout(Layout::One).args(["--frames", "3"]).run()).json;
    assert!(json["device"]["emulated_compute_queue"] == true && json["settings"]["async"] == "on");
}

#[test]
fn one_click_emulates_a_compute_queue_and_keeps_the_settings() {
    let Some(desktop) = desktop() else { return };
    let run = lab(&desktop.display).layout(Layout::One);
    let mut lab = run.args(["--queues", "native", "--set", "size=400x700"]).spawn();
    for [x, y] in [FULL_BARRIERS, EMULATE] {
        wait_frames(&mut lab, 3);
        desktop.input(&format!("mousemove {x} {y} click 1"));
    }
    lab.wait_for(|calls| count(calls, "create_swapchain") > 1);
    wait_frames(&mut lab, 3);
    desktop.close();
    let json = clean(lab.wait()).json;
    assert_eq!(json["device"]["emulated_compute_queue"], true);
    assert_eq!(["async", "barriers", "size"].map(|key| &json["settings"][key]), ["on", "full", "400x700"]);
}

#[test]
fn every_surface_format_shows_the_same_colours() {
    let Some(desktop) = desktop() else { return };
    // B8G8R8A8 and R8G8B8A8, each as UNORM and as SRGB.
    let pictures = [(44, false), (50, false), (37, true), (43, true)].map(|(format, shown_swapped)| {
        let run = lab(&desktop.display).mock("SURFACE_FORMAT", format).mock("ACQUIRE_TIMEOUT", "5-");
        let mut lab = run.args(["--set", "size=480x400", "--set", "backdrop=4"]).spawn();
        // The fourth picture stays on screen.
        lab.wait_for(|calls| count(calls, "acquire") > 6);
        let scene = (0..8).map(|step| [330 + 18 * step, 40 + 25 * step]);
        let mut pixels: Vec<_> = scene.chain([ASYNC_ON]).map(|place| desktop.pixel(place)).collect();
        pixels.iter_mut().filter(|_| shown_swapped).for_each(|pixel| pixel.reverse());
        desktop.close();
        clean(lab.wait());
        pixels.concat()
    });
    assert!(pictures[0][..24].iter().any(|&level| level > 12), "the scene shows: {pictures:?}");
    for picture in &pictures[1..] {
        assert!(picture.iter().zip(&pictures[0]).all(|(one, other)| one.abs_diff(*other) <= 6), "{pictures:?}");
    }
}

#[test]
fn a_swapchain_that_goes_out_of_date_is_routine() {
    let Some(desktop) = desktop() else { return };
    let run = |mishaps: &[(&str, &str)]| {
        let run = mishaps.iter().fold(lab(&desktop.display), |run, (name, calls)| run.mock(name, calls));
        let outcome = clean(run.args(["--frames", "12"]).run());
        for (name, _) in mishaps {
            assert!(outcome.calls_to("staged").any(|it| it["what"] == *name), "{name} never happened");
        }
        assert_eq!(count(&outcome.calls, "present"), 12);
        (outcome.json["state_hash"].clone(), count(&outcome.calls, "create_swapchain"))
    };
    let (hash, swapchains) = run(&[("ACQUIRE_SUBOPTIMAL", "1-"), ("UNDEFINED_EXTENT", "1-")]);
    assert_eq!(swapchains, 2, "one new swapchain is tried, not one a frame");
    let mishaps = [("ACQUIRE_OUT_OF_DATE", "1-3"), ("PRESENT_OUT_OF_DATE", "1-4"), ("PRESENT_SUBOPTIMAL", "every 3")];
    assert_eq!(run(&mishaps).0, hash);
    let mishaps = [("ACQUIRE_OUT_OF_DATE", "every 3"), ("ACQUIRE_TIMEOUT", "every 4"), ("ZERO_EXTENT", "1-5")];
    assert_eq!(run(&mishaps).0, hash);
}

#[test]
fn a_window_that_is_minimised_or_hidden_draws_nothing_and_still_closes() {
    let Some(desktop) = desktop() else { return };
    for mishap in ["ZERO_EXTENT", "ACQUIRE_TIMEOUT"] {
        let mut lab = lab(&desktop.display).mock(mishap, "1-").spawn();
        lab.wait_for(|calls| count(calls, "staged") > 8);
        desktop.close();
        assert_eq!(count(&clean(lab.wait()).calls, "present"), 0);
    }
}

#[test]
fn a_swapchain_that_cannot_be_made_is_the_machine_s_failure() {
    let Some(desktop) = desktop() else { return };
    let first = lab(&desktop.display).mock("SWAPCHAIN_FAILS", 1).run().exits(3);
    assert!(first.stderr.contains("no GPU can draw to the window") && first.stderr.contains("--headless"));
    let later = lab(&desktop.display).mock("SWAPCHAIN_FAILS", 2).mock("PRESENT_OUT_OF_DATE", 2).run().exits(3);
    assert!(later.stderr.contains("swapchain") && !later.stderr.contains("validation:"), "{}", later.stderr);
}

#[test]
fn wayland_runs_at_both_scales_with_and_without_vsync() {
    const FIFO: u32 = 2;
    for scale in [1, 2] {
        let Some(display) = validation_available().then(|| Display::wayland(scale)).flatten() else { return };
        // The scene need not be the window's size.
        let script = ["--frames", "9", "--at", "4:vsync=off", "--at", "6:size=900x50"];
        let outcome = clean(lab(&display).args(script).run());
        let made: Vec<_> = outcome.calls_to("create_swapchain").collect();
        assert_eq!(made[0]["present_mode"], FIFO);
        assert_ne!(made[made.len() - 1]["present_mode"], FIFO);
        assert_eq!(made[made.len() - 1]["width"], 400, "the size is in pixels at scale {scale}");
    }
}

#[test]
fn shaders_reload_and_a_broken_one_leaves_the_old_one_running() {
    let Some(desktop) = desktop() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut lab = lab(&desktop.display).args(["--shader-dir", folder.path().to_str().unwrap()]).spawn();
    wait_frames(&mut lab, 2);
    let save = |source: &str| {
        let draft = tempfile::NamedTempFile::new().unwrap();
        fs::write(&draft, source).unwrap();
        draft.persist(folder.path().join("tonemap.frag")).unwrap();
    };
    let is_green = || desktop.pixel([390, 5]) == [0, 255, 0];
    assert!(!is_green());
    save("#version 460\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(0, 1, 0, 1); }\n");
    lab.wait_for(|_| is_green());
    save("#version 460\nvoid main() { nonsense; }\n");
    lab.wait_to_say("tonemap.frag:2");
    wait_frames(&mut lab, 3);
    // The panel shows the error over the scene.
    lab.wait_for(|_| (0..200).step_by(10).any(|y| desktop.pixel([398, y]) == [0, 255, 0]));
    desktop.close();
    clean(lab.wait());
}

#[test]
fn a_config_may_call_its_passes_and_images_as_the_window_calls_its_own() {
    let Some(desktop) = desktop() else { return };
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gpu/correctness/awkward-names.toml");
    let outcome = clean(lab(&desktop.display).args(["--frames", "5", "--config", config]).run());
    let frame = outcome.calls.rsplit(|line| line["call"] == "present").nth(1).unwrap();
    let commands = frame.iter().filter_map(|line| line["commands"].as_array()).flatten();
    assert_eq!(commands.filter(|command| command["text"] == "ui").count(), 2);
}
