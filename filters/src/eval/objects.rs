//! The objects that Jinja itself gives a template: `loop`, namespaces, cyclers and things to call.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use understudy_compat::{Dict, List, Object, ObjectError, Text, Value};

use super::held::Held;
use crate::call::{Call, Function};
use crate::error::{Result, fail};
use crate::python::{class_name, methods};
use crate::syntax::{ForLoop, Macro};

#[derive(Debug)]
pub(super) enum Callable {
    Global(&'static str, Function),
    /// With the frame in which it was defined.
    Macro(Arc<Macro>, usize),
    /// A block's definition, some steps up from the most derived.
    Block(Text, usize),
    Method(Held<Value>, Text),
    Joiner(Held<Value>, AtomicBool),
}

#[derive(Debug)]
pub(super) struct Namespace(Held<Mutex<Dict>>);

#[derive(Debug)]
pub(super) struct Cycler {
    pub items: Held<Vec<Value>>,
    pub position: AtomicUsize,
}

#[derive(Debug)]
pub(super) struct Loop {
    /// Those that have been taken so far.
    items: Held<Mutex<Arc<List>>>,
    index: AtomicUsize,
    depth: usize,
    definition: Arc<ForLoop>,
    frame: usize,
    last_seen: Held<Mutex<Option<Vec<Value>>>>,
}

/// What `value.__class__` gives.
#[derive(Debug)]
struct Class(&'static str);

impl Object for Class {
    fn type_name(&self) -> &'static str {
        "type"
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        Ok(format!("<class '{}'>", self.0).into())
    }
}

macro_rules! opaque_object {
    ($($kind:ty => $name:literal),*) => {$(
        impl Object for $kind {
            fn type_name(&self) -> &'static str {
                $name
            }

            fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
                Ok(concat!("<", $name, ">").into())
            }
        }

        impl From<$kind> for Value {
            fn from(object: $kind) -> Value {
                Value::Object(Arc::new(object))
            }
        }
    )*};
}

opaque_object!(Callable => "function", Namespace => "Namespace", Cycler => "Cycler", Loop => "LoopContext");

impl Callable {
    fn attribute(&self, name: &str) -> Option<Value> {
        Some(match (self, name) {
            (Callable::Global("dict", _), "fromkeys") => Callable::Global("fromkeys", methods::from_keys).into(),
            (Callable::Block(block, level), "super") => Callable::Block(block.clone(), level + 1).into(),
            (Callable::Macro(it, _), "name") => (&it.name).into(),
            (Callable::Macro(it, _), "arguments") => Value::tuple(it.parameters.iter().map(|(name, _)| name.into())),
            (Callable::Macro(it, _), "catch_varargs") => it.takes.varargs.into(),
            (Callable::Macro(it, _), "catch_kwargs") => it.takes.kwargs.into(),
            (Callable::Macro(it, _), "caller") => it.takes.caller.into(),
            _ => return None,
        })
    }
}

impl Namespace {
    pub(super) fn of(entries: Dict) -> Value {
        Namespace(Held(Mutex::new(entries))).into()
    }

    pub(super) fn entries(&self) -> MutexGuard<'_, Dict> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cycler {
    fn item(&self, position: usize) -> Value {
        self.items[position % self.items.len()].clone()
    }
}

impl Loop {
    pub(super) fn new(items: Arc<List>, depth: usize, definition: Arc<ForLoop>, frame: usize) -> Loop {
        Loop {
            items: Held(Mutex::new(items)),
            index: 0.into(),
            depth,
            definition,
            frame,
            last_seen: Held(Mutex::new(None)),
        }
    }

    fn items(&self) -> MutexGuard<'_, Arc<List>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn length(&self) -> usize {
        self.items().len()
    }

    pub(super) fn push(&self, item: Value) {
        Arc::make_mut(&mut self.items()).items_mut().push(item);
    }

    /// Goes on to the item at `index`, if there is one.
    pub(super) fn move_to(&self, index: usize) -> Option<Value> {
        self.items().get(index).cloned().inspect(|_| self.index.store(index, Ordering::Relaxed))
    }

    /// What `loop(items)` runs, in which frame, and at what depth.
    pub(super) fn recursion(&self) -> Result<(&Arc<ForLoop>, usize, usize)> {
        if !self.definition.recursive {
            fail!("The loop must have the 'recursive' marker to be called recursively.");
        }
        Ok((&self.definition, self.frame, self.depth + 1))
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let (index, length) = (self.index.load(Ordering::Relaxed), self.length());
        Some(match name {
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => (length - index).into(),
            "revindex0" => (length - index - 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == length).into(),
            "length" => length.into(),
            "depth" => (self.depth + 1).into(),
            "depth0" => self.depth.into(),
            "previtem" => self.items().get(index.checked_sub(1)?)?.clone(),
            "nextitem" => self.items().get(index + 1)?.clone(),
            _ => return None,
        })
    }
}

pub(crate) fn is_callable(value: &Value) -> bool {
    value.downcast::<Callable>().is_some() || value.downcast::<Loop>().is_some()
}

/// An attribute of one of these objects, or a method of any value.
pub(crate) fn attribute_of(owner: &Value, name: &Text) -> Option<Value> {
    if methods::exists(owner, name) || has_method(owner, name) {
        Some(Callable::Method(Held(owner.clone()), name.clone()).into())
    } else if name.as_str() == "__class__" {
        Some(Value::Object(Arc::new(Class(class_name(owner)))))
    } else if let Some(Class(class)) = owner.downcast() {
        (name.as_str() == "__name__").then(|| (*class).into())
    } else if let Some(callable) = owner.downcast::<Callable>() {
        callable.attribute(name)
    } else if let Some(state) = owner.downcast::<Loop>() {
        state.attribute(name)
    } else if let Some(namespace) = owner.downcast::<Namespace>() {
        namespace.entries().get(name).cloned()
    } else {
        let cycler = owner.downcast::<Cycler>().filter(|_| name.as_str() == "current")?;
        Some(cycler.item(cycler.position.load(Ordering::Relaxed)))
    }
}

pub(super) fn has_method(owner: &Value, name: &str) -> bool {
    match name {
        "cycle" | "changed" => owner.downcast::<Loop>().is_some(),
        "next" | "reset" => owner.downcast::<Cycler>().is_some(),
        _ => false,
    }
}

pub(super) fn call_method(call: &Call) -> Result<Value> {
    match (call.name, call.input.downcast::<Loop>(), call.input.downcast::<Cycler>()) {
        ("cycle", Some(state), _) => match state.index.load(Ordering::Relaxed).checked_rem(call.args.len()) {
            Some(index) => Ok(call.args[index].clone()),
            None => fail!("no items for cycling given"),
        },
        ("changed", Some(state), _) => {
            let previous = state.last_seen.lock().unwrap_or_else(PoisonError::into_inner).replace(call.args.to_vec());
            Ok((previous.as_deref() != Some(call.args)).into())
        }
        ("next", _, Some(cycler)) => Ok(cycler.item(cycler.position.fetch_add(1, Ordering::Relaxed))),
        ("reset", _, Some(cycler)) => {
            cycler.position.store(0, Ordering::Relaxed);
            Ok(Value::None)
        }
        (name, ..) => fail!("'{}' object has no method '{name}'", call.input.type_name()),
    }
}
