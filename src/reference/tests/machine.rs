//! Arithmetic that takes, at random, every liberty that a correct implementation has.

use crate::case::Type;
use crate::generate::Rng;
use crate::input::Input;
use crate::judge::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    Forward,
    Backward,
    Pairwise,
    Lanes,
    Shuffled,
}

/// Numbers are held as `f64` and rounded to the format after each operation.
#[derive(Debug)]
pub struct Machine {
    pub rng: Rng,
    format: &'static Format,
    /// Keeps excess precision and range, as x87 does, but for a spill now and then.
    extended: bool,
    fused: bool,
    reciprocal: bool,
    order: Order,
    /// Flushes one subnormal in so many; none if 0.
    flushes_one_in: usize,
    bug: &'static str,
}

impl Machine {
    pub fn new(input: &Input, flushes: bool, bug: &'static str, seed: u64) -> Self {
        use Order::*;
        let mut rng = Rng::new(seed);
        let is_double = input.case().operands.iter().any(|operand| operand.element == Type::F64);
        Self {
            format: if is_double { Format::F64 } else { Format::F32 },
            extended: rng.one_in(4),
            fused: rng.one_in(2),
            reciprocal: rng.one_in(2),
            order: rng.pick(&[Forward, Backward, Pairwise, Lanes, Shuffled]),
            flushes_one_in: if flushes { rng.pick(&[1, 2]) } else { 0 },
            bug,
            rng,
        }
    }

    /// Whether this is the planted bug.
    pub fn has(&self, bug: &str) -> bool {
        self.bug == bug
    }

    pub fn flush(&mut self, x: f64) -> f64 {
        let flushes = self.flushes_one_in > 0 && self.format.is_subnormal(x);
        if flushes && self.rng.one_in(self.flushes_one_in) { 0.0f64.copysign(x) } else { x }
    }

    pub fn round(&mut self, x: f64) -> f64 {
        if self.has("loses 8 bits") {
            return f32::from_bits((x as f32).to_bits() & !0xff).into();
        }
        let x = self.flush(x);
        if self.extended && !self.rng.one_in(8) { x } else { self.format.round(x) }
    }

    /// The elements of an operand, integers converted.
    pub fn load(&mut self, input: &Input, operand: &str) -> Vec<f64> {
        let is_float = input.element(operand).is_float();
        let numbers = (0..input.len(operand)).map(|index| input.number(operand, index));
        numbers.map(|x| if is_float { x } else { self.round(x) }).collect()
    }

    fn apply(&mut self, a: f64, b: f64, operation: fn(f64, f64) -> f64) -> f64 {
        let exact = operation(self.flush(a), self.flush(b));
        self.round(exact)
    }

    pub fn add(&mut self, a: f64, b: f64) -> f64 {
        self.apply(a, b, |a, b| a + b)
    }

    pub fn mul(&mut self, a: f64, b: f64) -> f64 {
        self.apply(a, b, |a, b| a * b)
    }

    pub fn div(&mut self, a: f64, b: f64) -> f64 {
        if self.reciprocal {
            let reciprocal = self.apply(1.0, b, |a, b| a / b);
            return self.mul(a, reciprocal);
        }
        self.apply(a, b, |a, b| a / b)
    }

    pub fn mul_add(&mut self, a: f64, b: f64, c: f64) -> f64 {
        if self.fused {
            let exact = self.flush(a).mul_add(self.flush(b), self.flush(c));
            return self.round(exact);
        }
        let product = self.mul(a, b);
        self.add(product, c)
    }

    pub fn less(&mut self, a: f64, b: f64) -> bool {
        self.flush(a) < self.flush(b)
    }

    /// The sum of the products of the pairs.
    pub fn dot(&mut self, terms: impl IntoIterator<Item = [f64; 2]>) -> f64 {
        let mut terms: Vec<_> = terms.into_iter().collect();
        if self.has("drops a term") && terms.len() > 16 && terms.len() % 8 == 7 {
            terms.pop();
        }
        if self.has("swallows NaN") {
            terms.retain(|[a, b]| !(a * b).is_nan());
        }
        if self.has("skips zeros") {
            terms.retain(|&[a, _]| a != 0.0);
        }
        match self.order {
            Order::Backward => terms.reverse(),
            Order::Shuffled => self.rng.shuffle(&mut terms),
            _ => {}
        }
        let lanes = match self.order {
            Order::Pairwise => terms.len().max(1),
            Order::Lanes => 4,
            _ => 1,
        };
        let mut sums = vec![0.0; lanes];
        for (index, [a, b]) in terms.into_iter().enumerate() {
            sums[index % lanes] = self.mul_add(a, b, sums[index % lanes]);
        }
        while sums.len() > 1 {
            let pairs = sums.chunks(2);
            sums =
                pairs.map(|pair| self.add(pair[0], pair.get(1).copied().unwrap_or(0.0))).collect();
        }
        let max = self.format.max;
        if self.has("saturates") { sums[0].clamp(-max, max) } else { sums[0] }
    }
}
