use std::sync::Arc;

use proptest::prelude::*;

use super::*;

const SCALE: &str = r#"
format: 1
cases:
  - name: scale_${T}
    each: {T: [f32]}
    reference: scale
    sizes: {n: 1..9}
    derived: {half: n / 2}
    inputs:
      a: ${T}[n]
      k: {type: u8, range: 1..5}
    outputs:
      out: {type: "${T}[n]", overwrites: a}
      r: int
    routine: r = scale(a, k, n)
    stencil:
      name: step
      holes: {ref: a}
      immediates: {_JIT_OPERAND: k}
      continuation: next(r)
"#;

fn load(suite: &str, cases: &str) -> anyhow::Result<Suite> {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("cases"))?;
    std::fs::write(folder.path().join("suite.yaml"), suite)?;
    std::fs::write(folder.path().join("cases/mine.yaml"), cases)?;
    Suite::load(folder.path())
}

fn only_case(text: &str) -> Arc<Case> {
    parse("tests", &format!("format: 1\ncases:\n- {text}")).unwrap().remove(0)
}

fn dims() -> Vec<Dim> {
    ["a", "b"]
        .map(|name| Dim {
            name: name.into(),
            kind: DimKind::Size(0..=99),
            listed: vec![],
            counts_calls: false,
        })
        .into()
}

#[test]
fn signatures_resolve_to_operands() {
    let suite = load("format: 1", SCALE).unwrap();
    let case = &suite.cases[0];
    assert_eq!((case.name.as_str(), case.family.as_str()), ("scale_f32", "mine"));
    assert_eq!(case.operands.iter().join("; "), "a: f32[n]; k: u8; out: f32[n]; r: i32; n: i32");
    assert_eq!(case.operands[2].in_place_of, Some(0));
    let [stencil, routine] = &case.symbols[..] else { panic!() };
    assert_eq!(
        routine.arguments,
        [Argument::Address(0, None), Argument::Value(1), Argument::Value(4)]
    );
    assert_eq!(routine.returns, Some(3));
    assert!(stencil.is_stencil() && !routine.is_stencil());
    assert!(!stencil.holes[0].immediate && stencil.holes[1].immediate);
    assert_eq!(stencil.exits[0].passes, [Argument::Value(3)]);
    assert!(["ref", "_JIT_OPERAND", "next"].iter().all(|name| suite.is_hole(name)));
    assert!(!suite.is_hole("scale"));
}

#[test]
fn a_table_delivers_what_it_points_at() {
    let case = only_case(
        r#"{name: add, reference: add, sizes: {n: 0..9}, routine: "add(args)",
            inputs: {a: "f64[n]", args: {points_to: [a, c, n]}}, inouts: {c: "f64[n]"}}"#,
    );
    assert_eq!(case.operands[1].element, Type::Pointer);
    assert_eq!(case.operands[1].fields, [0, 2, 3].map(|it| Argument::Address(it, None)));
}

#[test]
fn a_table_may_point_at_any_other_table() {
    let with_tables = |tables: &str| {
        let case = format!("{{name: f, routine: f(args), inputs: {{a: int, {tables}}}}}");
        parse("mine", &format!("format: 1\ncases: [{case}]"))
    };
    let case = &with_tables("args: {points_to: [p]}, p: {points_to: [a]}").unwrap()[0];
    assert!(case.symbols[0].reach(&case.operands).contains(0));
    let error = with_tables("args: {points_to: [a, args]}").unwrap_err();
    assert!(format!("{error:#}").contains("contains itself"), "{error:#}");
}

#[test]
fn any_integer_may_be_hexadecimal() {
    let case = only_case(
        r#"{name: f, sizes: {n: 0x10..0X20}, routine: "f(k, flag, -0x10, 0xffffffff, 0xffffffffffffffff)",
            inputs: {k: {type: i8, range: -0x80..0x7F}, flag: u8 = 0xff}}"#,
    );
    assert_eq!(case.dims[0].range(), Some(&(16..=32)));
    assert_eq!(case.operands[0].range(), Some(&(-128..=127)));
    assert!(matches!(&case.operands[1].fill, Fill::Computed(it) if it[0].value(&[]) == Some(255)));
    let literals = &case.symbols[0].arguments[2..];
    assert_eq!(literals, [-16, u32::MAX.into(), u64::MAX.into()].map(Argument::Literal));
    let types = literals.iter().map(|it| it.element(&[])).collect_vec();
    assert_eq!(types, [Type::I32, Type::U32, Type::U64]);
    assert_eq!(["0x", "0x-1", "10x1", "0xg"].map(parse_integer), [None; 4]);
}

