//! Gemini CLI corrects a file's path after the hook has seen it.

use std::collections::VecDeque;

use percent_encoding::percent_decode_str;

use crate::host::{FileKind, Host, is_surely_build_output};
use crate::{limits, path};

/// The other paths that a file tool may take `written` to mean, or `None` if there are too many folders to tell.
///
/// It drops NULs and a leading `@`, and decodes `%2E` and its like. With `may_search`, a relative path that is not
/// there means any file whose path ends in it.
pub fn corrections(written: &str, cwd: Option<&str>, may_search: bool, host: &dyn Host) -> Option<Vec<String>> {
    let platform = host.platform();
    let base = path::join(&host.current_directory(), &platform.respell(cwd.unwrap_or(".")));
    let exists = |text: &str| host.kind(&path::join(&base, &platform.respell(text))).is_some();
    let mut meant = written.replace('\0', "");
    if !exists(&meant)
        && let Some(rest) = meant.strip_prefix('@')
    {
        meant = rest.trim_start_matches(['/', '\\']).to_owned();
    }
    let mut found = vec![percent_decode_str(&meant).decode_utf8_lossy().into_owned()];
    // hookguard reads `~/` as the home directory, where Gemini CLI sees a folder of that name.
    if meant.starts_with('~') {
        found.push(format!("./{meant}"));
    }
    let ending = platform.respell(&meant);
    if may_search && !ending.starts_with('/') && !found.iter().any(|path| exists(path)) {
        found.extend(files_ending_in(&ending.replace('\\', "/"), &base, host)?);
    }
    Some(found)
}

/// Gemini CLI stops after 50 folders, but skips ignored ones, so any of the project's folders may be among its 50.
fn files_ending_in(ending: &str, base: &str, host: &dyn Host) -> Option<Vec<String>> {
    let (mut found, mut room) = (Vec::new(), limits::ENTRIES);
    let mut pending = VecDeque::from([base.to_owned()]);
    while let Some(folder) = pending.pop_front() {
        let entries = host.list(&folder, room + 1);
        room = room.checked_sub(entries.len())?;
        for (name, kind) in entries {
            let inner = format!("{folder}/{name}");
            if kind == FileKind::Directory {
                if name != ".git" && !is_surely_build_output(&name) {
                    pending.push_back(inner);
                }
            } else if name == path::name(ending) && inner.ends_with(ending) {
                found.push(inner);
            }
        }
    }
    Some(found)
}
