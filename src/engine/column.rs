//! One target with one toolchain, and the building of its code.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rayon::prelude::*;

use super::Options;
use crate::build::Rig;
use crate::case::Suite;
use crate::guest::{Conventions, Platform};
use crate::toolchain::{Missing, Pair};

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

    /// Whether a trial's name can contain the filter, whatever its symbol.
    fn may_match(&self, filter: &str) -> bool {
        let name = self.name();
        let Some((start, _)) = filter.rsplit_once("::") else { return true };
        name.ends_with(start) || format!("{name}::").contains(filter)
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
        let pairs = options.pairs(&catalog, suite)?;
        let mut columns = pairs.into_iter().map(column).unique_by(Self::name).collect_vec();
        // A filter that names a column spares the others their tools and their building. Shards
        // are cut before a later filter, so they need every column.
        let later = options.later_filter.as_slice();
        for filters in [&options.filters[..], if options.shard.is_none() { later } else { &[] }] {
            let selected = columns.iter().map(Self::name).join(", ");
            let is_known = |filter: &&String| columns.iter().any(|it| it.may_match(filter));
            if let Some(filter) = filters.iter().find(|filter| !is_known(filter)) {
                bail!(
                    "no trial's name contains `{filter}`; the names start with {selected}, and \
                     --target and --toolchain select others"
                );
            }
            columns.retain(|it| filters.is_empty() || filters.iter().any(|f| it.may_match(f)));
        }
        if options.skip_missing {
            let pairs = columns.iter().map(|column| column.pair.clone()).collect_vec();
            let kits = options.selection.kits(&pairs)?;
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
        let kits = options.selection.kits(&pairs)?;
        if let Some(missing) = Missing::among(&kits) {
            let lacking = columns.iter().zip(&kits).filter(|(_, kit)| kit.is_err());
            let lacking = lacking.map(|(column, _)| &column.pair.target.name).unique().join(", ");
            bail!("{missing}\nTo go on without {lacking}, see --target and --skip-missing.");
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
