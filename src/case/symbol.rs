//! How a routine or a stencil takes a case's operands and gives its results.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::declare::Operands;
use super::file::StencilEntry;
use super::{Argument, Lifetime, Operand, OperandSet, Role, is_name_part};

/// What suites call the convention of a target's ordinary functions.
pub const C_CONVENTION: &str = "c";
/// Stands where a continuation would, for a stencil that returns.
const RETURN: &str = "return";

/// A function under test. Operands are named by their index in the case.
#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// Its name in the object file.
    pub name: String,
    /// Its C arguments.
    pub arguments: Vec<Argument>,
    /// The scalar that a routine returns: an output, or scratch if it is ignored.
    pub returns: Option<usize>,
    /// The operands that a stencil reaches through relocations.
    pub holes: Vec<Hole>,
    /// The continuations of a stencil. A routine has none.
    pub exits: Vec<Exit>,
    /// The integer output that holds the index of the exit taken.
    pub branch: Option<usize>,
    /// The calling convention of a stencil and its continuations, if the case or its suite names one.
    pub convention: Option<String>,
}

/// A symbol that is bound when the stencil is patched.
#[derive(Clone, Debug)]
pub struct Hole {
    /// Its name in the object file.
    pub name: String,
    /// The operand that lies at its address.
    pub operand: usize,
    /// The address is the operand's value instead.
    pub immediate: bool,
}

/// A continuation that a stencil jumps to, or its return.
#[derive(Clone, Debug)]
pub struct Exit {
    /// Its name in the object file.
    pub name: String,
    /// Its arguments, or the result: an output among them is judged, and all else must arrive as it says.
    pub passes: Vec<Argument>,
}

impl Symbol {
    /// The name of its calling convention.
    pub fn convention(&self) -> &str {
        self.convention.as_deref().unwrap_or(C_CONVENTION)
    }

    /// Whether it is copied and patched, as opposed to being an ordinary routine.
    pub fn is_stencil(&self) -> bool {
        !self.exits.is_empty()
    }

    /// The names of its holes and continuations.
    pub fn hole_names(&self) -> impl Iterator<Item = &String> {
        let continuations = self.exits.iter().filter(|exit| !exit.is_return());
        self.holes.iter().map(|hole| &hole.name).chain(continuations.map(|exit| &exit.name))
    }

