//! A relocatable object, reduced to what the patcher needs.

use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::objdump::FindObjdump;
use crate::isa::{AbiChoice, Extensions, Isa, Site};

/// A relocatable ELF object.
pub struct Object {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) isa: &'static Isa,
    pub(super) bytes: Vec<u8>,
    /// ELF's `e_flags`.
    pub(super) flags: u32,
    pub(super) abi_choices: Vec<AbiChoice>,
    pub(super) extensions: Option<&'static Extensions>,
    pub(super) find_objdump: FindObjdump,
    /// Whether it is one of a collection that no program takes whole, as an archive is.
    pub(super) is_member: bool,
    /// The name of the stencil that it is, and the index of the symbol where that starts.
    pub(super) entry: Option<(String, usize)>,
    pub(super) comment: Option<String>,
    /// By ELF index, and then one for each common symbol.
    pub(super) sections: Vec<Section>,
    pub(super) symbols: Vec<Symbol>,
}

#[derive(Default)]
pub(super) struct Section {
    pub name: String,
    pub access: Access,
    /// Within the file. Empty for a section of zeros.
    pub contents: Range<usize>,
    pub size: u64,
    pub alignment: u64,
    pub sites: Vec<Site>,
    /// Why the relocations cannot be applied, which only matters if the section is reached.
    pub defect: Option<String>,
    /// The indices of the symbols in it.
    pub symbols: Vec<usize>,
    /// Where code of each mode, and data, begin. Sorted.
    pub runs: Vec<Run>,
    pub entries: Entries,
    /// Whether a program's start-up code calls the functions that it points at.
    pub lists_constructors: bool,
}

/// How a section that pools the constants of many functions divides into them.
#[derive(Clone, Copy, Default)]
pub(super) enum Entries {
    #[default]
    Undivided,
    Sized(u64),
    Strings,
}

/// What a running program may do with a section.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Access {
    /// No part of a running program, as debug information is.
    #[default]
    Unloaded,
    Code,
    Constant,
    Writable,
}

#[derive(Clone, Copy)]
pub(super) struct Run {
    pub offset: u64,
    /// None for data.
    pub mode: Option<usize>,
}

pub(super) struct Symbol {
    pub name: String,
    pub home: Home,
    /// A function's includes the mode bit.
    pub value: u64,
    pub size: u64,
    pub role: Role,
    pub strength: Strength,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Undefined,
    Absolute,
    Section(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Function,
    /// A function that a dynamic loader would call to choose the real one.
    Resolver,
    ThreadLocal,
    Section,
    /// Says whether code or data follows.
    Marker,
    Other,
}

/// Of two definitions of one name, the stronger wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Local,
    Weak,
    Common,
    Strong,
}

impl Object {
    /// Reads a relocatable object for `isa`. Messages call it `name`.
    pub fn parse(name: String, bytes: Vec<u8>, isa: &'static Isa) -> Result<Self> {
        super::elf::read(&name, bytes, isa).with_context(|| format!("cannot use {name}"))
    }

    /// Lets its listings show the instructions that only objdump knows.
    pub fn with_objdump(self, find_objdump: FindObjdump) -> Self {
        Self { find_objdump, ..self }
    }

    /// A member may define what another object does, as long as no tested code needs that symbol.
    pub fn with_membership(self, is_member: bool) -> Self {
        Self { is_member, ..self }
    }

    /// If it defines the symbol `entry`, it is the stencil `name`. No other object sees that symbol,
    /// and its own definitions go before theirs.
    pub fn with_entry(self, entry: &str, name: String) -> Self {
        let found = self.exports().find(|&index| self.symbols[index].name == entry);
        let Some(index) = found else { return self };
        Self { entry: Some((name, index)), is_member: true, ..self }
    }

    /// The name that [`Self::with_entry`] gave it.
    pub fn stencil(&self) -> Option<&str> {
        self.entry.as_ref().map(|(name, _)| name.as_str())
    }

    /// The symbols that it needs from other objects.
    pub fn undefined(&self) -> impl Iterator<Item = &str> {
        self.symbols.iter().filter(|it| it.home == Home::Undefined).map(|it| it.name.as_str())
    }

