//! How errors spread between zero and their bound.

use serde::{Deserialize, Serialize};

use super::Judgement;

const BUCKETS: usize = 12;

/// What the calls that passed have shown, in a form that adds up in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Errors {
    /// How many elements were held against a bound.
    pub judged: u64,
    /// How many could have been anything.
    pub unjudged: u64,
    /// The largest error as a share of its bound, from 0 to 1.
    pub worst: f64,
    /// The largest share of each call.
    pub histogram: Histogram,
}

impl Errors {
    /// Counts one call.
    #[inline]
    pub fn add(&mut self, judgement: Judgement) {
        self.judged += u64::from(judgement.judged);
        self.unjudged += u64::from(judgement.unjudged);
        if judgement.worst > self.worst {
            self.worst = judgement.worst;
        }
        self.histogram.add(judgement.worst);
    }

    /// Counts some calls, each with so many elements and no error.
    pub fn add_exact(&mut self, calls: usize, elements: usize) {
        self.judged += (calls * elements) as u64;
        self.histogram.0[0] += calls as u64;
    }

    pub fn merge(&mut self, other: &Self) {
        self.judged += other.judged;
        self.unjudged += other.unjudged;
        self.worst = self.worst.max(other.worst);
        self.histogram.merge(&other.histogram);
    }
}

/// Counts of error/bound ratios. Bucket 0 holds exact results and bucket 1 those below 2^-10.
/// Each further bucket is twice as wide as the one before, and the last runs from 1/2 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Histogram(pub [u64; BUCKETS]);

impl Histogram {
    #[inline]
    pub fn add(&mut self, ratio: f64) {
        const LAST: i64 = BUCKETS as i64 - 1;
        let exponent = (ratio.to_bits() >> 52 & 0x7ff) as i64 - 1023;
        let bucket = if ratio == 0.0 { 0 } else { (LAST + 1 + exponent).clamp(1, LAST) };
        self.0[bucket as usize] += 1;
    }

    /// An estimate, which puts each input in the middle of its bucket.
    pub fn mean(&self) -> f64 {
        let middles = std::iter::successors(Some(0.75), |middle| Some(middle / 2.0));
        let inexact = self.0[1..].iter().rev().zip(middles);
        let sum: f64 = inexact.map(|(&count, middle)| count as f64 * middle).sum();
        sum / self.0.iter().map(|&count| count as f64).sum::<f64>().max(1.0)
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}
