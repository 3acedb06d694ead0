//! The description of a relocation type, and the one function that checks and writes a value.

use std::ops::Range;

use super::Isa;
use super::field::Field;

/// One row of an instruction set's relocation table.
#[derive(Clone, Copy)]
pub struct Relocation {
    /// The raw ELF type.
    pub number: u32,
    pub name: &'static str,
    pub formula: Formula,
    /// None for a hint, which writes nothing.
    pub field: Option<Field>,
    /// Combines the field's old contents with the value, instead of replacing them.
    combine: Option<fn(i64, i64) -> i64>,
    min: i64,
    max: i64,
    alignment: i64,
    /// The addend with which a branch arrives exactly at its symbol.
    pub bias: i64,
    /// For branches: adapts the instruction to its callee, or asks for a veneer.
    pub route: Option<fn(&mut [u8], &Callee) -> Route>,
    /// Given a section and the relocation's offset, finds the unconditional jump it belongs to.
    pub jump: Option<FindJump>,
    /// Whether it stands before as many bytes of no-ops as its addend says, of which a linker
    /// keeps enough to reach the next higher power of two.
    pub marks_padding: bool,
    /// Why it cannot be applied, and what to do about that.
    pub refusal: Option<&'static str>,
}

type FindJump = fn(&[u8], usize) -> Option<Jump>;

/// The value of a relocation is `target − base`.
#[derive(Clone, Copy, PartialEq)]
pub struct Formula {
    pub target: Target,
    pub base: Base,
}

/// With S the symbol's address and A the addend:
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// S + A.
    Symbol,
    /// The address of a slot that holds S, plus A.
    Slot,
    /// The address of a slot that holds S + A, rounded to the nearest multiple of this.
    SlotOfSum(u64),
    /// The address of the copy's own slots, plus A. The symbol is not looked up.
    OwnSlots,
}

/// With P the address of the relocation:
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Zero,
    /// P.
    Place,
    /// P + `ahead`, rounded down to a multiple of `size`.
    Block {
        size: u64,
        ahead: u64,
    },
    /// P, with both it and the target rounded down to a multiple of this.
    Page(u64),
    /// The target, rounded down to a multiple of this.
    TargetBlock(u64),
    /// The address of the global offset table.
    Got,
    /// The address of the copy's own slots, rounded down to a multiple of this.
    OwnSlots(u64),
}

/// One relocation of a section.
#[derive(Clone, Copy)]
pub struct Site {
    pub offset: usize,
    /// The raw ELF type.
    pub number: u32,
    /// None for a type that the table lacks, which only matters if the section is reached.
    pub relocation: Option<&'static Relocation>,
    /// Replaces the type's formula.
    pub formula: Option<Formula>,
    pub symbol: usize,
    pub addend: i64,
    /// The offset that stands for P: another instruction's, for the second of a pair.
    pub anchor: usize,
    /// Added to the formula's result.
    pub second_addend: i64,
}

/// A symbol, as seen from the section whose relocations are being prepared.
pub struct SiteSymbol<'a> {
    pub name: &'a str,
    pub is_local: bool,
    pub is_section: bool,
    /// Its offset, if it lies in that same section.
    pub offset: Option<u64>,
}

/// Where a branch goes.
pub struct Callee {
    /// None for a plain label, which is taken to suit the branch.
    pub mode: Option<usize>,
    /// The `e_flags` of the object that defines the function, if it is another than the caller's.
    pub flags: Option<u32>,
}

