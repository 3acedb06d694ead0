//! The calling convention of the TriCore EABI.

use super::builder::Builder;
use super::integer::Scalar;
use crate::tricore::ir::{Returns, Type};
use crate::tricore::machine::{Action, Base, Register, Word};
use crate::tricore::{Error, Result};

/// An argument, in whole words.
pub struct Argument<'a> {
    pub is_pointer: bool,
    pub words: Vec<Word<'a>>,
}

impl<'a> Argument<'a> {
    pub fn pointer(word: Word<'a>) -> Self {
        Self { is_pointer: true, words: vec![word] }
    }

    pub fn data(word: Word<'a>) -> Self {
        Self { is_pointer: false, words: vec![word] }
    }
}

#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    Stack(u32),
}

/// Hands out a4 to a7 for pointers, d4 to d7 for the rest, and then the stack.
#[derive(Default)]
pub struct Places {
    taken: Vec<Register>,
    pub stack_size: u32,
}

impl Places {
    /// Two words take an even pair. A later argument fills the register that this skips.
    fn next(&mut self, is_pointer: bool, words: usize) -> Vec<Place> {
        let bank = [4, 5, 6, 7].map(if is_pointer { Register::a } else { Register::d });
        let is_free = |group: &&[Register]| !group.iter().any(|each| self.taken.contains(each));
        if let Some(group) =
            bank.chunks(words.max(1)).find(is_free).filter(|_| matches!(words, 1 | 2))
        {
            self.taken.extend(group);
            return group.iter().copied().map(Place::Register).collect();
        }
        let start = self.stack_size;
        self.stack_size += 4 * words as u32;
        (start..self.stack_size).step_by(4).map(Place::Stack).collect()
    }
}

pub fn stack_size(arguments: &[Argument]) -> u32 {
    let mut places = Places::default();
    arguments.iter().for_each(|each| drop(places.next(each.is_pointer, each.words.len())));
    places.stack_size
}

fn word_count(ty: &Type) -> Result<usize> {
    ty.scalars()?.iter().map(|scalar| Ok(scalar.ty.bits()?.div_ceil(32) as usize)).sum()
}

fn result_registers(ty: &Type) -> Result<Vec<Register>> {
    match word_count(ty)? {
        _ if *ty == Type::Pointer => Ok(vec![Register::a(2)]),
        words @ 0..=2 => Ok((2..2 + words).map(Register::d).collect()),
        _ => Err(Error::unsupported("a result of more than 64 bits in registers")),
    }
}

impl<'a> Builder<'a> {
    /// Makes a value of type `ty` from words that came from another function.
    fn receive(&mut self, ty: &Type, words: Vec<Word<'a>>) -> Result<Vec<Scalar<'a>>> {
        let mut words = words.into_iter();
        ty.scalars()?.iter().map(|scalar| Ok(self.wrap(scalar.ty.bits()?, &mut words))).collect()
    }

    pub fn whole_words(&mut self, value: &[Scalar<'a>], signed: bool) -> Vec<Word<'a>> {
        value.iter().flat_map(|scalar| self.extended(scalar, signed)).collect()
    }

    pub fn parameter(&mut self, ty: &Type, places: &mut Places) -> Result<Vec<Scalar<'a>>> {
        let fetch = |place| match place {
            Place::Register(register) => self.produce(Action::Copy, &[register.into()]),
            Place::Stack(offset) => self.load(Word::from(Base::Incoming).plus(offset), 4, 32).low(),
        };
        let words =
            places.next(*ty == Type::Pointer, word_count(ty)?).into_iter().map(fetch).collect();
        self.receive(ty, words)
    }

    /// Puts the arguments in place, those on the stack in `area`, and transfers control.
    fn transfer(
        &mut self,
        action: Action,
        callee: Word<'a>,
        arguments: &[Argument<'a>],
        area: Base<'a>,
    ) {
        let mut places = Places::default();
        let mut operands = vec![callee];
        for Argument { is_pointer, words } in arguments {
            for (place, &word) in places.next(*is_pointer, words.len()).into_iter().zip(words) {
                match place {
                    Place::Stack(offset) => {
                        self.store(Word::from(area).plus(offset), 4, &word.into())
                    }
                    Place::Register(register) => {
                        self.copy(register, word);
                        operands.push(register.into());
                    }
                }
            }
        }
        self.perform(action, &operands);
    }

    pub fn call(
        &mut self,
        callee: Word<'a>,
        arguments: &[Argument<'a>],
        returns: &Type,
    ) -> Result<Vec<Scalar<'a>>> {
        self.function.outgoing_size = self.function.outgoing_size.max(stack_size(arguments));
        self.transfer(Action::Call, callee, arguments, Base::Outgoing);
        let registers = result_registers(returns)?.into_iter();
        let words =
            registers.map(|register| self.produce(Action::Copy, &[register.into()])).collect();
        self.receive(returns, words)
    }

    /// The stack arguments overwrite the function's own, which it read on entry.
    pub fn tail_call(&mut self, callee: Word<'a>, arguments: &[Argument<'a>]) {
        self.transfer(Action::TailCall, callee, arguments, Base::Incoming);
    }

    pub fn return_value(&mut self, returns: &Returns, value: &[Scalar<'a>]) -> Result<()> {
        let words = self.whole_words(value, returns.sign_extended);
        let mut operands = Vec::new();
        for (register, word) in result_registers(&returns.ty)?.into_iter().zip(words) {
            self.copy(register, word);
            operands.push(register.into());
        }
        self.perform(Action::Return, &operands);
        Ok(())
    }
}
