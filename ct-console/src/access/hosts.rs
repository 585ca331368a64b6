//! The names under which the page may be reached. `Host` and `Origin` must equal one exactly.

use std::fmt;
use std::str::FromStr;

/// A proxy's or tunnel's address, from `--host`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicHost {
    /// `None` if the person gave a bare name, which then serves under both.
    scheme: Option<&'static str>,
    /// The name, with its port unless that is the scheme's usual one.
    authority: String,
}

impl FromStr for PublicHost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<PublicHost, Self::Err> {
        let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let (scheme, authority) = match text.split_once("://") {
            Some(("https", rest)) => (Some("https"), rest.strip_suffix(":443").unwrap_or(rest)),
            Some(("http", rest)) => (Some("http"), rest.strip_suffix(":80").unwrap_or(rest)),
            _ => (None, text.strip_suffix(":443").unwrap_or(&text)),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
        if authority.is_empty() || !authority.chars().all(is_plain) {
            return Err("give one whole name, such as box.tail1234.ts.net or localhost:8000");
        }
        Ok(PublicHost { scheme, authority: authority.to_owned() })
    }
}

impl fmt::Display for PublicHost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = self.scheme.map(|scheme| format!("{scheme}://")).unwrap_or_default();
        write!(f, "{prefix}{}", self.authority)
    }
}

impl PublicHost {
    fn url(&self) -> String {
        let name = self.authority.rsplit_once(':').map_or(&*self.authority, |(name, _)| name);
        let is_tunnel = ["localhost", "127.0.0.1", "[::1]"].contains(&name);
        let scheme = self.scheme.unwrap_or(if is_tunnel { "http" } else { "https" });
        format!("{scheme}://{}", self.authority)
    }

    fn is_origin(&self, origin: &str) -> bool {
        origin.split_once("://").is_some_and(|(scheme, authority)| {
            let allowed = self.scheme.map_or(["http", "https"], |only| [only; 2]);
            authority == self.authority && allowed.contains(&scheme)
        })
    }
}

pub struct Hosts {
    loopback: [PublicHost; 2],
    public: Vec<PublicHost>,
}

impl Hosts {
    pub fn new(port: u16, public: Vec<PublicHost>) -> Hosts {
        let local = |name| PublicHost { scheme: Some("http"), authority: format!("{name}:{port}") };
        Hosts { loopback: ["127.0.0.1", "localhost"].map(local), public }
    }

    pub fn allows_host(&self, host: &str) -> bool {
        self.all().any(|ours| ours.authority.eq_ignore_ascii_case(host))
    }

    pub fn allows_origin(&self, origin: &str) -> bool {
        self.all().any(|ours| ours.is_origin(origin))
    }

    pub fn has_proxy(&self) -> bool {
        !self.public.is_empty()
    }

    /// Where the page is: on this machine first, then through each proxy.
    pub fn urls(&self) -> Vec<String> {
        self.loopback[..1].iter().chain(&self.public).map(PublicHost::url).collect()
    }

    fn all(&self) -> impl Iterator<Item = &PublicHost> {
        self.loopback.iter().chain(&self.public)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_taken_as_people_paste_it() {
        let given = ["Box.ts.net", "https://a.test:443/", "localhost:8000"];
        let hosts = Hosts::new(7, given.map(|host| host.parse().unwrap()).into());
        let urls =
            ["http://127.0.0.1:7", "https://box.ts.net", "https://a.test", "http://localhost:8000"];
        assert_eq!(hosts.urls(), urls);
        assert!(urls.iter().all(|url| hosts.allows_origin(url)));
        assert!(!hosts.allows_origin("http://a.test"));
        for bad in ["", "*.ts.net", "a.test/path", "ftp://a", "a b", "me@a.test"] {
            assert!(bad.parse::<PublicHost>().is_err(), "{bad}");
        }
    }
}
