//! 64-bit Arm.

use object::{Architecture, Endianness, elf};

use super::field::{DOUBLE, Field, HALF, WORD, bits, word};
use super::relocation::{absolute, branch, hint, relative};
use super::{Base, Decoder, Extensions, Isa, Jump, Mode, Relocation, Target};

pub static AARCH64: Isa = Isa {
    name: "aarch64",
    machine: elf::EM_AARCH64.0,
    word: 8,
    endian: Endianness::Little,
    relocations: RELOCATIONS,
    modes: &[Mode {
        marker: Some("$x"),
        nops: &[&0xd503_201f_u32.to_le_bytes()],
        length: |_| 4,
        decoder: Decoder { arch: capstone::Arch::ARM64, mode: capstone::Mode::Arm, extra: &[] },
    }],
    default_mode: 0,
    trap: &[0],
    prepare: super::use_own_table,
    extensions: |_| Some(&SCALABLE),
    abi_choices: super::no_abi_choices,
};

static SCALABLE: Extensions = Extensions {
    triple: "aarch64-linux-gnu",
    architecture: Architecture::Aarch64,
    marker: "$x",
    arguments: &[],
    // All of SVE and SME, which are still growing.
    may_be_misread: |code| {
        code.get(3).is_some_and(|byte| byte & 0x1e == 0x04 || byte & 0x9e == 0x80)
    },
};

const MOVE_0: Field = word(&[bits(15, 0).at(5)]);
const MOVE_16: Field = word(&[bits(31, 16).at(5)]);
const MOVE_32: Field = word(&[bits(47, 32).at(5)]);
const MOVE_48: Field = word(&[bits(63, 48).at(5)]);
const ADR: Field = word(&[bits(1, 0).at(29), bits(20, 2).at(5)]);
const ADRP: Field = word(&[bits(13, 12).at(29), bits(32, 14).at(5)]);
const LOW_12: Field = word(&[bits(11, 0).at(10)]);
const LOW_12_BY_8: Field = word(&[bits(11, 3).at(10)]);
const LOW_15_BY_8: Field = word(&[bits(14, 3).at(10)]);
const OFFSET_14: Field = word(&[bits(15, 2).at(5)]);
const OFFSET_19: Field = word(&[bits(20, 2).at(5)]);
const OFFSET_26: Field = word(&[bits(27, 2)]);

const PAGE: Base = Base::Page(4096);
const SLOT: Target = Target::SlotOfSum(1);

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_AARCH64_NONE"),
    absolute(257, "R_AARCH64_ABS64", DOUBLE),
    absolute(258, "R_AARCH64_ABS32", WORD).fitting(32),
    absolute(259, "R_AARCH64_ABS16", HALF).fitting(16),
    relative(260, "R_AARCH64_PREL64", DOUBLE),
    relative(261, "R_AARCH64_PREL32", WORD).signed(32),
    relative(262, "R_AARCH64_PREL16", HALF).signed(16),
    absolute(263, "R_AARCH64_MOVW_UABS_G0", MOVE_0).unsigned(16),
    absolute(264, "R_AARCH64_MOVW_UABS_G0_NC", MOVE_0),
    absolute(265, "R_AARCH64_MOVW_UABS_G1", MOVE_16).unsigned(32),
    absolute(266, "R_AARCH64_MOVW_UABS_G1_NC", MOVE_16),
    absolute(267, "R_AARCH64_MOVW_UABS_G2", MOVE_32).unsigned(48),
    absolute(268, "R_AARCH64_MOVW_UABS_G2_NC", MOVE_32),
    absolute(269, "R_AARCH64_MOVW_UABS_G3", MOVE_48),
    relative(273, "R_AARCH64_LD_PREL_LO19", OFFSET_19).signed(21).aligned(4),
    relative(274, "R_AARCH64_ADR_PREL_LO21", ADR).signed(21),
    absolute(275, "R_AARCH64_ADR_PREL_PG_HI21", ADRP).base(PAGE).signed(33),
    absolute(276, "R_AARCH64_ADR_PREL_PG_HI21_NC", ADRP).base(PAGE),
    absolute(277, "R_AARCH64_ADD_ABS_LO12_NC", LOW_12),
    absolute(278, "R_AARCH64_LDST8_ABS_LO12_NC", LOW_12),
    branch(279, "R_AARCH64_TSTBR14", OFFSET_14).signed(16).aligned(4),
    branch(280, "R_AARCH64_CONDBR19", OFFSET_19).signed(21).aligned(4),
    branch(282, "R_AARCH64_JUMP26", OFFSET_26).signed(28).aligned(4).jumps(plain_branch),
    branch(283, "R_AARCH64_CALL26", OFFSET_26).signed(28).aligned(4),
    absolute(284, "R_AARCH64_LDST16_ABS_LO12_NC", word(&[bits(11, 1).at(10)])).aligned(2),
    absolute(285, "R_AARCH64_LDST32_ABS_LO12_NC", word(&[bits(11, 2).at(10)])).aligned(4),
    absolute(286, "R_AARCH64_LDST64_ABS_LO12_NC", LOW_12_BY_8).aligned(8),
    absolute(299, "R_AARCH64_LDST128_ABS_LO12_NC", word(&[bits(11, 4).at(10)])).aligned(16),
    relative(309, "R_AARCH64_GOT_LD_PREL19", OFFSET_19).target(SLOT).signed(21).aligned(4),
    absolute(311, "R_AARCH64_ADR_GOT_PAGE", ADRP).target(SLOT).base(PAGE).signed(33),
    absolute(312, "R_AARCH64_LD64_GOT_LO12_NC", LOW_12_BY_8).target(SLOT).aligned(8),
    // AAELF64, "GOT-relative instruction relocations".
    in_table(310, "R_AARCH64_LD64_GOTOFF_LO15", Base::OwnSlots(1)),
    in_table(313, "R_AARCH64_LD64_GOTPAGE_LO15", Base::OwnSlots(4096)),
];

const fn in_table(number: u32, name: &'static str, base: Base) -> Relocation {
    absolute(number, name, LOW_15_BY_8).target(SLOT).base(base).unsigned(15).aligned(8)
}

fn plain_branch(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[offset + 3] >> 2 == 0b00_0101, offset, 4)
}
