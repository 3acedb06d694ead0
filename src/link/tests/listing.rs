//! Disassembly, before and after patching.

use itertools::Itertools;

use super::support::{Builder, CODE};

#[test]
fn a_listing_marks_holes_and_shows_data_as_data() {
    let body = "ldr r0, =hole; bl g; .arm; bx lr; .ltorg; .byte 1, 2; .weak g";
    let listing = Builder::gcc("armv7thumb").unit(body).unwrap().listing();
    let lines = listing.iter().map(|line| {
        let marks = line
            .marks
            .iter()
            .map(|it| format!(" <{} {} {}>", it.relocation, it.symbol, it.is_hole));
        format!("{} {}{}", line.offset, line.text, marks.format(""))
    });
    let expected = [
        "0 ldr r0, [pc, #8]",
        "2 bl #2 <R_ARM_THM_CALL g false>",
        "6 .byte 0x00, 0x00",
        "8 bx lr",
        "12 .word 0x00000000 <R_ARM_ABS32 hole true>",
        "16 .byte 0x01, 0x02",
    ];
    assert_eq!(lines.take(expected.len()).collect_vec(), expected);
}

#[test]
fn an_address_is_named_and_decoded_on_every_instruction_set() {
    for (target, body, offset, text) in [
        ("arm64", "nop; b hole", 4, "b #0x400100"),
        ("armv6", "nop; b hole", 4, "b #0x400100"),
        ("armv7mthumb", "nop; b.w hole", 2, "b.w #0x400100"),
        ("riscv32", "nop; jal zero, hole", 2, "j 0xfe"),
        ("riscv64", "nop; c.addw a0, a1", 2, "c.addw a0, a1"),
        ("x86", "nop; incl %eax", 1, "inc eax"),
        ("x86_64", "nop; jmp hole", 1, "jmp 0x400100"),
        ("sparc64", "nop; call hole", 4, "call 0x400100"),
        ("mips", "nop; j hole", 4, "j 0x400100"),
        ("s390x", "lr %r1, %r2; jg hole", 2, "jg 0x400100"),
    ] {
        let builder = Builder::gcc(target);
        let mut image = builder.image();
        image.load(&builder.unit(body).unwrap(), &|_| CODE.start + 0x100).unwrap();
        assert_eq!(image.locate(CODE.start + offset), Some(format!("f+{offset:#x}")));
        assert_eq!(image.instruction_at(CODE.start + offset).as_deref(), Some(text), "{target}");
        assert_eq!(image.locate(CODE.start + 0x100), None);
    }
}