/// How a branch gets to its callee.
pub enum Route {
    Direct,
    /// The instruction was changed into one that this relocation describes.
    Changed(&'static Relocation),
    Through(&'static Veneer),
}

/// A few word-aligned instructions that pass a branch on.
pub struct Veneer {
    pub code: &'static [u8],
    pub holes: &'static [VeneerHole],
}

/// A place in a veneer that takes the callee's address.
pub struct VeneerHole {
    pub offset: usize,
    pub relocation: Relocation,
}

/// An unconditional jump that keeps no return address.
pub struct Jump {
    pub bytes: Range<usize>,
    /// The length of the instruction after it that is executed too.
    pub delay_slot: usize,
}

impl Jump {
    /// The jump of `length` bytes at `start`, if the instruction there `is_jump`.
    pub(super) fn when(is_jump: bool, start: usize, length: usize) -> Option<Self> {
        is_jump.then_some(Self { bytes: start..start + length, delay_slot: 0 })
    }

    pub(super) fn delayed(self) -> Self {
        Self { delay_slot: self.bytes.len(), ..self }
    }
}

/// A relocation that only informs the linker.
pub(super) const fn hint(number: u32, name: &'static str) -> Relocation {
    Relocation {
        number,
        name,
        formula: Formula { target: Target::Symbol, base: Base::Zero },
        field: None,
        combine: None,
        min: i64::MIN,
        max: i64::MAX,
        alignment: 1,
        bias: 0,
        route: None,
        jump: None,
        marks_padding: false,
        refusal: None,
    }
}

pub(super) const fn padding(number: u32, name: &'static str) -> Relocation {
    Relocation { marks_padding: true, ..hint(number, name) }
}

pub(super) const fn refused(number: u32, name: &'static str, why: &'static str) -> Relocation {
    Relocation { refusal: Some(why), ..hint(number, name) }
}

/// S + A.
pub(super) const fn absolute(number: u32, name: &'static str, field: Field) -> Relocation {
    Relocation { field: Some(field), ..hint(number, name) }
}

/// S + A − P.
pub(super) const fn relative(number: u32, name: &'static str, field: Field) -> Relocation {
    absolute(number, name, field).base(Base::Place)
}

/// S + A − P, in an instruction that transfers control.
pub(super) const fn branch(number: u32, name: &'static str, field: Field) -> Relocation {
    relative(number, name, field).routed(|_, _| Route::Direct)
}

impl Relocation {
    pub(super) const fn target(self, target: Target) -> Self {
        Self { formula: Formula { target, ..self.formula }, ..self }
    }

    pub(super) const fn base(self, base: Base) -> Self {
        Self { formula: Formula { base, ..self.formula }, ..self }
    }

    pub(super) const fn within(self, min: i64, max: i64) -> Self {
        Self { min, max, ..self }
    }

    pub(super) const fn signed(self, bits: u32) -> Self {
        self.within(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    }

    pub(super) const fn unsigned(self, bits: u32) -> Self {
        self.within(0, (1 << bits) - 1)
    }

    /// For data, which may be read as signed or as unsigned.
    pub(super) const fn fitting(self, bits: u32) -> Self {
        self.within(-(1 << (bits - 1)), (1 << bits) - 1)
    }

    pub(super) const fn aligned(self, alignment: i64) -> Self {
        Self { alignment, ..self }
    }

    pub(super) const fn combined(self, combine: fn(i64, i64) -> i64) -> Self {
        Self { combine: Some(combine), ..self }
    }

    pub(super) const fn biased(self, bias: i64) -> Self {
        Self { bias, ..self }
    }

    pub(super) const fn routed(self, route: fn(&mut [u8], &Callee) -> Route) -> Self {
        Self { route: Some(route), ..self }
    }

    pub(super) const fn jumps(self, jump: FindJump) -> Self {
        Self { jump: Some(jump), ..self }
    }

    /// Checks `value` and writes it into the field at the start of `bytes`.
    pub fn write(&self, isa: &Isa, bytes: &mut [u8], value: i64) -> Result<(), String> {
        let Some(field) = &self.field else { return Ok(()) };
        // A 32-bit address space wraps around, so a field of 32 bits reaches all of it.
        let wraps = isa.word == 4;
        let value = if wraps { i64::from(value as i32) } else { value };
        let reaches_all = wraps && self.max.abs_diff(self.min) >= u32::MAX.into();
        if !reaches_all && !(self.min..=self.max).contains(&value) {
            let [value, min, max] = [value, self.min, self.max].map(signed_hex);
            return Err(format!("the value {value} is outside {min}..={max}"));
        }
        if value & (self.alignment - 1) != 0 {
            let value = signed_hex(value);
            return Err(format!("the value {value} is not a multiple of {}", self.alignment));
        }
        let value = self.combine.map_or(value, |with| with(field.read(bytes, isa.endian), value));
        field.write(bytes, isa.endian, value);
        Ok(())
    }
}

impl Site {
    /// The formula to apply; None for a hint or an unknown type.
    pub fn formula(&self) -> Option<Formula> {
        let relocation = self.relocation.filter(|relocation| relocation.field.is_some())?;
        Some(self.formula.unwrap_or(relocation.formula))
    }
}

fn signed_hex(value: i64) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}
