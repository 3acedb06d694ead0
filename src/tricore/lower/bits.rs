//! Counting, reversing and rotating bits.

use super::builder::Builder;
use super::integer::Scalar;
use crate::tricore::Result;
use crate::tricore::machine::Word;

impl<'a> Builder<'a> {
    pub fn funnel_shift(
        &mut self,
        left: bool,
        high: &Scalar<'a>,
        low: &Scalar<'a>,
        count: &Scalar<'a>,
    ) -> Result<Scalar<'a>> {
        let bits = high.bits;
        let count = match bits.is_power_of_two() {
            true => self.binary("and", count.low(), bits - 1),
            false => self.divide("urem", count, &Scalar::constant(bits, bits.into()))?.low(),
        };
        let (high, low) = (self.resize(high, 2 * bits, false), self.resize(low, 2 * bits, false));
        let high = self.shift_left(&high, bits.into());
        let joined = self.bitwise("or", &high, &low);
        let count = if left { self.binary("sub", bits.into(), count) } else { count };
        let shifted = self.shift_right(&joined, count, false);
        Ok(self.resize(&shifted, bits, false))
    }

    /// Reverses the order of the groups of `group` bits.
    pub fn reverse(&mut self, x: &Scalar<'a>, group: u32) -> Scalar<'a> {
        let mut result = Scalar::constant(x.bits, 0);
        for index in 0..x.bits / group {
            let (from, to) = (index * group, x.bits - (index + 1) * group);
            let operands = [x.words[from as usize / 32], (from % 32).into(), group.into()];
            let part = self.compute("extr.u", &operands);
            let placed = self.binary("sh", part, to % 32);
            let word = &mut result.words[to as usize / 32];
            *word = self.binary("or", *word, placed);
        }
        result
    }

    pub fn count_ones(&mut self, x: &Scalar<'a>) -> Scalar<'a> {
        let mut total = Word::ZERO;
        for &(mut sums) in &x.words {
            // Adds neighbouring groups of 1, 2, 4, 8 and 16 bits.
            for group in [1u32, 2, 4, 8, 16] {
                let mask = u32::MAX / ((1 << group) + 1);
                let shifted = self.binary("sh", sums, group.wrapping_neg());
                let (even, odd) =
                    (self.binary("and", sums, mask), self.binary("and", shifted, mask));
                sums = self.binary("add", even, odd);
            }
            total = self.binary("add", total, sums);
        }
        Scalar::new(x.bits, [total])
    }

    pub fn leading_zeros(&mut self, x: &Scalar<'a>) -> Scalar<'a> {
        let mut count = x.bits.into();
        for (index, &word) in (1..).zip(&x.words) {
            let in_word = self.compute("clz", &[word]);
            let in_all = self.binary("add", in_word, x.bits.wrapping_sub(32 * index));
            count = self.choose(word, in_all, count);
        }
        Scalar::new(x.bits, [count])
    }
}
