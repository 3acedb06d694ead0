//! Runs one saved input again, by itself or under a debugger.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::column::Column;
use super::failure::{describe, quote};
use super::{Options, Plan, Selection};
use crate::build::Code;
use crate::paths;
use crate::reference::Registry;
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
    plan: Plan,
    scenario: Scenario,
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
        // The saved toolchain may not build for another target, or be what that target defaults to.
        let toolchain = origin.toolchain.filter(|it| selection.targets.is_empty() || it != "gcc");
        let selection = Selection {
            targets: or(selection.targets, origin.target),
            toolchains: or(selection.toolchains, toolchain),
            emulator: selection.emulator.or(origin.emulator),
            config: [origin.config, selection.config].concat(),
            install: selection.install,
        };
        let code = code.or(origin.code);
        let options =
            Options { suite: suite.or(origin.suite), code, selection, ..Options::default() };

        let mut plan = Plan::without_trials(options, registry)?;
        let scenario = saved.scenario(&plan.lab, &file)?;
        let Plan { options, lab, columns, workers, .. } = &mut plan;
        ensure!(!gdb || columns.len() == 1, "--gdb debugs one target; choose it with --target");
        workers.install(|| Column::build(columns.iter_mut(), options, &lab.suite))?;
        for (column, symbol) in columns.iter().cartesian_product(scenario.symbols().collect_vec()) {
            let rig = column.built();
            ensure!(
                rig.offers(symbol) || !rig.refused.is_empty(),
                "{}: the code does not define {symbol}; name its file with --source or --object",
                column.name()
            );
        }
        Ok(Self { plan, scenario, gdb })
    }

    /// Prints the verdict of each target, and returns whether all of them conform.
    pub fn run(&self) -> Result<bool> {
        let (lab, scenario) = (&self.plan.lab, &self.scenario);
        let symbols = scenario.program.steps.iter().map(|step| &step.symbol).join(" → ");
        let mut conforms = true;
        for column in &self.plan.columns {
            let _debugger_files = self.gdb.then(|| self.offer_debugger(column)).transpose()?;
            let tally = scenario.run(lab, column.built())?;
            match tally.caught {
                Some(caught) => {
                    let shown = describe(&Scenario::alone(caught.program));
                    let fault = caught.fault;
                    println!(
                        "FAIL {}::{symbols} [{}]\n{fault}\n{shown}",
                        column.name(),
                        fault.kind
                    );
                    conforms = false;
                }
                None => {
                    ensure!(tally.inputs > 0, "the input is outside the contract of {symbols}");
                    println!("pass {}::{symbols}", column.name());
                }
            }
        }
        Ok(conforms)
    }

    /// Starts an emulator that waits for gdb, in a folder that no other user can enter.
    fn offer_debugger(&self, column: &Column) -> Result<tempfile::TempDir> {
        use std::os::unix::fs::PermissionsExt;
        let rig = column.built();
        let (code, entry) = self.scenario.code(&self.plan.lab, rig)?;
        let private = std::fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("stencilcheck-").permissions(private).tempdir();
        let folder = folder.context("cannot make a folder for the debugger")?;
        let file = |name| folder.path().join(name);
        paths::write_atomically(&file("code.elf"), &code)?;
        paths::write_atomically(&file("gdbinit"), gdb_script(folder.path(), entry).as_bytes())?;
        println!("Waiting for a debugger. In another terminal, run:");
        println!("  gdb-multiarch -x {}", quote(&file("gdbinit"))?);
        rig.platform.await_debugger(&file("socket"))?;
        Ok(folder)
    }
}

fn gdb_script(folder: &Path, entry: u64) -> String {
    // The lowest bit of an entry marks Thumb code.
    let (folder, entry) = (folder.display(), entry & !1);
    format!(
        "file \"{folder}/code.elf\"\ntarget remote {folder}/socket\nbreak *{entry:#x}\ncontinue\n"
    )
}
