//! The flags of `understudy inventory`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use understudy_engine::{self as engine, Config, Error};

use crate::flags::Selection;

#[derive(Args)]
#[command(group(ArgGroup::new("view").args(["list", "host", "graph"])))]
pub struct InventoryArgs {
    /// The group that --graph starts from
    #[arg(default_value = "all")]
    group: String,
    /// Show every group and host
    #[arg(long)]
    list: bool,
    /// Show one host's variables
    #[arg(long)]
    host: Option<String>,
    /// Show the groups as a tree
    #[arg(long)]
    graph: bool,
    /// Write YAML in place of JSON
    #[arg(short, long)]
    yaml: bool,
    /// Write TOML in place of JSON
    #[arg(long, conflicts_with = "yaml")]
    toml: bool,
    /// Add variables to the tree
    #[arg(long)]
    vars: bool,
    /// Keep each variable on the group or host that defines it
    #[arg(long)]
    export: bool,
    /// Write to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder that stands for a playbook's, for group_vars and host_vars
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

impl InventoryArgs {
    pub fn run(self, config: Config) -> Result<(), Error> {
        let mut options = self.selection.into_options();
        options.playbook_dir = self.playbook_dir;
        let mut query = engine::InventoryQuery::default();
        query.view = match self.host {
            Some(host) => Some(engine::InventoryView::Host(host)),
            None if self.graph => Some(engine::InventoryView::Graph(self.group)),
            None => self.list.then_some(engine::InventoryView::List),
        };
        (query.yaml, query.variables, query.export, query.output) = (self.yaml, self.vars, self.export, self.output);
        query.toml = self.toml;
        engine::show_inventory(config, options, &query)
    }
}
