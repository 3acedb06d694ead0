//! Built code together with the platform that runs it.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use crate::build::BuiltCode;
use crate::call::{Check, Plan};
use crate::case::Symbol;
use crate::guest::{Convention, Platform};
use crate::kind::Fault;
use crate::names::named;
use crate::report::{Build, Tool};

pub struct Testbed {
    pub platform: Arc<Platform>,
    pub code: Arc<BuiltCode>,
    /// What reports say about it.
    pub build: Build,
    /// The calling convention that all symbols are taken to follow, in place of their own.
    convention: Option<String>,
    /// Each is made when it is first needed.
    plans: FxHashMap<String, OnceLock<Result<Plan, String>>>,
}

impl Testbed {
    pub fn new(platform: Platform, code: Arc<BuiltCode>) -> Result<Self> {
        let (target, emulator) = (&platform.toolset.target, &platform.toolset.emulator);
        let name = emulator.name();
        let checks = Check::ALL.iter().filter(|check| check.covers(target, platform.is_traced()));
        let build = Build {
            emulator: Some(Tool::new(&name, &emulator.version()?, target.runner.args.clone())),
            checks: checks.map(|check| check.name.into()).collect(),
            ..code.build.clone()
        };
        let symbols = code.suite.cases.iter().flat_map(|case| &case.symbols);
        let plans = symbols.map(|symbol| (symbol.name.clone(), OnceLock::new())).collect();
        Ok(Self { platform: platform.into(), code, build, convention: None, plans })
    }

    /// The same code, called under another convention.
    pub fn under(&self, convention: &str) -> Self {
        Self {
            platform: self.platform.clone(),
            code: self.code.clone(),
            build: self.build.clone(),
            convention: Some(convention.into()),
            plans: self.plans.keys().map(|name| (name.clone(), OnceLock::new())).collect(),
        }
    }

    fn convention_of(&self, symbol: &Symbol) -> Result<Arc<Convention>> {
        let name = self.convention.as_deref().unwrap_or(symbol.convention());
        let found = named("calling convention", name, &self.platform.conventions).cloned();
        found.map_err(|error| {
            anyhow!(
                "{}: {error}. Leave this target out with `targets` in suite.yaml, or add the \
                 convention with --config",
                symbol.name
            )
        })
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
            let plan = self.convention_of(&linked.symbol).and_then(|convention| {
                let (platform, unit) = (&self.platform, unit.clone());
                Plan::new(platform, symbol, unit, convention, &is_continuation, stack_offset)
            });
            plan.map_err(|error| format!("{error:#}"))
        });
        plan.as_ref().map(Ok).map_err(|error| anyhow!("{}: {error}", self.build.target))
    }
}
