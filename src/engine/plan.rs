//! Which trials a run has. For the built-in code that is known without any tool.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobMatcher};
use itertools::Itertools;
use rayon::ThreadPool;

use super::Options;
use super::column::Column;
use crate::case::{Case, Suite, Symbol};
use crate::kind::Fault;
use crate::reference::Registry;
use crate::report::Shard;
use crate::rules::KnownFailure;
use crate::trial::{CHAINS, Chains, Lab, fingerprint};
use crate::{generate, paths};

pub struct Plan {
    pub trials: Vec<Planned>,
    pub(super) options: Options,
    pub(super) lab: Lab,
    pub(super) columns: Vec<Column>,
    pub(super) rules: Vec<KnownFailure>,
    pub(super) shard: Option<Shard>,
    pub(super) workers: ThreadPool,
}

#[derive(Clone)]
pub struct Planned {
    /// `target::toolchain::symbol`
    pub name: String,
    /// Why it will not run.
    pub skip: Option<String>,
    pub(super) symbol: String,
    pub(super) column: usize,
    pub(super) task: Task,
}

#[derive(Clone)]
pub(super) enum Task {
    /// A symbol of the case with this index.
    Case(usize),
    /// Chains of these stencils.
    Chains(Vec<String>),
    /// A source that does not compile, and that no other trial needs.
    Source(Fault),
}

impl Plan {
    pub fn new(options: Options, registry: &Registry) -> Result<Self> {
        let mut plan = Self::without_trials(options, registry)?;
        let Self { options, lab, columns, workers, .. } = &mut plan;
        let suite = &lab.suite;
        // Only the code itself can say which of the symbols that it may lack it has.
        let has_optional = options.suite.is_some() && suite.cases.iter().any(|case| case.optional);
        if options.code.replaces_suite() || has_optional {
            workers.install(|| Column::build(columns.iter_mut(), options, suite))?;
        }

        let required: Vec<_> =
            options.require.iter().map(|it| requirement(it, suite)).try_collect()?;
        let all = (0..plan.columns.len()).flat_map(|column| plan.trials_of(column, &required));
        let all = all.collect_vec();
        ensure!(
            !all.is_empty(),
            "the code under test defines no symbol that has a case; `stencilcheck list` names them"
        );
        let filters = &plan.options.filters;
        let is_wanted = |trial: &Planned| {
            filters.is_empty()
                || filters.iter().any(|filter| trial.name.contains(filter))
                || matches!(trial.task, Task::Source(_))
        };
        if let Some(filter) =
            filters.iter().find(|it| !all.iter().any(|trial| trial.name.contains(*it)))
        {
            let refused = all.iter().any(|trial| matches!(trial.task, Task::Source(_)));
            ensure!(
                refused,
                "no trial's name contains `{filter}`; names look like {}, and `stencilcheck list` \
                 prints them all",
                all[0].name
            );
        }
        plan.trials = all.into_iter().filter(is_wanted).collect();
        plan.keep_shard()?;
        Ok(plan)
    }

    pub(super) fn without_trials(options: Options, registry: &Registry) -> Result<Self> {
        let suite = Arc::new(Suite::load(&options.suite.clone().map_or_else(paths::data, Ok)?)?);
        let columns = Column::select(&options, &suite)?;
        let mut rules = suite.known_failures.clone();
        for path in &options.known_failures {
            rules.extend(KnownFailure::read(path)?);
        }
        let Options { seed, cases, timeout, jobs, .. } = options;
        let (size, classes) = (options.size.clone(), options.classes.clone());
        let inputs = generate::Options { seed, size, classes, ..Default::default() };
        let workers = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, Into::into));
        Ok(Self {
            trials: vec![],
            lab: Lab::new(suite, registry, inputs, cases, timeout)?,
            workers: workers.build().context("cannot start the workers; lower --jobs")?,
            shard: None,
            options,
            columns,
            rules,
        })
    }

    fn trials_of(&self, index: usize, required: &[GlobMatcher]) -> Vec<Planned> {
        let column = &self.columns[index];
        let planned = |symbol: &str, task, skip: Option<String>| Planned {
            name: format!("{}::{symbol}", column.name()),
            skip: column.missing.as_ref().map(ToString::to_string).or(skip),
            symbol: symbol.into(),
            column: index,
            task,
        };
        let is_tested = |case: &Case, symbol: &Symbol| {
            let is_expected =
                !case.optional && (!self.options.code.replaces_suite() || column.rig.is_none());
            is_expected
                || column.rig.as_ref().is_some_and(|rig| rig.offers(&symbol.name))
                || required.iter().any(|glob| glob.is_match(&symbol.name))
        };

        let (mut trials, mut stencils) = (vec![], vec![]);
        for (index, case) in self.lab.suite.cases.iter().enumerate() {
            let skip = self.reason_to_skip(column, case);
            for symbol in case.symbols.iter().filter(|symbol| is_tested(case, symbol)) {
                trials.push(planned(&symbol.name, Task::Case(index), skip.clone()));
                stencils
                    .extend((symbol.is_stencil() && skip.is_none()).then_some((&**case, symbol)));
            }
        }
        if Chains::are_possible(&stencils) {
            let names = stencils.iter().map(|(_, symbol)| symbol.name.clone()).collect();
            trials.push(planned(CHAINS, Task::Chains(names), None));
        }
        for source in column.rig.iter().flat_map(|rig| &rig.refused) {
            if !trials.iter().any(|trial| source.mentions(&trial.symbol)) {
                trials.push(planned(&source.file_name, Task::Source(source.fault.clone()), None));
            }
        }
        trials.into_iter().unique_by(|trial| trial.name.clone()).collect()
    }

    fn reason_to_skip(&self, column: &Column, case: &Case) -> Option<String> {
        let classes = &self.options.classes;
        if !classes.is_empty() && !classes.iter().any(|class| case.classes.contains(class)) {
            return Some(format!(
                "the case has no inputs of class {}",
                classes.iter().join(" or ")
            ));
        }
        let compiles = !self.options.code.is_prebuilt(&self.lab.suite);
        let unsupported = column.pair.unsupported_types().filter(|_| compiles)?;
        let mut types = case.operands.iter().map(|operand| operand.element.to_string());
        types.any(|it| unsupported.types.contains(&it)).then(|| unsupported.reason.clone())
    }

    fn keep_shard(&mut self) -> Result<()> {
        let Some(slice) = self.options.shard else { return Ok(()) };
        let total = self.trials.len();
        ensure!(
            slice.count <= total,
            "{total} trials cannot make {} shards; ask for fewer",
            slice.count
        );
        let code = &self.options.code;
        let paths = [&code.sources, &code.objects, &code.libraries].into_iter().flatten();
        let options = paths.map(|path| path.display().to_string()).chain(code.cflags.clone());
        let options = options.chain([format!("cases {}", fingerprint(&self.lab.suite.cases))]);
        let names = self.trials.iter().map(|trial| trial.name.clone());
        self.shard = Some(Shard::new(slice.index, slice.count, names, options.collect()));
        self.trials = self.trials.drain(..).skip(slice.index - 1).step_by(slice.count).collect();
        Ok(())
    }
}

fn requirement(glob: &str, suite: &Suite) -> Result<GlobMatcher> {
    let matcher = Glob::new(glob).context("in --require")?.compile_matcher();
    let mut symbols = suite.cases.iter().flat_map(|case| &case.symbols);
    ensure!(
        symbols.any(|symbol| matcher.is_match(&symbol.name)),
        "--require {glob} matches no symbol that has a case; `stencilcheck list` names them"
    );
    Ok(matcher)
}
