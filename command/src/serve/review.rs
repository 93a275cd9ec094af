//! The routes that only the approvals page needs.

use hookline::internal::json;
use hookline::{Engine, LogFilter, Ticket, TicketState};
use serde_json::{Value, json};

use super::access::Signer;
use super::api::{Encoded, Input, encode, known};
use super::changes;

/// Whose name goes on this request's answers.
pub(super) fn me(_: &Engine, input: &Input) -> Encoded {
    let name = if let Signer::Verified(name) = &input.signer { Some(name) } else { None };
    encode(&json!({"name": name, "from_header": !matches!(input.signer, Signer::Anyone)}))
}

/// Every waiting call, without its arguments.
pub(super) fn queue(engine: &Engine, _: &Input) -> Encoded {
    let entry = |ticket: Ticket| {
        let user = ticket.user.as_ref().and_then(|user| user.get("id")).map(json::display).unwrap_or_default();
        json!({"ticket": ticket.ticket, "session": ticket.session_id, "user": user, "hooks": ticket.hooks})
    };
    encode(&json!({"queue": engine.pending()?.into_iter().map(entry).collect::<Value>()}))
}

/// A ticket, with its changes to files while it waits, and the record of its answer afterwards.
pub(super) fn review(engine: &Engine, input: &Input) -> Encoded {
    let ticket = known(engine, &input.ticket)?;
    if ticket.state == TicketState::Pending {
        let changes = changes::of(&ticket, &engine.root());
        return encode(&json!({"ticket": ticket, "changes": changes, "answer": null}));
    }
    let answers = LogFilter {
        kind: Some("resolution".into()),
        session: Some(ticket.session_id.clone()),
        ticket: Some(ticket.ticket.clone()),
        limit: Some(1),
        ..LogFilter::default()
    };
    encode(&json!({"ticket": ticket, "changes": [], "answer": engine.log(&answers)?.pop()}))
}
