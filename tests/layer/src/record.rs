//! The recording: one JSON object a line.

use std::{fs::File, io::Write, sync::LazyLock};

use serde_json::{Value, json};

use crate::config::{CONFIG, Trigger};

// Appended to, because the loader may load this library more than once in a process.
static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let open = |path| File::options().create(true).append(true).open(path).expect("the recording can be written");
    CONFIG.record.as_ref().map(open)
});

pub fn enabled() -> bool {
    FILE.is_some()
}

/// Writes at once, so that a crash loses nothing.
pub fn line(call: Value) {
    if let Some(mut file) = FILE.as_ref() {
        file.write_all(format!("{call}\n").as_bytes()).expect("the recording can be written");
    }
}

/// Notes a staged mishap, so that a test can tell that it took place.
pub fn staged(what: &str) {
    line(json!({"call": "staged", "what": what}));
}

/// Counts a call, and says whether the mishap strikes it.
pub fn strikes(trigger: &Trigger) -> bool {
    let chosen = trigger.count_call();
    if chosen {
        staged(trigger.name);
    }
    chosen
}

/// The fields of two objects in one.
pub fn merge(mut first: Value, second: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut first, second) {
        fields.extend(more);
    }
    first
}
