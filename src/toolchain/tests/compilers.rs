//! The built-in entries, with the real compilers.

use object::{Object, ObjectSymbol};

use crate::kind::{Fault, Kind};
use crate::testing::{assert_mentions, source, strings, toolsets};
use crate::toolchain::{Catalog, Toolset};

fn compile(toolset: &Toolset, name: &str, text: &str, flags: &[&str]) -> Result<Vec<u8>, Fault> {
    toolset
        .compiler
        .compile(&source(name, text), &toolset.compiler.flags(None, &strings(flags)))
        .unwrap()
}

#[test]
fn every_target_builds_plain_code_without_a_c_library() {
    let text = "#include <limits.h>\n#include <stdint.h>\n\
        extern int32_t hole; void fill(char *);\n\
        int32_t stencil(void) { char buffer[64]; fill(buffer); return hole & INT_MAX; }\n";
    for toolset in [toolsets(&["all"], &[]), toolsets(&["all"], &["clang"])].concat() {
        let pair = format!("{}::{}", toolset.target.name, toolset.compiler.name());
        let (file, flags) = (source("plain.c", text), strings(&["-O2", "-Wall", "-Werror"]));
        let replaced = toolset.compiler.flags(Some(&flags), &[]);
        toolset.compiler.compile(&file, &replaced).unwrap().expect(&pair);
        let bytes = toolset
            .compiler
            .compile(&file, &toolset.compiler.flags(None, &flags))
            .unwrap()
            .expect(&pair);
        let object = object::File::parse(&*bytes).unwrap();
        let machine = [bytes[18], bytes[19]];
        let machine = if object.is_little_endian() {
            u16::from_le_bytes(machine)
        } else {
            u16::from_be_bytes(machine)
        };
        assert_eq!(machine, toolset.target.isa.machine, "{pair}");
        assert_eq!(object.is_64(), toolset.target.isa.word == 8, "{pair}");

        // PIE and the stack protector would add symbols. Arm's unwind tables name their own.
        let undefined = object.symbols().filter(|symbol| symbol.is_undefined());
        let mut needed = Vec::from_iter(undefined.map(|symbol| symbol.name().unwrap()));
        needed.retain(|name| !name.is_empty() && !name.starts_with("__aeabi_unwind"));
        needed.sort();
        assert_eq!(needed, ["fill", "hole"], "{pair}");
        assert!(
            toolset.compiler.libgcc().unwrap().is_some() || toolset.target.name == "tricore",
            "{pair}"
        );
    }
}

#[test]
fn only_the_choice_of_cpu_and_abi_survives_a_suites_base_flags() {
    let cpu = "--target= -march= -mcpu= -mfpu= -msse2 -marm -mthumb";
    let abi = "-mabi= -mfloat-abi= -mcmodel= -mno-abicalls -G0";
    let without_effect_on_code = "-ffreestanding -fbuiltin -D_LIBC_LIMITS_H_ -fintegrated-as -nostdlibinc -Qunused-arguments --sysroot=";
    let allowed = [cpu, abi, without_effect_on_code].join(" ");
    for pair in Catalog::load(&[]).unwrap().select(&strings(&["all"]), &strings(&["all"])).unwrap()
    {
        // A back end of ours has needs of its own.
        for flag in pair.recipe().target_flags.iter().filter(|_| pair.recipe().back_end.is_none()) {
            let name = flag.split_inclusive('=').next().unwrap();
            let is_implied = (&*pair.target.name, name) == ("mips", "-fno-pie");
            assert!(
                is_implied || allowed.split(' ').any(|it| it == name),
                "{flag} on {}",
                pair.target.name
            );
        }
    }
}

#[test]
fn clang_borrows_the_libgcc_for_the_targets_flags() {
    let toolsets = toolsets(&["armv6", "armv7mthumb"], &["gcc", "clang"]);
    let archives =
        Vec::from_iter(toolsets.iter().map(|toolset| toolset.compiler.libgcc().unwrap().unwrap()));
    assert_eq!((&archives[0], &archives[2]), (&archives[1], &archives[3]));
    assert_mentions(archives[3].display(), &["thumb/v7e-m"]);
}

#[test]
fn clang_keeps_scalar_floats_off_neon_at_any_level() {
    let text = "void add(float *restrict a, float *b) { a[0] += b[0]; a[1] += b[1]; a[2] += b[2]; a[3] += b[3]; }";
    let toolset = toolsets(&["armv7"], &["clang"]).remove(0);
    let build = |flags| compile(&toolset, "adjacent.c", text, flags).unwrap();
    assert_eq!(build(&["-O3"]), build(&["-O3", "-fno-slp-vectorize"]));
    assert_ne!(build(&["-O3"]), build(&["-O3", "-fslp-vectorize"]));
    assert_eq!(toolset.compiler.flags(Some(&strings(&["-O3"])), &[]), ["-O3"]);
}

#[test]
fn tricore_back_end_assembles_and_its_refusals_are_compile_faults() {
    let toolset = toolsets(&["tricore"], &["clang"]).remove(0);
    let text = "#define NAME leave\n.text\n.globl NAME\nNAME:\n  ret\n";
    let bytes = compile(&toolset, "leave.S", text, &[]).unwrap();
    assert!(object::File::parse(&*bytes).unwrap().symbol_by_name("leave").is_some());

    let fault = compile(&toolset, "double.c", "double half(double x) { return x / 2; }", &["-O2"])
        .unwrap_err();
    assert_eq!(fault.kind, Kind::Compile);
    assert_mentions(fault, &["double.c", "half"]);
    let pairs = Catalog::load(&[]).unwrap().select(&strings(&["tricore"]), &strings(&["clang"]));
    assert!(pairs.unwrap()[0].unsupported_types().unwrap().types.contains(&"f64".into()));
}
