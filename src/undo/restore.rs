//! Putting a backup's files back.

use std::fs::{self, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use thiserror::Error;
use walkdir::WalkDir;

use super::Undo;
use super::backup::{Backup, Fate, SavedFile};
use super::record::Recorder;
use super::snapshot::{Content, InGit, Snapshot, Worth};
use super::store::Digest;
use crate::limits;
use crate::path::Platform;
use crate::state::Sharing;
use crate::work::{self, Deadline, Obstacle};

#[derive(Debug, Error)]
pub enum RestoreError {
    #[error("{}: its saved copy is missing or damaged; nothing was changed", .0.display())]
    Damaged(PathBuf),
    #[error("{} is in the way and cannot be saved first: {}; nothing was changed", .0.display(), .1)]
    InTheWay(PathBuf, Obstacle),
    #[error("{}: {}", .0.display(), .1)]
    Failed(PathBuf, Obstacle),
    #[error("{0}")]
    System(#[from] io::Error),
}

#[derive(serde::Serialize)]
pub struct Restored {
    /// The part of the backup that was put back.
    #[serde(rename = "restored")]
    pub backup: Backup,
    /// What was done in repositories, in words.
    pub in_git: Vec<String>,
    /// A new backup of what was overwritten.
    pub saved: Option<Backup>,
}

/// A saved file, and where its contents are kept.
pub struct Source<'b> {
    pub file: &'b SavedFile,
    pub content: PathBuf,
}

impl Source<'_> {
    /// Whether its path holds just this, the mode aside.
    pub fn is_in_place(&self) -> bool {
        let path = &self.file.path;
        if let Some(target) = &self.file.link {
            return fs::read_link(path).is_ok_and(|own| own == **target);
        }
        let digest = |file: &Path| Digest::of_file(file, u64::MAX).ok();
        path.symlink_metadata().is_ok_and(|now| now.is_file() && now.len() == self.file.bytes)
            && digest(path).is_some_and(|now| Some(now) == self.file.content.or_else(|| digest(&self.content)))
    }

    fn has_mode(&self) -> bool {
        self.file.link.is_some() || self.file.path.metadata().is_ok_and(|now| work::mode(&now) == self.file.mode)
    }
}

fn is_chosen(path: &Path, chosen: &[PathBuf]) -> bool {
    // A file that is gone cannot be asked how its name is spelled.
    let folded = |path: &Path| match Platform::CURRENT {
        Platform::Linux => path.to_owned(),
        platform => PathBuf::from(platform.fold(&path.to_string_lossy()).into_owned()),
    };
    chosen.is_empty() || chosen.iter().any(|place| folded(path).starts_with(folded(place)))
}

