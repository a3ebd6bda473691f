//! The flags of `understudy test`.

use std::path::PathBuf;

use clap::Args;
use understudy_engine::{Config, Error, TestOptions};

#[derive(Args)]
pub struct TestArgs {
    /// Test files, or folders to search for *.test.yml [default: the working folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose name has this in it
    #[arg(short = 'k', long, value_name = "TEXT")]
    filter: Option<String>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List every task that no test reached
    #[arg(long)]
    unreached: bool,
    /// Rewrite the snapshots of files
    #[arg(long)]
    update: bool,
    /// Print each run; -vv also prints its results
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

impl TestArgs {
    /// Returns the exit code.
    pub fn run(self, config: &Config) -> Result<u8, Error> {
        let mut options = TestOptions::default();
        (options.paths, options.filter, options.junit) = (self.paths, self.filter, self.junit);
        options.lists_all_unreached = self.unreached;
        (options.updates_snapshots, options.verbosity) = (self.update, self.verbose);
        understudy_engine::run_tests(config, &options).map(|passed| u8::from(!passed))
    }
}
