//! Builds nodes from libyaml's events.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;

use super::libyaml::{Event, Parser, Position};
use super::scalar::{self, Type};
use super::{Error, Kind, Node, Tags};
use crate::{MAX_DEPTH, Value, json};

/// How many nodes the aliases of a document may stand for, besides one for each of its bytes.
const MAX_ALIASED_NODES: usize = 1_000_000;
/// A long scalar counts as one more node for each so many bytes.
const BYTES_PER_NODE: usize = 64;
const STANDARD_TAG: &str = "tag:yaml.org,2002:";

/// Reads a single document, as JSON if it is that. An empty one is `None`.
pub fn parse(text: &str, tags: &Tags) -> Result<Node, Error> {
    let text = text.trim_start_matches('\u{feff}');
    if let Ok(value) = json::parse(text) {
        return Ok(from_json(&value, tags));
    }
    let mut documents = parse_all(text, tags)?.into_iter();
    let first = documents.next().unwrap_or(Node { line: 1, column: 1, kind: Kind::Scalar(Value::None) });
    match documents.next() {
        Some(second) => Err(error_at(&second, "expected a single document in the stream, but found another document")),
        None => Ok(first),
    }
}

/// Reads every document of a stream, as YAML only.
pub fn parse_all(text: &str, tags: &Tags) -> Result<Vec<Node>, Error> {
    let parser = Parser::new(text.trim_start_matches('\u{feff}'));
    let mut loader = Loader {
        parser,
        tags,
        anchors: HashMap::new(),
        nodes: 0,
        aliases_left: MAX_ALIASED_NODES + text.len(),
        deepest: 0,
    };
    let mut documents = Vec::new();
    loader.parser.next()?;
    while let (Event::DocumentStart, _) = loader.parser.next()? {
        loader.anchors.clear();
        documents.extend(loader.node(0)?);
        loader.parser.next()?;
    }
    Ok(documents)
}

/// Undoes how `ansible-inventory` writes vaulted and unsafe text.
fn from_json(value: &Value, tags: &Tags) -> Node {
    let vaulted = || Some(tags.vault?(value.get("__ansible_vault")?.as_str()?));
    let kind = match (vaulted().or_else(|| value.get("__ansible_unsafe").map(Value::to_unsafe)), value) {
        (Some(special), _) => Kind::Scalar(special),
        (_, Value::List(items)) => Kind::Sequence(items.iter().map(|item| from_json(item, tags)).collect()),
        (_, Value::Dict(entries)) => {
            Kind::Mapping(entries.iter().map(|(key, value)| (from_json(key, tags), from_json(value, tags))).collect())
        }
        (_, scalar) => Kind::Scalar(scalar.clone()),
    };
    Node { line: 1, column: 1, kind }
}

fn error((line, column): Position, message: impl Into<String>) -> Error {
    Error { message: message.into(), is_past_limit: false, line, column }
}

fn past_limit(at: Position, message: String) -> Error {
    Error { is_past_limit: true, ..error(at, message) }
}

fn error_at(node: &Node, message: &str) -> Error {
    error((node.line, node.column), message)
}

fn unknown_tag(tag: &str, at: Position) -> Error {
    error(at, format!("could not determine a constructor for the tag '{tag}'"))
}

fn to_unsafe(node: &Node) -> Node {
    let kind = match &node.kind {
        Kind::Scalar(value) => Kind::Scalar(value.to_unsafe()),
        Kind::Sequence(items) => Kind::Sequence(items.iter().map(to_unsafe).collect()),
        Kind::Mapping(pairs) => Kind::Mapping(pairs.iter().map(|(k, v)| (to_unsafe(k), to_unsafe(v))).collect()),
    };
    Node { kind, ..*node }
}

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

struct Loader<'a> {
    parser: Parser<'a>,
    tags: &'a Tags<'a>,
    anchors: HashMap<String, Anchored>,
    nodes: usize,
    aliases_left: usize,
    deepest: usize,
}