#[test]
fn each_index_of_an_element_binds_by_itself() {
    let case = only_case(
        r#"{name: f, parameters: {i: 0..3, k: 0..2}, inputs: {a: "u8[4, 10]"}, routine: "f(&a[i, 1 << k])"}"#,
    );
    assert_eq!(case.symbols[0].arguments[0].index().unwrap().value(&[3, 2]), Some(34));
}

#[test]
fn pointers_count_towards_the_limit_on_memory() {
    let case = only_case(r#"{name: f, scratch: {p: "pointer[1000]"}, routine: f(p)}"#);
    assert_eq!(case.bytes(&[]), 8000);
}

#[test]
fn a_tolerance_spares_the_branch_and_the_status_of_setup() {
    let case = only_case(
        r#"{name: f, twin: "taken = plain(y)", tolerance: {absolute: 1}, setup: status = init,
            outputs: {status: int, y: "i16[4]", taken: int},
            stencil: {name: f(y), continuations: [yes, no], branch: taken}}"#,
    );
    assert_eq!(case.tolerance.as_ref().unwrap().outputs, [case.operand("y").unwrap()]);
}

#[test]
fn a_tolerance_spares_a_status_beside_arrays_but_not_a_lone_result() {
    for (operands, tolerated) in [
        ("outputs: {r: int, y: 'i16[4]'}", "y"),
        ("outputs: {r: int}, inouts: {y: 'i16[4]'}", "y"),
        ("outputs: {r: int}, inputs: {y: 'i16[4]'}", "r"),
    ] {
        let case = only_case(&format!(
            "{{name: f, reference: twin, tolerance: {{absolute: 1}}, {operands}, routine: r = f(y)}}"
        ));
        assert_eq!(case.tolerance.as_ref().unwrap().outputs, [case.operand(tolerated).unwrap()]);
    }
}

#[test]
fn an_index_that_leaves_its_array_in_the_middle_of_a_range_is_refused() {
    let text = "format: 1
cases: [{name: f, parameters: {k: 0..20}, inputs: {a: 'u8[98]'}, routine: 'f(&a[k * (20 - k)])'}]";
    let error = format!("{:#}", parse("tests", text).unwrap_err());
    assert!(error.contains("with k = 9, `&a[k * (20 - k)]` is outside"), "{error}");
}

#[test]
fn every_suite_among_the_examples_loads() {
    let files = crate::paths::files_in(&crate::testing::checkout("examples")).unwrap();
    let suites = files.iter().filter(|file| file.ends_with("suite.yaml"));
    let loaded = suites.map(|file| Suite::load(file.parent().unwrap()).unwrap());
    assert!(loaded.count() > 0);
}

#[test]
fn every_example_in_the_manual_loads() {
    let manual =
        [include_str!("../../docs/suites.md"), include_str!("../../docs/cases.md")].concat();
    let examples = manual.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let counts = examples.map(|example| match example {
        _ if example.starts_with("- ") => {
            load("format: 1", &format!("format: 1\ncases:\n{example}")).unwrap().cases.len()
        }
        _ if example.contains("\ncases:") => load("format: 1", example).unwrap().cases.len(),
        _ => load(example, SCALE).unwrap().allow.len(),
    });
    assert_eq!(counts.collect_vec(), [2, 1, 1, 1, 1, 6]);
}

