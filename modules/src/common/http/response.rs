//! An HTTP response's status and headers.

use indexmap::IndexMap;

pub(crate) struct Response {
    /// -1 if there was no answer.
    pub status: i32,
    /// Worded as Ansible does.
    pub message: String,
    /// Where the redirects ended, or for a failure, the URL that was asked for.
    pub url: String,
    /// With names in lower case.
    pub headers: IndexMap<String, String>,
    /// Those of all responses in a chain of redirects.
    pub cookies: IndexMap<String, String>,
}

impl Response {
    pub(super) fn unanswered(message: String) -> Response {
        Response { status: -1, message, url: String::new(), headers: IndexMap::new(), cookies: IndexMap::new() }
    }

    /// Reads the heads that one request got. Those of a proxy or of a challenge come before the last, which counts.
    pub(super) fn parse(heads: &[u8]) -> Response {
        let (mut response, mut reason) = (Response::unanswered(String::new()), "");
        let latin_1: String = heads.iter().copied().map(char::from).collect();
        for line in latin_1.lines() {
            if let Some(status) = line.strip_prefix("HTTP/") {
                let mut words = status.splitn(3, ' ').skip(1);
                response.status = words.next().and_then(|code| code.parse().ok()).unwrap_or(-1);
                reason = words.next().unwrap_or_default().trim();
                response.headers.clear();
            } else if let Some((name, value)) = line.split_once(':') {
                response.add_header(name.to_lowercase(), value.trim_matches([' ', '\t']));
            }
        }
        response.message = match response.is_success() {
            true => format!("OK ({} bytes)", response.header("content-length").unwrap_or("unknown")),
            false => format!("HTTP Error {}: {reason}", response.status),
        };
        response
    }

    fn add_header(&mut self, name: String, value: &str) {
        let cookie = value.split(';').next().and_then(|pair| pair.split_once('=')).filter(|_| name == "set-cookie");
        self.cookies.extend(cookie.map(|(name, value)| (name.trim().into(), value.trim().into())));
        // Ansible joins a repeated header only in a success.
        let earlier = self.header(&name).filter(|_| self.is_success());
        let joined = earlier.map_or_else(|| value.to_owned(), |earlier| format!("{earlier}, {value}"));
        self.headers.insert(name, joined);
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// A parameter of a header, such as the `charset` of `content-type`.
    pub fn parameter(&self, header: &str, name: &str) -> Option<&str> {
        let mut parameters = self.header(header)?.split(';').filter_map(|parameter| parameter.split_once('='));
        let (_, value) = parameters.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
        Some(value.trim().trim_matches('"')).filter(|value| !value.is_empty())
    }
}
