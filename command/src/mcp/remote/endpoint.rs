//! The server's URL, and the headers that the user has given for it.

use std::time::Duration;

use hookline::internal::{MASK, fill_variables, http_agent, is_url, split_name};
use ureq::config::Config;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, Uri};
use ureq::{Agent, Body, RequestBuilder};

use crate::mcp::WITHHELD;

const CONNECT_TIME: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 3;
/// A shorter variable is not taken for a credential.
const SHORTEST_CREDENTIAL: usize = 6;
/// The proxy sets these itself, and those that begin with `mcp-`.
const OWN_HEADERS: [&str; 5] = ["accept", "content-length", "content-type", "last-event-id", "transfer-encoding"];

#[derive(Clone, Copy)]
pub(super) enum Verb<'b> {
    Post(&'b [u8]),
    Get,
    Delete,
}

pub(super) struct Request<'r> {
    pub(super) verb: Verb<'r>,
    pub(super) headers: Vec<(String, String)>,
    /// The time for all of it, with the response's body.
    pub(super) timeout: Option<Duration>,
}

pub(super) struct Endpoint {
    url: Uri,
    config: Config,
    headers: HeaderMap,
    /// The values of the variables that the headers use.
    credentials: Vec<String>,
}

/// The value of a variable that a header names.
fn variable(name: &str) -> Result<String, String> {
    if WITHHELD.contains(&name) {
        return Err(format!("`{name}` is hookline's own, and is not sent to a server"));
    }
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| format!("a --header uses the variable `{name}`, which is not set"))
}

impl Endpoint {
    /// The URL and the headers may hold credentials, so an error shows neither.
    pub(super) fn new(url: &str, headers: &[String]) -> Result<Self, String> {
        let url: Uri = url.parse().ok().filter(|_| is_url(url)).ok_or("--url must be an http or https URL")?;
        let config = http_agent(&url)?.config().clone();
        let mut endpoint = Self { url, config, headers: HeaderMap::new(), credentials: Vec::new() };
        headers.iter().try_for_each(|header| endpoint.add_header(header))?;
        Ok(endpoint)
    }

    fn add_header(&mut self, header: &str) -> Result<(), String> {
        let parts = header.split_once(':').and_then(|(name, value)| Some((HeaderName::try_from(name).ok()?, value)));
        let (name, template) = parts.ok_or("a --header has the form 'Name: value'")?;
        if OWN_HEADERS.contains(&name.as_str()) || name.as_str().starts_with("mcp-") {
            return Err(format!("the header `{name}` cannot be given, since the proxy sets it"));
        }
        let names = template.split('$').skip(1).map(|piece| split_name(piece).0);
        let names: Vec<_> = names.filter(|name| !name.is_empty()).map(String::from).collect();
        for name in &names {
            self.credentials.push(variable(name)?.trim().into());
        }
        let value = HeaderValue::try_from(fill_variables(template, &names).trim());
        let value = value.map_err(|_| format!("the header `{name}` has a character that cannot be sent"))?;
        self.headers.append(name, value);
        Ok(())
    }

    pub(super) fn host(&self) -> &str {
        self.url.host().unwrap_or_default()
    }

    /// Servers quote a request in their errors, and the client is not meant to have its credentials.
    pub(super) fn without_credentials(&self, text: String) -> String {
        let credentials = self.credentials.iter().filter(|value| value.len() >= SHORTEST_CREDENTIAL);
        credentials.fold(text, |text, value| text.replace(value, MASK))
    }

    /// Each request has its own, since shutting an agent down is the way to abort one.
    pub(super) fn agent(&self) -> Agent {
        self.config.new_agent()
    }

    pub(super) fn send(&self, agent: &Agent, request: &Request<'_>) -> Result<Response<Body>, ureq::Error> {
        let mut response = self.send_to(&self.url, agent, request)?;
        for _ in 0..MOST_REDIRECTS {
            let Some(url) = self.redirect(&response) else { break };
            response = self.send_to(&url, agent, request)?;
        }
        Ok(response)
    }

    fn send_to(&self, url: &Uri, agent: &Agent, request: &Request<'_>) -> Result<Response<Body>, ureq::Error> {
        match request.verb {
            Verb::Post(body) => self.prepare(agent.post(url), request).content_type("application/json").send(body),
            Verb::Get => self.prepare(agent.get(url), request).call(),
            Verb::Delete => self.prepare(agent.delete(url), request).call(),
        }
    }

    fn prepare<B>(&self, builder: RequestBuilder<B>, request: &Request<'_>) -> RequestBuilder<B> {
        let builder = builder.config().timeout_connect(Some(CONNECT_TIME)).timeout_global(request.timeout).build();
        let builder = builder.header("accept", "application/json, text/event-stream");
        let builder = self.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value))
    }

    /// Servers redirect to add or drop a final slash. Another origin is not followed, as it would get the headers.
    fn redirect(&self, response: &Response<Body>) -> Option<Uri> {
        let keeps_method = matches!(response.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let target: Uri = response.headers().get("location").filter(|_| keeps_method)?.to_str().ok()?.parse().ok()?;
        let origin = |url: &Uri| (url.scheme().cloned(), url.host().map(str::to_ascii_lowercase), url.port_u16());
        if target.host().is_some() && origin(&target) != origin(&self.url) {
            return None;
        }
        let mut parts = self.url.clone().into_parts();
        parts.path_and_query = target.path_and_query().cloned();
        Uri::from_parts(parts).ok()
    }
}
