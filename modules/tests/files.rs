use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use understudy_compat::dict;
use understudy_modules::agent::NEWER_RULES;
use understudy_modules::{Reply, Request, run_local};

use crate::{Dice, done, failure, request, run};

#[test]
fn symbolic_modes_agree_with_chmod() {
    let (folder, mut dice) = (tempfile::tempdir().unwrap(), Dice(7));
    let [ours, theirs] = ["ours", "theirs"].map(|name| folder.path().join(name));
    for _ in 0..200 {
        let start = 0o600 | dice.below(0o1000) as u32;
        let mut clause = || {
            let classes = dice.pick(&["u", "g", "o", "a", "ug", "go"]);
            [
                classes,
                dice.pick(&["+", "-", "="]),
                dice.pick(&["", "r", "w", "x", "rw", "rwx", "rX", "s", "t", "u", "g"]),
            ]
            .concat()
        };
        let mode = [clause(), clause()].join(",");
        for path in [&ours, &theirs] {
            let _ = fs::remove_file(path);
            fs::write(path, "").unwrap();
            fs::set_permissions(path, Permissions::from_mode(start)).unwrap();
        }
        run("file", dict! { "path" => ours.as_path(), "mode" => &mode });
        assert!(Command::new("chmod").arg(&mode).arg(&theirs).status().unwrap().success());
        assert_eq!(ours.metadata().unwrap().mode(), theirs.metadata().unwrap().mode(), "{mode} on {start:o}");
    }
}

#[test]
fn edits_converge_and_check_mode_predicts_them() {
    let (folder, mut dice) = (tempfile::tempdir().unwrap(), Dice(11));
    let path = folder.path().join("settings");
    for _ in 0..400 {
        let lines: Vec<_> = (0..dice.below(6)).map(|_| dice.pick(&["a=1", "b=2", "", "# é", "b=3"])).collect();
        let before = lines.join("\n") + dice.pick(&["", "\n"]);
        fs::write(&path, &before).unwrap();
        let (module, mut args) = match dice.below(3) {
            0 => ("lineinfile", dict! { "line" => "b=2", "regexp" => dice.pick(&[None, Some("^b=")]) }),
            1 => ("blockinfile", dict! { "block" => dice.pick(&["x", "x\ny\n"]) }),
            _ => ("lineinfile", dict! { "line" => "c=4" }),
        };
        let (place, landmark) =
            dice.pick(&[("insertafter", "EOF"), ("insertafter", "^a"), ("insertbefore", "BOF"), ("insertbefore", "é")]);
        args.update(
            &dict! { "path" => path.as_path(), place => landmark, "state" => dice.pick(&["present", "absent"]) },
        );

        let predicted = done(run_local(&Request { check_mode: true, ..request(module, args.clone()) }));
        assert_eq!(fs::read_to_string(&path).unwrap(), before);
        let changed = run(module, args.clone()).is_true("changed");
        assert_eq!(changed, predicted.is_true("changed"), "{args:?} on {before:?}");
        assert_eq!(changed, fs::read_to_string(&path).unwrap() != before, "{args:?} on {before:?}");
        assert!(!run(module, args.clone()).is_true("changed"), "{args:?} on {before:?}");
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_an_invalid_one_is_never_installed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings");
    fs::write(&path, "old\n").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let add =
        |line| run("lineinfile", dict! { "path" => path.as_path(), "line" => line, "validate" => "grep -q good %s" });

    assert!(failure(&add("bad")).starts_with("failed to validate"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old\n");
    assert!(add("good").is_true("changed"));
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "a draft was left behind");
}

#[test]
fn recursion_ends_on_a_loop_of_links() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("inner")).unwrap();
    std::os::unix::fs::symlink("..", folder.path().join("inner/up")).unwrap();
    run("file", dict! { "path" => folder.path(), "recurse" => true, "mode" => "0750" });
    assert_eq!(folder.path().join("inner").metadata().unwrap().mode() & 0o777, 0o750);
}

#[test]
fn only_newer_releases_edit_a_dos_file_as_a_unix_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings");
    for (module, key) in [("lineinfile", "line"), ("replace", "replace")] {
        let mut args = dict! { "path" => path.as_path(), "regexp" => "^a$", key => "z" };
        fs::write(&path, "a\r\nb\rc\r\n").unwrap();
        run(module, args.clone());
        assert!(fs::read_to_string(&path).unwrap().starts_with("a\r\nb\rc\r\n"));
        fs::write(&path, "a\r\nb\rc\r\n").unwrap();
        args.insert(NEWER_RULES, true);
        run(module, args);
        assert_eq!(fs::read_to_string(&path).unwrap(), "z\nb\nc\n");
    }
}

#[test]
fn find_declines_to_search_a_file_that_is_not_text() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log"), b"\xff\nneedle\n").unwrap();
    let reply = run_local(&request("find", dict! { "paths" => folder.path(), "contains" => "needle" }));
    assert!(matches!(reply, Reply::Declined(_)), "{reply:?}");
}
