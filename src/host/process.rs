//! Running a program for a bounded time, with bounded output.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal};

/// Bytes kept from each output stream; past twice this, the oldest go.
const KEPT: usize = 16 << 20;
/// How long to wait for output after the program has exited, since a background child may hold the pipe for ever.
const LINGER: Duration = Duration::from_millis(200);

pub struct Ended<Output = String> {
    /// `None` after a signal or a timeout.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: Output,
    pub stderr: Output,
    /// No output was dropped.
    pub whole: bool,
}

#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    cut: bool,
}

/// Runs `command` in a process group of its own, and ends the whole group if `time` runs out.
pub fn run(command: Command, input: Vec<u8>, time: Duration) -> io::Result<Ended> {
    let Ended { code, timed_out, stdout, stderr, whole } = run_for_bytes(command, input, time)?;
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Ended { code, timed_out, stdout, stderr, whole })
}

/// The same, with the output as it came.
pub fn run_for_bytes(mut command: Command, input: Vec<u8>, time: Duration) -> io::Result<Ended<Vec<u8>>> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    #[cfg(windows)]
    let group = super::windows::Group::of(&child);
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        thread::spawn(move || stdin.write_all(&input));
    }
    // Nothing is ever sent: the channel closes when both streams have ended.
    let (open, streams) = mpsc::channel::<()>();
    let (stdout, stderr) = (capture(child.stdout.take(), open.clone()), capture(child.stderr.take(), open));

    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break Some(status);
        }
        if start.elapsed() >= time {
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(Pid::from_child(&child), Signal::KILL);
            #[cfg(windows)]
            if let Some(group) = group {
                group.end();
            }
            let _ = child.kill();
            let _ = child.wait();
            break None;
        }
        let pause = (start.elapsed() / 10).clamp(Duration::from_micros(100), Duration::from_millis(20));
        thread::sleep(pause);
    };
    let closed = streams.recv_timeout(LINGER) == Err(mpsc::RecvTimeoutError::Disconnected);
    let take =
        |stream: Arc<Mutex<Captured>>| std::mem::take(&mut *stream.lock().unwrap_or_else(PoisonError::into_inner));
    let (stdout, stderr) = (take(stdout), take(stderr));
    Ok(Ended {
        code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        whole: closed && !stdout.cut,
        stdout: stdout.bytes,
        stderr: stderr.bytes,
    })
}

/// hookguard itself, set to outlive this process and to hold none of its streams.
pub fn detached_self() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const NO_WINDOW_AND_NEW_GROUP: u32 = 0x0800_0200;
        std::os::windows::process::CommandExt::creation_flags(&mut command, NO_WINDOW_AND_NEW_GROUP);
    }
    Ok(command)
}

fn capture(stream: Option<impl Read + Send + 'static>, open: mpsc::Sender<()>) -> Arc<Mutex<Captured>> {
    let captured = Arc::new(Mutex::new(Captured::default()));
    let shared = Arc::clone(&captured);
    if let Some(mut stream) = stream {
        thread::spawn(move || {
            let mut chunk = [0; 16 << 10];
            while let Ok(length @ 1..) = stream.read(&mut chunk) {
                let mut captured = shared.lock().unwrap_or_else(PoisonError::into_inner);
                captured.bytes.extend(chunk.iter().take(length));
                if captured.bytes.len() > 2 * KEPT {
                    captured.bytes.drain(..KEPT);
                    captured.cut = true;
                }
            }
            drop(open);
        });
    }
    captured
}
