//! A toolchain, and how it builds code for each of its targets.

use std::iter::once;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::file::{File, TargetEntry, ToolchainEntry, overlay, required, words};
use super::headers::Headers;
use super::language::Language;
use super::program::Wanted;
use crate::names::named;

#[derive(Debug)]
pub struct Toolchain {
    pub name: String,
    /// By target.
    pub(super) recipes: IndexMap<String, Recipe>,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub description: String,
    pub language: Language,
    pub program: Wanted,
    /// In the order in which they are searched.
    pub headers: Vec<Headers>,
    pub base_flags: Vec<String>,
    pub default_flags: Vec<String>,
    pub target_flags: Vec<String>,
    pub back_end: Option<BackEnd>,
    pub unsupported: Option<Unsupported>,
    /// The compiler that lends its libgcc to one that has none that fits.
    pub lender: Option<Box<Recipe>>,
    /// The same for C++.
    pub cxx: Option<Box<Recipe>>,
}

/// Which of a target's `gcc_flags` and `clang_flags` apply.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Gcc,
    Clang,
}

/// A back end of ours, which takes over from the compiler's LLVM IR.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BackEnd {
    Tricore,
}

/// The element types that a compiler cannot build.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unsupported {
    /// As cases spell them: `f64`, `i64`.
    pub types: Vec<String>,
    pub reason: String,
}

impl Toolchain {
    pub(super) fn new(name: &str, file: &File) -> Result<Self> {
        let entry = &file.toolchains[name];
        let mut recipes = IndexMap::new();
        for (target, TargetEntry { ancestors, .. }) in &file.targets {
            let is_excepted =
                entry.except.iter().flatten().any(|it| it == target || ancestors.contains(it));
            if entry.targets.as_ref().map_or(!is_excepted, |targets| targets.contains(target)) {
                let recipe = Recipe::with_lender(entry, target, file)
                    .with_context(|| format!("in toolchain `{name}`, for target `{target}`"))?;
                recipes.insert(target.clone(), recipe);
            }
        }
        Ok(Self { name: name.into(), recipes })
    }
}

/// A toolchain's entry with its override for a target, or for the nearest one that it is like.
fn specialise(entry: &ToolchainEntry, target: &String, file: &File) -> Result<ToolchainEntry> {
    let mut lineage = once(target).chain(&file.targets[target].ancestors);
    match lineage.find_map(|name| entry.overrides.get(name)) {
        // The entry's g++ does not go with another compiler.
        Some(special) if special.program.is_some() => {
            overlay(Some(&ToolchainEntry { cxx_package: None, ..entry.clone() }), special)
        }
        Some(special) => overlay(Some(entry), special),
        None => Ok(entry.clone()),
    }
}

impl Recipe {
    fn with_lender(entry: &ToolchainEntry, target: &String, file: &File) -> Result<Self> {
        let entry = specialise(entry, target, file)?;
        let mut recipe = Self::new(&entry, target, file, Language::C)?;
        recipe.cxx = Some(Self::new(&entry, target, file, Language::Cxx)?.into());
        if let Some(lender) = entry.libgcc.filter(|_| recipe.back_end.is_none()) {
            let lender = specialise(named("toolchain", &lender, &file.toolchains)?, target, file)?;
            recipe.lender = Some(Self::new(&lender, target, file, Language::C)?.into());
        }
        Ok(recipe)
    }

    fn new(entry: &ToolchainEntry, target: &str, file: &File, language: Language) -> Result<Self> {
        let target = &file.targets[target];
        let triple = required(&target.triple, "triple")?;
        let arch = target.debian_arch.clone().unwrap_or_default();
        let expand = |text: &String| text.replace("{triple}", &triple).replace("{arch}", &arch);
        let (family_flags, family_defaults) = match required(&entry.family, "family")? {
            Family::Gcc => (&target.gcc_flags, &target.gcc_default_flags),
            Family::Clang => (&target.clang_flags, &target.clang_default_flags),
        };
        let program = expand(&required(&entry.program, "program")?);
        let is_cxx = language == Language::Cxx;
        let (name, package) = match entry.cxx_package.as_ref().filter(|it| !it.is_empty()) {
            Some(package) if is_cxx => (program.replace("gcc", "g++"), Some(package)),
            _ => (program.clone(), entry.package.as_ref()),
        };
        // Debian spells x86_64 as x86-64 in the names of packages.
        let package = package.map(|package| expand(package).replace('_', "-"));
        let library = target.c_library.as_ref().map(|it| named("C library", it, &file.c_libraries));
        let headers = library.transpose()?.into_iter();
        let headers = headers.flat_map(|it| it.cxx.iter().filter(|_| is_cxx).chain(&it.c));
        let flags = [&entry.flags, &target.flags, family_flags].map(words).concat();
        let defaults = [&entry.default_flags, &target.default_flags, family_defaults];
        Ok(Self {
            description: entry.description.as_ref().map_or(program, expand),
            language,
            program: Wanted::new(name, package).of_release(entry.release.as_ref()),
            headers: headers.map(|entry| Headers::new(entry, expand)).collect(),
            base_flags: words(&entry.base_flags),
            default_flags: defaults.map(words).concat().iter().map(expand).collect(),
            target_flags: flags.iter().map(expand).collect(),
            back_end: entry.back_end,
            unsupported: entry.unsupported.clone(),
            lender: None,
            cxx: None,
        })
    }
}
