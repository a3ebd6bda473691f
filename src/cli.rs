//! The commands, and which one a command line means.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use understudy_engine as engine;
use understudy_engine::{Config, Error};

use crate::adhoc::AdHocArgs;
use crate::inventory::InventoryArgs;
use crate::playbook::PlaybookArgs;
use crate::test::TestArgs;
use crate::{shims, vault};

const EXAMPLES: &str = "\
Examples:
  understudy -i hosts site.yml                   Run a playbook
  understudy -i hosts site.yml --check --diff    See what it would change
  understudy -i hosts site.yml -l web -t deploy  Run some of its tasks on some hosts
  understudy plan -i hosts site.yml              See its batches, and what would stop it
  understudy -i hosts site.yml --journal run.jl  Record it, so that --resume can carry on
  understudy shims ~/bin                         Stand in for ansible-playbook and its kin";

/// Runs Ansible playbooks. Type it where you typed ansible-playbook.
#[derive(Parser)]
#[command(name = "understudy", after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
#[command(subcommand_negates_reqs = true, infer_long_args = true, args_override_self = true)]
#[command(arg_required_else_help = true, disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    playbook: PlaybookArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run playbooks, as with no command
    #[command(alias = "ansible-playbook", hide = true)]
    Playbook(PlaybookArgs),
    /// Show each play's batches and the failures that would stop the run, without running anything
    Plan {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Settle what depends on the hosts, by running as --check does
        #[arg(long)]
        connect: bool,
        #[command(flatten)]
        run: PlaybookArgs,
    },
    /// List what moving from ansible-core 2.18 to a newer one will change; give --mock, --replay or --check
    Port {
        /// The newer release
        #[arg(long, value_name = "VERSION", default_value = "2.22")]
        to: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        run: PlaybookArgs,
    },
    /// Show where each host stands, from a run's journal
    Status {
        /// The file that was given to --journal
        journal: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Have a run finish the batches under way, and start no other
    Stop {
        /// The file that was given to --journal
        journal: PathBuf,
    },
    /// Give the approval that a run waits for
    Approve {
        /// The file that was given to --journal
        journal: PathBuf,
    },
    /// Show a variable's value for a host, where it is defined, and what it overrides
    #[command(mut_arg("playbooks", |playbooks| playbooks.required(false)))]
    Explain {
        /// The host
        host: String,
        /// The variable's name
        variable: String,
        #[command(flatten)]
        run: PlaybookArgs,
    },
    /// Test playbooks against pretend hosts
    Test(TestArgs),
    /// Run one module on some hosts, as ansible does
    #[command(alias = "adhoc")]
    Ansible(AdHocArgs),
    /// Show the inventory, as ansible-inventory does
    #[command(alias = "ansible-inventory")]
    Inventory(InventoryArgs),
    /// Encrypt and decrypt files, as ansible-vault does
    #[command(alias = "ansible-vault")]
    Vault(vault::VaultArgs),
    /// Put ansible-playbook, ansible, ansible-inventory and ansible-vault in a folder, served by this program
    Shims {
        /// The folder, which is made if need be; put it first on PATH
        folder: PathBuf,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

/// Reads the command line. Under the name of one of Ansible's commands, the program is that command.
pub fn parse() -> Command {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let program =
        words.first().map(Path::new).and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    let shim = shims::NAMES.into_iter().find(|name| *name == program);
    if let Some(name) = shim {
        words.splice(..1, ["understudy".into(), name.into()]);
    }
    // Tools read the first line for the version of Ansible.
    let version = format!("[core {}]", engine::ANSIBLE_VERSION);
    let flag = clap::Arg::new("version")
        .long("version")
        .global(true)
        .action(clap::ArgAction::Version)
        .help("Print the version");
    let definition = Cli::command().version(version).propagate_version(true).disable_version_flag(true).arg(flag);
    match definition.try_get_matches_from(words).and_then(|mut matches| command_of(&mut matches)) {
        Ok(command) => command,
        Err(error) if error.kind() == clap::error::ErrorKind::DisplayVersion => {
            let _ = io::stdout().write_all(version_text(shim.unwrap_or("ansible-playbook")).as_bytes());
            std::process::exit(0)
        }
        Err(error) => error.exit(),
    }
}

fn command_of(matches: &mut clap::ArgMatches) -> Result<Command, clap::Error> {
    match matches.subcommand() {
        Some(_) => Command::from_arg_matches_mut(matches),
        None => PlaybookArgs::from_arg_matches_mut(matches).map(Command::Playbook),
    }
}

fn version_text(command: &str) -> String {
    let config = Config::discover().unwrap_or_default();
    let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let after_flag = words.windows(2).rfind(|pair| pair[0] == "--ansible").map(|pair| pair[1].as_str());
    let given = after_flag.or_else(|| words.iter().find_map(|word| word.strip_prefix("--ansible=")));
    let chosen = engine::chosen_release(&config, given).ok().flatten();
    format!(
        "{command} [core {ansible}]\n  This is understudy {}, not Ansible. It follows ansible-core {ansible}.\n  \
         config file = {}\n  executable location = {}\n",
        env!("CARGO_PKG_VERSION"),
        config.file().map_or_else(|| "None".into(), |file| file.display().to_string()),
        std::env::current_exe().unwrap_or_default().display(),
        ansible = chosen.map_or_else(|| engine::ANSIBLE_VERSION.into(), |release| release.to_string()),
    )
}

impl Command {
    /// Returns the exit code.
    pub fn run(self) -> Result<u8, Error> {
        match self {
            Command::Playbook(args) => args.run(Config::discover()?),
            Command::Status { journal, json } => engine::show_status(&journal, json).map(|()| 0),
            Command::Stop { journal } => engine::stop_rollout(&journal).map(|()| 0),
            Command::Approve { journal } => engine::approve_rollout(&journal).map(|()| 0),
            Command::Plan { json, connect, run } => {
                let (mut options, playbooks) = run.into_options();
                options.plan_connects = connect;
                engine::show_plan(Config::discover()?, options, &playbooks, json).map(|()| 0)
            }
            Command::Port { to, json, run } => {
                let (options, playbooks) = run.into_options();
                engine::show_port(Config::discover()?, options, &playbooks, &to, json)
            }
            Command::Explain { host, variable, run } => {
                let (options, playbooks) = run.into_options();
                engine::explain_variable(Config::discover()?, options, &playbooks, &host, &variable).map(|()| 0)
            }
            Command::Test(args) => args.run(&Config::discover()?),
            Command::Ansible(args) => args.run(Config::discover()?),
            Command::Inventory(args) => args.run(Config::discover()?).map(|()| 0),
            Command::Vault(args) => args.run(&Config::discover()?).map(|()| 0),
            Command::Shims { folder } => Ok(exit_code(shims::install(&folder))),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "understudy", &mut script);
                Ok(exit_code(io::stdout().write_all(&script)))
            }
            Command::Man => Ok(exit_code(clap_mangen::Man::new(Cli::command()).render(&mut io::stdout()))),
        }
    }
}

fn exit_code(result: io::Result<()>) -> u8 {
    u8::from(result.inspect_err(|error| engine::print_error(error)).is_err())
}
