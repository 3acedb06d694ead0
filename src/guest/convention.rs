//! Where a calling convention puts arguments and results. The facts are in runners/conventions.yaml.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Frame;
use crate::case::Type;
use crate::toolchain::Target;
use crate::{paths, yaml};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conventions {
    #[serde(rename = "format")]
    _format: yaml::Format,
    conventions: BTreeMap<String, Description>,
    signals: Vec<Trap>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    volatile: String,
    saved: String,
    state: String,
    arguments: Classes,
    results: Classes,
    #[serde(default)]
    order: Order,
    #[serde(default)]
    upper_half: UpperHalf,
    /// Whether a receiver may rely on how a narrow int fills its register.
    #[serde(default)]
    requires_extension: bool,
    #[serde(default)]
    stack: Stack,
    #[serde(default)]
    board_traps: Vec<Trap>,
}

/// For each class of value, the registers at which one may start.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Classes {
    int: String,
    long: Option<String>,
    pointer: Option<String>,
    float: String,
    double: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Order {
    #[default]
    FirstFree,
    /// An int never goes back to a register that was skipped, nor does any value after an overflow.
    IntsAscend,
    /// Every argument has a stack slot, and the slot's number picks the register.
    ByPosition,
    /// As `ByPosition`, but floats use int registers once an int has been passed.
    ByPositionWithLeadingFloats,
}

/// What lies above a 32-bit int in a 64-bit register.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum UpperHalf {
    #[default]
    ByType,
    Sign,
    Garbage,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stack {
    bias: u64,
    arguments: usize,
    reserved: usize,
    long_alignment: usize,
}

impl Default for Stack {
    fn default() -> Self {
        Self { bias: 0, arguments: 0, reserved: 0, long_alignment: 8 }
    }
}

/// The meaning of a trap as the agent reports it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trap {
    pub cause: u64,
    pub detail: Option<u64>,
    pub means: String,
    #[serde(default)]
    pub has_address: bool,
}

impl Conventions {
    pub fn load() -> Result<Self> {
        yaml::read(&paths::data()?.join("runners/conventions.yaml"))
    }

    pub fn of(&self, target: &Target) -> Result<Convention> {
        let traps = target.runner.board.is_none().then_some(&self.signals);
        self.named(&target.convention, target.isa.word, traps)
            .with_context(|| format!("target {}, convention {}", target.name, target.convention))
    }

    fn named(&self, name: &str, word: usize, traps: Option<&Vec<Trap>>) -> Result<Convention> {
        let rules = self.conventions.get(name).context("not in runners/conventions.yaml")?.clone();
        Ok(Convention {
            frame: Frame::new(word, &rules.volatile, &rules.saved, &rules.state)?,
            traps: traps.unwrap_or(&rules.board_traps).clone(),
            word,
            rules,
        })
    }
}

pub struct Convention {
    pub frame: Frame,
    pub traps: Vec<Trap>,
    word: usize,
    rules: Description,
}

/// Where one value is passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Whether `offset` counts from the stack pointer, and not from the start of the frame.
    pub on_stack: bool,
    pub offset: u64,
    /// The width of the register or slot, whose low bits hold the value.
    pub size: usize,
    /// The stack slot of the high half of a 64-bit value that found only one register free.
    pub high_half: Option<u64>,
}

pub struct Signature {
    pub places: Vec<Place>,
    /// How many bytes above the stack pointer belong to the callee.
    pub stack_bytes: u64,
}

impl Convention {
    /// What is subtracted from the true top of the stack to give the stack pointer.
    pub fn stack_bias(&self) -> u64 {
        self.rules.stack.bias
    }

    /// Widens the bits of a value to 64, as a register holds them.
    #[inline]
    pub fn extend(&self, element: Type, bits: u64) -> u64 {
        let unused = 64 - 8 * element.size() as u32;
        let signed = (((bits << unused) as i64) >> unused) as u64;
        let by_type = if element.is_signed() { signed } else { bits };
        match (element, self.rules.upper_half) {
            (Type::F32, _) => bits | u64::MAX << 32, // RISC-V reads anything else as a NaN
            (Type::F64 | Type::I64 | Type::U64 | Type::Pointer, _) => bits,
            (_, UpperHalf::ByType) => by_type,
            (_, UpperHalf::Sign) => by_type as i32 as u64,
            (_, UpperHalf::Garbage) => by_type as u32 as u64 | 0x5a5a_5a5a << 32,
        }
    }

    /// Whether a value that the code gave fills its register as the convention demands.
    #[inline]
    pub fn is_extended(&self, element: Type, place: &Place, found: u64) -> bool {
        let difference = || self.extend(element, found & element.mask()) ^ found;
        !self.rules.requires_extension
            || element.is_float()
            || place.on_stack
            || element.size() >= place.size
            || difference() << (64 - 8 * place.size) == 0
    }

    pub fn result(&self, element: Type) -> Result<Place> {
        let registers = self.registers(&self.rules.results, element)?;
        Ok(self.in_register(registers.first().context("no result register")?, element))
    }

