//! Edits the text of an `fstab`.

use crate::task::{Result, decline};

/// One line's six fields, unescaped.
pub(super) struct Entry<'a> {
    pub source: Option<&'a str>,
    pub point: &'a str,
    pub kind: &'a str,
    pub options: &'a str,
    pub dump: &'a str,
    pub pass: &'a str,
}

fn escape(field: &str) -> String {
    field.replace('\\', "\\134").replace(' ', "\\040").replace('&', "\\046")
}

impl Entry<'_> {
    /// The fields of a line that is about this entry. Swap areas share the point `none`, so their source counts too.
    fn fields_in<'l>(&self, line: &'l str) -> Option<Vec<&'l str>> {
        let fields: Vec<_> = line.split_whitespace().collect();
        let [source, point, kind, _, ..] = fields[..] else { return None };
        let is_other_swap = (point, kind) == ("none", "swap") && self.source.is_some_and(|own| own != source);
        (!source.starts_with('#') && point == escape(self.point) && !is_other_swap).then_some(fields)
    }

    /// The text with this entry in it, unless it is there already.
    pub fn put_into(&self, old: &str) -> Result<Option<String>> {
        let wanted = [self.source.unwrap_or_default(), self.point, self.kind, self.options, self.dump, self.pass];
        let wanted = wanted.map(escape);
        let (mut new, mut is_found, mut differs) = (String::new(), false, false);
        for line in old.lines() {
            let fields = self.fields_in(line);
            if fields.is_some() && line.contains('#') {
                decline!("the entry in fstab holds a #, which releases of ansible.posix read differently");
            }
            let fields = fields.filter(|fields| fields.len() <= wanted.len());
            is_found |= fields.is_some();
            differs |= fields.as_ref().is_some_and(|fields| *fields != wanted);
            new += &if fields.is_some() && differs { wanted.join(" ") } else { line.to_owned() };
            new.push('\n');
        }
        Ok(if is_found { differs.then_some(new) } else { Some(new + &wanted.join(" ") + "\n") })
    }

    /// The text without this entry, if it has it. As in Ansible, a line with fewer than six fields stays.
    pub fn remove_from(&self, old: &str) -> Option<String> {
        let stays = |line: &&str| self.fields_in(line).is_none_or(|fields| fields.len() != 6);
        Some(old.split_inclusive('\n').filter(stays).collect::<String>()).filter(|new| new != old)
    }
}
