//! Changes an input towards the constants of the code under test, within its case's contract.
//!
//! A mutant is filled after a class like any input. It then takes its parent's elements and the
//! constants, as far as that class holds them, and the case's generator has the last word.

use itertools::Itertools;
use smallvec::SmallVec;

use super::domain::Domain;
use super::elements::Elements;
use super::fill::{self, Contents, class_of};
use super::shapes::Dims;
use super::{Class, Generator, Inputs, Purpose, Rng, edges};
use crate::case::{Operand, Type};
use crate::input::Input;

/// A class is chosen by so many of the new elements, and as many of each operand's old ones.
const SAMPLE: usize = 4;

/// A sweep takes in so many elements of each operand.
const SWEPT: usize = 24;

/// The bits of numbers of unknown type, which one condition may well want together.
pub type Palette = SmallVec<[u64; 6]>;

pub struct Mutator<'a> {
    inputs: &'a Inputs,
    /// Whether the reference refuses every input that it cannot judge, as the built-in ones do.
    is_guarded: bool,
    random: Vec<usize>,
    classes: Vec<Class>,
}

/// An element that a mutant should have: its operand, its index and its bits.
type Edit = (usize, usize, u64);

impl<'a> Mutator<'a> {
    pub fn new(inputs: &'a Inputs, is_guarded: bool) -> Self {
        let random = inputs.case.operands.iter().positions(Operand::is_random).collect();
        let classes = inputs.classes.iter().copied().unique().collect();
        Self { inputs, is_guarded, random, classes }
    }

    pub fn rng(&self) -> Rng {
        self.inputs.rng(Purpose::Search, 0)
    }

    /// About how many operations a call of this shape takes at worst.
    pub fn work(&self, dims: &[usize]) -> usize {
        self.inputs.shapes.worst_work(dims)
    }

    /// A valid shape in which some dimensions are constants, or have moved a little.
    pub fn reshaped(&self, parent: &Input, palette: &Palette, rng: &mut Rng) -> Dims {
        // The code may subtract a size, and may compare two at once as one long word.
        let halves = palette.iter().flat_map(|&it| [it as i32, (it >> 32) as i32]);
        let sizes = halves.filter(|it| !matches!(it, -1 | 0)).map(|it| it.unsigned_abs() as usize);
        let is_beside = rng.one_in(4);
        let beside = |size: usize| if is_beside { size + rng.below(3) - 1 } else { size };
        let sizes = sizes.map(beside).collect_vec();
        self.inputs.shapes.near(parent.dims(), &sizes, rng)
    }

    /// An input of this shape with some of the constants, and otherwise much like its parent.
    pub fn mutant(
        &self,
        parent: &Input,
        dims: &[usize],
        palette: &Palette,
        rng: &mut Rng,
    ) -> Input {
        let blank = Input::shaped(&self.inputs.case, dims);
        let edits = self.edits(&blank, palette, rng);
        self.edited(parent, blank, &edits, rng)
    }

    /// Turn by turn, each of the constants in each of the first elements. The others stay, so they
    /// still meet the conditions that the parent has met.
    pub fn swept(
        &self,
        parent: &Input,
        constants: &[u64],
        turn: usize,
        rng: &mut Rng,
    ) -> Option<Input> {
        let places =
            |&operand: &usize| (0..parent.len(operand).min(SWEPT)).map(move |at| (operand, at));
        let places = self.random.iter().flat_map(places).collect_vec();
        // Twice over, since a constant is now and then read as another type.
        let which = turn.checked_div(places.len()).filter(|&it| it < 2 * constants.len())?;
        let (operand, at) = places[turn % places.len()];
        let bits = typed(parent.element(operand), constants, which % constants.len(), rng);
        Some(self.edited(
            parent,
            Input::shaped(&self.inputs.case, parent.dims()),
            &[(operand, at, bits)],
            rng,
        ))
    }

