//! A repository's web address, and the credentials that go with it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ureq::http::{HeaderValue, Uri};

use crate::repository::INDEX_FILE;
use crate::{LoadOptions, Problem};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');

pub(super) struct Address {
    /// The scheme, the host, the port and the path, without a final slash. Only this is ever shown.
    pub base: String,
    /// The query with its `?`, or nothing. It may hold a secret.
    query: String,
    /// `USER:PASSWORD`, still percent-encoded.
    user: Option<String>,
    host: String,
    port: Option<u16>,
    pub is_https: bool,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let malformed = || {
            Problem::invalid("a repository's address is malformed").with_fix(
                "write it like https://mods.example.org/stable, and percent-encode spaces and any signs in a password",
            )
        };
        let uri: Uri = text.trim().parse().map_err(|_| malformed())?;
        let (Some(scheme), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(malformed());
        };
        let (user, place) = match authority.as_str().rsplit_once('@') {
            Some((user, place)) => (Some(user.to_owned()), place),
            None => (None, authority.as_str()),
        };
        // A `/` in a password ends the host early, and leaves a port that is not a number.
        if authority.port().is_none() && place.trim_end_matches(':') != authority.host() {
            return Err(malformed());
        }
        let path = uri.path().strip_suffix(&format!("/{INDEX_FILE}")).unwrap_or(uri.path());
        let scheme = scheme.to_ascii_lowercase();
        Ok(Self {
            base: format!("{scheme}://{}{}", place.to_ascii_lowercase(), path.trim_end_matches('/')),
            query: uri.query().map(|query| format!("?{query}")).unwrap_or_default(),
            user,
            host: authority.host().to_ascii_lowercase(),
            port: authority.port_u16(),
            is_https: scheme == "https",
        })
    }

    pub fn of_file(&self, file: &str) -> String {
        format!("{}/{}{}", self.base, utf8_percent_encode(file, ESCAPED), self.query)
    }

    pub fn is_loopback(&self) -> bool {
        matches!(&*self.host, "localhost" | "127.0.0.1" | "[::1]")
    }

    /// Whether nobody on the way can read a token.
    pub fn is_private(&self) -> bool {
        self.is_https || self.is_loopback()
    }

    /// The variable that holds this host's token. It follows from the host, so that a `pack.toml` from a
    /// stranger cannot have a token sent anywhere else.
    pub fn token_variable(&self) -> String {
        let host = self.host.trim_matches(['[', ']']).to_ascii_uppercase();
        let host = host.replace('_', "___").replace('-', "__").replace(['.', ':'], "_");
        let port = self.port.map(|port| format!("_{port}")).unwrap_or_default();
        format!("MODSTEP_TOKEN_{host}{port}")
    }

    /// The value of the header `Authorization`: from the address, the game's token or else the environment's.
    pub fn authorization(&self, options: &LoadOptions) -> Result<Option<HeaderValue>, Problem> {
        let value = match (&self.user, self.token(options)) {
            (Some(user), _) => {
                let mut pair: Vec<u8> = percent_decode_str(user).collect();
                if !user.contains(':') {
                    pair.push(b':');
                }
                format!("Basic {}", BASE64_STANDARD.encode(pair))
            }
            (None, Some(token)) if self.is_private() => format!("Bearer {}", token.trim()),
            (None, _) => return Ok(None),
        };
        let mut header = HeaderValue::from_str(&value).map_err(|_| {
            Problem::invalid("the token holds a line break or another control character")
                .with_fix(format!("set {} to the token alone", self.token_variable()))
        })?;
        header.set_sensitive(true);
        Ok(Some(header))
    }

    fn token(&self, options: &LoadOptions) -> Option<String> {
        let is_for_this = |place: &str| {
            Self::parse(place).is_ok_and(|place| format!("{}/", self.base).starts_with(&(place.base + "/")))
        };
        let given =
            options.tokens.iter().rfind(|(place, _)| is_for_this(place)).map(|(_, token)| token.clone());
        given.or_else(|| std::env::var(self.token_variable()).ok()).filter(|token| !token.trim().is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(address: &str) -> Option<String> {
        let tokens = vec![
            ("https://Mods.example.org/paid/".into(), "t0ken\n".into()),
            ("http://plain.example.org".into(), "t0ken".into()),
        ];
        let header =
            Address::parse(address).unwrap().authorization(&LoadOptions { tokens, ..LoadOptions::default() });
        header.unwrap().map(|header| header.to_str().unwrap().to_owned())
    }

    #[test]
    fn a_token_goes_only_to_its_own_repository_and_only_encrypted() {
        assert_eq!(header("https://mods.example.org/paid/beta").unwrap(), "Bearer t0ken");
        for other in [
            "https://mods.example.org/paid-not",
            "https://mods.example.org.example.net/paid",
            "http://mods.example.org/paid",
            "http://plain.example.org",
        ] {
            assert_eq!(header(other), None, "{other}");
        }
    }

    #[test]
    fn hosts_that_differ_have_different_variables() {
        let variable = |address| Address::parse(address).unwrap().token_variable();
        assert_eq!(variable("https://my-mods.example.org:8443/a"), "MODSTEP_TOKEN_MY__MODS_EXAMPLE_ORG_8443");
        assert_eq!(variable("https://my.mods.example.org"), "MODSTEP_TOKEN_MY_MODS_EXAMPLE_ORG");
    }

    #[test]
    fn a_file_goes_between_the_path_and_the_query() {
        let address = Address::parse("https://ada:pw@example.org/mods/index.json?sig=1#top").unwrap();
        assert_eq!(address.of_file("a-1.0.0+b.mod"), "https://example.org/mods/a-1.0.0%2Bb.mod?sig=1");
        assert!(Address::parse("https://ada:p/w@example.org/mods").is_err());
    }
}
