//! Values on their way to and from the side process. `python/understudy_bridge/values.py` is the other half.
//!
//! They travel as JSON in which every object has one key, which names what JSON lacks.

use std::sync::Arc;

use serde::Serialize;
use understudy_compat::{Dict, Object, Value, json, omit, yaml};
use understudy_filters::TimeDelta;

/// The lazy mappings that Python has been told of, by number.
#[derive(Default)]
pub(crate) struct Codec(Vec<Arc<dyn Object>>);

impl Codec {
    /// A message for the side process: a word, a space, and the value as JSON.
    pub(crate) fn message(&mut self, word: &str, value: &Value) -> Result<Vec<u8>, String> {
        let mut out = format!("{word} ").into_bytes();
        self.write(value, &mut out)?;
        Ok(out)
    }

    pub(crate) fn has_lazy_mappings(&self) -> bool {
        !self.0.is_empty()
    }

    fn write(&mut self, value: &Value, out: &mut Vec<u8>) -> Result<(), String> {
        match value {
            Value::Str(text) => match text.envelope() {
                Some(envelope) => tagged("vaulted", out, |out| plain(&[text.as_str(), envelope], out)),
                None if text.is_unsafe() => tagged("unsafe", out, |out| plain(text.as_str(), out)),
                None => plain(text.as_str(), out),
            },
            Value::Undefined(message) => tagged("undefined", out, |out| plain(message.as_str(), out)),
            Value::List(items) => self.write_each(items.iter(), out),
            Value::Tuple(items) => tagged("tuple", out, |out| self.write_each(items.iter(), out)),
            Value::Dict(entries) => {
                tagged("dict", out, |out| self.write_each(entries.iter().flat_map(|(k, v)| [k, v]), out))
            }
            _ if omit::is(value) => tagged("omit", out, |out| plain(&(), out)),
            Value::Object(object) if object.is_mapping() => {
                self.0.push(object.clone());
                tagged("lazy", out, |out| plain(&(self.0.len() - 1), out))
            }
            Value::Object(_) if value.downcast::<TimeDelta>().is_some() => {
                tagged("timedelta", out, |out| plain(&value.downcast().map(|TimeDelta(micros)| micros), out))
            }
            Value::Object(object) => match (object.type_name(), object.to_plain().map_err(|error| error.0)?) {
                (kind @ ("bytes" | "date" | "datetime"), Value::Str(text)) => {
                    tagged(kind, out, |out| plain(text.as_str(), out))
                }
                (_, other) => self.write(&other, out),
            },
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
                out.extend_from_slice(json::dump(value, &json::Style::default()).as_bytes());
                Ok(())
            }
        }
    }

    fn write_each<'a>(&mut self, items: impl Iterator<Item = &'a Value>, out: &mut Vec<u8>) -> Result<(), String> {
        out.push(b'[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            self.write(item, out)?;
        }
        out.push(b']');
        Ok(())
    }

    pub(crate) fn decode(&self, value: &Value) -> Value {
        let each = |items: &Value| -> Vec<_> {
            items.as_list().unwrap_or_default().iter().map(|item| self.decode(item)).collect()
        };
        let Some((tag, content)) = value.as_dict().and_then(|tagged| tagged.iter().next()) else {
            return if value.as_list().is_some() { each(value).into() } else { value.clone() };
        };
        match tag.as_str().unwrap_or_default() {
            "omit" => omit::value(),
            "unsafe" => content.to_unsafe(),
            "vaulted" => match content.as_list() {
                Some([Value::Str(text), Value::Str(envelope)]) => text.with_envelope(envelope).into(),
                _ => Value::None,
            },
            "timedelta" => content.as_i64().map_or_else(|| content.clone(), |micros| TimeDelta(micros).into()),
            // ISO 8601 is how YAML writes one.
            "timestamp" => {
                yaml::parse(&content.to_string(), &<_>::default()).map_or_else(|_| content.clone(), |it| it.to_value())
            }
            "undefined" => Value::Undefined(content.as_str().unwrap_or_default().into()),
            "tuple" => Value::Tuple(Arc::new(each(content).into())),
            "dict" => each(content).as_chunks().0.iter().map(|[key, value]| (key, value)).collect::<Dict>().into(),
            "lazy" => {
                let object = content.as_i64().and_then(|number| self.0.get(usize::try_from(number).ok()?));
                object.map_or(Value::None, |object| Value::Object(object.clone()))
            }
            _ => content.clone(),
        }
    }
}

fn plain(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) -> Result<(), String> {
    serde_json::to_writer(out, value).map_err(|error| error.to_string())
}

fn tagged(
    tag: &str,
    out: &mut Vec<u8>,
    content: impl FnOnce(&mut Vec<u8>) -> Result<(), String>,
) -> Result<(), String> {
    ["{\"", tag, "\":"].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
    content(out)?;
    out.push(b'}');
    Ok(())
}

#[cfg(test)]
mod tests {
    use understudy_compat::dict;

    use super::*;

    #[test]
    fn data_that_looks_like_a_tag_and_the_unsafe_mark_both_survive() {
        let value = Value::from(dict! { "unsafe" => "{{ a }}", 1 => vec![Value::from("{{ b }}").to_unsafe()] });
        let mut codec = Codec::default();
        let message = String::from_utf8(codec.message("value", &value).unwrap()).unwrap();
        let back = codec.decode(&json::parse(message.strip_prefix("value ").unwrap()).unwrap());
        assert_eq!(back, value);
        assert!(back.get("unsafe").unwrap().needs_templating());
        assert!(!back.as_dict().unwrap().get_key(&Value::Int(1)).unwrap().needs_templating());
    }
}
