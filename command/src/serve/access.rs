//! Who may ask: the two tokens, and the names that the server answers to.

use std::io;
use std::net::IpAddr;

use hyper::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, StatusCode};
use sha2::{Digest, Sha256};

use super::problem::Problem;
use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Agent,
    Person,
}

pub(super) struct Token {
    text: String,
    is_made: bool,
}

impl Token {
    /// Takes the variable out of the environment, so that even a script that asks for it by name does not get it.
    /// Call it before any thread is started.
    pub(super) fn take(variable: &str) -> Result<Self, Failure> {
        let given = std::env::var_os(variable).unwrap_or_default();
        #[expect(unsafe_code, reason = "the environment has no safe way to be changed")]
        // SAFETY: the process has one thread.
        unsafe {
            std::env::remove_var(variable);
        }
        match given.to_string_lossy().trim() {
            "" => Self::make(),
            text if text.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Self { text: text.into(), is_made: false }),
            _ => Err(Failure::Refused(format!("{variable} can hold only ASCII letters, digits and punctuation"))),
        }
    }

    fn make() -> Result<Self, Failure> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(format!("no token can be made: {error}")))?;
        Ok(Self { text: format!("{:032x}", u128::from_ne_bytes(random)), is_made: true })
    }

    /// The token, if nobody else knows it yet.
    pub(super) fn made(&self) -> Option<&str> {
        self.is_made.then_some(&self.text)
    }
}

pub(super) struct Access {
    /// Digests, so that the time that a comparison takes says nothing of a token.
    tokens: [([u8; 32], Role); 2],
    names: Vec<String>,
    user_header: Option<HeaderName>,
}

/// Whose name goes on an answer.
pub(super) enum Signer {
    /// Whichever name the body gives.
    Anyone,
    /// The one that the sign-in proxy gives.
    Verified(String),
    /// The proxy should have given one in this header.
    Missing(HeaderName),
}

/// A host as `--allow-host` or the `Host` header gives it, without its port.
pub(super) fn host_name(text: &str) -> Result<String, &'static str> {
    let authority = text.parse::<Authority>().ok().filter(|it| !it.as_str().contains(['@', '*']));
    let authority = authority.ok_or("write one name, such as approvals.example.com, with no scheme or path")?;
    Ok(authority.host().trim_matches(['[', ']']).to_ascii_lowercase())
}

/// The header's value, if there is exactly one.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    std::str::from_utf8(values.next().filter(|_| values.next().is_none())?.as_bytes()).ok()
}

impl Access {
    pub(super) fn new(
        person: &Token,
        agent: &Token,
        names: Vec<String>,
        user_header: Option<HeaderName>,
    ) -> Result<Self, Failure> {
        if person.text == agent.text {
            return Err(Failure::Refused(
                "HOOKLINE_AGENT_TOKEN must differ from HOOKLINE_TOKEN, or agents could approve their own calls".into(),
            ));
        }
        let tokens = [(person, Role::Person), (agent, Role::Agent)];
        Ok(Self { tokens: tokens.map(|(token, role)| (Sha256::digest(&token.text).into(), role)), names, user_header })
    }

    /// Refuses other sites' pages, and names that someone else has pointed here. `own` is the address that was called.
    pub(super) fn check_site(&self, headers: &HeaderMap, own: IpAddr) -> Result<(), Problem> {
        let host = only(headers, HOST).unwrap_or_default();
        let is_own = |name: String| match name.parse::<IpAddr>() {
            Ok(address) if address.is_loopback() || address == own.to_canonical() => true,
            _ => name == "localhost" || self.names.contains(&name),
        };
        if !host_name(host).is_ok_and(is_own) {
            return Err(Problem::new(StatusCode::FORBIDDEN, "this Host is not the server's own; see --allow-host"));
        }
        let origin = only(headers, ORIGIN).and_then(|it| it.strip_prefix("http://").or(it.strip_prefix("https://")));
        if headers.contains_key(ORIGIN) && !origin.is_some_and(|origin| origin.eq_ignore_ascii_case(host)) {
            return Err(Problem::new(StatusCode::FORBIDDEN, "requests from another Origin are refused"));
        }
        Ok(())
    }

    pub(super) fn signer(&self, headers: &HeaderMap) -> Signer {
        let Some(header) = &self.user_header else { return Signer::Anyone };
        match only(headers, header.clone()).map(str::trim) {
            None | Some("") => Signer::Missing(header.clone()),
            Some(name) => Signer::Verified(name.into()),
        }
    }

    pub(super) fn role(&self, headers: &HeaderMap) -> Result<Role, Problem> {
        let given = only(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let token = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let token =
            token.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "send `Authorization: Bearer TOKEN`"))?;
        let digest: [u8; 32] = Sha256::digest(token).into();
        let known = self.tokens.iter().find(|(known, _)| *known == digest);
        known.map(|(_, role)| *role).ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "the token is wrong"))
    }
}
