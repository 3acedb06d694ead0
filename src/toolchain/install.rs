//! Unpacks packages into the cache.
//!
//! Each install makes a new numbered prefix, which appears by one rename and never changes. So a
//! prefix is whole or absent, and a later install disturbs neither running programs nor cached builds.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::apt::Apt;
use super::{loader, store};
use crate::exit::remark;
use crate::paths;

const STAGING: &str = "staging-";

fn shelf(release: Option<&str>) -> Result<PathBuf> {
    Ok(paths::cache()?.join("tools").join(release.unwrap_or("default")))
}

static OS_RELEASE: LazyLock<String> =
    LazyLock::new(|| std::fs::read_to_string("/etc/os-release").unwrap_or_default());

/// The release to fetch a `package` of this `release` from, unless the machine's sources will do.
pub fn foreign(release: Option<&String>, package: &str) -> Option<String> {
    release.filter(|release| !is_at_home(&OS_RELEASE, release, package)).cloned()
}

/// Whether the machine's own sources have Debian's other releases too.
pub fn is_on_debian() -> bool {
    says(&OS_RELEASE, "ID=debian")
}

fn says(os_release: &str, line: &str) -> bool {
    os_release.lines().any(|it| it.replace('"', "") == line)
}

pub(super) fn is_at_home(os_release: &str, release: &str, package: &str) -> bool {
    match says(os_release, "ID=debian") {
        true => says(os_release, &format!("VERSION_CODENAME={release}")),
        // Ubuntu has no mirror of Debian, but a package that names its version means the same there.
        false => package.split('-').nth(1).is_some_and(|part| part.parse::<u32>().is_ok()),
    }
}

fn children(folder: &Path) -> impl Iterator<Item = String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

fn numbers(shelf: &Path) -> impl Iterator<Item = u32> {
    children(shelf).filter_map(|name| name.parse().ok()).sorted()
}

/// The oldest installed prefix that holds what is wanted. It stays until this process ends.
pub fn prefix_with(
    release: Option<&str>,
    holds: impl Fn(&Path) -> bool,
) -> Result<Option<PathBuf>> {
    let shelf = shelf(release)?;
    for prefix in numbers(&shelf).map(|number| shelf.join(number.to_string())) {
        if holds(&prefix) && !loader::is_displaced(&prefix) && paths::hold(&prefix)? {
            return Ok(Some(prefix));
        }
    }
    Ok(None)
}

/// The sole right to install from one release.
pub struct Installer<'a> {
    release: Option<&'a str>,
    shelf: PathBuf,
    _lock: File,
}

impl<'a> Installer<'a> {
    pub fn lock(release: Option<&'a str>) -> Result<Self> {
        let shelf = shelf(release)?;
        let waiting =
            || remark(format_args!("Waiting for another install into {}", shelf.display()));
        let lock = store::lock(&shelf.join("lock"), waiting)?;
        for abandoned in children(&shelf).filter(|name| name.starts_with(STAGING)) {
            // The children of a killed install may still write there; the next one tries again.
            let _ = std::fs::remove_dir_all(shelf.join(abandoned));
        }
        Ok(Self { release, shelf, _lock: lock })
    }

    /// Installs what apt offers of `packages`, with their dependencies, and of `headers`, without.
    pub fn install(&self, packages: &[String], headers: &[String]) -> Result<()> {
        let names = packages.iter().chain(headers).join(", ");
        remark(format_args!("Installing {names} into {}", self.shelf.display()));
        let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(&self.shelf)?;
        paths::hold(staging.path())?;
        remark("  reading the package lists");
        let mut apt = Apt::update(&staging.path().join("apt"))?;
        if let Some(release) = self.release
            && !apt.switch_to(release)?
        {
            let why = format!("  {release} needs a mirror of Debian among apt's sources");
            remark(format!("{why}\n{}", apt.complaints).trim_end());
            return Ok(());
        }
        let packages = packages.iter().map(|package| native_name(package)).collect_vec();
        let offered = apt.offered()?;
        let unknown = packages.iter().chain(headers).filter(|it| !offered.contains(*it)).join(", ");
        if !unknown.is_empty() {
            remark(format!("  apt does not offer {unknown}\n{}", apt.complaints).trim_end());
        }
        let [packages, headers] = [&packages[..], headers]
            .map(|names| names.iter().filter(|it| offered.contains(*it)).cloned().collect_vec());
        if packages.is_empty() && headers.is_empty() {
            return Ok(());
        }
        remark("  downloading");
        let mut closure = apt.closure(&packages)?;
        // Programs of the machine's own release run with its C library.
        closure.retain(|package| self.release.is_some() || !package.starts_with("libc6="));
        let archives = apt.download(&[closure, headers].concat())?;
        remark(format_args!("  unpacking {} packages", archives.len()));
        let prefix = staging.path().join("prefix");
        std::fs::create_dir(&prefix)?;
        unpack(archives, &prefix)?;
        let number = numbers(&self.shelf).last().unwrap_or(0) + 1;
        let home = self.shelf.canonicalize()?.join(number.to_string());
        confine_links(&prefix)?;
        if self.release.is_some() {
            loader::use_own(&prefix, &home)?;
        }
        // Unpacking has set its time back.
        paths::touch(&prefix);
        Ok(std::fs::rename(prefix, home)?)
    }
}

/// The compiler for the machine's own architecture is in `gcc`, not in `gcc-x86-64-linux-gnu`.
fn native_name(package: &str) -> String {
    let suffix = format!("-{}-linux-gnu", std::env::consts::ARCH.replace('_', "-"));
    package.strip_suffix(&suffix).unwrap_or(package).into()
}

/// Uses threads of its own: a pool's thread that waits here could pick up a job that wants the lock.
fn unpack(mut archives: Vec<PathBuf>, prefix: &Path) -> Result<()> {
    archives.sort_by_cached_key(|archive| Reverse(archive.metadata().map_or(0, |file| file.len())));
    let queue = Mutex::new(archives.iter());
    let next = || queue.lock().ok()?.next();
    let work = || -> Result<()> {
        while let Some(archive) = next() {
            let command = duct::cmd!("dpkg-deb", "--extract", archive, prefix);
            let output = command.stderr_to_stdout().stdout_capture().unchecked().run()?;
            let text = String::from_utf8_lossy(&output.stdout);
            ensure!(output.status.success(), "cannot unpack {}: {text}", archive.display());
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let count = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = (0..count).map(|_| scope.spawn(work)).collect_vec();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().ok().context("unpacking panicked")?)
    })
}

/// Makes absolute symbolic links relative, where what they mean is in the prefix.
fn confine_links(prefix: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(prefix) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            continue;
        }
        let target = entry.path().read_link()?;
        if let Ok(inside) = target.strip_prefix("/")
            && prefix.join(inside).symlink_metadata().is_ok()
        {
            let up: PathBuf = std::iter::repeat_n("..", entry.depth() - 1).collect();
            std::fs::remove_file(entry.path())?;
            std::os::unix::fs::symlink(up.join(inside), entry.path())?;
        }
    }
    Ok(())
}
