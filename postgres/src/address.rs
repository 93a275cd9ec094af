//! A `postgres://` URL, read as libpq reads it. Nothing that could be part of its password is ever shown.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, LoadBalanceHosts};

use crate::fault::explain;
use crate::tls::Tls;

/// How long the server has to answer, unless the URL has a `connect_timeout`.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Often enough that a firewall does not forget a pooled connection.
const KEEPALIVE: Duration = Duration::from_secs(60);
const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];
/// These choose a server. Each server is tried by itself, so the driver does not get them as they are.
const SERVER_PARAMETERS: [&str; 4] = ["host", "hostaddr", "port", "target_session_attrs"];
/// The driver's parameters that a variable fills in.
const VARIABLES: [(&str, &str); 6] = [
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
];

pub struct Address {
    /// How it is shown. It holds no password.
    pub name: String,
    servers: Vec<Server>,
    pub(crate) tls: Tls,
    pub timeout: Duration,
}

/// One of the hosts that the URL lists.
pub struct Server {
    /// Its host and port.
    pub name: String,
    pub(crate) config: Config,
}

/// Why a URL cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UrlError(String);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn encoded(value: &str) -> String {
    utf8_percent_encode(value, NON_ALPHANUMERIC).to_string()
}

/// The parameters after the `?`.
struct Query<'u>(Vec<&'u str>);

impl Query<'_> {
    fn get(&self, name: &str) -> Option<String> {
        let value = self.0.iter().rev().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    /// The parameters that the driver reads itself, with those that the environment fills in.
    fn for_driver(&self) -> Vec<String> {
        let is_own = |name| TLS_PARAMETERS.contains(&name) || SERVER_PARAMETERS.contains(&name);
        let given = self.0.iter().filter(|pair| !pair.split_once('=').is_some_and(|(name, _)| is_own(name)));
        let absent = VARIABLES.into_iter().filter(|(name, _)| self.get(name).is_none());
        let filled = absent.filter_map(|(name, source)| Some(format!("{name}={}", encoded(&variable(source)?))));
        given.map(|pair| (*pair).to_owned()).chain(filled).collect()
    }

    /// `host=...&port=...` for each server. A parameter outranks `places`, the hosts before the path, and those
    /// outrank the environment.
    fn servers(&self, places: &str) -> Result<Vec<String>, String> {
        fn split(place: &str) -> (&str, &str) {
            place.rsplit_once(':').filter(|_| !place.ends_with(']')).unwrap_or((place, ""))
        }
        let places = percent_decode_str(places).decode_utf8_lossy();
        let (own_hosts, own_ports): (Vec<_>, Vec<_>) = places.split(',').map(split).unzip();
        let list = |name: &str, own: Vec<&str>| -> Vec<String> {
            let own = own.iter().any(|item| !item.is_empty()).then(|| own.join(","));
            let list = self.get(name).or(own).or_else(|| variable(&format!("PG{}", name.to_uppercase())));
            list.iter().flat_map(|list| list.split(',')).map(|item| item.trim_matches(['[', ']']).into()).collect()
        };
        let (hosts, addresses) = (list("host", own_hosts), list("hostaddr", Vec::new()));
        let (hosts, ports) = (if hosts.is_empty() { &addresses } else { &hosts }, list("port", own_ports));
        if hosts.is_empty() || hosts.iter().any(String::is_empty) {
            return Err("it names no host".into());
        }
        if ![0, 1, hosts.len()].contains(&ports.len()) || ![0, hosts.len()].contains(&addresses.len()) {
            return Err("it needs one port, or one for each host, and a `hostaddr` for each host or none".into());
        }
        let server = |(at, host): (usize, &String)| {
            let port = ports.get(at).or(ports.first()).filter(|port| !port.is_empty()).map_or("5432", String::as_str);
            let address = addresses.get(at).filter(|it| !it.is_empty()).map(|it| format!("&hostaddr={}", encoded(it)));
            format!("host={}&port={}{}", encoded(host), encoded(port), address.unwrap_or_default())
        };
        Ok(hosts.iter().enumerate().map(server).collect())
    }

    /// A server that takes no writes is always passed over, so only a wish for such a one is an error.
    fn check_target(&self) -> Result<(), String> {
        match self.get("target_session_attrs").or_else(|| variable("PGTARGETSESSIONATTRS")).as_deref() {
            None | Some("any" | "read-write" | "primary" | "prefer-standby") => Ok(()),
            Some(_) => {
                Err("the store must be written to, so target_session_attrs is primary, read-write or any".into())
            }
        }
    }
}

