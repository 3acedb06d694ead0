//! Writes random C programs that have no undefined behaviour.
//!
//! Expressions have no side effects, integers overflow only as unsigned, every float passes through
//! `tame`, and each function calls only earlier ones.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const TYPES: [&str; 9] = ["i8", "u8", "i16", "u16", "i32", "u32", "u32", "u64", "float"];
const HELPERS: usize = 3;

/// `I` stands for an integer expression, `F` for a float one and `K` for a constant.
#[rustfmt::skip]
const INTEGER_FORMS: &[&str] = &[
    "(u32)I + (u32)I", "(u32)I - (u32)I", "(u32)I * (u32)I", "I & I", "I | I", "I ^ I", "~I", "!I",
    "(i16)I * (i8)I", "(i16)I + (u16)I", "(u8)I - (i8)I", "(u32)I + K", "(u32)I * K", "I & K",
    "(u32)I << (I & 31)", "(u32)I >> (I & 31)", "(i32)I >> (I & 31)", "(i32)I >> (K & 31)",
    "(u64)I << (I & 63)", "(i64)I >> (I & 63)", "(u64)I * (u64)I >> (K & 63)", "(u64)I - (u64)I",
    "quotient((i32)I, (i32)I)", "modulus((i32)I, (i32)I)", "quotient((i8)I, (i8)I)",
    "(u32)I / ((u32)I | 1)", "(u16)I % ((u8)I + 1)", "(i32)I / 7", "(i32)I % 16", "(u32)I / (K | 1)",
    "I < I", "I <= I", "I > I", "I >= I", "I == I", "I != I", "(i32)I < (i32)K", "I && I", "I || I",
    "I ? I : I", "(i8)I", "(u8)I", "(i16)I", "(u16)I", "mix((u32)I, (u32)I)",
    "F < F", "F >= F", "F == F", "!(F > F)", "to_signed(F)", "to_unsigned(F)", "bits_of(F)",
];

#[rustfmt::skip]
const FLOAT_FORMS: &[&str] = &[
    "F + F", "F - F", "F * F", "F / F", "-F", "__builtin_fabsf(F)", "I ? F : F", "(float)(i32)I",
    "(float)(u32)I", "(float)(i8)I", "any_float((u32)I)", "(i16)K / 10.0f", "F + (float)(u8)I",
];

/// Something to read and assign. An `I` in the text is an index yet to be chosen.
#[derive(Clone)]
struct Place {
    text: String,
    ty: &'static str,
}

struct Helper {
    name: String,
    /// `None` is a pointer into the input.
    parameters: Vec<Option<&'static str>>,
    returns: &'static str,
}

struct Writer {
    seed: u64,
    draws: u64,
    places: Vec<Place>,
    /// What can only be read.
    sources: Vec<Place>,
    helpers: Vec<Helper>,
}

/// A program called `name`, after the macros and functions of `program.h`.
pub fn program(name: &str, seed: u64) -> String {
    let mut writer = Writer { seed, draws: 0, places: vec![], sources: vec![], helpers: vec![] };
    let ty = writer.pick(&TYPES[..6]);
    let entries = (0..8).map(|_| format!("({ty}){}", writer.constant())).join(", ");
    let table = Place { text: format!("{name}_table[I & 7]"), ty };
    let mut text = format!("static const {ty} {name}_table[8] = {{{entries}}};\n");
    for index in 0..HELPERS {
        writer.sources = vec![table.clone()];
        text += &writer.helper(format!("{name}_helper{index}"));
    }
    writer.places.clear();
    writer.sources = vec![table, Place { text: "in[I & 15]".into(), ty: "u32" }];
    writer.sources.extend((0..16).map(|index| Place { text: format!("in[{index}]"), ty: "u32" }));
    let body = writer.body(14, 10);
    let results = writer.results().into_iter().enumerate();
    let stores =
        results.map(|(index, value)| format!("out[{0}] ^= {value};\n", index % 32)).join("");
    text + &format!("PROGRAM({name}) {{\n{body}{stores}}}\n")
}

impl Writer {
    fn below(&mut self, limit: usize) -> usize {
        self.draws += 1;
        (xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed) % limit as u64) as usize
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Mostly near a power of two, where an instruction's constant runs out of bits.
    fn constant(&mut self) -> String {
        let near = (1u32 << self.below(32)).wrapping_add(self.below(3) as u32).wrapping_sub(1);
        let choices =
            [near, near.wrapping_neg(), self.below(20) as u32, self.below(1 << 32) as u32];
        format!("{}u", self.pick(&choices))
    }

    fn expand(&mut self, form: &str, depth: usize) -> String {
        let expand = |letter| match letter {
            'I' => self.expression("u32", depth),
            'F' => self.expression("float", depth),
            'K' => self.constant(),
            _ => letter.into(),
        };
        form.chars().map(expand).collect()
    }

    /// A float if `ty` is one, and otherwise an integer of any type.
    fn expression(&mut self, ty: &str, depth: usize) -> String {
        let is_float = ty == "float";
        if depth == 0 || self.below(6) == 0 {
            let readable = self.places.iter().chain(&self.sources);
            let fitting = readable.filter(|place| (place.ty == "float") == is_float);
            let places = fitting
                .filter(|place| depth > 0 || !place.text.contains('I'))
                .cloned()
                .collect_vec();
            return match (places.is_empty(), is_float) {
                (true, true) => self.expand("any_float(K)", 0),
                (true, false) => self.constant(),
                _ => {
                    let place = self.pick(&places);
                    self.expand(&place.text, 0)
                }
            };
        }
        let form = self.pick(if is_float { FLOAT_FORMS } else { INTEGER_FORMS });
        format!("{}({})", if is_float { "tame" } else { "" }, self.expand(form, depth - 1))
    }

