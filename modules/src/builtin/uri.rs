//! `uri`

use std::fs;
use std::path::Path;
use std::time::Instant;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use understudy_compat::codec::{Codec, Handler};
use understudy_compat::{Dict, Value, dict, json};

use super::internal::receive_as;
use crate::Scratch;
use crate::common::attributes::{self, Attributes, Changes};
use crate::common::http::url::{self, Url};
use crate::common::http::{self, Call, Response};
use crate::common::staged::StagedFile;
use crate::host::files;
use crate::spec::{Kind, Rule, int, off, param, path, text};
use crate::task::{Module, OrFail, Outcome, Result, Stop, Task, decline, fail};

const MAX_CONTENT: u64 = 64 << 20;

pub(super) const MODULE: Module = Module::new(
    "uri",
    run,
    &[
        text("url").required(),
        text("url_username").aliases(&["user"]),
        path("dest"),
        param("body", Kind::Raw),
        text("body_format").default("raw").choices(&["form-urlencoded", "json", "raw", "form-multipart"]),
        path("src"),
        text("method").default("GET"),
        off("return_content"),
        text("follow_redirects").default("safe").choices(&["all", "no", "none", "safe", "urllib2", "yes"]),
        path("creates"),
        path("removes"),
        int("status_code").list().default("200"),
        int("timeout").default("30"),
        param("headers", Kind::Dict).default("{}"),
        path("unix_socket"),
        off("remote_src"),
        path("ca_path"),
    ],
)
.sharing(&[http::PARAMS, attributes::PARAMS])
.rules(&[Rule::Exclusive(&["body", "src"])])
.without_check_mode()
.called_as("ansible.legacy.uri");

fn run(task: &Task) -> Outcome {
    let (args, start) = (&task.args, Instant::now());
    for (name, skips_if_found, state) in [("creates", true, "exists"), ("removes", false, "does not exist")] {
        if let Some(path) = args.optional(name).filter(|path| files::exists(path) == skips_if_found) {
            return Ok(dict! { "stdout" => format!("skipped, since '{path}' {state}"), "changed" => false });
        }
    }
    if args.has("dest") {
        attributes::require_default_labels(task)?;
    }
    let parent = task.environment.temp_folder();
    let scratch = Scratch::new_in(&parent).or_fail("Unable to make a temporary folder", &parent)?;
    let body = scratch.path().join("answer");
    let response = prepare(task, &scratch.path().join("request"))?.send(&body)?;

    let expected = args.get("status_code").cloned().unwrap_or_default();
    let is_expected = expected.as_list().unwrap_or_default().contains(&response.status.into());
    let mut result = describe(task, &response, &body)?;
    result.insert("elapsed", start.elapsed().as_secs());
    if is_expected && !response.is_success() && !result.contains("content") && !result.contains("json") {
        let is_small = body.metadata().is_ok_and(|found| found.len() <= MAX_CONTENT);
        result.insert("body", is_small.then(|| files::read_text(&body)).flatten().unwrap_or_default());
    }
    if let Some(dest) = args.non_empty("dest").map(Path::new).filter(|_| response.status > 0) {
        let dest = if dest.is_dir() { dest.join(file_name(&response)) } else { dest.to_owned() };
        if is_expected && response.status != 304 {
            let (attributes, mut changes) = (Attributes::of(task), Changes::default());
            let staged = StagedFile::new(task, &dest, |file| file.copy_from(&body))?;
            staged.set_attributes(&attributes, &mut changes).and_then(|()| staged.commit(task))?;
            attributes.apply_flags(&dest, &mut changes)?;
            result.insert("changed", true);
        }
        result.insert("path", dest.as_path());
    }
    let unexpected = format!("Status code was {} and not {expected}: {}", response.status, response.message);
    if is_expected { Ok(result) } else { Err(Stop::failed(unexpected).with_defaults(result)) }
}

/// The request. Its body, unless that is a file on the host, goes to `temp_file`.
fn prepare<'a, 't>(task: &'a Task<'t>, temp_file: &'a Path) -> Result<Call<'a, 't>> {
    let (args, method) = (&task.args, task.args.text("method").to_uppercase());
    if method.is_empty() || !method.bytes().all(|letter| letter.is_ascii_uppercase()) {
        fail!("Parameter 'method' needs to be a single word in uppercase, like GET or POST.");
    }
    let mut call = Call::new(task, args.text("url"))?;
    call.method = method;
    if let Some(dest) = args.non_empty("dest").filter(|_| !args.flag("force")) {
        call.unless_older_than(dest.as_ref());
    }
    let format = args.text("body_format");
    let text = match (format, args.get("body")) {
        ("form-multipart", _) => decline!("it does not implement body_format form-multipart"),
        ("json", None) => Some("null".to_owned()),
        (_, None) => None,
        (_, Some(Value::Str(text))) => Some(text.to_string()),
        ("json", Some(data)) => Some(json::dump(data, &json::Style { ascii: true, ..Default::default() })),
        ("form-urlencoded", Some(data)) => Some(encode_form(data)?),
        (_, Some(_)) => fail!("body must be a string, unless body_format says how to encode it"),
    };
    call.body = match (text, args.non_empty("src")) {
        (Some(text), _) => {
            fs::write(temp_file, text).or_fail("Unable to prepare the body", temp_file).map(|()| Some(temp_file))?
        }
        _ if task.upload.is_some() => receive_as(task, temp_file).map(|()| Some(temp_file))?,
        (None, Some(source)) if !Path::new(source).is_file() => {
            fail!("Unable to open source file {source}"; "elapsed" => 0)
        }
        (None, source) => source.map(Path::new),
    };
    match format {
        "json" => call.default_header("content-type", "application/json"),
        "form-urlencoded" => call.default_header("content-type", "application/x-www-form-urlencoded"),
        _ => {}
    }
    Ok(call)
}

