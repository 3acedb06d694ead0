//! Lays a struct out as the target's C compiler does, and fills it in for a call.

use std::ops::Range;

use super::PlannedStep;
use super::buffer::{PlacedBuffer, Pointer};
use crate::case::{Argument, Lifetime, Operand, Role};
use crate::guest::{Convention, Encoding};

/// A field that is no struct itself.
#[derive(Clone)]
pub struct Field {
    pub content: Argument,
    /// Its place in the outermost struct.
    pub bytes: Range<usize>,
    /// Whether it has a value on entry, and whether it is judged.
    pub role: Role,
    pub must_stay: bool,
}

/// Any operand as a C object.
#[derive(Clone, Default)]
pub struct Structure {
    pub size: usize,
    pub alignment: usize,
    /// With those of the structs inside it.
    pub fields: Vec<Field>,
    /// Each operand that lies inside it, with its offset.
    pub contents: Vec<(usize, usize)>,
    /// Whether the code may write to it. C then lets it change the padding too.
    pub is_writable: bool,
}

impl Structure {
    pub fn new(operand: usize, operands: &[Operand], convention: &Convention) -> Self {
        let Operand { fields, align, is_open, lifetime, .. } = &operands[operand];
        // `setup` may store in a field what it already holds.
        let is_writable = *is_open || *lifetime == Lifetime::SetUp;
        let mut whole = Self { alignment: 1, is_writable, ..Self::default() };
        for field in fields {
            let part = Self::of_field(field, operands, convention);
            let offset = whole.size.next_multiple_of(part.alignment);
            let moved = |it: Field| Field {
                bytes: offset + it.bytes.start..offset + it.bytes.end,
                must_stay: it.must_stay && !is_open,
                ..it
            };
            whole.is_writable |= part.is_writable;
            whole.fields.extend(part.fields.into_iter().map(moved));
            whole.contents.extend(part.contents.into_iter().map(|(it, at)| (it, offset + at)));
            let inside = field.value().filter(|&it| operands[it].container.is_some());
            whole.contents.extend(inside.map(|it| (it, offset)));
            (whole.size, whole.alignment) =
                (offset + part.size, whole.alignment.max(part.alignment));
        }
        whole.size = whole.size.next_multiple_of(whole.alignment);
        whole.alignment = align.unwrap_or(whole.alignment);
        whole
    }

    fn of_field(content: &Argument, operands: &[Operand], convention: &Convention) -> Self {
        let (element, operand) =
            (content.element(operands), content.value().map(|it| &operands[it]));
        if let Some(inner) = content.value().filter(|&it| operands[it].is_struct()) {
            return Self::new(inner, operands, convention);
        }
        let size = convention.size(element) * operand.map_or(1, |it| it.len(&[]));
        let role = operand.map_or(Role::In, |it| it.role);
        Self {
            alignment: operand.and_then(|it| it.align).unwrap_or(convention.alignment(element)),
            fields: vec![Field {
                content: content.clone(),
                bytes: 0..size,
                role,
                must_stay: role == Role::In,
            }],
            contents: vec![],
            is_writable: role != Role::In,
            size,
        }
    }

    /// Writes the fields that have a value on entry. `placed` are the buffers of the step.
    #[inline]
    pub fn fill(
        &self,
        image: &mut [u8],
        step: PlannedStep,
        placed: &[PlacedBuffer],
        call: usize,
        encoding: Encoding,
    ) {
        for Field { content, bytes, .. } in self.fields.iter().filter(|it| it.role.is_input()) {
            let bytes = &mut image[bytes.clone()];
            match *content {
                Argument::Value(operand) => {
                    let given = &step.input.bytes(operand)[call * bytes.len()..][..bytes.len()];
                    bytes.copy_from_slice(given);
                    encoding.convert(bytes, step.input.element(operand).size());
                }
                Argument::Literal(value) => encoding.encode(bytes, value as u64),
                _ => encoding.encode(bytes, Pointer::of(content, step, placed).in_call(call)),
            }
        }
    }

    /// Says where a byte lies.
    pub fn describe(&self, offset: usize, operands: &[Operand]) -> String {
        match self.fields.iter().find(|field| field.bytes.contains(&offset)) {
            Some(field) => {
                format!("byte {offset}, in its field `{}`", field.content.show(operands))
            }
            None => format!("byte {offset}, in its padding"),
        }
    }
}
