//! HTTP through the host's `curl`, which brings its trust store and name service, and keeps the agent small.
//! Redirects, proxies, headers and decoding are decided here, since curl's rules for them are not Ansible's.

mod curl;
mod response;
pub(crate) mod url;

use std::fs::{self, File};
use std::io;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use understudy_compat::Value;

use self::curl::Curl;
pub(crate) use self::response::Response;
use self::url::Url;
use crate::host::files;
use crate::spec::{Param, off, on, path, text, texts};
use crate::task::{OrFail, Result, Task, decline, fail};

/// The arguments that `uri` and `get_url` share.
pub(crate) const PARAMS: &[Param] = &[
    off("force"),
    text("http_agent").default("ansible-httpget"),
    on("use_proxy"),
    on("validate_certs"),
    text("url_password").aliases(&["password"]).secret(),
    off("force_basic_auth"),
    path("client_cert"),
    path("client_key"),
    off("use_gssapi").declined(),
    texts("unredirected_headers").default(""),
    on("decompress"),
    texts("ciphers").declined(),
    on("use_netrc"),
];

const OWN_AUTHORITIES: &str = "/etc/ansible";
const MAX_REDIRECTS: usize = 10;
/// How often a chain of redirects may lead to one URL.
const MAX_REPEATS: usize = 4;

/// A request, set up by the task's arguments.
pub(crate) struct Call<'a, 't> {
    task: &'a Task<'t>,
    url: String,
    pub method: String,
    /// The file that holds the request's body.
    pub body: Option<&'a Path>,
    /// With names in lower case.
    headers: IndexMap<String, String>,
    /// `user:password`, for a server that asks for it.
    credentials: Option<String>,
}

impl<'a, 't> Call<'a, 't> {
    /// A GET.
    pub fn new(task: &'a Task<'t>, url: &str) -> Result<Self> {
        if task.environment.find_tool("curl").is_none() {
            decline!("this host has no curl");
        }
        if !is_http(url) || !url.bytes().all(|byte| byte.is_ascii_graphic()) {
            decline!("it takes only HTTP and HTTPS URLs, in ASCII and without spaces");
        }
        let (args, parts) = (&task.args, Url::split(url));
        let checks_peer = parts.scheme.eq_ignore_ascii_case("https") && args.switch("validate_certs") != Some(false);
        if checks_peer && args.non_empty("ca_path").is_none() && has_own_authorities() {
            decline!("Ansible also trusts the certificates in {OWN_AUTHORITIES}");
        }
        let given = args.non_empty("url_username").map(|user| format!("{user}:{}", args.text("url_password")));
        let in_url = parts.credentials.map(|who| url::unescape(who) + if who.contains(':') { "" } else { ":" });
        let mut call = Call {
            task,
            url: url.to_owned(),
            method: "GET".into(),
            body: None,
            headers: IndexMap::new(),
            credentials: given.or(in_url),
        };
        for (name, value) in args.get("headers").and_then(Value::as_dict).into_iter().flatten() {
            call.add_header(&name.to_string(), value)?;
        }
        if let Some(credentials) = call.credentials.take_if(|_| args.flag("force_basic_auth")) {
            call.headers.insert("authorization".into(), format!("Basic {}", BASE64_STANDARD.encode(credentials)));
        }
        call.default_header("accept-encoding", "identity");
        call.default_header("user-agent", args.non_empty("http_agent").unwrap_or("ansible-httpget"));
        if args.flag("force") {
            call.default_header("cache-control", "no-cache");
        }
        call.headers.insert("connection".into(), "close".into());
        Ok(call)
    }

    fn add_header(&mut self, name: &str, value: &Value) -> Result<()> {
        let text = value.to_string();
        if name.contains([':', ';', '\r', '\n']) || name.starts_with(['@', ' ']) || text.contains(['\r', '\n']) {
            fail!("Invalid header {name}");
        }
        if !(name.is_ascii() && text.is_ascii()) || value.as_str().is_none() && value.as_i64().is_none() {
            decline!("it sends only ASCII text and whole numbers as headers");
        }
        self.headers.insert(name.to_lowercase(), text);
        Ok(())
    }

    /// Sends a header, whose name is in lower case, unless the task gives its own.
    pub fn default_header(&mut self, name: &str, value: &str) {
        self.headers.entry(name.into()).or_insert(value.into());
    }

    /// Asks for the content only if it is newer than `file`.
    pub fn unless_older_than(&mut self, file: &Path) {
        let modified = file.metadata().and_then(|found| found.modified()).ok().filter(|_| file.is_file());
        if let Some(time) = modified.map(DateTime::<Utc>::from) {
            self.default_header("if-modified-since", &time.format("%a, %d %b %Y %H:%M:%S GMT").to_string());
        }
    }

    /// Makes the request, follows redirects, and leaves the last response's body in the file `output`.
    pub fn send(mut self, output: &Path) -> Result<Response> {
        let asked = self.url.clone();
        let (mut visited, mut cookies) = (Vec::new(), IndexMap::new());
        let mut response = loop {
            let mut response = self.curl().run(self.task, output)?;
            cookies.append(&mut response.cookies);
            let Some(target) = self.redirect_target(&response) else { break response };
            if visited.len() >= MAX_REDIRECTS || visited.iter().filter(|url| **url == target).count() >= MAX_REPEATS {
                response.message += ". The redirects lead to an infinite loop";
                break response;
            }
            visited.push(target.clone());
            self.redirect(response.status, target);
        };
        response.cookies = cookies;
        response.url = if response.is_success() { Url::split(&self.url).without_credentials() } else { asked };
        let is_packed = response.header("content-encoding").is_some_and(|name| name.eq_ignore_ascii_case("gzip"));
        if self.method == "HEAD" {
            fs::write(output, "").or_fail("Unable to write", output)?;
        } else if self.task.args.switch("decompress") != Some(false) && is_packed && response.is_success() {
            gunzip(output).or_fail("Unable to decompress the response", output)?;
        }
        Ok(response)
    }

