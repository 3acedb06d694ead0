//! The values of one call: what goes in, and what comes out.
//!
//! Inside the crate they can also hold a *run*: several calls of one shape. Each operand is then a
//! *column*, with the elements of one call after those of another.

mod digest;
mod saved;
mod sequence;
mod show;
mod sides;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

pub use saved::SavedInput;
pub use show::show;
pub use sides::{Input, Output};

use crate::case::{self, Case, Element, Operand, Role, Type};

/// The dimensions and elements of an [`Input`] or an [`Output`].
///
/// # Panics
///
/// Asking for a name that is not there, or for the wrong type, is a mistake in a reference or a
/// generator. It panics with a message that lists what the case has.
#[derive(Clone)]
pub struct Values {
    case: Arc<Case>,
    side: Side,
    calls: usize,
    /// The dimensions, a `Place` for each operand, then the elements: all in one allocation.
    words: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Input,
    Output,
}

impl Side {
    #[inline]
    fn holds(self, role: Role) -> bool {
        if self == Self::Input { role.is_input() } else { role.is_output() }
    }
}

/// Where an operand's elements are.
#[derive(Clone, Copy)]
struct Place {
    first_word: usize,
    len: usize,
    /// The bytes in one element, unless the elements are on the other side.
    size: Option<usize>,
}

impl Place {
    #[inline]
    fn packed(self) -> u64 {
        let size = self.size.map_or(u8::MAX, |size| size as u8);
        (self.first_word as u64) << 40 | u64::from(size) << 32 | self.len as u64
    }

    #[inline]
    fn unpack(word: u64) -> Self {
        let size = Some((word >> 32) as u8).filter(|&size| size != u8::MAX).map(usize::from);
        Self { first_word: (word >> 40) as usize, len: word as u32 as usize, size }
    }
}

/// Names an operand: its name, or its index in the case.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait OperandKey: Copy + std::fmt::Display + FindOperand {}

impl OperandKey for &str {}
impl OperandKey for usize {}

pub(crate) trait FindOperand {
    /// The operand's index, if the case has it.
    fn index(self, case: &Case) -> Option<usize>;
}

impl FindOperand for &str {
    #[inline]
    fn index(self, case: &Case) -> Option<usize> {
        case.operand(self)
    }
}

impl FindOperand for usize {
    #[inline]
    fn index(self, case: &Case) -> Option<usize> {
        (self < case.operands.len()).then_some(self)
    }
}

impl Values {
    /// The case that the values belong to.
    #[inline]
    pub(crate) fn case(&self) -> &Arc<Case> {
        &self.case
    }

    /// The value of a size, a parameter or a derived dimension.
    #[inline]
    pub fn dim(&self, name: &str) -> usize {
        let index = self.case.dim(name);
        self.dims()[index.unwrap_or_else(|| self.misuse(format_args!("no dimension `{name}`")))]
    }

    /// The values of all the dimensions, in the case's order.
    #[inline]
    pub(crate) fn dims(&self) -> &[usize] {
        bytemuck::cast_slice(&self.words[..self.case.dims.len()])
    }

    /// How many calls the values are for. A user's reference or generator is only ever given one.
    #[inline]
    pub(crate) fn calls(&self) -> usize {
        self.calls
    }

    /// About how many operations the call takes.
    pub(crate) fn work(&self) -> usize {
        self.case.work(self.dims())
    }

    /// The element type of any operand of the case.
    #[inline]
    pub fn element(&self, operand: impl OperandKey) -> Type {
        self.case.operands[self.index(operand)].element
    }

    /// The number of elements in any operand of the case. A scalar has one.
    #[inline]
    pub fn len(&self, operand: impl OperandKey) -> usize {
        self.place(self.index(operand)).len
    }

    /// The elements of an operand, row-major.
    #[inline]
    pub fn array<T: Element>(&self, operand: impl OperandKey) -> &[T] {
        bytemuck::cast_slice(self.bytes(self.typed::<T>(operand)))
    }

