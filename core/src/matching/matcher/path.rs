//! Whether a call touches a path.

use std::borrow::Cow;
use std::sync::Arc;

use super::key::{Domain, Keys, either, keys};
use super::{CommandRule, Fit, Stance, Subject, Surroundings, evidence, shown};
use crate::matching::footprint::{self, Access, Footprint, Gap, NUMBER, Sought, Touch, UNKNOWN};
use crate::matching::paths::{self, Anchor, Resolver, names_in};
use crate::matching::wildcard::{Wildcard, without_numbers};
use crate::run::verdict::Match;

/// What a pattern with no `/` or `/**` at its end covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Itself,
    AndBeneath,
}

#[derive(Debug)]
pub(crate) struct PathRule {
    /// With none, the rule is an allowlist: it holds for any path that is not exempt.
    pub(crate) patterns: Vec<PathPattern>,
    /// Paths that these cover are passed over.
    pub(crate) exempt: Vec<PathPattern>,
    pub(crate) access: Access,
    /// The folder that `./` stands for. For a path inside it, the folders above are not compared.
    pub(crate) base: Arc<Anchor>,
}

#[derive(Debug)]
pub(crate) struct PathPattern {
    /// Where it starts. Without one it applies at any depth.
    anchor: Option<Anchor>,
    /// `None` stands for any number of names.
    names: Box<[Option<Wildcard>]>,
}

/// A path or a name as patterns have it.
pub(crate) fn folded(text: &str, ignores_case: bool) -> Cow<'_, str> {
    if ignores_case { text.to_lowercase().into() } else { text.into() }
}

impl PathPattern {
    pub(crate) fn new(
        pattern: &str,
        reach: Reach,
        base: &Anchor,
        around: &Surroundings,
        links: &Resolver<'_>,
    ) -> Result<Self, String> {
        let pattern: String = if pattern.contains('/') { pattern.into() } else { pattern.replace('\\', "/") };
        // The reader takes a word that starts with an unknown value for a name in the working folder.
        let pattern = pattern.strip_prefix("$?").map(|rest| format!("./{UNKNOWN}{rest}")).unwrap_or(pattern);
        let (first, rest) = pattern.split_once('/').unwrap_or((&pattern, ""));
        let (start, rest) = match first {
            "~" | "$HOME" | "${HOME}" => (Some(around.home.as_str()), rest),
            "." | ".." => (Some(base.named.as_str()), pattern.as_str()),
            _ if paths::is_absolute(&pattern) => (Some("/"), pattern.as_str()),
            _ => (None, pattern.as_str()),
        };
        let all: Vec<_> = names_in(rest).filter(|name| *name != ".").collect();
        let fixed =
            all.iter().take_while(|name| start.is_some() && !name.bytes().any(|byte| b"*?[{".contains(&byte))).count();
        if all.is_empty() && start.is_none() {
            return Err("a path cannot be empty".into());
        }
        let name = |name: &&str| match *name {
            "**" => Ok(None),
            ".." => Err(format!("`..` in `{pattern}` can never match; start the path with `./` or `/`")),
            name => Wildcard::glob(&folded(name, around.ignores_case)).map(Some),
        };
        let mut names = all[fixed..].iter().map(name).collect::<Result<Vec<_>, _>>()?;
        if names.last().is_some_and(Option::is_none) {
            names.insert(names.len() - 1, Some(Wildcard::stars("*")));
        } else if reach == Reach::AndBeneath || pattern.ends_with('/') {
            names.push(None);
        }
        if start.is_none() {
            names.insert(0, None);
        }
        // The slash in front is what makes `/c/` a drive on Windows.
        let fixed = |start| [if start == "/" { "/" } else { "" }, &all[..fixed].join("/")].concat();
        let anchor = start.map(|start| Self::anchor(&paths::absolute(start, &fixed(start)), around, links));
        Ok(Self { anchor, names: names.into() })
    }

