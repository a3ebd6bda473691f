//! From source text to a [`Template`].

mod expressions;
mod lexer;
mod parser;
mod plugin;
mod statements;
mod tree;

use understudy_compat::{CURLY_QUOTES, Text, Value, literal};

pub use plugin::{Plugin, PluginKind};
pub(crate) use tree::*;

use crate::FileOptions;
use crate::error::{Error, Result, fail};

/// How source is cut into text and tags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Syntax {
    block: [String; 2],
    variable: [String; 2],
    comment: [String; 2],
    line_statement: String,
    line_comment: String,
    trim_blocks: bool,
    lstrip_blocks: bool,
    keeps_trailing_newline: bool,
    /// Whether a `#jinja2:` line counts. In a template that another one loads, it is text.
    pub reads_header: bool,
    /// A key of the `#jinja2:` line that is unknown, or whose value has the wrong type.
    pub loose_key: Option<String>,
    pub autoescape: bool,
    pub newline: String,
    /// In a playbook, YAML has already resolved escapes, so strings within `{{ }}` keep their backslashes.
    pub literal_backslashes: bool,
}

impl Syntax {
    pub(crate) fn new(literal_backslashes: bool) -> Syntax {
        Syntax { literal_backslashes, ..Syntax::of_file(&FileOptions::default()) }
    }

    pub(crate) fn of_file(options: &FileOptions) -> Syntax {
        let or = |given: &Option<String>, usual: &str| given.clone().unwrap_or_else(|| usual.into());
        Syntax {
            block: [or(&options.block_start, "{%"), or(&options.block_end, "%}")],
            variable: [or(&options.variable_start, "{{"), or(&options.variable_end, "}}")],
            comment: [or(&options.comment_start, "{#"), or(&options.comment_end, "#}")],
            line_statement: String::new(),
            line_comment: String::new(),
            trim_blocks: options.trim_blocks.unwrap_or(true),
            lstrip_blocks: options.lstrip_blocks.unwrap_or(false),
            keeps_trailing_newline: false,
            reads_header: true,
            loose_key: None,
            autoescape: false,
            newline: or(&options.newline_sequence, "\n"),
            literal_backslashes: false,
        }
    }

    /// Applies the `key:value` pairs of a `#jinja2:` line. As in Ansible, an unknown key does nothing.
    fn apply_header(&mut self, header: &str) -> Result<()> {
        for pair in header.split(',') {
            let parsed =
                pair.split_once(':').and_then(|(key, value)| Some((key.trim(), literal::parse(value.trim())?)));
            let Some((key, value)) = parsed else {
                fail!("failed to parse jinja2 override '{}': write it as key:value", pair.trim())
            };
            let text = value.as_str().unwrap_or_default().to_owned();
            let is_text = key.ends_with("_string") || key.ends_with("_prefix") || key == "newline_sequence";
            let fits = match value {
                Value::Bool(_) => matches!(key, "trim_blocks" | "lstrip_blocks" | "keep_trailing_newline"),
                Value::None => key.ends_with("_prefix"),
                _ => is_text && value.as_str().is_some(),
            };
            if !fits {
                self.loose_key.get_or_insert_with(|| key.to_owned());
            }
            match key {
                "block_start_string" => self.block[0] = text,
                "block_end_string" => self.block[1] = text,
                "variable_start_string" => self.variable[0] = text,
                "variable_end_string" => self.variable[1] = text,
                "comment_start_string" => self.comment[0] = text,
                "comment_end_string" => self.comment[1] = text,
                "line_statement_prefix" => self.line_statement = text,
                "line_comment_prefix" => self.line_comment = text,
                "newline_sequence" => self.newline = text,
                "trim_blocks" => self.trim_blocks = value.is_truthy(),
                "lstrip_blocks" => self.lstrip_blocks = value.is_truthy(),
                "keep_trailing_newline" => self.keeps_trailing_newline = value.is_truthy(),
                "autoescape" => self.autoescape = value.is_truthy(),
                _ => {}
            }
        }
        Ok(())
    }
}

fn too_complex(limit: usize, what: &str) -> Error {
    Error::syntax(format_args!("the template is past the limit of {limit} {what}: split it into variables"))
}

pub(crate) fn compile(source: &str, syntax: &Syntax) -> Result<Template> {
    let (mut syntax, mut body) = (syntax.clone(), source);
    if let Some(rest) = source.strip_prefix("#jinja2:").filter(|_| syntax.reads_header) {
        let (header, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        syntax.apply_header(header)?;
        body = rest;
    }
    if [&syntax.block, &syntax.variable, &syntax.comment].into_iter().flatten().any(String::is_empty) {
        return Err(Error::syntax("the strings that start and end a tag cannot be empty"));
    }
    let body = body.replace("\r\n", "\n").replace('\r', "\n");
    let body = body.strip_suffix('\n').filter(|_| !syntax.keeps_trailing_newline).unwrap_or(&body);
    let explained = |error: Error| match error.line().and_then(|line| body.lines().nth(line as usize - 1)) {
        Some(line) if line.contains(CURLY_QUOTES) => {
            error.suffixed(" (this line has curly quotes; Jinja takes only straight ones)")
        }
        _ => error,
    };
    let mut template = lexer::tokenize(body, &syntax).and_then(|it| parser::parse(it, &syntax)).map_err(explained)?;
    template.lone_variable = lone_variable(source);
    template.trailing_newlines = source.len() - source.trim_end_matches('\n').len();
    Ok(template)
}

pub(crate) fn compile_expression(source: &str, syntax: &Syntax) -> Result<Template> {
    let template = compile(&format!("{{{{ {source} }}}}"), syntax)?;
    if template.body.len() == 1 { Ok(template) } else { Err(Error::syntax("unexpected '}' in an expression")) }
}

fn lone_variable(source: &str) -> Option<Text> {
    let name = source.strip_suffix('\n').unwrap_or(source).strip_prefix("{{")?.strip_suffix("}}")?.trim();
    name.chars().all(|c| c.is_alphanumeric() || c == '_').then(|| name.into())
}
