//! A POST, with an overall deadline, a few retries, a cap on the reply and no redirects.

use std::io::Read;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Map, Value};
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::{Cancelled, Job, Output, TICK, Task, is_url, proxy, split_name};
use crate::matching::secret;
use crate::policy::hook::Http;
use crate::run::answer::{FailureKind, Fault};
use crate::text;

/// The pause before each retry, unless the server names one. They are few, since the agent waits meanwhile.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(600)];
/// How much of an error's body is read, and how much is shown.
const ERROR_BYTES_READ: u64 = 8192;
const ERROR_BYTES_SHOWN: usize = 500;

/// `value` with each `$NAME` or `${NAME}` filled in. A variable that is not allowed is empty.
pub fn fill(value: &str, allowed: &[String]) -> String {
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

/// The URL with its variables filled in. Any other `$` is part of the URL.
fn address(http: &Http) -> Result<Uri, String> {
    let mut pieces = http.url.split('$');
    let mut url = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match split_name(piece) {
            (name, rest) if http.url_variables.iter().any(|listed| listed == name) => {
                let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty());
                url.extend([value.ok_or_else(|| format!("the variable {name} is not set"))?.trim(), rest]);
            }
            _ => url.extend(["$", piece]),
        }
    }
    let names = || http.url_variables.join(" and ");
    url.parse().ok().filter(|_| is_url(&url)).ok_or_else(|| format!("{} makes no http or https URL", names()))
}

/// The system's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name. A bare container has none, and
/// gets the bundled ones.
fn roots() -> Result<RootCerts, String> {
    let found = rustls_native_certs::load_native_certs();
    if !found.certs.is_empty() {
        return Ok(found.certs.iter().map(|root| Certificate::from_der(root).to_owned()).into());
    }
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(is_set) {
        Some(name) => Err(format!("`{name}` names no certificate that can be read")),
        None => Ok(RootCerts::WebPki),
    }
}

/// Each job has its own, since a pooled connection would be shared with a forked child.
pub fn agent(url: &Uri) -> Result<Agent, String> {
    let proxy = proxy::for_url(url, |name| std::env::var(name).ok())?;
    let uses_tls =
        [url].into_iter().chain(proxy.as_ref().map(|it| it.uri())).any(|it| it.scheme_str() == Some("https"));
    let mut config = Agent::config_builder().user_agent("hookline").max_redirects(0).http_status_as_error(false);
    if uses_tls {
        config = config.tls_config(TlsConfig::builder().root_certs(roots()?).build());
    }
    Ok(config.proxy(proxy).build().new_agent())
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

/// The pause that `Retry-After` asks for, as seconds or as a date.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let value = response.headers().get("retry-after")?.to_str().ok()?.trim();
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    value.parse().ok().map(Duration::from_secs).or_else(|| httpdate::parse_http_date(value).ok().map(until))
}

/// Returns whether the pause ran to its end.
fn sleep(pause: Duration, cancelled: Cancelled<'_>) -> bool {
    let end = Instant::now() + pause;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        if cancelled() {
            return false;
        }
        std::thread::sleep(left.min(TICK));
    }
    true
}

/// A chat request for a server that has no structured output.
fn without_response_format(body: &[u8]) -> Option<Vec<u8>> {
    let mut request: Map<String, Value> = serde_json::from_slice(body).ok()?;
    request.remove("response_format")?;
    serde_json::to_vec(&request).ok()
}

/// The requests of one job.
struct Exchange<'j> {
    job: &'j Job,
    http: &'j Http,
    url: Uri,
    agent: Agent,
    deadline: Instant,
}

