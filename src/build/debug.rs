//! Second builds of the sources, with debug information. Asking for it can change the code, so
//! these never run.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::code::Job;
use crate::isa::Isa;
use crate::link::{Object, Unit};
use crate::toolchain::Compiler;

pub struct DebugBuilds {
    /// Says how much of it.
    flag: &'static str,
    isa: &'static Isa,
    /// Each is built when it is first needed.
    sources: Vec<(Job, OnceLock<Option<Arc<Object>>>)>,
}

impl DebugBuilds {
    pub fn new(isa: &'static Isa, jobs: &[Job], flag: &'static str) -> Self {
        Self { flag, isa, sources: jobs.iter().map(|job| (job.clone(), OnceLock::new())).collect() }
    }

    /// Of the sources that the unit reaches. One that does not build in this way is left out.
    pub fn objects(&self, unit: &Unit, compiler: &Compiler) -> Vec<Arc<Object>> {
        let reached = unit.reached();
        let is_reached =
            |job: &Job| reached.iter().any(|it| Path::new(it.section.object_name()) == job.path);
        let build = |Job { path, flags, .. }: &Job| {
            let bytes =
                compiler.compile(path, &[flags, &[self.flag.into()][..]].concat()).ok()?.ok()?;
            Object::parse(path.display().to_string(), bytes, self.isa).ok().map(Arc::new)
        };
        let sources = self.sources.iter().filter(|(job, _)| is_reached(job));
        sources.filter_map(|(job, object)| object.get_or_init(|| build(job)).clone()).collect()
    }
}
