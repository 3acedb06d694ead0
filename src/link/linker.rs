//! Resolves symbols, and follows relocations to everything that one symbol reaches.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::object::{Access, Home, Role, Strength, Symbol};
use super::unit::{Destination, Part, Patch, SectionKey, Unit};
use super::{Library, Object};
use crate::isa::{GOT_SYMBOL, Isa, Site, Target};
use crate::kind::{Fault, Kind};

const IFUNC: &str = "is an ifunc: a dynamic loader would choose its code, and none runs here; \
                     name one of the functions that it chooses from";

/// A set of objects and libraries whose symbols refer to each other.
pub struct Linker {
    id: u64,
    isa: &'static Isa,
    pub(super) globals: FxHashMap<String, Definition>,
    /// The stencils that are named after their files. No code can refer to them.
    entries: FxHashMap<String, Definition>,
    is_extern: Box<dyn Fn(&str) -> bool + Send + Sync>,
    pub(super) objects: Vec<Arc<Object>>,
    libraries: Vec<Arc<Library>>,
    /// Why a symbol that members define more than once cannot be used.
    clashes: FxHashMap<String, String>,
}

#[derive(Clone)]
pub(super) struct Definition {
    pub object: Arc<Object>,
    pub index: usize,
}

/// What a symbol of an object stands for.
pub(super) enum Found {
    Hole,
    Extern,
    Own(Definition),
    InLibrary(Definition),
    /// The global offset table.
    Got,
    /// A weak symbol that nothing defines.
    Absent,
    /// Several members define it, as this message says.
    Ambiguous(String),
    /// With what to say after its name.
    Undefined(String),
}

impl Definition {
    pub fn symbol(&self) -> &Symbol {
        &self.object.symbols[self.index]
    }

    /// Of two common symbols the larger wins; of two weak ones the first.
    fn rank(&self) -> impl Ord {
        let Symbol { strength, size, .. } = *self.symbol();
        (strength, if strength == Strength::Common { size } else { 0 })
    }
}

