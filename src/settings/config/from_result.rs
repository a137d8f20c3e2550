//! Takes the config out of a result that compare, advise or sweep has saved.

use super::read::ConfigFile;
use crate::settings::table::Declaration;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

/// The fields of a result that say what was measured.
#[derive(Deserialize)]
struct MeasuredFrame {
    /// Release 0.1 saved none.
    frame: Option<String>,
    config: Option<String>,
    settings: IndexMap<String, Value>,
}

/// Fails with a message that starts with `origin`.
pub fn read(origin: &str, json: &str) -> Result<ConfigFile, String> {
    let saved: MeasuredFrame = serde_json::from_str(json).map_err(|cause| {
        format!("{origin}:{}: a config is TOML, and this is no result that --out saved: {cause}", cause.line())
    })?;
    if let Some(frame) = &saved.frame {
        return ConfigFile::parse(&format!("{origin}: frame"), frame);
    }
    // Settings alone are the whole frame, unless it had passes of its own.
    if saved.settings.keys().any(|key| key.starts_with("pass.")) {
        return Err(format!(
            "{origin} lacks its frame: the synclab that saved it left out what its passes read and write. Give \
             --config the config that it was measured with, `{}`; `synclab report` still reads the result",
            saved.config.unwrap_or_default()
        ));
    }
    let value = |(key, value): (&String, &Value)| {
        let declared = Declaration::find(key)?;
        Ok((declared.key, declared.domain.normalize(key, &value.as_str().map_or(value.to_string(), String::from))?))
    };
    let values = saved.settings.iter().map(value).collect::<Result<_, String>>();
    Ok(ConfigFile { values: values.map_err(|cause| format!("{origin}: {cause}"))?, ..ConfigFile::default() })
}
