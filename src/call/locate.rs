//! Finds an instruction of a call: in the patched code, or in what the call wrote to an operand.

use super::buffer::PlacedBuffer;
use super::patcher::Patcher;
use crate::guest::Memory;
use crate::isa::LONGEST_INSTRUCTION;
use crate::link::by_capstone;

pub struct Locator<'a> {
    pub patcher: &'a Patcher<'a>,
    pub memory: &'a Memory,
    /// Whether the operands are still where the call had them, and not yet copied back.
    pub is_live: bool,
}

impl Locator<'_> {
    /// Where it is, as `symbol+0x1c`, and on a second line what it is.
    pub fn describe<'b>(
        &self,
        pc: u64,
        mut operands: impl Iterator<Item = (String, &'b PlacedBuffer)>,
    ) -> Option<String> {
        let image = &self.patcher.image;
        let in_image = image.locate(pc).map(|place| (place, image.instruction_at(pc)));
        let (place, text) = in_image.or_else(|| {
            let (name, placed) = operands.find(|(_, it)| pc.wrapping_sub(it.address) < it.bytes)?;
            let offset = pc - placed.address;
            Some((format!("{name}+{offset:#x}"), self.instruction_in(placed, offset)))
        })?;
        Some(place + &text.map(|text| format!("\n  executing {text}")).unwrap_or_default())
    }

    fn instruction_in(&self, placed: &PlacedBuffer, offset: u64) -> Option<String> {
        let isa = self.patcher.platform.toolset.target.isa;
        let start = if self.is_live { placed.near } else { placed.staged };
        let bytes = self.memory.bytes(start + offset, LONGEST_INSTRUCTION as usize);
        let lines = by_capstone(isa, Some(isa.default_mode), bytes, offset);
        lines.into_iter().next().map(|line| line.text)
    }
}
