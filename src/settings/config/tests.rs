use super::{Config, ConfigSaver, write};
use crate::error::Result;
use crate::gpu::info::Capabilities;
use crate::settings::resources::CustomShape;
use crate::settings::{DECLARATIONS, Domain, Settings};
use crate::sync::strategy::QueueLayout;
use fastrand::Rng;
use std::fs;

const VERSION_1: &str = include_str!("../../../tests/configs/version-1.toml");

fn read(text: &str) -> Result<Settings> {
    Config::parse("my.toml", text).map(|config| config.over(Settings::default()))
}

/// Any settings, with the passes of [`VERSION_1`].
fn random_settings(random: &mut Rng) -> Settings {
    let mut settings = read(VERSION_1).unwrap();
    for declared in DECLARATIONS {
        let value = match declared.domain {
            Domain::Choice(choices) => random.choice(choices).unwrap().to_string(),
            Domain::Count { auto: true, .. } if random.bool() => "auto".into(),
            Domain::Count { least, most, .. } => random.u32(least..=most).to_string(),
            Domain::Names => random.choice(["auto", "none", "007", "+auto", "a%2Cb+c d"]).unwrap().into(),
            Domain::Size => format!("{}x{}", random.u32(1..=16384), random.u32(1..=16384)),
        };
        settings.set(declared.key, &value).unwrap();
    }
    settings.set("pass.fog.cost_ms", &(0.001 + 199.0 * random.f64()).to_string()).unwrap();
    settings.set("pass.fog.work", random.choice(["auto", "40", "4M"]).unwrap()).unwrap();
    settings
}

