//! The poisoned bytes around writable sections, which show a write that missed its variable.

use std::ops::Range;

use itertools::Itertools;

use super::Image;
use super::image::Placed;
use super::object::{Access, Symbol};

/// The least that lies before and behind each writable section.
pub(super) const BORDER: u64 = 64;

/// Neither 0 nor 0xff, and of prime length, so that copying one border to another changes it.
pub(super) static POISON: [u8; 251] = {
    let (mut poison, mut index) = ([0; 251], 0);
    while index < poison.len() {
        poison[index] = (index * 89 % 251 + 2) as u8;
        index += 1;
    }
    poison
};

/// The space between two writable sections, or between one and an end of the data.
struct Border<'a> {
    range: Range<u64>,
    below: Option<&'a Placed>,
    above: Option<&'a Placed>,
}

impl Image {
    /// All of [`Self::data`] that belongs to no section.
    pub fn data_borders(&self) -> impl Iterator<Item = Range<u64>> {
        self.borders().map(|border| border.range)
    }

    /// Where the first changed border is, given what the guest now has in place of [`Self::data`].
    pub fn data_overrun(&self, found: &[u8]) -> Option<String> {
        self.borders().find_map(|border| {
            let range = &border.range;
            let [from, to] =
                [range.start, range.end].map(|it| (it - self.data.range.start) as usize);
            let (expected, found) = (&self.data()[from..to], &found[from..to]);
            if expected == found {
                return None;
            }
            let changed = expected.iter().zip(found).positions(|(old, new)| old != new);
            let (first, last) = changed.minmax().into_option()?;
            border.describe(range.start + first as u64, range.start + last as u64)
        })
    }

    /// Where an access that touches a border is, in the words of [`Self::data_overrun`].
    pub fn beside_variable(&self, address: u64, size: u64) -> Option<String> {
        let mut borders = self.borders();
        let border =
            borders.find(|it| it.range.start < address + size && address < it.range.end)?;
        let first = address.max(border.range.start);
        border.describe(first, first)
    }

    fn borders(&self) -> impl Iterator<Item = Border<'_>> {
        let writable = self.placed.iter().filter(|it| it.section().access == Access::Writable);
        let sides = [None].into_iter().chain(writable.map(Some)).chain([None]);
        let borders = sides.tuple_windows().map(|(below, above)| {
            let start = below.map_or(self.data.range.start, |it| it.range.end);
            Border {
                range: start..above.map_or(self.data.end(), |it| it.range.start),
                below,
                above,
            }
        });
        borders.filter(|border| !border.range.is_empty())
    }
}

impl Border<'_> {
    /// Puts the bytes from `first` to `last` down to the nearer of the two sections.
    fn describe(&self, first: u64, last: u64) -> Option<String> {
        let Self { range, below, above } = self;
        match below.filter(|_| above.is_none() || first - range.start < range.end - last) {
            Some(placed) => Some(placed.past_the_end(first)),
            None => Some(above.as_ref()?.before_the_start(first)),
        }
    }
}

impl Placed {
    fn past_the_end(&self, address: u64) -> String {
        let last = self.landmarks().max_by_key(|symbol| (symbol.value, symbol.size));
        format!("past the end of {}", self.byte_of(last, address))
    }

    fn before_the_start(&self, address: u64) -> String {
        let first = self.landmarks().min_by_key(|symbol| symbol.value);
        format!("before the start of {}", self.byte_of(first, address))
    }

    fn byte_of(&self, variable: Option<&Symbol>, address: u64) -> String {
        let (noun, name, start, size) = match variable.map(|it| self.describe(it)) {
            Some(it) if it.size > 0 => ("variable", it.name, it.address, it.size),
            _ => ("section", &*self.section().name, self.range.start, self.section().size),
        };
        format!("its {noun} `{name}` (byte {} of {size})", address.wrapping_sub(start) as i64)
    }
}
