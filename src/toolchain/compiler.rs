//! Compiling one source file, through the build cache.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rustix::process::Signal;

use super::deadline::{self, Finished, Hung};
use super::identity::Identity;
use super::inputs::{Inputs, View, parse_depfile};
use super::language::Language;
use super::program::Program;
use super::recipe::{BackEnd, Recipe};
use super::store::Entry;
use super::target::Target;
use crate::kind::{Fault, Kind};
use crate::{paths, tricore};

const MAX_DIAGNOSTIC_LINES: usize = 60;

/// Diagnostics that blame the machine, not the source.
const MACHINE_TROUBLE: [&str; 8] = [
    "No space left on device",
    "Disk quota exceeded",
    "File size limit exceeded",
    "Read-only file system",
    "Cannot allocate memory",
    "Killed signal terminated program",
    "error while loading shared libraries",
    "cannot execute '",
];

/// How gcc and clang say that a header is missing.
const NO_HEADER: [&str; 2] = [": No such file or directory", "' file not found"];
const HEADER_ADVICE: &str = "If that header is of the C or C++ library, --install fetches it.";

/// One toolchain's compiler for one target.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: Program,
    name: String,
    recipe: Recipe,
    lender: Option<Box<Compiler>>,
    cxx: Option<Box<Compiler>>,
    /// They put the headers of the C library last in the search, so a compiler's own come first.
    header_flags: Vec<String>,
    lacks_headers: bool,
    identity: Arc<OnceLock<Identity>>,
}

struct Built {
    bytes: Vec<u8>,
    /// `None` if they are not all known.
    inputs: Option<Inputs>,
    /// Whether none of them changed while the compiler ran.
    undisturbed: bool,
}

impl Compiler {
    pub(super) fn new(
        name: &str,
        recipe: &Recipe,
        program: Program,
        lender: Option<Self>,
        cxx: Option<Self>,
    ) -> Result<Self> {
        let found: Vec<_> = recipe.headers.iter().map(|it| it.find()).collect::<Result<_>>()?;
        let folders = found.iter().flatten().flatten();
        Ok(Self {
            program,
            name: name.into(),
            recipe: recipe.clone(),
            lender: lender.map(Box::new),
            cxx: cxx.map(Box::new),
            header_flags: folders.map(|folder| format!("-idirafter{}", folder.display())).collect(),
            lacks_headers: found.contains(&None),
            identity: Arc::default(),
        })
    }

    /// The toolchain's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What builds the code, for reports.
    pub fn description(&self) -> &str {
        &self.recipe.description
    }

    /// The first line of `--version`.
    pub fn version(&self) -> Result<String> {
        Ok(self.identity()?.version.clone())
    }

    /// What to pass to [`Self::compile`] for code under test: a suite's `base` flags or else our
    /// default and base flags, and then `more`.
    pub fn flags(&self, base: Option<&[String]>, more: &[String]) -> Vec<String> {
        match base {
            Some(base) => [base, more].concat(),
            None => self.default_flags(&[&self.recipe.base_flags, more].concat()),
        }
    }

    /// Our default flags without our base flags, and `then` others.
    pub fn default_flags(&self, then: &[String]) -> Vec<String> {
        followed_by(&self.recipe.default_flags, then)
    }

    /// What to pass to [`Self::compile`] where nothing is added or replaced.
    #[cfg(test)]
    pub fn base_flags(&self) -> Vec<String> {
        self.flags(None, &[])
    }

    /// The flags that select the CPU and the ABI. Every compile starts with them.
    pub fn target_flags(&self) -> &[String] {
        &self.recipe.target_flags
    }

    /// The archive of support routines that matches the target's flags.
    pub fn libgcc(&self) -> Result<Option<PathBuf>> {
        match (&self.lender, self.recipe.back_end) {
            (_, Some(_)) => Ok(None),
            (Some(lender), _) => lender.libgcc(),
            (None, None) => Ok(self.identity()?.libgcc.clone()),
        }
    }

    /// Turns a C, C++ or assembly file into an ELF object. The inner error says that the compiler
    /// refused, crashed or hung; the outer one, that it had no fair chance.
    pub fn compile(&self, source: &Path, flags: &[String]) -> Result<Result<Vec<u8>, Fault>> {
        self.compile_in(&View::default(), source, flags)
    }

