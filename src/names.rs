//! What a user is told about a name that means nothing.

use std::fmt::Display;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use itertools::Itertools;

/// The message for a name that is none of the `known` ones.
pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item = impl Display>) -> String {
    match known.into_iter().join(", ").as_str() {
        "" => format!("unknown {what} `{name}`; none is declared"),
        known => format!("unknown {what} `{name}`; use one of: {known}"),
    }
}

/// Looks a name up. The error lists the valid ones.
pub fn named<'a, T>(what: &str, name: &str, known: &'a IndexMap<String, T>) -> Result<&'a T> {
    known.get(name).with_context(|| unknown(what, name, known.keys()))
}
