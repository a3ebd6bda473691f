use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use understudy_compat::{Dict, Object, ObjectError, Value, dict, json};
use understudy_filters::{Error, FileOptions, Templar, Templates};

fn template(source: &str, variables: &Dict) -> Result<Value, Error> {
    Templar::new(&Templates::default(), variables).template(&source.into())
}

/// The answers are ansible-core 2.18's, from `tests/differential/expressions.py --record`.
#[test]
fn expressions_give_what_ansible_gave() {
    replay(include_str!("expressions.json"));
}

/// Password hashes, vault in both directions, dates, HTML, binary data, and each past disagreement.
/// `tests/differential/expressions.py --expressions FILE --record FILE` asks ansible-core 2.18 again.
#[test]
fn chosen_expressions_give_what_ansible_gave() {
    replay(include_str!("chosen.json"));
}

#[test]
fn each_statement_gives_what_ansible_gave() {
    replay(include_str!("statements.json"));
}

#[test]
fn each_method_of_pythons_types_gives_what_ansible_gave() {
    replay(include_str!("methods.json"));
}

#[test]
fn options_and_formats_give_what_ansible_gave() {
    replay(include_str!("options.json"));
}

/// The answers are those of openshift-ansible's own plugin. `null` stands for an error.
#[test]
fn lib_utils_filters_give_what_the_plugin_gave() {
    replay(include_str!("lib_utils.json"));
}

