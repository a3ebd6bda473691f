//! The JSON Schemas in `docs/schemas` have exactly the keys that the readers take.

use std::collections::BTreeSet;

use understudy_compat::{Value, json};

use super::{expected, file};
use crate::mock::{rules, state, systems};
use crate::scheduler::rules as rollout;

fn schema(name: &str) -> Value {
    let file = format!("{}/../docs/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    json::parse(&std::fs::read_to_string(file).unwrap()).unwrap()
}

#[test]
fn the_schemas_have_the_keys_that_are_read() {
    let of_mocks = [
        ("rule", rules::RULE),
        ("state", state::STATE),
        ("given_file", state::FILE),
        ("given_service", state::SERVICE),
    ];
    let of_tests = [
        ("mock", rules::FILE),
        ("test", file::TEST),
        ("expect", expected::EXPECT),
        ("choice", expected::SELECTOR),
        ("ran", expected::RAN),
        ("failure", expected::FAILURE),
        ("file", expected::FILE),
        ("package", expected::PACKAGE),
    ];
    let all = [
        ("test", file::FILE, [&of_tests[..], &of_mocks].concat()),
        ("mock", rules::FILE, of_mocks.into()),
        ("rollout", rollout::FILE, vec![("rule", rollout::RULE), ("gate", rollout::GATE)]),
    ];
    for (name, top, parts) in all {
        let whole = schema(name);
        let parts =
            parts.iter().map(|(part, keywords)| (whole.get("definitions").unwrap().get(part).unwrap(), *keywords));
        for (part, keywords) in parts.chain([(&whole, top)]) {
            let keys = part.get("properties").unwrap().as_dict().unwrap().keys().filter_map(Value::as_str);
            assert_eq!(keys.collect::<BTreeSet<_>>(), keywords.all().collect(), "{name}: {}", keywords.owner);
        }
    }
    let os = schema("test").get("properties").unwrap().get("os").unwrap().to_string();
    assert!(systems::all().iter().all(|system| os.contains(&system.name)));
}
