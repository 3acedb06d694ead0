//! One target with one toolchain, and the building of its code.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;

use super::Options;
use crate::build::Rig;
use crate::case::Suite;
use crate::guest::{Conventions, Platform};
use crate::toolchain::{Missing, Pair, Tools};

/// The toolchain's name in trials, where no source is compiled.
const PREBUILT: &str = "prebuilt";

pub struct Column {
    pub pair: Pair,
    /// As trials name it.
    pub toolchain: String,
    /// Set only under `--skip-missing`.
    pub missing: Option<Missing>,
    pub rig: Option<Rig>,
}

impl Column {
    pub fn name(&self) -> String {
        format!("{}::{}", self.pair.target.name, self.toolchain)
    }

    /// The selected columns, with nothing built yet.
    pub fn select(options: &Options, suite: &Suite) -> Result<Vec<Self>> {
        let catalog = options.selection.catalog()?;
        let targets = catalog.targets().map(|it| it.name.as_str()).collect_vec();
        let toolchains = catalog.toolchains().map(|it| it.name.as_str()).collect_vec();
        suite.check_patterns(&targets, &toolchains)?;

        let is_prebuilt = options.code.is_prebuilt(suite);
        let column = |pair: Pair| {
            let toolchain = if is_prebuilt { PREBUILT.into() } else { pair.toolchain.name.clone() };
            Self { pair, toolchain, missing: None, rig: None }
        };
        let pairs = options.selection.pairs(&catalog)?;
        let mut columns = pairs.into_iter().map(column).unique_by(Self::name).collect_vec();
        if options.skip_missing {
            let pairs = columns.iter().map(|column| column.pair.clone()).collect_vec();
            let kits = Tools::new(options.selection.install).provide(&pairs)?;
            columns.iter_mut().zip(kits).for_each(|(column, kit)| column.missing = kit.err());
        }
        Ok(columns)
    }

    /// Builds the rigs that these columns still lack.
    pub fn build<'a>(
        columns: impl Iterator<Item = &'a mut Self>,
        options: &Options,
        suite: &Arc<Suite>,
    ) -> Result<()> {
        let columns = columns.filter(|it| it.rig.is_none() && it.missing.is_none()).collect_vec();
        // A wrong path should not wait for an installation.
        for column in &columns {
            options.code.files(suite, &column.pair.target.name)?;
        }
        let pairs = columns.iter().map(|column| column.pair.clone()).collect_vec();
        let kits = Tools::new(options.selection.install).provide(&pairs)?;
        if let Some(missing) = Missing::join(kits.iter().filter_map(|kit| kit.as_ref().err())) {
            return Err(missing.into());
        }
        let conventions = Conventions::load()?;
        let built: Vec<Result<()>> = (columns.into_par_iter().zip(kits))
            .map(|(column, kit)| {
                let platform = Platform::new(kit?, &conventions)?;
                let rig = Rig::new(platform, &column.toolchain, suite, &options.code);
                column.rig = Some(rig.with_context(|| column.name())?);
                Ok(())
            })
            .collect();
        built.into_iter().collect()
    }
}