    fn edited(&self, parent: &Input, mut mutant: Input, edits: &[Edit], rng: &mut Rng) -> Input {
        let case = &self.inputs.case;
        let longest = self.random.iter().map(|&it| mutant.len(it)).max().unwrap_or(0);
        let domain = |class, operand| self.domain(class, operand, longest);
        let inherited = |operand: usize, most: usize| {
            (0..parent.len(operand).min(most))
                .map(move |at| (operand, at, parent.bits(operand, at)))
        };

        let inherits = edits.len() == 1 || edits.len() > 1 && !rng.one_in(4);
        let class = if edits.is_empty() {
            Contents::Plain.class(&self.classes, rng)
        } else {
            let new = edits.iter().step_by(edits.len().div_ceil(SAMPLE)).copied().collect_vec();
            let old = self.random.iter().flat_map(|&it| inherited(it, SAMPLE)).collect_vec();
            let held = |class, some: &[Edit]| {
                some.iter()
                    .filter(|&&(operand, _, bits)| domain(class, operand).holds(bits))
                    .count()
            };
            let fit = |&class: &Class| (held(class, &new), held(class, &old), rng.bits());
            self.classes.iter().copied().max_by_key(fit).expect("a case has classes")
        };
        fill::fill(case, &mut mutant, 0..1, class, Contents::Any, rng);

        // The reference that belongs to a built-in generator knows all that it guarantees.
        let refines_first = self.is_guarded
            && matches!(self.inputs.refine, Some(Generator::Part(_)))
            && case.generator == case.reference;
        if refines_first {
            self.inputs.refine(&mut mutant, 0..1, class, rng);
        }
        for &operand in &self.random {
            let domain = domain(class, operand);
            let old = inherited(operand, if inherits { mutant.len(operand) } else { 0 });
            for (_, at, bits) in old.chain(edits.iter().copied().filter(|it| it.0 == operand)) {
                if domain.holds(bits) {
                    mutant.set_bits(operand, at, bits);
                }
            }
            let (element, len) = (mutant.element(operand), mutant.len(operand));
            if len > 1 && matches!(domain.class, Class::Sorted | Class::Reversed) {
                Elements { element, bytes: mutant.bytes_mut(operand) }
                    .sort(len, domain.class == Class::Reversed);
            }
        }
        if !refines_first {
            self.inputs.refine(&mut mutant, 0..1, class, rng);
        }
        mutant
    }

    fn domain(&self, class: Class, operand: usize, longest: usize) -> Domain<'a> {
        let operand = &self.inputs.case.operands[operand];
        let may_be_infinite =
            self.classes.iter().any(|&it| class_of(operand, it) == Class::Special);
        let is_unbounded = self.is_guarded && may_be_infinite;
        Domain { operand, class: class_of(operand, class), longest, is_unbounded }
    }

    fn edits(&self, input: &Input, palette: &Palette, rng: &mut Rng) -> Vec<Edit> {
        let operands = self.random.iter().copied().filter(|&it| input.len(it) > 0).collect_vec();
        if operands.is_empty() || palette.is_empty() {
            return vec![];
        }
        let value = |operand, which, rng: &mut Rng| {
            let element = input.element(operand);
            let bits = typed(element, palette, which, rng);
            if rng.one_in(4) { beside(element, bits, rng) } else { bits }
        };
        let (mut edits, one) = (vec![], rng.pick(&operands));
        match rng.below(8) {
            // Where all elements are constants, it does not matter which ones the code looks at.
            way @ 0..4 => {
                for &operand in operands.iter().filter(|&&it| way < 2 || it == one) {
                    let values: Palette =
                        (0..palette.len()).map(|it| value(operand, it, rng)).collect();
                    for at in 0..input.len(operand) {
                        if way != 3 || rng.one_in(2) {
                            edits.push((operand, at, rng.pick(&values)));
                        }
                    }
                }
            }
            // In a row, as a signature is.
            4 => {
                let room = input.len(one).saturating_sub(palette.len());
                let (start, is_backwards) = (position(room + 1, rng), rng.one_in(2));
                for (step, at) in (start..input.len(one)).take(palette.len()).enumerate() {
                    let which = if is_backwards { palette.len() - 1 - step } else { step };
                    edits.push((one, at, value(one, which, rng)));
                }
            }
            // Two elements whose sum or difference is a constant.
            5 if rng.one_in(2) => {
                let (other, term) = (rng.pick(&operands), rng.integer(-3..=3).into());
                let (element, constant) = (input.element(one), value(one, 0, rng));
                let sum = match element.is_float() {
                    true => element.bits_of_number(element.number(constant) + term as f64),
                    false => element.bits_of_integer(element.integer(constant) + term),
                };
                let term = input.element(other).bits_of_integer(rng.pick(&[term, -term]));
                edits.push((other, position(input.len(other), rng), term));
                edits.push((one, position(input.len(one), rng), sum));
            }
            _ => {
                for which in 0..palette.len() {
                    let operand = rng.pick(&operands);
                    edits.push((
                        operand,
                        position(input.len(operand), rng),
                        value(operand, which, rng),
                    ));
                }
            }
        }
        edits
    }
}

/// The first and the last come more often than others.
fn position(len: usize, rng: &mut Rng) -> usize {
    let any = rng.below(len);
    rng.pick(&[0, len - 1, any, any])
}

