//! What differs between instruction sets: relocations, jumps, no-ops and how to decode them.

mod aarch64;
mod arm;
mod field;
mod mips;
mod relocation;
mod riscv;
mod s390x;
mod sparc;
mod tricore;
mod x86;

use std::fmt;

use object::Endianness;

pub use relocation::{
    Base, Callee, Formula, Jump, Relocation, Route, Site, SiteSymbol, Target, Veneer,
};

/// The name by which code asks for the address of the global offset table.
pub const GOT_SYMBOL: &str = "_GLOBAL_OFFSET_TABLE_";

/// In bytes, on any instruction set.
pub const LONGEST_INSTRUCTION: u64 = 16;

/// Every supported instruction set.
pub static ALL: [&Isa; 11] = [
    &aarch64::AARCH64,
    &arm::ARM,
    &arm::THUMB,
    &riscv::RISCV32,
    &riscv::RISCV64,
    &x86::X86,
    &x86::X86_64,
    &tricore::TRICORE,
    &sparc::SPARC64,
    &mips::MIPS,
    &s390x::S390X,
];

/// The instruction set of that name.
pub fn named(name: &str) -> Option<&'static Isa> {
    ALL.into_iter().find(|isa| isa.name == name)
}

/// An instruction set, as the patcher sees it.
pub struct Isa {
    pub name: &'static str,
    /// ELF's `e_machine`.
    pub machine: u16,
    /// Bytes in an address.
    pub word: usize,
    pub endian: Endianness,
    pub relocations: &'static [Relocation],
    /// Instruction encodings, indexed by the low bit of a function's address where there are two.
    pub modes: &'static [Mode],
    /// The mode of code that does not say.
    pub default_mode: usize,
    /// Repeated, this traps wherever it is entered.
    pub trap: &'static [u8],
    /// Completes the relocations of one section that depend on each other or on their instruction.
    pub prepare: Prepare,
    /// What an object may use that capstone does not know.
    pub extensions: fn(&Declarations) -> Option<&'static Extensions>,
    /// What an object promises that must match the code it is called from.
    pub abi_choices: fn(&Declarations) -> Vec<AbiChoice>,
}

pub type Prepare = fn(&mut [Site], &Surroundings) -> Result<(), String>;

/// What the relocations of a section may depend on.
pub struct Surroundings<'a> {
    /// The section's own bytes.
    pub code: &'a [u8],
    /// Looks a symbol up by its index.
    pub symbol: &'a dyn Fn(usize) -> SiteSymbol<'a>,
    pub section: SectionNamed<'a>,
}

/// The bytes of the object's section of that name; none without one.
pub type SectionNamed<'a> = &'a dyn Fn(&str) -> &'a [u8];

/// One encoding of instructions, such as Arm's or Thumb's.
pub struct Mode {
    /// How the names of the mapping symbols that announce this mode start.
    pub marker: Option<&'static str>,
    /// Longest first. The last is as long as instructions are aligned.
    pub nops: &'static [&'static [u8]],
    /// How far to skip when the decoder does not know the instruction that starts with these bytes.
    pub length: fn(&[u8]) -> usize,
    pub decoder: Decoder,
}

/// Capstone's settings for a mode.
pub struct Decoder {
    pub arch: capstone::Arch,
    pub mode: capstone::Mode,
    pub extra: &'static [capstone::ExtraMode],
}

/// How GNU objdump decodes the instructions that are newer than capstone.
pub struct Extensions {
    /// That of the binary utilities.
    pub triple: &'static str,
    pub architecture: object::Architecture,
    /// The mapping symbol and the arguments that turn the extensions on.
    pub marker: &'static str,
    pub arguments: &'static [&'static str],
    /// Whether capstone may take the instruction with these bytes for another.
    pub may_be_misread: fn(&[u8]) -> bool,
}

/// What an object file says about how it was built.
pub struct Declarations<'a> {
    /// ELF's `e_flags`.
    pub flags: u32,
    pub section: SectionNamed<'a>,
    /// The modes of its functions.
    pub modes: &'a [usize],
}

/// One choice, such as the float ABI, on which two objects must agree if both make it.
#[derive(Debug)]
pub struct AbiChoice {
    pub subject: &'static str,
    pub choice: &'static str,
}

impl Isa {
    /// The descriptor of a raw ELF relocation type.
    pub fn relocation(&self, number: u32) -> Option<&'static Relocation> {
        self.relocations.iter().find(|relocation| relocation.number == number)
    }

    /// The bit of a function's address that selects its mode; 0 where there is only one.
    pub fn mode_bit(&self) -> u64 {
        self.modes.len() as u64 - 1
    }
}

impl Mode {
    /// The alignment of instructions.
    pub fn alignment(&self) -> u64 {
        self.nops.last().map_or(1, |nop| nop.len() as u64)
    }

    /// Overwrites `gap` with no-ops.
    pub fn fill(&self, mut gap: &mut [u8]) {
        while let Some(nop) = self.nops.iter().find(|nop| nop.len() <= gap.len()) {
            let (head, rest) = gap.split_at_mut(nop.len());
            head.copy_from_slice(nop);
            gap = rest;
        }
    }

    /// Whether `code` is nothing but no-ops.
    pub fn is_idle(&self, mut code: &[u8]) -> bool {
        while let Some(rest) = self.nops.iter().find_map(|nop| code.strip_prefix(*nop)) {
            code = rest;
        }
        code.is_empty()
    }
}

impl fmt::Debug for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

impl PartialEq for Isa {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn nothing_to_prepare(_: &mut [Site], _: &Surroundings) -> Result<(), String> {
    Ok(())
}

fn no_abi_choices(_: &Declarations) -> Vec<AbiChoice> {
    Vec::new()
}

/// Where a table of slots is reached with few bits, each copy gets one of its own.
fn use_own_table(sites: &mut [Site], around: &Surroundings) -> Result<(), String> {
    for site in sites.iter_mut().filter(|site| (around.symbol)(site.symbol).name == GOT_SYMBOL) {
        site.formula = site.formula().map(|it| Formula { target: Target::OwnSlots, ..it });
    }
    Ok(())
}

/// The `N` bytes at `offset`, if the code has them.
fn bytes_at<const N: usize>(code: &[u8], offset: usize) -> Option<[u8; N]> {
    code.get(offset..)?.first_chunk().copied()
}