    /// The same for many files at once, each with its flags.
    pub fn compile_all(&self, jobs: &[(&Path, &[String])]) -> Result<Vec<Result<Vec<u8>, Fault>>> {
        let view = View::default();
        jobs.par_iter().map(|(source, flags)| self.compile_in(&view, source, flags)).collect()
    }

    fn compile_in(
        &self,
        view: &View,
        source: &Path,
        flags: &[String],
    ) -> Result<Result<Vec<u8>, Fault>> {
        let language = Language::of(source, flags).with_context(|| {
            format!(
                "cannot compile {}: the name must end in {}",
                source.display(),
                Language::ENDINGS
            )
        })?;
        if let (Language::Cxx, Some(cxx)) = (language, &self.cxx) {
            return cxx.compile_in(view, source, flags);
        }
        let is_c = language != Language::Assembly;
        let source = &std::path::absolute(source)?;
        let stage: &[&str] = match self.recipe.back_end {
            None => &["-c", "-pipe"],
            Some(BackEnd::Tricore) if is_c => &["-S", "-emit-llvm"],
            Some(BackEnd::Tricore) => &["-E", "-P", "-x", "assembler-with-cpp"],
        };
        let args = followed_by(self.target_flags(), flags).into_iter();
        let mut args: Vec<_> = args.filter_map(|flag| language.adapt(flag)).collect();
        args.extend(self.header_flags.iter().cloned());
        args.extend(stage.iter().map(|&flag| flag.to_owned()));
        let output = self.cached(source, &args, view)?;
        Ok(match self.recipe.back_end {
            None => output,
            Some(BackEnd::Tricore) => output.and_then(|text| finish_tricore(source, is_c, &text)),
        })
    }

    /// Compiles a file of runners/, which needs the default flags whatever a suite says.
    pub fn compile_own(&self, target: &Target, name: &str, flags: &[String]) -> Result<Vec<u8>> {
        let strict = ["-O2", "-ffreestanding", "-Wall", "-Wextra", "-Werror"].map(String::from);
        let flags = [&strict[..], &target.agent_flags, flags].concat();
        let source = paths::data()?.join("runners").join(name);
        Ok(self.compile(&source, &self.default_flags(&flags))??)
    }

    fn identity(&self) -> Result<&Identity> {
        if let Some(identity) = self.identity.get() {
            return Ok(identity);
        }
        let identity = Identity::of(&self.program, self.target_flags(), self.recipe.language)?;
        Ok(self.identity.get_or_init(|| identity))
    }

    fn cached(
        &self,
        source: &Path,
        args: &[String],
        view: &View,
    ) -> Result<Result<Vec<u8>, Fault>> {
        let text = std::fs::read(source);
        let text =
            blake3::hash(&text.with_context(|| format!("cannot read {}", source.display()))?);
        let variables = self.program.influential_variables();
        let entry =
            Entry::new("objects", &(&self.identity()?.digest, args, variables, source, text))?;
        let lookup = || entry.read::<Inputs>().filter(|(inputs, _)| inputs.are_current(view));
        if let Some((_, bytes)) = lookup() {
            return Ok(Ok(bytes));
        }
        let _lock = entry.lock()?;
        if let Some((_, bytes)) = lookup() {
            return Ok(Ok(bytes));
        }
        let mut built = self.run(source, args)?;
        if built.as_ref().is_ok_and(|built| !built.undisturbed) {
            built = self.run(source, args)?;
        }
        if let Ok(Built { bytes, inputs: Some(inputs), undisturbed: true }) = &built
            && self.identity()?.is_current()
        {
            entry.write(inputs, bytes)?;
        }
        Ok(built.map(|built| built.bytes))
    }

