//! Fetching files from a static web server.

use std::fmt::Write;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use ureq::http::Uri;
use ureq::{Agent, Error};

use crate::{LoadOptions, Problem, ProblemKind};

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
            let Failure { cause, is_transient } = match self.fetch_once(request) {
                Ok(bytes) => return Ok(bytes),
                Err(failure) => failure,
            };
            let label = self.label(request.file);
            if !is_transient || attempt == ATTEMPTS {
                let problem = Problem::of_kind(ProblemKind::Network, format!("cannot download this file: {cause}"))
 .in_file(label).with_fix("check the address and the network, or tell the repository's owner")
 .with_command_fix(|command| format!("check the address and the network, and that `{command} repo index` was run after the \
                             repository last changed"));
                return Err(problem);
            }
            options.warn(&format!("{}: {cause}; trying again", label.display()));
            std::thread::sleep(RETRY_DELAY * (1 << (attempt - 1)));
            attempt += 1;
        }
    }

    fn fetch_once(&self, request: &Request<'_>) -> Result<Vec<u8>, Failure> {
        let passing = |cause: String| Failure { cause, is_transient: true };
        let time_max = SILENCE_MAX + Duration::from_secs(request.bytes_max / BYTES_PER_SECOND_MIN);
        let call = self.agent.get(format!("{}/{}", self.address, percent_encode(request.file)));
        let response =
            call.config().timeout_recv_body(Some(time_max)).build().call().map_err(|error| match error {
                Error::StatusCode(status) => Failure {
                    cause: format!("the server answered with status {status}"),
                    is_transient: matches!(status, 408 | 429 | 500..),
                },
                Error::BadUri(_) | Error::Http(_) => {
                    Failure { cause: "the address is malformed".into(), is_transient: false }
                }
                error => passing(error.to_string()),
            })?;
        let mut body = response.into_body().into_reader();
        let mut bytes = Vec::new();
        loop {
            let piece = body.by_ref().take(64 << 10).read_to_end(&mut bytes);
            if piece.map_err(|error| passing(format!("the download was cut short ({error})")))? == 0 {
                return (request.check)(&bytes).map(|()| bytes).map_err(passing);
            } else if bytes.len() as u64 > request.bytes_max {
                let cause = format!("the server sent more than the {} bytes expected", request.bytes_max);
                return Err(Failure { cause, is_transient: false });
            }
            (request.progress)(bytes.len() as u64);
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
