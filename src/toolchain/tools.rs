//! Gets the programs that a run needs: from `PATH`, from the cache, or by installing them.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::apt;
use super::catalog::Pair;
use super::compiler::Compiler;
use super::headers::Headers;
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
        self.install_absent(&pairs.iter().flat_map(needs).unique().collect_vec(), &headers(pairs))?;
        pairs.iter().map(|pair| self.toolset(pair)).collect()
    }

    /// The same for code that is only built.
    pub fn compilers(&self, pairs: &[Pair]) -> Result<Vec<Result<Compiler, Missing>>> {
        let programs = pairs.iter().flat_map(needs_to_build).unique().collect_vec();
        self.install_absent(&programs, &headers(pairs))?;
        let find = |pair: &Pair| {
            Ok(match compiler(pair, pair.recipe())? {
                Some(compiler) => Ok(compiler),
                None => Err(self.missing(absent(needs_to_build(pair))?)),
            })
        };
        pairs.iter().map(find).collect()
    }

    /// Any other program, and the Debian package that holds it.
    pub fn program(&self, name: &str, package: &str) -> Result<Program> {
        let wanted = Wanted::new(name.into(), Some(package.into()));
        self.install_absent(&[&wanted], &[])?;
        Ok(wanted.find()?.ok_or_else(|| self.missing(vec![wanted]))?)
    }

    fn toolset(&self, pair: &Pair) -> Result<Result<Toolset, Missing>> {
        let compiler = compiler(pair, pair.recipe())?;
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

    fn install_absent(&self, programs: &[&Wanted], headers: &[&Headers]) -> Result<()> {
        if !self.install || !has_apt() {
            return Ok(());
        }
        let releases =
            programs.iter().map(|it| &it.release).chain(headers.iter().map(|it| &it.release));
        for release in releases.map(Option::as_deref).unique() {
            let lacking = || {
                let programs =
                    programs.iter().copied().filter(|it| it.release.as_deref() == release);
                let programs = absent(programs.filter(|it| it.package.is_some()))?;
                let mut packages = vec![];
                for headers in headers.iter().filter(|it| it.release.as_deref() == release) {
                    if headers.find()?.is_none() {
                        packages.extend(headers.packages.iter().cloned());
                    }
                }
                anyhow::Ok((programs.len() + packages.len() > 0).then_some((programs, packages)))
            };
            if lacking()?.is_none() {
                continue;
            }
            let installer = Installer::lock(release)?;
            // Whoever held the lock may have installed them.
            let Some((programs, headers)) = lacking()? else { continue };
            let packages =
                programs.iter().filter_map(|it| it.package.clone()).unique().collect_vec();
            installer.install(&packages, &headers).with_context(|| {
                format!("cannot install {}", packages.iter().chain(&headers).join(", "))
            })?;
        }
        Ok(())
    }
}

/// The recipes that a recipe builds on: its lender's, and that for C++ if the pair needs it.
fn helpers<'a>(pair: &Pair, recipe: &'a Recipe) -> [Option<&'a Recipe>; 2] {
    [recipe.lender.as_deref(), recipe.cxx.as_deref().filter(|_| pair.builds_cxx)]
}

fn recipes(pair: &Pair) -> impl Iterator<Item = &Recipe> {
    [pair.recipe()].into_iter().chain(helpers(pair, pair.recipe()).into_iter().flatten())
}

fn headers(pairs: &[Pair]) -> Vec<&Headers> {
    pairs.iter().flat_map(recipes).flat_map(|recipe| &recipe.headers).unique().collect()
}

fn needs_to_build(pair: &Pair) -> impl Iterator<Item = &Wanted> {
    recipes(pair).map(|recipe| &recipe.program).unique()
}

fn needs(pair: &Pair) -> impl Iterator<Item = &Wanted> {
    needs_to_build(pair).chain([&pair.target.runner.program])
}

fn absent<'a>(wanted: impl Iterator<Item = &'a Wanted>) -> Result<Vec<Wanted>> {
    let mut absent = Vec::new();
    for wanted in wanted {
        if wanted.is_lacking()? {
            absent.push(wanted.clone());
        }
    }
    Ok(absent)
}

fn compiler(pair: &Pair, recipe: &Recipe) -> Result<Option<Compiler>> {
    let [lender, cxx] = helpers(pair, recipe).map(|it| it.map(|it| compiler(pair, it)).transpose());
    Ok(match (recipe.program.find()?, lender?, cxx?) {
        (None, ..) | (_, Some(None), _) | (.., Some(None)) => None,
        (Some(program), lender, cxx) => {
            let name = &pair.toolchain.name;
            Some(Compiler::new(name, recipe, program, lender.flatten(), cxx.flatten())?)
        }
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
            "apt could not supply it, as it has no such package for this machine or cannot reach its \
             sources; choose another --toolchain or --emulator, or give a path of your own in a \
             --config file"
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
