//! Sets the advice for two realistic frames and twelve seeded random ones against a longer search that goes on from it:
//! `cargo bench --bench advice`. It is meant for a real GPU, and prints a table like that of docs/performance.md.
//!
//! `FRAMES=101,my.toml` picks other seeds or configs, `LONG=10` how many times the advice's seconds the longer search gets,
//! `KEEP=FOLDER` where to keep the frames and their results, and `SYNCLAB` another binary to measure.

use fastrand::Rng;
use serde_json::Value;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

const FRAMES: &str = "tests/frames/hoisted-shadows.toml,tests/frames/deferred-engine.toml,311,312,313,314,315,316,317,318,319,320,323,325";
const TIMES_AS_LONG: &str = "3";
/// Long enough for the GPU, and not the host, to set the pace.
const LEAST_FRAME_MS: f64 = 2.5;
const MEAN_PASS_MS: f64 = 0.1;

fn main() {
    let option = |name, default: &str| env::var(name).unwrap_or(default.into());
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let folder = env::var_os("KEEP").map_or(scratch.path().into(), PathBuf::from);
    println!("| Frame | As written, ms | One queue, ms | Advised, ms | Time, s | Longer search against the advice |");
    println!("|---|---|---|---|---|---|");
    for frame in option("FRAMES", FRAMES).split(',').map(str::trim) {
        let (title, text) = match frame.parse() {
            Ok(seed) => (format!("Seed {seed}, {} passes", passes(seed)), random_frame(seed)),
            Err(_) => (format!("`{frame}`"), fs::read_to_string(frame).expect("FRAMES has seeds and configs")),
        };
        let stem = folder.join(Path::new(frame).file_name().expect("a frame has a name"));
        let row = measure(&text, &stem, option("LONG", TIMES_AS_LONG).parse().expect("LONG is a number"));
        println!("| {title} | {} |", row.unwrap_or_else(|why| format!("not measured: {why}")));
    }
}

/// Any ten seeds in a row span 10 to 60 passes.
fn passes(seed: u64) -> usize {
    10 + ((seed + 9) % 10 * 50 / 9) as usize
}

fn measure(text: &str, stem: &Path, times_as_long: f64) -> Result<String, String> {
    let [config, first, second] = ["toml", "json", "long.json"].map(|ending| stem.with_extension(ending));
    fs::write(&config, text).map_err(|cause| cause.to_string())?;
    let started = Instant::now();
    let advice = advise(&config, &first, [])?;
    let seconds = started.elapsed().as_secs_f64();
    let long_seconds = format!("{:.0}", times_as_long * seconds);
    // The saved result holds the work as it was calibrated.
    let assignments = advice["best"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let long = advise(&first, &second, assignments.flat_map(|it| ["--set", it]).chain(["--seconds", &long_seconds]))?;

    let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
    let [one_queue, given, advised] =
        ["one_queue_ms", "given_ms", "frame_ms"].map(|it| number(&advice["explanation"][it]));
    let result = &long["explanation"]["against_given"];
    let row = format!("{given:.2} | {one_queue:.2} | {advised:.2} | {seconds:.0}");
    if result.is_null() && long["verdict"] == "no-difference" {
        return Ok(format!("{row} | The same schedule"));
    }
    let [change, low, high] =
        [&result["change_percent"], &result["interval_percent"][0], &result["interval_percent"][1]].map(number);
    Ok(format!("{row} | {change:+.1}% ({low:+.1} to {high:+.1})"))
}

fn advise<'a>(config: &Path, out: &Path, options: impl IntoIterator<Item = &'a str>) -> Result<Value, String> {
    let mut command = Command::new(env::var_os("SYNCLAB").unwrap_or(env!("CARGO_BIN_EXE_synclab").into()));
    command.args(["advise", "--json", "--config"]).arg(config).arg("--out").arg(out).args(options);
    let output = command.output().map_err(|cause| cause.to_string())?;
    if !output.status.success() {
        return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()));
    }
    let mut results: Value = serde_json::from_slice(&output.stdout).map_err(|cause| cause.to_string())?;
    Ok(results["advice"].take())
}

/// A config whose passes mostly read what was written shortly before, sometimes update it, and sometimes read what the
/// last frame left.
fn random_frame(seed: u64) -> String {
    let (count, random) = (passes(seed), &mut Rng::with_seed(seed));
    let weights: Vec<_> = (0..count).map(|_| 20f64.powf(random.f64())).collect();
    let ms_a_weight = (MEAN_PASS_MS * count as f64).max(LEAST_FRAME_MS) / weights.iter().sum::<f64>();
    let (raster_share, mut text) =
        (0.3 + 0.3 * random.f64(), String::from("scene = \"none\"\nsize = \"1280x720\"\npass = [\n"));
    for (index, weight) in weights.into_iter().enumerate() {
        let draws = random.f64() < raster_share;
        let (kind, bounds) = match draws {
            true => ("raster", ["fill", "fill", "vertices", "vertices", "arithmetic", "bandwidth"]),
            false => ("compute", ["arithmetic", "arithmetic", "bandwidth", "bandwidth", "occupancy", "occupancy"]),
        };
        let earlier = |random: &mut Rng| index - (index as f64).powf(random.f64()).round() as usize;
        let mut reads: Vec<_> = (0..random.usize(0..=3).min(index)).map(|_| earlier(random)).collect();
        let mut writes = vec![index];
        writes.extend(reads.first().filter(|_| random.u8(..8) == 0));
        reads.extend((random.u8(..10) == 0).then(|| random.usize(index..count)));
        reads.sort_unstable();
        reads.dedup();
        let [reads, writes] =
            [reads, writes].map(|images| images.iter().map(|it| format!("image {it}")).collect::<Vec<_>>());
        let (bound, is_marked) = (bounds[random.usize(..bounds.len())], !draws && random.u8(..3) == 0);
        _ = writeln!(
            text,
            "    {{ name = \"{kind} {index}\", kind = \"{kind}\", bound = \"{bound}\", cost_ms = {:.3}, reads = {reads:?}, writes = {writes:?}, async = {is_marked} }},",
            weight * ms_a_weight
        );
    }
    text + "]\n"
}
