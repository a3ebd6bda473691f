//! Bytes carried in text, as Python's `surrogateescape` carries them.
//!
//! A `str` cannot hold a surrogate, so the last 128 private-use characters stand for the bytes that are not UTF-8.

const BASE: u32 = 0x10_ff00;

pub(crate) fn carried(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(BASE)?).ok().filter(|byte| !byte.is_ascii())
}

pub(crate) fn carrier(byte: &u8) -> Option<char> {
    char::from_u32(BASE + u32::from(*byte))
}

/// Text from which [`to_bytes`] gets the same bytes back.
pub fn to_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match carried(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(carrier)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(carrier));
    }
    text
}

/// The UTF-8 of text, with the bytes that it carries put back.
pub fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match carried(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back() {
        for pair in (0..=u16::MAX).step_by(7).map(u16::to_be_bytes) {
            let bytes = [&pair[..], "é\u{10ff80}".as_bytes(), &[0xf4, 0x8f], &pair].concat();
            assert_eq!(to_bytes(&to_text(&bytes)), bytes);
        }
        assert_eq!(to_text("é".as_bytes()), "é");
    }
}
