//! The constants of the float formats that error bounds are made of.

use half::f16;

use crate::case::Type;

/// A binary floating-point format.
#[derive(Debug, PartialEq)]
pub struct Format {
    /// The element type that has this format.
    pub element: Type,
    /// Bits in the significand.
    pub precision: i32,
    /// The largest relative error of one rounding, u.
    pub unit_roundoff: f64,
    /// The smallest subnormal number.
    pub smallest: f64,
    /// The smallest normal number.
    pub min_normal: f64,
    /// The largest finite number.
    pub max: f64,
}

impl Format {
    /// IEEE binary16.
    pub const F16: &Self = &Self {
        element: Type::F16,
        precision: f16::MANTISSA_DIGITS as i32,
        // Most targets round twice: to an f32, then to this.
        unit_roundoff: f16::EPSILON.to_f64_const() / 2.0 * (1.0 + 1.0 / 4096.0),
        smallest: f16::from_bits(1).to_f64_const(),
        min_normal: f16::MIN_POSITIVE.to_f64_const(),
        max: f16::MAX.to_f64_const(),
    };

    /// IEEE binary32.
    pub const F32: &Self = &Self {
        element: Type::F32,
        precision: f32::MANTISSA_DIGITS as i32,
        unit_roundoff: f32::EPSILON as f64 / 2.0,
        smallest: f32::from_bits(1) as f64,
        min_normal: f32::MIN_POSITIVE as f64,
        max: f32::MAX as f64,
    };

    /// IEEE binary64.
    pub const F64: &Self = &Self {
        element: Type::F64,
        precision: f64::MANTISSA_DIGITS as i32,
        // x87 rounds twice: to 64 bits, then to 53.
        unit_roundoff: f64::EPSILON / 2.0 * (1.0 + 1.0 / 1024.0),
        smallest: f64::from_bits(1),
        min_normal: f64::MIN_POSITIVE,
        max: f64::MAX,
    };

    /// The format of a float type. Any other type gets the widest one.
    #[inline]
    pub fn of(element: Type) -> &'static Self {
        match element {
            Type::F16 => Self::F16,
            Type::F32 => Self::F32,
            _ => Self::F64,
        }
    }

    /// γ(k) = k·u / (1 − k·u): the largest relative error of so many roundings in a row.
    #[inline]
    pub fn gamma(&self, roundings: usize) -> f64 {
        let first_order = roundings as f64 * self.unit_roundoff;
        if first_order < 1.0 { first_order / (1.0 - first_order) } else { f64::INFINITY }
    }

    /// The nearest number of this format.
    #[inline]
    pub fn round(&self, value: f64) -> f64 {
        self.element.number(self.element.bits_of_number(value))
    }

    /// The distance between the numbers of this format around a finite value.
    pub fn ulp(&self, value: f64) -> f64 {
        let binade = f64::from_bits(value.abs().max(self.min_normal).to_bits() >> 52 << 52);
        binade / (1u64 << (self.precision - 1)) as f64
    }

    /// Whether the value is below the normal range and not zero.
    #[inline]
    pub fn is_subnormal(&self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.min_normal
    }

    /// The most that one operation loses when its result is below the normal range.
    #[inline]
    pub fn underflow(&self, flushes_subnormals: bool) -> f64 {
        if flushes_subnormals { self.min_normal } else { self.smallest }
    }
}