#[test]
fn a_wrong_file_is_named_with_its_line_and_its_cause() {
    let pass = "[[pass]]\nname = 'a'\nkind = 'compute'\ncost_ms = 1\n";
    let cases = [
        ("\nbariers = 'full'".into(), "my.toml:2: unknown key `bariers`; did you mean `barriers`?"),
        ("async = 'on'\r\nbarriers = 'ful'".into(), "my.toml:2: unknown value `ful`; did you mean `full`?"),
        ("async = on".into(), "my.toml:1: string values must be quoted"),
        ("async = 'on'\nAsync = 'off'".into(), "my.toml:2: `async` is given twice"),
        ("version = 2".into(), "my.toml:1: this synclab reads version 1, not 2"),
        ("[pass]".into(), "double brackets"),
        (format!("{pass}events = 'on'"), "my.toml:5: `events` is a setting"),
        (format!("{pass}writes = ['fog']\nreads = ['fgo']"), "did you mean `fog`?"),
        (format!("{pass}count = 1001"), "from 1 to 1000"),
        ("[[pass]]\nname = 0x".into(), "my.toml:2: this number is incomplete"),
        ("particles = 1.000".into(), "my.toml:1: particles is a whole number"),
        ("\n[[pass]]\nname = 'a'\nkind = 'compute'".into(), "my.toml:2: pass `a`: it has no `cost_ms`"),
        (format!("{pass}{pass}"), "two passes have this name"),
    ];
    for (text, expected) in cases {
        let message = read(&text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_version_1_file_keeps_its_meaning() {
    let saved = write::to_toml(&read(VERSION_1).unwrap());
    for line in VERSION_1.lines().filter(|line| !line.starts_with('#')) {
        assert!(saved.lines().any(|kept| kept == line), "{line}");
    }
}

#[test]
fn any_settings_survive_a_file_and_a_list_of_changes() {
    let mut random = Rng::with_seed(8);
    for _ in 0..200 {
        let (settings, mut other) = (random_settings(&mut random), random_settings(&mut random));
        assert_eq!(read(&write::to_toml(&settings)).unwrap(), settings);
        settings.changes_from(&other).iter().for_each(|change| other.assign(change).unwrap());
        assert_eq!(other, settings);
    }
}

fn work_of(text: &str) -> Option<u32> {
    read(text).unwrap().passes[0].work
}

#[test]
fn a_cost_that_a_person_wrote_stands_over_the_work_beside_it() {
    let text = include_str!("../../../tests/configs/edited-cost.toml");
    for text in [text.into(), format!("version = 1\n{text}")] {
        let pass = read(&text).unwrap().passes.remove(0);
        assert_eq!((pass.cost_ms, pass.work, pass.notes.len()), (100.0, None, 1));
    }
    assert_eq!(work_of(&text.replace("cost_ms = 100", "")), Some(1));
}

#[test]
fn saved_work_holds_until_the_kind_the_bound_or_the_cost_is_edited() {
    assert_eq!(work_of(VERSION_1), Some(40));
    let saved = write::to_toml(&read(&VERSION_1.replace("async = \"on\"", "async = \"off\"")).unwrap());
    assert_eq!(work_of(&saved), Some(40));
    assert_eq!(work_of(&saved.replace("cost_ms = 0.5", "cost_ms = '0.50'")), Some(40));
    assert_eq!(work_of(&saved.replace("count = 2", "count = 3")), Some(40));
    for (old, new) in [("= 0.5", "= 0.51"), ("\"compute\"", "\"raster\""), ("\"bandwidth\"", "\"occupancy\"")] {
        assert_eq!(work_of(&saved.replace(old, new)), None, "{new}");
    }
}

#[test]
fn any_name_can_be_assigned_to_and_saved() {
    for name in ["a=b", "a,b", "x.cost_ms=3", "pass.", "42", "ui", "poison a #0", "\"é\\'"] {
        let quoted = toml_edit::Value::from(name);
        let text = format!("[[pass]]\nname = {quoted}\nkind = 'compute'\ncost_ms = 1\nwrites = {quoted}");
        let mut config = Config::parse("my.toml", &text).unwrap();
        config.assign(&format!("pass.{name}.cost_ms=2")).unwrap();
        let settings = config.over(Settings::default());
        assert_eq!((&*settings.passes[0].name, &*settings.passes[0].uses[0].resource), (name, name));
        assert_eq!(settings.passes[0].cost_ms, 2.0);
        assert_eq!(read(&write::to_toml(&settings)).unwrap(), settings);
    }
}

#[test]
fn a_thousand_passes_take_a_thousand_assignments_and_no_further_pass() {
    let pass =
        |n: u32| format!("[[pass]]\nname='p{n}'\nkind='compute'\ncost_ms=1\nreads='i{}'\nwrites='i{n}'\n", n / 2);
    let text: String = (0..1000).map(pass).collect();
    let mut config = Config::parse("my.toml", &text).unwrap();
    (0..1000).for_each(|n| config.assign(&format!("pass.p{n}.work={}", n + 1)).unwrap());
    assert!(config.assign("pass.p7.count=2").unwrap_err().to_string().contains("at most 1000"));
    let passes = config.over(Settings::default()).passes;
    assert_eq!((passes[999].work, passes[7].count), (Some(1000), 1));
    assert!(read(&(text + &pass(1000))).unwrap_err().to_string().starts_with("my.toml:6001:"));
}

const OWN: &str = "\
# My frame.
Async = \"on\"   # for the big machine
EVENTS = false # try this
sim-work = 'auto'
particles = '1.5k'

# The slow one.
[[pass]]
Cost_MS = 1.50 # from a capture
name = 'fog'
kind = 'Compute'
async = true

[[pass]] # untouched
name = 'sky'
kind = 'raster'
cost_ms = '2'
";

/// Saves over `text` from a lab on one queue that was started with `loaded`, or else with that very file.
fn replace(text: &str, loaded: Option<&str>, options: &[&str], clicks: &[&str]) -> (Result<()>, String) {
    let (folder, device) = (tempfile::tempdir().unwrap(), Capabilities::imagined(QueueLayout::One));
    let path = folder.path().join("my.toml");
    fs::write(&path, text).unwrap();
    let mut config = loaded.map_or_else(|| Config::load(&path), |text| Config::parse("other.toml", text)).unwrap();
    options.iter().for_each(|option| config.assign(option).unwrap());
    let calibrate = |settings: &mut Settings| {
        settings.sim_work.get_or_insert(77);
        settings.passes.iter_mut().filter(|pass| pass.has_cost()).for_each(|pass| pass.work = pass.work.or(Some(555)));
    };
    let mut running = config.over(Settings::default()).in_effect(&device).0;
    calibrate(&mut running);
    let mut saver = ConfigSaver::new(config, &running);
    clicks.iter().for_each(|click| running.assign(click).unwrap());
    calibrate(&mut running);
    (saver.save(&path, &running, &device), fs::read_to_string(&path).unwrap())
}

#[test]
fn a_list_that_is_replaced_keeps_its_comments() {
    let mut document: toml_edit::DocumentMut =
        "on_compute = [\n  \"a\", # tried in March\n  \"b\", # slow\n]\n".parse().unwrap();
    super::write::set(document.as_table_mut(), "on_compute", "c");
    assert_eq!(document.to_string(), "on_compute = [\"c\"\n    # tried in March\n    # slow\n]\n");
}

#[test]
fn replacing_a_config_touches_only_what_was_changed() {
    for text in [OWN.into(), OWN.replace('\n', "\r\n")] {
        assert_eq!(replace(&text, None, &[], &[]).1, text);
        let (saved, after) = replace(&text, None, &["particles=9"], &["events=on", "pass.fog.cost_ms=0.25"]);
        saved.unwrap();
        assert_eq!(after, text.replace("= false", "= true").replace("1.50", "0.25").replace("'1.5k'", "9"));
    }
    let added = OWN.replace("'1.5k'\n", "'1.5k'\nbarriers = \"full\"\n");
    assert_eq!(replace(OWN, None, &[], &["barriers=full"]).1, added);
    let inline = "pass = [{ name = 'a', kind = 'compute', cost_ms = 1 }] # one\n";
    assert_eq!(replace(inline, None, &[], &["pass.a.cost_ms=2"]).1, inline.replace('1', "2"));
}

#[test]
fn replacing_keeps_stated_work_only_for_as_long_as_its_cost() {
    let kept = replace(VERSION_1, None, &[], &[]).1;
    assert_eq!(kept, format!("{VERSION_1}work_for = \"compute bandwidth 0.5 ms\"\n"));
    assert_eq!(work_of(&replace(VERSION_1, None, &[], &["pass.fog.cost_ms=3"]).1), None);
    assert_eq!(work_of(&replace(OWN, None, &["pass.fog.work=8"], &[]).1), Some(8));
}

#[test]
fn replacing_another_config_makes_it_give_the_running_settings() {
    let loaded = "lights = 2\n[[pass]]\nname = 'a'\nkind = 'compute'\ncost_ms = 1";
    let after = replace("# Old.\nasync = 'on'\nevents = 'on'\n", Some(loaded), &[], &[]).1;
    assert!(after.starts_with("# Old.\nasync = 'on'\n"), "{after}");
    assert_eq!(read(&after).unwrap(), read(loaded).unwrap());
}

#[test]
fn a_file_that_is_no_config_or_has_other_passes_is_left_alone() {
    let plan = include_str!("../../../tests/cases/no-semaphore.good.toml");
    for text in [plan, "fn main() {}", "{\"version\": 1}", "[package]\nname = 'x'", OWN] {
        let (saved, after) = replace(text, Some(""), &[], &["events=on"]);
        assert!(saved.unwrap_err().to_string().contains("was left as it is"));
        assert_eq!(after, text);
    }
}

#[test]
fn a_second_save_follows_a_change_back_and_keeps_an_edit_made_meanwhile() {
    let (folder, device) = (tempfile::tempdir().unwrap(), Capabilities::imagined(QueueLayout::Split));
    let path = folder.path().join("my.toml");
    fs::write(&path, "events = false\nlights = 1\n").unwrap();
    let config = Config::load(&path).unwrap();
    let started = config.over(Settings::default());
    let mut saver = ConfigSaver::new(config, &started);
    fs::write(&path, "events = false\nlights = 2\n").unwrap();
    for events in [true, false] {
        saver.save(&path, &Settings { events, ..started.clone() }, &device).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("events = {events}\nlights = 2\n"));
    }
}

/// Cuts, repeats, recases and splices a valid file.
fn damaged(random: &mut Rng) -> String {
    let scraps =
        "\"|'|=|\n|\r\n|[|]]|[[pass]]\n|-|0|9999999999|é|İ|.|\0|#|e9|{}|0x|nan|,|work = 3\n|work_for = 1\n|auto|";
    let mut letters: Vec<char> = random.choice([VERSION_1, OWN]).unwrap().chars().collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=letters.len());
        let end = (start + random.usize(..6)).min(letters.len());
        let text: String = letters.iter().collect();
        let new = match random.u8(..4) {
            0 => letters[start..end].iter().collect::<String>().to_uppercase(),
            1 => format!("\n{}\n", random.choice(text.lines().collect::<Vec<_>>()).unwrap_or_default()),
            _ => random.choice(scraps.split('|').collect::<Vec<_>>()).unwrap().into(),
        };
        letters.splice(start..end, new.chars());
    }
    letters.into_iter().collect()
}

