//! Wrong files are refused with the cause, and damaged ones never cause a panic.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use super::support::{Builder, CODE, DATA, fixture, is_hole, run};
use super::tricore;
use crate::isa::{self, Isa};
use crate::link::{Binding, Image, Library, Linker, Object, Piece};
use crate::testing::{assert_mentions, seeded, source};

const ADDER: &str = "float f(float a, float b) { return a + b; }";

fn adder(builder: &Builder, flags: &str) -> Vec<u8> {
    builder.build(&source("source.c", ADDER), flags)
}

/// An archive of one object, made by `ar` with these options.
fn archive(builder: &Builder, options: &str, member: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("member.o"), member).unwrap();
    run(&builder.binutil("ar"), folder.path(), &format!("{options} library.a member.o"));
    fs::read(folder.path().join("library.a")).unwrap()
}

fn open(bytes: &[u8], isa: &'static Isa) -> anyhow::Result<Library> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Library::open(&file, isa)
}

#[test]
fn a_wrong_file_is_refused_with_the_cause() {
    let builder = Builder::gcc("riscv64");
    let object = builder.compile(ADDER, "");
    let mut image = builder.image();
    let unit = builder.linker(std::slice::from_ref(&object)).unit("f", &is_hole).unwrap();
    let entry = image.load(&unit, &|_| 0).unwrap();
    for (bytes, cause) in [
        (adder(&Builder::gcc("arm64"), ""), "another machine: aarch64, not riscv64"),
        (adder(&Builder::gcc("riscv32"), ""), "another machine: riscv32, not riscv64"),
        (adder(&Builder::gcc("arm64"), "-mbig-endian"), "64-bit big-endian ELF machine 183"),
        (image.executable(entry, &object), "linked executable"),
        (adder(&builder, "-flto"), "without -flto"),
        (adder(&Builder::new("riscv64", "clang"), "-flto"), "without -flto"),
        (archive(&builder, "rcs", &adder(&builder, "")), "it is an archive"),
        (ADDER.into(), "not an ELF file"),
    ] {
        let error = Object::parse("given.o".into(), bytes, builder.isa).err().expect(cause);
        assert_mentions(error, &["given.o", cause]);
    }
}

#[test]
fn every_truncation_is_refused() {
    let builder = Builder::gcc("armv7");
    let object = adder(&builder, "");
    for length in 0..object.len() {
        let error = Object::parse("cut.o".into(), object[..length].into(), builder.isa).err();
        assert_mentions(error.unwrap(), &["cut.o", "truncated"]);
    }
    let archive = archive(&builder, "rcs", &object);
    for length in (9..archive.len()).step_by(7) {
        assert_mentions(open(&archive[..length], builder.isa).err().unwrap(), &["truncated"]);
    }
}

#[test]
fn another_profile_or_float_abi_is_refused() {
    let check = |given: &str, flags: &str, target: &str| {
        let reference = Builder::gcc(target).compile(ADDER, "");
        Builder::gcc(given).compile(ADDER, flags).check_compatible(&reference)
    };
    for (given, flags, target, cause) in [
        ("armv7thumb", "", "armv7mthumb", "Arm profile is A or R"),
        ("armv6", "", "armv81mthumb", "Arm profile is A or R"),
        ("armv7mthumb", "", "armv7", "Arm profile is M"),
        ("armv7", "-mfloat-abi=softfp", "armv7", "float ABI is soft"),
        ("riscv32", "-mabi=ilp32", "riscv32", "float ABI is soft"),
    ] {
        assert_mentions(check(given, flags, target).unwrap_err(), &["compiled.o", cause]);
    }
    check("armv6", "", "armv7thumb").unwrap();
    check("armv7mthumb", "", "armv81mthumb").unwrap();
}

