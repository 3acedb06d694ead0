//! Which trials a run has. For the built-in code that is known without any tool.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobMatcher};
use itertools::Itertools;
use rayon::ThreadPool;
use rustc_hash::FxHashMap;

use super::Options;
use super::configuration::Configuration;
use crate::case::{Case, Suite};
use crate::generate::Inputs;
use crate::guest::Layout;
use crate::kind::Fault;
use crate::reference::Registry;
use crate::report::{self, Enumerated, Shard};
use crate::rules::KnownFailure;
use crate::trial::{CHAINS, Chains, Workload};
use crate::{exit, generate};

pub struct Schedule {
    pub trials: Vec<Scheduled>,
    pub(super) options: Options,
    pub(super) workload: Workload,
    pub(super) configurations: Vec<Configuration>,
    pub(super) rules: Vec<KnownFailure>,
    pub shard: Option<Shard>,
    pub(super) workers: ThreadPool,
}

#[derive(Clone)]
pub struct Scheduled {
    /// `target::toolchain::symbol`
    pub name: String,
    /// Why it will not run.
    pub skip: Option<String>,
    pub(super) symbol: String,
    pub(super) configuration: usize,
    pub(super) task: Task,
    /// Set where `--exhaustive` gives it every input, or a shard's part of them.
    pub(super) enumerated: Option<Enumerated>,
}

#[derive(Clone)]
pub(super) enum Task {
    /// A symbol of the case with this index.
    Case(usize),
    /// Chains of these stencils.
    Chains(Vec<String>),
    /// A source that does not compile, where no other trial says so.
    Source(Fault),
    /// A function that is only read.
    Read,
}

impl Scheduled {
    pub(super) fn case(&self) -> Option<usize> {
        if let Task::Case(case) = self.task { Some(case) } else { None }
    }
}

impl Schedule {
    /// Where [`needs_code`] says so, this installs the tools and builds the code.
    pub fn new(options: Options, registry: &Registry) -> Result<Self> {
        let mut schedule = Self::without_trials(options, registry)?;
        let (options, suite) = (&schedule.options, &schedule.workload.suite);
        ensure!(
            options.audits || !suite.cases.is_empty(),
            "{} has no cases; add cases/NAME.yaml, or `built_in_cases` to suite.yaml. `stencilcheck \
             audit` checks code without any",
            suite.root.display()
        );
        let required: Vec<_> =
            options.require.iter().map(|it| requirement(it, suite)).try_collect()?;
        if needs_code(options, suite) {
            schedule.build()?;
        }

        for index in 0..schedule.configurations.len() {
            let trials = schedule.trials_of(index, &required)?;
            schedule.trials.extend(trials);
        }
        schedule.check_filters()?;
        schedule.enumerate()?;
        schedule.keep_shard()?;
        Ok(schedule)
    }

    /// All the code that the options select, and no trial.
    pub fn built(options: Options, registry: &Registry) -> Result<Self> {
        let mut schedule = Self::without_trials(options, registry)?;
        schedule.build().map(|()| schedule)
    }

    fn build(&mut self) -> Result<()> {
        let Self { options, workload, configurations, workers, .. } = self;
        workers
            .install(|| Configuration::build(configurations.iter_mut(), options, &workload.suite))
    }

    /// Refuses a selection that runs nothing, and sizes that do not fit. It needs no tool.
    pub fn check(&self) -> Result<()> {
        let code = &self.options.code;
        if code.is_prebuilt(&self.workload.suite) && !code.cflags.is_empty() {
            exit::remark("warning: --cflag has no effect, as all the code is prebuilt");
        }
        let mut reasons = self.trials.iter().filter_map(|trial| trial.skip.as_ref()).unique();
        ensure!(
            self.running().next().is_some() || self.compared().next().is_some(),
            "nothing would run: {}",
            reasons.join("\n")
        );
        let limit =
            |configuration: &Configuration| Layout::new(&configuration.pair.target).input_limit();
        let limits = self.configurations.iter().map(limit).collect_vec();
        let mut needs = FxHashMap::default();
        for trial in self.running() {
            let Some(case) = trial.case() else { continue };
            if let Entry::Vacant(entry) = needs.entry(case) {
                let oracle = &self.workload.oracles[case];
                let inputs = self.inputs(case)?;
                let operands = 0..oracle.case.operands.len();
                entry.insert(operands.map(|it| inputs.max_bytes(it) as u64).sum::<u64>());
            }
            let limit = limits[trial.configuration];
            ensure!(
                needs[&case] <= limit,
                "{} needs {} bytes for its buffers, but the board's memory has room for {limit}; \
                 lower --size, or leave the target out",
                trial.name,
                needs[&case]
            );
        }
        Ok(())
    }

