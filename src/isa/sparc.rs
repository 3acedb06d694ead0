//! SPARC V9.
//!
//! `sethi` gives no negative offsets, so position-independent code needs its table of slots above
//! it, and the slots above that. Each copy therefore gets a table of its own.

use object::{Endianness, elf};

use super::field::{BYTE, DOUBLE, Field, HALF, WORD, bits, word};
use super::relocation::{absolute, branch, hint, relative};
use super::{Base, Decoder, Isa, Jump, Mode, Relocation, Site, Surroundings, Target, bytes_at};

pub static SPARC64: Isa = Isa {
    name: "sparc64",
    machine: elf::EM_SPARCV9.0,
    word: 8,
    endian: Endianness::Big,
    relocations: RELOCATIONS,
    modes: &[Mode {
        marker: None,
        nops: &[&[0x01, 0, 0, 0]],
        length: |_| 4,
        decoder: Decoder { arch: capstone::Arch::SPARC, mode: capstone::Mode::V9, extra: &[] },
    }],
    default_mode: 0,
    trap: &[0],
    prepare,
    extensions: |_| None,
    abi_choices: super::no_abi_choices,
};

const HIGH_22: Field = word(&[bits(31, 10)]);
const LOW_10: Field = word(&[bits(9, 0)]);
const IMMEDIATE: Field = word(&[bits(12, 0)]);
const CALL: Field = word(&[bits(31, 2)]);

const OLO10: u32 = 33;

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_SPARC_NONE"),
    absolute(1, "R_SPARC_8", BYTE).fitting(8),
    absolute(2, "R_SPARC_16", HALF).fitting(16),
    absolute(3, "R_SPARC_32", WORD).fitting(32),
    relative(6, "R_SPARC_DISP32", WORD).signed(32),
    branch(7, "R_SPARC_WDISP30", CALL).signed(32).aligned(4).jumps(tail_call),
    branch(8, "R_SPARC_WDISP22", word(&[bits(23, 2)])).signed(24).aligned(4).jumps(branch_always),
    absolute(9, "R_SPARC_HI22", HIGH_22).unsigned(32),
    absolute(11, "R_SPARC_13", IMMEDIATE).signed(13),
    absolute(12, "R_SPARC_LO10", LOW_10),
    slot(13, "R_SPARC_GOT10", LOW_10),
    slot(14, "R_SPARC_GOT13", IMMEDIATE).signed(13),
    slot(15, "R_SPARC_GOT22", HIGH_22).unsigned(32),
    relative(16, "R_SPARC_PC10", LOW_10),
    relative(17, "R_SPARC_PC22", HIGH_22).fitting(32),
    branch(18, "R_SPARC_WPLT30", CALL).signed(32).aligned(4).jumps(tail_call),
    absolute(23, "R_SPARC_UA32", WORD).fitting(32),
    absolute(32, "R_SPARC_64", DOUBLE),
    absolute(OLO10, "R_SPARC_OLO10", IMMEDIATE).base(Base::TargetBlock(1024)).signed(13),
    absolute(34, "R_SPARC_HH22", word(&[bits(63, 42)])),
    absolute(35, "R_SPARC_HM10", word(&[bits(41, 32)])),
    absolute(36, "R_SPARC_LM22", HIGH_22),
    branch(40, "R_SPARC_WDISP16", word(&[bits(17, 16).at(20), bits(15, 2)])).signed(18).aligned(4),
    branch(41, "R_SPARC_WDISP19", word(&[bits(20, 2)])).signed(21).aligned(4).jumps(branch_always),
    relative(46, "R_SPARC_DISP64", DOUBLE),
    absolute(50, "R_SPARC_H44", word(&[bits(43, 22)])).unsigned(44),
    absolute(51, "R_SPARC_M44", word(&[bits(21, 12)])),
    absolute(52, "R_SPARC_L44", word(&[bits(11, 0)])),
    absolute(54, "R_SPARC_UA64", DOUBLE),
    absolute(55, "R_SPARC_UA16", HALF).fitting(16),
    // No slot lies below the table's address, so these two never need their inverted form.
    slot(82, "R_SPARC_GOTDATA_OP_HIX22", HIGH_22).unsigned(32),
    slot(83, "R_SPARC_GOTDATA_OP_LOX10", LOW_10),
    hint(84, "R_SPARC_GOTDATA_OP"),
];

const fn slot(number: u32, name: &'static str, field: Field) -> Relocation {
    absolute(number, name, field).target(Target::SlotOfSum(1)).base(Base::OwnSlots(1))
}

fn prepare(sites: &mut [Site], around: &Surroundings) -> Result<(), String> {
    for site in &mut *sites {
        // OLO10 keeps a second addend in the upper 24 bits of its type.
        if site.number & 0xff == OLO10 {
            site.second_addend = (site.number as i32 >> 8).into();
            site.relocation = SPARC64.relocation(OLO10);
        }
    }
    super::use_own_table(sites, around)
}

/// A `call` is a jump when its delay slot discards the return address that it left in %o7.
fn tail_call(code: &[u8], offset: usize) -> Option<Jump> {
    const O7: u32 = 15;
    let slot = u32::from_be_bytes(bytes_at(code, offset + 4)?);
    let register = |position: u32| slot >> position & 31;
    let has_immediate = slot & 1 << 13 != 0;
    let reads_link = register(14) == O7 || (!has_immediate && register(0) == O7);
    let discards_link = match slot & 0xc1f8_0000 {
        0x81e8_0000 => true,               // restore
        0x8010_0000 => register(25) == O7, // mov
        _ => false,
    };
    Jump::when(discards_link && !reads_link, offset, 4).map(Jump::delayed)
}

fn branch_always(code: &[u8], offset: usize) -> Option<Jump> {
    let jump = Jump::when(code[offset] & 0xde == 0x10, offset, 4)?;
    let annuls_slot = code[offset] & 0x20 != 0;
    Some(if annuls_slot { jump } else { jump.delayed() })
}
