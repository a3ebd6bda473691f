use std::path::Path;
use std::process::Command;

use understudy_compat::dict;
use understudy_modules::{Reply, run_local};

use crate::request;

fn shell(folder: &Path, script: &str) -> String {
    let commit = "commit() { echo $1 > f; git add f; git -c user.name=n -c user.email=n@example.org commit -qm $1; }";
    let output = Command::new("sh").args(["-ec", &format!("{commit}; {script}")]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_declined_update_moves_no_branch_or_tag() {
    for (upstream, own) in [("true", "commit own"), ("touch .gitmodules; git add .gitmodules", "true")] {
        let folder = tempfile::tempdir().unwrap();
        let [origin, clone] = ["origin", "clone"].map(|name| folder.path().join(name));
        shell(folder.path(), "git init -q origin; cd origin; commit one; git clone -q file://$PWD ../clone");
        shell(&origin, &format!("{upstream}; commit two; git tag new"));
        shell(&clone, own);
        let references = || shell(&clone, "git show-ref --head; ls .git");
        let before = references();
        let reply = run_local(&request("git", dict! { "repo" => origin.as_path(), "dest" => clone.as_path() }));
        assert!(matches!(reply, Reply::Declined(_)), "{reply:?}");
        assert_eq!(references(), before);
    }
}
