//! The headers of the C and C++ libraries, for compilers that come without them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::file::{HeadersEntry, words};
use super::install;

/// Both libraries have a header of this name.
const SAMPLE: &str = "math.h";

/// The headers of one library. Code that includes none of them builds without.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Headers {
    /// Fetched without their dependencies, which hold code.
    pub packages: Vec<String>,
    /// As for a program.
    pub release: Option<String>,
    /// Where the packages put them.
    folders: Vec<PathBuf>,
}

impl Headers {
    pub fn new(entry: &HeadersEntry, expand: impl Fn(&String) -> String) -> Self {
        let packages: Vec<_> = words(&entry.packages).iter().map(&expand).collect();
        Self {
            release: packages.first().and_then(|it| install::foreign(entry.release.as_ref(), it)),
            packages,
            folders: words(&entry.folders).iter().map(|folder| expand(folder).into()).collect(),
        }
    }

    /// Their folders, on the machine or else in the cache.
    pub fn find(&self) -> Result<Option<Vec<PathBuf>>> {
        let under = |root: &Path| -> Vec<_> {
            self.folders.iter().map(|it| root.join(it.strip_prefix("/").unwrap_or(it))).collect()
        };
        let is_in = |root: &Path| under(root).first().is_none_or(|it| it.join(SAMPLE).is_file());
        if is_in(Path::new("/")) {
            return Ok(Some(self.folders.clone()));
        }
        Ok(install::prefix_with(self.release.as_deref(), is_in)?.map(|prefix| under(&prefix)))
    }
}