/// Encodes a mapping or a list of pairs. A list as a value repeats its name.
fn encode_form(data: &Value) -> Result<String> {
    let pairs: Option<Vec<_>> = match data {
        Value::Dict(entries) => Some(entries.iter().collect()),
        _ => data.as_list().and_then(|pairs| {
            pairs
                .iter()
                .map(|pair| if let [name, value] = pair.as_list()? { Some((name, value)) } else { None })
                .collect()
        }),
    };
    let Some(pairs) = pairs else {
        fail!("failed to parse body as form_urlencoded: it is not a mapping or a list of pairs"; "elapsed" => 0)
    };
    let fields = pairs.into_iter().flat_map(|(name, values)| {
        let given = values.one_or_many().iter().filter(|value| !value.is_none());
        given.map(move |value| format!("{}={}", escape_field(name), escape_field(value)))
    });
    Ok(fields.collect::<Vec<_>>().join("&"))
}

fn escape_field(value: &Value) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b' ');
    utf8_percent_encode(&value.to_string(), RESERVED).to_string().replace(' ', "+")
}

/// The name to save the body under, when `dest` is a folder.
fn file_name(response: &Response) -> String {
    let from_url = url::unescape(files::base_name(Url::split(&response.url).path.trim_end_matches('/')));
    http::safe_file_name(response.parameter("content-disposition", "filename").unwrap_or(&from_url)).to_owned()
}

/// The body as text, in the character set that the response names.
fn decode(task: &Task, response: &Response, body: &Path) -> Result<String> {
    let charset = response.parameter("content-type", "charset").and_then(|name| name.split(',').next());
    let content = fs::read(body).or_fail("Unable to read the response", body)?;
    let text = Codec::named(charset.unwrap_or("utf-8")).and_then(|codec| codec.decode_with(&content, Handler::Replace));
    if text.is_err() && task.args.text("method").eq_ignore_ascii_case("GET") {
        decline!("it does not know the response's character set");
    }
    text.map_err(|error| Stop::failed(format!("Unable to decode the response: {error}. Use dest to save it as it is.")))
}

fn describe(task: &Task, response: &Response, body: &Path) -> Outcome {
    let url = task.args.text("url");
    let mut result: Dict = response.headers.iter().map(|(name, value)| (name.replace('-', "_"), value)).collect();
    // A server's headers must not pass for the keys that steer a task.
    for reserved in ["failed", "skipped", "rc", "path", "dest", "ansible_facts", "warnings", "invocation"] {
        result.remove(reserved);
    }
    result.update(&dict! {
        "redirected" => response.url != url, "url" => &response.url, "status" => response.status,
        "msg" => &response.message, "changed" => false,
    });
    if let Some(location) = response.header("location") {
        result.insert("location", url::join(url, location));
    }
    if response.is_success() {
        let pairs: Vec<_> = response.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        result.update(
            &dict! { "cookies_string" => pairs.join("; "), "cookies" => response.cookies.iter().collect::<Dict>() },
        );
    }
    let media_type = response.header("content-type").and_then(|value| value.split([';', ',']).next()?.split_once('/'));
    let subtype = media_type.map(|(_, subtype)| subtype.split_once('+').map_or(subtype, |(_, suffix)| suffix));
    let may_be_json = subtype.is_some_and(|name| matches!(name.trim().to_lowercase().as_str(), "json" | "javascript"));
    let is_too_long = body.metadata().is_ok_and(|found| found.len() > MAX_CONTENT);
    if is_too_long && task.args.flag("return_content") {
        fail!("The answer is over the limit of {} MiB for return_content. Use dest instead.", MAX_CONTENT >> 20);
    }
    if (may_be_json || task.args.flag("return_content")) && !is_too_long {
        let content = decode(task, response, body)?;
        if let Some(data) = may_be_json.then(|| json::parse(&content).ok()).flatten() {
            result.insert("json", data);
        }
        if task.args.flag("return_content") {
            result.insert("content", content);
        }
    }
    Ok(result)
}
