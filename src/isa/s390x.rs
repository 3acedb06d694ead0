//! IBM z/Architecture.

use object::{Endianness, elf};

use super::field::{BYTE, DOUBLE, Field, HALF, WORD, bits, half, word};
use super::relocation::{absolute, branch, hint, relative};
use super::{Base, Decoder, Isa, Jump, Mode, Relocation, Target};

pub static S390X: Isa = Isa {
    name: "s390x",
    machine: elf::EM_S390.0,
    word: 8,
    endian: Endianness::Big,
    relocations: RELOCATIONS,
    modes: &[Mode {
        marker: None,
        nops: &[&[0x07, 0x07], &[0x07, 0x00]],
        length: |code| [2, 4, 4, 6][usize::from(code[0] >> 6)],
        decoder: Decoder { arch: capstone::Arch::SYSZ, mode: capstone::Mode::Default, extra: &[] },
    }],
    default_mode: 0,
    trap: &[0],
    prepare: super::nothing_to_prepare,
    extensions: |_| None,
    abi_choices: super::no_abi_choices,
};

const HALVES_16: Field = half(&[bits(16, 1)]);
const HALVES_32: Field = word(&[bits(32, 1)]);

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_390_NONE"),
    absolute(1, "R_390_8", BYTE).fitting(8),
    absolute(2, "R_390_12", half(&[bits(11, 0)])).unsigned(12),
    absolute(3, "R_390_16", HALF).fitting(16),
    absolute(4, "R_390_32", WORD).fitting(32),
    relative(5, "R_390_PC32", WORD).signed(32),
    relative(16, "R_390_PC16", HALF).signed(16),
    relative(17, "R_390_PC16DBL", HALVES_16).signed(17).aligned(2).biased(2).jumps(short_jump),
    relative(19, "R_390_PC32DBL", HALVES_32).signed(33).aligned(2).biased(2).jumps(long_jump),
    branch(20, "R_390_PLT32DBL", HALVES_32).signed(33).aligned(2).biased(2).jumps(long_jump),
    relative(21, "R_390_GOTPCDBL", HALVES_32).signed(33).aligned(2),
    absolute(22, "R_390_64", DOUBLE),
    relative(23, "R_390_PC64", DOUBLE),
    relative(26, "R_390_GOTENT", HALVES_32).target(Target::Slot).signed(33).aligned(2),
    absolute(28, "R_390_GOTOFF64", DOUBLE).base(Base::Got),
    absolute(57, "R_390_20", word(&[bits(11, 0).at(16), bits(19, 12).at(8)])).signed(20),
];

/// `j`.
fn short_jump(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[..offset].ends_with(&[0xa7, 0xf4]), offset.checked_sub(2)?, 4)
}

/// `jg`.
fn long_jump(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[..offset].ends_with(&[0xc0, 0xf4]), offset.checked_sub(2)?, 6)
}
