//! The controller's end of the Python worker, which is `python/understudy_worker`.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use understudy_compat::{Dict, Value, dict, json, redaction, shell};
use understudy_modules::{Request, wire};
use understudy_transport::{Pipe, read_until};

use super::imports::Unit;
use super::{Program, parse_result};
use crate::package::WORKER;

/// The shell words that make Python ask for the worker and run it.
pub(super) fn arguments() -> String {
    WORKER.arguments().map(|word| shell::quote(&word)).join(" ")
}

/// The arguments, and which of their texts are secrets, so that the module keeps those out of the host's log.
fn module_input(arguments: &Dict) -> String {
    let mut input = dict! { "ANSIBLE_MODULE_ARGS" => arguments.clone() };
    if !redaction::is_empty() {
        let written = to_json(arguments);
        let is_given = |secret: &String| {
            let quoted = json::dump(&secret.into(), &json::Style::default());
            written.contains(&quoted[1..quoted.len() - 1])
        };
        input.insert("known_secrets", redaction::all().into_iter().filter(is_given).collect::<Vec<_>>());
    }
    to_json(&input)
}

pub(super) fn to_json(arguments: &Dict) -> String {
    json::dump(&Value::from(arguments.clone()), &json::Style::default())
}

/// What a worker runs in a process of its own.
pub enum Job<'a> {
    Module {
        program: &'a Program,
        arguments: Dict,
    },
    /// A shell command that prints a module's result.
    Command(&'a str),
}

/// A frame's body holds each unit's source, then its bytecode.
#[derive(Serialize)]
struct UnitHeader<'a> {
    name: &'a str,
    is_package: bool,
    source: usize,
    bytecode: usize,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "job")]
struct Order<'a> {
    /// Without its arguments, which only the job's own process parses.
    request: Request,
    units: Vec<UnitHeader<'a>>,
    module: Option<&'a str>,
    /// A module's arguments as JSON, or a command.
    input: String,
    /// The name under which the host keeps the result.
    receipt: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Answer {
    Hello {
        cache_tag: Option<String>,
        python: Option<String>,
    },
    /// The body is the job's output, then its errors.
    Ran {
        rc: i64,
        stdout: usize,
    },
    Done {
        result: Dict,
    },
    /// Python's packages have changed since the worker started. It ran nothing, and leaves.
    Retired,
}

pub struct Worker {
    pipe: Pipe,
    /// The interpreter's path.
    pub python: Option<String>,
    /// What its Python calls its bytecode files, such as `cpython-311`.
    cache_tag: Option<String>,
    sent: HashMap<String, Arc<Unit>>,
}

impl Worker {
    /// Takes over a pipe on which Python is starting with [`arguments`]. The error is what was printed instead.
    pub fn start(mut pipe: Pipe) -> Result<Worker, String> {
        read_until(&mut pipe, &["understudy:python"]).map_err(|unexpected| unexpected.text)?;
        pipe.write_all(WORKER.content.as_bytes()).map_err(|error| error.to_string())?;
        read_until(&mut pipe, &[&String::from_utf8_lossy(wire::MAGIC)]).map_err(|unexpected| unexpected.text)?;
        match wire::read_frame(&mut pipe).map_err(|error| error.to_string())?.0 {
            Answer::Hello { cache_tag, python } => {
                let cache_tag = cache_tag.filter(|tag| tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'));
                Ok(Worker { pipe, python, cache_tag, sent: HashMap::new() })
            }
            _ => Err("the Python worker did not say hello".into()),
        }
    }

    pub fn pipe(&mut self) -> &mut Pipe {
        &mut self.pipe
    }

    /// `None` if the worker has retired instead of running the job.
    pub fn run(&mut self, job: &Job, request: &Request, receipt: Option<&str>) -> io::Result<Option<Dict>> {
        let request = Request { args: Dict::new(), ..request.clone() };
        let (mut units, mut body) = (Vec::new(), Vec::new());
        let (module, input) = match job {
            Job::Command(command) => (None, command.to_string()),
            Job::Module { program, arguments } => {
                for unit in program.imports.iter().chain([&program.main]) {
                    let earlier = self.sent.insert(unit.name.clone(), unit.clone());
                    if earlier.is_some_and(|earlier| Arc::ptr_eq(&earlier, unit) || earlier.source == unit.source) {
                        continue;
                    }
                    let bytecode = self.bytecode(unit).unwrap_or_default();
                    let Unit { name, is_package, source, .. } = &**unit;
                    units.push(UnitHeader {
                        name,
                        is_package: *is_package,
                        source: source.len(),
                        bytecode: bytecode.len(),
                    });
                    body.extend_from_slice(source);
                    body.extend(bytecode);
                }
                (Some(program.main.name.as_str()), module_input(arguments))
            }
        };
        wire::write_frame(&mut self.pipe, &Order { request, units, module, input, receipt }, &body)?;
        match wire::read_frame(&mut self.pipe)? {
            (Answer::Ran { rc, stdout }, output) => {
                let (stdout, stderr) = output.split_at(stdout.min(output.len()));
                Ok(Some(parse_result(rc, &String::from_utf8_lossy(stdout), &String::from_utf8_lossy(stderr))))
            }
            (Answer::Done { result }, _) => Ok(Some(result)),
            (Answer::Retired, _) => Ok(None),
            (Answer::Hello { .. }, _) => Err(io::Error::other("the Python worker sent a message out of turn")),
        }
    }

    /// The unit's bytecode, if the controller has it up to date for the host's Python. Compiling is most of a start.
    fn bytecode(&self, unit: &Unit) -> Option<Vec<u8>> {
        let name = format!("__pycache__/{}.{}.pyc", unit.file.file_stem()?.to_str()?, self.cache_tag.as_ref()?);
        let bytecode = fs::read(unit.file.with_file_name(name)).ok()?;
        // PEP 552: a magic number, flags, then the low 32 bits of the source's time and size.
        let expected = [0, fs::metadata(&unit.file).ok()?.mtime() as u32, unit.source.len() as u32];
        (bytecode.get(4..16)? == expected.map(u32::to_le_bytes).as_flattened()).then_some(bytecode)
    }
}
