//! Values on their way to and from the side process. `python/understudy_bridge/values.py` is the other half.
//!
//! They travel as JSON in which every object has one key, which names what JSON lacks.

use std::sync::Arc;

use understudy_compat::{Dict, Object, Value, dict, omit};

/// The lazy mappings that Python has been told of, by number.
#[derive(Default)]
pub(crate) struct Codec(Vec<Arc<dyn Object>>);

impl Codec {
    pub(crate) fn encode(&mut self, value: &Value) -> Result<Value, String> {
        let tagged = |tag: &str, content: Value| Ok(dict! { tag => content }.into());
        match value {
            Value::Str(text) if text.envelope().is_some() => {
                tagged("vaulted", vec![text.as_str(), text.envelope().unwrap_or_default()].into())
            }
            Value::Str(text) if text.is_unsafe() => tagged("unsafe", value.clone()),
            Value::Undefined(message) => tagged("undefined", message.into()),
            Value::List(items) => self.encode_each(items.iter()),
            Value::Tuple(items) => tagged("tuple", self.encode_each(items.iter())?),
            Value::Dict(entries) => tagged("dict", self.encode_each(entries.iter().flat_map(|(k, v)| [k, v]))?),
            _ if omit::is(value) => tagged("omit", Value::None),
            Value::Object(object) if object.is_mapping() => {
                self.0.push(object.clone());
                tagged("lazy", (self.0.len() - 1).into())
            }
            Value::Object(object) => {
                let plain = object.to_plain().map_err(|error| error.0)?;
                match (object.type_name(), &plain) {
                    (kind @ ("date" | "datetime"), Value::Str(_)) => tagged(kind, plain),
                    _ => self.encode(&plain),
                }
            }
            _ => Ok(value.clone()),
        }
    }

    fn encode_each<'a>(&mut self, items: impl Iterator<Item = &'a Value>) -> Result<Value, String> {
        items.map(|item| self.encode(item)).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_that_looks_like_a_tag_and_the_unsafe_mark_both_survive() {
        let value = Value::from(dict! { "unsafe" => "{{ a }}", 1 => vec![Value::from("{{ b }}").to_unsafe()] });
        let mut codec = Codec::default();
        let encoded = codec.encode(&value).unwrap();
        let back = codec.decode(&encoded);
        assert_eq!(back, value);
        assert!(back.get("unsafe").unwrap().needs_templating());
        assert!(!back.as_dict().unwrap().get_key(&Value::Int(1)).unwrap().needs_templating());
    }
}
