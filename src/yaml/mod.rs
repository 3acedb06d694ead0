//! The only user of `serde_yaml`, which is frozen upstream.

mod events;
mod structure;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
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

/// The YAML files of a folder, at every depth and in order. A folder that does not exist has none.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if folder.symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    let is_yaml = |path: &PathBuf| {
        let ending = path.extension().unwrap_or_default();
        ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
    };
    let (files, others): (Vec<_>, Vec<_>) = paths::files_in(folder)?.into_iter().partition(is_yaml);
    for path in others.iter().filter(|path| looks_like_ours(path)) {
        paths::warn_left_out(path, "its name does not end in .yaml");
    }
    Ok(files)
}

/// An editor's backup and a page of notes do not count.
fn looks_like_ours(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let has_format = |bytes: Vec<u8>| {
        let text = String::from_utf8_lossy(&bytes);
        text.lines().any(|line| line.trim_start_matches('\u{feff}').starts_with("format:"))
    };
    !name.ends_with('~')
        && !name.ends_with(".md")
        && path.is_file()
        && paths::read(path, MAX_FILE_BYTES).is_ok_and(has_format)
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
    structure::check(text)?;
    serde_yaml::from_str(text).or_else(|error| {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        // Broken syntax or another format explains the error, wherever it stands in the file.
        serde_yaml::from_str::<IgnoredAny>(text).map_err(|error| explain(error, text))?;
        if let Ok(Header { format }) = serde_yaml::from_str(text) {
            Format::try_from(format).map_err(anyhow::Error::msg)?;
        }
        Err(explain(error, text))
    })
}

/// The parser's own words do not name the commonest slips.
fn explain(error: serde_yaml::Error, text: &str) -> anyhow::Error {
    let rest = error.location().and_then(|place| text.get(place.index()..)).unwrap_or_default();
    let words = error.to_string();
    if rest.starts_with('\t') {
        anyhow!("{words}; indent with spaces, as YAML forbids tabs")
    } else if rest.starts_with("```") {
        anyhow!("{words}; remove the lines with ```, which are Markdown")
    } else if ["an alias", "unknown anchor", "block scalar"].iter().any(|it| words.contains(it)) {
        anyhow!("{words}; put quotes around text that starts with * or >")
    } else if let Some(index) = text.lines().position(|line| line.contains('\u{a0}')) {
        anyhow!("{words}; line {} has a no-break space, which YAML takes for a letter", index + 1)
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
    fn deep_nesting_is_refused_in_every_style() {
        let indented: String = (0..100).map(|depth| format!("{:depth$}a:\n", "")).collect();
        let deep = ["[", "{a: ", "[\n", "- ", "? ", "[{a: ", "[&a "].map(|it| it.repeat(200_000));
        for text in deep.iter().chain([&indented, &format!("a: 1\n---\n{}", deep[0])]) {
            let error = parse::<Map>(text).unwrap_err().to_string();
            assert!(error.contains("limit of 64 levels"), "{error}");
        }
        assert!(parse::<String>(&format!("'{}'", deep[0])).is_ok(), "text is not nested");
    }

    #[test]
    fn aliases_repeat_only_so_much() {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
        let laughs = format!("a0: &a0 ha\n{}", (1..30).map(level).collect::<String>());
        let long = format!("[&a {}, {}]", "x".repeat(100_000), "*a, ".repeat(100_000));
        for text in [&laughs, &long, "&a [*a]"] {
            let error = parse::<Map>(text).unwrap_err().to_string();
            assert!(error.contains("aliases repeat"), "{error}");
        }
        assert_eq!(parse::<Map>("a: &one 1\nb: *one\n").unwrap()["b"], 1);
    }

    #[test]
    fn duplicate_key_is_refused() {
        let error = parse::<Map>("a: 1\na: 2\n").unwrap_err().to_string();
        assert!(error.contains("duplicate") && error.contains("\"a\""), "{error}");
    }
}
