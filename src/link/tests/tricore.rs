//! TriCore has no linker to compare with, so an independent decoder reads the patched code back.

use std::sync::Arc;

use itertools::Itertools;
use object::write::{self, Relocation, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, elf};
use object::{SymbolFlags, SymbolKind, SymbolScope};

use super::support::{CODE, DATA, is_hole};
use crate::isa;
use crate::kind::Fault;
use crate::link::{Image, Linker, Object, Unit};
use crate::testing::assert_mentions;

/// An instruction whose field is zero, with the number of the relocation that fills it.
#[derive(Clone, Copy)]
pub struct Instruction {
    word: u32,
    relocation: u32,
}

const WORD: Instruction = Instruction { word: 0, relocation: 2 };
const JUMP: Instruction = Instruction { word: 0x1d, relocation: 3 };
const CALL: Instruction = Instruction { word: 0x6d, relocation: 3 };
const MOVH_A: Instruction = Instruction { word: 0x4000_0091, relocation: 6 };
const ADDI: Instruction = Instruction { word: 0x2000_021b, relocation: 7 };
const LEA: Instruction = Instruction { word: 0x44d9, relocation: 8 };
const JEQ: Instruction = Instruction { word: 0x215f, relocation: 11 };

pub const ALL: [Instruction; 7] = [WORD, CALL, MOVH_A, ADDI, LEA, JEQ, JUMP];

/// An object with the function `f`, all of whose instructions refer to `hole`.
pub fn object(instructions: &[Instruction]) -> Vec<u8> {
    // Any 32-bit little-endian machine with explicit addends will do, until it is renamed below.
    let mut object =
        write::Object::new(BinaryFormat::Elf, Architecture::Riscv32, Endianness::Little);
    let text = object.add_section(Vec::new(), b".text".into(), SectionKind::Text);
    let symbol = |name: &str, section| write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section,
        flags: SymbolFlags::None,
    };
    object.add_symbol(symbol("f", SymbolSection::Section(text)));
    let symbol = object.add_symbol(symbol("hole", SymbolSection::Undefined));
    for instruction in instructions {
        let offset = object.append_section_data(text, &instruction.word.to_le_bytes(), 2);
        let flags = RelocationFlags::Elf { r_type: elf::RelocationType(instruction.relocation) };
        object.add_relocation(text, Relocation { offset, symbol, addend: 0, flags }).unwrap();
    }
    let mut bytes = object.write().unwrap();
    bytes[18..20].copy_from_slice(&elf::EM_TRICORE.0.to_le_bytes());
    bytes
}

fn unit(instructions: &[Instruction]) -> Unit {
    let isa = isa::named("tricore").unwrap();
    let object = Arc::new(Object::parse("f.o".into(), object(instructions), isa).unwrap());
    Linker::new(isa, vec![object], Vec::new()).unwrap().unit("f", &is_hole).unwrap()
}

fn patch(instruction: Instruction, hole: u64) -> Result<Image, Fault> {
    let mut image = Image::new(isa::named("tricore").unwrap(), CODE, DATA);
    image.load(&unit(&[instruction]), &|_| hole)?;
    Ok(image)
}

/// The last number in the decoded instruction.
fn operand(instruction: Instruction, hole: u64) -> u32 {
    let text = patch(instruction, hole).unwrap().instruction_at(CODE.start).unwrap();
    let number = text.rsplit('#').next().unwrap();
    let digits = number.trim_start_matches('-');
    let magnitude = u32::from_str_radix(digits.trim_start_matches("0x"), 16).expect(&text);
    if digits == number { magnitude } else { magnitude.wrapping_neg() }
}

#[test]
fn upper_and_lower_parts_add_up_to_the_address() {
    let edges = [0, 0x7fff, 0x8000, 0xffff].into_iter().chain((0..16).map(|bit| 1 << bit));
    for (upper, lower) in [0, 0x7fff_0000, 0xffff_0000].into_iter().cartesian_product(edges) {
        let address: u32 = upper + lower;
        let high = operand(MOVH_A, address.into()) << 16;
        for low in [LEA, ADDI] {
            let low = operand(low, address.into()) as i16;
            assert_eq!(high.wrapping_add_signed(low.into()), address);
        }
        assert_eq!(patch(WORD, address.into()).unwrap().code(), address.to_le_bytes());
    }
}

#[test]
fn branches_arrive_anywhere_in_their_range_and_no_further() {
    for (instruction, bits, sign) in [(JUMP, 24, 1 << 15), (CALL, 24, 1 << 15), (JEQ, 15, 1 << 30)]
    {
        let target = |distance: i32| (CODE.start as u32).wrapping_add_signed(distance);
        let limit = 1 << bits;
        for distance in (1..bits).map(|bit| 1 << bit).chain([-2, -limit, limit - 2]) {
            // Capstone takes the sign from one bit too low, so it cannot vouch for the top bit.
            let error = operand(instruction, target(distance).into()) ^ target(distance);
            assert_eq!(error % (1 << bits), 0);
        }
        let lowest = patch(instruction, target(-limit).into()).unwrap();
        assert_eq!(lowest.code(), (instruction.word | sign).to_le_bytes());
        for (distance, cause) in [(limit, "outside"), (-limit - 2, "outside"), (1, "multiple")] {
            assert_mentions(patch(instruction, target(distance).into()).err().unwrap(), &[cause]);
        }
    }
}

#[test]
fn only_a_jump_is_dropped() {
    assert_eq!(unit(&[CALL, JUMP]).final_jump(), Some("hole"));
    assert_eq!(unit(&[JUMP, CALL]).final_jump(), None);
    assert_eq!(unit(&[JEQ]).final_jump(), None);
}

#[test]
fn a_branch_without_a_symbol_goes_as_far_as_its_addend_says() {
    let mut bytes = object(&[JUMP]);
    // The one relocation: offset 0, symbol 2 and type 3, addend 0.
    let entry = [0, 2 << 8 | JUMP.relocation, 0].map(u32::to_le_bytes).concat();
    let at = bytes.windows(entry.len()).position(|it| it == entry).unwrap();
    bytes[at..][..12].copy_from_slice(&[0, JUMP.relocation, 0x24].map(u32::to_le_bytes).concat());

    let isa = isa::named("tricore").unwrap();
    let object = Arc::new(Object::parse("f.o".into(), bytes, isa).unwrap());
    let unit = Linker::new(isa, vec![object], Vec::new()).unwrap().unit("f", &is_hole).unwrap();
    let mut image = Image::new(isa, CODE, DATA);
    image.load(&unit, &|_| 0).unwrap();
    assert_eq!(image.code(), [0x1d, 0, 0x12, 0]);
}
