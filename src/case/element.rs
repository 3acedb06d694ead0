//! The types of operands' elements, and how their bits map to numbers.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use half::f16;

use super::parse_integer;
use crate::names::unknown;

/// The type of one element of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Type {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    F16,
    /// An address, or a struct: what only the target knows the size of.
    Pointer,
}

/// A Rust type that an operand's elements can have.
pub trait Element: bytemuck::Pod + PartialOrd + fmt::Debug {
    /// The matching [`Type`].
    const TYPE: Type;
}

macro_rules! elements {
    ($($rust:ident => $variant:ident),*) => {
        $(impl Element for $rust { const TYPE: Type = Type::$variant; })*
        const NAMES: &[(&str, Type)] = &[$((stringify!($rust), Type::$variant)),*];
    };
}
elements!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64,
    u64 => U64, f16 => F16, f32 => F32, f64 => F64);

const C_NAMES: &[(&str, Type)] = &[("int", Type::I32), ("float", Type::F32), ("double", Type::F64)];

/// As [`Type::specialise`], with a name for the unsigned integer that is as wide as the type.
macro_rules! with_words {
    ($of:expr, |$element:ident, $word:ident| $body:block) => {
        with_words!($of, $element, $word, $body, 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    ($of:expr, $element:ident, $word:ident, $body:block, $($size:pat => $unsigned:ty),*) => {
        $of.specialise(#[inline(always)] |$element| match $element.size() {
            $($size => {
                type $word = $unsigned;
                $body
            })*
        })
    };
}

/// Methods that take or give `bits` hold an element's bits in the low end of a `u64`.
impl Type {
    /// Bytes per element. A pointer has none on the host: its size is the target's.
    #[inline(always)]
    pub(crate) const fn size(self) -> usize {
        match self {
            Self::Pointer => 0,
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Calls `work` with this type, as a constant if it is one of the commonest. Loops in a `work`
    /// that is inlined are then compiled for that type, and vectorise.
    #[inline(always)]
    pub(crate) fn specialise<R>(self, work: impl FnOnce(Self) -> R) -> R {
        match self {
            Self::F32 => work(Self::F32),
            Self::I32 => work(Self::I32),
            Self::F64 => work(Self::F64),
            _ => work(self),
        }
    }

    /// Whether this is `f16`, `f32` or `f64`.
    #[inline(always)]
    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer type.
    #[inline(always)]
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// All the bits of an element, set.
    #[inline(always)]
    pub(crate) const fn mask(self) -> u64 {
        ((1u128 << (8 * self.size())) - 1) as u64
    }

    #[inline(always)]
    pub(crate) const fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    #[inline(always)]
    pub(crate) fn is_nan(self, bits: u64) -> bool {
        match self {
            Self::F16 => f16::from_bits(bits as u16).is_nan(),
            Self::F32 => f32::from_bits(bits as u32).is_nan(),
            Self::F64 => f64::from_bits(bits).is_nan(),
            _ => false,
        }
    }

    /// How many bits of a float lie below its exponent.
    #[inline(always)]
    pub(crate) const fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => f16::MANTISSA_DIGITS - 1,
            Self::F32 => f32::MANTISSA_DIGITS - 1,
            _ => f64::MANTISSA_DIGITS - 1,
        }
    }

    /// The exponent of a float type's largest values, which is also its bias.
    #[inline(always)]
    pub(crate) const fn max_exponent(self) -> i64 {
        (match self {
            Self::F16 => f16::MAX_EXP,
            Self::F32 => f32::MAX_EXP,
            _ => f64::MAX_EXP,
        } - 1) as i64
    }

    /// The values of an integer type.
    #[inline(always)]
    pub(crate) fn integers(self) -> RangeInclusive<i128> {
        let lowest = if self.is_signed() { -i128::from(self.sign_bit()) } else { 0 };
        lowest..=lowest + i128::from(self.mask())
    }

    /// The value of an element as an integer. A float is rounded towards zero.
    #[inline(always)]
    pub(crate) fn integer(self, bits: u64) -> i128 {
        match self {
            Self::F16 | Self::F32 | Self::F64 => self.number(bits) as i128,
            _ if self.is_signed() => {
                i128::from(bits ^ self.sign_bit()) - i128::from(self.sign_bit())
            }
            _ => bits.into(),
        }
    }

    /// The value of an element, exact but for integers past 2⁵³.
    #[inline(always)]
    pub(crate) fn number(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64_const(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            Self::U64 => bits as f64,
            _ => self.integer(bits) as i64 as f64,
        }
    }

    /// The bits of an integer: wrapped to an integer type, rounded to a float type.
    #[inline(always)]
    pub(crate) fn bits_of_integer(self, value: i128) -> u64 {
        match self {
            Self::F16 => nearest_half(wide_to_floats(value).1),
            // Conversions from 128 bits are slow, and seldom needed.
            Self::F32 => i64::try_from(value)
                .map_or_else(|_| wide_to_floats(value).0, |it| it as f32)
                .to_bits()
                .into(),
            Self::F64 => i64::try_from(value)
                .map_or_else(|_| wide_to_floats(value).1, |it| it as f64)
                .to_bits(),
            _ => value as u64 & self.mask(),
        }
    }

    /// The bits of a number: rounded to a float type, truncated and saturated to an integer type.
    #[inline(always)]
    pub(crate) fn bits_of_number(self, value: f64) -> u64 {
        match self {
            Self::F16 => nearest_half(value),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            Self::U64 => value as u64,
            _ => self.saturated((value as i64).into()),
        }
    }

    /// The bits of the value of this integer type that is nearest to `value`.
    #[inline(always)]
    pub(crate) fn saturated(self, value: i128) -> u64 {
        self.bits_of_integer(value.clamp(*self.integers().start(), *self.integers().end()))
    }

    /// A number that sorts as the element does and steps by 1 from each value to the next.
    /// −0 comes just before +0, and NaNs lie beyond the infinities.
    #[inline(always)]
    pub(crate) fn ordinal(self, bits: u64) -> i128 {
        match self.is_float() {
            true if bits & self.sign_bit() != 0 => -1 - i128::from(bits ^ self.sign_bit()),
            true => bits.into(),
            false => self.integer(bits),
        }
    }

    /// The inverse of [`Type::ordinal`]. It stops at the infinities and at the ends of integer types.
    #[inline(always)]
    pub(crate) fn bits_of_ordinal(self, ordinal: i128) -> u64 {
        if !self.is_float() {
            return self.saturated(ordinal);
        }
        let (sign, magnitude) =
            if ordinal < 0 { (self.sign_bit(), !ordinal) } else { (0, ordinal) };
        sign | magnitude.min(self.bits_of_number(f64::INFINITY).into()) as u64
    }

    /// Reads an element from its native-endian bytes.
    #[inline(always)]
    pub(crate) fn read(self, bytes: &[u8]) -> u64 {
        match self.size() {
            1 => bytes[0].into(),
            2 => bytemuck::pod_read_unaligned::<u16>(&bytes[..2]).into(),
            4 => bytemuck::pod_read_unaligned::<u32>(&bytes[..4]).into(),
            _ => bytemuck::pod_read_unaligned(&bytes[..8]),
        }
    }

    /// Writes an element as native-endian bytes.
    #[inline(always)]
    pub(crate) fn write(self, bytes: &mut [u8], bits: u64) {
        match self.size() {
            1 => bytes[0] = bits as u8,
            2 => bytes[..2].copy_from_slice(&(bits as u16).to_ne_bytes()),
            4 => bytes[..4].copy_from_slice(&(bits as u32).to_ne_bytes()),
            _ => bytes[..8].copy_from_slice(&bits.to_ne_bytes()),
        }
    }

    /// Sets each item from the bits of the element at its place. `convert` is told their type.
    #[inline(always)]
    pub(crate) fn read_each<T>(
        self,
        bytes: &[u8],
        items: &mut [T],
        convert: impl Fn(Self, u64) -> T,
    ) {
        with_words!(self, |element, Word| {
            for (item, &word) in items.iter_mut().zip(bytemuck::cast_slice::<_, Word>(bytes)) {
                *item = convert(element, widened(word));
            }
        });
    }

    /// Replaces the bits of each element. `change` is told their type and the element's index.
    #[inline(always)]
    pub(crate) fn change_each(
        self,
        bytes: &mut [u8],
        mut change: impl FnMut(Self, usize, u64) -> u64,
    ) {
        with_words!(self, |element, Word| {
            for (index, word) in bytemuck::cast_slice_mut::<_, Word>(bytes).iter_mut().enumerate() {
                *word = change(element, index, widened(*word)) as Word;
            }
        });
    }

    /// The bits of a number. An integer may be hexadecimal.
    pub(crate) fn parse(self, text: &str) -> Result<u64> {
        let bits = match self {
            Self::F16 => text.parse().ok().map(nearest_half),
            Self::F32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            Self::F64 => text.parse::<f64>().ok().map(f64::to_bits),
            _ => {
                let value = parse_integer(text).filter(|value| self.integers().contains(value));
                value.map(|value| self.bits_of_integer(value))
            }
        };
        bits.with_context(|| format!("`{text}` is not a value of type {self}"))
    }

    /// The shortest decimal text that reads back as the element.
    pub(crate) fn decimal(self, bits: u64) -> String {
        match self {
            Self::F16 => {
                let value = self.number(bits);
                let rounded = (0..5).filter_map(|places| format!("{value:.places$e}").parse().ok());
                let mut same =
                    rounded.filter(|&it| value.fract() != 0.0 && nearest_half(it) == bits);
                format!("{:?}", same.next().unwrap_or(value))
            }
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            _ => self.integer(bits).to_string(),
        }
    }

    /// The ordinals of the values in `LO..HI`, or of a single value.
    pub(crate) fn parse_range(self, text: &str) -> Result<RangeInclusive<i128>> {
        let (low, high) = text.split_once("..").unwrap_or((text, text));
        let end = |text: &str| {
            let bits = self.parse(text.trim())?;
            ensure!(!self.number(bits).is_nan(), "NaN cannot end a range");
            Ok(self.ordinal(bits))
        };
        let range = end(low).and_then(|low| Ok(low..=end(high)?));
        let range = range.with_context(|| format!("`{text}` is not a range such as 0..31"))?;
        ensure!(!range.is_empty(), "the range {text} is empty; put its lower end first");
        Ok(range)
    }
}

#[inline(always)]
fn widened(word: impl Into<u64>) -> u64 {
    word.into()
}

/// `half` rounds an `f64` twice. An `f32` that is made odd where it is inexact rounds as the `f64` would.
#[inline(never)]
fn nearest_half(value: f64) -> u64 {
    let near = value as f32;
    let is_inexact = f64::from(near) != value && !value.is_nan();
    let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f16::from_f32(f32::from_bits(towards_zero | u32::from(is_inexact))).to_bits().into()
}

#[cold]
#[inline(never)]
fn wide_to_floats(value: i128) -> (f32, f64) {
    (value as f32, value as f64)
}

impl FromStr for Type {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let names = || NAMES.iter().chain(C_NAMES);
        match names().find(|(name, _)| *name == text) {
            Some(&(_, element)) => Ok(element),
            None => bail!(unknown("type", text, names().map(|(name, _)| *name))),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let named = NAMES.iter().find(|(_, element)| element == self);
        formatter.write_str(named.map_or("pointer", |(name, _)| name))
    }
}
