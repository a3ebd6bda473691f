//! Loading playbooks, their imports and their plays.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use understudy_base::error::Result;
use understudy_compat::split::parse_kv;
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::{Layer, Layers, Spanned, search};
use understudy_project::playbook::arguments::FREE_FORM;
use understudy_project::playbook::context::variables_of;
use understudy_project::playbook::{Condition, Context, Inherited, Play, PlayScope, Playbook, keywords};
use understudy_project::plugins::unqualified;

use super::{Loader, play_spec};
use crate::vars::VarStore;

/// What the `import_playbook` entries above a play pass down to it.
#[derive(Clone, Default)]
struct Imported {
    context: Context,
    conditions: Vec<Condition>,
    /// They win over the play's own, and the outermost import's over the others.
    variables: Layers,
}

pub(crate) fn playbook(store: &VarStore, file: &Path) -> Result<Playbook> {
    Ok(Playbook { plays: plays_of_file(store, file, &Imported::default())? })
}

/// A playbook that no file holds, such as an ad-hoc command's.
pub(crate) fn playbook_of_document(store: &VarStore, document: &Spanned, folder: &Arc<Path>) -> Result<Playbook> {
    Ok(Playbook { plays: plays(store, document, folder, &Imported::default())? })
}

fn plays_of_file(store: &VarStore, file: &Path, imported: &Imported) -> Result<Vec<Play>> {
    imported.context.count_import()?;
    let document = store.project.files.document(file)?;
    let folder: Arc<Path> = file.parent().unwrap_or(file).into();
    store.project.catalog.add_content_folder(&folder);
    if document.items().is_some_and(|mut plays| plays.next().is_none()) {
        return Err(document.error(format!("A playbook must contain at least one play: {}", file.display())));
    } else if !document.value().is_truthy() {
        return Err(document.error(format!("Empty playbook, nothing to do: {}", file.display())));
    }
    plays(store, &document, &folder, imported)
}

fn plays(store: &VarStore, document: &Spanned, folder: &Arc<Path>, imported: &Imported) -> Result<Vec<Play>> {
    let mut imported = Cow::Borrowed(imported);
    if let Some(collection) = store.project.catalog.collection_holding(folder) {
        imported.to_mut().context.enter_collection(collection);
    }
    let (imported, mut plays) = (&*imported, Vec::new());
    for entry in document.list_of("A playbook", "plays")? {
        let not_mapping = || entry.error("playbook entries must be either valid plays or 'import_playbook' statements");
        let is_import = |key: &Spanned| matches!(key.as_str().map(unqualified), Some("import_playbook" | "include"));
        match entry.entries().ok_or_else(not_mapping)?.find(|(key, _)| is_import(key)) {
            Some((key, target)) => {
                keywords::PLAYBOOK_IMPORT.check(&entry, |name| Some(name) == key.as_str())?;
                plays.extend(
                    import(store, &entry, &target, folder, imported).map_err(|error| error.at(&target.location()))?,
                );
            }
            None => plays.push(play(store, &entry, folder, imported)?),
        }
    }
    Ok(plays)
}

fn import(
    store: &VarStore,
    entry: &Spanned,
    target: &Spanned,
    folder: &Arc<Path>,
    outer: &Imported,
) -> Result<Vec<Play>> {
    let line = target.as_str().filter(|line| !line.trim().is_empty());
    let line = line.ok_or_else(|| target.error("playbook import parameter must be a string indicating a file path"))?;
    // Old playbooks give variables and tags as `key=value` after the file's name.
    let mut inline = parse_kv(line, false).map_err(|error| target.error(error))?;
    let name = inline.remove(FREE_FORM).unwrap_or_else(|| line.into());
    let mut inner = outer.clone();
    inner.context = outer.context.deeper(&entry.location())?;
    inner.context.tags = outer.context.enter(entry, "import_playbook")?.tags;
    inner.context.tags.extend(
        inline.remove("tags").iter().flat_map(|tags| tags.to_string().split(',').map(Value::from).collect::<Vec<_>>()),
    );
    inner.conditions.extend(entry.get("when").iter().flat_map(|when| Condition::list(when, "import_playbook")));
    inner.variables.splice(0..0, variables_of(entry)?.into_iter().chain([Arc::new(Layer::from(inline))]));
    let mut scope = PlayScope::new(folder.clone());
    scope.variables = inner.variables.clone();
    let name = Loader::new(store, scope).early(&name, &inner.context, &target.location())?.to_string();
    let file = store.project.catalog.collection_playbook(&name).unwrap_or_else(|| search::resolve(&name, folder));
    plays_of_file(store, &file, &inner)
}

