//! Reads functions without running them: what they are made of, and what a patcher could not use.

mod body;
mod checks;
mod flow;
mod instructions;
mod reach;
mod registers;
mod summary;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::body::{Body, Statement};
use self::checks::Demands;
use self::instructions::{Instructions, Way};
use self::reach::Reach;
use self::summary::Summary;
use crate::build::BuiltCode;
use crate::case::{Suite, Symbol};
use crate::kind::Kind;
use crate::link::{self, Access, Graph};
use crate::report::{self, Flaw, Structure};
use crate::toolchain::Target;

/// The code of one target and toolchain. Each function is decoded when it is first needed.
pub struct Auditor {
    code: Arc<BuiltCode>,
    graph: Graph,
    instructions: Instructions,
    demands: Demands,
    /// For each fragment.
    known: Vec<Known>,
    uncalled: OnceLock<Vec<String>>,
}

#[derive(Default)]
struct Known {
    body: OnceLock<Body>,
    summary: OnceLock<Summary>,
    reach: OnceLock<Arc<Reach>>,
}

/// What there is to say of one function.
pub struct Reading<'a> {
    pub code: report::CodeFacts,
    pub listing: &'a [link::Line],
    pub alignment: u64,
}

impl Auditor {
    pub fn new(target: &Target, code: Arc<BuiltCode>) -> Result<Self> {
        let instructions = Instructions::load(target)?;
        let demands = Demands::new(&code.suite, target, &instructions.registers)?;
        let graph = code.graph();
        let known = graph.fragments.iter().map(|_| Known::default()).collect();
        Ok(Self { code, graph, instructions, demands, known, uncalled: OnceLock::new() })
    }

    /// The `static` functions that no code refers to, such as the handlers in a table. The others are
    /// read with their callers, and come and go as a compiler inlines them.
    pub fn uncalled_functions(&self) -> &[String] {
        self.uncalled.get_or_init(|| {
            // A dot marks a part or a copy that the compiler made.
            let is_plain = |name: &str| !name.split('@').next().is_some_and(|it| it.contains('.'));
            let locals = self.graph.local_functions.iter();
            let locals =
                locals.filter(|(name, _)| is_plain(name) && self.code.declared(name).is_none());
            let locals = locals.collect_vec();
            let code =
                self.graph.fragments.iter().positions(|it| it.section.access() == Access::Code);
            let called: FxHashSet<_> =
                code.filter(|_| !locals.is_empty()).flat_map(|it| self.neighbours(it)).collect();
            let uncalled = locals.into_iter().filter(|&(_, index)| {
                !called.contains(index) && !self.graph.fragments[*index].is_global
            });
            uncalled.map(|(name, _)| name.clone()).collect()
        })
    }

    /// Nothing for a name that is no function of the code.
    pub fn read(&self, name: &str) -> Option<Reading<'_>> {
        let declared = self.code.declared(name).map(|(_, symbol)| symbol);
        let local = self.graph.local_functions.get(name).filter(|_| declared.is_none());
        let &index = self.graph.functions.get(name).or(local)?;
        let (fragment, body, reach) =
            (&self.graph.fragments[index], self.body(index), self.reach(index));
        let is_entry = fragment.section.stencil() == Some(name);
        let is_stencil = declared.map_or(is_entry || !reach.holes.is_empty(), Symbol::is_stencil);
        let names = |names: &std::collections::BTreeSet<Arc<str>>| {
            names.iter().map(ToString::to_string).collect_vec()
        };
        let structure = Structure {
            section: fragment.section.name().into(),
            sections: names(&reach.sections),
            imports: names(&reach.imports),
            holes: names(&reach.holes),
            starts_with_landing_pad: body
                .statements
                .first()
                .is_some_and(|statement| statement.is_landing_pad),
            landing_pads: body.count(|statement| statement.is_landing_pad),
            sets_frame_pointer: body
                .statements
                .iter()
                .any(|statement| statement.sets_frame_pointer),
            conditional_branches: body.count(|statement| statement.is_conditional),
            indirect_jumps: body.count(Statement::is_indirect_jump),
            not_decoded: body.count(|statement| {
                statement.text() == link::NOT_DECODED
                    && self.instructions.harmless.first(&statement.instruction).is_none()
            }),
            faults: self.faults(index, reach, is_stencil),
        };
        let is_continuation = |name: &str| self.suite().is_continuation(name);
        let code = report::CodeFacts {
            size: fragment.extent.end.saturating_sub(fragment.extent.start),
            total_size: reach.size,
            final_jump_droppable: is_stencil.then(|| fragment.has_final_jump(&is_continuation)),
            relocation_types: names(&reach.relocation_types),
            support_symbols: names(&reach.support_symbols),
            disassembly: disassembly(body),
            structure: Some(structure),
        };
        Some(Reading { code, listing: &body.listing, alignment: fragment.section.alignment() })
    }

    /// Its own first. A lost tail call comes last, since it is seldom this function's alone.
    fn faults(&self, index: usize, reach: &Reach, is_stencil: bool) -> Vec<Flaw> {
        let as_a_whole = match is_stencil {
            true => self.faults_of_stencil(index),
            false => self.faults_of_routine(index),
        };
        let reached = reach.faults.iter().map(|&it| self.fault(it));
        let all = self.summary(index).faults.iter().chain(&as_a_whole).chain(reached);
        // A routine has no continuation, whatever it calls.
        let all = all.filter(|flaw| is_stencil || flaw.kind != Kind::TailCall);
        let all = all.unique_by(|flaw| (flaw.kind, &flaw.subject));
        all.sorted_by_key(|flaw| flaw.kind == Kind::TailCall).cloned().collect()
    }

    fn suite(&self) -> &Suite {
        &self.code.suite
    }

    fn body(&self, index: usize) -> &Body {
        let decode = || Body::new(&self.instructions, &self.graph.fragments[index]);
        self.known[index].body.get_or_init(decode)
    }
}

fn disassembly(body: &Body) -> Vec<report::Line> {
    let line = |line: &link::Line| {
        let marks = line.marks.iter().map(|mark| format!("{} {}", mark.relocation, mark.symbol));
        let statement = body.statement_at(line.offset).map(|at| &body.statements[at]);
        report::Line {
            offset: line.offset,
            text: line.text.clone(),
            relocation: marks.reduce(|all, mark| format!("{all}, {mark}")),
            hole: line.marks.iter().any(|mark| mark.is_hole),
            to: statement
                .filter(|statement| statement.transfer.is != Way::Nothing)
                .and_then(|statement| statement.address),
        }
    };
    body.listing.iter().map(line).collect()
}
