//! The flags of a run of playbooks, which `plan` and `explain` also take.

use clap::Args;
use understudy_engine::{self as engine, Config, Error};

use crate::flags::{Running, Selection};
use crate::rollout::Rollout;

#[derive(Args)]
pub struct PlaybookArgs {
    /// The playbooks to run, in turn
    #[arg(required = true, value_name = "PLAYBOOK")]
    playbooks: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tasks: TaskChoice,
    #[command(flatten)]
    rollout: Rollout,
    #[command(flatten)]
    listing: ListingFlags,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
#[command(next_help_heading = "Tasks")]
struct TaskChoice {
    /// Run only the tasks with one of these tags
    #[arg(short, long, value_name = "TAGS")]
    tags: Vec<String>,
    /// Skip the tasks with one of these tags
    #[arg(long, value_name = "TAGS")]
    skip_tags: Vec<String>,
    /// Start at the first task with this name
    #[arg(long, value_name = "NAME")]
    start_at_task: Option<String>,
    /// Ask before each task
    #[arg(long)]
    step: bool,
    /// Run notified handlers on hosts that failed, too
    #[arg(long)]
    force_handlers: bool,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Looking without running")]
struct ListingFlags {
    /// Only check that the playbooks load
    #[arg(long)]
    syntax_check: bool,
    /// List each play's hosts
    #[arg(long)]
    list_hosts: bool,
    /// List each play's tasks
    #[arg(long)]
    list_tasks: bool,
    /// List each play's tags
    #[arg(long)]
    list_tags: bool,
}

impl PlaybookArgs {
    pub fn into_options(self) -> (engine::Options, Vec<String>) {
        let mut options = self.selection.into_options();
        self.running.apply(&mut options);
        options.tags = self.tasks.tags;
        options.skip_tags = self.tasks.skip_tags;
        options.start_at_task = self.tasks.start_at_task;
        options.step = self.tasks.step;
        options.force_handlers = self.tasks.force_handlers;
        self.rollout.apply(&mut options);
        (options, self.playbooks)
    }

    pub fn run(self, config: Config) -> Result<u8, Error> {
        let ListingFlags { syntax_check, list_hosts, list_tasks, list_tags } = self.listing;
        let (mut options, playbooks) = self.into_options();
        if !(syntax_check || list_hosts || list_tasks || list_tags) {
            return engine::run_playbooks(config, options, &playbooks);
        }
        let mut listing = engine::Listing::default();
        if !syntax_check {
            (listing.hosts, listing.tasks, listing.tags) = (list_hosts, list_tasks, list_tags);
        }
        options.passwords = engine::Passwords::default();
        engine::list_playbooks(config, options, &playbooks, listing).map(|()| 0)
    }
}
