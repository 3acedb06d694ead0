//! Writes a global variable as assembly text.

use itertools::Itertools;

use super::ir::{Global, Operation, Typed, Value};
use super::machine::{Base, Word};
use super::print::{SectionClass, definition, symbol};
use super::{Error, Result};

pub fn global(global: &Global) -> Result<String> {
    let class = match global.initial.value {
        _ if global.constant => SectionClass { prefix: ".rodata", flags: "a" },
        Value::Zero | Value::Bits(0) => SectionClass { prefix: ".bss", flags: "aw" },
        _ => SectionClass { prefix: ".data", flags: "aw" },
    };
    let mut lines = Vec::new();
    initializer(&global.initial, &mut lines)?;
    Ok(definition(&global.symbol, class, global.initial.ty.alignment(), &lines.join("\n")))
}

fn initializer(typed: &Typed, lines: &mut Vec<String>) -> Result<()> {
    let mut written = 0;
    match &typed.value {
        Value::Zero | Value::Bits(0) => {}
        Value::Bits(value) => {
            let bits = typed.ty.bits()?;
            written = bits.div_ceil(8);
            let bytes = (value & u128::MAX >> (128 - bits)).to_le_bytes();
            lines.push(format!(".byte {}", bytes[..written as usize].iter().join(", ")));
        }
        Value::Aggregate(values) => {
            for (index, value) in (0..).zip(values) {
                let member = typed.ty.member(index)?;
                if member.ty != value.ty {
                    return Err(Error("a member has the wrong type".into()));
                }
                pad(member.offset - written, lines);
                initializer(value, lines)?;
                written = member.offset + member.ty.size();
            }
        }
        _ => {
            written = 4;
            lines.push(match address(typed) {
                Some(Word { base: Base::Symbol(name), offset }) => {
                    format!(".word {}{:+}", symbol(name), offset.cast_signed())
                }
                Some(Word { offset, .. }) => format!(".word {offset}"),
                None => return Err(Error::unsupported("an initial value computed from addresses")),
            });
        }
    }
    pad(typed.ty.size() - written, lines);
    Ok(())
}

fn pad(size: u32, lines: &mut Vec<String>) {
    if size > 0 {
        lines.push(format!(".space {size}"));
    }
}

/// Evaluates a 32-bit constant that is at most a symbol plus a number.
fn address<'a>(typed: &Typed<'a>) -> Option<Word<'a>> {
    let number = |typed| address(typed)?.constant();
    match &typed.value {
        _ if typed.ty.bits().ok()? != 32 => None,
        Value::Zero => Some(Word::ZERO),
        Value::Bits(bits) => Some((*bits as u32).into()),
        Value::Global(name) => Some(Base::Symbol(name).into()),
        Value::Expression(operation) => match &**operation {
            Operation::Unary { opcode: "ptrtoint" | "inttoptr" | "bitcast", value, .. } => {
                address(value)
            }
            Operation::Binary { opcode: "add", left, right } => {
                Some(address(left)?.plus(number(right)?))
            }
            Operation::Address { base, offset, indices } => {
                indices.iter().try_fold(address(base)?.plus(*offset), |sum, index| {
                    // A wider index counts only with its low 32 bits.
                    let steps = match index.value.value {
                        Value::Bits(steps) => steps as u32,
                        _ => number(&index.value)?,
                    };
                    Some(sum.plus(steps.wrapping_mul(index.stride)))
                })
            }
            _ => None,
        },
        _ => None,
    }
}