impl Server {
    fn new(mut config: Config) -> Self {
        if let (None, Some(user)) = (config.get_user(), variable("PGUSER")) {
            config.user(user);
        }
        if let (None, Some(password)) = (config.get_password(), variable("PGPASSWORD")) {
            config.password(password);
        }
        if let (None, Some(database)) = (config.get_dbname(), variable("PGDATABASE")) {
            config.dbname(database);
        }
        if config.get_application_name().is_none() {
            config.application_name("hookline");
        }
        let timeout = config.get_connect_timeout().map_or(TIMEOUT, |given| Duration::from_secs(3600).min(*given));
        let keepalive = KEEPALIVE.min(config.get_keepalives_idle());
        config.connect_timeout(timeout).keepalives_idle(keepalive);
        let host = config.get_hosts().first().map(|host| match host {
            Host::Tcp(name) if name.contains(':') => format!("[{name}]"),
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string().replace('/', "%2F"),
        });
        let name = format!("{}:{}", host.unwrap_or_default(), config.get_ports().first().unwrap_or(&5432));
        Self { name, config }
    }
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, UrlError> {
        Self::read(url).map_err(UrlError)
    }

    fn read(url: &str) -> Result<Self, String> {
        // Otherwise a piece of the password would be taken for the host, and be shown and looked up.
        let credentials = url.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
        if credentials.is_some_and(|(credentials, _)| credentials.contains(['@', '/', '?'])) {
            return Err("in a user name, password or parameter, write `@` as %40, `/` as %2F and `?` as %3F".into());
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let pairs = Query(query.split('&').filter(|pair| !pair.is_empty()).collect());
        let hides_password = |text: &str| text.to_ascii_lowercase().contains("password=");
        if hides_password(base) || pairs.0.iter().any(|pair| !pair.starts_with("password=") && hides_password(pair)) {
            return Err("parameters follow a `?`, with `&` between them".into());
        }
        let start = base.rfind('@').or_else(|| Some(base.find("://")? + 2)).map_or(0, |at| at + 1);
        let end = base[start..].find('/').map_or(base.len(), |at| start + at);
        let (login, database, others) = (&base[..start], &base[end..], pairs.for_driver());
        let server = |place: String| {
            let parameters = [std::slice::from_ref(&place), &others].concat().join("&");
            format!("{login}{database}?{parameters}").parse().map(Server::new).map_err(|error| {
                // An unknown parameter may be the rest of a password that has an `&` in it.
                if query.contains("password=") { "a parameter is unknown or invalid".into() } else { explain(&error) }
            })
        };
        let servers = pairs.servers(&base[start..end])?.into_iter().map(server).collect::<Result<Vec<_>, _>>()?;
        pairs.check_target()?;
        let tls = Tls::new(TLS_PARAMETERS.map(|name| {
            pairs
                .get(name)
                .filter(|value| !value.is_empty())
                .or_else(|| variable(&format!("PG{}", name.to_uppercase())))
        }))?;

        let config = &servers.first().ok_or("it names no host")?.config;
        let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
        let hosts: Vec<_> = servers.iter().map(|server| server.name.as_str()).collect();
        let name = format!("postgres://{user}{}/{}", hosts.join(","), config.get_dbname().unwrap_or_default());
        Ok(Self { name, timeout: config.get_connect_timeout().copied().unwrap_or(TIMEOUT), servers, tls })
    }

    /// The servers in the order to try them.
    pub fn servers(&self) -> Vec<&Server> {
        let mut servers: Vec<_> = self.servers.iter().collect();
        if servers.iter().any(|server| server.config.get_load_balance_hosts() == LoadBalanceHosts::Random) {
            servers.sort_by_cached_key(|_| getrandom::u32().unwrap_or_default());
        }
        servers
    }
}