    /// Its own arguments, and those of its continuations.
    pub(super) fn all_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().chain(self.exits.iter().flat_map(|exit| &exit.passes))
    }

    /// The operands whose place in memory the code is told, or can find out.
    pub fn reach(&self, operands: &[Operand]) -> OperandSet {
        let pointees = self.arguments.iter().filter_map(Argument::pointee);
        let holes = self.holes.iter().filter(|hole| !hole.immediate).map(|hole| hole.operand);
        let set_up = operands.iter().positions(|operand| operand.lifetime == Lifetime::SetUp);
        OperandSet::reached_from(pointees.chain(holes).chain(set_up), operands)
    }

    pub(super) fn routine(text: &str, operands: &mut Operands) -> Result<Self> {
        let symbol = Self::called(&operands.variant.expand(text)?, operands)?;
        symbol.check(&operands.list, Operand::is_random)?;
        Ok(symbol)
    }

    /// It need not receive what its outputs do not depend on, such as the state that a stencil passes on.
    pub(super) fn twin(text: &str, operands: &mut Operands) -> Result<Self> {
        let symbol = Self::called(&operands.variant.expand(text)?, operands)?;
        symbol.check(&operands.list, |_| false)?;
        Ok(symbol)
    }

    pub(super) fn stencil(entry: &StencilEntry, operands: &mut Operands) -> Result<Self> {
        let variant = operands.variant;
        let mut symbol = Self::called(&variant.expand(&entry.name)?, operands)?;
        symbol.convention = variant.expand_optional(&entry.convention)?;
        for (immediate, holes) in [(false, &entry.holes), (true, &entry.immediates)] {
            for (name, operand) in holes {
                let hole = Hole::new(name, operand, immediate, operands);
                symbol.holes.push(hole.with_context(|| format!("hole `{name}`"))?);
            }
        }
        let exits = match (&entry.continuation, &entry.continuations[..], &entry.branch) {
            (Some(only), [], None) => std::slice::from_ref(only),
            (None, several @ [_, _, ..], Some(_)) => several,
            _ => bail!("give it one `continuation`, or several `continuations` and a `branch`"),
        };
        for text in exits {
            let exit = Exit::parse(&variant.expand(text)?, operands);
            symbol.exits.push(exit.with_context(|| format!("continuation `{text}`"))?);
        }
        if let Some(result) = symbol.returns.take() {
            let exit = symbol.exits.iter_mut().find(|it| it.is_return() && it.passes.is_empty());
            let exit =
                exit.context("its `name` has a result, so it needs `continuation: return`")?;
            exit.passes.push(Argument::Value(result));
        }
        if let Some(name) = variant.expand_optional(&entry.branch)? {
            let index = operands.resolve(&name)?;
            let operand = &operands.list[index];
            ensure!(
                operand.role == Role::Out && operand.is_scalar() && !operand.element.is_float(),
                "`branch` cannot be `{operand}`; name an integer scalar under `outputs`"
            );
            symbol.branch = Some(index);
        }
        symbol.check(&operands.list, Operand::is_random)?;
        Ok(symbol)
    }

    /// Parses `r = name(a, &b)`. The result is optional, and so are empty parentheses.
    pub(super) fn called(text: &str, operands: &mut Operands) -> Result<Self> {
        let (result, call) = text.split_once('=').filter(|it| !it.0.contains('(')).unzip();
        let (name, arguments) = parse_call(call.unwrap_or(text), operands)?;
        for operand in arguments.iter().filter_map(Argument::value) {
            let Operand { name, role, .. } = &operands.list[operand];
            ensure!(role.is_input(), "`{name}` has no value on entry; pass `&{name}`");
        }
        let returns = result.map(|name| operands.resolve(name.trim())).transpose()?;
        if let Some(operand) = returns.map(|index| &operands.list[index]) {
            ensure!(
                operand.is_scalar() && operand.role != Role::In,
                "it cannot return `{operand}`; name a scalar under `outputs`"
            );
        }
        Ok(Self { name, arguments, returns, ..Self::default() })
    }

    /// Checks that the symbol gets each input that it `needs`, and has exactly one way to give each output.
    fn check(&self, operands: &[Operand], needs: fn(&Operand) -> bool) -> Result<()> {
        let names =
            self.holes.iter().map(|it| &it.name).chain(self.exits.iter().map(|it| &it.name));
        if let Some(name) = names.duplicates().next() {
            bail!("`{name}` names two holes or continuations; rename one");
        }
        let reach = self.reach(operands);
        for (index, operand) in operands.iter().enumerate() {
            let name = &operand.name;
            let in_memory = reach.contains(index);
            let by_value = Argument::Value(index);
            let passing = self.exits.iter().filter(|exit| exit.passes.contains(&by_value)).count();
            let received = in_memory
                || reach.holds_value_of(index, operands)
                || operand.lifetime == Lifetime::Sequence
                || self.arguments.contains(&by_value)
                || self.holes.iter().any(|hole| hole.operand == index);
            ensure!(
                received || !(needs(operand) || passing > 0 && operand.role == Role::In),
                "it never receives `{name}`; add it to the arguments or the holes"
            );
            ensure!(
                in_memory || self.all_arguments().all(|it| it.pointee() != Some(index)),
                "it never receives the address of `{name}`; add it to the arguments or the holes"
            );
            if !operand.role.is_output() {
                ensure!(
                    passing == 0 || operand.role.is_input(),
                    "scratch `{name}` has no value to pass on; move it to `outputs`"
                );
                continue;
            }
            ensure!(
                in_memory || operand.lifetime != Lifetime::Sequence,
                "`{name}` persists, which an output does only in memory; pass its address"
            );
            let (passed, from_setup) = (passing > 0, operand.lifetime == Lifetime::SetupResult);
            ensure!(
                !passed || passing == self.exits.len(),
                "only some continuations take the output `{name}`; pass it to all"
            );
            let ways = [
                in_memory,
                passed,
                from_setup,
                self.returns == Some(index),
                self.branch == Some(index),
            ];
            match ways.into_iter().filter(|&way| way).count() {
                0 => bail!(
                    "it cannot deliver the output `{name}`; return it, pass it to the continuation, \
                     or give its address as an argument or a hole"
                ),
                1 => {}
                _ => bail!("it delivers `{name}` in two ways; declare an output for each"),
            }
        }
        Ok(())
    }
}

impl Hole {
    fn new(name: &str, operand: &str, immediate: bool, operands: &mut Operands) -> Result<Self> {
        let name = symbol_name(&operands.variant.expand(name)?)?;
        let index = operands.resolve(&operands.variant.expand(operand)?)?;
        let operand = &operands.list[index];
        if immediate {
            ensure!(
                operand.role == Role::In && operand.is_scalar() && !operand.element.is_float(),
                "an immediate cannot be `{operand}`; name an integer scalar under `inputs`"
            );
            ensure!(
                !operand.is_random() || operand.range().is_some(),
                "give `{}` a `range` that the hole's relocations can hold",
                operand.name
            );
        }
        Ok(Self { name, operand: index, immediate })
    }
}

impl Exit {
    /// Whether the stencil returns here, as opposed to jumping.
    #[inline]
    pub fn is_return(&self) -> bool {
        self.name == RETURN
    }

    fn parse(text: &str, operands: &mut Operands) -> Result<Self> {
        let result = text.strip_prefix("return ").map(str::trim).filter(|it| !it.starts_with('('));
        let text = result.map_or(text.into(), |result| format!("{RETURN}({result})"));
        let (name, passes) = parse_call(&text, operands)?;
        ensure!(name != RETURN || passes.len() <= 1, "a stencil can return only one value");
        Ok(Self { name, passes })
    }
}

fn parse_call(text: &str, operands: &mut Operands) -> Result<(String, Vec<Argument>)> {
    let (name, rest) = text.trim().split_once('(').unwrap_or((text, ")"));
    let list = rest.strip_suffix(')').with_context(|| {
        format!("`{text}` is no call such as f(a, n); inside {{…}} or […], put it in quotes")
    })?;
    Ok((symbol_name(name.trim())?, Argument::parse_list(list, operands)?))
}

pub(super) fn symbol_name(name: &str) -> Result<String> {
    ensure!(
        !name.is_empty() && name.chars().all(|c| is_name_part(c) || ".$".contains(c)),
        "`{name}` is not a symbol's name; use letters, digits, `_`, `.` and `$`"
    );
    Ok(name.into())
}
