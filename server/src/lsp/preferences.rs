//! The editor's own settings, from `initializationOptions` and `workspace/didChangeConfiguration`.

use serde::Deserialize;
use serde_json::Value;

use crate::driver::{BackEnd, Precision};
use crate::ide::inlay_hints::Detail;

#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Preferences {
    /// These three come before `matile.toml`, as a command's options do.
    pub target: Option<BackEnd>,
    pub tiles: Option<u32>,
    pub precision: Option<Precision>,
    pub inlay_hints: Detail,
    pub lenses: bool,
    pub advice: bool,
    /// Without it, nothing is built or run.
    pub trusted: bool,
    /// The editor shows the results of commands, so the server need not.
    pub shows_results: bool,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            target: None,
            tiles: None,
            precision: None,
            inlay_hints: Detail::Quiet,
            lenses: true,
            advice: true,
            trusted: true,
            shows_results: false,
        }
    }
}

impl Preferences {
    /// Takes the keys that `given` has, at its top or under `matile`. A wrong one is left out, with a complaint.
    pub fn updated(known: &mut serde_json::Map<String, Value>, given: &Value) -> (Preferences, Vec<anyhow::Error>) {
        let mut complaints = Vec::new();
        for (key, value) in given.get("matile").unwrap_or(given).as_object().into_iter().flatten() {
            match Self::deserialize(serde_json::json!({key: value})) {
                Ok(Self { tiles: Some(count), .. }) if raw::Grid::of(count as usize).is_none() => {
                    complaints.push(anyhow::anyhow!("the setting `tiles` must be 1, 2, 4, 8, 16, 32 or 64"));
                }
                Ok(_) => drop(known.insert(key.clone(), value.clone())),
                Err(cause) => complaints.push(anyhow::anyhow!("the setting `{key}` is wrong: {cause}")),
            }
        }
        (Self::deserialize(Value::Object(known.clone())).unwrap_or_default(), complaints)
    }
}
