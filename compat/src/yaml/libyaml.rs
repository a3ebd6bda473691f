//! A safe face on libyaml's parser and emitter. All the crate's `unsafe` is here.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use libyaml_rs as sys;

use super::{Error, Style};

/// A line and a column, from 1.
pub(super) type Position = (u32, u32);

#[derive(Default)]
pub(super) struct Properties {
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub(super) enum Event {
    DocumentStart,
    Alias(String),
    Scalar {
        properties: Properties,
        text: String,
        is_plain: bool,
    },
    SequenceStart(Properties),
    MappingStart(Properties),
    /// The end of a collection, a document or the stream, or the start of the stream.
    Boundary,
}

pub(super) struct Parser<'a> {
    /// Boxed, because libyaml keeps a pointer to it.
    raw: Box<MaybeUninit<sys::yaml_parser_t>>,
    input: PhantomData<&'a str>,
}

fn position(mark: sys::yaml_mark_t) -> Position {
    (mark.line as u32 + 1, mark.column as u32 + 1)
}

/// # Safety
/// `pointer` is null or points to a NUL-terminated string.
unsafe fn string<T>(pointer: *const T) -> Option<String> {
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_string_lossy().into_owned())
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Parser<'a> {
        let mut raw = Box::new_uninit();
        // SAFETY: initialising cannot fail (the allocator aborts instead), and the text outlives the parser.
        unsafe {
            _ = sys::yaml_parser_initialize(raw.as_mut_ptr());
            sys::yaml_parser_set_encoding(raw.as_mut_ptr(), sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(raw.as_mut_ptr(), text.as_ptr(), text.len() as u64);
        }
        Parser { raw, input: PhantomData }
    }

    pub(super) fn next(&mut self) -> Result<(Event, Position), Error> {
        let mut slot = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised; a successful parse fills the event, whose type names the live member of
        // its union; all text is copied before the event is freed.
        unsafe {
            if sys::yaml_parser_parse(self.raw.as_mut_ptr(), slot.as_mut_ptr()).fail {
                let parser = self.raw.assume_init_ref();
                let problem = string(parser.problem).unwrap_or_default();
                let message = string(parser.context).map_or(problem.clone(), |context| format!("{context}, {problem}"));
                let (line, column) = position(parser.problem_mark);
                return Err(Error { message, is_past_limit: false, line, column });
            }
            let raw = slot.assume_init_mut();
            let properties = |anchor: *mut u8, tag: *mut u8| Properties { anchor: string(anchor), tag: string(tag) };
            let event = match raw.type_ {
                sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
                sys::YAML_ALIAS_EVENT => Event::Alias(string(raw.data.alias.anchor).unwrap_or_default()),
                sys::YAML_SCALAR_EVENT => {
                    let scalar = raw.data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    Event::Scalar {
                        properties: properties(scalar.anchor, scalar.tag),
                        text: String::from_utf8_lossy(bytes).into_owned(),
                        is_plain: scalar.plain_implicit,
                    }
                }
                sys::YAML_SEQUENCE_START_EVENT => {
                    Event::SequenceStart(properties(raw.data.sequence_start.anchor, raw.data.sequence_start.tag))
                }
                sys::YAML_MAPPING_START_EVENT => {
                    Event::MappingStart(properties(raw.data.mapping_start.anchor, raw.data.mapping_start.tag))
                }
                _ => Event::Boundary,
            };
            let start = position(raw.start_mark);
            sys::yaml_event_delete(raw);
            Ok((event, start))
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: initialised in `new`, and freed once.
        unsafe { sys::yaml_parser_delete(self.raw.as_mut_ptr()) }
    }
}

/// One step of a document to be written.
pub(super) enum Output {
    /// `plain` and `quoted` say in which styles the tag goes without saying.
    Scalar {
        tag: &'static CStr,
        text: String,
        plain: bool,
        quoted: bool,
        style: Option<char>,
    },
    SequenceStart {
        flow: bool,
    },
    SequenceEnd,
    MappingStart {
        flow: bool,
    },
    MappingEnd,
}

