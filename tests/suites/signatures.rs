//! Routines and stencils with random signatures: the compilers are the judges of our conventions.

use itertools::Itertools;
use stencilcheck::{Expect, Harness, Input, Rng, Type};

use crate::common::{Folder, MAIN_TARGETS};
use crate::failures;

/// The types that every toolchain has come first.
const TYPES: [&str; 11] =
    ["i8", "u8", "i16", "u16", "i32", "u32", "f32", "pointer", "i64", "u64", "f64"];
const NARROW: usize = 8;
/// One with each narrow result, and four with each wide one.
const SIGNATURES: usize = NARROW + 4 * (TYPES.len() - NARROW);
const MAX_ARGUMENTS: usize = 15;

pub fn harness() -> Harness {
    (1..=MAX_ARGUMENTS).fold(Harness::new(), |harness, count| {
        harness.reference(&format!("hash{count}"), move |input, expect| hash(count, input, expect))
    })
}

/// Follows signatures.h.
fn hash(arguments: usize, input: &Input, expect: &mut Expect) {
    let hash = (0..arguments).fold(0u32, |hash, index| {
        let bits = match input.element(index) {
            Type::F32 => input.scalar::<f32>(index).to_bits().into(),
            Type::F64 => input.scalar::<f64>(index).to_bits(),
            _ => input.integer(index, 0) as u64,
        };
        let hash = (hash ^ bits as u32).wrapping_mul(16_777_619).wrapping_add((bits >> 32) as u32);
        hash ^ hash >> 15
    });
    let long = u64::from(hash & !(1 << 30)) << 32 | u64::from(!hash);
    match input.element("r") {
        Type::F32 => expect.exactly("r", 0, (hash >> 8) as f32),
        Type::F64 => expect.exactly("r", 0, f64::from_bits(long)),
        Type::I64 | Type::U64 => expect.exactly("r", 0, long),
        _ => expect.exactly("r", 0, hash),
    }
}

struct Signature {
    name: String,
    arguments: Vec<&'static str>,
    /// `pointer` stands for a routine that returns nothing, and stores through a last argument.
    result: &'static str,
    /// Which argument each of the continuation's is. Each keeps its type.
    passed: Vec<usize>,
}

