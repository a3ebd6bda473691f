//! The one value type, with Python's truth and equality.

use std::any::Any;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use crate::marks::{
    DECRYPTED, LAZY_MAPPING, LEVEL, OBJECT, PENDING, PLACEHOLDER, SAFE_TEXT, UNDEFINED, UNSAFE_TEXT, WEIGHT, weighing,
};
use crate::{Dict, List, Object, Text};

/// A Python value. Cloning shares the contents.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// `None`.
    #[default]
    None,
    /// `bool`.
    Bool(bool),
    /// `int`, up to 128 bits.
    Int(i128),
    /// `float`.
    Float(f64),
    /// `str`.
    Str(Text),
    /// `list`.
    List(Arc<List>),
    /// `tuple`.
    Tuple(Arc<List>),
    /// `dict`.
    Dict(Arc<Dict>),
    /// Anything with behaviour.
    Object(Arc<dyn Object>),
    /// Jinja's undefined, with the message that using it gives.
    Undefined(Text),
}

impl Value {
    /// A tuple of the given items.
    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(Arc::new(items.into_iter().collect::<Vec<_>>().into()))
    }

    /// The object inside, if it is a `T`.
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        if let Value::Object(object) = self { (object.as_ref() as &dyn Any).downcast_ref() } else { None }
    }

    /// Python's `bool(value)`.
    pub fn is_truthy(&self) -> bool {
        match self {
            Value::None | Value::Undefined(_) => false,
            Value::Bool(flag) => *flag,
            Value::Int(number) => *number != 0,
            Value::Float(number) => *number != 0.0,
            Value::Str(text) => !text.is_empty(),
            Value::List(items) | Value::Tuple(items) => !items.is_empty(),
            Value::Dict(entries) => !entries.is_empty(),
            Value::Object(object) => object.is_truthy(),
        }
    }

    /// Ansible's reading of a switch: `yes`, `on`, `1`, `t` and their opposites, in any case.
    pub fn to_switch(&self) -> Option<bool> {
        match self {
            Value::Str(text) => match text.trim().to_lowercase().as_str() {
                "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
                "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
                _ => None,
            },
            _ => self.whole_number().filter(|number| matches!(number, 0 | 1)).map(|number| number == 1),
        }
    }

    /// The name of its Python type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::None => "NoneType",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Float(_) => "float",
            Value::Str(_) => "str",
            Value::List(_) => "list",
            Value::Tuple(_) => "tuple",
            Value::Dict(_) => "dict",
            Value::Object(object) => object.type_name(),
            Value::Undefined(_) => "AnsibleUndefined",
        }
    }

    /// Whether it is `None`.
    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    /// The characters of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    /// An `int` that fits 64 bits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Int(number) = self { (*number).try_into().ok() } else { None }
    }

    /// The items of a list or a tuple.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) | Value::Tuple(items) = self { Some(items) } else { None }
    }

    /// The items of a list, or else the value alone.
    pub fn one_or_many(&self) -> &[Value] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    /// The entries of a dict.
    pub fn as_dict(&self) -> Option<&Dict> {
        if let Value::Dict(entries) = self { Some(entries) } else { None }
    }

    /// The entries of a dict, copied first if they are shared.
    pub fn as_dict_mut(&mut self) -> Option<&mut Dict> {
        if let Value::Dict(entries) = self { Some(Arc::make_mut(entries)) } else { None }
    }

    /// The value under a string key of a dict.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.as_dict()?.get(name)
    }

    /// Whether templating could change it, at any depth.
    pub fn needs_templating(&self) -> bool {
        self.marks() & PENDING != 0
    }

    /// Whether it holds unsafe text, at any depth.
    pub fn holds_unsafe(&self) -> bool {
        self.marks() & UNSAFE_TEXT != 0
    }

    /// Whether it holds an [`Object`], at any depth.
    pub fn holds_object(&self) -> bool {
        self.marks() & OBJECT != 0
    }

    /// Whether it holds a [placeholder](Object::is_placeholder), at any depth.
    pub fn holds_placeholder(&self) -> bool {
        self.marks() & PLACEHOLDER != 0
    }

    /// Whether it holds text that has an [envelope](Text::envelope), at any depth.
    pub fn holds_decrypted(&self) -> bool {
        self.marks() & DECRYPTED != 0
    }

    /// Whether it holds a lazy mapping such as `hostvars`, at any depth.
    pub fn holds_lazy_mapping(&self) -> bool {
        self.marks() & LAZY_MAPPING != 0
    }

    /// How many levels of containers it has.
    pub fn depth(&self) -> usize {
        (self.marks() % WEIGHT / LEVEL) as usize
    }

    /// Roughly the bytes that it would take if none of its parts were shared, up to 4 GiB.
    pub fn weight(&self) -> usize {
        self.as_str().map_or_else(|| (self.marks() / WEIGHT) as usize, str::len)
    }

    /// Whether it holds an undefined value, at any depth.
    pub fn holds_undefined(&self) -> bool {
        self.marks() & UNDEFINED != 0
    }

    /// The same value with all its text, keys included, marked as never to be templated.
    pub fn to_unsafe(&self) -> Value {
        let each = |items: &List| Arc::new(List::named(items.fields(), items.iter().map(Value::to_unsafe).collect()));
        match self {
            Value::Str(text) => Value::Str(text.to_unsafe()),
            Value::List(_) | Value::Tuple(_) | Value::Dict(_) if self.marks() & SAFE_TEXT == 0 => self.clone(),
            Value::Dict(entries) => Value::from(entries.to_unsafe()),
            Value::List(items) => Value::List(each(items)),
            Value::Tuple(items) => Value::Tuple(each(items)),
            other => other.clone(),
        }
    }

    pub(crate) fn marks(&self) -> u64 {
        match self {
            Value::Str(text) => {
                let safety = if text.is_unsafe() { UNSAFE_TEXT } else { SAFE_TEXT };
                let pending = if text.is_template() { PENDING } else { 0 };
                safety | pending | text.envelope().map_or(0, |_| DECRYPTED) | weighing(text.len() as u64)
            }
            Value::List(items) => items.marks(),
            Value::Tuple(items) => items.marks() | PENDING,
            Value::Dict(entries) => entries.marks(),
            Value::Object(object) if object.is_placeholder() => OBJECT | PLACEHOLDER | PENDING,
            Value::Object(object) if object.is_mapping() => OBJECT | LAZY_MAPPING,
            Value::Object(_) => OBJECT,
            Value::Undefined(_) => UNDEFINED,
            _ => 0,
        }
    }

    /// Python takes `1`, `1.0` and `True` for the same key.
    fn whole_number(&self) -> Option<i128> {
        match self {
            Value::Bool(flag) => Some(i128::from(*flag)),
            Value::Int(number) => Some(*number),
            Value::Float(number) if number.fract() == 0.0 && number.abs() < i128::MAX as f64 => Some(*number as i128),
            _ => None,
        }
    }
}

