//! All known calling conventions: those of runners/conventions.yaml, and those that users add.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::architecture::{self, Architecture, Trap};
use super::convention::Description;
use super::{Convention, Encoding};
use crate::case::C_CONVENTION;
use crate::names::named;
use crate::toolchain::{Target, overlay};
use crate::{paths, yaml};

/// As they are written, since one that is `like` another says only what differs.
type Entries = IndexMap<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: yaml::Format,
    architectures: IndexMap<String, architecture::Description>,
    conventions: Entries,
    signals: Vec<Trap>,
}

/// Our part of a `--config` file.
#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    conventions: Entries,
}

pub struct Conventions {
    architectures: IndexMap<String, architecture::Description>,
    entries: Entries,
    signals: Vec<Trap>,
}

impl Conventions {
    /// The built-in ones, and those that the users' files add.
    pub fn load(configs: &[PathBuf]) -> Result<Self> {
        let path = paths::data()?.join("runners/conventions.yaml");
        let File { architectures, conventions, signals, .. } = yaml::read(&path)?;
        let mut all = Self { architectures, signals, entries: IndexMap::new() };
        all.add(conventions, &path)?;
        for path in configs {
            all.add(yaml::read::<Config>(path)?.conventions, path)?;
        }
        Ok(all)
    }

    /// Builds each entry on the one that it is `like`, or else on the earlier one of its own key.
    fn add(&mut self, entries: Entries, path: &Path) -> Result<()> {
        for (key, mut own) in entries {
            join_lists(&mut own);
            let entry = || {
                let like = own["like"].as_str().map(|it| named("convention", it, &self.entries));
                let like = like.transpose()?;
                let base = like.or(self.entries.get(&key));
                ensure!(
                    own.is_object() && (base.is_some() || own["architecture"].is_string()),
                    "it needs `like`, with the convention that it differs from"
                );
                let mut entry = overlay(base, &own)?;
                if like.is_some() && own["name"].is_null() {
                    entry["name"] = key.clone().into();
                }
                ensure!(entry["name"] != C_CONVENTION, "`{C_CONVENTION}` is taken; rename it");
                // The size of a word does not bear on whether the registers exist.
                let resolve = |entry| self.resolve(entry, Encoding::HOST, None);
                let (convention, model) = (resolve(&entry)?, like.map(resolve).transpose()?);
                ensure!(
                    model.is_none_or(|model| convention.shares_the_call_of(&model)),
                    "with `like` it cannot change `architecture`, `bias`, `pushed` or `return_offset`"
                );
                anyhow::Ok(entry)
            };
            let context = || format!("in convention `{key}` of {}", path.display());
            let entry = entry().with_context(context)?;
            self.entries.insert(key, entry);
        }
        Ok(())
    }

    /// Those that code for the target can follow, by the names that suites use. C's comes first.
    pub fn of(&self, target: &Target) -> Result<IndexMap<String, Arc<Convention>>> {
        let signals = target.runner.board.is_none().then_some(&self.signals[..]);
        let resolve = |key| self.named(key, Encoding::of(target.isa), signals).map(Arc::new);
        let c = resolve(&target.convention).with_context(|| format!("target {}", target.name))?;
        let mut all = IndexMap::from([(C_CONVENTION.to_owned(), c)]);
        for key in self.entries.keys().filter(|key| self.descends(key, &target.convention)) {
            let other = resolve(key)?;
            all.insert(other.rules.name.clone().unwrap_or(key.clone()), other);
        }
        Ok(all)
    }

    /// Whether an entry is like `ancestor`, or like one that is.
    fn descends(&self, key: &str, ancestor: &str) -> bool {
        let parent = |key: &&str| self.entries.get(*key)?["like"].as_str();
        let ancestors = std::iter::successors(parent(&key), parent);
        key != ancestor && ancestors.take(self.entries.len()).any(|it| it == ancestor)
    }

    pub(super) fn named(
        &self,
        key: &str,
        encoding: Encoding,
        signals: Option<&[Trap]>,
    ) -> Result<Convention> {
        self.resolve(named("convention", key, &self.entries)?, encoding, signals)
    }

    fn resolve(
        &self,
        entry: &Value,
        encoding: Encoding,
        signals: Option<&[Trap]>,
    ) -> Result<Convention> {
        let rules = Description::deserialize(entry)?;
        let architecture = named("architecture", &rules.architecture, &self.architectures)?;
        Convention::new(rules, Architecture::new(architecture, encoding.word, signals)?, encoding)
    }
}

/// Registers may be written as a list, or with spaces between them.
fn join_lists(value: &mut Value) {
    match value {
        Value::Object(map) => map.values_mut().for_each(join_lists),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            let joined = items.iter().filter_map(Value::as_str).join(" ");
            *value = joined.into();
        }
        _ => {}
    }
}