impl Loader<'_> {
    /// The next node, or `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Error> {
        let (event, at) = self.parser.next()?;
        self.node_from(event, at, depth)
    }

    fn node_from(&mut self, event: Event, at: Position, depth: usize) -> Result<Option<Node>, Error> {
        let (nodes_before, deepest_before) = (self.nodes, std::mem::take(&mut self.deepest));
        self.count(1, depth, at)?;
        let (kind, properties) = match event {
            Event::Scalar { properties, text, is_plain } => {
                self.nodes += text.len() / BYTES_PER_NODE;
                let kind = Kind::Scalar(self.scalar(&text, properties.tag.as_deref(), is_plain, at)?);
                if let Some(hear) = self.tags.on_plain_scalar.filter(|_| is_plain) {
                    hear(&Node { line: at.0, column: at.1, kind: kind.clone() });
                }
                (kind, properties)
            }
            Event::SequenceStart(properties) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                (Kind::Sequence(items.collect::<Result<_, _>>()?), properties)
            }
            Event::MappingStart(properties) => (self.mapping(depth + 1)?, properties),
            other => {
                self.deepest = deepest_before;
                return if let Event::Alias(name) = other { self.alias(&name, depth, at).map(Some) } else { Ok(None) };
            }
        };
        let mut node = Node { line: at.0, column: at.1, kind };
        match properties.tag.as_deref() {
            Some("!unsafe") => node = to_unsafe(&node),
            Some(tag) if !matches!(node.kind, Kind::Scalar(_)) => node.kind = tagged_collection(node.kind, tag, at)?,
            _ => {}
        }
        if let Some(name) = properties.anchor {
            let (size, height) = (self.nodes - nodes_before, self.deepest - depth);
            self.anchors.insert(name, Anchored { node: node.clone(), size, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Some(node))
    }

    fn count(&mut self, nodes: usize, depth: usize, at: Position) -> Result<(), Error> {
        self.nodes += nodes;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            Err(past_limit(at, format!("nested deeper than the limit of {MAX_DEPTH} levels")))
        } else {
            Ok(())
        }
    }

    fn alias(&mut self, name: &str, depth: usize, at: Position) -> Result<Node, Error> {
        let anchored = self.anchors.get(name).ok_or_else(|| error(at, format!("found undefined alias '{name}'")))?;
        let (node, size, height) = (anchored.node.clone(), anchored.size, anchored.height);
        let too_many = || past_limit(at, format!("aliases expand to more than the limit of {MAX_ALIASED_NODES} nodes"));
        self.aliases_left = self.aliases_left.checked_sub(size).ok_or_else(too_many)?;
        self.count(size, depth + height, at)?;
        Ok(node)
    }

    fn scalar(&self, text: &str, tag: Option<&str>, is_plain: bool, at: Position) -> Result<Value, Error> {
        let kind = match tag {
            None | Some("!") if is_plain => scalar::type_of(text),
            None | Some("!" | "!unsafe") => Type::Str,
            Some(tag @ ("!vault" | "!vault-encrypted")) => {
                return self.tags.vault.map(|vault| vault(text)).ok_or_else(|| unknown_tag(tag, at));
            }
            Some(tag) => match tag.strip_prefix(STANDARD_TAG) {
                Some("str" | "python/unicode") => Type::Str,
                Some("null") => Type::Null,
                Some("bool") => Type::Bool,
                Some("int") => Type::Int,
                Some("float") => Type::Float,
                Some("timestamp") => Type::Timestamp,
                Some("binary") => {
                    let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
                    let bytes = bytes.map_err(|cause| error(at, format!("failed to decode base64 data: {cause}")))?;
                    return Ok(crate::binary::to_text(&bytes).into());
                }
                _ => return Err(unknown_tag(tag, at)),
            },
        };
        // Only Ansible's own loader, the one that knows `!vault`, has a kind of string of its own.
        if kind == Type::Str && self.tags.vault.is_some() {
            return Ok(crate::Text::from(text).with_flavor(crate::Flavor::Written).into());
        }
        scalar::construct(kind, text)
            .ok_or_else(|| error(at, format!("'{text}' is out of range for its type: quote it")))
    }

    fn mapping(&mut self, depth: usize) -> Result<Kind, Error> {
        let (mut merged, mut own) = (Vec::new(), Vec::new());
        loop {
            let (event, at) = self.parser.next()?;
            let is_merge = matches!(&event, Event::Scalar { text, is_plain: true, .. } if text == "<<");
            let Some(key) = self.node_from(event, at, depth)? else { break };
            let Some(value) = self.node(depth)? else { break };
            if is_merge { merge(&value, &mut merged)? } else { own.push((key, value)) }
        }
        let mut pairs = IndexMap::with_capacity(merged.len() + own.len());
        let mut own_keys = HashSet::new();
        let first_own = merged.len();
        for (index, (key, value)) in merged.into_iter().chain(own).enumerate() {
            let Kind::Scalar(name) = &key.kind else {
                let hint = "found unacceptable key (unhashable type): quote a value that starts with {{";
                return Err(error_at(&key, hint));
            };
            if let Some(report) = self.tags.on_duplicate_key
                && index >= first_own
                && !own_keys.insert(name.clone())
            {
                report(&key);
            }
            pairs.insert(name.clone(), (key, value));
        }
        Ok(Kind::Mapping(pairs.into_values().collect()))
    }
}

/// Of several merged mappings the first wins, so it goes in last.
fn merge(source: &Node, into: &mut Vec<(Node, Node)>) -> Result<(), Error> {
    let sources = if let Kind::Sequence(items) = &source.kind { items } else { std::slice::from_ref(source) };
    for source in sources.iter().rev() {
        let Kind::Mapping(pairs) = &source.kind else {
            return Err(error_at(source, "expected a mapping or list of mappings for merging"));
        };
        into.extend_from_slice(pairs);
    }
    Ok(())
}

fn tagged_collection(kind: Kind, tag: &str, at: Position) -> Result<Kind, Error> {
    match (tag.strip_prefix(STANDARD_TAG).unwrap_or(tag), &kind) {
        ("!", _) | ("seq", Kind::Sequence(_)) | ("map" | "python/dict", Kind::Mapping(_)) => Ok(kind),
        ("set", Kind::Mapping(pairs)) => Ok(Kind::Sequence(pairs.iter().map(|(key, _)| key.clone()).collect())),
        ("omap" | "pairs", Kind::Sequence(items)) => {
            let pairs = items.iter().map(|item| match &item.kind {
                Kind::Mapping(pairs) if pairs.len() == 1 => {
                    Ok(Node { kind: Kind::Sequence([pairs[0].0.clone(), pairs[0].1.clone()].into()), ..*item })
                }
                _ => Err(error_at(item, "expected a single mapping item")),
            });
            Ok(Kind::Sequence(pairs.collect::<Result<_, _>>()?))
        }
        _ => Err(unknown_tag(tag, at)),
    }
}
