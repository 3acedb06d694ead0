//! Reads instructions, and the constant expressions that are spelled like them.

use super::cursor::Cursor;
use super::types::checked_size;
use super::{Call, Index, Member, Operation, Type, Typed, Value};
use crate::tricore::{Error, Result};

const BINARY: [&str; 18] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor", "shl", "lshr", "ashr",
    "fadd", "fsub", "fmul", "fdiv", "frem",
];
#[rustfmt::skip]
const CASTS: [&str; 13] = [
    "trunc", "zext", "sext", "fptosi", "fptoui", "sitofp", "uitofp", "fpext", "fptrunc", "bitcast",
    "ptrtoint", "ptrtoaddr", "inttoptr",
];

pub fn is_constant_opcode(token: &str) -> bool {
    BINARY.contains(&token)
        || CASTS.contains(&token)
        || ["getelementptr", "icmp", "fcmp", "select"].contains(&token)
}

impl<'a> Cursor<'a, '_> {
    pub fn constant_expression(&mut self, opcode: &'a str) -> Result<Operation<'a>> {
        let predicate = self.peek();
        self.open_parenthesis()?;
        let operation = match opcode {
            "icmp" | "fcmp" => self.comparison(predicate)?,
            _ => self.operation(opcode)?,
        };
        self.expect(")")?;
        Ok(operation)
    }

    pub fn operation(&mut self, opcode: &'a str) -> Result<Operation<'a>> {
        Ok(match opcode {
            _ if BINARY.contains(&opcode) => {
                let left = self.typed()?;
                Operation::Binary { opcode, right: self.second_operand(&left)?, left }
            }
            _ if CASTS.contains(&opcode) => {
                let value = self.typed()?;
                self.expect("to")?;
                Operation::Unary { opcode, value, to: self.ty()? }
            }
            "fneg" | "freeze" => {
                let value = self.typed()?;
                Operation::Unary { opcode, to: value.ty.clone(), value }
            }
            "icmp" | "fcmp" => {
                // Flags come first, so the predicate is the last word before the type.
                let words = self.words_before_type()?;
                self.comparison(words.last().copied().unwrap_or_default())?
            }
            "select" => Operation::Select {
                condition: self.typed()?,
                then: self.further()?,
                otherwise: self.further()?,
            },
            "getelementptr" => self.address()?,
            "alloca" => self.alloca()?,
            "load" => Operation::Load { ty: self.ty()?, address: self.accessed()? },
            "store" => Operation::Store { value: self.typed()?, address: self.accessed()? },
            "extractvalue" => Operation::Extract { aggregate: self.typed()?, path: self.path() },
            "insertvalue" => Operation::Insert {
                aggregate: self.typed()?,
                value: self.further()?,
                path: self.path(),
            },
            "call" | "notail" => self.call(false)?,
            "tail" | "musttail" => self.call(true)?,
            "fence" => Operation::Fence,
            "atomicrmw" | "cmpxchg" => return Err(Error::unsupported("an atomic operation")),
            "extractelement" | "insertelement" | "shufflevector" => {
                return Err(Error::unsupported("a vector type"));
            }
            "callbr" => return Err(Error::unsupported("`asm goto`")),
            "indirectbr" => return Err(Error::unsupported("a computed `goto`")),
            _ => return Err(Error::unsupported(format_args!("the instruction `{opcode}`"))),
        })
    }

    fn further(&mut self) -> Result<Typed<'a>> {
        self.expect(",")?;
        self.typed()
    }

    /// A constant expression repeats the type, which is then skipped like an attribute.
    fn second_operand(&mut self, first: &Typed) -> Result<Typed<'a>> {
        self.expect(",")?;
        self.value(first.ty.clone())
    }

    fn comparison(&mut self, predicate: &'a str) -> Result<Operation<'a>> {
        let left = self.typed()?;
        Ok(Operation::Compare { predicate, right: self.second_operand(&left)?, left })
    }

    fn accessed(&mut self) -> Result<Typed<'a>> {
        let address = self.further()?;
        Ok(Typed { alignment: self.alignment().unwrap_or(1), ..address })
    }

    /// Takes a comma, unless alignment or metadata follows it.
    pub fn has_further(&mut self) -> bool {
        matches!(self.rest, [",", next, ..] if !next.starts_with('!') && *next != "align")
            && self.eat(",")
    }

    fn path(&mut self) -> Vec<u32> {
        std::iter::from_fn(|| self.has_further().then(|| self.number().ok())?).collect()
    }

    fn address(&mut self) -> Result<Operation<'a>> {
        // The first index steps over whole pointees, as if they were in an array.
        let mut ty = Type::array(0, self.ty()?)?;
        let base = self.further()?;
        let (mut offset, mut indices) = (0u32, Vec::new());
        while self.has_further() {
            let value = self.typed()?;
            ty = match (&ty, &value.value) {
                (Type::Array { element, .. }, _) => {
                    indices.push(Index { value, stride: element.size() });
                    Type::clone(element)
                }
                (_, Value::Bits(index)) => {
                    let member = ty.member(*index as u32)?;
                    offset = offset.wrapping_add(member.offset);
                    member.ty
                }
                _ => return Err(Error("a struct is indexed by a variable".into())),
            };
        }
        Ok(Operation::Address { base, offset, indices })
    }

    fn alloca(&mut self) -> Result<Operation<'a>> {
        let ty = self.ty()?;
        let count = if self.has_further() { self.typed()?.value } else { Value::Bits(1) };
        let Value::Bits(count) = count else {
            return Err(Error::unsupported("a variable-length array or `alloca`"));
        };
        let size = checked_size(u64::from(ty.size()) * u64::from(count as u32))?;
        Ok(Operation::Alloca { size, alignment: self.alignment().unwrap_or(ty.alignment()) })
    }

    fn call(&mut self, tail: bool) -> Result<Operation<'a>> {
        let returns = self.returns()?;
        if self.eat("asm") {
            return self.barrier(&returns.ty);
        }
        if self.peek().starts_with("@__atomic_") {
            return Err(Error::unsupported("an atomic operation"));
        }
        let callee = self.value(Type::Pointer)?;
        self.expect("(")?;
        Ok(Operation::Call(Call { tail, returns, callee, arguments: self.list(")", Self::typed)? }))
    }

    fn barrier(&mut self, results: &Type) -> Result<Operation<'a>> {
        while !self.peek().starts_with('"') {
            self.next()?;
        }
        let text = self.next()?;
        if !text.replace("\\0A", "").replace("\\09", "").trim_matches(['"', ' ']).is_empty() {
            return Err(Error::unsupported(format_args!("the inline assembly {text}")));
        }
        self.expect(",")?;
        let constraints = self.next()?.trim_matches('"').split(',');
        self.expect("(")?;
        let zero = |scalar: Member| Typed::new(scalar.ty, Value::Zero);
        let mut outputs: Vec<_> = results.scalars()?.into_iter().map(zero).collect();
        let mut arguments = self.list(")", Self::typed)?.into_iter();
        // An output in a register is a result. One in memory takes an argument, as an input does.
        let mut result_of_constraint = Vec::new();
        for constraint in constraints {
            let is_result = constraint.starts_with('=') && !constraint.contains('*');
            let results_so_far = result_of_constraint.iter().flatten().count();
            result_of_constraint.push(is_result.then_some(results_so_far));
            let argument = if is_result { None } else { arguments.next() };
            let tied =
                constraint.parse().ok().and_then(|to: usize| *result_of_constraint.get(to)?);
            if let Some((output, argument)) = tied.and_then(|i| outputs.get_mut(i)).zip(argument) {
                let to = output.ty.clone();
                let cast = Operation::Unary { opcode: "zext", value: argument, to };
                output.value = Value::Expression(cast.into());
            }
        }
        Ok(Operation::Barrier { outputs })
    }
}
