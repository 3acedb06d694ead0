//! The options of `run` as STENCILCHECK_* variables, since libtest refuses unknown flags.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgAction, CommandFactory, Parser};
use itertools::Itertools;

use crate::engine::{Options, announce_seed};
use crate::environment::{is_on, variable};
use crate::report;

const PREFIX: &str = "STENCILCHECK_";
const NEXTEST_RUN: &str = "NEXTEST_RUN_ID";
/// The variables that are no option of `run`.
const OTHERS: [&str; 4] = ["CACHE", "CACHE_LIMIT", "REPLAY", "GDB"];

/// Those that are set and not empty, by the name after the prefix.
pub struct Variables {
    values: BTreeMap<String, String>,
    /// The same in all the processes of one nextest run.
    nextest_run: Option<String>,
}

impl Variables {
    /// Refuses a misspelt name, with which a run would pass on other code than was meant.
    pub fn read() -> Result<Self> {
        let command = Options::command();
        let known = command.get_arguments().flat_map(names).chain(OTHERS.map(Into::into));
        let known = known.collect_vec();
        let mut values = BTreeMap::new();
        for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
            let Some(name) = name.to_str().and_then(|it| it.strip_prefix(PREFIX)) else { continue };
            let is_near = |known: &&String| strsim::osa_distance(known, &name.to_uppercase()) <= 1;
            if known.iter().any(|known| known == name) {
                let value =
                    value.to_str().with_context(|| format!("{PREFIX}{name} is not UTF-8"))?;
                values.insert(name.into(), value.into());
            } else if let Some(meant) = known.iter().find(is_near) {
                bail!("there is no variable {PREFIX}{name}; write {PREFIX}{meant}");
            }
        }
        Ok(Self { values, nextest_run: std::env::var(NEXTEST_RUN).ok() })
    }

    /// A listing has no use for a seed, and must not print one.
    pub fn options(&self, listing: bool) -> Result<Options> {
        let mut words = vec![];
        for argument in Options::command().get_arguments() {
            for name in names(argument).unique().filter(|name| !(listing && name == "SEED")) {
                let Some(value) = self.values.get(&name) else { continue };
                let own = self.words(argument, value).with_context(|| format!("in {PREFIX}{name}"));
                words.extend(own?);
            }
        }
        parse(words)
    }

    pub fn replay(&self) -> Option<PathBuf> {
        self.values.get("REPLAY").map(Into::into)
    }

    pub fn gdb(&self) -> bool {
        self.values.get("GDB").is_some_and(|value| is_on(value))
    }

    pub fn is_nextest(&self) -> bool {
        self.nextest_run.is_some()
    }

    /// The command line that a variable stands for.
    fn words(&self, argument: &Arg, value: &str) -> Result<Vec<String>> {
        let flag = argument.get_long().unwrap_or_default();
        if (flag, value) == ("seed", "random") {
            let Some(run) = &self.nextest_run else { return Ok(vec!["--seed=random".into()]) };
            let seed = announce_seed(xxhash_rust::xxh3::xxh3_64(run.as_bytes()));
            return Ok(vec![format!("--seed={seed}")]);
        }
        let words: Vec<String> = match argument.get_action() {
            ArgAction::SetTrue => is_on(value).then(|| format!("--{flag}")).into_iter().collect(),
            ArgAction::Append => {
                let values = shlex::split(value).context("its quotes are unbalanced")?;
                let start = if argument.is_positional() { "".into() } else { format!("--{flag}=") };
                values.iter().map(|value| format!("{start}{value}")).collect()
            }
            _ => vec![format!("--{flag}={value}")],
        };
        parse(words.clone()).map(|_| words)
    }
}

pub fn is_nextest_listing() -> bool {
    variable("NEXTEST").is_some() && std::env::args_os().any(|word| word == "--list")
}

/// Where this process writes its report, which is known however bad the other variables are.
pub fn out(filter: Option<&String>) -> Option<PathBuf> {
    let own = |name| variable(&format!("{PREFIX}{name}"));
    let mut out = PathBuf::from(own("OUT").filter(|_| own("REPLAY").is_none())?);
    // Each process of nextest has one trial, and must not overwrite the report of another.
    out.extend(variable(NEXTEST_RUN).and(filter).map(|name| report::folder_of_trial(name)));
    Some(out)
}

/// An option's name, and its plural where it is repeatable: TARGET and TARGETS.
fn names(argument: &Arg) -> impl Iterator<Item = String> + use<> {
    let name = argument.get_long().unwrap_or("filter");
    [name, argument.get_id().as_str()].map(|name| name.to_uppercase().replace('-', "_")).into_iter()
}

fn parse(words: Vec<String>) -> Result<Options> {
    Options::try_parse_from(["stencilcheck".into()].into_iter().chain(words)).map_err(|error| {
        let error = error.to_string();
        let cause = error.split("\n\n").next().unwrap_or_default();
        anyhow!("{}", cause.trim_start_matches("error: "))
    })
}
