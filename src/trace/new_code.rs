//! Tells the plugin about code that a call has made, as QEMU translates each block of it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::decode::Decoded;
use super::pattern::Instruction;
use super::table::Note;
use super::{Rules, Tracer};
use crate::isa::LONGEST_INSTRUCTION;
use crate::link::{Line, by_capstone};

/// With more blocks than this, the code is not the same from call to call.
const MOST_BLOCKS: usize = 1 << 14;

/// The notes of the blocks seen so far, by their bytes and the offsets of their instructions.
pub type Blocks = FxHashMap<(Vec<u8>, Vec<u64>), Vec<Note>>;

impl Tracer {
    /// Returns whether the plugin has asked. `read` gives so many bytes of the guest, at an address.
    pub fn answer<'a>(&mut self, read: impl Fn(u64, usize) -> &'a [u8]) -> bool {
        let question = &self.table().question;
        let Some(&start) = question.first() else { return false };
        let offsets = question.iter().map(|pc| pc - start).collect_vec();
        let bytes = read(start, (offsets[offsets.len() - 1] + LONGEST_INSTRUCTION) as usize);
        if self.blocks.len() >= MOST_BLOCKS {
            self.blocks.clear();
        }
        let notes = self.blocks.entry((bytes.to_vec(), offsets));
        let notes = notes.or_insert_with_key(|(bytes, at)| self.rules.notes(bytes, at)).clone();
        let table = self.table_mut();
        table.question.clear();
        table.answer.clear();
        table.answer.extend(notes.into_iter());
        true
    }
}

impl Rules {
    /// QEMU does not say which mode it is in, so this takes the one whose instructions start where
    /// QEMU's do, and in doubt the target's own.
    fn notes(&self, bytes: &[u8], offsets: &[u64]) -> Vec<Note> {
        let agreeing = |lines: &[Line]| {
            lines.iter().zip(offsets).take_while(|(line, offset)| line.offset == **offset).count()
        };
        let (mode, lines) = (0..self.isa.modes.len())
            .map(|mode| (mode, by_capstone(self.isa, Some(mode), bytes, 0)))
            .max_by_key(|(mode, lines)| (agreeing(lines), *mode == self.isa.default_mode))
            .expect("an instruction set has a mode");
        let lines = lines.into_iter().filter(|line| offsets.binary_search(&line.offset).is_ok());
        Decoded::new(self, lines.map(|line| Instruction { mode, line, is_patched: false })).notes
    }
}
