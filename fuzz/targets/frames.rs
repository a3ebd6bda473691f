//! What an agent sends to the controller.

#![no_main]

use understudy_modules::wire::{self, Message};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = wire::read_version(&mut &*bytes);
    let mut stream = bytes;
    while let Ok((message, body)) = wire::read_frame::<Message>(&mut stream) {
        _ = wire::write_frame(&mut std::io::sink(), &message, &body);
    }
});
