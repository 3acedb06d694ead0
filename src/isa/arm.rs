//! 32-bit Arm, in Arm and in Thumb state.

use std::collections::BTreeMap;

use object::read::elf::AttributesSection;
use object::{Architecture, Endianness, elf};

use super::field::{BYTE, Container, Field, HALF, WORD, bit, bits, half, word};
use super::relocation::{VeneerHole, absolute, branch, hint, relative};
use super::{
    AbiChoice, Base, Callee, Declarations, Decoder, Extensions, Isa, Jump, Mode, Relocation, Route,
    Target, Veneer, bytes_at,
};

const ARM_STATE: usize = 0;
const THUMB_STATE: usize = 1;

pub static ARM: Isa = Isa {
    name: "arm",
    machine: elf::EM_ARM.0,
    word: 4,
    endian: Endianness::Little,
    relocations: RELOCATIONS,
    modes: &[
        Mode {
            marker: Some("$a"),
            // `mov r0, r0` comes first, since `nop` needs ARMv6K.
            nops: &[&0xe1a0_0000_u32.to_le_bytes(), &0xe320_f000_u32.to_le_bytes()],
            length: |_| 4,
            decoder: decoder(capstone::Mode::Arm),
        },
        Mode {
            marker: Some("$t"),
            nops: &[&0x46c0_u16.to_le_bytes(), &0xbf00_u16.to_le_bytes()],
            length: thumb_length,
            decoder: decoder(capstone::Mode::Thumb),
        },
    ],
    default_mode: ARM_STATE,
    // Undefined in both states, whereas each state's `udf` is a valid instruction in the other.
    trap: &[0xff],
    prepare: super::nothing_to_prepare,
    extensions,
    abi_choices,
};

pub static THUMB: Isa = Isa { name: "thumb", default_mode: THUMB_STATE, ..ARM };

const fn decoder(mode: capstone::Mode) -> Decoder {
    Decoder { arch: capstone::Arch::ARM, mode, extra: &[capstone::ExtraMode::V8] }
}

const BRANCH: Field = word(&[bits(25, 2)]);
const MOVW: Field = word(&[bits(15, 12).at(16), bits(11, 0)]);
const MOVT: Field = MOVW.encoded(|value| value >> 16);
const THUMB_MOVW: Field = Field::new(
    Container::Halves,
    &[bits(15, 12).at(16), bit(11).at(26), bits(10, 8).at(12), bits(7, 0)],
);
const THUMB_MOVT: Field = THUMB_MOVW.encoded(|value| value >> 16);
const THUMB_CONDITIONAL: Field = Field::new(
    Container::Halves,
    &[bit(20).at(26), bit(19).at(11), bit(18).at(13), bits(17, 12).at(16), bits(11, 1)],
);
const THUMB_BRANCH: Field = Field::new(
    Container::Halves,
    &[bit(24).at(26), bit(23).at(13), bit(22).at(11), bits(21, 12).at(16), bits(11, 1)],
)
.encoded(flip_j_bits)
.decoded(flip_j_bits);

/// J1 and J2 are stored inverted in a forward branch.
fn flip_j_bits(offset: i64) -> i64 {
    if offset < 0 { offset } else { offset ^ (0b11 << 22) }
}

