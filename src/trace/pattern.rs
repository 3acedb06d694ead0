//! Lists of rules that pick instructions by their text and their bits.

use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use object::{Endian, Endianness};
use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use crate::link::Line;
use crate::toolchain::Target;

/// A rule as runners/instructions.yaml has it.
#[derive(Clone, Deserialize)]
pub struct Entry<T> {
    #[serde(default)]
    text: String,
    /// `0`, `1` or `x` for each bit, the highest first. A space ends a unit that is stored whole.
    bits: Option<String>,
    mode: Option<usize>,
    /// Globs of the targets that it holds for.
    targets: Option<Vec<String>>,
    #[serde(flatten)]
    says: T,
    #[serde(flatten)]
    unknown: IndexMap<String, serde::de::IgnoredAny>,
}

pub struct Patterns<T> {
    texts: RegexSet,
    rules: Vec<Rule<T>>,
}

struct Rule<T> {
    /// For each byte, a mask and a value.
    bits: Option<Vec<(u8, u8)>>,
    mode: Option<usize>,
    says: T,
    /// Few rules are ever asked for their groups.
    regex: OnceLock<Regex>,
}

/// An instruction as its object has it.
pub struct Instruction {
    pub mode: usize,
    pub line: Line,
    /// Whether the patcher changes it, so that its numbers mean nothing.
    pub is_patched: bool,
}

/// The named groups of a rule that matched.
pub struct Groups<'a>(regex::bytes::Captures<'a>);

impl<T: Clone> Patterns<T> {
    pub fn new(
        entries: &[Entry<T>],
        words: &IndexMap<String, String>,
        target: &Target,
    ) -> Result<Self> {
        let (mut texts, mut rules) = (Vec::new(), Vec::new());
        for Entry { text, bits, mode, targets, says, unknown } in entries {
            ensure!(unknown.is_empty(), "a rule has the unknown key {:?}", unknown.keys());
            let mut applies = targets.is_none();
            for glob in targets.iter().flatten() {
                applies |= globset::Glob::new(glob)?.compile_matcher().is_match(&target.name);
            }
            if applies {
                let expand = |text: String, (name, word): (_, &String)| {
                    text.replace(&format!("{{{name}}}"), word)
                };
                texts.push(words.iter().fold(text.clone(), expand));
                let bits = bits.as_ref().map(|bits| masks(bits, target.isa.endian)).transpose()?;
                rules.push(Rule { bits, mode: *mode, says: says.clone(), regex: OnceLock::new() });
            }
        }
        Ok(Self { texts: RegexSetBuilder::new(texts).unicode(false).build()?, rules })
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        Some(&self.rules.get(index)?.says)
    }

    /// The indices of the rules that match.
    pub fn all(&self, instruction: &Instruction) -> impl Iterator<Item = usize> {
        let Instruction { mode, line, .. } = instruction;
        self.texts.matches(line.text.as_bytes()).into_iter().filter(|&index| {
            let rule = &self.rules[index];
            let agree = |bits: &Vec<(u8, u8)>| {
                bits.len() == line.bytes.len()
                    && bits
                        .iter()
                        .zip(&line.bytes)
                        .all(|((mask, value), byte)| byte & mask == *value)
            };
            rule.mode.is_none_or(|it| it == *mode) && rule.bits.as_ref().is_none_or(agree)
        })
    }

    pub fn first(&self, instruction: &Instruction) -> Option<&T> {
        self.get(self.all(instruction).next()?)
    }

    pub fn first_with_groups<'a>(&self, instruction: &'a Instruction) -> Option<(&T, Groups<'a>)> {
        self.all_with_groups(instruction).next()
    }

    pub fn all_with_groups<'a>(
        &self,
        instruction: &'a Instruction,
    ) -> impl Iterator<Item = (&T, Groups<'a>)> {
        self.all(instruction).filter_map(|index| {
            let rule = &self.rules[index];
            let regex = rule.regex.get_or_init(|| {
                let regex = RegexBuilder::new(&self.texts.patterns()[index]).unicode(false).build();
                regex.expect("it was compiled as part of the set")
            });
            Some((&rule.says, Groups(regex.captures(instruction.line.text.as_bytes())?)))
        })
    }
}

impl<'a> Groups<'a> {
    pub fn text(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.0.name(name)?.as_bytes()).ok()
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        let text = self.text(name)?;
        let digits = text.trim_start_matches(['-', '+', ' ']);
        let size = match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => digits.parse(),
        };
        size.ok().map(|size| if text.starts_with('-') { size.wrapping_neg() } else { size } as i64)
    }
}

pub fn masks(bits: &str, endian: Endianness) -> Result<Vec<(u8, u8)>> {
    let mut masks = Vec::new();
    for unit in bits.split(' ') {
        let (unit, start) = (unit.replace('_', ""), masks.len());
        ensure!(unit.len() % 8 == 0 && unit.is_ascii(), "`{bits}` is not whole bytes");
        for byte in (0..unit.len()).step_by(8).map(|at| &unit[at..at + 8]) {
            let [mask, value] = [byte.replace('0', "1"), byte.into()]
                .map(|it| u8::from_str_radix(&it.replace('x', "0"), 2).ok());
            masks.push(mask.zip(value).with_context(|| format!("`{bits}` is not 0, 1 and x"))?);
        }
        if endian.is_little_endian() {
            masks[start..].reverse();
        }
    }
    Ok(masks)
}
