//! What a built-in reference or generator needs of a case, checked before any input is made.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::case::{Case, Operand, Type};

#[derive(Clone, Copy)]
pub struct Signature {
    /// Such as `a[m,n] b[n] -> [m]`. Equal letters are equal extents, and `[..]` is any one shape.
    /// `[..?]` is that shape, or a scalar that pairs with each element.
    shapes: &'static str,
    types: Types,
    /// Dimensions that are read by name.
    dims: &'static [&'static str],
    takes_ulps: bool,
}

/// The element types that go together.
#[derive(Clone, Copy)]
pub enum Types {
    Any,
    Widening,
    ToFloat,
    ToF32,
    ToInteger,
    FloatToInteger,
    Integers,
    Same,
    F32,
}

impl Types {
    fn admit(self, input: Type, output: Type) -> bool {
        let widens = !input.is_float() || output.is_float() && input.size() <= output.size();
        match self {
            Self::Any => true,
            Self::Widening => widens,
            Self::ToFloat => widens && output.is_float(),
            Self::ToF32 => widens && matches!(output, Type::F16 | Type::F32),
            Self::ToInteger => !output.is_float(),
            Self::FloatToInteger => input.is_float() && !output.is_float(),
            Self::Integers => !input.is_float() && !output.is_float(),
            Self::Same => input == output,
            Self::F32 => input == Type::F32 && output == Type::F32,
        }
    }

    fn rule(self) -> &'static str {
        match self {
            Self::Any => "any types",
            Self::Widening => "an output that can hold each float input",
            Self::ToFloat => "a float output that can hold each float input",
            Self::ToF32 => "an f16 or f32 output that can hold each float input",
            Self::ToInteger => "an integer output",
            Self::FloatToInteger => "a float input and an integer output",
            Self::Integers => "integers only",
            Self::Same => "one type throughout",
            Self::F32 => "f32 only",
        }
    }
}

impl Signature {
    pub const fn new(shapes: &'static str, types: Types) -> Self {
        Self { shapes, types, dims: &[], takes_ulps: false }
    }

    pub const fn with_dims(self, dims: &'static [&'static str]) -> Self {
        Self { dims, ..self }
    }

    pub const fn with_ulps(self) -> Self {
        Self { takes_ulps: true, ..self }
    }

    pub fn check(&self, case: &Case) -> Result<()> {
        let outputs = case.operands.iter().filter(|operand| operand.role.is_output());
        let Ok(output) = outputs.exactly_one() else { bail!("the case must have one output") };
        let mut extents = HashMap::new();
        for declared in self.shapes.split_whitespace().filter(|&word| word != "->") {
            let (name, pattern) =
                declared.trim_end_matches(']').split_once('[').unwrap_or_default();
            let operand = if name.is_empty() { output } else { input(case, name)? };
            let fits = pattern.ends_with('?') && operand.is_scalar()
                || unify(pattern.trim_end_matches('?'), operand, &mut extents);
            ensure!(fits, "`{operand}` has another shape");
            ensure!(
                name.is_empty() || self.types.admit(operand.element, output.element),
                "`{operand}` and the output `{output}` have other types"
            );
        }
        if let Some(name) = self.dims.iter().find(|name| case.dim(name).is_none()) {
            bail!("the case has no dimension `{name}`; declare it under `parameters`");
        }
        ensure!(
            self.takes_ulps || case.ulps.is_none(),
            "it has no use for `ulps`; remove that key"
        );
        Ok(())
    }
}

fn input<'a>(case: &'a Case, name: &str) -> Result<&'a Operand> {
    let operand = case.operand(name).map(|index| &case.operands[index]);
    let operand = operand.filter(|it| it.role.is_input() && it.element != Type::Pointer);
    operand.with_context(|| format!("the case has no input `{name}`; name its operands so"))
}

/// Binds the letters of a pattern to the operand's extents, unless they are bound to others.
fn unify<'a>(pattern: &'a str, operand: &Operand, bound: &mut HashMap<&'a str, String>) -> bool {
    let mut extents = operand.shape.iter().map(|extent| extent.to_string().replace(' ', ""));
    let extents = if pattern == ".." { vec![extents.join(",")] } else { extents.collect() };
    let letters = pattern.split_terminator(',').collect_vec();
    letters.len() == extents.len()
        && (letters.into_iter().zip(extents))
            .all(|(letter, extent)| *bound.entry(letter).or_insert(extent.clone()) == extent)
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`, with {}", self.shapes, self.types.rule())
    }
}
