//! Finds the variables that a constructor would have set. None runs here.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::object::{Access, Home, Symbol};
use super::unit::Part;
use super::{Linker, Object};
use crate::kind::{Fault, Kind};

/// libgcc's atomics work on every Arm CPU while this is 0.
const OPTIONAL_VARIABLE: &str = "__aarch64_have_lse_atomics";

/// A section of an object.
type Place<'a> = (&'a Object, usize);

impl Linker {
    /// Refuses code that shares a variable with a constructor that it does not call itself.
    pub(super) fn check_constructors(&self, parts: &[Part]) -> Result<(), Fault> {
        let part_at = |(object, section): Place| {
            parts.iter().find(|it| (it.key.object, it.key.section) == (object.id, section))
        };
        let objects = self.objects.iter().chain(parts.iter().map(|part| &part.object));
        for object in objects.map(Arc::as_ref).unique_by(|object| object.id) {
            let lists = object.sections.iter().filter(|section| section.lists_constructors);
            for (list, site) in lists.flat_map(|list| list.sites.iter().map(move |it| (list, it))) {
                let Some(start) = self.place_of(object, &object.symbols[site.symbol]) else {
                    continue;
                };
                // Taking a section whole is not calling all that it holds.
                let is_called = part_at(start).is_some_and(|part| {
                    let functions = part.object.symbols_in(part.section());
                    functions.filter(|it| it.is_landmark()).map(|it| it.value).all_equal()
                });
                let mut shared = self.reached_from(start).into_iter().filter_map(part_at);
                if let Some(variable) = shared.find_map(variable_in).filter(|_| !is_called) {
                    let message = format!(
                        "a constructor ({} of {}) may set `{variable}`, which this code uses, but \
                         constructors never run here; initialise the variable statically, or on \
                         first use",
                        list.name, object.name
                    );
                    return Err(Fault::new(Kind::Relocation, message));
                }
            }
        }
        Ok(())
    }

    /// Leaves out what cannot be resolved, since the constructor is not linked.
    fn reached_from<'a>(&'a self, start: Place<'a>) -> Vec<Place<'a>> {
        let (mut places, mut seen) = (vec![start], FxHashSet::from_iter([(start.0.id, start.1)]));
        let mut next = 0;
        while let Some(&(object, section)) = places.get(next) {
            let sites = object.sections[section].sites.iter();
            let found = sites.filter_map(|it| self.place_of(object, &object.symbols[it.symbol]));
            places.extend(found.filter(|(object, section)| seen.insert((object.id, *section))));
            next += 1;
        }
        places
    }

    fn place_of<'a>(&'a self, object: &'a Object, symbol: &'a Symbol) -> Option<Place<'a>> {
        let global = self.globals.get(&symbol.name).filter(|_| symbol.is_global());
        let (object, symbol) = global.map_or((object, symbol), |it| (&it.object, it.symbol()));
        let Home::Section(section) = symbol.home else { return None };
        Some((object, section))
    }
}

/// What to call a part that a constructor could change.
fn variable_in(part: &Part) -> Option<&str> {
    let section = part.section();
    let variable = part.object.symbols_in(section).filter(|it| it.is_landmark()).exactly_one();
    let name = variable.map_or(&section.name, |symbol| &symbol.name);
    (section.access == Access::Writable && name != OPTIONAL_VARIABLE).then_some(name)
}
