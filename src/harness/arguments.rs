//! libtest's command line. `cargo test` gives the same one to every test of a package.

use libtest_mimic::{Arguments, Trial};

/// libtest-mimic's arguments, and those of libtest that it lacks.
#[derive(clap::Parser)]
#[command(about = None, long_about = None)]
pub struct Libtest {
    /// What libtest-mimic knows.
    #[command(flatten)]
    pub arguments: Arguments,
    /// A test that any filter matches is run
    #[arg(value_name = "FILTER")]
    more_filters: Vec<String>,
    /// Nothing is captured, and no result depends on the order or the time.
    #[arg(
        long = "no-capture",
        aliases = [
            "ensure-time",
            "exclude-should-panic",
            "fail-fast",
            "force-run-in-process",
            "report-time",
            "shuffle",
        ],
        action = clap::ArgAction::Count,
        hide = true
    )]
    _without_effect: u8,
    #[arg(long = "shuffle-seed", hide = true)]
    _shuffle_seed: Option<u64>,
}

impl Libtest {
    /// The filter, if there is just one.
    pub fn only_filter(&self) -> Option<&String> {
        self.arguments.filter.as_ref().filter(|_| self.more_filters.is_empty())
    }

    /// Whether the filters and `--skip` keep this test.
    pub fn selects(&self, test: &Trial) -> bool {
        let with =
            |filter: &String| Arguments { filter: Some(filter.clone()), ..self.arguments.clone() };
        !self.arguments.is_filtered_out(test)
            || self.more_filters.iter().any(|filter| !with(filter).is_filtered_out(test))
    }

    /// Runs or lists the selected tests, and says whether none failed.
    pub fn run(mut self, mut tests: Vec<Trial>) -> bool {
        if !self.more_filters.is_empty() {
            tests.retain(|test| self.selects(test));
            self.arguments.filter = None;
        }
        !libtest_mimic::run(&self.arguments, tests).has_failed()
    }
}
