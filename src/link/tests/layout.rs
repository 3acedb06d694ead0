//! Which definition a symbol gets, and what is copied how often.

use itertools::Itertools;

use super::support::{Builder, CODE, DATA, bytes, is_hole};
use crate::kind::Kind;
use crate::link::{Binding, Image, Library, Linker, Piece};
use crate::testing::assert_mentions;

/// The data without its outer borders.
fn variables(image: &Image) -> &[u8] {
    image.data().get(64..image.data().len().saturating_sub(64)).unwrap_or_default()
}

#[test]
fn a_changed_border_names_the_nearest_variable() {
    let builder = Builder::gcc("x86_64");
    let unit = builder.unit(
        r#"incb a; incb b
        .data; a: .zero 5; .size a, 5
        .bss; .p2align 8; b: .zero 8; .size b, 8; c: .zero 3; .size c, 3"#,
    );
    let (unit, mut image) = (unit.unwrap(), builder.image());
    image.load(&unit, &|_| 0).unwrap();
    assert!(unit.has_writable_data());
    let borders = image.data_borders().map(|it| it.start - DATA.start..it.end - DATA.start);
    assert_eq!(borders.collect_vec(), [0..64, 69..256, 267..331]);
    let overrun = |offset: usize| {
        let mut found = image.data().to_vec();
        found[offset] = 0;
        image.data_overrun(&found)
    };
    assert_eq!((0..331).filter_map(overrun).count(), 331 - 5 - 11);
    assert_eq!(overrun(63).unwrap(), "before the start of its variable `a` (byte -1 of 5)");
    assert_eq!(overrun(69).unwrap(), "past the end of its variable `a` (byte 5 of 5)");
    assert_eq!(overrun(252).unwrap(), "before the start of its variable `b` (byte -4 of 8)");
    assert_eq!(overrun(268).unwrap(), "past the end of its variable `c` (byte 4 of 3)");
}

#[test]
fn tables_of_addresses_and_slots_are_constants() {
    let builder = Builder::gcc("x86_64");
    let text = r#"movq t@GOTPCREL(%rip), %rax; .section .data.rel.ro.t, "aw"; t: .quad 0"#;
    let (unit, mut image) = (builder.unit(text).unwrap(), builder.image());
    let entry = image.load(&unit, &|_| 0).unwrap();
    assert!(!unit.has_writable_data() && image.data().is_empty());
    assert_eq!(image.data_borders().count(), 0);
    let constants = (CODE.start..image.end()).filter(|&it| image.is_constant(it));
    assert_eq!(
        constants.collect_vec(),
        (0..8).chain(16..24).map(|it| CODE.start + it).collect_vec()
    );
    assert_eq!(image.code_in(entry..entry + 1), [0x48]);
    assert_eq!(image.code_in(image.end() - 1..image.end() + 2), [0, 0xcc, 0xcc]);
}

#[test]
fn only_what_depends_on_a_hole_or_on_the_copy_is_copied_again() {
    let builder = Builder::gcc("x86_64");
    let unit = builder.unit(
        r#"call routine; call outer; je cold; 1: incl counter; jmp hole_next
        .section .text.routine, "ax"; routine: ret
        .section .text.outer, "ax"; outer: jmp inner
        .section .text.inner, "ax"; inner: movl hole_data, %eax; ret
        .section .text.cold, "ax"; cold: jmp 1b
        .section .text.unused, "ax"; call nowhere
        .bss; counter: .long 0"#,
    );
    let unit = unit.unwrap();
    let mut image = builder.image();
    let piece = Piece { unit: &unit, bind: &|_| Binding::Value(0x1000) };
    let copied = image.copy(&[piece, piece]).unwrap();

    let private = [".text.outer", ".text.cold", ".text.inner"];
    let expected = [&[".text.routine", ".bss", ".text", ".text"][..], &private, &private].concat();
    assert_eq!(image.placed.iter().map(|it| &*it.section().name).collect_vec(), expected);
    assert_eq!(copied[0].range.end, copied[1].range.start);
    assert_eq!(image.address_of("counter"), Some(DATA.start + 64));
    assert_eq!(variables(&image), [0; 4]);
    assert_eq!(unit.holes().collect_vec(), ["hole_next", "hole_data"]);
}

