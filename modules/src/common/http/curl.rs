//! One request through `curl`. Its options travel on its input, so that no secret shows in the process list.

use std::fmt::Display;
use std::path::Path;

use super::Response;
use crate::task::{Result, Task};

/// A configuration file for `curl`. Old releases skip an option in it that they do not know.
#[derive(Clone, Default)]
pub(super) struct Curl(String);

impl Curl {
    pub fn set(&mut self, name: &str, value: impl Display) -> &mut Self {
        let quoted =
            value.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
        self.0 += &format!("{name} = \"{quoted}\"\n");
        self
    }

    pub fn enable(&mut self, name: &str, is_on: bool) -> &mut Self {
        self.0.extend(is_on.then(|| format!("{name}\n")));
        self
    }

    /// Makes the request, and leaves the body in the file `body`.
    pub fn run(mut self, task: &Task, body: &Path) -> Result<Response> {
        let (head, cookies) = (body.with_extension("head"), body.with_extension("cookies"));
        let _ = (std::fs::write(body, ""), std::fs::write(&head, ""));
        self.set("output", body.display()).set("dump-header", head.display()).set("write-out", "%{size_request}");
        self.set("cookie", cookies.display()).set("cookie-jar", cookies.display());
        if task.args.non_empty("ca_path").is_some() {
            // Beside `cacert`, curl goes on trusting the system's folder of authorities, unless it is given another.
            let empty = body.with_extension("authorities");
            let _ = std::fs::create_dir(&empty);
            self.set("capath", empty.display());
        }
        let options = ["-q", "--silent", "--show-error", "--globoff", "--config", "-"];
        // Python does not read curl's own variable for authorities.
        let output =
            task.tool("curl")?.untranslated().variable("CURL_CA_BUNDLE", "").args(options).input(self.0).run()?;
        let detail = output.stderr.lines().rfind(|line| line.starts_with("curl: ")).unwrap_or(output.stderr.trim());
        let unsent = |problem: &str| format!("Request failed: <urlopen error {problem}>");
        Ok(Response::unanswered(match output.rc {
            0 => return Ok(Response::parse(&std::fs::read(head).unwrap_or_default())),
            5 | 6 => unsent("[Errno -2] Name or service not known"),
            7 => unsent("[Errno 111] Connection refused"),
            28 if output.stdout == "0" => unsent("timed out"),
            28 => "Connection failure: timed out".to_owned(),
            52 => "Connection failure: Remote end closed connection without response".to_owned(),
            56 if detail.ends_with("reset by peer") => {
                "Connection failure: [Errno 104] Connection reset by peer".to_owned()
            }
            60 => unsent(&format!("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: {detail}")),
            _ => unsent(detail),
        }))
    }
}
