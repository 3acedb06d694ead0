//! A value is accepted up to the very end of its field's range, and refused beyond it.

use super::support::Builder;
use crate::kind::{Fault, Kind};
use crate::link::Image;
use crate::testing::assert_mentions;

const PLACE: i64 = 0x1_5000_0000;
const HIGH_PLACE: i64 = 0x12_9010_0000;
const LOW_PLACE: i64 = 0x5000_0000;

/// Checks that `hole` may lie from `first` to `last` bytes from the code, and not a `step` further.
fn reaches(target: &str, instruction: &str, [first, last]: [i64; 2], step: i64) {
    let builder = Builder::gcc(target);
    let place = if builder.isa.word == 8 { PLACE } else { LOW_PLACE };
    let patch = |distance: i64| patch(&builder, instruction, place, place + distance);
    for distance in [first, last] {
        patch(distance).unwrap();
    }
    for distance in [first - step, last + step] {
        let fault = patch(distance).expect_err(instruction);
        assert_eq!(fault.kind, Kind::Relocation);
        assert_mentions(fault, &["is outside", "against hole", ".text+", "assembled.o"]);
    }
}

fn patch(builder: &Builder, instruction: &str, place: i64, hole: i64) -> Result<u64, Fault> {
    let mut image = Image::new(builder.isa, place as u64..place as u64 + 0x100, 0..0);
    image.load(&builder.unit(instruction)?, &|_| hole as u64)
}

/// The range of a signed displacement of `bits`, in units of `step`, counted from `origin`.
fn displacement(target: &str, instruction: &str, bits: u32, step: i64, origin: i64) {
    let half = step << (bits - 1);
    reaches(target, instruction, [origin - half, origin + half - step], step);
}

#[test]
fn branches_reach_as_far_as_their_displacement() {
    displacement("arm64", "b hole", 26, 4, 0);
    displacement("arm64", "b.eq hole", 19, 4, 0);
    displacement("arm64", "tbz w0, 1, hole", 14, 4, 0);
    displacement("armv7", "bl hole", 24, 4, 8);
    displacement("armv7thumb", "b.w hole", 24, 2, 4);
    displacement("armv7thumb", "beq.w hole", 20, 2, 4);
    displacement("riscv32", "jal hole", 20, 2, 0);
    displacement("x86_64", "jmp hole", 32, 1, 5);
    displacement("sparc64", "call hole; nop", 30, 4, 0);
    displacement("sparc64", "ba,pt %xcc, hole; nop", 19, 4, 0);
    displacement("mips", "b hole; nop", 16, 4, 4);
    displacement("s390x", "jg hole", 32, 2, 0);
}

#[test]
fn split_addresses_and_regions_have_their_own_limits() {
    reaches("arm64", "adrp x0, hole", [-(1 << 32), (1 << 32) - 1], 1);
    reaches("riscv64", "lla a0, hole", [-(1 << 31) - 0x800, (1 << 31) - 0x801], 1);
    reaches("mips", "j hole; nop", [0, (1 << 28) - 4], 4);
    reaches("x86_64", "movl $hole, %eax", [-PLACE, (1 << 32) - 1 - PLACE], 1);
    reaches("x86_64", "movq $hole, %rax", [-(1 << 31) - PLACE, (1 << 31) - 1 - PLACE], 1);
    reaches("sparc64", "sethi %hi(hole), %g1", [-PLACE, (1 << 32) - 1 - PLACE], 1);
}

#[test]
fn no_32_bit_address_is_cut_short_above_4_gib() {
    for (target, instructions) in [
        ("arm64", &["movz x0, :abs_g1:hole", ".word hole"][..]),
        ("riscv64", &["lui a0, %hi(hole)", ".word hole"]),
        ("x86_64", &["movl $hole, %eax", "movl hole(,%rax,4), %eax", ".long hole"]),
        ("sparc64", &["sethi %hi(hole), %g1", ".word hole", ".uaword hole"]),
        ("s390x", &[".long hole"]),
    ] {
        for instruction in instructions {
            let fault = patch(&Builder::gcc(target), instruction, HIGH_PLACE, HIGH_PLACE + 0x1000);
            assert_mentions(fault.expect_err(instruction), &["is outside"]);
        }
    }
}

#[test]
fn a_32_bit_field_reaches_all_of_a_32_bit_address_space() {
    for (target, instruction) in [("riscv32", "lui a0, %hi(hole); call hole"), ("x86", "jmp hole")]
    {
        for hole in [0, 0x7fff_fffe, LOW_PLACE + 0x7fff_fffe, 0xffff_fffe] {
            patch(&Builder::gcc(target), instruction, LOW_PLACE, hole).unwrap();
        }
    }
}

#[test]
fn a_misaligned_value_is_refused() {
    for (target, instruction, offset) in [
        ("arm64", "ldr x0, [x0, :lo12:hole]", 4),
        ("arm64", "ldr q0, [x0, :lo12:hole]", 8),
        ("arm64", "b hole", 2),
        ("armv7", "b hole", 2),
        ("riscv64", "tail hole", 1),
        ("sparc64", "call hole; nop", 2),
        ("mips", "jal hole; nop", 2),
        ("s390x", "larl %r1, hole", 1),
    ] {
        let fault = patch(&Builder::gcc(target), instruction, LOW_PLACE, LOW_PLACE + offset);
        assert_mentions(fault.expect_err(instruction), &["is not a multiple of"]);
    }
}

#[test]
fn an_unknown_type_is_a_fault_only_where_it_is_reached() {
    let builder = Builder::gcc("x86_64");
    let fault = builder.unit("movl %fs:counter@tpoff, %eax; ret").err().unwrap();
    assert_mentions(fault, &["counter", "thread-local"]);
    let fault = builder.unit("movl $counter@SIZE, %eax; ret").err().unwrap();
    assert_eq!(fault.kind, Kind::Relocation);
    assert_mentions(fault, &["relocation type 32", "counter", "not supported"]);
    builder.unit("ret; .section .text.other; movl %fs:counter@tpoff, %eax").unwrap();
}
