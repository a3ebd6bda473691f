//! Building the parts of a run, and closing them after it.

use crate::scheduler::rules::RolloutRules;
use crate::steering::{Steering, check_rules};
use std::path::PathBuf;
use std::sync::Arc;
use understudy_project::playbook::Playbook;

use understudy_base::config::{Config, absolute};
use understudy_base::control::RunControl;
use understudy_base::error::Result;
use understudy_base::options::{Options, Recording};
use understudy_base::setting;
use understudy_base::settings::Severity;
use understudy_compat::{Dict, dict};
use understudy_project::project::Project;
use understudy_python::Bridge;
use understudy_transport::Defaults;

use super::passwords::connection_with_passwords;
use crate::event::Events;
use crate::executor::{ActionExecutor, RunCalls};
use crate::journal::{Journal, RunInfo, Surroundings, Use};
use crate::load;
use crate::mock::Mock;
use crate::mock::rules::Rules;
use crate::plan::PlanEffects;
use crate::remote::{Hosts, LiveHosts};
use crate::runtime::{Effects, Live, Runtime};
use crate::scheduler::Run;
use crate::vars::VarStore;

/// What a command opens a project for.
pub(crate) enum Purpose {
    Run,
    /// Only to read it.
    Inspect,
    Plan,
    Test(Arc<Mock>),
}

/// Owns the parts. The layers below are handed only those that they need.
pub(crate) struct Session {
    pub store: Arc<VarStore>,
    pub runtime: Runtime,
    pub rules: RolloutRules,
    journal: Option<Arc<Journal>>,
}

impl Session {
    /// Reads the passwords, the extra variables and the inventory. `playbook_folders` are searched for plugins.
    pub fn open(
        config: Config,
        options: Options,
        purpose: Purpose,
        events: Arc<Events>,
        playbook_folders: &[PathBuf],
    ) -> Result<Session> {
        let mut project = Project::open(config, options, events.notifier(), playbook_folders)?;
        project.is_live &= matches!(purpose, Purpose::Run | Purpose::Inspect);
        if matches!(purpose, Purpose::Plan) && project.settings.loose_conditions == Severity::Warn {
            project.settings.loose_conditions = Severity::Ignore;
        }
        events.follow(project.rules());
        crate::report::label_errors(project.rules());
        let Project { config, options, notifier, .. } = &project;
        let bridge = Arc::new(Bridge::new(
            config,
            project.catalog.clone(),
            notifier.clone(),
            project.files.secrets.clone(),
            command_line(&project),
        ));
        let defaults =
            Defaults::new(config, &connection_with_passwords(options, config)?)?.following(project.rules(), config);
        let control = Arc::new(RunControl::default());
        let document = |file: &PathBuf| project.files.document(&absolute(&file.to_string_lossy(), None));
        let rules = options
            .rollout
            .as_ref()
            .map(|file| RolloutRules::of_file(&document(file)?))
            .transpose()?
            .unwrap_or_default();
        let journal = if matches!(purpose, Purpose::Run) && options.mock.is_none() {
            open_journal(&project, &control)?
        } else {
            None
        };
        let mock = match (&purpose, &options.mock) {
            (Purpose::Test(mock), _) => Some(mock.clone()),
            (Purpose::Run, Some(file)) => Some(Arc::new(Mock::new(Rules::of_file(&document(file)?)?))),
            _ => None,
        };
        let hosts: Box<dyn Hosts> = match &mock {
            Some(mock) => Box::new(mock.hosts.clone()),
            None => Box::new(LiveHosts::new(bridge.clone(), notifier.clone())),
        };
        let effects: Arc<dyn Effects> = match (purpose, mock) {
            (_, Some(mock)) => mock,
            (Purpose::Plan, _) => Arc::new(PlanEffects),
            _ => journal.clone().map_or_else(|| Arc::new(Live) as _, |journal| journal as _),
        };
        let folder = playbook_folders.first().cloned().unwrap_or_else(|| absolute(".", None));
        let store =
            VarStore::new(Arc::new(project), bridge.clone(), Box::new(RunCalls(effects.clone())), defaults, &folder)?;
        load::inventory::load(&store)?;
        Ok(Session { store, runtime: Runtime { hosts, effects, bridge, events, control }, rules, journal })
    }

