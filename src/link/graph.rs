//! All the code, function by function, and what each relocation refers to. A [`super::Unit`] takes
//! sections whole and ends at its first fault; this is for reading, and does neither.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use object::elf;
use rustc_hash::FxHashMap;

use super::final_jump::FinalJump;
use super::linker::{Definition, Found};
use super::listing::Mark;
use super::object::{Access, Home, Role, Symbol};
use super::unit::{Destination, Part, Patch, SectionKey};
use super::{Line, Linker, Object, ObjectSection, SectionId};
use crate::isa::{Isa, Site, Target};

#[derive(Default)]
pub struct Graph {
    pub fragments: Vec<Fragment>,
    /// The fragment of each function that the code under test offers.
    pub functions: BTreeMap<String, usize>,
    /// The same for its `static` ones. Where a name is taken, `@` and the file's follow it.
    pub local_functions: BTreeMap<String, usize>,
    /// The fragments that cover each section, in order.
    sections: FxHashMap<SectionId, Range<usize>>,
}

/// A function, or a whole section of data.
pub struct Fragment {
    pub name: String,
    pub section: ObjectSection,
    /// The symbol's own bytes.
    pub extent: Range<u64>,
    /// Where the next one starts. Padding or literals may lie before that.
    pub limit: u64,
    pub is_global: bool,
    /// Its relocations, in order.
    pub links: Vec<Link>,
    /// The size that its symbol states.
    stated_size: u64,
}

/// A relocation, and what it refers to.
pub struct Link {
    /// What it patches, in the section.
    pub bytes: Range<u64>,
    pub relocation: Cow<'static, str>,
    pub symbol: String,
    pub referent: Referent,
    site: Site,
}

#[derive(Clone, PartialEq)]
pub enum Referent {
    Hole,
    /// An extern, or a weak symbol that nothing defines.
    Import,
    Fragment {
        index: usize,
        /// In its section.
        offset: u64,
        is_in_library: bool,
    },
    /// With a sentence that says why.
    Undefined(String),
    Nothing,
}

impl Linker {
    pub fn graph(&self, is_hole: &dyn Fn(&str) -> bool) -> Graph {
        let mut graph = Graph::default();
        for name in
            self.objects.iter().flat_map(|object| object.functions().chain(object.stencil()))
        {
            let fragment = self.root(name).and_then(|root| graph.function(root));
            graph.functions.extend(fragment.map(|fragment| (name.into(), fragment)));
        }
        graph.add_local_functions(&self.objects);
        let (mut next, mut sites) = (0, FxHashMap::default());
        while let Some(Fragment { section, extent, limit, .. }) = graph.fragments.get(next) {
            let (section, start, limit) = (section.clone(), extent.start, *limit);
            let sites: &Vec<Site> = sites.entry(section.id()).or_insert_with(|| {
                section.section().sites.iter().copied().sorted_by_key(|it| it.offset).collect()
            });
            let from = |offset| sites.partition_point(|site| (site.offset as u64) < offset);
            let own = sites[from(start)..from(limit.max(start))].iter();
            graph.fragments[next].links = (own.copied())
                .map(|site| Link::new(&section, site, graph.refer(self, &section, site, is_hole)))
                .collect();
            next += 1;
        }
        graph
    }
}

impl Graph {
    /// The fragment that holds this offset of a section in which one lies.
    pub fn fragment_at(&self, section: &ObjectSection, offset: u64) -> usize {
        let all = self.sections[&section.id()].clone();
        let started = self.fragments[all.clone()].partition_point(|it| it.extent.start <= offset);
        all.start + started - 1
    }

    fn enter(&mut self, section: &ObjectSection, offset: u64) -> usize {
        self.sections.entry(section.id()).or_insert_with(|| {
            let start = self.fragments.len();
            self.fragments.extend(Fragment::covering(section));
            start..self.fragments.len()
        });
        self.fragment_at(section, offset)
    }