impl Dict {
    /// The same entries with all their text, keys included, marked as never to be templated.
    pub fn to_unsafe(&self) -> Dict {
        self.iter().map(|(key, value)| (key.to_unsafe(), value.to_unsafe())).collect()
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::None, Value::None) => true,
            (Value::Str(a), Value::Str(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a == b,
            (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => a[..] == b[..],
            (Value::Dict(a), Value::Dict(b)) => a == b,
            (Value::Object(a), Value::Object(b)) => Arc::ptr_eq(a, b) || a.equals(b.as_ref()),
            _ => self.whole_number().is_some_and(|number| Some(number) == other.whole_number()),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self, self.whole_number()) {
            (_, Some(number)) => number.hash(state),
            (Value::Str(text), _) => text.hash(state),
            (Value::Float(number), _) => number.to_bits().hash(state),
            (Value::List(items) | Value::Tuple(items), _) => items[..].hash(state),
            (Value::Dict(entries), _) => {
                // Equal dicts may differ in order, so the entries' hashes are summed.
                let each = entries.iter().map(|entry| foldhash::quality::FixedState::default().hash_one(entry));
                each.fold(0, u64::wrapping_add).hash(state);
            }
            _ => {}
        }
    }
}

macro_rules! value_from {
    ($($source:ty => |$given:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($given: $source) -> Value {
                $value
            }
        }
    )*};
}

value_from! {
    bool => |flag| Value::Bool(flag);
    i32 => |number| Value::Int(number.into());
    i64 => |number| Value::Int(number.into());
    i128 => |number| Value::Int(number);
    u16 => |number| Value::Int(number.into());
    u32 => |number| Value::Int(number.into());
    u64 => |number| Value::Int(number.into());
    usize => |number| Value::Int(number as i128);
    f64 => |number| Value::Float(number);
    &str => |text| Value::Str(text.into());
    String => |text| Value::Str(text.into());
    &String => |text| Value::Str(text.as_str().into());
    std::borrow::Cow<'_, str> => |text| Value::Str(text.as_ref().into());
    &std::path::Path => |path| path.to_string_lossy().into();
    Text => |text| Value::Str(text);
    &Text => |text| Value::Str(text.clone());
    &Value => |value| value.clone();
    Dict => |entries| Value::Dict(Arc::new(entries));
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(maybe: Option<T>) -> Value {
        maybe.map_or(Value::None, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(Arc::new(items.into_iter().map(Into::into).collect::<Vec<_>>().into()))
    }
}