    pub fn arguments(&self, types: &[Type]) -> Result<Signature> {
        let Description { arguments, order, stack, .. } = &self.rules;
        let by_position = matches!(order, Order::ByPosition | Order::ByPositionWithLeadingFloats);
        let mut taken = vec![false; self.frame.size()];
        let mut stack_end: usize = 0;
        let mut places = vec![];
        for (index, &element) in types.iter().enumerate() {
            let size = self.size(element).max(self.word);
            let slot = stack_end.next_multiple_of(size.min(stack.long_alignment).max(self.word));
            let mut registers = self.registers(arguments, element)?;
            let register = match order {
                Order::FirstFree | Order::IntsAscend => self.take(&registers, element, &mut taken),
                Order::ByPosition => registers.get(slot / self.word).cloned(),
                Order::ByPositionWithLeadingFloats => {
                    if index < registers.len() && types[..=index].iter().all(|t| t.is_float()) {
                        Some(registers.swap_remove(index))
                    } else {
                        self.registers(arguments, Type::I32)?.get(slot / self.word).cloned()
                    }
                }
            };
            if by_position || register.is_none() {
                stack_end = slot + size;
            }
            let offset = (stack.arguments + slot) as u64;
            places.push(match register {
                Some(register) if !by_position && self.is_split(element, &register, &registers) => {
                    stack_end += self.word;
                    let high_half = Some((stack.arguments + stack_end - self.word) as u64);
                    Place { size: self.word, high_half, ..self.in_register(&register, element) }
                }
                Some(register) => self.in_register(&register, element),
                None => Place { on_stack: true, offset, size, high_half: None },
            });
        }
        let stack_bytes = stack.reserved.max(stack.arguments + stack_end) as u64;
        Ok(Signature { places, stack_bytes })
    }

    /// The first of `registers` whose bytes are all free.
    fn take(
        &self,
        registers: &[Range<usize>],
        element: Type,
        taken: &mut [bool],
    ) -> Option<Range<usize>> {
        let covered = |register: &Range<usize>| {
            let size =
                if self.is_split(element, register, registers) { 0 } else { self.size(element) };
            register.start..register.end.max(register.start + size)
        };
        let found = registers.iter().find(|register| !taken[covered(register)].contains(&true));
        let skips =
            self.rules.order == Order::IntsAscend && !(element.is_float() && found.is_some());
        if let (true, Some(first), Some(last)) =
            (skips, registers.first(), found.or(registers.last()))
        {
            taken[first.start..covered(last).end].fill(true);
        }
        let found = found?;
        taken[covered(found)].fill(true);
        Some(found.clone())
    }

    /// Whether a 64-bit value may start at any register of a row, and this one is the last.
    fn is_split(&self, element: Type, register: &Range<usize>, registers: &[Range<usize>]) -> bool {
        self.size(element) > register.len()
            && registers.last() == Some(register)
            && registers.iter().any(|other| other.end == register.start)
    }

    fn registers(&self, classes: &Classes, element: Type) -> Result<Vec<Range<usize>>> {
        let names = match element {
            Type::F32 => &classes.float,
            Type::F64 => classes.double.as_ref().unwrap_or(&classes.float),
            Type::Pointer => classes.pointer.as_ref().unwrap_or(&classes.int),
            Type::I64 | Type::U64 => classes.long.as_ref().unwrap_or(&classes.int),
            _ => &classes.int,
        };
        names.split_whitespace().map(|name| Ok(self.frame.volatile(name)?.bytes.clone())).collect()
    }

    fn in_register(&self, register: &Range<usize>, element: Type) -> Place {
        let size = register.len().max(self.size(element));
        Place { on_stack: false, offset: register.start as u64, size, high_half: None }
    }

    fn size(&self, element: Type) -> usize {
        if element == Type::Pointer { self.word } else { element.size() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Type::{F32, F64, I32, I64, Pointer};

    fn places(convention: &str, word: usize, types: &[Type]) -> Result<String> {
        let convention = Conventions::load()?.named(convention, word, None)?;
        let name = |place: &Place| {
            let mut registers = convention.frame.volatile.iter();
            match registers.find(|register| register.bytes.start as u64 == place.offset) {
                Some(register) if !place.on_stack => register.name.clone(),
                _ => format!("sp+{}", place.offset),
            }
        };
        Ok(convention.arguments(types)?.places.iter().map(name).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn arguments_go_where_each_abi_says() {
        let check = |convention, word, types: &[Type], expected| {
            assert_eq!(places(convention, word, types).unwrap(), expected, "{convention}");
        };
        check("arm", 4, &[I32, I64, I32, I64], "r0 r2 sp+0 sp+8");
        check("arm", 4, &[I32, I32, I32, I64, I32], "r0 r1 r2 sp+0 sp+8");
        check("arm", 4, &[F32, F64, F32], "s0 s2 s1");
        check("tricore", 4, &[I32, Pointer, I64, F32, I32], "d4 a4 d6 d5 sp+0");
        check("riscv32", 4, &[I32, F64, F32, I32], "a0 a1 fa0 a3");
        check("x86", 4, &[I32, F64, Pointer], "sp+0 sp+4 sp+12");
        check("mips", 4, &[F32, F32, F32, I32, I32], "f12 f14 a2 a3 sp+16");
        check("mips", 4, &[I32, F64, F32], "a0 a2 sp+16");
        check("sparc64", 8, &[I32, F32, F64, I32, I32, I32, I32], "o0 f3 f4 o3 o4 o5 sp+176");
        check("s390x", 8, &[F32, I32, I32, I32, I32, I32, I32], "f0 r2 r3 r4 r5 r6 sp+160");
        check("riscv32", 4, &[I64, I64, I64, I32, F64, I32], "a0 a2 a4 a6 a7 sp+4");
    }
}
