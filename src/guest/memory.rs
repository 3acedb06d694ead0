//! The host's view of the shared RAM, by guest address.

use std::fs::File;
use std::ops::Range;
use std::os::fd::FromRawFd;

use anyhow::{Context, Result};
use memmap2::{MmapMut, MmapOptions};
use object::Endianness;

use crate::isa::Isa;

/// How a guest stores numbers.
#[derive(Clone, Copy)]
pub struct Format {
    pub word: usize,
    big_endian: bool,
}

impl Format {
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

    /// Turns an array from the host's byte order into the guest's, or back.
    #[inline]
    pub fn convert(self, bytes: &mut [u8], element_size: usize) {
        if self.big_endian != Self::HOST.big_endian {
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
    // SAFETY: the name is a C string, and a valid descriptor is new and so is ours.
    unsafe {
        match libc::memfd_create(c"stencilcheck".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(std::io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// The host touches it only while the guest is blocked or stopped, but for [`Memory::watch`].
pub struct Memory {
    pub format: Format,
    base: u64,
    map: MmapMut,
    file: File,
}

impl Memory {
    /// `backing` may exceed the part that is used: a board's RAM has a fixed size.
    pub fn new(ram: &Range<u64>, backing: u64, format: Format) -> Result<Self> {
        let create = || -> std::io::Result<Self> {
            let file = anonymous_file()?;
            file.set_len(backing)?;
            // SAFETY: nobody truncates the file, and any bytes that the guest writes are valid.
            let map = unsafe { MmapOptions::new().len((ram.end - ram.start) as _).map_mut(&file)? };
            Ok(Self { format, base: ram.start, map, file })
        };
        create().context("cannot create the memory shared with the emulator")
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    #[inline(always)]
    pub fn bytes(&self, address: u64, size: usize) -> &[u8] {
        &self.map[(address - self.base) as usize..][..size]
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self, address: u64, size: usize) -> &mut [u8] {
        &mut self.map[(address - self.base) as usize..][..size]
    }

    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes_mut(address, bytes.len()).copy_from_slice(bytes);
    }

    #[inline(always)]
    pub fn number(&self, address: u64, size: usize) -> u64 {
        self.format.decode(self.bytes(address, size))
    }

    #[inline(always)]
    pub fn set_number(&mut self, address: u64, size: usize, value: u64) {
        let format = self.format;
        format.encode(self.bytes_mut(address, size), value);
    }

    #[inline(always)]
    pub fn word(&self, address: u64) -> u64 {
        self.number(address, self.format.word)
    }

    #[inline(always)]
    pub fn set_word(&mut self, address: u64, value: u64) {
        self.set_number(address, self.format.word, value);
    }

    /// Reads a word that the running guest may be changing.
    pub fn watch(&self, address: u64) -> u64 {
        // SAFETY: the eight bytes are inside the mapping.
        let bytes = unsafe { self.bytes(address, 8).as_ptr().cast::<[u8; 8]>().read_volatile() };
        self.format.decode(&bytes[..self.format.word])
    }
}

#[cfg(test)]
mod tests {
    use super::Format;

    #[test]
    fn numbers_follow_the_guests_byte_order() {
        for size in [4, 8] {
            let value: u64 = 0x0102_0304_0506_0708;
            let mut bytes = vec![0; size];
            let big = Format { word: 4, big_endian: true };
            big.encode(&mut bytes, value);
            assert_eq!(bytes, value.to_be_bytes()[8 - size..]);
            let decoded = big.decode(&bytes);
            assert_eq!(decoded, value & u64::MAX >> (64 - 8 * size));
            big.convert(&mut bytes, size);
            assert_eq!(Format::HOST.decode(&bytes), decoded);
        }
    }
}
