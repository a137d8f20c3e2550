//! Reproduces the figures of docs/performance.md: `cargo bench --bench figures`. They are meant for a real GPU with 8 GB,
//! or 32 GB for the billion particles.
//!
//! Everything goes through the command line, as a user's run does. `SYNCLAB` names another binary to measure.

use serde_json::Value;
use std::process::Command;
use std::time::Instant;

const PEER_SCENE: &str = "particles=4194304 sprite_px=8 backdrop=0 trails=off";
const SIMULATION_ALONE: &str = "renderer=splat async=off schedule=declared barriers=full timing=passes";
/// A step reads and writes 12 bytes of state, and writes an 8-byte record.
const BYTES_A_STEP: f64 = 32.0;

type Figure = Result<String, String>;

fn main() {
    let figures: [(&str, &dyn Fn() -> Figure); 22] = [
        ("4,194,304 particles, 8 px, splat, bloom, tone mapping", &|| {
            frame(1000, &format!("{PEER_SCENE} renderer=splat"))
        }),
        ("The same as sprites, 32 bits a pixel, no post-processing", &|| {
            frame(40, &format!("{PEER_SCENE} hdr=off bloom=off lights=0"))
        }),
        ("The rate at which a streaming shader reads", &|| Ok(format!("{:.2} TB/s", bandwidth()? / 1e12))),
        ("Simulation alone, 16 M", &|| simulation(16e6)),
        ("Simulation alone, 64 M", &|| simulation(64e6)),
        ("Whole frame, a billion, splat", &|| large_frame(1e9)),
        ("Default scene, one queue and async, `sim_work=auto`", &async_gain),
        ("CPU time of a steady 1.4 ms frame", &|| cpu(&[])),
        ("The same with the panel and timeline", &|| cpu(&["--panel", "--set", "timing=passes"])),
        ("The same with the inspector too", &|| cpu(&["--inspector", "--set", "timing=passes"])),
        ("Default scene", &|| frame(300, "")),
        ("Longest frame over 40 live switches", &switches),
        ("Launch, first frame and exit", &launch),
        ("1 particle", &|| frame(300, "particles=1")),
        ("1,234,567 particles at 1001x777, splat", &|| frame(300, "particles=1234567 size=1001x777 renderer=splat")),
        ("16 M at 3840x2160, splat", &|| frame(100, "particles=16M size=3840x2160 renderer=splat")),
        ("16 M crowded into 64x36 pixels, splat", &|| frame(100, "particles=16M size=64x36 renderer=splat")),
        ("200 passes", &|| {
            frame_with(300, "pass.thin.count=200 pass.thin.cost_ms=0.01", &["--config", "independent-passes"])
        }),
        ("Instruments in the default scene", &|| instruments("sim_work=1", &[])),
        ("Instruments in the first row's scene", &|| {
            instruments(&format!("{PEER_SCENE} renderer=splat sim_work=1"), &[])
        }),
        ("Instruments in `deferred`", &|| instruments("", &["--config", "deferred"])),
        ("Instruments in `small-passes`", &|| instruments("", &["--config", "small-passes"])),
    ];
    println!("| What | Measured |\n|---|---|");
    for (what, measure) in figures {
        println!("| {what} | {} |", measure().unwrap_or_else(|why| format!("not measured: {why}")));
    }
}

fn run(frames: u32, settings: &str, options: &[&str]) -> Result<Value, String> {
    synclab(&["run", "--headless", "--frames", &frames.to_string()], settings, options)
}

fn synclab(subcommand: &[&str], settings: &str, options: &[&str]) -> Result<Value, String> {
    let program = std::env::var_os("SYNCLAB").unwrap_or(env!("CARGO_BIN_EXE_synclab").into());
    let mut command = Command::new(program);
    command.args(subcommand).arg("--json").args(options);
    let output = command.args(settings.split_whitespace().flat_map(|setting| ["--set", setting])).output();
    let output = output.map_err(|cause| cause.to_string())?;
    if !output.status.success() {
        return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()));
    }
    serde_json::from_slice(&output.stdout).map_err(|cause| cause.to_string())
}

fn number(summary: &Value, pointer: &str) -> Result<f64, String> {
    summary.pointer(pointer).and_then(Value::as_f64).ok_or(format!("the run has no {pointer}"))
}

fn frame(frames: u32, settings: &str) -> Figure {
    frame_with(frames, settings, &[])
}

fn frame_with(frames: u32, settings: &str, options: &[&str]) -> Figure {
    let summary = run(frames, settings, options)?;
    let [frame_ms, cpu_ms] = ["/frame_ms/median", "/cpu_ms/median"].map(|pointer| number(&summary, pointer));
    Ok(format!("{:.3} ms a frame, {:.3} ms of CPU", frame_ms?, cpu_ms?))
}

