//! The secret-looking values in a project's `.env` files.

use std::collections::VecDeque;

use memchr::memmem;
use percent_encoding::percent_decode_str;

use super::{Finding, formats, is_common, is_placeholder};
use crate::host::{FileKind, Site, is_build_output};
use crate::path;

/// A shorter value would be masked by chance in other text.
const SHORTEST: usize = 8;
/// A quote that is not closed within this many bytes is part of the value.
const LONGEST: usize = 16 << 10;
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
    // A generated value may start like a path or a placeholder by chance.
    let kinds = [char::is_ascii_uppercase, char::is_ascii_lowercase, char::is_ascii_digit];
    let is_mixed = kinds.iter().all(|kind| value.chars().any(|next| kind(&next)));
    let is_generated = is_mixed && !value.contains(['.', ' ']) && !value.ends_with(['>', '}', ']']);
    let core = if is_generated { value.trim_start_matches(['/', '~', '<', '{', '[']) } else { value };
    value.len() >= SHORTEST
        && !is_common(core)
        && !is_placeholder(core)
        && !core.starts_with(['/', '~'])
        && !core.starts_with("./")
}

fn is_env_file(name: &str) -> bool {
    let is_template = ["example", "sample", "template", "dist", "defaults", "schema", "tpl"]
        .iter()
        .any(|word| name.split(['.', '-', '_']).any(|part| part == *word));
    (name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars") || name == ".flaskenv")
        && !is_template
}

/// Each name with its value as written. A quoted value may run over several lines.
fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
    starts.filter_map(|start| {
        let rest = text.get(start..)?;
        let (before, on_line) = rest.lines().next()?.split_once('=')?;
        let name = before.trim_start_matches([' ', '\t', '#']).trim_start_matches("export ").trim();
        let value = rest.get(before.len() + 1..)?.trim_start_matches([' ', '\t']);
        let bare = || on_line.split(" #").next().unwrap_or(on_line).trim();
        Some((name, quoted(value).unwrap_or_else(bare)))
    })
}

/// What stands between the quote that a text starts with and the next one that ends a line, a comment aside.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let inside = text.get(1..)?;
    let closes = |at: &usize| {
        let after = inside.get(at + 1..).unwrap_or_default().trim_start_matches([' ', '\t', ';']);
        after.is_empty() || after.starts_with(['\r', '\n', '#'])
    };
    inside.get(..inside.match_indices(quote).map(|(at, _)| at).take_while(|at| *at <= LONGEST).find(closes)?)
}

/// The secrets in one entry, both as the file has them and as a program gets them.
fn spellings(name: &str, value: &str) -> Vec<String> {
    let mut found = Vec::new();
    for password in formats::url_passwords(value).filter_map(|found| value.get(found.range)) {
        found.extend([password.to_owned(), percent_decode_str(password).decode_utf8_lossy().into_owned()]);
    }
    if is_secret_name(name) {
        for text in [
            value.to_owned(),
            value.replace("\\n", "\n").replace("\\\"", "\"").replace("\\$", "$").replace("\\\\", "\\"),
        ] {
            // A search shows single lines. Those with spaces are a key's armour or a document's structure.
            let is_secret_line = |line: &&str| !text.contains('\n') || !line.contains(' ');
            found.extend(text.lines().map(str::trim).filter(is_secret_line).map(str::to_owned));
        }
    }
    found.dedup();
    found.retain(|value| is_secret_value(value));
    found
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
                    secrets.extend(
                        spellings(name, value).into_iter().map(|value| Secret { name: name.to_owned(), value }),
                    );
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
