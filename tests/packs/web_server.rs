//! A web server and a proxy on loopback. The certificates in `tls/` are for these tests alone: they name
//! `mods.test` and 127.0.0.1, and the authority's key was thrown away.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::repository;

pub fn tls_file(name: &str) -> PathBuf {
    repository("tests/packs/tls").join(name)
}

/// Takes one connection at a time, until it is dropped.
pub struct Listener {
    pub address: SocketAddr,
    /// The head of each connection's request, which is empty if none arrived.
    heads: Arc<Mutex<Vec<String>>>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

/// Given a request's head and how many came before, it may answer with a status and headers of its own.
pub type Gate = Box<dyn Fn(&str, usize) -> Option<String> + Send>;

impl Listener {
    fn start(
        host: &str,
        handle: impl Fn(TcpStream, &Mutex<Vec<String>>) -> io::Result<()> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let address = listener.local_addr().unwrap();
        let heads = Arc::new(Mutex::new(Vec::new()));
        let is_stopping = Arc::new(AtomicBool::new(false));
        let log = heads.clone();
        let should_stop = is_stopping.clone();
        let thread = std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !should_stop.load(SeqCst)) {
                stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
                _ = handle(stream, &log);
            }
        });
        Self { address, heads, is_stopping, thread: Some(thread) }
    }

    /// Serves `folder` under any path, with TLS if it is given a certificate.
    pub fn files(host: &str, folder: PathBuf, certificate: Option<&str>, gate: Gate) -> Self {
        let config = certificate.map(|name| {
            let chain = vec![CertificateDer::from_pem_file(tls_file(name)).unwrap()];
            let key = PrivateKeyDer::from_pem_file(tls_file("server.key")).unwrap();
            let provider = rustls::crypto::aws_lc_rs::default_provider();
            let builder =
                ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
            Arc::new(builder.unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap())
        });
        Self::start(host, move |mut stream, log| {
            let mut secure;
            let stream: &mut dyn Stream = match &config {
                Some(config) => {
                    secure = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
                    &mut secure
                }
                None => &mut stream,
            };
            let (head, earlier) = read_head(stream, log)?;
            let path = head.split([' ', '?']).nth(1).unwrap_or_default();
            let file = std::fs::read(folder.join(path.rsplit('/').next().unwrap()));
            let (status, body) = match (gate(&head, earlier), file) {
                (Some(status), _) => (status, Vec::new()),
                (None, Ok(body)) => ("200 OK".into(), body),
                (None, Err(_)) => ("404 Not Found".into(), Vec::new()),
            };
            write!(
                stream,
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            )?;
            stream.write_all(&body)?;
            stream.flush()
        })
    }

    /// A proxy that leads every connection to `target`, for the user `ada` with the password `p@ss`.
    pub fn proxy(target: SocketAddr) -> Self {
        Self::start("127.0.0.1", move |mut client, log| {
            if !read_head(&mut client, log)?.0.contains("Basic YWRhOnBAc3M=") {
                return client.write_all(b"HTTP/1.1 407 Who are you\r\n\r\n");
            }
            let server = TcpStream::connect(target)?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            std::thread::scope(|scope| {
                scope.spawn(|| io::copy(&mut &client, &mut &server));
                _ = io::copy(&mut &server, &mut &client);
                client.shutdown(Shutdown::Both)
            })
        })
    }

    pub fn take_heads(&self) -> Vec<String> {
        std::mem::take(&mut self.heads.lock().unwrap())
    }
}

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

/// Reads and logs a request's head. Also returns how many were logged before it.
fn read_head(stream: &mut dyn Stream, log: &Mutex<Vec<String>>) -> io::Result<(String, usize)> {
    let mut log = log.lock().unwrap();
    let earlier = log.len();
    log.push(String::new());
    let mut reader = BufReader::new(stream);
    while reader.read_line(&mut log[earlier])? > 2 {}
    Ok((log[earlier].clone(), earlier))
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopping.store(true, SeqCst);
        _ = TcpStream::connect(self.address);
        self.thread.take().map(JoinHandle::join);
    }
}
