//! The `llvm.*` functions that C code turns into.

use super::builder::Builder;
use super::call::Argument;
use super::integer::Scalar;
use super::memory::pieces;
use crate::tricore::ir::{Call, Type};
use crate::tricore::machine::{Action, Base, Word};
use crate::tricore::{Error, Result};

/// A copy or fill that takes more accesses than this calls the C library's function.
const MAX_INLINE_ACCESSES: usize = 16;

/// TriCore has no instruction for these, so they are calls, as with gcc.
#[rustfmt::skip]
const LIBRARY: [&str; 25] = [
    "sqrtf", "floorf", "ceilf", "truncf", "roundf", "roundevenf", "rintf", "nearbyintf", "lrintf",
    "lroundf", "sinf", "cosf", "tanf", "asinf", "acosf", "atanf", "atan2f", "expf", "exp2f",
    "exp10f", "logf", "log2f", "log10f", "powf", "ldexpf",
];

impl<'a> Builder<'a> {
    /// `name` is what follows `llvm.`, such as `uadd.sat.i32`.
    pub fn intrinsic(
        &mut self,
        name: &str,
        call: &Call,
        arguments: &[Scalar<'a>],
    ) -> Result<Vec<Scalar<'a>>> {
        let parts: Vec<_> = name.split('.').collect();
        let signed = name.starts_with('s');
        let result = match (&parts[..], arguments) {
            (["trap" | "debugtrap" | "ubsantrap"], _) => {
                self.perform(Action::Trap, &[]);
                return Ok(vec![]);
            }
            (["memcpy", ..], [_, _, _, _]) => return self.bulk("memcpy", call, arguments),
            (["memmove", ..], [_, _, _, _]) => return self.bulk("memmove", call, arguments),
            (["memset", ..], [_, _, _, _]) => return self.bulk("memset", call, arguments),
            (["expect", ..], [value, ..]) => value.clone(),
            (["is", "constant", ..], _) => Scalar::constant(1, 0),
            (["objectsize", ..], [_, minimum, ..]) => self.binary("sub", minimum.low(), 1).into(),
            (["ptrmask", ..], [pointer, mask]) => self.bitwise("and", pointer, mask),

            (["fabs", _], [x]) => self.copy_sign(x.low(), Word::ZERO).into(),
            (["copysign", _], [x, y]) => self.copy_sign(x.low(), y.low()).into(),
            (["fma" | "fmuladd", _], [x, y, z]) => {
                self.compute("madd.f", &[z.low(), x.low(), y.low()]).into()
            }
            (["minnum", _], [x, y]) => self.extreme_number("olt", x.low(), y.low())?.into(),
            (["maxnum", _], [x, y]) => self.extreme_number("ogt", x.low(), y.low())?.into(),
            (["is", "fpclass", _], [x, classes]) => {
                Scalar::new(1, [self.is_in_classes(x.low(), classes.low().offset)])
            }

            (["smin", _], [x, y]) => self.extreme("slt", x, y)?,
            (["smax", _], [x, y]) => self.extreme("sgt", x, y)?,
            (["umin", _], [x, y]) => self.extreme("ult", x, y)?,
            (["umax", _], [x, y]) => self.extreme("ugt", x, y)?,
            (["abs", _], [x, _]) => {
                let negated = self.sum("sub", &Scalar::constant(x.bits, 0), x);
                self.extreme("sgt", x, &negated)?
            }
            (["scmp" | "ucmp", ..], [x, y]) => {
                let less = if signed { "slt" } else { "ult" };
                let (above, below) = (self.compare(less, y, x)?, self.compare(less, x, y)?);
                let order = self.binary("sub", above, below).into();
                self.resize(&order, call.returns.ty.bits()?, true)
            }
            ([operation @ ("sadd" | "uadd" | "ssub" | "usub"), "sat", _], [x, y]) => {
                let exact = self.exactly(&operation[1..], x, y, signed)?;
                let magnitude = x.bits - u32::from(signed);
                let highest = Scalar::constant(exact.bits, !(u128::MAX.unbounded_shl(magnitude)));
                let lowest = self.sum("sub", &Scalar::constant(exact.bits, 0), &highest);
                let lowest = match signed {
                    true => self.sum("sub", &lowest, &Scalar::constant(exact.bits, 1)),
                    false => Scalar::constant(exact.bits, 0),
                };
                let capped = self.extreme("slt", &exact, &highest)?;
                let clamped = self.extreme("sgt", &capped, &lowest)?;
                self.resize(&clamped, x.bits, false)
            }
            ([operation, "with", "overflow", _], [x, y]) => {
                let exact = self.exactly(operation.get(1..).unwrap_or_default(), x, y, signed)?;
                let wrapped = self.resize(&exact, x.bits, false);
                let restored = self.resize(&wrapped, exact.bits, signed);
                return Ok(vec![wrapped, Scalar::new(1, [self.compare("ne", &exact, &restored)?])]);
            }
            ([direction @ ("fshl" | "fshr"), _], [high, low, count]) => {
                self.funnel_shift(*direction == "fshl", high, low, count)?
            }
            (["bswap", _], [x]) => self.reverse(x, 8),
            (["bitreverse", _], [x]) => self.reverse(x, 1),
            (["ctpop", _], [x]) => self.count_ones(x),
            (["ctlz", _], [x, _]) => self.leading_zeros(x),
            (["cttz", _], [x, _]) => {
                let below = self.sum("sub", x, &Scalar::constant(x.bits, 1));
                let changed = self.bitwise("xor", x, &below);
                let trailing = self.bitwise("and", &changed, &below);
                self.count_ones(&trailing)
            }
            (["stacksave" | "stackrestore", ..], _) => {
                return Err(Error::unsupported("a variable-length array"));
            }
            _ => {
                let function = LIBRARY.iter().find(|each| each.strip_suffix('f') == Some(parts[0]));
                let function =
                    function.ok_or_else(|| Error::unsupported(format_args!("`llvm.{name}`")))?;
                return self.call_library(function, arguments, &call.returns.ty);
            }
        };
        Ok(vec![result])
    }

