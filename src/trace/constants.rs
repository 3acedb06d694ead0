//! The numbers that code compares with or builds.

use object::Endian;
use rustc_hash::FxHashMap;

use super::Rules;
use super::decode::instructions;
use super::pattern::Instruction;
use crate::link::ObjectSection;

/// Of a large table, the search can use only a few entries.
const TABLE_BYTES: usize = 4096;

/// A number in code or in a table.
#[derive(Clone, Copy)]
pub struct Constant {
    /// Of the instruction that uses it.
    pub offset: u64,
    pub bits: u64,
    /// Whether a condition may wait for it, and generated inputs would hardly hit it.
    pub is_telling: bool,
}

/// The bits of numbers, each once. A type is not known, nor whether the code wants one less or the
/// negative.
pub struct Constants {
    pub all: Vec<u64>,
    pub telling: Vec<u64>,
}

impl Constant {
    /// Code steps by small multiples of four.
    pub(super) fn new(offset: u64, bits: u64, may_be_step: bool) -> Self {
        let is_telling = match small(bits) {
            Some(size) => size > 4 && !size.is_power_of_two() && !(may_be_step && size % 4 == 0),
            None => [bits, bits >> 32].into_iter().any(|word| is_irregular(word as i32)),
        };
        Self { offset, bits, is_telling }
    }
}

impl Constants {
    /// How much they tell. A large one counts twice, since it is hardly there for another purpose.
    pub fn weight(&self) -> usize {
        self.telling.iter().map(|&bits| if small(bits).is_some() { 1 } else { 2 }).sum()
    }
}

/// As opposed to a small one, a mask with one run of ones, or a float that is a power of two.
fn is_irregular(word: i32) -> bool {
    word.unsigned_abs() >= 256 && (word ^ word >> 1).count_ones() > 2 && word << 9 != 0
}

/// The size of a number that fits a byte, but for its sign.
fn small(bits: u64) -> Option<u64> {
    let value = u32::try_from(bits).map_or(bits as i64, |word| (word as i32).into());
    Some(value.unsigned_abs()).filter(|&size| size < 256)
}

/// Whether the text has a register, whose name may lack the letter that gives its width.
fn mentions(text: &str, register: &str) -> bool {
    let mut words = text.split([' ', ',', '[', ']', '(', ')', '{', '}']);
    words.any(|word| word == register || word.strip_prefix(['w', 'x']) == Some(register))
}

impl Rules {
    /// Registers are followed from top to bottom, whatever the path, so a few of these numbers are
    /// never really computed.
    pub(super) fn constants_in_code(&self, section: &ObjectSection) -> Vec<Constant> {
        // Which of the constants each register has, until it is used.
        let (mut registers, mut found) = (FxHashMap::<String, usize>::default(), Vec::new());
        for instruction in instructions(section) {
            let written = self.read_constants(section, &instruction, &registers, &mut found);
            registers.retain(|register, &mut index| {
                let is_used = mentions(&instruction.line.text, register);
                match &written {
                    Some((to, _)) => to != register,
                    None if is_used => {
                        found[index].offset = instruction.line.offset;
                        false
                    }
                    None => true,
                }
            });
            registers.extend(written);
        }
        found
    }

    /// Adds those of one instruction, and returns the register that gets one of them.
    fn read_constants(
        &self,
        section: &ObjectSection,
        instruction: &Instruction,
        registers: &FxHashMap<String, usize>,
        found: &mut Vec<Constant>,
    ) -> Option<(String, usize)> {
        let moves_stack = self.stack_note(instruction).is_some_and(|it| it.stack_step != 0);
        let is_plain = !instruction.is_patched && !moves_stack;
        let (rule, groups) = self.constants.first_with_groups(instruction).filter(|_| is_plain)?;
        let constant = |bits| Constant::new(instruction.line.offset, bits, rule.may_step);
        if let Some(float) = groups.text("float").and_then(|it| it.parse::<f64>().ok()) {
            found.extend([(float as f32).to_bits().into(), float.to_bits()].map(constant));
        }
        if let Some(ahead) = groups.number("literal") {
            let size = if groups.text("long").is_some() { 8 } else { 4 };
            found.extend(self.literal(section, instruction, ahead, size).map(constant));
        }
        let number = groups.number("value").filter(|&it| self.is_operand(instruction, it))?;
        let shift = groups.number("shift").map_or(rule.shift, |it| it as u32);
        let value = (if rule.inverts { !number } else { number } as u64).wrapping_shl(shift);
        found.push(constant(value));
        if let Some(&index) = groups.text("from").and_then(|it| registers.get(it)) {
            let known = found[index].bits;
            let kept = !((1_u64 << rule.replaces) - 1).wrapping_shl(shift);
            let mut sum = constant((known & kept).wrapping_add(value));
            // Only a large number is built in pieces, and those tell nothing by themselves.
            if rule.replaces > 0 || shift > 0 || small(known).is_none() {
                found[index].is_telling = false;
                found.last_mut()?.is_telling = false;
            } else {
                sum.is_telling = false;
            }
            found.push(sum);
        }
        Some((groups.text("to")?.to_owned(), found.len() - 1))
    }

    /// As opposed to the place where a branch leads.
    fn is_operand(&self, instruction: &Instruction, number: i64) -> bool {
        let places = [number as u64, instruction.line.offset.wrapping_add_signed(number)];
        self.destination(instruction).is_none_or(|to| !places.contains(&to))
    }

    /// Only Arm has rules for pools. Its pc is two instructions of the shortest kind ahead.
    fn literal(
        &self,
        section: &ObjectSection,
        instruction: &Instruction,
        ahead: i64,
        size: usize,
    ) -> Option<u64> {
        let pc = instruction.line.offset + 2 * self.isa.modes[instruction.mode].alignment();
        let start = (pc & !3).wrapping_add_signed(ahead);
        let bytes = section.bytes().get(start as usize..)?.get(..size)?;
        self.numbers_in(bytes).pop().filter(|_| !section.patched_offsets().contains(&start))
    }

    /// Data, read as numbers of four bytes and then of eight.
    pub(super) fn numbers_in(&self, bytes: &[u8]) -> Vec<u64> {
        let (bytes, endian) = (&bytes[..bytes.len().min(TABLE_BYTES)], self.isa.endian);
        let words = bytes.as_chunks().0.iter().map(|&word| endian.read_u32(word).into());
        words.chain(bytes.as_chunks().0.iter().map(|&long| endian.read_u64(long))).collect()
    }
}
