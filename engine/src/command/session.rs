//! Building the parts of a run, and closing them after it.

use std::path::PathBuf;
use std::sync::Arc;

use understudy_base::config::{Config, absolute};
use understudy_base::control::RunControl;
use understudy_base::error::Result;
use understudy_base::options::{Options, Recording};
use understudy_base::settings::Severity;
use understudy_project::project::Project;
use understudy_python::Bridge;
use understudy_transport::Defaults;

use super::passwords::connection_with_passwords;
use crate::event::Events;
use crate::executor::{ActionExecutor, RunCalls};
use crate::journal::{Journal, Surroundings};
use crate::load;
use crate::mock::Mock;
use crate::mock::rules::Rules;
use crate::plan::PlanEffects;
use crate::remote::LiveHosts;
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
        let Project { config, options, notifier, .. } = &project;
        let bridge =
            Arc::new(Bridge::new(config, project.catalog.clone(), notifier.clone(), project.settings.verbosity));
        let hosts = Box::new(LiveHosts::new(bridge.clone(), notifier.clone()));
        let defaults = Defaults::new(config, &connection_with_passwords(options, config)?)?;
        let control = Arc::new(RunControl::default());
        let effects = effects_for(purpose, &project, &control)?;
        let folder = playbook_folders.first().cloned().unwrap_or_else(|| absolute(".", None));
        let store =
            VarStore::new(Arc::new(project), bridge.clone(), Box::new(RunCalls(effects.clone())), defaults, &folder)?;
        load::inventory::load(&store)?;
        Ok(Session { store, runtime: Runtime { hosts, effects, bridge, events, control } })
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
        session.runtime.hosts.close();
        // The process is about to end, and freeing each value of a large inventory first would only take time.
        std::mem::forget(session);
        result
    });
    events.close();
    result
}

/// What stands between the run and the outside: nothing, a mock, a journal or a plan.
fn effects_for(purpose: Purpose, project: &Project, control: &Arc<RunControl>) -> Result<Arc<dyn Effects>> {
    let run = Surroundings {
        control: control.clone(),
        secrets: project.files.secrets.clone(),
        notifier: project.notifier.clone(),
    };
    Ok(match (purpose, &project.options.recording) {
        (Purpose::Test(mock), _) => mock,
        (Purpose::Run, _) if let Some(file) = &project.options.mock => {
            Arc::new(Mock::new(Rules::of_file(&project.files.document(&absolute(&file.to_string_lossy(), None))?)?))
        }
        (Purpose::Run, Some(Recording::Journal(file))) => Arc::new(Journal::record(file, run)?),
        (Purpose::Run, Some(Recording::Resume(file))) => Arc::new(Journal::resume(file, run)?),
        (Purpose::Run, Some(Recording::Replay(file))) => Arc::new(Journal::replay(file, run)?),
        (Purpose::Plan, _) => Arc::new(PlanEffects),
        _ => Arc::new(Live),
    })
}
