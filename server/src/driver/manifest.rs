//! `build.json`: what a compile wrote into a folder, and the source line of each `.origin`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::profile::Remarks;
use super::{BackEnd, Places};
use crate::text_file;

pub const FILE_NAME: &str = "build.json";
pub const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub entry: Option<String>,
    pub files: Vec<String>,
    /// Of each file as it was written. Older folders have none.
    #[serde(default)]
    pub digests: BTreeMap<String, String>,
    /// Absent for tiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<BackEnd>,
    #[serde(flatten)]
    pub places: Places,
    #[serde(default, skip_serializing_if = "Remarks::is_empty")]
    pub remarks: Remarks,
}

impl Manifest {
    /// An empty one if the folder has none.
    pub fn of(folder: &Path) -> Result<Manifest> {
        let path = folder.join(FILE_NAME);
        if path.symlink_metadata().is_err() {
            return Ok(Manifest::default());
        }
        let (text, cannot_read) = (text_file::read(&path, None)?.text, || format!("cannot read {}", path.display()));
        // A later version may differ in everything else.
        let version = serde_json::from_str::<serde_json::Value>(&text).with_context(cannot_read)?["version"].as_u64();
        ensure!(
            version <= Some(VERSION.into()),
            "{} is newer than version {VERSION}, which this matile reads",
            path.display()
        );
        let mut manifest: Manifest = serde_json::from_str(&text).with_context(cannot_read)?;
        // A folder may come from anyone, and has no say over files outside it.
        manifest.files.retain(|name| Path::new(name).file_name() == Some(name.as_ref()));
        Ok(manifest)
    }

    pub fn is_as_written(&self, folder: &Path, name: &str) -> bool {
        self.digests.get(name).is_some_and(|written| digest_of_file(&folder.join(name)).as_ref() == Some(written))
    }
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `None` unless it is a plain file that can be read.
pub fn digest_of_file(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
    std::fs::read(path).ok().map(|bytes| digest(&bytes))
}
