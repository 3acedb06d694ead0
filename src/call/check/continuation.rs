//! A stencil must jump to the right continuation, with the stack as it found it.

use itertools::Itertools;

use crate::call::Plan;
use crate::call::observe::Observation;
use crate::guest::RowWord;
use crate::kind::{Fault, Kind};

/// A return address lies at most this far behind the relocation of its call.
const LONGEST_CALL: u64 = 12;

pub fn is_reached(observation: &Observation) -> Result<(), Fault> {
    let Observation { run, encoded, stop, .. } = observation;
    let (plan, exits) = (run.last().plan, &run.last().plan.symbol.exits);
    if exits.is_empty() {
        return Ok(());
    }
    for row in observation.distinct_rows() {
        let reached = observation.continuation(row);
        if reached.is_none() && stop.is_some() {
            continue;
        }
        let Some(exit) = observation.exit(row) else {
            let expected = expected(plan);
            let message = match reached {
                Some(name) => format!("continues at {name} instead of {expected}"),
                None => format!("returns without reaching its continuation {expected}"),
            };
            return Err(Fault::new(Kind::Continuation, message));
        };
        if reached.is_none() {
            continue;
        }
        let expected = encoded.stack_pointer - plan.convention.stack().pushed;
        let moved = observation.word(row, RowWord::ContinuedStack).wrapping_sub(expected) as i64;
        let return_address = observation.word(row, RowWord::ContinuedReturn);
        if moved != 0 || return_address != run.rows.caller.return_address {
            return Err(explain(observation, &exits[exit].name, moved, return_address));
        }
    }
    Ok(())
}

/// Where a stencil should go on.
#[cold]
pub fn expected(plan: &Plan) -> String {
    let exits = plan.symbol.exits.iter();
    exits.map(|exit| if exit.is_return() { "returning" } else { &exit.name }).join(" or ")
}

#[cold]
fn explain(observation: &Observation, name: &str, moved: i64, return_address: u64) -> Fault {
    let Observation { platform, patcher, encoded, .. } = observation;
    let steps = patcher.copies[encoded.copy].steps.iter();
    let follows_a_hole = steps.flat_map(|step| &step.hole_sites).any(|site| {
        &*site.name == name && return_address.wrapping_sub(site.address) <= LONGEST_CALL
    });
    let is_inside = platform.layout.code.contains(&platform.layout.near(return_address));
    let instruction = return_address & !platform.toolset.target.isa.mode_bit();
    let from = patcher.image.locate(instruction).unwrap_or_default();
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
