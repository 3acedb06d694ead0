//! Disassembly by GNU objdump, for the extensions that capstone does not know.

use std::process::Command;

use itertools::Itertools;
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

use crate::isa::Extensions;

/// Gives the objdump of the binary utilities for a triple, if they are installed.
pub type FindObjdump = fn(&str) -> Option<Command>;

/// The address of each instruction in `code`, and its text if it is one. None without an objdump.
pub(super) fn decode(
    find: FindObjdump,
    extensions: &Extensions,
    code: &[u8],
    start: u64,
) -> Option<Vec<(u64, Option<String>)>> {
    let mut command = find(extensions.triple)?;
    let file = tempfile::NamedTempFile::new().ok()?;
    std::fs::write(&file, wrap(extensions, code)).ok()?;
    command.args(["--disassemble", "--disassemble-zeroes", "--no-show-raw-insn"]);
    command.args(extensions.arguments).arg(format!("--adjust-vma={start:#x}")).arg(file.path());
    let output = command.env("LC_ALL", "C").output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
}

/// An object, since raw bytes could have no mapping symbol.
fn wrap(extensions: &Extensions, code: &[u8]) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, extensions.architecture, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    object.append_section_data(text, code, 1);
    object.add_symbol(Symbol {
        name: extensions.marker.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Label,
        scope: SymbolScope::Compilation,
        weak: false,
        section: SymbolSection::Section(text),
        flags: SymbolFlags::None,
    });
    object.write().expect("ELF has these architectures")
}

/// Reads `  1c:<tab>le<tab>lr, 4 <.text+0x4><tab>@ a remark`.
fn parse(line: &str) -> Option<(u64, Option<String>)> {
    let (address, text) = line.split_once(":\t")?;
    let address = u64::from_str_radix(address.trim(), 16).ok()?;
    let words = text.split_whitespace().take_while(|it| !["@", ";", "#", "//"].contains(it));
    let mut text = words.format(" ").to_string().replace(", ", ",").replace(',', ", ");
    if let Some((before, _)) = text.split_once(" <.text") {
        let (instruction, target) = before.rsplit_once(' ')?;
        text = format!("{instruction} 0x{target}");
    }
    // Anything else is a directive or a complaint.
    let is_instruction = text.starts_with(|it: char| it.is_ascii_lowercase())
        && !["<", "undefined", "??"].iter().any(|it| text.contains(it));
    Some((address, is_instruction.then_some(text)))
}
