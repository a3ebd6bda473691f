//! Requests that travel with an earlier one, and that the agent answers for as long as they change nothing.
//!
//! The controller may never ask for their results, so each is first tried in check mode.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use understudy_compat::{Dict, Value};

use crate::dispatch;
use crate::request::{Reply, Request, Upload};
use crate::transfer::Transfer;
use crate::wire::{CHUNK, Offer};

/// The argument that lists the requests that follow, and the key of the result that lists their results.
pub const KEY: &str = "_understudy_ahead";

/// The modules whose check mode is cheap, and foresees every change.
const MODULES: [&str; 7] = ["blockinfile", "copy", "file", "lineinfile", "replace", "stat", "sysctl"];
/// The arguments with which one of them may take longer than the round trip that is saved.
const COSTLY: [&str; 2] = ["recurse", "remote_src"];
/// How long the first request's result may be kept waiting.
const TIME_LIMIT: Duration = Duration::from_millis(50);

/// Whether requests for this module can follow one another.
pub fn is_possible(module: &str) -> bool {
    MODULES.contains(&module)
}

/// A request as it travels, with its upload's checksum in place of the content. `None` if it has to go alone.
pub fn encode(request: &Request) -> Option<String> {
    let is_large = |upload: &Upload| match upload {
        Upload::Bytes(bytes) => bytes.len() > CHUNK,
        Upload::File(path) => !path.metadata().is_ok_and(|found| found.len() <= CHUNK as u64),
    };
    // Check mode passes over the attributes of a link that leads nowhere.
    let is_unforeseen =
        request.module == "file" && request.args.get("follow").is_some_and(|it| it.to_switch() != Some(true));
    let goes_alone = !is_possible(&request.module)
        || is_unforeseen
        || request.timeout.is_some()
        || request.background.is_some()
        || request.upload.as_ref().is_some_and(is_large)
        || COSTLY.iter().any(|name| request.args.get(name).is_some_and(|given| given.to_switch() != Some(false)));
    if goes_alone {
        return None;
    }
    let offer = request.upload.as_ref().map(Upload::offer).transpose().ok()?.map(|(offer, _)| offer);
    serde_json::to_string(&(request, offer)).ok()
}

/// Whether `request`, which gave `result`, has left the host as it was.
pub fn left_unchanged(request: &Request, result: &Dict) -> bool {
    !result.is_true("failed") && (request.check_mode || !result.is_true("changed"))
}

/// The results of `following`, up to the first request that would change something, fail or be declined.
pub(crate) fn answer(following: &Value) -> Vec<Dict> {
    let (began, mut results) = (Instant::now(), Vec::new());
    for encoded in following.one_or_many().iter().map_while(Value::as_str) {
        let Ok((request, offer)) = serde_json::from_str::<(Request, Option<Offer>)>(encoded) else { break };
        let run = |request: &Request| match dispatch::run(request, offer.clone(), &mut NoContent) {
            Reply::Done(result) => Some(result),
            Reply::Declined(_) => None,
        };
        let is_harmless = request.check_mode
            || request.module == "stat"
            || run(&Request { check_mode: true, ..request.clone() }).is_some_and(|it| left_unchanged(&request, &it));
        let Some(result) = is_harmless.then(|| run(&request)).flatten() else { break };
        // A failure may come from the content that was not sent, so the request is made again with it.
        if result.is_true("failed") {
            break;
        }
        let may_go_on = left_unchanged(&request, &result) && began.elapsed() < TIME_LIMIT;
        results.push(result);
        if !may_go_on {
            break;
        }
    }
    results
}

struct NoContent;

impl Transfer for NoContent {
    fn receive(&mut self, _sink: &mut dyn Write) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn send(&mut self, _content: &mut dyn Read) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
