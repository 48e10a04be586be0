//! A static web server on loopback, which can fall silent in the middle of a file.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::process::PATIENCE;

/// What the server does when it is asked for a `.mod` file. It always serves the index.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Serve,
    /// It sends half of the file, and keeps the connection open.
    StopHalfWay,
    /// It sends nothing at all, and keeps the connection open.
    StaySilent,
    /// It answers with a status that invites another attempt.
    Unavailable,
    ShutDown,
}

/// Serves a folder until it is dropped.
pub struct WebServer {
    address: SocketAddr,
    mode: Arc<Mutex<Mode>>,
    thread: Option<JoinHandle<()>>,
}

impl WebServer {
    /// `on_request` is told the name of each file before that is sent.
    pub fn start(folder: PathBuf, on_request: impl Fn(&str) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mode = Arc::new(Mutex::new(Mode::Serve));
        let shared_mode = mode.clone();
        let thread = std::thread::spawn(move || {
            let mut connections = Vec::new();
            for stream in listener.incoming().map(Result::unwrap) {
                let mode = *shared_mode.lock().unwrap();
                if mode == Mode::ShutDown {
                    return;
                }
                let file = read_request(&stream);
                on_request(&file);
                let mode = if file.ends_with(".mod") { mode } else { Mode::Serve };
                // The client may have gone already.
                _ = (&stream).write_all(&response(&folder.join(file), mode));
                connections.push(stream);
            }
        });
        Self { address, mode, thread: Some(thread) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn set_mode(&self, mode: Mode) {
        *self.mode.lock().unwrap() = mode;
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.set_mode(Mode::ShutDown);
        _ = TcpStream::connect(self.address);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn read_request(stream: &TcpStream) -> String {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    head[0].split(' ').nth(1).unwrap().trim_start_matches('/').to_owned()
}

fn response(file: &Path, mode: Mode) -> Vec<u8> {
    let (status, mut body) = match std::fs::read(file) {
        _ if mode == Mode::StaySilent => return Vec::new(),
        _ if mode == Mode::Unavailable => ("503 Service Unavailable", Vec::new()),
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
    if mode == Mode::StopHalfWay {
        body.truncate(body.len() / 2);
    }
    [head.into_bytes(), body].concat()
}
