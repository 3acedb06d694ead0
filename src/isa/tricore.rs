//! Infineon TriCore.

use object::{Endianness, elf};

use super::field::{Field, WORD, bits, carried_upper_half, word};
use super::relocation::{Base, Formula, absolute, branch, hint};
use super::{Decoder, Isa, Jump, Mode, Relocation, Site, Surroundings, Target};

pub static TRICORE: Isa = Isa {
    name: "tricore",
    machine: elf::EM_TRICORE.0,
    word: 4,
    endian: Endianness::Little,
    relocations: RELOCATIONS,
    modes: &[Mode {
        marker: None,
        nops: &[&[0, 0]],
        length: |code| if code[0] & 1 == 1 { 4 } else { 2 },
        decoder: Decoder {
            arch: capstone::Arch::TRICORE,
            mode: capstone::Mode::TriCore162,
            extra: &[],
        },
    }],
    default_mode: 0,
    // An unassigned system instruction: `debug` does nothing unless a debugger is attached.
    trap: &[0x00, 0xf0],
    prepare: find_local_branches,
    extensions: |_| None,
    abi_choices: super::no_abi_choices,
};

const CONSTANT: Field = word(&[bits(15, 0).at(12)]);
const LONG_OFFSET: Field = word(&[bits(5, 0).at(16), bits(9, 6).at(28), bits(15, 10).at(22)]);
const DISPLACEMENT_15: Field = word(&[bits(15, 1).at(16)]);
const DISPLACEMENT_24: Field = word(&[bits(16, 1).at(16), bits(24, 17).at(8)]);

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_TRICORE_NONE"),
    absolute(2, "R_TRICORE_32ABS", WORD),
    branch(3, "R_TRICORE_24REL", DISPLACEMENT_24).signed(25).aligned(2).jumps(plain_jump),
    absolute(6, "R_TRICORE_HIADJ", CONSTANT.encoded(carried_upper_half)),
    absolute(7, "R_TRICORE_LO", CONSTANT),
    absolute(8, "R_TRICORE_LO2", LONG_OFFSET),
    branch(11, "R_TRICORE_15REL", DISPLACEMENT_15).signed(16).aligned(2),
    hint(82, "R_TRICORE_RELAX"),
];

fn plain_jump(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[offset] == 0x1d, offset, 4)
}

/// Without `--no-reloc`, GNU as gives a branch within a section a relocation that has no symbol.
/// Its addend is the whole displacement.
fn find_local_branches(sites: &mut [Site], _: &Surroundings) -> Result<(), String> {
    for site in sites.iter_mut().filter(|site| site.symbol == 0) {
        site.formula = Some(Formula { target: Target::Symbol, base: Base::Zero });
    }
    Ok(())
}
