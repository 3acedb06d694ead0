//! The dimensions of a case, and how they are declared.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::file::{CaseEntry, Variant};
use super::sequence::{MAX_REPEAT, REPEAT};
use super::{Expr, MAX_DIMS, MAX_SIZE, Type, check_name};

/// The most values in a list.
const MAX_LISTED: usize = 1024;

/// A named count that shapes operands or is passed to the code.
#[derive(Clone, Debug)]
pub struct Dim {
    /// Its name in expressions.
    pub name: String,
    /// Where its value comes from.
    pub kind: DimKind,
    /// The only values of its range that it takes, in order. Empty if it takes all.
    pub listed: Vec<usize>,
    /// It is the case's `repeat`.
    pub counts_calls: bool,
}

/// Where the value of a dimension comes from.
#[derive(Clone, Debug)]
pub enum DimKind {
    /// An array length or matrix dimension, whose range `--size` overrides.
    Size(RangeInclusive<usize>),
    /// A stride, a padding or the like, which always keeps to its range.
    Parameter(RangeInclusive<usize>),
    /// An expression of earlier dimensions.
    Derived(Expr),
}

impl Dim {
    /// The declared range, unless the dimension is derived.
    pub fn range(&self) -> Option<&RangeInclusive<usize>> {
        match &self.kind {
            DimKind::Size(range) | DimKind::Parameter(range) => Some(range),
            DimKind::Derived(_) => None,
        }
    }

    /// Sizes, then parameters, then derived dimensions, then `repeat`.
    pub(super) fn declare(entry: &CaseEntry, variant: &Variant) -> Result<Vec<Self>> {
        type Drawn = fn(RangeInclusive<usize>) -> DimKind;
        let drawn =
            [(&entry.sizes, DimKind::Size as Drawn), (&entry.parameters, DimKind::Parameter)];
        let drawn = drawn.into_iter().flat_map(|(section, kind)| {
            section.iter().map(move |(name, values)| (name, &values.0, Some(kind)))
        });
        let mut dims: Vec<Self> = Vec::new();
        for (name, text, kind) in drawn.chain(entry.derived.iter().map(|it| (it.0, it.1, None))) {
            let dim = || {
                check_name(name)?;
                ensure!(dims.len() < MAX_DIMS, "it is past the limit of {MAX_DIMS} dimensions");
                ensure!(dims.iter().all(|dim| dim.name != *name), "it is declared twice; keep one");
                let text = variant.expand(text)?;
                let (kind, listed) = match kind {
                    Some(kind) => values(&text).map(|(range, listed)| (kind(range), listed))?,
                    None => (DimKind::Derived(Expr::parse(&text, &dims)?), vec![]),
                };
                Ok(Self { name: name.clone(), kind, listed, counts_calls: false })
            };
            dims.push(dim().with_context(|| format!("dimension `{name}`"))?);
        }
        if let Some(text) = &entry.repeat {
            let repeat = Self::repeat(&variant.expand(&text.0)?, &dims);
            dims.push(repeat.context("`repeat`")?);
        }
        Ok(dims)
    }

    fn repeat(text: &str, others: &[Self]) -> Result<Self> {
        let (range, listed) = values(text)?;
        ensure!(
            *range.start() >= 1 && *range.end() <= MAX_REPEAT,
            "{text} is past the limits of a sequence; keep within 1..{MAX_REPEAT}"
        );
        ensure!(others.iter().all(|it| it.name != REPEAT), "a dimension has that name; rename it");
        ensure!(others.len() < MAX_DIMS, "it is past the limit of {MAX_DIMS} dimensions");
        Ok(Self {
            name: REPEAT.into(),
            kind: DimKind::Parameter(range),
            listed,
            counts_calls: true,
        })
    }
}

/// Parses a range, or a list of values and ranges.
fn values(text: &str) -> Result<(RangeInclusive<usize>, Vec<usize>)> {
    let Some(list) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
        return Ok((range(text)?, vec![]));
    };
    ensure!(!list.trim().is_empty(), "its list is empty; add a value");
    let ranges: Vec<_> = list.split(',').map(|it| range(it.trim())).try_collect()?;
    let listed = ranges.into_iter().flatten().take(MAX_LISTED + 1).sorted().collect_vec();
    ensure!(listed.len() <= MAX_LISTED, "it lists more than {MAX_LISTED} values; write one range");
    Ok((listed[0]..=listed[listed.len() - 1], listed.into_iter().dedup().collect()))
}

fn range(text: &str) -> Result<RangeInclusive<usize>> {
    // Any other arithmetic would let the slip `9-1` pass.
    let end = |end: &str| match end.contains("<<") {
        true => Ok(Expr::parse(end, &[])?.value(&[]).unwrap_or(i64::MAX).to_string()),
        false => anyhow::Ok(end.into()),
    };
    let ends: Vec<_> = text.split("..").map(end).try_collect()?;
    let (low, high) = Type::I64.parse_range(&ends.join(".."))?.into_inner();
    ensure!(
        low >= 0 && high <= MAX_SIZE as i128,
        "{text} is past the limits of a dimension; keep within 0..{MAX_SIZE}"
    );
    Ok(low as usize..=high as usize)
}
