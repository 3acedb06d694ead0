//! Suites and their cases: what is tested, with which operands, through which symbols.

mod argument;
mod class;
mod declare;
mod dim;
mod element;
mod expr;
mod file;
mod load;
mod operand;
mod sequence;
mod structure;
mod suite;
mod symbol;
#[cfg(test)]
mod tests;
mod tolerance;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;

pub use argument::Argument;
pub use class::Class;
pub use dim::{Dim, DimKind};
pub use element::{Element, Type};
pub use expr::Expr;
#[cfg(test)]
pub use load::parse;
pub use operand::{Fill, Operand, Role};
pub use sequence::{Lifetime, Sequence};
pub use structure::OperandSet;
pub use suite::Suite;
pub use symbol::{C_CONVENTION, Symbol};
pub use tolerance::Tolerance;

/// The largest value of a size or a parameter.
pub const MAX_SIZE: usize = 1 << 20;
/// The most bytes in all the buffers of one call.
pub const MAX_BYTES: usize = 64 << 20;
/// The most operations in one call, as the case's `work` counts them.
pub const MAX_WORK: usize = 1 << 28;
/// The most operands of a case.
pub const MAX_OPERANDS: usize = OperandSet::CAPACITY;
/// The most sizes, parameters and derived dimensions of a case.
pub const MAX_DIMS: usize = 24;

/// One operation on operands of fixed types, and the symbols that implement it.
#[derive(Clone, Debug)]
pub struct Case {
    /// Unique in its suite.
    pub name: String,
    /// The stem of the file that holds the case.
    pub family: String,
    /// That file.
    pub file: PathBuf,
    /// Sizes, then parameters, then derived dimensions, then `repeat`.
    pub dims: Vec<Dim>,
    /// Conditions on the dimensions.
    pub require: Vec<Expr>,
    /// About how many operations one call takes. Without it, the elements are counted.
    pub work: Option<Expr>,
    /// Inputs, in/out operands, outputs and scratch, then the dimensions that symbols take.
    pub operands: Vec<Operand>,
    /// Each index that an address has, with its operand.
    pub indices: Vec<(Operand, Expr)>,
    /// The classes that inputs are drawn from; never empty.
    pub classes: Vec<Class>,
    /// The name of the reference. A case without outputs has none.
    pub reference: Option<String>,
    /// The plain function that gives the expected outputs, where the reference is `twin`.
    pub twin: Option<Symbol>,
    /// What the outputs may differ by, besides what the reference allows.
    pub tolerance: Option<Tolerance>,
    /// The name of the generator that refines each input.
    pub generator: Option<String>,
    /// A tolerance in units in the last place, for references that take one.
    pub ulps: Option<f64>,
    /// The operands on which neither the path taken nor the addresses touched may depend.
    pub constant_time: Vec<usize>,
    /// The suite's sources need not define the symbols.
    pub optional: bool,
    /// The stencil, the routine, or both in that order.
    pub symbols: Vec<Symbol>,
    /// With `setup` or `repeat`, the calls that one input stands for.
    pub sequence: Option<Sequence>,
}

/// Why some values of the dimensions are not a shape of the case.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unmet<'a> {
    #[error("`{0}` does not hold")]
    Requirement(&'a Expr),
    #[error("`{0}` is negative, overflows or divides by zero")]
    Count(&'a Expr),
    #[error("`{0}` does not fit the type {1}")]
    Value(&'a Expr, Type),
    #[error("`&{name}[{1}]` is outside `{0}`", name = .0.name)]
    Index(&'a Operand, &'a Expr),
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "case `{}` in {}", self.name, self.file.display())
    }
}

impl Case {
    /// The index of the operand with this name.
    #[inline]
    pub fn operand(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|operand| same_name(&operand.name, name))
    }

    /// The index of the dimension with this name.
    #[inline]
    pub fn dim(&self, name: &str) -> Option<usize> {
        self.dims.iter().position(|dim| same_name(&dim.name, name))
    }

    /// Computes the derived dimensions from the others, and checks every condition on them.
    pub fn derive(&self, dims: &mut [usize]) -> Result<(), Unmet<'_>> {
        let mut outcome = Ok(());
        for (index, dim) in self.dims.iter().enumerate() {
            if let DimKind::Derived(expr) = &dim.kind {
                // All are computed even after a failure, so that sizes can still be estimated.
                let count = expr.count(dims);
                dims[index] = count.unwrap_or(0);
                outcome = outcome.and(count.map(drop).ok_or(Unmet::Count(expr)));
            }
        }
        outcome?;
        if let Some(expr) = self.require.iter().find(|expr| expr.value(dims).unwrap_or(0) == 0) {
            return Err(Unmet::Requirement(expr));
        }
        self.operands.iter().try_for_each(|operand| operand.check(dims))?;
        // As in C, an address may be just past the end.
        let mut indices = self.indices.iter();
        let outside =
            indices.find(|(it, index)| index.count(dims).is_none_or(|at| at > it.len(dims)));
        outside.map_or(Ok(()), |(operand, index)| Err(Unmet::Index(operand, index)))
    }

    /// About how many operations a call with these dimensions takes.
    pub fn work(&self, dims: &[usize]) -> usize {
        match &self.work {
            Some(expr) => expr.value(dims).map_or(usize::MAX, |work| work.max(0) as usize),
            None => self.operands.iter().map(|it| it.len(dims)).fold(0, usize::saturating_add),
        }
    }

    /// The bytes in all the buffers of a call with these dimensions.
    pub fn bytes(&self, dims: &[usize]) -> usize {
        self.operands.iter().map(|operand| operand.bytes(dims)).fold(0, usize::saturating_add)
    }

    /// Refuses dimensions that need more than `max_bytes` or [`MAX_WORK`].
    pub fn check_limits(&self, dims: &[usize], max_bytes: usize) -> Result<()> {
        let (bytes, work) = (self.bytes(dims), self.work(dims));
        ensure!(
            bytes <= max_bytes,
            "with {} its buffers take {bytes} bytes, past the limit of {max_bytes}",
            self.show_dims(dims)
        );
        ensure!(
            work <= MAX_WORK,
            "with {} one call takes {work} operations, past the limit of {MAX_WORK}",
            self.show_dims(dims)
        );
        Ok(())
    }

    pub fn show_dims(&self, dims: &[usize]) -> String {
        let shown =
            self.dims.iter().zip(dims).map(|(dim, value)| format!("{} = {value}", dim.name));
        if dims.is_empty() { "its fixed shapes".into() } else { shown.format(", ").to_string() }
    }
}

/// References look names up for each input, and for names so short a loop beats `memcmp`.
#[inline]
fn same_name(left: &str, right: &str) -> bool {
    left.len() == right.len() && left.bytes().zip(right.bytes()).all(|(left, right)| left == right)
}

/// A decimal or hexadecimal integer, with or without a sign.
fn parse_integer(text: &str) -> Option<i128> {
    match text.split_once("0x").or(text.split_once("0X")) {
        Some((sign @ ("" | "+" | "-"), digits)) if !digits.starts_with(['+', '-']) => {
            i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()
        }
        _ => text.parse().ok(),
    }
}

fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_part),
        "`{name}` is not a name; use letters, digits and `_`, and do not start with a digit"
    );
    Ok(())
}
