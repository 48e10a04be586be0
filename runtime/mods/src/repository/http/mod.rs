//! Fetching files from a static web server.

mod address;
mod agent;
mod failure;

use std::cell::OnceCell;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use ureq::RequestBuilder;
use ureq::http::HeaderValue;
use ureq::http::header::AUTHORIZATION;
use ureq::typestate::WithoutBody;

use self::address::Address;
use self::agent::{Route, SILENCE_MAX};
use self::failure::{Failure, Remedy};
use crate::{CANCEL_POLL_INTERVAL, CancelToken, LoadOptions, Problem, ProblemKind, command_hint};

const ATTEMPTS: u32 = 4;
/// The wait before the second attempt. It doubles for each further one.
const RETRY_DELAY: Duration = Duration::from_millis(200);
/// A download fails if the server sends less than this on average.
const BYTES_PER_SECOND_MIN: u64 = 8 << 10;

pub(super) struct Server {
    address: Address,
    /// Made for the first download, since a pack whose mods are cached needs none.
    route: OnceCell<Result<Route, Problem>>,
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

/// What the downloading thread sends: the next bytes, which are none at the end of the file.
type Piece = Result<Vec<u8>, Failure>;

impl Server {
    pub fn new(address: &str) -> Result<Self, Problem> {
        Ok(Self { address: Address::parse(address)?, route: OnceCell::new() })
    }

    /// The address of `file` for messages, without any password or query.
    pub fn label(&self, file: &str) -> PathBuf {
        format!("{}/{file}", self.address.base).into()
    }

    pub fn fetch(&self, request: &Request<'_>, options: &LoadOptions) -> Result<Vec<u8>, Problem> {
        let label = self.label(request.file);
        let route = self.route.get_or_init(|| Route::new(&self.address, options));
        let route = route.as_ref().map_err(|problem| problem.clone().in_file(&label))?;
        let authorization = self.address.authorization(options).map_err(|problem| problem.in_file(&label))?;
        let mut attempt = 1;
        loop {
            let call = self.call(route, request, authorization.as_ref());
            let Failure { cause, remedy, retry_after } =
                match Self::fetch_once(call, request, &options.cancel) {
                    Ok(bytes) => return Ok(bytes),
                    Err(failure) => failure,
                };
            options.cancel.check()?;
            let Some(wait) = retry_after.filter(|_| attempt < ATTEMPTS) else {
                let problem =
                    Problem::of_kind(ProblemKind::Network, format!("cannot download this file: {cause}"));
                return Err(problem.in_file(label).with_fix(self.fix(
                    &remedy,
                    route,
                    authorization.is_some(),
                )));
            };
            let wait = wait.max(RETRY_DELAY * (1 << (attempt - 1)));
            let when = if wait.as_secs() > 0 { format!(" in {} s", wait.as_secs()) } else { String::new() };
            options.warn(&format!("{}: {cause}; trying again{when}", label.display()));
            options.cancel.sleep(wait)?;
            attempt += 1;
        }
    }

    fn fix(&self, remedy: &Remedy, route: &Route, has_credentials: bool) -> String {
        let variable = self.address.token_variable();
        match (remedy, route.proxy_variable) {
            (Remedy::Connection, None) => "check the address and the network".into(),
            (Remedy::Connection, Some(proxy)) => {
                format!("check the proxy in {proxy}, and its password; or list this host in NO_PROXY")
            }
            (Remedy::Credentials, _) if has_credentials => {
                format!(
                    "it did not accept the password in the address, or the token in {variable}; ask its owner for a valid one"
                )
            }
            (Remedy::Credentials, _) if !self.address.is_private() => {
                "use an address with https://, because no token is sent over plain HTTP".into()
            }
            (Remedy::Credentials, _) => {
                format!("ask its owner for a token, and put that in the variable {variable}")
            }
            (Remedy::Index, _) => {
                command_hint("check the address, or tell the repository's owner", |command| {
                    format!(
                        "check the address, and that `{command} repo index` was run after the repository last changed"
                    )
                })
            }
            (Remedy::Other(fix), _) => (*fix).into(),
        }
    }

    fn call(
        &self,
        route: &Route,
        request: &Request<'_>,
        authorization: Option<&HeaderValue>,
    ) -> RequestBuilder<WithoutBody> {
        let time_max = SILENCE_MAX + Duration::from_secs(request.bytes_max / BYTES_PER_SECOND_MIN);
        let mut call = route.agent.get(self.address.of_file(request.file));
        if let Some(authorization) = authorization {
            call = call.header(AUTHORIZATION, authorization);
        }
        call.config().timeout_recv_body(Some(time_max)).build()
    }

    /// A blocked read cannot be interrupted, so another thread reads, and this one can stop waiting for it.
    /// That thread writes no file, and ends when its read returns or times out.
    fn fetch_once(
        call: RequestBuilder<WithoutBody>,
        request: &Request<'_>,
        cancel: &CancelToken,
    ) -> Result<Vec<u8>, Failure> {
        let (sender, receiver) = sync_channel(4);
        let download = move || {
            if let Err(failure) = send_pieces(call, &sender) {
                _ = sender.send(Err(failure));
            }
        };
        std::thread::Builder::new().name("modstep download".into()).spawn(download).map_err(|error| {
            Failure::transient(format!("no thread can be started: {error}"), Remedy::Other("try again"))
        })?;

        let mut bytes = Vec::new();
        while !cancel.is_cancelled() {
            let piece = match receiver.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(piece) => piece?,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::permanent("the download crashed", Remedy::Other("try again")));
                }
            };
            if piece.is_empty() {
                (request.check)(&bytes).map_err(|cause| Failure::transient(cause, Remedy::Index))?;
                return Ok(bytes);
            }
            bytes.extend(piece);
            if bytes.len() as u64 > request.bytes_max {
                let cause = format!("the server sent more than the {} bytes expected", request.bytes_max);
                return Err(Failure::permanent(cause, Remedy::Index));
            }
            (request.progress)(bytes.len() as u64);
        }
        Err(Failure::permanent("it was cancelled", Remedy::Other("try again")))
    }
}

/// Makes the request, and sends its answer piece by piece until that ends or nobody receives any more.
fn send_pieces(call: RequestBuilder<WithoutBody>, sender: &SyncSender<Piece>) -> Result<(), Failure> {
    let response = call.call().map_err(Failure::of_error)?;
    if !response.status().is_success() {
        return Err(Failure::of_status(&response));
    }
    let mut body = response.into_body().into_reader();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = match body.read(&mut buffer) {
            Ok(length) => length,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => {
                return Err(Failure::transient(
                    format!("the download was cut short ({error})"),
                    Remedy::Connection,
                ));
            }
        };
        let is_received = sender.send(Ok(buffer[..length].to_vec())).is_ok();
        if length == 0 || !is_received {
            return Ok(());
        }
    }
}
