//! The instruction table. Only 32-bit forms are listed, and none that QEMU 7.2 gets wrong.

use object::elf::RelocationType;

use super::{Error, Result};

/// A number, or a symbol's address plus a number.
#[derive(Clone, Copy, Default)]
pub struct Expression<'a> {
    pub symbol: Option<&'a str>,
    pub addend: i64,
    pub half: Option<Half>,
}

/// `hi:` or `lo:`. The low half is signed, and the high half makes up for that.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    High,
    Low,
}

impl Half {
    pub fn of(self, value: u32) -> i64 {
        match self {
            Half::High => (value.wrapping_add(0x8000) >> 16).into(),
            Half::Low => (value as i16).into(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Register { bank: char, number: u32 },
    Memory { base: u32, offset: Expression<'a> },
    Value(Expression<'a>),
}

/// The relocations that the assembler emits, with their ELF numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Relocation {
    Word = 2,
    Jump = 3,
    High = 6,
    Low = 7,
    LowOffset = 8,
    Branch = 11,
}

impl Relocation {
    pub fn elf_type(self) -> RelocationType {
        RelocationType(self as u32)
    }

    /// The bits of a jump or branch over `distance` bytes, if it reaches.
    pub fn displacement(self, distance: i64) -> Option<u32> {
        let steps = (distance % 2 == 0).then_some(distance / 2)?;
        match self {
            Relocation::Branch => Some(signed(steps, 15)? << 16),
            _ => signed(steps, 24).map(|bits| bits << 16 | bits >> 16 << 8),
        }
    }
}

/// A symbol that an instruction or a data word mentions.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub relocation: Relocation,
    pub symbol: &'a str,
    pub addend: i64,
}

#[derive(Default)]
pub struct Encoded<'a> {
    pub bits: u32,
    pub reference: Option<Reference<'a>>,
}

/// Where an operand goes. Registers are named by their bank and hold their lowest bit's position.
#[derive(Clone, Copy)]
pub enum Field {
    D(u32),
    E(u32),
    A(u32),
    Signed { at: u32, width: u32 },
    Unsigned { at: u32, width: u32 },
    Memory,
    Target(Relocation),
}
use Field::{A, D, E, Memory, Signed, Target, Unsigned};

const SIGNED_16: Field = Signed { at: 12, width: 16 };
const UNSIGNED_16: Field = Unsigned { at: 12, width: 16 };
const BRANCH: Field = Target(Relocation::Branch);

/// Instructions that share their operands, as mnemonic and opcode.
pub struct Format {
    pub fields: &'static [Field],
    pub opcodes: &'static [(&'static str, u32)],
}

