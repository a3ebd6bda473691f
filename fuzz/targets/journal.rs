//! Journals, opened for a replay and for a resumed run.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| understudy_engine::fuzzing::journal(bytes));
