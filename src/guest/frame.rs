//! The record through which registers pass into and out of a checked call.

use std::ops::Range;

use anyhow::{Context, Result};

/// The words at the start of every frame, as runners/common.inc orders them.
#[derive(Clone, Copy)]
pub enum Word {
    Entry,
    /// The stack pointer: to call with, and then after the return.
    Stack,
    /// The size of a float result, which x87 code leaves on its register stack.
    FloatResult,
    /// Tells which continuation was reached first; zero for none.
    Tag,
    ContinuedSp,
    ContinuedRa,
}

const HEADER_WORDS: usize = 6;

#[derive(Clone, Debug)]
pub struct Register {
    pub name: String,
    /// Its place in the frame.
    pub bytes: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    word: usize,
    preserved: Range<usize>,
    /// Argument and result registers.
    pub volatile: Vec<Register>,
    /// Callee-saved registers, which enter each call holding sentinels.
    pub saved: Vec<Register>,
    /// Control state that a call must leave as it found it.
    pub state: Vec<Register>,
}

impl Frame {
    /// Each list holds `name` or `name:bytes`, separated by spaces.
    pub fn new(word: usize, volatile: &str, saved: &str, state: &str) -> Result<Self> {
        let mut end = HEADER_WORDS * word;
        let mut parse = |list: &str| -> Result<Vec<Register>> {
            let register = |item: &str| {
                let (name, size) = match item.split_once(':') {
                    Some((name, size)) => (name, size.parse().context("bad register size")?),
                    None => (item, word),
                };
                end += size;
                Ok(Register { name: name.replace('_', " "), bytes: end - size..end })
            };
            list.split_whitespace().map(register).collect()
        };
        let (volatile, saved, state) = (parse(volatile)?, parse(saved)?, parse(state)?);
        let preserved = volatile.last().context("`volatile` is empty")?.bytes.end..end;
        Ok(Self { word, preserved, volatile, saved, state })
    }

    #[inline]
    pub fn offset(&self, word: Word) -> u64 {
        (word as usize * self.word) as u64
    }

    /// The saved registers and the state: all that must come back the same from every call.
    #[inline]
    pub fn preserved(&self) -> Range<usize> {
        self.preserved.clone()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.preserved.end
    }

    pub fn volatile(&self, name: &str) -> Result<&Register> {
        let found = self.volatile.iter().find(|register| register.name == name);
        found.with_context(|| format!("register {name} is not in the `volatile` list"))
    }
}
