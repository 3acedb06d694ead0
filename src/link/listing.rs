//! Disassembly, with relocations and holes marked.

use capstone::Capstone;
use itertools::Itertools;
use object::Endian;
use rustc_hash::FxHashMap;

use super::unit::Destination;
use super::{Object, Unit, objdump};
use crate::isa::{Decoder, Isa};

const NOT_DECODED: &str = "(not decoded)";

/// One instruction, or up to four bytes of data.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// From the start of the section, as the targets of branches are.
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub text: String,
    pub marks: Vec<Mark>,
}

/// A relocation within a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub relocation: &'static str,
    pub symbol: String,
    pub is_hole: bool,
}

impl Unit {
    /// The symbol's own code, before patching.
    pub fn listing(&self) -> Vec<Line> {
        let root = self.root();
        let section = root.section();
        let starts =
            section.runs.iter().map(|run| run.offset).filter(|it| self.extent.contains(it));
        let bounds = [self.extent.start].into_iter().chain(starts).chain([self.extent.end]);
        let runs = bounds.dedup().tuple_windows().flat_map(|(start, end)| {
            let bytes = &root.contents()[start as usize..end as usize];
            root.object.disassemble(section.mode_at(start), bytes, start)
        });
        let mut lines = runs.collect_vec();
        for patch in &root.patches {
            let offset = patch.site.offset as u64;
            if self.extent.contains(&offset) {
                let line = lines.partition_point(|line| line.offset <= offset) - 1;
                lines[line].marks.push(Mark {
                    relocation: patch.relocation.name,
                    symbol: root.object.symbols[patch.site.symbol].name.clone(),
                    is_hole: matches!(patch.destination, Destination::Hole(_)),
                });
            }
        }
        lines
    }
}

impl Object {
    /// Covers all of `bytes` with lines. Without a mode they are data.
    pub(super) fn disassemble(&self, mode: Option<usize>, bytes: &[u8], start: u64) -> Vec<Line> {
        let mut lines = by_capstone(self.isa, mode, bytes, start);
        let Some(extensions) = self.extensions.filter(|_| mode.is_some()) else { return lines };
        let is_doubtful =
            |it: &Line| it.text == NOT_DECODED || (extensions.may_be_misread)(&it.bytes);
        if lines.iter().any(is_doubtful) {
            let decoded = objdump::decode(self.find_objdump, extensions, bytes, start);
            // It takes over all lines, since the two differ in style.
            let mut decoded: FxHashMap<_, _> = decoded.into_iter().flatten().collect();
            for line in &mut lines {
                match decoded.remove(&line.offset).flatten() {
                    Some(text) => line.text = text,
                    None if is_doubtful(line) => line.text = NOT_DECODED.into(),
                    None => {}
                }
            }
        }
        lines
    }
}

/// Covers all of `bytes`, which lie at `start`, with lines. Without a mode they are data.
pub fn by_capstone(isa: &Isa, mode: Option<usize>, bytes: &[u8], start: u64) -> Vec<Line> {
    let mode = mode.map(|mode| &isa.modes[mode]);
    let decoder = mode.map(|mode| open(isa, &mode.decoder));
    let mut lines = Vec::<Line>::new();
    loop {
        let offset = lines.last().map_or(start, |line| line.offset + line.bytes.len() as u64);
        let Some(rest @ [_, ..]) = bytes.get((offset - start) as usize..) else { return lines };
        let decoded = decoder.as_ref().and_then(|decoder| decoder.disasm_all(rest, offset).ok());
        if let Some(decoded) = decoded.filter(|decoded| !decoded.is_empty()) {
            lines.extend(decoded.iter().map(|instruction| {
                let words = [instruction.mnemonic(), instruction.op_str()].into_iter().flatten();
                let text = words.flat_map(str::split_whitespace).join(" ");
                line(instruction.address(), instruction.bytes(), text)
            }));
        } else {
            let bytes = &rest[..mode.map_or(4, |mode| (mode.length)(rest)).min(rest.len())];
            let text = if mode.is_some() { NOT_DECODED.into() } else { data(isa, bytes) };
            lines.push(line(offset, bytes, text));
        }
    }
}

fn line(offset: u64, bytes: &[u8], text: String) -> Line {
    Line { offset, bytes: bytes.to_vec(), text, marks: Vec::new() }
}

fn data(isa: &Isa, bytes: &[u8]) -> String {
    match bytes.try_into() {
        Ok(word) => format!(".word {:#010x}", isa.endian.read_u32(word)),
        Err(_) => format!(".byte {:#04x}", bytes.iter().format(", ")),
    }
}

fn open(isa: &Isa, decoder: &Decoder) -> Capstone {
    let endian = isa.endian.is_big_endian().then_some(capstone::Endian::Big);
    Capstone::new_raw(decoder.arch, decoder.mode, decoder.extra.iter().copied(), endian)
        .expect("capstone is built with every instruction set")
}
