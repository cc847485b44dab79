//! Finding a policy's files, from the managed layer down.

use std::cell::LazyCell;
use std::io::ErrorKind;

use super::merge::merge;
use super::read::{self, File};
use super::{Layer, Policy, PolicyError, PolicyErrors};
use crate::host::{POLICY_FILE, POLICY_FILE_LOCAL, Site};
use crate::path::{self, Platform};
use crate::state::trust;

/// On Windows both the usual place and `%ProgramData%` count, so that the variable cannot hide the file.
fn managed_files(site: &Site) -> Vec<String> {
    let mut folders = match site.platform {
        Platform::Windows => {
            ["/c/ProgramData".to_owned()].into_iter().chain(site.directory_in("ProgramData")).collect()
        }
        _ => vec!["/etc".to_owned()],
    };
    folders.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    folders.iter().map(|folder| path::join(folder, "hookguard/policy.toml")).collect()
}

fn read_file(site: &Site, layer: Layer, file: &str, required: bool) -> Result<Option<File>, PolicyErrors> {
    match site.host.read(file) {
        Ok(text) => read::read(&text, file, layer, 1).map(Some),
        // A link to nothing is a policy that has gone missing, not one that was never there.
        Err(error)
            if !required
                && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                && site.host.link(file).is_none() =>
        {
            Ok(None)
        }
        Err(error) => Err(PolicyError {
            file: file.to_owned(),
            line: 0,
            problem: format!("the policy cannot be read: {error}"),
            fix: None,
        }
        .into()),
    }
}

impl Policy {
    /// Reads and merges every layer that applies at this site. Fails with the errors of all of them.
    pub fn load(site: &Site) -> Result<Self, PolicyErrors> {
        let mut places: Vec<(Layer, String)> =
            managed_files(site).into_iter().map(|file| (Layer::Managed, file)).collect();
        let user = site.policy.clone().unwrap_or_else(|| path::join(&site.config_directory(), "hookguard.toml"));
        places.push((Layer::User, user.clone()));
        if site.policy.is_none() {
            let own = [(Layer::Project, POLICY_FILE), (Layer::Local, POLICY_FILE_LOCAL)]
                .map(|(layer, file)| (layer, path::join(&site.project, file)));
            places.extend(own.into_iter().filter(|(_, file)| *file != user));
        }
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for (layer, name) in places {
            match read_file(site, layer, &name, site.policy.as_ref() == Some(&name)) {
                Ok(file) => files.extend(file.map(|file| (layer, name, file))),
                Err(PolicyErrors(more)) => errors.extend(more),
            }
        }
        if !errors.is_empty() {
            return Err(PolicyErrors(errors));
        }
        let is_trusted = LazyCell::new(|| trust::is_trusted(site));
        Ok(merge(files, &|| *is_trusted)?)
    }

    /// A policy from one text, as `--policy` would read it.
    pub fn parse(text: &str, name: &str) -> Result<Self, PolicyErrors> {
        let file = read::read(text, name, Layer::User, 1)?;
        Ok(merge(vec![(Layer::User, name.to_owned(), file)], &|| true)?)
    }
}
