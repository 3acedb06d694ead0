//! The checked call: a loop in assembly that makes the calls of one run.
//!
//! It fills all registers with garbage, and then works through *rows*. A row holds one call's
//! arguments, and takes what that call gives. At the end it stores the registers that the calls had
//! to preserve. Each architecture has the loop's outline in runners/, and the loads and stores in it
//! are made here, from the lists of registers.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::architecture::{Architecture, Register};
use super::script::RUN_WORDS;
use super::{Agent, Convention, Encoding, Layout, PIECE, Place, RegisterSet};
use crate::link::{Binding, Image, Linker, Unit};
use crate::toolchain::Toolset;

const HOLES: [&str; 4] = ["agent_run", "agent_tag", "agent_again", "agent_onward"];

/// The words at the start of every row, after the address to call.
#[derive(Clone, Copy)]
pub enum RowWord {
    /// Tells which continuation was reached first; zero for none.
    Tag = 1,
    ContinuedStack,
    ContinuedReturn,
    /// The stack pointer after the return, which of a stencil's calls only the last is sure to make.
    ReturnedStack,
}

impl RowWord {
    const NAMES: [&str; 5] =
        ["ENTRY", "TAG", "CONTINUED_STACK", "CONTINUED_RETURN", "RETURNED_STACK"];

    #[inline(always)]
    pub fn cell(self, encoding: Encoding) -> Cell {
        Cell { offset: self as usize * encoding.word, size: encoding.word, high_half: None }
    }
}

/// What passes between a row and the registers, which is all that tells two callers apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transfers {
    pub arguments: RegisterSet,
    /// Stored after the return.
    pub results: RegisterSet,
    /// Stored at a continuation.
    pub passed: RegisterSet,
    /// Stored at the end of the run.
    pub saved: RegisterSet,
    /// The stack slots that are loaded, as offsets from the true top of the stack.
    pub slots: Range<u64>,
    /// Whether they are also stored at a continuation.
    pub passes_slots: bool,
    /// Whether the plugin swaps buffers after its calls. Only the address tells such a caller apart.
    pub swaps: bool,
    /// Whether the tracer watches for its calls, which would slow a long run down.
    pub is_hooked: bool,
}

/// Where a row holds one value.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub offset: usize,
    pub size: usize,
    /// Of the high half of a value that is split between a register and the stack.
    pub high_half: Option<usize>,
}

/// One part of a row: some registers, and then some stack slots.
#[derive(Default)]
pub struct Cells {
    registers: Vec<(Register, usize)>,
    slots: Range<u64>,
    first_slot: usize,
}

pub struct Caller {
    /// Its number among those of its platform.
    pub id: usize,
    pub entry: u64,
    /// The instruction that runs right after each call.
    pub returned: u64,
    /// What a callee finds as its return address.
    pub return_address: u64,
    pub row_bytes: usize,
    pub arguments: Cells,
    pub results: Cells,
    pub passed: Cells,
    /// A stencil that stands in for a continuation.
    pub landing: Unit,
    /// What lies right behind a stencil. For a lone call it only jumps to `landing`, which spares
    /// QEMU most of translating a copy. In a run it is a pad of its own, and where the next call
    /// needs no more than its registers it goes straight on to that: QEMU must look up where a
    /// return or an indirect call leads, which takes longer than a small stencil does.
    pub final_landing: Unit,
}

impl Cell {
    #[inline(always)]
    pub fn get(self, row: &[u8], encoding: Encoding) -> u64 {
        let high_half =
            self.high_half.map_or(0, |offset| encoding.decode(&row[offset..][..4]) << 32);
        high_half | encoding.decode(&row[self.offset..][..self.size])
    }

    /// Sets this cell of each row.
    #[inline(always)]
    pub fn fill(
        self,
        rows: &mut [u8],
        row_bytes: usize,
        encoding: Encoding,
        value_of_call: impl Fn(usize) -> u64,
    ) {
        for (call, row) in rows.chunks_exact_mut(row_bytes).enumerate() {
            let value = value_of_call(call);
            encoding.encode(&mut row[self.offset..][..self.size], value);
            if let Some(offset) = self.high_half {
                encoding.encode(&mut row[offset..][..4], value >> 32);
            }
        }
    }
}

impl Cells {
    /// Takes the next cells of a row, which ends at `end` so far.
    fn new(of: &Architecture, registers: RegisterSet, slots: Range<u64>, end: &mut usize) -> Self {
        let mut take = |size: usize, alignment| {
            *end = end.next_multiple_of(alignment) + size;
            *end - size
        };
        let place = |it: &Register| (it.clone(), take(it.bytes.len(), it.bytes.len()));
        let registers = of.members(registers).map(place).collect();
        Self { registers, first_slot: take((slots.end - slots.start) as usize, of.word), slots }
    }

    /// The place must be among these cells.
    pub fn cell(&self, place: &Place) -> Cell {
        let slot = |offset: u64| self.first_slot + (offset - self.slots.start) as usize;
        let in_register = |offset: usize| {
            let found = self.registers.iter().find(|(it, _)| it.bytes.contains(&offset));
            let (register, cell) = found.expect("the caller transfers the register");
            cell + offset - register.bytes.start
        };
        let offset =
            if place.on_stack { slot(place.offset) } else { in_register(place.offset as _) };
        Cell { offset, size: place.size, high_half: place.high_half.map(slot) }
    }

