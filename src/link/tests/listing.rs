//! Disassembly, before and after patching.

use itertools::Itertools;

use super::support::{Builder, CODE};
use crate::link::Linker;
use crate::link::Object;
use crate::test_tools;
use crate::testing::source;

#[test]
fn a_listing_marks_holes_and_shows_data_as_data() {
    let body = "ldr r0, =hole; bl g; .arm; bx lr; .ltorg; .byte 1, 2; .weak g";
    let builder = Builder::gcc("armv7thumb");
    let graph = builder.linker(&[builder.assemble(body)]).graph(&|name| name == "hole");
    let listing = graph.fragments[graph.functions["f"]].listing();
    let lines = listing.iter().map(|(_, line, _)| {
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

/// Assembles the lines, which are written as they should be listed.
fn lists_as_written(target: &str, flags: &str, lines: &[&str]) {
    let builder = Builder::gcc(target);
    let syntax = if builder.isa.name == "thumb" { ".syntax unified; .thumb" } else { "" };
    let text = format!("{syntax}\n.globl f\nf: {}\n", lines.join("\n"));
    let bytes = builder.build(&source("source.s", &text), flags);
    let parse = || Object::parse("in.o".into(), bytes.clone(), builder.isa).unwrap();
    let listing = |linker: &Linker| {
        let graph = linker.graph(&|_| false);
        graph.fragments[graph.functions["f"]].listing()
    };

    let known = builder.linker(&[parse()
        .with_objdump(|triple| {
            Some(test_tools::program(&format!("{triple}-objdump"), &format!("binutils-{triple}")))
        })
        .into()]);
    assert_eq!(listing(&known).iter().map(|(.., text)| text).collect_vec(), lines);
    let mut image = builder.image();
    let start = image.load(&known.unit("f", &|_| false).unwrap(), &|_| 0).unwrap() & !1;
    for (_, line, text) in listing(&known) {
        assert_eq!(image.instruction_at(start + line.offset), Some(text));
    }
    for ((.., shown), text) in listing(&builder.linker(&[parse().into()])).iter().zip(lines) {
        assert!(["(not decoded)", text].contains(&&**shown), "{text} is shown as {shown}");
    }
}

#[test]
fn vector_extensions_are_decoded_and_never_mistaken() {
    let helium = [
        "dlstp.32 lr, r0",
        "vctp.32 r2",
        "vpte.i32 eq, q0, q1",
        "vldrwt.u32 q0, [r0], #16",
        "vadde.i32 q0, q1, r2",
        "vaddva.s32 r0, q1",
        "vfma.f32 q0, q1, q2",
        "csel r0, r1, r2, eq",
        "lsll r0, r1, #3",
        "bx lr",
    ];
    lists_as_written("armv81mthumb", "", &helium);
    let vector = [
        "vsetvli a4, a0, e32, m1, ta, ma",
        "vle32.v v8, (a1)",
        "vfmacc.vf v8, fa0, v9, v0.t",
        "vredsum.vs v1, v8, v1",
        "sh2add a1, a4, a1",
        "clz a0, a1",
    ];
    lists_as_written("riscv32", "-march=rv32gcv_zba_zbb", &vector);
    lists_as_written("riscv64", "-march=rv64gcv_zba_zbb", &vector);
    let scalable = [
        "whilelo p0.s, xzr, x1",
        "ld1w {z0.s}, p0/z, [x0, x2, lsl #2]",
        "fmla z0.s, p0/m, z1.s, z2.s",
        "sqrdmlah z0.h, z1.h, z2.h",
        "ret",
    ];
    lists_as_written("arm64", "-march=armv8.2-a+sve2", &scalable);
}