impl Signature {
    fn random(name: String, types: &[&'static str], result: &'static str, rng: &mut Rng) -> Self {
        // Few types at a time use up one class of registers.
        let palette = (0..=rng.below(4)).map(|_| rng.pick(types)).collect_vec();
        let count = if rng.one_in(2) { MAX_ARGUMENTS } else { rng.below(MAX_ARGUMENTS - 1) + 1 };
        let mut arguments = (0..count).map(|_| rng.pick(&palette)).collect_vec();
        arguments[rng.below(count)] = result;
        let mut passed = (0..count).collect_vec();
        for [left, right] in (0..count).array_combinations() {
            if arguments[left] == arguments[right] && rng.one_in(2) {
                passed.swap(left, right);
            }
        }
        Self { name, arguments, result, passed }
    }

    fn names(&self) -> String {
        (0..self.arguments.len()).map(|index| format!("a{index}")).join(", ")
    }

    /// The result takes the place of one argument of its type.
    fn passed_on(&self) -> String {
        let replaced = self.arguments.iter().rposition(|it| *it == self.result && *it != "pointer");
        let name = |&index| if Some(index) == replaced { "r".into() } else { format!("a{index}") };
        self.passed.iter().map(name).join(", ")
    }

    /// `attribute` goes on the stencil and its continuation.
    fn source(&self, attribute: &str) -> String {
        let Self { name, result, .. } = self;
        let each = || self.arguments.iter().enumerate();
        let parameters = each().map(|(index, it)| format!("{it} a{index}")).join(", ");
        let hash =
            each().fold("0".into(), |hash: String, (i, it)| format!("mix_{it}({hash}, a{i})"));
        let (routine, stencil) = match *result {
            "pointer" => (
                format!("void routine_{name}({parameters}, u32 *r) {{ *r = {hash}; }}"),
                format!("extern u32 hole; hole = {hash};"),
            ),
            _ => (
                format!(
                    "{result} routine_{name}({parameters}) {{ return make_{result}({hash}); }}"
                ),
                format!("{result} r = make_{result}({hash});"),
            ),
        };
        format!(
            "{routine}\nCONTINUATION {attribute} next_{name}({parameters});\n\
             void {attribute} stencil_{name}({parameters}) {{ {stencil} JUMP next_{name}({}); }}\n",
            self.passed_on()
        )
    }

    fn case(&self) -> String {
        let (name, names, count) = (&self.name, self.names(), self.arguments.len());
        let inputs = self.arguments.iter().enumerate();
        let inputs = inputs.map(|(i, it)| format!("a{i}: '{}'", it.replace("pointer", "i16[1]")));
        let (result, routine, holes) = match self.result {
            "pointer" => ("u32", format!("routine_{name}({names}, &r)"), "hole: r"),
            result => (result, format!("r = routine_{name}({names})"), ""),
        };
        format!(
            "- name: {name}\n  reference: hash{count}\n  inputs: {{{}}}\n  outputs: {{r: {result}}}\n  \
             routine: {routine}\n  stencil:\n    name: stencil_{name}({names})\n    \
             holes: {{{holes}}}\n    continuation: next_{name}({})\n",
            inputs.format(", "),
            self.passed_on()
        )
    }
}

/// The signatures with 64-bit types get a source of their own, which TriCore's back end refuses.
fn write_suite(folder: &Folder, convention: &str) {
    let mut rng = Rng::new(1);
    let attribute = format!("__attribute__(({}))", if convention == "c" { "" } else { convention });
    folder.write("suite.yaml", format!("{{format: 1, sources: [src], convention: {convention}}}"));
    folder.write("src/signatures.h", include_str!("signatures.h"));
    for (family, types) in [("narrow", &TYPES[..NARROW]), ("wide", &TYPES[4..])] {
        let results = if family == "narrow" { types } else { &[&TYPES[NARROW..]; 4].concat() };
        let signatures = results.iter().enumerate().map(|(index, result)| {
            Signature::random(format!("{family}{index}"), types, result, &mut rng)
        });
        let signatures = signatures.collect_vec();
        let source = signatures.iter().map(|it| it.source(&attribute)).join("");
        let cases = signatures.iter().map(Signature::case).join("");
        folder.write(&format!("src/{family}.c"), format!("#include \"signatures.h\"\n{source}"));
        folder.write(&format!("cases/{family}.yaml"), format!("format: 1\ncases:\n{cases}"));
    }
}

pub fn arguments_and_results_go_where_gcc_puts_them() {
    let targets = "arm64,armv6,armv7,armv7thumb,armv7mthumb,armv7mthumb_fpv5,armv81mthumb,\
                   riscv32,riscv64,x86,x86_64,sparc64,mips,s390x,armv7mthumb_soft,riscv32_soft";
    check("c", &format!("TOOLCHAIN=gcc TARGET={targets}"), &["s390x"]);
}

pub fn arguments_and_results_go_where_clang_puts_them() {
    let settings = format!("TOOLCHAIN=clang TARGET={MAIN_TARGETS},armv7mthumb_soft,riscv32_soft");
    check("c", &settings, &["armv", "riscv", "sparc64", "mips", "s390x"]);
}

pub fn arguments_go_where_clang_puts_them_under_preserve_none() {
    check("preserve_none", "TOOLCHAIN=clang,clang-22 TARGET=arm64,x86_64", &[]);
}

/// For the targets that start with one of `calling`, the compiler calls a continuation that takes
/// arguments on the stack. That is a true failure, and the only one allowed.
fn check(convention: &str, settings: &str, calling: &[&str]) {
    let folder = Folder::new();
    write_suite(&folder, convention);
    let settings = format!("SUITE=. CASES=40 OUT=out {settings}");
    let outcome = crate::users_test("signatures", &folder, &settings);
    outcome.exits(i32::from(!calling.is_empty()));
    let is_true_failure = |failure: &String| {
        failure.ends_with(" tail-call") && calling.iter().any(|target| failure.starts_with(target))
    };
    let (calls, false_alarms): (Vec<_>, _) =
        failures(&folder).into_iter().partition(is_true_failure);
    assert!(false_alarms.is_empty(), "{false_alarms:#?}");
    for trial in folder.trials("out").iter().filter(|trial| trial["status"] == "skip") {
        // With four registers for all arguments, each stencil that could be in a chain has more.
        let has_no_chain = trial["target"] == "armv7mthumb_soft" && trial["family"] == "chain";
        assert!(
            trial["target"] == "tricore" && trial["family"] == "wide" || has_no_chain,
            "{trial}"
        );
    }
    for (target, count) in calls.iter().counts_by(|failure| failure.split(' ').next().unwrap()) {
        assert!(count < SIGNATURES, "no stencil jumps on {target}");
    }
}
