//! The command, running beside a test.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crate::support::{Ran, Scratch};

/// Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// It is killed when this is dropped, as by `kill -9`.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
    /// As far as it has been read.
    pub stderr: String,
}

impl Process {
    pub fn start(scratch: &Scratch, arguments: &str) -> Self {
        Self::of(scratch.command().args(arguments.split(' ')))
    }

    pub fn of(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, (sender, lines)) = (command.spawn().unwrap(), mpsc::channel());
        let stderr = BufReader::new(child.stderr.take().unwrap());
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, stderr: String::new() }
    }

    /// Waits for a line on stderr that has this text, and gives what follows it.
    #[track_caller]
    pub fn says(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(line) = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            self.stderr += &format!("{line}\n");
            if let Some((_, rest)) = line.split_once(text) {
                return rest.into();
            }
        }
        panic!("it has not said {text:?}:\n{}", self.stderr)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn types(&mut self, line: &str) {
        use std::io::Write;
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn finish(mut self, patience: Duration) -> Ran {
        use wait_timeout::ChildExt;
        let status = self.child.wait_timeout(patience).unwrap();
        _ = self.child.kill();
        let (mut stdout, rest) = (String::new(), self.lines.iter().map(|line| line + "\n"));
        self.stderr.extend(rest);
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        let status =
            status.and_then(|status| status.code()).unwrap_or_else(|| panic!("it hangs:\n{}", self.stderr));
        Ran { status, stdout, stderr: std::mem::take(&mut self.stderr) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Tries until something comes of it.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(started.elapsed() < PATIENCE, "it has not come to pass");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A free port for a server that stops and starts again. Any socket could take one that the system chose while the
/// server is away, so these are below the range that systems choose from, and no two tests get the same.
pub fn lasting_port() -> String {
    const PORTS: Range<u32> = 10_000..32_000;
    static GIVEN: AtomicU32 = AtomicU32::new(0);
    // Another run of the tests most likely begins far away.
    let first = std::process::id() % 100 * 220;
    eventually(|| {
        let port = PORTS.start + (first + GIVEN.fetch_add(1, Relaxed)) % PORTS.len() as u32;
        TcpListener::bind(("127.0.0.1", port as u16)).ok().map(|_| port.to_string())
    })
}
