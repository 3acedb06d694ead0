//! Broken routines are caught on TriCore, and the simulator goes on to run a sound one.

use crate::common::Folder;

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
    let folder = Folder::new();
    folder.write("cases/faults.yaml", CASES).write("faults.c", SOURCE);
    folder.write("suite.yaml", "format: 1\nsources: [faults.c]");
    let line = "run --suite . --out out --target tricore --toolchain clang";
    folder.run(&format!("{line} --cases 20 --jobs 1 --timeout 0.1")).exits(1);

    let trials = folder.trials("out");
    let trial = |symbol: &str| trials.iter().find(|trial| trial["symbol"] == symbol).unwrap();
    assert_eq!(trial("well_behaved")["status"], "pass");
    for (symbol, kind, words) in [
        ("wrong", "value", "out[2]"),
        ("overrun", "memory", "out"),
        ("trapping", "trap", "class 2"),
        ("recursive", "trap", "class 3"),
        ("endless", "timeout", ""),
    ] {
        let failure = &trial(symbol)["failure"];
        let message = failure["message"].as_str().unwrap();
        assert!(failure["kind"] == kind && message.contains(words), "{symbol}: {failure}");
    }
}