    /// The assembly that moves them. `top` is where the true top of the stack is from its pointer.
    fn assembly(&self, direction: &str, word: usize, top: u64) -> String {
        let registers = self.registers.iter().map(|(it, cell)| transfer(direction, it, *cell));
        let slots = self.slots.clone().step_by(word).zip((self.first_slot..).step_by(word));
        let slots = slots.map(|(slot, cell)| format!("{direction}_stack({},{cell})", slot + top));
        registers.chain(slots).join(";")
    }
}

fn transfer(direction: &str, register: &Register, offset: usize) -> String {
    format!("{direction}_{}({},{offset})", register.bank, register.name)
}

impl Caller {
    /// Assembles a caller, and adds it to `image`. The agent itself follows `convention`.
    pub(super) fn build(
        id: usize,
        transfers: &Transfers,
        (toolset, layout, convention): (&Toolset, &Layout, &Convention),
        image: &mut Image,
    ) -> Result<Arc<Self>> {
        let (architecture, stack) = (&convention.architecture, convention.stack());
        let word = architecture.word;
        let mut end = RowWord::NAMES.len() * word;
        let mut cells = |registers, slots| Cells::new(architecture, registers, slots, &mut end);
        let arguments = cells(transfers.arguments, transfers.slots.clone());
        let results = cells(transfers.results, 0..0);
        let passed_slots = if transfers.passes_slots { transfers.slots.clone() } else { 0..0 };
        let passed = cells(transfers.passed, passed_slots);
        let row_bytes = end.next_multiple_of(8);

        let record = |direction, set, start: usize| {
            let registers = architecture.members(set);
            registers.map(|it| transfer(direction, it, start + it.bytes.start)).join(";")
        };
        let (own, own_start) = (convention.saved(0), RUN_WORDS.len() * word);
        let mut flags = vec![
            format!("-DSTORE_OWN={}", record("STORE", own, own_start)),
            format!("-DLOAD_OWN={}", record("LOAD", own, own_start)),
            format!("-DLOAD_ALL={}", record("LOAD", RegisterSet::MAX, 0)),
            format!("-DSTORE_SAVED={}", record("STORE", transfers.saved, 0)),
            format!("-DLOAD_ARGUMENTS={}", arguments.assembly("LOAD", word, stack.bias)),
            format!("-DSTORE_RESULTS={}", results.assembly("STORE", word, 0)),
            format!("-DMAKE_RESULTS={}", results.assembly("MAKE", word, 0)),
            format!("-DSTORE_PASSED={}", passed.assembly("STORE", word, stack.bias + stack.pushed)),
            format!("-DROW_BYTES={row_bytes}"),
            format!("-DMORE_GARBAGE={}", PIECE / 2),
        ];
        for (prefix, names) in [("ROW", &RowWord::NAMES[..]), ("RUN", &RUN_WORDS)] {
            let offsets = names.iter().zip((0..).step_by(word));
            flags.extend(offsets.map(|(name, offset)| format!("-D{prefix}_{name}={offset}")));
        }

        let linker = |flags| {
            let object = Agent::compile(toolset, &architecture.caller, flags)?;
            anyhow::Ok(Linker::new(toolset.target.isa, vec![object], vec![])?)
        };
        let is_hole = |name: &str| HOLES.contains(&name);
        let plain = linker(flags.clone())?;
        let call = plain.unit("agent_call", &is_hole)?;
        let is_bare = transfers.results == 0 && transfers.slots.is_empty();
        flags.extend(is_bare.then(|| "-DREPEATS".into()));
        let final_landing = match transfers.is_hooked {
            true => plain.unit("agent_forward", &is_hole)?,
            false => linker(flags)?.unit("agent_landing", &is_hole)?,
        };
        let entry = image.load(&call, &|_| layout.run).context("too many different signatures")?;
        // By itself, it is the only caller to have that label.
        let mut alone = Image::new(toolset.target.isa, layout.callers.clone(), layout.data.clone());
        let start = alone.load(&call, &|_| layout.run)?;
        let returned = alone.address_of("agent_returned").context("it has no agent_returned")?;
        let returned = entry + (returned - start);
        Ok(Arc::new(Self {
            return_address: returned - stack.return_offset,
            returned,
            landing: plain.unit("agent_landing", &is_hole)?,
            final_landing,
            id,
            entry,
            row_bytes,
            arguments,
            results,
            passed,
        }))
    }

    /// How a copy of [`Self::landing`] binds its holes.
    pub fn bind_landing(layout: &Layout, tag: u64) -> impl Fn(&str) -> Binding + use<> {
        let run = layout.run;
        move |name| Binding::Value(if name == "agent_tag" { tag } else { run })
    }

    /// The same for [`Self::final_landing`], given the entry of such a copy. The stencil is the
    /// first piece of its own.
    pub fn bind_final_landing(
        layout: &Layout,
        tag: u64,
        landing: u64,
    ) -> impl Fn(&str) -> Binding + use<> {
        let others = Self::bind_landing(layout, tag);
        move |name| match name {
            "agent_again" => Binding::Piece(0),
            "agent_onward" => Binding::Code(landing),
            _ => others(name),
        }
    }
}
