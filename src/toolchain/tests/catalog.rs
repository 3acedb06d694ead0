//! Selecting pairs, and users' own entries.

use super::sandbox::{catalog, here, hide_the_machine, isolated, script, toolset, write};
use crate::testing::{assert_mentions, strings};
use crate::toolchain::Catalog;

fn select(catalog: &Catalog, targets: &[&str], toolchains: &[&str]) -> anyhow::Result<Vec<String>> {
    let pairs = catalog.select(&strings(targets), &strings(toolchains))?;
    Ok(pairs.iter().map(|pair| format!("{}::{}", pair.target.name, pair.toolchain.name)).collect())
}

#[test]
fn only_tricore_falls_back_and_only_by_default() {
    isolated(|| {
        hide_the_machine();
        let built_in = catalog("").unwrap();
        let default = select(&built_in, &[], &[]).unwrap();
        assert_eq!(default.len(), 12);
        assert_eq!(
            Vec::from_iter(default.iter().filter(|pair| !pair.ends_with("::gcc"))),
            ["tricore::clang"]
        );
        assert_mentions(
            toolset(&built_in, "tricore", "gcc", true).err().unwrap(),
            &["tricore-elf-gcc", "PATH"],
        );

        let misplaced = catalog("toolchains: {gcc: {overrides: {tricore: {program: /no/gcc}}}}");
        assert_eq!(select(&misplaced.unwrap(), &["tricore"], &[]).unwrap(), ["tricore::gcc"]);

        script("bin/tricore-elf-gcc", "");
        assert_eq!(select(&built_in, &["tricore"], &[]).unwrap(), ["tricore::gcc"]);
        let pairs =
            built_in.select(&strings(&["tricore"]), &strings(&["gcc", "clang-22"])).unwrap();
        assert_mentions(pairs[0].description(), &["tricore-elf-gcc"]);
        assert_mentions(pairs[1].description(), &["own back end"]);
        assert!(!pairs[0].is_installable() && pairs[1].is_installable());
    });
}

#[test]
fn unsupported_pair_is_an_error_only_when_both_are_named() {
    let catalog = Catalog::load(&[]).unwrap();
    assert_eq!(select(&catalog, &["all"], &["clang"]).unwrap().len(), catalog.targets().count());
    assert_eq!(select(&catalog, &[], &["gcc-11"]).unwrap().len(), 5);
    assert_eq!(select(&catalog, &["all"], &["gcc-11"]).unwrap().len(), 6);
    assert_eq!(select(&catalog, &["mips"], &["all"]).unwrap().len(), 10);
    assert_eq!(select(&catalog, &["tricore"], &["all"]).unwrap().len(), 7);
    let error = select(&catalog, &["arm64", "mips"], &["gcc-11"]).unwrap_err();
    assert_mentions(error, &["gcc-11", "`mips`", "s390x"]);
}

#[test]
fn names_are_checked_and_repeats_dropped() {
    let mut catalog = Catalog::load(&[]).unwrap();
    assert_eq!(select(&catalog, &["x86", "x86"], &["gcc", "gcc"]).unwrap(), ["x86::gcc"]);
    assert_mentions(select(&catalog, &["arm46"], &[]).unwrap_err(), &["`arm46`", "arm64, armv6"]);
    assert_mentions(select(&catalog, &[], &["icc"]).unwrap_err(), &["`icc`", "clang-22"]);
    assert_mentions(
        select(&catalog, &[], &["gcc", "gcc=/a/gcc"]).unwrap_err(),
        &["two toolchains"],
    );
    assert_mentions(select(&catalog, &[], &["a::b=/a/gcc"]).unwrap_err(), &["cannot name"]);
    assert_mentions(catalog.use_emulator("qemu-99").unwrap_err(), &["qemu-10", "folder"]);
}

#[test]
fn users_entries_state_only_what_differs() {
    isolated(|| {
        script("config/cc/arm-none-eabi-gcc", "");
        script("config/qemu/qemu-arm", "");
        let mut catalog = catalog(
            "targets: {a15: {like: armv7, runner: {machine: -cpu cortex-a15}}, x86: {core: false}}\n\
             toolchains: {mine: {like: gcc-11, program: 'cc/{triple}-gcc', targets: [a15], \
               overrides: {armv7: {libgcc: mine}}}}\n\
             emulators: {new: {folder: qemu}}",
        )
        .unwrap();
        assert_eq!(select(&catalog, &[], &["gcc"]).unwrap().len(), 11);
        catalog.use_emulator("new").unwrap();
        let toolset = toolset(&catalog, "a15", "mine", false).unwrap();
        assert_eq!(toolset.compiler.program.path, here("config/cc/arm-none-eabi-gcc"));
        assert!(toolset.compiler.target_flags().contains(&"-mfpu=neon-vfpv3".into()));
        assert_eq!(toolset.emulator.path, here("config/qemu/qemu-arm"));
        assert_eq!(toolset.target.runner.args, ["-cpu", "cortex-a15", "{agent}"]);
    });
}

