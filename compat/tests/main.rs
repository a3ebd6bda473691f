use understudy_compat::pattern::{Pattern, fnmatch};
use understudy_compat::{Value, json, literal, shell, split, vault, yaml};

fn load(text: &str) -> Result<String, yaml::Error> {
    yaml::parse(text, &yaml::Tags::default()).map(|node| node.to_value().repr())
}

#[test]
fn yaml_is_version_1_1() {
    assert_eq!(
        load("[yes, 'yes', 0644, 08, 1:30, 1e3, 1.10, ~]").unwrap(),
        "[True, 'yes', 420, '08', 90, '1e3', 1.1, None]"
    );
    assert_eq!(load("- &a {x: 1, y: 2}\n- {<<: *a, y: 3}").unwrap(), "[{'x': 1, 'y': 2}, {'x': 1, 'y': 3}]");
    assert!(load(&"[".repeat(1000)).is_err());
}

#[test]
fn patterns_follow_python() {
    let sub = |pattern, replacement, text| Pattern::new(pattern).unwrap().sub(replacement, text, 0).unwrap().0;
    assert_eq!(sub("x*", "-", "abxd"), "-a-b--d-");
    assert_eq!(sub("(?P<n>a){$", r"\g<n>\1_", "a{\n"), "aa_\n");
    assert!(fnmatch("w[!a-c]*.?", "web.1") && !fnmatch("w*x", "web"));
}

#[test]
fn words_keep_their_quotes() {
    let parsed = split::parse_kv("echo a=b  {{ c d }} chdir='/x y'", true).unwrap();
    assert_eq!(Value::from(parsed).repr(), "{'chdir': '/x y', '_raw_params': 'echo a=b  {{ c d }}'}");
    assert_eq!(shell::split_with_comments("a 'b c' #d").unwrap(), ["a", "b c"]);
}

#[test]
fn a_vault_opens_only_with_its_password() {
    let envelope = vault::encrypt(b"text", b"right", Some("id"));
    assert_eq!(vault::decrypt(envelope.as_bytes(), b"right").unwrap(), b"text");
    assert_eq!(vault::decrypt(envelope.as_bytes(), b"wrong"), Err(vault::Error::WrongPassword));
}

#[test]
fn any_text_survives_each_format() {
    let alphabet: Vec<char> = "ab1 '\"\\\n\t:#-{[,é😀\u{7f}".chars().collect();
    let mut state = 1_u64;
    let mut pick = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        alphabet[(state >> 33) as usize % alphabet.len()]
    };
    for length in 0..500 {
        let text: String = (0..length % 12).map(|_| pick()).collect();
        let value = Value::from(vec![&text]);
        assert_eq!(
            json::parse(&json::dump(&value, &json::Style { ascii: true, ..Default::default() })).unwrap(),
            value
        );
        assert_eq!(literal::parse(&value.repr()).unwrap(), value);
        assert_eq!(load(&yaml::dump(&value, &yaml::Style::default())).unwrap(), value.repr());
        assert_eq!(shell::split(&shell::quote(&text)).unwrap(), [text]);
    }
}
