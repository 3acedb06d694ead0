//! An emulator without the tracer's plugin: by its nature, or by a fault.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::common::Folder;
use crate::support::SUM;

/// A folder with a script in place of an emulator, which does `first` before it starts the real one.
fn with_wrapper(target: &str, first: &str) -> Folder {
    let (folder, real) = (Folder::new(), stencilcheck::test_tools::emulator(target));
    let quote =
        |text: &std::ffi::OsStr| shlex::try_quote(text.to_str().unwrap()).unwrap().into_owned();
    let variables =
        real.get_envs().filter_map(|(name, value)| Some((name.display(), quote(value?))));
    let variables: String =
        variables.map(|(name, value)| format!("export {name}={value}\n")).collect();
    let script =
        format!("#!/bin/sh\n{first}\n{variables}exec {} \"$@\"\n", quote(real.get_program()));
    let path = format!("qemu/{}", Path::new(real.get_program()).file_name().unwrap().display());
    folder.write(&path, script).write("sum.c", SUM);
    std::fs::set_permissions(folder.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn a_plugin_that_is_lost_or_damaged_is_never_a_pass() {
    let loses = r#"if [ "$1" = -plugin ]; then shift 2; fi"#;
    let damages = r#"if [ "$3" != --version ]; then shift 2; set -- -plugin "file=$0" "$@"; fi"#;
    for first in [loses, &format!(r#"if [ "$1" = -plugin ]; then {damages}; fi"#)] {
        let folder = with_wrapper("arm64", first);
        folder.run("run --target arm64 --source sum.c --emulator ./qemu").exits(2).says("plugin");
    }
}

#[test]
fn a_board_that_cannot_load_plugins_runs_with_the_other_checks() {
    let refuses = r#"if [ "$1" = -plugin ]; then echo "no plugin support" >&2; exit 1; fi"#;
    let folder = with_wrapper("armv7mthumb", refuses);
    folder
        .run("run --target armv7mthumb --source sum.c --emulator ./qemu --cases 1100 --out out")
        .exits(0);
    let checks = folder.report("out")["builds"][0]["checks"].to_string();
    assert!(checks.contains("guards") && !checks.contains("accesses"), "{checks}");
}
