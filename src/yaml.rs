//! The only user of `serde_yaml`, which is frozen upstream.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::paths::{self, MAX_FILE_BYTES};

const FORMAT: u32 = 1;

/// The `format` key of every file, which refuses any version but ours.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Format;

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(format: u32) -> Result<Self, String> {
        match format {
            FORMAT => Ok(Self),
            0 => Err(format!("there is no format 0; write `format: {FORMAT}`")),
            _ => Err(format!("format {format} is newer than {FORMAT}; upgrade stencilcheck")),
        }
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        FORMAT
    }
}

/// The YAML files of a folder, in order. A folder that does not exist has none.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = folder.read_dir().and_then(|entries| entries.map_ok(|it| it.path()).collect());
    let paths: Vec<PathBuf> =
        entries.with_context(|| format!("cannot read {}", folder.display()))?;
    // Editors leave hidden lock files beside what they edit.
    let is_yaml = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))
    };
    Ok(paths.into_iter().filter(is_yaml).sorted().collect())
}

/// Reads a YAML file. Errors name the file, the line and the key.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = String::from_utf8(paths::read(path, MAX_FILE_BYTES)?);
    let parsed = text.context("save it as UTF-8").and_then(|text| parse(&text));
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

/// Reads YAML text. Errors name the line and the key.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // serde_yaml takes a byte-order mark for a document of its own.
    let text = text.trim_start_matches('\u{feff}');
    ensure!(!text.contains('\0'), "it holds NUL bytes, as UTF-16 does; save it as UTF-8");
    // Only its untyped value refuses duplicate keys; a plain map would keep the last one.
    let value: serde_yaml::Value = serde_yaml::from_str(text).map_err(|it| explain(it, text))?;
    // Another format explains an unknown key, wherever the two stand in the file.
    if let Some(format) = value.get("format").and_then(|it| u32::deserialize(it).ok()) {
        Format::try_from(format).map_err(anyhow::Error::msg)?;
    }
    Ok(serde_yaml::from_str(text)?)
}

/// The parser's own words do not name the two commonest slips.
fn explain(error: serde_yaml::Error, text: &str) -> anyhow::Error {
    let rest = error.location().and_then(|place| text.get(place.index()..));
    let words = error.to_string();
    if rest.is_some_and(|rest| rest.starts_with('\t')) {
        anyhow!("{words}; indent with spaces, as YAML forbids tabs")
    } else if ["alias", "unknown anchor", "block scalar"].iter().any(|it| words.contains(it)) {
        anyhow!("{words}; put quotes around text that starts with * or >")
    } else {
        error.into()
    }
}

pub fn to_string(value: &impl Serialize) -> Result<String> {
    Ok(serde_yaml::to_string(value)?)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::parse;

    type Map = BTreeMap<String, u32>;

    #[test]
    fn byte_order_mark_and_crlf_change_nothing() {
        let clean: Map = parse("a: 1\nb: 2\n").unwrap();
        assert_eq!(parse::<Map>("\u{feff}a: 1\r\nb: 2\r\n").unwrap(), clean);
    }

    #[test]
    fn duplicate_key_is_refused() {
        let error = parse::<Map>("a: 1\na: 2\n").unwrap_err().to_string();
        assert!(error.contains("duplicate") && error.contains("\"a\""), "{error}");
    }
}
