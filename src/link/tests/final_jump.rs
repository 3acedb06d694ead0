//! Only a trailing unconditional jump to the very next step is dropped.

use super::support::{Builder, CODE, bytes};
use crate::kind::Kind;
use crate::link::{Binding, Copied, Image, Piece, Unit};

/// Copies `first`, with every hole bound to `second`, and then `second`.
fn chain(builder: &Builder, first: &Unit, second: &Unit) -> (Image, Vec<Copied>) {
    let mut image = builder.image();
    let steps = [
        Piece { unit: first, bind: &|_| Binding::Piece(1) },
        Piece { unit: second, bind: &|_| Binding::Piece(0) },
    ];
    let copied = image.copy(&steps).unwrap();
    (image, copied)
}

/// Requires that `kept` bytes remain of each body when its jump is dropped.
fn drops(target: &str, bodies: &[(&str, u64)]) {
    let builder = Builder::gcc(target);
    for &(body, kept) in bodies {
        let unit = builder.unit(body).unwrap();
        assert_eq!(unit.final_jump(), Some("hole"), "{target}: {body}");
        let (_, copied) = chain(&builder, &unit, &unit);
        assert_eq!(copied[0].range, CODE.start..CODE.start + kept, "{target}: {body}");
        assert!(copied[0].falls_through && !copied[1].falls_through, "{target}: {body}");
    }
}

fn keeps(target: &str, bodies: &[&str]) {
    let builder = Builder::gcc(target);
    for body in bodies {
        assert_eq!(builder.unit(body).unwrap().final_jump(), None, "{target}: {body}");
    }
}

#[test]
fn arm() {
    drops("arm64", &[("b hole", 0), ("cbz x0, hole; b hole; .p2align 4", 4)]);
    keeps(
        "arm64",
        &["bl hole", "b.eq hole", "b hole; ret", "b hole+4", "b hole; .word 0xd503201f"],
    );
    drops("armv7", &[("mov r0, r1; b hole", 4)]);
    keeps("armv7", &["bl hole", "beq hole", "ldr r0, =hole; b hole; .ltorg"]);
    drops(
        "armv7thumb",
        &[("movs r0, r1; b.w hole; .p2align 2", 2), ("it eq; moveq r0, r1; b.w hole", 4)],
    );
    keeps("armv7thumb", &["bl hole", "beq.w hole", "itt eq; moveq r0, r1; beq.w hole"]);
    keeps("armv7thumb", &["ldr r0, 1f; b.w hole; .p2align 2; 1: .word 0"]);
}

#[test]
fn riscv() {
    drops("riscv64", &[("mv a0, a1; tail hole", 2), ("mv a0, a1; jal zero, hole", 2)]);
    keeps("riscv64", &["call hole", "jal hole", "tail hole; ret"]);
}

#[test]
fn x86() {
    drops("x86", &[("incl %eax; jmp hole", 1)]);
    drops("x86_64", &[("cltq; jmp hole", 2), ("cltq; jmp *hole@GOTPCREL(%rip)", 2)]);
    keeps("x86", &["call hole", "jne hole", "movb $0xe9, %al; call hole", "jmp hole; ud2"]);
    keeps("x86_64", &["call *hole@GOTPCREL(%rip)", "jmp *hole(%rip)", "leaq hole(%rip), %rax"]);
}

#[test]
fn s390x() {
    drops("s390x", &[("lr %r2, %r3; jg hole", 2), ("jg hole; .p2align 3", 0)]);
    keeps("s390x", &["brasl %r14, hole", "jge hole", "larl %r1, hole"]);
}

#[test]
fn delay_slots() {
    drops("mips", &[("move $2, $4; j hole; nop", 4), ("b hole; move $2, $4", 8)]);
    keeps("mips", &["jal hole; nop", "beqz $4, hole; nop", "j hole; nop; jr $31; nop"]);
    drops("sparc64", &[("ba,a,pt %xcc, hole", 0), ("ba hole; nop", 0), ("call hole; restore", 8)]);
    drops("sparc64", &[("mov %o7, %g1; call hole; mov %g1, %o7", 12)]);
    keeps("sparc64", &["call hole; nop", "call hole; mov %g1, %o0", "be hole; nop"]);
}

#[test]
fn a_delay_slot_that_does_work_stays_and_is_patched() {
    let builder = Builder::gcc("mips");
    let unit = builder.unit("j hole; addiu $4, $4, %lo(hole)").unwrap();
    let (image, _) = chain(&builder, &unit, &unit);
    let expected = [[0; 4], [0x24, 0x84, 0x00, 0x10], [0; 4], [0; 4]];
    assert_eq!(bytes(&image, CODE.start..CODE.start + 16), expected.concat());
}

#[test]
fn a_branch_to_the_dropped_jump_slides_over_no_ops_into_the_next_step() {
    let builder = Builder::gcc("x86_64");
    let first = builder.unit("je 1f; jl hole; 1: jmp hole").unwrap();
    let (image, copied) = chain(&builder, &first, &builder.unit(".p2align 4; ret").unwrap());
    let expected: [&[u8]; 4] = [&[0x74, 6], &[0x0f, 0x8c, 8, 0, 0, 0], &[0x90; 8], &[0xc3]];
    assert_eq!(image.code(), expected.concat());
    let sites: Vec<_> = copied[0].hole_sites.iter().map(|site| site.address).collect();
    assert_eq!(sites, [CODE.start + 4]);
}

#[test]
fn a_jump_stays_if_falling_through_would_miss_the_entry_or_the_state() {
    let (arm, thumb) = (Builder::gcc("armv7"), Builder::gcc("armv7thumb"));
    let (image, copied) = chain(&arm, &arm.unit("b hole").unwrap(), &thumb.unit("bx lr").unwrap());
    assert!(!copied[0].falls_through);
    assert!(
        image.code().ends_with(&(copied[1].entry as u32).to_le_bytes()),
        "a veneer leads there"
    );

    let linker = arm.linker(&[arm.assemble("bx lr; .globl second; second: b hole")]);
    let [first, second] = ["f", "second"].map(|name| linker.unit(name, &|_| true).unwrap());
    assert_eq!((first.final_jump(), second.final_jump()), (None, Some("hole")));
    assert!(!chain(&arm, &second, &second).1[0].falls_through);
}

#[test]
fn an_empty_function_is_a_fault() {
    let builder = Builder::gcc("arm64");
    for body in ["", ".type g, STT_FUNC; g: ret; .size g, 4"] {
        assert_eq!(builder.unit(body).err().unwrap().kind, Kind::Continuation);
    }
}

#[test]
fn a_jump_stays_where_the_next_piece_needs_its_own_address() {
    let builder = Builder::gcc("mips");
    let first = builder.unit("j hole; nop").unwrap();
    for (flags, falls_through) in [("", true), ("-mabicalls -fpic", false)] {
        let next = builder.linker(&[builder.compile("void f(void) {}", flags)]);
        let next = next.unit("f", &|_| false).unwrap();
        let mut image = builder.image();
        let pieces = [&first, &next].map(|unit| Piece { unit, bind: &|_| Binding::Piece(1) });
        assert_eq!(image.copy(&pieces).unwrap()[0].falls_through, falls_through);
        assert_eq!(image.veneers.is_empty(), falls_through);
    }
}
