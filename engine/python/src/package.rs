//! Our Python packages, embedded. `python/start.py` reads one from its input and runs it.

use std::sync::LazyLock;

pub(crate) struct Package {
    name: &'static str,
    /// Each file's name and source, as JSON.
    pub content: String,
}

/// Each file comes after those that it imports.
macro_rules! package {
    ($name:literal: $($file:literal),*) => {
        LazyLock::new(|| {
            let files = [$(($file, include_str!(concat!("../", $name, "/", $file, ".py")))),*];
            Package { name: $name, content: serde_json::json!(files).to_string() }
        })
    };
}

pub(crate) static WORKER: LazyLock<Package> = package!("understudy_worker": "wire", "folders", "bytecode", "importer", "receipts", "jobs", "stand_in", "warmth", "server");
pub(crate) static BRIDGE: LazyLock<Package> = package!("understudy_bridge":
    "channel", "library", "repeats", "values", "templar", "stand_ins", "functions", "connections", "actions", "callbacks", "sources", "caches",
    "server");

impl Package {
    /// What makes Python read the package's content.
    pub(crate) fn arguments(&self) -> [String; 4] {
        ["-c", include_str!("../start.py"), self.name, &self.content.len().to_string()].map(String::from)
    }
}
