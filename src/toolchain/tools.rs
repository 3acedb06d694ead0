//! Gets the programs that a run needs: from `PATH`, from the cache, or by installing them.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::apt;
use super::catalog::Pair;
use super::compiler::Compiler;
use super::install::Installer;
use super::program::{Program, Wanted};
use super::recipe::Recipe;
use super::target::Target;

/// All that is needed to build and run code for one pair.
#[derive(Clone)]
pub struct Toolset {
    pub target: Arc<Target>,
    pub compiler: Compiler,
    pub emulator: Program,
}

#[derive(Clone, Copy)]
pub struct Tools {
    install: bool,
}

/// Programs that were not found. It prints their names and what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Missing {
    programs: Vec<Wanted>,
    tried_to_install: bool,
}

impl Tools {
    /// Nothing is downloaded unless `install` is set.
    pub fn new(install: bool) -> Self {
        Self { install }
    }

    /// A toolset for each pair, in order. All that is missing is installed in one go.
    pub fn provide(&self, pairs: &[Pair]) -> Result<Vec<Result<Toolset, Missing>>> {
        self.install_absent(&pairs.iter().flat_map(needs).unique().collect_vec())?;
        pairs.iter().map(|pair| self.toolset(pair)).collect()
    }

    /// The same for code that is only built.
    pub fn compilers(&self, pairs: &[Pair]) -> Result<Vec<Result<Compiler, Missing>>> {
        self.install_absent(&pairs.iter().flat_map(needs_to_build).unique().collect_vec())?;
        let find = |pair: &Pair| {
            Ok(match compiler(&pair.toolchain.name, pair.recipe())? {
                Some(compiler) => Ok(compiler),
                None => Err(self.missing(absent(needs_to_build(pair))?)),
            })
        };
        pairs.iter().map(find).collect()
    }

    /// Any other program, and the Debian package that holds it.
    pub fn program(&self, name: &str, package: &str) -> Result<Program> {
        let wanted = Wanted::new(name.into(), Some(package.into()));
        self.install_absent(&[&wanted])?;
        Ok(wanted.find()?.ok_or_else(|| self.missing(vec![wanted]))?)
    }

    fn toolset(&self, pair: &Pair) -> Result<Result<Toolset, Missing>> {
        let compiler = compiler(&pair.toolchain.name, pair.recipe())?;
        Ok(match (compiler, pair.target.runner.program.find()?) {
            (Some(compiler), Some(emulator)) => {
                Ok(Toolset { target: pair.target.clone(), compiler, emulator })
            }
            _ => Err(self.missing(absent(needs(pair))?)),
        })
    }

    fn missing(&self, programs: Vec<Wanted>) -> Missing {
        Missing { programs, tried_to_install: self.install }
    }

    fn install_absent(&self, wanted: &[&Wanted]) -> Result<()> {
        if !self.install {
            return Ok(());
        }
        let installable = absent(wanted.iter().copied().filter(|wanted| wanted.package.is_some()))?;
        if installable.is_empty() || !has_apt() {
            return Ok(());
        }
        for release in installable.iter().map(|wanted| &wanted.release).unique() {
            let installer = Installer::lock(release.as_deref())?;
            // Whoever held the lock may have installed them.
            let programs = absent(installable.iter().filter(|wanted| wanted.release == *release))?;
            let packages = programs.iter().filter_map(|wanted| wanted.package.clone());
            let packages = packages.unique().collect_vec();
            if !packages.is_empty() {
                let context = || format!("cannot install {}", names(&programs));
                installer.install(&packages).with_context(context)?;
            }
        }
        Ok(())
    }
}

fn needs_to_build(pair: &Pair) -> impl Iterator<Item = &Wanted> {
    let recipe = pair.recipe();
    [&recipe.program].into_iter().chain(recipe.lender.as_ref().map(|lender| &lender.program))
}

fn needs(pair: &Pair) -> impl Iterator<Item = &Wanted> {
    needs_to_build(pair).chain([&pair.target.runner.program])
}

fn absent<'a>(wanted: impl Iterator<Item = &'a Wanted>) -> Result<Vec<Wanted>> {
    let mut absent = Vec::new();
    for wanted in wanted {
        if wanted.find()?.is_none() {
            absent.push(wanted.clone());
        }
    }
    Ok(absent)
}

fn compiler(name: &str, recipe: &Recipe) -> Result<Option<Compiler>> {
    let lender = recipe.lender.as_ref().map(|lender| compiler(name, lender)).transpose()?;
    Ok(match (recipe.program.find()?, lender) {
        (None, _) | (_, Some(None)) => None,
        (Some(program), lender) => Some(Compiler::new(name, recipe, program, lender.flatten())),
    })
}

fn has_apt() -> bool {
    apt::PROGRAMS.iter().all(|program| which::which(program).is_ok())
}

fn names<'a>(programs: impl IntoIterator<Item = &'a Wanted>) -> String {
    let name = |wanted: &Wanted| match &wanted.release {
        Some(release) => format!("{} from {release}", wanted.name),
        None => wanted.name.clone(),
    };
    programs.into_iter().map(name).join(", ")
}

impl Missing {
    /// One error for all that several pairs lack.
    pub fn among<T>(found: &[Result<T, Self>]) -> Option<Self> {
        found.iter().filter_map(|tools| tools.as_ref().err()).cloned().reduce(|joined, next| Self {
            programs: joined.programs.into_iter().chain(next.programs).unique().collect(),
            ..next
        })
    }

    fn advice(&self, wanted: &Wanted) -> &'static str {
        if wanted.name.contains('/') {
            "no executable file is there; correct the path"
        } else if wanted.package.is_none() {
            "no package has it; put it on PATH, or give its path in a --config file"
        } else if !has_apt() {
            "--install needs apt, which this machine lacks; install by other means, onto PATH"
        } else if self.tried_to_install {
            "apt could not supply it; put it on PATH, or give its path in a --config file"
        } else {
            "to fetch without root, repeat the command with --install (`stencilcheck run \
             --install`), or run `STENCILCHECK_INSTALL=1 cargo test`"
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = |advice| {
            let programs = self.programs.iter().filter(|wanted| self.advice(wanted) == advice);
            format!("missing {}: {advice}", names(programs))
        };
        let advice = self.programs.iter().map(|wanted| self.advice(wanted)).unique();
        formatter.write_str(&advice.map(line).join("\n"))
    }
}
