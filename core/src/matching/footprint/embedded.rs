//! Names inside other text: the files of a patch, the literals of a program, the host of a URL.

use std::net::Ipv4Addr;

use percent_encoding::percent_decode_str;

/// The files that a patch changes, or `None` if `text` is no patch.
pub(super) fn patched_files(text: &str) -> Option<Vec<&str>> {
    const ENVELOPE: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    const GIT: [&str; 4] = ["rename from ", "rename to ", "copy from ", "copy to "];
    let start = text.trim_start();
    if start.starts_with("*** Begin Patch") {
        let named = |line| ENVELOPE.iter().find_map(|mark| str::strip_prefix(str::trim(line), mark));
        return Some(text.lines().filter_map(named).map(str::trim).collect());
    }
    // Blocks of text to replace, in a file that another argument names.
    if ["<<<<<<< SEARCH", "------- SEARCH"].iter().any(|mark| start.starts_with(mark)) {
        return Some(Vec::new());
    }
    if !["diff ", "--- ", "Index: ", "From "].iter().any(|mark| start.starts_with(mark)) {
        return None;
    }
    let mut files = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let after = lines.peek().and_then(|next| next.strip_prefix("+++ "));
        let pair = line.strip_prefix("--- ").zip(after).or_else(|| line.strip_prefix("diff --git ")?.split_once(" b/"));
        for name in pair.into_iter().flat_map(<[&str; 2]>::from) {
            let name = name.split('\t').next().unwrap_or(name).trim().trim_matches('"');
            files.push(name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name));
        }
        files.extend(GIT.iter().find_map(|mark| line.strip_prefix(mark)));
    }
    Some(files).filter(|files| !files.is_empty())
}

/// Whether a program in any usual language names some way to start another. If not, its strings are never run.
pub(super) fn starts_programs(code: &str) -> bool {
    #[rustfmt::skip]
    const WAYS: [&str; 17] = [
        "system", "popen", "process", "exec", "spawn", "shell", "command", "bash", "run(", "call(", "getoutput",
        "passthru", "qx", "%x", "`", "|", "$(",
    ];
    let code = code.to_ascii_lowercase();
    WAYS.iter().any(|way| code.contains(way))
}

/// Where each of these texts occurs. Most never do, and `contains` tells that far more quickly than a search is set up.
fn places<'c>(code: &'c str, ways: &'c [&str]) -> impl Iterator<Item = usize> + 'c {
    ways.iter().filter(|way| code.contains(**way)).flat_map(|way| code.match_indices(*way)).map(|(at, _)| at)
}

/// Whether a program in any usual language runs the text that is piped to it.
pub(super) fn runs_its_input(code: &str) -> bool {
    places(code, &["exec(", "eval("]).any(|at| {
        let argument = crate::text::head(&code[at..], 64).to_ascii_lowercase();
        argument.contains("stdin") || argument.contains("(0")
    })
}

/// Whether an `awk` program surely opens no file, runs nothing and leaves the environment unread.
pub(super) fn awk_only_filters(program: &str) -> bool {
    // Before the first `print`, a `>` compares and a `|` is part of a regex.
    let printing = program.split_once("print").map_or("", |(_, printing)| printing);
    !["system", "getline", "ARGV", "ENVIRON", "SYMTAB", "@"].iter().any(|way| program.contains(way))
        && !printing.replace("||", "").replace(">=", "").contains(['|', '>'])
}

/// The path that an expression builds of literals, as in `join(".", "build")` or `Path.home() / "a"`.
fn built_path(expression: &str) -> Option<String> {
    let start = &expression[..expression.find(['"', '\'', '`']).unwrap_or(expression.len())];
    let parts = literals(expression).concat();
    let first = match () {
        () if start.contains("home()") || start.contains("homedir()") => Some("~"),
        () if parts.is_empty() => return None,
        () => start.contains(['+', '/', ',', '[']).then_some("\u{1}"),
    };
    Some(first.into_iter().chain(parts).collect::<Vec<_>>().join("/"))
}

/// The paths that a program in any usual language hands to a function that removes a whole folder.
pub(super) fn removed_folders(code: &str) -> impl Iterator<Item = String> {
    #[rustfmt::skip]
    const WAYS: [&str; 10] = [
        "rmtree", "remove_tree", "rmSync", "rmdirSync", "fs.rm(", "removeSync", "rimraf(", "rm_r", "remove_dir", "RemoveAll",
    ];
    places(code, &WAYS).filter_map(|at| {
        let (arguments, mut depth) = (crate::text::head(&code[at..], 512).split_once('(')?.1, 0);
        let ends_first = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0 || depth == 0 && ",;\n".contains(c)
        };
        built_path(arguments.split(ends_first).next()?)
    })
}

/// What a program does with some literals, as far as the code around them tells.
#[derive(PartialEq)]
pub(super) enum LiteralUse {
    /// They are only compared, replaced or written out.
    Text,
    /// It asks whether there is such a file.
    Existence,
    Any,
}

