//! Reads the transaction table that `dnf --assumeno` prints.

use super::package::Package;

/// The packages that a transaction adds and removes.
#[derive(Default)]
pub(super) struct Transaction {
    pub added: Vec<Package>,
    pub removed: Vec<Package>,
    /// Those of `added` that upgrade or obsolete an installed package.
    pub upgrades: Vec<Package>,
}

impl Transaction {
    pub fn between(before: &[Package], after: &[Package]) -> Transaction {
        let only_in =
            |one: &[Package], other: &[Package]| one.iter().filter(|it| !other.contains(it)).cloned().collect();
        Transaction { added: only_in(after, before), removed: only_in(before, after), upgrades: Vec::new() }
    }

    /// `None` if the table has a section or a row that is not known here.
    pub fn parse(output: &str, installed: &[Package]) -> Option<Transaction> {
        let lines = output.lines().skip_while(|line| !line.starts_with("====")).skip(1);
        let lines = lines.skip_while(|line| !line.starts_with("====")).take_while(|line| !line.is_empty());
        // dnf wraps a long row onto further lines, which are indented more.
        let table =
            lines.skip(1).collect::<Vec<_>>().join("\n").replace("\n     replacing ", "\n = ").replace("\n  ", " ");
        let (mut transaction, mut section) = (Transaction::default(), "");
        for row in table.lines() {
            match row.split_whitespace().collect::<Vec<_>>()[..] {
                _ if row.starts_with('(') => {}
                [verb, ..] if !row.starts_with(' ') => section = verb.trim_end_matches(':'),
                _ if section == "Skipping" => {}
                ["=", name_and_arch, evr] => {
                    let (name, arch) = name_and_arch.rsplit_once('.')?;
                    transaction.remove(Package::new(name, evr, arch)?);
                    transaction.upgrades.extend(transaction.added.last().cloned());
                }
                [name, arch, evr, _repository, _size, ..] => {
                    transaction.record(section, Package::new(name, evr, arch)?, installed)?;
                }
                _ => return None,
            }
        }
        Some(transaction)
    }

    fn record(&mut self, section: &str, package: Package, installed: &[Package]) -> Option<()> {
        let same_name = || installed.iter().filter(|old| old.name == package.name);
        match section {
            "Removing" => self.remove(package),
            "Installing" => {
                // A new kernel is installed beside the old one.
                self.upgrades.extend(same_name().next().map(|_| package.clone()));
                self.added.push(package);
            }
            "Upgrading" | "Downgrading" => {
                self.remove(same_name().find(|old| old.arch == package.arch).or(same_name().next())?.clone());
                self.upgrades.push(package.clone());
                self.added.push(package);
            }
            _ => return None,
        }
        Some(())
    }

    fn remove(&mut self, package: Package) {
        if !self.removed.contains(&package) {
            self.removed.push(package);
        }
    }

    /// The lines of the module's `results`.
    pub fn describe(&self) -> Vec<String> {
        let added = self.added.iter().map(|package| format!("Installed: {package}"));
        added.chain(self.removed.iter().map(|package| format!("Removed: {package}"))).collect()
    }
}
