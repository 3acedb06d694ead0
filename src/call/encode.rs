//! Turns runs into a script: buffers, copies of code, and a row for each call.

use std::ops::Range;

use super::buffer::{self, PlacedBuffer, Pointer, Request};
use super::patcher::{Bindings, Patcher};
use super::placement::Side;
use super::stack::{self, Gap};
use super::{Placement, PlannedStep, Run};
use crate::case::Argument;
use crate::generate::Rng;
use crate::guest::{Platform, RunRecord, Script};
use crate::kind::Fault;
use crate::trace::Detail;

/// The most bytes in a buffer that counts as short for [`Encoder::credit`].
const SHORT_BUFFER: u64 = 512;
/// Translating a copy takes as long as some twenty calls.
pub const CALLS_PER_COPY: usize = 32;
/// More than the records of any run take.
const RECORD_BYTES: u64 = 2048;
/// The record of registers starts with this until the run's last call has returned.
pub const NOT_RETURNED: [u8; 4] = [0xff; 4];

/// One run as the script has it.
pub struct EncodedRun {
    /// The address of its operation in the script.
    pub op: u64,
    /// With what was left open filled in, so that it can be repeated.
    pub placement: Placement,
    pub rows: u64,
    /// The record of registers at its end.
    pub after: u64,
    pub stack_pointer: u64,
    /// Where its [`Gap`] is copied to, before and after it.
    pub gap: Option<[Range<u64>; 2]>,
    pub copy: usize,
    /// Among the batch's, step after step.
    pub buffers: Range<usize>,
}

/// The runs of one script. It is reused, to spare allocations.
#[derive(Default)]
pub struct Batch {
    pub runs: Vec<EncodedRun>,
    pub buffers: Vec<PlacedBuffer>,
    /// The lowest address of the stack that belongs to no callee.
    pub caller_frame: u64,
}

impl Batch {
    pub fn reset(&mut self, caller_frame: u64) {
        self.runs.clear();
        self.buffers.clear();
        self.caller_frame = caller_frame;
    }

    /// The run that an operation of the script belongs to, or that it follows.
    pub fn run_at(&self, op: u64) -> usize {
        self.runs.partition_point(|run| run.op <= op).saturating_sub(1)
    }
}

/// Writes one batch.
pub struct Encoder<'e, 'a> {
    pub platform: &'a Platform,
    pub patcher: &'e mut Patcher<'a>,
    pub batch: &'e mut Batch,
    pub script: Script<'e>,
    /// The most stack that the calls of earlier scripts have used.
    pub stack_depth: u64,
    /// Whether one copy may serve many calls.
    pub shares_copies: bool,
    /// The calls that can still pay for copies which only put a new shape against a guard: for
    /// short buffers, and for the rarer long ones, which the short would otherwise crowd out.
    pub credit: &'e mut [usize; 2],
}

impl Encoder<'_, '_> {
    /// For one run, or for all those of a sequence.
    #[inline]
    pub fn has_room(&self, runs: &[Run]) -> bool {
        let (mut ops, mut bytes) = (0, 0);
        for run in runs {
            let calls = run.calls() as u64;
            (ops, bytes) =
                (ops + 2, bytes + RECORD_BYTES + calls * run.rows.caller.row_bytes as u64);
            if let Some(gap) = Gap::new(run, &self.platform.layout, self.batch.caller_frame) {
                (ops, bytes) = (ops + 2, bytes + 2 * gap.bytes());
            }
            for &step in run.steps() {
                for buffer in &step.plan.buffers {
                    let is_carried_on =
                        buffer.persists && run.turn.is_some_and(|it| it.number > Some(0));
                    let places = 1 + u64::from(buffer.is_always_copied() && !is_carried_on);
                    let size = buffer::size_of(buffer, step);
                    bytes += places * (size + buffer::overhead(buffer));
                    // That is also enough for a column to swap with.
                    if calls > 1 && !buffer.is_shared {
                        bytes += (calls + 1) * buffer::stride(buffer, size);
                    }
                    ops += 2 - usize::from(is_carried_on);
                }
            }
        }
        self.script.has_room(ops, bytes) && self.patcher.has_room(runs)
    }

