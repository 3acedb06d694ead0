//! Finding a program, and running it where it was found.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::deadline::{self, Finished};
use super::file::EmulatorEntry;
use super::store::{Entry, Stamp};
use super::{install, native};

/// The variables that change which programs a compiler runs, or what they read.
const INFLUENTIAL_VARIABLES: [&str; 7] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "CCC_OVERRIDE_OPTIONS",
    "SOURCE_DATE_EPOCH",
];

/// A program that is needed, and where it can come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// A name, or a path if it has a slash.
    pub name: String,
    pub package: Option<String>,
    /// The Debian release that has the package, where the machine's own sources do not.
    pub release: Option<String>,
    /// Whether a program of this name on `PATH` may be of another version.
    ignores_path: bool,
    /// Whether one on `PATH` that loads no plugins gives way to an installed one.
    wants_plugins: bool,
    is_native: bool,
}

impl Wanted {
    pub fn new(name: String, package: Option<String>) -> Self {
        let package = package.filter(|package| !package.is_empty() && !name.contains('/'));
        let (release, ignores_path, wants_plugins, is_native) = Default::default();
        Self { name, package, release, ignores_path, wants_plugins, is_native }
    }

    /// A program that stands for the host's own CPU.
    pub fn native(path: &str) -> Self {
        Self { is_native: true, ..Self::new(path.into(), None) }
    }

    /// The same, where its name states the version that this release has.
    pub fn of_release(self, release: Option<&String>) -> Self {
        let release = self.package.as_ref().and_then(|package| install::foreign(release, package));
        Self { release, ..self }
    }

    /// The same, for an emulator that is sure to load plugins only in this release.
    pub fn with_plugins_from(self, release: Option<&String>) -> Self {
        let wants_plugins = release.is_some() && self.package.is_some();
        Self { wants_plugins, ..self.of_release(release.filter(|_| install::is_on_debian())) }
    }

    /// The program of the same name in another set of emulators.
    pub fn taken_from(&self, emulator: &EmulatorEntry) -> Self {
        let name = self.name.rsplit('/').next().unwrap_or(&self.name);
        let path = emulator.folder.clone().unwrap_or_default().join(name);
        let wanted = Self::new(path.to_string_lossy().into_owned(), self.package.clone());
        Self {
            release: emulator.release.clone(),
            ignores_path: emulator.release.is_some(),
            ..wanted
        }
    }

    /// Whether it is neither on `PATH` nor installable. A path that leads nowhere does not count:
    /// that is a mistake to report.
    pub fn is_unobtainable(&self) -> bool {
        self.package.is_none() && !self.name.contains('/') && which::which(&self.name).is_err()
    }

    pub fn find(&self) -> Result<Option<Program>> {
        Ok(match self.on_path()? {
            Some(program) if self.is_met_by(&program) => Some(program),
            on_path => self.installed()?.or(on_path),
        })
    }

    /// Whether installing it would give what is not there yet.
    pub fn is_lacking(&self) -> Result<bool> {
        Ok(!self.on_path()?.is_some_and(|it| self.is_met_by(&it)) && self.installed()?.is_none())
    }

    /// A broken program is not passed over, but reported when it is used.
    fn is_met_by(&self, program: &Program) -> bool {
        !self.wants_plugins || program.loads_plugins().unwrap_or(true)
    }

    fn on_path(&self) -> Result<Option<Program>> {
        let path = which::which(&self.name).ok().filter(|_| !self.ignores_path);
        path.map(|path| Ok(self.at(std::path::absolute(path)?, Vec::new()))).transpose()
    }

    fn installed(&self) -> Result<Option<Program>> {
        if self.name.contains('/') {
            return Ok(None);
        }
        let path = |prefix: &Path| prefix.join("usr/bin").join(&self.name);
        let prefix = install::prefix_with(self.release.as_deref(), |it| path(it).is_file())?;
        prefix.map(|it| Ok(self.at(path(&it), relocation(&it)?))).transpose()
    }

    fn at(&self, path: PathBuf, environment: Vec<(&'static str, OsString)>) -> Program {
        Program { path, environment, is_native: self.is_native }
    }
}

/// The environment in which the programs of an unpacked prefix find their parts.
fn relocation(prefix: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let multiarch = format!("{}-linux-gnu", std::env::consts::ARCH);
    let libraries = prefix.join("usr/lib").join(&multiarch);
    let library_path =
        [libraries.clone(), prefix.join("lib").join(multiarch), prefix.join("usr/lib")];
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = [prefix.join("usr/bin")].into_iter().chain(std::env::split_paths(&inherited));
    let advice = "the cache's path cannot hold a colon; set STENCILCHECK_CACHE to another folder";
    Ok(vec![
        ("LD_LIBRARY_PATH", std::env::join_paths(library_path).context(advice)?),
        ("PATH", std::env::join_paths(path).context(advice)?),
        ("QEMU_MODULE_DIR", libraries.join("qemu").into()),
    ])
}

/// A program that was found.
#[derive(Clone, Debug)]
pub struct Program {
    pub path: PathBuf,
    environment: Vec<(&'static str, OsString)>,
    /// It emulates nothing, and only starts the agent.
    pub is_native: bool,
}

#[derive(Serialize, Deserialize)]
struct Version {
    program: Stamp,
    line: String,
}

impl Program {
    /// A command with the environment that the program needs.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.envs(self.environment.iter().cloned());
        command
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        let file_name = self.path.file_name().unwrap_or_default().to_string_lossy();
        if self.is_native { native::NATIVE.into() } else { file_name.into() }
    }

    /// The first line of `--version`, or the name of the CPU that it stands for.
    pub fn version(&self) -> Result<String> {
        if self.is_native {
            return Ok(native::cpu_name());
        } else if self.is_script() {
            return self.ask_version();
        }
        let entry = Entry::new("versions", &self.path)?;
        let program = Stamp::of(&self.path);
        if let Some((known, _)) = entry.read::<Version>()
            && known.program == program
        {
            return Ok(known.line);
        }
        let version = Version { program, line: self.ask_version()? };
        entry.write(&version, &[])?;
        Ok(version.line)
    }

    pub(super) fn ask_version(&self) -> Result<String> {
        let command = self.expression(&self.path, ["--version"]);
        let Finished { status, text } = deadline::run(&self.path, &command)?;
        ensure!(status.success(), "`{} --version` failed ({status}): {text}", self.path.display());
        Ok(text.lines().next().unwrap_or_default().trim().into())
    }

    /// A command for `program` in this one's environment, which speaks English.
    pub(super) fn expression(
        &self,
        program: &Path,
        args: impl IntoIterator<Item: Into<OsString>>,
    ) -> duct::Expression {
        let command = duct::cmd(program.as_os_str(), args).env("LC_ALL", "C");
        self.environment.iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    /// A variable as the program sees it.
    pub(super) fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.environment.iter().find(|(own, _)| *own == name);
        own.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    }

    pub(super) fn influential_variables(&self) -> [Option<OsString>; INFLUENTIAL_VARIABLES.len()] {
        INFLUENTIAL_VARIABLES.map(|name| self.variable(name))
    }

    /// A script may run something else tomorrow, so nothing it says can be remembered.
    pub(super) fn is_script(&self) -> bool {
        let mut magic = [0; 4];
        let read = std::fs::File::open(&self.path).and_then(|mut file| file.read_exact(&mut magic));
        read.is_err() || magic != object::elf::ELFMAG
    }
}
