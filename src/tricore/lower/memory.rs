//! Addresses, loads and stores.

use super::builder::Builder;
use super::integer::Scalar;
use crate::tricore::machine::{Action, Base, STACK_ALIGNMENT, Word};
use crate::tricore::{Error, Result};

const MAX_LOCALS: u64 = 1 << 30;

/// One access.
pub struct Piece {
    offset: u32,
    size: u32,
}

/// Splits `size` bytes into accesses. TriCore needs an even address for anything above a byte.
pub fn pieces(size: u32, alignment: u32) -> impl Iterator<Item = Piece> {
    let widest = if alignment == 1 { 1 } else { 4 };
    let mut end = 0;
    std::iter::from_fn(move || {
        let piece = Piece { offset: end, size: 1 << (size - end).min(widest).checked_ilog2()? };
        end += piece.size;
        Some(piece)
    })
}

impl<'a> Builder<'a> {
    pub fn load_piece(&mut self, address: Word<'a>, piece: &Piece) -> Word<'a> {
        let mnemonic = ["ld.bu", "ld.hu", "ld.w"][piece.size.ilog2() as usize];
        self.produce(Action::Load(mnemonic), &[address.plus(piece.offset)])
    }

    pub fn store_piece(&mut self, address: Word<'a>, piece: &Piece, value: Word<'a>) {
        let mnemonic = ["st.b", "st.h", "st.w"][piece.size.ilog2() as usize];
        self.perform(Action::Store(mnemonic), &[address.plus(piece.offset), value]);
    }

    pub fn load(&mut self, address: Word<'a>, alignment: u32, bits: u32) -> Scalar<'a> {
        let mut value = Scalar::constant(bits, 0);
        for piece in pieces(bits.div_ceil(8), alignment) {
            let loaded = self.load_piece(address, &piece);
            let placed = self.binary("sh", loaded, piece.offset % 4 * 8);
            let word = &mut value.words[piece.offset as usize / 4];
            *word = self.binary("or", *word, placed);
        }
        if bits.is_multiple_of(8) { value } else { self.wrap(bits, value.words) }
    }

    pub fn store(&mut self, address: Word<'a>, alignment: u32, value: &Scalar<'a>) {
        for piece in pieces(value.bits.div_ceil(8), alignment) {
            let word = value.words[piece.offset as usize / 4];
            let part = self.binary("sh", word, (piece.offset % 4 * 8).wrapping_neg());
            self.store_piece(address, &piece, part);
        }
    }

    /// `address + index * stride`.
    pub fn index(&mut self, address: Word<'a>, index: Word<'a>, stride: u32) -> Word<'a> {
        if let Some(index) = index.constant() {
            return address.plus(index.wrapping_mul(stride));
        }
        let shift = stride.trailing_zeros().min(3);
        let scaled = self.binary("mul", index, stride >> shift);
        self.produce(Action::Index { shift }, &[address.base.into(), scaled]).plus(address.offset)
    }

    /// Reserves a local variable, and returns its address.
    pub fn reserve(&mut self, size: u32, alignment: u32) -> Result<Word<'a>> {
        let slack = alignment.saturating_sub(STACK_ALIGNMENT);
        let offset = self.function.locals_size.next_multiple_of(alignment - slack);
        let end = u64::from(offset) + u64::from(size) + u64::from(slack);
        if end > MAX_LOCALS {
            return Err(Error::unsupported("more than 1 GiB of local variables"));
        }
        self.function.locals_size = end as u32;
        let address = Word::from(Base::Locals).plus(offset + slack);
        Ok(if slack == 0 { address } else { self.binary("and", address, alignment.wrapping_neg()) })
    }
}
