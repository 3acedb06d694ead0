//! What a compiler is: its version, its libgcc, and a digest that changes with any part of it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::language::Language;
use super::program::Program;
use super::store::{Entry, Stamp, digest};
use super::{deadline, loader};

/// Makes gcc and clang print the commands that they would run, without temporary names.
const DRY_RUN: [&str; 6] = ["-###", "-pipe", "-c", "/dev/null", "-o", "dry-run.o"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Identity {
    pub version: String,
    pub libgcc: Option<PathBuf>,
    pub digest: String,
    /// The driver, the programs that it runs, and its shared libraries.
    parts: Vec<Stamp>,
}

impl Identity {
    /// Starts no process if the compiler is known, unchanged and not behind a wrapper.
    pub fn of(compiler: &Program, flags: &[String], language: Language) -> Result<Self> {
        let search = ["PATH", "LD_LIBRARY_PATH"].map(|name| compiler.variable(name));
        let key = (&compiler.path, flags, language, search, compiler.influential_variables());
        let entry = Entry::new("compilers", &key)?;
        if let Some((known, _)) = entry.read::<Self>()
            && known.is_current()
        {
            return Ok(known);
        }

        let driver = Stamp::of(&compiler.path);
        let version = compiler.ask_version()?;
        let ask = |args: &[&str]| {
            let args = flags.iter().map(String::as_str).chain(args.iter().copied());
            // clang prints its working directory.
            let command = compiler.expression(&compiler.path, args).dir("/");
            deadline::run(&compiler.path, &command).map(|finished| finished.text)
        };
        let language = if language == Language::Cxx { "-xc++" } else { "-xc" };
        let commands = ask(&[&[language][..], &DRY_RUN].concat())?;
        let libgcc = PathBuf::from(ask(&["-print-libgcc-file-name"])?.trim());
        let libgcc = (libgcc.is_absolute() && libgcc.is_file()).then_some(libgcc);

        let programs = programs_in(&commands, compiler);
        // A real driver names itself. ccache and its like name the compiler behind them.
        let real_path = compiler.path.canonicalize().ok();
        let is_direct = !compiler.is_script()
            && programs.iter().any(|program| program.canonicalize().ok() == real_path);
        let libraries = programs.iter().flat_map(|program| libraries_of(program, compiler));
        let files = programs.iter().cloned().chain(libraries).chain(libgcc.clone()).unique();
        let parts = [driver].into_iter().chain(files.map(|file| Stamp::of(&file))).collect_vec();
        let digest = digest(&(&version, &commands, &parts));
        let identity = Self { version, libgcc, digest, parts };
        if is_direct {
            entry.write(&identity, &[])?;
        }
        Ok(identity)
    }

    pub fn is_current(&self) -> bool {
        self.parts.iter().all(Stamp::is_current)
    }
}

/// The programs and configuration files that a dry run names.
fn programs_in(commands: &str, compiler: &Program) -> Vec<PathBuf> {
    let search = compiler.variable("PATH");
    let program = |line: &str| {
        let labels = ["COLLECT_GCC=", "Reading specs from ", "Configuration file: "];
        let name = match labels.iter().find_map(|label| line.strip_prefix(label)) {
            Some(name) => name.to_owned(),
            None => shlex::Shlex::new(line.strip_prefix(' ')?).next()?,
        };
        if name.starts_with('/') {
            return Some(name.into());
        }
        which::which_in(name, search.as_ref(), "/").ok()
    };
    commands.lines().filter_map(program).collect()
}

/// Most of clang and of the GNU assembler is in shared libraries.
fn libraries_of(program: &Path, compiler: &Program) -> Vec<PathBuf> {
    let Some(loader) = loader::of(program) else { return vec![] };
    let command = compiler.expression(&loader, [Path::new("--list"), program]);
    let listing = deadline::run(&loader, &command);
    let listing = listing.map(|finished| finished.text).unwrap_or_default();
    let library = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0.into());
    listing.lines().filter_map(library).collect()
}
