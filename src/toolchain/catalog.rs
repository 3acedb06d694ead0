//! All known targets, toolchains and emulators, and choosing among them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::file::{EmulatorEntry, File, ToolchainEntry};
use super::native::NATIVE;
use super::recipe::{Recipe, Toolchain};
use super::target::Target;
use crate::names::named;
use crate::paths;

const ALL: &str = "all";
const DEFAULT_TOOLCHAIN: &str = "gcc";
const NOTHING_IS_NATIVE: &str = "no target can run on this machine's own CPU";

pub struct Catalog {
    entries: File,
    targets: IndexMap<String, Arc<Target>>,
    toolchains: IndexMap<String, Arc<Toolchain>>,
    /// Whether the targets are to run on the host's own CPU.
    is_native: bool,
}

/// A target, and a toolchain that builds for it.
#[derive(Clone)]
pub struct Pair {
    pub target: Arc<Target>,
    pub toolchain: Arc<Toolchain>,
    /// Whether its tools include a C++ compiler.
    pub builds_cxx: bool,
}

impl Pair {
    /// What builds the code, for reports.
    pub fn description(&self) -> &str {
        &self.recipe().description
    }

    /// Whether `--install` can fetch the compiler.
    pub fn is_installable(&self) -> bool {
        self.recipe().program.package.is_some()
    }

    /// Whether the compiler is there, or can be fetched.
    pub fn is_obtainable(&self) -> bool {
        !self.recipe().program.is_unobtainable()
    }

    /// The types that the compiler cannot build.
    pub fn unsupported_types(&self) -> Option<&super::Unsupported> {
        self.recipe().unsupported.as_ref()
    }

    pub(super) fn recipe(&self) -> &Recipe {
        &self.toolchain.recipes[&self.target.name]
    }
}

impl Catalog {
    /// Reads the built-in file, then the users' files that add to it or override it.
    pub fn load(extra: &[PathBuf]) -> Result<Self> {
        let mut catalog = Self {
            entries: File::default(),
            targets: IndexMap::new(),
            toolchains: IndexMap::new(),
            is_native: false,
        };
        for path in [paths::data()?.join("toolchains.yaml")].iter().chain(extra) {
            let file = File::read(path)?;
            catalog.add(file, path).with_context(|| format!("cannot use {}", path.display()))?;
        }
        Ok(catalog)
    }

    fn add(&mut self, file: File, path: &Path) -> Result<()> {
        let path = std::path::absolute(path)?;
        self.entries.extend(file, path.parent().unwrap_or(&path))?;
        let entries = &self.entries;
        for (name, entry) in &entries.targets {
            let context = || format!("in target `{name}`");
            if let Some(fallback) = &entry.fallback {
                named("toolchain", fallback, &entries.toolchains).with_context(context)?;
            }
            let target = Target::new(name, entry, &entries.runners).with_context(context)?;
            self.targets.insert(name.clone(), target.into());
        }
        for name in entries.toolchains.keys() {
            self.toolchains.insert(name.clone(), Toolchain::new(name, entries)?.into());
        }
        Ok(())
    }

    pub fn targets(&self) -> impl Iterator<Item = &Arc<Target>> {
        self.targets.values()
    }

    pub fn toolchains(&self) -> impl Iterator<Item = &Arc<Toolchain>> {
        self.toolchains.values()
    }

    /// Runs every target on another QEMU, which is named or in a folder, or on the host's CPU.
    pub fn use_emulator(&mut self, name_or_folder: &str) -> Result<()> {
        if name_or_folder == NATIVE {
            self.is_native = true;
            return Ok(());
        }
        let emulator = match named("emulator", name_or_folder, &self.entries.emulators) {
            Ok(emulator) => emulator.clone(),
            Err(_) if Path::new(name_or_folder).is_dir() => {
                EmulatorEntry { folder: Some(std::path::absolute(name_or_folder)?), release: None }
            }
            Err(error) => bail!("{error}; or give `{NATIVE}`, or a folder of QEMU programs"),
        };
        for target in self.targets.values_mut() {
            let program = &mut Arc::make_mut(target).runner.program;
            *program = program.taken_from(&emulator);
        }
        Ok(())
    }

    /// This machine's own instruction set, on its own CPU.
    pub fn host(&self) -> Result<Pair> {
        let mut own = self.targets().filter(|target| target.isa.word == size_of::<usize>());
        let target = own.find_map(|target| target.on_host().ok()).context(NOTHING_IS_NATIVE)?;
        let toolchain = self.default_toolchain(&target).clone();
        Ok(Pair { target: target.into(), toolchain, builds_cxx: false })
    }

