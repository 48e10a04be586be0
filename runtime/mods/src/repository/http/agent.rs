//! How connections are made: the proxy, the authorities that are trusted, and the time limits.

use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use super::address::Address;
use crate::{LoadOptions, Problem};

pub(super) const SILENCE_MAX: Duration = Duration::from_secs(20);

pub(super) struct Route {
    pub agent: Agent,
    /// The variable that names the proxy, if the connection goes through one.
    pub proxy_variable: Option<&'static str>,
}

impl Route {
    pub fn new(address: &Address, options: &LoadOptions) -> Result<Self, Problem> {
        let (proxy_variable, proxy) = proxy(address, &|name| std::env::var(name).ok())?.unzip();
        let is_direct = |proxy: &Proxy| address.base.parse().is_ok_and(|uri| proxy.is_no_proxy(&uri));
        let proxy_variable = proxy_variable.filter(|_| !proxy.as_ref().is_some_and(is_direct));
        let config = Agent::config_builder()
            .user_agent(concat!("modstep/", env!("CARGO_PKG_VERSION")))
            // An index that was asked for securely is never taken from a redirect to plain HTTP.
            .https_only(address.is_https)
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .proxy(proxy)
            .tls_config(TlsConfig::builder().root_certs(authorities(options)?).build())
            .timeout_resolve(Some(SILENCE_MAX))
            .timeout_connect(Some(SILENCE_MAX))
            .timeout_recv_response(Some(SILENCE_MAX))
            .timeout_per_read(Some(SILENCE_MAX));
        Ok(Self { agent: config.build().new_agent(), proxy_variable })
    }
}

/// The public authorities, the system's or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and the game's.
fn authorities(options: &LoadOptions) -> Result<RootCerts, Problem> {
    let system = rustls_native_certs::load_native_certs();
    for error in &system.errors {
        options.warn(&format!("some certificate authorities cannot be read: {error}"));
    }
    let known = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().chain(&system.certs);
    let mut roots: Vec<_> = known.map(|der| Certificate::from_der(der).to_owned()).collect();
    for pem in &options.authorities {
        let count = roots.len();
        roots.extend(parse_pem(pem).map_while(Result::ok).filter_map(|item| match item {
            PemItem::Certificate(certificate) => Some(certificate),
            _ => None,
        }));
        if roots.len() == count {
            return Err(Problem::invalid(
                "a certificate authority that the game gave is not a PEM certificate",
            )
            .with_fix("give text that starts with `-----BEGIN CERTIFICATE-----`"));
        }
    }
    Ok(roots.into())
}

/// The proxy for `address`, with the variable that names it.
///
/// ureq's own choice takes the first variable that is set, whatever the scheme, and does not trim `NO_PROXY`.
fn proxy(
    address: &Address,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Option<(&'static str, Proxy)>, Problem> {
    let first_set = |names: &[&'static str]| {
        names.iter().find_map(|&name| Some((name, variable(name).filter(|value| !value.trim().is_empty())?)))
    };
    let own = if address.is_https { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let named = first_set(&own).or_else(|| first_set(&["all_proxy", "ALL_PROXY"]));
    // Never use a proxy for loopback, because there that address means another computer.
    let Some((name, value)) = named.filter(|_| !address.is_loopback()) else { return Ok(None) };
    let malformed = |_| {
        Problem::invalid(format!("{name} does not hold a proxy's address"))
            .with_fix("write it like http://proxy.example.org:3128, or unset it")
    };
    let parsed = Proxy::new(value.trim()).map_err(malformed)?;
    let mut builder = Proxy::builder(parsed.protocol()).host(parsed.host()).port(parsed.port());
    if let Some(user) = parsed.username() {
        builder = builder.username(user).password(parsed.password().unwrap_or_default());
    }
    let (_, exceptions) = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    for host in exceptions.split([',', ' ', '\t']).map(|host| host.trim_start_matches('.')) {
        if !host.is_empty() {
            // As for curl, a domain stands for itself and for every host within it.
            builder = builder.no_proxy(host).no_proxy(&format!(".{host}"));
        }
    }
    Ok(Some((name, builder.build().map_err(malformed)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy that `address` goes through.
    fn through(address: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|one| one.0 == name).map(|one| one.1.to_owned());
        let (_, proxy) = proxy(&Address::parse(address).unwrap(), &variable).unwrap()?;
        (!proxy.is_no_proxy(&address.parse().unwrap())).then(|| proxy.host().to_owned())
    }

    #[test]
    fn each_scheme_has_its_own_proxy() {
        let secure = ("HTTPS_PROXY", "secure:3128");
        assert_eq!(through("https://b", &[secure]).unwrap(), "secure");
        assert_eq!(through("http://b", &[secure]), None);
        assert_eq!(through("http://b", &[secure, ("http_proxy", "http://plain")]).unwrap(), "plain");
        assert_eq!(through("http://b", &[secure, ("ALL_PROXY", "socks5://all")]).unwrap(), "all");
        assert_eq!(through("https://b", &[secure, ("ALL_PROXY", "socks5://all")]).unwrap(), "secure");
        assert_eq!(through("https://localhost", &[secure]), None);
    }

    #[test]
    fn exceptions_may_have_spaces_and_cover_subdomains() {
        let variables = [("HTTPS_PROXY", "secure:3128"), ("NO_PROXY", "a, b ,.c.org")];
        for direct in ["https://a", "https://b:8443", "https://x.b", "https://c.org", "https://x.c.org"] {
            assert_eq!(through(direct, &variables), None, "{direct}");
        }
        assert!(through("https://ab", &variables).is_some());
        assert_eq!(through("https://ab", &[variables[0], ("no_proxy", "*")]), None);
    }
}
