//! A small, fast source of randomness whose sequence never changes between versions.

use std::ops::RangeInclusive;

/// The random numbers of one input (the wyrand generator).
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// The same seed always gives the same numbers.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0xa076_1d64_78bd_642f);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0xe703_7ed1_a0b4_28db);
        (product >> 64) as u64 ^ product as u64
    }

    /// An index below `count`, or 0 if `count` is 0.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// An integer in the range.
    #[inline]
    pub fn integer(&mut self, range: RangeInclusive<i64>) -> i64 {
        let count = u128::from(range.end().abs_diff(*range.start())) + 1;
        range.start().wrapping_add(((u128::from(self.bits()) * count) >> 64) as i64)
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub(crate) fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as i64 as f64 / (1u64 << 53) as f64
    }

    /// A number spread evenly between `low` and `high`.
    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        let share = self.unit();
        low * (1.0 - share) + high * share
    }

    /// True once in `count` times.
    #[inline]
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// 1 or −1.
    #[inline]
    pub(crate) fn sign(&mut self) -> f64 {
        f64::from_bits(1f64.to_bits() | self.bits() & 1 << 63)
    }

    /// One of the choices, of which there must be some.
    #[inline]
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