/// `SYNCLAB_FUZZ_SEED` picks other files.
#[test]
fn a_damaged_file_is_refused_with_a_place_or_read_to_settings_that_can_be_saved() {
    let seed = std::env::var("SYNCLAB_FUZZ_SEED").map_or(9, |seed| seed.parse().unwrap());
    let (mut random, mut accepted) = (Rng::with_seed(seed), 0);
    for _ in 0..2000 {
        let text = damaged(&mut random);
        match read(&text) {
            Ok(mut settings) => {
                assert_eq!(read(&write::to_toml(&settings)).unwrap().entries(), settings.entries(), "{text}");
                let (saved, after) = replace(&text, None, &[], &["lights=9"]);
                saved.unwrap();
                settings.lights = 9;
                assert_eq!(read(&after).unwrap().entries(), settings.entries(), "{text}");
                accepted += 1;
            }
            Err(error) => assert!(error.exit_status() == 2 && error.to_string().starts_with("my.toml:"), "{error}"),
        }
    }
    assert!((50..1950).contains(&accepted), "{accepted}");
}

#[test]
fn a_new_file_gets_what_was_asked_for_and_not_what_this_device_runs_instead() {
    let (folder, device) = (tempfile::tempdir().unwrap(), Capabilities::imagined(QueueLayout::One));
    let path = folder.path().join("new.toml");
    let config = Config::parse("my.toml", "async = 'on'\nsharing = 'concurrent'\nsim_work = 'auto'").unwrap();
    let asked = Settings { sim_work: Some(7), lights: 9, ..config.over(Settings::default()) };
    let running = asked.in_effect(&device).0;
    assert!(!running.use_async);
    ConfigSaver::new(config, &running).save(&path, &running, &device).unwrap();
    assert_eq!(read(&fs::read_to_string(path).unwrap()).unwrap(), asked);
}

