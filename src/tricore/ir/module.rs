//! Reads a module: its variables, its functions and their blocks.

use super::cursor::{Cursor, NamedTypes, global_name};
use super::tokens::statements;
use super::{
    Block, Case, Function, Global, Instruction, Linkage, Module, Phi, Symbol, Terminator, Value,
};
use crate::tricore::{Error, Result};

/// Calls to these only inform the optimiser or a debugger.
#[rustfmt::skip]
const HINTS: [&str; 9] = [
    "@llvm.lifetime.", "@llvm.dbg.", "@llvm.assume", "@llvm.experimental.noalias.",
    "@llvm.prefetch", "@llvm.sideeffect", "@llvm.fake.use", "@llvm.invariant.",
    "@llvm.var.annotation",
];

pub fn parse(text: &str) -> Result<Module<'_>> {
    let statements = statements(text);
    let mut types = NamedTypes::default();
    for statement in &statements {
        if let [name, "=", "type", definition @ ..] = &statement[..] {
            types.definitions.insert(name, definition);
        }
    }
    let mut module = Module::default();
    let mut rest = &statements[..];
    while let Some(statement) = rest.split_off_first() {
        let name = statement.iter().find(|token| token.starts_with('@')).copied().unwrap_or("@");
        let place =
            |kind| move |error: Error| error.within(format_args!("{kind} `{}`", &name[1..]));
        match &statement[..] {
            ["define", ..] => {
                let length = rest.iter().position(|line| line[0] == "}");
                let length =
                    length.ok_or_else(|| place("function")(Error("it never ends".into())))?;
                let body = &rest[..length];
                rest = &rest[length + 1..];
                if !statement.contains(&"available_externally") {
                    let function = function(statement, body, &types).map_err(place("function"))?;
                    module.functions.push(function);
                }
            }
            _ if statement.contains(&"extern_weak") => {
                module.weak_references.push(global_name(name)?)
            }
            ["@llvm.used" | "@llvm.compiler.used", ..] => {}
            [first, "=", ..] if first.starts_with('@') => {
                module
                    .globals
                    .extend(global(Cursor::new(statement, &types)).map_err(place("variable"))?);
            }
            [_, "=", "!", "{", text, "}"] if text.contains("clang version") => {
                module.producer = text.strip_prefix('!');
            }
            ["target", "datalayout", "=", layout] if !layout.starts_with("\"e-m:e-p:32:32") => {
                return Err(Error::expected("IR for a little-endian 32-bit ELF target", layout));
            }
            ["module", "asm", ..] => return Err(Error::unsupported("assembly at file scope")),
            ["declare" | "attributes" | "target" | "source_filename", ..] => {}
            [first, "=", ..] if first.starts_with(['!', '%', '$']) => {}
            _ => return Err(Error::expected("LLVM IR", statement[0])),
        }
    }
    Ok(module)
}

/// `head` is what precedes the type, and `tail` stands after the parameters or the initial value.
fn symbol<'a>(name: &'a str, head: &[&str], tail: &Cursor<'a, '_>) -> Symbol<'a> {
    let linkage = head.iter().find_map(|word| match *word {
        "internal" | "private" => Some(Linkage::Internal),
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" => Some(Linkage::Weak),
        _ => None,
    });
    let linkage = linkage.unwrap_or(Linkage::External);
    Symbol { name, linkage, section: tail.after("section"), alignment: tail.alignment() }
}

/// A variable that is only declared gives `None`.
fn global<'a>(mut cursor: Cursor<'a, '_>) -> Result<Option<Global<'a>>> {
    let name = global_name(cursor.next()?)?;
    let head = cursor.words_before_type()?;
    if let Some(word) = head.iter().find(|word| ["thread_local", "alias", "ifunc"].contains(word)) {
        return Err(Error::unsupported(format_args!("`{word}`")));
    }
    if head.contains(&"appending") {
        return Err(Error::unsupported("a constructor or destructor"));
    }
    if head.contains(&"external") || head.contains(&"available_externally") {
        return Ok(None);
    }
    let initial = cursor.typed()?;
    let constant = head.contains(&"constant");
    Ok(Some(Global { symbol: symbol(name, head, &cursor), constant, initial }))
}

