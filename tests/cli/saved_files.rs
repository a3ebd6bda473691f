//! Files as people save them give the clean file's result, or a message that names the cause.

use understudy_compat::vault;

use crate::project::Project;

const FILES: [(&str, &str); 9] = [
    ("ansible.cfg", "[defaults]\ninventory = hosts, hosts.yml\nvault_password_file = password\n"),
    ("hosts", "[nodes]\nhôte size=3\n[all:vars]\nansible_connection=local\n"),
    ("hosts.yml", "nodes:\n  vars:\n    unit: µm\n"),
    ("limit", "hôte\n"),
    ("group_vars/nodes.yml", "greeting: grüß\n"),
    (
        "play.yml",
        "- hosts: nodes\n  gather_facts: false\n  tasks:\n    - debug:\n        \
         msg: '{{ greeting }} {{ size + 1 }} {{ unit }} {{ sealed }}'\n    - name: Prüfe\n      ping:\n",
    ),
    ("mock.yml", "version: 1\nrules:\n  - task: Prüfe\n    result: {changed: true}\n"),
    ("play.test.yml", "version: 1\nplaybook: other.yml\ninventory: hosts\ntests:\n  - name: läuft\n"),
    ("other.yml", "- hosts: nodes\n  gather_facts: false\n  tasks: [debug: {}]\n"),
];

fn saved(variant: fn(&str) -> String) -> Project {
    let project = Project::with_hosts(1);
    let sealed = vault::encrypt(variant("sealed: open\n").as_bytes(), b"word", None);
    for (name, text) in FILES.into_iter().chain([("group_vars/all.yml", &*sealed)]) {
        project.write(name, variant(text));
    }
    project.write("password", "word \r\n");
    project
}

#[test]
fn line_ends_marks_and_blanks_change_nothing() {
    let variants: [fn(&str) -> String; 8] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().into(),
        |text| format!("\n{}", text.replace('\n', "\n\n")),
        |text| text.replace('\n', "  \n"),
        |text| text.replace('\n', "\t\n"),
    ];
    for variant in variants {
        let project = saved(variant);
        let ran = project.run("play.yml --limit @limit --mock mock.yml").exits(0).never_says("WARNING");
        ran.says("changed: [hôte]").says("\"grüß 4 µm open\"");
        project.run("test play.test.yml").exits(0).says("1 passed");
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let utf_16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (name, text) in &FILES[..7] {
        for content in [utf_16(&format!("\u{feff}{text}")), utf_16("[a]\n"), b"# caf\xe9".into()] {
            let project = saved(str::to_owned);
            project
                .write(name, content)
                .run("play.yml --limit @limit --mock mock.yml")
                .says("not UTF-8")
                .says("UTF-16");
        }
    }
}

#[test]
fn what_only_looks_right_is_named_as_the_cause() {
    for (name, text, cause) in [
        ("group_vars/nodes.yml", "a:\n\tb: 1", "indented with a tab"),
        ("group_vars/nodes.yml", "a:\n  b: 1\n\u{a0} c", "no-break space"),
        ("group_vars/nodes.yml", "a:\n\u{a0}\u{a0}b: 1", "no-break space"),
        ("group_vars/nodes.yml", "a:\u{a0}b", "no-break space"),
        ("group_vars/nodes.yml", "```yaml\na: 1\n```", "Markdown fence"),
        ("mock.yml", "version: '1'", "without quotes"),
        ("group_vars/nodes.yml", "a: {{ b }}", "needs quotes"),
        ("group_vars/nodes.yml", "a: “b: c”", "curly quotes"),
        ("group_vars/nodes.yml", "a: “b”", "curly quotes"),
        ("group_vars/nodes.yml", "greeting: '{{ a | default(‘b’) }}'", "curly quotes"),
        ("hosts", "hôte a=“b c”", "curly quotes"),
        ("hosts", "hôte a=‘b’", "curly quotes"),
        ("hosts.yml", "all:\n\thosts:", "indented with a tab"),
    ] {
        saved(str::to_owned).write(name, text).run("play.yml --mock mock.yml").says(cause);
    }
}
