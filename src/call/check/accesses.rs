//! The tracer holds each access against what the call may touch, and against the chip's rules.

use super::{borders, stack};
use crate::call::observe::Observation;
use crate::call::stack::caller_frame;
use crate::guest::Stop;
use crate::kind::{Fault, Kind};
use crate::trace::{Reason, Refusal};

/// An access further than this from every buffer is not put down to one of them.
const NEAR: u64 = 1 << 16;

pub fn are_allowed(observation: &Observation) -> Result<(), Fault> {
    refused(observation).filter(|fault| fault.kind != Kind::Trap).map_or(Ok(()), Err)
}

pub fn are_aligned(observation: &Observation) -> Result<(), Fault> {
    refused(observation).filter(|fault| fault.kind == Kind::Trap).map_or(Ok(()), Err)
}

#[inline]
fn refused(observation: &Observation) -> Option<Fault> {
    // What the processor itself stores for a trap is no access of the code.
    let is_trap = |it: &Refusal| {
        it.reason != Reason::NotExecutable
            && matches!(observation.stop, Some(&Stop::Trap { pc, .. }) if pc == it.pc)
    };
    let refusal = observation.trace?.refusal().filter(|it| !is_trap(it))?;
    Some(explain(observation, &refusal))
}

#[cold]
fn explain(observation: &Observation, refusal: &Refusal) -> Fault {
    let &Refusal { pc, address, .. } = refusal;
    let unbound = observation.patcher.unbound.reached(address, Some(refusal.verb()));
    let Fault { kind, message } = unbound.unwrap_or_else(|| {
        let what = in_words_of_the_case(observation, refusal);
        Fault::new(refusal.kind(), what.unwrap_or_else(|| refusal.to_string()))
    });
    let place = observation.describe(pc).unwrap_or(format!("{pc:#x}"));
    Fault::new(kind, format!("{message}, at {place}\n  address   {address:#x}"))
}

/// Names the operand, the variable or the frame that an access concerns.
fn in_words_of_the_case(observation: &Observation, refusal: &Refusal) -> Option<String> {
    let Observation { platform, patcher, run, .. } = observation;
    let &Refusal { address, size, is_store, reason, .. } = refusal;
    let (verb, near) = (refusal.verb(), platform.layout.near(address));
    let nearest = observation.buffers().map(|it| {
        let (start, end) = (it.placed.address, it.placed.address + it.placed.bytes);
        (start.saturating_sub(address).max(address.saturating_sub(end)), it)
    });
    let nearest = nearest.min_by_key(|it| it.0).filter(|it| it.0 < NEAR).map(|it| it.1);
    match (reason, nearest) {
        (Reason::AboveFrame, _) if is_store => {
            let offset = near.saturating_sub(caller_frame(run, &platform.layout));
            Some(stack::written(offset as usize).message)
        }
        (Reason::ReadOnly, _) if platform.layout.code.contains(&near) => {
            Some(borders::read_only(&patcher.image, address).message)
        }
        (Reason::Outside, _) if platform.layout.data.contains(&near) => {
            Some(format!("{verb} {}", patcher.image.beside_variable(address, size)?))
        }
        (Reason::ReadOnly, Some(it)) if address + size <= it.placed.address + it.placed.bytes => {
            let index = (address - it.placed.address) / it.buffer.element_bytes;
            let name = observation.name(it.step, it.buffer.operand);
            let place = match &it.buffer.structure {
                Some(structure) => structure.describe(index as usize, &it.step.plan.case.operands),
                None => format!("element {index}"),
            };
            Some(format!("changes its input {name}: it writes to {place}"))
        }
        (Reason::Outside | Reason::ReadOnly, Some(it)) => {
            // An access that starts inside the buffer runs over its end.
            let offset = address.wrapping_sub(it.placed.address) as i64;
            let end = it.placed.bytes + if is_store { 0 } else { it.placed.read_after };
            let offset = if offset < 0 { offset } else { offset.max(end as i64) };
            Some(borders::outside(observation, verb, it, offset).message)
        }
        _ => None,
    }
}
