//! Twins and tolerances.

use crate::common::{Folder, Outcome};
use crate::support::verdicts;

const VECTOR: &str = r#"sizes: {n: 0..40}, inputs: {x: "f32[n]"}, outputs: {y: "f32[n]"}"#;

/// A suite of one source. Each case is the inside of a YAML map.
fn suite(source: &str, settings: &str, cases: &[String]) -> Folder {
    let folder = Folder::new();
    let cases: String = cases.iter().map(|case| format!("- {{{case}}}\n")).collect();
    folder.write("suite.yaml", format!("format: 1\nsources: [code.c]\n{settings}"));
    folder.write("code.c", source).write("cases/own.yaml", format!("format: 1\ncases:\n{cases}"));
    folder
}

/// `name(x, y, n)`, which does this for each `i`.
fn each(name: &str, body: &str) -> String {
    format!(
        "void {name}(const float *x, float *y, int n) {{ for (int i = 0; i < n; i++) {body}; }}\n"
    )
}

fn case(name: &str, twin: &str, more: &str) -> String {
    format!(
        r#"name: {name}, {VECTOR}, routine: "{name}(x, y, n)", twin: "{twin}(x, y, n)", {more}"#
    )
}

fn run(folder: &Folder, options: &str) -> Outcome {
    folder.run(&format!("run --suite . --out out --target {options}"))
}

#[test]
fn a_bare_signature_holds_each_target_against_the_same_source_on_the_host() {
    let source = "int extremes(const short *x, int n, short *least, unsigned char *bytes) {
        int at = 0;
        for (int i = 0; i < n; i++) if (x[i] < x[at]) at = i;
        *least = x[at];
        for (int i = 0; i < 2; i++) bytes[i] = BYTE;
        return at;
    }";
    let case = r#"name: extremes, reference: twin, sizes: {n: 1..40}, inputs: {x: "i16[n]"},
        outputs: {at: int, least: i16, bytes: "u8[2]"}, routine: "at = extremes(x, n, &least, bytes)""#;
    let build = |byte| format!("build: [{{defines: {{BYTE: '{byte}'}}}}]");
    let folder = suite(source, &build("x[0] >> 8 * i"), &[case.into()]);
    run(&folder, "arm64,mips --cases 3000").exits(0);
    let trial = &folder.trials("out")[0];
    assert_eq!(trial["judged"], 4 * 3000);

    let folder = suite(source, &build("((const char *)x)[i]"), &[case.into()]);
    run(&folder, "arm64,mips").exits(1).says("bytes[0] is").says("n = 1");
    assert_eq!(verdicts(&folder, "out"), ["extremes pass", "extremes fail value"]);
    let replay = "replay out/failures/mips-gcc-extremes.yaml";
    folder.run(replay).exits(1).says("bytes[0] is");
    folder.run(&format!("{replay} --target arm64")).exits(0);
}

#[test]
fn the_twin_has_its_own_build_which_no_option_reaches() {
    let source = each("scale", "y[i] = x[i] * FACTOR");
    let settings = "build: [{defines: {FACTOR: 2}}]\ntwin: {sources: [plain], includes: [inc]}";
    let folder = suite(&source, settings, &[case("scale", "plain", "")]);
    let plain = each("plain", "y[i] = x[i] * FACTOR");
    folder.write("plain/plain.c", format!("#include <factor.h>\n{plain}"));
    folder.write("inc/factor.h", "#ifndef FACTOR\n#define FACTOR 2\n#endif");
    run(&folder, "arm64").exits(0);
    run(&folder, "arm64 --cflag=-UFACTOR --cflag=-DFACTOR=3").exits(1);

    let bare = format!(r#"name: scale, reference: twin, {VECTOR}, routine: "scale(x, y, n)""#);
    let folder = suite(&source.replace("FACTOR", "2"), "", &[bare]);
    folder.write("other.c", source.replace("FACTOR", "3"));
    run(&folder, "arm64 --source other.c").exits(1);
}

#[test]
fn the_twin_takes_the_general_flags_of_a_suite_for_small_chips() {
    let source = "void third(const float *x, float *y, __SIZE_TYPE__ n) {
        for (__SIZE_TYPE__ i = 0; i < n; i++) y[i] = x[i] / DIVISOR;
    }";
    let settings = "build: [{flags: [-mthumb], defines: {DIVISOR: 3}}]";
    run(&suite(source, settings, &[case("third", "third", "")]), "armv7mthumb").exits(0);
    let fast = settings.replace("-mthumb", "-ffast-math");
    let folder = suite(source, &fast, &[case("third", "third", "classes: [ordinary]")]);
    run(&folder, "armv7mthumb").exits(1).says("needs a `tolerance`");
}

