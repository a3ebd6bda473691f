use std::fs;

use tempfile::TempDir;

use super::*;

fn catalog_of(files: &[(&str, &str)]) -> (TempDir, Catalog) {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let file = folder.path().join(name.replace("@", "collections/ansible_collections/acme/tools"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }
    let catalog = Catalog::new(&Config::default(), &[folder.path().to_owned()], &[]);
    catalog.library.set(None).unwrap();
    (folder, catalog)
}

#[test]
fn a_users_module_wins_unless_the_builtin_is_named_in_full() {
    let (_folder, catalog) = catalog_of(&[("library/ping.py", ""), ("library/greet.sh", ""), ("library/notes.md", "")]);
    let builtin = |name| catalog.resolve_action(name, &[]).unwrap().builtin;
    assert_eq!(builtin("ping"), None);
    assert_eq!(builtin("ansible.legacy.ping"), None);
    assert_eq!(builtin("ansible.builtin.ping").as_deref(), Some("ping"));
    assert_eq!(builtin("copy").as_deref(), Some("copy"));
    assert!(catalog.resolve_action("greet", &[]).unwrap().module.unwrap().ends_with("greet.sh"));
    assert!(catalog.resolve_action("notes", &[]).is_none());
    assert!(catalog.resolve_action("ansible.builtin.greet", &[]).is_none());
}

#[test]
fn collections_redirect_route_and_group_their_actions() {
    let runtime = "
        plugin_routing:
          modules:
            old: {redirect: acme.tools.deep.drill}
            round: {redirect: acme.tools.round}
            saw: {action_plugin: acme.tools.guard}
        action_groups:
          power: [old]
          all: [saw, {metadata: {extend_group: [power, all]}}]";
    let (_folder, catalog) = catalog_of(&[
        ("@/meta/runtime.yml", runtime),
        ("@/plugins/modules/deep/drill.py", ""),
        ("@/plugins/modules/saw.py", ""),
        ("@/plugins/action/guard.py", ""),
        ("@/roles/bench/tasks/main.yml", ""),
        ("@/playbooks/site.yml", ""),
    ]);
    let searched = ["acme.tools".to_owned()];
    let drill = catalog.resolve_action("old", &searched).unwrap();
    assert_eq!(drill.full_name, "acme.tools.deep.drill");
    assert_eq!(catalog.action_groups(&drill), ["acme.tools.all", "acme.tools.power"]);
    assert!(catalog.resolve_action("old", &[]).is_none());
    assert!(catalog.resolve_action("acme.tools.round", &[]).is_none());
    assert!(catalog.resolve_action("saw", &searched).unwrap().action_plugin.unwrap().ends_with("guard.py"));
    assert_eq!(catalog.collection_role("bench", &searched).unwrap().1, "acme.tools");
    assert!(catalog.collection_playbook("acme.tools.site").unwrap().ends_with("site.yml"));
    assert!(catalog.install_hint(Kind::Module, "acme.other.x").unwrap().contains("install acme.other`"));
}

#[test]
fn a_native_module_stands_in_for_a_missing_collection_but_not_for_the_users_module() {
    let (_folder, catalog) = catalog_of(&[("library/mount.py", "")]);
    let posix = ["ansible.posix".to_owned()];
    let stand_in = |name, collections| catalog.resolve_action(name, collections).unwrap().stand_in;
    for name in ["sysctl", "ansible.builtin.sysctl", "ansible.legacy.sysctl", "ansible.posix.sysctl"] {
        assert_eq!(stand_in(name, &[]), Some("sysctl"));
        assert_eq!(catalog.resolve_action(name, &[]).unwrap().full_name, "ansible.posix.sysctl");
    }
    assert_eq!([stand_in("mount", &[]), stand_in("mount", &posix)], [None, None]);
    assert_eq!(stand_in("ansible.posix.mount", &[]), Some("mount"));
    assert!(catalog.resolve_action("community.general.sysctl", &[]).is_none());
}

#[test]
fn a_native_module_stands_in_only_for_the_releases_that_it_follows() {
    let at = |name: &str| format!("collections/ansible_collections/ansible/posix/{name}");
    for (version, other_file, is_native) in [
        ("1.6.2", "README.md", true),
        ("2.2.0", "README.md", true),
        ("1.5.4", "README.md", false),
        ("3.0.0", "README.md", false),
        ("", "README.md", false),
        ("2.2.0", "plugins/action/sysctl.py", false),
    ] {
        let manifest = format!(r#"{{"collection_info": {{"version": "{version}"}}}}"#);
        let described = at(if version.is_empty() { "galaxy.yml" } else { "MANIFEST.json" });
        let (_folder, catalog) =
            catalog_of(&[(&at("plugins/modules/sysctl.py"), ""), (&described, &manifest), (&at(other_file), "")]);
        for name in ["sysctl", "ansible.posix.sysctl"] {
            let resolved = catalog.resolve_action(name, &[]).unwrap();
            assert_eq!((resolved.stand_in.is_some(), resolved.module.is_some()), (is_native, true), "{version}");
        }
    }
}
