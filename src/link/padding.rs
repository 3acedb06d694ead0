//! Trims the padding that an assembler left at its longest, as `R_RISCV_ALIGN` asks of a linker.
//!
//! A section is only ever placed at a multiple of its alignment, so once is enough for all copies.

use std::ops::Range;

use itertools::Itertools;

use super::object::{Section, Symbol};
use crate::isa::{Mode, Site};

/// Bytes that go, and how many went before them.
struct Cut {
    range: Range<u64>,
    earlier: u64,
}

/// Moves the section's bytes within `file`, and its relocations and symbols with them.
pub(super) fn trim(
    section: &mut Section,
    symbols: &mut [Symbol],
    file: &mut [u8],
    mode: &Mode,
) -> Result<(), String> {
    let contents = &mut file[section.contents.clone()];
    let marks_padding = |site: &&Site| site.relocation.is_some_and(|it| it.marks_padding);
    let (mut cuts, mut removed, mut end) = (Vec::new(), 0, 0);
    for site in section.sites.iter().filter(marks_padding).sorted_by_key(|site| site.offset) {
        let damaged = || format!("the padding at {:#x} cannot give its alignment", site.offset);
        let (start, length) = (site.offset as u64, site.addend as u64);
        if start < end || length > contents.len() as u64 - start {
            return Err(damaged());
        }
        let alignment = (length + 1).next_power_of_two();
        let kept = (start - removed).wrapping_neg() % alignment;
        if kept > length || !kept.is_multiple_of(mode.alignment()) {
            return Err(damaged());
        }
        end = start + length;
        section.alignment = section.alignment.max(alignment);
        if kept < length {
            mode.fill(&mut contents[site.offset..][..kept as usize]);
            cuts.push(Cut { range: start + kept..end, earlier: removed });
            removed += length - kept;
        }
    }
    let ends = cuts.iter().skip(1).map(|cut| cut.range.start as usize).chain([contents.len()]);
    for (Cut { range, earlier }, end) in cuts.iter().zip(ends) {
        contents.copy_within(range.end as usize..end, (range.start - earlier) as usize);
    }
    section.contents.end -= removed as usize;
    section.size -= removed;
    for site in &mut section.sites {
        site.offset = moved(&cuts, site.offset as u64) as usize;
        site.anchor = site.offset;
    }
    for &index in &section.symbols {
        let Symbol { value, size, .. } = &mut symbols[index];
        let end = moved(&cuts, value.saturating_add(*size));
        *value = moved(&cuts, *value);
        *size = end - *value;
    }
    Ok(())
}

/// Where an offset is after the cuts.
fn moved(cuts: &[Cut], offset: u64) -> u64 {
    match cuts[..cuts.partition_point(|cut| cut.range.start < offset)].last() {
        Some(Cut { range, earlier }) => offset - earlier - (offset.min(range.end) - range.start),
        None => offset,
    }
}
