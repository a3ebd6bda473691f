//! openshift-ansible release-3.11, unchanged. `UPSTREAM` names its folder.

use crate::plan::batches;
use crate::project::{PROGRAM, Project, Ran};

#[test]
fn the_plan_of_the_cluster_upgrade_has_the_control_plane_before_the_nodes() {
    let Some(upstream) = std::env::var_os("UPSTREAM") else { return eprintln!("skipped: UPSTREAM is not set") };
    let project = Project::with_hosts(1);
    project.write(
        "hosts",
        "[masters]\nm[1:3]\n[etcd]\nm[1:3]\n[nodes]\nm[1:3]\nn[01:50]\n[OSEv3:children]\nmasters\netcd\nnodes\n\
         [OSEv3:vars]\nopenshift_deployment_type=origin\n",
    );
    let mut plan = project.command(PROGRAM);
    plan.current_dir(upstream).env("UNDERSTUDY_PYTHON", "/no/python");
    plan.args(["plan", "--json", "playbooks/byo/openshift-cluster/upgrades/v3_11/upgrade.yml", "-i"])
        .arg(project.path("hosts"));
    let plays = batches(&Ran::from(plan.args(["-e", "openshift_upgrade_nodes_serial=20%"])).exits(0).stdout);
    let rolling: Vec<Vec<_>> = plays
        .iter()
        .filter(|play| play.len() > 1)
        .map(|play| play.iter().map(|(hosts, _)| hosts.join(" ")).collect())
        .collect();
    let nodes: Vec<_> =
        (0..5).map(|batch| (1..=10).map(|n| format!("n{:02}", batch * 10 + n)).collect::<Vec<_>>().join(" ")).collect();
    let first_of_nodes = rolling.iter().position(|play| *play == nodes).expect("no play has five batches of ten nodes");
    assert!(rolling[..first_of_nodes].contains(&vec!["m1".into(), "m2".into(), "m3".into()]));
}
