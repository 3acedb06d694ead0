//! TriCore instructions on an unlimited supply of 32-bit registers.

use std::fmt;

pub const STACK_ALIGNMENT: u32 = 8;

/// d0 to d15, a0 to a15, and then the virtual registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub usize);

impl Register {
    pub const PHYSICAL: usize = 32;
    pub const STACK: Register = Register::a(10);

    pub const fn d(number: usize) -> Self {
        Self(number)
    }

    pub const fn a(number: usize) -> Self {
        Self(16 + number)
    }

    pub fn holds_addresses(self) -> bool {
        (16..Self::PHYSICAL).contains(&self.0)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "%{}{}", if self.holds_addresses() { 'a' } else { 'd' }, self.0 % 16)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base<'a> {
    Zero,
    Register(Register),
    Symbol(&'a str),
    /// The frame holds, from the stack pointer up: outgoing arguments, spills, local variables.
    Outgoing,
    Locals,
    /// The arguments on the stack, just above the frame.
    Incoming,
}

/// An operand. The sum is worked out where it is used, and a memory access gets it for free.
#[derive(Clone, Copy, PartialEq)]
pub struct Word<'a> {
    pub base: Base<'a>,
    pub offset: u32,
}

impl<'a> Word<'a> {
    pub const ZERO: Self = Word { base: Base::Zero, offset: 0 };

    pub fn plus(self, offset: u32) -> Self {
        Word { offset: self.offset.wrapping_add(offset), ..self }
    }

    pub fn constant(self) -> Option<u32> {
        (self.base == Base::Zero).then_some(self.offset)
    }

    pub fn base_register(self) -> Option<Register> {
        if let Base::Register(register) = self.base { Some(register) } else { None }
    }

    /// The register that holds exactly this value.
    pub fn register(self) -> Option<Register> {
        self.base_register().filter(|_| self.offset == 0)
    }
}

impl<'a> From<Base<'a>> for Word<'a> {
    fn from(base: Base<'a>) -> Self {
        Word { base, offset: 0 }
    }
}

impl From<Register> for Word<'_> {
    fn from(register: Register) -> Self {
        Base::Register(register).into()
    }
}

impl From<u32> for Word<'_> {
    fn from(constant: u32) -> Self {
        Word::ZERO.plus(constant)
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    Copy,
    /// An instruction on data registers.
    Compute(&'static str),
    /// One that writes a register pair, of which `half` (0 or 1) is the result.
    Pair {
        mnemonic: &'static str,
        half: usize,
    },
    /// The first operand, an address, plus the second shifted left by 0 to 3.
    Index {
        shift: u32,
    },
    Load(&'static str),
    /// Takes the address, then the value.
    Store(&'static str),
    /// Takes the callee, then the registers that hold arguments.
    Call,
    Fence,
    /// Reads the registers that hold the result.
    Return,
    TailCall,
    Trap,
}

pub struct Instruction<'a> {
    pub action: Action,
    pub result: Option<Register>,
    pub operands: Vec<Word<'a>>,
}

#[derive(Clone, Copy)]
pub struct Condition<'a> {
    /// The mnemonic of the comparison, which is that of the branch without its `j`.
    pub test: &'static str,
    pub operands: [Word<'a>; 2],
}

#[derive(Clone, Copy, Default)]
pub enum Exit<'a> {
    /// The last instruction leaves the function.
    #[default]
    Leave,
    Goto(usize),
    Branch {
        condition: Condition<'a>,
        taken: usize,
        otherwise: usize,
    },
}

#[derive(Default)]
pub struct Block<'a> {
    pub instructions: Vec<Instruction<'a>>,
    pub exit: Exit<'a>,
}

impl Block<'_> {
    pub fn successors(&self) -> Vec<usize> {
        match self.exit {
            Exit::Leave => vec![],
            Exit::Goto(next) => vec![next],
            Exit::Branch { taken, otherwise, .. } => vec![taken, otherwise],
        }
    }

    /// The registers that its branch tests.
    pub fn tested(&self) -> Vec<Register> {
        let Exit::Branch { condition, .. } = self.exit else { return vec![] };
        condition.operands.iter().filter_map(|word| word.base_register()).collect()
    }
}

#[derive(Default)]
pub struct Function<'a> {
    /// The first is the entry.
    pub blocks: Vec<Block<'a>>,
    pub virtual_registers: usize,
    pub outgoing_size: u32,
    pub locals_size: u32,
}

impl Function<'_> {
    /// The reachable blocks in reverse postorder, in which only a loop jumps backwards.
    pub fn order(&self) -> Vec<usize> {
        let mut unvisited: Vec<_> =
            self.blocks.iter().map(|block| Some(block.successors())).collect();
        let mut path = vec![(0, unvisited[0].take().unwrap_or_default())];
        let mut order = Vec::new();
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) => path.extend(unvisited[next].take().map(|onward| (next, onward))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
