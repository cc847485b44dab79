//! What Windows needs so that child processes behave as they do on Unix.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::Child;

use filedescriptor::{FileDescriptor, StdioDescriptor};
use win32job::{ExtendedLimitInfo, Job};

/// Keeps this process's stdout and stderr from the programs that it starts. Call it before anything else is opened.
///
/// Windows gives a child every inheritable handle, whatever its own streams are. One that outlived the hook would hold
/// the pipes open, and the agent would wait for it. So each handle is swapped for a copy that is not inheritable.
pub fn keep_streams_from_children() {
    // The two may be one handle, so both are copied before either is closed.
    let originals = [
        FileDescriptor::redirect_stdio(&io::stdout(), StdioDescriptor::Stdout),
        FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stderr),
    ];
    drop(originals);
}

/// A child and all that it starts from now on, as in a Unix process group. Dropping it leaves them running.
pub struct Group(Job);

impl Group {
    /// `None` if the child has already ended, or the system refuses.
    pub fn of(child: &Child) -> Option<Self> {
        let job = Job::create().ok()?;
        job.assign_process(child.as_raw_handle() as isize).ok()?;
        Some(Self(job))
    }

    /// Ends every process in it.
    pub fn end(self) {
        let _ = self.0.set_extended_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close());
    }
}
