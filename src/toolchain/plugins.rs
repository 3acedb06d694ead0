//! Whether an emulator can load plugins.

use anyhow::{Result, ensure};

use super::deadline::{self, Finished};
use super::program::Program;
use super::store::{Entry, Stamp};

impl Program {
    /// Loads none, so a damaged plugin cannot pass for a missing feature.
    pub fn loads_plugins(&self) -> Result<bool> {
        if self.is_native {
            return Ok(false);
        }
        let entry = Entry::new("plugins", &Stamp::of(&self.path))?;
        if let Some((known, _)) = entry.read().filter(|_| !self.is_script()) {
            return Ok(known);
        }
        let arguments = ["-plugin", "file=/dev/null", "--version"];
        let Finished { status, text } =
            deadline::run(&self.path, &self.expression(&self.path, arguments))?;
        let refuses = status.code() == Some(1) && text.contains("plugin");
        ensure!(
            status.success() || refuses,
            "`{} {}` failed ({status}): {text}",
            self.path.display(),
            arguments.join(" ")
        );
        entry.write(&!refuses, &[])?;
        Ok(!refuses)
    }
}
