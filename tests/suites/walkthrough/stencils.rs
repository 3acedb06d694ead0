use stencilcheck::{Expect, Harness, Input};

fn mix(input: &Input, expect: &mut Expect) {
    let (a, b) = (input.array::<i16>("a"), input.array::<i16>("b"));
    for i in 0..input.dim("n") {
        expect.exactly("out", i, a[i].saturating_add(b[i]));
    }
}

fn main() -> std::process::ExitCode {
    Harness::new().suite("suite").reference("mix", mix).run()
}
