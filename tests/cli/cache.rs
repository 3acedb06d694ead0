//! `cache`, and the limit on its size. Each test has a cache of its own.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::common::{Folder, Outcome};
use crate::support::*;

fn command(folder: &Folder, line: &str) -> Command {
    let mut command = folder.command(line);
    command.env("STENCILCHECK_CACHE", folder.path("cache"));
    command
}

/// Writes 100 KiB, and dates `item`, which is that file or a folder above it.
fn stock(folder: &Folder, item: &str, file: &str, days_ago: u64) {
    folder.write(&format!("cache/{item}{file}"), [1; 100 << 10]);
    let time = SystemTime::now() - Duration::from_secs(days_ago * 86400);
    File::open(folder.path("cache").join(item)).unwrap().set_modified(time).unwrap();
}

fn has(folder: &Folder, item: &str) -> bool {
    folder.path("cache").join(item).exists()
}

fn object(number: u64) -> String {
    format!("objects/{number:032x}")
}

#[test]
fn clearing_removes_only_what_is_ours() {
    let folder = Folder::new();
    let run = |line| Outcome::of(&mut command(&folder, line));
    run("cache clear").exits(0).says("Removed 0 B");
    assert!(!has(&folder, ""));

    let foreign = ["data/results.csv", "objects/mine.o", "tools/mine/2-notes", "notes.txt"];
    foreign.iter().for_each(|file| stock(&folder, file, "", 1));
    stock(&folder, &object(1), "", 1);
    stock(&folder, "tools/default/1", "/usr/bin/cc", 1);
    stock(&folder, "../other/1", "/usr/bin/cc", 1);
    std::os::unix::fs::symlink("../../other", folder.path("cache/tools/lent")).unwrap();
    run("cache").exits(0).says("objects    100.00 KiB").says("under 1.00 GiB");
    run("cache clear --keep-tools").exits(0).says("Removed 100.00 KiB");
    assert!(!has(&folder, &object(1)) && has(&folder, "tools/default/1"));
    run("cache clear").exits(0);
    assert!(!has(&folder, "tools/default/1") && has(&folder, "tools/lent/1"));
    assert!(foreign.iter().all(|file| has(&folder, file)));
}

#[test]
fn a_running_process_keeps_its_tools() {
    let folder = Folder::new();
    let program = "cache/tools/default/1/usr/bin/mock-cc";
    folder.write(program, "#!/bin/sh\n[ \"$1\" = --version ] && /bin/cat pipe\nexit 1\n");
    fs::set_permissions(folder.path(program), fs::Permissions::from_mode(0o755)).unwrap();
    // Which of the two has the emulator depends on the machine's release of Debian.
    for prefix in ["tools/default/1", "tools/bookworm/1"] {
        stock(&folder, prefix, "/usr/bin/qemu-aarch64", 9);
    }
    stock(&folder, "tools/default/2", "/usr/bin/other", 9);
    Outcome::of(Command::new("mkfifo").arg(folder.path("pipe"))).exits(0);

    let mut doctor = folder.command("doctor --target arm64 --toolchain mine=mock-cc");
    let mut doctor = without_tools(&mut doctor, &folder).stderr(Stdio::null()).spawn().unwrap();
    // This waits for the compiler to start, which then waits for us.
    let mut pipe = File::create(folder.path("pipe")).unwrap();
    let cleared = Outcome::of(&mut command(&folder, "cache clear"));
    pipe.write_all(b"done").unwrap();
    drop(pipe);
    doctor.wait().unwrap();
    cleared.exits(0).says("a running process");
    assert!(has(&folder, "tools/default/1") && !has(&folder, "tools/default/2"));

    Outcome::of(&mut command(&folder, "cache clear")).exits(0);
    assert!(!has(&folder, "tools/default/1"));
}

#[test]
fn a_run_evicts_what_was_unused_for_longest() {
    let folder = routines();
    (1..=20).for_each(|days| stock(&folder, &object(days), "", days));
    let shared = folder.run("cache");
    let shared = shared.exits(0).text.lines().find_map(|line| line.strip_prefix("Cache: "));
    std::os::unix::fs::symlink(format!("{}/tools", shared.unwrap()), folder.path("cache/tools"))
        .unwrap();
    let run = |limit| {
        let mut command = command(&folder, "run --target arm64 --cases 5 --source sum.c");
        Outcome::of(command.env("STENCILCHECK_CACHE_LIMIT", limit))
    };
    run("lots").exits(2).says("STENCILCHECK_CACHE_LIMIT").says("MiB");
    run("0.5").exits(0);
    let kept = Vec::from_iter((1..=20).filter(|&days| has(&folder, &object(days))));
    assert!(kept == [1, 2, 3] || kept == [1, 2, 3, 4], "{kept:?}");

    // What the run itself needs stays, however low the limit.
    folder.write("sum.c", format!("{SUM}\n"));
    run("0").exits(0);
    assert!(!has(&folder, &object(1)));
}
