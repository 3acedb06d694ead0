//! Hashes of inputs and outputs, which stay the same from one version to the next.

use multiversion::multiversion;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Input, Output};
use crate::case::Type;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

impl Input {
    /// Changes with the shape and with any bit of any operand.
    pub(crate) fn digest(&self) -> u64 {
        let shape = xxh3_64_with_seed(bytemuck::cast_slice(self.dims()), self.calls as u64);
        self.held().fold(shape, |hash, operand| xxh3_64_with_seed(self.bytes(operand), hash))
    }
}

impl Output {
    /// Changes with any bit of any result, but for the payload and sign of a NaN. The digest of a
    /// run is the wrapping sum of those of its calls, which are numbered from `first_number`.
    pub(crate) fn digest(&self, first_number: u64) -> u64 {
        let column = |operand| {
            let len = self.len(operand) as u64;
            let origin = ((len << 8 | operand as u64).wrapping_mul(GOLDEN)).rotate_left(32);
            let place = origin.wrapping_add(first_number.wrapping_mul(len));
            column_digest(self.element(operand), self.bytes(operand), place)
        };
        self.held().map(column).fold(self.calls as u64, u64::wrapping_add)
    }
}

/// Mixes each element with its place. None waits for the one before, so the loops vectorise.
#[multiversion(targets("x86_64+avx2"))]
fn column_digest(element: Type, bytes: &[u8], place: u64) -> u64 {
    #[inline(always)]
    fn sum<T: bytemuck::Pod>(bytes: &[u8], place: u64, bits: impl Fn(T) -> u64) -> u64 {
        let (mut key, mut sum) = (place.wrapping_mul(GOLDEN), 0u64);
        for &element in bytemuck::cast_slice(bytes) {
            key = key.wrapping_add(GOLDEN);
            let mixed = (bits(element) ^ key).wrapping_mul(0xd6e8_feb8_6659_fd93);
            sum = sum.wrapping_add(mixed ^ mixed >> 29);
        }
        sum
    }
    match element {
        Type::F16 => {
            sum(bytes, place, |it: half::f16| if it.is_nan() { !0 } else { it.to_bits() }.into())
        }
        Type::F32 => {
            sum(bytes, place, |it: f32| if it.is_nan() { !0 } else { it.to_bits() }.into())
        }
        Type::F64 => sum(bytes, place, |it: f64| if it.is_nan() { !0 } else { it.to_bits() }),
        Type::I8 | Type::U8 => sum::<u8>(bytes, place, u64::from),
        Type::I16 | Type::U16 => sum::<u16>(bytes, place, u64::from),
        Type::I32 | Type::U32 => sum::<u32>(bytes, place, u64::from),
        _ => sum::<u64>(bytes, place, u64::from),
    }
}
