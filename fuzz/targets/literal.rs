//! Python literals and JSON.

#![no_main]

use understudy_compat::{Value, json, literal};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = literal::parse_with_json_words(text).map(|value| value.repr());
    if let Ok(value) = json::parse(text) {
        json::parse(&json::dump(&value, &json::Style::default())).unwrap();
    }
    let string = Value::from(text);
    assert_eq!(literal::parse(&string.repr()), Some(string));
});