/// `group` is one of the [`literals`] of `code`.
pub(super) fn use_of(group: &[&str], code: &str) -> LiteralUse {
    let start = group.first().map_or(1, |first| first.as_ptr().addr() - code.as_ptr().addr());
    let before = code.get(..start - 1).unwrap_or_default();
    let after = code.get(start + group.first().map_or(0, |first| first.len()) + 1..).unwrap_or_default();
    let follows = |calls: &[&str]| calls.iter().any(|call| before.ends_with(call));
    // `os.replace` moves a file.
    let is_replaced = follows(&[".replace(", ".replaceAll("]) && !follows(&["os.replace("]) && group.len() == 2;
    let is_compared = group.len() == 1 && (after.starts_with(" in ") || after.starts_with(" not in "));
    if is_compared
        || is_replaced
        || follows(&["startswith(", "endswith(", "startsWith(", "endsWith(", "includes(", "== ", "!= "])
    {
        LiteralUse::Text
    } else if follows(&["exists(", "existsSync(", "isfile("]) {
        LiteralUse::Existence
    } else {
        LiteralUse::Any
    }
}

/// The lines of a notebook's cell that go to the shell: `!ls`, `%pip install x`, all after `%%bash`.
pub(super) fn shell_escapes(code: &str) -> impl Iterator<Item = &str> {
    let escaped = code.lines().filter_map(|line| line.trim_start().strip_prefix(['!', '%']));
    let cell = ["%%bash", "%%sh"].into_iter().find_map(|magic| code.trim_start().strip_prefix(magic));
    escaped.filter(|line| line.starts_with(|c: char| c.is_ascii_lowercase() || c == '.' || c == '/')).chain(cell)
}

/// The quoted strings of a program in any usual language. Those in one list or call stay together,
/// since they may be the words of a command.
pub(super) fn literals(code: &str) -> Vec<Vec<&str>> {
    let mut groups: Vec<Vec<&str>> = Vec::new();
    // Line by line, so that an apostrophe in a comment cannot turn the rest inside out.
    for line in code.lines().filter(|line| !line.trim_start().starts_with(['#', '/'])) {
        let mut rest = line;
        while let Some(open) = rest.find(['"', '\'', '`']) {
            let (between, quote, inner) = (&rest[..open], rest.as_bytes()[open], &rest[open + 1..]);
            let mut escaped = false;
            let closes = |byte| {
                !std::mem::replace(&mut escaped, false)
                    && (byte == quote || {
                        escaped = byte == b'\\';
                        false
                    })
            };
            let length = inner.bytes().position(closes).unwrap_or(inner.len());
            match groups
                .last_mut()
                .filter(|_| between.contains(',') && between.trim_matches([',', ' ', '[']).is_empty())
            {
                Some(group) => group.push(&inner[..length]),
                None => groups.push(vec![&inner[..length]]),
            }
            rest = inner.get(length + 1..).unwrap_or_default();
        }
    }
    groups
}

/// The scheme of a URL, and what follows `://`.
pub(super) fn split_url(word: &str) -> Option<(&str, &str)> {
    let length = word.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+.-:".contains(byte)).count();
    Some((word[..length].strip_suffix(':').filter(|scheme| scheme.len() > 1)?, word[length..].strip_prefix("//")?))
}

/// The part of a URL, or of an address without a scheme, that holds its user, host and port.
pub(super) fn authority(word: &str) -> &str {
    split_url(word).map_or(word, |(_, rest)| rest).split(['/', '?', '#']).next().unwrap_or_default()
}

/// Whether a word says where a repository, an image or a package is, and is not only its name.
pub(super) fn is_address(word: &str) -> bool {
    let start = authority(word);
    start.contains(super::UNKNOWN) || start.contains('@') && start.contains(':') || {
        let host = start.split(':').next().unwrap_or_default();
        host.len() < word.len() && (host.contains('.') || host == "localhost")
    }
}

/// Each host that a word may name. A database's URL lists several, and programs disagree on what a backslash ends.
pub(super) fn hosts_in(word: &str) -> impl Iterator<Item = String> {
    let authority = authority(word);
    let listed = authority.rsplit('@').next().filter(|_| authority.contains([',', '\\']));
    [word].into_iter().chain(listed.into_iter().flat_map(|hosts| hosts.split(','))).filter_map(host_of)
}

/// The host in a URL, `user@host:port` or `host:path`, in one spelling.
pub(crate) fn host_of(word: &str) -> Option<String> {
    let rest = split_url(word).map_or(word, |(_, rest)| rest).trim_start_matches('/');
    let authority = rest.split(['/', '?', '#', '\\']).next()?;
    let address = authority.rsplit('@').next()?;
    let host = match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next()?,
        None if address.parse::<std::net::Ipv6Addr>().is_ok() => address,
        None => address.split(':').next()?,
    };
    let host = percent_decode_str(host).decode_utf8_lossy().replace(['\u{3002}', '\u{FF0E}'], ".").to_lowercase();
    let host = host.trim_end_matches(['.', ',', ')', '"', '\'', '>', ';', super::UNKNOWN]);
    let address = host.parse::<std::net::Ipv6Addr>().ok().map(|address| address.to_canonical().to_string());
    let host = address.or_else(|| ipv4(host).map(|address| address.to_string())).unwrap_or_else(|| host.to_owned());
    Some(host).filter(|host| !host.is_empty() && host.len() < 1024)
}

/// Resolvers accept `127.1`, `0x7f000001` and `2130706433` for `127.0.0.1`.
fn ipv4(host: &str) -> Option<Ipv4Addr> {
    let number = |part: &str| match part.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let parts = host.split('.').take(5).map(number).collect::<Option<Vec<_>>>()?;
    let (last, leading) = parts.split_last().filter(|_| parts.len() <= 4)?;
    let fits = leading.iter().all(|part| *part < 256) && u64::from(*last) < 1 << (32 - 8 * leading.len());
    fits.then(|| leading.iter().enumerate().fold(*last, |sum, (at, part)| sum | part << (24 - 8 * at)).into())
}
