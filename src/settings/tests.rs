use super::*;

#[test]
fn values_are_read_as_people_spell_them() {
    let spellings = [
        ("particles", "1500000", &["1_500_000", "1.5M", "1500k", " 1.5 m ", "1.5e6"][..]),
        ("particles", "1000000000", &["1G", "1000M"]),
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