    /// The trials that are not skipped.
    pub(super) fn running(&self) -> impl Iterator<Item = &Scheduled> {
        self.trials.iter().filter(|trial| trial.skip.is_none())
    }

    /// What a comparison gets beside the trials, and can do with alone.
    fn compared(&self) -> impl Iterator<Item = Scheduled> {
        self.further_readings().filter(|_| self.options.is_compared)
    }

    /// Of a case that has a trial to run.
    pub(super) fn inputs(&self, case: usize) -> Result<Inputs> {
        let inputs = self.workload.oracles[case].inputs(&self.workload.options)?;
        Ok(inputs.expect("a case without the classes is skipped"))
    }

    /// The numbers of the generated inputs that a trial gets.
    pub(super) fn numbers(&self, trial: &Scheduled) -> Range<u64> {
        trial.enumerated.as_ref().map_or(0..self.workload.cases, Enumerated::numbers)
    }

    pub fn may_install(&self) -> bool {
        self.options.selection.install
    }

    pub(super) fn without_trials(options: Options, registry: &Registry) -> Result<Self> {
        let suite = Arc::new(options.load_suite()?);
        let configurations = Configuration::select(&options, &suite)?;
        let mut rules = suite.known_failures.clone();
        for path in &options.known_failures {
            rules.extend(KnownFailure::read(path)?);
        }
        let Options { seed, cases, exhaustive, timeout, jobs, .. } = options;
        let (size, classes) = (options.size.clone(), options.classes.clone());
        let inputs = generate::Options { seed, size, classes, exhaustive, ..Default::default() };
        let workers = rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0));
        // An audit needs no reference, so it also serves a suite whose own are in its tests.
        let judged = match options.audits {
            true => Arc::new(suite.without_cases()),
            false => suite.clone(),
        };
        let mut workload = Workload::new(judged, registry, inputs, cases, timeout)?;
        workload.suite = suite;
        Ok(Self {
            trials: vec![],
            workload,
            workers: workers.build().context("cannot start the workers; lower --jobs")?,
            shard: None,
            options,
            configurations,
            rules,
        })
    }

    /// A filter chooses among the symbols, but hides neither a lost one nor a broken source.
    fn trials_of(&self, index: usize, required: &[GlobMatcher]) -> Result<Vec<Scheduled>> {
        let configuration = &self.configurations[index];
        let scheduled =
            |symbol: &str, task, skip| configuration.schedule(index, symbol, task, skip);
        let audits = self.options.audits;
        let is_offered = |symbol: &str| configuration.code.as_ref().map(|code| code.offers(symbol));
        let is_required = |symbol: &str| required.iter().any(|glob| glob.is_match(symbol));
        let is_tested = |case: &Case, symbol: &str| {
            let is_expected = !case.optional
                && (!self.options.code.replaces_suite() || configuration.code.is_none());
            is_expected || is_offered(symbol) == Some(true) || is_required(symbol)
        };

        let (mut trials, mut stencils) = (vec![], vec![]);
        for (index, case) in self.workload.suite.cases.iter().enumerate() {
            let skip = self.reason_to_skip(configuration, case);
            for symbol in case.symbols.iter().filter(|symbol| is_tested(case, &symbol.name)) {
                let task = if audits { Task::Read } else { Task::Case(index) };
                trials.push(scheduled(&symbol.name, task, skip.clone()));
                stencils
                    .extend((symbol.is_stencil() && skip.is_none()).then_some((&**case, symbol)));
            }
        }
        if audits {
            trials.extend(self.readings(index));
        } else if Chains::are_possible(&stencils) {
            let names = stencils.iter().map(|(_, symbol)| symbol.name.clone()).collect();
            trials.push(scheduled(CHAINS, Task::Chains(names), None));
        }
        let Some(code) = &configuration.code else {
            // Without its compiler, nothing says which functions there are.
            trials.extend((audits && trials.is_empty()).then(|| scheduled("*", Task::Read, None)));
            trials.retain(|trial| self.passes_filters(trial));
            return Ok(trials);
        };
        let has_work = !trials.is_empty() || !code.refused.is_empty();
        ensure!(has_work || !audits, "{}: the code defines no function", configuration.name());
        ensure!(
            has_work || self.options.is_compared && self.readings(index).next().is_some(),
            "{}: the code defines no symbol that has a case{}; `stencilcheck list` names those \
             that have one, and --suite takes cases of your own{}",
            configuration.name(),
            match &code.build.without_case[..] {
                [] => String::new(),
                names => format!(", only {}", report::some_of(names)),
            },
            (code.build.not_defined.iter().filter_map(|it| code.why_undefined(it)))
                .format_with("", |why, write| write(&format_args!("\n{why}")))
        );
        let is_lost = |trial: &Scheduled| is_required(&trial.symbol) && !code.offers(&trial.symbol);
        trials.retain(|trial| self.passes_filters(trial) || is_lost(trial));
        for source in &code.refused {
            let shows_it = |trial: &Scheduled| {
                let blamed = code.lost_with(&trial.symbol);
                trial.skip.is_none() && blamed.is_some_and(|it| std::ptr::eq(it, source))
            };
            if !trials.iter().any(shows_it) {
                trials.push(scheduled(&source.name, Task::Source(source.fault.clone()), None));
            }
        }
        Ok(trials.into_iter().unique_by(|trial| trial.name.clone()).collect())
    }

    /// Under `--exhaustive`, gives every input to the trials whose cases have few enough.
    fn enumerate(&mut self) -> Result<()> {
        let case = |trial: &Scheduled| trial.case().filter(|_| trial.skip.is_none());
        let cases = self.trials.iter().filter_map(case).filter(|_| self.options.exhaustive);
        let total = |case| anyhow::Ok((case, self.inputs(case)?.exhaustive_count()));
        let totals: FxHashMap<_, _> = cases.unique().map(total).try_collect()?;
        for trial in &mut self.trials {
            trial.enumerated = case(trial).and_then(|it| *totals.get(&it)?).map(Enumerated::all);
        }
        Ok(())
    }

    pub(super) fn passes_filters(&self, trial: &Scheduled) -> bool {
        let filters = &self.options.filters;
        filters.is_empty() || filters.iter().any(|filter| trial.name.contains(filter))
    }

    /// Each filter must match, unless it may be meant for a source that did not compile.
    fn check_filters(&self) -> Result<()> {
        let built = || self.configurations.iter().flat_map(|configuration| &configuration.code);
        let matches = |filter: &str| {
            self.trials.iter().any(|trial| trial.name.contains(filter))
                || self.compared().any(|trial| trial.name.contains(filter))
        };
        let Some(filter) = self.options.filters.iter().find(|filter| !matches(filter)) else {
            return Ok(());
        };
        let undefined =
            built().flat_map(|code| code.build.not_defined.iter().map(move |it| (code, it)));
        let undefined = undefined.filter(|(_, symbol)| symbol.contains(filter)).collect_vec();
        let why = undefined.iter().find_map(|(code, symbol)| code.why_undefined(symbol));
        let advice = why.as_deref().unwrap_or(match !undefined.is_empty() {
            true => "the code under test defines none of the symbols that it names",
            false if self.options.audits => "names look like target::toolchain::symbol",
            false => {
                "names look like target::toolchain::symbol, and `stencilcheck list` prints them"
            }
        });
        ensure!(
            built().any(|code| !code.refused.is_empty()),
            "no trial's name contains `{filter}`; {advice}"
        );
        Ok(())
    }

    fn reason_to_skip(&self, configuration: &Configuration, case: &Case) -> Option<String> {
        let classes = &self.options.classes;
        if !classes.is_empty() && !classes.iter().any(|class| case.classes.contains(class)) {
            return Some(format!(
                "the case has no inputs of class {}",
                classes.iter().join(" or ")
            ));
        }
        let compiles = !self.options.code.is_prebuilt(&self.workload.suite);
        let unsupported = configuration.pair.unsupported_types().filter(|_| compiles)?;
        let mut types = case.operands.iter().map(|operand| operand.element.to_string());
        types.any(|it| unsupported.types.contains(&it)).then(|| unsupported.reason.clone())
    }
}

/// Whether only the code itself can say which trials there are. That holds for functions without a
/// case, for symbols that it may lack, and for stencils that are named after their files.
fn needs_code(options: &Options, suite: &Suite) -> bool {
    let has_optional = options.suite.is_some() && suite.cases.iter().any(|case| case.optional);
    let may_lack_symbols = options.code.replaces_suite() || has_optional;
    options.audits || options.is_compared || may_lack_symbols || suite.contract.entry.is_some()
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
