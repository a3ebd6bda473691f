//! Templates, parsed and lowered but never evaluated.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| understudy_filters::fuzz_lowering(text));
