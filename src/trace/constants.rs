//! The numbers that code compares with or builds.

use object::Endian;
use rustc_hash::FxHashMap;

use super::Rules;
use super::decode::instructions;
use super::pattern::Instruction;
use crate::link::ObjectSection;

/// Of a large table, the search can use only a few entries.
const TABLE_BYTES: usize = 4096;

impl Rules {
    /// Each constant in code, with the offset of the instruction that uses it. Registers are
    /// followed from top to bottom, whatever the path, so a few are never really computed.
    pub(super) fn constants_in_code(&self, section: &ObjectSection) -> Vec<(u64, u64)> {
        let (mut registers, mut found) = (FxHashMap::<String, u64>::default(), Vec::new());
        for instruction in instructions(section).filter(|it| !it.is_patched) {
            let Some((rule, groups)) = self.constants.first_with_groups(&instruction) else {
                continue;
            };
            let offset = instruction.line.offset;
            let mut values = Vec::new();
            if let Some(float) = groups.text("float").and_then(|it| it.parse::<f64>().ok()) {
                values.extend([u64::from((float as f32).to_bits()), float.to_bits()]);
            }
            if let Some(ahead) = groups.number("literal") {
                values.extend(self.literal(section, &instruction, ahead));
            }
            if let Some(number) =
                groups.number("value").filter(|&it| self.is_operand(&instruction, it))
            {
                let shift = groups.number("shift").map_or(rule.shift, |it| it as u32);
                let value =
                    (if rule.inverts { !number } else { number } as u64).wrapping_shl(shift);
                let kept = !((1_u64 << rule.replaces) - 1).wrapping_shl(shift);
                let known = groups.text("from").and_then(|it| registers.get(it));
                let sum = known.map_or(value, |known| (known & kept).wrapping_add(value));
                registers.extend(groups.text("to").map(|to| (to.to_owned(), sum)));
                values.extend([sum, value]);
            }
            found.extend(values.into_iter().map(|value| (offset, value)));
        }
        found
    }

    /// As opposed to the place where a branch leads.
    fn is_operand(&self, instruction: &Instruction, number: i64) -> bool {
        let places = [number as u64, instruction.line.offset.wrapping_add_signed(number)];
        self.destination(instruction).is_none_or(|to| !places.contains(&to))
    }

    /// Only Arm has rules for pools. Its pc is two instructions of the shortest kind ahead.
    fn literal(&self, section: &ObjectSection, instruction: &Instruction, ahead: i64) -> Vec<u64> {
        let pc = instruction.line.offset + 2 * self.isa.modes[instruction.mode].alignment();
        let start = (pc & !3).wrapping_add_signed(ahead);
        let rest = section.bytes().get(start as usize..).unwrap_or_default();
        let is_address = section.patched_offsets().contains(&start);
        if is_address { Vec::new() } else { self.numbers_in(&rest[..rest.len().min(8)]) }
    }

    /// Data, read as numbers of four bytes and then of eight.
    pub(super) fn numbers_in(&self, bytes: &[u8]) -> Vec<u64> {
        let (bytes, endian) = (&bytes[..bytes.len().min(TABLE_BYTES)], self.isa.endian);
        let words = bytes.as_chunks().0.iter().map(|&word| endian.read_u32(word).into());
        words.chain(bytes.as_chunks().0.iter().map(|&long| endian.read_u64(long))).collect()
    }
}
