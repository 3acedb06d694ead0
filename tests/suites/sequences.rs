//! A user's reference for code that carries state from call to call.

use stencilcheck::{Expect, Harness, Input};

use crate::common::Folder;

const CASES: &str = "
format: 1
cases:
  - name: accumulate
    reference: accumulate
    sizes: {n: 0..9}
    inputs: {x: 'u32[n]', step: u32}
    inouts: {total: u32}
    outputs: {y: 'u32[n]'}
    persists: [total]
    routine: accumulate(&total, step, x, y, n)
    repeat: 1..4
";
const CODE: &str = "
void accumulate(unsigned *total, unsigned step, const unsigned *x, unsigned *y, int n) {
    for (int i = 0; i < n; i++) y[i] = *total += x[i];
    *total += WRONG ? 0 : step;
}";

fn accumulate(input: &Input, expect: &mut Expect) {
    let (mut total, n) = (input.scalar::<u32>("total"), input.dim("n"));
    for call in 0..input.dim("repeat") {
        for at in call * n..(call + 1) * n {
            total = total.wrapping_add(input.array::<u32>("x")[at]);
            expect.exactly("y", at, total);
        }
        total = total.wrapping_add(input.array::<u32>("step")[call]);
        expect.exactly("total_after", call, total);
    }
}

pub fn harness() -> Harness {
    Harness::new().reference("accumulate", accumulate)
}

pub fn a_reference_in_rust_sees_the_whole_sequence() {
    let folder = Folder::new();
    folder.write("suite.yaml", "{format: 1, sources: [code.c]}").write("cases/state.yaml", CASES);
    let run = |wrong| {
        folder.write("code.c", format!("#define WRONG {wrong}{CODE}"));
        crate::users_test("sequences", &folder, "SUITE=. TARGET=mips CASES=1200")
    };
    run(0).exits(0);
    run(1).exits(1).says("total_after of call 1 is 0 ");
}
