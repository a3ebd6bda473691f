//! The rules of an option that bind its sub-options together, such as `mutually_exclusive`.

use understudy_compat::{Dict, Value};

fn entries<'a>(rules: &'a Value, name: &str) -> &'a [Value] {
    rules.get(name).and_then(Value::as_list).unwrap_or_default()
}

fn count_given(names: &Value, given: &Dict) -> usize {
    names.one_or_many().iter().filter(|name| given.get_key(name).is_some()).count()
}

fn joined<'a>(names: impl IntoIterator<Item = &'a Value>, separator: &str) -> String {
    names.into_iter().map(Value::to_string).collect::<Vec<_>>().join(separator)
}

/// What breaks `mutually_exclusive`. Defaults do not count, so `given` must not have them yet.
pub(super) fn exclusive(rules: &Value, given: &Dict) -> Option<String> {
    let broken = entries(rules, "mutually_exclusive").iter().filter(|names| count_given(names, given) > 1);
    let broken: Vec<_> = broken.map(|names| joined(names.one_or_many(), "|")).collect();
    (!broken.is_empty()).then(|| format!("parameters are mutually exclusive: {}", broken.join(", ")))
}

/// The first breach of each `required_*` rule.
pub(super) fn required(rules: &Value, given: &Dict) -> impl Iterator<Item = String> {
    let is_partial = |names: &&Value| (1..names.one_or_many().len()).contains(&count_given(names, given));
    let together = entries(rules, "required_together").iter().find(is_partial);
    let one_of = entries(rules, "required_one_of").iter().find(|names| count_given(names, given) == 0);
    let needs = rules.get("required_by").and_then(Value::as_dict);
    [
        together.map(|names| format!("parameters are required together: {}", joined(names.one_or_many(), ", "))),
        one_of.map(|names| format!("one of the following is required: {}", joined(names.one_or_many(), ", "))),
        entries(rules, "required_if").iter().find_map(|rule| required_if(rule, given)),
        needs.into_iter().flatten().find_map(|(name, needed)| required_by(name, needed, given)),
    ]
    .into_iter()
    .flatten()
}

fn required_if(rule: &Value, given: &Dict) -> Option<String> {
    let [name, value, needed, rest @ ..] = rule.as_list()? else { return None };
    let (needed, needs_one) = (needed.one_or_many(), rest.first().is_some_and(Value::is_truthy));
    let missing: Vec<_> = needed.iter().filter(|name| given.get_key(name).is_none()).collect();
    let is_broken = !missing.is_empty() && (!needs_one || missing.len() == needed.len());
    (is_broken && given.get_key(name) == Some(value)).then(|| {
        let which = if needs_one { "any" } else { "all" };
        format!("{name} is {value} but {which} of the following are missing: {}", joined(missing, ", "))
    })
}

fn required_by(name: &Value, needed: &Value, given: &Dict) -> Option<String> {
    let has = |name: &Value| given.get_key(name).is_some_and(|value| !value.is_none());
    let missing = joined(needed.one_or_many().iter().filter(|name| !has(name)), ", ");
    (has(name) && !missing.is_empty()).then(|| format!("missing parameter(s) required by '{name}': {missing}"))
}