#[test]
fn a_twin_may_call_the_c_library_and_never_fuses() {
    let source = [
        "#include <math.h>\n#include <string.h>\n",
        &each("sine", "y[i] = x[i] - x[i] * x[i] * x[i] / 6"),
        &each("plain_sine", "{ float t = sinf(x[i]); memmove(y + i, &t, n > 0 ? 4 : 0); }"),
        &each("fused", "y[i] = x[i] * x[i] + 1"),
    ];
    let sine = |tolerance: &str| {
        let near_zero = r#"{type: "f32[n]", range: -0.1..0.1}}"#;
        case("sine", "plain_sine", tolerance).replacen(r#""f32[n]"}"#, near_zero, 1)
    };
    let folder = suite(&source.concat(), "", &[sine("tolerance: {absolute: 2e-7}")]);
    run(&folder, "arm64").exits(0);
    let cases = [sine("tolerance: {absolute: 1e-8}"), case("fused", "fused", "")];
    let folder = suite(&source.concat(), "", &cases);
    run(&folder, "arm64").exits(1).says("± 1.00e-8");
    assert_eq!(verdicts(&folder, "out"), ["fused fail value", "sine fail value"]);
    run(&folder, "arm64 fused --cflag=-ffp-contract=off").exits(0);
}

#[test]
fn a_fault_of_the_twin_is_an_error_with_its_input() {
    let faults = [
        ("if (n > 2) __builtin_trap(); else y[i] = x[i]", "[trap]", "n = 3"),
        ("{ while (n > 2) __asm__(\"\"); y[i] = x[i]; }", "[timeout]", "n = 3"),
        ("y[i] = x[i], ((volatile float *)x)[i + 1]", "past the end of `x`", "n = 1"),
        ("y[i] = y[i + 1] = x[i]", "past the end of `y`", "n = 1"),
        ("if (i != 1) y[i] = x[i]", "y[1] changes from call to call", "n = 2"),
    ];
    for (body, message, input) in faults {
        let source = each("copy", "y[i] = x[i]") + &each("plain", body);
        let folder = suite(&source, "", &[case("copy", "plain", "")]);
        let outcome = run(&folder, "arm64 --timeout 0.05");
        outcome.exits(2).says("case `copy` in").says("own.yaml").says(message).says(input);
        folder.run("replay out/failures/twin-copy.yaml").exits(2).says(message);
    }
}

#[test]
fn a_twins_fault_is_saved_for_a_symbol_that_the_code_has() {
    let case = r#"name: mix, twin: "r = plain(a)", inputs: {a: int}, outputs: {r: int},
        routine: "r = mix(a)", stencil: {name: "op(a)", continuation: "next(r)"}"#;
    let folder = suite("int plain(int a) { __builtin_trap(); }", "", &[case.into()]);
    for (symbol, code) in [
        ("mix", "int mix(int a) { return a; }"),
        ("op", "void next(int); void op(int a) { next(a); }"),
    ] {
        run(folder.write("own.c", code), "arm64 --source own.c").exits(2);
        folder.run(&format!("replay out/failures/twin-{symbol}.yaml")).exits(2).says("[trap]");
    }
}

#[test]
fn a_saved_input_gets_the_twins_of_cases_that_are_not_selected() {
    let source = each("copy", "y[i] = x[i]") + &each("other", "y[i] = -x[i]");
    let folder = suite(&source, "", &[case("copy", "copy", ""), case("other", "other", "")]);
    let steps = |symbol| {
        format!("steps: [{{symbol: {symbol}, input: {{sizes: {{n: 0}}, operands: {{x: ''}}}}}}]")
    };
    let saved = format!("format: 1\n{}\nearlier: [{{{}}}]", steps("copy"), steps("other"));
    run(folder.write("cases/regressions/after.yaml", saved), "arm64 copy --cases 9").exits(0);
    assert_eq!(folder.trials("out")[0]["saved_inputs"].as_array().unwrap().len(), 1);
}

#[test]
fn a_twin_that_cannot_be_had_is_named_with_the_fix() {
    let source = each("copy", "y[i] = x[i]");
    let refused = |source: &str, settings: &str, case: String, message: &str| {
        let folder = suite(source, settings, &[case]);
        run(&folder, "arm64").exits(2).says("own.yaml").says("`copy`").says(message);
    };
    refused(&source, "", case("copy", "absent", ""), "does not define absent");
    refused(
        &source,
        "twin: {sources: [none.c]}",
        case("copy", "copy", ""),
        "none.c does not exist",
    );
    refused(
        &format!("#include <arm_neon.h>\n{source}"),
        "",
        case("copy", "copy", ""),
        "arm_neon.h",
    );
    refused(&source, "", case("copy", "copy", "reference: copy"), "keep one");
    refused(&source, "", case("copy", "copy", "tolerance: {ulps: -1}"), "0 or more");
    refused(&source, "", case("copy", "copy", "tolerance: {ulps: 1, outputs: [x]}"), "output `x`");
}

#[test]
fn nans_are_alike_but_zeros_are_not_and_only_some_targets_may_flush() {
    let flush = "(__builtin_fabsf(x[i]) < 0x1p-126f ? x[i] * 0 : x[i])";
    let source = [
        each("plain", "y[i] = -x[i] * 0x1p30f"),
        each("other_nan", "y[i] = x[i] != x[i] ? __builtin_nanf(\"7\") : -x[i] * 0x1p30f"),
        each("other_zero", "y[i] = (0 - x[i]) * 0x1p30f"),
        each("flushes", &format!("y[i] = -{flush} * 0x1p30f")),
        each("ruins", &format!("y[i] = {flush} != x[i] && x[i] == x[i] ? 1 : -x[i] * 0x1p30f")),
    ];
    let cases = ["other_nan", "other_zero", "flushes", "ruins"].map(|it| case(it, "plain", ""));
    let folder = suite(&source.concat(), "", &cases);
    run(&folder, "arm64,armv81mthumb").exits(1);
    let common = ["other_nan pass", "other_zero fail value", "ruins fail value"];
    let expected = [&["flushes fail value"][..], &common, &["flushes pass"], &common];
    assert_eq!(verdicts(&folder, "out"), expected.concat());
}

#[test]
fn a_twin_judges_a_stencil_and_its_chains() {
    let source = "void next(int, int);
        int plain(int a, int b) { return a ^ b; }
        void mix(int a, int b) { next(MIX, b); }";
    let case = r#"name: mix, twin: "r = plain(a, b)", inputs: {a: int, b: int}, outputs: {r: int},
        stencil: {name: "mix(a, b)", continuation: "next(r, b)"}"#;
    let folder = suite(source, "build: [{target: arm64, defines: {MIX: a ^ b}}]", &[case.into()]);
    folder.write("code.c", format!("#ifndef MIX\n#define MIX a | b\n#endif\n{source}"));
    run(&folder, "arm64").exits(0);
    assert_eq!(verdicts(&folder, "out"), ["chains pass", "mix pass"]);
    run(&folder, "riscv64").exits(1).says("r is");
}

#[test]
fn a_tolerance_widens_any_reference_by_as_much_as_it_says() {
    let source = "void off(const TYPE *a, TYPE *y, int *count) {
        for (int i = 0; i < 2; i++) y[i] = a[i] + (ERROR);
        if (count) *count = 2 + MISCOUNT;
    }";
    let rows = [
        ("float", "1..2", "0.001f", "absolute: 0.0011", "absolute: 0.0009"),
        ("float", "1..2", "a[i] * 0.01f", "relative: 0.011", "relative: 0.009"),
        ("float", "1..1.5", "0x3p-23f", "ulps: 3", "ulps: 2"),
        ("i64", "4611686018427387904..4611686018427400000", "3", "absolute: 3", "absolute: 2"),
    ];
    for (element, range, error, enough, too_little) in rows {
        let c = element.replace("i64", "long long");
        let build = format!("build: [{{defines: {{TYPE: {c}, ERROR: '{error}', MISCOUNT: 0}}}}]");
        for (tolerance, code) in [(enough, 0), (too_little, 1)] {
            let case = format!(
                r#"name: off, reference: copy, tolerance: {{{tolerance}}}, routine: "off(a, y, null)",
                inputs: {{a: {{type: "{element}[2]", range: {range}}}}}, outputs: {{y: "{element}[2]"}}"#
            );
            run(&suite(source, &build, &[case]), "arm64").exits(code);
        }
    }
    let case = r#"name: off, reference: twin, tolerance: {ulps: 4}, routine: "off(a, y, &count)",
        inputs: {a: "f32[2]"}, outputs: {y: "f32[2]", count: int}"#;
    let settings = "build: [{defines: {TYPE: float, ERROR: 0, MISCOUNT: 1}}]
twin: {defines: {TYPE: float, ERROR: 0, MISCOUNT: 0}}";
    run(&suite(source, settings, &[case.into()]), "arm64").exits(1).says("count is 3");
}