impl Linker {
    /// Fails if two objects that are no members define the same symbol. Libraries are searched in
    /// order.
    pub fn new(
        isa: &'static Isa,
        objects: Vec<Arc<Object>>,
        libraries: Vec<Arc<Library>>,
    ) -> Result<Self> {
        let mut globals = FxHashMap::<_, Definition>::default();
        let (mut clashes, mut entries) = (FxHashMap::default(), FxHashMap::default());
        for object in &objects {
            if let Some((name, index)) = object.entry.clone()
                && let Some(old) =
                    entries.insert(name.clone(), Definition { object: object.clone(), index })
            {
                bail!(
                    "{} and {} are both the stencil {name}; rename one of the files",
                    old.object.name,
                    object.name
                );
            }
            for index in object.exports() {
                let new = Definition { object: object.clone(), index };
                let Symbol { name, strength, .. } = &object.symbols[index];
                match globals.entry(name.clone()) {
                    Entry::Vacant(entry) => drop(entry.insert(new)),
                    Entry::Occupied(mut old) if new.rank() > old.get().rank() => {
                        old.insert(new);
                    }
                    Entry::Occupied(old) if *strength == Strength::Strong => {
                        let old = &old.get().object;
                        let clash = format!(
                            "{name} is defined in both {} and {}; leave one of them out",
                            old.name, object.name
                        );
                        ensure!(
                            old.is_member || object.is_member,
                            "{clash}. If each file is one stencil, write `entry: {name}` in suite.yaml"
                        );
                        clashes.entry(name.clone()).or_insert(clash);
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
        let (id, is_extern) = (super::unique_id(), Box::new(|_: &str| false));
        Ok(Self { id, isa, globals, entries, is_extern, objects, libraries, clashes })
    }

    /// Lets these symbols stay open as holes do, but only where nothing defines them.
    pub fn with_externs(self, is_extern: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { is_extern: Box::new(is_extern), ..self }
    }

    /// Whether one of the objects, as opposed to the libraries, defines `symbol`.
    pub fn defines(&self, symbol: &str) -> bool {
        self.root(symbol).is_some()
    }

    pub(super) fn root(&self, symbol: &str) -> Option<&Definition> {
        self.entries.get(symbol).or_else(|| self.globals.get(symbol))
    }

    /// Refuses a function that has several strong definitions, or else different weak ones. A test
    /// of the one that wins would say nothing about the others.
    pub fn check_unambiguous(&self, symbol: &str) -> Result<()> {
        if self.entries.contains_key(symbol) {
            return Ok(());
        }
        if let Some(clash) = self.clashes.get(symbol) {
            bail!("{clash}");
        }
        let winner = self.globals.get(symbol).filter(|it| it.symbol().strength == Strength::Weak);
        let Some(winner) = winner else { return Ok(()) };
        let fingerprint = |object: &Object| {
            let mut exports = object.exports().map(|index| &object.symbols[index]);
            let function = exports.find(|it| it.name == symbol)?;
            Some(object.fingerprint(function, object.code_of(function)?))
        };
        let tested = fingerprint(&winner.object);
        let differs =
            |other: &&Arc<Object>| fingerprint(other).is_some_and(|it| Some(it) != tested);
        match self.objects.iter().find(differs) {
            None => Ok(()),
            Some(other) => bail!(
                "{symbol} has different weak definitions in {} and {}, and only one can be \
                 tested; leave one of them out, and test it in a run of its own",
                winner.object.name,
                other.name
            ),
        }
    }

    /// The function `symbol` and all it reaches. A hole stays open even if an object defines it.
    pub fn unit(&self, symbol: &str, is_hole: &dyn Fn(&str) -> bool) -> Result<Unit, Fault> {
        let undefined = |message| Fault::new(Kind::UndefinedSymbol, message);
        let root = self.root(symbol);
        let root = root.ok_or_else(|| undefined(format!("no object defines {symbol}")))?;
        let section = root.object.code_of(root.symbol()).ok_or_else(|| {
            undefined(format!("{symbol} in {} is data, not a function", root.object.name))
        })?;
        if root.symbol().role == Role::Resolver {
            let message = format!("{symbol} in {} {IFUNC}", root.object.name);
            return Err(Fault::new(Kind::Relocation, message));
        }
        let mut walk = Walk {
            linker: self,
            is_hole,
            parts: Vec::new(),
            indices: FxHashMap::default(),
            holes: IndexSet::new(),
            support: BTreeSet::new(),
        };
        walk.reach(&root.object, section);
        let mut next = 0;
        while next < walk.parts.len() {
            walk.parts[next].patches = walk.patches(next)?;
            next += 1;
        }
        self.check_constructors(&walk.parts)?;
        let holes = walk.holes.into_iter().collect();
        Unit::new(self.isa, root.index, walk.parts, holes, walk.support)
    }

    /// Looks up the symbol with this index in `object`.
    pub(super) fn find(
        &self,
        object: &Arc<Object>,
        index: usize,
        is_hole: &dyn Fn(&str) -> bool,
    ) -> Found {
        let symbol @ Symbol { name, home, strength, .. } = &object.symbols[index];
        let is_defined = *home != Home::Undefined;
        if symbol.is_global() && is_hole(name) {
            return Found::Hole;
        }
        if symbol.is_global() && !(is_defined && object.entry.is_some()) {
            if let Some(clash) = self.clashes.get(name) {
                return Found::Ambiguous(clash.clone());
            }
            if let Some(global) = self.globals.get(name) {
                return Found::Own(global.clone());
            }
        }
        if is_defined {
            return Found::Own(Definition { object: object.clone(), index });
        }
        if name == GOT_SYMBOL {
            return Found::Got;
        }
        match self.search_libraries(name) {
            Ok(Some(found)) => Found::InLibrary(found),
            Ok(None) if (self.is_extern)(name) => Found::Extern,
            Ok(None) if *strength == Strength::Weak => Found::Absent,
            Ok(None) => Found::Undefined("is no hole, and nothing defines it".into()),
            Err(error) => Found::Undefined(format!("cannot be loaded: {error:#}")),
        }
    }

    fn search_libraries(&self, name: &str) -> Result<Option<Definition>> {
        let found = self.libraries.iter().find_map(|library| library.find(name)).transpose()?;
        Ok(found.and_then(|object| {
            let index = object.exports().find(|&index| object.symbols[index].name == name)?;
            Some(Definition { object, index })
        }))
    }

    fn is_from_library(&self, object: &Object) -> bool {
        self.objects.iter().all(|own| own.id != object.id)
    }
}

/// A breadth-first search over sections.
struct Walk<'a> {
    linker: &'a Linker,
    is_hole: &'a dyn Fn(&str) -> bool,
    parts: Vec<Part>,
    indices: FxHashMap<SectionKey, usize>,
    holes: IndexSet<Arc<str>>,
    support: BTreeSet<String>,
}

impl Walk<'_> {
    /// The index of the section's part, which is queued if it is new.
    fn reach(&mut self, object: &Arc<Object>, section: usize) -> usize {
        let key = SectionKey { linker: self.linker.id, object: object.id, section };
        *self.indices.entry(key).or_insert_with(|| {
            let object = object.clone();
            self.parts.push(Part { key, object, patches: Vec::new(), is_private: false });
            self.parts.len() - 1
        })
    }

    fn patches(&mut self, part: usize) -> Result<Vec<Patch>, Fault> {
        let object = self.parts[part].object.clone();
        let section = &object.sections[self.parts[part].key.section];
        if let Some(defect) = &section.defect {
            let message = format!("{defect}, in {} of {}", section.name, object.name);
            return Err(Fault::new(Kind::Relocation, message));
        }
        let mut patches = Vec::new();
        for site in &section.sites {
            let refuse = |why| self.parts[part].fault(site, why);
            if object.symbols[site.symbol].role == Role::ThreadLocal {
                return Err(refuse("thread-local variables are not supported"));
            }
            let relocation = site.relocation.ok_or_else(|| refuse("this type is not supported"))?;
            relocation.refusal.map_or(Ok(()), |why| Err(refuse(why)))?;
            let Some(formula) = site.formula() else { continue };
            let destination = match formula.target {
                Target::OwnSlots => Destination::Absolute(0),
                _ => self.resolve(part, site)?,
            };
            patches.push(Patch { site: *site, relocation, formula, destination });
        }
        Ok(patches)
    }

    fn resolve(&mut self, part: usize, site: &Site) -> Result<Destination, Fault> {
        let object = self.parts[part].object.clone();
        let name = &object.symbols[site.symbol].name;
        match self.linker.find(&object, site.symbol, self.is_hole) {
            Found::Hole | Found::Extern => {
                Ok(Destination::Hole(self.holes.insert_full(name.as_str().into()).0))
            }
            Found::Own(found) => self.enter(&found, part, site),
            Found::InLibrary(found) => {
                self.support.insert(name.clone());
                self.enter(&found, part, site)
            }
            Found::Got => Ok(Destination::Got),
            Found::Absent => Ok(Destination::Absent),
            Found::Ambiguous(clash) => Err(Fault::new(Kind::UndefinedSymbol, clash)),
            Found::Undefined(problem) => Err(self.undefined(part, site, &problem)),
        }
    }

    fn enter(
        &mut self,
        found: &Definition,
        from: usize,
        site: &Site,
    ) -> Result<Destination, Fault> {
        let Symbol { home, value, role, .. } = *found.symbol();
        let Home::Section(section) = home else { return Ok(Destination::Absolute(value)) };
        if role == Role::Resolver {
            return Err(self.parts[from].fault(site, &format!("the symbol {IFUNC}")));
        }
        if found.object.sections[section].access == Access::Unloaded {
            return Err(self.parts[from].fault(site, "the symbol's section is not loadable"));
        }
        let index = self.reach(&found.object, section);
        Ok(Destination::Part { index, value, is_function: role == Role::Function })
    }

    fn undefined(&self, part: usize, site: &Site, problem: &str) -> Fault {
        let part = &self.parts[part];
        let name = &part.object.symbols[site.symbol].name;
        let mut message = format!("{name} {problem}; it is needed at {}", part.place(site));
        let functions = part.object.symbols_in(part.section());
        let is_crowded = functions.filter(|symbol| symbol.role == Role::Function).count() > 1;
        if is_soft_float_routine(name) {
            message += ". Compilers call it in soft-float code, but this target passes floats in \
                        FPU registers: build without -msoft-float";
        } else if is_crowded && !self.linker.is_from_library(&part.object) {
            message += ". That section holds several functions, and is only taken whole: \
                        build with -ffunction-sections";
        }
        Fault::new(Kind::UndefinedSymbol, message)
    }
}

/// Whether libgcc would compute on `float` or `double` by this name where there is no FPU. Not
/// every instruction set has a way to mark soft-float objects, so this may be the only sign.
fn is_soft_float_routine(name: &str) -> bool {
    const OPERATIONS: &str =
        "add sub mul div neg cmp unord eq ne ge gt le lt extend trunc fix fixuns float floatun";
    const OPERANDS: &str = "sf2 df2 sf3 df3 sfdf2 dfsf2 sfsi dfsi sfdi dfdi sisf sidf disf didf";
    let mut names = OPERATIONS.split(' ').cartesian_product(OPERANDS.split(' '));
    names.any(|(operation, operands)| name == format!("__{operation}{operands}"))
}
