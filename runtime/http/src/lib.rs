//! Internal to modstep: the small HTTP server of the inspector and the metrics.
//!
//! It answers one request on each connection, and bounds the size, the duration and the number of requests.
//! The small server crates bound none of those, so only the parsing comes from a library.

#![forbid(unsafe_code)]

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::Serialize;

const CONNECTIONS_MAX: usize = 32;
/// Browsers send the cookies of every other server on this host.
const HEAD_BYTES_MAX: usize = 32 << 10;
const HEADERS_MAX: usize = 64;
const BODY_BYTES_MAX: usize = 64 << 10;
/// The time for a whole request, and for its whole response, however slowly their bytes arrive.
const REQUEST_TIME: Duration = Duration::from_secs(5);
const RESPONSE_TIME: Duration = Duration::from_secs(20);
const LINGER: Duration = Duration::from_millis(500);

/// The page loads nothing from elsewhere, cannot turn text into markup, and no other page can embed it.
const PAGE_POLICY: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'\r\n";
/// A browser saves such a file instead of opening it. One that opens it anyway runs no script, and gives it no origin.
const UNTRUSTED_POLICY: &str = "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; \
    img-src data:; frame-ancestors 'none'; sandbox\r\n\
    Content-Disposition: attachment\r\n";
const COMMON_HEADERS: &str = "Cross-Origin-Opener-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Referrer-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Cache-Control: no-store\r\n\
    Connection: close\r\n";

pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Response {
    status: u16,
    content_type: &'static str,
    policy: &'static str,
    body: Vec<u8>,
}

/// A connection that gives up at a set time.
struct Timed<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

/// Answers each request on a thread of its own. Dropping it frees the port.
pub struct Server {
    address: SocketAddr,
    is_stopping: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    pub fn listen(
        address: SocketAddr,
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        let address = listener.local_addr()?;
        let is_stopping = Arc::new(AtomicBool::new(false));
        let should_stop = is_stopping.clone();
        let acceptor = thread::Builder::new()
            .name("http".into())
            .spawn(move || accept(&listener, &should_stop, answer))?;
        Ok(Self { address, is_stopping, acceptor: Some(acceptor) })
    }

    /// Where it listens, with the port that the system chose.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopping.store(true, SeqCst);
        // Only a connection wakes the thread. If none can be made, the thread ends at the next one.
        if TcpStream::connect_timeout(&reachable(self.address), LINGER).is_ok()
            && let Some(acceptor) = self.acceptor.take()
        {
            _ = acceptor.join();
        }
    }
}

/// The address at which this computer reaches a socket that listens on `address`.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

fn accept(
    listener: &TcpListener,
    should_stop: &AtomicBool,
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) {
    // Each connection holds one reference, so the number of references is the number of connections.
    let answer = Arc::new(answer);
    for stream in listener.incoming() {
        if should_stop.load(SeqCst) {
            return;
        }
        match stream {
            Ok(stream) if Arc::strong_count(&answer) <= CONNECTIONS_MAX => {
                let answer = answer.clone();
                _ = thread::Builder::new().spawn(move || handle_connection(&stream, &*answer));
            }
            Ok(_) => {}
            // Most likely the process is out of file descriptors, and will have some again.
            Err(_) => thread::sleep(LINGER),
        }
    }
}

fn handle_connection(stream: &TcpStream, answer: &impl Fn(&Request) -> Response) -> io::Result<()> {
    let mut request = read_request(&mut Timed::new(stream, REQUEST_TIME))?;
    // HEAD gets the head of the answer to GET, and no body.
    let mut wants_body = true;
    if let Ok(request) = &mut request
        && request.method == "HEAD"
    {
        request.method = "GET".into();
        wants_body = false;
    }
    let Response { status, content_type, policy, body } =
        request.map_or_else(|refusal| refusal, |request| answer(&request));
    let phrase = if status == 200 { "OK" } else { "Refused" };
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} {phrase}\r\nContent-Type: {content_type}\r\nContent-Length: {length}\r\n{policy}{COMMON_HEADERS}\r\n"
    );
    stream.set_nodelay(true)?;
    let mut sink = Timed::new(stream, RESPONSE_TIME);
    sink.write_all(head.as_bytes())?;
    if wants_body {
        sink.write_all(&body)?;
    }
    // Closing with bytes unread would reset the connection, and could take the answer with it.
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut Timed::new(stream, LINGER).take(4 * BODY_BYTES_MAX as u64), &mut io::sink()).map(drop)
}

