//! What `redact` lists.

use std::sync::Arc;

use super::conditions::regex;
use crate::matching::secret::Redaction;
use crate::policy::diagnostic::suggestion;
use crate::policy::dialect::Compiler;
use crate::policy::document::{Checked, Node};

/// `None` if it masks nothing.
pub(super) fn redaction(node: &Node, compiler: &mut Compiler<'_>) -> Checked<Option<Redaction>> {
    if let Some(masks) = node.flag() {
        return Ok(masks.then(|| Redaction::SECRETS.clone()));
    }
    let mut redaction = Redaction::default();
    for item in node.items() {
        match (item.text(), item.entries()) {
            (Some("secrets"), _) => redaction.secrets = true,
            (Some("email"), _) => redaction.email = true,
            (Some("card"), _) => redaction.card = true,
            (None, [entry]) if entry.key == "regex" => {
                compiler.check_escapes(&entry.value);
                let pattern = regex(entry.value.read()?).map_err(|why| entry.value.problem("bad-regex", why))?;
                redaction.regexes.push(Arc::new(pattern));
            }
            (name, _) => {
                let hint = suggestion(name.unwrap_or_default(), ["secrets", "email", "card"].into_iter());
                let message = format!(
                    "`redact` takes true, or a list of names and `{{regex: ...}}`, not {}{hint}",
                    item.to_json()
                );
                return Err(item.problem("bad-value", message));
            }
        }
    }
    Ok(Some(redaction).filter(|_| !node.items().is_empty()))
}
