//! A shorthand for plan files, one line a command. Words with `=` are the file's own keys.
//!
//! ```text
//! top frames_in_flight=1
//! buffer NAME | image NAME | swapchain NAME
//! submit QUEUE wait NAME STAGE; signal NAME STAGE
//! pass NAME RESOURCE STAGE/ACCESS [LAYOUT] [< incoming entries] [> outgoing entries]
//! barrier RESOURCE|* STAGE/ACCESS STAGE/ACCESS [OLD NEW]
//! set_event NAME entries | wait_event NAME entries
//! ```

use crate::sync::wording::{WordedFinding, Wording};
use crate::sync::{checker, file, plan::Plan};

const QUEUES: &str = r#"
graphics = { kind = "graphics", family = 0 }
compute = { kind = "compute", family = 1 }
second = { kind = "graphics", family = 0 }
"#;

/// `keys` name the words without `=`, in order.
fn fields(text: &str, keys: &[&str]) -> Vec<String> {
    let mut keys = keys.iter();
    let mut fields = Vec::new();
    for word in text.split_whitespace() {
        let pairs: Vec<_> = match word.split_once('=') {
            Some(pair) => vec![pair],
            None => keys.next().unwrap().split('/').zip(word.split('/')).collect(),
        };
        fields.extend(pairs.into_iter().filter(|pair| pair.1 != "*").map(|(key, value)| {
            if value.parse::<bool>().is_ok() || value.parse::<u64>().is_ok() {
                format!("{key} = {value}")
            } else {
                format!("{key} = {value:?}")
            }
        }));
    }
    fields
}

fn list<'a>(key: &str, entries: impl Iterator<Item = &'a str>, keys: &[&str]) -> String {
    let entries = entries.filter(|entry| !entry.trim().is_empty());
    let tables: Vec<_> = entries.map(|entry| format!("{{ {} }}", fields(entry, keys).join(", "))).collect();
    format!("{key} = [{}]\n", tables.join(", "))
}

fn barriers(key: &str, text: &str) -> String {
    list(
        key,
        text.split(';'),
        &["resource", "src_stage/src_access", "dst_stage/dst_access", "old_layout", "new_layout"],
    )
}

pub fn plan(sketch: &str) -> Plan {
    file::read(&toml(sketch)).unwrap().plan
}

pub fn toml(sketch: &str) -> String {
    let (mut top, mut resources, mut body) = (String::new(), String::new(), String::new());
    for (verb, all) in sketch.lines().filter_map(|line| line.trim().split_once(' ')) {
        let (name, rest) = all.split_once(' ').unwrap_or((all, ""));
        match verb {
            "top" => top += &(fields(all, &[]).join("\n") + "\n"),
            "buffer" | "image" | "swapchain" => {
                resources += &format!("{name} = {{ {} }}\n", fields(&format!("kind={verb} {rest}"), &[]).join(", "));
            }
            "submit" => {
                body += &format!("[[submit]]\nqueue = {name:?}\n");
                for key in ["wait", "signal"] {
                    let entries = rest.split(';').filter_map(|entry| entry.trim().strip_prefix(key));
                    body += &list(key, entries, &["semaphore", "stage"]);
                }
            }
            "pass" => {
                let mut parts = rest.split(['<', '>']);
                body += &format!("[[submit.command]]\npass = {name:?}\n");
                body += &list("uses", parts.next().unwrap().split(';'), &["resource", "stage/access", "layout"]);
                for (sign, entries) in rest.matches(['<', '>']).zip(parts) {
                    body += &barriers(if sign == "<" { "incoming" } else { "outgoing" }, entries);
                }
            }
            "barrier" => body += &format!("[[submit.command]]\n{}", barriers("barrier", all)),
            event => body += &format!("[[submit.command]]\n{event} = {name:?}\n{}", barriers("barrier", rest)),
        }
    }
    format!("version = 1\n{top}[queues]{QUEUES}[resources]\n{resources}{body}")
}

pub fn check(plan: &Plan) -> Vec<WordedFinding> {
    Wording::findings(plan, &checker::check(plan).unwrap())
}

/// The sketch must be clean. Each twin replaces a piece of it, and must then report that kind, or stay `clean`.
#[track_caller]
pub fn twins(sketch: &str, edits: &[(&str, &str, &str)]) {
    assert_eq!(check(&plan(sketch)), []);
    for &(old, new, expected) in edits {
        assert!(sketch.contains(old), "the sketch lacks `{old}`");
        let findings = check(&plan(&sketch.replacen(old, new, 1)));
        let kinds: Vec<_> = findings.iter().map(|finding| finding.kind.to_string()).collect();
        let as_expected = if expected == "clean" { kinds.is_empty() } else { kinds.contains(&expected.into()) };
        assert!(as_expected, "`{old}` -> `{new}` should be {expected}: {findings:#?}");
    }
}