#[rustfmt::skip]
pub const FORMATS: &[Format] = &[
    Format { fields: &[D(28), D(8), D(12)], opcodes: &[
        ("add", 0x0000_000b), ("sub", 0x0080_000b), ("mul", 0x000a_0073),
        ("and", 0x0080_000f), ("or", 0x00a0_000f), ("xor", 0x00c0_000f),
        ("sh", 0x0000_000f), ("sha", 0x0010_000f),
        ("eq", 0x0100_000b), ("ne", 0x0110_000b), ("lt", 0x0120_000b), ("lt.u", 0x0130_000b),
        ("ge", 0x0140_000b), ("ge.u", 0x0150_000b),
        ("cmp.f", 0x0001_004b), ("mul.f", 0x0041_004b), ("div.f", 0x0051_004b),
    ] },
    Format { fields: &[D(28), D(8), Signed { at: 12, width: 9 }], opcodes: &[
        ("add", 0x0000_008b), ("mul", 0x0020_0053), ("sh", 0x0000_008f), ("sha", 0x0020_008f),
        ("eq", 0x0200_008b), ("ne", 0x0220_008b), ("lt", 0x0240_008b), ("ge", 0x0280_008b),
    ] },
    Format { fields: &[D(28), D(8), Unsigned { at: 12, width: 9 }], opcodes: &[
        ("and", 0x0100_008f), ("or", 0x0140_008f), ("xor", 0x0180_008f),
        ("lt.u", 0x0260_008b), ("ge.u", 0x02a0_008b),
    ] },
    Format { fields: &[E(28), D(8), D(12)], opcodes: &[
        ("div", 0x0201_004b), ("div.u", 0x0211_004b), ("mul.u", 0x0068_0073),
    ] },
    Format { fields: &[D(28), D(8)], opcodes: &[
        ("clz", 0x01b0_000f), ("itof", 0x0141_004b), ("utof", 0x0161_004b),
        ("ftoiz", 0x0131_004b), ("ftouz", 0x0171_004b),
    ] },
    Format { fields: &[D(28), D(24), D(8)], opcodes: &[("add.f", 0x0021_006b), ("sub.f", 0x0031_006b)] },
    Format { fields: &[D(28), D(24), D(8), D(12)], opcodes: &[("sel", 0x0040_002b), ("madd.f", 0x0061_006b)] },
    Format { fields: &[D(28), D(8), Unsigned { at: 23, width: 5 }, Unsigned { at: 16, width: 5 }], opcodes: &[
        ("extr", 0x0040_0037), ("extr.u", 0x0060_0037),
    ] },
    Format { fields: &[D(28), D(12)], opcodes: &[("mov", 0x01f0_000b)] },
    Format { fields: &[D(28), A(12)], opcodes: &[("mov.d", 0x04c0_0001)] },
    Format { fields: &[A(28), D(12)], opcodes: &[("mov.a", 0x0630_0001)] },
    Format { fields: &[A(28), A(12)], opcodes: &[("mov.aa", 0x0000_0001)] },
    Format { fields: &[D(28), SIGNED_16], opcodes: &[("mov", 0x3b)] },
    Format { fields: &[D(28), UNSIGNED_16], opcodes: &[("movh", 0x7b), ("mfcr", 0x4d)] },
    Format { fields: &[A(28), UNSIGNED_16], opcodes: &[("movh.a", 0x91)] },
    Format { fields: &[D(28), D(8), SIGNED_16], opcodes: &[("addi", 0x1b)] },
    Format { fields: &[A(28), A(8), UNSIGNED_16], opcodes: &[("addih.a", 0x11)] },
    Format { fields: &[A(28), A(12), D(8), Unsigned { at: 16, width: 2 }], opcodes: &[("addsc.a", 0x0600_0001)] },
    Format { fields: &[D(8), Memory], opcodes: &[("ld.bu", 0x39), ("ld.hu", 0xb9), ("ld.w", 0x19)] },
    Format { fields: &[A(8), Memory], opcodes: &[("ld.a", 0x99), ("lea", 0xd9)] },
    Format { fields: &[Memory, D(8)], opcodes: &[("st.b", 0xe9), ("st.h", 0xf9), ("st.w", 0x59)] },
    Format { fields: &[Memory, A(8)], opcodes: &[("st.a", 0xb5)] },
    Format { fields: &[D(8), D(12), BRANCH], opcodes: &[
        ("jeq", 0x5f), ("jne", 0x8000_005f), ("jlt", 0x3f), ("jlt.u", 0x8000_003f),
        ("jge", 0x7f), ("jge.u", 0x8000_007f),
    ] },
    Format { fields: &[D(8), Signed { at: 12, width: 4 }, BRANCH], opcodes: &[
        ("jeq", 0xdf), ("jne", 0x8000_00df), ("jlt", 0xbf), ("jge", 0xff),
    ] },
    Format { fields: &[Target(Relocation::Jump)], opcodes: &[("j", 0x1d), ("call", 0x6d)] },
    Format { fields: &[A(8)], opcodes: &[("ji", 0x0030_002d), ("calli", 0x2d)] },
    Format { fields: &[D(8)], opcodes: &[("updfl", 0x00c1_004b)] },
    Format { fields: &[UNSIGNED_16, D(8)], opcodes: &[("mtcr", 0xcd)] },
    Format { fields: &[], opcodes: &[
        ("nop", 0x0d), ("ret", 0x0180_000d), ("dsync", 0x0480_000d), ("isync", 0x04c0_000d),
    ] },
];

