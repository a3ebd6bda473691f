//! Text encodings, by the names that Python gives them.
//!
//! ```
//! use understudy_compat::codec::Codec;
//!
//! assert_eq!(Codec::named("cp1252")?.decode(b"K\xf6ln")?, "Köln");
//! assert!(Codec::UTF_8.decode(b"K\xf6ln").is_err());
//! # Ok::<(), understudy_compat::codec::Error>(())
//! ```

mod pages;

use std::fmt::Write;

use crate::binary;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Why text cannot be encoded or decoded. No message quotes more of the input than one character.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No encoding has this name.
    #[error("unknown encoding: {0}")]
    UnknownEncoding(String),
    /// No error handler has this name.
    #[error("unknown error handler name '{0}'")]
    UnknownHandler(String),
    /// The bytes are not text in this encoding.
    #[error("'{codec}' codec can't decode byte {byte:#04x} in position {position}: the text is in another encoding")]
    #[non_exhaustive]
    Undecodable {
        /// The encoding's name.
        codec: &'static str,
        /// The first bad byte.
        byte: u8,
        /// How many bytes come before it.
        position: usize,
    },
    /// The encoding lacks a character.
    #[error("'{codec}' codec can't encode character {character:?} in position {position}")]
    #[non_exhaustive]
    Unencodable {
        /// The encoding's name.
        codec: &'static str,
        /// The character.
        character: char,
        /// How many characters come before it.
        position: usize,
    },
}

/// Python's `errors`: what becomes of bytes that do not decode and of characters that do not encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Handler {
    /// They are an error.
    Strict,
    /// They are dropped.
    Ignore,
    /// They become U+FFFD or `?`.
    Replace,
    /// They become `\xf6` and the like.
    BackslashReplace,
    /// Characters become `&#246;` and the like.
    XmlCharRefReplace,
    /// Bytes are carried in the text, as [`binary`] does it.
    SurrogateEscape,
}

