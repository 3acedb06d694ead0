//! Built code together with the platform that runs it.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use crate::build::BuiltCode;
use crate::call::{Check, Plan};
use crate::guest::Platform;
use crate::kind::Fault;
use crate::report::{Build, Tool};

pub struct Testbed {
    pub platform: Platform,
    pub code: Arc<BuiltCode>,
    /// What reports say about it.
    pub build: Build,
    /// Each is made when it is first needed.
    plans: FxHashMap<String, OnceLock<Result<Plan, String>>>,
}

impl Testbed {
    pub fn new(platform: Platform, code: Arc<BuiltCode>) -> Result<Self> {
        let (target, emulator) = (&platform.toolset.target, &platform.toolset.emulator);
        let name = emulator.path.file_name().unwrap_or_default().to_string_lossy();
        let checks = Check::ALL.iter().filter(|check| check.covers(target, platform.is_traced()));
        let build = Build {
            emulator: Some(Tool::new(&name, &emulator.version()?, target.runner.args.clone())),
            checks: checks.map(|check| check.name.into()).collect(),
            ..code.build.clone()
        };
        let symbols = code.suite.cases.iter().flat_map(|case| &case.symbols);
        let plans = symbols.map(|symbol| (symbol.name.clone(), OnceLock::new())).collect();
        Ok(Self { platform, code, build, plans })
    }

    pub fn flushes(&self) -> bool {
        self.platform.toolset.target.flushes_subnormals
    }

    /// How a symbol of the suite is called here, unless it does not link.
    pub fn plan(&self, name: &str) -> Result<Result<&Plan, Fault>> {
        let linked = self.code.symbol(name)?;
        let unit = match &linked.unit {
            Ok(unit) => unit,
            Err(fault) => return Ok(Err(fault.clone())),
        };
        let plan = self.plans[name].get_or_init(|| {
            let (symbol, suite) = ((&linked.case, &linked.symbol), &self.code.suite);
            let symbols = || suite.cases.iter().flat_map(|case| &case.symbols);
            let is_continuation =
                |name: &str| symbols().flat_map(|it| &it.exits).any(|it| it.name == name);
            let stack_offset = suite.stack_offset(&self.build.target);
            let plan =
                Plan::new(&self.platform, symbol, unit.clone(), &is_continuation, stack_offset);
            plan.map_err(|error| format!("{error:#}"))
        });
        plan.as_ref().map(Ok).map_err(|error| anyhow!("{}: {error}", self.build.target))
    }
}