    /// The pairs to run, by target and then by toolchain.
    ///
    /// No targets means the core ones, no toolchains means gcc or the target's fallback, and `all`
    /// means every one. `NAME=PATH` is a toolchain with the flags of a built-in one. Natively, no
    /// targets means all that the CPU can run.
    pub fn select(&self, targets: &[String], toolchains: &[String]) -> Result<Vec<Pair>> {
        let mut chosen = Vec::new();
        for name in toolchains {
            match name.split_once('=') {
                Some((name, program)) => chosen.push(self.ad_hoc(name, program)?),
                None => chosen.extend(matching("toolchain", name, &self.toolchains)?),
            }
        }
        let chosen = chosen.into_iter().unique_by(Arc::as_ptr).collect_vec();
        if let Some(name) = chosen.iter().map(|toolchain| &toolchain.name).duplicates().next() {
            bail!("two toolchains are named `{name}`; give each a name of its own");
        }

        let mut pairs = Vec::new();
        for target in self.select_targets(targets)? {
            let default = toolchains.is_empty().then(|| self.default_toolchain(&target));
            for toolchain in chosen.iter().chain(default) {
                let supported = toolchain.recipes.contains_key(&target.name);
                let only_through_all = toolchains.iter().any(|name| name == ALL)
                    && !toolchains.contains(&toolchain.name);
                ensure!(
                    supported || only_through_all || !targets.contains(&target.name),
                    "toolchain `{}` does not build for `{}`; its targets are {}",
                    toolchain.name,
                    target.name,
                    toolchain.recipes.keys().join(", ")
                );
                if supported {
                    let (target, toolchain) = (target.clone(), toolchain.clone());
                    pairs.push(Pair { target, toolchain, builds_cxx: false });
                }
            }
        }
        ensure!(
            !pairs.is_empty(),
            "no selected toolchain builds for a selected target; see --target"
        );
        Ok(pairs)
    }

    fn select_targets(&self, names: &[String]) -> Result<Vec<Arc<Target>>> {
        if !self.is_native {
            return self.named_targets(names);
        }
        let named = self.named_targets(names)?;
        let mut targets = vec![];
        for target in if names.is_empty() { self.targets().cloned().collect() } else { named } {
            match target.on_host() {
                Ok(target) => targets.push(target.into()),
                Err(error) if names.contains(&target.name) => {
                    bail!("{error}. Leave out the target, or `{NATIVE}`")
                }
                Err(_) => {}
            }
        }
        ensure!(!targets.is_empty(), NOTHING_IS_NATIVE);
        Ok(targets)
    }

    fn named_targets(&self, names: &[String]) -> Result<Vec<Arc<Target>>> {
        if names.is_empty() {
            return Ok(self.targets().filter(|target| target.core).cloned().collect());
        }
        let targets = names.iter().map(|name| matching("target", name, &self.targets));
        targets.process_results(|targets| targets.flatten().unique_by(Arc::as_ptr).collect())
    }

    fn default_toolchain(&self, target: &Target) -> &Arc<Toolchain> {
        let default = &self.toolchains[DEFAULT_TOOLCHAIN];
        let absent = |recipe: &Recipe| recipe.program.is_unobtainable();
        match &self.entries.targets[&target.name].fallback {
            Some(fallback) if default.recipes.get(&target.name).is_none_or(absent) => {
                &self.toolchains[fallback]
            }
            _ => default,
        }
    }

    fn ad_hoc(&self, name: &str, program: &str) -> Result<Arc<Toolchain>> {
        ensure!(!program.is_empty(), "give the compiler's path after `{name}=`");
        let file_name = program.rsplit('/').next().unwrap_or(program);
        let is_clang = name.contains("clang") || file_name.contains("clang");
        let entry = ToolchainEntry {
            like: Some(if is_clang { "clang" } else { DEFAULT_TOOLCHAIN }.into()),
            program: Some(program.into()),
            ..Default::default()
        };
        let mut entries = self.entries.clone();
        entries.add_toolchain(name.into(), entry, &std::env::current_dir()?)?;
        Ok(Toolchain::new(name, &entries)?.into())
    }
}

fn matching<T: Clone>(what: &str, name: &str, known: &IndexMap<String, T>) -> Result<Vec<T>> {
    match name {
        ALL => Ok(known.values().cloned().collect()),
        _ => Ok(vec![named(what, name, known)?.clone()]),
    }
}
