//! A saved input runs again: elsewhere, on other code, as a regression and under a debugger.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use itertools::Itertools;
use stencilcheck::test_tools::{compile, program};

use crate::common::{Folder, Outcome};
use crate::run::run;

const SAVED: &str = "out/failures/arm64-gcc-aux_arr_sum_float.yaml";
const FORMAT_1: &str = include_str!("format-1.yaml");
const SUITE: &str = "format: 1\nsources: [../sum.c]\nbuilt_in_cases: [sum_float]\n";

/// A sum that, with WRONG defined, does something more at three elements.
fn sum(wrong: &str) -> String {
    format!(
        "float aux_arr_sum_float(const float *a, int n) {{
            float sum = 0;
            for (int i = 0; i < n; i++) sum += a[i];
        #ifdef WRONG
            if (n == 3) {{ {wrong}; }}
        #endif
            return sum;
        }}"
    )
}

/// A folder in which a run has just failed.
fn failed(wrong: &str, options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("sum.c", sum(wrong)).write("include/wrong.h", "#define WRONG");
    folder.write("include/flags.h", "#include <wrong.h>");
    let flags = "--cflag=-I --cflag=include --cflag=-includeinclude/flags.h";
    let verdicts = run(&folder, &format!("--source sum.c {flags} {options}"));
    assert!(verdicts.iter().all(|verdict| verdict.kind != "pass"));
    folder
}

#[test]
fn the_printed_command_fails_until_the_code_is_fixed() {
    let folder = failed("sum += 1", "--target arm64");
    let message = folder.trials("out")[0]["failure"]["message"].as_str().unwrap().to_string();
    let command = message.split_once("  replay    ").unwrap().1;
    let paste = || {
        let mut shell = std::process::Command::new("sh");
        Outcome::of(shell.args(["-c", command]).current_dir(folder.path("")))
    };
    paste().exits(1).says("[value]").says(message.split_once("  found ").unwrap().0);
    folder.write("sum.c", sum(""));
    paste().exits(0).says("pass arm64::gcc::aux_arr_sum_float");
}

#[test]
fn it_runs_from_anywhere_on_other_code_and_other_targets() {
    let (folder, elsewhere) = (failed("sum += 1", "--target arm64"), Folder::new());
    let replay = |options: &str| {
        Outcome::of(elsewhere.command(&format!("replay {options}")).arg(folder.path(SAVED)))
    };
    replay("").exits(1).says("n = 3").says(folder.path("sum.c").to_str().unwrap());
    replay("--target tricore,mips").exits(1).says("FAIL tricore::").says("FAIL mips::gcc::");

    elsewhere.write("fixed.c", sum("")).write("other.c", "int unrelated(void) { return 0; }");
    replay("--source fixed.c").exits(0).says("fixed.c");
    replay("--source other.c").exits(2).says("does not define aux_arr_sum_float");

    for (flag, code) in [("-DWRONG", 1), ("-DRIGHT", 0)] {
        elsewhere.write("sum.o", compile("arm64", &folder.path("sum.c"), &[flag]));
        replay("--object sum.o").exits(code).says("arm64::prebuilt::");
    }
}

#[test]
fn a_fallback_toolchain_stays_with_its_target() {
    let folder = failed("sum += 1", "--target tricore");
    let file = folder.trials("out")[0]["failure"]["replay"].as_str().unwrap().to_string();
    folder.run(&format!("replay out/{file} --target arm64")).exits(1).says("FAIL arm64::gcc::");
}

/// A folder with all that format-1.yaml names.
fn with_format_1(wrong: &str) -> Folder {
    let folder = Folder::new();
    folder.write("sum.c", sum(wrong)).write("suite/suite.yaml", SUITE);
    folder.write("tools.yaml", "format: 1").write("saved.yaml", FORMAT_1);
    folder
}

