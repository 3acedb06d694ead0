//! Borders must keep their poison, and inputs their values.

use super::Evidence;
use crate::call::Step;
use crate::call::buffer::{Span, pointees};
use crate::call::subject::Buffer;
use crate::case::{Role, Type};
use crate::input::show;
use crate::kind::{Fault, Kind};

/// Leaves the elements of every buffer in the host's byte order.
#[inline]
pub fn buffers(evidence: &mut Evidence) -> Result<(), Fault> {
    let format = evidence.memory.format;
    let mut index = 0;
    for (step, spans) in evidence.steps() {
        for (span, buffer) in spans.iter().zip(&step.subject.buffers) {
            let poison = evidence.poison.piece(evidence.placement.noise, index);
            index += 1;
            let [front_poison, back_poison] = span.borders(poison);
            let [front, elements, back] = span.parts(evidence.memory);
            let changed = if differs(back, back_poison) {
                let offset = span.bytes as i64 + first_difference(back, back_poison) as i64;
                return Err(outside(evidence, "writes", step, buffer, span, offset));
            } else if differs(front, front_poison) {
                let last = front.iter().zip(front_poison).rposition(|(now, was)| now != was);
                let offset = last.unwrap_or(0) as i64 - span.front as i64;
                return Err(outside(evidence, "writes", step, buffer, span, offset));
            } else if buffer.element == Type::Pointer {
                let entries = elements.chunks_exact(format.word).map(|entry| format.decode(entry));
                if entries.eq(pointees(buffer, step, spans)) {
                    continue;
                }
                "a pointer in it differs".into()
            } else {
                let size = buffer.output.map_or(buffer.element, |it| step.input.element(it)).size();
                format.convert(elements, size);
                if buffer.role != Role::In || buffer.output.is_some() {
                    continue;
                }
                let given = step.input.bytes(buffer.operand);
                if elements == given {
                    continue;
                }
                let element = first_difference(elements, given) / size;
                let [old, new] = [given, elements]
                    .map(|all| show(buffer.element, &all[element * size..][..size]));
                format!("element {element} was {old} and is {new}")
            };
            let name = evidence.name(step, buffer.operand);
            return Err(Fault::new(Kind::Memory, format!("changes its input {name}: {changed}")));
        }
    }
    Ok(())
}

/// glibc's memcmp is very slow on an empty border, which points at a page that nothing has touched.
#[inline]
fn differs(border: &[u8], poison: &[u8]) -> bool {
    // Most borders are one block, which takes two instructions where `memcmp` takes dozens.
    match (<&[u8; 32]>::try_from(border), <&[u8; 32]>::try_from(poison)) {
        (Ok(border), Ok(poison)) => border != poison,
        _ => !border.is_empty() && border != poison,
    }
}

/// An access at `offset` bytes from the start of a buffer.
#[cold]
pub fn outside(
    evidence: &Evidence,
    access: &str,
    step: Step,
    buffer: &Buffer,
    span: &Span,
    offset: i64,
) -> Fault {
    let is_table = buffer.element == Type::Pointer;
    let size = if is_table { evidence.memory.format.word } else { buffer.element.size() } as i64;
    let (index, length) = (offset.div_euclid(size), span.bytes as i64 / size);
    let side = if offset < 0 { "before the start" } else { "past the end" };
    let name = evidence.name(step, buffer.operand);
    Fault::new(Kind::Memory, format!("{access} {side} of {name} (index {index}, length {length})"))
}

#[cold]
fn first_difference(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
