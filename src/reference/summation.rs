//! What a sum of products may come to, in any order and with or without fused operations.

use std::borrow::Cow;

use half::f16;
use multiversion::multiversion;

use super::{map_elements, of_call, output};
use crate::case::{Element, Type};
use crate::input::Input;
use crate::judge::{Allowed, AllowedSink, Format};

/// The type that factors are converted to: the output's float type, or an integer as wide or wider.
pub trait Factor: Element + Default {
    const ONE: Self;
    fn convert(element: Type, bits: u64) -> Self;
    fn dot(summation: &Summation, a: &[Self], b: &[Self]) -> Allowed;
}

/// Calls a function that is generic over [`Factor`] with the type that suits the input's output.
macro_rules! with_factor {
    ($function:ident($input:ident $(, $argument:expr)*)) => {
        match $input.element(super::output($input)) {
            crate::case::Type::F16 => $function::<half::f16>($input $(, $argument)*),
            crate::case::Type::F32 => $function::<f32>($input $(, $argument)*),
            crate::case::Type::F64 => $function::<f64>($input $(, $argument)*),
            integer if integer.size() == 8 => $function::<i64>($input $(, $argument)*),
            _ => $function::<i32>($input $(, $argument)*),
        }
    };
}
pub(super) use with_factor;

/// The column of an operand, as factors.
pub struct Factors<'a, F: Clone> {
    column: Cow<'a, [F]>,
    /// How many each call has.
    len: usize,
    /// For an operand of integers, which of them the format cannot hold.
    rounded: Vec<bool>,
    element: Type,
}

impl<'a, F: Factor> Factors<'a, F> {
    #[inline]
    pub fn new(input: &'a Input, operand: usize) -> Self {
        let (element, len) = (input.element(operand), input.len(operand));
        let column = match element == F::TYPE {
            true => Cow::Borrowed(bytemuck::cast_slice(input.bytes(operand))),
            false => Cow::Owned(map_elements(input, operand, F::convert)),
        };
        let rounds = |element: Type, bits| {
            let magnitude = element.integer(bits).unsigned_abs() as u64;
            magnitude >> Format::of(F::TYPE).precision
                >= (magnitude & magnitude.wrapping_neg()).max(1)
        };
        let may_round = !element.is_float() && F::TYPE.is_float();
        let rounded = if may_round { map_elements(input, operand, rounds) } else { Vec::new() };
        Self { column, len, rounded, element }
    }

    #[inline(always)]
    pub fn of_call(&self, call: usize) -> &[F] {
        of_call(&self.column, call, self.len)
    }

    /// Transposes each of the matrices that it is a stack of.
    pub fn transpose(&mut self, rows: usize, columns: usize) {
        if rows <= 1 || columns <= 1 {
            return;
        }
        let mut all = Vec::with_capacity(self.column.len());
        for matrix in self.column.chunks_exact(rows * columns) {
            for column in 0..columns {
                all.extend((0..rows).map(|row| matrix[row * columns + column]));
            }
        }
        self.column = all.into();
    }
}

/// How the sums of one call are formed.
#[derive(Clone, Copy)]
pub struct Summation {
    format: &'static Format,
    /// How often a term may be rounded besides in additions.
    term_roundings: usize,
    /// Some integer is too long for the format.
    inexact_factors: bool,
    /// Factors below this may be taken for zero; 0 if the target does not flush.
    flushable: f64,
    /// What each sum is divided by, at any stage.
    divisor: Option<f64>,
}

impl Summation {
    /// Sums of elements. They are given to [`Self::dot`] as products with one.
    #[inline]
    pub fn of_elements(input: &Input, to: &impl AllowedSink) -> Self {
        let format = Format::of(input.element(output(input)));
        let flushable = if to.flushes_subnormals() { format.min_normal } else { 0.0 };
        Self { format, term_roundings: 0, inexact_factors: false, flushable, divisor: None }
    }

    #[inline]
    pub fn of_products(input: &Input, to: &impl AllowedSink) -> Self {
        Self { term_roundings: 1, ..Self::of_elements(input, to) }
    }

    /// Sums of elements, divided by `count` or multiplied by its rounded reciprocal.
    pub fn of_means(input: &Input, to: &impl AllowedSink, count: usize) -> Self {
        Self { term_roundings: 2, divisor: Some(count as f64), ..Self::of_elements(input, to) }
    }

    /// The same, allowing for factors of these types to be flushed.
    pub fn of<F: Factor>(mut self, operands: &[Factors<F>]) -> Self {
        let floats = operands.iter().filter(|it| it.element.is_float() && self.flushable > 0.0);
        self.flushable =
            floats.map(|it| Format::of(it.element).min_normal).fold(self.flushable, f64::max);
        self
    }

