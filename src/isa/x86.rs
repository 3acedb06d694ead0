//! x86, 32 and 64 bits.

use object::{Endianness, elf};

use super::field::{BYTE, DOUBLE, HALF, WORD};
use super::relocation::{absolute, branch, hint, relative};
use super::{Base, Decoder, Formula, Isa, Jump, Mode, Relocation, Site, Surroundings, Target};

pub static X86: Isa = Isa {
    name: "x86",
    machine: elf::EM_386.0,
    word: 4,
    endian: Endianness::Little,
    relocations: RELOCATIONS_32,
    modes: &[mode(capstone::Mode::Mode32)],
    default_mode: 0,
    trap: &[0xcc],
    prepare: address_slots_without_base,
    extensions: |_| None,
    abi_choices: super::no_abi_choices,
};

pub static X86_64: Isa = Isa {
    name: "x86_64",
    machine: elf::EM_X86_64.0,
    word: 8,
    relocations: RELOCATIONS_64,
    modes: &[mode(capstone::Mode::Mode64)],
    prepare: super::nothing_to_prepare,
    ..X86
};

const fn mode(mode: capstone::Mode) -> Mode {
    Mode {
        marker: None,
        nops: &[&[0x90]],
        length: |_| 1,
        decoder: Decoder { arch: capstone::Arch::X86, mode, extra: &[] },
    }
}

const GOT32: u32 = 3;
const GOT32X: u32 = 43;

const RELOCATIONS_32: &[Relocation] = &[
    hint(0, "R_386_NONE"),
    absolute(1, "R_386_32", WORD),
    relative(2, "R_386_PC32", WORD).biased(-4).jumps(direct_jump),
    absolute(GOT32, "R_386_GOT32", WORD).target(Target::Slot).base(Base::Got),
    branch(4, "R_386_PLT32", WORD).biased(-4).jumps(direct_jump),
    absolute(9, "R_386_GOTOFF", WORD).base(Base::Got),
    relative(10, "R_386_GOTPC", WORD),
    absolute(20, "R_386_16", HALF).fitting(16),
    relative(21, "R_386_PC16", HALF).signed(16),
    absolute(22, "R_386_8", BYTE).fitting(8),
    relative(23, "R_386_PC8", BYTE).signed(8),
    absolute(GOT32X, "R_386_GOT32X", WORD).target(Target::Slot).base(Base::Got).jumps(slot_jump),
];

const RELOCATIONS_64: &[Relocation] = &[
    hint(0, "R_X86_64_NONE"),
    absolute(1, "R_X86_64_64", DOUBLE),
    relative(2, "R_X86_64_PC32", WORD).signed(32).biased(-4).jumps(direct_jump),
    branch(4, "R_X86_64_PLT32", WORD).signed(32).biased(-4).jumps(direct_jump),
    slot_64(9, "R_X86_64_GOTPCREL"),
    absolute(10, "R_X86_64_32", WORD).unsigned(32),
    absolute(11, "R_X86_64_32S", WORD).signed(32),
    absolute(12, "R_X86_64_16", HALF).fitting(16),
    relative(13, "R_X86_64_PC16", HALF).signed(16),
    absolute(14, "R_X86_64_8", BYTE).fitting(8),
    relative(15, "R_X86_64_PC8", BYTE).signed(8),
    relative(24, "R_X86_64_PC64", DOUBLE),
    absolute(25, "R_X86_64_GOTOFF64", DOUBLE).base(Base::Got),
    relative(26, "R_X86_64_GOTPC32", WORD).signed(32),
    absolute(27, "R_X86_64_GOT64", DOUBLE).target(Target::Slot).base(Base::Got),
    relative(29, "R_X86_64_GOTPC64", DOUBLE),
    absolute(31, "R_X86_64_PLTOFF64", DOUBLE).base(Base::Got),
    slot_64(41, "R_X86_64_GOTPCRELX"),
    slot_64(42, "R_X86_64_REX_GOTPCRELX"),
];

const fn slot_64(number: u32, name: &'static str) -> Relocation {
    relative(number, name, WORD).target(Target::Slot).signed(32).biased(-4).jumps(slot_jump)
}

/// An operand without a base register needs the slot's address, not its offset in the table.
fn address_slots_without_base(sites: &mut [Site], around: &Surroundings) -> Result<(), String> {
    for site in sites.iter_mut().filter(|site| matches!(site.number, GOT32 | GOT32X)) {
        if around.code[..site.offset].last().is_some_and(|mod_rm| mod_rm & 0xc7 == 0x05) {
            site.formula = Some(Formula { target: Target::Slot, base: Base::Zero });
        }
    }
    Ok(())
}

/// Calls, jumps and conditional jumps share their relocation types: only the opcode tells.
fn jump_with(opcode: &[u8], code: &[u8], offset: usize) -> Option<Jump> {
    let start = offset.checked_sub(opcode.len())?;
    Jump::when(code[start..].starts_with(opcode), start, opcode.len() + 4)
}

fn direct_jump(code: &[u8], offset: usize) -> Option<Jump> {
    jump_with(&[0xe9], code, offset)
}

fn slot_jump(code: &[u8], offset: usize) -> Option<Jump> {
    jump_with(&[0xff, 0x25], code, offset)
}
