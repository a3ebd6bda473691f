//! URLs, left as they were written: a URL crate would normalize them, which Python does not.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::host::{Environment, files};

/// The parts of a URL. `tail` is the query and the fragment, with their `?` and `#`.
pub(crate) struct Url<'a> {
    pub scheme: &'a str,
    pub credentials: Option<&'a str>,
    /// The host, with the port if there is one.
    pub authority: &'a str,
    pub path: &'a str,
    pub tail: &'a str,
}

impl<'a> Url<'a> {
    pub fn split(url: &'a str) -> Url<'a> {
        let (head, tail) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
        let (scheme, rest) = head.split_once("://").unwrap_or(("", head));
        let (location, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (credentials, authority) = location.rsplit_once('@').map_or((None, location), |(who, at)| (Some(who), at));
        Url { scheme, credentials, authority, path, tail }
    }

    pub fn origin(&self) -> String {
        format!("{}://{}", self.scheme, self.authority)
    }

    pub fn without_credentials(&self) -> String {
        [&self.origin(), self.path, self.tail].concat()
    }

    /// The host without the port.
    fn host(&self) -> &'a str {
        let split =
            self.authority.rsplit_once(':').filter(|(_, port)| port.bytes().all(|digit| digit.is_ascii_digit()));
        split.map_or(self.authority, |(host, _)| host)
    }

    /// Whether credentials that were meant for `first` may come here: to the same origin, or from HTTP up to HTTPS.
    pub(super) fn is_trusted_by(&self, first: &Url) -> bool {
        let is_upgrade = self.scheme == "https" && self.authority == first.host() && first.authority == first.host();
        is_upgrade || self.origin().eq_ignore_ascii_case(&first.origin())
    }

    pub fn file_name(&self) -> &'a str {
        files::base_name(self.path)
    }
}

pub(crate) fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Escapes the spaces and the bytes beyond ASCII of a header's value, which was read as Latin-1.
pub(super) fn escape_location(location: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b' ');
    percent_encode(&location.chars().map(|mark| mark as u8).collect::<Vec<_>>(), UNSAFE).to_string()
}

/// Resolves `reference` against `base`, by RFC 3986.
pub(crate) fn join(base: &str, reference: &str) -> String {
    let (path, tail) = reference.split_at(reference.find(['?', '#']).unwrap_or(reference.len()));
    let parts = Url::split(base);
    let root = &base[..base.len() - parts.path.len() - parts.tail.len()];
    let merged = match path {
        _ if path.split('/').next().is_some_and(|first| first.contains(':')) => return reference.to_owned(),
        _ if path.starts_with("//") => return format!("{}:{reference}", parts.scheme),
        "" if tail.starts_with('?') => return [root, parts.path, tail].concat(),
        "" => return [base.split('#').next().unwrap_or(base), tail].concat(),
        _ if path.starts_with('/') => path.to_owned(),
        _ => format!("{}/{path}", parts.path.rsplit_once('/').map_or("", |(folder, _)| folder)),
    };
    let mut segments = Vec::new();
    for segment in merged.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.extend(matches!(files::base_name(&merged), "." | "..").then_some(""));
    format!("{root}/{}{tail}", segments.join("/"))
}

/// The proxy for a URL, by Python's rules and not curl's: `HTTP_PROXY` counts, while `all_proxy` and networks in
/// `no_proxy` do not.
pub(super) fn proxy_for(url: &Url, environment: &Environment) -> Option<String> {
    let variable = |name: &str| {
        let is_cgi = name == "http_proxy" && environment.get("REQUEST_METHOD").is_some();
        let in_any_case =
            || environment.all().filter(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_empty()).last();
        environment.get(name).or_else(|| Some(in_any_case().filter(|_| !is_cgi)?.1)).filter(|value| !value.is_empty())
    };
    let proxy = variable(&format!("{}_proxy", url.scheme.to_lowercase()))?;
    let exceptions = variable("no_proxy").unwrap_or_default().to_lowercase();
    let names = [url.host(), url.authority].map(str::to_lowercase);
    let covers = |entry: &str| {
        !entry.is_empty() && names.iter().any(|name| name == entry || name.ends_with(&format!(".{entry}")))
    };
    if exceptions == "*" || exceptions.split(',').any(|entry| covers(entry.trim().trim_start_matches('.'))) {
        return None;
    }
    let proxy = Url::split(&proxy);
    // Python opens a tunnel in plain text, whatever the proxy's scheme is.
    let is_secure = |url: &Url| url.scheme.eq_ignore_ascii_case("https");
    let scheme = if is_secure(&proxy) && !is_secure(url) { "https" } else { "http" };
    let usual_port = if is_secure(&proxy) || is_secure(url) { ":443" } else { ":80" };
    let port = if proxy.host() == proxy.authority { usual_port } else { "" };
    let credentials = proxy.credentials.map(|who| format!("{who}@")).unwrap_or_default();
    Some(format!("{scheme}://{credentials}{}{port}", proxy.authority))
}

#[cfg(test)]
mod tests {
    #[test]
    fn references_resolve_as_in_rfc_3986() {
        for (reference, wanted) in [
            ("g", "http://a/b/c/g"),
            ("/g/./h", "http://a/g/h"),
            ("//g", "http://g"),
            ("?y", "http://a/b/c/d?y"),
            ("#s", "http://a/b/c/d?q#s"),
            ("..", "http://a/b/"),
            ("../../../g?x/../y", "http://a/g?x/../y"),
            ("https://z/../y", "https://z/../y"),
        ] {
            assert_eq!(super::join("http://a/b/c/d?q", reference), wanted);
        }
    }
}
