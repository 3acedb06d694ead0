//! The registers and the traps of a CPU, as runners/conventions.yaml lists them.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::names::unknown;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    caller: String,
    registers: IndexMap<String, String>,
    state: String,
    #[serde(default)]
    board_traps: Vec<Trap>,
}

/// The meaning of a trap as the agent reports it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trap {
    pub cause: u64,
    pub detail: Option<u64>,
    pub means: String,
    #[serde(default)]
    pub has_address: bool,
}

#[derive(Clone, Debug)]
pub struct Register {
    pub name: String,
    /// Picks the instructions that load and store it.
    pub bank: String,
    /// Its place in a record of all registers. The control state comes first there.
    pub bytes: Range<usize>,
}

/// A bit for each of an architecture's registers.
pub type RegisterSet = u128;

pub struct Architecture {
    /// The assembly file of the checked call, under runners/.
    pub caller: String,
    /// Control state that a call must leave as it found it.
    pub state: Vec<Register>,
    pub registers: Vec<Register>,
    pub traps: Vec<Trap>,
    pub word: usize,
}

impl Architecture {
    /// `signals` are the traps under qemu-user.
    pub(super) fn new(it: &Description, word: usize, signals: Option<&[Trap]>) -> Result<Self> {
        let mut end: usize = 0;
        let mut parse = |bank: &str, item: &str| {
            let (name, size) = match item.split_once(':') {
                Some((name, size)) => (name, size.parse().context("bad register size")?),
                None => (item, word),
            };
            end = end.next_multiple_of(size) + size;
            Ok(Register { name: name.into(), bank: bank.into(), bytes: end - size..end })
        };
        let state = it.state.split_whitespace().map(|item| parse("", item));
        let state = state.collect::<Result<_>>()?;
        let banks = it.registers.iter();
        let items =
            banks.flat_map(|(bank, list)| list.split_whitespace().map(move |it| (bank, it)));
        let registers: Vec<_> = items.map(|(bank, it)| parse(bank, it)).collect::<Result<_>>()?;
        ensure!((1..=RegisterSet::BITS as usize).contains(&registers.len()), "too many registers");
        let traps = signals.unwrap_or(&it.board_traps).to_vec();
        Ok(Self { caller: it.caller.clone(), state, registers, traps, word })
    }

    /// The bytes in a record of the control state alone.
    pub fn state_size(&self) -> usize {
        self.state.last().map_or(0, |last| last.bytes.end)
    }

    /// The bytes in a record of all registers.
    pub fn size(&self) -> usize {
        self.registers.last().map_or(0, |last| last.bytes.end)
    }

    pub fn register(&self, name: &str) -> Result<&Register> {
        let found = self.registers.iter().find(|register| register.name == name);
        found.with_context(|| unknown("register", name, self.registers.iter().map(|it| &it.name)))
    }

    /// The registers that share bytes with this part of a record.
    pub fn covering(&self, bytes: &Range<usize>) -> RegisterSet {
        let overlaps = |it: &Register| it.bytes.start < bytes.end && bytes.start < it.bytes.end;
        let bits = self.registers.iter().enumerate().filter(|(_, it)| overlaps(it));
        bits.fold(0, |set, (index, _)| set | 1 << index)
    }

    /// The registers of a list with spaces between their names.
    pub fn set(&self, names: &str) -> Result<RegisterSet> {
        let mut names = names.split_whitespace();
        names.try_fold(0, |set, name| Ok(set | self.covering(&self.register(name)?.bytes)))
    }

    pub fn members(&self, set: RegisterSet) -> impl Iterator<Item = &Register> + Clone {
        let all = self.registers.iter().enumerate();
        all.filter(move |(index, _)| set >> index & 1 == 1).map(|(_, register)| register)
    }
}
