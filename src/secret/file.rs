//! Masking a file of output in place.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{Finding, mask_bytes};
use crate::limits;

/// Masks what `find` finds in the first [`limits::MASKED_FILE_BYTES`] of a file that is open for reading and writing,
/// and keeps every other byte. Returns whether there was anything to mask.
///
/// The file stays the same file, since a job in the background may still be appending to it.
pub fn mask(mut file: &File, find: impl FnOnce(&str) -> io::Result<Vec<Finding>>) -> io::Result<bool> {
    let mut bytes = Vec::new();
    file.take(limits::MASKED_FILE_BYTES as u64).read_to_end(&mut bytes)?;
    let found = find(&with_same_offsets(&bytes))?;
    if found.is_empty() {
        return Ok(false);
    }
    let mut masked = mask_bytes(&bytes, found);
    let mut length = bytes.len() + file.read_to_end(&mut masked)?;
    // Room is made first, so that a full disk leaves the output whole, and the next line of a job lands after it.
    let growth = masked.len().saturating_sub(length);
    if let Err(error) = file.write_all(&vec![b'\n'; growth]) {
        file.set_len(length as u64)?;
        return Err(error);
    }
    length += growth;
    file.seek(SeekFrom::Start(0))?;
    file.write_all(&masked)?;
    if masked.len() < length {
        let mut appended = Vec::new();
        file.seek(SeekFrom::Start(length as u64))?;
        file.read_to_end(&mut appended)?;
        file.set_len((masked.len() + appended.len()) as u64)?;
        file.seek(SeekFrom::Start(masked.len() as u64))?;
        file.write_all(&appended)?;
    }
    Ok(true)
}

/// The bytes as text, with a question mark for each that is not UTF-8.
fn with_same_offsets(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}
