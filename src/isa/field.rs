//! Where the bits of a relocated value go within an instruction or a data word.

use std::convert::identity;

use object::{Endian, Endianness};

/// The bytes that a relocation rewrites, taken as one integer.
#[derive(Clone, Copy)]
pub enum Container {
    Byte,
    Half,
    Word,
    Double,
    /// Two little-endian halves, the more significant one first: a 32-bit Thumb instruction.
    Halves,
}

/// A run of the value's bits and its position in the container.
#[derive(Clone, Copy)]
pub struct Slice {
    high: u32,
    low: u32,
    position: u32,
}

/// The value's bits `high` down to `low`, at the bottom of the container.
pub const fn bits(high: u32, low: u32) -> Slice {
    Slice { high, low, position: 0 }
}

/// One bit of the value.
pub const fn bit(index: u32) -> Slice {
    bits(index, index)
}

impl Slice {
    pub const fn at(self, position: u32) -> Self {
        Self { position, ..self }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (63 - (self.high - self.low))
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    container: Container,
    slices: &'static [Slice],
    /// Applied to a value before it is sliced.
    encode: fn(i64) -> i64,
    /// Turns the field's old contents into the addend, where relocations carry none.
    decode: fn(i64) -> i64,
}

pub const BYTE: Field = Field::new(Container::Byte, &[bits(7, 0)]);
pub const HALF: Field = Field::new(Container::Half, &[bits(15, 0)]);
pub const WORD: Field = word(&[bits(31, 0)]);
pub const DOUBLE: Field = Field::new(Container::Double, &[bits(63, 0)]);

/// A field of a 32-bit instruction.
pub const fn word(slices: &'static [Slice]) -> Field {
    Field::new(Container::Word, slices)
}

/// A field of a 16-bit instruction.
pub const fn half(slices: &'static [Slice]) -> Field {
    Field::new(Container::Half, slices)
}

/// The upper half of an address whose lower half will be added as a signed number.
pub fn carried_upper_half(value: i64) -> i64 {
    value.wrapping_add(0x8000) >> 16
}

impl Field {
    pub const fn new(container: Container, slices: &'static [Slice]) -> Self {
        Self { container, slices, encode: identity, decode: identity }
    }

    pub const fn encoded(self, encode: fn(i64) -> i64) -> Self {
        Self { encode, ..self }
    }

    pub const fn decoded(self, decode: fn(i64) -> i64) -> Self {
        Self { decode, ..self }
    }

    /// Bytes in the container.
    pub fn size(&self) -> usize {
        match self.container {
            Container::Byte => 1,
            Container::Half => 2,
            Container::Word | Container::Halves => 4,
            Container::Double => 8,
        }
    }

    /// The signed value that the field holds at the start of `bytes`.
    pub fn read(&self, bytes: &[u8], endian: Endianness) -> i64 {
        let container = self.load(bytes, endian);
        let (mut value, mut sign) = (0, 0);
        for slice in self.slices {
            value |= (container >> slice.position & slice.mask()) << slice.low;
            sign = slice.high.max(sign);
        }
        (self.decode)((value << (63 - sign)) as i64 >> (63 - sign))
    }

    /// Puts `value` into the field at the start of `bytes`, and leaves all other bits alone.
    pub fn write(&self, bytes: &mut [u8], endian: Endianness, value: i64) {
        let value = (self.encode)(value) as u64;
        let container = self.slices.iter().fold(self.load(bytes, endian), |container, slice| {
            container & !(slice.mask() << slice.position)
                | (value >> slice.low & slice.mask()) << slice.position
        });
        let container = self.swap_halves(container);
        for (index, byte) in bytes[..self.size()].iter_mut().enumerate() {
            *byte = (container >> self.shift(index, endian)) as u8;
        }
    }

    fn load(&self, bytes: &[u8], endian: Endianness) -> u64 {
        let bytes = bytes[..self.size()].iter().enumerate();
        self.swap_halves(bytes.map(|(i, &byte)| u64::from(byte) << self.shift(i, endian)).sum())
    }

    fn shift(&self, index: usize, endian: Endianness) -> usize {
        8 * if endian.is_big_endian() { self.size() - 1 - index } else { index }
    }

    fn swap_halves(&self, container: u64) -> u64 {
        match self.container {
            Container::Halves => (container as u32).rotate_left(16).into(),
            _ => container,
        }
    }
}
