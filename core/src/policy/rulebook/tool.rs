//! The tool with which an agent lists rules and proposes changes to them. Each change waits for a person.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::locate::{self, Place};
use super::{Change, Edit, edit, neo};
use crate::engine::Engine;
use crate::error::Error;
use crate::event::Event;
use crate::ledger::hold::Hold;
use crate::ledger::ticket::{self, Held, TicketState};
use crate::matching::secret;
use crate::policy::hook::{Effect, Scope};
use crate::run::answer::Action;
use crate::system::store::{Entry, Mode, Summary, now};
use crate::text::json;

/// The tool and the hook on a proposal's ticket. It is not the tool's own name, so that a host that also checks the
/// tool call as such does not spend the ticket.
const PROPOSAL: &str = "hookline:rules";
/// The most bytes of JSON in a request. A person has to read it all before approving it.
const MAX_REQUEST: usize = 16 << 10;

const DESCRIPTION: &str = "List the rules that govern your tool calls, or propose a change to them when the user asks \
for one. Listing changes nothing. A proposal (add, enable, disable, delete) returns a ticket, and takes effect only \
after a person has approved that ticket and you have made the same call again. Only rules of this session and of the \
user can be changed; the project's and the administrator's cannot.";
const RULE: &str = "For add: a rule with an optional `id`, `on` (an event; by default PreToolUse), `match` (any of \
tool, path, access, command, host, args, pattern, secret) and one action: deny or ask (a reason), context (a text), \
modify or retry (a patch of the arguments), approve or redact (true), or judge (a question). For example: \
{\"id\": \"vendor\", \"match\": {\"path\": \"vendor/\"}, \"deny\": \"vendor/ is off limits.\"}";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    List,
    Add,
    Enable,
    Disable,
    Delete,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    action: Verb,
    scope: Option<Scope>,
    id: Option<String>,
    rule: Option<Value>,
}

/// A change that has been checked, and could be made now.
struct Proposal {
    /// What a person is asked to approve. It holds the rule itself, since an id can come to name another.
    question: Value,
    work: Work,
}

enum Work {
    /// Add a session rule, or replace the one with this id.
    Put(Option<String>, Value),
    Remove(String),
    User(Box<Edit>),
}

fn refusal<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::Usage(why.into()))
}

fn reply(status: &str, ticket: Option<&str>, message: &str) -> Value {
    json!({"status": status, "ticket": ticket, "message": secret::mask(message)})
}

impl Request {
    fn read(args: Value) -> Result<Self, Error> {
        if args.to_string().len() > MAX_REQUEST {
            return refusal(format!("the request is over {MAX_REQUEST} bytes"));
        }
        serde_json::from_value(args).or_else(|error| refusal(format!("the arguments do not fit the schema: {error}")))
    }
}

impl Engine {
    /// The definition of a tool with which an agent lists rules and proposes changes: `name`, `description` and
    /// `input_schema`. Hand its calls to [`Self::call_rules_tool`].
    pub fn rules_tool(&self) -> Value {
        json!({
            "name": "hookline_rules",
            "description": DESCRIPTION,
            "input_schema": {
                "type": "object",
                "properties": {
                    "action": {"type": "string", "enum": ["list", "add", "enable", "disable", "delete"]},
                    "scope": {
                        "type": "string",
                        "enum": ["session", "user"],
                        "description": "For add: this session alone (the default), or all of the user's projects.",
                    },
                    "rule": {"type": "object", "description": RULE},
                    "id": {"type": "string", "description": "For enable, disable and delete: an id from list."},
                },
                "required": ["action"],
                "additionalProperties": false,
            },
        })
    }

    /// Answers one call of [`Self::rules_tool`] with the result for the model. Its `status` is `listed` (with
    /// `rules`), or else `pending`, `applied`, `rejected`, `expired` or `refused` (with `ticket` and `message`).
    ///
    /// A proposal raises a ticket. Once a person has approved that, the same call applies the change, once. A session
    /// rule binds the events with this `session_id`, for as long as this engine lives. Only a failing store is an
    /// error: the model's own mistakes are `refused`, so that it can mend them. The call may block on the store.
    pub fn call_rules_tool(&self, args: Value, session_id: &str) -> Result<Value, Error> {
        let answer = Request::read(args).and_then(|request| match request.action {
            Verb::List => Ok(self.list_rules(session_id)),
            _ => self.propose(self.check_request(request, session_id)?, session_id),
        });
        match answer {
            Err(error @ (Error::Usage(_) | Error::Policy(_))) => Ok(reply("refused", None, &error.to_string())),
            answer => answer,
        }
    }

