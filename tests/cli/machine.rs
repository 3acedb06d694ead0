//! Trouble that is not the code's: disks, pipes, signals and emulators.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::common::{Folder, Outcome};
use crate::support::*;

/// What /proc/PID/stat says.
#[derive(Debug, PartialEq)]
struct Process {
    id: i32,
    name: String,
    parent: u32,
    ticks: u64,
}

impl Process {
    fn children(parent: &Child) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir("/proc").unwrap();
        let ids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        ids.filter_map(Self::find).filter(|it| it.parent == parent.id())
    }

    /// `None` once it has ended.
    fn find(id: i32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.split(' ').collect();
        let number = |index: usize| fields[index].parse::<u64>().unwrap();
        let (parent, ticks) = (number(1) as u32, number(11) + number(12));
        (fields[0] != "Z").then(|| Self { id, name: name.into(), parent, ticks })
    }
}

/// A run whose last emulator is in a call that never ends, while two others are idle.
struct Stuck {
    run: Child,
    busy: Process,
    idle: Vec<Process>,
}

impl Stuck {
    fn start(folder: &Folder) -> Self {
        let hang = "\n#ifdef __aarch64__\nfor (;;) __asm__(\"\");\n#endif\nreturn sum";
        folder.write("hang.c", SUM.replace("return sum", hang));
        let mut command = folder.command(
            "run --target x86,armv7mthumb,arm64 --source hang.c --cases 9 -j 1 --timeout 2 --out out",
        );
        let heed_interrupts = || {
            // SAFETY: it installs no handler. A shell's background job starts with SIGINT ignored.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` is async-signal-safe.
        unsafe { command.pre_exec(heed_interrupts) };
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let busy = busy_emulator(&mut run);
        let idle = Process::children(&run).filter(|it| it.id != busy.id).collect();
        Self { run, busy, idle }
    }
}

/// Waits until the emulator of arm64 is well past its start.
fn busy_emulator(run: &mut Child) -> Process {
    let busy = eventually(|| {
        assert_eq!(run.try_wait().unwrap(), None);
        Process::children(run).find(|it| it.name == "qemu-aarch64" && it.ticks > 5)
    });
    busy.unwrap()
}

impl Drop for Stuck {
    fn drop(&mut self) {
        let _ = self.run.kill();
        let _ = self.run.wait();
    }
}

/// Long enough for tools to be installed meanwhile.
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    (0..15_000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(20));
        look()
    })
}

fn signal(id: i32, signal: i32) {
    // SAFETY: it takes no pointer.
    assert_eq!(unsafe { libc::kill(id, signal) }, 0);
}

#[test]
fn idle_emulators_use_no_cpu_and_none_outlives_a_signal() {
    let folder = Folder::new();
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        folder.write("out/report.json", r#"{"format":1,"stencilcheck":"0.1.0"}"#);
        let mut stuck = Stuck::start(&folder);
        eventually(|| Process::find(stuck.busy.id).filter(|it| it.ticks > stuck.busy.ticks + 10));
        assert_eq!(stuck.idle.len(), 2, "{:?}", stuck.idle);
        assert!(stuck.idle.iter().all(|it| Process::find(it.id).as_ref() == Some(it)));

        signal(stuck.run.id() as i32, number);
        assert!(!stuck.run.wait().unwrap().success());
        let emulators = || stuck.idle.iter().chain([&stuck.busy]);
        let gone =
            eventually(|| emulators().all(|it| Process::find(it.id).is_none()).then_some(()));
        assert!(gone.is_some() && !folder.path("out/report.json").exists());
    }
}

#[test]
fn killing_an_emulator_does_not_turn_a_hang_into_a_pass() {
    let folder = Folder::new();
    let mut stuck = Stuck::start(&folder);
    stuck.idle.iter().chain([&stuck.busy]).for_each(|it| signal(it.id, libc::SIGKILL));
    assert_eq!(stuck.run.wait().unwrap().code(), Some(1));
    let (hang, pass) = ("aux_arr_sum_int fail timeout", "aux_arr_sum_int pass");
    assert_eq!(verdicts(&folder, "out"), [hang, pass, pass]);
}

#[test]
fn killing_an_emulator_neither_blames_the_code_nor_loses_an_input() {
    let folder = routines();
    let line = "run --target arm64 --source sum.c --cases 1000000 -j 1 --out out";
    let mut run = folder.command(line).stdout(Stdio::null()).spawn().unwrap();
    signal(busy_emulator(&mut run).id, libc::SIGKILL);
    assert!(run.wait().unwrap().success(), "{:?}", folder.trials("out")[0]["failure"]);
    assert!(folder.trials("out")[0]["inputs"].as_u64() >= Some(1_000_000));
}

#[test]
fn an_emulator_that_runs_nothing_is_a_set_up_error() {
    let folder = routines();
    for (target, program) in [("arm64", "qemu-aarch64"), ("armv7mthumb", "qemu-system-arm")] {
        let program = format!("fake/{program}");
        folder.write(&program, "#!/bin/sh\necho 'qemu version 7.2.0'\n");
        fs::set_permissions(folder.path(&program), fs::Permissions::from_mode(0o755)).unwrap();
        let outcome = folder.run(&format!("run --target {target} --source sum.c --emulator fake"));
        outcome.exits(2).says("cannot start").says(&program);
    }
}

#[test]
fn a_reader_that_left_changes_no_status_but_lost_output_does() {
    let folder = routines();
    for (line, code) in [
        ("list", 0),
        ("run --target arm64 --source wrong.c --seed random", 1),
        ("run --target nowhere", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(line);
        Outcome::of(command.stdout(writer.try_clone().unwrap()).stderr(writer)).exits(code);
    }
    let full = File::options().write(true).open("/dev/full").unwrap();
    Outcome::of(folder.command("list").stdout(full)).exits(2).says("standard output");
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let folder = routines();
    folder
        .run("run --target arm64 --out sum.c/out")
        .exits(2)
        .says("cannot write")
        .says("sum.c/out");
    let mut command = with_empty_cache(&folder, "run --target arm64 --source sum.c");
    folder.write("cache/objects", "a file in the folder's place");
    Outcome::of(&mut command).exits(2).says("cache/objects");
}

#[test]
fn runs_that_share_an_empty_cache_agree() {
    let folder = routines();
    let runs = [("sum", 0), ("wrong", 1), ("sum", 0), ("wrong", 1)].map(|(name, code)| {
        (with_empty_cache(&folder, &format!("run --target arm64 --source {name}.c")), code)
    });
    std::thread::scope(|scope| {
        for (mut command, code) in runs {
            scope.spawn(move || {
                for _cold_then_warm in 0..2 {
                    Outcome::of(&mut command).exits(code);
                }
            });
        }
    });
}

/// The cache holds the installed tools, and nothing else.
fn with_empty_cache(folder: &Folder, line: &str) -> std::process::Command {
    if fs::create_dir(folder.path("cache")).is_ok() {
        let doctor = folder.run("doctor --target arm64");
        let cache = doctor.exits(0).text.lines().find_map(|line| line.strip_prefix("Cache: "));
        let tools = std::path::Path::new(cache.unwrap()).join("tools");
        if tools.exists() {
            symlink(tools, folder.path("cache/tools")).unwrap();
        }
    }
    let mut command = folder.command(line);
    command.env("STENCILCHECK_CACHE", folder.path("cache"));
    command
}
