//! Files as people save them give the clean file's result.

use crate::project::Project;

const FILES: [(&str, &str); 4] = [
    ("ansible.cfg", "[defaults]\ninventory = hosts\n"),
    ("hosts", "[nodes]\nhôte size=3\n[all:vars]\nansible_connection=local\n"),
    ("group_vars/nodes.yml", "greeting: grüß\n"),
    (
        "play.yml",
        "- hosts: nodes\n  gather_facts: false\n  tasks:\n    - debug:\n        msg: '{{ greeting }} {{ size + 1 }}'\n",
    ),
];

#[test]
fn line_ends_marks_and_blanks_change_nothing() {
    let variants: [fn(&str) -> String; 6] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().into(),
        |text| text.replace('\n', "\n\n"),
        |text| text.replace('\n', "  \n"),
    ];
    for variant in variants {
        let project = Project::with_hosts(1);
        FILES.iter().for_each(|(name, text)| drop(project.write(name, variant(text)).path(name)));
        project.run("play.yml").exits(0).says("ok: [hôte]").says("\"grüß 4\"");
    }
}

#[test]
fn utf_16_is_named_as_the_cause() {
    let project = Project::with_hosts(1);
    project.write("play.yml", "\u{feff}- hosts: all".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.run("-i hosts play.yml").exits(4).says("UTF-16");
}