    /// Where a response leads, if `follow_redirects` allows following it.
    fn redirect_target(&self, response: &Response) -> Option<String> {
        let is_safe = matches!(self.method.as_str(), "GET" | "HEAD");
        let may_follow = match self.task.args.optional("follow_redirects").unwrap_or("urllib2") {
            "all" | "yes" => true,
            "safe" => is_safe,
            "urllib2" => is_safe || self.method == "POST" && response.status <= 303,
            _ => false,
        };
        let location = response.header("location").or(response.header("uri"))?;
        let target = url::join(&Url::split(&self.url).without_credentials(), &url::escape_location(location));
        Some(target).filter(|url| may_follow && matches!(response.status, 301..=303 | 307 | 308) && is_http(url))
    }

    fn redirect(&mut self, status: i32, target: String) {
        let mut dropped: Vec<_> =
            self.task.args.texts("unredirected_headers").iter().map(|it| it.to_lowercase()).collect();
        if status <= 303 {
            self.body = None;
            dropped.extend(["content-length", "content-type", "transfer-encoding"].map(String::from));
            if self.method == "POST" || status != 301 && self.method != "HEAD" {
                self.method = "GET".into();
            }
        }
        if !Url::split(&target).is_trusted_by(&Url::split(&self.url)) {
            self.credentials = None;
            dropped.extend(["authorization", "cookie"].map(String::from));
        }
        self.headers.retain(|name, _| !dropped.contains(name));
        self.url = target;
    }

    fn curl(&self) -> Curl {
        let (args, url, mut curl) = (&self.task.args, Url::split(&self.url), Curl::default());
        let timeout = args.int("timeout").unwrap_or(10).clamp(1, 1_000_000);
        curl.set("url", url.without_credentials()).enable("path-as-is", true).enable("http1.1", true);
        curl.set("connect-timeout", timeout).set("speed-time", timeout).set("speed-limit", 1);
        curl.enable("insecure", args.switch("validate_certs") == Some(false));
        let files = [("key", "client_key"), ("cacert", "ca_path"), ("unix-socket", "unix_socket")];
        for (option, path) in files.into_iter().filter_map(|(option, name)| Some((option, args.non_empty(name)?))) {
            curl.set(option, path);
        }
        if let Some(path) = args.non_empty("client_cert") {
            // After a plain colon, curl expects a passphrase.
            curl.set("cert", path.replace('\\', "\\\\").replace(':', "\\:"));
        }
        let proxy = url::proxy_for(&url, &self.task.environment).filter(|_| args.switch("use_proxy") != Some(false));
        curl.set("noproxy", if proxy.is_some() { "" } else { "*" }).set("proxy", proxy.unwrap_or_default());
        match (&self.credentials, self.task.environment.get("NETRC")) {
            (Some(credentials), _) => curl.set("user", credentials).enable("anyauth", true),
            _ if args.switch("use_netrc") == Some(false) => &mut curl,
            (None, Some(file)) if Path::new(&file).exists() => {
                curl.set("netrc-file", file).enable("netrc-optional", true)
            }
            (None, file) => curl.enable("netrc-optional", file.is_none()),
        };
        match self.body {
            _ if self.method == "HEAD" => curl.enable("head", true),
            Some(body) => curl.set("request", &self.method).set("data-binary", format!("@{}", body.display())),
            None => curl.set("request", &self.method),
        };
        self.add_headers(&mut curl);
        curl
    }

    fn add_headers(&self, curl: &mut Curl) {
        // For curl, `Name:` removes a header of its own, and `Name;` sends an empty one.
        for own in ["accept", "expect", "proxy-connection"].into_iter().filter(|own| !self.headers.contains_key(*own)) {
            curl.set("header", format!("{own}:"));
        }
        let needs_length = self.body.is_none() && matches!(self.method.as_str(), "POST" | "PUT" | "PATCH");
        if needs_length && !self.headers.contains_key("content-length") {
            curl.set("header", "Content-Length: 0");
        }
        for (name, value) in &self.headers {
            let name = title_case(name);
            curl.set("header", if value.trim().is_empty() { format!("{name};") } else { format!("{name}: {value}") });
        }
    }
}

fn has_own_authorities() -> bool {
    files::names_in(OWN_AUTHORITIES).iter().any(|name| [".pem", ".crt", ".cer"].iter().any(|end| name.ends_with(end)))
}

fn is_http(url: &str) -> bool {
    matches!(Url::split(url).scheme.to_lowercase().as_str(), "http" | "https")
}

/// Python sends `x-api-KEY` as `X-Api-Key`.
fn title_case(name: &str) -> String {
    let previous = std::iter::once(' ').chain(name.chars());
    name.chars()
        .zip(previous)
        .map(|(mark, last)| if last.is_alphabetic() { mark } else { mark.to_ascii_uppercase() })
        .collect()
}

fn gunzip(path: &Path) -> io::Result<()> {
    let packed = File::open(path)?;
    if packed.metadata()?.len() > 0 {
        fs::remove_file(path)?;
        io::copy(&mut flate2::read::MultiGzDecoder::new(packed), &mut File::create(path)?)?;
    }
    Ok(())
}

/// A file name that a server suggested, made safe: it never leads out of a folder.
pub(crate) fn safe_file_name(name: &str) -> &str {
    Some(files::base_name(name)).filter(|name| !matches!(*name, "" | "." | "..")).unwrap_or("index.html")
}
