//! A stencil must jump to the right continuation, with the stack as it found it.

use itertools::Itertools;

use super::Evidence;
use crate::guest::Word;
use crate::kind::{Fault, Kind};

/// A return address lies at most this far behind the relocation of its call.
const LONGEST_CALL: u64 = 12;

/// The index of the exit that a stencil took. A routine has none.
#[inline]
pub fn taken(evidence: &Evidence) -> Result<Option<usize>, Fault> {
    let exits = &evidence.last().subject.symbol.exits;
    if exits.is_empty() {
        return Ok(None);
    }
    let reached = evidence.patcher.continuation(evidence.word(Word::Tag));
    let Some(exit) = exits.iter().position(|exit| Some(exit.name.as_str()) == reached) else {
        let expected = exits.iter().map(|exit| &exit.name).join(" or ");
        let message = match reached {
            Some(name) => format!("continues at {name} instead of {expected}"),
            None => format!("returns without reaching its continuation {expected}"),
        };
        return Err(Fault::new(Kind::Continuation, message));
    };
    let moved = evidence.word(Word::ContinuedSp) as i64
        - (evidence.laid.sp - evidence.baseline.pushed) as i64;
    let return_address = evidence.word(Word::ContinuedRa);
    if moved == 0 && return_address == evidence.baseline.return_address {
        return Ok(Some(exit));
    }
    Err(explain(evidence, &exits[exit].name, moved, return_address))
}

#[cold]
fn explain(evidence: &Evidence, name: &str, moved: i64, return_address: u64) -> Fault {
    let steps = &evidence.patcher.copies[evidence.laid.copy].steps;
    let follows_a_hole = (steps.iter().flat_map(|step| &step.hole_sites)).any(|site| {
        &*site.name == name && return_address.wrapping_sub(site.address) <= LONGEST_CALL
    });
    let is_inside = evidence.platform.layout.code.contains(&return_address);
    let from = evidence.patcher.image.locate(return_address & !1).unwrap_or_default();
    if follows_a_hole || is_inside && moved < 0 {
        let message = format!(
            "calls its continuation instead of jumping to it: {name} would return to {from}, so a \
             program's stack grows with every stencil"
        );
        Fault::new(Kind::TailCall, message)
    } else if moved != 0 {
        Fault::new(Kind::Abi, format!("the stack pointer is off by {moved:+} bytes at {name}"))
    } else {
        let message =
            format!("the return address is changed at {name}, to {return_address:#x} {from}");
        Fault::new(Kind::Abi, message.trim_end())
    }
}
