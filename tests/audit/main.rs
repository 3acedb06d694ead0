//! `audit`, and what `run`, `compare`, `upgrade` and `inspect` do with the same reading.

#[path = "../common/mod.rs"]
mod common;

mod command;
mod comparison;
mod facts;
mod registers;
mod rules;

use common::Folder;
use serde_json::Value;

/// One for each instruction set that has an assembler.
const TARGETS: &str = "arm64,armv7,armv7mthumb,riscv32,riscv64,x86,x86_64,sparc64,mips,s390x";

/// A suite without cases in this folder, of all the code in it.
fn suite(keys: &str) -> Folder {
    let folder = Folder::new();
    folder.write("suite.yaml", format!("format: 1\nsources: [.]\ncontinuations: [next]\n{keys}\n"));
    folder
}

/// Assembly with these functions, all in one section.
fn assembly<'a>(target: &str, functions: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let start = match target {
        "arm64" => ".arch armv8.5-a+sve",
        "armv7" => ".syntax unified; .arm",
        "mips" => ".set noreorder",
        "x86" | "x86_64" => ".intel_syntax noprefix",
        _ if target.contains("thumb") => ".syntax unified; .thumb",
        _ => "",
    };
    let function = |(name, body)| {
        format!(
            ".globl {name}; .type {name}, %function\n{name}: {body}\n.size {name}, . - {name}\n"
        )
    };
    format!("{start}\n{}", functions.into_iter().map(function).collect::<String>())
}

fn trial(folder: &Folder, symbol: &str) -> Value {
    folder.trials("out").into_iter().find(|trial| trial["symbol"] == symbol).unwrap()
}

/// Each fault of a trial, as "kind subject".
fn faults(trial: &Value) -> Vec<String> {
    let faults = trial["code"]["faults"].as_array().unwrap_or_else(|| panic!("{trial}"));
    let words = |it: &Value| [&it["kind"], &it["subject"]].map(|it| it.as_str().unwrap()).join(" ");
    faults.iter().map(words).collect()
}
