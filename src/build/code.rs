//! Which code is under test, and its files for one target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::commands;
use crate::case::Suite;
use crate::paths;
use crate::toolchain::{Compiler, Language, Pair};

const OTHER_CODE_ENDINGS: [&str; 8] = ["cc", "cpp", "cxx", "asm", "sx", "i", "ii", "ll"];
/// A section is only taken whole, so without these a function would need all that its file does.
const SECTION_FLAGS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];

/// What the user puts in place of the suite's own code, or adds to it.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Code under test")]
pub struct Code {
    /// A C, C++ or assembly file, or a folder of them, in place of the suite's code
    ///
    /// In this path, and in those of the options below, {target} stands for the target's name.
    #[arg(long = "source", value_name = "PATH")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<PathBuf>,
    /// A compile_commands.json, whose sources are built with their own flags
    #[arg(long, value_name = "FILE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_commands: Option<PathBuf>,
    /// Leave out the sources whose path ends like this, such as 'tests/*'
    #[arg(long = "exclude", value_name = "GLOB")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excludes: Vec<String>,
    /// A prebuilt ELF object or an archive of them, in place of the suite's code
    #[arg(long = "object", value_name = "PATH")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<PathBuf>,
    /// An object or archive, used only for symbols that are still undefined
    #[arg(long = "library", value_name = "PATH")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<PathBuf>,
    /// A compiler flag for the code under test
    #[arg(long = "cflag", value_name = "FLAG", allow_hyphen_values = true)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cflags: Vec<String>,
}

/// The files of one target.
pub struct Files {
    pub sources: Vec<Source>,
    pub objects: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

pub struct Source {
    pub path: PathBuf,
    /// Those of its compile command, which take the place of the toolchain's base flags.
    pub flags: Option<Vec<String>>,
}

/// A source with all that is passed to its compiler.
#[derive(Clone)]
pub struct Job {
    pub path: PathBuf,
    pub flags: Vec<String>,
    /// Whether it comes from the compile commands, which may cover several programs.
    pub is_commanded: bool,
}

impl Code {
    pub fn replaces_suite(&self) -> bool {
        self.tested().next().is_some()
    }

    /// The paths that take the place of the suite's.
    pub fn tested(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().chain(&self.compile_commands).chain(&self.objects)
    }

    /// Whether this is the built-in code as it comes, given the `--suite` option.
    pub fn is_built_in(&self, suite: Option<&Path>) -> bool {
        suite.is_none() && !self.replaces_suite() && self.cflags.is_empty()
    }

    /// Takes what it leaves open from `other`. The paths of the tested code go together.
    pub fn or(self, other: Self) -> Self {
        fn or<T>(own: Vec<T>, other: Vec<T>) -> Vec<T> {
            if own.is_empty() { other } else { own }
        }
        let tested = if self.replaces_suite() { &self } else { &other }.clone();
        Self {
            excludes: or(self.excludes, tested.excludes),
            libraries: or(self.libraries, other.libraries),
            cflags: or(self.cflags, other.cflags),
            ..tested
        }
    }

    /// The same code, where its relative paths start at `folder`.
    pub fn anchored(mut self, folder: &Path) -> Self {
        let lists = [&mut self.sources, &mut self.objects, &mut self.libraries];
        let all = lists.into_iter().flatten().chain(&mut self.compile_commands);
        all.for_each(|path| *path = folder.join(&path));
        Self { cflags: paths::anchored(&self.cflags, folder), ..self }
    }

    pub fn is_prebuilt(&self, suite: &Suite) -> bool {
        let code = self.with(suite);
        code.sources.is_empty() && code.compile_commands.is_none()
    }

    /// What is wrong with the files is said when they are built.
    pub fn has_cxx(&self, suite: &Suite, pair: &Pair) -> bool {
        let asked = suite.flags(&pair.target.name, &pair.toolchain.name);
        let common = [asked.base.unwrap_or_default(), asked.extra, self.cflags.clone()].concat();
        let is_cxx = |Source { path, flags }: &Source| {
            let flags = [flags.as_deref().unwrap_or_default(), &common].concat();
            Language::of(path, &flags) == Some(Language::Cxx)
        };
        self.files(suite, &pair.target.name).is_ok_and(|files| files.sources.iter().any(is_cxx))
    }

