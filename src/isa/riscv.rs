//! RISC-V, 32 and 64 bits.

use object::{Architecture, Endianness, elf};
use rustc_hash::FxHashMap;

use super::field::{BYTE, Container, DOUBLE, Field, HALF, WORD, bit, bits, half, word};
use super::relocation::{absolute, branch, hint, padding, relative};
use super::{
    AbiChoice, Declarations, Decoder, Extensions, Isa, Jump, Mode, Relocation, Site, Surroundings,
    Target, bytes_at,
};

pub static RISCV32: Isa = Isa {
    name: "riscv32",
    machine: elf::EM_RISCV.0,
    word: 4,
    endian: Endianness::Little,
    relocations: RELOCATIONS,
    modes: &[mode(capstone::Mode::RiscV32)],
    default_mode: 0,
    trap: &[0],
    prepare: pair_low_parts,
    extensions: |_| Some(&EXTENSIONS_32),
    abi_choices,
};

pub static RISCV64: Isa = Isa {
    name: "riscv64",
    word: 8,
    extensions: |_| Some(&EXTENSIONS_64),
    modes: &[mode(capstone::Mode::RiscV64)],
    ..RISCV32
};

static EXTENSIONS_32: Extensions = Extensions {
    triple: "riscv64-unknown-elf",
    architecture: Architecture::Riscv32,
    marker: "$xrv32gcv_zba_zbb_zbc_zbs_zbkb_zfh",
    arguments: &[],
    may_be_misread: |_| false,
};

static EXTENSIONS_64: Extensions = Extensions {
    architecture: Architecture::Riscv64,
    marker: "$xrv64gcv_zba_zbb_zbc_zbs_zbkb_zfh",
    ..EXTENSIONS_32
};

const fn mode(mode: capstone::Mode) -> Mode {
    Mode {
        marker: Some("$x"),
        nops: &[&[0x13, 0, 0, 0], &[0x01, 0]],
        length: |code| if code[0] & 3 == 3 { 4 } else { 2 },
        decoder: Decoder {
            arch: capstone::Arch::RISCV,
            mode,
            extra: &[capstone::ExtraMode::RiscVC],
        },
    }
}

const U_TYPE: Field = word(&[bits(31, 12).at(12)]).encoded(carry);
const I_TYPE: Field = word(&[bits(11, 0).at(20)]);
const S_TYPE: Field = word(&[bits(11, 5).at(25), bits(4, 0).at(7)]);
const B_TYPE: Field = word(&[bit(12).at(31), bits(10, 5).at(25), bits(4, 1).at(8), bit(11).at(7)]);
const J_TYPE: Field =
    word(&[bit(20).at(31), bits(10, 1).at(21), bit(11).at(20), bits(19, 12).at(12)]);
const CB_TYPE: Field =
    half(&[bit(8).at(12), bits(4, 3).at(10), bits(7, 6).at(5), bits(2, 1).at(3), bit(5).at(2)]);
const CJ_TYPE: Field = half(&[
    bit(11).at(12),
    bit(4).at(11),
    bits(9, 8).at(9),
    bit(10).at(8),
    bit(6).at(7),
    bit(7).at(6),
    bits(3, 1).at(3),
    bit(5).at(2),
]);
const AUIPC_JALR: Field =
    Field::new(Container::Double, &[bits(31, 12).at(12), bits(11, 0).at(52)]).encoded(carry);
const SIX_BITS: Field = Field::new(Container::Byte, &[bits(5, 0)]);

/// The low 12 bits are added as a signed number, which the upper ones make up for.
fn carry(value: i64) -> i64 {
    value.wrapping_add((value & 0x800) << 1)
}

/// What an upper and a signed lower part reach together.
const fn split(relocation: Relocation) -> Relocation {
    relocation.within(i32::MIN as i64 - 0x800, i32::MAX as i64 - 0x800)
}

const GOT_HI20: u32 = 20;
const PCREL_HI20: u32 = 23;
const PCREL_LO12_I: u32 = 24;
const PCREL_LO12_S: u32 = 25;