const EVERY_USE: &str = include_str!("../../../tests/gpu/correctness/every-use.toml");

#[test]
fn resources_uses_and_copies_survive_saving() {
    let settings = read(EVERY_USE).unwrap();
    assert_eq!(read(&write::to_toml(&settings)).unwrap(), settings);
    assert_eq!(replace(EVERY_USE, None, &[], &[]).1, EVERY_USE);
    assert_eq!(read(&replace("scene = 'none'\n", Some(EVERY_USE), &[], &[]).1).unwrap().resources, settings.resources);
    let resized = EVERY_USE.replace("\"1 MB\"", "8");
    assert!(
        replace(&resized, Some(EVERY_USE), &[], &[]).0.unwrap_err().to_string().contains("other passes or resources")
    );

    let with_cost = replace(EVERY_USE, None, &[], &["pass.streaming.cost_ms=2"]).1;
    let pass = read(&with_cost).unwrap().passes.remove(1);
    assert_eq!((pass.cost_ms, pass.bytes), (2.0, None));
    let pass = read(&replace(&with_cost, None, &[], &["pass.streaming.size=3k"]).1).unwrap().passes.remove(1);
    assert_eq!((pass.cost_ms, pass.bytes), (0.0, Some(3000)));
}

#[test]
fn sizes_are_read_as_people_write_them() {
    let shape = |table: &str, size: &str| {
        read(&format!("{table} = [{{ name = 'x', size = {size} }}]")).map(|it| it.resources[0].shape)
    };
    for (size, bytes) in [("20", 20), ("'64k'", 64_000), ("'1.5 MB'", 3 << 19), ("'2gib'", 2 << 30), ("'12 bytes'", 12)]
    {
        assert_eq!(shape("buffer", size).unwrap(), CustomShape::Buffer { bytes });
    }
    for size in ["0", "1.5", "1.000", "'1.000 MB'", "'1,5 MB'", "'2 TB'", "-4", "'8x8'"] {
        assert!(shape("buffer", size).is_err(), "{size}");
    }
    for size in ["0.5", "'1/2'", "'50 %'", "'960X540'", "[960, 540]"] {
        let CustomShape::Image { size, .. } = shape("image", size).unwrap() else { panic!() };
        assert_eq!(size.in_frame([1920, 1080]), [960, 540]);
    }
    assert!(["2048", "0", "'1/0'", "'0x4'"].iter().all(|size| shape("image", size).is_err()));
}

