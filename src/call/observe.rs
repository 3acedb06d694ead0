//! A read-only view of what one run left behind.

use std::ops::Range;
use std::slice::ChunksExact;

use super::buffer::PlacedBuffer;
use super::encode::{Batch, EncodedRun, NOT_RETURNED};
use super::locate::Locator;
use super::patcher::Patcher;
use super::plan::Buffer;
use super::rows::Value;
use super::{PlannedStep, Run};
use crate::case::Argument;
use crate::guest::{Cell, Memory, Platform, RowWord, Stop};
use crate::input::Output;
use crate::trace::Trace;

pub struct Observation<'a> {
    pub platform: &'a Platform,
    pub patcher: &'a Patcher<'a>,
    pub memory: &'a Memory,
    /// The control state that a correct call leaves.
    pub clean_state: &'a [u8],
    pub batch: &'a Batch,
    pub run: &'a Run<'a>,
    pub encoded: &'a EncodedRun,
    /// What ended the script during this run.
    pub stop: Option<&'a Stop>,
    pub trace: Option<Trace<'a>>,
    /// An instruction that some run of the script executed, and that the chip lacks.
    pub lacked: Option<u64>,
    /// Whether all calls reached one continuation, with one stack pointer and return address.
    /// Of a routine: whether all returned with one stack pointer.
    pub is_uniform: bool,
}

/// One buffer of a run.
#[derive(Clone, Copy)]
pub struct SeenBuffer<'a> {
    pub buffer: &'a Buffer,
    pub placed: &'a PlacedBuffer,
    pub step: PlannedStep<'a>,
    /// All of that step's.
    pub all: &'a [PlacedBuffer],
}

