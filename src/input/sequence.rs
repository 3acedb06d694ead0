//! Takes the values of a sequence apart into those of its calls, and puts the results together.

use std::ops::Range;

use super::{Input, Output, Side, Values};
use crate::case::{Lifetime, Operand};

impl Input {
    /// The inputs of a sequence's calls, as its case for each call has them.
    pub(crate) fn in_turn(&self) -> impl Iterator<Item = Self> {
        (0..self.case.repeats(self.dims())).map(|turn| {
            let dims = self.own_dims(turn);
            let mut single =
                Self::shaped(self.case.each_call(), dims.as_deref().unwrap_or(self.dims()));
            single.take_turn(self, turn);
            single
        })
    }

    /// The dimensions of one call, unless the case does not allow them.
    fn own_dims(&self, turn: usize) -> Option<Vec<usize>> {
        let (case, mut dims) = (self.case.each_call(), self.dims().to_vec());
        for &(each, dim) in &self.case.sequence.as_ref()?.sizes {
            dims[dim] = dims[dim].min(self.bits(each, turn) as usize);
            let listed = &case.dims[dim].listed;
            (listed.is_empty() || listed.contains(&dims[dim])).then_some(())?;
        }
        case.derive(&mut dims).ok()?;
        let fits = |it: &Operand| {
            it.extents(&dims).zip(it.extents(self.dims())).all(|(own, room)| own <= room)
        };
        case.operands.iter().all(fits).then_some(dims)
    }
}

impl Output {
    /// Takes what one call of the symbol gave.
    pub(crate) fn set_turn(&mut self, turn: usize, single: &Self) {
        let case = self.case.clone();
        for &(own, source) in case.sequence.iter().flat_map(|sequence| &sequence.outputs) {
            if case.operands[own].lifetime != Lifetime::SetupResult {
                for (row, in_whole) in single.rows_in(source, self.dims(), turn) {
                    let bytes = &single.bytes(source)[row];
                    self.bytes_mut(own)[in_whole..][..bytes.len()].copy_from_slice(bytes);
                }
            }
        }
    }

    /// What one call gave, which had this input. None of its outputs may persist.
    pub(crate) fn of_turn(&self, turn: usize, input: &Input) -> Self {
        let mut single = Self::new(input);
        single.take_turn(self, turn);
        single
    }
}

impl Values {
    /// Fills in one call from the same side of its sequence.
    fn take_turn(&mut self, whole: &Self, turn: usize) {
        for operand in self.held().collect::<Vec<_>>() {
            let declared = &whole.case.operands[operand];
            if declared.is_random() || self.side == Side::Output {
                let turn = if declared.is_repeated { turn } else { 0 };
                for (row, in_whole) in self.rows_in(operand, whole.dims(), turn) {
                    let bytes = &whole.bytes(operand)[in_whole..][..row.len()];
                    self.bytes_mut(operand)[row].copy_from_slice(bytes);
                }
            }
        }
    }

    /// The bytes of each row that a call has of an operand, and where they start in its sequence.
    fn rows_in(
        &self,
        operand: usize,
        whole_dims: &[usize],
        turn: usize,
    ) -> Vec<(Range<usize>, usize)> {
        let declared = &self.case.operands[operand];
        let (mut starts, mut length, mut room) = (vec![turn], 1, 1);
        for (own, whole) in declared.extents(self.dims()).zip(declared.extents(whole_dims)) {
            let rows = starts.iter().flat_map(|start| (0..length).map(move |at| start * room + at));
            (starts, length, room) = (rows.collect(), own, whole);
        }
        let [length, room] = [length, room].map(|it| it * declared.element.size());
        let rows = starts.into_iter().enumerate();
        rows.map(|(row, start)| (row * length..(row + 1) * length, start * room)).collect()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::generate::{Inputs, Options};

    const CASE: &str = "
format: 1
cases:
  - name: f
    reference: twin
    sizes: {a: 0..5, b: [1, 3, 4], kept: 1..5}
    parameters: {step: 1..3}
    derived: {c: kept + 1}
    require: [a != 2]
    inputs: {w: 'u8[c]'}
    inouts: {x: 'u16[a, 6 / step, b]', s: f64}
    setup: init(w)
    routine: f(x, &s)
    repeat: 1..4
";

    proptest! {
        #![proptest_config(crate::testing::seeded(32))]

        #[test]
        fn calls_are_valid_and_their_elements_keep_their_indices(seed: u64) {
            let case = crate::case::parse("tests", CASE).unwrap().remove(0);
            let inputs = Inputs::new(case.clone(), None, &Options { seed, ..Options::default() });
            let mut has_varied = false;
            for whole in inputs.unwrap().unwrap().range(0..60) {
                prop_assert_eq!(&Input::from_saved(&case, &whole.to_saved()).unwrap(), &whole);
                let (mut output, x) = (Output::new(&whole), case.operand("x").unwrap());
                for (turn, call) in whole.in_turn().enumerate() {
                    prop_assert!(call.dim("a") != 2 && call.dim("b") != 2);
                    prop_assert_eq!(call.bytes("w"), whole.bytes("w"));
                    prop_assert_eq!(call.bits("s", 0), whole.bits("s", turn));
                    has_varied |= call.dims() != whole.dims();
                    let mut given = Output::new(&call);
                    given.bytes_mut(x).copy_from_slice(call.bytes(x));
                    output.set_turn(turn, &given);
                    let extents = |it: &Input| call.case.operands[x].extents(it.dims()).collect_vec();
                    let indices = extents(&call).into_iter().map(|it| 0..it).multi_cartesian_product();
                    for (at, index) in indices.enumerate() {
                        let axes = index.iter().zip(extents(&whole));
                        let flat = axes.fold(turn, |flat, (index, extent)| flat * extent + index);
                        prop_assert_eq!([whole.bits(x, flat), output.bits(x, flat)], [call.bits(x, at); 2]);
                    }
                }
            }
            prop_assert!(has_varied);
        }
    }
}