impl Exchange<'_> {
    /// The URL may hold a token, so messages name only its host, or the variable that it is from.
    fn host(&self) -> String {
        let host = || self.url.host().unwrap_or_default().into();
        self.http.url_variables.first().map_or_else(host, |name| format!("${name}"))
    }

    /// Servers and libraries quote the request in their errors, so its credentials are taken out.
    fn without_credentials(&self, text: String) -> String {
        let variables = self.http.variables.iter().filter_map(|name| std::env::var(name).ok());
        let in_headers = self.http.headers.iter().filter_map(|(_, value)| value.split(' ').next_back());
        let in_query =
            self.url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|it| it.rsplit('=').next());
        let mut private: Vec<_> = variables.chain(in_headers.chain(in_query).map(String::from)).collect();
        private.extend([self.url.path().trim_end_matches("/chat/completions").into()]);
        if !self.http.url_variables.is_empty() {
            private.extend(self.url.path().split('/').chain(self.url.host()).map(String::from));
        }
        private.iter().filter(|it| it.len() > 3).fold(text, |text, it| text.replace(it, "[REDACTED]"))
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn failed(&self, error: ureq::Error) -> Fault {
        match error {
            ureq::Error::Timeout(_) => self.job.timed_out(),
            error => {
                let why = self.without_credentials(error.to_string());
                FailureKind::Crashed.because(format!("the request to {} failed: {why}", self.host()))
            }
        }
    }

    fn send(&self, body: &[u8]) -> Result<Response<Body>, Fault> {
        let mut request = self.agent.post(&self.url).config().timeout_global(Some(self.time_left())).build();
        for (name, value) in headers(self.http) {
            request = request.header(name, value);
        }
        request.send(body).map_err(|error| self.failed(error))
    }

    /// Sends again while the server is busy or failing, and there is time.
    fn send_with_retries(&self, body: &[u8], cancelled: Cancelled<'_>) -> Result<Response<Body>, Fault> {
        for usual_pause in PAUSES {
            let response = self.send(body)?;
            let may_pass = response.status() == StatusCode::TOO_MANY_REQUESTS || response.status().is_server_error();
            let pause = retry_after(&response).unwrap_or(usual_pause);
            if !may_pass || pause >= self.time_left() || !sleep(pause, cancelled) {
                return Ok(response);
            }
        }
        self.send(body)
    }

    /// The status and the start of the body.
    fn rejected(&self, response: Response<Body>) -> Fault {
        let (status, mut body) = (response.status(), Vec::new());
        // The status is the failure, whether or not the body arrives.
        let _ = response.into_body().into_reader().take(ERROR_BYTES_READ).read_to_end(&mut body);
        let body = String::from_utf8_lossy(&body).split_whitespace().collect::<Vec<_>>().join(" ");
        let body = self.without_credentials(body);
        let detail = match text::head(&secret::mask(&body), ERROR_BYTES_SHOWN) {
            _ if status.is_redirection() => "; redirects are not followed, so give the final URL".into(),
            "" => String::new(),
            shown => format!(": {shown}"),
        };
        FailureKind::Crashed.because(format!("{} replied {status}{detail}", self.host()))
    }

    /// What has arrived is kept even if the rest does not, since it may hold a refusal.
    fn output(&self, response: Response<Body>) -> Output {
        let (mut stdout, cap) = (Vec::new(), self.job.output_cap);
        let end = match response.into_body().into_reader().take((cap as u64).saturating_add(1)).read_to_end(&mut stdout)
        {
            Ok(size) if size > cap => Err(self.job.too_much_output()),
            Ok(_) => Ok(0),
            Err(error) => Err(self.failed(error.into())),
        };
        Output { end, stdout, ..Output::default() }
    }
}

pub(super) fn post(job: &Job, http: &Http, cancelled: Cancelled<'_>) -> Result<Output, Fault> {
    let unsent = |why: String| FailureKind::Crashed.because(format!("the request cannot be sent: {why}"));
    let url = address(http).map_err(unsent)?;
    let agent = agent(&url).map_err(unsent)?;
    let exchange = Exchange { job, http, url, agent, deadline: Instant::now() + job.timeout };
    let mut response = exchange.send_with_retries(&job.input, cancelled)?;
    if matches!(job.task, Task::Chat(_))
        && matches!(response.status(), StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY)
        && let Some(plainer) = without_response_format(&job.input)
    {
        response = exchange.send_with_retries(&plainer, cancelled)?;
    }
    if response.status().is_success() { Ok(exchange.output(response)) } else { Err(exchange.rejected(response)) }
}
