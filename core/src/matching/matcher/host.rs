//! Whether a call names a host.

use std::net::IpAddr;

use ipnet::IpNet;

use super::key::{Domain, Keys, either, keys};
use super::{Fit, Stance, Subject, evidence};
use crate::matching::footprint::{Contact, NUMBER, Sought, host_of};
use crate::matching::wildcard::Wildcard;

/// Names that only resolve on the machine itself or inside its network.
const PRIVATE_DOMAINS: [&str; 5] = ["localhost", "localdomain", "local", "internal", "home.arpa"];

#[derive(Debug)]
enum HostPattern {
    Name(Wildcard),
    Range(IpNet),
    /// Loopback, link-local and private addresses.
    Private,
}

#[derive(Debug, Default)]
pub(crate) struct HostRule {
    /// With none, the rule is an allowlist: it holds for any host that is not exempt.
    patterns: Vec<HostPattern>,
    exempt: Vec<HostPattern>,
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(it) => it.is_private() || it.is_loopback() || it.is_link_local() || it.octets()[0] == 0,
        IpAddr::V6(it) => it.is_loopback() || it.is_unspecified() || it.is_unique_local() || it.is_unicast_link_local(),
    }
}

impl HostPattern {
    fn new(text: &str) -> Result<Self, String> {
        if text == "private" {
            return Ok(Self::Private);
        }
        if let Ok(range) = text.parse() {
            return Ok(Self::Range(range));
        }
        let is_bare = !text.contains(['/', '@', ' ', ',']) && text.matches(':').count() != 1;
        host_of(text).filter(|_| is_bare).map(|host| Self::Name(Wildcard::stars(&host))).ok_or_else(|| {
            format!("`{text}` is not one host or a range such as 10.0.0.0/8; leave out any scheme, port and path")
        })
    }

    fn matches(&self, host: &str) -> bool {
        // An IPv6 address may end in the name of its interface.
        let address = || host.split('%').next()?.parse::<IpAddr>().ok();
        let is_in = |domain| host.strip_suffix(domain).is_some_and(|rest: &str| rest.is_empty() || rest.ends_with('.'));
        match self {
            Self::Name(name) => name.matches(host),
            Self::Range(range) => address().is_some_and(|address| range.contains(&address)),
            Self::Private => address().map_or_else(|| PRIVATE_DOMAINS.into_iter().any(is_in), is_private),
        }
    }

    fn may_match(&self, contact: &Contact) -> bool {
        let host = contact.host.as_str();
        match self {
            Self::Name(name) => name.may_match(host),
            // `10.0.0.$n` is in a range if some number puts it there.
            _ if contact.is_unknown || host.contains(NUMBER) => {
                let open = if host.matches('.').count() == 2 { format!("{host}.{NUMBER}") } else { host.into() };
                let with =
                    |number: u8| open.replace([NUMBER, crate::matching::footprint::UNKNOWN], &number.to_string());
                self.matches(host) || (0..=u8::MAX).any(|number| self.matches(&with(number)))
            }
            _ => self.matches(host),
        }
    }
}

impl HostRule {
    /// Adds a pattern, or after `!` an exemption.
    pub(crate) fn add(&mut self, text: &str) -> Result<(), String> {
        let list = if text.starts_with('!') { &mut self.exempt } else { &mut self.patterns };
        list.push(HostPattern::new(text.strip_prefix('!').unwrap_or(text))?);
        Ok(())
    }

    pub(crate) fn of(names: impl IntoIterator<Item = Wildcard>) -> Self {
        Self { patterns: names.into_iter().map(HostPattern::Name).collect(), exempt: Vec::new() }
    }

    /// Whether it holds for a host that surely is this one.
    pub(super) fn surely_covers(&self, contact: &Contact) -> bool {
        !contact.is_unknown
            && (self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(&contact.host)))
            && !self.exempt.iter().any(|pattern| pattern.may_match(contact))
    }

    fn may_cover(&self, contact: &Contact) -> bool {
        // A word such as `notes.txt` could be a host, which is reason enough only if a rule names it.
        let is_listed = match self.patterns.as_slice() {
            [] => !contact.route.is_vague,
            patterns => patterns.iter().any(|pattern| pattern.may_match(contact)),
        };
        is_listed && (contact.is_unknown || !self.exempt.iter().any(|pattern| pattern.matches(&contact.host)))
    }

    pub(super) fn find(&self, subject: &Subject<'_>, vocabulary: usize, stance: Stance) -> Fit {
        let covers = |it: &&Contact| if stance == Stance::Wary { self.may_cover(it) } else { self.surely_covers(it) };
        let found = subject.reading(vocabulary).search(Sought::Hosts, |footprint| {
            Ok(footprint.hosts.iter().filter(|contact| stance.counts(&contact.route)).find(covers))
        })?;
        Ok(found.map(|contact| evidence(&contact.host, &contact.route)))
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        either(self.patterns.iter().map(|pattern| match pattern {
            HostPattern::Name(name) => keys(Domain::InHost, [name.literal()]).into_iter().collect(),
            HostPattern::Range(_) | HostPattern::Private => Vec::new(),
        }))
    }
}