    fn list_rules(&self, session: &str) -> Value {
        let (owned, own_file) = (self.owned_rules(), locate::own_file().ok());
        let rules = self.hooks().into_iter().filter_map(|hook| {
            let owner = owned.iter().find(|(rule, _)| *rule.id == hook.id && hook.file.is_none()).map(|it| &*it.1);
            let changeable = owner.is_some() || hook.file.is_some() && hook.file == own_file;
            let (id, scope, state, action) = (hook.id, hook.scope, hook.state, hook.action);
            let listed = json!({
                "id": id, "scope": scope, "state": state, "action": action,
                "rule": hook.config, "changeable": changeable,
            });
            owner.is_none_or(|owner| owner == session).then_some(listed)
        });
        json!({"status": "listed", "rules": rules.collect::<Vec<_>>()})
    }

    fn check_request(&self, request: Request, session: &str) -> Result<Proposal, Error> {
        let id = || request.id.clone().map_or_else(|| refusal("`id` is needed; `list` shows each rule's"), Ok);
        let change = match request.action {
            Verb::Enable => Change::Enable(id()?),
            Verb::Disable => Change::Disable(id()?),
            Verb::Delete => Change::Delete(id()?),
            Verb::Add => return self.check_addition(request, session),
            Verb::List => return refusal("`list` is no change"),
        };
        let (id, policy, own_file) = (id()?, self.policy(), locate::own_file().ok());
        let owned = self.owned_rules().into_iter().find(|(rule, owner)| *rule.id == id && **owner == *session);
        let (hook, work) = match (owned, policy.loaded.hooks.iter().find(|hook| *hook.id == id)) {
            (Some((hook, _)), other) if other.is_none() || request.scope != Some(Scope::User) => {
                let mut rule: Value = serde_json::from_str(hook.config.text()).unwrap_or_default();
                rule["enabled"] = json!(request.action == Verb::Enable);
                (
                    hook,
                    if request.action == Verb::Delete {
                        Work::Remove(id.clone())
                    } else {
                        Work::Put(Some(id.clone()), rule)
                    },
                )
            }
            (_, Some(hook)) => match Place::of(hook).filter(|place| Some(&place.file) == own_file.as_ref()) {
                Some(place) => (Arc::clone(hook), Work::User(Edit::alter(&policy.loaded, &place, &change)?.into())),
                None => return refusal(format!("`{id}` is a {} rule, which only a person can change", hook.scope)),
            },
            _ => return refusal(format!("neither this session nor the user has set a rule `{id}`")),
        };
        let scope = if matches!(work, Work::User(_)) { Scope::User } else { Scope::Session };
        let rule: Value = serde_json::from_str(hook.config.text()).unwrap_or_default();
        Ok(Proposal { question: json!({"action": request.action, "scope": scope, "id": id, "rule": rule}), work })
    }

    fn check_addition(&self, request: Request, session: &str) -> Result<Proposal, Error> {
        let Some(mut rule) = request.rule.filter(Value::is_object) else {
            return refusal("`rule` is needed, as an object");
        };
        let policy = self.policy();
        let loaded = &policy.loaded;
        let compiled = edit::compile(loaded, &rule)?;
        // These are refused, since a ticket could not show a person what a script or a server does.
        if matches!(compiled.effect, Effect::Script(_) | Effect::Http(_)) {
            return refusal("only a person can add a `run` or an `http` hook");
        }
        let mut scope = request.scope;
        if neo::is_rule(&rule) {
            (scope, rule) = (scope.or(neo::scope(&rule, &compiled)), neo::to_native(&rule, &compiled)?);
            edit::compile(loaded, &rule)?;
        }
        let scope = scope.unwrap_or(Scope::Session);
        let is_taken = || self.owned_rules().iter().any(|(old, owner)| old.id == compiled.id && **owner == *session);
        let reads_user_file = self.discovers() || locate::own_file().is_ok_and(|own| loaded.files.contains(&own));
        let work = match scope {
            Scope::Session if is_taken() => {
                return refusal(format!("this session has a rule `{}` already", compiled.id));
            }
            Scope::Session => Work::Put(None, rule.clone()),
            Scope::User if reads_user_file => Work::User(Edit::add(loaded, &locate::own_file()?, &rule)?.into()),
            Scope::User => return refusal("this program does not read the user's rules; propose a session rule"),
            _ => return refusal(format!("only a person can add a {scope} rule")),
        };
        Ok(Proposal { question: json!({"action": Verb::Add, "scope": scope, "rule": rule}), work })
    }

