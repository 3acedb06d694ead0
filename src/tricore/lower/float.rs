//! Comparisons and sign operations on floats.

use super::builder::Builder;
use crate::tricore::machine::Word;
use crate::tricore::{Error, Result};

pub const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7f80_0000;
const QUIET_NAN: u32 = 0x7fc0_0000;
const SMALLEST_NORMAL: u32 = 0x0080_0000;

// The bits of `cmp.f`'s result.
const LESS: u32 = 1;
const EQUAL: u32 = 2;
const GREATER: u32 = 4;
const UNORDERED: u32 = 8;

impl<'a> Builder<'a> {
    /// An `fcmp`, as 0 or 1.
    pub fn compare_floats(
        &mut self,
        predicate: &str,
        left: Word<'a>,
        right: Word<'a>,
    ) -> Result<Word<'a>> {
        let ordered = match predicate {
            "false" | "uno" => 0,
            "oeq" | "ueq" => EQUAL,
            "olt" | "ult" => LESS,
            "ole" | "ule" => LESS | EQUAL,
            "ogt" | "ugt" => GREATER,
            "oge" | "uge" => GREATER | EQUAL,
            "one" | "une" => LESS | GREATER,
            "ord" | "true" => LESS | EQUAL | GREATER,
            _ => return Err(Error::expected("a float comparison", predicate)),
        };
        let unordered =
            if predicate.starts_with('u') || predicate == "true" { UNORDERED } else { 0 };
        let outcome = self.compute("cmp.f", &[left, right]);
        let accepted = self.binary("and", outcome, ordered | unordered);
        Ok(self.binary("ne", accepted, 0))
    }

    /// `left` if it compares so with `right`, or if `right` is a NaN.
    pub fn extreme_number(
        &mut self,
        predicate: &str,
        left: Word<'a>,
        right: Word<'a>,
    ) -> Result<Word<'a>> {
        let wins = self.compare_floats(predicate, left, right)?;
        let is_alone = self.compare_floats("uno", right, right)?;
        let flag = self.binary("or", wins, is_alone);
        Ok(self.choose(flag, left, right))
    }

    pub fn copy_sign(&mut self, magnitude: Word<'a>, sign: Word<'a>) -> Word<'a> {
        let magnitude = self.binary("and", magnitude, !SIGN);
        let sign = self.binary("and", sign, SIGN);
        self.binary("or", magnitude, sign)
    }

    /// `llvm.is.fpclass`: each bit of `classes` stands for one range of encodings.
    pub fn is_in_classes(&mut self, value: Word<'a>, classes: u32) -> Word<'a> {
        let magnitude = self.binary("and", value, !SIGN);
        let nans = [INFINITY + 1..QUIET_NAN, QUIET_NAN..SIGN].map(|range| (magnitude, range));
        let positive =
            [0..1, 1..SMALLEST_NORMAL, SMALLEST_NORMAL..INFINITY, INFINITY..INFINITY + 1];
        let negative = positive.iter().rev().map(|range| range.start | SIGN..range.end | SIGN);
        let numbers = negative.chain(positive.clone()).map(|range| (value, range));
        let mut found = Word::ZERO;
        for (bit, (tested, range)) in nans.into_iter().chain(numbers).enumerate() {
            if classes >> bit & 1 == 1 {
                let distance = self.binary("sub", tested, range.start);
                let inside = self.binary("lt.u", distance, range.end - range.start);
                found = self.binary("or", found, inside);
            }
        }
        found
    }
}
