//! Runs a test in a process of its own, with its own directory, cache, `PATH` and apt sources.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::testing::strings;
use crate::toolchain::{Catalog, Missing, Tools, Toolset};

const INSIDE: &str = "STENCILCHECK_TEST_SANDBOX";

/// Inside, `bin/` leads `PATH` and holds `real-gcc`, which builds for x86_64, and a mock emulator.
pub fn isolated(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let folder = tempfile::Builder::new().prefix("sand box").tempdir().unwrap();
    let root = folder.path();
    let gcc = crate::test_tools::program("x86_64-linux-gnu-gcc", "gcc-x86-64-linux-gnu");
    let settings = gcc
        .get_envs()
        .map(|(name, value)| format!("{}={}", name.display(), value.unwrap().display()));
    let words: Vec<_> = settings.chain([gcc.get_program().display().to_string()]).collect();
    let line = shlex::try_join(words.iter().map(String::as_str)).unwrap();
    script(root.join("bin/real-gcc"), &format!("exec env {line} \"$@\""));
    script(root.join("bin/qemu-x86_64"), "echo mock emulator");
    let (sources, nowhere) = (root.join("sources.list"), root.join("nowhere"));
    let apt = format!("Dir::Etc::sourcelist {sources:?}; Dir::Etc::sourceparts {nowhere:?};\n");
    write(root.join("apt.conf"), &apt);

    let name = std::thread::current().name().unwrap().to_owned();
    let output = duct::cmd!(std::env::current_exe().unwrap(), "--exact", name)
        .dir(root)
        .env(INSIDE, "1")
        .env("STENCILCHECK_CACHE", root.join("cache"))
        .env("APT_CONFIG", root.join("apt.conf"))
        .env("PATH", format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap()))
        .stderr_to_stdout()
        .unchecked()
        .read()
        .unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}

/// Leaves only `bin/` on `PATH`.
pub fn hide_the_machine() {
    set_variable("PATH", here("bin"));
}

pub fn set_variable(name: &str, value: impl AsRef<OsStr>) {
    assert!(std::env::var_os(INSIDE).is_some());
    // SAFETY: the sandbox's process runs this one test, and nothing else reads the environment.
    unsafe { std::env::set_var(name, value) };
}

pub fn here(path: &str) -> PathBuf {
    std::path::absolute(path).unwrap()
}

pub fn write(path: impl AsRef<Path>, text: &str) {
    let path = std::path::absolute(path).unwrap();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

pub fn script(path: impl AsRef<Path>, body: &str) {
    write(&path, &format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// The built-in catalog and a user's file.
pub fn catalog(entries: &str) -> Result<Catalog> {
    write("config/user.yaml", &format!("format: 1\n{entries}"));
    Catalog::load(&["config/user.yaml".into()])
}

pub fn toolset(
    catalog: &Catalog,
    target: &str,
    toolchain: &str,
    install: bool,
) -> Result<Toolset, Missing> {
    let pairs = catalog.select(&strings(&[target]), &strings(&[toolchain])).unwrap();
    Tools::new(install).provide(&pairs).unwrap().remove(0)
}