impl Handler {
    /// The handler that Python knows by this name.
    pub fn named(name: &str) -> Result<Handler, Error> {
        Ok(match name {
            "strict" | "surrogatepass" => Handler::Strict,
            "ignore" => Handler::Ignore,
            "replace" => Handler::Replace,
            "backslashreplace" => Handler::BackslashReplace,
            "xmlcharrefreplace" => Handler::XmlCharRefReplace,
            "surrogateescape" => Handler::SurrogateEscape,
            _ => return Err(Error::UnknownHandler(name.into())),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Utf8,
    /// UTF-16 or UTF-32, by the bytes in a unit.
    Wide {
        unit: usize,
        is_big_endian: bool,
    },
    Ascii,
    /// See [`pages::PAGES`].
    Page(&'static str),
    #[cfg(feature = "cjk")]
    Cjk(&'static encoding_rs::Encoding),
}

const fn wide(unit: usize, is_big_endian: bool) -> Form {
    Form::Wide { unit, is_big_endian }
}

/// The names of each, the usual one first; its form; and whether it starts with a byte order mark.
const CODECS: &[(&str, Form, bool)] = &[
    ("utf-8 utf u8 cp65001", Form::Utf8, false),
    ("utf-8-sig", Form::Utf8, true),
    ("utf-16 u16", wide(2, false), true),
    ("utf-16-le", wide(2, false), false),
    ("utf-16-be", wide(2, true), false),
    ("utf-32 u32", wide(4, false), true),
    ("utf-32-le", wide(4, false), false),
    ("utf-32-be", wide(4, true), false),
    ("ascii usascii us 646 ansix341968", Form::Ascii, false),
    ("latin-1 latin l1 iso88591 iso8859 8859 cp819", Form::Page(""), false),
    #[cfg(feature = "cjk")]
    ("shift_jis sjis cp932 ms932 mskanji", Form::Cjk(&encoding_rs::SHIFT_JIS_INIT), false),
    #[cfg(feature = "cjk")]
    ("euc_jp ujis", Form::Cjk(&encoding_rs::EUC_JP_INIT), false),
    #[cfg(feature = "cjk")]
    ("iso2022_jp", Form::Cjk(&encoding_rs::ISO_2022_JP_INIT), false),
    #[cfg(feature = "cjk")]
    ("euc_kr cp949 uhc", Form::Cjk(&encoding_rs::EUC_KR_INIT), false),
    #[cfg(feature = "cjk")]
    ("gbk cp936 gb2312 euccn", Form::Cjk(&encoding_rs::GBK_INIT), false),
    #[cfg(feature = "cjk")]
    ("gb18030", Form::Cjk(&encoding_rs::GB18030_INIT), false),
    #[cfg(feature = "cjk")]
    ("big5 cp950 big5hkscs", Form::Cjk(&encoding_rs::BIG5_INIT), false),
];

/// A text encoding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Codec {
    name: &'static str,
    form: Form,
    has_mark: bool,
}

/// The characters of a code page's bytes from 0x80 on.
fn upper_half(last: &str) -> Vec<char> {
    (0x80..=0xff_u8).map(char::from).take(128 - last.chars().count()).chain(last.chars()).collect()
}

impl Codec {
    /// UTF-8, in which a byte order mark is a character like any other.
    pub const UTF_8: Codec = Codec { name: "utf-8", form: Form::Utf8, has_mark: false };

    /// The codec of this name. Case and punctuation do not count.
    pub fn named(name: &str) -> Result<Codec, Error> {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
        }
        let pages = pages::PAGES.iter().map(|(names, last)| (*names, Form::Page(last), false));
        let mut all = CODECS.iter().copied().chain(pages);
        let found = all.find(|(names, ..)| names.split(' ').any(|known| letters(known).eq(letters(name))));
        let (names, form, has_mark) = found.ok_or_else(|| Error::UnknownEncoding(name.into()))?;
        Ok(Codec { name: names.split(' ').next().unwrap_or(names), form, has_mark })
    }

    /// The text that the bytes stand for.
    pub fn decode(self, bytes: &[u8]) -> Result<String, Error> {
        self.decode_with(bytes, Handler::Strict)
    }

    /// The bytes that stand for the text.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Error> {
        self.encode_with(text, Handler::Strict)
    }

    /// As [`Codec::decode`], with a say in what becomes of bad bytes.
    pub fn decode_with(self, bytes: &[u8], handler: Handler) -> Result<String, Error> {
        let mut decoder = Decoder { codec: self, handler, bytes, text: String::with_capacity(bytes.len()) };
        match self.form {
            Form::Utf8 => decoder.utf8()?,
            Form::Wide { unit, is_big_endian } => decoder.wide(unit, is_big_endian)?,
            Form::Ascii => decoder.single_bytes(&[])?,
            Form::Page(last) => decoder.single_bytes(&upper_half(last))?,
            #[cfg(feature = "cjk")]
            Form::Cjk(encoding) => decoder.cjk(encoding)?,
        }
        if self.has_mark && decoder.text.starts_with(BYTE_ORDER_MARK) {
            decoder.text.remove(0);
        }
        Ok(decoder.text)
    }

    /// As [`Codec::encode`], with a say in what becomes of characters that the encoding lacks.
    pub fn encode_with(self, text: &str, handler: Handler) -> Result<Vec<u8>, Error> {
        let upper = if let Form::Page(last) = self.form { upper_half(last) } else { Vec::new() };
        let mut fit = String::from_iter(self.has_mark.then_some(BYTE_ORDER_MARK));
        for (position, character) in text.chars().enumerate() {
            let code = u32::from(character);
            match handler {
                _ if self.has(character, &upper) => fit.push(character),
                Handler::Ignore => {}
                Handler::Replace => fit.push('?'),
                Handler::XmlCharRefReplace => _ = write!(fit, "&#{code};"),
                Handler::BackslashReplace if code <= 0xff => _ = write!(fit, "\\x{code:02x}"),
                Handler::BackslashReplace if code <= 0xffff => _ = write!(fit, "\\u{code:04x}"),
                Handler::BackslashReplace => _ = write!(fit, "\\U{code:08x}"),
                Handler::SurrogateEscape if binary::carried(character).is_some() => fit.push(character),
                _ => return Err(Error::Unencodable { codec: self.name, character, position }),
            }
        }
        Ok(self.bytes_of(&fit, &upper))
    }

    fn has(self, character: char, upper: &[char]) -> bool {
        match self.form {
            _ if character.is_ascii() => true,
            Form::Utf8 | Form::Wide { .. } => true,
            Form::Ascii | Form::Page(_) => character != char::REPLACEMENT_CHARACTER && upper.contains(&character),
            #[cfg(feature = "cjk")]
            Form::Cjk(encoding) => !encoding.encode(character.encode_utf8(&mut [0; 4])).2,
        }
    }

    /// Encodes text all of whose characters the encoding has.
    fn bytes_of(self, text: &str, upper: &[char]) -> Vec<u8> {
        match self.form {
            Form::Utf8 => binary::to_bytes(text),
            Form::Wide { unit: 2, is_big_endian } => {
                text.encode_utf16().flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
            }
            Form::Wide { is_big_endian, .. } => {
                let order = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
                text.chars().map(u32::from).flat_map(order).collect()
            }
            Form::Ascii | Form::Page(_) => {
                let in_page = |c| upper.iter().position(|known| *known == c).map(|at| 0x80 + at as u8);
                let byte =
                    |c: char| if c.is_ascii() { Some(c as u8) } else { binary::carried(c).or_else(|| in_page(c)) };
                text.chars().filter_map(byte).collect()
            }
            #[cfg(feature = "cjk")]
            Form::Cjk(encoding) => {
                let mut bytes = Vec::new();
                for run in text.split_inclusive(|c| binary::carried(c).is_some()) {
                    bytes.extend_from_slice(&encoding.encode(run.trim_end_matches(|c| binary::carried(c).is_some())).0);
                    bytes.extend(run.chars().next_back().and_then(binary::carried));
                }
                bytes
            }
        }
    }
}

struct Decoder<'a> {
    codec: Codec,
    handler: Handler,
    bytes: &'a [u8],
    text: String,
}

impl Decoder<'_> {
    fn bad_bytes(&mut self, position: usize, length: usize) -> Result<(), Error> {
        let bad = &self.bytes[position..position + length];
        match self.handler {
            Handler::Ignore => {}
            Handler::Replace => self.text.push(char::REPLACEMENT_CHARACTER),
            Handler::BackslashReplace => bad.iter().for_each(|byte| _ = write!(self.text, "\\x{byte:02x}")),
            Handler::SurrogateEscape if !bad.iter().any(u8::is_ascii) => {
                self.text.extend(bad.iter().filter_map(binary::carrier));
            }
            _ => return Err(Error::Undecodable { codec: self.codec.name, byte: bad[0], position }),
        }
        Ok(())
    }

