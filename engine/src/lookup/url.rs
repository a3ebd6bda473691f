//! `url`, by way of the native `uri` module.

use understudy_base::setting;
use understudy_compat::{Value, binary, dict};
use understudy_filters::Error;
use understudy_modules::{Reply, Request, run_local};

use super::config::resolve;
use super::{Found, Lookup, failure, from_library};

pub(super) const OPTIONS: &str = "split_lines username password headers validate_certs use_proxy force timeout \
    http_agent force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers";

const MAX_ANSWER: u64 = 64 << 20;

pub(super) fn url(lookup: &Lookup) -> Found {
    let mut found = Vec::new();
    for term in lookup.terms {
        let mut request = request(lookup)?;
        // The module would mask the password wherever it occurs in returned content, so the answer goes to a file.
        let folder = tempfile::tempdir().map_err(failure)?;
        let answer = folder.path().join("answer");
        request
            .args
            .update(&dict! { "url" => term, "dest" => answer.as_path(), "status_code" => Value::from_iter(200..300) });
        let result = match run_local(&request) {
            Reply::Done(result) => result,
            Reply::Declined(reason) => {
                let unserved = || Err(failure(format!("the url lookup needs Ansible's library here: {reason}")));
                found.extend(from_library("url", lookup, term).unwrap_or_else(unserved)?);
                continue;
            }
        };
        let message = result.get_str("msg").unwrap_or_default();
        let problem = message.split_once("]: ").filter(|_| result.contains("status")).map_or(message, |(_, why)| why);
        let content = || match answer.metadata().map_err(failure)?.len() {
            ..=MAX_ANSWER => Ok(binary::to_text(&std::fs::read(&answer).map_err(failure)?)),
            _ => Err(failure(format!("The answer of {term} is over the limit of {} MiB", MAX_ANSWER >> 20))),
        };
        match result.get("status").and_then(Value::as_i64) {
            Some(200..300) if lookup.switch("split_lines", true) => {
                found.extend(content()?.replace("\r\n", "\n").split_terminator(['\n', '\r']).map(Value::from))
            }
            Some(200..300) => found.push(content()?.into()),
            Some(1..) => return Err(failure(format!("Received HTTP error for {term} : {problem}"))),
            _ => return Err(failure(format!("Failed lookup url for {term} : {problem}"))),
        }
    }
    Ok(found)
}

fn request(lookup: &Lookup) -> Result<Request, Error> {
    let given = |name: &str| lookup.options.get(name).cloned();
    let mut args = dict! {
        "url_username" => given("username"),
        "url_password" => given("password"),
        "headers" => given("headers"),
        "validate_certs" => given("validate_certs"),
        "use_proxy" => given("use_proxy"),
    };
    for entry in setting::url::ALL {
        let configured =
            || resolve(entry, lookup).map(|(value, _)| value).map(|it| it.is_truthy().then_some(it).into());
        let name = entry.name.to_lowercase();
        args.insert(&name, given(&name).map_or_else(configured, Ok)?);
    }
    args.insert("use_netrc", args.get("use_netrc").and_then(Value::to_switch).unwrap_or(false));
    let seconds = args.get("timeout").map_or(Ok(10.0), |seconds| seconds.to_string().parse::<f64>());
    args.insert("timeout", seconds.map_err(|_| failure("the url lookup's timeout must be a number"))?.ceil() as i64);
    args.retain(|_, value| !value.is_none());
    Ok(Request { module: "uri".into(), args, ..Request::default() })
}