unsafe fn append(out: *mut c_void, buffer: *mut u8, size: u64) -> i32 {
    // SAFETY: `emit` passes its own vector, and libyaml a buffer of that size.
    unsafe { (*out.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(buffer, size as usize)) };
    1
}

/// # Safety
/// `event` is writable.
unsafe fn initialize(event: *mut sys::yaml_event_t, step: &Output) -> bool {
    // SAFETY: libyaml copies the tags and the text.
    unsafe {
        match step {
            Output::Scalar { tag, text, plain, quoted, style } => {
                let style = match style {
                    Some('\'') => sys::YAML_SINGLE_QUOTED_SCALAR_STYLE,
                    Some('"') => sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
                    Some('|') => sys::YAML_LITERAL_SCALAR_STYLE,
                    Some('>') => sys::YAML_FOLDED_SCALAR_STYLE,
                    _ => sys::YAML_PLAIN_SCALAR_STYLE,
                };
                let Ok(length) = text.len().try_into() else { return false };
                let tag = tag.as_ptr().cast();
                sys::yaml_scalar_event_initialize(event, null(), tag, text.as_ptr(), length, *plain, *quoted, style).ok
            }
            Output::SequenceStart { flow } => {
                let style = if *flow { sys::YAML_FLOW_SEQUENCE_STYLE } else { sys::YAML_BLOCK_SEQUENCE_STYLE };
                sys::yaml_sequence_start_event_initialize(
                    event,
                    null(),
                    c"tag:yaml.org,2002:seq".as_ptr().cast(),
                    true,
                    style,
                )
                .ok
            }
            Output::MappingStart { flow } => {
                let style = if *flow { sys::YAML_FLOW_MAPPING_STYLE } else { sys::YAML_BLOCK_MAPPING_STYLE };
                sys::yaml_mapping_start_event_initialize(
                    event,
                    null(),
                    c"tag:yaml.org,2002:map".as_ptr().cast(),
                    true,
                    style,
                )
                .ok
            }
            Output::SequenceEnd => sys::yaml_sequence_end_event_initialize(event).ok,
            Output::MappingEnd => sys::yaml_mapping_end_event_initialize(event).ok,
        }
    }
}

/// Writes one document from balanced steps.
pub(super) fn emit(steps: &[Output], style: &Style) -> String {
    let mut out = Vec::<u8>::new();
    let mut emitter = MaybeUninit::<sys::yaml_emitter_t>::uninit();
    let mut event = MaybeUninit::<sys::yaml_event_t>::uninit();
    let (emitter, event) = (emitter.as_mut_ptr(), event.as_mut_ptr());
    // SAFETY: the emitter and `out` stay in place until the emitter is freed. An event is sent only once it is
    // initialised, and the emitter then owns it.
    unsafe {
        _ = sys::yaml_emitter_initialize(emitter);
        sys::yaml_emitter_set_output(emitter, append, (&raw mut out).cast());
        sys::yaml_emitter_set_unicode(emitter, !style.ascii);
        sys::yaml_emitter_set_canonical(emitter, style.canonical);
        sys::yaml_emitter_set_indent(emitter, style.indent.unwrap_or(2).min(10) as i32);
        sys::yaml_emitter_set_width(emitter, style.width.unwrap_or(80).try_into().unwrap_or(-1));
        let send = |initialized: bool| initialized && sys::yaml_emitter_emit(emitter, event).ok;
        let implicit_start = !style.explicit_start;
        _ = send(sys::yaml_stream_start_event_initialize(event, sys::YAML_UTF8_ENCODING).ok)
            && send(
                sys::yaml_document_start_event_initialize(event, null_mut(), null_mut(), null_mut(), implicit_start).ok,
            )
            && steps.iter().all(|step| send(initialize(event, step)))
            && send(sys::yaml_document_end_event_initialize(event, !style.explicit_end).ok)
            && send(sys::yaml_stream_end_event_initialize(event).ok);
        sys::yaml_emitter_delete(emitter);
    }
    String::from_utf8_lossy(&out).into_owned()
}
