//! How long whole commands take, and how time and memory grow with workers and inputs.

mod common;

use std::path::Path;
use std::process::Command;

use common::{measure, stencilcheck};
use serde_json::Value;

const ONE_TRIAL: &str = "arm64::gcc::aux_arr_dot_float_float";
/// Copies of the default matrix that make a report of more than 10,000 trials.
const COPIES: usize = 6;

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = |name: &str| folder.path().join(name).display().to_string();
    measure(&mut stencilcheck(&["run", "--install", "--cases", "10", "--out", &path("small")]));

    println!("{:44}{:>8}{:>8}{:>8}", "median of 3", "wall s", "CPU s", "peak MB");
    row("list", || stencilcheck(&["list"]));
    row("one trial", || stencilcheck(&["run", ONE_TRIAL]));
    row("the array trials", || stencilcheck(&["run", "arr"]));
    row("the default matrix", || stencilcheck(&["run"]));
    row("the default matrix, empty build cache", || cold(&path("cache")));
    for (jobs, cases) in [("1", "1000000"), ("1", "10000000"), ("2", "10000000")] {
        let run = || stencilcheck(&["run", ONE_TRIAL, "--jobs", jobs, "--cases", cases]);
        row(&format!("one trial, --jobs {jobs} --cases {cases}"), run);
    }
    row("the array trials, --jobs 1", || stencilcheck(&["run", "arr", "--jobs", "1"]));

    for (files, each) in [(1, 500), (1, 5000), (500, 1), (5000, 1)] {
        let suite = path(&format!("audit-{files}-{each}"));
        write_stencils(Path::new(&suite), files, each).expect("a suite");
        let audit = || stencilcheck(&["audit", "--suite", &suite]);
        measure(&mut audit());
        row(&format!("audit {} functions, {each} in a file", files * each), audit);
    }

    let report = std::fs::read(path("small/report.json")).expect("the report");
    let report: Value = serde_json::from_slice(&report).expect("JSON");
    let parts: Vec<_> = (0..COPIES).map(|copy| path(&format!("copy-{copy}.json"))).collect();
    for (copy, part) in parts.iter().enumerate() {
        let copy = with_toolchain(report.clone(), &format!("copy-{copy}"));
        std::fs::write(part, copy.to_string()).expect("a copy of the report");
    }
    let (large, trials) = (path("large"), report["trials"].as_array().map_or(0, Vec::len) * COPIES);
    row(&format!("merge {trials} trials, with JUnit and HTML"), || {
        let mut merge = stencilcheck(&["merge", "--out", &large]);
        merge.args(&parts);
        merge
    });
    row(&format!("compare {trials} trials"), || stencilcheck(&["compare", &large, &large]));
}

fn row(name: &str, command: impl Fn() -> Command) {
    let mut costs = [(); 3].map(|()| measure(&mut command()));
    costs.sort_by(|left, right| left.wall_seconds.total_cmp(&right.wall_seconds));
    let [_, cost, _] = costs;
    println!(
        "{name:44}{:8.3}{:8.3}{:8.0}",
        cost.wall_seconds, cost.cpu_seconds, cost.peak_megabytes
    );
}

/// A suite without cases. Within a file each stencil jumps to the one before, and so reaches them all.
fn write_stencils(suite: &Path, files: usize, each: usize) -> std::io::Result<()> {
    std::fs::create_dir(suite)?;
    let keys = "format: 1\ntargets: [x86_64]\nsources: [.]\ncontinuations: ['op_*_0']\n\
                reserved_registers: {x86_64: [r15]}";
    std::fs::write(suite.join("suite.yaml"), keys)?;
    (0..files).try_for_each(|file| {
        let stencil = |it| {
            format!(
                "__attribute__((noinline)) void op_{file}_{}(int *top) {{
                     if (*top < {it}) *top *= {file};
                     op_{file}_{it}(top + 1);
                 }}\n",
                it + 1
            )
        };
        let text =
            format!("void op_{file}_0(int *);\n{}", (0..each).map(stencil).collect::<String>());
        std::fs::write(suite.join(format!("{file}.c")), text)
    })
}

/// A run in a new cache that has nothing but the installed tools.
fn cold(cache: &str) -> Command {
    let usual = std::env::var_os("STENCILCHECK_CACHE").map(Into::into);
    let usual = usual.or(dirs::cache_dir().map(|it| it.join("stencilcheck"))).expect("a cache");
    let _ = std::fs::remove_dir_all(cache);
    std::fs::create_dir(cache).expect("a new cache");
    std::os::unix::fs::symlink(usual.join("tools"), Path::new(cache).join("tools"))
        .expect("a link");
    let mut command = stencilcheck(&["run"]);
    command.env("STENCILCHECK_CACHE", cache);
    command
}

fn with_toolchain(mut report: Value, toolchain: &str) -> Value {
    for list in ["builds", "trials"] {
        for entry in report[list].as_array_mut().expect("a list") {
            entry["toolchain"] = toolchain.into();
        }
    }
    report
}