#[test]
fn format_1_stays_readable_however_it_is_stored() {
    let folder = with_format_1("static int calls; sum += ++calls == 2");
    let clean = folder.run("replay saved.yaml");
    clean.exits(1).says("0.1").says("-0.0").says("3.0").says("depends on earlier calls");
    folder.write("saved.yaml", format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")));
    assert_eq!(folder.run("replay saved.yaml").text, clean.text);
}

#[test]
fn a_damaged_file_is_refused_with_its_name_and_the_cause() {
    let folder = with_format_1("");
    for (from, to, words) in [
        ("format: 1\n", "format: 2\n", "upgrade stencilcheck"),
        ("times: 2", "times: 0", "`times` must be"),
        ("times: 2", "timse: 2", "unknown field `timse`"),
        ("times: 2", "times: 2\ntimes: 3", "duplicate"),
        ("timeout: 2.0", "timeout: -1", "`timeout`: expected from 0.05"),
        ("n: 3", "n: 4", "3 elements where the sizes call for 4"),
        ("n: 3", "n: 99999999999", "outside 0..1048576"),
        ("0.1 ", "zero ", "zero"),
        ("aux_arr_sum_float", "aux_arr_sun_float", "no case for `aux_arr_sun_float`"),
        ("target: arm64", "target: vax", "vax"),
        ("[sum.c]", "[gone.c]", "gone.c does not exist"),
        (&FORMAT_1[FORMAT_1.find("  input:").unwrap()..], "", "missing field `input`"),
    ] {
        folder.write("saved.yaml", FORMAT_1.replacen(from, to, 1));
        folder.run("replay saved.yaml").exits(2).says("saved.yaml").says(words);
    }
    let by_zero = "{symbol: mod_int_int, input: {operands: {a: '1', b: '0'}}}";
    folder.write("saved.yaml", format!("format: 1\nsteps: [{by_zero}]"));
    folder.run("replay saved.yaml").exits(2).says("saved.yaml").says("outside the contract");
}

#[test]
fn a_regression_runs_first_on_every_target() {
    // No generated input would meet this value.
    let folder = with_format_1("sum += a[0] == 0.1f && a[2] == 3");
    let arguments = "--suite suite --source sum.c --target arm64,tricore,s390x --cases 50";
    let outcomes = |flag: &str| run(&folder, &format!("{arguments} --cflag=-D{flag}"));
    let counts = |flag| {
        let count = |trial: &serde_json::Value, key| trial[key].as_u64().unwrap_or(0);
        let verdicts = outcomes(flag);
        verdicts
            .iter()
            .map(|it| count(&it.trial, "inputs") - count(&it.trial, "searched"))
            .join(" ")
    };
    assert_eq!(counts("WRONG"), "50 50 50");
    folder.write("suite/cases/regressions/tenth.yaml", FORMAT_1);
    for verdict in outcomes("WRONG") {
        verdict.must_be("value", "regressions/tenth.yaml");
        assert_eq!(verdict.trial["inputs"], 1);
    }
    assert_eq!(counts("RIGHT"), "51 51 51");
    folder.write("suite/cases/regressions/tenth.yaml", "format: 1\nsteps: []");
    folder.run(&format!("run {arguments}")).exits(2).says("tenth.yaml");
}

/// The inodes of the TCP and UDP sockets that the children of a process hold.
fn network_sockets(parent: u32) -> Vec<String> {
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let entries = |path: String| std::fs::read_dir(path).into_iter().flatten().flatten();
    let is_child = |process: &std::fs::DirEntry| {
        read(format!("{}/status", process.path().display())).contains(&format!("PPid:\t{parent}\n"))
    };
    let files = entries("/proc".into()).filter(is_child);
    let files = files.flat_map(|process| entries(format!("{}/fd", process.path().display())));
    let links = files.filter_map(|file| file.path().read_link().ok());
    let inode = |link: &str| Some(link.strip_prefix("socket:[")?.trim_end_matches(']').to_string());
    let sockets = links.filter_map(|link| inode(link.to_str()?)).collect_vec();
    assert!(!sockets.is_empty(), "the emulator has no socket at all");
    let tables = ["tcp", "tcp6", "udp", "udp6"].map(|name| read(format!("/proc/net/{name}")));
    let tables = tables.concat();
    let inodes = tables.lines().filter_map(|line| line.split_whitespace().nth(9));
    inodes.filter(|inode| sockets.iter().any(|it| it == inode)).map(Into::into).collect()
}

#[test]
fn gdb_stops_at_the_entry_and_nothing_listens_on_the_network() {
    for (wrong, target, register) in [
        ("static int calls; if (++calls == 5) sum = 1e30f", "arm64", "w1"),
        ("sum += 1", "armv7mthumb", "r1"),
        ("for (;;)", "x86_64", "esi"),
    ] {
        let folder = failed(wrong, &format!("--target {target} --timeout 0.1"));
        let line = format!("replay {} --gdb", SAVED.replace("arm64", target));
        let mut replay = folder.command(&line).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(replay.stdout.take().unwrap()).lines().map(Result::unwrap);
        let command = lines.find(|line| line.contains("gdb-multiarch -x")).expect(target);
        let script = std::path::PathBuf::from(shlex::split(&command).unwrap().remove(2));
        while !script.with_file_name("socket").exists() {
            assert!(replay.try_wait().unwrap().is_none(), "{target}: replay ended early");
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let on_the_network = network_sockets(replay.id());

        let mut session = program("gdb-multiarch", "gdb-multiarch");
        session.args(["-nx", "-batch", "-x"]).arg(&script);
        for command in ["info symbol $pc", &format!("print ${register}"), "kill"] {
            session.args(["-ex", command]);
        }
        let session = Outcome::of(&mut session);
        if !session.text.contains("killed") {
            replay.kill().unwrap();
        }
        let status = replay.wait().unwrap();
        session.says("\naux_arr_sum_float in section .text\n$1 = 3\n");
        assert_eq!((status.code(), on_the_network), (Some(1), vec![]), "{target}");
        assert!(!script.exists());
    }
}
