use super::config::Config;
use super::*;
use fastrand::Rng;

const VERSION_1: &str = include_str!("../../tests/configs/version-1.toml");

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
            Domain::Size => format!("{}x{}", random.u32(1..=16384), random.u32(1..=16384)),
        };
        settings.set(declared.key, &value).unwrap();
    }
    settings.set("pass.fog.cost_ms", &(0.001 + 199.0 * random.f64()).to_string()).unwrap();
    settings.set("pass.fog.work", random.choice(["auto", "40", "4M"]).unwrap()).unwrap();
    settings
}

#[test]
fn values_are_read_as_people_spell_them() {
    let spellings = [
        ("particles", "1500000", &["1_500_000", "1.5M", "1500k", " 1.5 m ", "1.5e6"][..]),
        ("events", "on", &["ON", "true", "Yes", "1"]),
        ("fetch", "storage_buffer", &["Storage-Buffer", "storage buffer"]),
        ("size", "640x360", &["640X360", "640 × 360"]),
    ];
    for (key, normal, others) in spellings {
        for other in others {
            let mut settings = Settings::default();
            settings.set(&key.to_uppercase(), other).unwrap();
            assert_eq!(Declaration::find(key).unwrap().get(&settings), normal, "{other}");
        }
    }
}

#[test]
fn a_count_that_is_absurd_or_ambiguous_changes_nothing() {
    for count in ["", "0", "-1", "1.5", "1.000", "1,5M", "1e99", "NaN", "inf", "4294967297", "M", "auto"] {
        let mut settings = Settings::default();
        assert!(settings.set("particles", count).is_err(), "{count}");
        assert_eq!(settings, Settings::default());
    }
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
        (format!("{pass}{pass}"), "two passes have this name"),
    ];
    for (text, expected) in cases {
        let message = read(&text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_version_1_file_keeps_its_meaning() {
    let saved = read(VERSION_1).unwrap().to_toml();
    for line in VERSION_1.lines().filter(|line| !line.starts_with('#')) {
        assert!(saved.lines().any(|kept| kept == line), "{line}");
    }
}

#[test]
fn any_settings_survive_a_file_and_a_list_of_changes() {
    let mut random = Rng::with_seed(8);
    for _ in 0..200 {
        let (settings, mut other) = (random_settings(&mut random), random_settings(&mut random));
        assert_eq!(read(&settings.to_toml()).unwrap(), settings);
        settings.changes_from(&other).iter().for_each(|change| other.assign(change).unwrap());
        assert_eq!(other, settings);
    }
}

#[test]
fn a_damaged_file_is_refused_with_a_place_or_read_to_settings_that_can_be_saved() {
    let scraps = ["", "\"", "=", "\n", "[", "]]", "-", "0", "9999999999", "é", ".", "\0", "#", "e9", "{}", "0x"];
    let (mut random, mut accepted) = (Rng::with_seed(9), 0);
    for _ in 0..2000 {
        let (mut text, at) = (VERSION_1.to_string(), random.usize(..VERSION_1.len() - 4));
        text.replace_range(at..at + random.usize(..4), random.choice(scraps).unwrap());
        match read(&text) {
            Ok(settings) => {
                assert_eq!(read(&settings.to_toml()).unwrap(), settings);
                accepted += 1;
            }
            Err(error) => assert!(error.exit_status() == 2 && error.to_string().starts_with("my.toml:"), "{error}"),
        }
    }
    assert!((50..1950).contains(&accepted), "{accepted}");
}
