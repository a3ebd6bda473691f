//! Builds the static Linux agents that the engine embeds, and packs them for the upload.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;
use sha1::{Digest, Sha1};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// As `uname -m` prints them, which is also how their Rust targets start.
const MACHINES: [&str; 2] = ["x86_64", "aarch64"];
/// Names the machines to build for, with commas between them. A missing target is then an error.
const CHOICE: &str = "UNDERSTUDY_AGENT_MACHINES";

/// Every byte of an agent is sent to every host, so it has no symbols and no relocations.
const AGENT_FLAGS: [&str; 3] = ["-Ctarget-feature=+crt-static", "-Cstrip=symbols", "-Crelocation-model=static"];

/// A Rust target for an agent, and its linker if cargo would not find that itself.
struct Toolchain {
    target: String,
    linker: Option<String>,
}

fn main() -> Result<()> {
    for input in ["../modules/src", "../modules/examples", "../modules/Cargo.toml", "../compat/src"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed={CHOICE}");
    let output = PathBuf::from(env::var("OUT_DIR")?);
    declare_mac_framework(&output)?;
    if !cfg!(feature = "agents") {
        return Ok(fs::write(output.join("agents.rs"), "&[]")?);
    }
    // Cargo has locked its own folder. Ours lies beside it, so that checks, tests and builds share one agent.
    let folder = output.ancestors().nth(4).unwrap_or(&output).join("agent");
    let (chosen, own) = (env::var(CHOICE).ok(), env::var("CARGO_CFG_TARGET_ARCH")?);
    let mut machines = chosen.as_ref().map_or(MACHINES.to_vec(), |list| list.split_terminator(',').collect());
    if chosen.is_none() && !machines.contains(&own.as_str()) {
        machines.push(&own);
    }
    let mut entries = String::new();
    for machine in machines {
        match toolchain(machine)? {
            Some(toolchain) => entries += &pack(machine, &fs::read(build_agent(&toolchain, &folder)?)?, &output)?,
            None if chosen.is_some() => {
                return Err(
                    format!("no agent for {machine}: run `rustup target add {machine}-unknown-linux-musl`").into()
                );
            }
            None => {}
        }
    }
    if entries.is_empty() {
        println!("cargo::warning=no Linux target is installed, so no agent is embedded and every host needs Python");
    }
    Ok(fs::write(output.join("agents.rs"), format!("&[{entries}]"))?)
}

/// Lets `cargo zigbuild` link for a Mac without Apple's SDK.
fn declare_mac_framework(output: &Path) -> Result<()> {
    let has_sdk = cfg!(target_os = "macos") || env::var_os("SDKROOT").is_some();
    if env::var("CARGO_CFG_TARGET_OS")? == "macos" && !has_sdk {
        let framework = output.join("CoreFoundation.framework");
        fs::create_dir_all(&framework)?;
        fs::write(framework.join("CoreFoundation.tbd"), include_str!("CoreFoundation.tbd"))?;
        println!("cargo::rustc-link-search=framework={}", output.display());
    }
    Ok(())
}

/// The program's own target if that fits; else musl, which Rust links by itself; else glibc with a C compiler.
fn toolchain(machine: &str) -> Result<Option<Toolchain>> {
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" && env::var("CARGO_CFG_TARGET_ARCH")? == machine {
        return Ok(Some(Toolchain { target: env::var("TARGET")?, linker: None }));
    }
    for (library, linker) in [("musl", "rust-lld".to_owned()), ("gnu", format!("{machine}-linux-gnu-gcc"))] {
        let target = format!("{machine}-unknown-linux-{library}");
        if !is_installed(&target)? {
            continue;
        }
        let variable = format!("CARGO_TARGET_{}_LINKER", target.to_uppercase().replace('-', "_"));
        println!("cargo::rerun-if-env-changed={variable}");
        if env::var_os(&variable).is_some() || target == env::var("HOST")? {
            return Ok(Some(Toolchain { target, linker: None }));
        }
        if library == "musl" || Command::new(&linker).arg("--version").output().is_ok() {
            return Ok(Some(Toolchain { target, linker: Some(linker) }));
        }
        println!("cargo::warning=no agent for {machine}: install {linker}, or set {variable}");
    }
    Ok(None)
}

fn is_installed(target: &str) -> Result<bool> {
    let sysroot = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    let targets = Path::new(String::from_utf8(sysroot)?.trim()).join("lib/rustlib");
    // rustup rewrites this list when it adds a target.
    if targets.join("components").exists() {
        println!("cargo::rerun-if-changed={}", targets.join("components").display());
    }
    Ok(targets.join(target).join("lib").is_dir())
}

fn build_agent(Toolchain { target, linker }: &Toolchain, folder: &Path) -> Result<PathBuf> {
    let profile = env::var("PROFILE")?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--package", "understudy-modules", "--example", "agent", "--target", target]);
    cargo.arg("--target-dir").arg(folder);
    let flags =
        AGENT_FLAGS.map(String::from).into_iter().chain(linker.iter().map(|linker| format!("-Clinker={linker}")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", Vec::from_iter(flags).join("\x1f"));
    // Under clippy, this names the linter.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    if profile == "release" {
        cargo.arg("--release").env("CARGO_PROFILE_RELEASE_LTO", "true");
        cargo.env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1").env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s");
    }
    if !cargo.status()?.success() {
        return Err(format!("the agent did not build for {target}").into());
    }
    Ok(folder.join(target).join(profile).join("examples/agent"))
}

/// Writes an agent as it is and packed, and returns its entry in the table that `remote/agent.rs` includes.
fn pack(machine: &str, agent: &[u8], output: &Path) -> Result<String> {
    let [plain, lz4_file, gzip_file] =
        ["", ".lz4", ".gz"].map(|suffix| output.join(format!("agent-{machine}{suffix}")));
    fs::write(&plain, agent)?;
    // A debug build is not worth the time that packing it tightly takes.
    let level = if env::var("PROFILE")? == "release" { 9 } else { 0 };
    let mut lz4 = lz4::EncoderBuilder::new().level(level).build(fs::File::create(&lz4_file)?)?;
    lz4.write_all(agent)?;
    lz4.finish().1?;
    let mut gzip = GzEncoder::new(fs::File::create(&gzip_file)?, Compression::new(level));
    gzip.write_all(agent)?;
    gzip.finish()?;
    let hash = hex::encode(Sha1::digest(agent));
    Ok(format!(
        "Agent {{ machine: {machine:?}, hash: {hash:?}, content: include_bytes!({plain:?}), \
         packed: &[(\"lz4\", include_bytes!({lz4_file:?})), (\"gzip\", include_bytes!({gzip_file:?}))] }},"
    ))
}
