//! Holds the path and the addresses of a call against those of a call with other secrets.

use anyhow::Result;
use itertools::Itertools;

use crate::call::{Placement, Plan, Run, Session};
use crate::guest::Platform;
use crate::input::Input;
use crate::kind::{Fault, Kind};
use crate::trace::{Detail, Parting};

/// Two inputs within the contract, which differ only in their secrets.
pub struct Pair<'a> {
    pub inputs: [&'a Input; 2],
    pub placement: Placement,
}

/// The first pair whose calls part, with its index.
pub fn first_leak(
    session: &mut Session,
    platform: &Platform,
    plan: &Plan,
    pairs: &[Pair],
) -> Result<Option<(usize, Fault)>> {
    let runs = pairs.iter().flat_map(|pair| {
        let run = |input| Run::new(platform, plan, input, pair.placement);
        pair.inputs.map(|input| anyhow::Ok(run(input)?.traced(Detail::Digest)))
    });
    let runs: Vec<_> = runs.try_collect()?;
    let (mut digests, mut next) = (vec![], 0);
    while digests.len() < runs.len() {
        let outcomes = session.execute(&runs[digests.len()..])?;
        digests.extend(outcomes.map(|(_, trace)| trace.map(|it| it.digest())));
        for (index, two) in digests.chunks_exact(2).enumerate().skip(next) {
            if two[0] != two[1]
                && let Some(fault) = parting(session, platform, plan, &pairs[index])?
            {
                return Ok(Some((index, fault)));
            }
        }
        next = digests.len() / 2;
    }
    Ok(None)
}

/// Digests also differ between copies of the code, and with its variables. So each call here runs
/// on code that has just been loaded, at the same addresses.
fn parting(
    session: &mut Session,
    platform: &Platform,
    plan: &Plan,
    pair: &Pair,
) -> Result<Option<Fault>> {
    let mut seen = vec![];
    for input in pair.inputs {
        session.forget();
        let run = Run::new(platform, plan, input, pair.placement)?.traced(Detail::Events);
        let (_, trace) = session.execute(&[run])?.next().expect("the first run has an outcome");
        seen.push(trace.map(|it| (it.digest(), it.events().to_vec())));
    }
    let case = &plan.case;
    let secrets = case.constant_time.iter().copied();
    let differing = secrets.filter(|&it| pair.inputs[0].bytes(it) != pair.inputs[1].bytes(it));
    let names = differing.map(|it| format!("`{}`", case.operands[it].name)).join(" or ");
    let parting = match (&seen[0], &seen[1]) {
        (one, other) if one == other => return Ok(None),
        (Some((_, one)), Some((_, other))) => Parting::of(one, other),
        _ => None,
    };
    let message = match parting {
        Some(Parting { pc, is_branch }) => {
            let what = if is_branch { "the path taken" } else { "the address touched" };
            format!("{what} depends on {names}, at {}", session.describe(pc))
        }
        None => format!(
            "the path taken depends on {names}: one call does not end, or they part too late to tell where"
        ),
    };
    Ok(Some(Fault::new(Kind::Timing, message)))
}
