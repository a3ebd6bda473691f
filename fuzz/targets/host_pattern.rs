//! Host patterns, matched against a small inventory.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| understudy_engine::fuzzing::host_pattern(text));
