//! Notifying handlers, and running those that are due.

use crate::runtime::Milestone;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use understudy_base::error::{Error, Result};
use understudy_project::playbook::{HandlerGroup, Task};

use super::batch::{Batch, BatchHost};
use super::flow::{FailureContext, active};
use crate::event::{Event, TaskInfo};
use crate::vars::Variables;

pub(super) struct Handlers {
    groups: Vec<HandlerGroup>,
    /// Who answers to each name and topic. It is built at the first notification.
    index: Option<HashMap<String, Vec<Arc<Task>>>>,
}

impl Handlers {
    pub fn new(groups: Vec<HandlerGroup>) -> Handlers {
        Handlers { groups, index: None }
    }

    pub fn add(&mut self, groups: Vec<HandlerGroup>) {
        self.groups.extend(groups);
        self.index = None;
    }
}

impl Batch<'_> {
    pub(super) fn notify(&self, member: &BatchHost, topic: &str, on_failure: FailureContext) -> Result<()> {
        if self.answering(topic)?.is_empty() {
            let problem = format!(
                "The requested handler '{topic}' was not found in either the main handlers list nor in the listening handlers list"
            );
            if !self.project.settings.error_on_missing_handler {
                self.project.warn(problem);
                return Ok(());
            }
            let groups = self.handlers.lock().groups.clone();
            let known = groups
                .iter()
                .flat_map(|group| group.iter())
                .flat_map(|handler| handler.listen.iter().cloned().chain([handler.name.to_string()]));
            return Err(Error::other(problem).suggest(topic, known));
        }
        self.runtime.effects.note(Milestone::Notified { host: member.name(), topic });
        if on_failure.is_in_handler {
            return self.make_due(member, topic);
        }
        // Which handler it means is settled at the flush, since a role included before then may bring a newer one.
        member.progress().notifications.insert(topic.to_owned());
        Ok(())
    }

    pub(super) fn has_handlers_due(&self, member: &BatchHost) -> bool {
        let progress = member.progress();
        !(progress.notifications.is_empty() && progress.due_handlers.is_empty())
    }

    /// Runs the due handlers in the order of their definition. One that a later one notifies waits for the next flush.
    pub(super) fn flush_handlers(&self, hosts: &[&BatchHost], on_failure: FailureContext) -> Result<()> {
        let mut hosts = active(hosts);
        hosts.retain(|member| self.has_handlers_due(member));
        for member in &hosts {
            let topics = std::mem::take(&mut member.progress().notifications);
            topics.iter().try_for_each(|topic| self.make_due(member, topic))?;
        }
        let groups = if hosts.is_empty() { Vec::new() } else { self.handlers.lock().groups.clone() };
        for handler in groups.iter().flat_map(|group| group.iter()) {
            let mut due = active(&hosts);
            due.retain(|member| member.progress().due_handlers.remove(&handler.id));
            due.iter().for_each(|member| {
                self.runtime.effects.note(Milestone::HandlerStart { host: member.name(), handler: handler.id })
            });
            self.task(handler, &due, FailureContext { is_in_handler: true, ..on_failure })?;
        }
        Ok(())
    }

    fn make_due(&self, member: &BatchHost, topic: &str) -> Result<()> {
        for task in self.answering(topic)? {
            self.runtime.effects.note(Milestone::HandlerDue { host: member.name(), topic, handler: task.id });
            if member.progress().due_handlers.insert(task.id) {
                let handler = TaskInfo { task: &task, title: &task.title(&task.name) };
                self.runtime.events.emit(Event::Notified { handler, host: member.name() });
            }
        }
        Ok(())
    }

    fn answering(&self, topic: &str) -> Result<Vec<Arc<Task>>> {
        let handlers = &mut *self.handlers.lock();
        let index = match &mut handlers.index {
            Some(index) => index,
            empty => empty.insert(self.index(&handlers.groups)?),
        };
        Ok(index.get(topic).cloned().unwrap_or_default())
    }

    /// For each topic: the newest handler of that name, and each that listens to it but for older ones of the same name.
    fn index(&self, groups: &[HandlerGroup]) -> Result<HashMap<String, Vec<Arc<Task>>>> {
        let scope = self.scope();
        let variables = Variables::new(self.store).in_play(&scope)?;
        let handlers = groups.iter().rev().flat_map(|group| group.iter());
        let named: Vec<_> = handlers.map(|handler| (handler, self.handler_name(handler, &variables))).collect();
        let (mut index, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (handler, name) in &named {
            for topic in name.iter().flat_map(|name| spellings(handler, name)) {
                index.entry(topic).or_insert_with(|| vec![Arc::clone(handler)]);
            }
        }
        for (handler, name) in &named {
            let topics: HashSet<_> = handler.listen.iter().flat_map(|topic| spellings(handler, topic)).collect();
            for topic in topics.into_iter().filter(|topic| name.is_none() || seen.insert((topic.clone(), name))) {
                index.entry(topic).or_default().push(Arc::clone(handler));
            }
        }
        Ok(index)
    }

    fn handler_name(&self, handler: &Task, variables: &Variables) -> Option<String> {
        if !handler.name.needs_templating() {
            return handler.name.is_truthy().then(|| handler.name.to_string());
        }
        let name = variables.clone().in_context(&handler.context).templar().template(&handler.name);
        if let (Err(error), true) = (&name, handler.listen.is_empty()) {
            self.project.warn(format!(
                "Handler '{}' is unusable because it has no listen topics and the name could not be templated \
                 (host-specific variables are not supported in handler names). The error: {error}",
                handler.name
            ));
        }
        name.ok().map(|name| name.to_string())
    }
}

/// A role's handler also answers to `role : name`, and to `role : topic` for a topic that it listens to.
fn spellings(handler: &Task, name: &str) -> Vec<String> {
    let roles = handler.context.role.iter().flat_map(|own| [&own.role.name, &own.role.full_name]);
    roles.map(|role| format!("{role} : {name}")).chain([name.to_owned()]).collect()
}