#[test]
fn a_library_needs_no_index_but_the_right_machine() {
    let builder = Builder::gcc("arm64");
    let member = builder.build(&source("source.c", "void g(void) {}"), "");
    for bytes in [archive(&builder, "rcs", &member), archive(&builder, "rcS", &member), member] {
        let libraries = vec![open(&bytes, builder.isa).unwrap().into()];
        let linker = Linker::new(builder.isa, vec![builder.assemble("b g")], libraries).unwrap();
        assert!(linker.unit("f", &is_hole).unwrap().support_symbols().eq(["g"]));
        let error = open(&bytes, isa::named("mips").unwrap()).err().unwrap();
        assert_mentions(error, &["another machine"]);
    }
    let error = Library::open(Path::new("absent.a"), builder.isa).err().unwrap();
    assert_mentions(error, &["cannot read", "absent.a"]);
}

/// Takes `f` through everything that reads an object. Returns None at the first refusal.
fn exercise(isa: &'static Isa, object: Arc<Object>, libraries: Vec<Arc<Library>>) -> Option<()> {
    object.check_compatible(&object).ok()?;
    object.functions().next()?;
    let linker = Linker::new(isa, vec![object.clone()], libraries).ok()?;
    for fragment in linker.graph(&is_hole).fragments {
        if fragment.section.access() == crate::link::Access::Code {
            let listed: usize = fragment.listing().iter().map(|it| it.1.bytes.len()).sum();
            assert_eq!(listed, fragment.extent.clone().count());
            fragment.has_final_jump(&is_hole);
        }
    }
    let unit = linker.unit("f", &is_hole).ok()?;
    let mut image = Image::new(isa, CODE, DATA);
    let piece = Piece { unit: &unit, bind: &|_| Binding::Piece(1) };
    let entry = image.copy(&[piece, piece]).ok()?[1].entry;
    assert!(image.executable(entry, &object).starts_with(b"\x7fELF"));
    image.locate(entry).and(image.instruction_at(entry)).map(drop)
}

/// Overwrites a few runs of bytes, many times over. Both outcomes must occur.
fn survives_damage(original: &[u8], attempt: impl Fn(Vec<u8>) -> Option<()>) {
    let byte = prop_oneof![any::<u8>(), 0..8_u8, Just(0xff)];
    let edits = prop::collection::vec(
        (any::<Index>(), prop_oneof![3 => Just(1), 1 => 2..9_usize], byte),
        1..8,
    );
    let accepted = std::cell::Cell::new(0);
    let outcome = TestRunner::new(seeded(CASES)).run(&edits, |edits| {
        let mut bytes = original.to_vec();
        for (place, length, byte) in edits {
            bytes
                .iter_mut()
                .skip(place.index(original.len()))
                .take(length)
                .for_each(|it| *it = byte);
        }
        accepted.set(accepted.get() + u32::from(attempt(bytes).is_some()));
        Ok(())
    });
    outcome.unwrap();
    assert!((1..CASES).contains(&accepted.get()), "{} were accepted", accepted.get());
}

const CASES: u32 = 500;

#[test]
fn a_damaged_object_never_panics() {
    let targets = "arm64 armv7 armv7thumb riscv32 riscv64 x86 x86_64 sparc64 mips s390x";
    let built = targets.split(' ').map(Builder::gcc);
    let built = built.map(|builder| (builder.isa, builder.build(&fixture("stencil.c"), "")));
    let tricore = (isa::named("tricore").unwrap(), tricore::object(&tricore::ALL));
    for (isa, original) in built.chain([tricore]) {
        survives_damage(&original, |bytes| {
            exercise(isa, Object::parse("damaged.o".into(), bytes, isa).ok()?.into(), Vec::new())
        });
    }
}

#[test]
fn a_damaged_archive_never_panics() {
    let builder = Builder::gcc("arm64");
    let original =
        archive(&builder, "rcs", &builder.build(&source("source.c", "void g(void) {}"), ""));
    let caller = builder.assemble("b g");
    survives_damage(&original, |bytes| {
        exercise(builder.isa, caller.clone(), vec![open(&bytes, builder.isa).ok()?.into()])
    });
}
