//! Broken routines are caught on TriCore, and the simulator goes on to run a sound one.

use std::process::Command;

use stencilcheck::kind::Kind;
use stencilcheck::report::{Report, Status};

const SOURCE: &str = "
#define NEGATE(name, fault) \\
    void name(const int *a, int *out, int n) { \\
        for (int i = 0; i < n; i++) out[i] = (int)-(unsigned)a[i]; \\
        if (n == 3) { fault; } \\
    }
static int descend(volatile const int *a) { return *a ^ descend(a) * 3; }
NEGATE(wrong, out[2]++)
NEGATE(overrun, out[n] = 0)
NEGATE(trapping, __builtin_trap())
NEGATE(recursive, out[0] = descend(a))
NEGATE(endless, for (;;) __asm__ volatile(\"\"))
NEGATE(well_behaved, )";

const CASES: &str = "format: 1
cases:
  - name: ${NAME}
    each: {NAME: [wrong, overrun, trapping, recursive, endless, well_behaved]}
    reference: neg
    sizes: {n: 3..3}
    inputs: {a: 'int[n]'}
    outputs: {out: 'int[n]'}
    routine: ${NAME}(a, out, n)";

#[test]
fn each_fault_is_reported_as_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::create_dir(path("cases")).unwrap();
    std::fs::write(path("cases/faults.yaml"), CASES).unwrap();
    std::fs::write(path("faults.c"), SOURCE).unwrap();
    std::fs::write(path("suite.yaml"), "format: 1\nsources: [faults.c]").unwrap();
    let run = Command::new(env!("CARGO_BIN_EXE_stencilcheck"))
        .current_dir(&folder)
        .args([
            "run",
            "--suite",
            ".",
            "--out",
            "out",
            "--target",
            "tricore",
            "--toolchain",
            "clang",
        ])
        .args(["--cases", "20", "--jobs", "1", "--timeout", "0.1"])
        .output()
        .unwrap();
    assert_eq!(run.status.code(), Some(1), "{}", String::from_utf8_lossy(&run.stderr));

    let report = Report::read(&path("out/report.json")).unwrap();
    let trial = |symbol| report.trials.iter().find(|trial| trial.symbol == symbol).unwrap();
    assert_eq!(trial("well_behaved").status, Status::Pass);
    for (symbol, kind, words) in [
        ("wrong", Kind::Value, "out[2]"),
        ("overrun", Kind::Memory, "out"),
        ("trapping", Kind::Trap, "class 2"),
        ("recursive", Kind::Trap, "class 3"),
        ("endless", Kind::Timeout, ""),
    ] {
        let failure = trial(symbol).failure.as_ref().unwrap();
        assert!(failure.kind == kind && failure.message.contains(words), "{symbol}: {failure:?}");
    }
}