    fn run(&self, source: &Path, args: &[String]) -> Result<Result<Built, Fault>> {
        let cache = paths::cache()?;
        let scratch = tempfile::Builder::new().prefix("scratch-").tempdir_in(cache.join("objects"));
        let scratch = scratch.with_context(|| format!("cannot write in {}", cache.display()))?;
        let started = scratch.path().metadata()?;
        let [object, depfile] = ["out.o", "out.d"].map(|name| scratch.path().join(name));

        let own = ["-MD", "-MT", "out", "-MF"].map(Path::new);
        let own = own.into_iter().chain([&depfile, source, Path::new("-o"), &object]);
        let command =
            self.program.expression(&self.program.path, args.iter().map(Path::new).chain(own));
        // A crashing clang leaves its reproducer there.
        let command = command.env("TMPDIR", scratch.path());
        let output = match deadline::run(&self.program.path, &command) {
            Err(error) if error.is::<Hung>() => {
                let message = format!("{}: {error}", source.display());
                return Ok(Err(Fault::new(Kind::Compile, message)));
            }
            output => output?,
        };
        if !output.status.success() {
            return self.refusal(source, &output).map(Err);
        }
        let bytes = std::fs::read(&object).with_context(|| {
            let (program, source) = (self.program.path.display(), source.display());
            format!("{program} wrote no object for {source}; check the flags: {}", args.join(" "))
        })?;

        let files = match std::fs::read(&depfile) {
            Ok(text) => parse_depfile(&text),
            Err(_) if source.extension().is_some_and(|plain| plain == "s") => vec![source.into()],
            Err(_) => Vec::new(),
        };
        // A wrapper may have compiled another file in its place.
        let is_complete = files.iter().any(|file| file == source);
        let inputs = is_complete.then(|| Inputs::record(files, args)).flatten();
        let undisturbed = inputs.as_ref().is_none_or(|inputs| inputs.predate(&started));
        Ok(Ok(Built { bytes, inputs, undisturbed }))
    }

    fn refusal(&self, source: &Path, output: &Finished) -> Result<Fault> {
        let mut lines: Vec<_> = output.text.lines().collect();
        // Indented lines quote the source.
        let blames_machine = lines
            .iter()
            .filter(|line| !line.starts_with(' '))
            .any(|line| MACHINE_TROUBLE.iter().any(|trouble| line.contains(trouble)));
        let stops = [Signal::KILL, Signal::INT, Signal::TERM, Signal::HUP, Signal::XFSZ];
        let was_stopped = stops.iter().any(|stop| output.status.signal() == Some(stop.as_raw()));
        if lines.len() > MAX_DIAGNOSTIC_LINES {
            // Warnings must not crowd the error out.
            let first_error = lines.iter().position(|line| line.contains("error"));
            lines.drain(..first_error.unwrap_or(0).min(lines.len() - MAX_DIAGNOSTIC_LINES));
            lines.truncate(MAX_DIAGNOSTIC_LINES);
            lines.push("(more diagnostics are left out)");
        }
        if self.lacks_headers && NO_HEADER.iter().any(|sign| output.text.contains(sign)) {
            lines.push(HEADER_ADVICE);
        }
        let program = self.program.path.file_name().unwrap_or_default().display();
        let (source, status, lines) = (source.display(), output.status, lines.join("\n"));
        let message = format!("{program} failed on {source} ({status})\n{lines}");
        ensure!(!blames_machine && !was_stopped, message);
        Ok(Fault::new(Kind::Compile, message.trim_end()))
    }
}

/// In clang, `-O` undoes an earlier `-fno-vectorize`, so such flags of ours are repeated after it.
fn followed_by(ours: &[String], flags: &[String]) -> Vec<String> {
    let Some(level) = flags.iter().rposition(|flag| flag.starts_with("-O")) else {
        return [ours, flags].concat();
    };
    let undone = ours.iter().filter(|flag| flag.ends_with("-vectorize"));
    let (before, after) = flags.split_at(level + 1);
    ours.iter().chain(before).chain(undone).chain(after).cloned().collect()
}

/// Runs outside the cache, whose keys do not cover our own code.
fn finish_tricore(source: &Path, is_c: bool, text: &[u8]) -> Result<Vec<u8>, Fault> {
    let text = String::from_utf8_lossy(text);
    let object = if is_c { tricore::translate(&text) } else { tricore::assemble(&text) };
    object.map_err(|error| Fault::new(Kind::Compile, format!("{}: {error}", source.display())))
}