    pub fn files(&self, suite: &Suite, target: &str) -> Result<Files> {
        let code = self.with(suite);
        ensure!(
            code.replaces_suite(),
            "no code to test: list `sources` in {}, or give --source or --object",
            suite.root.join("suite.yaml").display()
        );
        let existing = |paths: &[PathBuf]| -> Result<Vec<PathBuf>> {
            paths.iter().map(|path| for_target(path, target)).collect()
        };
        let excluded = endings(&code.excludes).context("in --exclude")?;
        let is_wanted = |path: &Path| !excluded.is_match(path);
        let mut sources = match &code.compile_commands {
            Some(path) => commands::read(&for_target(path, target)?, is_wanted)?,
            None => vec![],
        };
        let commanded: FxHashSet<_> = sources.iter().map(|it| real(&it.path)).collect();
        for path in existing(&code.sources)? {
            let files = source_files(&path, is_wanted)?.into_iter();
            let files = files.filter(|path| !commanded.contains(&real(path)));
            sources.extend(files.map(|path| Source { path, flags: None }));
        }
        Ok(Files {
            sources: sources
                .into_iter()
                .unique_by(|it| (real(&it.path), it.flags.clone()))
                .collect(),
            objects: existing(&code.objects)?.into_iter().unique_by(|path| real(path)).collect(),
            libraries: existing(&code.libraries)?,
        })
    }

    /// How each of `sources` is compiled.
    pub fn jobs(
        &self,
        sources: Vec<Source>,
        suite: &Suite,
        target: &str,
        compiler: &Compiler,
    ) -> Vec<Job> {
        let asked = suite.flags(target, compiler.name());
        let strict = if self.replaces_suite() { &[][..] } else { &suite.strict_flags };
        let more = [strict, &asked.extra, &self.cflags].concat();
        let job = |Source { path, flags: own }| {
            let is_commanded = own.is_some();
            let own = own.map(|own| [&SECTION_FLAGS.map(String::from)[..], &own, &more].concat());
            let flags = match (own, asked.base.as_deref()) {
                (Some(own), None) => compiler.default_flags(&own),
                (own, base) => compiler.flags(base, own.as_ref().unwrap_or(&more)),
            };
            Job { path, flags, is_commanded }
        };
        sources.into_iter().map(job).collect()
    }

    /// Together with what the suite says.
    fn with(&self, suite: &Suite) -> Self {
        let mut code = self.clone();
        if !self.replaces_suite() {
            code.sources = suite.sources.clone();
            code.compile_commands = suite.compile_commands.clone();
            code.objects = suite.objects.clone();
            code.excludes.extend(suite.exclude.iter().cloned());
        }
        code.libraries.extend(suite.libraries.iter().cloned());
        code
    }
}

/// Matches the paths that end in one of these globs, and all that lies in such a folder.
fn endings(globs: &[String]) -> Result<GlobSet> {
    let globs = globs.iter().map(|glob| glob.trim_start_matches("./").trim_matches('/'));
    let globs = globs.flat_map(|glob| [format!("**/{glob}"), format!("**/{glob}/**")]);
    Ok(GlobSet::new(globs.map(|glob| Glob::new(&glob)).collect::<Result<Vec<_>, _>>()?)?)
}

fn for_target(pattern: &Path, target: &str) -> Result<PathBuf> {
    // A saved input names it, in text.
    let text = pattern.to_str().with_context(|| format!("{pattern:?} is not UTF-8; rename it"))?;
    let path = PathBuf::from(text.replace("{target}", target));
    let advice = match path == pattern {
        true => "correct the path".into(),
        false => format!("supply it, or name targets other than {target} with --target"),
    };
    let exists = path.try_exists().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(exists, "{} does not exist; {advice}", path.display());
    Ok(path)
}

fn source_files(path: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let ends_in = |file: &Path, endings: &[&str]| {
        file.extension().is_some_and(|it| endings.iter().any(|known| it == *known))
    };
    let all = if path.is_dir() { paths::files_in(path)? } else { vec![path.into()] };
    let (files, others): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|it| is_wanted(it)).partition(|it| Language::of(it, &[]).is_some());
    let endings = Language::ENDINGS;
    for other in others {
        ensure!(
            !ends_in(&other, &["C"]),
            "compilers take {} for C++; end its name in .c or in .cpp",
            other.display()
        );
        ensure!(
            path.is_dir(),
            "{} is no {endings} file; give an object or an archive with --object",
            path.display()
        );
        if ends_in(Path::new(&other.as_os_str().to_ascii_lowercase()), &OTHER_CODE_ENDINGS) {
            paths::warn_left_out(&other, &format!("it is no {endings} file"));
        }
    }
    ensure!(!files.is_empty(), "{} holds no {endings} file to test", path.display());
    Ok(files)
}

/// A file that is named twice, or also through its folder, counts once.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.into())
}
