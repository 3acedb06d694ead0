//! The part of LLVM IR that the back end understands, borrowed from the text it was read from.

mod cursor;
mod module;
mod operation;
mod tokens;
mod types;

pub use module::parse;
pub use types::{Member, Type};

#[derive(Default)]
pub struct Module<'a> {
    /// The compiler's version, in quotes.
    pub producer: Option<&'a str>,
    pub weak_references: Vec<&'a str>,
    pub globals: Vec<Global<'a>>,
    pub functions: Vec<Function<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    Internal,
    Weak,
    External,
}

pub struct Symbol<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    /// In quotes.
    pub section: Option<&'a str>,
    pub alignment: Option<u32>,
}

pub struct Global<'a> {
    pub symbol: Symbol<'a>,
    pub constant: bool,
    pub initial: Typed<'a>,
}

pub struct Function<'a> {
    pub symbol: Symbol<'a>,
    pub returns: Returns,
    pub parameters: Vec<Typed<'a>>,
    pub blocks: Vec<Block<'a>>,
}

#[derive(PartialEq)]
pub struct Returns {
    pub ty: Type,
    pub sign_extended: bool,
}

pub struct Block<'a> {
    pub label: String,
    pub phis: Vec<Phi<'a>>,
    pub instructions: Vec<Instruction<'a>>,
    pub terminator: Terminator<'a>,
}

pub struct Phi<'a> {
    pub result: &'a str,
    pub ty: Type,
    /// By the label of the block that control came from.
    pub incoming: indexmap::IndexMap<&'a str, Typed<'a>>,
}

pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub operation: Operation<'a>,
}

pub enum Terminator<'a> {
    Return(Option<Typed<'a>>),
    Goto(&'a str),
    Branch { condition: Typed<'a>, taken: &'a str, otherwise: &'a str },
    Switch { value: Typed<'a>, cases: Vec<Case<'a>>, otherwise: &'a str },
    Unreachable,
}

pub struct Case<'a> {
    pub value: Typed<'a>,
    pub label: &'a str,
}

pub enum Operation<'a> {
    Binary {
        opcode: &'a str,
        left: Typed<'a>,
        right: Typed<'a>,
    },
    Compare {
        predicate: &'a str,
        left: Typed<'a>,
        right: Typed<'a>,
    },
    /// Casts, `fneg` and `freeze`.
    Unary {
        opcode: &'a str,
        value: Typed<'a>,
        to: Type,
    },
    Select {
        condition: Typed<'a>,
        then: Typed<'a>,
        otherwise: Typed<'a>,
    },
    /// `getelementptr`, as `base + offset` plus each index times its stride.
    Address {
        base: Typed<'a>,
        offset: u32,
        indices: Vec<Index<'a>>,
    },
    Alloca {
        size: u32,
        alignment: u32,
    },
    Load {
        ty: Type,
        address: Typed<'a>,
    },
    Store {
        value: Typed<'a>,
        address: Typed<'a>,
    },
    Extract {
        aggregate: Typed<'a>,
        path: Vec<u32>,
    },
    Insert {
        aggregate: Typed<'a>,
        value: Typed<'a>,
        path: Vec<u32>,
    },
    Call(Call<'a>),
    /// An empty `asm`: each output is the input tied to it, or anything.
    Barrier {
        outputs: Vec<Typed<'a>>,
    },
    Fence,
}

pub struct Index<'a> {
    pub value: Typed<'a>,
    pub stride: u32,
}

pub struct Call<'a> {
    pub tail: bool,
    pub returns: Returns,
    pub callee: Typed<'a>,
    pub arguments: Vec<Typed<'a>>,
}

/// A value with its type and the attributes that matter here.
pub struct Typed<'a> {
    pub ty: Type,
    pub value: Value<'a>,
    pub sign_extended: bool,
    /// Of what a pointer points to.
    pub alignment: u32,
}

pub enum Value<'a> {
    Local(&'a str),
    Global(&'a str),
    /// An integer, or a float's encoding.
    Bits(u128),
    /// Also stands for `undef` and `poison`.
    Zero,
    Aggregate(Vec<Typed<'a>>),
    Expression(Box<Operation<'a>>),
}

impl<'a> Typed<'a> {
    fn new(ty: Type, value: Value<'a>) -> Self {
        Self { ty, value, sign_extended: false, alignment: 1 }
    }
}
