//! Programs that the patcher linked must run: with libgcc, address slots and veneers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use itertools::Itertools;

use super::support::{Builder, CODE, DATA, fixture};
use crate::link::{Image, Library, Linker, Object};

/// Links `_start` to lie `base` higher than usual, runs it, and returns its exit status.
fn execute(builder: &Builder, objects: Vec<Arc<Object>>, base: u64) -> Option<i32> {
    let libgcc = builder.toolset.compiler.libgcc().unwrap().unwrap();
    let libgcc = Library::open(libgcc, builder.isa).unwrap();
    libgcc.check_compatible(&objects[0]).unwrap();
    let linker = Linker::new(builder.isa, objects.clone(), vec![libgcc.into()]).unwrap();
    let mut image = Image::new(
        builder.isa,
        base + CODE.start..base + CODE.end,
        base + DATA.start..base + DATA.end,
    );
    let entry = image.load(&linker.unit("_start", &|_| false).unwrap(), &|_| 0).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program");
    fs::write(&path, image.executable(entry, &objects[0])).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    let arguments = builder.toolset.target.runner.args.iter();
    let arguments = arguments.map(|it| it.replace("{agent}", path.to_str().unwrap()));
    builder.toolset.emulator.command().current_dir(&folder).args(arguments).status().unwrap().code()
}

fn object(builder: &Builder, name: &str, flags: &str) -> Arc<Object> {
    builder.parse(name, builder.build(&fixture(name), flags))
}

/// What `program.c` returns when all its checks hold. Otherwise it returns a line number.
const SUCCESS: Option<i32> = Some(200);

fn runs(target: &str, special: &[&str]) {
    for toolchain in ["gcc", "clang"] {
        let builder = Builder::new(target, toolchain);
        let start = object(&builder, "start.c", "");
        for flags in ["-O3", "-O0 -fcommon -g"].iter().chain(special) {
            let objects = vec![start.clone(), object(&builder, "program.c", flags)];
            assert_eq!(execute(&builder, objects, 0), SUCCESS, "{toolchain} {flags}");
        }
    }
}

#[test]
fn tables_of_slots_work_above_4_gib() {
    let targets = ["arm64", "riscv64", "x86_64", "sparc64", "s390x"];
    for (target, toolchain) in targets.into_iter().cartesian_product(["gcc", "clang"]) {
        let builder = Builder::new(target, toolchain);
        for flags in ["-fpic", "-fPIC"] {
            let objects = ["start.c", "program.c"].map(|name| object(&builder, name, flags));
            let status = execute(&builder, objects.into(), 0x12_9000_0000);
            assert_eq!(status, SUCCESS, "{target} {toolchain} {flags}");
        }
    }
}

macro_rules! targets {
    ($($target:ident: $flags:expr,)*) => {
        $(#[test]
        fn $target() {
            runs(stringify!($target), &$flags);
        })*
    };
}

targets! {
    arm64: ["-fPIC", "-mcmodel=large", "-fPIC -mcmodel=tiny"],
    armv6: ["-fPIC"],
    armv7: ["-Os -mlong-calls"],
    armv7thumb: ["-fPIC"],
    riscv32: ["-fPIC", "-Os -mcmodel=medlow -msave-restore -falign-functions=16"],
    riscv64: ["-fPIC"],
    x86: ["-fPIC", "-fno-plt"],
    x86_64: ["-fPIC -fno-plt", "-mcmodel=large", "-fPIC -mcmodel=large"],
    sparc64: ["-fPIC", "-mcmodel=medany", "-mcmodel=medmid"],
    mips: ["-Os"],
    s390x: ["-fPIC"],
}

#[test]
fn every_kind_of_branch_changes_between_arm_and_thumb() {
    let builder = Builder::gcc("armv7");
    let objects = ["start.c", "interworking.S"].map(|name| object(&builder, name, ""));
    assert_eq!(execute(&builder, objects.into(), 0), Some(0b111_1111));
}