    fn propose(&self, proposal: Proposal, session: &str) -> Result<Value, Error> {
        let Held { shown, edited_args, result, .. } = self.settle_proposal(&proposal.question, session)?;
        let (ticket, by) = (Some(shown.ticket.as_str()), shown.by.as_deref().unwrap_or("a person"));
        Ok(match (shown.state, result) {
            (TicketState::Pending, _) => {
                let message = "Nothing has changed yet. Once a person has approved the ticket, make this call again.";
                reply("pending", ticket, message)
            }
            (TicketState::Approved, None) => {
                let edited = edited_args.map(|args| self.check_request(Request::read(args)?, session)).transpose()?;
                let Proposal { question, work } = edited.unwrap_or(proposal);
                match work {
                    Work::User(edit) => edit.apply()?,
                    Work::Put(id, rule) => {
                        self.put_owned_rule(edit::compile(&self.policy().loaded, &rule)?, id.as_deref(), session)
                    }
                    Work::Remove(id) => drop(self.remove_rule(&id)),
                }
                reply("applied", ticket, &format!("Approved by {by}, and now in force: {question}"))
            }
            (TicketState::Approved, Some(result)) => {
                reply("rejected", ticket, &format!("Nothing was changed. {by} answered: {}", json::display(&result)))
            }
            (TicketState::Rejected, _) => {
                reply("rejected", ticket, format!("Rejected by {by}. {}", shown.comment.unwrap_or_default()).trim_end())
            }
            _ => reply("expired", ticket, "The ticket expired before the change was approved and made."),
        })
    }

    /// The ticket that governs a proposal, raised if there is none. If it is approved, this call has spent it.
    fn settle_proposal(&self, question: &Value, session: &str) -> Result<Held, Error> {
        let policy = self.policy();
        let call = Event::call(PROPOSAL, question.clone());
        let event = Event { session_id: session.into(), cwd: (*policy.project).into(), ..call };
        let [action, scope] = ["action", "scope"].map(|key| json::display(&question[key]));
        let reason = format!("The agent proposes to {action} a {scope} rule.");
        let (hold, hooks) = (Hold::new(&event, None, &policy.project), [PROPOSAL.to_owned()]);
        let request = ticket::Request {
            action: Action::Ask,
            reason: Some(&reason),
            hooks: &hooks,
            rules: &[],
            matches: &[],
            ttl: policy.loaded.limits.ticket_ttl,
            redaction: secret::Redaction::SECRETS,
        };
        self.store().transact(Mode::Write(session), |txn| {
            let (held, answer) = match Held::under(txn, &hold.keys[0])? {
                None => (Held::raise(txn, &event, &request, hold.keys.clone(), &policy.project)?, Action::Ask),
                Some(mut held) if held.shown.state == TicketState::Approved => {
                    held.spend(txn).map(|()| (held, Action::Allow))?
                }
                Some(held) => return Ok(held),
            };
            let summary = Summary {
                kind: "verdict",
                hooks: hooks.to_vec(),
                answer: answer.name(),
                reason: Some(reason.clone()),
                by: held.shown.by.clone(),
                args: Some(held.shown.args.clone()),
                ..Summary::default()
            };
            let entry = Entry {
                time: now(),
                project: Arc::clone(&policy.project),
                session: session.into(),
                event: event.kind,
                tool: PROPOSAL.into(),
                policy: Some(policy.digest()),
                caller: Default::default(),
                ticket: Some(held.shown.ticket.clone()),
                runs: Vec::new(),
                summary: Some(Box::new(summary)),
            };
            txn.append(entry, policy.loaded.limits.audit_records).map(|()| held)
        })
    }
}
