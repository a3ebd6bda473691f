//! Names that a variable should not have.

use std::collections::HashSet;
use std::sync::LazyLock;

use understudy_compat::Value;
use understudy_project::playbook::keywords;
use understudy_project::project::Project;

/// A variable of such a name hides the function from templates.
const FUNCTIONS: [&str; 11] =
    ["lookup", "query", "q", "now", "undef", "range", "dict", "lipsum", "cycler", "joiner", "namespace"];
/// Keywords that Ansible does not count.
const ALLOWED: [&str; 6] = ["vars", "gather_subset", "user", "static", "async", "validate_argspec"];

static RESERVED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let keywords = [keywords::PLAY, keywords::BLOCK, keywords::TASK].into_iter().flat_map(keywords::Keywords::all);
    keywords.filter(|keyword| !ALLOWED.contains(keyword)).chain(FUNCTIONS).collect()
});

pub(crate) fn warn_if_reserved(project: &Project, name: &Value) {
    if name.as_str().is_some_and(|name| RESERVED.contains(name)) {
        project.warn(format!("Found variable using reserved name: {name}"));
    }
}
