//! Questions about a repository. None of them takes a lock or runs a program that the repository configures.

use super::{FileKind, Host};
use crate::model::GitStatus;
use crate::path;

/// The top of the work tree that holds `path`.
pub fn root(host: &dyn Host, path: &str) -> Option<String> {
    path::ancestors(path).find(|directory| host.kind(&path::join(directory, ".git")).is_some()).map(str::to_owned)
}

/// The git directory of the work tree at `root`.
pub fn directory(host: &dyn Host, root: &str) -> Option<String> {
    let entry = path::join(root, ".git");
    if host.kind(&entry)? != FileKind::File {
        return Some(entry);
    }
    let text = host.read(&entry).ok()?;
    Some(path::join(root, &host.platform().respell(text.strip_prefix("gitdir:")?.trim())))
}

pub fn branch(host: &dyn Host, root: &str) -> Option<String> {
    let mut head = host.read(&path::join(&directory(host, root)?, "HEAD")).ok()?;
    // A repository that keeps its refs in a reftable has only this stand-in in HEAD.
    if head.contains("/.invalid") {
        head = host.git(root, &[], &["symbolic-ref", "HEAD"])?.1;
    }
    Some(head.trim_start_matches("ref:").trim().strip_prefix("refs/heads/")?.to_owned())
}

/// What git could not bring back under `root/within`, relative to `root`. A folder with no tracked file comes as one entry.
pub fn status(host: &dyn Host, root: &str, within: &str) -> Option<Vec<(GitStatus, String)>> {
    let pathspec = format!(":(literal,icase){}", if within.is_empty() { "." } else { within });
    let arguments = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignored=matching",
        "--ignore-submodules=dirty",
        "--",
        &pathspec,
    ];
    let (0, output) = host.git(root, &inert_config(host, root)?, &arguments)? else {
        return None;
    };
    let entries = output.split('\0').filter_map(|line| line.split_at_checked(3)).map(|(code, file)| {
        let status = match code {
            "?? " => GitStatus::Untracked,
            "!! " => GitStatus::Ignored,
            _ => GitStatus::Changed,
        };
        (status, file.trim_end_matches('/').to_owned())
    });
    Some(entries.collect())
}

/// The files under `directory` that git does not ignore, as relative paths.
pub fn visible_files(host: &dyn Host, directory: &str) -> Option<Vec<String>> {
    let (0, output) =
        host.git(directory, &base_config(), &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?
    else {
        return None;
    };
    Some(output.split_terminator('\0').map(str::to_owned).collect())
}

fn base_config() -> Vec<(String, &'static str)> {
    vec![("core.fsmonitor".to_owned(), ""), ("core.hooksPath".to_owned(), "/dev/null")]
}

/// Settings that switch off the file system monitor, hooks and every configured filter.
fn inert_config(host: &dyn Host, root: &str) -> Option<Vec<(String, &'static str)>> {
    let mut config = base_config();
    let (0 | 1, keys) =
        host.git(root, &config, &["config", "-z", "--name-only", "--get-regexp", r"^(filter\.|core\.hookspath$)"])?
    else {
        return None;
    };
    // Our own setting must come back: a git older than 2.31 would ignore all of them.
    if !keys.split('\0').any(|key| key == "core.hookspath") {
        return None;
    }
    let filters = keys.split('\0').filter(|key| key.starts_with("filter."));
    config.extend(filters.map(|key| (key.to_owned(), if key.ends_with(".required") { "false" } else { "" })));
    Some(config)
}
