//! The table of other ways to say a command. `synonyms.txt` holds it and explains its notation.

use std::sync::LazyLock;

use compact_str::CompactString;
use foldhash::HashMap;

use super::{Invocation, Programs};

#[derive(Clone)]
struct Row {
    operands: Vec<&'static str>,
    /// Without dashes.
    flags: Vec<&'static str>,
    spellings: &'static str,
}

/// By program.
static ROWS: LazyLock<HashMap<&str, Vec<Row>>> = LazyLock::new(|| {
    let mut rows: HashMap<_, Vec<_>> = HashMap::default();
    let lines = include_str!("synonyms.txt").lines().filter(|line| !line.starts_with('#'));
    for (words, spellings) in lines.filter_map(|line| line.split_once(": ")) {
        let (programs, words) = words.split_once(' ').unwrap_or((words, ""));
        let operands = words.split(' ').filter(|word| !word.starts_with('-')).collect();
        let row = Row {
            operands,
            flags: words
                .split(' ')
                .filter(|word| word.starts_with('-'))
                .map(|flag| flag.trim_start_matches('-'))
                .collect(),
            spellings,
        };
        programs.split('|').for_each(|program| rows.entry(program).or_default().push(row.clone()));
    }
    rows
});

impl Row {
    /// What `$0`, `$1` and so on stand for, if the row is about this command.
    fn read<'c>(&self, command: &'c Invocation) -> Option<Vec<&'c str>> {
        let word = |(wanted, word): (&&str, &'c str)| match wanted.strip_prefix('*') {
            Some(ending) => word.strip_suffix(ending),
            None => wanted.split('|').any(|one| one == word).then_some(word),
        };
        let given = command.operands.get(..self.operands.len())?.iter().map(|operand| operand.text.as_str());
        let has_flags = self.flags.iter().all(|name| command.flags.iter().any(|flag| flag.name == name));
        std::iter::once(has_flags.then_some(command.program.as_str()))
            .chain(self.operands.iter().zip(given).map(word))
            .collect()
    }

    fn spell(&self, spelling: &str, values: &[&str], command: &Invocation, programs: &Programs) -> Invocation {
        let fill = |word: &str| {
            let filled = word.split_once('$').and_then(|(before, rest)| {
                let (number, after) = rest.split_at_checked(1)?;
                Some([before, values.get(number.parse::<usize>().ok()?)?, after].concat())
            });
            CompactString::from(filled.as_deref().unwrap_or(word))
        };
        let further = &command.operands[self.operands.len()..];
        // A last `*` asks for some operand, and the rule's own are enough.
        let spelling = spelling.strip_suffix(" *").filter(|_| !further.is_empty()).unwrap_or(spelling);
        let mut spelt = Invocation::of(spelling.split(' ').map(fill).collect(), programs);
        spelt.operands.extend_from_slice(further);
        spelt.flags.extend(command.flags.iter().filter(|flag| !self.flags.contains(&flag.name.as_str())).cloned());
        spelt
    }
}

/// The other commands that do what this one does.
pub(crate) fn synonyms(command: &Invocation, programs: &Programs) -> Vec<Invocation> {
    let mut found = Vec::new();
    for row in ROWS.get(command.program.as_str()).into_iter().flatten() {
        if let Some(values) = row.read(command) {
            found.extend(row.spellings.split(", ").map(|spelling| row.spell(spelling, &values, command, programs)));
        }
    }
    found
}
