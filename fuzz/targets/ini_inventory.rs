//! INI inventories, and `ansible.cfg`.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| understudy_engine::fuzzing::ini(text));
