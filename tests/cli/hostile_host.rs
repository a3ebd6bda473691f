//! What a host returns is never evaluated, and never decides how a host is reached.

use crate::project::{PROGRAM, Project, Ran};

/// Evaluating it leaves the file `evaluated`. It has no dot, comma, colon or space, which would cut up a host's name.
const TRAP: &str = "{{lookup(*('pipe\\u000bdate>evaluated'|split))}}";

/// A host whose module `report` returns the trap in text, in keys and in facts, with `more_facts` beside them.
fn project(more_facts: &str) -> Project {
    let project = Project::with_hosts(2);
    let facts = format!(r#"{{{more_facts} "told": "{TRAP}", "keyed": {{"{TRAP}": 1}}}}"#);
    let result = format!(r#"{{"text": "{TRAP}", "warnings": ["{TRAP}"], "ansible_facts": {facts}}}"#);
    project.write("library/report", format!("#!/bin/sh\n# WANT_JSON\ncat <<'END'\n{result}\nEND\n"));
    project.write("templates/show.j2", "{{ shown | default(told) }}");
    project
}

fn play(project: &Project, tasks: &str, flags: &str) -> Ran {
    let head = "- hosts: h1\n  gather_facts: false\n  tasks:\n  - {report: {}, register: result}\n";
    project.write("play.yml", format!("{head}{tasks}")).run(&format!("-i hosts play.yml {flags}"))
}

/// Tasks that store an expression's value, and then read it so that it is templated if it can be.
fn pass_on(expression: &str) -> String {
    format!(
        "  - {{set_fact: {{kept: \"{{{{ {expression} }}}}\"}}, ignore_errors: true}}\n  \
         - {{debug: {{msg: '{{{{ kept }}}}'}}, ignore_errors: true}}\n"
    )
}

#[track_caller]
fn assert_inert(project: &Project, ran: Ran) {
    let ran = ran.exits(0).says("date>evaluated");
    assert!(!project.path("evaluated").exists(), "{}", ran.all());
}

#[test]
fn the_trap_springs_when_a_playbook_holds_it() {
    let project = project("");
    play(&project, &format!("  - debug: {{msg: \"{TRAP}\"}}"), "").exits(0);
    assert!(project.path("evaluated").exists());
}

#[test]
fn no_way_through_variables_evaluates_it() {
    let expressions = [
        "told",
        "result.text | lower",
        "ansible_facts.told ~ ''",
        "keyed | first | lower",
        "keyed | to_json",
        "hostvars.h1.told | lower",
        "hostvars.h1.keyed | first | lower",
        "['h1'] | map('extract', hostvars, 'told') | map('lower')",
        "vars.told | lower",
        "lookup('vars', 'told') | lower",
        "lookup('template', 'show.j2')",
        "lookup('template', 'show.j2', template_vars={'shown': told | lower})",
        "lookup('items', [told | lower])",
    ];
    for expression in expressions {
        let project = project("");
        assert_inert(&project, play(&project, &pass_on(expression), ""));
    }
}

#[track_caller]
fn assert_none_springs(each: &[String]) {
    let sprung = each.iter().filter(|tasks| {
        let project = project("");
        project.write("inner.yml", "- debug: {msg: '{{ item }} {{ shown }}'}");
        play(project.write("indirect.yml", "indirect: '{{ told | lower }}'"), tasks, "").exits(0);
        project.path("evaluated").exists()
    });
    assert_eq!(sprung.collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn no_keyword_evaluates_it() {
    let tasks = [
        "{debug: {var: item}, loop: ['{{ told }}'], register: looped}\n  - debug: {var: looped}",
        "{debug: {var: item.key}, with_dict: '{{ keyed }}', loop_control: {label: '{{ item.key | lower }}'}}",
        "{debug: {}, loop: [1], loop_control: {loop_var: '{{ told[2:-2] }}'}, ignore_errors: true}",
        "{debug: {}, when: '{{ told[2:-2] }}', ignore_errors: true}\n  - {debug: {}, when: told}",
        "{assert: {that: '{{ told[2:-2] }}'}, ignore_errors: true}",
        "{assert: {that: '{{ [told[2:-2]] }}'}, ignore_errors: true}",
        "{assert: {that: false, fail_msg: '{{ told }}'}, ignore_errors: true}",
        "debug: {var: '{{ told }}'}\n  - debug: {var: '{{ told[2:-2] }}'}",
        "{name: '{{ told }}', command: 'true', environment: {A: '{{ told }}'}, args: {stdin: '{{ told }}'}}",
        "{block: [fail: {msg: '{{ told }}'}], rescue: [debug: {var: ansible_failed_result.msg}]}",
        "{include_tasks: inner.yml, loop: ['{{ told }}'], vars: {shown: '{{ told | lower }}'}}",
        "{debug: {var: ansible_host}, delegate_to: '{{ told }}'}",
        "{debug: {msg: '{{ ansible_delegated_vars }}'}, delegate_to: '{{ told }}'}",
    ];
    assert_none_springs(&tasks.map(|task| format!("  - {task}")));
}

#[test]
fn no_variable_host_or_group_that_is_made_from_it_evaluates_it() {
    let add_host = "add_host: {name: '{{ told }}', groups: [made, 'g{{ told }}'], own: '{{ told }}'}";
    let on_added = format!("{add_host}\n- hosts: made\n  gather_facts: false\n  connection: local\n  tasks:");
    let made = [
        ("include_vars: indirect.yml", "indirect"),
        ("{include_vars: '{{ told }}', register: missed, ignore_errors: true}", "missed"),
        ("{set_fact: {a: '{{ told }}', cacheable: true}, register: set}", "a set ansible_facts.a"),
        ("group_by: {key: '{{ told }}', parents: 'a{{ told }}'}", "group_names groups|map('lower')"),
        (add_host, "groups.made hostvars|map('lower') hostvars[told].own ansible_play_hosts_all"),
        (&on_added, "inventory_hostname inventory_hostname_short ansible_host group_names"),
        (&on_added, "ansible_play_hosts ansible_play_hosts_all ansible_play_batch"),
    ];
    let each =
        made.iter().flat_map(|(task, uses)| uses.split(' ').map(move |it| format!("  - {task}\n{}", pass_on(it))));
    assert_none_springs(&each.collect::<Vec<_>>());
}

fn native_lookups() -> Vec<String> {
    let page = std::fs::read_to_string(crate::project::repository("docs/compatibility.md")).unwrap();
    let list = page.split("### ").find_map(|section| section.strip_prefix("Native lookups\n")).unwrap();
    list.split_whitespace().map(|name| name.trim_matches('`').to_owned()).collect()
}

#[test]
fn no_lookup_evaluates_it() {
    // These three are there to run or to fetch their terms.
    let names = native_lookups().into_iter().filter(|name| !["pipe", "lines", "url"].contains(&name.as_str()));
    let tasks = names.flat_map(|name| {
        ["told | lower", "[told | lower]", "keyed", "'told'"].map(|term| {
            let looping =
                format!("  - {{debug: {{var: item}}, with_{name}: [\"{{{{ {term} }}}}\"], ignore_errors: true}}\n");
            looping
                + &pass_on(&format!("lookup('{name}', {term})"))
                + &pass_on(&format!("q('{name}', 'absent', default={term})"))
        })
    });
    let project = project("");
    assert_inert(&project, play(&project, &tasks.collect::<String>(), ""));
}

#[test]
fn neither_the_fact_cache_nor_a_journal_evaluates_it() {
    let uses = ["told | lower", "keyed | first | lower", "result.text | lower"].map(pass_on).concat();
    let project = project("");
    project.write("ansible.cfg", "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\n");
    let tasks = format!("  - command: test -e mended\n{uses}");
    play(&project, &tasks, "--journal run").exits(2);
    assert_inert(&project, play(project.write("mended", ""), &tasks, "--resume run"));
    assert_inert(&project, play(&project, &tasks, "--replay run"));
    project.write("later.yml", format!("- hosts: h1\n  gather_facts: false\n  tasks:\n{uses}"));
    assert_inert(&project, project.run("-i hosts later.yml"));
}

#[test]
fn no_python_plugin_evaluates_it() {
    let Some(python) = std::env::var_os("UNDERSTUDY_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    };
    let project = project("");
    project.write(
        "filter_plugins/a.py",
        "class FilterModule:\n def filters(self): return {'copied': lambda it: ''.join(list(it))}",
    );
    project.write(
        "lookup_plugins/again.py",
        "from ansible.plugins.lookup import LookupBase\nclass LookupModule(LookupBase):\n \
         def run(self, terms, variables, **_): return [self._templar.template(it) for it in [*terms, variables['told']]]",
    );
    project.write(
        "action_plugins/relay.py",
        "from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n def run(self, tmp=None, task_vars=None):\n  \
         text = self._execute_module('report', {}, task_vars=task_vars)['text']\n  \
         return {'text': ''.join(list(self._templar.template(text)))}",
    );
    let uses =
        ["told | copied", "keyed | copied", "lookup('again', told | lower)", "relayed.text"].map(pass_on).concat();
    let tasks = format!("  - {{report: {{}}}}\n  - {{relay: {{}}, register: relayed}}\n{uses}");
    project.write("play.yml", format!("- hosts: h1\n  gather_facts: false\n  tasks:\n{tasks}"));
    let ran = Ran::from(project.command(PROGRAM).env("UNDERSTUDY_PYTHON", python).args(["-i", "hosts", "play.yml"]));
    assert_inert(&project, ran.never_says("ignoring"));
}

#[test]
fn facts_set_no_connection_variable_even_when_cached_or_delegated() {
    let names = [
        "ansible_connection",
        "ansible_host",
        "ansible_user",
        "ansible_ssh_common_args",
        "ansible_become_exe",
        "ansible_python_interpreter",
        "ansible_shell_executable",
        "inventory_hostname",
        "inventory_dir",
    ];
    let project = project(&names.map(|name| format!("\"{name}\": \"chosen\",")).concat());
    project.write("ansible.cfg", "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\n");
    let shown = names.map(|name| format!("{{{{ {name} | default() }}}}")).concat();
    let check = format!(
        "- hosts: all\n  gather_facts: false\n  tasks: [ping: , debug: {{msg: '{shown} {{{{ keyed | length }}}} fact'}}]"
    );
    let delegated = format!("  - {{report: {{}}, delegate_to: h2, delegate_facts: true}}\n{check}");
    play(&project, &delegated, "").exits(0).says("1 fact").never_says("chosen");
    project.write("later.yml", check).run("-i hosts later.yml").exits(0).says("1 fact").never_says("chosen");
}