fn play(store: &VarStore, source: &Spanned, folder: &Arc<Path>, imported: &Imported) -> Result<Play> {
    keywords::PLAY.check(source, |_| false)?;
    check_hosts(source)?;
    check_prompts(source)?;
    if source.get("user").is_some() && source.get("remote_user").is_some() {
        return Err(source.error("both 'user' and 'remote_user' are set for this play. The use of 'user' is deprecated, and should be removed"));
    }
    let mut scope = PlayScope::new(folder.clone());
    scope.written_name =
        source.get("name").or(source.get("hosts")).map(|given| given.value().to_string()).unwrap_or_default();
    scope.variables = variables_of(source)?.into_iter().chain(imported.variables.iter().cloned()).collect();
    if let Some(given) = source.get("vars_files").filter(|given| !given.is_null()) {
        scope.variable_files = given.items().map_or_else(|| vec![given.clone()], Iterator::collect);
    }
    let for_handlers = imported.context.enter(source, "play")?;
    let mut context = for_handlers.clone();
    context.conditions = imported.conditions.clone();
    let mut loader = Loader::new(store, scope);
    loader.check_part(source, &context)?;

    // This is Ansible's order of loading, which decides whose variables and handlers win.
    let entries =
        source.get("roles").map(|roles| roles.list_of("A malformed role declaration was encountered: roles", "roles"));
    let roles: Vec<_> = entries
        .transpose()?
        .iter()
        .flatten()
        .map(|entry| loader.listed_role(entry, &context))
        .collect::<Result<_>>()?;
    let mut main = Vec::new();
    for role in &roles {
        main.extend(loader.role_steps(role, &context)?);
    }
    if let Some(handlers) = source.get("handlers") {
        let group = loader.handler_group(&handlers, &for_handlers)?;
        loader.handlers.push(group);
    }
    let gather_facts = loader.steps(&gathering_task(source, &context), &never_once(&context))?;
    let mut before = match play_spec::validation_task(store, &loader.scope, source, &context)? {
        Some(validation) => loader.steps(&validation, &context)?,
        None => Vec::new(),
    };
    let mut section = |name| match source.get(name) {
        Some(tasks) if tasks.items().is_some() => loader.steps(&tasks, &context),
        Some(other) if !other.is_null() => Err(other.error(format!(
            "A malformed block was encountered while loading {name}: {} should be a list or None",
            other.value()
        ))),
        _ => Ok(Vec::new()),
    };
    before.extend(section("pre_tasks")?);
    let after = section("post_tasks")?;
    main.extend(section("tasks")?);
    Ok(Play {
        source: source.clone(),
        scope: loader.scope,
        tags: context.tags,
        gather_facts,
        sections: [before, main, after],
        handlers: loader.handlers,
    })
}

fn never_once(context: &Context) -> Context {
    let mut context = context.clone();
    context.set(Inherited::RunOnce, false.into());
    context
}

fn gathering_task(play: &Spanned, context: &Context) -> Spanned {
    let options = ["gather_subset", "gather_timeout", "fact_path"];
    let given = |option| Some((option, play.get(option).filter(|given| !given.is_null())?.value()));
    let task = dict! {
        "name" => "Gathering Facts",
        "gather_facts" => options.into_iter().filter_map(given).collect::<Dict>(),
        "tags" => Vec::from_iter(context.tags.is_empty().then_some("always")),
    };
    Spanned::from_value(&vec![task].into(), &play.location())
}

fn check_hosts(play: &Spanned) -> Result<()> {
    let hosts = play.get("hosts").ok_or_else(|| play.error("the field 'hosts' is required but was not set"))?;
    match hosts.value() {
        empty if !empty.is_truthy() => Err(hosts.error("Hosts list cannot be empty. Please check your playbook")),
        Value::Str(_) => Ok(()),
        Value::List(patterns) => match patterns.iter().find(|pattern| pattern.as_str().is_none()) {
            Some(Value::None) => {
                Err(hosts.error("Hosts list cannot contain values of 'None'. Please check your playbook"))
            }
            Some(other) => Err(hosts.error(format!("Hosts list contains an invalid host value: '{other}'"))),
            None => Ok(()),
        },
        _ => Err(hosts.error("Hosts list must be a sequence or string. Please check your playbook.")),
    }
}

fn check_prompts(play: &Spanned) -> Result<()> {
    let Some(given) = play.get("vars_prompt").filter(|given| !given.is_null()) else { return Ok(()) };
    for prompt in given.items().map_or_else(|| vec![given.clone()], Iterator::collect) {
        if prompt.get("name").is_none() {
            return Err(prompt.error("Invalid vars_prompt data structure, missing 'name' key"));
        }
        keywords::PROMPT.check(&prompt, |_| false)?;
    }
    Ok(())
}
