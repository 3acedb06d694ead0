//! Integer arithmetic of any width.

use super::builder::Builder;
use crate::tricore::machine::{Action, Word};
use crate::tricore::{Error, Result};

/// An integer, a pointer or a float's encoding: low word first, with zeros above the top bit.
#[derive(Clone)]
pub struct Scalar<'a> {
    pub bits: u32,
    pub words: Vec<Word<'a>>,
}

impl<'a> Scalar<'a> {
    /// Zero-extends `words`, or drops whole words.
    pub fn new(bits: u32, words: impl IntoIterator<Item = Word<'a>>) -> Self {
        let padded = words.into_iter().chain(std::iter::repeat(Word::ZERO));
        Self { bits, words: padded.take(bits.div_ceil(32) as usize).collect() }
    }

    pub fn constant(bits: u32, value: u128) -> Self {
        let value = value & u128::MAX >> 128u32.saturating_sub(bits);
        Self::new(bits, (0..4).map(|index| ((value >> (32 * index)) as u32).into()))
    }

    pub fn low(&self) -> Word<'a> {
        self.words[0]
    }
}

impl<'a> From<Word<'a>> for Scalar<'a> {
    fn from(word: Word<'a>) -> Self {
        Self::new(32, [word])
    }
}

impl<'a> Builder<'a> {
    /// Extends the top word from the scalar's top bit, with `extr` or `extr.u`.
    fn extend_top(&mut self, mut value: Scalar<'a>, mnemonic: &'static str) -> Scalar<'a> {
        let used = value.bits % 32;
        if let Some(top) = value.words.last_mut().filter(|top| used != 0 && **top != Word::ZERO) {
            *top = self.compute(mnemonic, &[*top, Word::ZERO, used.into()]);
        }
        value
    }

    /// Keeps the low `bits` of `words`.
    pub fn wrap(&mut self, bits: u32, words: impl IntoIterator<Item = Word<'a>>) -> Scalar<'a> {
        self.extend_top(Scalar::new(bits, words), "extr.u")
    }

    /// The value in whole words.
    pub fn extended(&mut self, value: &Scalar<'a>, signed: bool) -> Vec<Word<'a>> {
        if signed { self.extend_top(value.clone(), "extr").words } else { value.words.clone() }
    }

    /// The word that continues `extended` words upwards.
    fn fill(&mut self, words: &[Word<'a>], signed: bool) -> Word<'a> {
        if signed {
            self.binary("sha", words[words.len() - 1], 31u32.wrapping_neg())
        } else {
            Word::ZERO
        }
    }

    pub fn resize(&mut self, value: &Scalar<'a>, bits: u32, signed: bool) -> Scalar<'a> {
        if bits == value.bits || bits > value.bits && !signed {
            return Scalar::new(bits, value.words.clone());
        }
        let words = self.extended(value, signed);
        let fill = self.fill(&words, signed);
        self.wrap(bits, words.into_iter().chain(std::iter::repeat(fill)))
    }

    pub fn bitwise(
        &mut self,
        mnemonic: &'static str,
        left: &Scalar<'a>,
        right: &Scalar<'a>,
    ) -> Scalar<'a> {
        let pairs = left.words.iter().zip(&right.words);
        Scalar::new(left.bits, pairs.map(|(left, right)| self.binary(mnemonic, *left, *right)))
    }

    pub fn select(
        &mut self,
        flag: Word<'a>,
        then: &Scalar<'a>,
        otherwise: &Scalar<'a>,
    ) -> Scalar<'a> {
        let pairs = then.words.iter().zip(&otherwise.words);
        Scalar::new(then.bits, pairs.map(|(then, otherwise)| self.choose(flag, *then, *otherwise)))
    }

    /// `mnemonic` is `add` or `sub`.
    pub fn sum(
        &mut self,
        mnemonic: &'static str,
        left: &Scalar<'a>,
        right: &Scalar<'a>,
    ) -> Scalar<'a> {
        let mut carry = Word::ZERO;
        let mut words = Vec::new();
        for (&left, &right) in left.words.iter().zip(&right.words) {
            let mut word = left;
            for term in [right, std::mem::replace(&mut carry, Word::ZERO)] {
                let before = word;
                word = self.binary(mnemonic, before, term);
                let wrapped =
                    self.binary("lt.u", if mnemonic == "add" { word } else { before }, term);
                carry = self.binary("or", carry, wrapped);
            }
            words.push(word);
        }
        self.wrap(left.bits, words)
    }

    pub fn product(&mut self, left: &Scalar<'a>, right: &Scalar<'a>) -> Scalar<'a> {
        let mut total = Scalar::constant(left.bits, 0);
        for (i, &left_word) in left.words.iter().enumerate() {
            for (j, &right_word) in right.words.iter().enumerate() {
                let low = self.binary("mul", left_word, right_word);
                if low != Word::ZERO && i + j < left.words.len() {
                    let high = Action::Pair { mnemonic: "mul.u", half: 1 };
                    let high = self.produce(high, &[left_word, right_word]);
                    let words = std::iter::repeat_n(Word::ZERO, i + j).chain([low, high]);
                    total = self.sum("add", &total, &Scalar::new(left.bits, words));
                }
            }
        }
        total
    }

    /// `opcode` is `udiv`, `sdiv`, `urem` or `srem`.
    pub fn divide(
        &mut self,
        opcode: &str,
        left: &Scalar<'a>,
        right: &Scalar<'a>,
    ) -> Result<Scalar<'a>> {
        if left.bits > 32 {
            return Err(Error::unsupported(format_args!("{}-bit division", left.bits)));
        }
        let signed = opcode.starts_with('s');
        let operands = [self.extended(left, signed)[0], self.extended(right, signed)[0]];
        let mnemonic = if signed { "div" } else { "div.u" };
        let word = self
            .produce(Action::Pair { mnemonic, half: opcode.ends_with("rem").into() }, &operands);
        Ok(self.wrap(left.bits, [word]))
    }

    /// Moves whole words by `count / 32` places towards the start, and returns `count % 32`.
    fn shift_words(&mut self, words: &mut [Word<'a>], fill: Word<'a>, count: Word<'a>) -> Word<'a> {
        let length = words.len();
        for places in (0..).map(|power| 1 << power).take_while(|&places| places < length) {
            let moves = self.binary("and", count, 32 * places as u32);
            for index in 0..length {
                let moved = words.get(index + places).copied().unwrap_or(fill);
                words[index] = self.choose(moves, moved, words[index]);
            }
        }
        if length == 1 { count } else { self.binary("and", count, 31) }
    }

    // `sh` and `sha` shift left by up to 31, or right by up to 32 for a negative count.
    pub fn shift_left(&mut self, value: &Scalar<'a>, count: Word<'a>) -> Scalar<'a> {
        let mut words: Vec<_> = value.words.iter().rev().copied().collect();
        let count = self.shift_words(&mut words, Word::ZERO, count);
        let carried_count = self.binary("sub", count, 32);
        for index in 0..words.len() {
            let own = self.binary("sh", words[index], count);
            let below = words.get(index + 1).copied().unwrap_or(Word::ZERO);
            let carried = self.binary("sh", below, carried_count);
            words[index] = self.binary("or", own, carried);
        }
        self.wrap(value.bits, words.into_iter().rev())
    }

    pub fn shift_right(&mut self, value: &Scalar<'a>, count: Word<'a>, signed: bool) -> Scalar<'a> {
        let mut words = self.extended(value, signed);
        let fill = self.fill(&words, signed);
        let count = self.shift_words(&mut words, fill, count);
        let own_count = self.binary("sub", Word::ZERO, count);
        let carried_count = self.binary("sub", 31.into(), count);
        for index in 0..words.len() {
            let above = words.get(index + 1).copied();
            let mnemonic = if signed && above.is_none() { "sha" } else { "sh" };
            let own = self.binary(mnemonic, words[index], own_count);
            let doubled = self.binary("sh", above.unwrap_or(Word::ZERO), 1);
            let carried = self.binary("sh", doubled, carried_count);
            words[index] = self.binary("or", own, carried);
        }
        self.wrap(value.bits, words)
    }

    /// An `icmp`, as 0 or 1.
    pub fn compare(
        &mut self,
        predicate: &str,
        left: &Scalar<'a>,
        right: &Scalar<'a>,
    ) -> Result<Word<'a>> {
        let (signed_test, unsigned_test, left, right) = match predicate {
            "eq" => ("eq", "eq", left, right),
            "ne" => ("ne", "ne", left, right),
            "slt" | "ult" => ("lt", "lt.u", left, right),
            "sge" | "uge" => ("ge", "ge.u", left, right),
            "sgt" | "ugt" => ("lt", "lt.u", right, left),
            "sle" | "ule" => ("ge", "ge.u", right, left),
            _ => return Err(Error::expected("an integer comparison", predicate)),
        };
        let signed = predicate.starts_with('s');
        let (left, right) = (self.extended(left, signed), self.extended(right, signed));
        let mut result = Word::ZERO;
        for (index, (&left_word, &right_word)) in left.iter().zip(&right).enumerate() {
            let test = if signed && index + 1 == left.len() { signed_test } else { unsigned_test };
            let here = self.binary(test, left_word, right_word);
            let decides =
                if index == 0 { 1.into() } else { self.binary("ne", left_word, right_word) };
            result = self.choose(decides, here, result);
        }
        Ok(result)
    }

    pub fn arithmetic(
        &mut self,
        opcode: &str,
        left: &Scalar<'a>,
        right: &Scalar<'a>,
    ) -> Result<Scalar<'a>> {
        Ok(match opcode {
            "add" => self.sum("add", left, right),
            "sub" => self.sum("sub", left, right),
            "mul" => self.product(left, right),
            "and" => self.bitwise("and", left, right),
            "or" => self.bitwise("or", left, right),
            "xor" => self.bitwise("xor", left, right),
            "shl" => self.shift_left(left, right.low()),
            "lshr" | "ashr" => self.shift_right(left, right.low(), opcode == "ashr"),
            "udiv" | "sdiv" | "urem" | "srem" => self.divide(opcode, left, right)?,
            _ => return Err(Error::expected("an integer operation", opcode)),
        })
    }
}
