//! What is known about a folder on the way down: its repository, what git ignores there, and whether it is build output.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;
use gix_object::bstr::{BString, ByteSlice};

use super::Repository;
use crate::host::{is_build_output, is_surely_build_output};
use crate::limits;

/// Files that a tool puts at the top of a folder that it fills.
const MARKERS: [&str; 8] = [
    "CACHEDIR.TAG",
    "pyvenv.cfg",
    "CMakeCache.txt",
    "conda-meta",
    "meson-private",
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-integrity",
];
/// A name that only a rule for everything in a folder matches.
const ANY_NAME: &str = "hookguard-any-name";

/// One file's ignore rules, and those that it overrides.
struct Rules {
    own: Search,
    weaker: Option<Rc<Rules>>,
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// Its path from the top of the work tree, as git writes it, with a final `/`. Empty at the top.
    pub prefix: BString,
    pub repository: Option<Rc<Repository>>,
    rules: Option<Rc<Rules>>,
    /// git ignores it, or a folder above it.
    pub is_ignored: bool,
    /// What git does not track in it can be built again: git ignores its contents, and its name or a marker says so.
    pub is_output: bool,
    /// Its name, or that of a folder above it, is one that only tools use. That alone is no evidence.
    pub looks_generated: bool,
}

impl Folder {
    /// A folder with nothing known above it.
    pub fn top(path: &Path) -> Self {
        let (prefix, repository, rules, is_ignored, is_output, looks_generated) = Default::default();
        Self { path: path.to_owned(), prefix, repository, rules, is_ignored, is_output, looks_generated }
    }

    /// The top of a work tree.
    pub fn work_tree(repository: Rc<Repository>) -> Self {
        let mut folder = Self::top(&repository.root);
        for file in repository.exclude_files() {
            folder.add_rules(&file);
        }
        Self { repository: Some(repository), ..folder }
    }

    /// The name that git has for an entry of this folder.
    pub fn git_name(&self, name: &OsStr) -> BString {
        [self.prefix.as_slice(), name.as_encoded_bytes()].concat().into()
    }

    pub fn child(&self, name: &OsStr) -> Self {
        let (is_ignored, text) = (self.ignores(name, true), name.to_string_lossy());
        let mut prefix = self.git_name(name);
        prefix.push(b'/');
        Self {
            path: self.path.join(name),
            prefix,
            repository: self.repository.clone(),
            rules: self.rules.clone(),
            is_ignored,
            is_output: (is_ignored || self.repository.is_none()) && self.is_output
                || is_ignored && is_build_output(&text),
            looks_generated: self.looks_generated || is_surely_build_output(&text),
        }
    }

    /// Takes in the folder's own ignore rules and markers. `has` says whether it holds an entry of that name.
    pub fn enter(&mut self, has: impl Fn(&str) -> bool) {
        if !self.is_ignored && has(".gitignore") {
            self.add_rules(&self.path.join(".gitignore"));
        }
        if self.is_output || self.prefix.is_empty() {
            return;
        }
        let is_marked = MARKERS.into_iter().any(has);
        let is_named = self.path.file_name().and_then(OsStr::to_str).is_some_and(is_build_output);
        // Outside a repository nothing need be ignored, so the marker is evidence enough.
        self.is_output = (is_marked && self.repository.is_none())
            || ((is_marked || is_named) && self.ignores(OsStr::new(ANY_NAME), false));
    }

    /// Whether git ignores an entry of this folder, should it not be tracked.
    pub fn ignores(&self, name: &OsStr, is_folder: bool) -> bool {
        if self.is_ignored {
            return true;
        }
        let path = self.git_name(name);
        let mut files = std::iter::successors(self.rules.as_deref(), |rules| rules.weaker.as_deref());
        files
            .find_map(|rules| {
                rules.own.pattern_matching_relative_path(path.as_bstr(), Some(is_folder), Case::Sensitive)
            })
            .is_some_and(|rule| !rule.pattern.is_negative())
    }

    /// Whether a file of this folder that git does not track is build output.
    pub fn holds_as_output(&self, name: &OsStr, is_ignored: bool) -> bool {
        if !is_ignored {
            return self.is_output && self.repository.is_none();
        }
        self.is_output || is_surely_build_output(&name.to_string_lossy()) || has_ending(name, &["o", "obj", "class"])
    }

    fn add_rules(&mut self, file: &Path) {
        let is_fit = file.metadata().is_ok_and(|file| file.is_file() && file.len() <= limits::FILE_BYTES as u64);
        if !is_fit {
            return;
        }
        let (Ok(text), mut own) = (std::fs::read(file), Search::default()) else { return };
        let place = PathBuf::from(format!("/{}.gitignore", self.prefix));
        if own.add_patterns_buffer(&text, place, Some(Path::new("/")), Default::default()).is_ok() {
            self.rules = Some(Rc::new(Rules { own, weaker: self.rules.take() }));
        }
    }
}

/// Whether a file is of a kind that programs write and remove as they run.
pub fn is_byproduct(name: &OsStr) -> bool {
    let text = name.to_string_lossy();
    is_surely_build_output(&text)
        || has_ending(name, &["log", "pid", "tmp", "swp"])
        || ["-wal", "-shm", "-journal", ".coverage"].iter().any(|ending| text.ends_with(ending))
}

fn has_ending(name: &OsStr, endings: &[&str]) -> bool {
    Path::new(name).extension().is_some_and(|own| endings.iter().any(|ending| own == *ending))
}
