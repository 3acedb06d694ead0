//! The detectors. Each looks at what one call left behind.

mod abi;
mod continuation;
mod memory;
mod outputs;
mod trap;

pub(super) use abi::caller_frame;

use super::batch::{Laid, NOT_RETURNED};
use super::buffer::Span;
use super::patcher::Patcher;
use super::poison::Poison;
use super::{Placement, Step};
use crate::guest::{Baseline, Layout, Memory, Platform, Stop, Word};
use crate::input::Output;
use crate::kind::Fault;
use crate::toolchain::Target;

/// A group of detectors, as `doctor` and reports name it.
#[derive(Clone, Copy)]
pub struct Check {
    pub name: &'static str,
    pub finds: &'static str,
    needs_guards: bool,
}

impl Check {
    pub const ALL: [Self; 7] = [
        Self::always("values", "a result outside its bound"),
        Self::always("borders", "a write beside a buffer, or to an input"),
        Self {
            name: "guards",
            finds: "a read beside a buffer, even if unused",
            needs_guards: true,
        },
        Self::always("registers", "a changed callee-saved register or float control state"),
        Self::always("stack", "a moved stack pointer, or a write to the caller's frame"),
        Self::always("structure", "a wrong or called continuation, a stray symbol or relocation"),
        Self::always("traps", "a crash or a hang"),
    ];

    const fn always(name: &'static str, finds: &'static str) -> Self {
        Self { name, finds, needs_guards: false }
    }

    pub fn covers(&self, target: &Target) -> bool {
        !self.needs_guards || !Layout::new(&target.runner).guards.is_empty()
    }
}

/// One call after it ran.
pub(super) struct Evidence<'e> {
    pub platform: &'e Platform,
    pub patcher: &'e Patcher<'e>,
    pub poison: &'e Poison,
    pub baseline: &'e Baseline,
    pub memory: &'e mut Memory,
    pub steps: &'e [Step<'e>],
    pub placement: Placement,
    pub laid: &'e Laid,
    /// The buffers of all its steps.
    pub spans: &'e [Span],
}

impl<'e> Evidence<'e> {
    /// Checks a call that returned, and reads an output for each of its steps.
    #[inline]
    pub fn finished(&mut self, outputs: &mut [Output]) -> Result<(), Fault> {
        let exit = continuation::taken(self)?;
        abi::registers(self)?;
        abi::stack_operands(self)?;
        memory::buffers(self)?;
        outputs::read(self, exit, outputs)
    }

    /// Explains a call that stopped the script. A broken ABI often crashes what runs next, so a
    /// fault that was recorded before the stop is the cause.
    pub fn stopped(&mut self, stop: &Stop) -> Fault {
        let size = self.platform.convention.frame.size();
        let returned = self.memory.bytes(self.laid.frame, size)[size - 4..] != [NOT_RETURNED; 4];
        let continued = (self.word(Word::Tag) != 0).then(|| continuation::taken(self).err());
        let earlier =
            continued.flatten().or_else(|| abi::registers(self).err().filter(|_| returned));
        earlier.unwrap_or_else(|| trap::explain(self, stop))
    }

    #[inline]
    fn word(&self, word: Word) -> u64 {
        self.memory.word(self.laid.frame + self.platform.convention.frame.offset(word))
    }

    #[inline]
    fn last(&self) -> Step<'e> {
        self.steps[self.steps.len() - 1]
    }

    /// Each step with its own buffers.
    #[inline]
    fn steps(&self) -> impl Iterator<Item = (Step<'e>, &'e [Span])> + use<'e> {
        let mut rest = self.spans;
        self.steps.iter().map(move |&step| {
            (step, rest.split_off(..step.subject.buffers.len()).expect("a span for each buffer"))
        })
    }

    /// Names an operand, and in a chain the step that it belongs to.
    fn name(&self, step: Step, operand: usize) -> String {
        let name = &step.subject.case.operands[operand].name;
        match self.steps.len() {
            1 => format!("`{name}`"),
            _ => format!("`{name}` of {}", step.subject.symbol.name),
        }
    }
}
