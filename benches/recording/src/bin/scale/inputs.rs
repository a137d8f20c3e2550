//! Makes up plan files and configs of any size, from a seed.

use std::fmt::Write;

use fastrand::Rng;

const PASSES_A_SUBMIT: usize = 40;
/// A pass reads what one of this many passes before it wrote.
const REACH: usize = 60;
const WRITE: [&str; 3] = ["COMPUTE_SHADER", "SHADER_STORAGE_WRITE", "GENERAL"];
const DRAW: [&str; 3] = ["COLOR_ATTACHMENT_OUTPUT", "COLOR_ATTACHMENT_WRITE", "COLOR_ATTACHMENT_OPTIMAL"];
const SAMPLE: [&str; 3] = ["FRAGMENT_SHADER|COMPUTE_SHADER", "SHADER_SAMPLED_READ", "SHADER_READ_ONLY_OPTIMAL"];
const EVERYTHING: [&str; 2] = ["ALL_COMMANDS", "MEMORY_READ|MEMORY_WRITE"];

/// A renderer whose passes each write a buffer or an image, and read a few earlier ones. One barrier in ten is too wide,
/// and `dropped` of each hundred on buffers are missing.
pub fn plan_file(passes: usize, dropped: u32, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    // How an image is written. A buffer has none.
    let targets: Vec<_> = (0..passes).map(|_| [None, None, Some(WRITE), Some(DRAW)][random.usize(..4)]).collect();
    let mut text =
        "version = 1\nframes_in_flight = 1\n\n[queues]\ngraphics = { kind = 'graphics', family = 0 }\n\n[resources]\n"
            .to_string();
    for (index, target) in targets.iter().enumerate() {
        _ = writeln!(text, "\"target {index}\" = {{ kind = '{}' }}", target.map_or("buffer", |_| "image"));
    }
    let mut is_readable = vec![false; passes];
    for (pass, &target) in targets.iter().enumerate() {
        if pass % PASSES_A_SUBMIT == 0 {
            _ = write!(
                text,
                "\n[[submit]]\nqueue = 'graphics'\nsignal = [{{ semaphore = 'done', value = {} }}]\n",
                pass + 1
            );
            if pass > 0 {
                let value = pass + 1 - PASSES_A_SUBMIT;
                _ = writeln!(text, "wait = [{{ semaphore = 'done', value = {value}, stage = 'COPY' }}]");
            }
        }
        let stage = if target == Some(DRAW) { "FRAGMENT_SHADER" } else { "COMPUTE_SHADER" };
        let (mut barriers, mut uses) = (String::new(), String::new());
        for read in earlier(pass, &mut random) {
            let is_image = targets[read].is_some();
            if !std::mem::replace(&mut is_readable[read], true) && (is_image || random.u32(..100) >= dropped) {
                let [from, written, layout] = targets[read].unwrap_or(WRITE);
                let dst = if random.u32(..10) == 0 { EVERYTHING } else { [SAMPLE[0], "SHADER_READ"] };
                barriers += &barrier(read, [from, written], dst, is_image.then_some([layout, SAMPLE[2]]));
            }
            uses += &usage(
                read,
                [stage, if is_image { SAMPLE[1] } else { "SHADER_STORAGE_READ" }],
                is_image.then_some(SAMPLE[2]),
            );
        }
        let [stage, access, layout] = target.unwrap_or(WRITE);
        if target.is_some() {
            barriers += &barrier(pass, ["NONE"; 2], [stage, access], Some(["UNDEFINED", layout]));
        }
        uses += &usage(pass, [stage, access], target.map(|_| layout));
        if !barriers.is_empty() {
            _ = write!(text, "\n[[submit.command]]\nbarrier = [\n{barriers}]\n");
        }
        _ = write!(text, "\n[[submit.command]]\npass = 'pass {pass}'\nuses = [\n{uses}]\n");
    }
    text
}

/// Passes that each write a small image and read a few earlier ones. A third of the compute passes are async.
pub fn config(passes: usize, seed: u64) -> String {
    let (mut random, mut text) = (Rng::with_seed(seed), "scene = 'none'\nsize = '64x64'\n".to_string());
    for pass in 0..passes {
        let kind = ["'raster'", "'compute'", "'compute'", "'compute'\nasync = true"][random.usize(..4)];
        let reads: Vec<_> = earlier(pass, &mut random).iter().map(|read| format!("target {read}")).collect();
        _ = write!(
            text,
            "\n[[pass]]\nname = 'pass {pass}'\nkind = {kind}\nwork = 1\nreads = {reads:?}\nwrites = 'target {pass}'\n"
        );
    }
    text
}

fn earlier(pass: usize, random: &mut Rng) -> Vec<usize> {
    let count = random.usize(1..=2);
    random.choose_multiple(pass.saturating_sub(REACH)..pass, count)
}

fn usage(target: usize, [stage, access]: [&str; 2], layout: Option<&str>) -> String {
    let layout = layout.map(|layout| format!(", layout = '{layout}'")).unwrap_or_default();
    format!("  {{ resource = 'target {target}', stage = '{stage}', access = '{access}'{layout} }},\n")
}

fn barrier(target: usize, src: [&str; 2], dst: [&str; 2], layouts: Option<[&str; 2]>) -> String {
    let side = |name, [stage, access]: [&str; 2]| format!("{name}_stage = '{stage}', {name}_access = '{access}'");
    let layouts = layouts.map(|[old, new]| format!(", old_layout = '{old}', new_layout = '{new}'")).unwrap_or_default();
    format!("  {{ resource = 'target {target}', {}, {}{layouts} }},\n", side("src", src), side("dst", dst))
}
