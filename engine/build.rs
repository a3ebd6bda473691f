//! Builds the static agent that the engine embeds, and packs it for the upload.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;
use sha1::{Digest, Sha1};

fn main() -> Result<(), Box<dyn Error>> {
    for input in ["../modules/src", "../modules/examples", "../modules/Cargo.toml", "../compat/src"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let output = PathBuf::from(env::var("OUT_DIR")?);
    // Cargo has locked its own folder. Ours lies beside it, so that checks, tests and builds share one agent.
    let folder = output.ancestors().nth(4).unwrap_or(&output).join("agent");
    let agent = fs::read(build_agent(&folder)?)?;
    fs::write(output.join("agent"), &agent)?;
    // A debug build is not worth the time that packing it tightly takes.
    let level = if env::var("PROFILE")? == "release" { 9 } else { 0 };
    let mut lz4 = lz4::EncoderBuilder::new().level(level).build(fs::File::create(output.join("agent.lz4"))?)?;
    lz4.write_all(&agent)?;
    lz4.finish().1?;
    let mut gzip = GzEncoder::new(fs::File::create(output.join("agent.gz"))?, Compression::new(level));
    gzip.write_all(&agent)?;
    gzip.finish()?;
    println!("cargo::rustc-env=AGENT_HASH={}", hex::encode(Sha1::digest(&agent)));
    Ok(())
}

fn build_agent(folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--package", "understudy-modules", "--example", "agent", "--target", &target]);
    cargo.arg("--target-dir").arg(folder);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static\x1f-Cstrip=symbols");
    // Under clippy, this names the linter.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    if profile == "release" {
        cargo.arg("--release").env("CARGO_PROFILE_RELEASE_LTO", "true");
        cargo.env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1").env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s");
    }
    if !cargo.status()?.success() {
        return Err("the agent did not build".into());
    }
    Ok(folder.join(target).join(profile).join("examples/agent"))
}
