//! One POST, with an overall deadline, a cap on the reply and no redirects.

use std::io::Read;
use std::net::IpAddr;

use ureq::http::Uri;

use super::{Job, Output};
use crate::answer::{FailureKind, Fault};
use crate::hook::Http;

pub(crate) fn is_url(text: &str) -> bool {
    text.parse::<Uri>().is_ok_and(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some())
}

/// The variable that follows a `$`, as `NAME` or `{NAME}`, and the text after it.
fn split_name(text: &str) -> (&str, &str) {
    let braced = text.strip_prefix('{').and_then(|inner| inner.split_once('}'));
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    braced.unwrap_or(text.split_at(end))
}

/// `value` with each `$NAME` or `${NAME}` filled in. A variable that is not allowed is empty.
fn fill(value: &str, allowed: &[String]) -> String {
    let mut pieces = value.split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match split_name(piece) {
            ("", _) => filled.extend(["$", piece]),
            (name, rest) if allowed.iter().any(|listed| listed == name) => {
                filled.extend([&std::env::var(name).unwrap_or_default(), rest]);
            }
            (_, rest) => filled.push_str(rest),
        }
    }
    // A line break would start another header.
    filled.replace(['\r', '\n', '\0'], "")
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// A new agent for each request: a pooled connection would be shared with a forked child.
fn agent(job: &Job, host: &str) -> ureq::Agent {
    let config = ureq::Agent::config_builder()
        .user_agent("hookline")
        .timeout_global(Some(job.timeout))
        .max_redirects(0)
        .http_status_as_error(false);
    if is_loopback(host) { config.proxy(None) } else { config }.build().new_agent()
}

fn headers(http: &Http) -> Vec<(String, String)> {
    let filled = http.headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), fill(value, &http.variables)));
    let mut headers: Vec<_> = filled.collect();
    headers.retain(|(name, _)| !matches!(name.as_str(), "content-length" | "transfer-encoding"));
    if headers.iter().all(|(name, _)| name != "content-type") {
        headers.push(("content-type".into(), "application/json".into()));
    }
    headers
}

pub(super) fn post(job: &Job, http: &Http) -> Result<Output, Fault> {
    // The URL itself may hold a token, so messages name only its host.
    let host = http.url.parse::<Uri>().ok().and_then(|url| url.host().map(String::from)).unwrap_or_default();
    let failed = |error| match error {
        ureq::Error::Timeout(_) => job.timed_out(),
        error => FailureKind::Crashed.because(format!("the request to {host} failed: {error}")),
    };
    let mut request = agent(job, &host).post(&http.url);
    for (name, value) in headers(http) {
        request = request.header(name, value);
    }
    let response = request.send(&job.input).map_err(failed)?;
    let status = response.status();
    if !status.is_success() {
        let hint = if status.is_redirection() { "; redirects are not followed, so give the final URL" } else { "" };
        return Err(FailureKind::Crashed.because(format!("{host} replied {status}{hint}")));
    }
    // What has arrived is kept even if the rest does not, since it may hold a refusal.
    let mut stdout = Vec::new();
    let mut body = response.into_body().into_reader().take((job.output_cap as u64).saturating_add(1));
    let end = match body.read_to_end(&mut stdout) {
        Ok(size) if size > job.output_cap => Err(job.too_much_output()),
        Ok(_) => Ok(0),
        Err(error) => Err(failed(error.into())),
    };
    Ok(Output { end, stdout, ..Output::default() })
}
