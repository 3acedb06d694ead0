//! Turns case files into checked cases.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::declare::Operands;
use super::file::{CaseEntry, CaseFile, Variant};
use super::tolerance::amount;
use super::{Argument, Case, Class, Dim, Expr, Operand, Symbol, Type, Unmet, check_name};
use crate::names::unknown;
use crate::yaml;

/// The reference that is a plain C function.
const TWIN: &str = "twin";

/// The cases in the text of a case file, with their variants expanded.
#[cfg(test)]
pub fn parse(family: &str, text: &str) -> Result<Vec<Arc<Case>>> {
    expand(Path::new(family), &yaml::parse(text)?)
}

pub(super) fn read(path: &Path) -> Result<Vec<Arc<Case>>> {
    expand(path, &yaml::read(path)?).with_context(|| format!("in {}", path.display()))
}

fn expand(path: &Path, file: &CaseFile) -> Result<Vec<Arc<Case>>> {
    ensure!(!file.cases.is_empty(), "`cases` is empty; add a case or remove the file");
    let mut cases = Vec::new();
    for (index, entry) in file.cases.iter().enumerate() {
        ensure!(!entry.name.is_empty(), "case number {} has no `name`; give it one", index + 1);
        let place = |name: &str| format!("case `{name}`");
        for variant in entry.variants().with_context(|| place(&entry.name))? {
            let name = variant.expand(&entry.name).with_context(|| place(&entry.name))?;
            let case = build(&name, path, entry, &variant).with_context(|| place(&name))?;
            cases.push(Arc::new(case));
        }
    }
    Ok(cases)
}

fn build(name: &str, path: &Path, entry: &CaseEntry, variant: &Variant) -> Result<Case> {
    check_name(name)?;
    let dims = Dim::declare(entry, variant)?;
    let mut operands = Operands::declare(entry, &dims, variant)?;
    let setup = operands.set_up(entry)?;
    let mut symbols = Vec::new();
    if let Some(stencil) = &entry.stencil {
        symbols.push(Symbol::stencil(stencil, &mut operands).context("`stencil`")?);
    }
    if let Some(routine) = &entry.routine {
        symbols.push(Symbol::routine(routine, &mut operands).context("`routine`")?);
    }
    ensure!(!symbols.is_empty(), "it tests nothing; add a `routine` or a `stencil`");
    let default = || entry.twin.as_ref().map(|_| TWIN.to_owned());
    let reference = variant.expand_optional(&entry.reference)?.or_else(default);
    let twin = twin(entry, reference.as_deref(), &mut operands)?;
    let operands = operands.list;
    match operands.iter().find(|operand| operand.role.is_output()) {
        Some(Operand { name, .. }) => {
            ensure!(reference.is_some(), "nothing judges `{name}`; name a `reference`");
        }
        None => ensure!(
            reference.is_none(),
            "its `reference` has nothing to judge; declare `outputs` or remove it"
        ),
    }
    let expr = |text: &String| Expr::parse(&variant.expand(text)?, &dims);
    let index = |it: &Argument| Some((operands[it.operand()?].clone(), it.index()?.clone()));
    let calls = symbols.iter().chain(&setup).chain(&twin).flat_map(Symbol::all_arguments);
    let arguments = calls.chain(operands.iter().flat_map(|operand| &operand.fields));
    let case = Case {
        sequence: None,
        indices: arguments.filter_map(index).collect(),
        name: name.into(),
        family: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        file: path.into(),
        require: entry.require.iter().map(expr).collect::<Result<_>>().context("`require`")?,
        work: entry.work.as_ref().map(expr).transpose().context("`work`")?,
        classes: match &entry.classes {
            Some(names) => variant.classes(names)?,
            None => default_classes(&operands),
        },
        tolerance: entry
            .tolerance
            .as_ref()
            .map(|it| it.parse(variant, &operands, &symbols))
            .transpose()
            .context("`tolerance`")?,
        generator: variant.expand_optional(&entry.generator)?,
        ulps: amount("ulps", &entry.ulps, variant)?,
        constant_time: secrets(entry, variant, &operands, &dims).context("`constant_time`")?,
        optional: entry.optional,
        reference,
        twin,
        dims,
        operands,
        symbols,
    };
    check_indices(&case)?;
    case.into_sequence(setup)
}

