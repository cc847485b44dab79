//! The log of decisions: one JSON object a line.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::host::Site;
use crate::limits;

const VERSION: u32 = 1;
const CURRENT: &str = "log.jsonl";
const OLDER: &str = "log.1.jsonl";

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    pub event: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tool: String,
    /// `none` if no rule decided.
    pub decision: String,
    pub rules: Vec<String>,
    pub project: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub session: String,
    /// The command, path or URL, with credentials masked. Never a prompt or a file's contents.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub call: String,
    /// The id of the backup that holds what the call changed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub backup: String,
    /// Why hookguard failed, if it did.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error: String,
}

impl Entry {
    /// An entry for an event that happens now, with no decision.
    pub fn new(event: &str, site: &Site) -> Self {
        Self {
            version: VERSION,
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            event: event.to_owned(),
            decision: "none".to_owned(),
            project: site.platform.native(&site.project).into_owned(),
            ..Self::default()
        }
    }
}

pub fn append(site: &Site, entry: &Entry) -> io::Result<()> {
    let folder = super::directory(site);
    let _lock = super::lock(&folder, "log", super::Sharing::Alone)?;
    let path = folder.join(CURRENT);
    match fs::metadata(&path) {
        // Opening or writing a FIFO could block until the deadline.
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("the log is not a regular file")),
        Ok(metadata) if metadata.len() >= limits::LOG_BYTES => fs::rename(&path, folder.join(OLDER))?,
        _ => {}
    }
    let mut file = super::private_file().read(true).append(true).open(path)?;
    // A line that a full disk cut short must not spoil the next one.
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last)?;
    }
    file.write_all(format!("{}{}\n", if last == *b"\n" { "" } else { "\n" }, serde_json::to_string(entry)?).as_bytes())
}

/// The entries, oldest first, and how many lines could not be read.
pub fn read(site: &Site) -> io::Result<(Vec<Entry>, usize)> {
    let (mut entries, mut broken) = (Vec::new(), 0);
    for name in [OLDER, CURRENT] {
        let file = match File::open(super::directory(site).join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            file => file?,
        };
        for line in BufReader::new(file).split(b'\n') {
            match serde_json::from_slice::<Entry>(&line?) {
                Ok(entry) if entry.version > 0 => entries.push(entry),
                _ => broken += 1,
            }
        }
    }
    Ok((entries, broken))
}
