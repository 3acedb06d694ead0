//! What a calling convention promises and demands. The facts are in runners/conventions.yaml.

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::architecture::{Architecture, RegisterSet};
use super::arguments::{Classes, Order};
use super::{Encoding, Place};
use crate::case::Type;

/// The bytes above the stack pointer that a callee may own, besides its arguments.
const MAX_RESERVED: usize = 256;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    #[serde(rename = "like")]
    _like: Option<String>,
    /// What suites call it, on the targets whose own convention it is like.
    pub name: Option<String>,
    pub architecture: String,
    saved: String,
    #[serde(default)]
    unsaved: Unsaved,
    pub arguments: Classes,
    pub results: Classes,
    #[serde(default)]
    pub order: Order,
    #[serde(default)]
    extension: Extension,
    /// Whether a receiver may rely on how a narrow int fills its register.
    #[serde(default)]
    requires_extension: bool,
    /// A float in a wider register counts only with all bits above it set.
    #[serde(default)]
    boxes_floats: bool,
    /// Where a caller must pop a float result, even to ignore it: how the instructions that push one begin.
    #[serde(default)]
    pushes_floats: String,
    /// Whether the ABI says how to pass an `f16`.
    #[serde(default)]
    pub has_halves: bool,
    #[serde(default)]
    pub stack: Stack,
}

/// Registers that code need not preserve if its object has one of these `e_flags`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Unsaved {
    elf_flags: u32,
    registers: String,
}

/// What lies above an int that is narrower than its register or slot.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum Extension {
    #[default]
    #[serde(rename = "by-type")]
    ByType,
    /// By type up to 32 bits, and from there on by the sign.
    #[serde(rename = "sign-from-32")]
    SignFrom32,
    /// By type up to 32 bits, and anything above.
    #[serde(rename = "to-32")]
    To32,
    #[serde(rename = "none")]
    None,
}

/// All in bytes.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stack {
    /// The least that the stack pointer is aligned to at a call.
    pub alignment: u64,
    /// What is subtracted from the true top of the stack to give the stack pointer.
    pub bias: u64,
    /// What the call instruction itself puts on the stack.
    pub pushed: u64,
    /// How far behind its return address a function returns.
    pub return_offset: u64,
    pub(super) arguments: usize,
    pub(super) reserved: usize,
    pub(super) long_alignment: usize,
}

impl Default for Stack {
    fn default() -> Self {
        Self {
            alignment: 8,
            bias: 0,
            pushed: 0,
            return_offset: 0,
            arguments: 0,
            reserved: 0,
            long_alignment: 8,
        }
    }
}

pub struct Convention {
    pub architecture: Architecture,
    /// All that can carry an argument.
    pub argument_registers: RegisterSet,
    saved: RegisterSet,
    unsaved: RegisterSet,
    encoding: Encoding,
    pub(super) rules: Description,
}

/// How the bits of a value fill the 64 of a register.
#[derive(Clone, Copy, Debug)]
pub struct Widening {
    /// The value's sign bit, where it is copied upwards.
    sign: u64,
    ones: u64,
    /// The bits that the convention leaves open.
    open: u64,
}

impl Widening {
    #[inline(always)]
    pub fn apply(self, bits: u64, garbage: u64) -> u64 {
        (bits ^ self.sign).wrapping_sub(self.sign) & !self.open | self.ones | garbage & self.open
    }

    /// The same with no bit left open, as a careless callee expects.
    pub fn without_garbage(self) -> Self {
        Self { open: 0, ..self }
    }
}

impl Convention {
    pub(super) fn new(
        rules: Description,
        architecture: Architecture,
        encoding: Encoding,
    ) -> Result<Self> {
        let Stack { alignment, arguments, reserved, .. } = rules.stack;
        ensure!(
            alignment.is_power_of_two() && (4..=64).contains(&alignment),
            "the stack's `alignment` is {alignment}; use a power of two from 4 to 64"
        );
        ensure!(
            arguments.max(reserved) <= MAX_RESERVED,
            "the stack's `arguments` and `reserved` can be at most {MAX_RESERVED}"
        );
        let mut convention = Self {
            saved: architecture.set(&rules.saved)?,
            unsaved: architecture.set(&rules.unsaved.registers)?,
            argument_registers: 0,
            architecture,
            encoding,
            rules,
        };
        for element in
            [Type::I8, Type::I32, Type::I64, Type::Pointer, Type::F16, Type::F32, Type::F64]
        {
            convention.registers(&convention.rules.results, element)?;
            for register in convention.registers(&convention.rules.arguments, element)? {
                convention.argument_registers |= convention.architecture.covering(&register);
            }
        }
        Ok(convention)
    }

    /// Whether one checked call serves both: they have the same registers and call instruction.
    pub(super) fn shares_the_call_of(&self, other: &Self) -> bool {
        let call = |Description { architecture, stack, .. }: &Description| {
            (architecture.clone(), stack.bias, stack.pushed, stack.return_offset)
        };
        call(&self.rules) == call(&other.rules)
    }

    pub fn stack(&self) -> &Stack {
        &self.rules.stack
    }

    /// The registers that code with these `e_flags` must preserve.
    pub fn saved(&self, elf_flags: u32) -> RegisterSet {
        let is_excused = elf_flags & self.rules.unsaved.elf_flags != 0;
        if is_excused { self.saved & !self.unsaved } else { self.saved }
    }

    pub fn widening(&self, element: Type) -> Widening {
        let Description { extension, boxes_floats, .. } = self.rules;
        let above = !element.mask();
        let is_signed =
            element.is_signed() || extension == Extension::SignFrom32 && element == Type::U32;
        let sign = if is_signed { element.sign_bit() } else { 0 };
        let (ones, open) = match (element, extension) {
            (Type::Pointer, _) => (0, 0),
            (Type::F16 | Type::F32, _) if boxes_floats => (above, 0),
            (Type::F16 | Type::F32, _) | (_, Extension::None) => (0, above),
            (_, Extension::To32) => (0, above & u64::MAX << 32),
            _ => (0, 0),
        };
        Widening { sign, ones, open }
    }

    /// Whether a value that the code gives at this place must fill it as an argument would.
    pub fn requires_extension(&self, element: Type, place: &Place) -> bool {
        self.rules.requires_extension
            && !element.is_float()
            && !place.on_stack
            && self.size(element) < place.size
    }

    /// The bytes of each register, or `name.low` or `name.high` half, at which a value may start.
    pub(super) fn registers(&self, classes: &Classes, element: Type) -> Result<Vec<Range<usize>>> {
        let bytes = |item: &str| {
            let (name, half) = item.split_once('.').unwrap_or((item, ""));
            let Range { start, end } = self.architecture.register(name)?.bytes;
            Ok(match half {
                "" => start..end,
                _ if (half == "high") == self.encoding.big_endian => start..start.midpoint(end),
                _ => start.midpoint(end)..end,
            })
        };
        classes.of(element).split_whitespace().map(bytes).collect()
    }

    pub fn pushes_floats(&self) -> Vec<&str> {
        self.rules.pushes_floats.split_whitespace().collect()
    }

    /// Of a field in a struct.
    pub fn alignment(&self, element: Type) -> usize {
        self.size(element).min(self.rules.stack.long_alignment)
    }

    pub fn size(&self, element: Type) -> usize {
        if element == Type::Pointer { self.encoding.word } else { element.size() }
    }
}
