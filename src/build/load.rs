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
use crate::kind::{Fault, Kind};
use crate::link::{Library, Object};
use crate::paths::{self, MAX_FILE_BYTES};
use crate::report::ObjectFile;
use crate::toolchain::{Compiler, Language, Target, Tools};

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

/// A source that did not compile, or a file that lacks the suite's `entry`.
pub struct Refused {
    /// That of its stencil, or else of the file.
    pub name: String,
    pub fault: Fault,
    /// Absent where it is one stencil, of which no other code needs anything.
    text: Option<String>,
}

/// The bytes of one object.
struct Contents {
    path: PathBuf,
    /// Where `path` names it within an archive, its own name.
    file: PathBuf,
    bytes: Vec<u8>,
    is_member: bool,
}

impl<'a> Loader<'a> {
    pub fn new(target: &'a Target, compiler: &'a Compiler) -> Result<Self> {
        let model = support(target, compiler, &["memcpy".into()])?;
        Ok(Self { model: Object::parse(SUPPORT.into(), model, target.isa)?, target, compiler })
    }

    pub fn code(&self, jobs: &[Job], prebuilt: &[PathBuf], suite: &Suite) -> Result<Loaded> {
        let compiles = jobs.iter().map(|job| (&*job.path, &*job.flags)).collect_vec();
        let (mut loaded, mut contents) = (Loaded::default(), vec![]);
        for (job, outcome) in jobs.iter().zip(self.compiler.compile_all(&compiles)?) {
            let (path, is_member) = (job.path.clone(), job.is_commanded);
            match outcome {
                Ok(bytes) => contents.push(Contents { file: path.clone(), path, bytes, is_member }),
                Err(fault) => loaded.refused.push(Refused::new(&path, fault, suite)?),
            }
        }
        for path in prebuilt {
            let bytes = paths::read(path, MAX_FILE_BYTES)?;
            match Library::unpack(path, &bytes)? {
                Some(members) => {
                    contents.extend(members.into_iter().map(|(name, bytes)| Contents {
                        file: name[path.display().to_string().len() + 1..name.len() - 1].into(),
                        path: name.into(),
                        bytes,
                        is_member: true,
                    }))
                }
                None => contents.push(Contents {
                    path: path.clone(),
                    file: path.clone(),
                    bytes,
                    is_member: false,
                }),
            }
        }
        let objects: Vec<_> = contents.into_par_iter().map(|it| self.object(it, suite)).collect();
        let (mut seen, mut stems) = (FxHashSet::default(), vec![]);
        for object in objects {
            let (listed, object, stem) = object?;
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
            stems.push(stem);
        }
        loaded.refuse_without_entry(stems, suite);
        Ok(loaded)
    }

    fn object(&self, contents: Contents, suite: &Suite) -> Result<(ObjectFile, Object, String)> {
        let Contents { path, file, bytes, is_member } = contents;
        let name = path.strip_prefix(&suite.root).unwrap_or(&path).display().to_string();
        let hash = blake3::hash(&bytes).to_string();
        let object = Object::parse(path.display().to_string(), bytes, self.target.isa)?;
        object.check_compatible(&self.model)?;
        let listed = ObjectFile { name, hash, comment: object.comment() };
        let object = object.with_objdump(objdump).with_membership(is_member);
        let object = match &suite.contract.entry {
            Some(entry) => object.with_entry(entry, stem(&file)),
            None => object,
        };
        Ok((listed, object, stem(&file)))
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

impl Loaded {
    /// A file may lack the entry only if other code or a case needs what it has instead.
    fn refuse_without_entry(&mut self, stems: Vec<String>, suite: &Suite) {
        let Some(entry) = &suite.contract.entry else { return };
        let tested = suite.cases.iter().flat_map(|case| &case.symbols).map(|it| it.name.as_str());
        let used = self.objects.iter().flat_map(|object| object.undefined());
        let needed: FxHashSet<_> = used.chain(tested).collect();
        for (object, name) in self.objects.iter().zip(stems) {
            if object.stencil().is_none() && !object.defined().any(|it| needed.contains(it)) {
                let message = format!(
                    "{} does not define {entry}, which is the suite's `entry`; define it, and not \
                     as `static`, or list the file under `exclude`",
                    object.name()
                );
                let fault = Fault::new(Kind::UndefinedSymbol, message);
                self.refused.push(Refused { name, fault, text: None });
            }
        }
    }
}

impl Refused {
    fn new(source: &Path, fault: Fault, suite: &Suite) -> Result<Self> {
        if suite.contract.entry.is_some() {
            return Ok(Self { name: stem(source), fault, text: None });
        }
        let text = String::from_utf8_lossy(&paths::read(source, MAX_FILE_BYTES)?).into();
        let name = source.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, fault, text: Some(text) })
    }

    pub fn mentions(&self, symbol: &str) -> bool {
        let Some(text) = &self.text else { return self.name == symbol };
        text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').contains(&symbol)
    }

    /// Whether other code may need what it would define.
    pub fn is_shared(&self) -> bool {
        self.text.is_some()
    }
}

/// `add` for add.c and add.o, and for add.c.o, as CMake calls it.
fn stem(file: &Path) -> String {
    let once = Path::new(file.file_stem().unwrap_or_default());
    let twice = once.file_stem().filter(|_| Language::of(once, &[]).is_some());
    twice.unwrap_or(once.as_os_str()).to_string_lossy().into()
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