#[test]
fn each_mistake_in_a_case_names_the_file_and_the_cause() {
    for [right, wrong, message] in [
        ["format: 1", "format: 2", "upgrade stencilcheck"],
        ["format: 1", "", "missing field `format`"],
        ["sizes:", "size:", "unknown field `size`"],
        ["range:", "rnage:", "unknown field `rnage`"],
        ["      r: int", "      r: int\n      r: int", "duplicate"],
        ["{n: 1..9}", "[n]", "expected a map"],
        ["1..9", "9..1", "`scale_f32`: dimension `n`: the range 9..1 is empty"],
        ["1..9", "1..2000000", "keep within 0..1048576"],
        ["1..9", "1-9", "not a range such as"],
        ["1..9", "[]", "its list is empty"],
        ["1..9", "[1, 1 << 21]", "keep within 0..1048576"],
        ["1..9", "[0..5000]", "write one range"],
        ["overwrites: a", "align: 12", "a power of two"],
        ["overwrites: a", "read_after: -1", "a number of bytes up to 4096"],
        ["(a, k, n)", "(&a[n + 1], k)", "with n = 1, half = 0, `&a[n + 1]` is outside `a: f32[n]`"],
        ["(a, k, n)", "(&a[half - 1], k)", "add a `require`"],
        ["(a, k, n)", "(&a[k], k)", "declare what varies under `parameters`"],
        ["(a, k, n)", "(&a[0, 0], k)", "fewer axes"],
        ["(a, k, n)", "(a[0], k)", "write `&a[0]`"],
        ["(a, k, n)", "(a, k, 0.5)", "`0.5` is no 64-bit integer"],
        ["next(r)", "next(r, &k)", "never receives the address of `k`"],
        ["1..5", "1..256", "`256` is not a value of type u8"],
        ["n / 2", "n /", "expected a number or a name at the end"],
        ["n / 2", "m / 2", "unknown dimension `m`; use one of: n"],
        ["n / 2", "0 < n < 2", "do not chain"],
        ["half:", "n:", "declared twice"],
        ["a: ${T}[n]", "a: ${U}[n]", "unknown variable `U`; use one of: T"],
        ["a: ${T}[n]", "a: f8[n]", "unknown type `f8`"],
        ["a: ${T}[n]", "a: f32[half]", "cannot overwrite"],
        ["r: int", "r: int = n", "only an input has a value"],
        ["r: int", "r: {type: int, range: 0..1}", "not drawn at random"],
        ["r: int", "n: int", "a dimension has the same name"],
        ["range: 1..5", "classes: [odd]", "unknown class `odd`"],
        [", range: 1..5", "", "give `k` a `range`"],
        ["(a, k, n)", "(a, q, n)", "`routine`: unknown operand `q`"],
        ["(a, k, n)", "(a, n)", "never receives `k`"],
        ["(a, k, n)", "(a, k, r)", "pass `&r`"],
        ["(a, k, n)", "(a, k, &r)", "in two ways"],
        ["r = scale", "scale", "cannot deliver the output `r`"],
        ["next(r)", "next", "`stencil`: it cannot deliver the output `r`"],
        ["next(r)", "ref(r)", "names two holes"],
        ["next(r)", "scale(r)", "is a hole of case `scale_f32`"],
        ["continuation: next(r)", "continuations: [x(r), y(r)]", "a `branch`"],
        ["    reference: scale\n", "", "name a `reference`"],
        ["[f32]", "[f32, f64]", "both test the symbol `step`"],
        ["[f32]", "[f32, f32]", "have the same name"],
        ["[f32]", "[]", "no values"],
    ] {
        assert!(SCALE.contains(right), "{right}");
        let error = load("format: 1", &SCALE.replacen(right, wrong, 1)).expect_err(wrong);
        let error = format!("{error:#}");
        assert!(error.contains("mine.yaml") && error.contains(message), "{wrong}: {error}");
    }
}

