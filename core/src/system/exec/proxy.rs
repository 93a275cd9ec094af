//! The proxy for a URL, by the variables that curl reads.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use ureq::http::Uri;

/// `variable` reads the environment. Unlike in curl, a server on this machine is always reached directly.
pub(super) fn for_url(url: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let first_set = |names: &[&'static str]| {
        names.iter().find_map(|name| Some((*name, variable(name).filter(|value| !value.is_empty())?)))
    };
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    if is_loopback || first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_listed(&host, &list)) {
        return Ok(None);
    }
    // `HTTP_PROXY` is not read, since a CGI server sets it from a request's header.
    let own: &[_] = if url.scheme_str() == Some("https") { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
    let chosen = first_set(own).or_else(|| first_set(&["all_proxy", "ALL_PROXY"]));
    // The value may hold a password, so the message names only the variable.
    chosen.map(|(name, value)| Proxy::new(&value).map_err(|_| format!("`{name}` is not a proxy's URL"))).transpose()
}

/// An entry is `*`, an address, a range of addresses, or a domain with all that is under it.
fn is_listed(host: &str, list: &str) -> bool {
    list.split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| match host.parse::<IpAddr>() {
        _ if entry == "*" => true,
        Ok(address) => entry.parse() == Ok(address) || entry.parse::<IpNet>().is_ok_and(|it| it.contains(&address)),
        Err(_) => {
            let domain = entry.trim_matches(['*', '.']).to_ascii_lowercase();
            host.strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn follows_curl() {
        for (url, environment, wanted) in [
            ("https://a.test", "ALL_PROXY=all HTTPS_PROXY=upper https_proxy=lower", Some("lower")),
            ("https://a.test", "ALL_PROXY=all HTTPS_PROXY=upper https_proxy=", Some("upper")),
            ("https://a.test", "http_proxy=plain", None),
            ("http://a.test", "HTTPS_PROXY=upper HTTP_PROXY=upper", None),
            ("http://a.test", "ALL_PROXY=socks5h://all", Some("all")),
            ("http://x.a.test", "http_proxy=plain NO_PROXY=b.test,A.test", None),
            ("http://a.test", "http_proxy=plain no_proxy=.a.test", None),
            ("http://xa.test", "http_proxy=plain no_proxy=a.test", Some("plain")),
            ("http://192.0.2.7", "http_proxy=plain no_proxy=192.0.2.0/24", None),
            ("http://192.0.2.7", "http_proxy=plain no_proxy=2.7", Some("plain")),
            ("http://a.test", "http_proxy=plain no_proxy=*", None),
            ("http://[::1]", "http_proxy=plain", None),
        ] {
            let variable = |name: &str| {
                environment.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            let proxy = super::for_url(&url.parse().unwrap(), variable).unwrap();
            assert_eq!(proxy.as_ref().map(ureq::Proxy::host), wanted, "{url} with {environment}");
        }
    }
}
