//! Compiles and reads the files of the code under test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::code::Job;
use crate::case::Suite;
use crate::kind::Fault;
use crate::link::{Library, Object};
use crate::paths::{self, MAX_FILE_BYTES};
use crate::report::ObjectFile;
use crate::toolchain::{Compiler, Target, Tools};

const SUPPORT: &str = "support.c";
const REPEATED: &str = "warning: where several compile commands build the same function from the \
                        same file, only the first is tested";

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

/// The bytes of one object.
struct Contents {
    path: PathBuf,
    bytes: Vec<u8>,
    is_member: bool,
}

impl<'a> Loader<'a> {
    pub fn new(target: &'a Target, compiler: &'a Compiler) -> Result<Self> {
        let model = support(target, compiler, &["memcpy".into()])?;
        Ok(Self { model: Object::parse(SUPPORT.into(), model, target.isa)?, target, compiler })
    }

    /// Reports name the files from `root` on.
    pub fn code(&self, jobs: &[Job], prebuilt: &[PathBuf], root: &Path) -> Result<Loaded> {
        let compiles = jobs.iter().map(|job| (&*job.path, &*job.flags)).collect_vec();
        let (mut loaded, mut contents) = (Loaded::default(), vec![]);
        for (job, outcome) in jobs.iter().zip(self.compiler.compile_all(&compiles)?) {
            let (path, is_member) = (job.path.clone(), job.is_commanded);
            match outcome {
                Ok(bytes) => contents.push(Contents { path, bytes, is_member }),
                Err(fault) => loaded.refused.push(Refused::new(&path, fault)?),
            }
        }
        for path in prebuilt {
            let bytes = paths::read(path, MAX_FILE_BYTES)?;
            match Library::unpack(path, &bytes)? {
                Some(members) => {
                    contents.extend(members.into_iter().map(|(name, bytes)| Contents {
                        path: name.into(),
                        bytes,
                        is_member: true,
                    }))
                }
                None => contents.push(Contents { path: path.clone(), bytes, is_member: false }),
            }
        }
        let objects: Vec<_> = contents.into_par_iter().map(|it| self.object(it, root)).collect();
        let mut seen = FxHashSet::default();
        for object in objects {
            let (listed, object) = object?;
            // A build often compiles each file for a static library and again for a shared one.
            let is_built = |name: &str| seen.contains(&(listed.name.clone(), name.to_owned()));
            let is_its_source = |job: &Job| job.path == Path::new(object.name());
            if object.strong_functions().any(is_built) && jobs.iter().any(is_its_source) {
                paths::remark_once(REPEATED.into());
                continue;
            }
            seen.extend(object.strong_functions().map(|name| (listed.name.clone(), name.into())));
            loaded.listed.push(listed);
            loaded.objects.push(Arc::new(object));
        }
        Ok(loaded)
    }

    fn object(&self, contents: Contents, root: &Path) -> Result<(ObjectFile, Object)> {
        let Contents { path, bytes, is_member } = contents;
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        let hash = blake3::hash(&bytes).to_string();
        let object = Object::parse(path.display().to_string(), bytes, self.target.isa)?;
        object.check_compatible(&self.model)?;
        let listed = ObjectFile { name, hash, comment: object.comment() };
        Ok((listed, object.with_objdump(objdump).with_membership(is_member)))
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
