//! Structs, as each target's compiler lays them out.

use itertools::Itertools;
use stencilcheck::Rng;

use crate::common::Folder;
use crate::run::run;
use crate::{TARGETS, must_catch, must_pass};

#[test]
fn right_code_passes_alone_and_in_runs() {
    must_pass(
        "dsp",
        &format!("--cases 1500 --target {TARGETS},x86,s390x matrix meter limits stream"),
    );
}

#[test]
fn a_wrong_layout_is_caught() {
    let faults = [
        ["matrix_transpose", "", ""],
        ["meter_read", "", ""],
        ["limits_width", "value", "changes with the garbage"],
    ];
    must_catch("dsp", 1, &format!("--target {TARGETS}"), &faults);
}

#[test]
fn fields_that_are_inputs_and_their_padding_must_stay() {
    let faults = [
        ["matrix_transpose", "memory", "changes its input `to`: it writes to byte "],
        ["meter_read", "memory", "in its field `&x[1]`"],
        ["limits_width", "memory", "byte 1, in its padding"],
    ];
    must_catch("dsp", 2, &format!("--target {TARGETS}"), &faults);
}

#[test]
fn a_struct_has_borders_and_its_outputs_are_judged() {
    let faults = [
        ["matrix_transpose", "memory", "past the end of `from`"],
        ["meter_read", "value", "last["],
    ];
    must_catch("dsp", 3, &format!("--target {TARGETS}"), &faults);
}

#[test]
fn more_buffers_than_a_board_has_guards_take_turns() {
    let (folder, names) = (Folder::new(), (0..9).map(|index| format!("a{index}")).collect_vec());
    let inputs = names.iter().map(|name| format!("{name}: 'u8[4]'")).join(", ");
    let case =
        format!("{{name: f, routine: f(all), inputs: {{all: {{struct: {names:?}}}, {inputs}}}}}");
    folder.write("cases/f.yaml", format!("{{format: 1, cases: [{case}]}}"));
    folder.write("suite.yaml", "{format: 1, sources: [f.c]}");
    // The tracer watches only the first calls.
    folder.write(
        "f.c",
        "void f(volatile char **all) { static int calls; if (++calls > 1100) all[8][4]; }",
    );
    run(&folder, "--suite . --target armv7mthumb --cases 4000")[0].must_be("memory", "`a8`");
}

/// A random struct in C and as operands of a case.
#[derive(Default)]
struct Random {
    inputs: Vec<String>,
    /// In C, the path of each scalar field that has an operand, with that operand and its type.
    leaves: Vec<(String, String, &'static str)>,
}

impl Random {
    /// Declares the operand `name`, and returns its type in C.
    fn structure(
        &mut self,
        name: &str,
        path: &str,
        types: &[&'static str],
        rng: &mut Rng,
    ) -> String {
        let (mut members, mut fields) = (String::new(), vec![]);
        for index in 0..=rng.below(4) {
            let (own, element) = (format!("{name}_{index}"), rng.pick(types));
            let (member, field) = match rng.below(6) {
                0 if name.len() < 4 => {
                    let inner = self.structure(&own, &format!("{path}{own}."), types, rng);
                    (format!("{inner} {own}"), format!("'*{own}'"))
                }
                1 => (format!("void *{own}"), "null".into()),
                2 => {
                    self.inputs.push(format!("{own}: '{element}[3]'"));
                    (format!("{element} {own}[3]"), format!("'*{own}'"))
                }
                _ => {
                    self.inputs.push(format!("{own}: {element}"));
                    self.leaves.push((format!("{path}{own}"), own.clone(), element));
                    (format!("{element} {own}"), own)
                }
            };
            members += &format!("{member}; ");
            fields.push(field);
        }
        self.inputs.push(format!("{name}: {{struct: [{}]}}", fields.join(", ")));
        format!("struct {{ {members}}}")
    }
}

/// Each function also gets the fields by value, and traps unless its own struct agrees. It reads the
/// struct's last byte, and traps unless an array of structs has the same stride.
#[test]
fn random_structs_are_laid_out_as_the_compilers_do() {
    const TYPES: [&str; 7] = ["u8", "i16", "u32", "f32", "u8", "i64", "f64"];
    let (folder, mut rng) = (Folder::new(), Rng::new(1));
    folder.write("suite.yaml", "{format: 1, sources: [src]}");
    folder.write("src/signatures.h", include_str!("../suites/signatures.h"));
    for (family, types) in [("narrow", &TYPES[..4]), ("wide", &TYPES[..])] {
        let (mut source, mut cases) = ("#include \"signatures.h\"\n".to_owned(), String::new());
        for number in 0..10 {
            let (name, mut random) = (format!("{family}{number}"), Random::default());
            let structure = random.structure("s", "", types, &mut rng);
            let each = || random.leaves.iter();
            let parameters = each().map(|(_, own, element)| format!(", {element} {own}")).join("");
            let differs = each().map(|(path, own, _)| format!(" || p->s.{path} != {own}")).join("");
            source += &format!(
                "struct {name} {{ u8 first; {structure} s; u8 after; }};\n\
                 void {name}(const struct {name} *p, const void *s, const u8 *after{parameters}) {{\n\
                 (void)((const volatile u8 *)(p + 1))[-1];\n\
                 if (s != &p->s || after != &p->after{differs}) *(volatile u8 *)p = 0; }}\n"
            );
            let arguments = each().map(|(_, own, _)| format!(", {own}")).join("");
            cases += &format!(
                "- name: {name}\n  classes: [ordinary, wide]\n  routine: {name}(p, s, after{arguments})\n  \
                 inputs: {{first: u8, after: 'u8[1]', p: {{struct: [first, '*s', '*after']}}, {}}}\n",
                random.inputs.join(", ")
            );
        }
        folder.write(&format!("src/{family}.c"), source);
        folder.write(&format!("cases/{family}.yaml"), format!("format: 1\ncases:\n{cases}"));
    }
    let targets = "x86,x86_64,armv7,arm64,riscv32,mips,sparc64,s390x,tricore";
    for verdict in run(&folder, &format!("--suite . --cases 10 --target {targets}")) {
        let is_skipped = verdict.target == "tricore" && verdict.symbol.starts_with("wide");
        if !is_skipped {
            verdict.must_be("pass", "");
        }
    }
}