    fn call(&mut self, ty: &str) -> String {
        let fits = |helper: &Helper| (helper.returns == "float") == (ty == "float");
        let fitting = self.helpers.iter().positions(fits).collect_vec();
        if fitting.is_empty() {
            return self.expression(ty, 2);
        }
        let index = self.pick(&fitting);
        let parameters = self.helpers[index].parameters.clone();
        let argument = |parameter| match parameter {
            Some(ty) => self.expression(ty, 1),
            None => "in".into(),
        };
        let arguments = parameters.into_iter().map(argument).join(", ");
        format!("{}({arguments})", self.helpers[index].name)
    }

    fn statements(&mut self, count: usize, depth: usize) -> String {
        (0..count).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let place = self.pick(&self.places.clone());
        let target = self.expand(&place.text, 0);
        let test = self.expression("u32", 2);
        match self.below(if depth == 0 { 4 } else { 8 }) {
            0..3 => format!("{target} = {};\n", self.expression(place.ty, 3)),
            3 => format!("{target} = {};\n", self.call(place.ty)),
            4 | 5 => {
                let [then, otherwise] = [2, 1].map(|count| self.statements(count, depth - 1));
                format!("if ({test}) {{\n{then}}} else {{\n{otherwise}}}\n")
            }
            6 => {
                let counter = format!("i{depth}");
                self.sources.push(Place { text: counter.clone(), ty: "u32" });
                let [first, last] = [2, 1].map(|count| self.statements(count, depth - 1));
                let leave = format!(
                    "if ({}) {};",
                    self.expand("I < I", 1),
                    self.pick(&["break", "continue"])
                );
                self.sources.pop();
                let header =
                    format!("u32 {counter} = 0, end = {test} & 7; {counter} < end; {counter}++");
                format!("for ({header}) {{\n{first}{leave}\n{last}}}\n")
            }
            _ => {
                let case = |label| {
                    format!(
                        "{label}: {}{}\n",
                        self.statement(depth - 1),
                        self.pick(&["break;", ""])
                    )
                };
                let cases: String =
                    ["case 0", "case 1: case 5", "default", "case 6"].map(case).concat();
                format!("switch ({test} & 7) {{\n{cases}}}\n")
            }
        }
    }

    /// Declares scalars, an array and a struct, and then works on them.
    fn body(&mut self, scalars: usize, statements: usize) -> String {
        let mut text = String::new();
        for index in 0..scalars {
            let ty = self.pick(&TYPES);
            let qualifier = if self.below(10) == 0 { "volatile " } else { "" };
            text += &format!("{qualifier}{ty} v{index} = {};\n", self.expression(ty, 1));
            self.places.push(Place { text: format!("v{index}"), ty });
        }
        let [element, first, second] = [(); 3].map(|()| self.pick(&TYPES));
        let elements = (0..4).map(|_| self.expression(element, 1)).join(", ");
        let members = [first, second].map(|ty| self.expression(ty, 1)).join(", ");
        text += &format!("{element} array[4] = {{{elements}}};\n");
        text += &format!("struct {{ {first} x; {second} y; }} s[2] = {{{{{members}}}}};\n");
        let places = [("array[I & 3]", element), ("s[I & 1].x", first), ("s[I & 1].y", second)];
        self.places.extend(places.map(|(text, ty)| Place { text: text.into(), ty }));
        text + &self.statements(statements, 2)
    }

    /// Each variable as a word.
    fn results(&self) -> Vec<String> {
        let each = |place: &Place| {
            let function = if place.ty == "float" { "bits_of" } else { "fold" };
            let indices = if place.text.contains('I') { 0..4 } else { 0..1 };
            let text = place.text.clone();
            indices
                .map(move |index| format!("{function}({})", text.replace('I', &index.to_string())))
        };
        self.places.iter().flat_map(each).collect()
    }

    fn helper(&mut self, name: String) -> String {
        let mut parameters = vec![None];
        let mut declared = vec!["const u32 *in".to_owned()];
        self.places.clear();
        for index in 0..self.below(12) {
            let ty = (self.below(3) > 0).then(|| self.pick(&TYPES));
            declared.push(format!("{} p{index}", ty.unwrap_or("const u32 *")));
            match ty {
                Some(ty) => self.places.push(Place { text: format!("p{index}"), ty }),
                None => self.sources.push(Place { text: format!("p{index}[{index}]"), ty: "u32" }),
            }
            parameters.push(ty);
        }
        let returns = self.pick(&TYPES);
        let body = self.body(2, 2);
        let hash =
            self.results().iter().fold("0".into(), |all: String, one| format!("mix({all}, {one})"));
        let value = if returns == "float" { format!("any_float({hash})") } else { hash };
        let (test, tail_call) = (self.expand("I < I", 1), self.call(returns));
        let kind = self.pick(&["APART", "APART", "static inline"]);
        let text = format!(
            "{kind} {returns} {name}({}) {{\n{body}if ({test}) return {tail_call};\nreturn {value};\n}}\n",
            declared.join(", ")
        );
        self.helpers.push(Helper { name, parameters, returns });
        text
    }
}
