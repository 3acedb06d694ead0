//! Lowers one IR instruction or constant.

use std::iter::zip;
use std::ops::Range;

use super::call::Argument;
use super::float::SIGN;
use super::integer::Scalar;
use super::{Lowering, check_signature};
use crate::tricore::ir::{Call, Linkage, Member, Operation, Type, Typed, Value};
use crate::tricore::machine::{Action, Base, Word};
use crate::tricore::{Error, Result};

/// Which of an aggregate's scalars make up the member at `path`.
fn span(aggregate: &Type, path: &[u32]) -> Result<Range<usize>> {
    let (mut ty, mut start) = (aggregate.clone(), 0);
    for &index in path {
        let member = ty.member(index)?;
        for earlier in 0..index {
            start += ty.member(earlier)?.ty.scalars()?.len();
        }
        ty = member.ty;
    }
    Ok(start..start + ty.scalars()?.len())
}

/// An odd offset loses the alignment that an access of more than a byte needs.
fn alignment(pointer: &Typed, offset: u32) -> u32 {
    if offset.is_multiple_of(2) { pointer.alignment } else { 1 }
}

pub fn intrinsic_name<'a>(call: &Call<'a>) -> Option<&'a str> {
    if let Value::Global(name) = call.callee.value { name.strip_prefix("llvm.") } else { None }
}

