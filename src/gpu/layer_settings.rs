//! Finds settings from outside that would hide messages of the validation layer.
//!
//! The layer lets the environment stand over `vk_layer_settings.txt`, and both over what the program asks for.

use crate::files;
use std::path::PathBuf;
use std::{env, fs};

const FILE_NAME: &str = "vk_layer_settings.txt";
/// In the order in which the layer tries them.
const VARIABLE_PREFIXES: [&str; 3] = ["VK_LAYER_", "VK_KHRONOS_VALIDATION_", "VK_VALIDATION_"];

/// Settings that hide messages unless they are true.
const CHECKS: &[&str] = &[
    "validate_sync",
    "syncval_shader_accesses_heuristic",
    "syncval_submit_time_validation",
    "syncval_full_validation",
    "validate_core",
    "check_command_buffer",
    "check_image_layout",
    "check_object_in_use",
    "check_query",
    "check_shaders",
    "object_lifetime",
    "stateless_param",
    "thread_safety",
];
/// Settings that hide messages if they are true.
const LIMITS: &[&str] = &["enable_message_limit", "printf_only_preset"];
/// Lists that hide messages if they have an entry. `enables` does so by making the layer ignore `validate_sync`.
const LISTS: &[&str] = &["message_id_filter", "disables", "enables"];

/// Each such setting, with the place where it is made.
pub(super) fn that_hide_messages() -> Vec<String> {
    let read = |path: PathBuf| Some((files::shown(&path), String::from_utf8_lossy(&fs::read(path).ok()?).into_owned()));
    let files: Vec<_> = settings_files().filter_map(read).collect();
    let hiding = |key: &str| match in_environment(key) {
        Some((name, value)) => hides(key, &value).then(|| format!("{name}={value}")),
        None => files.iter().find_map(|(path, text)| {
            in_file(text, key).filter(|value| hides(key, value)).map(|value| format!("{key} = {value} in {path}"))
        }),
    };
    [CHECKS, LIMITS, LISTS].concat().into_iter().filter_map(hiding).collect()
}

fn hides(key: &str, value: &str) -> bool {
    let is_true = value.eq_ignore_ascii_case("true") || value.parse::<i64>().is_ok_and(|number| number != 0);
    match key {
        "enables" => !value.contains("VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION"),
        _ if CHECKS.contains(&key) => !is_true,
        _ => is_true || LISTS.contains(&key),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn in_environment(key: &str) -> Option<(String, String)> {
    let names = VARIABLE_PREFIXES.map(|prefix| format!("{prefix}{}", key.to_uppercase()));
    names.into_iter().find_map(|name| variable(&name).map(|value| (name, files::shown(&value))))
}

fn in_file<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut entries = text.lines().rev().filter_map(|line| line.split('#').next()?.split_once('='));
    let (_, value) = entries.find(|(name, _)| name.trim().strip_prefix("khronos_validation.") == Some(key))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// vkconfig's file and the user's own. The layer reads only one, but both are judged, so as not to rest on its order.
fn settings_files() -> impl Iterator<Item = PathBuf> {
    let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    let named = variable("VK_LAYER_SETTINGS_PATH").filter(|path| path.exists()).unwrap_or(".".into());
    let own = if named.is_dir() { named.join(FILE_NAME) } else { named };
    data.map(|data| data.join("vulkan/settings.d").join(FILE_NAME)).into_iter().chain([own])
}
