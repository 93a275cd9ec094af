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
    /// `field` is where this dialect lists the variables that headers may use.
    pub(super) fn http(&mut self, node: &Node, http: Http, field: &str) -> Checked<Box<Http>> {
        if !exec::is_url(&http.url) {
            let fix =
                if http.url.contains('$') { "variables work only in headers, so write it out" } else { "mend it" };
            let message = format!("`{}` is not an http or https URL; {fix}", http.url);
            return Err(node.near("url").problem("bad-value", message));
        }
        if let Some((name, _)) = http.headers.iter().find(|(name, _)| name.parse::<ureq::http::HeaderName>().is_err()) {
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
