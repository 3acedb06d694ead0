//! A range of guest addresses that is filled from its start.

use std::ops::Range;

use crate::kind::{Fault, Kind};

#[derive(Clone)]
pub(super) struct Memory {
    purpose: &'static str,
    pub range: Range<u64>,
    /// From the start of the range to the end of what is placed.
    pub bytes: Vec<u8>,
    /// Where the next allocation may start. Never before the end of `bytes`.
    pub cursor: u64,
    /// What gaps hold, repeated from address 0 on.
    fill: &'static [u8],
}

impl Memory {
    pub fn new(purpose: &'static str, range: Range<u64>, fill: &'static [u8]) -> Self {
        Self { purpose, cursor: range.start, range, bytes: Vec::new(), fill }
    }

    /// The address after what is placed.
    pub fn end(&self) -> u64 {
        self.range.start + self.bytes.len() as u64
    }

    /// Places `contents`, followed by zeros up to `size` bytes.
    pub fn append(&mut self, contents: &[u8], size: u64, alignment: u64) -> Result<u64, Fault> {
        let fits =
            |address: &u64| address.checked_add(size).is_some_and(|end| end <= self.range.end);
        let Some(address) = self.cursor.checked_next_multiple_of(alignment).filter(fits) else {
            let Range { start, end } = self.range;
            let message = format!(
                "{size} more bytes, aligned to {alignment}, do not fit the {} bytes for {} at \
                 {start:#x}",
                end.saturating_sub(start),
                self.purpose
            );
            return Err(Fault::new(Kind::Relocation, message));
        };
        self.fill_up_to(address);
        self.bytes.extend_from_slice(contents);
        self.cursor = address + size;
        self.bytes.resize((self.cursor - self.range.start) as usize, 0);
        Ok(address)
    }

    /// Everything placed from `address` on.
    pub fn at(&mut self, address: u64) -> &mut [u8] {
        &mut self.bytes[(address - self.range.start) as usize..]
    }

    /// Forgets everything from `end` on.
    pub fn truncate(&mut self, end: u64) {
        self.bytes.truncate((end - self.range.start) as usize);
        self.cursor = end;
    }

    fn fill_up_to(&mut self, address: u64) {
        let (phase, gap) = (self.end() as usize % self.fill.len(), (address - self.end()) as usize);
        if gap > 0 {
            let pattern = self.fill.repeat(gap / self.fill.len() + 2);
            self.bytes.extend_from_slice(&pattern[phase..phase + gap]);
        }
    }
}
