//! A callee must leave the stack pointer and its caller's frame as they were.

use crate::call::observe::Observation;
use crate::call::stack::PAINT;
use crate::guest::RowWord;
use crate::kind::{Fault, Kind};

pub fn pointer(observation: &Observation) -> Result<(), Fault> {
    if observation.registers().is_none() {
        return Ok(());
    }
    // What a stencil does to it shows at the continuation, from which only the last call returns.
    let (plan, last) = (observation.run.last().plan, observation.run.calls() - 1);
    let is_alike =
        if plan.symbol.is_stencil() { plan.return_exit.is_none() } else { observation.is_uniform };
    let first = if is_alike { last } else { 0 };
    let rows = observation.rows().enumerate().skip(first);
    let rows = rows.filter(|&(call, row)| call == last || observation.word(row, RowWord::Tag) == 0);
    let after = rows.map(|(_, row)| observation.word(row, RowWord::ReturnedStack));
    let mut moves = after.map(|after| after.wrapping_sub(observation.encoded.stack_pointer) as i64);
    let Some(moved) = moves.find(|&moved| moved != 0) else { return Ok(()) };
    let message = format!("the stack pointer is off by {moved:+} bytes after the return");
    Err(Fault::new(Kind::Abi, message))
}

pub fn caller_frame(
    Observation { platform, memory, batch, .. }: &Observation,
) -> Result<(), Fault> {
    let size = platform.layout.stack.end - batch.caller_frame;
    let frame = memory.bytes(batch.caller_frame, size as usize);
    frame.iter().position(|&byte| byte != PAINT).map_or(Ok(()), |offset| Err(written(offset)))
}

#[inline]
pub fn gap(Observation { memory, encoded, stop, .. }: &Observation) -> Result<(), Fault> {
    let Some(copies) = encoded.gap.as_ref().filter(|_| stop.is_none()) else { return Ok(()) };
    let [before, after] =
        copies.each_ref().map(|it| memory.bytes(it.start, (it.end - it.start) as usize));
    let changed = before.iter().zip(after).position(|(before, after)| before != after);
    changed.map_or(Ok(()), |offset| Err(written(offset)))
}

#[cold]
pub fn written(offset: usize) -> Fault {
    let message = format!("writes to its caller's frame, {offset} bytes above its own stack slots");
    Fault::new(Kind::Abi, message)
}