    /// Exactly this absolute path, and whatever is beneath it unless it is a file.
    pub(crate) fn fixed(path: &str, around: &Surroundings, links: &Resolver<'_>) -> Self {
        // A loop over a folder's entries, as in `rm -r $name/target`, also names paths beneath its files.
        let names = if std::path::Path::new(path).is_file() { Box::default() } else { [None].into() };
        Self { anchor: Some(Self::anchor(path, around, links)), names }
    }

    fn anchor(path: &str, around: &Surroundings, links: &Resolver<'_>) -> Anchor {
        let mut place = links.place("/", path);
        let real = place.linked.pop().or_else(|| around.root.real_form(path)).unwrap_or_else(|| path.to_owned());
        Anchor { named: folded(path, around.ignores_case).into(), real: folded(&real, around.ignores_case).into() }
    }

    fn has_known_start(&self) -> bool {
        self.anchor.as_ref().is_some_and(|anchor| !anchor.named.contains(UNKNOWN))
    }

    /// `inner` is the part of `path` beneath the rule's base, or all of it.
    fn covers(&self, path: &str, inner: &str) -> bool {
        let rest = self.anchor.as_ref().map_or(Some(inner), |anchor| anchor.holds(path));
        rest.is_some_and(|rest| fits(&self.names, names_in(rest), Wildcard::matches))
    }

    /// The same, for some numbers in place of a sequence that was too long to spell out.
    fn may_cover(&self, path: &str, inner: &str) -> bool {
        if !path.contains(NUMBER) {
            return self.covers(path, inner);
        }
        let depth_in = |anchor: &String| {
            let is_inside = paths::beneath(&without_numbers(anchor), &without_numbers(path)).is_some();
            is_inside.then(|| names_in(anchor).count())
        };
        match &self.anchor {
            None => fits(&self.names, names_in(inner), Wildcard::may_match),
            Some(Anchor { named, real }) => [named, real]
                .into_iter()
                .filter_map(depth_in)
                .any(|depth| fits(&self.names, names_in(path).skip(depth), Wildcard::may_match)),
        }
    }

    /// Whether it could cover something beneath a folder that it does not cover itself.
    fn reaches_into(&self, folder: &str) -> bool {
        let Some(anchor) = &self.anchor else { return true };
        let Some(mut names) = anchor.holds(folder).map(names_in) else { return false };
        for wanted in &self.names {
            match (wanted, names.next()) {
                (None, _) | (_, None) => return self.names.iter().any(Option::is_some),
                (Some(wanted), Some(name)) if wanted.matches(name) => {}
                _ => break,
            }
        }
        false
    }

    fn lies_in(&self, folder: &str) -> Option<&str> {
        let Anchor { named, real } = self.anchor.as_ref()?;
        [named, real].into_iter().find(|anchor| paths::beneath(folder, anchor).is_some()).map(String::as_str)
    }

    fn keys(&self) -> Vec<Keys> {
        let anchor = self.anchor.as_ref().and_then(|Anchor { named, real }| {
            let (named, real) = (names_in(named).next_back()?, names_in(real).next_back()?);
            keys(Domain::Name, [named].into_iter().chain((real != named).then_some(real)))
        });
        let domain = |name: &Wildcard| if name.exact().is_some() { Domain::Name } else { Domain::InPath };
        let names = self.names.iter().flatten().filter_map(|name| keys(domain(name), [name.literal()]));
        anchor.into_iter().chain(names).collect()
    }
}

/// Wildcard matching over names: on a mismatch, the latest `**` takes one more.
fn fits<'n>(
    pattern: &[Option<Wildcard>],
    mut names: impl Iterator<Item = &'n str> + Clone,
    matches: impl Fn(&Wildcard, &str) -> bool,
) -> bool {
    let (mut at, mut retry) = (0, None);
    loop {
        if let Some(None) = pattern.get(at) {
            at += 1;
            if at == pattern.len() {
                return true;
            }
            retry = Some((at, names.clone()));
            continue;
        }
        match (pattern.get(at), names.next(), &mut retry) {
            (wanted, None, _) => return wanted.is_none(),
            (Some(Some(wanted)), Some(name), _) if matches(wanted, name) => at += 1,
            (_, _, Some((start, rest))) => {
                rest.next();
                (at, names) = (*start, rest.clone());
            }
            _ => return false,
        }
    }
}

