//! Globs, against the real directory.

use std::rc::Rc;

use super::{Budget, Recorder};
use crate::analysis::env::Env;
use crate::analysis::error::Followed;
use crate::host::FileKind;
use crate::model::Value;
use crate::{glob, limits, path};

/// Whether a pattern has a character that makes it a glob. `\` escapes.
fn is_glob(pattern: &str) -> bool {
    let mut characters = pattern.chars();
    while let Some(next) = characters.next() {
        match next {
            '\\' => drop(characters.next()),
            '*' | '?' => return true,
            '[' if characters.as_str().contains(']') => return true,
            '@' | '!' | '+' if characters.as_str().starts_with('(') => return true,
            _ => {}
        }
    }
    false
}

fn unescaped(pattern: &str) -> String {
    let mut characters = pattern.chars();
    std::iter::from_fn(|| characters.next().and_then(|next| if next == '\\' { characters.next() } else { Some(next) }))
        .collect()
}

impl Recorder<'_> {
    /// Whether any of these words came from a glob that looked outside the project, and so tells what is there.
    pub fn lists_outside(&self, words: &[Value], env: &Env) -> bool {
        let is_outside = |word: &Value| {
            let real =
                self.site.real(&format!("{}/{}", if word.text.starts_with('/') { "" } else { &env.cwd }, word.text));
            !self.site.roots().iter().any(|root| path::below(root, &self.site.platform.fold(&real)).is_some())
        };
        words.iter().any(|word| word.glob.is_some() && is_outside(word))
    }

    /// The paths that `pattern` matches or, as in bash, `field` itself if there are none.
    pub fn matching_paths(
        &mut self,
        mut field: Value,
        pattern: &str,
        hidden: bool,
        deep: bool,
        env: &Env,
    ) -> Followed<Vec<Value>> {
        if pattern.len() > 4096 || !is_glob(pattern) {
            return Ok(vec![field]);
        }
        field.glob = Some(Rc::from(pattern));
        if env.remote || !field.is_known() {
            return Ok(vec![field]);
        }
        let mut paths = vec![String::new()];
        let mut segments = pattern.split('/').peekable();
        while let Some(segment) = segments.next() {
            let slash = if segments.peek().is_some() { "/" } else { "" };
            if !is_glob(segment) {
                paths.iter_mut().for_each(|path| path.extend([unescaped(segment).as_str(), slash]));
                paths.retain(|path| !slash.is_empty() || self.site.host.kind(&self.absolute(path, env)).is_some());
                continue;
            }
            let descends = deep && segment == "**";
            let mut found = if descends && !slash.is_empty() { paths.clone() } else { Vec::new() };
            while let Some(folder) = paths.pop() {
                let entries = self.site.host.list(&self.absolute(&folder, env), limits::ENTRIES + 1);
                self.spend(Budget::Entries, entries.len() + 1)?;
                for (name, kind) in entries {
                    let visible = hidden || !name.starts_with('.') || segment.starts_with('.');
                    if visible && (slash.is_empty() || kind != FileKind::File) && glob::shell_matches(segment, &name) {
                        paths.extend((descends && kind == FileKind::Directory).then(|| format!("{folder}{name}/")));
                        found.push(format!("{folder}{name}{slash}"));
                    }
                }
            }
            paths = found;
        }
        paths.sort();
        Ok(if paths.is_empty() { vec![field] } else { paths.into_iter().map(|path| field.with_text(path)).collect() })
    }
}
