//! Turns calls into a script: frames, buffers and copies of code.

use std::ops::Range;

use super::buffer::{self, OVERHEAD, Pages, Request, Span};
use super::patcher::{Bindings, Patcher};
use super::placement::Side;
use super::poison::Poison;
use super::{Call, Step};
use crate::case::{Argument, MAX_BYTES, Type};
use crate::guest::{Memory, Place, Platform, Script, Word};
use crate::kind::Fault;

/// What the unused stack holds. As a float it is huge, so that an uninitialised local shows.
pub const PAINT: u8 = 0xfd;
/// The caller's frame, above the stack pointer. Its size leaves the least usual alignment.
const CALLER_FRAME: u64 = 1024 + 16;
/// The most bytes in a buffer that counts as short for [`Writer::spare_copies`].
const SHORT_BUFFER: u64 = 512;
/// The number of the registers' piece of poison; the buffers of a call count up from zero.
const REGISTER_POISON: usize = 99;
/// More than any frame and any stack operands take.
const CALL_BYTES: u64 = 2048;
/// The last word of a frame holds this until the call returns.
pub const NOT_RETURNED: u8 = 0xff;

/// One call as the script has it.
pub struct Laid {
    /// The address of its operation in the script.
    pub op: u64,
    pub frame: u64,
    pub sp: u64,
    pub copy: usize,
    /// Its buffers among the batch's spans, step after step.
    pub spans: Range<usize>,
    /// The stack slots of its operands, where it has any.
    pub stack: Option<Span>,
}

/// The calls of one script. It is reused, to spare allocations.
#[derive(Default)]
pub struct Batch {
    pub calls: Vec<Laid>,
    pub spans: Vec<Span>,
    /// The lowest address of the stack that belongs to no callee.
    pub caller_frame: u64,
}

impl Batch {
    /// The call that an operation of the script belongs to, or that it follows.
    pub fn call_at(&self, op: u64) -> usize {
        self.calls.partition_point(|call| call.op <= op).saturating_sub(1)
    }
}

/// Writes one batch.
pub struct Writer<'w, 'a> {
    pub platform: &'a Platform,
    pub poison: &'w Poison,
    pub patcher: &'w mut Patcher<'a>,
    pub batch: &'w mut Batch,
    pub script: Script<'w>,
    pub pages: Pages<'a>,
    /// Whether one copy may serve many calls.
    pub shares_copies: bool,
    /// How many more copies may be made just to put a new shape against a guard: for short
    /// buffers, and for the rarer long ones, which the short would otherwise crowd out.
    pub spare_copies: &'w mut [usize; 2],
}

impl Writer<'_, '_> {
    #[inline]
    pub fn has_room(&self, call: &Call) -> bool {
        let buffers = 1 + call.steps.iter().map(|step| step.subject.buffers.len()).sum::<usize>();
        let fits = |bytes| {
            self.script.has_room(2 * buffers + 1, bytes + buffers as u64 * OVERHEAD + CALL_BYTES)
        };
        let bytes = |&step: &Step| -> u64 {
            step.subject.buffers.iter().map(|buffer| buffer::size_of(buffer, step, 8)).sum()
        };
        // Under qemu-user there is mostly room for the largest of inputs, so none is measured.
        (fits((call.steps.len() * MAX_BYTES) as u64) || fits(call.steps.iter().map(bytes).sum()))
            && self.patcher.has_room(call)
    }

    #[inline]
    pub fn add(&mut self, call: &mut Call) -> Result<(), Fault> {
        let Platform { layout, convention, .. } = self.platform;
        let is_chain = call.steps.len() > 1;
        if layout.guards.is_empty() || is_chain {
            call.placement.buffers = Side::Misaligned;
        }
        let first_span = self.batch.spans.len();
        let copy = self.place(call)?;
        call.placement.code = Some(self.patcher.copies[copy].position);

        let mut next = first_span;
        for &step in &call.steps {
            let spans = &mut self.batch.spans[next..][..step.subject.buffers.len()];
            spans.iter_mut().for_each(|span| span.copy_in(&mut self.script));
            for (index, (span, buffer)) in spans.iter().zip(&step.subject.buffers).enumerate() {
                let poison = self.poison.piece(call.placement.noise, next - first_span + index);
                span.fill(buffer, step, spans, poison, self.script.memory);
            }
            next += spans.len();
        }

        let subjects = || call.steps.iter().map(|step| step.subject);
        let top = layout.stack.end - CALLER_FRAME - call.steps[0].subject.stack_offset;
        let stack_bytes = subjects().map(|it| it.stack_bytes).max().unwrap_or(0);
        self.batch.caller_frame = self.batch.caller_frame.max(top + stack_bytes);
        let stack = subjects().any(|it| it.has_stack_operands).then(|| {
            let mut span = Span::bordered(top, stack_bytes, 0, &layout.stack);
            span.copy_in(&mut self.script);
            span.parts(self.script.memory).into_iter().for_each(|part| part.fill(PAINT));
            span
        });
        let mut laid = Laid {
            op: 0,
            frame: self.script.allocate(convention.frame.size() as u64),
            sp: top - convention.stack_bias(),
            copy,
            spans: first_span..next,
            stack,
        };
        self.write_frame(call, &laid);
        laid.op = self.script.call(laid.frame);
        let spans = self.batch.spans[first_span..].iter().chain(&laid.stack);
        spans.for_each(|span| span.copy_out(&mut self.script));
        self.batch.calls.push(laid);
        Ok(())
    }

