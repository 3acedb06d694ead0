//! `compare` and `upgrade`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{run, terminal};
use crate::engine::Options;
use crate::exit::{self, print};
use crate::paths;
use crate::reference::Registry;
use crate::report::{self, COMPARISON_HTML, COMPARISON_MARKDOWN, Report, Thresholds};
use crate::toolchain::Pair;

/// The result folders in the `--out` of `upgrade`.
pub const SIDES: [&str; 2] = ["old", "new"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The result folder from before the change
    old: PathBuf,
    /// The result folder from after it
    new: PathBuf,
    /// Also write comparison.md and comparison.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    verdict: Verdict,
}

/// The options of `run` apply to both sides; a suite without cases is audited. `--out` gets old/, new/ and the comparison.
#[derive(clap::Args)]
#[command(mut_arg("filters", |filters| filters.index(3)))]
pub struct Upgrade {
    /// The toolchain in use: a name, or NAME=PATH
    #[arg(index = 1)]
    old: String,
    /// The toolchain to move to. Name the same one to change only flags or the emulator
    #[arg(index = 2)]
    new: String,
    /// A compiler flag for the new side only
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    new_cflag: Vec<String>,
    /// The emulator for the new side only
    #[arg(long, value_name = "NAME|DIR")]
    new_emulator: Option<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    verdict: Verdict,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
struct Verdict {
    /// How to print the comparison
    #[arg(long, value_enum, default_value_t = Format::Terminal)]
    format: Format,
    #[command(flatten)]
    thresholds: Thresholds,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Terminal,
    Markdown,
    Html,
}

impl Arguments {
    pub fn run(self) -> Result<bool> {
        self.verdict.give(&Report::read(&self.old)?, &Report::read(&self.new)?, self.out.as_deref())
    }
}

impl Upgrade {
    pub fn run(self, registry: &Registry) -> Result<bool> {
        ensure!(
            self.options.selection.toolchains.is_empty(),
            "`upgrade` takes its toolchains as OLD and NEW; leave out --toolchain"
        );
        let side = |toolchain: &str, folder: &str| {
            let mut options = self.options.clone();
            options.selection.toolchains = vec![toolchain.into()];
            options.out = options.out.map(|out| out.join(folder));
            options
        };
        let (mut old, mut new) = (side(&self.old, SIDES[0]), side(&self.new, SIDES[1]));
        new.code.cflags.extend(self.new_cflag.iter().cloned());
        new.selection.emulator = self.new_emulator.clone().or(new.selection.emulator);

        // Where the old toolchain cannot be had, or an emulator does not run a target, there is
        // nothing to compare with.
        let (mut catalog, suite) = (old.selection.catalog()?, old.load_suite()?);
        self.new_emulator.iter().try_for_each(|emulator| catalog.use_emulator(emulator))?;
        let pairs = old.pairs(&catalog, &suite)?;
        let is_named = |name: &String| old.selection.targets.contains(name);
        let (pairs, left_out): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|pair| pair.is_obtainable() || is_named(&pair.target.name));
        let targets: Vec<_> = pairs.iter().map(|pair| pair.target.name.clone()).collect();
        if !targets.is_empty() {
            for Pair { target, toolchain, .. } in left_out {
                let (target, toolchain) = (&target.name, &toolchain.name);
                exit::remark(format_args!(
                    "{target} is left out: its {toolchain} cannot be installed"
                ));
            }
            (old.selection.targets, new.selection.targets) = (targets.clone(), targets);
        }
        let [old, new] = [old, new].map(|options| match suite.cases.is_empty() {
            true => options.for_audit(),
            false => Options { is_compared: true, ..options },
        });
        // A slip in NEW should not wait for the whole of the old run.
        let (old, new) = (run::schedule(old, registry)?, run::schedule(new, registry)?);
        let (old, new) = (run::with_progress(old)?, run::with_progress(new)?);
        ensure!(
            old.trials.iter().any(|trial| !trial.only_read)
                || old.min_coverage.is_none() && self.new_emulator.is_none(),
            "--min-coverage and --new-emulator need code that runs, and no selected function has a case"
        );
        ensure!(
            self.new_emulator.is_some() || new.builds.iter().any(|it| it.compiler.is_some()),
            "all the code is prebuilt, so neither toolchain built it; run each set of objects with \
             --out, and give both folders to `compare`"
        );
        if !self.options.code.is_built_in(self.options.suite.as_deref()) {
            exit::remark(format_args!("Old run\n{}New run\n{}", old.flags(), new.flags()));
        }
        self.verdict.give(&old, &new, self.options.out.as_deref())
    }
}

impl Verdict {
    /// Returns whether the change is safe.
    fn give(&self, old: &Report, new: &Report, out: Option<&Path>) -> Result<bool> {
        let comparison = report::compare(old, new, &self.thresholds)?;
        let document = comparison.explain();
        if let Some(out) = out {
            let pages =
                [(COMPARISON_MARKDOWN, document.markdown()), (COMPARISON_HTML, comparison.html()?)];
            for (file, text) in pages {
                paths::write_atomically(&out.join(file.name), text.as_bytes())?;
            }
        }
        match self.format {
            Format::Terminal => terminal::show(&document)?,
            Format::Markdown => print(&document.markdown())?,
            Format::Html => print(&comparison.html()?)?,
        }
        Ok(comparison.is_safe())
    }
}
