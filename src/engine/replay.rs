//! Runs one saved input again, by itself or under a debugger.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::configuration::Configuration;
use super::failure::describe;
use super::options::timeout;
use super::{Options, Schedule, Selection};
use crate::build::Code;
use crate::exit::print;
use crate::kind::{Kind, labelled};
use crate::paths;
use crate::reference::Registry;
use crate::toolchain::Target;
use crate::trial::{Saved, Scenario};

/// Each option that is given replaces what the file says.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ReplayOptions {
    /// A saved input
    pub file: PathBuf,
    /// Wait at the symbol's entry for a debugger, on a socket that only you can reach
    #[arg(long)]
    pub gdb: bool,
    /// The suite that has the input's case
    #[arg(long, value_name = "DIR")]
    pub suite: Option<PathBuf>,
    #[command(flatten)]
    pub code: Code,
    #[command(flatten)]
    pub selection: Selection,
}

pub struct Replay {
    schedule: Schedule,
    scenario: Scenario,
    /// How it failed when it was saved.
    kind: Option<Kind>,
    gdb: bool,
}

impl Replay {
    pub fn new(given: ReplayOptions, registry: &Registry) -> Result<Self> {
        let saved = Saved::read(&given.file)?;
        let ReplayOptions { file, gdb, suite, code, selection } = given;
        let origin = saved.build.clone().resolved();
        let or = |given: Vec<String>, saved: Option<String>| match given.is_empty() {
            true => saved.into_iter().collect(),
            false => given,
        };
        let mut selection = Selection {
            emulator: selection.emulator.or(origin.emulator),
            config: [origin.config, selection.config].concat(),
            ..selection
        };
        // On another target, a toolchain that was only the default gives way to that target's.
        let defaults = selection.catalog()?.select(origin.target.as_slice(), &[]);
        let is_default =
            |name: &String| defaults.iter().flatten().any(|it| it.toolchain.name == *name);
        let toolchain =
            origin.toolchain.filter(|it| selection.targets.is_empty() || !is_default(it));
        selection.toolchains = or(selection.toolchains, toolchain);
        selection.targets = or(selection.targets, origin.target);
        let (suite, code) = (suite.or(origin.suite), code.or(origin.code));
        let mut options = Options { suite, code, selection, ..Options::default() };
        if let Some(seconds) = origin.timeout {
            options.timeout = timeout(&seconds.to_string())
                .with_context(|| format!("in {}: `timeout`", file.display()))?;
        }

        let context =
            || format!("cannot replay {}; options replace what its `build` says", file.display());
        let mut schedule = Schedule::without_trials(options, registry).with_context(context)?;
        let scenario = saved.scenario(&schedule.workload, &file)?;
        let Schedule { options, workload, configurations, workers, .. } = &mut schedule;
        ensure!(
            !gdb || configurations.len() == 1,
            "--gdb debugs one target; choose it with --target"
        );
        ensure!(
            !gdb || !configurations[0].pair.target.runner.gdb_args.is_empty(),
            "--gdb needs an emulator that waits for a debugger; choose one with --emulator"
        );
        workers
            .install(|| Configuration::build(configurations.iter_mut(), options, &workload.suite))
            .with_context(context)?;
        for (configuration, symbol) in
            configurations.iter().cartesian_product(scenario.symbols().collect_vec())
        {
            let testbed = configuration.built();
            ensure!(
                testbed.code.offers(symbol) || !testbed.code.refused.is_empty(),
                "{}: the code does not define {symbol}; name its file with --source or --object",
                configuration.name()
            );
        }
        schedule.build_twins(scenario.symbols())?;
        Ok(Self { schedule, scenario, kind: saved.kind, gdb })
    }

    /// Prints the verdict of each target, and returns whether all of them conform.
    pub fn run(&self) -> Result<bool> {
        let (workload, scenario) = (&self.schedule.workload, &self.scenario);
        let symbols = scenario.call.steps.iter().map(|step| &step.symbol).join(" → ");
        let mut conforms = true;
        for configuration in &self.schedule.configurations {
            let name = format!("{}::{symbols}", configuration.name());
            ensure!(
                scenario.is_judged(workload, configuration.pair.target.flushes_subnormals)?,
                "{name}: the input is outside the contract where subnormals may be flushed"
            );
            ensure!(
                configuration.built().platform.is_traced() || !scenario.needs_tracer(),
                "{name}: `constant_time` needs an emulator that loads plugins; choose one with --emulator"
            );
            // Another failure of the same call, such as a known one, must not hide the saved one.
            let saved = scenario
                .failure(workload, configuration.built(), |kind| Some(kind) == self.kind)?;
            let any = || scenario.failure(workload, configuration.built(), |_| true);
            match saved.map_or_else(any, |finding| Ok(Some(finding)))? {
                Some(finding) => {
                    let is_chain = scenario.call.steps.len() > 1;
                    let story = describe(&finding, is_chain, workload, configuration.built())?;
                    print(&format!("FAIL {name} [{}]\n{story}\n", finding.fault.kind))?;
                    conforms = false;
                }
                None => print(&format!("pass {name}\n"))?,
            }
        }
        // The file may lead to another checkout than the one that the user has just edited.
        let Options { code, suite, .. } = &self.schedule.options;
        let mut paths = code.tested().map(|path| path.display());
        let tested = match (code.replaces_suite(), suite) {
            (true, _) => paths.join("\n"),
            (false, Some(suite)) => format!("the suite in {}", suite.display()),
            (false, None) => "the built-in suite".into(),
        };
        print(&format!("{}\n", labelled("code", &tested)))?;
        if self.gdb {
            self.debug(&self.schedule.configurations[0])?;
        }
        Ok(conforms)
    }

    /// Runs it once more, on an emulator that waits for gdb in a folder that no other user can
    /// enter. The debugger may change anything or end the emulator, so this run has no verdict.
    fn debug(&self, configuration: &Configuration) -> Result<()> {
        let (workload, testbed) = (&self.schedule.workload, configuration.built());
        let (code, entry) = self.scenario.code(workload, testbed)?;
        let private = std::fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("stencilcheck-").permissions(private).tempdir();
        let folder = folder.context("cannot make a folder for the debugger")?;
        let file = |name| folder.path().join(name);
        let Target { debugger, isa, runner, .. } = &*configuration.pair.target;
        let script = gdb_script(folder.path(), entry & !isa.mode_bit(), self.scenario.times);
        paths::write_atomically(&file("code.elf"), &code)?;
        paths::write_atomically(&file("gdbinit"), script.as_bytes())?;
        let command = format!("{debugger} -x {}", paths::quote(&file("gdbinit"))?);
        print(&format!("\nWaiting for a debugger. In another terminal, run:\n  {command}\n"))?;
        let vector_bits = runner.length(self.scenario.call.placement.vector_bits);
        testbed.platform.await_debugger(vector_bits, &file("socket"))?;
        self.scenario.failure(workload, testbed, |_| true).map(drop)
    }
}

/// Stops at the last of `times` calls.
fn gdb_script(folder: &Path, entry: u64, times: usize) -> String {
    let folder = folder.display();
    let lines = [
        format!("file \"{folder}/code.elf\""),
        format!("target remote {folder}/socket"),
        format!("break *{entry:#x}"),
    ];
    let skip = (times > 1).then(|| format!("ignore $bpnum {}", times - 1));
    lines.into_iter().chain(skip).chain(["continue\n".into()]).join("\n")
}
