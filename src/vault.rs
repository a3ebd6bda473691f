//! The flags of `understudy vault`.

use std::path::PathBuf;

use clap::{ArgAction, Args, Subcommand};
use understudy_engine::{Config, Error, VaultCommand, VaultOptions, VaultSource};

use crate::flags::VaultPasswords;

#[derive(Args)]
pub struct VaultArgs {
    #[command(subcommand)]
    action: Action,
    /// Has no effect
    #[arg(short, long, action = ArgAction::Count, global = true, hide = true)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Action {
    /// Write a new vault in the editor
    Create {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        sealing: Sealing,
        /// Has no effect: the editor is started with or without a terminal
        #[arg(long, hide_short_help = true)]
        skip_tty_check: bool,
    },
    /// Turn vaults into plain files
    Decrypt {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        output: Output,
    },
    /// Change a vault in the editor
    Edit {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        sealing: Sealing,
    },
    /// Print vaults
    View {
        #[command(flatten)]
        inputs: Inputs,
    },
    /// Turn plain files into vaults
    Encrypt {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        sealing: Sealing,
        #[command(flatten)]
        output: Output,
    },
    /// Print texts as !vault values
    #[command(name = "encrypt_string")]
    EncryptString {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        sealing: Sealing,
        #[command(flatten)]
        output: Output,
        /// The variable's name for each text, in order
        #[arg(short, long)]
        name: Vec<String>,
        /// The variable's name for the text on standard input
        #[arg(long, value_name = "NAME", conflicts_with = "prompt")]
        stdin_name: Option<String>,
        /// Ask for the text
        #[arg(short, long)]
        prompt: bool,
    },
    /// Give vaults another password
    Rekey {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        sealing: Sealing,
        /// A file or script that gives the new password
        #[arg(long, value_name = "FILE")]
        new_vault_password_file: Option<PathBuf>,
        /// The new password, as [LABEL@]SOURCE
        #[arg(long, value_name = "ID", conflicts_with = "new_vault_password_file")]
        new_vault_id: Option<String>,
    },
}

#[derive(Args)]
struct Inputs {
    /// Files, or for encrypt_string texts; - is standard input
    inputs: Vec<String>,
    #[command(flatten)]
    passwords: VaultPasswords,
}

#[derive(Args)]
struct Sealing {
    /// The label of the password that encrypts, if there are several
    #[arg(long, value_name = "LABEL")]
    encrypt_vault_id: Option<String>,
}

#[derive(Args)]
struct Output {
    /// Write here, and leave the input as it is; - is standard output
    #[arg(long, value_name = "FILE", help_heading = None::<&str>)]
    output: Option<PathBuf>,
}

impl VaultArgs {
    pub fn run(self, config: &Config) -> Result<(), Error> {
        let mut options = VaultOptions::default();
        let (command, inputs, sealing, output) = match self.action {
            Action::Create { inputs, sealing, .. } => (VaultCommand::Create, inputs, Some(sealing), None),
            Action::Decrypt { inputs, output } => (VaultCommand::Decrypt, inputs, None, Some(output)),
            Action::Edit { inputs, sealing } => (VaultCommand::Edit, inputs, Some(sealing), None),
            Action::View { inputs } => (VaultCommand::View, inputs, None, None),
            Action::Encrypt { inputs, sealing, output } => (VaultCommand::Encrypt, inputs, Some(sealing), Some(output)),
            Action::EncryptString { inputs, sealing, output, name, stdin_name, prompt } => {
                (options.names, options.stdin_name, options.ask_for_text) = (name, stdin_name, prompt);
                (VaultCommand::EncryptString, inputs, Some(sealing), Some(output))
            }
            Action::Rekey { inputs, sealing, new_vault_password_file, new_vault_id } => {
                options.new_password =
                    new_vault_id.map(VaultSource::Id).or(new_vault_password_file.map(VaultSource::PasswordFile));
                (VaultCommand::Rekey, inputs, Some(sealing), None)
            }
        };
        options.inputs = inputs.inputs;
        options.passwords = inputs.passwords.into_sources();
        options.encrypt_with = sealing.and_then(|sealing| sealing.encrypt_vault_id);
        options.output = output.and_then(|output| output.output);
        understudy_engine::run_vault(config, command, &options)
    }
}
