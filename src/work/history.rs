//! Questions to git about commits and staged content.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gix_hash::ObjectId;
use gix_object::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Deadline, Obstacle, Repository};
use crate::host::{git, process};
use crate::limits;

/// A name that keeps a commit.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reference {
    Head,
    /// Without `refs/heads/`.
    Branch(String),
    /// Without `refs/tags/`.
    Tag(String),
    Stash,
}

/// Where a repository's references point.
#[derive(Default)]
pub struct Tips {
    /// HEAD, the branches, and the stashes from the newest on, each with its commit.
    pub local: Vec<(Reference, String)>,
    pub tags: Vec<(Reference, String)>,
    /// The commits of the remote-tracking branches.
    pub remote: Vec<String>,
}

/// A file whose staged content is not that of HEAD.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Staged {
    /// From the top of the work tree, as git writes it.
    pub name: Vec<u8>,
    /// In octal.
    pub mode: String,
    pub blob: String,
}

fn lines(output: &[u8]) -> impl Iterator<Item = String> {
    output.lines().map(|line| line.to_str_lossy().into_owned())
}

impl Staged {
    /// Where the file is in the work tree at `root`.
    pub fn path(&self, root: &Path) -> Option<PathBuf> {
        Some(root.join(gix_path::to_native_path_on_windows(self.name.as_bstr()).ok()?))
    }
}

/// Runs git in a folder, and returns what it printed if it succeeded.
pub fn run_git(folder: &Path, arguments: &[&str], input: Vec<u8>, deadline: Deadline) -> Result<Vec<u8>, Obstacle> {
    if deadline.has_passed() {
        return Err(Obstacle::OutOfTime);
    }
    let ended = match process::run_for_bytes(git::command(folder, arguments), input, deadline.left()) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Obstacle::GitMissing),
        ended => ended?,
    };
    match ended.code {
        _ if ended.timed_out => Err(Obstacle::GitSlow),
        Some(0) if ended.whole => Ok(ended.stdout),
        Some(0) => Err(Obstacle::TooBig(limits::HISTORY_BYTES)),
        // This is how `show-ref` says that there is nothing to list, and `checkout-index` that a file is there.
        Some(1) if ended.stderr.is_empty() => Ok(ended.stdout),
        _ => Err(Obstacle::GitFailed(lines(&ended.stderr).next().unwrap_or_default())),
    }
}

impl Repository {
    fn git(&self, arguments: &[&str], input: Vec<u8>, deadline: Deadline) -> Result<Vec<u8>, Obstacle> {
        run_git(&self.root, arguments, input, deadline)
    }

    /// The name that git has for a path in the work tree.
    pub fn git_name(&self, path: &Path) -> Vec<u8> {
        let name = path.strip_prefix(&self.root).unwrap_or(path).as_os_str().as_encoded_bytes();
        gix_path::to_unix_separators_on_windows(name.as_bstr()).to_vec()
    }

    pub fn tips(&self, deadline: Deadline) -> Result<Tips, Obstacle> {
        let mut tips = Tips::default();
        for line in lines(&self.git(&["show-ref", "--head"], Vec::new(), deadline)?) {
            let Some((commit, name)) = line.split_once(' ') else { continue };
            if name == "HEAD" {
                tips.local.push((Reference::Head, commit.to_owned()));
            } else if let Some(branch) = name.strip_prefix("refs/heads/") {
                tips.local.push((Reference::Branch(branch.to_owned()), commit.to_owned()));
            } else if let Some(tag) = name.strip_prefix("refs/tags/") {
                tips.tags.push((Reference::Tag(tag.to_owned()), commit.to_owned()));
            } else if name.starts_with("refs/remotes/") {
                tips.remote.push(commit.to_owned());
            } else if name == "refs/stash" {
                let stashes = self.git(&["rev-list", "--walk-reflogs", "refs/stash", "--"], Vec::new(), deadline)?;
                tips.local.extend(lines(&stashes).map(|commit| (Reference::Stash, commit)));
            }
        }
        Ok(tips)
    }