#[test]
fn new_flags_drop_the_default_flags_that_went_with_the_old() {
    isolated(|| {
        let catalog = catalog(
            "targets: {x87: {like: x86, flags: -march=i686}, same: {like: x86}}\n\
             toolchains: {mine: {like: gcc, flags: -ffreestanding}, small: {like: gcc, base_flags: -Os}}",
        )
        .unwrap();
        let has = |target, toolchain| {
            let pairs = catalog.select(&strings(&[target]), &strings(&[toolchain])).unwrap();
            ["-mfpmath=sse", "-fno-pic"]
                .map(|it| pairs[0].recipe().default_flags.contains(&it.into()))
        };
        assert_eq!(has("same", "small"), [true, true]);
        assert_eq!(has("x87", "gcc"), [false, true]);
        assert_eq!(has("x86", "mine"), [true, false]);
    });
}

#[test]
fn compiler_and_emulator_can_be_given_by_path_alone() {
    isolated(|| {
        script("llvm/clang", "");
        script("bin/x86_64-linux-gnu-gcc", "");
        script("qemu/qemu-x86_64", "echo QEMU 11");
        let mut catalog = catalog("").unwrap();
        catalog.use_emulator("qemu").unwrap();
        let found = toolset(&catalog, "x86_64", "trunk=llvm/clang", false).unwrap();
        assert_eq!(
            (found.compiler.name(), found.emulator.version().unwrap().as_str()),
            ("trunk", "QEMU 11")
        );
        assert_eq!(found.compiler.target_flags()[0], "--target=x86_64-linux-gnu");

        // A folder is never completed from PATH.
        catalog.use_emulator("llvm").unwrap();
        assert_mentions(
            toolset(&catalog, "x86_64", "gcc", true).err().unwrap(),
            &["llvm/qemu-x86_64"],
        );
    });
}

#[test]
fn bad_entries_name_the_file_and_the_cause() {
    isolated(|| {
        for (entries, cause) in [
            ("targets: {x86: {flag: -O2}}", "unknown field `flag`"),
            ("targets: {x86: {flags: 3}}", "one string or a list"),
            ("targets: {x86: {flags: \"'open\"}}", "unclosed quote"),
            ("targets: {x86: {}, x86: {}}", "duplicate"),
            ("targets: {new: {like: old}}", "unknown target `old`"),
            ("targets: {new: {isa: x86}}", "`convention` is missing"),
            ("targets: {x86: {isa: vax}}", "unknown isa `vax`"),
            ("targets: {x86: {fallback: icc}}", "unknown toolchain `icc`"),
            ("targets: {x86: {runner: {page: 0}}}", "power of two"),
            ("targets: {x86: {runner: {args: -v}}}", "{agent}"),
            (
                "targets: {tricore: {runner: {board: \
                 {ram: 0, backing: 1, usable: 1, agent: 0, mpu_regions: 7}}}}",
                "the guards take 8",
            ),
            ("targets: {../up: {like: x86}}", "cannot name a target"),
            ("toolchains: {new: {program: cc}}", "`family` is missing"),
            ("toolchains: {gcc: {targets: [vax]}}", "unknown target `vax`"),
            ("toolchains: {clang: {libgcc: icc}}", "unknown toolchain `icc`"),
            ("emulators: {new: {}}", "either `folder` or `release`"),
        ] {
            assert_mentions(catalog(entries).err().expect(entries), &["user.yaml", cause]);
        }
        for (text, cause) in [("format: 2\nboards: {}", "newer"), ("targets: {}", "format: 1")] {
            write("other.yaml", text);
            assert_mentions(Catalog::load(&["other.yaml".into()]).err().unwrap(), &[cause]);
        }
    });
}

#[test]
fn the_manuals_example_loads() {
    isolated(|| {
        let manual = include_str!("../../../docs/configuration.md");
        let example =
            manual.split_once("```yaml\nformat: 1\n").unwrap().1.split_once("```").unwrap().0;
        let pairs = select(&catalog(example).unwrap(), &["all"], &["gcc-15"]).unwrap();
        assert_eq!(pairs, ["arm64::gcc-15", "cortex-a15::gcc-15"]);
    });
}

#[test]
fn each_compiler_has_its_own_companion_for_cxx() {
    let catalog = Catalog::load(&[]).unwrap();
    for (target, toolchain, expected) in [
        ("arm64", "gcc-14", "aarch64-linux-gnu-g++-14"),
        ("armv7thumb", "gcc-13", "arm-linux-gnueabihf-g++-13"),
        ("armv81mthumb", "gcc-14", "arm-none-eabi-gcc-14.2.1"),
        ("riscv32", "gcc", "riscv64-unknown-elf-gcc"),
        ("x86", "clang-17", "clang-17"),
    ] {
        let pairs = catalog.select(&strings(&[target]), &strings(&[toolchain])).unwrap();
        assert_eq!(pairs[0].recipe().cxx.as_ref().unwrap().program.name, expected);
    }
}
