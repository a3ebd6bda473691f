//! HTTP through the host's `curl`, which brings its trust store, proxies and name service, and keeps the agent small.

use std::fmt::Display;
use std::path::Path;

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use understudy_compat::Value;

use crate::host::files;
use crate::spec::{Param, off, on, path, text, texts};
use crate::task::{Result, Task, decline, fail};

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
    texts("unredirected_headers").default("").declined(),
    on("decompress"),
    texts("ciphers").declined(),
    on("use_netrc"),
];

/// A request. It reaches `curl` as a configuration on its input, so that no secret shows in the process list.
pub(crate) struct Call<'a, 't> {
    task: &'a Task<'t>,
    url: &'a str,
    settings: String,
}

pub(crate) struct Response {
    /// -1 if there was no answer.
    pub status: i32,
    /// Worded as Ansible does.
    pub message: String,
    /// Where the redirects ended.
    pub url: String,
    /// With names in lower case.
    pub headers: IndexMap<String, String>,
    pub cookies: IndexMap<String, String>,
}

impl<'a, 't> Call<'a, 't> {
    /// A GET that follows redirects, set up by the task's arguments.
    pub fn new(task: &'a Task<'t>, url: &'a str) -> Result<Self> {
        if task.environment.find_tool("curl").is_none() {
            decline!("this host has no curl");
        }
        if !url.starts_with("http://") && !url.starts_with("https://") {
            decline!("it speaks only HTTP and HTTPS");
        }
        let (args, mut call) = (&task.args, Call { task, url, settings: String::new() });
        let timeout = args.int("timeout").unwrap_or(10).clamp(1, 1_000_000);
        call.set("url", url).set("proto-redir", "=http,https").set("max-redirs", 10).set("cookie", "/dev/null");
        call.set("connect-timeout", timeout).set("speed-time", timeout).set("speed-limit", 1);
        for (setting, name) in [
            ("user-agent", "http_agent"),
            ("cert", "client_cert"),
            ("key", "client_key"),
            ("cacert", "ca_path"),
            ("unix-socket", "unix_socket"),
        ] {
            if let Some(value) = args.non_empty(name) {
                call.set(setting, value);
            }
        }
        if let Some(user) = args.non_empty("url_username") {
            call.set("user", format!("{user}:{}", args.text("url_password")))
                .turn("anyauth", !args.flag("force_basic_auth"));
        }
        if args.switch("use_proxy") == Some(false) {
            call.set("noproxy", "*");
        }
        if args.flag("force") {
            call.header("Cache-Control", "no-cache")?;
        }
        call.turn("insecure", !args.flag("validate_certs")).turn("netrc-optional", args.flag("use_netrc"));
        call.turn("compressed", args.flag("decompress")).turn("location", true);
        for (name, value) in args.get("headers").and_then(Value::as_dict).into_iter().flatten() {
            call.header(name, value)?;
        }
        for (name, usual) in [("Accept", ""), ("Expect", ""), ("Accept-Encoding", "identity")] {
            call.default_header(name, usual);
        }
        Ok(call)
    }

    pub fn set(&mut self, name: &str, value: impl Display) -> &mut Self {
        let quoted =
            value.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
        self.settings += &format!("{name} = \"{quoted}\"\n");
        self
    }

    pub fn turn(&mut self, name: &str, is_on: bool) -> &mut Self {
        self.settings.extend(is_on.then(|| format!("{name}\n")));
        self
    }

    fn header(&mut self, name: impl Display, value: impl Display) -> Result<()> {
        let line = format!("{name}: {value}");
        if line.contains(['\r', '\n']) || line.starts_with('@') {
            fail!("Invalid header {name}");
        }
        self.set("header", line);
        Ok(())
    }

    /// Sends a header unless the task gives its own. An empty value holds back one that `curl` would send.
    pub fn default_header(&mut self, name: &str, value: &str) {
        let mut given = self.task.args.get("headers").and_then(Value::as_dict).into_iter().flatten();
        if !given.any(|(key, _)| key.to_string().eq_ignore_ascii_case(name)) {
            self.set("header", format!("{name}: {value}").trim_end());
        }
    }

