//! Large plans: their cost in steps, and that no limit lets a wrong one pass.

use super::sketch::{check, plan, toml};
use crate::sync::checker::judgement::Judgement;
use crate::sync::checker::{self, review};
use crate::sync::file;
use crate::sync::plan::Hazard;

const FULL_BARRIER: &str = "barrier data all_commands/memory_write all_commands/memory_read|memory_write";

fn repeat(count: usize, lines: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| lines(index) + "\n").collect()
}

fn part(index: usize) -> String {
    format!("pass part data compute_shader/shader_write offset={} size=4", 8 * index)
}

fn frame(commands: &str) -> String {
    format!("top frames_in_flight=16\nbuffer data copies=16\nsubmit graphics\n{commands}")
}

#[test]
fn a_buffer_in_many_parts_costs_in_proportion_when_it_is_named_whole() {
    let shapes: [fn(usize) -> String; 4] = [
        |count| repeat(count, part) + &repeat(count, |_| format!("{FULL_BARRIER}\npass all data copy/transfer_write")),
        |count| repeat(count, part) + &repeat(count, |_| format!("{FULL_BARRIER}\npass all data copy/transfer_read")),
        |count| {
            repeat(count, |index| {
                format!("{}\n{FULL_BARRIER}\npass all data copy/transfer_read\n{FULL_BARRIER}", part(index))
            })
        },
        |count| {
            repeat(count, |index| {
                format!("pass a data copy/transfer_read offset={index} size=1\npass all data index_input/index_read")
            })
        },
    ];
    for shape in shapes {
        let [small, large] = [50, 500].map(|count| Judgement::of(&plan(&frame(&shape(count))), false).unwrap());
        assert!(large.is_clean() && large.steps < 15 * small.steps, "{} steps, then {}", small.steps, large.steps);
    }
}

#[test]
fn one_fault_among_many_parts_or_many_readers_is_found() {
    let parts = repeat(300, part);
    let reads = repeat(5, |_| "pass all data copy/transfer_read".into());
    let late_write = format!("{parts}{FULL_BARRIER}\n{reads}{}", part(299));
    let unflushed = format!("{parts}{FULL_BARRIER} size=2000\n{reads}");
    let reader = |to: &str| format!("pass draw data fragment_shader/shader_read > * fragment_shader {to}\n");
    let first_reader = format!(
        "{}{}pass write data compute_shader/shader_write",
        reader("copy"),
        reader("compute_shader").repeat(300)
    );
    for (commands, expected) in [
        (late_write, Hazard::WriteAfterRead),
        (unflushed, Hazard::ReadAfterWrite),
        (first_reader, Hazard::WriteAfterRead),
    ] {
        assert_eq!(check(&plan(&frame(&commands))).iter().map(|finding| finding.kind).collect::<Vec<_>>(), [expected]);
    }
}

#[test]
fn too_many_overlaps_are_refused_and_never_passed() {
    let shifted = repeat(2000, |index| format!("pass all data copy/transfer_read offset={index}"));
    let refused = plan(&frame(&format!("{}{shifted}", repeat(2000, part))));
    assert!(checker::check(&refused).unwrap_err().cause.contains("too many overlaps"));
    assert!(review(&refused).is_err());
}

#[test]
fn work_that_grows_as_a_square_counts_against_the_limit() {
    let images = repeat(300, |index| format!("image image{index} memory=heap"));
    let writes = repeat(300, |index| format!("barrier image{index} none none undefined general"));
    let to_host = repeat(1100, |_| "barrier * copy/transfer_write host/host_read".into());
    let idle = "[[submit]]\nqueue = 'compute'\nhost_wait = { queue_idle = 'compute' }\n".repeat(1100);
    let strip = |rect: String| {
        format!("{{ resource = 'map', stage = 'COPY', access = 'TRANSFER_READ', layout = 'GENERAL', rect = {rect} }},")
    };
    let grid = repeat(150, |at| strip(format!("[{at}, 0, 1, 150]")) + &strip(format!("[0, {at}, 150, 1]")));
    for text in [
        toml(&format!("{images}submit graphics\n{writes}")),
        toml(&format!("submit graphics\n{to_host}")) + &idle,
        toml("image map\nsubmit graphics") + &format!("[[submit.command]]\npass = 'grid'\nuses = [{grid}]"),
    ] {
        assert!(checker::check(&file::read(&text).unwrap().plan).unwrap_err().cause.contains("too many overlaps"));
    }
}
