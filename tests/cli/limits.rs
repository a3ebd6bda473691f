//! Input inside the limits of `docs/limits.md` works, and input past them is refused. Runs have 4 GiB.

use crate::project::{PROGRAM, Project, Ran};

fn run(project: &Project, words: &str) -> Ran {
    run_within(4096, project, words)
}

fn run_within(mebibytes: usize, project: &Project, words: &str) -> Ran {
    let script = format!("ulimit -v {} && exec \"$@\"", mebibytes << 10);
    Ran::from(project.command("sh").args(["-c", &script, "sh", PROGRAM]).args(words.split_whitespace()))
}

/// `keys` are those of the play, in YAML's flow style.
fn play(project: &Project, keys: &str) -> Ran {
    project.write("play.yml", format!("- {{hosts: nodes, gather_facts: false, {keys}}}"));
    run(project, "-i hosts play.yml")
}

/// Shows `template` on a worker's thread, whose stack is the smallest, with `variables` as a file.
fn show(template: &str, variables: &str) -> Ran {
    let project = Project::with_hosts(1);
    project.write("group_vars/all.yml", variables);
    play(&project, &format!("strategy: free, tasks: [debug: {{msg: \"{template}\"}}]"))
}

fn nest(open: &str, inside: &str, close: &str, levels: usize) -> String {
    format!("{}{inside}{}", open.repeat(levels), close.repeat(levels))
}

/// `v0` is `first`, and each later variable is `next` with the number of the one before it for `N`.
fn chain(first: &str, next: &str, length: usize) -> String {
    let link = |number: usize| format!("v{}: {}\n", number + 1, next.replace('N', &number.to_string()));
    format!("v0: {first}\n{}", (0..length).map(link).collect::<String>())
}

fn alias_bomb() -> String {
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(9));
    format!("a0: &a0 x\n{}", (0..12).map(level).collect::<String>())
}

#[test]
fn a_hundred_thousand_hosts_work() {
    let project = Project::with_hosts(100_000);
    let tasks = "[debug: {msg: '{{ groups.all | length }}'}]";
    project.write("play.yml", format!("- {{hosts: 'nodes[-1]', gather_facts: false, tasks: {tasks}}}"));
    run(&project, "-i hosts play.yml").exits(0).says("ok: [h100000]").says("\"100000\"");
}

#[test]
fn a_file_of_64_mib_works() {
    let variables = format!("big: |\n{}", format!(" {}\n", "x".repeat(1023)).repeat(64 << 10));
    show("{{ big | length }}", &variables).exits(0).says("67108864");
}

#[test]
fn a_hundred_levels_work() {
    show("{{ deep | flatten | first }}", &format!("deep: {}", nest("[", "'{{ 6 * 7 }}'", "]", 250))).says("\"42\"");
    show("{{ v100 }}", &chain("end", "'{{ vN }}'", 100)).says("\"end\"");
    show("{{ v100 }}", &chain("end", "'{{ hostvars.h1.vN }}'", 100)).says("\"end\"");
    show(&nest("{% if true %}", "end", "{% endif %}", 100), "").says("\"end\"");
    show(&format!("{{{{ 'END' {} }}}}", "| lower ".repeat(100)), "").says("\"end\"");
    show(&format!("{{{{ {} }}}}", nest("(", "'end'", ")", 70)), "").says("\"end\"");
    let project = Project::with_hosts(1);
    let blocks = nest("{block: [", "debug: {msg: end}", "]}", 100);
    play(&project, &format!("strategy: free, tasks: [{blocks}]")).says("\"end\"");
    project.write(
        "groups.yml",
        (0..100).fold("{hosts: deep}".into(), |inner, n| format!("{{children: {{g{n}: {inner}}}}}")),
    );
    project.write("groups.yml", format!("all: {}", project.read("groups.yml")));
    run(&project, "ansible -i groups.yml g99 --list-hosts").exits(0).says("deep");
}

/// Each level brings in the next `times` times. The last prints "end".
fn levels(how: &str, count: usize, times: usize) -> Project {
    let project = Project::with_hosts(1);
    for level in 0..=count {
        let next = format!("- {}\n", how.replace('N', &(level + 1).to_string())).repeat(times);
        let (tasks, dependencies) = match how.starts_with("role:") {
            _ if level == count => ("- debug: {msg: end}", ""),
            true => ("", &*next),
            false => (&*next, ""),
        };
        project.write(&format!("r{level}.yml"), tasks).write(&format!("roles/r{level}/tasks/main.yml"), tasks);
        project.write(&format!("roles/r{level}/meta/main.yml"), format!("dependencies:\n{dependencies}"));
    }
    project
}