#[test]
fn each_mistake_in_a_struct_or_a_sequence_names_the_case_and_the_cause() {
    const FILTER: &str = r#"
format: 1
cases:
  - name: filter
    reference: twin
    sizes: {n: 1..9}
    inputs:
      x: f32[n]
      S: {struct: [n, inner, "&x[1]"]}
      inner: {struct: [count, null]}
    inouts: {count: u8}
    outputs: {r: int}
    setup: init(S)
    routine: r = filter(S)
    repeat: 1..4
"#;
    load("format: 1", FILTER).unwrap();
    for [right, wrong, message] in [
        ["null", "S", "it contains itself"],
        ["null", "'*inner'", "it contains itself"],
        ["null", "nothing", "field `nothing`: unknown operand"],
        ["null", "count", "already lies in `inner`"],
        ["null", "'*x'", "has a fixed size"],
        ["filter(S)", "filter(&S[1])", "a struct has no elements"],
        ["[n, inner,", "[n, '&inner[1]',", "a struct has no elements"],
        ["&x[1]", "&x[2]", "with n = 1, repeat = 1, `&x[2]` is outside `x: f32[n]`"],
        ["[count, null]", "[]", "it has no fields"],
        ["[count, null]}", "[count], type: u8}", "one of `type`, `struct` and `points_to`"],
        ["{r: int}", "{r: {struct: [n]}}", "belongs under `inputs`"],
        ["{count: u8}", "{count: pointer}", "only scratch is a bare `pointer`"],
        ["init(S)", "init(S, state)", "`setup`: unknown operand `state`"],
        ["init(S)", "r = init(S)", "delivers `r` in two ways"],
        ["init(S)", "init(&x[10])", "is outside `x: f32[n]`"],
        ["setup: init(S)", "persists: [r]", "which an output does only in memory"],
        ["repeat: 1..4", "persists: [x]", "add `repeat`"],
        ["1..4", "0..4", "keep within 1..256"],
        ["{n: 1..9}", "{n: 1..9, repeat: 2}", "a dimension has that name"],
        ["x: f32[n]", "x: f32[n]\n      count_after: u8 = 0", "needs the name `count_after`"],
    ] {
        assert!(FILTER.contains(right), "{right}");
        let error = load("format: 1", &FILTER.replacen(right, wrong, 1)).expect_err(wrong);
        let error = format!("{error:#}");
        assert!(error.contains("mine.yaml: case `filter`") && error.contains(message), "{error}");
    }
}

#[test]
fn each_mistake_in_a_suite_names_the_file_and_the_cause() {
    for [wrong, message] in [
        ["source: [a.c]", "unknown field `source`"],
        ["targets: [all, arm46]", "unknown target `arm46`"],
        ["build: [{defines: {LEVEL:2}}]", "space after the colon"],
        ["allow: [malloc]", "memset, memcpy"],
        ["stack_offset: {x86: 3}", "multiple of 4"],
        ["build: [{target: 'a['}]", "glob"],
        ["build: [{target: [x86, arm46]}]", "unknown target `arm46`"],
        ["build: [{toolchain: gc}]", "unknown toolchain `gc`"],
        ["built_in_cases: [nothing]", "unknown case or family `nothing`"],
    ] {
        let suite = load(&format!("format: 1\n{wrong}"), SCALE);
        let error = suite.and_then(|suite| suite.check_patterns(&["x86"], &["gcc"])).unwrap_err();
        let error = format!("{error:#}");
        assert!(error.contains("suite.yaml") && error.contains(message), "{wrong}: {error}");
    }
}

#[test]
fn matching_rules_apply_in_order() {
    let text = r#"
format: 1
build:
  - {base_flags: [-O2], defines: {A: 1, B: }}
  - {target: "arm*", toolchain: [clang], base_flags: [-Os], flags: [-g], includes: ["i/{target}"]}
stack_offset: {"x86*": 4, x86_64: 8}
"#;
    let suite = load(text, SCALE).unwrap();
    let include = format!("-I{}/i/arm64", suite.root.display());
    assert_eq!(suite.flags("arm64", "clang").extra, ["-DA=1", "-DB", "-g", &include]);
    assert_eq!(suite.flags("arm64", "clang").base.unwrap(), ["-Os"]);
    assert_eq!(suite.flags("arm64", "gcc").base.unwrap(), ["-O2"]);
    assert_eq!(suite.flags("x86", "clang").extra, ["-DA=1", "-DB"]);
    assert_eq!(["arm64", "x86", "x86_64"].map(|target| suite.stack_offset(target)), [0, 4, 8]);
}

