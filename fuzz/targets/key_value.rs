//! Arguments written as `key=value`, and shell words.

#![no_main]

use understudy_compat::{shell, split};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = split::parse_kv(text, false);
    _ = split::parse_kv(text, true);
    _ = shell::split_with_comments(text);
    assert_eq!(shell::split(&shell::quote(text)).unwrap(), [text]);
});
