//! How far a result may lie from its reference.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::file::Variant;
use super::{Lifetime, Operand, Symbol};
use crate::names::unknown;

/// The three parts add up.
#[derive(Clone, Debug)]
pub struct Tolerance {
    pub absolute: f64,
    /// A share of the largest expected magnitude in the output of one call.
    pub relative: f64,
    /// Units in the last place of the expected element.
    pub ulps: f64,
    /// The operands that it applies to.
    pub outputs: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `absolute`, `relative` or `ulps`")]
pub(super) struct ToleranceEntry {
    absolute: Option<String>,
    relative: Option<String>,
    ulps: Option<String>,
    outputs: Option<Vec<String>>,
}

impl ToleranceEntry {
    pub fn parse(
        &self,
        variant: &Variant,
        operands: &[Operand],
        symbols: &[Symbol],
    ) -> Result<Tolerance> {
        let Self { absolute, relative, ulps, outputs } = self;
        ensure!(
            absolute.is_some() || relative.is_some() || ulps.is_some(),
            "it allows nothing; give `absolute`, `relative` or `ulps`, or remove it"
        );
        let all = operands.iter().positions(|operand| operand.role.is_output()).collect_vec();
        let find = |name: &String| {
            let (name, names) = (variant.expand(name)?, all.iter().map(|&it| &operands[it].name));
            let found = all.iter().copied().find(|&it| operands[it].name == name);
            found.with_context(|| unknown("output", &name, names))
        };
        // Beside floats, an integer is an index or a status. So is a scalar beside arrays.
        let floats = all.iter().copied().filter(|&it| operands[it].element.is_float());
        let arrays = all.iter().copied().filter(|&it| !operands[it].is_scalar());
        // So are these, beside any type.
        let is_status = |&it: &usize| {
            operands[it].lifetime == Lifetime::SetupResult
                || symbols.iter().any(|symbol| symbol.branch == Some(it))
        };
        let outputs: Vec<_> = match outputs {
            Some(names) => names.iter().map(find).try_collect()?,
            None if floats.clone().next().is_some() => floats.collect(),
            None if arrays.clone().next().is_some() => arrays.collect(),
            None => all.iter().copied().filter(|it| !is_status(it)).collect(),
        };
        ensure!(!outputs.is_empty(), "it applies to no output; name its `outputs`, or remove it");
        let part = |key, text| anyhow::Ok(amount(key, text, variant)?.unwrap_or(0.0));
        Ok(Tolerance {
            absolute: part("absolute", absolute)?,
            relative: part("relative", relative)?,
            ulps: part("ulps", ulps)?,
            outputs,
        })
    }
}

/// The number under a key, if the key is there.
pub(super) fn amount(key: &str, text: &Option<String>, variant: &Variant) -> Result<Option<f64>> {
    let Some(text) = variant.expand_optional(text)? else { return Ok(None) };
    let amount = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    amount
        .map(Some)
        .with_context(|| format!("`{key}` cannot be `{text}`; write a number, 0 or more"))
}