impl Undo {
    /// The backup's files at or below the chosen paths; all of them if none is chosen.
    pub fn sources<'b>(&self, backup: &'b Backup, chosen: &[PathBuf]) -> Vec<Source<'b>> {
        let files = backup.files.iter().enumerate().filter(|(_, file)| is_chosen(&file.path, chosen));
        files.map(|(index, file)| Source { file, content: self.content_of(backup, index) }).collect()
    }

    /// The part of a backup that lies at or below the chosen paths. Its files are no longer numbered as stored.
    pub fn narrowed(backup: &Backup, chosen: &[PathBuf]) -> Backup {
        let mut part = backup.clone();
        part.files.retain(|file| is_chosen(&file.path, chosen));
        part.left_out.retain(|left| is_chosen(&left.path, chosen));
        let holds_file = |folder: &Path| part.files.iter().any(|file| file.path.starts_with(folder));
        part.folders
            .retain(|folder| is_chosen(&folder.path, chosen) || (!folder.path.exists() && holds_file(&folder.path)));
        for repository in &mut part.repositories {
            repository
                .staged
                .retain(|saved| saved.file.path(&repository.root).is_some_and(|it| is_chosen(&it, chosen)));
            if !is_chosen(&repository.root, chosen) {
                (repository.references, repository.blueprint) = Default::default();
            }
        }
        part.repositories.retain(|repository| !repository.references.is_empty() || !repository.staged.is_empty());
        part
    }

    /// Puts back what lies at or below the chosen paths, after checking it and saving whatever is in the way.
    pub fn restore(&self, backup: &Backup, chosen: &[PathBuf], project: &str) -> Result<Restored, RestoreError> {
        let _lock = self.store.lock(Sharing::Shared)?;
        let (part, mut sources) = (Self::narrowed(backup, chosen), self.sources(backup, chosen));
        self.verify(&part, &sources)?;
        sources.retain(|source| !source.is_in_place() || !source.has_mode());

        let blockers = blockers(&part, &sources);
        let mut saved = Backup::new(SystemTime::now(), "", project, &format!("hookguard restore {}", backup.id));
        let overwritten = sources.iter().map(|source| source.file.path.to_path_buf());
        self.save_all(overwritten.chain(blockers.iter().cloned()), &mut saved)?;
        part.repositories.iter().try_for_each(|repository| self.save_staged(repository, &mut saved))?;
        if !saved.is_empty() {
            self.write_backup(&saved)?;
        }

        let at = |path: &Path| {
            let path = path.to_owned();
            move |error: io::Error| RestoreError::Failed(path, error.into())
        };
        for path in &blockers {
            let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
            if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) }.map_err(at(path))?;
        }
        for folder in &part.folders {
            fs::create_dir_all(&folder.path)
                .and_then(|()| set_mode(&folder.path, folder.mode | 0o700))
                .map_err(at(&folder.path))?;
        }
        sources.iter().try_for_each(|source| put_back(source).map_err(at(&source.file.path)))?;
        let mut in_git = Vec::new();
        for repository in &part.repositories {
            let failed = |obstacle| RestoreError::Failed(repository.root.to_path_buf(), obstacle);
            in_git.extend(self.restore_repository(repository, &backup.id).map_err(failed)?);
        }
        part.folders
            .iter()
            .rev()
            .try_for_each(|folder| set_mode(&folder.path, folder.mode).map_err(at(&folder.path)))?;
        Ok(Restored { backup: part, in_git, saved: if saved.is_empty() { None } else { Some(saved) } })
    }

    fn verify(&self, part: &Backup, sources: &[Source]) -> Result<(), RestoreError> {
        for Source { file, content } in sources.iter().filter(|source| source.file.link.is_none()) {
            let is_whole = content.metadata().is_ok_and(|stored| stored.len() == file.bytes);
            if !is_whole || file.content.is_some_and(|digest| !self.store.is_intact(digest)) {
                return Err(RestoreError::Damaged(file.path.to_path_buf()));
            }
        }
        match part.repositories.iter().find(|repository| !repository.packs.iter().all(|it| self.store.is_intact(*it))) {
            Some(repository) => Err(RestoreError::Damaged(repository.root.join(".git"))),
            None => Ok(()),
        }
    }

    /// Adds everything at these paths to a backup, whatever its size and whether or not git has it.
    fn save_all(&self, paths: impl Iterator<Item = PathBuf>, backup: &mut Backup) -> Result<(), RestoreError> {
        let project = &backup.project;
        let (mut survey, nothing) = (self.survey(Path::new(project)), Snapshot::default());
        let mut recorder = Recorder::new(&self.store, &mut survey, &nothing, Deadline::after(limits::DETACHED_TIME));
        for path in paths.filter(|path| path.symlink_metadata().is_ok()) {
            for (count, entry) in WalkDir::new(&path).follow_root_links(false).into_iter().enumerate() {
                let in_the_way = |obstacle| RestoreError::InTheWay(path.clone(), obstacle);
                if count > limits::WORK_FILES {
                    return Err(in_the_way(Obstacle::TooMany(limits::WORK_FILES)));
                }
                let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
                let (metadata, file) = found.map_err(|error| in_the_way(io::Error::from(error).into()))?;
                recorder.add(file, &metadata, Worth::Work, InGit::Nothing, u64::MAX);
            }
        }
        for (path, entry) in recorder.snapshot.files {
            if let Content::Unsaved(obstacle) = entry.content {
                return Err(RestoreError::InTheWay(path.to_path_buf(), obstacle));
            }
            backup.push(path, &entry, Fate::Changed, false);
        }
        Ok(())
    }
}

/// The folders that stand where files belong, and whatever stands where folders belong.
fn blockers(part: &Backup, sources: &[Source]) -> Vec<PathBuf> {
    let is_folder = |path: &Path| path.symlink_metadata().map(|metadata| metadata.is_dir()).ok();
    let (files, folders) = (sources.iter().map(|source| &*source.file.path), part.folders.iter().map(|it| &*it.path));
    // A link to a folder is left as it is, unless the backup says that a folder was there.
    let above = files.clone().chain(folders.clone()).flat_map(|path| path.ancestors().skip(1));
    let wanted_folders = above.filter(|folder| !folder.is_dir()).chain(folders);
    let blocking = wanted_folders.filter(|path| is_folder(path) == Some(false));
    let mut blockers: Vec<PathBuf> =
        blocking.chain(files.filter(|path| is_folder(path) == Some(true))).map(Into::into).collect();
    blockers.sort();
    blockers.dedup_by(|inner, outer| inner.starts_with(outer));
    blockers
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
    #[cfg(not(unix))]
    let permissions = {
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        permissions
    };
    fs::set_permissions(path, permissions)
}

/// Windows has one kind of link for folders and another for files.
#[cfg(windows)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if link.with_file_name(target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// Builds the file beside its place and renames it, which replaces a link there and never writes through it.
fn put_back(Source { file, content }: &Source) -> io::Result<()> {
    let folder = file.path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let draft = match &file.link {
        Some(target) => tempfile::Builder::new().make_in(folder, |path| symlink(target, path))?.into_temp_path(),
        None => {
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            io::copy(&mut File::open(content)?, draft.as_file_mut())?;
            set_mode(draft.path(), file.mode)?;
            draft.into_temp_path()
        }
    };
    // Windows replaces no read-only file, and the rename clears that mark on the draft.
    let is_plain_on_windows = || cfg!(windows) && file.path.symlink_metadata().is_ok_and(|now| now.is_file());
    if is_plain_on_windows() {
        set_mode(&file.path, 0o644)?;
    }
    draft.persist(&file.path)?;
    if is_plain_on_windows() {
        set_mode(&file.path, file.mode)?;
    }
    Ok(())
}
