use super::{read, to_json, to_toml};
use crate::sync::checker::tests::{samples, sketch};
use crate::sync::plan::{Command, Hazard, Reason};
use crate::sync::report::{check_file, check_text};

const SAMPLE: &str = include_str!("../../../tests/cases/early-source-stage.good.toml");

#[test]
fn every_sample_comes_out_as_its_first_line_says() {
    for (path, text) in samples() {
        let report = check_file(&path).unwrap();
        let mut found = report.hazards.iter().map(|hazard| format!("{} {}", hazard.item.kind, hazard.item.resource));
        match text.lines().next().unwrap().strip_prefix("# expect: ").unwrap() {
            "clean" => assert!(report.hazards.is_empty(), "{report}"),
            "hazard" => assert!(!report.hazards.is_empty(), "{report}"),
            expected => {
                assert!(found.any(|found| format!("{found} ").starts_with(&format!("{expected} "))), "{report}")
            }
        }
        for hazard in &report.hazards {
            let line = text.lines().nth(hazard.line - 1).unwrap();
            let is_in_list = hazard.item.site.command.is_some() && hazard.item.site.item.is_some();
            assert!(!is_in_list || line.contains(&*hazard.item.resource), "{report}");
            assert!(["VUID-", "specification"].iter().any(|rule| hazard.item.message.contains(rule)), "{report}");
        }
    }
}

#[test]
fn what_is_written_reads_back_the_same() {
    let mut odd = sketch::plan(
        "top serialize=true legacy=true maintenance9=true
        buffer data size=64 copies=2 sharing=concurrent
        image depth mips=3 layers=4 aspects=depth|stencil implicit_transfer=true
        submit graphics wait done frames_ago=1; signal done none
        pass draw data copy/transfer_read offset=8 size=8 frames_ago=1 <
        set_event ready depth none copy general general base_mip=1 layer_count=2 aspect=stencil
        barrier data copy none src_family=0 dst_family=1 use_all_stages=true",
    );
    odd.resources[0].name = "a \"b\".\n\u{7f}é".into();
    for plan in samples().iter().map(|(_, text)| read(text).unwrap().plan).chain([odd]) {
        assert_eq!(read(&to_toml(&plan)).unwrap().plan, plan);
    }
}

#[test]
fn reasons_become_comments_and_json_states_everything() {
    let mut plan = read(SAMPLE).unwrap().plan;
    let Command::Barrier(barriers) = &mut plan.submits[0].commands[2] else { panic!() };
    barriers[0].reasons.push(Reason::new(Hazard::Layout, "scene".into(), "a\nb".into(), "c".into()));
    assert!(to_toml(&plan).contains("  # layout on scene: a b -> c\n"));
    assert_eq!(read(&to_toml(&plan)).unwrap().plan, read(SAMPLE).unwrap().plan);
    let entry = &to_json(&plan)["submit"][0]["command"][2]["barrier"][0];
    assert_eq!([&entry["dst_stage_bits"], &entry["new_layout_bits"], &entry["mip_count"]], [0x800, 5, 1]);
}

#[test]
fn names_are_read_as_people_paste_them() {
    let spellings = [
        ("COMPUTE_SHADER", "VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT_KHR"),
        ("COMPUTE_SHADER", " vk_pipeline_stage_compute_shader_bit | NONE "),
        ("COMPUTE_SHADER", "vk::PipelineStageFlags2::COMPUTE_SHADER"),
        ("COMPUTE_SHADER", "vk::PipelineStageFlagBits2::eComputeShader"),
        ("SHADER_SAMPLED_READ", "VK_ACCESS_2_SHADER_SAMPLED_READ_BIT"),
        ("UNDEFINED", "VK_IMAGE_LAYOUT_UNDEFINED"),
        ("NONE", "0"),
        ("\n", "\r\n"),
        ("# expect", "\u{feff}# expect"),
    ];
    for (plain, pasted) in spellings {
        assert_eq!(read(&SAMPLE.replace(plain, pasted)).unwrap().plan, read(SAMPLE).unwrap().plan, "{pasted}");
    }
}

#[test]
fn a_mistake_gets_its_line_and_the_nearest_spelling() {
    let mistakes = [
        (
            "frames_in_flight",
            "frames_inflight",
            "line 3: unknown key `frames_inflight`; did you mean `frames_in_flight`?",
        ),
        ("\"COMPUTE_SHADER", "\"VK_PIPELINE_STAGE_2_COMPUT_SHADER_BIT", "did you mean `COMPUTE_SHADER`?"),
        ("resource = \"scene", "resource = \"scen", "line 15: unknown resource `scen`; did you mean `scene`?"),
        ("queue = \"graphics", "queue = \"grafics", "line 12: unknown queue `grafics`; did you mean `graphics`?"),
        ("\"image\"", "\"imag\"", "line 9: `kind`: unknown value `imag`; did you mean `image`?"),
        (
            "\"image\"",
            "\"image\", mips = 4000000000",
            "line 9: `mips` must be a whole number from 1 to the limit of 32",
        ),
        ("old_layout = \"UNDEFINED\"", "base_mip = 1", "line 15: `base_mip` must be 0, not 1"),
        ("old_layout = \"UNDEFINED\",", "", "line 15: `old_layout` is missing"),
        ("version = 1", "version = 2", "line 2: `version` must be 1, not 2"),
        ("[queues]", "[queues", "line 5: not valid TOML"),
    ];
    for (right, wrong, expected) in mistakes {
        let message = read(&SAMPLE.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn damaged_files_are_judged_or_refused() {
    let (samples, mut rng) = (samples(), fastrand::Rng::with_seed(7));
    let odd = [
        "0",
        "-1",
        "16",
        "18446744073709551615",
        "[]",
        "{}",
        "\"\"",
        "\"é|\"",
        "\"ALL_COMMANDS\"",
        "\"HOST\"",
        "\"NONE\"",
    ];
    let mut judged = 0;
    for _ in 0..3000 {
        let mut words: Vec<_> = samples[rng.usize(..samples.len())].1.split_inclusive([' ', '\n', ',']).collect();
        let (place, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
        match rng.u8(..3) {
            0 => words[place] = odd[rng.usize(..odd.len())],
            1 => words.swap(place, other),
            _ => drop(words.drain(place.min(other)..place.max(other))),
        }
        match check_text("damaged", &words.concat()) {
            Ok(report) => {
                assert!(report.hazards.is_empty() || report.advice.is_empty());
                judged += 1;
            }
            Err(error) => assert!(error.to_string().starts_with("line "), "{error}"),
        }
    }
    assert!(judged > 100);
}

#[test]
fn the_manual_shows_what_its_example_reports() {
    let manual = include_str!("../../../docs/plan-files.md").replace('\r', "");
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let shown = check_text("frame.toml", example).unwrap().to_string();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&manual).contains(&words(shown.rsplit_once("\n\n").unwrap().0)), "{shown}");
}
