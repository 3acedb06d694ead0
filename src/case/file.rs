//! A case file as it is written, and the expansion of its variants.
//!
//! Values stay text here, since any of them may hold a `${VARIABLE}`.

use std::fmt;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Class;
use super::tolerance::ToleranceEntry;
use crate::names::unknown;
use crate::rules::OneOrMany;
use crate::yaml::Format;

const MAX_VARIANTS: usize = 4096;

pub(super) type Table<T = String> = IndexMap<String, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `format` and `cases`")]
pub(super) struct CaseFile {
    #[serde(rename = "format")]
    _format: Format,
    pub cases: Vec<CaseEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a case: a map with `name` and other keys")]
pub(super) struct CaseEntry {
    pub name: String,
    variants: Option<Vec<Table>>,
    each: Table<Vec<String>>,
    pub reference: Option<String>,
    pub twin: Option<String>,
    pub tolerance: Option<ToleranceEntry>,
    pub generator: Option<String>,
    pub ulps: Option<String>,
    pub optional: bool,
    pub constant_time: Option<Vec<String>>,
    pub classes: Option<Vec<String>>,
    pub sizes: Table<RangeOrList>,
    pub parameters: Table<RangeOrList>,
    pub derived: Table,
    pub require: Vec<String>,
    pub work: Option<String>,
    pub inputs: Table<ShortOrLong>,
    pub inouts: Table<ShortOrLong>,
    pub outputs: Table<ShortOrLong>,
    pub scratch: Table<ShortOrLong>,
    pub setup: Option<OneOrMany<String>>,
    pub persists: Vec<String>,
    pub repeat: Option<RangeOrList>,
    pub routine: Option<String>,
    pub stencil: Option<StencilEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OperandEntry {
    #[serde(rename = "type")]
    pub declaration: Option<String>,
    pub range: Option<String>,
    pub classes: Option<Vec<String>>,
    pub overwrites: Option<String>,
    pub points_to: Option<Vec<String>>,
    #[serde(rename = "struct")]
    pub fields: Option<Vec<String>>,
    pub align: Option<String>,
    pub read_after: Option<String>,
    pub executable: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `name` and `continuation`")]
pub(super) struct StencilEntry {
    pub name: String,
    #[serde(default)]
    pub holes: Table,
    #[serde(default)]
    pub immediates: Table,
    pub continuation: Option<String>,
    #[serde(default)]
    pub continuations: Vec<String>,
    pub branch: Option<String>,
    pub convention: Option<String>,
}

/// An operand written as its type alone, or as a map. An untagged enum would hide which key is wrong.
pub(super) struct ShortOrLong(pub OperandEntry);

impl<'de> Deserialize<'de> for ShortOrLong {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = OperandEntry;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a type such as \"f32[n]\", or a map with `type` or `struct`")
            }

            fn visit_str<E>(self, text: &str) -> Result<OperandEntry, E> {
                Ok(OperandEntry { declaration: Some(text.into()), ..OperandEntry::default() })
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<OperandEntry, M::Error> {
                OperandEntry::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(Either).map(Self)
    }
}

/// The values of a dimension. A list becomes the text `[4, 8]`, as a variable would hold it.
pub(super) struct RangeOrList(pub String);

impl<'de> Deserialize<'de> for RangeOrList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = String;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a range such as 0..31, or a list such as [4, 8]")
            }

            fn visit_str<E>(self, text: &str) -> Result<String, E> {
                Ok(text.into())
            }

            fn visit_u64<E>(self, value: u64) -> Result<String, E> {
                Ok(value.to_string())
            }

            fn visit_seq<S: SeqAccess<'de>>(self, list: S) -> Result<String, S::Error> {
                let items = Vec::<String>::deserialize(SeqAccessDeserializer::new(list))?;
                Ok(format!("[{}]", items.join(", ")))
            }
        }

        deserializer.deserialize_any(Either).map(Self)
    }
}

/// The values of the variables in one variant of a case.
#[derive(Clone, Default)]
pub(super) struct Variant<'a>(IndexMap<&'a str, &'a str>);

impl CaseEntry {
    /// Every row of `variants` with every combination of `each`.
    pub fn variants(&self) -> Result<Vec<Variant<'_>>> {
        let mut variants = match &self.variants {
            None => vec![Variant::default()],
            Some(rows) => rows.iter().map(Variant::from_row).collect(),
        };
        ensure!(!variants.is_empty(), "`variants` is empty; add a row or remove the key");
        for (name, values) in &self.each {
            ensure!(!values.is_empty(), "`each` gives {name} no values; add one");
            ensure!(
                variants.iter().all(|variant| !variant.0.contains_key(name.as_str())),
                "both `variants` and `each` set {name}; keep one"
            );
            ensure!(
                variants.len() * values.len() <= MAX_VARIANTS,
                "`each` makes more than the limit of {MAX_VARIANTS} variants; split the case"
            );
            let combined = itertools::iproduct!(&variants, values).map(|(variant, value)| {
                let mut variant = variant.clone();
                variant.0.insert(name, value);
                variant
            });
            variants = combined.collect();
        }
        Ok(variants)
    }
}

impl<'a> Variant<'a> {
    fn from_row(row: &'a Table) -> Self {
        Self(row.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect())
    }

    /// Replaces each `${NAME}` by its value.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut expanded = String::with_capacity(text.len());
        let mut rest = text.trim();
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) =
                after.split_once('}').with_context(|| format!("`{text}` lacks a closing `}}`"))?;
            let value = self.0.get(name).with_context(|| unknown("variable", name, self.0.keys()));
            expanded.extend([before, value?]);
            rest = after;
        }
        Ok(expanded + rest)
    }

    pub fn expand_optional(&self, text: &Option<String>) -> Result<Option<String>> {
        text.as_deref().map(|text| self.expand(text)).transpose()
    }

    pub fn classes(&self, names: &[String]) -> Result<Vec<Class>> {
        ensure!(!names.is_empty(), "`classes` is empty; name one or remove the key");
        names.iter().map(|name| self.expand(name)?.parse()).collect()
    }
}