impl<'a> Lowering<'a> {
    /// A value is the list of its scalars, which is checked against its type.
    pub fn value(&mut self, typed: &'a Typed<'a>) -> Result<Vec<Scalar<'a>>> {
        let widths: Vec<_> =
            typed.ty.scalars()?.iter().map(|each| each.ty.bits()).collect::<Result<_>>()?;
        let value = match &typed.value {
            Value::Local(name) => self
                .values
                .get(name)
                .cloned()
                .ok_or_else(|| Error::expected("a defined value", name))?,
            Value::Global(name) => vec![Word::from(Base::Symbol(name)).into()],
            Value::Bits(bits) => vec![Scalar::constant(typed.ty.bits()?, *bits)],
            Value::Zero => widths.iter().map(|&bits| Scalar::constant(bits, 0)).collect(),
            Value::Aggregate(members) => self.concatenated(members)?,
            Value::Expression(operation) => self.operation(operation)?,
        };
        if value.iter().map(|scalar| scalar.bits).eq(widths) {
            Ok(value)
        } else {
            Err(Error("a value is used with the wrong type".into()))
        }
    }

    fn concatenated(&mut self, members: &'a [Typed<'a>]) -> Result<Vec<Scalar<'a>>> {
        Ok(members.iter().map(|member| self.value(member)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn scalar(&mut self, typed: &'a Typed<'a>) -> Result<Scalar<'a>> {
        typed.ty.bits()?;
        Ok(self.value(typed)?.remove(0))
    }

    pub fn word(&mut self, typed: &'a Typed<'a>) -> Result<Word<'a>> {
        Ok(self.scalar(typed)?.low())
    }

    pub fn operation(&mut self, operation: &'a Operation<'a>) -> Result<Vec<Scalar<'a>>> {
        Ok(match operation {
            Operation::Binary { opcode, left, right } => self.binary(opcode, left, right)?,
            Operation::Compare { predicate, left, right } => {
                let (x, y) = (self.scalar(left)?, self.scalar(right)?);
                let flag = match left.ty {
                    Type::Float => self.code.compare_floats(predicate, x.low(), y.low())?,
                    _ => self.code.compare(predicate, &x, &y)?,
                };
                vec![Scalar::new(1, [flag])]
            }
            Operation::Unary { opcode: "freeze", value, .. } => self.value(value)?,
            Operation::Unary { opcode, value, to } => {
                vec![self.convert(opcode, value, to.bits()?)?]
            }
            Operation::Select { condition, then, otherwise } => {
                let flag = self.word(condition)?;
                let pairs = self.value(then)?.into_iter().zip(self.value(otherwise)?);
                pairs.map(|(then, otherwise)| self.code.select(flag, &then, &otherwise)).collect()
            }
            Operation::Address { base, offset, indices } => {
                let mut address = self.word(base)?.plus(*offset);
                for index in indices {
                    let steps = self.scalar(&index.value)?;
                    let steps = self.code.extended(&steps, true)[0];
                    address = self.code.index(address, steps, index.stride);
                }
                vec![address.into()]
            }
            // Anywhere but in the entry block, each pass would take more stack.
            Operation::Alloca { .. } if self.code.current != 0 => {
                return Err(Error::unsupported("`alloca` after a branch"));
            }
            Operation::Alloca { size, alignment } => {
                vec![self.code.reserve(*size, *alignment)?.into()]
            }
            Operation::Load { ty, address } => {
                let start = self.word(address)?;
                let load = |Member { ty, offset }| {
                    Ok(self.code.load(start.plus(offset), alignment(address, offset), ty.bits()?))
                };
                ty.scalars()?.into_iter().map(load).collect::<Result<_>>()?
            }
            Operation::Store { value, address } => {
                let start = self.word(address)?;
                for (Member { offset, .. }, value) in zip(value.ty.scalars()?, self.value(value)?) {
                    self.code.store(start.plus(offset), alignment(address, offset), &value);
                }
                vec![]
            }
            Operation::Extract { aggregate, path } => {
                self.value(aggregate)?[span(&aggregate.ty, path)?].to_vec()
            }
            Operation::Insert { aggregate, value, path } => {
                let mut scalars = self.value(aggregate)?;
                scalars.splice(span(&aggregate.ty, path)?, self.value(value)?);
                scalars
            }
            Operation::Call(call) => match intrinsic_name(call) {
                Some(name) => {
                    let arguments = call.arguments.iter().map(|argument| self.scalar(argument));
                    let arguments = arguments.collect::<Result<Vec<_>>>()?;
                    self.code.intrinsic(name, call, &arguments)?
                }
                None => {
                    let (callee, arguments) = (self.word(&call.callee)?, self.arguments(call)?);
                    self.code.call(callee, &arguments, &call.returns.ty)?
                }
            },
            Operation::Barrier { outputs } => self.concatenated(outputs)?,
            Operation::Fence => {
                self.code.perform(Action::Fence, &[]);
                vec![]
            }
        })
    }

    fn binary(&mut self, opcode: &str, x: &'a Typed, y: &'a Typed) -> Result<Vec<Scalar<'a>>> {
        let (x, y) = (self.scalar(x)?, self.scalar(y)?);
        let mnemonic = match opcode {
            "fadd" => "add.f",
            "fsub" => "sub.f",
            "fmul" => "mul.f",
            "fdiv" => "div.f",
            "frem" => return self.code.call_library("fmodf", &[x, y], &Type::Float),
            _ => return Ok(vec![self.code.arithmetic(opcode, &x, &y)?]),
        };
        Ok(vec![self.code.compute(mnemonic, &[x.low(), y.low()]).into()])
    }

    fn convert(&mut self, opcode: &str, value: &'a Typed<'a>, bits: u32) -> Result<Scalar<'a>> {
        let value = self.scalar(value)?;
        let mnemonic = match opcode {
            "fneg" => return Ok(self.code.binary("xor", value.low(), SIGN).into()),
            "sitofp" => "itof",
            "uitofp" => "utof",
            "fptosi" => "ftoiz",
            "fptoui" => "ftouz",
            _ => return Ok(self.code.resize(&value, bits, opcode == "sext")),
        };
        if bits.max(value.bits) > 32 {
            return Err(Error::unsupported("conversion between `float` and a 64-bit integer"));
        }
        let word = self.code.extended(&value, opcode == "sitofp")[0];
        let converted = self.code.compute(mnemonic, &[word]);
        Ok(self.code.wrap(bits, [converted]))
    }

    pub fn arguments(&mut self, call: &'a Call<'a>) -> Result<Vec<Argument<'a>>> {
        let mut defined = self.module.functions.iter().map(|function| &function.symbol);
        let is_internal = matches!(call.callee.value, Value::Global(name)
            if defined.any(|each| each.name == name && each.linkage == Linkage::Internal));
        if !is_internal {
            check_signature(&call.returns, &call.arguments)?;
        }
        let lower = |argument: &'a Typed<'a>| {
            let value = self.value(argument)?;
            let words = self.code.whole_words(&value, argument.sign_extended);
            Ok(Argument { is_pointer: argument.ty == Type::Pointer, words })
        };
        call.arguments.iter().map(lower).collect()
    }
}
