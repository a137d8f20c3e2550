use crate::engine::planning::steady_state;
use crate::gpu::info::Capabilities;
use crate::scene::Output;
use crate::scene::frame::{Frame, Pixels};
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::sync::checker;
use crate::sync::strategy::QueueLayout;
use crate::sync::usage::{Load, ShaderStage, Usage};
use std::collections::HashSet;

/// Each pass is the inside of an inline table. The frame is planned with the panel, and must satisfy the checker.
fn declared(scene: &str, passes: &[&str]) -> Frame {
    let tables: String = passes.iter().map(|pass| format!("{{ work = 1, {pass} }},")).collect();
    let config = Config::parse("my.toml", &format!("scene = '{scene}'\npass = [{tables}]")).unwrap();
    let output = Output {
        atlas: Some(Pixels(egui::ColorImage::filled([1, 1], egui::Color32::WHITE).into())),
        ..Output::default()
    };
    let device = Capabilities::imagined(QueueLayout::Split);
    let (frame, planned) = steady_state(&config.over(Settings::default()), &device, &output, &[]).unwrap();
    assert_eq!(checker::check(&planned.submitted).unwrap(), []);
    frame
}

/// The images whose contents a pass needs, with `-` before those of the last frame.
fn reads(frame: &Frame, pass: &str) -> Vec<String> {
    let uses = &frame.jobs.iter().find(|job| &*job.task.label.name == pass).unwrap().task.uses;
    let needed = uses.iter().filter(|(_, usage)| usage.needs_contents()).map(|(region, _)| region);
    let mut names: Vec<_> = needed
        .map(|it| format!("{}{}", "-".repeat(it.frames_ago as usize), frame.resources[it.resource].description.name))
        .collect();
    names.sort();
    names
}

fn writer(count: u32) -> String {
    format!("name = 'w{count}', kind = 'raster', count = {count}, writes = 'x'")
}

fn reader(count: u32) -> String {
    format!("name = 'r', kind = 'compute', async = true, count = {count}, reads = 'x'")
}

#[test]
fn a_reader_depends_on_every_image_of_a_counted_writer() {
    let all = ["x", "x 2", "x 3"];
    for (readers, last) in [(1, "r"), (2, "r 2"), (5, "r 5")] {
        let frame = declared("none", &[&writer(3), &reader(readers)]);
        assert_eq!([reads(&frame, "r"), reads(&frame, last)], [all, all]);
        assert_eq!(reads(&declared("none", &[&reader(readers), &writer(3)]), last), ["-x", "-x 2", "-x 3"]);
    }
    assert_eq!(reads(&declared("none", &[&writer(1), &reader(3)]), "r 3"), ["x"]);
    assert_eq!(reads(&declared("none", &[&writer(2), &reader(1), &writer(3)]), "r"), ["x", "x 2"]);
}

#[test]
fn equal_counts_make_independent_chains() {
    assert_eq!(reads(&declared("none", &[&writer(3), &reader(3)]), "r 2"), ["x 2"]);
    assert_eq!(reads(&declared("none", &[&reader(3), &writer(3)]), "r 2"), ["-x 2"]);
    assert_eq!(reads(&declared("none", &[&writer(2), &reader(2), &writer(3)]), "r 2"), ["x 2"]);
}

#[test]
fn instances_that_update_their_images_never_read_each_other_s() {
    let updater = format!("{}, writes = 'x'", reader(2));
    assert_eq!(reads(&declared("none", &[&updater]), "r 2"), ["-x 2"]);
    assert_eq!(reads(&declared("none", &[&writer(3), &updater]), "r 2"), ["x 2", "x 3"]);
}

#[test]
fn a_reader_of_more_images_than_it_can_bind_depends_on_all_and_samples_each_name() {
    let other = "name = 'o', kind = 'raster', writes = 'y'";
    let frame = declared("none", &[&writer(70), other, "name = 'r', kind = 'raster', reads = ['x', 'y']"]);
    assert_eq!(reads(&frame, "r").len(), 71);
    let bound = frame.jobs[71].bound_uses().map(|(region, _)| &*frame.resources[region.resource].description.name);
    let bound: Vec<_> = bound.collect();
    assert!(bound.len() == 16 && bound.contains(&"y"), "{bound:?}");
}

#[test]
fn a_fill_blends_onto_defined_contents() {
    let first_use = |passes: &[&str]| declared("none", passes).jobs[0].task.uses[0].1;
    let blend = "name = 'b', kind = 'raster', bound = 'fill', reads = 'x', writes = 'x'";
    let thin = "name = 't', kind = 'compute', bound = 'occupancy', writes = 'x'";
    assert_eq!(first_use(&["name = 'f', kind = 'raster', bound = 'fill'"]), Usage::Color(Load::Clear));
    assert_eq!(first_use(&[&writer(1), blend]), Usage::Color(Load::Clear));
    assert_eq!(first_use(&[thin, blend]), Usage::StorageReadWrite(ShaderStage::Compute));
    assert_eq!(first_use(&[&writer(1)]), Usage::Color(Load::Overwrite));
}

#[test]
fn no_name_merges_two_things() {
    let frame = declared(
        "particles",
        &[
            "name = 'a', kind = 'compute', count = 2, writes = ['x', 'hdr']",
            "name = 'a 2', kind = 'compute', writes = ['x 2', 'ui output', 'old x']",
            "name = 'ui', kind = 'compute', reads = ['x 2', 'hdr']",
            "name = 'poison x #0', kind = 'compute'",
            "name = 'tonemap', kind = 'compute'",
        ],
    );
    let names: Vec<_> = frame.jobs.iter().take(6).map(|job| &*job.task.label.name).collect();
    assert_eq!(names, ["a", "a 2", "a 2", "ui", "poison x #0", "tonemap"]);
    assert_eq!(reads(&frame, "ui"), ["hdr", "hdr 2", "x 2"]);
    let passes: HashSet<_> = frame.jobs.iter().map(|job| &job.task.label.key).collect();
    let resources: HashSet<_> = frame.resources.iter().map(|declared| &declared.key).collect();
    assert_eq!([passes.len(), resources.len()], [frame.jobs.len(), frame.resources.len()]);
}