    #[inline]
    pub fn add(&mut self, run: &Run) -> Result<(), Fault> {
        let Platform { layout, poison, .. } = self.platform;
        let (first, mut placement) = (self.batch.buffers.len(), run.placement);
        let copy = self.place(run, &mut placement)?;
        placement.code = Some(self.patcher.copies[copy].position);

        let all = &self.batch.buffers[first..];
        let mut index = 0;
        for &step in run.steps() {
            let own = &all[index..][..step.plan.buffers.len()];
            for (placed, buffer) in own.iter().zip(&step.plan.buffers) {
                if !placed.is_carried_on {
                    let piece = poison.piece(placed.noise, index);
                    placed.fill(buffer, step, own, piece, self.script.memory);
                    placed.copy_in(buffer, &mut self.script);
                }
                index += 1;
            }
        }

        let convention = &run.steps()[0].plan.convention;
        let top = stack::top(run, layout);
        stack::repaint(&mut self.script, top, self.stack_depth);
        let row_bytes = (run.calls() * run.rows.caller.row_bytes) as u64;
        let mut encoded = EncodedRun {
            op: 0,
            rows: self.script.allocate(row_bytes),
            after: self.script.allocate(convention.architecture.size() as u64),
            stack_pointer: top + layout.far - convention.stack().bias,
            buffers: first..first + index,
            gap: None,
            placement,
            copy,
        };
        self.script.memory.write(encoded.after, &NOT_RETURNED);
        self.write_rows(run, &encoded);

        let all = &self.batch.buffers[first..];
        let gap = Gap::new(run, layout, self.batch.caller_frame);
        let gap = gap.map(|gap| (gap.copy(&mut self.script), gap));
        encoded.op = self.script.run(&RunRecord {
            caller: &run.rows.caller,
            rows: encoded.rows..encoded.rows + row_bytes,
            stack_pointer: encoded.stack_pointer,
            garbage: layout.garbage + poison.in_registers(placement.noise).1,
            after: encoded.after,
        });
        encoded.gap = gap.map(|(before, gap)| [before, gap.copy(&mut self.script)]);
        all.iter().for_each(|placed| placed.copy_out(&mut self.script));
        self.batch.runs.push(encoded);
        Ok(())
    }

    /// Places the run's buffers, and returns a copy of its code whose holes lead to them.
    #[inline]
    fn place(&mut self, run: &Run, placement: &mut Placement) -> Result<usize, Fault> {
        let (first, first_byte) = (self.batch.buffers.len(), self.script.allocate(0));
        *self.credit = self.credit.map(|credit| credit + run.calls());
        self.place_buffers(run, *placement);
        // Events name addresses in the code, which must not depend on which immediates are equal.
        let is_compared = run.tracing == Some(Detail::Events) && run.last().plan.has_immediates();
        let shares_copies = self.shares_copies && run.steps().len() == 1 && !is_compared;
        // A hole's address depends on the shape only where the buffer ends at a guard.
        if shares_copies
            && placement.buffers == Side::GuardAfter
            && placement.code.is_none()
            && run.turn.is_none()
            && run.last().plan.buffers.iter().any(|buffer| buffer.is_hole)
            && !self.patcher.has_copy(run, self.bindings(run, first))
        {
            let is_long = self.batch.buffers[first..].iter().any(|it| it.bytes > SHORT_BUFFER);
            let credit = &mut self.credit[usize::from(is_long)];
            if *credit >= CALLS_PER_COPY {
                *credit -= CALLS_PER_COPY;
            } else {
                placement.buffers = Side::GuardBefore;
                self.batch.buffers.truncate(first);
                self.script.free_from(first_byte);
                self.place_buffers(run, *placement);
            }
        }
        match (self.bindings(run, first), shares_copies) {
            (bindings, true) => self.patcher.shared_copy(run, bindings),
            (bindings, false) => self.patcher.copy(run, &bindings),
        }
    }

