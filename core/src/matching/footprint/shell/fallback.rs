//! Shell that cannot be parsed is read piece by piece and searched word by word, which errs toward finding too much.

use std::cell::OnceCell;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use super::parser;
use super::syntax::Form;
use super::world::{Possible, World};
use crate::matching::footprint::reader::Reader;
use crate::matching::footprint::role::Access;
use crate::matching::footprint::{Gap, Invocation, Programs};
use crate::matching::wildcard::Wildcard;

/// Words after a program's name that are taken for its own. Longer commands are found piece by piece.
const WINDOW: usize = 64;
/// The words that only give a line its structure.
const KEYWORDS: [&str; 16] = [
    "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "case", "esac", "function", "coproc", "{", "}",
    "[[",
];

fn ends_command(c: char) -> bool {
    ";&|()`\n".contains(c)
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || ends_command(c)
}

impl Reader<'_> {
    /// Reads what stands between the separators as commands, each of which may or may not run.
    pub(super) fn piece_by_piece(&mut self, text: &str, mut worlds: Possible) -> Possible {
        self.found.has_unparsed_shell |= !self.route.guessed;
        let text = text.replace("\\\n", " ");
        self.guessing(|reader| {
            for piece in text.split(ends_command).flat_map(|piece| piece.split(" { ")) {
                let mut piece = piece.trim_matches([' ', '\t', '\r', '<', '>', '$', '\\']);
                while let Some(keyword) = KEYWORDS.iter().find(|it| piece.split(ends_word).next() == Some(it)) {
                    piece = piece[keyword.len()..].trim_start();
                }
                if !piece.is_empty() && reader.afford(piece.len() * 4) {
                    let after = reader.piece(piece, &worlds);
                    worlds = reader.merged(after.and(std::mem::take(&mut worlds)));
                }
            }
        });
        worlds
    }

    fn piece(&mut self, piece: &str, worlds: &Possible) -> Possible {
        let is_loop = piece.starts_with("for ") || piece.starts_with("select ");
        let as_loop = is_loop.then(|| format!("{piece}; do :; done"));
        // A separator between quotes has left half a string.
        let unquoted = piece.replace(['\'', '"'], "");
        let plain = format!(": {}", unquoted.replace(['<', '>', '$', '\\'], " "));
        let spellings = [as_loop.as_deref().unwrap_or(piece), &unquoted, &plain];
        let parsed = spellings.into_iter().map(|text| parser::parse(text, self.depth)).find(|(_, rest)| rest.is_none());
        let Some((list, _)) = parsed else {
            self.give_up(Gap::Syntax);
            return Possible::default();
        };
        let Some(Form::For { name, words, .. }) = list.first().and_then(|(_, it)| Some(&it.stages.first()?.form))
        else {
            return self.list(&list, worlds.clone()).all();
        };
        let mut after = Possible::default();
        for world in worlds.iter() {
            let values = self.expand(words, world).into_iter().map(|arg| Some(arg.text.as_str().into())).collect();
            after.add(self.worlds.bind_any(world, name, values).into());
        }
        after
    }

    pub(super) fn word_by_word(&mut self, text: &str, worlds: &Possible) {
        let mut folders = HashSet::default();
        let worlds: Vec<_> = worlds.iter().filter(|world| folders.insert(self.worlds.folder(*world))).collect();
        // Once the reader has given up, this only serves to name the word that a rule refuses.
        let count = if self.gap.is_some() { 1 } else { worlds.len() };
        worlds.into_iter().take(count).for_each(|world| self.words_in(text, world));
    }

    pub(in crate::matching::footprint) fn words_in(&mut self, text: &str, world: World) {
        self.doubt();
        let bare = text.replace("\\\n", "").replace(['\'', '"'], "").replace("${HOME}", "~").replace("$HOME", "~");
        let unescaped = bare.replace('\\', "");
        let spellings = [Some(&unescaped), Some(&bare).filter(|bare| bare.len() != unescaped.len())];
        let words = spellings
            .into_iter()
            .flatten()
            .flat_map(|text| text.split(|c: char| ends_word(c) || "<>={},$".contains(c)).filter(|it| !it.is_empty()));
        // This takes time in proportion to the text, so it goes on when the budget is spent.
        let (budget, gap) = (self.budget, self.gap);
        self.guessing(|reader| {
            reader.route.is_vague = true;
            let (mut seen, mut moved, mut after_cd) = (HashSet::default(), world, false);
            for word in words {
                let path = reader.at_home(word);
                if seen.insert(word) {
                    reader.located(&path, Access::BOTH, world);
                    if moved != world {
                        reader.located(&path, Access::BOTH, moved);
                    }
                    if word.trim_matches('.').contains('.') && !word.contains("://") {
                        reader.contact(word);
                    }
                }
                if std::mem::replace(&mut after_cd, word == "cd") {
                    moved = reader.enter(moved, &path);
                }
            }
        });
        (self.budget, self.gap) = (budget, gap);
        self.afford(text.len() * 4);
        self.found.unparsed.push(Unparsed { text: unescaped, starts: OnceCell::new() });
    }
}

/// Shell that could not be parsed, with its quotes taken out.
#[derive(Debug)]
pub(crate) struct Unparsed {
    text: String,
    /// Where each word is, by the usual name of the program that it would run. Every command rule asks.
    starts: OnceCell<HashMap<CompactString, Vec<usize>>>,
}

impl Unparsed {
    fn starts(&self, programs: &Programs) -> &HashMap<CompactString, Vec<usize>> {
        self.starts.get_or_init(|| {
            let mut starts: HashMap<_, Vec<_>> = HashMap::default();
            for word in self.text.split(ends_word).filter(|it| !it.is_empty()) {
                let at = word.as_ptr().addr() - self.text.as_ptr().addr();
                starts.entry(programs.usual_name(word)).or_default().push(at);
            }
            starts
        })
    }

    /// Whether some word would run the program of this usual name.
    pub(crate) fn names(&self, program: &str, programs: &Programs) -> bool {
        self.starts(programs).contains_key(program)
    }

    /// The first run of words that starts with such a program and that `fits`.
    pub(crate) fn find(
        &self,
        program: &Wildcard,
        programs: &Programs,
        fits: impl Fn(&Invocation) -> bool,
    ) -> Option<String> {
        let starts = self.starts(programs);
        let mut places: Vec<_> = match program.exact() {
            Some(name) => starts.get(name)?.iter().collect(),
            None => starts.iter().filter(|(name, _)| program.matches(name)).flat_map(|(_, places)| places).collect(),
        };
        places.sort_unstable();
        let command = |start: &usize| {
            let mut words = Vec::new();
            for piece in self.text[*start..].split_inclusive(ends_word) {
                words.extend(Some(piece.trim_end_matches(ends_word)).filter(|word| !word.is_empty()).map(Into::into));
                if words.len() > WINDOW || piece.ends_with(ends_command) {
                    break;
                }
            }
            Invocation::of(words, programs)
        };
        places.into_iter().map(command).find(fits).map(|command| command.words.join(" "))
    }
}
