//! The syntax of toolchains.yaml, and how one entry builds on another.
//!
//! Every key is optional here, since a user's entry states only what differs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::recipe::{BackEnd, Family, Unsupported};
use super::target::Board;
use crate::kind::Kind;
use crate::names::named;
use crate::yaml;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    format: Option<yaml::Format>,
    pub runners: IndexMap<String, RunnerEntry>,
    pub c_libraries: IndexMap<String, LibraryEntry>,
    pub targets: IndexMap<String, TargetEntry>,
    pub toolchains: IndexMap<String, ToolchainEntry>,
    pub emulators: IndexMap<String, EmulatorEntry>,
    /// The guest reads these.
    #[serde(rename = "conventions")]
    _conventions: IgnoredAny,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetEntry {
    pub like: Option<String>,
    pub core: Option<bool>,
    pub isa: Option<String>,
    pub subset: Option<String>,
    pub convention: Option<String>,
    pub startup: Option<String>,
    pub triple: Option<String>,
    pub c_library: Option<String>,
    pub debian_arch: Option<String>,
    pub flags: Option<Words>,
    pub gcc_flags: Option<Words>,
    pub clang_flags: Option<Words>,
    pub default_flags: Option<Words>,
    pub gcc_default_flags: Option<Words>,
    pub clang_default_flags: Option<Words>,
    pub agent_flags: Option<Words>,
    pub flushes_subnormals: Option<bool>,
    pub native_needs: Option<Words>,
    pub notes: Option<BTreeMap<Kind, String>>,
    pub fallback: Option<String>,
    pub debugger: Option<String>,
    pub runner: Option<RunnerEntry>,
    /// The target that this one is like, then the one that is like, and so on.
    #[serde(skip)]
    pub ancestors: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunnerEntry {
    pub like: Option<String>,
    pub program: Option<String>,
    pub package: Option<String>,
    /// A Debian release whose `package` loads plugins, if not every one does.
    pub plugins_from: Option<String>,
    pub machine: Option<Words>,
    pub args: Option<Words>,
    pub gdb_args: Option<Words>,
    pub page: Option<u64>,
    pub vector_lengths: Option<Vec<u32>>,
    pub board: Option<Board>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolchainEntry {
    pub like: Option<String>,
    pub family: Option<Family>,
    pub description: Option<String>,
    pub program: Option<String>,
    pub package: Option<String>,
    pub cxx_package: Option<String>,
    pub release: Option<String>,
    pub base_flags: Option<Words>,
    pub flags: Option<Words>,
    pub default_flags: Option<Words>,
    pub libgcc: Option<String>,
    pub back_end: Option<BackEnd>,
    pub unsupported: Option<Unsupported>,
    pub targets: Option<Vec<String>>,
    pub except: Option<Vec<String>>,
    #[serde(default)]
    pub overrides: IndexMap<String, ToolchainEntry>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LibraryEntry {
    pub c: Option<HeadersEntry>,
    pub cxx: Option<HeadersEntry>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadersEntry {
    pub packages: Option<Words>,
    pub release: Option<String>,
    pub folders: Option<Words>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmulatorEntry {
    pub folder: Option<PathBuf>,
    pub release: Option<String>,
}

/// Arguments, written as a list or as one string that is split as a shell would.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Spelling")]
pub struct Words(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected arguments, as one string or a list of strings")]
enum Spelling {
    Line(String),
    List(Vec<String>),
}

impl TryFrom<Spelling> for Words {
    type Error = String;

    fn try_from(spelling: Spelling) -> Result<Self, String> {
        match spelling {
            Spelling::List(words) => Ok(Self(words)),
            Spelling::Line(line) => {
                shlex::split(&line).map(Self).ok_or(format!("unclosed quote in `{line}`"))
            }
        }
    }
}

pub fn words(words: &Option<Words>) -> Vec<String> {
    words.clone().unwrap_or_default().0
}

pub fn required<T: Clone>(value: &Option<T>, key: &str) -> Result<T> {
    value
        .clone()
        .with_context(|| format!("`{key}` is missing; give it, or take it over with `like`"))
}

/// `over`, with the keys that it leaves out taken from `base`, at every depth.
pub fn overlay<T: Serialize + DeserializeOwned>(base: Option<&T>, over: &T) -> Result<T> {
    fn merge(base: &mut Value, over: Value) {
        match (base, over) {
            (_, Value::Null) => {}
            (Value::Object(base), Value::Object(over)) => {
                for (key, value) in over {
                    merge(base.entry(key).or_insert(Value::Null), value);
                }
            }
            (base, over) => *base = over,
        }
    }
    let mut merged = serde_json::to_value(base)?;
    merge(&mut merged, serde_json::to_value(over)?);
    Ok(serde_json::from_value(merged)?)
}

/// Builds an entry on the one that it is `like`, or else on the earlier one of its own name.
fn inherit<T: Serialize + DeserializeOwned>(
    what: &str,
    name: &str,
    like: Option<&str>,
    entry: &T,
    known: &IndexMap<String, T>,
) -> Result<T> {
    // Names end up in trial names and file names.
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "._+-".contains(letter);
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(plain)
            && !["all", "prebuilt"].contains(&name),
        "`{name}` cannot name a {what}: start with a letter or digit, go on with those or `._+-`, \
         and avoid `all` and `prebuilt`"
    );
    let base = like.map(|like| named(what, like, known)).transpose();
    overlay(base.with_context(|| format!("in {what} `{name}`"))?.or(known.get(name)), entry)
}

/// A bare name is looked up on `PATH`. Anything with a slash is a path, from `folder`.
fn anchor(program: &mut Option<String>, folder: &Path) {
    if let Some(program) = program.as_mut().filter(|program| program.contains('/')) {
        *program = folder.join(&*program).to_string_lossy().into_owned();
    }
}

/// Inherited words suit only the flags that they came with: `-mfpmath=sse` needs `-msse2`.
fn replace_together(flags: &Option<Words>, dependent: &mut Option<Words>) {
    if flags.is_some() {
        dependent.get_or_insert_default();
    }
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let file: Self = yaml::read(path)?;
        ensure!(file.format.is_some(), "{} must start with `format: 1`", path.display());
        Ok(file)
    }

    /// Adds the entries of a later file, whose relative paths start at `folder`.
    pub fn extend(&mut self, later: Self, folder: &Path) -> Result<()> {
        for (name, mut entry) in later.runners {
            anchor(&mut entry.program, folder);
            let like = entry.like.take();
            let entry = inherit("runner", &name, like.as_deref(), &entry, &self.runners)?;
            self.runners.insert(name, entry);
        }
        self.c_libraries.extend(later.c_libraries);
        for (name, entry) in later.targets {
            self.add_target(name, entry, folder)?;
        }
        for (name, entry) in later.toolchains {
            self.add_toolchain(name, entry, folder)?;
        }
        for (name, mut entry) in later.emulators {
            ensure!(
                entry.folder.is_some() != entry.release.is_some(),
                "emulator `{name}` needs either `folder` or `release`"
            );
            entry.folder = entry.folder.map(|relative| folder.join(relative));
            self.emulators.insert(name, entry);
        }
        Ok(())
    }

    fn add_target(&mut self, name: String, mut entry: TargetEntry, folder: &Path) -> Result<()> {
        replace_together(&entry.flags, &mut entry.default_flags);
        replace_together(&entry.gcc_flags, &mut entry.gcc_default_flags);
        replace_together(&entry.clang_flags, &mut entry.clang_default_flags);
        for flags in [&entry.flags, &entry.gcc_flags, &entry.clang_flags] {
            replace_together(flags, &mut entry.native_needs);
        }
        anchor(&mut entry.debugger, folder);
        if let Some(runner) = &mut entry.runner {
            anchor(&mut runner.program, folder);
        }
        let like = entry.like.take();
        let earlier = self.targets.get(&name);
        // A variant does not join the default run just because its model is in it.
        entry.core = entry.core.or(earlier.and_then(|earlier| earlier.core)).or(Some(false));
        let mut entry = inherit("target", &name, like.as_deref(), &entry, &self.targets)?;
        entry.ancestors = match like {
            Some(like) => [vec![like.clone()], self.targets[&like].ancestors.clone()].concat(),
            None => earlier.map(|earlier| earlier.ancestors.clone()).unwrap_or_default(),
        };
        self.targets.insert(name, entry);
        Ok(())
    }

    pub fn add_toolchain(
        &mut self,
        name: String,
        mut entry: ToolchainEntry,
        folder: &Path,
    ) -> Result<()> {
        let context = || format!("in toolchain `{name}`");
        for target in
            entry.targets.iter().chain(&entry.except).flatten().chain(entry.overrides.keys())
        {
            named("target", target, &self.targets).with_context(context)?;
        }
        anchor(&mut entry.program, folder);
        replace_together(&entry.flags, &mut entry.default_flags);
        for (target, special) in &mut entry.overrides {
            ensure!(
                special.like.is_none() && special.targets.is_none() && special.overrides.is_empty(),
                "{}: the override for `{target}` cannot have `like`, `targets` or `overrides`",
                context()
            );
            anchor(&mut special.program, folder);
            replace_together(&special.flags, &mut special.default_flags);
        }
        let like = entry.like.take();
        let mut merged = inherit("toolchain", &name, like.as_deref(), &entry, &self.toolchains)?;
        if let Some(program) = &entry.program {
            // What was said of the inherited programs does not hold for this one.
            merged.description = entry.description.or(Some(program.clone()));
            merged.release = entry.release;
            (merged.package, merged.cxx_package) = (entry.package, entry.cxx_package);
            for (target, special) in &mut merged.overrides {
                let own = entry.overrides.get(target).cloned().unwrap_or_default();
                if special.program.is_some() {
                    (special.program, special.package) = (own.program, own.package);
                    special.cxx_package = own.cxx_package;
                }
            }
        }
        self.toolchains.insert(name, merged);
        Ok(())
    }
}