    /// The elements of an operand, to change them.
    #[inline]
    pub fn array_mut<T: Element>(&mut self, operand: impl OperandKey) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes_mut(self.typed::<T>(operand)))
    }

    /// The value of a scalar operand.
    #[inline]
    pub fn scalar<T: Element>(&self, operand: impl OperandKey) -> T {
        let index = self.index(operand);
        if !self.case.operands[index].is_scalar() {
            self.misuse(format_args!("`{operand}` as an array, not a scalar"));
        }
        self.array(index)[0]
    }

    /// One element of any type as an `f64`, which is exact but for integers past 2⁵³.
    #[inline]
    pub fn number(&self, operand: impl OperandKey, index: usize) -> f64 {
        let operand = self.index(operand);
        self.element(operand).number(self.bits(operand, index))
    }

    /// One element of any integer type.
    #[inline]
    pub fn integer(&self, operand: impl OperandKey, index: usize) -> i128 {
        let operand = self.index(operand);
        if self.element(operand).is_float() {
            self.misuse(format_args!("`{}`, not integers", self.case.operands[operand]));
        }
        self.element(operand).integer(self.bits(operand, index))
    }

    /// Sets one element of any type: rounded to a float, truncated and saturated to an integer.
    #[inline]
    pub fn set_number(&mut self, operand: impl OperandKey, index: usize, value: f64) {
        let operand = self.index(operand);
        self.set_bits(operand, index, self.element(operand).bits_of_number(value));
    }

    /// The bits of one element of a column.
    #[inline]
    pub(crate) fn bits(&self, operand: impl OperandKey, index: usize) -> u64 {
        let operand = self.containing(operand, index);
        let element = self.element(operand);
        element.read(&self.bytes(operand)[index * element.size()..])
    }

    /// Sets the bits of one element.
    #[inline]
    pub(crate) fn set_bits(&mut self, operand: impl OperandKey, index: usize, bits: u64) {
        let operand = self.containing(operand, index);
        let element = self.element(operand);
        element.write(&mut self.bytes_mut(operand)[index * element.size()..], bits);
    }

    /// The native-endian bytes of an operand's column, aligned to 8. A struct has none.
    #[inline(always)]
    pub(crate) fn bytes(&self, operand: impl OperandKey) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.span(operand)]
    }

    /// The bytes of an operand, to change them.
    #[inline]
    pub(crate) fn bytes_mut(&mut self, operand: impl OperandKey) -> &mut [u8] {
        let span = self.span(operand);
        &mut bytemuck::cast_slice_mut(&mut self.words)[span]
    }

    /// The bytes that some calls have in the columns of different operands, to change them.
    #[inline]
    pub(crate) fn parts_mut<const N: usize>(
        &mut self,
        operands: [usize; N],
        calls: Range<usize>,
    ) -> [&mut [u8]; N] {
        let spans = operands.map(|operand| {
            let Place { first_word, len, size } = self.place(operand);
            let size = len * size.unwrap_or_else(|| self.not_held(operand));
            8 * first_word + calls.start * size..8 * first_word + calls.end * size
        });
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words);
        bytes.get_disjoint_mut(spans).expect("the operands differ, and have these calls")
    }

    /// The memory that the values take.
    pub(crate) fn total_bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// The indices of the operands whose elements are here.
    fn held(&self) -> impl Iterator<Item = usize> {
        let operands = self.case.operands.iter();
        operands.positions(|it| self.side.holds(it.role) && it.element != Type::Pointer)
    }

    #[inline(always)]
    fn index(&self, operand: impl OperandKey) -> usize {
        let index = operand.index(&self.case);
        index.unwrap_or_else(|| self.misuse(format_args!("no operand `{operand}`")))
    }

    #[inline]
    fn typed<T: Element>(&self, operand: impl OperandKey) -> usize {
        let index = self.index(operand);
        let operand = &self.case.operands[index];
        if operand.element != T::TYPE {
            self.misuse(format_args!("`{operand}`, not {}", T::TYPE));
        }
        index
    }

    #[inline]
    fn containing(&self, operand: impl OperandKey, element: usize) -> usize {
        let index = self.index(operand);
        if element >= self.len(index) * self.calls {
            self.misuse(format_args!("no element {element} in `{}`", self.case.operands[index]));
        }
        index
    }

    #[inline]
    fn place(&self, operand: usize) -> Place {
        Place::unpack(self.words[self.case.dims.len() + operand])
    }

    #[inline(always)]
    fn span(&self, operand: impl OperandKey) -> Range<usize> {
        let index = self.index(operand);
        let Place { first_word, len, size } = self.place(index);
        let Some(size) = size else { self.not_held(index) };
        8 * first_word..8 * first_word + len * size * self.calls
    }

    #[cold]
    fn not_held(&self, index: usize) -> ! {
        let operand = &self.case.operands[index];
        let side = if self.side == Side::Input { "inputs" } else { "outputs" };
        self.misuse(format_args!("no `{}` among its {side}", operand.name))
    }

    #[cold]
    fn misuse(&self, what: std::fmt::Arguments) -> ! {
        let operands = self.case.operands.iter().map(|it| format!("{it} ({:?})", it.role));
        let dims = self.case.dims.iter().map(|dim| &dim.name);
        panic!(
            "case `{}` has {what}. Operands: {}. Dimensions: [{}]",
            self.case.name,
            operands.format(", "),
            dims.format(", ")
        )
    }

    /// Some of the calls, as a run of their own.
    fn select(&self, calls: impl Iterator<Item = usize> + Clone) -> Self {
        let mut some = Self { case: self.case.clone(), words: Vec::new(), ..*self };
        some.lay_out(self.dims(), calls.clone().count(), |index, _| self.len(index));
        calls.enumerate().for_each(|(to, from)| some.copy_call(to, self, from));
        some
    }

    /// Overwrites one call with a call of other values that have the same shape.
    #[inline]
    pub(crate) fn copy_call(&mut self, to: usize, other: &Self, from: usize) {
        for operand in 0..self.case.operands.len() {
            let (target, source) = (self.place(operand), other.place(operand));
            let size = target.len * target.size.unwrap_or(0);
            let bytes: &[u8] = bytemuck::cast_slice(&other.words[source.first_word..]);
            bytemuck::cast_slice_mut(&mut self.words[target.first_word..])[to * size..][..size]
                .copy_from_slice(&bytes[from * size..][..size]);
        }
    }

    /// Makes room for zeroed elements, in the allocation that is there if it is large enough.
    #[inline]
    fn lay_out(&mut self, dims: &[usize], calls: usize, len: impl Fn(usize, &Operand) -> usize) {
        self.calls = calls;
        let operands = &self.case.operands;
        let mut places = [0; case::MAX_OPERANDS];
        let mut end = dims.len() + operands.len();
        for (index, (operand, packed)) in operands.iter().zip(&mut places).enumerate() {
            let size = self.side.holds(operand.role).then(|| operand.element.size());
            let place = Place { first_word: end, len: len(index, operand), size };
            *packed = place.packed();
            end += (calls * place.len * size.unwrap_or(0)).div_ceil(8);
        }
        self.words.clear();
        self.words.reserve(end);
        self.words.extend(dims.iter().map(|&dim| dim as u64));
        self.words.extend(places.into_iter().take(operands.len()));
        self.words.resize(end, 0);
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
            && self.calls == other.calls
            && self.side == other.side
            && self.case.name == other.case.name
    }
}
