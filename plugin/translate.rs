//! Adds callbacks to a block that QEMU translates. What is not traced gets none.

use crate::access::Site;
use crate::path::{Branch, Run};
use crate::qemu::{self, Block, Instruction};
use crate::table::{Note, StackChange, Table};
use crate::watch::{Watch, section_before};

/// QEMU reports an instruction that crosses a page as part of a block, and then leaves it out.
const PAGE: u64 = 1024;
const LONGEST_INSTRUCTION: u64 = 16;
/// No call has directions for branches with such numbers.
const UNCOUNTED: u32 = 1 << 31;

/// What the callbacks point to.
pub struct Translations {
    /// The host's count of images when they were made.
    image: u64,
    runs: Arena<Run>,
    sites: Arena<Site>,
}

impl Translations {
    pub const NONE: Self = Self { image: 0, runs: Arena::EMPTY, sites: Arena::EMPTY };

    pub unsafe fn instrument(&mut self, table: *mut Table, watch: &Watch, block: Block) {
        let count = unsafe { qemu::qemu_plugin_tb_n_insns(block) };
        let instructions = (0..count).map(|index| unsafe {
            let instruction = qemu::qemu_plugin_tb_get_insn(block, index);
            (instruction, qemu::qemu_plugin_insn_vaddr(instruction))
        });
        let Some((first, start)) = instructions.clone().next() else { return };
        let is_new_code = match unsafe { watch.operand_at(start) } {
            Some(operand) if operand.is_executable => true,
            Some(_) => return unsafe { qemu::before(first, crate::on_data_run, start as *mut ()) },
            None => false,
        };
        if is_new_code {
            unsafe { &mut *table }.question.extend(instructions.clone().map(|(_, pc)| pc));
            crate::ring();
        }
        let table = unsafe { &*table };
        // Only code that has gone astray can still reach a translation of an earlier image.
        if std::mem::replace(&mut self.image, table.image) != table.image {
            (self.runs.used, self.sites.used) = (0, 0);
        }
        let (mut run, mut room) = (None::<&mut Run>, [0; 16]);
        for (index, (instruction, pc)) in instructions.enumerate() {
            if table.subset_code.holds(pc, 1)
                && is_lacking(table, unsafe { qemu::bytes(instruction, &mut room) })
            {
                unsafe { qemu::before(instruction, crate::on_lacking, pc as *mut ()) };
            }
            if unsafe { hook(table, instruction, pc) } || !is_new_code && !table.code.holds(pc, 1) {
                run = None;
                continue;
            }
            let note = match is_new_code {
                true => Some(find(&table.answer, pc - start, UNCOUNTED)),
                false => note_at(table, pc),
            };
            let may_be_left_out = index + 1 == count && pc % PAGE > PAGE - LONGEST_INSTRUCTION;
            let mut current = run.take().filter(|run| !may_be_left_out && run.goes_on(pc, &note));
            let current = run.insert(current.take().unwrap_or_else(|| unsafe {
                let run = self.runs.keep(Run { start: pc, ..Run::default() });
                qemu::before(instruction, crate::on_run, run);
                &mut *run
            }));
            if let Some(note) = note {
                current.add(pc, &note);
                unsafe { self.watch(instruction, pc, note) };
            }
        }
    }

    unsafe fn watch(&mut self, instruction: Instruction, pc: u64, note: Note) {
        let site = Site::new(pc, note);
        let on_access =
            if site.is_special() { crate::on_access::<true> } else { crate::on_access::<false> };
        let site = self.sites.keep(site);
        if note.changes_stack() && !note.reveals_stack {
            unsafe { qemu::before(instruction, crate::on_stack_change, site) };
        }
        unsafe { qemu::after_access(instruction, on_access, site) };
    }
}

/// Returns whether a call begins or ends here.
unsafe fn hook(table: &Table, instruction: Instruction, pc: u64) -> bool {
    let (ends, begins) = (table.ends.contains(&pc), table.begins.contains(&pc));
    if pc == table.idle && pc != 0 {
        unsafe { qemu::before(instruction, crate::on_idle, std::ptr::null_mut()) };
    }
    if table.swapping.points.binary_search(&pc).is_ok() {
        unsafe { qemu::before(instruction, crate::on_swap, std::ptr::null_mut()) };
    }
    if ends {
        unsafe { qemu::before(instruction, crate::on_end, std::ptr::null_mut()) };
    }
    if begins {
        unsafe { qemu::before(instruction, crate::on_begin, std::ptr::null_mut()) };
    }
    ends || begins
}

/// At the end of a page, QEMU adds the start of the next instruction to the bytes.
fn is_lacking(table: &Table, bytes: &[u8]) -> bool {
    let agrees = |(byte, [mask, value]): (&u8, [u8; 2])| byte & mask == value;
    let found = table.subset.iter().find(|it| bytes.iter().zip(it.masks).all(agrees));
    found.is_some_and(|it| it.is_lacking)
}

/// The note for an instruction of the code under test, with its branch numbered for the image.
fn note_at(table: &Table, pc: u64) -> Option<Note> {
    let section = section_before(&table.sections, pc).filter(|it| it.region.holds(pc, 1))?;
    let notes = &table.notes[section.notes.range()];
    (!notes.is_empty()).then(|| find(notes, pc - section.region.start, section.first_branch))
}

fn find(notes: &[Note], offset: u64, first_branch: u32) -> Note {
    match notes.binary_search_by_key(&(offset as u32), |note| note.offset) {
        Ok(at) => Note { branch: first_branch + notes[at].branch, ..notes[at] },
        // The host took these bytes for something else.
        Err(_) => Note { stack_change: StackChange::Lose, ..Note::default() },
    }
}

/// Stores values where they never move.
struct Arena<T> {
    chunks: Vec<Vec<T>>,
    /// The places after so many are free, though they still hold valid values.
    used: usize,
}

impl<T> Arena<T> {
    const EMPTY: Self = Self { chunks: Vec::new(), used: 0 };

    fn keep(&mut self, value: T) -> *mut T {
        const CHUNK: usize = 1024;
        let (chunk, at) = (self.used / CHUNK, self.used % CHUNK);
        self.used += 1;
        if chunk == self.chunks.len() {
            self.chunks.push(Vec::with_capacity(CHUNK));
        }
        let chunk = &mut self.chunks[chunk];
        match chunk.get_mut(at) {
            Some(place) => *place = value,
            None => chunk.push(value),
        }
        &mut chunk[at]
    }
}

impl Run {
    /// Whether the instruction is sure to be executed if the run so far is.
    fn goes_on(&self, pc: u64, note: &Option<Note>) -> bool {
        match note {
            Some(note) => {
                let stands_alone = self.repeats || note.repeats;
                self.instructions > 0 && self.end == pc && self.branch.is_none() && !stands_alone
            }
            None => self.instructions == 0,
        }
    }

    fn add(&mut self, pc: u64, note: &Note) {
        (self.last, self.end) = (pc, pc + u64::from(note.length));
        self.instructions += 1;
        self.errata |= note.errata;
        self.repeats = note.repeats;
        self.branch = (note.falls_to > 0).then(|| Branch {
            pc,
            next: self.end,
            falls_to: pc + u64::from(note.falls_to),
            annuls: note.annuls,
            number: note.branch as usize,
        });
    }
}
