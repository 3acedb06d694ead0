//! What a callee must leave as it was: registers, control state and the caller's part of the stack.

use itertools::Itertools;

use super::Evidence;
use crate::call::batch::PAINT;
use crate::guest::{Place, Register, Word};
use crate::kind::{Fault, Kind};

#[inline]
pub fn registers(evidence: &Evidence) -> Result<(), Fault> {
    let frame = &evidence.platform.convention.frame;
    let moved = evidence.word(Word::Stack).wrapping_sub(evidence.laid.sp) as i64;
    if moved != 0 {
        let message = format!("the stack pointer is off by {moved:+} bytes after the return");
        return Err(Fault::new(Kind::Abi, message));
    }
    let (before, preserved) = (&evidence.baseline.preserved, frame.preserved());
    let after = &evidence.memory.bytes(evidence.laid.frame, frame.size())[preserved.clone()];
    if before == after {
        return Ok(());
    }
    let change = |register: &Register| {
        let bytes = register.bytes.start - preserved.start..register.bytes.end - preserved.start;
        let [old, new] =
            [before, after].map(|all| evidence.memory.format.decode(&all[bytes.clone()]));
        (old != new).then(|| format!("{} (from {old:#x} to {new:#x})", register.name))
    };
    let changes = frame.saved.iter().chain(&frame.state).filter_map(change).join(", ");
    Err(Fault::new(Kind::Abi, format!("does not preserve {changes}")))
}

/// Most ABIs keep a narrow int extended in its register, and compiled code relies on that.
#[inline]
pub fn extension(
    evidence: &Evidence,
    operand: usize,
    place: &Place,
    found: u64,
) -> Result<(), Fault> {
    let step = evidence.last();
    let element = step.input.element(operand);
    if evidence.platform.convention.is_extended(element, place, found) {
        return Ok(());
    }
    let (name, bits) = (evidence.name(step, operand), 8 * place.size);
    let message = format!(
        "does not extend the {element} {name} to {bits} bits: its register holds {found:#x}"
    );
    Err(Fault::new(Kind::Abi, message))
}

/// Stack operands are copied in by whole blocks, which would mend a write just above them.
#[inline]
pub fn stack_operands(evidence: &mut Evidence) -> Result<(), Fault> {
    let Some(span) = evidence.laid.stack else { return Ok(()) };
    let [_, _, above] = span.parts(evidence.memory);
    caller_frame(above)
}

/// `frame` starts just above the callee's own stack slots.
#[inline]
pub fn caller_frame(frame: &[u8]) -> Result<(), Fault> {
    let Some(offset) = frame.iter().position(|&byte| byte != PAINT) else { return Ok(()) };
    let message = format!("writes to its caller's frame, {offset} bytes above its own stack slots");
    Err(Fault::new(Kind::Abi, message))
}
