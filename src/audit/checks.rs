//! The audit's rules. Each gives one fault for each thing that it finds, at the first place.

use std::path::{Display, Path};

use anyhow::{Context, Result};
use globset::GlobSet;
use itertools::Itertools;

use super::Auditor;
use super::body::Statement;
use super::instructions::Way;
use super::registers::{Cell, Registers};
use crate::case::Suite;
use crate::kind::Kind;
use crate::link::{Link, Referent, is_empty_message};
use crate::report::Flaw;
use crate::toolchain::Target;

/// Those that hold for the fragment with this index, whoever reaches it.
pub const ALL: [fn(&Auditor, usize) -> Vec<Flaw>; 6] = [
    undefined_symbols,
    called_continuations,
    called_helpers,
    unsupported_relocations,
    unsupported_section,
    reserved_registers,
];

/// What suite.yaml asks of one target.
pub struct Demands {
    relocation_types: Option<GlobSet>,
    sections: Option<GlobSet>,
    reserved: Vec<(String, Vec<Cell>)>,
}

impl Demands {
    pub fn new(suite: &Suite, target: &Target, registers: &Registers) -> Result<Self> {
        let (contract, name) = (&suite.contract, &target.name);
        let cells = |register: &String| {
            let cells = registers.named(register).with_context(|| {
                format!(
                    "in {}: `reserved_registers`: {name} has no register `{register}`; name it as \
                     a disassembly does, under a glob of the targets that have it",
                    suite.root.join("suite.yaml").display()
                )
            })?;
            anyhow::Ok((register.clone(), cells.to_vec()))
        };
        Ok(Self {
            relocation_types: contract.supported(name, |rule| &rule.relocation_types)?,
            sections: contract.supported(name, |rule| &rule.sections)?,
            reserved: contract.reserved_registers(name).map(cells).try_collect()?,
        })
    }
}

fn flaw(kind: Kind, subject: &str, message: String) -> Flaw {
    Flaw { kind, subject: subject.into(), message, is_demanded: false }
}

/// Against a key of suite.yaml.
fn breach(kind: Kind, subject: &str, message: String) -> Flaw {
    Flaw { is_demanded: true, ..flaw(kind, subject, message) }
}

fn undefined_symbols(auditor: &Auditor, index: usize) -> Vec<Flaw> {
    let links = auditor.graph.fragments[index].links.iter().filter_map(|link| {
        if let Referent::Undefined(why) = &link.referent { Some((link, why)) } else { None }
    });
    let fault = |(link, why): (&Link, _)| {
        let place = auditor.place(index, link.bytes.start);
        flaw(Kind::UndefinedSymbol, &link.symbol, format!("{why}; it is needed at {place}"))
    };
    links.unique_by(|(link, _)| &link.symbol).map(fault).collect()
}

fn called_continuations(auditor: &Auditor, index: usize) -> Vec<Flaw> {
    let calls = auditor
        .exits(index)
        .into_iter()
        .filter(|(_, statement)| statement.transfer.is == Way::Call);
    let calls = calls.unique_by(|(name, _)| *name);
    calls.map(|(name, statement)| lost_tail_call(name, auditor.show(index, statement))).collect()
}

/// To call a local function that jumps to a continuation is to call that.
fn called_helpers(auditor: &Auditor, index: usize) -> Vec<Flaw> {
    let (fragments, mut faults) = (&auditor.graph.fragments, vec![]);
    for helper in auditor.neighbours(index).filter(|&it| !fragments[it].is_global) {
        let exits = auditor.exits(helper);
        if exits.is_empty() {
            continue;
        }
        let linked = auditor.transfers_to(index, &|link| link.fragment() == Some(helper));
        let statements = auditor.body(index).statements.iter();
        let unlinked =
            statements.filter(|statement| auditor.neighbour(index, statement) == Some(helper));
        if let Some(call) =
            unlinked.chain(linked).find(|statement| statement.transfer.is == Way::Call)
        {
            let how = format!("{}, through {}", auditor.show(index, call), fragments[helper].name);
            faults.extend(exits.iter().map(|(name, _)| lost_tail_call(name, how.clone())));
        }
    }
    faults
}

fn lost_tail_call(name: &str, how: String) -> Flaw {
    let message = format!(
        "calls its continuation {name} instead of jumping to it, so a program's stack grows with \
         every stencil: {how}"
    );
    flaw(Kind::TailCall, name, message)
}

fn unsupported_relocations(auditor: &Auditor, index: usize) -> Vec<Flaw> {
    let Some(supported) = &auditor.demands.relocation_types else { return vec![] };
    let links = auditor.graph.fragments[index].links.iter().unique_by(|link| &link.relocation);
    let fault = |Link { relocation, symbol, bytes, .. }: &Link| {
        let place = auditor.place(index, bytes.start);
        let against = if symbol.is_empty() { String::new() } else { format!(" against {symbol}") };
        let message = format!(
            "the relocation type {relocation} is not `supported`; it is used{against} at {place}"
        );
        breach(Kind::Relocation, relocation, message)
    };
    links.filter(|link| !supported.is_match(&*link.relocation)).map(fault).collect()
}

