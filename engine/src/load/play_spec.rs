//! A play's `validate_argspec`, whose spec is in `NAME.meta.yml` beside the playbook.

use understudy_base::error::Result;
use understudy_compat::{Value, dict};
use understudy_project::files::Spanned;
use understudy_project::playbook::{Context, PlayScope};

use crate::vars::{VarStore, Variables};

const NO_NAME: &str = "A play name is required when validate_argspec is True. \
    Alternatively, set validate_argspec to the name of an argument spec.";

/// A list of the one task that checks the play's variables, if it asks for that.
pub(super) fn validation_task(
    store: &VarStore,
    scope: &PlayScope,
    play: &Spanned,
    context: &Context,
) -> Result<Option<Spanned>> {
    let Some(given) = play.get("validate_argspec") else { return Ok(None) };
    let variables = Variables::new(store).in_play(scope)?;
    let keyword = |name: &str| {
        let Some(written) = play.get(name) else { return Ok(None) };
        let value = variables.templar().template(&written.value());
        let value = value.map_err(|error| written.error(format!("Error processing keyword '{name}': {error}")))?;
        Result::<_>::Ok(Some(value).filter(|value| value.is_truthy() && !store.project.is_omit(value)))
    };
    let name = match keyword("validate_argspec")? {
        None => return Ok(None),
        Some(Value::Bool(_)) => keyword("name")?,
        Some(name @ Value::Str(_)) => Some(name),
        Some(other) => {
            return Err(given.error(format!("validate_argspec is true, false or a name, not a {}", other.type_name())));
        }
    };
    let files = ["meta.yml", "meta.yaml", "meta.json", "meta"].map(|end| play.file.with_extension(end));
    let no_file = || {
        let considered = files.each_ref().map(|file| file.display().to_string());
        format!("A playbook meta file is required. Considered: {}", considered.join(", "))
    };
    let (name, file) = match (name, files.iter().find(|file| file.is_file())) {
        (Some(name), Some(file)) => (name.to_string(), file),
        (Some(_), None) => return Err(given.error(no_file())),
        (None, Some(_)) => return Err(given.error(NO_NAME)),
        (None, None) => return Err(given.error(format!("{NO_NAME} {}", no_file()))),
    };
    let specs = store.project.files.document(file).map_err(|error| error.at(&given.location()))?.get("argument_specs");
    let options = specs.and_then(|specs| specs.get(&name)?.get("options")).filter(|it| it.entries().is_some());
    let options = options.ok_or_else(|| {
        given.error(format!("No argument spec named '{name}' in {}", file.display())).hint("a spec needs `options`")
    })?;
    let about = dict! { "type" => "play", "name" => &name, "argument_spec_name" => &name, "path" => &*play.file };
    let task = dict! {
        "name" => Value::from(format!("Validating arguments against arg spec {name}")).to_unsafe(),
        "tags" => Vec::from_iter(context.tags.is_empty().then_some("always")),
        "ansible.builtin.validate_argument_spec" => dict! {
            "argument_spec" => options.value(),
            "validate_args_context" => about.to_unsafe(),
        },
    };
    Ok(Some(Spanned::from_value(&vec![task].into(), &options.location())))
}