#[test]
fn a_define_reaches_the_compiler_as_it_is_written() {
    let flags = |value: &str| {
        let text = format!("format: 1\nbuild:\n  - defines:\n      NULL: {value}\n");
        load(&text, SCALE).map(|suite| suite.flags("x86", "gcc").extra)
    };
    let values = "NULL null Null ~ True no 0x10 010 0o7 1.0 1.10 1e3 +1 -0 .5 .inf 1_000 1.5f ~0u";
    for value in values.split(' ').chain(["0x1FFFFFFFFFFFFFFFF"]) {
        assert_eq!(flags(value).unwrap(), [format!("-DNULL={value}")]);
    }
    assert_eq!([flags("").unwrap(), flags("''").unwrap()], [["-DNULL"], ["-DNULL="]]);
    for value in ["&buffer", "!DEBUG", "*pointer"] {
        assert!(format!("{:#}", flags(value).unwrap_err()).contains("put quotes"), "{value}");
    }
}

#[test]
fn a_suite_includes_built_in_cases() {
    let suite = load("format: 1\nbuilt_in_cases: ['matmul*']", SCALE).unwrap();
    assert_eq!(suite.cases.len(), 5);
    assert!(suite.is_hole("ref_out") && suite.is_hole("next"));
}

#[test]
fn every_f16_reads_back_and_takes_the_numbers_nearest_to_it() {
    let half = Type::F16;
    for (bits, sign) in itertools::iproduct!(0..0x7c00, [0, 0x8000]) {
        let (low, high) = (sign | bits, sign | (bits + 1));
        assert_eq!(half.parse(&half.decimal(low)).unwrap(), low);
        let tie = half.number(low).midpoint(half.number(high).clamp(-65536.0, 65536.0));
        let beside = [-1, 0, 1].map(|step| f64::from_bits(tie.to_bits().wrapping_add_signed(step)));
        assert_eq!(beside.map(|it| half.bits_of_number(it)), [low, high & !1, high], "{tie}");
    }
    assert_eq!([0x2e66, 0x7bff, 0xfc00].map(|it| half.decimal(it)), ["0.1", "65504.0", "-inf"]);
    assert_eq!([1e300, 1e-300].map(|it| half.bits_of_number(it)), [0x7c00, 0]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn expressions_follow_the_usual_precedence(a in 0..50i64, b in 0..50i64) {
        for (text, expected) in [
            ("a - b - 2*-(a + 1)", Some(a - b + 2 * (a + 1))),
            ("(a - 30) / 4 + a % 4", Some(((a - 30) as f64 / 4.0).floor() as i64 + a % 4)),
            ("1 << a + 1 >> 1 < 1 << b", Some((a < b).into())),
            ("a << 62", a.checked_mul(1 << 62)),
            ("a / b", a.checked_div(b)),
            ("a < b || a >= 9 && b != 3", Some((a < b || a >= 9 && b != 3).into())),
            ("max(a, b) - min(a, b) + log2(9)", Some((a - b).abs() + 3)),
            ("9223372036854775807 + a", i64::MAX.checked_add(a)),
        ] {
            let value = Expr::parse(text, &dims()).unwrap().value(&[a as usize, b as usize]);
            prop_assert_eq!(value, expected, "{}", text);
        }
    }

    #[test]
    fn a_damaged_case_is_refused_by_name_or_is_usable(
        at in 0..SCALE.len(),
        removed in 0..3usize,
        inserted in r"[\]\[(){}$,.=&:*/%<é 0an-]{0,2}",
    ) {
        let text = [&SCALE[..at], &inserted, SCALE.get(at + removed..).unwrap_or("")].concat();
        match load("format: 1", &text) {
            Err(error) => prop_assert!(error.to_string().contains("mine.yaml"), "{}", error),
            Ok(suite) => {
                let inputs = crate::generate::Inputs::new(suite.cases[0].clone(), None, &<_>::default());
                prop_assert!(inputs.map_or(true, |inputs| inputs.unwrap().range(0..20).count() == 20));
            }
        }
    }

    #[test]
    fn ordinals_order_and_give_back_the_elements(left: u64, right: u64) {
        for element in [Type::I8, Type::U16, Type::I32, Type::I64, Type::U64, Type::F16, Type::F32, Type::F64] {
            let [left, right] = [left, right].map(|bits| bits & element.mask());
            if element.number(left) < element.number(right) {
                prop_assert!(element.ordinal(left) < element.ordinal(right));
                prop_assert_eq!(element.bits_of_ordinal(element.ordinal(left)), left);
                prop_assert_eq!(element.parse(&element.decimal(left)).unwrap(), left);
            }
        }
    }
}
