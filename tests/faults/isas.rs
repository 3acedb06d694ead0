//! Each detector, proved on each target: by the assembly of isas.yaml, and by every_target.c.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::Folder;
use crate::run::{Verdict, fixture, run};

/// A symbol, and the verdict that it must get.
struct Piece {
    name: String,
    code: String,
    shape: Shape,
    kind: &'static str,
    words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Routine,
    Stencil,
    /// A routine that must return 0.0.
    Zero,
    /// A routine that must return its 16-bit argument.
    Identity,
}

/// The entries of isas.yaml, by target.
fn isas() -> BTreeMap<String, Value> {
    let entries: Vec<Value> =
        stencilcheck::test_tools::parse_yaml(include_str!("isas.yaml")).unwrap();
    let mut isas = BTreeMap::<String, Value>::new();
    for entry in entries {
        let mut isa = entry["like"].as_str().map_or(json!({}), |like| isas[like].clone());
        isa.as_object_mut().unwrap().extend(entry.as_object().unwrap().clone());
        let targets = entry["targets"].as_array().unwrap();
        isas.extend(targets.iter().map(|target| (text(target), isa.clone())));
    }
    isas
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).into()
}

fn pieces(isa: &Value) -> Vec<Piece> {
    use Shape::*;
    let mut pieces = vec![];
    let mut add = |name: &str, code: &str, shape, kind, words: &[&str]| {
        let end = text(&isa[if shape == Stencil { "jump" } else { "return" }]);
        let words = words.iter().map(ToString::to_string).collect();
        let name = name.replace(' ', "_");
        pieces.push(Piece { name, code: format!("{code}\n{end}"), shape, kind, words });
    };
    for (flip, registers) in isa["saved"].as_object().unwrap() {
        for register in text(registers).split(' ') {
            let (code, words) = (flip.replace('R', register), format!("preserve {register} ("));
            add(&format!("flips {register}"), &code, Routine, "abi", &[&words]);
        }
    }
    let restores = isa["return_restores"] == true;
    for (name, code) in isa["state"].as_object().unwrap() {
        let words = format!("preserve {name} (");
        if !restores {
            add(&format!("routine sets {name}"), &text(code), Routine, "abi", &[&words]);
        }
        add(&format!("stencil sets {name}"), &text(code), Stencil, "abi", &[&words]);
    }
    let code = |key: &str| text(&isa[key]);
    let leak = if restores { "pass" } else { "abi" };
    add("routine leaks", &code("leak"), Routine, leak, &[]);
    add("stencil leaks", &code("leak"), Stencil, "abi", &["off by -16 bytes at next"]);
    add("calls", &code("call"), Stencil, "tail-call", &["instead of jumping"]);
    add("stale", &code("stale"), Zero, "value", &[]);
    for (name, shape) in [("routine", Routine), ("stencil", Stencil)] {
        add(&format!("{name} is free"), &code("free"), shape, "pass", &[]);
        add(&format!("{name} is deep"), &code("deep"), shape, "pass", &[]);
        add(&format!("{name} is above"), &code("above"), shape, "abi", &["frame, 0 bytes above"]);
    }
    if let Some(code) = isa["narrow"].as_str() {
        add("narrow", code, Identity, "abi", &["does not extend the i16 `out`"]);
    }
    for name in ["illegal", "wild"].into_iter().filter(|name| isa.get(name).is_some()) {
        let trap = &isa[name];
        let place = format!(", at {name}+{:#x}\n", trap["at"].as_u64().unwrap());
        let shows = format!("executing {}", text(&trap["shows"]));
        let address = trap["address"].as_u64().map(|address| format!("address   {address:#x}"));
        let words = [place, shows, text(&trap["cause"]), address.unwrap_or_default()];
        add(name, &text(&trap["code"]), Routine, "trap", &words.each_ref().map(String::as_str));
    }
    let words = vec!["runs off its end".into()];
    let (name, code) = ("unfinished".into(), "nop".into());
    pieces.push(Piece { name, code, shape: Stencil, kind: "continuation", words });
    pieces
}

