//! RPM packages: their versions, and the specs that name them.

use std::cmp::Ordering;
use std::fmt;

use understudy_compat::pattern::fnmatch;

use crate::task::{Result, Task};

/// The query format that [`Package::parse_list`] reads. `rpm` and `dnf repoquery` both know it.
pub(super) const FORMAT: &str = "%{name} %{epoch} %{version} %{release} %{arch}\\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Package {
    pub name: String,
    pub epoch: u32,
    pub version: String,
    pub release: String,
    pub arch: String,
}

impl Package {
    /// From the columns of dnf's tables, where `evr` is `[epoch:]version-release`.
    pub fn new(name: &str, evr: &str, arch: &str) -> Option<Package> {
        let (epoch, rest) = evr.split_once(':').unwrap_or(("0", evr));
        let (version, release) = rest.rsplit_once('-')?;
        let [name, version, release, arch] = [name, version, release, arch].map(str::to_owned);
        Some(Package { name, epoch: epoch.parse().ok()?, version, release, arch })
    }

    pub fn parse_list(text: &str) -> Vec<Package> {
        let parse = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            // rpm lists signing keys as packages, and dnf does not.
            ["gpg-pubkey", ..] => None,
            [name, "(none)", version, release, arch] => Package::new(name, &format!("{version}-{release}"), arch),
            [name, epoch, version, release, arch] => Package::new(name, &format!("{epoch}:{version}-{release}"), arch),
            _ => None,
        };
        text.lines().filter_map(parse).collect()
    }

    pub fn installed(task: &Task) -> Result<Vec<Package>> {
        Ok(Package::parse_list(&task.tool("rpm")?.untranslated().args(["-qa", "--qf", FORMAT]).check()?.stdout))
    }

    pub fn compare_version(&self, other: &Package) -> Ordering {
        (self.epoch.cmp(&other.epoch))
            .then_with(|| compare_versions(&self.version, &other.version))
            .then_with(|| compare_versions(&self.release, &other.release))
    }
}

impl fmt::Display for Package {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let epoch = if self.epoch == 0 { String::new() } else { format!("{}:", self.epoch) };
        write!(out, "{}-{epoch}{}-{}.{}", self.name, self.version, self.release, self.arch)
    }
}

/// RPM's order of versions. The variants are in ascending order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    Tilde,
    End,
    Caret,
    Letters(&'a str),
    /// The count of digits comes first, so that numbers of any size compare.
    Digits(usize, &'a str),
}

fn segments(mut text: &str) -> Vec<Segment<'_>> {
    let mut found = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = |test: fn(&char) -> bool| text.find(|mark| !test(&mark)).unwrap_or(text.len());
        let length = run(char::is_ascii_digit).max(run(char::is_ascii_alphabetic)).max(first.len_utf8());
        let (word, rest) = text.split_at(length);
        let number = word.trim_start_matches('0');
        found.extend(match first {
            '~' => Some(Segment::Tilde),
            '^' => Some(Segment::Caret),
            '0'..='9' => Some(Segment::Digits(number.len(), number)),
            _ => first.is_ascii_alphabetic().then_some(Segment::Letters(word)),
        });
        text = rest;
    }
    found.push(Segment::End);
    found
}

fn compare_versions(left: &str, right: &str) -> Ordering {
    segments(left).cmp(&segments(right))
}

pub(super) fn is_glob(spec: &str) -> bool {
    spec.contains(['*', '?', '['])
}

/// One way to read a spec such as `etcd-3.2*`. A part that is `None` matches anything.
#[derive(Default)]
pub(super) struct Pattern<'a> {
    name: &'a str,
    epoch: Option<&'a str>,
    version: Option<&'a str>,
    release: Option<&'a str>,
    arch: Option<&'a str>,
}

impl<'a> Pattern<'a> {
    /// The first reading of `spec` that matches one of `known`, in the order that dnf documents:
    /// name-version-release.arch, name.arch, name, name-version-release, name-version.
    pub fn resolve(spec: &'a str, known: &[&Package]) -> Option<Pattern<'a>> {
        let named = |name| Some(Pattern { name, ..Pattern::default() });
        let with_version = |text: &'a str| {
            let (name, rest) = text.rsplit_once('-')?;
            let (epoch, version) = rest.split_once(':').map_or((None, rest), |(epoch, rest)| (Some(epoch), rest));
            Some(Pattern { name, epoch, version: Some(version), ..Pattern::default() })
        };
        let with_release = |text: &'a str| {
            let (rest, release) = text.rsplit_once('-')?;
            Some(Pattern { release: Some(release), ..with_version(rest)? })
        };
        let with_arch = |read: &dyn Fn(&'a str) -> Option<Pattern<'a>>| {
            let (rest, arch) = spec.rsplit_once('.')?;
            Some(Pattern { arch: Some(arch), ..read(rest)? })
        };
        let readings =
            [with_arch(&with_release), with_arch(&named), named(spec), with_release(spec), with_version(spec)];
        readings.into_iter().flatten().find(|pattern| known.iter().any(|package| pattern.matches(package)))
    }

    pub fn matches(&self, package: &Package) -> bool {
        let fits = |part: &str, value: &str| part == value || is_glob(part) && fnmatch(part, value);
        fits(self.name, &package.name)
            && self.epoch.is_none_or(|epoch| fits(epoch, &package.epoch.to_string()))
            && self.version.is_none_or(|version| fits(version, &package.version))
            && self.release.is_none_or(|release| fits(release, &package.release))
            && self.arch.is_none_or(|arch| fits(arch, &package.arch))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_rpm_order() {
        let ascending = ["1.0~rc1", "1.0", "1.0^git1", "1.0a", "1.0.1", "1.9", "1.10", "2", "99999999999999999999999"];
        for (index, left) in ascending.iter().enumerate() {
            for (other, right) in ascending.iter().enumerate() {
                assert_eq!(compare_versions(left, right), index.cmp(&other), "{left} and {right}");
            }
        }
        assert_eq!(compare_versions("1.01", "1_1"), Ordering::Equal);
    }

    #[test]
    fn a_spec_is_a_name_before_it_is_a_version() {
        let known = Package::parse_list("java 0 11 1.el9 x86_64\njava-11 2 11.0.2 1.el9 x86_64\n");
        for (spec, names) in [
            ("java-11", "java-11"),
            ("java-11-1.el9", "java"),
            ("java.x86_64", "java"),
            ("java*", "java java-11"),
            ("java-11-2:11.0*", "java-11"),
            ("java-11-1:11.0*", ""),
        ] {
            let pattern = Pattern::resolve(spec, &Vec::from_iter(&known));
            let found = known.iter().filter(|package| pattern.as_ref().is_some_and(|it| it.matches(package)));
            assert_eq!(found.map(|package| package.name.as_str()).collect::<Vec<_>>().join(" "), names, "{spec}");
        }
    }
}
