//! Facts about the machine that only some rules need. Each is looked up when first asked for.

mod facts;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::host::git;
use crate::host::{FileKind, Place, Site, is_build_output, is_surely_build_output};
use crate::model::Effects;
use crate::model::GitStatus;
use crate::model::{Effect, Extent, How, Target};
use crate::{limits, path};

type Cache<T> = RefCell<BTreeMap<String, Rc<T>>>;

/// Files that an effect would destroy and git could not bring back.
#[derive(Clone, Debug, Default)]
pub struct Loss {
    pub files: Vec<(GitStatus, String)>,
    /// False if git could not say, which counts as a loss of every kind.
    pub certain: bool,
}

pub struct Evidence<'a> {
    pub site: &'a Site<'a>,
    /// For a rule's examples: what depends on the state of a real project is taken to hold.
    pub assumed: bool,
    /// For fixtures: the branch to judge by.
    pub branch: Option<String>,
    listings: Cache<Vec<(String, FileKind)>>,
    statuses: Cache<Option<Vec<(GitStatus, String)>>>,
    visible: Cache<Option<Vec<String>>>,
    entries: Cell<usize>,
}

fn cached<T>(cache: &Cache<T>, key: &str, compute: impl FnOnce() -> T) -> Rc<T> {
    if let Some(known) = cache.borrow().get(key) {
        return Rc::clone(known);
    }
    let value = Rc::new(compute());
    cache.borrow_mut().insert(key.to_owned(), Rc::clone(&value));
    value
}

