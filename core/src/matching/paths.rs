//! Where a path really leads. Paths are absolute text with `/` between their names, on every platform.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::Path;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use crate::matching::footprint::Gap;

/// Links followed in one path, as Linux has it.
const MAX_LINKS: usize = 40;
/// Entries looked at in the folders that one call removes or moves.
const SWEPT_ENTRIES: usize = 1_000_000;
/// Nobody removes the folder above a project as a matter of course, so less of one is looked at.
const ENTRIES_AROUND_PROJECT: usize = 10_000;
/// Past this many names, a call's folders are listed, each up to a bound, instead of asked about each name.
const MANY_NAMES: usize = 128;
const LISTED_ENTRIES: usize = 2_000;

/// The places that one word may mean.
#[derive(Debug, Default)]
pub(crate) struct Place {
    /// As spelt, with `.` and `..` worked out.
    pub(crate) spelt: String,
    /// Each other path that links turn it into, the final one last.
    pub(crate) linked: Vec<String>,
    /// What is inside, when the word names a folder that is removed or moved. It is listed on first use.
    pub(crate) contents: OnceCell<Contents>,
}

/// What is beneath a folder, nearest first.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// Each folder, with the names in it.
    folders: Vec<(String, Vec<CompactString>)>,
    is_partial: bool,
}

impl Contents {
    /// The first path that `fits`, given its folder and its name.
    pub(crate) fn find(&self, mut fits: impl FnMut(&str, &str) -> bool) -> Result<Option<String>, Gap> {
        let mut entries = self.folders.iter().flat_map(|(folder, names)| names.iter().map(move |name| (folder, name)));
        match entries.find(|(folder, name)| fits(folder, name)) {
            None if self.is_partial => Err(Gap::Contents),
            found => Ok(found.map(|(folder, name)| absolute(folder, name))),
        }
    }
}

impl Place {
    pub(crate) fn routes(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.spelt).chain(&self.linked).map(String::as_str)
    }
}

pub(crate) fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..])
}

/// The pieces of a path between these marks, less the empty ones. It is far quicker than a split by characters.
fn pieces(path: &str, is_mark: impl Fn(&u8) -> bool + Clone) -> impl DoubleEndedIterator<Item = &str> + Clone {
    let start = |piece: &[u8]| piece.as_ptr().addr() - path.as_ptr().addr();
    let pieces = path.as_bytes().split(is_mark).filter(|piece| !piece.is_empty());
    pieces.map(move |piece| &path[start(piece)..][..piece.len()])
}

/// The names in a path that is in this module's form.
pub(crate) fn names_in(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    pieces(path, |byte| *byte == b'/')
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    pieces(path, |byte| matches!(byte, b'/' | b'\\')).map(as_opened).filter(|name| !matches!(*name, "" | "."))
}

/// Windows opens `.env` for `.env::$DATA`, and for a name with dots or spaces after it.
fn as_opened(name: &str) -> &str {
    if !cfg!(windows) || name == ".." {
        return name;
    }
    let file = name.split(':').next().filter(|_| name.contains(":$"));
    file.unwrap_or(name).trim_end_matches(['.', ' '])
}

/// On Windows: the drive that a path starts from, as `C:`, and the rest. Besides `C:\` and `\\?\C:\`, a drive is `/c/`
/// to Git Bash, `/cygdrive/c/` to Cygwin, and `\\localhost\C$\` to this machine's own file sharing.
fn split_drive(path: &str) -> Option<(String, &str)> {
    const BEFORE_DRIVE: [&str; 8] = ["", "?", "??", ".", "cygdrive", "unc", "localhost", "127.0.0.1"];
    if !cfg!(windows) || !is_absolute(path) && path.len() != 2 {
        return None;
    }
    let mut end = 0;
    for name in path.split(['/', '\\']) {
        end += name.len();
        let is_drive = match name.as_bytes() {
            [_, b':'] => true,
            [_, b'$'] => end > 3,
            [_] => path.starts_with('/'),
            _ => false,
        };
        if let Some(letter) = name.chars().next().filter(|letter| is_drive && letter.is_ascii_alphabetic()) {
            return Some((format!("{}:", letter.to_ascii_uppercase()), &path[end..]));
        }
        BEFORE_DRIVE.iter().find(|it| it.eq_ignore_ascii_case(name))?;
        end += 1;
    }
    None
}

