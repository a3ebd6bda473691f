//! Writes values as PyYAML does through libyaml.

use super::libyaml::{Output, emit};
use super::scalar::{self, Type};
use crate::{Timestamp, Value, repr};

/// The arguments of `yaml.dump`. The default is block style with sorted keys.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// Spaces for each level, from 2 to 9.
    pub indent: Option<usize>,
    /// Where long lines fold. 80 unless given.
    pub width: Option<usize>,
    /// Which collections are written in brackets.
    pub flow: Flow,
    /// Whether keys stay in their order.
    pub keep_order: bool,
    /// Whether characters outside ASCII are escaped.
    pub ascii: bool,
    /// Whether the document starts with `---`.
    pub explicit_start: bool,
    /// Whether the document ends with `...`.
    pub explicit_end: bool,
    /// Whether every tag is spelled out.
    pub canonical: bool,
    /// The style of every scalar: one of `'`, `"`, `|` and `>`.
    pub scalar_style: Option<char>,
    /// Whether text of several lines is written as a `|` block.
    pub literal_lines: bool,
}

/// Which collections are written in brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    /// None, as `to_nice_yaml` has it.
    #[default]
    Never,
    /// Those that hold only scalars, as `to_yaml` has it.
    Leaves,
    /// All.
    Always,
}

/// Writes one document. What is undefined, and an object that cannot be read, become `null`.
pub fn dump(value: &Value, style: &Style) -> String {
    let mut steps = Vec::new();
    represent(value, style, &mut steps);
    let text = emit(&steps, style);
    if !text.contains(is_astral) {
        return text;
    }
    text.chars().map(|c| if is_astral(c) { format!("\\U{:08X}", u32::from(c)) } else { c.into() }).collect()
}

/// The libyaml within PyYAML escapes these characters, such as emoji, and ours does not.
fn is_astral(c: char) -> bool {
    c > '\u{ffff}'
}

fn is_flow<'a>(style: &Style, mut children: impl Iterator<Item = &'a Value>) -> bool {
    let is_scalar = |child: &Value| match child {
        Value::List(_) | Value::Tuple(_) | Value::Dict(_) => false,
        Value::Object(object) => !object.is_mapping() && object.ciphertext().is_none(),
        _ => true,
    };
    style.flow == Flow::Always
        || (style.flow == Flow::Leaves && style.scalar_style.is_none() && children.all(is_scalar))
}

fn represent(value: &Value, style: &Style, steps: &mut Vec<Output>) {
    let (tag, text) = match value {
        Value::None | Value::Undefined(_) => (c"tag:yaml.org,2002:null", "null".into()),
        Value::Bool(flag) => (c"tag:yaml.org,2002:bool", flag.to_string()),
        Value::Int(number) => (c"tag:yaml.org,2002:int", number.to_string()),
        Value::Float(number) => (c"tag:yaml.org,2002:float", float(*number)),
        Value::Str(text) => (c"tag:yaml.org,2002:str", text.to_string()),
        Value::List(items) | Value::Tuple(items) => {
            steps.push(Output::SequenceStart { flow: is_flow(style, items.iter()) });
            items.iter().for_each(|item| represent(item, style, steps));
            return steps.push(Output::SequenceEnd);
        }
        Value::Dict(entries) => {
            steps.push(Output::MappingStart { flow: is_flow(style, entries.values()) });
            for (key, value) in if style.keep_order { entries.iter().collect() } else { entries.sorted() } {
                represent(key, style, steps);
                represent(value, style, steps);
            }
            return steps.push(Output::MappingEnd);
        }
        Value::Object(_) if value.downcast::<Timestamp>().is_some() => {
            (c"tag:yaml.org,2002:timestamp", value.to_string())
        }
        Value::Object(object) => {
            return match object.ciphertext() {
                Some(text) => {
                    steps.push(Output::Scalar { tag: c"!vault", text, plain: false, quoted: false, style: Some('|') })
                }
                None => represent(&object.to_plain().unwrap_or_default(), style, steps),
            };
        }
    };
    let quoted = matches!(value, Value::Str(_));
    let plain = !quoted || (scalar::type_of(&text) == Type::Str && text != "=");
    let block = (style.literal_lines && text.contains('\n')).then_some('|');
    let style = text.contains(is_astral).then_some('"').or(style.scalar_style).or(block);
    steps.push(Output::Scalar { tag, text, plain, quoted, style });
}

/// YAML 1.1 wants a dot in every float.
fn float(number: f64) -> String {
    let text = repr::float(number);
    if text.contains('.') { text } else { text.replace('e', ".0e").replace("inf", ".inf").replace("nan", ".nan") }
}
