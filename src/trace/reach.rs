//! The functions under test that a symbol reaches. One section may hold others too.

use std::sync::Arc;

use super::Rules;
use super::decode::Decoded;
use crate::link::{Access, Function, ObjectSection, Reached, Unit};

/// A section of code under test.
pub struct CodeSection {
    pub section: ObjectSection,
    pub decoded: Arc<Decoded>,
    pub functions: Vec<Function>,
    /// For each function, whether a jump, a call or an address leads there from the symbol.
    pub is_reached: Vec<bool>,
}

pub struct Reach {
    pub code: Vec<CodeSection>,
    pub constants: Vec<ObjectSection>,
}

impl CodeSection {
    /// The index of the function that holds this offset.
    pub fn function_at(&self, offset: u64) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.range.end <= offset);
        (index < self.functions.len()).then_some(index)
    }
}

impl Reach {
    pub fn new(rules: &Rules, unit: &Unit) -> Self {
        let parts = unit.reached();
        let code = parts.iter().map(|Reached { section, is_library, .. }| {
            (section.access() == Access::Code && !is_library).then(|| {
                let (decoded, functions) = (rules.decode(section), section.functions());
                let is_reached = vec![false; functions.len()];
                CodeSection { section: section.clone(), decoded, functions, is_reached }
            })
        });
        let mut code: Vec<_> = code.collect();
        // Data and libraries are taken whole.
        let mut is_taken = vec![false; parts.len()];
        let mut pending = vec![(0, unit.offset())];
        while let Some((part, offset)) = pending.pop() {
            let (is_seen, range, jumps) = match &mut code[part] {
                Some(code) => {
                    let Some(index) = code.function_at(offset) else { continue };
                    let range = code.functions[index].range.clone();
                    (&mut code.is_reached[index], range, &code.decoded.jumps[..])
                }
                None => (&mut is_taken[part], 0..u64::MAX, &[][..]),
            };
            if !std::mem::replace(is_seen, true) {
                let references =
                    parts[part].references.iter().filter(|it| range.contains(&it.from));
                pending.extend(references.map(|it| (it.section, it.to)));
                pending
                    .extend(jumps.iter().filter(|it| range.contains(&it.0)).map(|it| (part, it.1)));
            }
        }
        let taken = parts.into_iter().zip(is_taken).filter(|(part, is_taken)| {
            *is_taken && !part.is_library && part.section.access() == Access::Constant
        });
        let constants = taken.map(|(part, _)| part.section).collect();
        Self { code: code.into_iter().flatten().collect(), constants }
    }
}
