//! A run is judged just as its calls are, one by one.

use super::{REGISTRY, SUITE, arrays, linear, scalars};
use crate::generate::{Inputs, Options, SINGLE_INPUTS};
use crate::input::Output;
use crate::judge::{Errors, Expected};

fn implementation(case: &crate::case::Case) -> super::Implementation {
    match case.family.as_str() {
        "scalar" | "move" | "libm" => scalars::run,
        "solve" => linear::run,
        _ => arrays::run,
    }
}

/// Right results, with a bit flipped in some: the run and its single calls must agree on them all.
#[test]
fn a_run_gets_the_verdicts_of_its_calls() {
    let mut rng = crate::Rng::new(1);
    let cases = SUITE.cases.iter().filter(|case| case.reference.is_some());
    for (case, flushes) in itertools::iproduct!(cases, [false, true]) {
        let options = Options { size: Some(1..=9), ..Options::default() };
        let generator = REGISTRY.generator(case).unwrap();
        let inputs = Inputs::new(case.clone(), generator, &options).unwrap().unwrap();
        let reference = REGISTRY.reference(case).unwrap();
        let (mut input, mut expected) = (inputs.blank(), Expected::default());
        for run in
            inputs.runs(SINGLE_INPUTS..u64::MAX).take(if case.dims.is_empty() { 4 } else { 40 })
        {
            inputs.fill(run.clone(), &mut input);
            expected.state(&reference, &input, flushes).unwrap();
            assert_eq!(expected.outside_contract(), [0; 0], "{}", case.name);
            let (mut output, mut digest) = (Output::new(&input), 0u64);
            let (mut wanted, mut wrong) = (Errors::default(), None);
            for (call, number) in run.clone().enumerate() {
                let one = input.call(call);
                let mut result = Output::new(&one);
                let mut machine = super::Machine::new(&one, flushes, "", rng.bits());
                implementation(case)(&one, &mut result, &mut machine);
                let is_damaged = rng.one_in(input.calls()) && result.len("out") > 0;
                if is_damaged {
                    let bits = result.bits("out", 0) ^ 1 << rng.below(32);
                    result.set_bits("out", 0, bits);
                }
                output.copy_call(call, &result, 0);
                digest = digest.wrapping_add(result.digest(number));
                let mut expect = crate::Expect::new(&one, flushes);
                reference.state(&one, &mut expect);
                match expect.judge(&one, &result) {
                    Ok(judgement) if wrong.is_none() => wanted.add(judgement),
                    Ok(_) => {}
                    Err(fault) => {
                        assert!(is_damaged, "{fault}\n{one:?}");
                        wrong.get_or_insert((call, fault.message));
                    }
                }
            }
            let mut errors = Errors::default();
            let found = expected.judge(&reference, &input, &output, 0, &mut errors);
            assert_eq!(found.map(|(call, fault)| (call, fault.message)), wrong, "{}", case.name);
            assert_eq!(errors, wanted, "{}", case.name);
            assert_eq!(output.digest(run.start), digest);
        }
    }
}
