//! Applies an operation to whole columns, a chunk at a time: read, compute, write. Each of the
//! three is a loop of its own, so that it vectorises whatever the types of the others.

use multiversion::multiversion;

use super::{Kind, Operation, as_float, operands};
use crate::case::Type;
use crate::input::{Input, Output};

const CHUNK: usize = 256;

impl Operation {
    /// Gives the results of IEEE arithmetic. False if a tolerance applies, or a call is outside
    /// the contract, or an integer may not fit an `i64`, or a scalar meets an array.
    pub fn compute(&self, input: &Input, output: &mut Output) -> bool {
        let (operands @ [_, _, out], format) = operands(input, self.is_binary);
        let types = operands.map(|operand| input.element(operand));
        let holds_results = format.is_none() || types[2].is_float() || types[2].is_signed();
        let has_tolerance = self.kind == Kind::Library || input.case().ulps.is_some();
        let pairs_up = operands.iter().all(|&operand| input.len(operand) == input.len(out));
        if has_tolerance
            || !pairs_up
            || !holds_results
            || format.is_none() && types[..2].contains(&Type::U64)
        {
            return false;
        }
        let source =
            |side: usize, chunk| &input.bytes(operands[side])[chunk * CHUNK * types[side].size()..];
        let sides = 0..1 + usize::from(self.is_binary);
        let chunks = output.bytes_mut(out).chunks_mut(CHUNK * types[2].size());
        let mut words = [[0u64; CHUNK]; 2];
        chunks.enumerate().all(|(chunk, results)| {
            let count = results.len() / types[2].size();
            let float = format.map(|format| format.element);
            for side in sides.clone() {
                read(types[side], source(side, chunk), float, &mut words[side][..count]);
            }
            let [a, b] = words.each_mut().map(|words| &mut words[..count]);
            if let Some(float) = float {
                let a = bytemuck::cast_slice_mut(a);
                (self.on_float_columns)(a, bytemuck::cast_slice(b));
                if self.kind == Kind::Floored {
                    floor(float, a);
                }
            } else if !(self.on_integer_columns)(
                bytemuck::cast_slice_mut(a),
                bytemuck::cast_slice(b),
                types[0],
            ) {
                return false;
            }
            write(types[2], &words[0], float.is_some(), results);
            true
        })
    }
}

/// Reads elements as `f64`s that the float type can hold or, without one, as `i64`s.
#[multiversion(targets("x86_64+avx2"))]
fn read(element: Type, bytes: &[u8], float: Option<Type>, words: &mut [u64]) {
    match float {
        Some(Type::F32) => {
            element.read_each(bytes, words, |of, it| as_float(Type::F32, of, it).to_bits())
        }
        Some(Type::F64) => {
            element.read_each(bytes, words, |of, it| as_float(Type::F64, of, it).to_bits())
        }
        Some(float) => element.read_each(bytes, words, |of, it| as_float(float, of, it).to_bits()),
        None => element.read_each(bytes, words, |of, it| of.integer(it) as u64),
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn floor(float: Type, values: &mut [f64]) {
    values.iter_mut().for_each(|it| *it = float.number(float.bits_of_number(*it)).floor());
}

#[multiversion(targets("x86_64+avx2"))]
fn write(element: Type, words: &[u64; CHUNK], are_floats: bool, bytes: &mut [u8]) {
    let size = bytes.len().min(CHUNK * element.size());
    match (are_floats, element.is_float()) {
        (true, true) => element.change_each(&mut bytes[..size], |of, at, _| {
            of.bits_of_number(f64::from_bits(words[at]))
        }),
        // The floats that give integers are -1, 0 and 1.
        (true, false) => element
            .change_each(&mut bytes[..size], |_, at, _| f64::from_bits(words[at]) as i8 as u64),
        (false, _) => element.change_each(&mut bytes[..size], |_, at, _| words[at]),
    }
}
