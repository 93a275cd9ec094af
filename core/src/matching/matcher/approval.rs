//! When an approval counts. One match is enough to refuse a call, but an approval must cover all of it.

use super::{Condition, Matcher, Stance, Subject};
use crate::matching::footprint::{Access, Command, Footprint, Route};

/// A longer line is never approved. This keeps the check linear.
const MOST_COMMANDS: usize = 64;

impl Condition {
    /// Whether it can hold because of one command in a line, and say nothing of the others.
    fn is_partial(&self) -> bool {
        self.names_part() || matches!(self, Self::When(expression) if expression.reads_line())
    }

    /// Whether it says which command in a line it is about.
    fn names_part(&self) -> bool {
        match self {
            Self::Command(_) | Self::Host(_) | Self::Path(_) | Self::Pattern(_) | Self::AnyOf(_) => true,
            Self::Args(test) => !test.is_exact(),
            Self::Field(..)
            | Self::NotReadOnly
            | Self::Annotations(_)
            | Self::JsonPattern(_)
            | Self::Secret(_)
            | Self::NotFrom(..)
            | Self::When(_)
            | Self::WritesMask(_) => false,
        }
    }
}

impl Matcher {
    fn has(&self, is_wanted: fn(&Condition) -> bool) -> bool {
        self.conditions.iter().any(is_wanted)
    }

    /// Whether it holds of the call with nothing given the benefit of the doubt, such as one item of a list.
    fn surely_holds(&self, subject: &Subject<'_>) -> bool {
        let every_item =
            |it: &Condition| !matches!(it, Condition::Args(test) if !test.holds_for_all(&subject.event.args));
        matches!(self.test(subject, Stance::Sure), Ok(Some(_))) && self.conditions.iter().all(every_item)
    }

    /// Whether it covers one command of the call, or with `None` what the tool itself touches.
    fn covers(&self, subject: &Subject<'_>, footprint: &Footprint, at: Option<usize>, is_alone: bool) -> bool {
        let belongs = |route: &Route| route.command == at && !route.guessed;
        let touches = footprint.touches.iter().filter(|touch| belongs(&touch.route));
        let hosts = footprint.hosts.iter().filter(|contact| belongs(&contact.route));
        let (has_paths, has_hosts) = (touches.clone().next().is_some(), hosts.clone().next().is_some());
        let command = at.map(|at| &footprint.commands[at].invocation);
        let holds = |condition: &Condition| match condition {
            Condition::Command(rule) => at.is_some_and(|at| rule.covers(footprint, at)),
            Condition::Path(rule) => has_paths && touches.clone().all(|touch| rule.confines(touch, subject)),
            Condition::Host(rule) => has_hosts && hosts.clone().all(|contact| rule.surely_covers(contact)),
            Condition::Pattern(patterns) => command.is_none_or(|command| {
                patterns.iter().any(|pattern| matches!(pattern.find(&command.words.join(" ")), Ok(Some(_))))
            }),
            Condition::Args(test) => is_alone || test.is_exact(),
            Condition::AnyOf(_) => false,
            // These are about the call as a whole, of which they are known to hold.
            Condition::Field(..)
            | Condition::NotReadOnly
            | Condition::Annotations(_)
            | Condition::JsonPattern(_)
            | Condition::Secret(_)
            | Condition::NotFrom(..)
            | Condition::WritesMask(_) => true,
            // It may hold because of any one command.
            Condition::When(expression) => is_alone || !expression.reads_line() || self.has(Condition::names_part),
        };
        // A rule about files does not send them anywhere, and one about a host does not touch any.
        let (names_paths, names_hosts) =
            (self.has(|it| matches!(it, Condition::Path(_))), self.has(|it| matches!(it, Condition::Host(_))));
        let strays = names_paths && !names_hosts && has_hosts || names_hosts && !names_paths && has_paths;
        // Unless it names the command too, it knows nothing of what else that does.
        let is_plain =
            command.is_none_or(|it| it.is_plain) && !touches.clone().any(|it| it.access.contains(Access::RUN));
        self.conditions.iter().all(holds)
            && !strays
            && (is_plain || !(names_paths || names_hosts) || self.has(|it| matches!(it, Condition::Command(_))))
    }
}

/// Whether a command has to be accounted for, by an approval or an allowlist.
pub(super) fn needs_cover(command: &Command) -> bool {
    !command.route.guessed && (!command.invocation.transparent || command.invocation.words[0].contains('/'))
}

/// For each of the matchers of hooks that approve, whether its approval counts. Between them they may cover a line.
pub(crate) fn covering(matchers: &[&Matcher], subject: &Subject<'_>) -> Vec<bool> {
    let sure: Vec<_> = matchers.iter().map(|matcher| matcher.surely_holds(subject)).collect();
    let partial = matchers.iter().zip(&sure).filter(|(matcher, sure)| **sure && matcher.has(Condition::is_partial));
    let partial: Vec<_> = partial.map(|(matcher, _)| *matcher).collect();
    let vocabulary = partial.iter().map(|matcher| matcher.vocabulary()).max();
    let is_covered = vocabulary.and_then(|it| subject.reading(it).whole().ok()).is_some_and(|footprint| {
        let commands: Vec<_> =
            (0..footprint.commands.len()).filter(|at| needs_cover(&footprint.commands[*at])).collect();
        let covered = |at| partial.iter().any(|matcher| matcher.covers(subject, footprint, at, commands.len() <= 1));
        !footprint.doubtful
            && commands.len() <= MOST_COMMANDS
            && if commands.is_empty() { covered(None) } else { commands.iter().all(|at| covered(Some(*at))) }
    });
    matchers
        .iter()
        .zip(sure)
        .map(|(matcher, sure)| sure && (is_covered || !matcher.has(Condition::is_partial)))
        .collect()
}
