//! `init`: a small working suite to start from.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::exit::print;
use crate::paths;

const FILES: [(&str, &str); 3] = [
    ("suite.yaml", include_str!("init/suite.yaml")),
    ("cases/vectors.yaml", include_str!("init/vectors.yaml")),
    ("src/vectors.c", include_str!("init/vectors.c")),
];

pub fn run(folder: &Path) -> Result<()> {
    for path in FILES.map(|(name, _)| folder.join(name)) {
        let is_free = path.symlink_metadata().is_err();
        ensure!(is_free, "{} exists, and is left as it is; name a new folder", path.display());
    }
    for (name, text) in FILES {
        paths::write_atomically(&folder.join(name), text.as_bytes())?;
        print(&format!("wrote {}\n", folder.join(name).display()))?;
    }
    print(&format!(
        "\nRun it with:\n  stencilcheck run --install --suite {}\n",
        paths::quote(folder)?
    ))
}