    #[inline]
    fn place_buffers(&mut self, run: &Run, placement: Placement) {
        let layout = &self.platform.layout;
        let steps = run.steps().iter();
        let buffers = steps.flat_map(|&step| step.plan.buffers.iter().map(move |it| (it, step)));
        let earlier = self.batch.runs.last().filter(|_| run.continues());
        let earlier = earlier.map_or(0..0, |it| it.buffers.clone());
        for (index, (buffer, step)) in buffers.enumerate() {
            if buffer.persists && index < earlier.len() {
                let placed = self.batch.buffers[earlier.start + index].carried_on(&mut self.script);
                self.batch.buffers.push(placed);
                continue;
            }
            let request = Request {
                bytes: buffer::size_of(buffer, step),
                calls: if buffer.is_shared { 1 } else { run.calls() as u64 },
                is_swapped: run.rows.swaps,
                may_use_window: run.steps().len() == 1,
                view: if buffer.is_hole { self.patcher.view } else { layout.far },
                is_patched_in: step.plan.symbol.is_stencil() || buffer.is_hole,
                buffer,
                index,
            };
            let placed = PlacedBuffer::new(&request, placement, layout, &mut self.script);
            self.batch.buffers.push(placed);
        }
    }

    /// What fills the holes for the run whose buffers start at `first`.
    #[inline]
    fn bindings(&self, run: &Run, mut first: usize) -> Bindings {
        let mask = u64::MAX >> (64 - 8 * self.script.memory.encoding.word);
        let mut bindings = Bindings::new();
        for &step in run.steps() {
            let placed = &self.batch.buffers[first..];
            bindings.extend(step.plan.symbol.holes.iter().map(|hole| match hole.immediate {
                true => step.input.integer(hole.operand, 0) as u64 & mask,
                false => Pointer::to(hole.operand, step, placed).in_call(0),
            }));
            first += step.plan.buffers.len();
        }
        bindings
    }

    #[inline]
    fn write_rows(&mut self, run: &Run, encoded: &EncodedRun) {
        let (step @ PlannedStep { input, .. }, placement) = (run.steps()[0], encoded.placement);
        let (encoding, row_bytes) = (self.script.memory.encoding, run.rows.caller.row_bytes);
        let rows = self.script.memory.bytes_mut(encoded.rows, run.calls() * row_bytes);
        // A lone call also loads the argument registers that it does not use.
        let (garbage, _) = self.platform.poison.in_registers(placement.noise);
        rows[..row_bytes].copy_from_slice(&garbage[..row_bytes]);

        let entry = self.patcher.copies[encoded.copy].steps[0].entry;
        // No continuation is reached yet.
        let mut header = [0; 16];
        encoding.encode(&mut header[..encoding.word], entry);
        rows.chunks_exact_mut(row_bytes).for_each(|row| row[..16].copy_from_slice(&header));

        let garbage = Rng::new(placement.noise.into()).bits();
        for value in &run.rows.arguments {
            match value.argument {
                Argument::Literal(literal) => {
                    let bits = literal as u64 & value.element.mask();
                    let bits = value.widening.without_garbage().apply(bits, 0);
                    value.cell.fill(rows, row_bytes, encoding, |_| bits);
                }
                Argument::Address(..) | Argument::Null => {
                    let placed = &self.batch.buffers[encoded.buffers.clone()];
                    let pointer = Pointer::of(&value.argument, step, placed);
                    value.with_constants(
                        encoding,
                        #[inline(always)]
                        |cell, encoding, _| {
                            cell.fill(rows, row_bytes, encoding, |call| pointer.in_call(call));
                        },
                    );
                }
                Argument::Value(operand) => {
                    let widening = match placement.extends_arguments {
                        true => value.widening.without_garbage(),
                        false => value.widening,
                    };
                    value.with_constants(
                        encoding,
                        #[inline(always)]
                        |cell, encoding, element| {
                            let column = input.bytes(operand);
                            cell.fill(
                                rows,
                                row_bytes,
                                encoding,
                                #[inline(always)]
                                |call| {
                                    widening.apply(
                                        element.read(&column[call * element.size()..]),
                                        garbage,
                                    )
                                },
                            );
                        },
                    );
                }
            }
        }
    }
}