fn signed(value: i64, width: u32) -> Option<u32> {
    let limit = 1 << (width - 1);
    (-limit..limit).contains(&value).then_some(value as u32 & ((1 << width) - 1))
}

impl<'a> Expression<'a> {
    fn number(self) -> Option<i64> {
        let value = self.half.map_or(self.addend, |half| half.of(self.addend as u32));
        self.symbol.is_none().then_some(value)
    }

    fn refer(self, half: Option<Half>, relocation: Relocation) -> Option<Encoded<'a>> {
        let reference = Reference { relocation, symbol: self.symbol?, addend: self.addend };
        (self.half == half).then_some(Encoded { bits: 0, reference: Some(reference) })
    }
}

impl Field {
    fn encode(self, operand: Operand<'_>) -> Option<Encoded<'_>> {
        let bits = match (self, operand) {
            (D(at), Operand::Register { bank: 'd', number })
            | (A(at), Operand::Register { bank: 'a', number }) => number << at,
            (E(at), Operand::Register { bank: 'e', number }) if number % 2 == 0 => number << at,
            (Signed { width: 16, .. }, Operand::Value(value)) if value.symbol.is_some() => {
                return value.refer(Some(Half::Low), Relocation::Low);
            }
            (Unsigned { width: 16, .. }, Operand::Value(value)) if value.symbol.is_some() => {
                return value.refer(Some(Half::High), Relocation::High);
            }
            (Signed { at, width }, Operand::Value(value)) => signed(value.number()?, width)? << at,
            (Unsigned { at, width }, Operand::Value(value)) => {
                u32::try_from(value.number()?).ok().filter(|number| number >> width == 0)? << at
            }
            (Memory, Operand::Memory { base, offset }) if offset.symbol.is_some() => {
                let low = offset.refer(Some(Half::Low), Relocation::LowOffset)?;
                return Some(Encoded { bits: base << 12, ..low });
            }
            (Memory, Operand::Memory { base, offset }) => {
                let offset = signed(offset.number()?, 16)?;
                base << 12 | (offset & 0x3f) << 16 | (offset >> 6 & 0xf) << 28 | offset >> 10 << 22
            }
            (Target(relocation), Operand::Value(value)) => return value.refer(None, relocation),
            _ => return None,
        };
        Some(Encoded { bits, reference: None })
    }
}

fn forms(mnemonic: &str) -> impl Iterator<Item = (&'static [Field], u32)> {
    FORMATS.iter().filter_map(move |format| {
        let (_, opcode) = format.opcodes.iter().find(|(name, _)| *name == mnemonic)?;
        Some((format.fields, *opcode))
    })
}

pub fn instruction<'a>(mnemonic: &str, operands: &[Operand<'a>]) -> Result<Encoded<'a>> {
    if forms(mnemonic).next().is_none() {
        return Err(Error::unsupported(format_args!("the instruction `{mnemonic}`")));
    }
    forms(mnemonic)
        .filter(|(fields, _)| fields.len() == operands.len())
        .find_map(|(fields, opcode)| {
            let start = Encoded { bits: opcode, reference: None };
            fields.iter().zip(operands).try_fold(start, |all, (field, operand)| {
                let part = field.encode(*operand)?;
                Some(Encoded {
                    bits: all.bits | part.bits,
                    reference: all.reference.or(part.reference),
                })
            })
        })
        .ok_or_else(|| Error::unsupported(format_args!("`{mnemonic}` with these operands")))
}

/// Whether some form of `mnemonic` takes `value` itself as its operand at `position`.
pub fn takes_constant(mnemonic: &str, position: usize, value: i32) -> bool {
    let operand = Operand::Value(Expression { addend: value.into(), ..Expression::default() });
    forms(mnemonic)
        .any(|(fields, _)| fields.get(position).and_then(|f| f.encode(operand)).is_some())
}
