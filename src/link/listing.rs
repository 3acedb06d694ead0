//! Disassembly, with relocations and holes marked.

use std::borrow::Cow;
use std::ops::Range;

use capstone::Capstone;
use itertools::Itertools;
use object::Endian;
use rustc_hash::FxHashMap;

use super::{Access, Object, ObjectSection, objdump};
use crate::isa::{Decoder, Isa};

pub const NOT_DECODED: &str = "(not decoded)";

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
    pub relocation: Cow<'static, str>,
    pub symbol: String,
    pub is_hole: bool,
}

impl ObjectSection {
    /// These of its bytes before patching: each line with its mode, as capstone reads it, and then
    /// in the best words to be had.
    pub(super) fn listing(&self, extent: Range<u64>) -> Vec<(Option<usize>, Line, String)> {
        if extent.is_empty() {
            return vec![];
        }
        let section = self.section();
        let later = &section.runs[section.runs.partition_point(|run| run.offset <= extent.start)..];
        let starts = later.iter().map(|run| run.offset).take_while(|&start| start < extent.end);
        let bounds = [extent.start].into_iter().chain(starts).chain([extent.end]);
        let runs = bounds.dedup().tuple_windows().flat_map(|(start, end)| {
            let (mode, bytes) =
                (section.mode_at(start), &self.bytes()[start as usize..end as usize]);
            let lines = by_capstone(self.object.isa, mode, bytes, start);
            let best = self.object.reworded(lines.clone(), mode, bytes, start);
            lines.into_iter().zip(best).map(move |(line, best)| (mode, line, best.text))
        });
        runs.collect()
    }
}

impl super::Unit {
    /// Whether any code that it reaches has an instruction that begins in one of these ways.
    pub fn has_instruction(&self, beginnings: &[&str]) -> bool {
        let sections = self.reached().into_iter().map(|reached| reached.section);
        let code = sections.filter(|it| !beginnings.is_empty() && it.access() == Access::Code);
        let mut lines = code.flat_map(|it| it.listing(0..it.bytes().len() as u64));
        lines.any(|(.., text)| beginnings.iter().any(|beginning| text.starts_with(beginning)))
    }
}

impl Object {
    /// Covers all of `bytes` with lines. Without a mode they are data.
    pub(super) fn disassemble(&self, mode: Option<usize>, bytes: &[u8], start: u64) -> Vec<Line> {
        self.reworded(by_capstone(self.isa, mode, bytes, start), mode, bytes, start)
    }

    /// Capstone's lines of these bytes, in objdump's words if it may not know one of them.
    fn reworded(
        &self,
        mut lines: Vec<Line>,
        mode: Option<usize>,
        bytes: &[u8],
        start: u64,
    ) -> Vec<Line> {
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