#[test]
fn a_relative_tolerance_is_a_share_of_each_call_of_a_sequence() {
    let source = "void start(int *calls) { *calls = 0; }
    void fade(int *calls, float *y, int n) {
        for (int i = 0; i < n; i++) y[i] = *calls ? 1 + ERROR : 1000 + 1000 * ERROR / 100;
        ++*calls;
    }";
    let case = r#"name: fade, reference: twin, tolerance: {relative: 0.01}, sizes: {n: 1..4},
        scratch: {calls: int}, outputs: {y: "f32[n]"}, setup: start(&calls), repeat: 2,
        routine: "fade(&calls, y, n)""#;
    let outcome = |error| {
        let settings =
            format!("build: [{{defines: {{ERROR: {error}}}}}]\ntwin: {{defines: {{ERROR: 0}}}}");
        run(&suite(source, &settings, &[case.into()]), "arm64 --cases 50")
    };
    outcome("0.009f").exits(0);
    outcome("0.5f").exits(1).says("y[0] of call 2 is").says("± 1.00e-2");
}

#[test]
fn built_in_cases_can_be_left_out_or_replaced() {
    let own = r#"name: sum_int, routine: "own_sum()""#;
    let list = |globs: &str| {
        let folder = suite("", &format!("built_in_cases: {globs}"), &[own.into()]);
        folder.run("list --suite . --target arm64")
    };
    for globs in [r#"["*", "!add_int_int"]"#, r#"["!add_*", add_float_float]"#] {
        let outcome = list(globs);
        outcome.exits(0).says("::add_float_float").says("::own_sum").says("::aux_arr_sum_float");
        assert!(["::add_int_int", "aux_arr_sum_int"].iter().all(|it| !outcome.text.contains(it)));
    }
    list(r#"["*", "!powder"]"#).exits(2).says("powder");
    list("\n- '*'\n- !add_int_int\n").exits(2).says("quotes");
}