    fn add_local_functions(&mut self, objects: &[Arc<Object>]) {
        let locals = objects.iter().flat_map(|object| {
            let indices =
                object.symbols.iter().positions(|it| it.role == Role::Function && !it.is_global());
            indices.map(|index| Definition { object: object.clone(), index })
        });
        for (name, alike) in locals
            .into_group_map_by(|it| it.symbol().name.clone())
            .into_iter()
            .sorted_by(|a, b| a.0.cmp(&b.0))
        {
            let is_taken = alike.len() > 1 || self.functions.contains_key(&name);
            for local in &alike {
                let file = local.object.name().rsplit('/').next().unwrap_or_default();
                let mut name = if is_taken { format!("{name}@{file}") } else { name.clone() };
                while self.local_functions.contains_key(&name) {
                    name.push('\'');
                }
                let fragment = self.function(local);
                self.local_functions.extend(fragment.map(|fragment| (name, fragment)));
            }
        }
    }

    fn function(&mut self, root: &Definition) -> Option<usize> {
        let (object, symbol) = (&root.object, root.symbol());
        let section = ObjectSection { object: object.clone(), index: object.code_of(symbol)? };
        let start = object.offset_of(symbol);
        let index = self.enter(&section, start);
        let found = &self.fragments[index];
        if (found.extent.start, found.stated_size) == (start, symbol.size) {
            return Some(index);
        }
        // It is empty, or a second entry to another function.
        let extent = object.extent(symbol, section.section());
        self.fragments.push(Fragment::new(&section, Some(symbol), extent.clone(), extent.end));
        Some(self.fragments.len() - 1)
    }

    fn refer(
        &mut self,
        linker: &Linker,
        from: &ObjectSection,
        site: Site,
        is_hole: &dyn Fn(&str) -> bool,
    ) -> Referent {
        let needs_symbol = site.formula().is_some_and(|it| it.target != Target::OwnSlots);
        if site.relocation.is_some() && !needs_symbol {
            return Referent::Nothing;
        }
        let (found, is_in_library) = match linker.find(&from.object, site.symbol, is_hole) {
            Found::Own(found) => (found, false),
            Found::InLibrary(found) => (found, true),
            Found::Hole => return Referent::Hole,
            Found::Extern | Found::Absent => return Referent::Import,
            Found::Got => return Referent::Nothing,
            Found::Ambiguous(clash) => return Referent::Undefined(clash),
            Found::Undefined(problem) => {
                let name = &from.object.symbols[site.symbol].name;
                return Referent::Undefined(format!("{name} {problem}"));
            }
        };
        let symbol = found.symbol();
        let Home::Section(index) = symbol.home else { return Referent::Nothing };
        let section = ObjectSection { object: found.object.clone(), index };
        let start = found.object.offset_of(symbol);
        let bias = site.relocation.map_or(0, |relocation| relocation.bias);
        let offset = start.wrapping_add_signed(site.addend.wrapping_sub(bias));
        let index = self.enter(&section, if symbol.role == Role::Section { offset } else { start });

        // One section may hold the jump tables of all functions, and none needs those of another.
        let fragment = &self.fragments[index];
        let is_label = match symbol.role {
            Role::Section => fragment.is_global || fragment.extent.start != offset,
            _ => !symbol.is_landmark(),
        };
        if from.access() != Access::Code && is_label && self.sections[&section.id()].len() > 1 {
            return Referent::Nothing;
        }
        Referent::Fragment { index, offset, is_in_library }
    }
}

impl Fragment {
    fn new(
        section: &ObjectSection,
        symbol: Option<&Symbol>,
        extent: Range<u64>,
        limit: u64,
    ) -> Self {
        let stencil = symbol.and_then(|symbol| {
            let (name, entry) = section.object.entry.as_ref()?;
            std::ptr::eq(symbol, &section.object.symbols[*entry]).then_some(name)
        });
        Self {
            name: stencil.or(symbol.map(|it| &it.name)).unwrap_or(&section.section().name).clone(),
            is_global: symbol.is_some_and(Symbol::is_global),
            stated_size: symbol.map_or(0, |symbol| symbol.size),
            section: section.clone(),
            links: vec![],
            extent,
            limit,
        }
    }