/// In bytes a second. A unit of a bandwidth-bound pass's work reads 16 bytes for each pixel of a 64th of the image.
fn bandwidth() -> Result<f64, String> {
    let summary = run(100, &format!("{SIMULATION_ALONE} size=2048x1024"), &["--config", "bandwidth-bound"])?;
    let bytes = number(&summary, "/settings/pass.stream.work")? * 16.0 * 2048.0 * 1024.0 / 64.0;
    // It also writes its 8-byte pixels.
    Ok((bytes + 8.0 * 2048.0 * 1024.0) / number(&summary, "/pass_ms/stream")? * 1000.0)
}

fn simulation(particles: f64) -> Figure {
    let summary = run(100, &format!("{SIMULATION_ALONE} particles={particles}"), &[])?;
    let passes = summary["pass_ms"].as_object().into_iter().flatten();
    let ms: f64 = passes.filter(|(name, _)| name.starts_with("simulate")).filter_map(|(_, ms)| ms.as_f64()).sum();
    let steps = particles / ms * 1000.0;
    let (bytes, share) = (steps * BYTES_A_STEP, steps * BYTES_A_STEP / bandwidth()?);
    Ok(format!(
        "{:.1} G steps a second, {:.2} TB/s, {:.0}% of that bandwidth",
        steps / 1e9,
        bytes / 1e12,
        100.0 * share
    ))
}

fn large_frame(particles: f64) -> Figure {
    let summary = run(100, &format!("particles={particles} renderer=splat"), &[])?;
    let (ms, bytes) = (number(&summary, "/frame_ms/median")?, number(&summary, "/scene_bytes")?);
    Ok(format!("{ms:.2} ms, {:.0} frames a second, {:.1} B a particle", 1000.0 / ms, bytes / particles))
}

fn async_gain() -> Figure {
    let overlapped = run(200, "sim_work=auto", &[])?;
    let serial = run(200, &format!("async=off sim_work={}", overlapped["settings"]["sim_work"]), &[])?;
    let (one, two) = (number(&serial, "/frame_ms/median")?, number(&overlapped, "/frame_ms/median")?);
    Ok(format!("{one:.2} and {two:.2} ms: {:.2}x", one / two))
}

fn cpu(options: &[&str]) -> Figure {
    let summary = run(600, "particles=100k size=1280x720", options)?;
    // An idle panel is laid out in only some frames.
    Ok(format!("{:.0} µs on average", 1000.0 * number(&summary, "/cpu_ms/mean")?))
}

fn switches() -> Figure {
    let there_and_back = [
        ["async=off", "async=on"],
        ["sharing=concurrent", "sharing=exclusive"],
        ["barriers=full", "barriers=precise"],
        ["events=on", "events=off"],
        ["async_work=all", "async_work=particles"],
        ["image_sharing=concurrent", "image_sharing=exclusive"],
        ["buffering=single", "buffering=double"],
        ["rendering=render_pass", "rendering=dynamic"],
        ["api=legacy", "api=sync2"],
        ["fetch=storage_buffer", "fetch=vertex_buffer"],
    ];
    let due = (150..).step_by(10).zip(there_and_back.as_flattened().iter().cycle().take(40));
    let options: Vec<_> = due.map(|(frame, switch)| format!("--at={frame}:{switch}")).collect();
    let summary = run(560, "", &options.iter().map(String::as_str).collect::<Vec<_>>())?;
    let (usual, longest) = (number(&summary, "/frame_ms/median")?, number(&summary, "/frame_ms/max")?);
    Ok(format!("{longest:.2} ms, {:.2}x the usual {usual:.2} ms", longest / usual))
}

/// Against shaders that have no instrument in them.
fn instruments(settings: &str, options: &[&str]) -> Figure {
    let variants = ["tags=off,timing=frame", "tags=on,timing=frame", "tags=off,timing=passes", "tags=on,timing=passes"];
    let comparison = synclab(&[&["compare", "--seconds", "5"][..], &variants].concat(), settings, options)?;
    let [tags, timing, both] =
        [0, 1, 2].map(|variant| number(&comparison, &format!("/results/{variant}/change_percent")));
    Ok(format!("tags {:+.1}%, pass timing {:+.1}%, both {:+.1}%", tags?, timing?, both?))
}

fn launch() -> Figure {
    let timed = || {
        let started = Instant::now();
        run(1, "", &["--panel"]).map(|_| started.elapsed())
    };
    timed()?;
    Ok(format!("{:.2} s", timed()?.as_secs_f64()))
}
