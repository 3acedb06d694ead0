//! The host's view of the shared RAM, by guest address.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use memmap2::{MmapOptions, MmapRaw};
use object::Endianness;
use rustix::fs::{MemfdFlags, memfd_create};

use crate::isa::Isa;

/// How a guest stores numbers.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub word: usize,
    pub big_endian: bool,
}

impl Encoding {
    pub const HOST: Self =
        Self { word: size_of::<usize>(), big_endian: cfg!(target_endian = "big") };

    pub fn of(isa: &Isa) -> Self {
        Self { word: isa.word, big_endian: isa.endian == Endianness::Big }
    }

    /// Reads a number of 4 or 8 bytes.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> u64 {
        match <[u8; 4]>::try_from(bytes) {
            Ok(word) => self.reorder(u32::from_le_bytes(word).into(), 4),
            Err(_) => self.reorder(u64::from_le_bytes(bytes.try_into().expect("4 or 8 bytes")), 8),
        }
    }

    /// Writes the low bits of `value` as a number of 4 or 8 bytes.
    #[inline(always)]
    pub fn encode(self, bytes: &mut [u8], value: u64) {
        match bytes.len() {
            4 => bytes.copy_from_slice(&self.reorder(value, 4).to_le_bytes()[..4]),
            _ => bytes.copy_from_slice(&self.reorder(value, 8).to_le_bytes()),
        }
    }

    #[inline]
    pub fn is_native(self) -> bool {
        self.big_endian == Self::HOST.big_endian
    }

    /// Turns an array from the host's byte order into the guest's, or back.
    #[inline]
    pub fn convert(self, bytes: &mut [u8], element_size: usize) {
        if !self.is_native() {
            match element_size {
                4 => bytes.as_chunks_mut::<4>().0.iter_mut().for_each(|element| element.reverse()),
                size => bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse),
            }
        }
    }

    #[inline]
    fn reorder(self, value: u64, size: usize) -> u64 {
        if self.big_endian { value.swap_bytes() >> (64 - 8 * size) } else { value }
    }
}

/// A file in RAM, which leaves nothing behind however the process ends.
pub fn anonymous_file() -> std::io::Result<File> {
    Ok(memfd_create("stencilcheck", MemfdFlags::CLOEXEC)?.into())
}

/// The host touches it only while the guest is blocked or stopped, but for [`Memory::signal`].
pub struct Memory {
    pub encoding: Encoding,
    base: u64,
    map: MmapRaw,
    file: File,
}

impl Memory {
    /// `backing` may exceed the part that is used: a board's RAM has a fixed size.
    pub fn new(ram: &Range<u64>, backing: u64, encoding: Encoding) -> Result<Self> {
        let create = || -> std::io::Result<Self> {
            let file = anonymous_file()?;
            file.set_len(backing)?;
            let map = MmapOptions::new().len((ram.end - ram.start) as _).map_raw(&file)?;
            Ok(Self { encoding, base: ram.start, map, file })
        };
        create().context("cannot create the memory shared with the emulator")
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    #[inline(always)]
    pub fn bytes(&self, address: u64, size: usize) -> &[u8] {
        // SAFETY: the bytes are inside the mapping, and the guest stands still.
        unsafe { std::slice::from_raw_parts(self.pointer(address, size), size) }
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self, address: u64, size: usize) -> &mut [u8] {
        // SAFETY: as above, and `self` is borrowed for as long as they are.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(address, size), size) }
    }

    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes_mut(address, bytes.len()).copy_from_slice(bytes);
    }

    #[inline]
    pub fn copy(&mut self, to: u64, from: u64, size: usize) {
        // SAFETY: as above, and the two may overlap.
        unsafe { std::ptr::copy(self.pointer(from, size), self.pointer(to, size), size) }
    }

    #[inline(always)]
    pub fn word(&self, address: u64) -> u64 {
        self.encoding.decode(self.bytes(address, self.encoding.word))
    }

    #[inline(always)]
    pub fn set_words<const N: usize>(&mut self, address: u64, values: [u64; N]) {
        let encoding = self.encoding;
        let words = self.bytes_mut(address, N * encoding.word).chunks_exact_mut(encoding.word);
        words.zip(values).for_each(|(word, value)| encoding.encode(word, value));
    }

    /// Reads a 32-bit number that the running guest may be changing.
    pub fn signal(&self, address: u64) -> u64 {
        self.encoding.decode(&self.atomic(address).load(Ordering::Acquire).to_ne_bytes())
    }

    /// Writes a 32-bit number that the running guest may be reading.
    pub fn set_signal(&mut self, address: u64, value: u64) {
        let mut bytes = [0; 4];
        self.encoding.encode(&mut bytes, value);
        self.atomic(address).store(u32::from_ne_bytes(bytes), Ordering::Release);
    }

    fn atomic(&self, address: u64) -> &AtomicU32 {
        assert!(address.is_multiple_of(4));
        // SAFETY: the word is aligned and inside the mapping, and the host reaches it only so.
        unsafe { AtomicU32::from_ptr(self.pointer(address, 4).cast()) }
    }

    /// Panics unless all the bytes are inside the mapping.
    #[inline(always)]
    fn pointer(&self, address: u64, size: usize) -> *mut u8 {
        let offset = address.wrapping_sub(self.base) as usize;
        assert!(offset <= self.map.len() && size <= self.map.len() - offset);
        self.map.as_mut_ptr().wrapping_add(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn numbers_follow_the_guests_byte_order() {
        for size in [4, 8] {
            let value: u64 = 0x0102_0304_0506_0708;
            let mut bytes = vec![0; size];
            let big = Encoding { word: 4, big_endian: true };
            big.encode(&mut bytes, value);
            assert_eq!(bytes, value.to_be_bytes()[8 - size..]);
            let decoded = big.decode(&bytes);
            assert_eq!(decoded, value & u64::MAX >> (64 - 8 * size));
            big.convert(&mut bytes, size);
            assert_eq!(Encoding::HOST.decode(&bytes), decoded);
        }
    }
}