const WAYS_IN: [&str; 5] =
    ["import_tasks: rN.yml", "import_role: name=rN", "role: rN", "include_tasks: rN.yml", "include_role: name=rN"];

#[test]
fn a_hundred_includes_and_roles_may_bring_in_one_another() {
    for how in WAYS_IN {
        play(&levels(how, 100, 1), "strategy: free, roles: [r0]").exits(0).says("\"end\"");
    }
}

#[test]
fn what_brings_in_itself_is_refused() {
    for how in WAYS_IN {
        for times in [1, 3] {
            let project = levels(&how.replace('N', "0"), 1, times);
            play(&project, "strategy: free, roles: [r0]").exits(1).says("recursion loop");
        }
    }
    let project = levels("{block: [include_tasks: r0.yml], always: [include_tasks: r0.yml]}", 1, 1);
    play(&project, "roles: [r0]").exits(1).says("recursion loop");
    run(project.write("play.yml", "- import_playbook: play.yml\n".repeat(3)), "play.yml")
        .exits(1)
        .says("recursion loop");
}

#[test]
fn imports_that_multiply_are_refused() {
    for how in [WAYS_IN[0], WAYS_IN[2]] {
        play(&levels(how, 12, 10), "roles: [r0]").exits(1).says("limit of 20000");
    }
    let project = Project::with_hosts(1);
    for level in 0..12 {
        project.write(&format!("p{level}.yml"), format!("- import_playbook: p{}.yml\n", level + 1).repeat(10));
    }
    run(project.write("p12.yml", "- hosts: all"), "p0.yml").exits(1).says("limit of 20000");
}

#[test]
fn files_that_expand_or_nest_too_far_are_refused() {
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(10_000));
    let deep = [nest("[", "", "]", 100_000), nest("{\"a\":", "1", "}", 100_000), nest("- ", "a", "", 100_000)];
    let project = Project::with_hosts(1);
    for text in deep.iter().chain([&alias_bomb(), &long_text]) {
        project.write("bad.yml", text);
        for words in ["bad.yml", "ansible -i bad.yml all -m ping", "ansible -e @bad.yml localhost -m ping"] {
            run(&project, words).exits(4).says("the limit of");
        }
    }
    run(&project, "ansible -e @/dev/zero localhost -m ping").exits(4).says("limit of 256 MiB");
}

#[test]
fn inventories_that_expand_or_nest_too_far_are_refused() {
    let many_variables: String = (0..100).map(|number| format!(" v{number}=1")).collect();
    let groups: String = (0..100_000).map(|n| format!("[g{n}:children]\ng{}\n", n + 1)).collect();
    let project = Project::with_hosts(1);
    for (name, text) in [
        ("hosts", "h[0:9999999999]".into()),
        ("hosts", format!("h[0:{}]", "9".repeat(40))),
        ("hosts", "h[0:999][a:z][0:999][0:999]".into()),
        ("hosts", "first\nh[1:1000000]".into()),
        ("hosts", format!("h[1:999999]{many_variables}")),
        ("hosts", format!("{}[1:999999]", "h".repeat(10_000))),
        ("hosts", groups),
        ("hosts.yml", "all: {hosts: 'h[0:9999999999]'}".into()),
    ] {
        run(project.write(name, text), &format!("ansible -i {name} all --list-hosts")).exits(1).says("the limit of");
    }
}

#[test]
fn cycles_of_groups_and_of_links_end() {
    let project = Project::with_hosts(1);
    project.write("cycle", "[a:children]\nb\n[b:children]\na\n");
    run(&project, "ansible -i cycle all --list-hosts").exits(0).says("recursive dependency loop");
    project.write("group_vars/all/main.yml", "found: end");
    for name in ["a", "b", "c"] {
        std::os::unix::fs::symlink(".", project.path("group_vars/all").join(name)).unwrap();
    }
    play(&project, "tasks: [debug: {var: found}]").exits(0).says("\"end\"");
}

