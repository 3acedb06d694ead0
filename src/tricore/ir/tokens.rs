//! Splits IR text into statements and tokens, and reads literals.

use super::{Type, Typed, Value};

/// A statement is a line, except that a `switch` goes on to its closing bracket.
pub fn statements(text: &str) -> Vec<Vec<&str>> {
    let mut all: Vec<Vec<&str>> = Vec::new();
    for tokens in text.lines().map(tokens).filter(|tokens| !tokens.is_empty()) {
        match all.last_mut() {
            Some(open) if open[0] == "switch" && !open.contains(&"]") => open.extend(tokens),
            _ => all.push(tokens),
        }
    }
    all
}

fn tokens(mut line: &str) -> Vec<&str> {
    let in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.$%@!#+-".contains(letter);
    let mut all = Vec::new();
    loop {
        line = line.trim_start();
        let Some(first) = line.chars().next().filter(|&first| first != ';') else { return all };
        let mut end = line.find(|letter| !in_word(letter)).unwrap_or(line.len());
        if let Some(quoted) = line[end..].strip_prefix('"') {
            end = quoted.find('"').map_or(line.len(), |length| end + length + 2);
        }
        let (token, rest) = line.split_at(end.max(first.len_utf8()));
        all.push(token);
        line = rest;
    }
}

pub fn literal<'a>(token: &str, ty: &Type) -> Option<Value<'a>> {
    if let Some(text) = token.strip_prefix("c\"") {
        let mut pieces = text.strip_suffix('"')?.split("\\\\").map(unescape);
        let first = pieces.next()??;
        let bytes =
            pieces.try_fold(first, |all, piece| Some([all, vec![b'\\'], piece?].concat()))?;
        let byte = |byte: u8| Typed::new(Type::Int(8), Value::Bits(byte.into()));
        return Some(Value::Aggregate(bytes.into_iter().map(byte).collect()));
    }
    Some(Value::Bits(match (ty, token.strip_prefix("0x")) {
        (Type::Float, Some(digits)) => narrow(u64::from_str_radix(digits, 16).ok()?).into(),
        (Type::Float, None) => token.parse::<f32>().ok()?.to_bits().into(),
        _ => token.parse::<i128>().ok()? as u128,
    }))
}

/// Each backslash is followed by a byte in hexadecimal.
fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, plain) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(plain.bytes());
    }
    Some(bytes)
}

/// IR spells a float as the double of the same value. A cast would not keep a NaN's bits.
fn narrow(double: u64) -> u32 {
    match f64::from_bits(double) {
        nan if nan.is_nan() => {
            ((double >> 63) << 31 | 0x7f80_0000 | (double >> 29) & 0x7f_ffff) as u32
        }
        number => (number as f32).to_bits(),
    }
}