impl Piece {
    fn assembly(&self) -> String {
        let Self { name, code, .. } = self;
        format!(
            ".section .text.{name}, \"ax\"\n.balign 4\n.global {name}\n.type {name}, %function\n\
             {name}:\n{code}\n.size {name}, .-{name}\n"
        )
    }

    fn case(&self) -> Value {
        let name = &self.name;
        match self.shape {
            Shape::Routine => {
                json!({"name": name, "inputs": {"a": "int"}, "routine": format!("{name}(a)")})
            }
            Shape::Stencil => json!({"name": name, "inputs": {"a": "int"},
                "stencil": {"name": format!("{name}(a)"), "continuation": "next"}}),
            Shape::Zero => json!({"name": name, "reference": "sum", "sizes": {"n": "0..0"},
                "inputs": {"a": "float[n]"}, "outputs": {"out": "float"},
                "routine": format!("out = {name}(a, n)")}),
            Shape::Identity => json!({"name": name, "reference": "copy", "inputs": {"a": "i16"},
                "outputs": {"out": "i16"}, "routine": format!("out = {name}(a)")}),
        }
    }
}

#[test]
fn each_way_to_break_each_abi_is_caught() {
    let (folder, mut all) = (Folder::new(), BTreeMap::new());
    for (target, isa) in isas() {
        let pieces = pieces(&isa);
        let start = isa["start"].as_str().unwrap_or_default();
        let source = format!("{start}\n{}", pieces.iter().map(Piece::assembly).join("\n"));
        folder.write(&format!("{target}.S"), source);
        all.extend(pieces.into_iter().map(|it| ((target.clone(), it.name.clone()), it)));
    }
    let cases = all.values().unique_by(|piece| &piece.name).map(Piece::case).collect_vec();
    folder.write("suite.yaml", "format: 1");
    folder.write("cases/abi.yaml", json!({"format": 1, "cases": cases}).to_string());

    let verdicts = run(&folder, "--suite . --source {target}.S --target all --cases 20");
    let mut wrong = vec![];
    for verdict in verdicts.iter().filter(|verdict| verdict.symbol != "chains") {
        let piece = all.remove(&(verdict.target.clone(), verdict.symbol.clone())).unwrap();
        let is_right = verdict.kind == piece.kind
            && piece.words.iter().all(|words| verdict.message.contains(words))
            && (!piece.name.ends_with("is_deep") || verdict.trial["peak_stack"] == 512);
        let peak = &verdict.trial["peak_stack"];
        wrong.extend((!is_right).then(|| format!("{verdict}\n  peak stack {peak}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(all.keys().collect_vec(), Vec::<&(String, String)>::new(), "these did not run");
}

#[test]
fn every_target_catches_wrong_values_stray_accesses_hangs_and_byte_order() {
    let source = fixture("every_target.c");
    let verdicts = run(&Folder::new(), &format!("--source {source} --target all --timeout 0.1"));
    assert_eq!(verdicts.len(), 5 * isas().len());
    for verdict @ Verdict { target, symbol, .. } in &verdicts {
        match (symbol.as_str(), target.as_str()) {
            ("aux_arr_sum_int", _) => verdict.must_be("value", "n = 5"),
            ("aux_arr_sumaxis_int", _) => {
                verdict.must_be("memory", "writes past the end of `out` (index 1, length 1)")
            }
            ("aux_arr_max_int", _) => verdict
                .must_be("memory", "past the end of `a` (index 1, length 1), at aux_arr_max_int+"),
            ("aux_arr_min_int", _) => verdict.must_be("timeout", "no end after"),
            (_, "sparc64" | "mips" | "s390x") => verdict.must_be("value", "disagree  arm64, armv6"),
            _ => verdict.must_be("pass", ""),
        };
    }
}
