//! The client of the plugin process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use understudy_base::config::Config;
use understudy_base::notice::{Notice, Notifier};
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::Secrets;
use understudy_project::plugins::{Catalog, INSTALL_HINT, Kind};

use crate::codec::Codec;
use crate::error::BridgeError;
use crate::process::{Conversation, Process};
use crate::pure::PureResults;
use crate::task::TaskAccess;
use crate::{module, questions};

pub struct Bridge {
    pub modules: module::Modules,
    pub(crate) catalog: Arc<Catalog>,
    notifier: Notifier,
    secrets: Arc<Secrets>,
    config_file: Option<PathBuf>,
    /// What plugins read as `context.CLIARGS`.
    command_line: Dict,
    /// The process, and the generation of the catalog that it has been told of.
    process: Mutex<Option<(Arc<Process>, usize)>>,
    /// Where each filter and test may be, by kind, name and generation of the catalog.
    pub(crate) function_sources: Mutex<HashMap<(Kind, String, usize), Value>>,
    pub(crate) pure_results: PureResults,
}

impl Bridge {
    pub fn new(
        config: &Config,
        catalog: Arc<Catalog>,
        notifier: Notifier,
        secrets: Arc<Secrets>,
        command_line: Dict,
    ) -> Bridge {
        Bridge {
            modules: module::Modules::new(catalog.clone(), notifier.clone(), config),
            catalog,
            notifier,
            secrets,
            config_file: config.file().map(Path::to_owned),
            command_line,
            process: Mutex::default(),
            function_sources: Mutex::default(),
            pure_results: PureResults::default(),
        }
    }

    /// Has the side process do `operation`. `plugin` names what needs it, such as "the filter foo".
    pub(crate) fn call(
        &self,
        plugin: &str,
        operation: &str,
        arguments: Dict,
        task: Option<&dyn TaskAccess>,
    ) -> Result<Value, BridgeError> {
        let mut print = |text: &str| self.notifier.notify(Notice::Output(text.to_owned()));
        converse(&*self.process(plugin)?, &self.secrets, operation, arguments, task, &mut print)
    }

    /// Has the callback plugins do `operation`. What they print goes to `print`.
    pub fn call_callbacks(
        &self,
        plugins: &str,
        operation: &str,
        arguments: Dict,
        print: &mut dyn FnMut(&str),
    ) -> Result<Value, BridgeError> {
        converse(&*self.process(plugins)?, &self.secrets, operation, arguments, None, print)
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    fn process(&self, plugin: &str) -> Result<Arc<Process>, BridgeError> {
        let mut slot = self.process.lock();
        let (process, told) = match slot.take().filter(|(process, _)| !process.has_ended()) {
            Some((process, told)) => (process, Some(told)),
            None => (Arc::new(self.start_process(plugin)?), None),
        };
        let generation = self.catalog.generation();
        if told != Some(generation) {
            converse(&process, &self.secrets, "configure", self.search_paths(), None, &mut |_| {})?;
        }
        Ok(slot.insert((process, generation)).0.clone())
    }

    fn start_process(&self, plugin: &str) -> Result<Process, BridgeError> {
        let missing =
            || BridgeError::Failed(format!("Ansible's Python library is needed for {plugin}. {INSTALL_HINT}"));
        let library = self.catalog.library().ok_or_else(missing)?;
        library.warn_if_untested(&self.notifier);
        Process::start(library, self.config_file.as_deref())
            .map_err(|error| BridgeError::Failed(format!("cannot start {}: {error}", library.python.display())))
    }

    fn search_paths(&self) -> Dict {
        let folders: Dict =
            Kind::ALL.into_iter().map(|kind| (kind.name(), paths(&self.catalog.folders(kind)))).collect();
        dict! {
            "folders" => folders,
            "collections" => paths(&self.catalog.content_collections()),
            "command_line" => self.command_line.clone(), "vault_labels" => self.secrets.known.iter().map(|secret| &secret.label).collect::<Value>(),
        }
    }
}

pub(crate) fn paths(paths: &[PathBuf]) -> Value {
    paths.iter().map(PathBuf::as_path).collect()
}

/// Every message starts with a word. Ours are an operation, or the outcome of a question.
fn converse(
    process: &Process,
    secrets: &Secrets,
    operation: &str,
    arguments: Dict,
    task: Option<&dyn TaskAccess>,
    print: &mut dyn FnMut(&str),
) -> Result<Value, BridgeError> {
    tracing::trace!(operation, "plugin call");
    let may_take_line = matches!(operation, "function" | "lookup" | "action");
    let (mut conversation, mut codec) = (process.converse(may_take_line), Codec::default());
    let send = |conversation: &mut Conversation, message: Result<Vec<u8>, String>| {
        message.and_then(|message| conversation.send(&message)).map_err(BridgeError::Failed)
    };
    send(&mut conversation, codec.message(operation, &arguments.into()))?;
    let outcome = loop {
        let received = codec.decode(&conversation.receive().map_err(BridgeError::Failed)?);
        let Some([Value::Str(word), rest @ ..]) = received.as_list() else {
            return Err(BridgeError::Failed("the Python process that runs plugins spoke out of turn".into()));
        };
        match (word.as_str(), rest) {
            ("value", [value]) => break Ok(value.clone()),
            ("undefined", [message]) => break Err(BridgeError::Undefined(message.to_string())),
            ("unreachable", [message]) => break Err(BridgeError::Unreachable(message.to_string())),
            ("failed", [message]) => break Err(BridgeError::Failed(message.to_string())),
            ("output", [Value::Str(text)]) => print(text),
            // Asked for only when a plugin meets a vault, so that a journal is sealed only then.
            ("vault_password", [Value::Int(index)]) if (*index as usize) < secrets.known.len() => {
                let secret = &secrets.known[*index as usize];
                secrets.touch();
                send(&mut conversation, codec.message("value", &BASE64_STANDARD.encode(&secret.password).into()))?;
            }
            (question, given) => {
                let answer = questions::answer(question, given, task);
                let message = answer.and_then(|value| codec.message("value", &value).map_err(BridgeError::Failed));
                send(
                    &mut conversation,
                    message.or_else(|error| {
                        let (word, text) = match error {
                            BridgeError::Undefined(text) => ("undefined", text),
                            BridgeError::Unreachable(text) => ("unreachable", text),
                            BridgeError::Failed(text) => ("failed", text),
                        };
                        codec.message(word, &text.into())
                    }),
                )?;
            }
        }
    };
    conversation.finish();
    outcome
}
