//! Which code is under test, and its files for one target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::case::Suite;
use crate::paths;

const SOURCE_ENDINGS: [&str; 3] = ["c", "S", "s"];
const OTHER_CODE_ENDINGS: [&str; 8] = ["cc", "cpp", "cxx", "c++", "asm", "sx", "i", "ll"];

/// What the user puts in place of the suite's own code, or adds to it.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Code under test")]
pub struct Code {
    /// A C or assembly file, or a folder of them, in place of the suite's code
    ///
    /// In this path, and in those of --object and --library, {target} stands for the target's name.
    #[arg(long = "source", value_name = "PATH")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<PathBuf>,
    /// A prebuilt ELF object, in place of the suite's code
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
    pub sources: Vec<PathBuf>,
    pub objects: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

impl Code {
    pub fn replaces_suite(&self) -> bool {
        !self.sources.is_empty() || !self.objects.is_empty()
    }

    /// Whether this is the built-in code as it comes, given the `--suite` option.
    pub fn is_built_in(&self, suite: Option<&Path>) -> bool {
        suite.is_none() && !self.replaces_suite() && self.cflags.is_empty()
    }

    /// Takes what it leaves open from `other`. Sources and objects go together.
    pub fn or(self, other: Self) -> Self {
        let Self { sources, objects, .. } =
            if self.replaces_suite() { &self } else { &other }.clone();
        let libraries = if self.libraries.is_empty() { other.libraries } else { self.libraries };
        let cflags = if self.cflags.is_empty() { other.cflags } else { self.cflags };
        Self { sources, objects, libraries, cflags }
    }

    pub fn is_prebuilt(&self, suite: &Suite) -> bool {
        if self.replaces_suite() { &self.sources } else { &suite.sources }.is_empty()
    }

    pub fn files(&self, suite: &Suite, target: &str) -> Result<Files> {
        let (sources, objects) = match self.replaces_suite() {
            true => (&self.sources, &self.objects),
            false => (&suite.sources, &suite.objects),
        };
        ensure!(
            !sources.is_empty() || !objects.is_empty(),
            "no code to test: list `sources` in {}, or give --source or --object",
            suite.root.join("suite.yaml").display()
        );
        let existing = |paths: &[PathBuf]| -> Result<Vec<PathBuf>> {
            paths.iter().map(|path| for_target(path, target)).collect()
        };
        let sources = existing(sources)?.into_iter().map(|path| source_files(&path));
        Ok(Files {
            sources: distinct(sources.flatten_ok().try_collect()?),
            objects: distinct(existing(objects)?),
            libraries: existing(&[&self.libraries[..], &suite.libraries].concat())?,
        })
    }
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

fn source_files(path: &Path) -> Result<Vec<PathBuf>> {
    let ends_in = |file: &Path, endings: &[&str]| {
        file.extension().is_some_and(|it| endings.iter().any(|known| it == *known))
    };
    let all = if path.is_dir() { paths::files_in(path)? } else { vec![path.into()] };
    let (files, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| ends_in(it, &SOURCE_ENDINGS));
    for other in others {
        ensure!(
            !ends_in(&other, &["C"]),
            "compilers take {} for C++; if it is C, end its name in .c",
            other.display()
        );
        ensure!(
            path.is_dir(),
            "{} is no .c, .S or .s file; give an object with --object, an archive with --library",
            path.display()
        );
        if ends_in(Path::new(&other.as_os_str().to_ascii_lowercase()), &OTHER_CODE_ENDINGS) {
            paths::warn_left_out(&other, "it is no .c, .S or .s file");
        }
    }
    ensure!(!files.is_empty(), "{} holds no .c, .S or .s file", path.display());
    Ok(files)
}

/// A file that is named twice, or also through its folder, counts once.
fn distinct(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().unique_by(|path| path.canonicalize().unwrap_or(path.clone())).collect()
}
