//! Where a calling convention puts arguments and results.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Convention;
use super::convention::Description;
use crate::case::Type;

/// For each class of value, the registers at which one may start.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Classes {
    int: String,
    /// Ints of fewer than 32 bits.
    narrow: Option<String>,
    long: Option<String>,
    pointer: Option<String>,
    half: Option<String>,
    float: String,
    double: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Order {
    #[default]
    FirstFree,
    /// An int never goes back to a register that was skipped, nor does any value after an overflow.
    IntsAscend,
    /// Every argument has a stack slot, and the slot's number picks the register.
    ByPosition,
    /// As `ByPosition`, but floats use int registers once an int has been passed.
    ByPositionWithLeadingFloats,
}

impl Classes {
    pub fn of(&self, element: Type) -> &str {
        match element {
            Type::F16 => self.half.as_ref().unwrap_or(&self.float),
            Type::F32 => &self.float,
            Type::F64 => self.double.as_ref().unwrap_or(&self.float),
            Type::Pointer => self.pointer.as_ref().unwrap_or(&self.int),
            Type::I64 | Type::U64 => self.long.as_ref().unwrap_or(&self.int),
            _ if element.size() < 4 => self.narrow.as_ref().unwrap_or(&self.int),
            _ => &self.int,
        }
    }
}

/// Where one value is passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Whether `offset` counts from the stack pointer, and not from the start of a record of registers.
    pub on_stack: bool,
    pub offset: u64,
    /// The width of the register or slot, whose low bits hold the value.
    pub size: usize,
    /// The stack slot of the high half of a 64-bit value that found only one register free.
    pub high_half: Option<u64>,
}

impl Place {
    pub fn of_register(bytes: &Range<usize>) -> Self {
        Self { on_stack: false, offset: bytes.start as u64, size: bytes.len(), high_half: None }
    }

    /// Its bytes in a record of registers, or on the stack.
    pub fn bytes(&self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.size
    }

    /// The part of the stack that it takes.
    pub fn slot(&self, word: usize) -> Option<Range<u64>> {
        let whole = self.on_stack.then_some(self.offset..self.offset + self.size as u64);
        whole.or(self.high_half.map(|offset| offset..offset + word as u64))
    }
}

pub struct Signature {
    pub places: Vec<Place>,
    /// How many bytes above the stack pointer belong to the callee.
    pub stack_bytes: u64,
}

impl Convention {
    pub fn result(&self, element: Type) -> Result<Place> {
        self.check_passable(&[element])?;
        let registers = self.registers(&self.rules.results, element)?;
        Ok(self.in_register(registers.first().context("no result register")?, element))
    }

    pub fn arguments(&self, types: &[Type]) -> Result<Signature> {
        self.check_passable(types)?;
        let Description { arguments, order, stack, .. } = &self.rules;
        let by_position = matches!(order, Order::ByPosition | Order::ByPositionWithLeadingFloats);
        let mut taken = vec![false; self.architecture.size()];
        let mut stack_end: usize = 0;
        let mut places = vec![];
        for (index, &element) in types.iter().enumerate() {
            let size = self.size(element).max(self.architecture.word);
            let slot = stack_end
                .next_multiple_of(size.min(stack.long_alignment).max(self.architecture.word));
            let mut registers = self.registers(arguments, element)?;
            let register = match order {
                Order::FirstFree | Order::IntsAscend => self.take(&registers, element, &mut taken),
                Order::ByPosition => registers.get(slot / self.architecture.word).cloned(),
                Order::ByPositionWithLeadingFloats => {
                    if index < registers.len() && types[..=index].iter().all(|t| t.is_float()) {
                        Some(registers.swap_remove(index))
                    } else {
                        self.registers(arguments, Type::I32)?
                            .get(slot / self.architecture.word)
                            .cloned()
                    }
                }
            };
            if by_position || register.is_none() {
                stack_end = slot + size;
            }
            let offset = (stack.arguments + slot) as u64;
            places.push(match register {
                Some(register) if !by_position && self.is_split(element, &register, &registers) => {
                    stack_end += self.architecture.word;
                    let high_half =
                        Some((stack.arguments + stack_end - self.architecture.word) as u64);
                    Place {
                        size: self.architecture.word,
                        high_half,
                        ..self.in_register(&register, element)
                    }
                }
                Some(register) => self.in_register(&register, element),
                None => Place { on_stack: true, offset, size, high_half: None },
            });
        }
        let stack_bytes = stack.reserved.max(stack.arguments + stack_end) as u64;
        Ok(Signature { places, stack_bytes })
    }

    fn check_passable(&self, types: &[Type]) -> Result<()> {
        ensure!(
            self.rules.has_halves || !types.contains(&Type::F16),
            "its calling convention passes no f16 by value; leave this target out with `targets` \
             in suite.yaml, or pass the value by address"
        );
        Ok(())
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
        // Without an FPU a double shares the registers of a long, and its rules.
        let longs = self.rules.arguments.of(Type::I64);
        let is_like_an_int = !element.is_float() || self.rules.arguments.of(element) == longs;
        let skips = self.rules.order == Order::IntsAscend && (is_like_an_int || found.is_none());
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

    fn in_register(&self, register: &Range<usize>, element: Type) -> Place {
        Place { size: register.len().max(self.size(element)), ..Place::of_register(register) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guest::{Conventions, Encoding};
    use Type::{F32, F64, I32, I64, Pointer};

    fn places(convention: &str, word: usize, types: &[Type]) -> Result<String> {
        let big_endian = ["mips", "sparc64", "s390x"].contains(&convention);
        let encoding = Encoding { word, big_endian };
        let convention = Conventions::load(&[])?.named(convention, encoding, None)?;
        let name = |place: &Place| {
            let mut registers = convention.architecture.registers.iter();
            match registers.find(|register| register.bytes.contains(&(place.offset as usize))) {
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
        check("arm_soft", 4, &[F32, F64, F32], "r0 r2 sp+0");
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