/// On Windows, `C:notes` starts from the working folder if that is on the drive, and otherwise from the drive's top.
fn drive_relative(folder: &str, path: &str) -> Option<String> {
    let (start, rest) = path.split_at_checked(2).filter(|(start, _)| start.ends_with(':'))?;
    let (drive, _) = split_drive(start)?;
    let mut out = if folder.starts_with(&drive) { folder.into() } else { drive };
    names(rest).for_each(|name| step(&mut out, name));
    Some(out)
}

/// The pieces of `text` between any of `marks`. On Windows, the colon of a drive does not count.
pub(crate) fn split_around_drives<'t>(text: &'t str, marks: &[char]) -> impl Iterator<Item = &'t str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let start = split_drive(text).map_or(0, |(_, after)| text.len() - after.len());
        let end = text[start..].find(marks).map(|at| start + at);
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// The full name behind a short one, such as `PROGRA~1`, which Windows keeps for old programs.
fn long_name(path: &str) -> Option<String> {
    let name = path.rsplit('/').next().filter(|name| cfg!(windows) && name.contains('~'))?;
    let real = Path::new(path).canonicalize().ok()?;
    real.file_name().filter(|long| !long.eq_ignore_ascii_case(name)).map(|_| real.to_string_lossy().into_owned())
}

/// Adds one name to a path whose root is the empty text.
fn step(path: &mut String, name: &str) {
    if name == ".." {
        path.truncate(path.rfind('/').unwrap_or(if cfg!(windows) { path.len() } else { 0 }));
    } else {
        if !(cfg!(windows) && path.is_empty() && name.ends_with(':')) {
            path.push('/');
        }
        path.push_str(name);
    }
}

fn rooted(path: String) -> String {
    if path.is_empty() { "/".into() } else { path }
}

/// Whether a relative path is in this module's form already, as most are.
fn is_tidy(path: &str) -> bool {
    let mut last = b'/';
    let fits = |byte: u8| byte != b'\\' && !matches!((std::mem::replace(&mut last, byte), byte), (b'/' | b'.', b'/'));
    !cfg!(windows) && path.bytes().all(fits) && !matches!(last, b'/' | b'.')
}

fn climbs(path: &str) -> bool {
    path.as_bytes().array_windows().any(|pair| pair == b"..")
}

/// `path` as seen from `folder`, without asking the file system.
pub fn absolute(folder: &str, path: &str) -> String {
    if let Some((mut out, rest)) = split_drive(path) {
        names(rest).for_each(|name| step(&mut out, name));
        return out;
    }
    if cfg!(windows)
        && let Some(path) = drive_relative(folder, path)
    {
        return path;
    }
    let start = if is_absolute(path) { "" } else { folder.trim_end_matches('/') };
    let mut out = String::with_capacity(start.len() + path.len() + 1);
    out.push_str(start);
    match path.strip_prefix('/').unwrap_or(path) {
        tidy if is_tidy(tidy) => step(&mut out, tidy),
        untidy => names(untidy).for_each(|name| step(&mut out, name)),
    }
    rooted(out)
}

/// A path of the host's, in this module's form.
pub fn text(path: &Path) -> String {
    let whole = Some(path).filter(|path| !path.is_absolute()).and_then(|path| std::path::absolute(path).ok());
    absolute("/", &whole.as_deref().unwrap_or(path).to_string_lossy())
}

/// The part of `path` beneath `folder`: empty for the folder itself, `None` if it lies elsewhere.
pub(crate) fn beneath<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    // Every drive lies in the root.
    if cfg!(windows) && folder == "/" {
        return Some(path.trim_start_matches('/'));
    }
    let folder = folder.strip_suffix('/').unwrap_or(folder);
    let (start, rest) = path.split_at_checked(folder.len())?;
    if !(start == folder || cfg!(windows) && start.eq_ignore_ascii_case(folder)) {
        return None;
    }
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// A folder that paths are compared with, both as it was named and with its links followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub(crate) named: String,
    pub(crate) real: String,
}

