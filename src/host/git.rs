//! Questions about a repository. None of them takes a lock or runs a program that the repository configures.

use std::path::Path;
use std::process::Command;

use super::{FileKind, Host};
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
        head = host.git(root, &["symbolic-ref", "HEAD"])?.1;
    }
    Some(head.trim_start_matches("ref:").trim().strip_prefix("refs/heads/")?.to_owned())
}

/// The files under `directory` that git does not ignore, as relative paths.
pub fn visible_files(host: &dyn Host, directory: &str) -> Option<Vec<String>> {
    let (0, output) = host.git(directory, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])? else {
        return None;
    };
    Some(output.split_terminator('\0').map(str::to_owned).collect())
}

/// git, with no monitor, hook or network, and in the repository that `directory` is in whatever the environment says.
///
/// Filters and diff drivers stay configured, so the arguments must not make git convert a file of the work tree, as
/// `status` and `diff` do.
pub fn command(directory: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]).args(arguments).current_dir(directory);
    for name in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG_PARAMETERS"] {
        git.env_remove(name);
    }
    git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    git
}
