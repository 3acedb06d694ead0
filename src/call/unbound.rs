//! Symbols that nothing fills or defines: externs, and holes that a case does not mention.
//!
//! Each gets a range of addresses where nothing is. That does no harm until an input reaches it,
//! and then the address tells which it was.

use itertools::Itertools;

use super::Plan;
use crate::case::{Suite, Symbol};
use crate::guest::Layout;
use crate::kind::{Fault, Kind};

/// The range of each that must lie among the code, where the gaps trap.
const NEAR_BYTES: u64 = 1024;

#[derive(PartialEq, Eq, Hash)]
pub struct Unbound {
    pub name: String,
    /// Or else an extern.
    pub is_hole: bool,
}

/// Where the unbound symbols of some plans lie, one after another.
#[derive(Clone)]
pub struct Addresses<'a> {
    symbols: Vec<&'a Unbound>,
    start: u64,
    bytes: u64,
}

impl Unbound {
    pub(super) fn new(name: &str, symbol: &Symbol, suite: &Suite) -> Self {
        Self { name: name.into(), is_hole: symbol.is_stencil() && suite.is_hole(name) }
    }
}

impl<'a> Addresses<'a> {
    /// Takes them from `code_end` on, unless all can lie behind a guard.
    pub fn new(plans: &[&'a Plan], layout: &Layout, view: u64, code_end: &mut u64) -> Self {
        let symbols = plans.iter().flat_map(|plan| &plan.unbound).unique().collect_vec();
        let count = symbols.len() as u64;
        if count == 0 || plans.iter().all(|plan| plan.guards_unbound) {
            // The last stays free, for what strays from the buffer behind the guard.
            let bytes =
                (layout.unbound.end - layout.unbound.start) / (count + 1).next_power_of_two();
            return Self { symbols, start: layout.unbound.start + view, bytes };
        }
        let start = code_end.next_multiple_of(NEAR_BYTES);
        *code_end = start + count * NEAR_BYTES;
        Self { symbols, start, bytes: NEAR_BYTES }
    }

    /// It leaves a little room before the symbol, and much for the fields behind it.
    pub fn address(&self, name: &str) -> u64 {
        let index = self.symbols.iter().position(|it| it.name == name);
        self.start + index.expect("nothing else is left open") as u64 * self.bytes + self.bytes / 16
    }

    /// For an instruction that `accesses` this address, or else that lies there.
    #[cold]
    pub fn reached(&self, address: u64, accesses: Option<&str>) -> Option<Fault> {
        let index = address.checked_sub(self.start)? / self.bytes;
        let Unbound { name, is_hole } = self.symbols.get(index as usize)?;
        Some(match (is_hole, accesses) {
            (true, Some(accesses)) => Fault::new(
                Kind::Memory,
                format!("{accesses} through {name}, which is not one of its holes"),
            ),
            (true, None) => Fault::new(
                Kind::Continuation,
                format!("calls or jumps to {name}, a hole that its case does not fill"),
            ),
            (false, _) => Fault::new(
                Kind::UndefinedSymbol,
                format!(
                    "{} the extern {name}, which nothing under `libraries` supplies",
                    accesses.unwrap_or("calls")
                ),
            ),
        })
    }
}
