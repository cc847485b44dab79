//! Putting a backup's files back.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::backup::{self, BackupError, Manifest, Saved};
use crate::host::Site;

/// Restores every file, after saving whatever is in the way. Returns that new backup, if one was needed.
pub fn restore(site: &Site, manifest: &Manifest) -> Result<Option<Manifest>, BackupError> {
    let folder = backup::folder(site).join(&manifest.id);
    let mut in_the_way = Vec::<PathBuf>::new();
    for (index, file) in manifest.files.iter().enumerate() {
        let content = backup::content(&folder, index);
        let problem =
            |what: &str| Err(io::Error::other(format!("{}: {what}; nothing was changed", file.path.display())).into());
        if file.link.is_none() && fs::metadata(&content).map(|metadata| metadata.len()).ok() != Some(file.bytes) {
            return problem("its saved copy is missing or damaged");
        } else if fs::symlink_metadata(&file.path).is_ok_and(|metadata| metadata.is_dir()) {
            return problem("a folder is there now");
        } else if file.path.ancestors().skip(1).any(Path::is_file) {
            return problem("a file stands where its folder was");
        }
        let link = fs::read_link(&file.path).ok();
        let is_same = link == file.link
            && (link.is_some()
                || fs::metadata(&file.path).is_ok_and(|now| now.len() == file.bytes)
                    && fs::read(&file.path)? == fs::read(&content)?);
        in_the_way.extend((!is_same).then(|| file.path.clone()));
    }
    let saved = backup::save(site, &in_the_way, &format!("hookguard restore {}", manifest.id))?;
    for (index, file) in manifest.files.iter().enumerate() {
        put_back(file, &backup::content(&folder, index))
            .map_err(|error| io::Error::other(format!("{}: {error}", file.path.display())))?;
    }
    Ok(saved)
}

/// Builds the file beside its place and renames it, which replaces a link there and never writes through it.
fn put_back(file: &Saved, content: &Path) -> io::Result<()> {
    let folder = file.path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let draft = match &file.link {
        #[cfg(unix)]
        Some(target) => {
            tempfile::Builder::new().make_in(folder, |path| std::os::unix::fs::symlink(target, path))?.into_temp_path()
        }
        #[cfg(windows)]
        Some(target) => tempfile::Builder::new()
            .make_in(folder, |path| std::os::windows::fs::symlink_file(target, path))?
            .into_temp_path(),
        None => {
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            io::copy(&mut File::open(content)?, draft.as_file_mut())?;
            #[cfg(unix)]
            draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(file.mode))?;
            draft.into_temp_path()
        }
    };
    draft.persist(&file.path).map_err(|error| error.error)
}
