//! The classes of input that a case can ask for.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::names::unknown;

/// A kind of input. Those from `ZeroPivot` on are structured: they start as ordinary values, and
/// the case's generator gives them their structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum)]
pub enum Class {
    /// Integers so small that no sum of products rounds.
    Exact,
    /// Values of similar size and either sign.
    Ordinary,
    /// Values of very different sizes.
    Wide,
    /// Pairs of terms that nearly cancel.
    Cancelling,
    /// Subnormal floats, and floats whose products are subnormal.
    Subnormal,
    /// A few NaNs, infinities and signed zeros among ordinary values.
    Special,
    /// The ends of integer types.
    Extremes,
    /// Few distinct values.
    Ties,
    /// All positive or all negative.
    SameSign,
    /// Ascending arrays.
    Sorted,
    /// Descending arrays.
    Reversed,
    /// Notable values of the type, and their neighbours.
    Edges,
    /// A matrix whose first pivot is zero.
    ZeroPivot,
    /// A matrix whose first pivot is tiny.
    TinyPivot,
    /// A permutation matrix.
    Permutation,
    /// A singular matrix.
    Singular,
    /// Positions on and beside the knots of a table.
    Knots,
    /// Operands whose quotient is at or beside an integer.
    Quotients,
}

impl FromStr for Class {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        <Self as ValueEnum>::from_str(text, false).ok().with_context(|| {
            unknown("class", text, Self::value_variants().iter().map(Self::to_string))
        })
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
