//! Directions, their places, and the constants that lead to them.

use itertools::Itertools;

use super::support::{Bench, TARGETS};
use crate::trace::Coverage;

const TWO_BRANCHES: &str = "void other(volatile int *out, int n) { if (n == 9) out[1] = n; }
__attribute__((noinline)) static void inner(volatile int *out, int n) {
    if (n == 0x1234abcd) { out[0] = n; out[1] = n; out[2] = n; out[3] = n; out[4] = n; out[5] = n; out[6] = n; }
    out[7] = n;
}
void f(int *in, volatile int *out, int n) {
    if (n != 77) inner(out, n);
    out[8] = n;
}";

fn near_misses(coverage: &Coverage, trace: &crate::trace::Trace) -> Vec<crate::trace::Direction> {
    coverage.taken_by(trace).filter_map(|it| coverage.missed_by(it)).collect()
}

#[test]
fn directions_add_up_over_calls_and_copies() {
    for target in TARGETS {
        let mut bench = Bench::new(target);
        let calls = bench.run_c(TWO_BRANCHES, "-O1", &[77, 1, 1, 0x1234_abcd]);
        let (traces, mut coverage) = (calls.traces(), Coverage::new(&bench.rules, &calls.unit));
        let mut rest = coverage.clone();
        let steps = traces[..3].iter().map(|trace| {
            (coverage.add(trace), coverage.reached(), near_misses(&coverage, trace).len())
        });
        assert_eq!(steps.collect_vec(), [(true, 1, 1), (true, 3, 1), (false, 3, 1)], "{target}");
        let missed = coverage.unreached().exactly_one().ok().unwrap();
        assert_eq!(near_misses(&coverage, &traces[1]), [missed]);
        assert_eq!(near_misses(&coverage, &traces[0]), []);
        rest.add(&traces[3]);
        rest.merge(&coverage);
        assert_eq!((rest.reached(), rest.total()), (4, 4), "{target}");

        bench.position += 0x440;
        let moved = bench.run_c(TWO_BRANCHES, "-O1", &[1, 77]);
        assert_eq!(moved.coverage().describe(&[]), coverage.describe(&[]), "{target}");
    }
}

#[test]
fn the_constant_that_a_branch_waits_for_is_among_the_first() {
    for (target, toolchain) in TARGETS.into_iter().cartesian_product(["gcc", "clang"]) {
        if (target, toolchain) == ("tricore", "gcc") {
            continue;
        }
        let coverage =
            Bench::with(target, &[toolchain]).run_c(TWO_BRANCHES, "-O1", &[1, 77]).coverage();
        let constants = coverage.constants(coverage.unreached().next()).telling;
        let constants = constants.iter().map(|&it| it as u32).collect_vec();
        assert!(
            constants.iter().take(2).contains(&0x1234_abcd),
            "{target} {toolchain} {constants:x?}"
        );
        assert!(constants.contains(&77), "{target} {toolchain} {constants:x?}");
    }
}

#[test]
fn floats_and_tables_give_constants() {
    let text = "const int table[] = {11111, 22222, 33333};
        int f(float *in, int *out, int n) { return in[0] == 2.5f ? table[n] : in[1] == 1.234f; }";
    for target in TARGETS {
        let bench = Bench::new(target);
        let unit = bench.unit(bench.compile("source.c", text, ""), "f");
        let constants = Coverage::new(&bench.rules, &unit).constants(None).all;
        for wanted in [2.5_f32.to_bits(), 1.234_f32.to_bits(), 22222] {
            assert!(
                constants.iter().any(|&it| it as u32 == wanted),
                "{target} {wanted:x} {constants:x?}"
            );
        }
    }
}

#[test]
fn unreached_directions_have_lines_and_other_functions_do_not_count() {
    let targets = TARGETS.into_iter().filter(|&target| target != "tricore");
    for (target, toolchain) in targets.cartesian_product(["gcc", "clang"]) {
        let bench = Bench::with(target, &[toolchain]);
        let object = bench.compile("source.c", TWO_BRANCHES, "-O1 -g1 -fno-function-sections");
        let directions = Coverage::new(&bench.rules, &bench.unit(object, "f")).describe(&[]);
        let places = directions.iter().map(|it| {
            let source =
                it.source.as_ref().unwrap_or_else(|| panic!("{target} {toolchain} {it:?}"));
            assert!(source.file.is_file() && source.file.ends_with("source.c"), "{source:?}");
            (it.place.split_once('+').unwrap().0, source.line, it.jumps)
        });
        let wanted = [("f", 7, false), ("f", 7, true), ("inner", 3, false), ("inner", 3, true)];
        assert_eq!(places.sorted().collect_vec(), wanted, "{target} {toolchain}");
    }
}

#[test]
fn a_branch_says_whether_it_jumped() {
    for (target, body) in [
        ("arm64", "cbz w2, 1f; nop; cbz w2, 1f; 1: ret"),
        ("mips", "beqz $a2, 1f; nop; nop; 1: jr $ra; nop"),
        ("sparc64", "brz,a %o2, 1f; nop; nop; 1: retl; nop"),
        ("armv7", "cmp r2, #0; bxeq lr; bx lr"),
    ] {
        for n in [0, 1] {
            let directions = Bench::new(target).run(body, &[n]).coverage().describe(&[]);
            let found = directions.iter().map(|it| (it.jumps, it.is_reached)).collect_vec();
            assert_eq!(found, [(false, n == 1), (true, n == 0)], "{target}");
        }
    }
}

#[test]
fn a_second_build_gives_lines_only_where_its_code_is_the_same() {
    let bench = Bench::new("arm64");
    let unit = bench.unit(bench.compile("source.c", TWO_BRANCHES, "-O1"), "f");
    let changed = bench.compile("source.c", &TWO_BRANCHES.replace("77", "78"), "-O1 -g1");
    let directions = Coverage::new(&bench.rules, &unit).describe(&[changed]);
    let lines = directions.iter().map(|it| it.source.as_ref().map(|source| source.line));
    assert_eq!(lines.collect_vec(), [None, None, Some(3), Some(3)]);
}