impl<'a> Observation<'a> {
    /// One for each call.
    #[inline]
    pub fn rows(&self) -> ChunksExact<'a, u8> {
        let row_bytes = self.run.rows.caller.row_bytes;
        self.memory.bytes(self.encoded.rows, self.run.calls() * row_bytes).chunks_exact(row_bytes)
    }

    /// Fills in what is worked out only once.
    #[inline]
    pub fn compared(self) -> Self {
        #[inline(always)]
        fn are_equal(mut rows: ChunksExact<u8>, word: usize, words: Range<usize>) -> bool {
            let Some(first) = rows.next() else { return true };
            let mut are_equal = true;
            for row in rows {
                let bytes = || words.start * word..words.end * word;
                are_equal &= row[bytes()] == first[bytes()];
            }
            are_equal
        }
        const RETURNED: usize = RowWord::ReturnedStack as usize;
        const CONTINUED: usize = RowWord::Tag as usize;
        let is_uniform = match (self.memory.encoding.word, self.run.rows.exits.is_empty()) {
            (4, true) => are_equal(self.rows(), 4, RETURNED..RETURNED + 1),
            (4, false) => are_equal(self.rows(), 4, CONTINUED..RETURNED),
            (_, true) => are_equal(self.rows(), 8, RETURNED..RETURNED + 1),
            (_, false) => are_equal(self.rows(), 8, CONTINUED..RETURNED),
        };
        Self { is_uniform, ..self }
    }

    /// The rows that may differ in how their calls ended.
    #[inline]
    pub fn distinct_rows(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.rows().take(if self.is_uniform { 1 } else { usize::MAX })
    }

    #[inline(always)]
    pub fn cell(&self, row: &[u8], cell: Cell) -> u64 {
        cell.get(row, self.memory.encoding)
    }

    #[inline(always)]
    pub fn word(&self, row: &[u8], word: RowWord) -> u64 {
        self.cell(row, word.cell(self.memory.encoding))
    }

    /// The control state and the saved registers, if the last call returned.
    #[inline]
    pub fn registers(&self) -> Option<&'a [u8]> {
        let size = self.run.last().plan.convention.architecture.size();
        let record = self.memory.bytes(self.encoded.after, size);
        (self.stop.is_none() || !record.starts_with(&NOT_RETURNED)).then_some(record)
    }

    /// The continuation that a call reached.
    #[inline]
    pub fn continuation(&self, row: &[u8]) -> Option<&'a str> {
        self.patcher.continuation(self.word(row, RowWord::Tag))
    }

    /// Which of the last step's exits a call took.
    #[inline]
    pub fn exit(&self, row: &[u8]) -> Option<usize> {
        let plan = self.run.last().plan;
        let Some(reached) = self.continuation(row) else { return plan.return_exit };
        plan.symbol.exits.iter().position(|exit| exit.name == reached)
    }

    /// Whether each call got as far as to give its results.
    #[inline]
    pub fn has_results(&self) -> bool {
        self.stop.is_none()
            && (self.run.rows.exits.is_empty()
                || self.distinct_rows().all(|row| self.exit(row).is_some()))
    }

    /// Each value that calls return or pass on, with the exit that passes it if they have a choice.
    #[inline]
    pub fn given(&self) -> impl Iterator<Item = (&'a Value, Option<usize>)> + use<'a> {
        let rows = self.run.rows;
        let passed = rows.exits.iter().enumerate().flat_map(move |(exit, values)| {
            values.iter().map(move |value| (value, Some(exit).filter(|_| rows.exits.len() > 1)))
        });
        rows.result.iter().map(|value| (value, None)).chain(passed)
    }

    /// Whether a call is among those that [`Self::given`] means.
    #[inline(always)]
    pub fn took(&self, row: &[u8], exit: Option<usize>) -> bool {
        exit.is_none() || self.exit(row) == exit
    }

    /// Each step with its own buffers.
    #[inline]
    pub fn steps(&self) -> impl Iterator<Item = (PlannedStep<'a>, &'a [PlacedBuffer])> + use<'a> {
        let mut rest = &self.batch.buffers[self.encoded.buffers.clone()];
        self.run.steps().iter().map(move |&step| {
            (step, rest.split_off(..step.plan.buffers.len()).expect("each buffer is placed"))
        })
    }

    #[inline]
    pub fn buffers(&self) -> impl Iterator<Item = SeenBuffer<'a>> + use<'a> {
        self.steps().flat_map(|(step, all)| {
            let buffers = step.plan.buffers.iter().zip(all);
            buffers.map(move |(buffer, placed)| SeenBuffer { buffer, placed, step, all })
        })
    }

    /// Where an instruction is, as `symbol+0x1c`, and on further lines what it is.
    #[cold]
    pub fn describe(&self, pc: u64) -> Option<String> {
        let operands = self.buffers().map(|it| (self.name(it.step, it.buffer.operand), it.placed));
        // A run that stopped has copied no buffer back.
        let locator =
            Locator { patcher: self.patcher, memory: self.memory, is_live: self.stop.is_some() };
        locator.describe(pc, operands)
    }

    /// Names an operand, and in a chain the step that it belongs to.
    pub fn name(&self, step: PlannedStep, operand: usize) -> String {
        self.show(step, &Argument::Value(operand))
    }

    /// The same for any argument.
    pub fn show(&self, step: PlannedStep, argument: &Argument) -> String {
        let name = argument.show(&step.plan.case.operands);
        match self.run.steps().len() {
            1 => format!("`{name}`"),
            _ => format!("`{name}` of {}", step.plan.symbol.name),
        }
    }

    /// Fills in an output for each step. Only the last step's results in registers can be seen;
    /// those of the others stay zero.
    #[inline]
    pub fn read_outputs(&self, outputs: &mut [Output]) {
        for ((step, placed), output) in self.steps().zip(outputs.iter_mut()) {
            output.reset(step.input);
            for (placed, buffer) in placed.iter().zip(&step.plan.buffers) {
                for field in buffer.structure.iter().flat_map(|it| &it.fields) {
                    let Some(operand) = field.content.value().filter(|_| field.role.is_output())
                    else {
                        continue;
                    };
                    let (column, size) = (output.bytes_mut(operand), field.bytes.len());
                    for (call, bytes) in column.chunks_exact_mut(size.max(1)).enumerate() {
                        let address = placed.of_call(call) + field.bytes.start as u64;
                        bytes.copy_from_slice(self.memory.bytes(address, size));
                    }
                    self.memory.encoding.convert(column, step.input.element(operand).size());
                }
                let Some(operand) = buffer.output else { continue };
                let column = output.bytes_mut(operand);
                placed.elements(self.run.calls()).read(self.memory, column);
                self.memory.encoding.convert(column, buffer.element.size());
            }
        }
        let (plan, output) = (self.run.last().plan, &mut outputs[self.run.steps().len() - 1]);
        for (value, exit) in self.given() {
            let Argument::Value(operand) = value.argument else { continue };
            if plan.case.operands[operand].role.is_output() {
                value.with_constants(
                    self.memory.encoding,
                    #[inline(always)]
                    |cell, encoding, element| {
                        let column = output.bytes_mut(operand).chunks_exact_mut(element.size());
                        for (row, bytes) in self.rows().zip(column) {
                            if self.took(row, exit) {
                                element.write(bytes, cell.get(row, encoding));
                            }
                        }
                    },
                );
            }
        }
        if let Some(operand) = plan.symbol.branch {
            for (call, row) in self.rows().enumerate() {
                output.set_bits(operand, call, self.exit(row).unwrap_or(0) as u64);
            }
        }
    }
}
