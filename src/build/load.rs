//! Compiles and reads the files of the code under test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::code::Files;
use crate::case::Suite;
use crate::kind::Fault;
use crate::link::{Library, Object};
use crate::paths::{self, MAX_FILE_BYTES};
use crate::report::ObjectFile;
use crate::toolchain::{Compiler, Target, Tools};

const SUPPORT: &str = "support.c";

/// Reads code for one target, and refuses what was built for another ABI.
pub struct Loader<'a> {
    target: &'a Target,
    compiler: &'a Compiler,
    /// Built with the target's own flags, so it shows what other objects must be compatible with.
    model: Object,
}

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

impl<'a> Loader<'a> {
    pub fn new(target: &'a Target, compiler: &'a Compiler) -> Result<Self> {
        let model = support(target, compiler, &["memcpy".into()])?;
        Ok(Self { model: Object::parse(SUPPORT.into(), model, target.isa)?, target, compiler })
    }

    /// Reports name the files from `root` on.
    pub fn code(&self, files: &Files, flags: &[String], root: &Path) -> Result<Loaded> {
        let Self { target, compiler, model } = self;
        let compile = |source: &PathBuf| compiler.compile(source, flags);
        let compiled: Vec<_> = files.sources.par_iter().map(compile).collect::<Result<_>>()?;
        let (mut loaded, mut contents) = (Loaded::default(), vec![]);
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
            object.check_compatible(model)?;
            loaded.listed.push(ObjectFile { name, hash, comment: object.comment() });
            loaded.objects.push(Arc::new(object.with_objdump(objdump)));
        }
        Ok(loaded)
    }

    /// The user's libraries, then libgcc, then what the suite opts in to.
    pub fn libraries(&self, own: &[PathBuf], suite: &Suite) -> Result<Vec<Arc<Library>>> {
        let Self { target, compiler, model } = self;
        let open = |path: &Path| Library::open(path, target.isa);
        let mut libraries: Vec<_> = own.iter().map(|path| open(path)).try_collect()?;
        libraries.iter().try_for_each(|library| library.check_compatible(model))?;
        libraries.extend(compiler.libgcc()?.as_deref().map(open).transpose()?);
        if !suite.allow.is_empty() {
            let allowed = support(target, compiler, &suite.allow)?;
            libraries.push(Library::from_bytes(SUPPORT.into(), &allowed, target.isa)?);
        }
        Ok(libraries.into_iter().map(|library| Arc::new(library.with_objdump(objdump))).collect())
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

/// An object with our own versions of these functions of the C library.
fn support(target: &Target, compiler: &Compiler, functions: &[String]) -> Result<Vec<u8>> {
    let defines = functions.iter().map(|name| format!("-DALLOW_{name}"));
    compiler.compile_own(
        target,
        SUPPORT,
        &defines.chain(["-ffunction-sections".into()]).collect_vec(),
    )
}

/// It comes with the target's GCC, so it is never installed for its own sake.
fn objdump(triple: &str) -> Option<Command> {
    let (name, package) = (format!("{triple}-objdump"), format!("binutils-{triple}"));
    Tools::new(false).program(&name, &package).ok().map(|program| program.command())
}
