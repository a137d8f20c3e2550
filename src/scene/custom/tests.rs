use crate::engine::planning::steady_state;
use crate::gpu::info::Capabilities;
use crate::scene::frame::{Frame, Pixels};
use crate::scene::{self, Output};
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
    assert!(bound.len() == 62 && bound.contains(&"y"), "{bound:?}");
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

fn settings_of(text: &str) -> Settings {
    Config::parse("my.toml", text).unwrap().over(Settings::default())
}

#[test]
fn a_lighting_pass_binds_all_of_its_32_inputs() {
    let names: Vec<_> = (0..32).map(|number| format!("i{number}")).collect();
    let writer = format!("name = 'w', kind = 'compute', writes = {names:?}");
    let frame = declared("none", &[&writer, &format!("name = 'r', kind = 'raster', reads = {names:?}")]);
    assert_eq!([frame.jobs[0].bindings.len(), frame.jobs[1].bindings.len()], [32, 32]);
}

#[test]
fn a_declared_resource_has_a_second_copy_only_for_last_frame() {
    let copies = |declaration: &str, read: &str| {
        let passes = format!("{{ name = 'r', reads = {read}, ~ }}, {{ name = 'w', writes = 'x', ~ }}");
        let text =
            format!("scene = 'none'\n{declaration}\npass = [{passes}]").replace('~', "kind = 'compute', work = 1");
        let device = Capabilities::imagined(QueueLayout::Split);
        scene::declare(&settings_of(&text), &device, &Output::default()).unwrap().resources[0].description.copies
    };
    let declaration = "image = [{ name = 'x' }]";
    assert_eq!([copies("", "'x'"), copies(declaration, "'x'")], [2, 1]);
    assert_eq!(copies(declaration, "{ name = 'x', last_frame = true }"), 2);
}

#[test]
fn a_pass_runs_where_it_is_pinned_or_sent_if_the_device_allows() {
    let queue = |keys: &str, setting: &str, device: &Capabilities| {
        let image = "image = [{ name = 'x', size = '100x1000' }]";
        let mut settings = settings_of(&format!("scene = 'none'\n{image}\npass = [{{ name = 'p', {keys} }}]"));
        settings.assign(setting).unwrap();
        let frame = scene::declare(&settings, device, &Output::default()).unwrap();
        device.queues[frame.jobs[0].task.queue].name.to_string()
    };
    let [three, two] = [QueueLayout::Transfer, QueueLayout::Split].map(Capabilities::imagined);
    let whole_mips = Capabilities { transfer_granularity: [0, 0], ..three.clone() };
    for (keys, setting, device, expected) in [
        ("kind = 'compute', work = 1, queue = 'compute'", "async=on", &three, "compute"),
        ("kind = 'compute', work = 1, queue = 'graphics', async = true", "async=on", &three, "graphics"),
        ("kind = 'copy', size = 4, queue = 'transfer'", "async=on", &three, "transfer"),
        ("kind = 'copy', size = 4, queue = 'transfer'", "async=off", &three, "graphics"),
        ("kind = 'copy', size = 4, queue = 'transfer'", "async=on", &two, "graphics"),
        ("kind = 'copy', size = 4, queue = 'graphics'", "uploads=transfer", &three, "graphics"),
        ("kind = 'copy', size = 4, async = true", "uploads=graphics", &three, "compute"),
        ("kind = 'copy', to = 'x'", "uploads=transfer", &whole_mips, "transfer"),
        ("kind = 'copy', to = 'x', size = 4", "uploads=transfer", &whole_mips, "graphics"),
    ] {
        assert_eq!(queue(keys, setting, device), expected, "{keys} with {setting}");
    }
}

#[test]
fn a_format_that_the_device_lacks_is_refused_by_name() {
    let mut device = Capabilities::imagined(QueueLayout::One);
    device.format_features = device.format_features.iter().map(|_| Default::default()).collect();
    let settings = settings_of(
        "image = [{ name = 'z', format = 'd24s8' }]\npass = [{ name = 'p', kind = 'raster', work = 1, depth = 'z' }]",
    );
    let refusal = scene::declare(&settings, &device, &Output::default()).err().unwrap().to_string();
    assert_eq!(
        refusal,
        "pass `p`: this device cannot use D24_UNORM_S8_UINT as a depth attachment; give `z` another format"
    );
}
