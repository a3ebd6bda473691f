//! Python's `bytes`, which `encode()` gives. They live only within a template, and leave it as the text that they hold.

use std::any::Any;
use std::sync::Arc;

use itertools::Itertools;
use understudy_compat::codec::{Codec, Handler};
use understudy_compat::{Object, ObjectError, Value, binary};

use super::{integer, map_children, strings};
use crate::call::{Call, Function};
use crate::error::{Error, Result, fail};

/// From here on, private-use characters stand for the bytes that are no letter, digit or space to `bytes`.
const STAND_INS: u32 = 0xf_0000;

/// The methods that do to ASCII what those of `str` do.
const LIKE_TEXT: &str = "capitalize center count endswith expandtabs find index isalnum isalpha isdigit islower isspace \
    istitle isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind rindex rjust rpartition \
    rsplit rstrip split splitlines startswith strip swapcase title upper zfill";

const METHODS: &[(&str, Function)] = &[
    ("decode", |call| {
        let (codec, handler) = codec_of(call)?;
        Ok(codec.decode_with(owner(call)?, handler)?.into())
    }),
    ("hex", to_hex),
    ("fromhex", |call| {
        let digits: String = call.bind(["string"])?[0].str()?.split_whitespace().collect();
        hex::decode(digits).map(Bytes::value).map_err(Error::other)
    }),
    ("isascii", |call| Ok(owner(call.bare()?)?.is_ascii().into())),
    ("maketrans", |call| {
        let [from, to] = call.bind(["frm", "to"])?;
        let (from, to, mut table) = (of(from.required()?)?, of(to.required()?)?, Vec::from_iter(0..=u8::MAX));
        if from.len() != to.len() {
            fail!("maketrans arguments must have same length");
        }
        from.iter().zip(to).for_each(|(from, to)| table[usize::from(*from)] = *to);
        Ok(Bytes::value(table))
    }),
    ("translate", |call| {
        let [table, unwanted] = call.bind(["table", "delete"])?;
        let (table, unwanted) = (table.given().map(of).transpose()?, unwanted.given().map_or(Ok(&[][..]), of)?);
        if table.is_some_and(|table| table.len() != 256) {
            fail!("translation table must be 256 characters long");
        }
        let kept = owner(call)?.iter().filter(|byte| !unwanted.contains(byte));
        Ok(Bytes::value(kept.map(|byte| table.map_or(*byte, |table| table[usize::from(*byte)])).collect()))
    }),
];

#[derive(Debug, PartialEq)]
pub(crate) struct Bytes(pub Vec<u8>);

impl Bytes {
    pub(crate) fn value(bytes: Vec<u8>) -> Value {
        Value::Object(Arc::new(Bytes(bytes)))
    }
}

impl Object for Bytes {
    fn type_name(&self) -> &'static str {
        "bytes"
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        Ok(binary::to_text(&self.0).into())
    }

    fn text(&self) -> Option<String> {
        self.repr()
    }

    fn repr(&self) -> Option<String> {
        let quote = if self.0.contains(&b'\'') && !self.0.contains(&b'"') { '"' } else { '\'' };
        let each = self.0.iter().map(|byte| match char::from(*byte) {
            other @ ('\'' | '"') if other != quote => other.to_string(),
            _ => byte.escape_ascii().to_string(),
        });
        Some(format!("b{quote}{}{quote}", each.collect::<String>()))
    }

    fn is_truthy(&self) -> bool {
        !self.0.is_empty()
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }
}

pub(super) fn of(value: &Value) -> Result<&[u8]> {
    let Some(Bytes(bytes)) = value.downcast() else {
        fail!("a bytes-like object is required, not '{}'", super::defined(value)?.type_name())
    };
    Ok(bytes)
}

fn owner<'a>(call: &Call<'a>) -> Result<&'a [u8]> {
    of(call.input)
}

/// The value with text in place of bytes, at any depth.
pub(crate) fn to_text(value: Value) -> Result<Value> {
    match value.downcast::<Bytes>() {
        Some(bytes) => Ok(bytes.to_plain()?),
        None if value.holds_object() => map_children(&super::storable(value)?, |child| to_text(child.clone())),
        None => Ok(value),
    }
}

fn codec_of(call: &Call) -> Result<(Codec, Handler)> {
    let [encoding, errors] = call.bind(["encoding", "errors"])?;
    Ok((Codec::named(encoding.str_or("utf-8")?)?, Handler::named(errors.str_or("strict")?)?))
}

/// `str.encode`.
pub(super) fn encode(call: &Call) -> Result<Value> {
    let (codec, handler) = codec_of(call)?;
    Ok(Bytes::value(codec.encode_with(call.str()?, handler)?))
}

pub(super) fn method(name: &str) -> Option<Function> {
    let own = METHODS.iter().find(|(known, _)| *known == name).map(|(_, run)| *run);
    own.or_else(|| LIKE_TEXT.split(' ').contains(name).then_some(like_text))
}

fn to_hex(call: &Call) -> Result<Value> {
    let [separator, group] = call.bind(["sep", "bytes_per_sep"])?;
    let (bytes, group) = (owner(call)?, group.int_or(1)?);
    let size = if group == 0 { usize::MAX } else { group.unsigned_abs() as usize };
    let groups: Vec<_> = if group < 0 { bytes.chunks(size).collect() } else { bytes.rchunks(size).rev().collect() };
    strings::joined(&groups.into_iter().map(hex::encode).collect_vec(), &super::text(&to_text(separator.or(""))?)?)
}

/// Runs the method of `str` on text that has one character for each byte.
fn like_text(call: &Call) -> Result<Value> {
    let is_search = matches!(call.name, "count" | "find" | "index" | "rfind" | "rindex");
    let is_ordinary = |byte: u8| {
        matches!(byte, b'\t'..=b'\r' | b' '..=b'~') && !(call.name == "splitlines" && matches!(byte, 0x0b | 0x0c))
    };
    let mut args = call.args.to_vec();
    if let Some(byte) = args.first().and_then(integer).filter(|_| is_search) {
        args[0] = Bytes::value(vec![byte.try_into().map_err(|_| Error::other("byte must be in range(0, 256)"))?]);
    }
    let spell = |value| spelled(value, &is_ordinary);
    let (input, args) = (spell(call.input)?, args.iter().map(spell).collect::<Result<Vec<_>>>()?);
    let named = call.named.iter().map(|(name, value)| Ok((name.clone(), spell(value)?))).collect::<Result<Vec<_>>>()?;
    unspelled(&super::methods::call(&Call { input: &input, args: &args, named: &named, ..*call })?)
}

fn spelled(value: &Value, is_ordinary: &dyn Fn(u8) -> bool) -> Result<Value> {
    if !matches!(value, Value::Str(_) | Value::Object(_)) {
        return map_children(value, |child| spelled(child, is_ordinary));
    }
    let code = |byte: &u8| u32::from(*byte) + if is_ordinary(*byte) { 0 } else { STAND_INS };
    Ok(of(value)?.iter().map(code).filter_map(char::from_u32).collect::<String>().into())
}

fn unspelled(value: &Value) -> Result<Value> {
    match value {
        Value::Str(text) => Ok(Bytes::value(text.chars().map(|c| c as u8).collect())),
        _ => map_children(value, unspelled),
    }
}
