//! Borders must keep their poison, and inputs their values.

use super::Evidence;
use crate::call::buffer::pointees;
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
            let (what, detail) = if back != back_poison {
                let offset = first_difference(back, back_poison);
                ("writes past the end of", format!("at byte {offset} behind it"))
            } else if front != front_poison {
                let offset = front.len() - first_difference(front, front_poison);
                ("writes before the start of", format!("at byte {offset} in front of it"))
            } else if buffer.element == Type::Pointer {
                let entries = elements.chunks_exact(format.word).map(|entry| format.decode(entry));
                if entries.eq(pointees(buffer, step, spans)) {
                    continue;
                }
                ("changes its input", "a pointer in it differs".into())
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
                ("changes its input", format!("element {element} was {old} and is {new}"))
            };
            let name = evidence.name(step, buffer.operand);
            return Err(Fault::new(Kind::Memory, format!("{what} {name}: {detail}")));
        }
    }
    Ok(())
}

#[cold]
fn first_difference(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
