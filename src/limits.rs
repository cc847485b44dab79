//! Every limit on size, depth and time. `docs/limits.md` lists them for users.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// Time for one answer, not counting the programs that `run` rules start.
pub const DEADLINE: Duration = Duration::from_secs(5);
/// Time for one question to git.
pub const GIT_TIME: Duration = Duration::from_millis(1500);
/// Bytes in an event. A PostToolUse event holds a written file twice.
pub const EVENT_BYTES: usize = 128 * MIB;
/// Bytes in a policy, settings or `.env` file.
pub const FILE_BYTES: usize = 8 * MIB;
/// Bytes in a shell command.
pub const COMMAND_BYTES: usize = 2 * MIB;
/// Brackets, quotes and compound commands inside one another.
pub const NESTING: usize = 64;
/// The same while following a command, where wrappers, functions and `eval` add levels.
pub const FOLLOW_DEPTH: usize = 100;
/// Commands followed in one call, counting each turn of a loop and each branch.
pub const COMMANDS: usize = 100_000;
/// Words that one call may expand to.
pub const WORDS: usize = 500_000;
/// Bytes that one call may expand to.
pub const EXPANDED_BYTES: usize = 64 * MIB;
/// Directories that a command might be running in.
pub const DIRECTORIES: usize = 256;
/// Directory entries read for one call's globs, or to see what is inside one folder.
pub const ENTRIES: usize = 200_000;
/// Symbolic links followed in one path, as on Linux.
pub const LINKS: usize = 40;
/// Folders whose `.env` files are read for one call.
pub const ENV_FOLDERS: usize = 2_000;
/// `.env` files read in one folder.
pub const ENV_FILES: usize = 64;
/// Words of a command that are tried as the names of folders that it works in.
pub const WORDS_FOR_FOLDERS: usize = 256;
/// Bytes at the start of the client's output file that are masked on disk.
pub const MASKED_FILE_BYTES: usize = 16 * MIB;
/// Characters of context that the client passes on whole.
pub const CONTEXT_CHARS: usize = 10_000;
/// Bytes in one backup.
pub const BACKUP_BYTES: u64 = 100 * MIB as u64;
/// Files in one backup.
pub const BACKUP_FILES: usize = 5_000;
/// Time for making one backup.
pub const BACKUP_TIME: Duration = Duration::from_secs(2);
/// Bytes in all backups together; the oldest go first.
pub const BACKUPS_BYTES: u64 = 1024 * MIB as u64;
/// Age at which a backup is removed.
pub const BACKUP_AGE: Duration = Duration::from_secs(14 * 24 * 60 * 60);
/// Bytes in the log before it is rotated. One older file is kept.
pub const LOG_BYTES: u64 = 4 * MIB as u64;