impl Anchor {
    pub(crate) fn new(path: &Path) -> Self {
        let named = text(path);
        let real = Resolver::new(None).place("/", &named).linked.pop().unwrap_or_else(|| named.clone());
        Self { named, real }
    }

    pub(crate) fn holds<'p>(&self, path: &'p str) -> Option<&'p str> {
        beneath(&self.real, path).or_else(|| beneath(&self.named, path))
    }

    /// A path beneath this folder, with the folder's own links followed.
    pub(crate) fn real_form(&self, path: &str) -> Option<String> {
        Some(absolute(&self.real, self.holds(path)?))
    }

    /// Whether the file system that holds this folder takes `A` and `a` for one name.
    pub(crate) fn ignores_case(&self) -> bool {
        let (parent, name) = self.real.rsplit_once('/').unwrap_or_default();
        let swap = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
        let swapped: String = name.chars().map(swap).collect();
        let listed =
            || Path::new(parent).read_dir().into_iter().flatten().flatten().any(|it| it.file_name() == *swapped);
        if swapped == name || cfg!(windows) {
            return cfg!(any(windows, target_os = "macos"));
        }
        Path::new(&format!("{parent}/{swapped}")).exists() && !listed()
    }
}

#[derive(Clone)]
enum Entry {
    Absent,
    Plain,
    Link(String),
}

/// Follows links for one call, and asks the file system about each name once.
pub(crate) struct Resolver<'r> {
    /// A folder whose own links are already known.
    root: Option<&'r Anchor>,
    entries: RefCell<HashMap<String, Entry>>,
    /// The names in each folder, in lower case, unless they cannot all be had.
    listings: RefCell<HashMap<String, Option<HashSet<String>>>>,
    swept: std::cell::Cell<usize>,
}

impl<'r> Resolver<'r> {
    pub(crate) fn new(root: Option<&'r Anchor>) -> Self {
        Self { root, entries: RefCell::default(), listings: RefCell::default(), swept: 0.into() }
    }

    pub(crate) fn place(&self, folder: &str, word: &str) -> Place {
        let mut place = Place { spelt: absolute(folder, word), ..Place::default() };
        // `..` after a link leaves the link's target, so links are followed before it is worked out.
        let unworked = climbs(word).then(|| if is_absolute(word) { word.into() } else { format!("{folder}/{word}") });
        let mut path = std::borrow::Cow::from(unworked.as_deref().unwrap_or(&place.spelt));
        if let Some(on_drive) = self.on_drive(folder, &place.spelt) {
            place.linked.push(on_drive.clone());
            path = on_drive.into();
        }
        for _ in 0..MAX_LINKS {
            let Some(next) = self.through_first_link(&path) else { break };
            place.linked.push(absolute("/", &next));
            path = next.into();
        }
        place
    }

    /// On Windows, `/Users/me` is on the working folder's drive. Git Bash has folders of its own, such as `/tmp`.
    fn on_drive(&self, folder: &str, path: &str) -> Option<String> {
        let top = path.strip_prefix('/').filter(|_| cfg!(windows))?.split('/').next()?;
        let (drive, _) = split_drive(folder).or_else(|| split_drive(&self.root?.named))?;
        let is_there = !matches!(top, "" | "tmp") && !matches!(self.entry(&format!("{drive}/{top}")), Entry::Absent);
        is_there.then(|| drive + path)
    }

