//! The demo in `playbooks/`.

use crate::project::{PROGRAM, Project, Ran, repository};

/// Runs with an empty environment, and returns what was done to whom, each batch's hosts in order.
fn upgrade(project: &Project, variables: &str, code: i32) -> Vec<String> {
    let mut command = project.command(PROGRAM);
    command.env_clear().arg("-i").arg(repository("playbooks/inventory.ini")).arg(repository("playbooks/upgrade.yml"));
    command.args(["--forks", "1", "-e", &format!("cluster_folder={} {variables}", project.path("cluster").display())]);
    Ran::from(&mut command).exits(code);
    project.read("cluster/history").lines().map(str::to_owned).collect()
}

fn steps(what: &str, hosts: &str) -> Vec<String> {
    hosts.split(' ').map(|host| format!("{what} {host}")).collect()
}

const ETCD: &str = "etcd1 etcd2 etcd3";
const MASTERS: &str = "master1 master2 master3";
const WORKERS: &str = "worker01 worker02 worker03 worker04 worker05 worker06 worker07 worker08";

fn up_to_the_workers() -> Vec<String> {
    [steps("restart", ETCD), steps("backup", ETCD), steps("etcd", ETCD), steps("node", MASTERS)].concat()
}

#[test]
fn it_upgrades_in_order_and_can_be_run_again() {
    let project = Project::with_hosts(1);
    let whole = [up_to_the_workers(), steps("node", WORKERS), steps("sdn", MASTERS), steps("sdn", WORKERS)].concat();
    assert_eq!(upgrade(&project, "", 0), whole);
    assert_eq!(project.read("cluster/worker08/sdn.version"), "3.11\n");
    assert_eq!(upgrade(&project, "", 0), whole);
}

#[test]
fn certificates_that_name_their_hosts_are_left_alone() {
    assert_eq!(upgrade(&Project::with_hosts(1), "nameless_certificate_hosts=none", 0)[..3], steps("backup", ETCD));
}

#[test]
fn a_missing_backup_stops_everything() {
    let done = upgrade(&Project::with_hosts(1), "fail_backup_hosts=etcd2", 2);
    assert_eq!(done, [steps("restart", ETCD), steps("backup", "etcd1 etcd3")].concat());
}

#[test]
fn two_failures_of_four_exceed_49_percent() {
    let done = upgrade(&Project::with_hosts(1), "fail_hosts=worker02,worker03 workers_max_fail_percentage=49", 2);
    assert_eq!(done, up_to_the_workers());
}

#[test]
fn two_failures_of_four_do_not_exceed_50_percent() {
    let done = upgrade(&Project::with_hosts(1), "fail_hosts=worker02,worker03 workers_max_fail_percentage=50", 2);
    let left = WORKERS.replace("worker02 worker03 ", "");
    assert_eq!(done, [up_to_the_workers(), steps("node", &left), steps("sdn", MASTERS), steps("sdn", &left)].concat());
}