    /// The symbols that it offers them.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.exports().map(|index| self.symbols[index].name.as_str())
    }

    /// Refuses an object whose profile or ABI differs from that of `reference`.
    pub fn check_compatible(&self, reference: &Self) -> Result<()> {
        for AbiChoice { subject, choice } in &self.abi_choices {
            let needed = reference.abi_choices.iter().find(|needed| needed.subject == *subject);
            if let Some(needed) = needed.filter(|needed| needed.choice != *choice) {
                bail!(
                    "cannot use {}: its {subject} is {choice}, but the target's is {}; \
                     choose the target it was built for, or rebuild it with this target's flags",
                    self.name,
                    needed.choice
                );
            }
        }
        Ok(())
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has code by this name, or a compiler's clone of it, that it does not export.
    pub fn has_local_function(&self, name: &str) -> bool {
        let mut locals = self.symbols.iter().filter(|symbol| !symbol.is_global());
        locals.any(|it| it.name.split('.').next() == Some(name) && self.code_of(it).is_some())
    }

    /// The `.comment` section, in which compilers name themselves.
    pub fn comment(&self) -> Option<String> {
        self.comment.clone()
    }

    /// The global symbols that it defines in code.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        let symbols = self.exports().map(|index| &self.symbols[index]);
        let functions = symbols.filter(|symbol| self.code_of(symbol).is_some());
        functions.map(|symbol| symbol.name.as_str())
    }

    /// Those of them that no other object may define.
    pub fn strong_functions(&self) -> impl Iterator<Item = &str> {
        let symbols = self.symbols.iter().filter(|it| it.strength == Strength::Strong);
        symbols.filter(|symbol| self.code_of(symbol).is_some()).map(|symbol| symbol.name.as_str())
    }

    /// The indices of the symbols that it offers to other objects.
    pub(super) fn exports(&self) -> impl Iterator<Item = usize> {
        let is_entry = |index| self.entry.as_ref().is_some_and(|(_, entry)| *entry == index);
        (0..self.symbols.len()).filter(move |&index| !is_entry(index)).filter(|&index| {
            let symbol = &self.symbols[index];
            symbol.is_global() && symbol.home != Home::Undefined && !symbol.name.is_empty()
        })
    }

    /// The index of the code section that holds `symbol`.
    pub(super) fn code_of(&self, symbol: &Symbol) -> Option<usize> {
        match symbol.home {
            Home::Section(index) if self.sections[index].access == Access::Code => Some(index),
            _ => None,
        }
    }

    pub(super) fn contents(&self, section: &Section) -> &[u8] {
        &self.bytes[section.contents.clone()]
    }

    pub(super) fn symbols_in(&self, section: &Section) -> impl Iterator<Item = &Symbol> {
        section.symbols.iter().map(|&index| &self.symbols[index])
    }

    /// Assembly often states no size. Such a function runs up to the next symbol, and is empty
    /// if one that does state a size starts at the same place.
    pub(super) fn extent(&self, function: &Symbol, section: &Section) -> Range<u64> {
        let start = self.offset_of(function);
        let size = section.size;
        if function.size > 0 {
            return start..start.saturating_add(function.size).min(size);
        }
        let others = self.symbols_in(section).filter(|other| other.is_landmark());
        let ends = others.filter_map(|other| {
            let offset = self.offset_of(other);
            (offset > start || (offset == start && other.size > 0)).then_some(offset)
        });
        start..ends.fold(size, u64::min)
    }

    /// Where `symbol` lies in its section.
    pub(super) fn offset_of(&self, symbol: &Symbol) -> u64 {
        if symbol.role == Role::Function {
            symbol.value & !self.isa.mode_bit()
        } else {
            symbol.value
        }
    }
}

impl Section {
    /// The mode of the code at `offset`; None for data.
    pub fn mode_at(&self, offset: u64) -> Option<usize> {
        self.run_at(offset)?.mode
    }

    pub fn run_at(&self, offset: u64) -> Option<&Run> {
        self.runs[..self.runs.partition_point(|run| run.offset <= offset)].last()
    }
}

impl Symbol {
    pub fn is_global(&self) -> bool {
        self.strength != Strength::Local
    }

    /// Whether it starts a function or a variable, as opposed to marking a place within one.
    pub fn is_landmark(&self) -> bool {
        self.role == Role::Function || self.is_global() || self.size > 0
    }
}