/// An element that one of the constants may stand for. Compilers split long numbers, and join
/// short ones.
fn typed(element: Type, palette: &[u64], which: usize, rng: &mut Rng) -> u64 {
    let (constant, neighbour) = (palette[which], palette[(which + 1) % palette.len()]);
    let (word, is_word) = (constant as i32, matches!((constant >> 32) as i32, -1 | 0));
    element.mask()
        & match element.size() {
            _ if element.is_float() && is_word && (word.abs_diff(0) < 1 << 23 || rng.one_in(8)) => {
                element.bits_of_integer(word.into())
            }
            8 if is_word && (element.is_float() || rng.one_in(3)) => {
                let (constant, neighbour) = (constant << 32, neighbour << 32);
                rng.pick(&[constant, constant | neighbour >> 32, neighbour | constant >> 32])
            }
            8 if is_word => rng.pick(&[word as u64, u64::from(word as u32)]),
            4 if is_word && !element.is_float() && rng.one_in(16) => {
                element.bits_of_number(f32::from_bits(word as u32).into())
            }
            size => {
                let length =
                    (constant as i64).unsigned_abs().checked_ilog2().unwrap_or(0) as usize / 8 + 1;
                constant >> (8 * size * rng.below(length.div_ceil(size)))
            }
        }
}

/// Compilers subtract by adding, and turn `<` into `<=`.
fn beside(element: Type, bits: u64, rng: &mut Rng) -> u64 {
    let negated = edges::negated(element, bits, true);
    let (above, below) = (bits.wrapping_add(1), bits.wrapping_sub(1));
    element.mask() & rng.pick(&[above, below, negated, negated, negated.wrapping_sub(1)])
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::case;
    use crate::generate::Options;

    const CASE: &str = r#"
format: 1
cases:
  - name: all
    sizes: {n: 2..90}
    parameters: {k: 1..40}
    require: [n % 2 == 0, k <= n]
    inputs:
      any: f32[n]
      shift: {type: u8, range: 3..40}
      whole: {type: "f32[n]", classes: [exact]}
      rising: {type: "i32[n]", classes: [sorted]}
      odd: i64[k]
    routine: f(any, shift, whole, rising, odd)
"#;

    #[test]
    fn mutants_get_the_constants_but_only_within_the_contract() {
        let make_odd = |input: &mut Input, _: Class, _: &mut Rng| {
            input.array_mut::<i64>("odd").iter_mut().for_each(|it| *it |= 1);
        };
        let case = case::parse("tests", CASE).unwrap().remove(0);
        let generator = Some(Generator::EachCall(Arc::new(make_odd)));
        let inputs = Inputs::new(case, generator, &Options::default()).unwrap().unwrap();
        let (mutator, mut all) = (Mutator::new(&inputs, false), inputs.range(0..50).collect_vec());
        let floats = [1234.5, 3e38, f32::from_bits(0x7fa0_0000)].map(|it| it.to_bits().into());
        let (constants, rng) =
            ([&floats[..], &[38, 777, 91, 0x1234_5679]].concat(), &mut Rng::new(1));
        for _ in 0..5000 {
            let palette = (0..=rng.below(3)).map(|_| rng.pick(&constants)).collect();
            let parent = &all[rng.below(all.len())];
            let dims = mutator.reshaped(parent, &palette, rng);
            all.push(mutator.mutant(parent, &dims, &palette, rng));
        }
        for input in &all[50..] {
            // This checks the sizes, `require` and the ranges.
            Input::from_saved(input.case(), &input.to_saved()).unwrap();
            let is_tame = |it: &f32| it.abs() != 3e38 && it.to_bits() != 0x7fa0_0000;
            assert!(input.array::<f32>("any").iter().all(is_tame), "{input}");
            assert!(
                input.array::<f32>("whole").iter().all(|it| it.fract() == 0.0 && it.abs() <= 16.0)
            );
            assert!(input.array::<i32>("rising").is_sorted(), "{input}");
            assert!(input.array::<i32>("rising").iter().all(|it| it.abs() <= 1024), "{input}");
            assert!(input.array::<i64>("odd").iter().all(|it| it & 1 == 1), "{input}");
        }
        assert!(all.iter().any(|it| it.array::<f32>("any").contains(&1234.5)));
        assert!(all.iter().any(|it| it.array::<i64>("odd").contains(&0x1234_5679)));
        assert!(all.iter().any(|it| it.array::<i32>("rising").iter().all(|&it| it == 777)));
        assert!(all.iter().any(|it| it.dims() == [38, 38]));
    }
}