    /// Places the call's buffers, and returns a copy of its code whose holes lead to them.
    #[inline]
    fn place(&mut self, call: &mut Call) -> Result<usize, Fault> {
        let first_span = self.batch.spans.len();
        let first_byte = self.script.allocate(0);
        let key = (self.place_buffers(call), call.placement.code);
        if !self.shares_copies || call.steps.len() > 1 {
            return self.patcher.copy(call, &key.0);
        }
        if let Some(copy) = self.patcher.find(&key) {
            return Ok(copy);
        }
        // A hole's address depends on the shape only where the buffer ends at a guard.
        if call.placement.buffers == Side::GuardAfter && call.placement.code.is_none() {
            let is_long =
                self.batch.spans[first_span..].iter().any(|span| span.bytes > SHORT_BUFFER);
            let spare = &mut self.spare_copies[usize::from(is_long)];
            if *spare == 0 {
                call.placement.buffers = Side::GuardBefore;
                self.batch.spans.truncate(first_span);
                self.script.free_from(first_byte);
                return self.place(call);
            }
            *spare -= 1;
        }
        let copy = self.patcher.copy(call, &key.0)?;
        self.patcher.remember(key, copy);
        Ok(copy)
    }

    #[inline]
    fn place_buffers(&mut self, call: &Call) -> Bindings {
        let (layout, spans) = (&self.platform.layout, &mut self.batch.spans);
        let (first_span, word) = (spans.len(), self.script.memory.format.word);
        let mut bindings = Bindings::new();
        for &step in &call.steps {
            let (symbol, start) = (&step.subject.symbol, spans.len());
            let is_patched_in = symbol.is_stencil();
            for buffer in &step.subject.buffers {
                let size =
                    if buffer.element == Type::Pointer { word } else { buffer.element.size() };
                let request = Request {
                    index: spans.len() - first_span,
                    bytes: buffer::size_of(buffer, step, word),
                    // Some relocations cannot hold an odd address.
                    alignment: if is_patched_in { size.max(4) } else { size } as u64,
                    is_patched_in,
                    may_use_window: call.steps.len() == 1,
                };
                let (pages, script) = (&mut self.pages, &mut self.script);
                spans.push(Span::place(&request, call.placement, layout, pages, script));
            }
            for hole in &symbol.holes {
                bindings.push(match hole.immediate {
                    true => {
                        step.input.integer(hole.operand, 0) as u64 & u64::MAX >> (64 - 8 * word)
                    }
                    false => buffer::address_of(hole.operand, step, &spans[start..]),
                });
            }
        }
        bindings
    }

    #[inline]
    fn write_frame(&mut self, call: &Call, laid: &Laid) {
        let (convention, memory) = (&self.platform.convention, &mut *self.script.memory);
        let (frame, step @ Step { subject, input, .. }) = (&convention.frame, call.steps[0]);
        let format = memory.format;
        let bytes = memory.bytes_mut(laid.frame, frame.size());
        let (garbage, volatile) =
            (self.poison.piece(call.placement.noise, REGISTER_POISON), frame.preserved().start);
        bytes[..volatile].copy_from_slice(&garbage[..volatile]);
        *bytes.last_chunk_mut().expect("a frame has state") = [NOT_RETURNED; 4];
        let mut set = |word, value| {
            format.encode(&mut bytes[frame.offset(word) as usize..][..format.word], value)
        };
        set(Word::Entry, self.patcher.copies[laid.copy].steps[0].entry);
        set(Word::Stack, laid.sp);
        set(Word::FloatResult, subject.float_result);
        set(Word::Tag, 0);

        let spans = &self.batch.spans[laid.spans.clone()];
        for (&argument, place) in subject.symbol.arguments.iter().zip(&subject.arguments) {
            let value = match argument {
                Argument::Address(operand) => buffer::address_of(operand, step, spans),
                Argument::Value(it) => convention.extend(input.element(it), input.bits(it, 0)),
            };
            laid.set_value(memory, place, value);
        }
    }
}

impl Laid {
    /// What a register or a stack slot of this call holds.
    #[inline(always)]
    pub fn value(&self, memory: &Memory, place: &Place) -> u64 {
        let high_half = self.high_half(place).map_or(0, |address| memory.word(address) << 32);
        high_half | memory.number(self.address_of(place), place.size)
    }

    #[inline]
    fn set_value(&self, memory: &mut Memory, place: &Place, value: u64) {
        memory.set_number(self.address_of(place), place.size, value);
        if let Some(address) = self.high_half(place) {
            memory.set_word(address, value >> 32);
        }
    }

    #[inline]
    fn high_half(&self, place: &Place) -> Option<u64> {
        Some(place.high_half? + self.stack?.staged)
    }

    /// Where the host finds a register or a stack slot of this call.
    #[inline]
    fn address_of(&self, place: &Place) -> u64 {
        let stack = self.stack.filter(|_| place.on_stack);
        stack.map_or(self.frame, |span| span.staged) + place.offset
    }
}
