//! The alternatives in a rule's command: `git stash {drop,clear}` is two lines.

/// The text before the first unquoted braces that hold a comma, the choices in them, and the text after them.
fn first_choice(line: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (mut quote, mut depth, mut cuts) = (None, 0_usize, Vec::new());
    for (at, byte) in line.bytes().enumerate() {
        match (byte, quote) {
            (_, Some(mark)) => quote = Some(mark).filter(|mark| *mark != byte),
            (b'"' | b'\'', _) => quote = Some(byte),
            (b'{', _) => {
                depth += 1;
                cuts.extend((depth == 1).then_some(at));
            }
            (b',', _) if depth == 1 => cuts.push(at),
            (b'}', _) if depth == 1 && cuts.len() > 1 => {
                cuts.push(at);
                let choices = cuts.windows(2).map(|cut| &line[cut[0] + 1..cut[1]]);
                return Some((&line[..cuts[0]], choices.collect(), &line[at + 1..]));
            }
            (b'}', _) => {
                depth = depth.saturating_sub(1);
                cuts.truncate(if depth == 0 { 0 } else { cuts.len() });
            }
            _ => {}
        }
    }
    None
}

/// The most commands that one line of a rule may stand for, and the most braces in it.
const MOST_LINES: usize = 10_000;
const MOST_BRACES: usize = 64;

fn count(line: &str) -> usize {
    first_choice(line).map_or(1, |(_, choices, after)| {
        choices.into_iter().map(count).fold(0, usize::saturating_add).saturating_mul(count(after))
    })
}

pub(super) fn has_choice(line: &str) -> bool {
    line.contains('{') && first_choice(line).is_some()
}

pub(super) fn check(line: &str) -> Result<(), String> {
    match (line.matches('{').count() <= MOST_BRACES).then(|| count(line)) {
        Some(..=MOST_LINES) => Ok(()),
        _ => Err(format!("`{line}` stands for more than {MOST_LINES} commands; split it")),
    }
}

pub(super) fn first_line(line: &str) -> String {
    let mut line = line.to_owned();
    for _ in 0..MOST_BRACES {
        let Some((before, choices, after)) = first_choice(&line) else { break };
        line = [before, choices[0], after].concat();
    }
    line
}

/// Adds the lines that `line` stands for. Only braces for which `goes_on_after` holds of the text before are opened.
fn spell_out(line: String, goes_on_after: &impl Fn(&str) -> bool, lines: &mut Vec<String>) {
    let may_choose = line.bytes().position(|byte| byte == b'{').is_some_and(|at| goes_on_after(&line[..at]));
    match may_choose.then(|| first_choice(&line)).flatten() {
        Some((before, choices, after)) => {
            choices.into_iter().for_each(|choice| spell_out([before, choice, after].concat(), goes_on_after, lines));
        }
        None => lines.push(line),
    }
}

/// All the lines that one which has been checked stands for.
pub(super) fn lines(line: &str) -> Vec<String> {
    let mut lines = Vec::new();
    spell_out(line.into(), &|_| true, &mut lines);
    lines
}

/// The same, but only as far as it takes for each line to start with one program.
pub(super) fn by_program(line: &str) -> Vec<String> {
    let mut lines = Vec::new();
    spell_out(line.into(), &|before| !before.trim_start_matches(['!', ' ']).contains(' '), &mut lines);
    lines
}