    /// The first starts at 0.
    fn covering(section: &ObjectSection) -> Vec<Self> {
        let (object, size) = (&section.object, section.section().size);
        let symbols = object.symbols_in(section.section()).filter(|symbol| {
            section.access() == Access::Code
                && symbol.is_landmark()
                && object.offset_of(symbol) < size
        });
        let symbols =
            symbols.sorted_by_key(|it| (object.offset_of(it), Reverse((it.size, it.strength))));
        let mut starts = vec![(0, None::<&Symbol>)];
        for symbol in symbols {
            let start = object.offset_of(symbol);
            match starts[starts.len() - 1] {
                (_, None) if start == 0 => starts[0].1 = Some(symbol),
                (before, Some(other)) if start - before < other.size.max(1) => {}
                _ => starts.push((start, Some(symbol))),
            }
        }
        let limits = starts[1..].iter().map(|(start, _)| *start).chain([size]);
        let fragment = |(&(start, symbol), limit): (&(u64, Option<&Symbol>), u64)| {
            let stated = symbol.map(|it| it.size).filter(|&size| size > 0);
            let end = stated.map_or(limit, |size| start.saturating_add(size).min(limit));
            Self::new(section, symbol, start..end, limit)
        };
        starts.iter().zip(limits).map(fragment).collect()
    }

    /// Names an offset in its section as `symbol+0x1c`.
    pub fn locate(&self, offset: u64) -> String {
        format!("{}+{:#x}", self.name, offset.wrapping_sub(self.extent.start))
    }

    /// The relocations that start within these bytes.
    pub fn links_in(&self, bytes: Range<u64>) -> &[Link] {
        let from = |offset| self.links.partition_point(|link| link.bytes.start < offset);
        &self.links[from(bytes.start)..from(bytes.end)]
    }

    /// The symbol's own code before patching: each line with its mode, as capstone reads it, and
    /// then in the best words to be had.
    pub fn listing(&self) -> Vec<(Option<usize>, Line, String)> {
        let mut lines = self.section.listing(self.extent.clone());
        for (_, line, _) in &mut lines {
            let links = self.links_in(line.offset..line.offset + line.bytes.len() as u64);
            let marks = links.iter().filter(|link| !link.bytes.is_empty()).map(|link| Mark {
                relocation: link.relocation.clone(),
                symbol: link.symbol.clone(),
                is_hole: link.referent == Referent::Hole,
            });
            line.marks = marks.collect();
        }
        lines
    }

    /// Whether it ends in a jump to a continuation that can be left out.
    pub fn has_final_jump(&self, is_continuation: &dyn Fn(&str) -> bool) -> bool {
        let patches = self.links.iter().filter_map(|Link { site, symbol, referent, .. }| {
            let destination = match referent {
                Referent::Hole if is_continuation(symbol) => Destination::Hole(0),
                _ => Destination::Absent,
            };
            let (relocation, formula) = site.relocation.zip(site.formula())?;
            Some(Patch { site: *site, relocation, formula, destination })
        });
        let ObjectSection { object, index } = self.section.clone();
        let key = SectionKey { linker: 0, object: object.id, section: index };
        let part = Part { key, object, patches: patches.collect(), is_private: true };
        // What aligns the next function is no part of this one.
        let end = if self.limit < part.section().size { self.extent.end } else { self.limit };
        FinalJump::find(&part, &self.extent, end).is_some()
    }
}

impl Link {
    /// The index of the fragment that it refers to.
    pub fn fragment(&self) -> Option<usize> {
        if let Referent::Fragment { index, .. } = self.referent { Some(index) } else { None }
    }

    fn new(section: &ObjectSection, site: Site, referent: Referent) -> Self {
        let object: &Arc<Object> = &section.object;
        let size = site.relocation.map_or(1, |it| it.field.map_or(0, |field| field.size()));
        Self {
            bytes: site.offset as u64..(site.offset + size) as u64,
            relocation: relocation_name(object.isa, &site),
            symbol: object.symbols[site.symbol].name.clone(),
            referent,
            site,
        }
    }
}

/// Also of a type that our patcher lacks.
fn relocation_name(isa: &Isa, Site { number, relocation, .. }: &Site) -> Cow<'static, str> {
    let standard =
        || elf::machine_names(elf::Machine(isa.machine)).r.name(elf::RelocationType(*number));
    let name = relocation.map(|it| it.name).or_else(standard);
    name.map_or_else(|| format!("R_{}_{number}", isa.name.to_uppercase()).into(), Into::into)
}
