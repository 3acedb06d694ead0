//! Big-endian MIPS32 with the o32 ABI.
//!
//! Position-independent functions, as in libgcc, work out $gp for themselves from their address
//! in $t9. So each copy gets a table of slots of its own, always within reach of 16 bits.

use object::{Endianness, elf};
use rustc_hash::FxHashMap;

use super::field::{Field, WORD, bits, carried_upper_half, word};
use super::relocation::{VeneerHole, absolute, branch, hint, refused, relative};
use super::{
    AbiChoice, Base, Callee, Declarations, Decoder, Formula, Isa, Jump, Mode, Relocation, Route,
    Site, Surroundings, Target, Veneer,
};

pub static MIPS: Isa = Isa {
    name: "mips",
    machine: elf::EM_MIPS.0,
    word: 4,
    endian: Endianness::Big,
    relocations: RELOCATIONS,
    modes: &[Mode {
        marker: None,
        nops: &[&[0; 4]],
        length: |_| 4,
        decoder: Decoder { arch: capstone::Arch::MIPS, mode: capstone::Mode::Mips32, extra: &[] },
    }],
    default_mode: 0,
    trap: &[0, 0, 0, 0x0d],
    prepare: pair_halves,
    extensions: |_| None,
    abi_choices,
};

const FLAG_PIC: u32 = 0x2;
const FLAG_N32: u32 = 0x20;
/// `fp_abi`, in `.MIPS.abiflags`.
const FLOAT_ABI_BYTE: usize = 7;
/// `ri_gp_value`, in `.reginfo`: GP0, which is 0 unless `ld -r` made the object.
const GP_VALUE_OFFSET: usize = 20;

const LOW: Field = word(&[bits(15, 0)]);
const HIGH: Field = LOW.encoded(carried_upper_half).decoded(|half| half << 16);

const JUMP: Relocation = absolute(4, "R_MIPS_26", word(&[bits(27, 2)]))
    .base(Base::Block { size: 1 << 28, ahead: 4 })
    .unsigned(28)
    .aligned(4);
const HI16: Relocation = absolute(5, "R_MIPS_HI16", HIGH);
const LO16: Relocation = absolute(6, "R_MIPS_LO16", LOW);
const GOT16: Relocation = slot(9, "R_MIPS_GOT16");
/// An entry of a jump table. The MIPS psABI's "Relocation Types" has A + S + GP0 − GP.
const GPREL32: Relocation = absolute(12, "R_MIPS_GPREL32", WORD).base(Base::OwnSlots(1));

const SMALL_DATA: &str =
    "small data needs a $gp that a program's start-up code sets; build with -G0";

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_MIPS_NONE"),
    absolute(2, "R_MIPS_32", WORD),
    JUMP.routed(call).jumps(plain_jump),
    HI16,
    LO16,
    refused(7, "R_MIPS_GPREL16", SMALL_DATA),
    refused(8, "R_MIPS_LITERAL", SMALL_DATA),
    GOT16,
    branch(10, "R_MIPS_PC16", word(&[bits(17, 2)])).signed(18).aligned(4).biased(-4).jumps(always),
    slot(11, "R_MIPS_CALL16"),
    GPREL32,
    far_slot(22, "R_MIPS_GOT_HI16", HIGH),
    far_slot(23, "R_MIPS_GOT_LO16", LOW),
    far_slot(30, "R_MIPS_CALL_HI16", HIGH),
    far_slot(31, "R_MIPS_CALL_LO16", LOW),
    hint(37, "R_MIPS_JALR"),
    relative(248, "R_MIPS_PC32", WORD),
];

const fn slot(number: u32, name: &'static str) -> Relocation {
    far_slot(number, name, LOW).signed(16)
}

/// Half of a slot's offset, as `-mxgot` asks for.
const fn far_slot(number: u32, name: &'static str, field: Field) -> Relocation {
    absolute(number, name, field).target(Target::Slot).base(Base::OwnSlots(1))
}

/// An upper half holds half of its addend. The next LO16 for the same symbol holds the rest.
fn pair_halves(sites: &mut [Site], around: &Surroundings) -> Result<(), String> {
    let mut next_low = FxHashMap::default();
    for site in sites.iter_mut().rev() {
        let symbol = (around.symbol)(site.symbol);
        let low = next_low.get(&site.symbol).copied().unwrap_or(0);
        if site.number == LO16.number {
            next_low.insert(site.symbol, site.addend);
        } else if site.number == HI16.number {
            site.addend = site.addend.wrapping_add(low);
        } else if site.number == GOT16.number && symbol.is_local {
            site.addend = (site.addend << 16).wrapping_add(low);
            site.formula = Some(Formula { target: Target::SlotOfSum(1 << 16), ..GOT16.formula });
        } else if site.number == GPREL32.number && symbol.is_local {
            let assumed_gp = super::bytes_at((around.section)(".reginfo"), GP_VALUE_OFFSET);
            site.second_addend = assumed_gp.map_or(0, i32::from_be_bytes).into();
        }
        if symbol.name == "_gp_disp" {
            // The distance from the function's first instruction, which holds the upper half.
            site.formula = Some(Formula { target: Target::OwnSlots, base: Base::Place });
            site.second_addend = if site.number == LO16.number { 4 } else { 0 };
        } else if symbol.name == "__gnu_local_gp" {
            // GNU's name for $gp itself, in code that is not position-independent.
            site.formula = Some(Formula { target: Target::OwnSlots, base: Base::Zero });
        }
    }
    Ok(())
}

fn call(_: &mut [u8], callee: &Callee) -> Route {
    /// `lui $t9, %hi(f); j f; addiu $t9, $t9, %lo(f)`.
    static SET_T9: Veneer = Veneer {
        code: &[0x3c, 0x19, 0, 0, 0x08, 0, 0, 0, 0x27, 0x39, 0, 0],
        holes: &[
            VeneerHole { offset: 0, relocation: HI16 },
            VeneerHole { offset: 4, relocation: JUMP },
            VeneerHole { offset: 8, relocation: LO16 },
        ],
    };
    let is_position_independent = callee.flags.is_some_and(|flags| flags & FLAG_PIC != 0);
    if is_position_independent { Route::Through(&SET_T9) } else { Route::Direct }
}

fn plain_jump(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[offset] >> 2 == 2, offset, 4).map(Jump::delayed)
}

/// `b`, which is `beq $zero, $zero`.
fn always(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[offset..].starts_with(&[0x10, 0]), offset, 4).map(Jump::delayed)
}

fn abi_choices(declared: &Declarations) -> Vec<AbiChoice> {
    let choice = if declared.flags & FLAG_N32 == 0 { "o32" } else { "n32" };
    let float_abi = match (declared.section)(".MIPS.abiflags").get(FLOAT_ABI_BYTE) {
        None | Some(0) => None,
        Some(2) => Some("single"),
        Some(3) => Some("soft"),
        Some(_) => Some("hard"),
    };
    let float_abi = float_abi.map(|choice| AbiChoice { subject: "float ABI", choice });
    [AbiChoice { subject: "ABI", choice }].into_iter().chain(float_abi).collect()
}