#[test]
fn variables_that_circle_or_multiply_fail_their_task() {
    for (variables, message) in [
        ("v40: '{{ b }}{{ b }}'\nb: '{{ v40 }}{{ v40 }}'".into(), "recursive loop"),
        ("v40: '{{ hostvars.h1.v40 }}{{ hostvars.h1.v40 }}'".into(), "recursive loop"),
        ("v40: \"{{ lookup('vars', 'v40') }}\"".into(), "recursive loop"),
        (chain("lol", "['{{ vN }}', '{{ vN }}', '{{ vN }}']", 40), "limit of 1024 MiB"),
        (chain("\"{{ 'x' * 999 }}\"", &format!("'{}'", "{{ vN }}".repeat(999)), 40), "the limit is"),
    ] {
        show("{{ v40 }}", &variables).exits(2).says(message);
    }
    show("{{ v20000 }}", &chain("end", "'{{ vN }}'", 20_000)).exits(2).says("maximum recursion depth");
}

#[test]
fn expressions_that_nest_or_grow_too_far_fail_their_task() {
    for expression in [
        nest("(", "1", ")", 100_000),
        nest("[", "1", "]", 71),
        nest("not ", "1", "", 100_000),
        nest("", "1", " | int", 100_000),
        nest("", "1", " + 1", 100_000),
        "range(10 ** 10) | list".into(),
        "'x' * 10 ** 10".into(),
        "[1] * 10 ** 10".into(),
        "[[1] * 10 ** 5] * 10 ** 5".into(),
        "range(10 ** 5) | join('x' * 10 ** 5)".into(),
        "('x' * (10 ** 7 + 1)) | list".into(),
        "range(9999) | product(range(9999), range(9999))".into(),
        "('x' * 10 ** 5) | regex_replace('x', 'y' * 10 ** 6)".into(),
        "range(99) | permutations".into(),
        "(['x'] * 10 ** 5) | map('replace', 'x', 'y' * 10 ** 7)".into(),
        "([0] * 10 ** 5) | map('extract', [[1] * 10 ** 5])".into(),
    ] {
        show(&format!("{{{{ {expression} }}}}"), "").exits(2).says("limit");
    }
    let doubling = "{% set a = [a, a] %}".repeat(60) + "{{ a | flatten }}";
    for template in [nest("{% if true %}", "", "{% endif %}", 10_000), doubling] {
        show(&template, "a: 1").exits(2).says("limit");
    }
    show("{{ 9 ** (9 ** 9) }}", "").exits(2).says("128 bits");
    show("{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "").exits(2).says("maximum recursion depth");
    show("{{ text | from_json }}", &format!("text: '{}'", "[".repeat(100_000))).exits(2).says("Nested too deeply");
}

#[test]
fn a_long_chain_of_objects_is_freed() {
    for link in ["namespace(before=ns.last)", "cycler(ns.last)", "joiner(ns.last)", "[ns.last].count"] {
        let links = format!("{{% for _ in range(100000) %}}{{% set ns.last = {link} %}}{{% endfor %}}");
        show(&format!("{{% set ns = namespace(last=0) %}}{links}end"), "").exits(0).says("\"end\"");
    }
}

#[test]
fn loops_that_grow_too_far_fail_their_task() {
    for (task, message) in [
        ("debug: {}, with_sequence: end=9999999999", "more than 10000000 items"),
        ("debug: {}, with_nested: [&a '{{ range(9999) | list }}', *a, *a]", "more than 10000000 items"),
        ("set_fact: {a: ['{{ a | default(1) }}']}, with_sequence: end=300", "limit of 256 levels"),
    ] {
        play(&Project::with_hosts(1), &format!("tasks: [{{{task}}}]")).exits(2).says(message);
    }
}

#[test]
fn running_out_of_memory_is_said_and_is_no_crash() {
    run_within(640, &Project::with_hosts(1), "ansible localhost -m debug -a msg={{'x'*250000000}}")
        .exits(250)
        .says("out of memory");
}

#[test]
fn many_forks_fit_and_run_side_by_side() {
    // The first host ends only once the second has begun.
    let command = "touch {{ inventory_hostname }}; for _ in $(seq 600); do [ -e h2 ] && exit; sleep 0.1; done; exit 1";
    for strategy in ["linear", "host_pinned"] {
        let project = Project::with_hosts(600);
        let tasks = format!("[shell: '{command}']");
        project
            .write("play.yml", format!("- {{hosts: all, gather_facts: false, strategy: {strategy}, tasks: {tasks}}}"));
        run(&project, "-i hosts -f 600 play.yml").exits(0).says("changed: [h600]");
    }
}
