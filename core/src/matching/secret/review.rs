//! Masking for a person who is to judge what a call would do. There, a mask must never hide a command.

use std::ops::Range;

use crate::matching::footprint::{self, Footprint};

/// Where one command ends, and another or a redirection can begin.
const OPERATORS: [char; 8] = [';', '&', '|', '`', '(', '<', '>', '\n'];

/// Of the credentials `found` in the field `name`, the parts that can be masked without hiding what a shell would do.
pub(super) fn without_commands(name: &str, text: &str, mut found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let is_data = footprint::is_data_field(name);
    // After `NAME= `, the next word is the program.
    found.retain(|range| {
        let assigned = text[..range.start].trim_end_matches([' ', '\t']).strip_suffix('=');
        let is_program = assigned.is_some_and(|it| it.len() + 1 < range.start && !it.ends_with([' ', '\t']));
        !(is_program && footprint::is_shell_field(name))
    });
    let has_operator = |range: &Range<usize>| text[range.clone()].contains(OPERATORS);
    let shape = |line: &str| {
        let Footprint { commands, touches, .. } = Footprint::of_line(line, "/", "/", &[]);
        (commands.iter().filter(|it| !it.route.guessed).count(), touches.iter().filter(|it| !it.route.guessed).count())
    };
    let hides_something = || {
        let (whole, masked) = (shape(text), shape(&super::covered(text, &found).replace(['[', ']'], "")));
        whole.0 > masked.0 || whole.1 > masked.1
    };
    if !found.iter().any(has_operator) || !is_data && !hides_something() {
        return found;
    }
    for range in &mut found {
        let value = &text[range.clone()];
        // A private key's lines are no commands. In a file's text, neither is the rest of a password.
        let starts_command =
            |at: &usize| !is_data || footprint::looks_like_command(value[*at..].trim_start_matches(OPERATORS));
        let cut = value.match_indices(OPERATORS).map(|(at, _)| at).find(starts_command);
        range.end = cut.filter(|_| !value.starts_with("-----")).map_or(range.end, |at| range.start + at);
    }
    found.retain(|range| !range.is_empty());
    found
}
