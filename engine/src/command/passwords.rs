//! The login and `become` passwords that the command line asks for.

use understudy_base::config::Config;
use understudy_base::error::Result;
use understudy_base::options::{ConnectionOptions, Options};
use understudy_base::prompt::ask_secret;
use understudy_base::setting;
use understudy_project::files::read_password_file;

/// The connection's options, with the passwords asked for or read.
pub(super) fn connection_with_passwords(options: &Options, config: &Config) -> Result<ConnectionOptions> {
    let (given, mut connection) = (&options.passwords, options.connection.clone());
    let login_file = setting::CONNECTION_PASSWORD_FILE;
    let become_file = setting::BECOME_PASSWORD_FILE;
    let asks_become = setting::DEFAULT_BECOME_ASK_PASS;
    let asks_login = given.ask_login || config.switch(&setting::DEFAULT_ASK_PASS);
    if asks_login {
        connection.password = Some(ask_secret("SSH password: ")?);
    } else if let Some(file) = given.login_file.clone().or_else(|| config.path(&login_file)) {
        connection.password = Some(read_password_file(&file)?);
    }
    if given.ask_become || config.switch(&asks_become) {
        let question = if asks_login { "BECOME password[defaults to SSH password]: " } else { "BECOME password: " };
        let answer = Some(ask_secret(question)?).filter(|answer| !answer.is_empty());
        connection.become_password = answer.or(connection.password.clone().filter(|_| asks_login));
    } else if let Some(file) = given.become_file.clone().or_else(|| config.path(&become_file)) {
        connection.become_password = Some(read_password_file(&file)?);
    }
    Ok(connection)
}
