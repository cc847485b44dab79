//! The secret-looking values in a project's `.env` files.

use std::collections::VecDeque;

use memchr::memmem;

use super::{Finding, formats, is_common, is_placeholder};
use crate::host::{FileKind, Site, is_build_output};
use crate::path;

/// A shorter value would be masked by chance in other text.
const SHORTEST: usize = 8;
/// How many folders are searched for `.env` files, nearest to the project's root first.
const FOLDERS: usize = 2_000;

pub struct Secret {
    name: String,
    value: String,
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let has_part = |parts: &[&str]| name.split(['_', '-', '.']).any(|part| parts.contains(&part));
    let is_about_one = [
        "PATH",
        "FILE",
        "DIR",
        "URL",
        "URI",
        "ID",
        "NAME",
        "HEADER",
        "TYPE",
        "PREFIX",
        "TTL",
        "EXPIRY",
        "HOST",
        "DOMAIN",
        "USER",
        "ENDPOINT",
        "ALGORITHM",
        "PROVIDER",
    ]
    .contains(&name.rsplit(['_', '-']).next().unwrap_or_default());
    let sounds_secret =
        ["SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"].iter().any(|word| name.contains(word))
            || has_part(&["KEY", "TOKEN", "PASS", "PW", "AUTH", "SALT", "DSN", "PAT", "WEBHOOK"])
            || name.ends_with("_PWD");
    sounds_secret && (!is_about_one || name.contains("WEBHOOK")) && !has_part(&["PUBLIC", "PUBLISHABLE"])
}

fn is_secret_value(value: &str) -> bool {
    value.len() >= SHORTEST
        && !is_common(value)
        && !is_placeholder(value)
        && !value.starts_with(['/', '~'])
        && !value.starts_with("./")
}

fn is_env_file(name: &str) -> bool {
    let is_template = ["example", "sample", "template", "dist", "defaults", "schema", "tpl"]
        .iter()
        .any(|word| name.split(['.', '-', '_']).any(|part| part == *word));
    (name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars") || name == ".flaskenv")
        && !is_template
}

fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let (name, value) = line.trim_start_matches([' ', '\t', '#']).trim_start_matches("export ").split_once('=')?;
        let value = value.trim();
        let quoted =
            ['"', '\'', '`'].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.rsplit_once(quote)?.0));
        Some((name.trim(), quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or(value).trim_end())))
    })
}

/// Reads the files in the project's root and the current directory or, if `deep`, in the folders below the root too.
pub fn secrets(site: &Site, deep: bool) -> Vec<Secret> {
    let mut pending = VecDeque::from([(site.project.clone(), deep)]);
    pending.extend((site.cwd != site.project).then(|| (site.cwd.clone(), false)));
    let (mut secrets, mut visited) = (Vec::new(), 0);
    while let Some((folder, descends)) = pending.pop_front().filter(|_| visited < FOLDERS) {
        visited += 1;
        for (name, kind) in site.host.list(&folder, 10_000) {
            if kind == FileKind::Directory {
                pending.extend(
                    (descends && name != ".git" && !is_build_output(&name)).then(|| (path::join(&folder, &name), true)),
                );
            } else if let Some(text) =
                is_env_file(&name).then(|| site.read_small(&path::join(&folder, &name))).flatten()
            {
                for (name, value) in entries(&text) {
                    let in_url = formats::url_passwords(value).filter_map(|found| value.get(found.range));
                    let values =
                        in_url.chain(is_secret_name(name).then_some(value)).filter(|value| is_secret_value(value));
                    secrets.extend(values.map(|value| Secret { name: name.to_owned(), value: value.to_owned() }));
                }
            }
        }
    }
    secrets
}

pub fn find(text: &str, secrets: &[Secret]) -> Vec<Finding> {
    let mut found = Vec::new();
    for Secret { name, value } in secrets {
        // A value that could be a word of ordinary text is masked only beside its name.
        let is_wordy = value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_labelled = |at: &usize| {
            text.get(..*at)
                .is_some_and(|before| before.trim_end_matches([' ', '=', ':', '"', '\'']).ends_with(name.as_str()))
        };
        let places = memmem::find_iter(text.as_bytes(), value).filter(|at| !is_wordy || is_labelled(at));
        found.extend(places.map(|at| Finding { range: at..at + value.len(), kind: "env-value" }));
    }
    found
}

/// The values in `NAME=value`, `--password value` and `Bearer value`, where the name looks secret.
pub fn labelled_values(text: &str) -> Vec<Finding> {
    let is_name = |next: char| next.is_ascii_alphanumeric() || next == '_' || next == '-';
    let values = text.match_indices(['=', ' ']).filter_map(|(at, mark)| {
        let (before, after) = (text.get(..at)?, text.get(at + 1..)?);
        let name = before.rsplit(|next| !is_name(next)).next()?;
        let header = before
            .strip_suffix(':')
            .and_then(|before| before.rsplit(|next| !is_name(next)).next())
            .filter(|name| name.contains('-'));
        let labelled = matches!(name, "Bearer" | "Basic")
            || header.is_some_and(is_secret_name)
            || ((mark == "=" || name.starts_with("--")) && is_secret_name(name));
        let rest = after.strip_prefix(['"', '\'']).unwrap_or(after);
        let value =
            labelled.then(|| rest.split(|next: char| next.is_whitespace() || "\"'&;".contains(next)).next())??;
        let start = text.len() - rest.len();
        (value.len() >= 6 && !value.starts_with(['-', '$']) && !is_placeholder(value))
            .then_some(Finding { range: start..start + value.len(), kind: "password" })
    });
    values.collect()
}

/// Whether output may quote a `.env` file from somewhere in the project, which makes a search for them worth its cost.
pub fn is_quoted_in(text: &str) -> bool {
    let assigns_secret = |at: usize| {
        let name = text.get(..at).and_then(|before| {
            before.rsplit(|next: char| !next.is_ascii_uppercase() && !next.is_ascii_digit() && next != '_').next()
        });
        name.is_some_and(|name| name.len() > 2 && is_secret_name(name))
    };
    memchr::memchr_iter(b'=', text.as_bytes()).any(assigns_secret)
}
