//! Contents, each kept once under its hash.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::state::{self, Sharing};

/// A file up to this size is read in one piece.
const IN_MEMORY: u64 = 1 << 20;

/// A BLAKE3 hash. In JSON it is hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// The digest of at most the first `bytes` of a file.
    pub fn of_file(path: &Path, bytes: u64) -> io::Result<Self> {
        Self::of_reader(File::open(path)?.take(bytes))
    }

    fn of_reader(reader: impl Read) -> io::Result<Self> {
        Ok(Self(blake3::Hasher::new().update_reader(reader)?.finalize().into()))
    }

    pub fn parse(hex: &str) -> Option<Self> {
        blake3::Hash::from_hex(hex).ok().map(|hash| Self(hash.into()))
    }

    pub fn hex(self) -> String {
        blake3::Hash::from(self.0).to_hex().to_string()
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { self.hex().serialize(serializer) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer).map(Self);
        }
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("not a hash"))
    }
}

pub struct Store {
    folder: PathBuf,
    written: Cell<u64>,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, written: Cell::new(0) }
    }

    /// Whoever adds or refers to contents holds this lock shared. Pruning holds it alone.
    pub fn lock(&self, sharing: Sharing) -> io::Result<File> {
        state::lock(&self.folder, "store", sharing)
    }

    /// The folder with the contents.
    pub fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub fn path(&self, digest: Digest) -> PathBuf {
        self.files().join(digest.hex())
    }

    /// How many bytes this process has added.
    pub fn written(&self) -> u64 {
        self.written.get()
    }

    /// The size counts too, since a crash can leave a file short.
    fn has(&self, digest: Digest, bytes: u64) -> bool {
        self.path(digest).metadata().is_ok_and(|stored| stored.len() == bytes)
    }

    pub fn add(&self, bytes: &[u8]) -> io::Result<Digest> {
        let digest = Digest::of(bytes);
        if !self.has(digest, bytes.len() as u64) {
            state::write_private(&self.path(digest), bytes)?;
            self.written.set(self.written.get() + bytes.len() as u64);
        }
        Ok(digest)
    }

    /// Adds the first `bytes` of a file. Returns the digest and size of what was read, which may have changed meanwhile.
    pub fn add_file(&self, path: &Path, bytes: u64) -> io::Result<(Digest, u64)> {
        let mut file = File::open(path)?;
        if bytes <= IN_MEMORY {
            let mut content = Vec::with_capacity(bytes as usize);
            file.take(bytes).read_to_end(&mut content)?;
            return Ok((self.add(&content)?, content.len() as u64));
        }
        let mut draft = state::private_draft(&self.files())?;
        let copied = io::copy(&mut (&mut file).take(bytes), draft.as_file_mut())?;
        draft.flush()?;
        draft.rewind()?;
        let digest = Digest::of_reader(draft.as_file())?;
        if !self.has(digest, copied) {
            draft.persist(self.path(digest))?;
            self.written.set(self.written.get() + copied);
        }
        Ok((digest, copied))
    }

    /// The contents, if they are there and match their hash.
    pub fn read(&self, digest: Digest) -> Option<Vec<u8>> {
        fs::read(self.path(digest)).ok().filter(|bytes| Digest::of(bytes) == digest)
    }

    pub fn is_intact(&self, digest: Digest) -> bool {
        Digest::of_file(&self.path(digest), u64::MAX).is_ok_and(|stored| stored == digest)
    }
}
