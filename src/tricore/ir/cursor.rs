//! Reads types and values from the tokens of a statement.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::tokens::literal;
use super::{Returns, Type, Typed, Value};
use crate::tricore::assemble::is_symbol;
use crate::tricore::{Error, Result};

/// Bounds the parser's recursion.
const MAX_NESTING: usize = 64;
const MAX_INT_BITS: u32 = 128;
const OTHER_FLOATS: [&str; 6] = ["double", "fp128", "half", "bfloat", "x86_fp80", "ppc_fp128"];

/// Named types are resolved on first use, so that an unused one may be outside the subset.
#[derive(Default)]
pub struct NamedTypes<'a, 't> {
    pub definitions: FxHashMap<&'a str, &'t [&'a str]>,
    resolved: RefCell<FxHashMap<&'a str, Type>>,
}

pub struct Cursor<'a, 't> {
    pub rest: &'t [&'a str],
    types: &'t NamedTypes<'a, 't>,
    depth: usize,
}

fn starts_type(token: &str) -> bool {
    token.starts_with(['%', '[', '{', '<'])
        || ["void", "float", "ptr"].contains(&token)
        || OTHER_FLOATS.contains(&token)
        || token.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
}

fn starts_value(token: &str) -> bool {
    !token.starts_with(|first: char| first.is_ascii_lowercase())
        || token.starts_with("c\"")
        || ["true", "false", "null", "undef", "poison", "zeroinitializer"].contains(&token)
        || ["asm", "blockaddress"].contains(&token)
        || super::operation::is_constant_opcode(token)
}

pub fn global_name(token: &str) -> Result<&str> {
    let name = token.strip_prefix('@').ok_or_else(|| Error::expected("a global name", token))?;
    if is_symbol(name) || name.parse::<u32>().is_ok() {
        Ok(name)
    } else {
        Err(Error::unsupported(format_args!("the symbol name {name}")))
    }
}

impl<'a, 't> Cursor<'a, 't> {
    pub fn new(rest: &'t [&'a str], types: &'t NamedTypes<'a, 't>) -> Self {
        Self { rest, types, depth: 0 }
    }

    pub fn peek(&self) -> &'a str {
        self.rest.first().copied().unwrap_or_default()
    }

    pub fn next(&mut self) -> Result<&'a str> {
        self.rest
            .split_off_first()
            .copied()
            .ok_or_else(|| Error("the statement is cut short".into()))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next().is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(Error::expected(&format!("`{token}`"), self.peek()))
        }
    }

    pub fn number(&mut self) -> Result<u32> {
        let token = self.next()?;
        token.parse().map_err(|_| Error::expected("a number", token))
    }

    pub fn local(&mut self) -> Result<&'a str> {
        let token = self.next()?;
        token.strip_prefix('%').ok_or_else(|| Error::expected("a local name", token))
    }

    /// The token after `keyword` in the rest of the statement.
    pub fn after(&self, keyword: &str) -> Option<&'a str> {
        self.rest.iter().skip_while(|token| **token != keyword).nth(1).copied()
    }

    pub fn alignment(&self) -> Option<u32> {
        self.after("align")?.parse().ok().filter(|bytes: &u32| bytes.is_power_of_two())
    }

    /// Reads items, with commas between them, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips flags and attributes, with their arguments, and returns them.
    fn attributes(&mut self, stop: fn(&str) -> bool) -> Result<Self> {
        let start = self.rest;
        let mut open = 0;
        while open > 0 || self.peek() == "(" || !stop(self.peek()) {
            match self.next()? {
                "(" => open += 1,
                ")" => open -= 1,
                "align" => drop(self.next()?),
                "atomic" => return Err(Error::unsupported("an atomic operation")),
                "..." => return Err(Error::unsupported("a variable argument list")),
                _ => {}
            }
        }
        Ok(Self::new(&start[..start.len() - self.rest.len()], self.types))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(Error::unsupported("nesting more than 64 deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn words_before_type(&mut self) -> Result<&'t [&'a str]> {
        Ok(self.attributes(starts_type)?.rest)
    }

    pub fn returns(&mut self) -> Result<Returns> {
        let sign_extended = self.words_before_type()?.contains(&"signext");
        Ok(Returns { ty: self.nested(Self::bare_type)?, sign_extended })
    }

    pub fn ty(&mut self) -> Result<Type> {
        Ok(self.returns()?.ty)
    }

    fn bare_type(&mut self) -> Result<Type> {
        match self.next()? {
            "void" => Ok(Type::Void),
            "float" => Ok(Type::Float),
            "ptr" => Ok(Type::Pointer),
            "{" => Type::structure(self.list("}", Self::ty)?, false),
            "<" if self.eat("{") => {
                let members = self.list("}", Self::ty)?;
                self.expect(">")?;
                Type::structure(members, true)
            }
            "<" => Err(Error::unsupported("a vector type")),
            "[" => {
                let length = self.number()?;
                self.expect("x")?;
                let element = self.ty()?;
                self.expect("]")?;
                Type::array(length, element)
            }
            name if name.starts_with('%') => self.named_type(name),
            name => match name.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
                Some(bits @ 1..=MAX_INT_BITS) => Ok(Type::Int(bits)),
                _ => Err(Error::unsupported(format_args!("the type `{name}`"))),
            },
        }
    }

    fn named_type(&self, name: &'a str) -> Result<Type> {
        if let Some(known) = self.types.resolved.borrow().get(name) {
            return Ok(known.clone());
        }
        let rest =
            self.types.definitions.get(name).ok_or_else(|| Error::expected("a type", name))?;
        let ty = Self { rest, ..*self }.ty()?;
        self.types.resolved.borrow_mut().insert(name, ty.clone());
        Ok(ty)
    }

    pub fn typed(&mut self) -> Result<Typed<'a>> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub fn value(&mut self, ty: Type) -> Result<Typed<'a>> {
        let attributes = self.attributes(starts_value)?;
        Ok(Typed {
            value: self.nested(|cursor| cursor.bare_value(&ty))?,
            ty,
            sign_extended: attributes.rest.contains(&"signext"),
            alignment: attributes.alignment().unwrap_or(1),
        })
    }

    fn bare_value(&mut self, ty: &Type) -> Result<Value<'a>> {
        Ok(match self.next()? {
            "true" => Value::Bits(1),
            "false" | "null" | "undef" | "poison" | "zeroinitializer" => Value::Zero,
            "[" => Value::Aggregate(self.list("]", Self::typed)?),
            "{" => Value::Aggregate(self.list("}", Self::typed)?),
            "<" => {
                self.expect("{")?;
                let members = self.list("}", Self::typed)?;
                self.expect(">")?;
                Value::Aggregate(members)
            }
            "blockaddress" => return Err(Error::unsupported("the address of a label")),
            token if token.starts_with('%') => Value::Local(&token[1..]),
            token if token.starts_with('@') => Value::Global(global_name(token)?),
            token if super::operation::is_constant_opcode(token) => {
                Value::Expression(self.constant_expression(token)?.into())
            }
            token => literal(token, ty).ok_or_else(|| Error::expected("a value", token))?,
        })
    }

    /// Skips the flags of a constant expression and enters its parentheses.
    pub fn open_parenthesis(&mut self) -> Result<()> {
        while self.next()? != "(" {}
        Ok(())
    }
}