fn read_request(source: &mut impl Read) -> io::Result<Result<Request, Response>> {
    let mut bytes = vec![0; HEAD_BYTES_MAX];
    let mut filled = 0;
    let mut request = loop {
        match source.read(&mut bytes[filled..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
        match Request::parse(&bytes[..filled]) {
            Ok(Some(request)) => break request,
            Ok(None) if filled < HEAD_BYTES_MAX => {}
            Ok(None) | Err(httparse::Error::TooManyHeaders) => {
                return Ok(Err(Response::refusal(431, "the request's head is too large")));
            }
            Err(error) => return Ok(Err(Response::refusal(400, &format!("this is not HTTP: {error}")))),
        }
    };
    let length = request.header("content-length").map_or(Some(0), |length| length.parse::<usize>().ok());
    let Some(length) = length.filter(|_| request.header("transfer-encoding").is_none()) else {
        return Ok(Err(Response::refusal(411, "give the body's length")));
    };
    if length > BODY_BYTES_MAX {
        return Ok(Err(Response::refusal(413, &format!("a body has at most {BODY_BYTES_MAX} bytes"))));
    }
    let arrived = request.body.len().min(length);
    request.body.resize(length, 0);
    source.read_exact(&mut request.body[arrived..])?;
    Ok(Ok(request))
}

impl Request {
    /// Gives `None` until the head is complete. The body is whatever follows it.
    fn parse(bytes: &[u8]) -> Result<Option<Self>, httparse::Error> {
        let mut headers = [httparse::EMPTY_HEADER; HEADERS_MAX];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(length) = head.parse(bytes)? else { return Ok(None) };
        let headers = head.headers.iter();
        Ok(Some(Self {
            method: head.method.unwrap_or_default().to_owned(),
            path: head.path.unwrap_or_default().to_owned(),
            headers: headers
                .map(|header| (header.name.to_owned(), String::from_utf8_lossy(header.value).into()))
                .collect(),
            body: bytes[length..].to_vec(),
        }))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }
}

impl Response {
    pub fn new(status: u16, content_type: &'static str, body: Vec<u8>) -> Self {
        Self { status, content_type, policy: PAGE_POLICY, body }
    }

    /// A file from a mod, which a page may show as an image and nothing else.
    pub fn untrusted(content_type: &'static str, body: Vec<u8>) -> Self {
        Self { status: 200, content_type, policy: UNTRUSTED_POLICY, body }
    }

    pub fn json(content: &impl Serialize) -> Self {
        match serde_json::to_vec(content) {
            Ok(body) => Self::new(200, "application/json", body),
            Err(error) => Self::refusal(500, &error.to_string()),
        }
    }

    pub fn refusal(status: u16, reason: &str) -> Self {
        Self::new(status, "text/plain; charset=utf-8", reason.into())
    }
}

impl<'a> Timed<'a> {
    fn new(stream: &'a TcpStream, time: Duration) -> Self {
        Self { stream, deadline: Instant::now() + time }
    }

    fn time_left(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(Some(left)) }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.time_left()?)?;
        self.stream.read(bytes)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(self.time_left()?)?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_gets_the_head_of_get_and_no_body() {
        let server = Server::listen((Ipv4Addr::LOCALHOST, 0).into(), |request| {
            match (&*request.method, &*request.path) {
                ("GET", "/metrics") => Response::new(200, "text/plain", "steps 7".into()),
                _ => Response::refusal(404, "there is no such page"),
            }
        });
        let server = server.unwrap();
        let ask = |line: &str| {
            let mut stream = TcpStream::connect(server.address()).unwrap();
            write!(stream, "{line} HTTP/1.1\r\n\r\n").unwrap();
            io::read_to_string(stream).unwrap()
        };
        assert!(ask("HEAD /metrics").starts_with("HTTP/1.1 200"));
        assert_eq!(ask("HEAD /metrics") + "steps 7", ask("GET /metrics"));
        assert_eq!(ask("HEAD /other") + "there is no such page", ask("GET /other"));
    }
}
