//! Python's `fnmatch`.

/// Whether a name fits a pattern with `*`, `?`, `[seq]` and `[!seq]`. Case counts, and `/` is not special.
pub fn fnmatch(glob: &str, name: &str) -> bool {
    let (mut glob, mut name) = (glob, name);
    let mut last_star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = glob.strip_prefix('*') {
            glob = rest;
            last_star = Some((glob, name));
            continue;
        }
        let Some(c) = name.chars().next() else { return glob.is_empty() };
        if let Some(rest) = step(glob, c) {
            (glob, name) = (rest, &name[c.len_utf8()..]);
        } else if let Some((after_star, tried)) = last_star {
            let mut untried = tried.chars();
            untried.next();
            (glob, name) = (after_star, untried.as_str());
            last_star = Some((glob, name));
        } else {
            return false;
        }
    }
}

/// What is left of the pattern once it has taken one character.
fn step(glob: &str, c: char) -> Option<&str> {
    match glob.strip_prefix('[').and_then(|class| in_class(class, c)) {
        Some((is_in, rest)) => is_in.then_some(rest),
        None => glob.strip_prefix(['?', c]),
    }
}

/// `None` if the bracket is never closed, which makes it an ordinary character.
fn in_class(class: &str, c: char) -> Option<(bool, &str)> {
    let body = class.strip_prefix('!').unwrap_or(class);
    let (end, _) = body.char_indices().skip(1).find(|(_, c)| *c == ']')?;
    let mut members = body[..end].chars();
    let mut found = false;
    while let Some(low) = members.next() {
        let is_range = members.as_str().len() > 1 && members.as_str().starts_with('-');
        let high = if is_range { members.nth(1)? } else { low };
        found |= (low..=high).contains(&c);
    }
    Some((found != class.starts_with('!'), &body[end + 1..]))
}