    /// The same, allowing for the integers of one call to be rounded.
    #[inline(always)]
    pub fn in_call<F: Factor>(mut self, operands: &[Factors<F>], call: usize) -> Self {
        for factors in operands.iter().filter(|it| F::TYPE.is_float() && !it.rounded.is_empty()) {
            if of_call(&factors.rounded, call, factors.len).contains(&true) {
                // x87 multiplies by the integer itself, which is one rounding from the factor.
                self.term_roundings += 1;
                self.inexact_factors = true;
            }
        }
        self
    }

    /// What Σ aᵢ·bᵢ may come to.
    #[inline(always)]
    pub fn dot<F: Factor>(&self, a: &[F], b: &[F]) -> Allowed {
        F::dot(self, a, b)
    }

    #[inline(always)]
    fn bound(&self, terms: impl Terms, totals @ Totals { sum, magnitude }: Totals) -> Allowed {
        let roundings = (terms.len() + self.term_roundings).saturating_sub(1);
        let gamma = self.format.gamma(roundings);
        let in_range = magnitude * (1.0 + gamma) <= self.format.max;
        if !in_range && let Some(allowed) = self.out_of_range(terms.clone(), gamma) {
            return allowed;
        }
        if self.is_exact(terms.clone(), totals) {
            return Allowed::exact(sum);
        }
        let mut relative = gamma * magnitude + sum.abs() * f64::EPSILON / 2.0;
        // Twice an f64's underflow, as the reference's own products underflow too.
        let mut absolute = roundings as f64 * self.format.smallest.max(f64::from_bits(2));
        if self.flushable > 0.0 {
            let lost = terms.filter(|term| self.may_vanish(term)).map(|[a, b]| (a * b).abs());
            relative += lost.sum::<f64>() * (1.0 + gamma);
            absolute += 2.0 * roundings as f64 * self.format.min_normal * (1.0 + gamma);
        }
        match self.divisor {
            Some(divisor) => Allowed::near(sum / divisor, relative / divisor + absolute),
            None => Allowed::near(sum, relative + absolute),
        }
    }

    #[inline]
    fn may_vanish(&self, term: &[f64; 2]) -> bool {
        term.iter().any(|&factor| factor != 0.0 && factor.abs() < self.flushable)
    }

    #[inline(always)]
    fn is_exact(&self, mut terms: impl Terms, Totals { sum, magnitude }: Totals) -> bool {
        // Most sums have more bits than the format, which settles it at once.
        let spare_bits = f64::MANTISSA_DIGITS - self.format.precision as u32;
        if sum.to_bits().trailing_zeros() < spare_bits
            || self.inexact_factors
            || self.divisor.is_some()
        {
            return false;
        }
        let grid = Grid::holding(magnitude, self.format, self.flushable > 0.0);
        terms.all(|term| grid.has_product(term) && !self.may_vanish(&term))
    }

    /// The verdict on terms that are not finite or may overflow; `None` if no order overflows.
    #[cold]
    fn out_of_range(&self, terms: impl Terms, gamma: f64) -> Option<Allowed> {
        // Products of two f64s have to be scaled to stay finite.
        let scale = if self.format.element == Type::F64 { libm::scalbn(1.0, -530) } else { 1.0 };
        let (mut special, mut positive, mut negative) = (0.0, 0.0, 0.0);
        let mut flush_matters = false;
        for term @ [a, b] in terms {
            if a.is_finite() && b.is_finite() {
                let scaled = (a * scale) * (b * scale);
                positive += scaled.max(0.0);
                negative -= scaled.min(0.0);
            } else {
                special += a * b;
                flush_matters |= self.may_vanish(&term);
            }
        }
        // The f64 sums above are no better than the code's own, so the error counts twice.
        let (max, slack) = (self.format.max * scale * scale, 2.0 * gamma);
        let [up, down] = [positive, negative].map(|side| side * (1.0 + slack) > max);
        let least = ((positive - negative).abs() - slack * (positive + negative))
            / self.divisor.unwrap_or(1.0);
        let inevitable = least > max * (1.0 + self.format.unit_roundoff);
        let result = match special {
            _ if special.is_nan() => special,
            0.0 if !up && !down => return None,
            0.0 if inevitable && up != down => f64::INFINITY.copysign(positive - negative),
            f64::INFINITY if !down && !flush_matters => special,
            f64::NEG_INFINITY if !up && !flush_matters => special,
            _ => return Some(Allowed::Unjudged),
        };
        Some(Allowed::exact(result))
    }
}

/// The multiples of one power of two, all of which a format holds up to some magnitude. Sums of
/// them that stay within it never round, in any order.
#[derive(Clone, Copy)]
pub struct Grid {
    exponent: i32,
}

impl Grid {
    /// The finest grid that reaches `magnitude`.
    #[inline]
    pub fn holding(magnitude: f64, format: &Format, flushes_subnormals: bool) -> Self {
        let finest = lowest_bit(format.underflow(flushes_subnormals));
        let leading = (magnitude.to_bits() >> 52) as i32 - 1023;
        Self { exponent: finest.max(leading + 1 - format.precision) }
    }