    /// Hands `work` a run under the rollout rules, once they are found to fit `playbooks`.
    pub fn steer(&self, playbooks: &[Playbook], work: impl FnOnce(Run) -> Result<u8>) -> Result<u8> {
        check_rules(&self.store, &self.rules, playbooks)?;
        let steering = Steering::new(&self.store, &self.runtime, self.journal.as_deref(), &self.rules)?;
        steering.with_leases(playbooks, || {
            self.runtime.effects.begin(&self.store)?;
            let exit_code = work(self.run().with_rules(&self.rules).with_operator(&steering))?;
            if exit_code == 0 {
                steering.warn_of_plays_left();
            }
            Ok(exit_code)
        })
    }

    pub fn run(&self) -> Run<'_> {
        Run::new(&self.store, &self.runtime, &ActionExecutor)
    }
}

/// Opens a session for `work`, and closes every connection and output after it, whatever it comes to.
pub(super) fn in_session<T>(
    config: Config,
    options: Options,
    purpose: Purpose,
    events: Arc<Events>,
    folders: &[PathBuf],
    work: impl FnOnce(&Session) -> Result<T>,
) -> Result<T> {
    let result = Session::open(config, options, purpose, events.clone(), folders).and_then(|session| {
        let result = work(&session);
        events.flush();
        session
            .runtime
            .effects
            .uncollected_receipts()
            .iter()
            .for_each(|keep| session.runtime.hosts.remove_receipts(keep));
        session.runtime.hosts.close();
        // The process is about to end, and freeing each value of a large inventory first would only take time.
        std::mem::forget(session);
        result
    });
    events.close();
    result.map_err(|error| error.masked(|text| events.masks.text(text)))
}

/// The options under the names that plugins know them by.
fn command_line(project: &Project) -> Dict {
    let Project { config, options, settings, .. } = project;
    let connection = &options.connection;
    let or_setting = |given: &Option<String>, setting| given.clone().or_else(|| config.text(setting));
    dict! {
        "args" => options.arguments.clone(),
        "ask_pass" => options.passwords.ask_login,
        "become" => connection.escalate || config.switch(&setting::DEFAULT_BECOME),
        "become_ask_pass" => options.passwords.ask_become,
        "become_method" => or_setting(&connection.become_method, &setting::DEFAULT_BECOME_METHOD),
        "become_user" => connection.become_user.clone(),
        "check" => settings.check,
        "connection" => or_setting(&connection.connection, &setting::DEFAULT_TRANSPORT),
        "diff" => settings.diff,
        "extra_vars" => options.extra_vars.clone(),
        "flush_cache" => options.flush_cache,
        "force_handlers" => settings.force_handlers,
        "forks" => settings.forks,
        "inventory" => project.inventory_sources.clone(),
        "private_key_file" => connection.private_key.as_deref(),
        "remote_user" => or_setting(&connection.user, &setting::DEFAULT_REMOTE_USER),
        "skip_tags" => settings.skip_tags.clone(),
        "ssh_common_args" => connection.ssh_common_args.clone(),
        "ssh_extra_args" => connection.ssh_extra_args.clone(),
        "start_at_task" => options.start_at_task.clone(),
        "step" => options.step,
        "subset" => options.limit.clone(),
        "tags" => settings.tags.clone(),
        "timeout" => connection.timeout,
        "verbosity" => u32::from(settings.verbosity),
    }
}

fn open_journal(project: &Project, control: &Arc<RunControl>) -> Result<Option<Arc<Journal>>> {
    let options = &project.options;
    let (file, used_to) = match &options.recording {
        Some(Recording::Journal(file)) => (file, Use::Record),
        Some(Recording::Resume(file)) if project.settings.check => (file, Use::Preview),
        Some(Recording::Resume(file)) => (file, Use::Resume),
        Some(Recording::Replay(file)) => (file, Use::Replay),
        _ => return Ok(None),
    };
    let run = Surroundings {
        control: control.clone(),
        secrets: project.files.secrets.clone(),
        notifier: project.notifier.clone(),
        redo: options.redo.clone(),
        in_doubt: options.in_doubt,
    };
    Ok(Some(Arc::new(Journal::open(file, used_to, RunInfo::new(project, &options.arguments), run)?)))
}