fn replay(recording: &str) {
    let recorded = json::parse(recording).unwrap();
    let (templates, variables) = (Templates::default(), recorded.get("variables").and_then(Value::as_dict).unwrap());
    let mut wrong = Vec::new();
    for case in recorded.get("cases").and_then(Value::as_list).unwrap() {
        let [expression, expected] = case.as_list().unwrap() else { panic!("a case is a pair") };
        let is_template = ["{{", "{%", "{#", "#jinja2:"].iter().any(|start| expression.to_string().starts_with(start));
        let source = if is_template { expression.to_string() } else { format!("{{{{ ({expression}) | to_json }}}}") };
        let got = Templar::new(&templates, variables).render_file(&source, &FileOptions::default()).unwrap_or_default();
        if got != *expected {
            wrong.push(format!("{expression} gave {got}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn statements_follow_jinja() {
    for (source, expected) in [
        ("{% for x in [1, 2, 3] if x > 1 %}{{ loop.index }}{{ x }}{% endfor %}\n", "1223\n"),
        ("{% macro m(a, b=2) %}{{ a }}{{ b }}{{ caller() }}{% endmacro %}{% call m(1) %}c{% endcall %}", "12c"),
        ("{% set l = [{}] %}{% for d in l %}{% do d.update(a=1) if true %}{% endfor %}={{ l }}", "=[{'a': 1}]"),
        ("{% set n = namespace(v=0) %}{% for x in 'ab' %}{% set n.v = n.v + 1 %}{% endfor %}{{ n.v }}", "2"),
        ("{% raw %}{{ ' }}{% endraw %}{% filter upper %}a{% endfilter %}{{ '\\n' }}", "{{ ' }}A\\n"),
    ] {
        assert_eq!(template(source, &Dict::new()).unwrap(), expected.into(), "{source}");
    }
}

#[test]
fn a_template_lists_the_plugins_that_it_names() {
    let source =
        "{{ a | map('x.y.z') | selectattr('b', 'odd') | upper if q('dig', n) is nope else lookup(n) | upper }}";
    let named = Templates::default().plugins_in(source).unwrap();
    let named: Vec<_> = named.iter().map(|it| format!("{:?} {} {}", it.kind, it.name, it.is_native)).collect();
    let filters = ["Filter map true", "Filter selectattr true", "Filter upper true", "Filter x.y.z false"];
    assert_eq!(named, [&filters[..], &["Test nope false", "Test odd true", "Lookup dig false"]].concat());
}

#[test]
fn json_query_follows_jmespath() {
    let hosts = json::parse(r#"[{"name": "a", "ports": [1, 2]}, {"name": "b", "ports": [3], "up": true}]"#).unwrap();
    let variables = dict! { "hosts" => hosts };
    for (query, expected) in [
        ("[?up].name", r#"["b"]"#),
        ("[].ports[]", "[1, 2, 3]"),
        ("[?length(ports) > `1`].{id: name} | [0]", r#"{"id": "a"}"#),
        ("[5].name", "null"),
    ] {
        let source = format!("{{{{ hosts | json_query('{query}') | to_json }}}}");
        assert_eq!(template(&source, &variables).unwrap(), expected.into(), "{query}");
    }
    assert!(template("{{ hosts | json_query('[?') }}", &variables).is_err());
}

/// The answer is that of libxcrypt's `crypt`.
#[test]
fn bcrypt_gives_the_hash_that_a_host_checks() {
    let source = "{{ 'U*U' | password_hash('blowfish', 'CCCCCCCCCCCCCCCCCCCCC.', rounds=5, ident='2a') }}";
    let expected = "$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW";
    assert_eq!(template(source, &Dict::new()).unwrap(), expected.into());
}

#[test]
fn unsafe_text_is_never_templated() {
    let variables = dict! { "out" => Value::from("{{ 1 + 1 }}").to_unsafe() };
    let result = template("{{ out | lower }}!", &variables).unwrap();
    assert!(result == "{{ 1 + 1 }}!".into() && result.holds_unsafe());
}

#[test]
fn no_filter_or_test_makes_a_template_of_unsafe_text() {
    let told = Value::from("{{ 1 + 1 }}").to_unsafe();
    let variables = dict! { "told" => &told, "keyed" => dict! { &told => 1 } };
    let forms = [
        "told | F",
        "keyed | F",
        "[told] | F",
        "[keyed] | F",
        "'a' | F(told)",
        "{} | F(keyed)",
        "[1] | F(keyed)",
        "'a' | F('a', told)",
        "[told] | map('F')",
        "keyed | map('F')",
    ];
    let mut answers = 0;
    let names = [understudy_filters::filter_names(), understudy_filters::test_names()].concat();
    // A password's hash takes seconds.
    for name in names.into_iter().filter(|name| *name != "password_hash") {
        for form in forms.map(|form| form.replace('F', name)) {
            // As text, since keys alone are never templated.
            let Ok(answer) = template(&format!("{{{{ {form} }}}}."), &variables) else { continue };
            assert!(!answer.needs_templating(), "{form}");
            answers += 1;
        }
    }
    assert!(answers > 500, "{answers}");
}

#[test]
fn runaway_templates_are_errors() {
    let variables = dict! { "a" => "{{ b }}", "b" => "{{ a }}" };
    let brackets = format!("{{{{ {}1 }}}}", "(".repeat(10_000));
    let chains = format!("{{{{ {}1{} }}}}", "1 + (".repeat(60), format!("){}", " + 1".repeat(900)).repeat(60));
    let recursion = "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}";
    for source in ["{{ a }}", recursion, "{{ 'a' * 10 ** 15 }}", &brackets, &chains, &"{% if 1 %}".repeat(10_000)] {
        let thread = std::thread::Builder::new().stack_size(understudy_filters::STACK_SIZE);
        let (source, variables) = (source.to_owned(), variables.clone());
        assert!(thread.spawn(move || template(&source, &variables).is_err()).unwrap().join().unwrap());
    }
}

#[derive(Debug, Default)]
struct CountedHosts(AtomicUsize);

impl Object for CountedHosts {
    fn type_name(&self) -> &'static str {
        "HostVars"
    }
    fn to_plain(&self) -> Result<Value, ObjectError> {
        Err(ObjectError("it must stay lazy".into()))
    }
    fn is_mapping(&self) -> bool {
        true
    }
    fn get(&self, _: &Value) -> Result<Option<Value>, ObjectError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(Some(dict! { "up" => true }.into()))
    }
}

/// Counts how often it is asked for its text.
#[derive(Debug, Default)]
struct Counted(AtomicUsize);

impl Object for Counted {
    fn type_name(&self) -> &'static str {
        "Counted"
    }
    fn to_plain(&self) -> Result<Value, ObjectError> {
        Ok(self.0.fetch_add(1, Ordering::Relaxed).into())
    }
}

#[test]
fn a_loop_templates_the_list_that_it_indexes_once() {
    let (templates, counted) = (Templates::default(), Arc::new(Counted::default()));
    let list: Value = (0..100).map(|index| format!("{{{{ prefix }}}}{index} {{{{ counted }}}}")).collect();
    for (prefix, evaluations) in [("a", 100), ("b", 200)] {
        for item in 0..10 {
            let variables = dict! { "list" => &list, "item" => item, "prefix" => prefix, "counted" => Value::Object(counted.clone()) };
            let found = Templar::new(&templates, &variables).template(&"{{ list[item] }}".into()).unwrap();
            assert!(found.to_string().starts_with(&format!("{prefix}{item} ")));
        }
        assert_eq!(counted.0.load(Ordering::Relaxed), evaluations);
    }
}

#[test]
fn any_jumble_of_tokens_is_a_result_or_an_error() {
    let words: Vec<_> =
        "{{ }} {% %} {# #} - + if for in else endif endfor set endset macro endmacro raw endraw call block \
        endblock filter x loop ( ) [ ] { } , : . | is not = * 1 0x 1e 'a' ' é \\ \n #jinja2: list"
            .split(' ')
            .collect();
    let (mut random, mut results) = (understudy_filters::Random::new(&1.into()).unwrap(), 0);
    for _ in 0..20_000 {
        let (opening, closing) = [("{{", "}}"), ("{%", "%}")][random.below(2).unwrap()];
        let inside: Vec<_> = (0..random.below(9).unwrap()).map(|_| words[random.below(words.len()).unwrap()]).collect();
        let source = format!("{opening} {} {closing}", inside.join([" ", ""][random.below(2).unwrap()]));
        results += usize::from(template(&source, &dict! { "x" => vec![1] }).is_ok());
    }
    assert!(results > 50, "{results}");
}

#[derive(Debug)]
struct LazyHost(Dict);

impl Object for LazyHost {
    fn type_name(&self) -> &'static str {
        "HostVarsVars"
    }
    fn to_plain(&self) -> Result<Value, ObjectError> {
        Ok(self.0.clone().into())
    }
    fn is_mapping(&self) -> bool {
        true
    }
    fn get(&self, key: &Value) -> Result<Option<Value>, ObjectError> {
        Ok(self.0.get_key(key).cloned())
    }
}

#[test]
fn only_the_unsafe_text_that_is_used_from_a_lazy_mapping_taints() {
    let mixed = dict! { "own" => "a", "out" => Value::from("{{ b }}").to_unsafe() };
    let variables = dict! { "host" => Value::Object(Arc::new(LazyHost(dict! { "r" => mixed }))) };
    assert!(!template("{{ host.r['own'] | upper }}", &variables).unwrap().holds_unsafe());
    for used in ["host.r.out | upper", "host.r.out[0]", "(host.r.out.lower)()", "(host.r.get)('out') ~ 1", "host.r ~ 1"]
    {
        assert!(template(&format!("{{{{ {used} }}}}"), &variables).unwrap().holds_unsafe(), "{used}");
    }
}

#[test]
fn a_gate_is_computed_once_until_hostvars_changes() {
    let (templates, fleet) = (Templates::default(), (0..100).collect::<Value>());
    let gate = "host >= 0 and true in (fleet | map('extract', hostvars, 'up') | list)".into();
    for hosts in [Arc::new(CountedHosts::default()), Arc::default()] {
        for host in 0..10 {
            let variables = dict! { "host" => host, "fleet" => &fleet, "hostvars" => Value::Object(hosts.clone()) };
            assert!(Templar::new(&templates, &variables).condition(&gate).unwrap());
        }
        assert_eq!(hosts.0.load(Ordering::Relaxed), 100);
    }
}

#[derive(Debug)]
struct Vaulted(Option<&'static str>);

impl Object for Vaulted {
    fn type_name(&self) -> &'static str {
        "AnsibleVaultEncryptedUnicode"
    }
    fn to_plain(&self) -> Result<Value, ObjectError> {
        self.0.map(Value::from).ok_or(ObjectError("no password".into()))
    }
    fn is_placeholder(&self) -> bool {
        true
    }
    fn ciphertext(&self) -> Option<String> {
        Some("ENVELOPE".into())
    }
}

fn with_token(plain: Option<&'static str>) -> Dict {
    let token = Value::Object(Arc::new(Vaulted(plain)));
    let host = Value::Object(Arc::new(LazyHost(dict! { "token" => &token })));
    dict! { "conf" => dict! { "token" => &token }, "token" => token, "host" => host, "printed" => "{{ token }}" }
}

#[test]
fn yaml_keeps_a_vaulted_value_sealed_until_it_is_printed_or_changed() {
    let variables = with_token(Some("s3cret"));
    let dump =
        |data: &str, filter: &str| template(&format!("{{{{ {data} | {filter} }}}}"), &variables).unwrap().to_string();
    for filter in ["to_yaml", "to_nice_yaml", "to_padded_yaml", "to_json(vault_to_text=false)"] {
        for data in
            ["token", "[conf]", "host", "[host.token]", "conf | combine({'a': 1}) | dict2items", "[token | default(1)]"]
        {
            let text = dump(data, filter);
            assert!(text.contains("vault") && text.contains("ENVELOPE") && !text.contains("s3cret"), "{data}: {text}");
        }
        for data in ["[token | string]", "[printed]", "[token ~ '']", "[token | trim]", "conf | to_json | from_json"] {
            assert!(dump(data, filter).contains("s3cret"), "{data} | {filter}");
        }
    }
}

#[test]
fn a_vaulted_value_needs_no_password_until_its_text_is_used() {
    let variables = with_token(None);
    for source in ["token is defined", "conf['token'] is not none", "'ENVELOPE' in {'a': [token, conf]} | to_yaml"] {
        assert_eq!(template(&format!("{{{{ {source} }}}}"), &variables).unwrap(), true.into(), "{source}");
    }
    for source in ["{{ token }}", "{{ not token }}", "{{ conf | to_json }}", "{{ 1 if token | default(0) }}"] {
        assert!(template(source, &variables).is_err(), "{source}");
    }
}
