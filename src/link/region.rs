//! A range of guest addresses that is filled from its start.

use std::ops::Range;

use crate::kind::{Fault, Kind};

#[derive(Clone)]
pub(super) struct Region {
    purpose: &'static str,
    pub range: Range<u64>,
    /// From the start of the range to the end of what is placed.
    pub bytes: Vec<u8>,
    /// Where the next allocation may start. Never before the end of `bytes`.
    pub cursor: u64,
    /// What gaps hold, repeated from address 0 on.
    fill: &'static [u8],
    /// The least gap before and behind each allocation.
    border: u64,
}

impl Region {
    pub fn new(purpose: &'static str, range: Range<u64>, fill: &'static [u8], border: u64) -> Self {
        Self { purpose, cursor: range.start, range, bytes: Vec::new(), fill, border }
    }

    /// The address after what is placed.
    pub fn end(&self) -> u64 {
        self.range.start + self.bytes.len() as u64
    }

    /// Places `contents`, followed by zeros up to `size` bytes.
    pub fn append(&mut self, contents: &[u8], size: u64, alignment: u64) -> Result<u64, Fault> {
        let limit = self.range.end.saturating_sub(self.border);
        let fits = |address: &u64| address.checked_add(size).is_some_and(|end| end <= limit);
        let lowest = self.cursor.max(self.range.start + self.border);
        let Some(address) = lowest.checked_next_multiple_of(alignment).filter(fits) else {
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
        self.bytes.resize((address + size - self.range.start) as usize, 0);
        self.cursor = address + size + self.border;
        self.fill_up_to(self.cursor);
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

    /// What is placed at these addresses, and the fill wherever nothing is.
    pub fn read(&self, range: Range<u64>) -> Vec<u8> {
        let [from, to] =
            [range.start, range.end].map(|it| (it.min(self.end()) - self.range.start) as usize);
        let mut bytes = self.bytes[from..to].to_vec();
        pad(&mut bytes, self.fill, range);
        bytes
    }

    fn fill_up_to(&mut self, address: u64) {
        pad(&mut self.bytes, self.fill, self.range.start..address);
    }
}

/// Lengthens `bytes`, which start where `range` does, to its end.
fn pad(bytes: &mut Vec<u8>, fill: &[u8], range: Range<u64>) {
    let end = range.start + bytes.len() as u64;
    let (phase, gap) = (end as usize % fill.len(), (range.end - end) as usize);
    if gap > 0 {
        bytes.extend_from_slice(&fill.repeat(gap / fill.len() + 2)[phase..phase + gap]);
    }
}
