//! An input as text that is readable and keeps every bit.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Input;
use super::show::hexadecimal;
use crate::case::{Case, Operand, Type};

/// An input as a replay file holds it. What follows from the sizes is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedInput {
    /// The sizes and parameters.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub sizes: IndexMap<String, usize>,
    /// The elements of each operand, with spaces between them. Each is the shortest decimal that
    /// gives its bits back, or the bits themselves after `0x`.
    pub operands: IndexMap<String, String>,
}

impl Input {
    /// The input in the form that is stored.
    pub(crate) fn to_saved(&self) -> SavedInput {
        let dims = self.case.dims.iter().zip(self.dims());
        let sizes = dims.filter(|(dim, _)| dim.range().is_some());
        let operands = random_operands(&self.case).map(|(index, operand)| {
            let elements = (0..self.len(index)).map(|at| self.bits(index, at));
            (operand.name.clone(), elements.map(|bits| exact_text(operand.element, bits)).join(" "))
        });
        SavedInput {
            sizes: sizes.map(|(dim, &value)| (dim.name.clone(), value)).collect(),
            operands: operands.collect(),
        }
    }

    /// Reads a stored input back, and refuses one that the case does not allow.
    pub(crate) fn from_saved(case: &Arc<Case>, saved: &SavedInput) -> Result<Self> {
        let restore = || {
            let names = || random_operands(case).map(|(_, operand)| &operand.name);
            if let Some(name) = saved.operands.keys().find(|name| !names().contains(*name)) {
                bail!(crate::names::unknown("operand", name, names()));
            }
            let sizes = saved.sizes.iter().map(|(name, &value)| (name.as_str(), value));
            let mut input = Self::zeroed(case, &sizes.collect_vec())?;
            for (index, operand) in random_operands(case) {
                let text = saved.operands.get(&operand.name).context("it is missing");
                text.and_then(|text| input.restore(index, operand, text))
                    .with_context(|| format!("operand `{operand}`"))?;
            }
            Ok(input)
        };
        restore().with_context(|| format!("the saved input does not fit case `{}`", case.name))
    }

    fn restore(&mut self, index: usize, operand: &Operand, text: &str) -> Result<()> {
        let (given, needed) = (text.split_whitespace().count(), self.len(index));
        ensure!(given == needed, "it has {given} elements where the sizes call for {needed}");
        for (at, word) in text.split_whitespace().enumerate() {
            let bits = parse_element(operand.element, word)?;
            ensure!(operand.allows(bits), "{word} is outside its `range`");
            self.set_bits(index, at, bits);
        }
        Ok(())
    }
}

fn random_operands(case: &Case) -> impl Iterator<Item = (usize, &Operand)> {
    case.operands.iter().enumerate().filter(|(_, operand)| operand.is_random())
}

fn exact_text(element: Type, bits: u64) -> String {
    if element.number(bits).is_nan() { hexadecimal(element, bits) } else { element.decimal(bits) }
}

fn parse_element(element: Type, word: &str) -> Result<u64> {
    let Some(digits) = word.strip_prefix("0x") else { return element.parse(word) };
    let bits = u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= element.mask());
    bits.with_context(|| format!("`{word}` is not the bits of one {element}"))
}
