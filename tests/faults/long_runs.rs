//! No check drops out after the first inputs, and a known failure hides nothing behind it.

use itertools::Itertools;

use crate::common::Folder;
use crate::run::run;

/// A sum as a routine and as a stencil, whose `FAULT` begins after 1,500 calls.
const LATE: &str = r#"
extern const int ref_arg0[], ref_arg1;
extern int ref_out;
void result_int_ref(void), result_float_ref(void);
static int calls;
#define SUM(a, n) unsigned sum = 0; for (int i = 0; i < n; i++) sum += a[i]; if (++calls > 1500 && n > 0) { FAULT; }
int aux_arr_sum_int(const int *a, int n) { SUM(a, n) return sum; }
void sum_intarr(void) { const int *a = ref_arg0, n = ref_arg1; SUM(a, n) ref_out = sum; result_int_ref(); }
"#;

#[test]
fn each_kind_of_fault_is_caught_when_it_begins_late() {
    let faults = [
        ("sum++", "value", "expected exactly"),
        ("(void)((volatile int *)a)[n]", "memory", "past the end of `a`"),
        ("(void)((volatile int *)a)[-1]", "memory", "before the start of `a`"),
        ("((volatile int *)a)[0] ^= 1", "memory", "changes its input `a`"),
        ("((volatile int *)__builtin_frame_address(0))[100] = 0", "abi", "caller's frame"),
        ("__builtin_trap()", "trap", ""),
    ];
    // The host's CPU has no plugin to swap buffers.
    let native = cfg!(target_arch = "x86_64").then_some("x86_64 --emulator native");
    for (fault, kind, words) in faults {
        let folder = Folder::new();
        folder.write("late.c", format!("#define FAULT {fault}\n{LATE}"));
        let options = "--source late.c --size 0..9 --cases 2000 ::sum aux";
        let on = |target| run(&folder, &format!("{options} --target {target}"));
        let mut verdicts = on("arm64,armv7mthumb");
        assert_eq!(verdicts.len(), 4);
        verdicts.extend(native.into_iter().flat_map(on));
        for verdict in verdicts {
            verdict.must_be(kind, words).must_be(kind, "depends on earlier calls");
        }
    }
}

#[test]
fn right_code_passes_long_runs_on_every_target() {
    let symbols = "::matvec_intarr_intarr ::aux_arr_sort_int ::store_int_reg0_int_int";
    for size in ["3", "1..40"] {
        let options = format!("{symbols} --target all --size {size} --cases 2200");
        for verdict in run(&Folder::new(), &options) {
            verdict.must_be("pass", "");
        }
    }
}

#[test]
fn runs_of_widely_aligned_arrays_fit_a_board() {
    let folder = Folder::new();
    let names = || (0..12).map(|index| format!("a{index}"));
    let inputs = names().map(|it| format!("{it}: {{type: 'u8[1]', align: 4096}}")).join(", ");
    let case = format!("name: f, inputs: {{{inputs}}}, routine: 'f({})'", names().join(", "));
    folder.write("suite.yaml", "{format: 1, sources: [f.c]}");
    folder.write("f.c", "void f(void) {}");
    folder.write("cases/f.yaml", format!("{{format: 1, cases: [{{{case}}}]}}"));
    run(&folder, "--suite . --target armv7mthumb --cases 3000")[0].must_be("pass", "");
}

/// TriCore has no guards, and these calls are not traced.
#[test]
fn one_stray_write_in_the_middle_of_a_run_is_caught() {
    for index in [-16, -8, -1, 0, 8, 15, 16, 23] {
        let folder = Folder::new();
        let fault = format!("if (calls == 1700) ((volatile int *)a)[{index}] ^= 1");
        folder.write("late.c", format!("#define FAULT {fault}\n{LATE}"));
        let verdicts =
            run(&folder, "--source late.c --target tricore --size 8 --cases 2000 ::sum aux");
        assert_eq!(verdicts.len(), 2);
        for verdict in verdicts {
            verdict.must_be("memory", "`a`");
        }
    }
}

#[test]
fn a_register_that_one_call_of_a_run_changes_is_put_down_to_that_call() {
    let folder = Folder::new();
    let code = "void result_int(int);
        void neg_int(int a) {
            if ((a * 2654435761u) >> 18 == 77) __asm__ volatile(\"add x21, x21, 1\");
            result_int(-(unsigned)a);
        }";
    folder.write("rare.c", code);
    let verdicts = run(&folder, "--source rare.c --target arm64 --cases 1000000 ::neg_int");
    let verdict = verdicts[0].must_be("abi", "preserve x21");
    assert!(!verdict.message.contains("did not recur"), "{verdict}");
}

#[test]
fn a_known_failure_hides_no_failure_of_another_kind() {
    let reads_on = "(void)((const volatile int *)a)[n];";
    let sums = "unsigned sum = 0; for (int i = 0; i < n; i++) sum += a[i];";
    let verdicts = [
        (format!("{reads_on} return 42;"), "fail"),
        (format!("{reads_on} {sums} return sum + (n == 61);"), "fail"),
        (format!("{reads_on} {sums} return sum;"), "xfail"),
    ];
    for (body, status) in verdicts {
        let folder = Folder::new();
        folder.write("sum.c", format!("int aux_arr_sum_int(const int *a, int n) {{ {body} }}"));
        folder
            .write("known.yaml", "{format: 1, known_failures: [{kind: memory, reason: reads on}]}");
        let options =
            "--source sum.c --target arm64,tricore --known-failures known.yaml --cases 1200";
        for verdict in run(&folder, options) {
            assert_eq!(verdict.trial["status"], status, "{verdict}");
            verdict.must_be(if status == "fail" { "value" } else { "memory" }, "");
            assert!(
                status == "fail" || verdict.trial["inputs"].as_u64() >= Some(1200),
                "{verdict}"
            );
        }
    }
}

#[test]
fn a_known_call_of_the_continuation_hides_no_wrong_value() {
    for (result, status) in [("a + b", "xfail"), ("42", "fail")] {
        let folder = Folder::new();
        let code = "void result_int_int(unsigned, unsigned);
            void add_int_int(unsigned a, unsigned b) { result_int_int(RESULT, b); }";
        folder.write("add.c", code.replace("RESULT", result));
        folder.write("known.yaml", "{format: 1, known_failures: [{kind: tail-call, reason: -O0}]}");
        let options = "--source add.c --cflag=-O0 --target x86,armv7 --known-failures known.yaml";
        for verdict in run(&folder, &format!("{options} --cases 1100 ::add")) {
            assert_eq!(verdict.trial["status"], status, "{verdict}");
        }
    }
}

#[test]
fn the_hash_of_a_case_changes_exactly_when_its_inputs_do() {
    let hash = |keys: &str, options: &str| {
        let folder = Folder::new();
        folder.write("suite.yaml", "{format: 1, sources: [f.c]}");
        folder.write("f.c", "float f(float a) { return a; }");
        let case =
            format!("name: f, reference: copy, inputs: {{a: f32}}, outputs: {{r: f32}}, {keys}");
        folder.write(
            "cases/f.yaml",
            format!("{{format: 1, cases: [{{{case} routine: 'r = f(a)'}}]}}"),
        );
        run(&folder, &format!("--suite . --target arm64 {options}"))[0].trial["case_hash"].clone()
    };
    let plain = hash("", "");
    assert_eq!(plain, hash("optional: true, ulps: 1,", "--seed 2 --cases 5"));
    assert_ne!(plain, hash("generator: arguments,", ""));
    assert_ne!(plain, hash("classes: [ordinary],", ""));
}