    /// What is staged against HEAD, or against nothing before the first commit.
    pub fn staged(&self, deadline: Deadline) -> Result<Vec<Staged>, Obstacle> {
        match self.staged_against("HEAD", deadline) {
            Err(Obstacle::GitFailed(_)) => {
                self.staged_against(&ObjectId::empty_tree(self.hash_kind()).to_string(), deadline)
            }
            staged => staged,
        }
    }

    fn staged_against(&self, base: &str, deadline: Deadline) -> Result<Vec<Staged>, Obstacle> {
        let question = ["diff-index", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AMT"];
        let options = ["--ignore-submodules", "--ita-invisible-in-index", base, "--"];
        let output = self.git(&[question.as_slice(), &options].concat(), Vec::new(), deadline)?;
        let mut fields = output.split_str("\0");
        let mut staged = Vec::new();
        while let (Some(change), Some(name)) = (fields.next(), fields.next()) {
            if let [_, mode, _, blob, _] = change.to_str_lossy().split(' ').collect::<Vec<_>>().as_slice() {
                staged.push(Staged { name: name.to_vec(), mode: (*mode).to_owned(), blob: (*blob).to_owned() });
            }
        }
        Ok(staged)
    }

    /// A pack of the objects that `wanted` reach and `kept` do not. `None` if there are no such objects.
    pub fn pack(&self, wanted: &[&str], kept: &[&str], deadline: Deadline) -> Result<Option<Vec<u8>>, Obstacle> {
        if wanted.iter().all(|object| kept.contains(object)) {
            return Ok(None);
        }
        let input = [wanted, &["--not"], kept].concat().join("\n") + "\n";
        let question =
            ["pack-objects", "--revs", "--stdout", "--quiet", "--window=0", "--compression=1", "--non-empty"];
        let pack = self.git(&question, input.into_bytes(), deadline)?;
        Ok(if pack.is_empty() { None } else { Some(pack) })
    }

    /// The object that each of these names, such as `HEAD:README.md`, stands for, in the same order.
    pub fn resolve(&self, names: &[Vec<u8>], deadline: Deadline) -> Result<Vec<Option<ObjectId>>, Obstacle> {
        // A name that spans lines cannot be asked for.
        let asked = names.iter().map(|name| if name.contains(&b'\n') { b"-".as_slice() } else { name });
        let input = asked.flat_map(|name| [name, b"\n"]).collect::<Vec<_>>().concat();
        let output = self.git(&["cat-file", "--batch-check=%(objectname)"], input, deadline)?;
        Ok(output.lines().map(|line| ObjectId::from_hex(line).ok()).collect())
    }

    /// Whether these arguments of `git rev-list` select any commit.
    pub fn has_commits(&self, selection: &[&str], deadline: Deadline) -> Result<bool, Obstacle> {
        let arguments = [&["rev-list", "--max-count=1"], selection, &["--"]].concat();
        Ok(!self.git(&arguments, Vec::new(), deadline)?.is_empty())
    }

    /// The names of the files that a stash changes or adds.
    pub fn stashed_files(&self, commit: &str, deadline: Deadline) -> Vec<Vec<u8>> {
        let (base, untracked) = (format!("{commit}^"), format!("{commit}^3"));
        let questions: [&[&str]; 2] = [
            &["diff-tree", "-r", "--name-only", "-z", &base, commit],
            &["ls-tree", "-r", "--name-only", "-z", &untracked],
        ];
        let outputs = questions.iter().filter_map(|question| self.git(question, Vec::new(), deadline).ok());
        let names = outputs.flat_map(|output| output.split_str("\0").map(<[u8]>::to_vec).collect::<Vec<_>>());
        names.filter(|name| !name.is_empty()).collect()
    }
}