const ABS32: Relocation = absolute(2, "R_ARM_ABS32", WORD);
const CALL: Relocation = arm_branch(28, "R_ARM_CALL").routed(arm_call);
const THUMB_CALL: Relocation =
    thumb_branch(10, "R_ARM_THM_CALL", THUMB_BRANCH).signed(25).routed(thumb_call);

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_ARM_NONE"),
    arm_branch(1, "R_ARM_PC24").jumps(arm_jump),
    ABS32,
    relative(3, "R_ARM_REL32", WORD),
    absolute(5, "R_ARM_ABS16", HALF).fitting(16),
    absolute(8, "R_ARM_ABS8", BYTE).fitting(8),
    THUMB_CALL,
    absolute(24, "R_ARM_GOTOFF32", WORD).base(Base::Got),
    relative(25, "R_ARM_BASE_PREL", WORD),
    absolute(26, "R_ARM_GOT_BREL", WORD).target(Target::Slot).base(Base::Got),
    CALL,
    arm_branch(29, "R_ARM_JUMP24").jumps(arm_jump),
    thumb_branch(30, "R_ARM_THM_JUMP24", THUMB_BRANCH).signed(25).jumps(thumb_jump),
    absolute(38, "R_ARM_TARGET1", WORD),
    hint(40, "R_ARM_V4BX"),
    relative(42, "R_ARM_PREL31", word(&[bits(30, 0)])).signed(31),
    absolute(43, "R_ARM_MOVW_ABS_NC", MOVW),
    absolute(44, "R_ARM_MOVT_ABS", MOVT),
    relative(45, "R_ARM_MOVW_PREL_NC", MOVW),
    relative(46, "R_ARM_MOVT_PREL", MOVT),
    absolute(47, "R_ARM_THM_MOVW_ABS_NC", THUMB_MOVW),
    absolute(48, "R_ARM_THM_MOVT_ABS", THUMB_MOVT),
    relative(49, "R_ARM_THM_MOVW_PREL_NC", THUMB_MOVW),
    relative(50, "R_ARM_THM_MOVT_PREL", THUMB_MOVT),
    thumb_branch(51, "R_ARM_THM_JUMP19", THUMB_CONDITIONAL).signed(21),
    relative(96, "R_ARM_GOT_PREL", WORD).target(Target::Slot),
    thumb_branch(102, "R_ARM_THM_JUMP11", half(&[bits(11, 1)])).signed(12).jumps(thumb_jump),
    thumb_branch(103, "R_ARM_THM_JUMP8", half(&[bits(8, 1)])).signed(9),
];

/// A branch that cannot change state by itself.
const fn arm_branch(number: u32, name: &'static str) -> Relocation {
    branch(number, name, BRANCH).signed(26).aligned(4).biased(-8).routed(|_, callee| {
        if callee.mode == Some(THUMB_STATE) { Route::Through(&FROM_ARM) } else { Route::Direct }
    })
}

const fn thumb_branch(number: u32, name: &'static str, field: Field) -> Relocation {
    branch(number, name, field).aligned(2).biased(-4).routed(|_, callee| {
        if callee.mode == Some(ARM_STATE) { Route::Through(&FROM_THUMB) } else { Route::Direct }
    })
}

/// `ldr pc, [pc, #-4]` and the address: it changes no other register.
static FROM_ARM: Veneer = Veneer {
    code: &[0x04, 0xf0, 0x1f, 0xe5, 0, 0, 0, 0],
    holes: &[VeneerHole { offset: 4, relocation: ABS32 }],
};

/// `bx pc; nop`, and then the same.
static FROM_THUMB: Veneer = Veneer {
    code: &[0x78, 0x47, 0xc0, 0x46, 0x04, 0xf0, 0x1f, 0xe5, 0, 0, 0, 0],
    holes: &[VeneerHole { offset: 8, relocation: ABS32 }],
};

/// Chooses between BL and BLX.
fn arm_call(instruction: &mut [u8], callee: &Callee) -> Route {
    static BLX: Relocation =
        relative(CALL.number, CALL.name, word(&[bits(25, 2), bit(1).at(24)])).signed(26).aligned(2);
    let opcode = &mut instruction[3];
    let is_blx = *opcode >> 4 == 0xf;
    if callee.mode.map_or(is_blx, |mode| mode == THUMB_STATE) {
        *opcode = 0xfa;
        return Route::Changed(&BLX);
    }
    if is_blx {
        *opcode = 0xeb;
    }
    Route::Direct
}

fn thumb_call(instruction: &mut [u8], callee: &Callee) -> Route {
    static BLX: Relocation = THUMB_CALL.base(Base::Block { size: 4, ahead: 0 }).aligned(4);
    const STAYS_IN_THUMB: u8 = 0x10;
    let opcode = &mut instruction[3];
    if callee.mode.map_or(*opcode & STAYS_IN_THUMB == 0, |mode| mode == ARM_STATE) {
        *opcode &= !STAYS_IN_THUMB;
        return Route::Changed(&BLX);
    }
    *opcode |= STAYS_IN_THUMB;
    Route::Direct
}

fn arm_jump(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[offset + 3] == 0xea, offset, 4)
}

