//! The hosts that patterns and `--limit` choose.

use std::path::Path;

use indexmap::IndexSet;
use understudy_base::error::{Error, Result};
use understudy_base::saved;
use understudy_base::settings::Severity;
use understudy_compat::Text;
use understudy_project::inventory::pattern;

use super::VarStore;

impl VarStore {
    /// The hosts that a pattern stands for, within `--limit`.
    pub fn select_hosts(&self, patterns: &[String]) -> Result<IndexSet<Text>> {
        self.select(patterns, self.project.settings.pattern_mismatch)
    }

    /// The same ahead of time, when a group that is missing may yet be made.
    pub fn peek_at_hosts(&self, patterns: &[String]) -> Result<IndexSet<Text>> {
        self.select(patterns, Severity::Ignore)
    }

    fn select(&self, patterns: &[String], on_mismatch: Severity) -> Result<IndexSet<Text>> {
        let mut hosts = self.matching(patterns, on_mismatch)?;
        if let Some(limit) = self.project.options.limit.as_ref().filter(|limit| !limit.is_empty()) {
            let mut terms = Vec::new();
            for term in pattern::terms(limit) {
                match term.strip_prefix('@') {
                    Some(file) => terms.extend(saved::lines(&limit_file(file)?).map(str::to_owned)),
                    None => terms.push(term.to_owned()),
                }
            }
            let allowed = self.matching(&terms, on_mismatch)?;
            hosts.retain(|host| allowed.contains(host));
        }
        Ok(hosts)
    }

    fn matching(&self, patterns: &[String], on_mismatch: Severity) -> Result<IndexSet<Text>> {
        let terms: Vec<_> = patterns.iter().flat_map(|pattern| pattern::terms(pattern)).collect();
        let selection = pattern::select(&self.inventory(), &terms)?;
        for term in selection.unmatched {
            let problem = format!("Could not match supplied host pattern, ignoring: {term}");
            match on_mismatch {
                Severity::Ignore => {}
                Severity::Warn => self.project.warn(problem),
                Severity::Refuse => return Err(Error::other(problem)),
            }
        }
        Ok(selection.hosts)
    }
}

fn limit_file(file: &str) -> Result<String> {
    let content = std::fs::read(file).map_err(|error| match error.kind() {
        std::io::ErrorKind::IsADirectory => {
            Error::other(format!("Limit starting with \"@\" must be a file, not a directory: {file}"))
        }
        _ => Error::other(format!("Unable to find limit file {file}: {error}")),
    })?;
    saved::text(&content, Path::new(file)).map(str::to_owned)
}
