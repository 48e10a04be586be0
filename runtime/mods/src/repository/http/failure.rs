//! Why a download failed, whether to try again, and what to do about it.

use std::time::{Duration, SystemTime};

use rustls::CertificateError;
use ureq::Error;
use ureq::http::Response;
use ureq::http::header::RETRY_AFTER;

/// A server that asks for a longer wait gets no further attempt.
const WAIT_MAX: Duration = Duration::from_secs(60);

pub(super) struct Failure {
    pub cause: String,
    pub remedy: Remedy,
    /// The least time to wait for another attempt, if one may succeed.
    pub retry_after: Option<Duration>,
}

/// Where the fix for a [`Failure`] lies.
pub(super) enum Remedy {
    Connection,
    Credentials,
    /// The index and the files do not agree.
    Index,
    Other(&'static str),
}

impl Failure {
    pub fn transient(cause: impl Into<String>, remedy: Remedy) -> Self {
        Self { cause: cause.into(), remedy, retry_after: Some(Duration::ZERO) }
    }

    pub fn permanent(cause: impl Into<String>, remedy: Remedy) -> Self {
        Self { cause: cause.into(), remedy, retry_after: None }
    }

    pub fn of_status<T>(response: &Response<T>) -> Self {
        let status = response.status().as_u16();
        let cause = format!("the server answered with status {status}");
        let later = Remedy::Other("try again later, or tell the repository's owner");
        match (status, requested_wait(response)) {
            (401 | 403, _) => Self::permanent(format!("{cause}, so it denies access"), Remedy::Credentials),
            (408 | 429 | 500.., Some(wait)) if wait > WAIT_MAX => {
                Self::permanent(format!("{cause}, and asks for a wait of {} seconds", wait.as_secs()), later)
            }
            (408 | 429 | 500.., wait) => {
                Self { cause, remedy: later, retry_after: Some(wait.unwrap_or_default()) }
            }
            (404 | 410, _) => Self::permanent(cause, Remedy::Index),
            _ => Self::permanent(cause, Remedy::Connection),
        }
    }

    /// Several of ureq's messages hold the whole address, with its query. Those are never passed on.
    pub fn of_error(error: Error) -> Self {
        let redirect = Remedy::Other("tell the repository's owner, or use the address that it has moved to");
        match error {
            // rustls reports a failed handshake within an error of the socket.
            Error::Io(error) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(error) => Self::of_tls(error),
                None => Self::transient(format!("the connection failed: {error}"), Remedy::Connection),
            },
            Error::Rustls(error) => Self::of_tls(&error),
            Error::RequireHttpsOnly(_) => {
                Self::permanent("the server redirects from HTTPS to plain HTTP", redirect)
            }
            Error::TooManyRedirects => Self::permanent("the server redirects in a circle", redirect),
            Error::BadUri(_) | Error::Http(_) | Error::RedirectFailed => {
                Self::permanent("the address, or one that it redirects to, is malformed", redirect)
            }
            Error::Protocol(_) => Self::transient("the answer is not valid HTTP", Remedy::Connection),
            // With a status of 4xx, the proxy refuses this client or this address.
            Error::ConnectProxyFailed(cause) if cause.contains("responded 4") => {
                Self::permanent(format!("the proxy refuses the connection ({cause})"), Remedy::Connection)
            }
            error => Self::transient(error.to_string(), Remedy::Connection),
        }
    }

    fn of_tls(error: &rustls::Error) -> Self {
        use CertificateError::{
            Expired, ExpiredContext, NotValidForName, NotValidForNameContext, NotValidYet,
            NotValidYetContext, UnknownIssuer,
        };
        let rustls::Error::InvalidCertificate(error) = error else {
            let fix = "check that the server speaks HTTPS on this port";
            return Self::permanent(format!("no secure connection can be made: {error}"), Remedy::Other(fix));
        };
        let (cause, fix) = match error {
            UnknownIssuer => (
                "is from an authority that is not trusted".into(),
                "if that is your own authority, add it to the system's store, or set SSL_CERT_FILE to its PEM file",
            ),
            Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => (
                "has expired, or is not valid yet".into(),
                "check this computer's clock, or have the repository's owner renew the certificate",
            ),
            NotValidForName | NotValidForNameContext { .. } => {
                ("is for another host".into(), "use the host name that the certificate was issued for")
            }
            other => (
                format!("is not valid ({other})"),
                "have the repository's owner get one from an authority that you trust",
            ),
        };
        Self::permanent(format!("the server's certificate {cause}"), Remedy::Other(fix))
    }
}

/// The header `Retry-After`, which holds seconds or a date.
fn requested_wait<T>(response: &Response<T>) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