#[test]
fn a_wrong_resource_or_use_is_named_with_its_line_and_its_cause() {
    let resources = "buffer = [{ name = 'b', size = 4 }]\n\
        image = [{ name = 'i', mips = 2 }, { name = 'z', format = 'd32' }, { name = 'c', format = 'bc1' }]\n";
    let cases = [
        ("raster", "indirect = 'i'", "6: pass `p`: `i` in `indirect`: this key takes a buffer"),
        ("raster", "sampled = [\n'i',\n'b']", "8: pass `p`: `b` in `sampled`: this key takes an image"),
        ("raster", "depth = 'new'", "with a depth format"),
        ("raster", "color = 'z'", "goes in `depth`"),
        ("raster", "colour = 'c'", "only be sampled and copied"),
        ("raster", "depth = 'z'\ndepth_test = 'z'", "7: pass `p`: `z` in `depth_test`: a pass has one depth"),
        ("raster", "color = 'i'\nstorage = { name = 'i', mip = 0 }", "writes it twice"),
        ("raster", "reads = { name = 'i', mip = 2 }", "no mip 2 among its 2 mips"),
        ("raster", "reads = { name = 'b', layer = 0 }", "no mips or layers"),
        ("raster", "reads = { name = 'i', mips = 1 }", "did you mean `mip`?"),
        ("raster", "depht_test = 'z'", "did you mean `depth_test`?"),
        ("raster", "queue = 'compute'", "3: pass `p`: a raster pass cannot be pinned"),
        ("raster", "to = 'b'", "only a copy pass"),
        ("compute", "writes = 'z'", "depth cannot be a storage image"),
        ("compute", "index = 'b'", "only a raster pass"),
        ("compute", "writes = { name = 'i', last_frame = true }", "can only be read"),
        ("compute", "size = 4", "6: a copy pass may have a `size` in place of"),
        ("copy", "from = 'i'\nto = 'c'", "cannot turn R16G16B16A16_SFLOAT into BC1_RGBA_UNORM_BLOCK"),
        ("copy", "from = 'b'\nto = 'b'", "cannot write what it reads"),
        ("copy", "from = ['b', 'c']\nto = 'i'", "one for each"),
        ("copy", "to = 'z'\nqueue = 'transfer'", "only the graphics queue can copy depth"),
    ];
    let cases = cases.map(|(kind, keys, cause)| {
        (format!("{resources}[[pass]]\nname = 'p'\nkind = '{kind}'\n{keys}\nwork = 1"), cause)
    });
    let of_resources = [
        ("\n[[buffer]]\nname = 'b'", "2: this buffer has no `size`"),
        ("[[image]]\nname = 'i'\nformat = 'rgba16ff'", "3: unknown format `rgba16ff`; did you mean `rgba16f`?"),
        ("[[image]]\nname = 'i'\nsize = '8x8'\nmips = 5", "1: image `i`: its size allows 4 mips, not 5"),
        ("[[buffer]]\nname = 'x'\nsize = 4\n[[image]]\nname = 'x'", "4: image `x`: two resources"),
        ("[image]\nname = 'i'", "double brackets"),
    ];
    for (text, expected) in cases.into_iter().chain(of_resources.map(|(text, cause)| (text.into(), cause))) {
        let message = read(&text).unwrap_err().to_string();
        assert!(message.starts_with("my.toml:") && message.contains(expected), "{message}");
    }
}

#[test]
fn a_slip_in_a_declared_name_is_pointed_out() {
    let preset = include_str!("../../../config/uploads.toml");
    assert!(read(preset).unwrap().passes.iter().all(|pass| pass.notes.is_empty()));
    let notes = read(&preset.replace("[\"meshes\"", "[\"meshs\"")).unwrap().passes.remove(0).notes;
    assert_eq!(notes, ["nothing declares or reads its `meshs`, and nothing writes `meshes`"]);
    let refusal = read(&preset.replace("depth = \"shadow map", "depth = \"shadow mpa")).unwrap_err().to_string();
    assert!(refusal.ends_with("did you mean `shadow map`?"), "{refusal}");
}

#[test]
fn a_device_with_one_queue_forgets_no_choice_and_saves_no_substitute() {
    let [split, one] = [QueueLayout::Split, QueueLayout::One].map(Capabilities::imagined);
    let mut chosen = read("async = 'on'\n").unwrap();
    let mut saver = ConfigSaver::new(Config::parse("my.toml", "async = 'on'\n").unwrap(), &chosen);
    chosen.assign("sharing=concurrent").unwrap();
    let running = saver.change_device(&chosen, &split, &one).unwrap().in_effect(&one).0;
    let saved = saver.text_for("absent.toml".as_ref(), &running, &one).unwrap();
    assert_eq!((running.use_async, read(&saved).unwrap()), (false, chosen.clone()));
    assert_eq!(saver.change_device(&running, &one, &split).unwrap(), chosen);
}
