//! Fetching files from a static web server.

use std::fmt::Write;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use ureq::http::Uri;
use ureq::typestate::WithoutBody;
use ureq::{Agent, Error, RequestBuilder};

use crate::{CANCEL_POLL_INTERVAL, CancelToken, LoadOptions, Problem, ProblemKind};

const ATTEMPTS: u32 = 4;
/// The wait before the second attempt. It doubles for each further one.
const RETRY_DELAY: Duration = Duration::from_millis(200);
const SILENCE_MAX: Duration = Duration::from_secs(20);
/// A download fails if the server sends less than this on average.
const BYTES_PER_SECOND_MIN: u64 = 8 << 10;

pub(super) struct Server {
    agent: Agent,
    /// Without a final slash.
    address: String,
}

/// One file to fetch.
pub(super) struct Request<'a> {
    pub file: &'a str,
    pub bytes_max: u64,
    /// Told how many bytes have arrived.
    pub progress: &'a dyn Fn(u64),
    /// Why a complete answer is not the file, if it is not.
    pub check: &'a dyn Fn(&[u8]) -> Result<(), String>,
}

struct Failure {
    cause: String,
    is_transient: bool,
}

impl Failure {
    /// Another attempt may succeed.
    fn transient(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), is_transient: true }
    }

    fn permanent(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), is_transient: false }
    }
}

/// What the downloading thread sends: the next bytes, which are none at the end of the file.
type Piece = Result<Vec<u8>, Failure>;

impl Server {
    pub fn new(address: &str) -> Self {
        let mut config = Agent::config_builder()
            .user_agent(concat!("modstep/", env!("CARGO_PKG_VERSION")))
            // An index that was asked for securely is never taken from a redirect to plain HTTP.
            .https_only(address.to_ascii_lowercase().starts_with("https:"))
            .timeout_resolve(Some(SILENCE_MAX))
            .timeout_connect(Some(SILENCE_MAX))
            .timeout_recv_response(Some(SILENCE_MAX))
            .timeout_per_read(Some(SILENCE_MAX));
        // Never use a proxy for loopback, because there that address means another computer.
        if address
            .parse::<Uri>()
            .is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")))
        {
            config = config.proxy(None);
        }
        Self { agent: config.build().new_agent(), address: address.trim_end_matches('/').to_owned() }
    }

    /// The address of `file` for messages, without any password.
    pub fn label(&self, file: &str) -> PathBuf {
        let (scheme, rest) = self.address.split_once("://").unwrap_or_default();
        let host_end = rest.find('/').unwrap_or(rest.len());
        let host_start = rest[..host_end].rfind('@').map_or(0, |at| at + 1);
        format!("{scheme}://{}/{file}", &rest[host_start..]).into()
    }

    pub fn fetch(&self, request: &Request<'_>, options: &LoadOptions) -> Result<Vec<u8>, Problem> {
        let mut attempt = 1;
        loop {
            let Failure { cause, is_transient } = match self.fetch_once(request, &options.cancel) {
                Ok(bytes) => return Ok(bytes),
                Err(failure) => failure,
            };
            options.cancel.check()?;
            let label = self.label(request.file);
            if !is_transient || attempt == ATTEMPTS {
                let problem = Problem::of_kind(ProblemKind::Network, format!("cannot download this file: {cause}"))
 .in_file(label).with_fix("check the address and the network, or tell the repository's owner")
 .with_command_fix(|command| format!("check the address and the network, and that `{command} repo index` was run after the \
                             repository last changed"));
                return Err(problem);
            }
            options.warn(&format!("{}: {cause}; trying again", label.display()));
            options.cancel.sleep(RETRY_DELAY * (1 << (attempt - 1)))?;
            attempt += 1;
        }
    }

    /// A blocked read cannot be interrupted, so another thread reads, and this one can stop waiting for it.
    /// That thread writes no file, and ends when its read returns or times out.
    fn fetch_once(&self, request: &Request<'_>, cancel: &CancelToken) -> Result<Vec<u8>, Failure> {
        let time_max = SILENCE_MAX + Duration::from_secs(request.bytes_max / BYTES_PER_SECOND_MIN);
        let call = self.agent.get(format!("{}/{}", self.address, percent_encode(request.file)));
        let call = call.config().timeout_recv_body(Some(time_max)).build();
        let (sender, receiver) = sync_channel(4);
        let download = move || {
            if let Err(failure) = send_pieces(call, &sender) {
                _ = sender.send(Err(failure));
            }
        };
        std::thread::Builder::new()
            .name("modstep download".into())
            .spawn(download)
            .map_err(|error| Failure::transient(format!("no thread can be started: {error}")))?;

        let mut bytes = Vec::new();
        while !cancel.is_cancelled() {
            let piece = match receiver.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(piece) => piece?,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::permanent("the download crashed"));
                }
            };
            if piece.is_empty() {
                (request.check)(&bytes).map_err(Failure::transient)?;
                return Ok(bytes);
            }
            bytes.extend(piece);
            if bytes.len() as u64 > request.bytes_max {
                let cause = format!("the server sent more than the {} bytes expected", request.bytes_max);
                return Err(Failure::permanent(cause));
            }
            (request.progress)(bytes.len() as u64);
        }
        Err(Failure::permanent("it was cancelled"))
    }
}

/// Makes the request, and sends its answer piece by piece until that ends or nobody receives any more.
fn send_pieces(call: RequestBuilder<WithoutBody>, sender: &SyncSender<Piece>) -> Result<(), Failure> {
    let response = call.call().map_err(|error| match error {
        Error::StatusCode(status) => Failure {
            cause: format!("the server answered with status {status}"),
            is_transient: matches!(status, 408 | 429 | 500..),
        },
        Error::BadUri(_) | Error::Http(_) => Failure::permanent("the address is malformed"),
        error => Failure::transient(error.to_string()),
    })?;
    let mut body = response.into_body().into_reader();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = match body.read(&mut buffer) {
            Ok(length) => length,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(Failure::transient(format!("the download was cut short ({error})"))),
        };
        let is_received = sender.send(Ok(buffer[..length].to_vec())).is_ok();
        if length == 0 || !is_received {
            return Ok(());
        }
    }
}

fn percent_encode(path: &str) -> String {
    path.bytes().fold(String::new(), |mut encoded, byte| {
        let _ = match byte {
            b'-' | b'.' | b'_' | b'/' => encoded.write_char(byte.into()),
            _ if byte.is_ascii_alphanumeric() => encoded.write_char(byte.into()),
            _ => write!(encoded, "%{byte:02X}"),
        };
        encoded
    })
}