/// Whether a word that could be anything is worth an allowlist's notice: `/etc/hosts` is, but not `/` or `/v1/users`.
fn looks_like_a_path(path: &str) -> bool {
    names_in(path).next().is_some_and(|top| std::path::Path::new(&format!("/{top}")).exists() || top.ends_with(':'))
}

impl PathRule {
    /// `is_placed` is false if the path starts in a folder that cannot be told, so that no fixed place exempts it.
    fn covers(&self, path: &str, is_placed: bool, around: &Surroundings) -> bool {
        let inner = folded(self.base.holds(path).unwrap_or(path), around.ignores_case);
        let path = folded(path, around.ignores_case);
        let exempts =
            |pattern: &PathPattern| (is_placed || !pattern.has_known_start()) && pattern.covers(&path, &inner);
        (self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.may_cover(&path, &inner)))
            && !self.exempt.iter().any(exempts)
    }

    pub(super) fn find(&self, subject: &Subject<'_>, vocabulary: usize, stance: Stance) -> Fit {
        let find = |footprint: &Footprint| self.find_among(footprint.touches.iter(), subject, stance);
        Ok(subject.reading(vocabulary).search(Sought::Paths, find)?)
    }

    /// Looks only at what the commands that fit `rule` touch, and at the folders that the line has moved them to.
    pub(super) fn find_in_commands(
        &self,
        rule: &CommandRule,
        subject: &Subject<'_>,
        vocabulary: usize,
        stance: Stance,
    ) -> Fit {
        Ok(subject.reading(vocabulary).search(Sought::Paths, |footprint| {
            let mut fits = vec![false; footprint.commands.len()];
            rule.fitting(footprint, stance).for_each(|at| fits[at] = true);
            // What belongs to no command, such as a word of shell that could not be parsed, may belong to any.
            let belongs = |touch: &&Touch| touch.route.command.is_none_or(|at| footprint.around(at).any(|at| fits[at]));
            let mut has_paths = vec![false; fits.len()];
            footprint.touches.iter().filter_map(|it| it.route.command).for_each(|at| has_paths[at] = true);
            let commands = footprint.commands.iter().enumerate();
            let folders = commands.filter(|(at, _)| fits[*at] && !(has_paths[*at] && self.patterns.is_empty()));
            let folders: Vec<_> = folders.filter_map(|(_, command)| command.folder_touch()).collect();
            self.find_among(footprint.touches.iter().filter(belongs).chain(&folders), subject, stance)
        })?)
    }

    fn find_among<'t>(
        &self,
        touches: impl Iterator<Item = &'t Touch>,
        subject: &Subject<'_>,
        stance: Stance,
    ) -> Result<Option<Match>, Gap> {
        let mut outcome = Ok(None);
        for touch in touches.filter(|touch| self.access.concerns(touch.access) && stance.counts(&touch.route)) {
            match self.find_one(touch, subject, stance) {
                Ok(None) => {}
                Err(gap) => outcome = Err(gap),
                found => return found,
            }
        }
        outcome
    }

    /// A covered path inside a folder that the touch removes, moves or reads whole.
    fn find_inside(&self, touch: &Touch, subject: &Subject<'_>) -> Result<Option<String>, Gap> {
        let around = subject.surroundings;
        let folder = folded(&subject.place(touch).spelt, around.ignores_case);
        if let Some(fixed) = self.patterns.iter().find_map(|pattern| pattern.lies_in(&folder)) {
            return Ok(Some(fixed.into()));
        }
        let reaching = self.patterns.iter().filter(|pattern| pattern.reaches_into(&folder));
        let last_names: Vec<_> = reaching.filter_map(|pattern| pattern.names.iter().flatten().next_back()).collect();
        if last_names.is_empty() {
            return Ok(None);
        }
        let skipped = touch.skipped.iter().map(|name| name.trim_start_matches("./").trim_end_matches('/'));
        let (skipped, top): (Vec<_>, _) = (skipped.map(Wildcard::stars).collect(), &subject.place(touch).spelt);
        let is_skipped = |name: &str| skipped.iter().any(|it| it.matches(name));
        subject.contents(touch).find(|folder, name| {
            last_names.iter().any(|last| last.matches(&folded(name, around.ignores_case)))
                && self.covers(&paths::absolute(folder, name), true, around)
                && !names_in(paths::beneath(top, folder).unwrap_or_default()).chain([name]).any(is_skipped)
        })
    }

    fn find_one(&self, touch: &Touch, subject: &Subject<'_>, stance: Stance) -> Result<Option<Match>, Gap> {
        let (place, around) = (subject.place(touch), subject.surroundings);
        let is_placed =
            !touch.word.starts_with(UNKNOWN) && (paths::is_absolute(&touch.word) || !touch.folder.contains(UNKNOWN));
        let is_passed_over = match self.patterns.is_empty() {
            true => touch.route.is_vague && !looks_like_a_path(&place.spelt) || stance != Stance::Wary && !is_placed,
            false => footprint::is_unknown(&touch.word),
        };
        if is_passed_over {
            return Ok(None);
        }
        let shorter = |path: &str| shown(around.root.holds(path).unwrap_or(path));
        let step = match place.routes().position(|path| self.covers(path, is_placed, around)) {
            Some(at) => at.checked_sub(1).map(|at| format!("a link to {}", shorter(&place.linked[at]))),
            None if !touch.access.contains(Access::SWEEP) => return Ok(None),
            None => match self.find_inside(touch, subject)? {
                Some(held) => Some(format!("a folder that holds {}", shorter(&held))),
                None => return Ok(None),
            },
        };
        let mut found = evidence(&touch.word, &touch.route);
        let moved = !paths::is_absolute(&touch.word) && *touch.folder != subject.cwd();
        found.through.extend(moved.then(|| format!("cd {}", shorter(&touch.folder))));
        found.through.extend(touch.expanded.map(String::from).into_iter().chain(step));
        Ok(Some(found))
    }

    /// Whether the touch stays inside the rule by every route, as an approval needs.
    pub(super) fn confines(&self, touch: &Touch, subject: &Subject<'_>) -> bool {
        let around = subject.surroundings;
        // `src/` approves the project's own folders, not `/usr/src`.
        let is_near = |path| self.base.holds(path).is_some() || self.is_anchored();
        self.access.contains(touch.access & Access::BOTH)
            && (!self.access.contains(Access::SWEEP) || self.access.concerns(touch.access))
            && subject.place(touch).routes().all(|path| is_near(path) && self.covers(path, true, around))
    }

    /// Whether it names the file at this absolute path.
    pub(super) fn names(&self, path: &str, around: &Surroundings) -> bool {
        !self.patterns.is_empty() && self.covers(path, true, around)
    }

    /// Whether it could name a file of this name. That is far quicker to tell.
    pub(super) fn may_name(&self, name: &str, around: &Surroundings) -> bool {
        let name = folded(name, around.ignores_case);
        self.patterns.iter().any(|pattern| match pattern.names.iter().flatten().next_back() {
            Some(last) => last.matches(&name),
            None => pattern.anchor.as_ref().is_some_and(|anchor| anchor.named.ends_with(&*name)),
        })
    }

    /// Whether all that is in this folder is exempt.
    pub(super) fn exempts_all_in(&self, folder: &str, around: &Surroundings) -> bool {
        let path = paths::absolute(folder, "\u{1}");
        let inner = folded(self.base.holds(&path).unwrap_or(&path), around.ignores_case);
        self.exempt.iter().any(|pattern| pattern.covers(&folded(&path, around.ignores_case), &inner))
    }

    pub(super) fn is_floating(&self) -> bool {
        self.patterns.iter().any(|pattern| pattern.anchor.is_none())
    }

    pub(super) fn is_anchored(&self) -> bool {
        self.patterns.iter().any(|pattern| pattern.anchor.is_some())
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        let sweep = keys(Domain::Sweep, [""]).filter(|_| self.access.contains(Access::SWEEP));
        either(self.patterns.iter().map(PathPattern::keys)).into_iter().chain(sweep).collect()
    }
}
