//! The values that rules are made of, each checked as it is read.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use globset::{Glob, GlobSet};
use itertools::Itertools;
use semver::{Version, VersionReq};
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

/// A list that is never empty, and may be written as its only item.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OneOrMany<T>(Vec<T>);

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: fmt::Display> fmt::Display for OneOrMany<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.0[..] {
            [one] => one.fmt(formatter),
            many => write!(formatter, "[{}]", many.iter().format(", ")),
        }
    }
}

// An untagged enum would do, but it hides the item's own error.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a name, or a list of one or more names")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::<E>::new(text))?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                let items = Vec::deserialize(SeqAccessDeserializer::new(items))?;
                if items.is_empty() { Err(de::Error::invalid_length(0, &self)) } else { Ok(items) }
            }
        }

        deserializer.deserialize_any(Items(PhantomData)).map(Self)
    }
}

/// Glob patterns; a name matches when any of them does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "OneOrMany<String>", into = "OneOrMany<String>")]
pub struct Globs {
    patterns: OneOrMany<String>,
    set: GlobSet,
}

impl Globs {
    pub fn any() -> Self {
        OneOrMany(vec!["*".into()]).try_into().expect("* is a glob")
    }

    pub fn matches(&self, name: &str) -> bool {
        self.set.is_match(name)
    }
}

impl TryFrom<OneOrMany<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: OneOrMany<String>) -> Result<Self, Self::Error> {
        let globs: Vec<Glob> = patterns.iter().map(|pattern| Glob::new(pattern)).try_collect()?;
        Ok(Self { patterns, set: GlobSet::new(globs)? })
    }
}

impl From<Globs> for OneOrMany<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl fmt::Display for Globs {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.patterns.fmt(formatter)
    }
}

/// Why a rule exists. Never blank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Option<String>")]
pub struct Reason(String);

impl TryFrom<Option<String>> for Reason {
    type Error = &'static str;

    fn try_from(text: Option<String>) -> Result<Self, Self::Error> {
        match text.unwrap_or_default().trim() {
            "" => Err("the rule has no `reason`; say why it is needed"),
            reason => Ok(Self(reason.into())),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Versions of a tool, such as `>=16, <19`. A bare `7.2` means every 7.2.x.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct VersionRange(VersionReq);

impl VersionRange {
    /// Tests the version in a tool's own words, such as "Debian clang version 19.1.7 (3)".
    pub fn contains(&self, text: &str) -> bool {
        version_in(text).is_some_and(|version| self.0.matches(&version))
    }
}

impl TryFrom<String> for VersionRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // Cargo's reading of a bare 7.2, which includes 7.3, would surprise here.
        let bare = text.starts_with(|first: char| first.is_ascii_digit());
        VersionReq::parse(&format!("{}{text}", if bare { "=" } else { "" }))
            .map(Self)
            .map_err(|error| format!("`{text}` is no version range like \">=16, <19\": {error}"))
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The first dotted number outside brackets, where vendors put numbers of their own.
pub fn version_in(text: &str) -> Option<Version> {
    let mut depth = 0;
    let words = text.split(|c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth > 0 || !(c.is_ascii_digit() || c == '.')
    });
    let mut numbers = words.filter(|word| word.contains('.')).chain([text]);
    numbers.find_map(|word| {
        let mut parts = word.split('.').map(|part| part.parse().ok());
        let major = parts.next()??;
        let mut next = || parts.next().flatten().unwrap_or(0);
        Some(Version::new(major, next(), next()))
    })
}
