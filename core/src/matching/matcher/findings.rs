//! What the reader has found in a call, as plain lists for conditions and scripts.

use serde_json::{Value, json};

use super::Subject;
use crate::matching::footprint::{Gap, NUMBER, UNKNOWN};
use crate::matching::git;

fn listed(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut known = foldhash::HashSet::default();
    let items = items.map(|item| item.replace(UNKNOWN, "$?").replace(NUMBER, "{..}"));
    items.filter(|item| known.insert(item.clone())).collect()
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "'\"\\;&|<>()`".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl Subject<'_> {
    /// Each as an absolute path.
    pub(crate) fn paths(&self, vocabulary: usize) -> Result<Vec<String>, Gap> {
        let touches = self.reading(vocabulary).whole()?.touches.iter().filter(|touch| !touch.route.is_vague);
        Ok(listed(touches.map(|touch| self.place(touch).spelt.to_string())))
    }

    pub(crate) fn hosts(&self, vocabulary: usize) -> Result<Vec<String>, Gap> {
        let hosts = self.reading(vocabulary).whole()?.hosts.iter().filter(|contact| !contact.route.is_vague);
        Ok(listed(
            hosts.map(|it| if it.is_unknown && !it.host.contains(UNKNOWN) { UNKNOWN.into() } else { it.host.clone() }),
        ))
    }

    /// Each as a line of its own, with its variables filled in. A wrapper and what it runs are two.
    pub(crate) fn commands(&self, vocabulary: usize) -> Result<Vec<String>, Gap> {
        let commands = self.reading(vocabulary).whole()?.commands.iter().filter(|command| !command.route.guessed);
        Ok(listed(commands.map(|it| it.invocation.words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))))
    }

    /// The branch that the call works on. It is empty outside a repository, and with a detached head.
    pub(crate) fn git_branch(&self, vocabulary: usize) -> Result<String, String> {
        let footprint = self.reading(vocabulary).whole().map_err(|gap| gap.to_string())?;
        git::branch_of_call(footprint, &self.cwd())
    }

    /// For a script. A list is null if the call could not be read whole.
    pub(crate) fn findings(&self, vocabulary: usize) -> Value {
        let [paths, hosts, commands] =
            [Self::paths, Self::hosts, Self::commands].map(|list| list(self, vocabulary).ok());
        json!({"paths": paths, "hosts": hosts, "commands": commands})
    }
}
