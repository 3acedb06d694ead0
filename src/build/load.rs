//! Compiles and reads the files of the code under test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::code::Files;
use crate::case::Suite;
use crate::guest::{Agent, Platform};
use crate::kind::Fault;
use crate::link::{Library, Object};
use crate::paths::{self, MAX_FILE_BYTES};
use crate::report::ObjectFile;
use crate::toolchain::{Kit, Tools};

/// What became of the sources and the prebuilt objects.
#[derive(Default)]
pub struct Loaded {
    pub objects: Vec<Arc<Object>>,
    /// The same objects, as reports name them.
    pub listed: Vec<ObjectFile>,
    pub refused: Vec<Refused>,
}

/// A source that did not compile.
pub struct Refused {
    pub file_name: String,
    pub fault: Fault,
    text: String,
}

impl Loaded {
    /// Reports name the files from `root` on.
    pub fn new(platform: &Platform, files: &Files, flags: &[String], root: &Path) -> Result<Self> {
        let Kit { target, compiler, .. } = &platform.kit;
        let compile = |source: &PathBuf| compiler.compile(source, flags);
        let compiled: Vec<_> = files.sources.par_iter().map(compile).collect::<Result<_>>()?;
        let (mut loaded, mut contents) = (Self::default(), vec![]);
        for (source, outcome) in files.sources.iter().zip(compiled) {
            match outcome {
                Ok(bytes) => contents.push((source, bytes)),
                Err(fault) => loaded.refused.push(Refused::new(source, fault)?),
            }
        }
        for path in &files.objects {
            contents.push((path, paths::read(path, MAX_FILE_BYTES)?));
        }
        for (path, bytes) in contents {
            let name = path.strip_prefix(root).unwrap_or(path).display().to_string();
            let hash = blake3::hash(&bytes).to_string();
            let object = Object::parse(path.display().to_string(), bytes, target.isa)?;
            object.check_compatible(&platform.agent.object)?;
            loaded.listed.push(ObjectFile { name, hash, comment: object.comment() });
            loaded.objects.push(Arc::new(object.with_objdump(objdump)));
        }
        Ok(loaded)
    }
}

impl Refused {
    fn new(source: &Path, fault: Fault) -> Result<Self> {
        let text = paths::read(source, MAX_FILE_BYTES)?;
        Ok(Self {
            file_name: source.file_name().unwrap_or_default().to_string_lossy().into(),
            text: String::from_utf8_lossy(&text).into(),
            fault,
        })
    }

    pub fn mentions(&self, symbol: &str) -> bool {
        let mut words = self.text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        words.contains(&symbol)
    }
}

/// The user's libraries, then libgcc, then what the suite opts in to.
pub fn libraries(platform: &Platform, own: &[PathBuf], suite: &Suite) -> Result<Vec<Arc<Library>>> {
    let Kit { target, compiler, .. } = &platform.kit;
    let mut libraries: Vec<_> =
        own.iter().map(|path| Library::open(path, target.isa)).try_collect()?;
    libraries.iter().try_for_each(|library| library.check_compatible(&platform.agent.object))?;
    libraries.extend(compiler.libgcc()?.map(|path| Library::open(path, target.isa)).transpose()?);
    if !suite.allow.is_empty() {
        let mut flags = Agent::flags(target);
        flags.push("-ffunction-sections".into());
        flags.extend(suite.allow.iter().map(|name| format!("-DALLOW_{name}")));
        let support = compiler.compile_own(&paths::data()?.join("runners/support.c"), &flags)?;
        libraries.push(Library::from_bytes("support.c".into(), &support, target.isa)?);
    }
    Ok(libraries.into_iter().map(|library| Arc::new(library.with_objdump(objdump))).collect())
}

/// It comes with the target's GCC, so it is never installed for its own sake.
fn objdump(triple: &str) -> Option<Command> {
    let (name, package) = (format!("{triple}-objdump"), format!("binutils-{triple}"));
    Tools::new(false).program(&name, &package).ok().map(|program| program.command())
}
