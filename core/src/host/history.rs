//! What a conversation's earlier messages say about the turn that is about to begin.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A message of a conversation, as far as its kind matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MessageKind {
    /// The user's.
    Prompt,
    /// The model's, with no tool call.
    Words,
    /// A tool call, or its result.
    Work,
    /// Anything else, such as a system prompt.
    Other,
}

/// The end of a conversation that no model has answered yet, by the positions of its messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unanswered {
    /// The new prompts.
    pub prompts: Vec<usize>,
    /// The start of an answer that the caller has written after them. It must stay last.
    pub prefill: Vec<usize>,
    /// Whether no turn came before.
    pub is_first: bool,
}

impl Unanswered {
    /// Finds it in a conversation.
    pub fn of(kinds: &[MessageKind]) -> Self {
        use MessageKind::{Prompt, Words, Work};
        let end = kinds.iter().rposition(|kind| matches!(kind, Prompt | Work)).map_or(0, |at| at + 1);
        let start = kinds[..end].iter().rposition(|kind| matches!(kind, Words | Work)).map_or(0, |at| at + 1);
        let from = |start, wanted| (start..kinds.len()).filter(|at| kinds[*at] == wanted).collect();
        Self { prompts: from(start, Prompt), prefill: from(end, Words), is_first: start == 0 }
    }
}

/// A call that has a result in a conversation's history.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PastCall {
    /// The tool.
    pub name: String,
    /// Its arguments.
    pub args: Value,
    /// What the model read of it.
    pub result: Value,
}
