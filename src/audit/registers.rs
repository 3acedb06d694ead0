//! The names of an instruction set's registers, and which of them overlap.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;

/// The smallest part of a register that has a name, by its number.
pub type Cell = usize;

/// Registers that are numbered alike.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bank {
    count: usize,
    /// `{i}` is a cell's number. With `{half}`, `{even}` or `{quarter}`, several cells share a name.
    names: String,
    /// Each gives further names, from the first cell on.
    #[serde(default)]
    rows: Vec<String>,
    #[serde(default)]
    aliases: IndexMap<String, usize>,
}

pub struct Registers {
    cells: FxHashMap<String, Vec<Cell>>,
    banks: Vec<Range<Cell>>,
}

impl Registers {
    pub fn new(banks: &[Bank]) -> Self {
        let (mut cells, mut first) = (FxHashMap::<_, Vec<_>>::default(), 0);
        let mut ranges = vec![];
        for Bank { count, names, rows, aliases } in banks {
            let mut add = |name: &str, i| cells.entry(name.into()).or_default().push(first + i);
            for i in 0..*count {
                let numbers =
                    [("{i}", i), ("{half}", i / 2), ("{even}", i & !1), ("{quarter}", i / 4)];
                let fill = |names: String, (word, number): (&str, usize)| {
                    names.replace(word, &number.to_string())
                };
                numbers.into_iter().fold(names.clone(), fill).split(' ').for_each(|it| add(it, i));
            }
            rows.iter().flat_map(|row| row.split(' ').zip(0..)).for_each(|(name, i)| add(name, i));
            aliases.iter().for_each(|(name, &i)| add(name, i));
            ranges.push(first..first + count);
            first += count;
        }
        Self { cells, banks: ranges }
    }

    /// Of a register as a user may write it: in capitals, and with or without the assembler's sign.
    pub fn named(&self, name: &str) -> Option<&[Cell]> {
        let name = name.trim_start_matches(['%', '$']).to_lowercase();
        ["", "%", "$"].iter().find_map(|sign| Some(&**self.cells.get(&format!("{sign}{name}"))?))
    }

    /// From `first` up to `last`, which may wrap around the end of their bank.
    pub fn between(&self, first: Cell, last: Cell) -> impl Iterator<Item = Cell> {
        let bank =
            self.banks.iter().find(|bank| bank.contains(&first)).cloned().unwrap_or_default();
        (first..bank.end).chain(bank.start..first).take_while(move |&cell| cell != last)
    }

    /// Of all the registers in a piece of disassembly.
    pub fn in_text<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Cell> + 'a {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"%$".contains(it));
        words.filter_map(|word| self.cells.get(word)).flatten().copied()
    }
}