    #[inline]
    pub fn has_product(self, [a, b]: [f64; 2]) -> bool {
        (a == 0.0) | (b == 0.0) | (lowest_bit(a) + lowest_bit(b) >= self.exponent)
    }
}

/// The exponent of the lowest bit that is set in a finite number other than zero.
#[inline]
fn lowest_bit(value: f64) -> i32 {
    let bits = value.abs().to_bits();
    ((bits >> 52) as i32).max(1) - 1075 + (bits | 1 << 52).trailing_zeros() as i32
}

/// The two factors of each term.
trait Terms: ExactSizeIterator<Item = [f64; 2]> + Clone {}
impl<T: ExactSizeIterator<Item = [f64; 2]> + Clone> Terms for T {}

#[inline]
fn terms<F: Copy + Into<f64>>(a: &[F], b: &[F]) -> impl Terms {
    a.iter().zip(b).map(|(&a, &b)| [a.into(), b.into()])
}

/// Σ terms and Σ |terms|, to a higher precision than the factors have.
#[derive(Clone, Copy, Default)]
struct Totals {
    sum: f64,
    magnitude: f64,
}

macro_rules! wrapping_factors {
    ($($integer:ty),*) => {$(
        impl Factor for $integer {
            const ONE: Self = 1;

            #[inline]
            fn convert(element: Type, bits: u64) -> Self {
                element.integer(bits) as Self
            }

            #[inline]
            fn dot(_: &Summation, a: &[Self], b: &[Self]) -> Allowed {
                #[multiversion(targets("x86_64+avx2"))]
                fn dot(a: &[$integer], b: &[$integer]) -> $integer {
                    a.iter().zip(b).fold(0, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b)))
                }
                Allowed::Integer(dot(a, b).into())
            }
        }
    )*};
}
wrapping_factors!(i32, i64);

impl Factor for f16 {
    const ONE: Self = Self::ONE;

    fn convert(element: Type, bits: u64) -> Self {
        Self::from_bits(Type::F16.bits_of_number(element.number(bits)) as u16)
    }

    fn dot(summation: &Summation, a: &[Self], b: &[Self]) -> Allowed {
        let [a, b] = [a, b].map(|factors| factors.iter().map(|it| it.to_f32()).collect::<Vec<_>>());
        f32::dot(summation, &a, &b)
    }
}

impl Factor for f32 {
    const ONE: Self = 1.0;

    #[inline]
    fn convert(element: Type, bits: u64) -> Self {
        let value = element.integer(bits);
        match element {
            Type::F16 => element.number(bits) as f32,
            _ if element.is_signed() => value as i64 as f32,
            _ => value as u64 as f32,
        }
    }

    #[inline(always)]
    fn dot(summation: &Summation, a: &[Self], b: &[Self]) -> Allowed {
        let whole = a.len() / LANES * LANES;
        let mut totals = match whole {
            0 => Totals::default(),
            _ => {
                let [sum, magnitude] =
                    in_lanes(a.as_chunks().0, b.as_chunks().0).map(|it| it.iter().sum());
                Totals { sum, magnitude }
            }
        };
        for [a, b] in terms(&a[whole..], &b[whole..]) {
            totals.sum += a * b;
            totals.magnitude += (a * b).abs();
        }
        summation.bound(terms(a, b), totals)
    }
}

const LANES: usize = 4;

/// The order is fixed, so the totals are the same with and without AVX2.
#[multiversion(targets("x86_64+avx2"))]
fn in_lanes(a: &[[f32; LANES]], b: &[[f32; LANES]]) -> [[f64; LANES]; 2] {
    let (mut sums, mut magnitudes) = ([0.0; LANES], [0.0; LANES]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            let product = f64::from(a[lane]) * f64::from(b[lane]);
            sums[lane] += product;
            magnitudes[lane] += product.abs();
        }
    }
    // Added up in here, the compiler would pair each sum with its magnitude instead of its neighbour.
    [sums, magnitudes]
}

impl Factor for f64 {
    const ONE: Self = 1.0;

    #[inline]
    fn convert(element: Type, bits: u64) -> Self {
        element.number(bits)
    }

    /// Keeps the error of each product and addition, which doubles the precision.
    fn dot(summation: &Summation, a: &[Self], b: &[Self]) -> Allowed {
        let (mut sum, mut errors, mut magnitude) = (0.0, 0.0, 0.0);
        for [a, b] in terms(a, b) {
            let product = a * b;
            let next: f64 = sum + product;
            let added = next - sum;
            errors += a.mul_add(b, -product) + ((sum - (next - added)) + (product - added));
            sum = next;
            magnitude += product.abs();
        }
        summation.bound(terms(a, b), Totals { sum: sum + errors, magnitude })
    }
}