fn unsupported_section(auditor: &Auditor, index: usize) -> Vec<Flaw> {
    let section = &auditor.graph.fragments[index].section;
    let (name, object) = (section.name(), auditor.object_name(index));
    let unsupported = auditor.demands.sections.iter().filter(|globs| !globs.is_match(name));
    let message = || format!("the section {name} of {object} is not `supported`");
    unsupported.map(|_| breach(Kind::Relocation, name, message())).collect()
}

fn reserved_registers(auditor: &Auditor, index: usize) -> Vec<Flaw> {
    let fault = |(name, cells): &(String, Vec<Cell>)| {
        let writes = |statement: &&Statement| {
            statement.effect(&auditor.instructions).writes.iter().any(|it| cells.contains(it))
        };
        let how = auditor.show(index, auditor.body(index).statements.iter().find(writes)?);
        Some(breach(Kind::Abi, name, format!("writes the reserved register {name}: {how}")))
    };
    auditor.demands.reserved.iter().filter_map(fault).collect()
}

impl Auditor {
    /// What keeps it from being copied alone.
    pub(super) fn faults_of_stencil(&self, index: usize) -> Vec<Flaw> {
        let fragment = &self.graph.fragments[index];
        if fragment.extent.is_empty() {
            let message = is_empty_message(&fragment.name, self.object_name(index));
            return vec![flaw(Kind::Continuation, &fragment.name, message)];
        }
        let fault = |statement: &Statement| {
            let (to, is_branch) = (statement.address?, statement.transfer.is != Way::Nothing);
            let neighbour = self.neighbour(index, statement).map(|it| &self.graph.fragments[it]);
            // Literals may follow the symbol, and a path that is never taken may lead to its end.
            let last = if is_branch { fragment.extent.end } else { fragment.limit };
            if neighbour.is_none() && (fragment.extent.start..=last).contains(&to) {
                return None;
            }
            let other = neighbour.unwrap_or(fragment);
            let message = format!(
                "cannot be copied alone: {} {} {} without a relocation; {}",
                self.show(index, statement),
                if is_branch { "leads to" } else { "refers to" },
                other.locate(to),
                match neighbour {
                    Some(_) => "give each function a section, as -ffunction-sections does",
                    None => "that is past the size of its symbol",
                }
            );
            Some(flaw(Kind::Relocation, &other.name, message))
        };
        self.body(index).statements.iter().filter_map(fault).collect()
    }

    /// No patcher fills a routine's holes.
    pub(super) fn faults_of_routine(&self, index: usize) -> Vec<Flaw> {
        let links = self.graph.fragments[index].links.iter();
        let holes =
            links.filter(|it| it.referent == Referent::Hole && !self.code.offers(&it.symbol));
        let fault = |Link { symbol, bytes, .. }: &Link| {
            let place = self.place(index, bytes.start);
            let message =
                format!("{symbol} is a hole, but this is no stencil; it is needed at {place}");
            flaw(Kind::UndefinedSymbol, symbol, message)
        };
        holes.map(fault).collect()
    }

    /// The calls and jumps of a fragment that lead to a continuation, with its name.
    fn exits(&self, index: usize) -> Vec<(&str, &Statement)> {
        let fragments = &self.graph.fragments;
        if self.body(index).statements.is_empty() {
            return vec![];
        }
        // A literal in another section may hold the address.
        let data = fragments[index].links.iter().filter_map(|link| match link.referent {
            Referent::Fragment { index, offset, .. } => {
                Some(fragments[index].links_in(offset..offset.saturating_add(1)))
            }
            _ => None,
        });
        let links = fragments[index].links.iter().chain(data.flatten());
        let holes = links.filter(|link| link.referent == Referent::Hole).map(|link| &*link.symbol);
        let exits = holes.unique().filter(|name| self.suite().is_continuation(name)).map(|name| {
            let statements = self.transfers_to(index, &|link| link.symbol == name);
            statements.into_iter().map(move |statement| (name, statement))
        });
        exits.flatten().collect()
    }

    fn show(&self, index: usize, statement: &Statement) -> String {
        format!("`{}` at {}", statement.text(), self.place(index, statement.offset()))
    }

    fn place(&self, index: usize, offset: u64) -> String {
        format!("{} in {}", self.graph.fragments[index].locate(offset), self.object_name(index))
    }

    fn object_name(&self, index: usize) -> Display<'_> {
        let path = Path::new(self.graph.fragments[index].section.object_name());
        path.strip_prefix(&self.suite().root).unwrap_or(path).display()
    }
}