    pub fn call_library(
        &mut self,
        name: &'a str,
        arguments: &[Scalar<'a>],
        returns: &Type,
    ) -> Result<Vec<Scalar<'a>>> {
        let arguments: Vec<_> = arguments.iter().map(|each| Argument::data(each.low())).collect();
        self.call(Base::Symbol(name).into(), &arguments, returns)
    }

    /// `memcpy`, `memmove` or `memset`.
    fn bulk(
        &mut self,
        name: &'a str,
        call: &Call,
        arguments: &[Scalar<'a>],
    ) -> Result<Vec<Scalar<'a>>> {
        let [to, source, size] = [0, 1, 2].map(|index| arguments[index].low());
        let fills = name == "memset";
        let pointers = call.arguments.iter().filter(|argument| argument.ty == Type::Pointer);
        let alignment = pointers.map(|pointer| pointer.alignment).min().unwrap_or(1);
        let is_short = |size: &u32| pieces(*size, alignment).nth(MAX_INLINE_ACCESSES).is_none();
        let Some(size) = size.constant().filter(is_short) else {
            let source = if fills { Argument::data(source) } else { Argument::pointer(source) };
            let arguments = [Argument::pointer(to), source, Argument::data(size)];
            return self.call(Base::Symbol(name).into(), &arguments, &Type::Void);
        };
        // Everything is read before anything is written, since the two may overlap.
        let pattern = self.binary("mul", source, 0x0101_0101);
        let read = |piece| if fills { pattern } else { self.load_piece(source, &piece) };
        let values: Vec<_> = pieces(size, alignment).map(read).collect();
        for (piece, value) in pieces(size, alignment).zip(values) {
            self.store_piece(to, &piece, value);
        }
        Ok(vec![])
    }

    fn extreme(&mut self, predicate: &str, x: &Scalar<'a>, y: &Scalar<'a>) -> Result<Scalar<'a>> {
        let wins = self.compare(predicate, x, y)?;
        Ok(self.select(wins, x, y))
    }

    /// The result of an operation, in a width where it cannot overflow.
    fn exactly(
        &mut self,
        opcode: &str,
        x: &Scalar<'a>,
        y: &Scalar<'a>,
        signed: bool,
    ) -> Result<Scalar<'a>> {
        let bits = (2 * x.bits).next_multiple_of(32);
        let (x, y) = (self.resize(x, bits, signed), self.resize(y, bits, signed));
        self.arithmetic(opcode, &x, &y)
    }
}
