//! The patch format that Codex, Copilot and OpenCode share: `*** Begin Patch`, then a header for each file.

/// What a patch does to one file.
#[derive(Debug, PartialEq, Eq)]
pub struct Change<'p> {
    pub kind: Kind,
    pub path: &'p str,
    pub moved_to: Option<&'p str>,
    /// The lines that go in, each with its newline.
    pub added: String,
    /// The lines that come out.
    pub removed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Writes the file, whether or not it is there.
    Add,
    Update,
    Delete,
}

const HEADERS: [(&str, Kind); 3] =
    [("*** Add File:", Kind::Add), ("*** Update File:", Kind::Update), ("*** Delete File:", Kind::Delete)];

/// Every file that any of the agents might take the text to name. They differ in how much space they allow around a
/// header, so any line that looks like one counts.
pub fn changes(patch: &str) -> Vec<Change<'_>> {
    let mut changes: Vec<Change> = Vec::new();
    for line in patch.lines() {
        let trimmed = line.trim();
        if let Some((path, kind)) = HEADERS.iter().find_map(|(start, kind)| Some((trimmed.strip_prefix(start)?, *kind)))
        {
            let (added, removed) = Default::default();
            changes.push(Change { kind, path: path.trim(), moved_to: None, added, removed });
        } else if let Some(change) = changes.last_mut() {
            if let Some(path) = trimmed.strip_prefix("*** Move to:") {
                change.moved_to.get_or_insert(path.trim());
            } else if let Some(text) = line.strip_prefix('+') {
                change.added.extend([text, "\n"]);
            } else if let Some(text) = line.strip_prefix('-') {
                change.removed.extend([text, "\n"]);
            }
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_count_under_any_spacing_but_not_as_added_text() {
        let patch = "*** Begin Patch\r\n  *** Add File:a b \r\n+*** Delete File: text\r\n*** Update File: c\r\n\
            *** Move to: d\r\n@@\r\n-old\r\n+new\r\n*** Delete File: e\r\n*** End Patch";
        let changes = changes(patch);
        let named: Vec<_> = changes.iter().map(|change| (change.kind, change.path, change.moved_to)).collect();
        assert_eq!(named, [(Kind::Add, "a b", None), (Kind::Update, "c", Some("d")), (Kind::Delete, "e", None)]);
        assert_eq!((changes[1].removed.as_str(), changes[1].added.as_str()), ("old\n", "new\n"));
    }
}
