//! The files in which the client keeps a command's output, and the trap that masks them when the command fails.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::host::{Site, System};
use crate::model::Request;
use crate::path;
use crate::secret::file::Opened;

const SCRIPT: &str = include_str!("mask-on-exit.sh");
/// Beside a background task's output: the folders that its command works in, one on each line.
const FOLDERS_ENDING: &str = ".folders";

/// Whether a program can tell on this system which file its output goes to.
pub const CAN_MASK_FAILURES: bool = cfg!(any(target_os = "linux", target_os = "macos"));

/// Has the client's shell run `hookguard mask-output` after each command of this session that fails.
pub fn install_trap(site: &Site) -> io::Result<()> {
    let Some(env_file) = site.host.variable("CLAUDE_ENV_FILE").filter(|file| !file.is_empty()) else { return Ok(()) };
    if !CAN_MASK_FAILURES {
        return Ok(());
    }
    let line = write_trap(site, Path::new(&env_file).parent().unwrap_or(Path::new(".")))?;
    // A session starts again whenever it is resumed or compacted.
    if !fs::read_to_string(&env_file).is_ok_and(|text| text.contains(&line)) {
        File::options().create(true).append(true).open(&env_file)?.write_all(format!("\n{line}\n").as_bytes())?;
    }
    Ok(())
}

/// Writes the trap's script into a folder, and returns the line that sources it.
pub fn write_trap(site: &Site, folder: &Path) -> io::Result<String> {
    let binary = site.host.binary().ok_or_else(|| io::Error::other("hookguard cannot find its own binary"))?;
    let policy = site.policy.iter().flat_map(|file| ["--policy", file]);
    let program = shell_words::join(std::iter::once(binary.as_str()).chain(policy));
    let project = shell_words::quote(&site.project);
    let text = format!("_hookguard_run() {{ CLAUDE_PROJECT_DIR={project} {program} \"$@\"; }}\n{SCRIPT}");
    let script = folder.join("hookguard-mask.sh");
    if fs::read_to_string(&script).ok().as_ref() != Some(&text) {
        crate::state::replace_file(&script, &text, false)?;
    }
    let script = shell_words::quote(&script.to_string_lossy()).into_owned();
    Ok(format!("if [ -r {script} ]; then . {script}; fi"))
}

/// The model's command, from the whole line that the client gave its shell.
pub fn command_in(line: &str) -> String {
    let words = line.find(" eval '").and_then(|at| shell_words::split(line.get(at..)?).ok()).unwrap_or_default();
    let command = words.iter().rposition(|word| word == "eval").and_then(|at| words.get(at + 1));
    command.map_or(line, String::as_str).to_owned()
}

/// Whether a path is one where the client collects a command's output: `claude-UID/PROJECT/SESSION/tasks/ID.output`.
fn is_task_output(file: &str) -> bool {
    let mut names = path::names(file).rev();
    names.next().is_some_and(|name| name.ends_with(".output"))
        && names.next() == Some("tasks")
        && names.any(|name| name.starts_with("claude"))
}

/// This process's standard output, if it is the client's own file.
#[cfg(unix)]
pub fn own_output() -> Option<Opened> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    #[cfg(target_os = "macos")]
    let file = std::path::PathBuf::from(rustix::fs::getpath(io::stdout()).ok()?.into_string().ok()?);
    #[cfg(not(target_os = "macos"))]
    let file = fs::read_link("/proc/self/fd/1").ok()?;
    let writer = File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
    let (named, open) = (fs::symlink_metadata(&file).ok()?, writer.metadata().ok()?);
    let is_same = named.is_file() && (named.dev(), named.ino()) == (open.dev(), open.ino());
    if !is_same || !is_task_output(&System::absolute(&file)) {
        return None;
    }
    Some(Opened { reader: File::open(file).ok()?, writer })
}

#[cfg(not(unix))]
pub fn own_output() -> Option<Opened> {
    None
}

/// A path that the client reports with a command's output. Another tool's output could name any file.
fn reported(request: &Request, field: &str, site: &Site) -> Option<String> {
    request.command()?;
    Some(site.absolute(&site.cwd, request.output()?.get(field)?.as_str()?))
}

/// The file that holds all of an output that was too large to send.
pub fn persisted(request: &Request, site: &Site) -> Option<Opened> {
    let file = reported(request, "persistedOutputPath", site)?;
    if path::parent(&file).map(path::name) != Some("tool-results") && !is_task_output(&file) {
        return None;
    }
    let file = System::native(&file);
    if !fs::symlink_metadata(&file).ok()?.is_file() {
        return None;
    }
    Some(Opened { reader: File::open(&file).ok()?, writer: File::options().write(true).open(&file).ok()? })
}

/// If the call has left a task running, notes the folders that it works in, for the calls that will read its output.
pub fn note_task(request: &Request, site: &Site, folders: impl FnOnce() -> Vec<String>) -> io::Result<()> {
    match reported(request, "backgroundOutputPath", site) {
        Some(file) if is_task_output(&file) => {
            crate::state::replace_file(&System::native(&(file + FOLDERS_ENDING)), &folders().join("\n"), false)
        }
        _ => Ok(()),
    }
}

/// The folders of the background tasks whose output a command or a path names.
pub fn folders_of_tasks(call: &str, site: &Site) -> Vec<String> {
    let words = call.split([' ', '"', '\'', ';', '\n', ')', '|']).filter(|word| word.ends_with(".output"));
    let files = words.map(|word| site.absolute(&site.cwd, word)).filter(|file| is_task_output(file));
    let notes = files.filter_map(|file| site.read_small(&(file + FOLDERS_ENDING)));
    notes.flat_map(|note| note.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}
