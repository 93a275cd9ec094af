//! The checks that an HTTP hook of any dialect gets when it is loaded.

use super::Compiler;
use super::script::variables_in;
use crate::policy::document::{Checked, Node};
use crate::policy::hook::Http;
use crate::system::exec;

/// Where an OpenAI-compatible server takes chats. A query, such as Azure's `?api-version=`, stays at the end.
pub(super) fn chat_url(url: &str) -> String {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let base = base.trim_end_matches('/');
    let path = if base.contains("/chat/completions") { "" } else { "/chat/completions" };
    [base, path, query].concat()
}

impl Compiler<'_> {
    /// An `http` hook of hookline's own, whose URL may use the variables that are listed too.
    pub(super) fn own_http(&mut self, node: &Node, mut http: Http) -> Checked<Box<Http>> {
        let named = || http.url.split('$').skip(1).map(|after| exec::split_name(after).0);
        let (listed, unlisted): (Vec<_>, Vec<_>) = named().partition(|name| http.variables.iter().any(|it| it == name));
        if let Some(name) = unlisted.first().filter(|_| listed.is_empty() && !exec::is_url(&http.url)) {
            let message = format!("`{}` is not an http or https URL; to use `${name}`, list it under `env`", http.url);
            return Err(node.near("url").problem("bad-value", message));
        }
        let body = http.body.as_ref().map(ToString::to_string).unwrap_or_default();
        if let Some(name) = http.variables.iter().find(|name| body.contains(&format!("${{{name}}}"))) {
            let message =
                format!("`body` takes the event's fields, not variables; put `${name}` in the URL or a header");
            return Err(node.near("body").problem("bad-value", message));
        }
        http.url_variables = listed.into_iter().map(String::from).collect();
        self.http(node, http, "env")
    }

    /// `field` is where this dialect lists the variables that headers may use.
    pub(super) fn http(&mut self, node: &Node, http: Http, field: &str) -> Checked<Box<Http>> {
        if !cfg!(feature = "http") {
            return Err(node.problem("bad-value", exec::NO_HTTP));
        }
        if http.url_variables.is_empty() && !exec::is_url(&http.url) {
            let fix =
                if http.url.contains('$') { "variables work only in headers, so write it out" } else { "mend it" };
            let message = format!("`{}` is not an http or https URL; {fix}", http.url);
            return Err(node.near("url").problem("bad-value", message));
        }
        if let Some((name, _)) = http.headers.iter().find(|(name, _)| name.parse::<http::HeaderName>().is_err()) {
            let message = format!("`{name}` cannot be a header's name; use letters, digits and `-`");
            return Err(node.near("headers").problem("bad-value", message));
        }
        let used = http.headers.iter().flat_map(|(_, value)| variables_in(value));
        for name in used.filter(|name| !http.variables.iter().any(|allowed| allowed == name)) {
            let message = format!("`${name}` will be empty in the header; list it under `{field}`");
            self.warn(node.near("headers"), "withheld-variable", message);
        }
        Ok(Box::new(http))
    }
}