#[test]
fn code_goes_to_its_least_alignment_and_gaps_trap() {
    let builder = Builder::gcc("x86_64");
    let mut image = builder.image();
    image.seek(CODE.start + 3);
    let entry = image.load(&builder.unit(".p2align 2; ret").unwrap(), &|_| 0).unwrap();
    assert_eq!(entry, CODE.start + 4);
    assert_eq!(image.code(), [0xcc, 0xcc, 0xcc, 0xcc, 0xc3]);
    assert_eq!(image.remaining(), CODE.end - CODE.start - 5);
}

#[test]
fn a_failed_copy_leaves_nothing_behind() {
    let builder = Builder::gcc("x86_64");
    let unit = builder.unit(r#"call g; .section .text.g, "ax"; g: movb $g, %al"#).unwrap();
    let mut image = builder.image();
    for _ in 0..2 {
        assert_mentions(image.load(&unit, &|_| 0).unwrap_err(), &["R_X86_64_8", "is outside"]);
        assert_eq!((image.code().len(), image.placed.len()), (0, 0));
    }
}

#[test]
fn a_full_image_is_a_fault() {
    let builder = Builder::gcc("x86_64");
    let unit = builder.unit("cltq; ret").unwrap();
    let mut image = Image::new(builder.isa, 0..6, 0..0);
    let results = [(); 3].map(|()| image.load(&unit, &|_| 0));
    assert_eq!(results[..2], [Ok(0), Ok(3)]);
    assert_mentions(results[2].as_ref().unwrap_err(), &["no room for .text", "6 bytes"]);
}

#[test]
fn strong_beats_common_beats_weak_and_a_hole_beats_all() {
    let builder = Builder::gcc("x86_64");
    let user = builder.assemble("movl x, %eax");
    let weak = builder.compile("__attribute__((weak)) char x[1] = {1};", "");
    let [small, large] =
        [2, 3].map(|size| builder.compile(&format!("char x[{size}];"), "-fcommon"));
    let strong = builder.compile("char x[4] = {4};", "");
    let objects = [user, weak, small, large, strong];
    let data = |count: usize, is_hole: bool| {
        let unit = builder.linker(&objects[..count]).unit("f", &|_| is_hole).unwrap();
        let mut image = builder.image();
        image.load(&unit, &|_| 0).unwrap();
        variables(&image).to_vec()
    };
    assert_eq!(data(2, false), [1]);
    assert_eq!(data(4, false), [0; 3]);
    assert_eq!(data(5, false), [4, 0, 0, 0]);
    assert!(data(5, true).is_empty());
}

#[test]
fn two_strong_definitions_are_an_error() {
    let builder = Builder::gcc("x86_64");
    let objects = vec![builder.assemble("ret"), builder.compile("void f(void) {}", "")];
    let error = Linker::new(builder.isa, objects, Vec::new()).err().unwrap();
    assert_mentions(error, &["f is defined in both assembled.o and compiled.o"]);
}

#[test]
fn libgcc_supplies_what_is_undefined_and_nothing_else_does() {
    let builder = Builder::gcc("riscv32");
    let libgcc = Library::open(builder.toolset.compiler.libgcc().unwrap().unwrap(), builder.isa);
    let objects =
        vec![builder.assemble("tail __divdi3; .section .text.g; .globl g; g: tail memset")];
    let linker = Linker::new(builder.isa, objects, vec![libgcc.unwrap().into()]).unwrap();
    let unit = linker.unit("f", &is_hole).unwrap();
    assert!(unit.support_symbols().contains("__divdi3") && !linker.defines("__divdi3"));
    assert!(unit.total_size() > 100 && unit.extent == (0..8));

    let fault = linker.unit("g", &is_hole).err().unwrap();
    assert_eq!(fault.kind, Kind::UndefinedSymbol);
    assert_mentions(fault, &["memset", ".text.g+0x0 in assembled.o"]);
}

#[test]
fn a_slot_holds_each_copy_s_own_value() {
    let builder = Builder::gcc("x86_64");
    let unit = builder.unit("movq hole@GOTPCREL(%rip), %rax").unwrap();
    let mut image = builder.image();
    for value in [0x1122_3344_5566_7788, 7, 0x1122_3344_5566_7788] {
        let end = image.load(&unit, &|_| value).unwrap() + 7;
        let displacement = i32::from_le_bytes(bytes(&image, end - 4..end).try_into().unwrap());
        let slot = end.wrapping_add_signed(displacement.into());
        assert_eq!(bytes(&image, slot..slot + 8), value.to_le_bytes());
    }
}