fn twin(
    entry: &CaseEntry,
    reference: Option<&str>,
    operands: &mut Operands,
) -> Result<Option<Symbol>> {
    if reference != Some(TWIN) {
        ensure!(entry.twin.is_none(), "it has a `twin` and another `reference`; keep one");
        return Ok(None);
    }
    ensure!(entry.ulps.is_none(), "a twin takes `ulps` as `tolerance: {{ulps: N}}`");
    let call = entry.twin.as_ref().or(entry.routine.as_ref());
    let call =
        call.context("a stencil cannot be its own twin; write the plain call under `twin`")?;
    Symbol::twin(call, operands).context("`twin`").map(Some)
}

/// Refuses an index into what is no array or table, and one that leaves it at some end of the
/// dimensions' ranges. Any other such shape is never drawn.
fn check_indices(case: &Case) -> Result<()> {
    const MAX_SHAPES: usize = 1 << 16;
    for (Operand { name, fields, .. }, index) in &case.indices {
        ensure!(
            fields.iter().all(|field| matches!(field, Argument::Address(..) | Argument::Null)),
            "in `&{name}[{index}]`: a struct has no elements; name the field itself"
        );
    }
    if case.indices.is_empty() {
        return Ok(());
    }
    let values = |dim: &Dim, first| match dim.range() {
        Some(_) if !dim.listed.is_empty() => dim.listed.clone(),
        Some(range) => range.clone().take(first).chain([*range.end()]).dedup().collect(),
        None => vec![0],
    };
    // Each range gives its end, and as many of its first values as can be tried in all combinations.
    let all = |first| case.dims.iter().map(move |dim| values(dim, first));
    let fits =
        |&first: &usize| all(first).map(|it| it.len()).fold(1, usize::saturating_mul) <= MAX_SHAPES;
    let first = (1..MAX_SHAPES.ilog2()).map(|it| 1 << it).take_while(fits).last().unwrap_or(2);
    for mut dims in all(first).multi_cartesian_product().take(MAX_SHAPES) {
        if let Err(unmet @ Unmet::Index(..)) = case.derive(&mut dims) {
            let shape = case.show_dims(&dims);
            bail!("with {shape}, {unmet}; change the index or the array, or add a `require`");
        }
    }
    Ok(())
}

fn secrets(
    entry: &CaseEntry,
    variant: &Variant,
    operands: &[Operand],
    dims: &[Dim],
) -> Result<Vec<usize>> {
    let Some(names) = &entry.constant_time else { return Ok(vec![]) };
    ensure!(!names.is_empty(), "it is empty; name an operand or remove the key");
    let find = |name: &String| {
        let name = variant.expand(name)?;
        ensure!(
            dims.iter().all(|dim| dim.name != name),
            "`{name}` is a dimension, which is never secret; make it an input with a `range`"
        );
        let index = operands.iter().position(|operand| operand.name == name);
        let index =
            index.with_context(|| unknown("operand", &name, operands.iter().map(|it| &it.name)))?;
        match &operands[index] {
            operand if operand.is_random() => Ok(index),
            Operand { role, .. } if !role.is_input() => {
                bail!("`{name}` has no value on entry; name the inputs that it is made from")
            }
            Operand { element: Type::Pointer, .. } => {
                bail!("`{name}` is a struct or a table; name the inputs that it holds or points to")
            }
            _ => bail!(
                "`{name}` is computed from the dimensions, so it cannot vary alone; give it a `range` instead"
            ),
        }
    };
    names.iter().map(find).process_results(|indices| indices.unique().collect())
}

/// Every unstructured class that means something for these operands.
fn default_classes(operands: &[Operand]) -> Vec<Class> {
    use Class::*;
    let random = || operands.iter().filter(|operand| operand.is_random());
    let mut classes = vec![Exact, Ordinary, Wide, Cancelling, Ties, SameSign];
    if random().any(|operand| operand.element.is_float()) {
        classes.extend([Subnormal, Special]);
    }
    if random().any(|operand| !operand.element.is_float()) {
        classes.push(Extremes);
    }
    if random().all(Operand::is_scalar) {
        // Scalar code goes wrong at single values, so edges get about a third of the inputs.
        classes.extend([Edges; 4]);
    } else {
        classes.extend([Sorted, Reversed]);
    }
    classes
}