    /// `path` with its first link replaced by that link's target, if it has one.
    fn through_first_link(&self, path: &str) -> Option<String> {
        let known = self.root.and_then(|root| Some((root.real.trim_end_matches('/'), root.holds(path)?)));
        let drive = split_drive(path);
        let (start, rest) = known.or(drive.as_ref().map(|(drive, rest)| (drive.as_str(), *rest))).unwrap_or(("", path));
        let mut walked = String::with_capacity(start.len() + rest.len() + 1);
        walked.push_str(start);
        let mut names = names(rest);
        while let Some(name) = names.next() {
            step(&mut walked, name);
            match if name == ".." { Entry::Plain } else { self.entry(&walked) } {
                Entry::Plain => {}
                Entry::Absent if climbs(rest) && walked.len() < 4096 => {}
                Entry::Absent => return None,
                Entry::Link(target) => {
                    step(&mut walked, "..");
                    let target = if is_absolute(&target) { target } else { format!("{walked}/{target}") };
                    return Some(names.fold(target, |path, name| path + "/" + name));
                }
            }
        }
        None
    }

    fn entry(&self, path: &str) -> Entry {
        if path.len() > 4096 {
            return Entry::Absent;
        }
        if let Some(entry) = self.entries.borrow().get(path) {
            return entry.clone();
        }
        if self.entries.borrow().len() > MANY_NAMES && self.is_unlisted(path) {
            return Entry::Absent;
        }
        let entry = match std::fs::read_link(path) {
            // The links under /proc and /dev are those of this process, not the agent's.
            _ if path.starts_with("/proc/") || path.starts_with("/dev/") => Entry::Absent,
            Ok(target) => Entry::Link(target.to_string_lossy().into_owned()),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Entry::Absent,
            Err(_) => long_name(path).map_or(Entry::Plain, Entry::Link),
        };
        self.entries.borrow_mut().insert(path.to_owned(), entry.clone());
        entry
    }

    /// Whether its folder surely has no such name. Most words of a long text are no files, and one listing tells.
    fn is_unlisted(&self, path: &str) -> bool {
        let is_as_listed = |name: &str| name.is_ascii() && !name.contains('~');
        let Some((folder, name)) = path.rsplit_once('/').filter(|(_, name)| is_as_listed(name)) else { return false };
        let mut listings = self.listings.borrow_mut();
        if !listings.contains_key(folder) && listings.len() < MANY_NAMES {
            let entries = Path::new(&format!("{folder}/")).read_dir().ok();
            let lowered = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
            let names = entries.and_then(|it| it.take(LISTED_ENTRIES).map(|entry| entry.ok().map(lowered)).collect());
            listings.insert(folder.to_owned(), names.filter(|names: &HashSet<_>| names.len() < LISTED_ENTRIES));
        }
        let names = listings.get(folder).and_then(Option::as_ref);
        names.is_some_and(|names| !names.contains(&name.to_ascii_lowercase()))
    }

    /// What goes with a folder when it is removed or moved. A link takes nothing with it, unless it `follows`.
    pub(crate) fn contents(&self, folder: &str, follows: bool) -> Contents {
        if !follows && matches!(self.entry(folder), Entry::Link(_)) && long_name(folder).is_none() {
            return Contents::default();
        }
        // In a large tree the bound could be reached before the project is.
        let project =
            self.root.map(|root| &root.named).filter(|root| beneath(folder, root).is_some_and(|it| !it.is_empty()));
        let mut contents = project.map(|project| self.contents(project, true)).unwrap_or_default();
        let most = project.map_or(SWEPT_ENTRIES, |_| SWEPT_ENTRIES.min(self.swept.get() + ENTRIES_AROUND_PROJECT));
        let mut folders = VecDeque::from([folder.to_owned()]);
        while let Some(folder) = folders.pop_front().filter(|_| !contents.is_partial) {
            let mut names = Vec::new();
            // Without the `/`, Windows takes `C:` for the working folder.
            for entry in Path::new(&format!("{folder}/")).read_dir().into_iter().flatten().flatten() {
                if self.swept.replace(self.swept.get() + 1) >= most {
                    contents.is_partial = true;
                    break;
                }
                let name = CompactString::from(entry.file_name().to_string_lossy());
                folders.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then(|| absolute(&folder, &name)));
                names.push(name);
            }
            contents.folders.push((folder, names));
        }
        contents
    }
}
