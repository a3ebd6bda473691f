//! The program that runs on hosts.

fn main() -> std::process::ExitCode {
    understudy_modules::agent::main()
}
