//! An assembler for a subset of GNU as syntax. Every instruction takes four bytes, so one pass does.

use super::elf::{Location, Object};
use super::encode::{self, Encoded, Expression, Half, Operand, Reference, Relocation};
use super::{Error, Result};

/// Assembles preprocessed text into a relocatable TriCore ELF object.
pub fn assemble(text: &str) -> Result<Vec<u8>> {
    let mut object = Object::new();
    for (index, line) in text.lines().enumerate() {
        let code = split_unquoted(line, '#').next().unwrap_or_default();
        for text in split_unquoted(code, ';') {
            statement(&mut object, text)
                .map_err(|error| error.within(format_args!("line {}, `{text}`", index + 1)))?;
        }
    }
    object.finish()
}

fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let ends_piece = move |letter| {
        quoted ^= letter == '"';
        letter == separator && !quoted
    };
    text.split(ends_piece).map(str::trim)
}

pub fn is_symbol(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter))
}

fn symbol(text: &str) -> Result<&str> {
    if is_symbol(text) { Ok(text) } else { Err(Error::expected("a symbol", text)) }
}

fn statement<'a>(object: &mut Object<'a>, mut text: &'a str) -> Result<()> {
    while let Some((label, rest)) = text.split_once(':').filter(|(label, _)| is_symbol(label)) {
        object.define(label)?;
        text = rest.trim_start();
    }
    let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let arguments: Vec<_> = split_unquoted(rest, ',').filter(|_| !rest.is_empty()).collect();
    if name.starts_with('.') {
        directive(object, name, &arguments)
    } else if name.is_empty() {
        Ok(())
    } else {
        let operands = arguments.into_iter().map(operand).collect::<Result<Vec<_>>>()?;
        object.append(encode::instruction(name, &operands)?, 4)
    }
}

fn directive<'a>(object: &mut Object<'a>, name: &str, arguments: &[&'a str]) -> Result<()> {
    match (name, arguments) {
        (".text" | ".data" | ".bss", []) => object.enter(name, None),
        (".section", [section, rest @ ..]) => {
            object.enter(section.trim_matches('"'), rest.first().copied());
        }
        (".global" | ".globl", [name]) => object.symbol(symbol(name)?).global = true,
        (".weak", [name]) => object.symbol(symbol(name)?).weak = true,
        // A symbol takes its type from its section.
        (".type", [_, _]) => {}
        (".size", [name, size]) => {
            let here = object.here();
            let symbol = object.symbol(symbol(name)?);
            let measured = size.replace(' ', "") == format!(".-{name}");
            symbol.size = match symbol.location {
                Some(Location { section, offset }) if measured && section == here.section => {
                    here.offset - offset
                }
                _ => number(size)?,
            };
        }
        (".balign", [alignment]) => object.align(number(alignment)?)?,
        (".space" | ".zero", [size]) => object.skip(number(size)?)?,
        (".ident", [text]) => object.comments.push(text.trim_matches('"')),
        (".byte", _) => data(object, arguments, 1)?,
        (".short", _) => data(object, arguments, 2)?,
        (".word", _) => data(object, arguments, 4)?,
        _ => return Err(Error::unsupported(format_args!("this use of the directive `{name}`"))),
    }
    Ok(())
}

fn data<'a>(object: &mut Object<'a>, items: &[&'a str], size: usize) -> Result<()> {
    for item in items {
        let limit = 1 << (8 * size);
        let encoded = match expression(item)? {
            Expression { symbol: None, addend, half: None }
                if (-limit / 2..limit).contains(&addend) =>
            {
                Encoded { bits: addend as u32, reference: None }
            }
            Expression { symbol: Some(symbol), addend, half: None } if size == 4 => {
                let reference = Reference { relocation: Relocation::Word, symbol, addend };
                Encoded { bits: 0, reference: Some(reference) }
            }
            _ => return Err(Error::expected(&format!("a value of {size} bytes"), item)),
        };
        object.append(encoded, size)?;
    }
    Ok(())
}

fn operand(text: &str) -> Result<Operand<'_>> {
    if let Some((base, offset)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let Operand::Register { bank: 'a', number } = register(base.trim())? else {
            return Err(Error::expected("an address register", base));
        };
        let offset = if offset.is_empty() { Expression::default() } else { expression(offset)? };
        Ok(Operand::Memory { base: number, offset })
    } else if text.starts_with('%') {
        register(text)
    } else {
        expression(text).map(Operand::Value)
    }
}

fn register(text: &str) -> Result<Operand<'static>> {
    let name = if text == "%sp" { "%a10" } else { text };
    let parse = |bank| {
        let number = name.strip_prefix('%')?.strip_prefix(bank)?.parse().ok()?;
        (number < 16).then_some(Operand::Register { bank, number })
    };
    ['d', 'e', 'a'].into_iter().find_map(parse).ok_or_else(|| Error::expected("a register", text))
}

/// Reads an optional `hi:` or `lo:`, then a sum of products of numbers and at most one symbol.
fn expression(text: &str) -> Result<Expression<'_>> {
    let (half, mut rest) = match text.trim().split_once(':') {
        Some(("hi", rest)) => (Some(Half::High), rest.trim_start()),
        Some(("lo", rest)) => (Some(Half::Low), rest.trim_start()),
        _ => (None, text.trim()),
    };
    let mut sum = Expression { half, ..Expression::default() };
    loop {
        let sign = if rest.starts_with('-') { -1 } else { 1 };
        rest = rest.strip_prefix(['+', '-']).unwrap_or(rest);
        let (term, others) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
        if is_symbol(term.trim()) && sign == 1 && sum.symbol.is_none() {
            sum.symbol = Some(term.trim());
        } else {
            sum.addend += sign * i64::from(number(term)?);
        }
        if others.is_empty() {
            return Ok(sum);
        }
        rest = others;
    }
}

fn number(text: &str) -> Result<u32> {
    let factor = |digits: &str| match digits.strip_prefix("0x") {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok(),
        None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    };
    text.split('*')
        .try_fold(1, |product: u32, digits| product.checked_mul(factor(digits.trim())?))
        .ok_or_else(|| Error::expected("a 32-bit number", text))
}