impl<'a> Evidence<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        let (listings, statuses, visible, entries) = Default::default();
        Self { site, assumed: false, branch: None, listings, statuses, visible, entries }
    }

    /// Renews the budget for reading folders, when one `Evidence` serves many calls.
    pub fn start_call(&self) {
        if self.entries.take() > limits::ENTRIES {
            self.listings.take();
        }
    }

    /// A folder's entries, or `None` once this call has read too many.
    pub fn list(&self, directory: &str) -> Option<Rc<Vec<(String, FileKind)>>> {
        let listing = cached(&self.listings, directory, || {
            let entries = self.site.host.list(directory, (limits::ENTRIES + 1).saturating_sub(self.entries.get()));
            self.entries.set(self.entries.get() + entries.len());
            entries
        });
        (self.entries.get() <= limits::ENTRIES).then_some(listing)
    }

    /// Whether a search from `root` that follows git's ignore rules would pass over this file.
    pub fn is_ignored(&self, root: &str, relative: &str) -> bool {
        let visible = cached(&self.visible, root, || git::visible_files(self.site.host, root));
        visible.as_ref().as_ref().is_some_and(|files| !files.iter().any(|file| path::below(relative, file).is_some()))
    }

    pub fn is_folder(&self, target: &Target, path: &str) -> bool {
        let named_like_one = || !path::name(path).trim_start_matches('.').contains('.');
        match self.site.host.kind(path) {
            _ if target.extent != Extent::Tree => target.extent == Extent::Contents,
            Some(kind) => kind == FileKind::Directory,
            None => self.assumed && named_like_one(),
        }
    }

    /// The branches that may be checked out where an effect happens.
    pub fn branches(&self, effect: &Effect, effects: &Effects) -> Vec<String> {
        let root_of = |place: &str| git::root(self.site.host, place);
        let root = effect.target().and_then(|target| root_of(target.path())).or_else(|| root_of(&effect.cwd));
        if let Some(switch) = effect.branch.as_ref().filter(|switch| root_of(&switch.directory) == root) {
            return vec![switch.branch.clone()];
        }
        let earlier = effects
            .switches
            .iter()
            .filter(|(span, switch)| *span < effect.source && root_of(&switch.directory) == root);
        let mut branches: Vec<String> = earlier.map(|(_, switch)| switch.branch.clone()).collect();
        branches.extend(self.branch.clone().or_else(|| git::branch(self.site.host, root.as_ref()?)));
        branches
    }

    pub fn loss(&self, target: &Target) -> Loss {
        let nothing = Loss { files: Vec::new(), certain: true };
        if target.destroys.is_empty() || target.filter.takes_only_empty() {
            return nothing;
        }
        if target.remote || !target.is_known() {
            return Loss::default();
        }
        let path = target.paths.get(1).map_or(target.path(), String::as_str);
        let host = self.site.host;
        let is_link = target.paths.len() == 1 && host.link(path).is_some();
        let is_missing = host.kind(path).is_none() && !is_link;
        let is_safe = match target.how {
            // A repository that is yet to be made in a temporary folder holds nobody's work.
            How::Discard => is_missing && self.site.place(path) == Place::Temp,
            _ => is_missing || self.site.place(path) == Place::Cache,
        };
        if is_safe {
            return nothing;
        }
        let inside = if is_link { path::parent(path).unwrap_or("/") } else { path };
        let root = git::root(host, inside).filter(|_| host.kind(inside).is_some() || target.extent != Extent::Contents);
        let entries = match &root {
            Some(root) => self.status(root, path),
            None if target.how == How::Discard => return Loss::default(),
            // Outside a repository, git brings nothing back.
            None => Rc::new(Some(vec![(GitStatus::Untracked, path::name(path).to_owned())])),
        };
        let (Some(entries), Some(base)) = (entries.as_ref(), root.as_deref().or(path::parent(path))) else {
            return Loss::default();
        };
        let mut loss = nothing;
        for (status, relative) in entries.iter().filter(|(status, _)| target.destroys.contains(status)) {
            let file = path::join(base, relative);
            let (folded, folded_file) = (self.site.platform.fold(path), self.site.platform.fold(&file));
            let start = match (path::below(&folded, &folded_file), path::below(&folded_file, &folded)) {
                (_, Some(_)) => path,
                (Some(_), _) if target.extent != Extent::One => &file,
                _ => continue,
            };
            let generated = *status != GitStatus::Changed && path::names(relative).any(is_surely_build_output);
            let spared = target.filter.skips_untracked_folders && host.kind(&file) == Some(FileKind::Directory);
            if !generated && !spared && !self.is_generated(*status, &file, start) {
                self.gather(target, path, start, *status, &mut loss);
            }
        }
        loss
    }

    /// In a large repository, asking about one top-level entry is far quicker. For many paths, asking once is.
    fn status(&self, root: &str, path: &str) -> Rc<Option<Vec<(GitStatus, String)>>> {
        let top = path::below(root, path).and_then(|inside| path::names(inside).next()).unwrap_or_default();
        let is_new = !self.statuses.borrow().contains_key(&path::join(root, top));
        let top = if is_new && self.statuses.borrow().len() >= 2 { "" } else { top };
        cached(&self.statuses, &path::join(root, top), || git::status(self.site.host, root, top))
    }

    /// Whether `start`, at or in the untracked entry `entry`, lies in a folder of build output.
    fn is_generated(&self, status: GitStatus, entry: &str, start: &str) -> bool {
        let mut folders = path::ancestors(start).take_while(|folder| path::below(entry, folder).is_some());
        status != GitStatus::Changed
            && folders.any(|folder| {
                is_build_output(path::name(folder)) && self.site.host.kind(folder) == Some(FileKind::Directory)
            })
    }

    fn gather(&self, target: &Target, root: &str, start: &str, status: GitStatus, loss: &mut Loss) {
        let host = self.site.host;
        let kind = if host.link(start).is_some() { Some(FileKind::Link) } else { host.kind(start) };
        let mut pending: Vec<_> = kind.map(|kind| (start.to_owned(), kind)).into_iter().collect();
        while let Some((file, kind)) = pending.pop() {
            let relative = path::below(root, &file).unwrap_or_default();
            if kind != FileKind::Directory {
                if kind != FileKind::Other && (relative.is_empty() || target.filter.admits(relative)) {
                    loss.files.push((status, file));
                }
            } else if target.extent != Extent::One && !target.filter.prunes(relative) {
                let Some(entries) = self.list(&file) else {
                    return loss.certain = false;
                };
                let kept = |(name, kind): &&(String, FileKind)| {
                    !if *kind == FileKind::Directory { is_build_output(name) } else { is_surely_build_output(name) }
                };
                pending.extend(entries.iter().rev().filter(kept).map(|(name, kind)| (format!("{file}/{name}"), *kind)));
            }
        }
    }
}
