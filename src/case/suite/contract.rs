//! What a suite's patcher and runtime offer its code, and what they ask of it.

use anyhow::{Context, Result, ensure};
use globset::GlobSet;
use indexmap::IndexMap;
use serde::Deserialize;

use super::file::{Pattern, SuiteFile};
use crate::case::symbol::symbol_name;
use crate::rules::OneOrMany;

#[derive(Clone, Debug)]
pub struct Contract {
    /// The symbol that every file defines. The file's stem then names the stencil.
    pub entry: Option<String>,
    pub(super) holes: GlobSet,
    pub(super) continuations: GlobSet,
    externs: GlobSet,
    reserved_registers: IndexMap<Pattern, OneOrMany<String>>,
    supported: Vec<Supported>,
}

/// What the user's own patcher can handle on some targets. A list that is left out allows all.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `target`, `relocation_types` and `sections`")]
pub struct Supported {
    target: Option<OneOrMany<Pattern>>,
    pub relocation_types: Option<Vec<Pattern>>,
    pub sections: Option<Vec<Pattern>>,
}

impl Contract {
    pub(super) fn new(file: &SuiteFile) -> Result<Self> {
        let entry = file.entry.as_deref().map(symbol_name).transpose();
        for rule in &file.supported {
            ensure!(
                rule.relocation_types.is_some() || rule.sections.is_some(),
                "`supported`: a rule limits nothing; give it `relocation_types` or `sections`"
            );
        }
        Ok(Self {
            entry: entry.context("in `entry`")?,
            holes: Pattern::set(&file.holes)?,
            continuations: Pattern::set(&file.continuations)?,
            externs: Pattern::set(&file.externs)?,
            reserved_registers: file.reserved_registers.clone(),
            supported: file.supported.clone(),
        })
    }

    /// Whether the runtime supplies a symbol of this name.
    pub fn is_extern(&self, name: &str) -> bool {
        self.externs.is_match(name)
    }

    /// Whether it has `reserved_registers` or `supported`.
    pub fn has_demands(&self) -> bool {
        !self.reserved_registers.is_empty() || !self.supported.is_empty()
    }

    /// Those of every glob that matches.
    pub fn reserved_registers(&self, target: &str) -> impl Iterator<Item = &String> {
        let rules = self.reserved_registers.iter().filter(move |(it, _)| it.matches(target));
        rules.flat_map(|(_, registers)| registers.iter())
    }

    /// One list of all the rules for a target, added up. Nothing if none of them has that list.
    pub fn supported(
        &self,
        target: &str,
        list: fn(&Supported) -> &Option<Vec<Pattern>>,
    ) -> Result<Option<GlobSet>> {
        let rules = self.supported.iter().filter(|rule| Pattern::selects(&rule.target, target));
        let lists: Vec<_> = rules.filter_map(|rule| list(rule).as_ref()).collect();
        (!lists.is_empty()).then(|| Pattern::set(lists.into_iter().flatten())).transpose()
    }

    pub(super) fn target_patterns(&self) -> impl Iterator<Item = &Pattern> {
        let supported = self.supported.iter().flat_map(|rule| rule.target.as_deref()).flatten();
        self.reserved_registers.keys().chain(supported)
    }
}
