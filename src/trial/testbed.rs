//! Built code together with the platform that runs it.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use crate::build::{BuiltCode, LinkedSymbol};
use crate::call::{Check, Plan};
use crate::case::Symbol;
use crate::guest::{Convention, Platform};
use crate::kind::Fault;
use crate::names::named;
use crate::report::{Build, Tool};

/// How a symbol is called, unless it does not link.
type Planned = Result<Plan, Fault>;

pub struct Testbed {
    pub platform: Arc<Platform>,
    pub code: Arc<BuiltCode>,
    /// What reports say about it.
    pub build: Build,
    /// The calling convention that all symbols under test are taken to follow, in place of their own.
    convention: Option<String>,
    /// Each is made when it is first needed.
    plans: FxHashMap<String, OnceLock<Result<Planned, String>>>,
}

impl Testbed {
    pub fn new(platform: Platform, code: Arc<BuiltCode>) -> Result<Self> {
        let (target, emulator) = (&platform.toolset.target, &platform.toolset.emulator);
        let name = emulator.name();
        let checks = Check::ALL.iter().filter(|check| check.covers(target, platform.is_traced()));
        let build = Build {
            emulator: Some(Tool::new(
                &name,
                &emulator.version()?,
                target.runner.args_at(None).collect(),
            )),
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

    fn convention_of(&self, symbol: &Symbol, instead: Option<&str>) -> Result<Arc<Convention>> {
        let name = instead.unwrap_or(symbol.convention());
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
        let plan = self.plans[name].get_or_init(|| {
            self.plan_under(linked, self.convention.as_deref()).map_err(|it| format!("{it:#}"))
        });
        let plan = plan.as_ref().map_err(|error| anyhow!("{}: {error}", self.build.target))?;
        Ok(plan.as_ref().map_err(Fault::clone))
    }

    /// The same for any function of the code. It is made anew each time.
    pub fn plan_of(&self, linked: &LinkedSymbol) -> Result<Planned> {
        self.plan_under(linked, None)
    }

    /// Its `setup` keeps to its own convention.
    fn plan_under(&self, linked: &LinkedSymbol, convention: Option<&str>) -> Result<Planned> {
        let LinkedSymbol { case, symbol, unit } = linked;
        let unit = match unit {
            Ok(unit) => unit.clone(),
            Err(fault) => return Ok(Err(fault.clone())),
        };
        let (suite, convention) = (&self.code.suite, self.convention_of(symbol, convention)?);
        let mut plan = Plan::new(&self.platform, (case, symbol), unit, convention, suite)?;
        if plan.may_leave_a_float() && self.code.returns_float(&symbol.name, &plan.unit) {
            plan.drop_a_float()?;
        }
        for setup in case.setup() {
            match self.plan_of(&self.code.linked(case.each_call(), setup)?)? {
                Ok(setup) => plan.set_up_by(setup),
                Err(fault) => return Ok(Err(fault)),
            }
        }
        Ok(Ok(plan))
    }
}