fn function<'a, 't>(
    header: &'t [&'a str],
    body: &'t [Vec<&'a str>],
    types: &'t NamedTypes<'a, 't>,
) -> Result<Function<'a>> {
    let mut cursor = Cursor::new(header, types);
    let head = Cursor::new(header, types).words_before_type()?;
    let returns = cursor.returns()?;
    let name = global_name(cursor.next()?)?;
    cursor.expect("(")?;
    let parameters = cursor.list(")", Cursor::typed)?;

    // An entry block without a label takes the number after those of the unnamed parameters.
    let numbered =
        |value: &Value| matches!(value, Value::Local(name) if name.parse::<u32>().is_ok());
    let mut label = parameters.iter().filter(|each| numbered(&each.value)).count().to_string();
    let (mut blocks, mut phis, mut instructions) = (Vec::new(), Vec::new(), Vec::new());
    for statement in body.iter().filter(|statement| !is_hint(statement)) {
        let (result, rest) = match &statement[..] {
            [name, ":"] => {
                label = name.to_string();
                continue;
            }
            [result, "=", rest @ ..] => (result.strip_prefix('%'), rest),
            rest => (None, rest),
        };
        let mut cursor = Cursor::new(rest, types);
        let opcode = cursor.next()?;
        if let ("phi", Some(result)) = (opcode, result) {
            phis.push(phi(&mut cursor, result)?);
        } else if let Some(terminator) = terminator(&mut cursor, opcode)? {
            use std::mem::take;
            let (phis, instructions) = (take(&mut phis), take(&mut instructions));
            blocks.push(Block { label: take(&mut label), phis, instructions, terminator });
        } else {
            instructions.push(Instruction { result, operation: cursor.operation(opcode)? });
        }
    }
    Ok(Function { symbol: symbol(name, head, &cursor), returns, parameters, blocks })
}

fn is_hint(statement: &[&str]) -> bool {
    statement[0].starts_with("#dbg_")
        || statement.iter().any(|token| HINTS.iter().any(|hint| token.starts_with(hint)))
}

fn phi<'a>(cursor: &mut Cursor<'a, '_>, result: &'a str) -> Result<Phi<'a>> {
    let mut phi = Phi { result, ty: cursor.ty()?, incoming: Default::default() };
    while phi.incoming.is_empty() || cursor.has_further() {
        cursor.expect("[")?;
        let value = cursor.value(phi.ty.clone())?;
        cursor.expect(",")?;
        phi.incoming.insert(cursor.local()?, value);
        cursor.expect("]")?;
    }
    Ok(phi)
}

fn further_label<'a>(cursor: &mut Cursor<'a, '_>) -> Result<&'a str> {
    cursor.expect(",")?;
    cursor.expect("label")?;
    cursor.local()
}

fn terminator<'a>(cursor: &mut Cursor<'a, '_>, opcode: &str) -> Result<Option<Terminator<'a>>> {
    Ok(Some(match opcode {
        "ret" if cursor.eat("void") => Terminator::Return(None),
        "ret" => Terminator::Return(Some(cursor.typed()?)),
        "br" if cursor.eat("label") => Terminator::Goto(cursor.local()?),
        "br" => Terminator::Branch {
            condition: cursor.typed()?,
            taken: further_label(cursor)?,
            otherwise: further_label(cursor)?,
        },
        "switch" => {
            let (value, otherwise) = (cursor.typed()?, further_label(cursor)?);
            cursor.expect("[")?;
            let mut cases = Vec::new();
            while !cursor.eat("]") {
                cases.push(Case {
                    value: cursor.value(value.ty.clone())?,
                    label: further_label(cursor)?,
                });
            }
            Terminator::Switch { value, cases, otherwise }
        }
        "unreachable" => Terminator::Unreachable,
        _ => return Ok(None),
    }))
}
