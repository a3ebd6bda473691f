//! The flags of `understudy ansible`.

use std::path::PathBuf;

use clap::Args;
use understudy_engine::{self as engine, Config, Error};

use crate::flags::{Running, Selection};

#[derive(Args)]
pub struct AdHocArgs {
    /// The hosts, such as "web:!web1"
    pattern: String,
    /// The module [default: command]
    #[arg(short, long, value_name = "MODULE")]
    module_name: Option<String>,
    /// Its arguments, as key=value words or JSON
    #[arg(short, long, allow_hyphen_values = true)]
    args: Option<String>,
    /// Run it in the background, for at most this long
    #[arg(short = 'B', long, value_name = "SECONDS")]
    background: Option<u64>,
    /// How often to look at a background job; 0 leaves it running
    #[arg(short = 'P', long, value_name = "SECONDS")]
    poll: Option<u64>,
    /// End the task after this long
    #[arg(long, value_name = "SECONDS")]
    task_timeout: Option<u64>,
    /// Give each result on one line
    #[arg(short, long)]
    one_line: bool,
    /// Also write each host's result to a file of its name in this folder
    #[arg(short, long, value_name = "FOLDER")]
    tree: Option<PathBuf>,
    /// Only list the hosts
    #[arg(long)]
    list_hosts: bool,
    /// The folder that stands for a playbook's, for roles, plugins and group_vars
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    running: Running,
}

impl AdHocArgs {
    pub fn run(self, config: Config) -> Result<u8, Error> {
        let mut options = self.selection.into_options();
        self.running.apply(&mut options);
        options.playbook_dir = self.playbook_dir;
        let mut task = engine::AdHoc::default();
        (task.pattern, task.module, task.args) = (self.pattern, self.module_name, self.args);
        (task.background, task.poll, task.timeout) = (self.background, self.poll, self.task_timeout);
        (task.one_line, task.list_hosts, task.tree) = (self.one_line, self.list_hosts, self.tree);
        engine::run_module(config, options, &task)
    }
}