fn thumb_jump(code: &[u8], offset: usize) -> Option<Jump> {
    let length = thumb_length(&code[offset..]);
    let links = length == 4 && code.get(offset + 3)? & 0x40 != 0;
    Jump::when(!links && !may_be_in_it_block(code, offset), offset, length)
}

/// Whether something before `offset` reads as an IT instruction that makes it conditional.
fn may_be_in_it_block(code: &[u8], offset: usize) -> bool {
    (offset.saturating_sub(14)..offset).step_by(2).any(|start| {
        let Some([mask @ 1..=0xff, 0xbf]) = bytes_at(code, start) else { return false };
        let next = |&at: &usize| Some(at + thumb_length(code.get(at..)?));
        let conditional = 4_u32.saturating_sub(mask.trailing_zeros()) as usize;
        std::iter::successors(Some(start + 2), next).take(conditional).any(|at| at == offset)
    })
}

fn thumb_length(code: &[u8]) -> usize {
    if code.get(1).is_some_and(|&byte| byte >= 0xe8) { 4 } else { 2 }
}

const TAG_ARCHITECTURE: u64 = 6;
const TAG_PROFILE: u64 = 7;
const TAG_FLOAT_MODEL: u64 = 23;
const TAG_FLOAT_ARGUMENTS: u64 = 28;
const TAG_COMPATIBILITY: u64 = 32;
const ARMV7: u64 = 10;
const ARMV8_1_M: u64 = 21;

/// Armv8.1-M has MVE, loops and long shifts in encodings that mean other things elsewhere.
fn extensions(declared: &Declarations) -> Option<&'static Extensions> {
    static HELIUM: Extensions = Extensions {
        triple: "arm-none-eabi",
        architecture: Architecture::Arm,
        marker: "$t",
        arguments: &["--architecture=armv8.1-m.main", "--disassembler-options=reg-names-std"],
        may_be_misread: |code| code.len() == 4,
    };
    let attributes = attributes((declared.section)(".ARM.attributes")).unwrap_or_default();
    (attributes.get(&TAG_ARCHITECTURE) == Some(&ARMV8_1_M)).then_some(&HELIUM)
}

fn abi_choices(declared: &Declarations) -> Vec<AbiChoice> {
    let attributes = attributes((declared.section)(".ARM.attributes")).unwrap_or_default();
    let value = |tag| attributes.get(&tag).copied().unwrap_or(0);
    let predates_profiles = (1..ARMV7).contains(&value(TAG_ARCHITECTURE));
    let profile = match value(TAG_PROFILE) as u8 {
        b'M' => Some("M (Cortex-M)"),
        0 if !predates_profiles && !declared.modes.contains(&ARM_STATE) => None,
        _ => Some("A or R"),
    };
    // Assembly files state no float model, and suit either ABI.
    let float_abi = match value(TAG_FLOAT_ARGUMENTS) {
        0 if value(TAG_FLOAT_MODEL) != 0 => Some("soft or softfp"),
        1 => Some("hard"),
        _ => None,
    };
    let profile = profile.map(|choice| AbiChoice { subject: "Arm profile", choice });
    let float_abi = float_abi.map(|choice| AbiChoice { subject: "float ABI", choice });
    profile.into_iter().chain(float_abi).collect()
}

/// The numeric build attributes, by tag.
fn attributes(section: &[u8]) -> object::Result<BTreeMap<u64, u64>> {
    let section = AttributesSection::<elf::FileHeader32<_>>::new(Endianness::Little, section)?;
    let mut values = BTreeMap::new();
    for vendor in section.subsections()? {
        let vendor = vendor?;
        for scope in vendor.subsubsections().take_while(|_| vendor.vendor() == b"aeabi") {
            let mut reader = scope?.attributes();
            while let Some(tag) = reader.read_tag()? {
                let is_text = matches!(tag, 4 | 5) || (tag > TAG_COMPATIBILITY && tag % 2 == 1);
                if !is_text {
                    values.insert(tag, reader.read_integer()?);
                }
                if is_text || tag == TAG_COMPATIBILITY {
                    reader.read_string()?;
                }
            }
        }
    }
    Ok(values)
}
