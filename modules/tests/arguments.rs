use understudy_compat::{Value, dict};
use understudy_modules::{Reply, run_local};

use crate::{failure, request, run};

#[test]
fn faults_are_worded_as_in_ansible() {
    let cases = [
        (
            "ping",
            dict! { "dta" => 1 },
            "Unsupported parameters for (ping) module: dta. Supported parameters include: data.",
        ),
        ("stat", dict! {}, "missing required arguments: path"),
        ("tempfile", dict! { "state" => "pipe" }, "value of state must be one of: file, directory, got: pipe"),
        ("systemd", dict! { "state" => "started" }, "missing parameter(s) required by 'state': name"),
        ("service", dict! { "name" => "x" }, "one of the following is required: state, enabled"),
        (
            "lineinfile",
            dict! { "path" => "x", "insertafter" => "a", "insertbefore" => "b" },
            "parameters are mutually exclusive: insertbefore|insertafter",
        ),
    ];
    for (module, args, message) in cases {
        assert_eq!(failure(&run(module, args)), message);
    }
}

#[test]
fn values_are_converted_and_aliases_resolved() {
    let result = run("stat", dict! { "name" => 404, "follow" => "Yes" });
    let args = result.get("invocation").and_then(|invocation| invocation.get("module_args")).unwrap();
    assert_eq!(args.get("path"), Some(&Value::from("404")));
    assert_eq!(args.get("follow"), Some(&Value::Bool(true)));
    assert_eq!(args.get("checksum_algorithm"), Some(&Value::from("sha1")));
}

#[test]
fn an_argument_that_only_ansible_implements_declines_the_task() {
    let reply = run_local(&request("find", dict! { "paths" => "/no/such", "encoding" => "latin-1" }));
    assert_eq!(reply, Reply::Declined("it does not implement the argument encoding".into()));
}

#[test]
fn a_secret_argument_is_masked_wherever_it_shows() {
    let result = run("uri", dict! { "url" => "x", "password" => "hunter2", "method" => "GET", "hunter2" => 1 });
    assert!(failure(&result).contains("module: ********."));
    let args = result.get("invocation").and_then(|invocation| invocation.get("module_args")).unwrap();
    assert_eq!(args.get("password"), Some(&Value::from("VALUE_SPECIFIED_IN_NO_LOG_PARAMETER")));
}
