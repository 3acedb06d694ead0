//! Patched bytes must equal GNU ld's, when it is told to put each section where we did.

use std::collections::BTreeSet;
use std::fs;

use itertools::Itertools;
use object::{Object, ObjectSection};

use super::support::{Builder, fixture, is_hole, run};
use crate::isa::Target;
use crate::link::{Image, Unit};
use crate::toolchain::Program;

/// The low bits at which an upper part carries or a page ends, on one instruction set or another.
const EDGES: [u64; 6] = [0x400, 0x800, 0x1000, 0x8000, 0x1_0000, 0x1234_5670];

/// Where one link puts things.
#[derive(Debug)]
struct Placement {
    code: u64,
    /// For `hole_data`. Other holes are derived from it or from `code`.
    data: u64,
    is_backward: bool,
}

impl Placement {
    /// Code that straddles each edge at its least alignment, with data on either side of an edge.
    fn all() -> impl Iterator<Item = Self> {
        let sides = EDGES.into_iter().cartesian_product([0, 16]).enumerate();
        sides.map(|(index, (edge, below))| Self {
            code: 0x0410_0000 + edge - 1 - 7 * index as u64,
            data: (if index % 3 == 0 { 0x0200_0000 } else { 0x6543_0000 }) + edge - below,
            is_backward: index % 4 < 2,
        })
    }

    fn hole(&self, name: &str, word: usize) -> u64 {
        let around = |distance: u64| match self.is_backward {
            true => (self.code - distance) & !3,
            false => (self.code + distance) & !3,
        };
        match name {
            "hole_data" => self.data,
            "hole_odd" => self.data - 1,
            "hole_wide" if word == 8 => self.data * 0x1_9e37_79b9,
            "hole_wide" => self.data ^ 0x8000_0000,
            "hole_small" => self.data % 113,
            "hole_close" => around(0x30),
            "hole_near" => around(0x200 + self.data % 0x1f3),
            "hole_next" => around(0x8_0000 + self.data % 0x7_0001),
            "hole_far" => around(0x80_0000 + self.data % 0x70_0001),
            _ => panic!("no value for {name}"),
        }
    }
}

fn compare(builder: &Builder, ld: &Program, object: &[u8], unit: &Unit, placement: &Placement) {
    let code = placement.code..placement.code + 0x1_0000;
    let data = placement.code + 0x2_0000..placement.code + 0x3_0000;
    let mut image = Image::new(builder.isa, code.clone(), data.clone());
    let value = |hole: &str| placement.hole(hole, builder.isa.word);
    image.load(unit, &value).unwrap();

    let holes = unit.holes().map(|hole| format!("{hole} = {:#x};", value(hole))).join("\n");
    let sections = image.placed.iter().enumerate().map(|(index, placed)| {
        format!(".out{index} {:#x} : {{ *({}) }}", placed.range.start, placed.section().name)
    });
    let script =
        format!("{holes}\nSECTIONS {{\n{}\n/DISCARD/ : {{ *(*) }} }}", sections.format("\n"));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.o"), object).unwrap();
    fs::write(folder.path().join("script"), script).unwrap();
    let emulation = if builder.isa.name == "riscv32" { "-m elf32lriscv" } else { "" };
    run(ld, folder.path(), &format!("{emulation} -n --no-relax -T script in.o -o out"));

    let linked = fs::read(folder.path().join("out")).unwrap();
    let linked = object::File::parse(&*linked).unwrap();
    for (index, placed) in image.placed.iter().enumerate() {
        let start = placed.range.start;
        let ours = match code.contains(&start) {
            true => &image.code()[(start - code.start) as usize..],
            false => &image.data()[(start - data.start) as usize..],
        };
        let ours = &ours[..(placed.range.end - start) as usize];
        let theirs = linked.section_by_name(&format!(".out{index}")).unwrap();
        let mut expected = theirs.data().unwrap().to_vec();
        expected.resize(theirs.size() as usize, 0);
        let difference = ours.iter().zip(&expected).position(|(ours, theirs)| ours != theirs);
        let context =
            format!("{} at {placement:x?}, offset {difference:x?}", placed.section().name);
        assert_eq!((theirs.address(), &*expected), (start, ours), "{context}");
    }
}

/// Compares an assembly fixture, which must use every relocation type that can be compared, and C.
fn agrees_with_ld(target: &str, assembly: &str) {
    let builder = Builder::gcc(target);
    let ld = builder.binutil("ld");
    let check = |object: Vec<u8>, every: usize| {
        let unit = builder.linker(&[builder.parse("in.o", object.clone())]).unit("f", &is_hole);
        let unit = unit.unwrap();
        for placement in Placement::all().step_by(every) {
            compare(&builder, &ld, &object, &unit, &placement);
        }
        unit
    };
    let used = relocation_types(&check(builder.build(&fixture(assembly), ""), 1));
    // ld takes an absolute symbol for Arm code, and would send a Thumb branch through a veneer.
    let flags = if builder.isa.name == "thumb" { "-DDEFINE_NEXT" } else { "" };
    let stencil = fixture("stencil.c");
    check(builder.build(&stencil, flags), 1);
    check(builder.build(&stencil, &format!("{flags} -O0")), 5);
    check(Builder::new(target, "clang").build(&stencil, flags), 5);

    // ld puts its table of slots elsewhere, so types that depend on it are tested by running them.
    let uses_table =
        |name: &str| ["GOT", "GPREL", "PLTOFF", "BASE_PREL"].iter().any(|it| name.contains(it));
    let comparable = builder.isa.relocations.iter().filter(|it| {
        it.field.is_some() && it.formula.target == Target::Symbol && !uses_table(it.name)
    });
    let untested = comparable.map(|it| it.name).filter(|name| !used.contains(name)).collect_vec();
    assert!(untested.is_empty(), "{assembly} does not use {untested:?}");
}

#[test]
fn risc_v_padding_is_trimmed_as_ld_does() {
    for (target, toolchain) in
        ["riscv32", "riscv64"].into_iter().cartesian_product(["gcc", "clang"])
    {
        let builder = Builder::new(target, toolchain);
        let object = builder.build(&fixture("riscv_padding.S"), "");
        let unit = builder.linker(&[builder.parse("in.o", object.clone())]).unit("f", &is_hole);
        let (unit, ld) = (unit.unwrap(), builder.binutil("ld"));
        assert!(relocation_types(&unit).contains("R_RISCV_ALIGN"));
        let last = unit.root().object.symbols.iter().find(|it| it.name == "last");
        assert_eq!(unit.extent, 0..last.unwrap().value + 2);
        Placement::all().for_each(|placement| compare(&builder, &ld, &object, &unit, &placement));
    }
}

macro_rules! targets {
    ($($target:ident: $assembly:literal,)*) => {
        $(#[test]
        fn $target() {
            agrees_with_ld(stringify!($target), $assembly);
        })*
    };
}

targets! {
    arm64: "aarch64.S",
    armv7: "arm.S",
    armv7thumb: "arm.S",
    riscv32: "riscv.S",
    riscv64: "riscv.S",
    x86: "x86.S",
    x86_64: "x86_64.S",
    sparc64: "sparc.S",
    mips: "mips.S",
    s390x: "s390x.S",
}

fn relocation_types(unit: &Unit) -> BTreeSet<&'static str> {
    let sites = unit.parts.iter().flat_map(|part| &part.section().sites);
    sites.filter_map(|site| Some(site.relocation?.name)).collect()
}
