//! `yum_repository`

use std::path::Path;

use indexmap::IndexMap;
use understudy_compat::{Value, dict};

use crate::common::attributes::{self, Attributes};
use crate::common::config_file;
use crate::host::{files, fs};
use crate::spec::{Param, Rule, path, switch, text, texts};
use crate::task::{Module, OrFail, Outcome, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "yum_repository",
    run,
    &[
        text("name").required(),
        text("state").default("present").choices(&["present", "absent"]),
        text("description"),
        text("file"),
        path("reposdir").default("/etc/yum.repos.d"),
        // Ansible 2.18 deprecates these, and 2.22 has dropped them.
        switch("async").declined(),
        text("deltarpm_metadata_percentage").declined(),
        text("gpgcakey").declined(),
        text("http_caching").declined(),
        switch("keepalive").declined(),
        text("keepcache").declined(),
        text("metadata_expire_filter").declined(),
        text("mirrorlist_expire").declined(),
        switch("protect").declined(),
        switch("ssl_check_cert_permissions").declined(),
        text("ui_repoid_vars").declined(),
    ],
)
.sharing(&[SETTINGS, attributes::PARAMS])
.rules(&[Rule::When("state", "present", &["description"])]);

/// The arguments that go into the file under their own names.
const SETTINGS: &[Param] = &[
    text("bandwidth"),
    texts("baseurl"),
    text("cost"),
    switch("countme"),
    text("deltarpm_percentage"),
    switch("enabled"),
    switch("enablegroups"),
    texts("exclude").aliases(&["excludepkgs"]),
    text("failovermethod").choices(&["roundrobin", "priority"]),
    switch("gpgcheck"),
    texts("gpgkey"),
    text("include"),
    texts("includepkgs"),
    text("ip_resolve").choices(&["4", "6", "IPv4", "IPv6", "whatever"]),
    text("metadata_expire"),
    text("metalink"),
    text("mirrorlist"),
    switch("module_hotfixes"),
    text("password").secret(),
    text("priority"),
    text("proxy"),
    text("proxy_password").secret(),
    text("proxy_username"),
    switch("repo_gpgcheck"),
    text("retries"),
    switch("s3_enabled"),
    switch("skip_if_unavailable"),
    text("sslcacert").aliases(&["ca_cert"]),
    text("sslclientcert").aliases(&["client_cert"]),
    text("sslclientkey").aliases(&["client_key"]),
    switch("sslverify").aliases(&["validate_certs"]),
    text("throttle"),
    text("timeout"),
    text("username"),
];

type Repository = IndexMap<String, String>;
type Repositories = IndexMap<String, Repository>;

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &["baseurl", "gpgkey"])?;
    let (args, name, state) = (&task.args, task.args.text("name"), task.args.text("state"));
    let folder = args.text("reposdir");
    if state == "present" && !["baseurl", "mirrorlist", "metalink"].iter().any(|source| args.has(source)) {
        fail!("state is present but any of the following are missing: baseurl, mirrorlist, metalink");
    } else if !fs::is_dir(folder) {
        fail!("There is no folder {folder}.");
    }
    let file = Path::new(folder).join(format!("{}.repo", args.optional("file").unwrap_or(name)));
    let old = config_file::read_any_newline(&file)?.unwrap_or_default();
    let Some(mut repositories) = parse(&old).filter(|_| name != "DEFAULT") else {
        decline!("the file has defaults, repetitions, or lines that are not settings")
    };
    let before = summary(&repositories);
    repositories.shift_remove(name);
    if state == "present" {
        repositories.insert(name.into(), wanted(task));
    }
    let after = summary(&repositories);

    let mut changed = before != after;
    match changed && !task.check_mode {
        true if repositories.is_empty() => fs::remove_file(&file).or_fail("Could not remove the file", &file)?,
        true if fs::exists(&file) => config_file::overwrite(&file, &render(&repositories, "\n\t"))?,
        // A new file may hold a password, so it has its mode before anyone sees it.
        true => drop(config_file::replace(task, files::real_path(&file), &render(&repositories, "\n\t"))?),
        false => {}
    }
    if fs::is_file(&file) {
        changed |= Attributes::of(task).enforce(&file)?;
    }
    let file = file.as_path();
    let diff = dict! { "before_header" => file, "before" => before, "after_header" => file, "after" => after };
    Ok(dict! { "changed" => changed, "repo" => name, "state" => state, "diff" => diff })
}

fn wanted(task: &Task) -> Repository {
    let setting = |param: &Param| {
        let value = match task.args.get(param.name)? {
            Value::Bool(is_on) => u8::from(*is_on).to_string(),
            Value::List(_) if matches!(param.name, "baseurl" | "gpgkey") => task.args.texts(param.name).join("\n"),
            Value::List(_) => task.args.texts(param.name).join(" "),
            text => text.to_string(),
        };
        Some((param.name.to_owned(), value))
    };
    let mut settings: Repository = SETTINGS.iter().filter_map(setting).collect();
    settings.insert("name".into(), task.args.text("description").into());
    settings.sort_keys();
    settings
}

/// `None` for a file that is more than headers, comments, and settings with indented further lines.
fn parse(text: &str) -> Option<Repositories> {
    let (mut repositories, mut may_continue) = (Repositories::new(), false);
    for line in text.lines() {
        let content = line.trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            may_continue = false;
        } else if line.starts_with([' ', '\t']) {
            let (_, value) = repositories.last_mut()?.1.last_mut().filter(|_| may_continue)?;
            *value = format!("{value}\n{content}");
        } else if let Some(header) = content.strip_prefix('[') {
            let name =
                header.strip_suffix(']').filter(|name| !name.contains(']') && !["", "DEFAULT"].contains(name))?;
            may_continue = false;
            repositories.insert(name.into(), Repository::new()).is_none().then_some(())?;
        } else {
            let (key, value) = content.split_once(['=', ':']).filter(|(key, _)| !key.is_empty())?;
            may_continue = true;
            let earlier = repositories.last_mut()?.1.insert(key.trim_end().to_lowercase(), value.trim().into());
            earlier.is_none().then_some(())?;
        }
    }
    Some(repositories)
}

fn render(repositories: &Repositories, line_break: &str) -> String {
    let section = |(name, settings): (&String, &Repository)| {
        let lines = settings.iter().map(|(key, value)| format!("{key} = {}", value.replace('\n', line_break)));
        format!("[{name}]\n{}", config_file::join(lines))
    };
    config_file::join(repositories.iter().map(section))
}

/// The form that is compared and shown, in which order does not count.
fn summary(repositories: &Repositories) -> String {
    let mut sorted = repositories.clone();
    sorted.sort_keys();
    sorted.values_mut().for_each(Repository::sort_keys);
    render(&sorted, "\n")
}