const RELOCATIONS: &[Relocation] = &[
    hint(0, "R_RISCV_NONE"),
    absolute(1, "R_RISCV_32", WORD).fitting(32),
    absolute(2, "R_RISCV_64", DOUBLE),
    branch(16, "R_RISCV_BRANCH", B_TYPE).signed(13).aligned(2),
    branch(17, "R_RISCV_JAL", J_TYPE).signed(21).aligned(2).jumps(jal),
    split(branch(18, "R_RISCV_CALL", AUIPC_JALR)).aligned(2).jumps(auipc_jalr),
    split(branch(19, "R_RISCV_CALL_PLT", AUIPC_JALR)).aligned(2).jumps(auipc_jalr),
    split(relative(GOT_HI20, "R_RISCV_GOT_HI20", U_TYPE)).target(Target::Slot),
    split(relative(PCREL_HI20, "R_RISCV_PCREL_HI20", U_TYPE)),
    relative(PCREL_LO12_I, "R_RISCV_PCREL_LO12_I", I_TYPE),
    relative(PCREL_LO12_S, "R_RISCV_PCREL_LO12_S", S_TYPE),
    split(absolute(26, "R_RISCV_HI20", U_TYPE)),
    absolute(27, "R_RISCV_LO12_I", I_TYPE),
    absolute(28, "R_RISCV_LO12_S", S_TYPE),
    absolute(33, "R_RISCV_ADD8", BYTE).combined(i64::wrapping_add),
    absolute(34, "R_RISCV_ADD16", HALF).combined(i64::wrapping_add),
    absolute(35, "R_RISCV_ADD32", WORD).combined(i64::wrapping_add),
    absolute(36, "R_RISCV_ADD64", DOUBLE).combined(i64::wrapping_add),
    absolute(37, "R_RISCV_SUB8", BYTE).combined(i64::wrapping_sub),
    absolute(38, "R_RISCV_SUB16", HALF).combined(i64::wrapping_sub),
    absolute(39, "R_RISCV_SUB32", WORD).combined(i64::wrapping_sub),
    absolute(40, "R_RISCV_SUB64", DOUBLE).combined(i64::wrapping_sub),
    padding(43, "R_RISCV_ALIGN"),
    branch(44, "R_RISCV_RVC_BRANCH", CB_TYPE).signed(9).aligned(2),
    branch(45, "R_RISCV_RVC_JUMP", CJ_TYPE).signed(12).aligned(2).jumps(compressed_jump),
    hint(51, "R_RISCV_RELAX"),
    absolute(52, "R_RISCV_SUB6", SIX_BITS).combined(i64::wrapping_sub),
    absolute(53, "R_RISCV_SET6", SIX_BITS),
    absolute(54, "R_RISCV_SET8", BYTE),
    absolute(55, "R_RISCV_SET16", HALF),
    absolute(56, "R_RISCV_SET32", WORD),
    relative(57, "R_RISCV_32_PCREL", WORD).signed(32),
];

/// A PCREL_LO12 names the `auipc` it completes, and takes its value from there.
fn pair_low_parts(sites: &mut [Site], around: &Surroundings) -> Result<(), String> {
    let highs = sites.iter().filter(|site| matches!(site.number, GOT_HI20 | PCREL_HI20));
    let highs: FxHashMap<_, _> = highs.map(|site| (site.offset as u64, *site)).collect();
    for low in sites.iter_mut().filter(|site| matches!(site.number, PCREL_LO12_I | PCREL_LO12_S)) {
        let label = (around.symbol)(low.symbol);
        let offset = if label.is_section {
            label.offset.and(Some(std::mem::take(&mut low.addend) as u64))
        } else {
            label.offset
        };
        let high = offset.and_then(|offset| highs.get(&offset)).ok_or_else(|| {
            format!("the R_RISCV_PCREL_LO12 at {:#x} has no matching HI20", low.offset)
        })?;
        low.formula = high.formula();
        low.symbol = high.symbol;
        low.addend = low.addend.wrapping_add(high.addend);
        low.anchor = high.offset;
    }
    Ok(())
}

/// Whether the instruction at `offset` has this opcode and x0 for its link register.
fn discards_link(code: &[u8], offset: usize, opcode: u32) -> bool {
    bytes_at(code, offset).is_some_and(|bytes| u32::from_le_bytes(bytes) & 0xfff == opcode)
}

fn jal(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(discards_link(code, offset, 0x6f), offset, 4)
}

fn auipc_jalr(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(discards_link(code, offset + 4, 0x67), offset, 8)
}

fn compressed_jump(code: &[u8], offset: usize) -> Option<Jump> {
    Jump::when(code[offset + 1] >> 5 == 0b101, offset, 2)
}

fn abi_choices(declared: &Declarations) -> Vec<AbiChoice> {
    let choice = ["soft", "single", "double", "quad"][declared.flags as usize >> 1 & 3];
    vec![AbiChoice { subject: "float ABI", choice }]
}