    /// Asks for the content only if it is newer than `file`.
    pub fn unless_older_than(&mut self, file: &Path) {
        let modified = file.metadata().and_then(|found| found.modified()).ok().filter(|_| file.is_file());
        if let Some(time) = modified.map(DateTime::<Utc>::from) {
            self.default_header("If-Modified-Since", &time.format("%a, %d %b %Y %H:%M:%S GMT").to_string());
        }
    }

    /// Makes the request, and leaves the answer's body in the file `body`.
    pub fn send(&mut self, body: &Path) -> Result<Response> {
        let head = body.with_extension("head");
        let _ = std::fs::write(body, "");
        self.set("output", body.display()).set("dump-header", head.display()).set("write-out", "%{url_effective}");
        let curl = self.task.tool("curl")?.untranslated().args([
            "-q",
            "--silent",
            "--show-error",
            "--globoff",
            "--config",
            "-",
        ]);
        let output = curl.input(self.settings.as_str()).run()?;
        let mut response = Response::parse(&files::read_text(head).unwrap_or_default(), self.url);
        let problem = match output.rc {
            0 => None,
            6 => Some("[Errno -2] Name or service not known".to_owned()),
            7 => Some("[Errno 111] Connection refused".to_owned()),
            28 => Some("timed out".to_owned()),
            60 => Some(format!(
                "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: {}",
                output.stderr.lines().next().unwrap_or_default()
            )),
            _ => Some(output.stderr.trim().to_owned()),
        };
        if let Some(problem) = problem {
            response = Response {
                message: format!("Request failed: <urlopen error {problem}>"),
                ..Response::parse("", self.url)
            };
        } else if response.url != self.url {
            response.url = output.stdout;
        }
        Ok(response)
    }
}

impl Response {
    /// Reads the heads of all answers in a chain of redirects. The last one counts, but for cookies.
    fn parse(heads: &str, url: &str) -> Response {
        let mut response = Response {
            status: -1,
            message: String::new(),
            url: url.into(),
            headers: IndexMap::new(),
            cookies: IndexMap::new(),
        };
        let mut reason = "";
        for line in heads.lines() {
            if let Some(status) = line.strip_prefix("HTTP/") {
                if response.headers.contains_key("location") {
                    response.url.clear();
                }
                let mut words = status.splitn(3, ' ').skip(1);
                response.status = words.next().and_then(|code| code.parse().ok()).unwrap_or(-1);
                reason = words.next().unwrap_or_default();
                response.headers.clear();
            } else if let Some((name, value)) =
                line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim()))
            {
                let cookie =
                    value.split(';').next().and_then(|pair| pair.split_once('=')).filter(|_| name == "set-cookie");
                response.cookies.extend(cookie.map(|(name, value)| (name.into(), value.into())));
                response
                    .headers
                    .entry(name)
                    .and_modify(|earlier| *earlier += &format!(", {value}"))
                    .or_insert(value.into());
            }
        }
        response.message = match response.is_success() {
            true => format!("OK ({} bytes)", response.header("content-length").unwrap_or("unknown")),
            false => format!("HTTP Error {}: {reason}", response.status),
        };
        response
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// The name to save the body under, which never leads out of a folder.
    pub fn file_name(&self) -> &str {
        let offered =
            self.header("content-disposition").and_then(|value| value.split_once("filename=")?.1.split(';').next());
        let name =
            offered.map_or_else(|| url_file_name(&self.url), |name| files::base_name(name.trim_matches(['"', ' '])));
        if matches!(name, "" | "." | "..") { "index.html" } else { name }
    }
}

/// The last part of a URL's path.
pub(crate) fn url_file_name(url: &str) -> &str {
    files::base_name(url.split(['?', '#']).next().and_then(|url| url.splitn(4, '/').nth(3)).unwrap_or_default())
}
