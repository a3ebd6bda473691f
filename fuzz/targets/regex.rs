//! Python's regular expressions. The first line is the pattern, and the rest a replacement.

#![no_main]

use understudy_compat::pattern::Pattern;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (source, replacement) = text.split_once('\n').unwrap_or((text, ""));
    if let Ok(pattern) = Pattern::new(source) {
        // Backtracking has no limit, as in Python, so the text is short.
        _ = pattern.sub(replacement, "aé 1\n", 0);
        pattern.split("aé 1", 0);
    }
});