    fn utf8(&mut self) -> Result<(), Error> {
        let mut position = 0;
        for chunk in self.bytes.utf8_chunks() {
            self.text += &binary::to_text(chunk.valid().as_bytes());
            position += chunk.valid().len();
            if !chunk.invalid().is_empty() {
                self.bad_bytes(position, chunk.invalid().len())?;
                position += chunk.invalid().len();
            }
        }
        Ok(())
    }

    fn single_bytes(&mut self, upper: &[char]) -> Result<(), Error> {
        for (position, byte) in self.bytes.iter().enumerate() {
            let known =
                if byte.is_ascii() { Some(char::from(*byte)) } else { upper.get(*byte as usize - 0x80).copied() };
            match known {
                None | Some(char::REPLACEMENT_CHARACTER) => self.bad_bytes(position, 1)?,
                Some(character) => self.text.push(character),
            }
        }
        Ok(())
    }

    fn wide(&mut self, unit: usize, is_big_endian: bool) -> Result<(), Error> {
        let bytes = self.bytes;
        let is_big_endian =
            is_big_endian || (self.codec.has_mark && bytes.starts_with(&[0, 0, 0xfe, 0xff][4 - unit..]));
        let unit_at = |at: usize| {
            let (digits, append) = (bytes.get(at..at + unit)?.iter(), |code, byte: &u8| code << 8 | u32::from(*byte));
            Some(if is_big_endian { digits.fold(0, append) } else { digits.rfold(0, append) })
        };
        let mut at = 0;
        while at < bytes.len() {
            let (code, length) = match (unit_at(at), unit_at(at + unit)) {
                (Some(high @ 0xd800..0xdc00), Some(low @ 0xdc00..0xe000)) if unit == 2 => {
                    (Some(0x1_0000 + ((high - 0xd800) << 10) + low - 0xdc00), 4)
                }
                (code, _) => (code, unit.min(bytes.len() - at)),
            };
            match code.and_then(char::from_u32) {
                Some(character) => self.text.push(character),
                None => self.bad_bytes(at, length)?,
            }
            at += length;
        }
        Ok(())
    }

    #[cfg(feature = "cjk")]
    fn cjk(&mut self, encoding: &'static encoding_rs::Encoding) -> Result<(), Error> {
        use encoding_rs::DecoderResult;
        let (mut decoder, mut at) = (encoding.new_decoder_without_bom_handling(), 0);
        loop {
            self.text.reserve(1024);
            let (result, read) = decoder.decode_to_string_without_replacement(&self.bytes[at..], &mut self.text, true);
            at += read;
            match result {
                DecoderResult::InputEmpty => return Ok(()),
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(length, after) => {
                    self.bad_bytes(at.saturating_sub(usize::from(length + after)), length.into())?;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all() -> impl Iterator<Item = Codec> {
        let names = CODECS.iter().map(|(names, ..)| names).chain(pages::PAGES.iter().map(|(names, _)| names));
        names.map(|names| Codec::named(names.split(' ').next().unwrap()).unwrap())
    }

    #[test]
    fn names_mean_what_they_mean_to_python() {
        for (name, text) in [("Latin_1", "\u{80}\u{93}"), ("cp437", "Çô"), ("Windows-1252", "€“"), ("UTF-16LE", "鎀")]
        {
            assert_eq!(Codec::named(name).unwrap().decode(b"\x80\x93").unwrap(), text);
        }
        assert_eq!(Codec::named("utf-16").unwrap().decode(b"\xfe\xff\0a").unwrap(), "a");
        assert!(Codec::named("cp1252").unwrap().decode(b"\x81").is_err());
        assert_eq!(Codec::named("utf-9"), Err(Error::UnknownEncoding("utf-9".into())));
    }

    #[test]
    fn what_decodes_encodes_and_decodes_the_same() {
        for codec in all() {
            let mut decoded = 0;
            for [a, b] in (0..=u16::MAX).step_by(251).map(u16::to_be_bytes) {
                let bytes = [a, b, 0, 0];
                assert!(codec.decode_with(&bytes[..3], Handler::Replace).is_ok());
                // Big5 reads some characters that it does not write.
                if let Ok((Ok(again), text)) = codec.decode(&bytes).map(|text| (codec.encode(&text), text)) {
                    assert_eq!(codec.decode(&again).unwrap(), text, "{}", codec.name);
                    decoded += 1;
                }
            }
            assert!(decoded > 0, "{}", codec.name);
        }
    }
}
