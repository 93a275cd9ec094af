//! Credentials that are known by their shape: tokens, private keys, JWTs, and passwords in URLs and options.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::named::{assigned, is_field};
use super::value::{is_random, is_stand_in, is_token, run, run_if};

/// A token's prefix, and the fewest characters that follow it.
const TOKENS: &[(&str, usize)] = &[
    ("AKIA", 16),    // AWS
    ("ASIA", 16),    // AWS, temporary
    ("AIza", 35),    // Google
    ("ya29.", 30),   // Google OAuth
    ("GOCSPX-", 24), // Google client secret
    ("ghp_", 30),    // GitHub
    ("gho_", 30),
    ("ghu_", 30),
    ("ghs_", 30),
    ("ghr_", 30),
    ("github_pat_", 30),
    ("glpat-", 20),   // GitLab
    ("sk-", 20),      // OpenAI, Anthropic and others
    ("sk_live_", 16), // Stripe
    ("sk_test_", 16),
    ("rk_live_", 16),
    ("whsec_", 24),
    ("xoxb-", 20), // Slack
    ("xoxp-", 20),
    ("xoxa-", 20),
    ("xoxs-", 20),
    ("xoxr-", 20),
    ("xapp-", 20),
    ("hooks.slack.com/services/", 30),
    ("discord.com/api/webhooks/", 60),
    ("npm_", 36),
    ("pypi-AgE", 40),
    ("hf_", 30),  // Hugging Face
    ("gsk_", 40), // Groq
    ("xai-", 40),
    ("pplx-", 40),   // Perplexity
    ("r8_", 36),     // Replicate
    ("SG.", 60),     // SendGrid
    ("shpat_", 32),  // Shopify
    ("dop_v1_", 60), // DigitalOcean
    ("dckr_pat_", 24),
    ("hvs.", 24), // Vault
    ("lin_api_", 36),
    ("sbp_", 40), // Supabase
    ("sb_secret_", 24),
    ("AGE-SECRET-KEY-1", 50),
];

const KEY_HEADER: &str = "-----BEGIN ";

/// Finds the credential, given the text and where in it a mark is.
type Finder = fn(&str, Range<usize>) -> Option<Range<usize>>;

const MARKS: [(&str, Finder); 22] = [
    (KEY_HEADER, private_key),
    // That header in base64, as Kubernetes keeps it.
    ("LS0tLS1CRUdJTi", encoded_key),
    ("eyJ", web_token),
    ("://", url_password),
    ("@tcp(", login_before),
    ("api.telegram.org/bot", |text, found| random_word(text, found.end, b":")),
    ("Bearer ", |text, found| random_word(text, found.end, b"+/=.~|")),
    ("Basic ", |text, found| random_word(text, found.end, b"+/=")),
    ("IDENTIFIED BY ", |text, found| assigned(text, "password", found.end)),
    ("identified by ", |text, found| {
        assigned(text, "password", found.end).filter(|it| text[..it.start].ends_with('\''))
    }),
    ("sshpass -p", |text, found| assigned(text, "password", found.end)),
    ("mysql", attached_password),
    ("mariadb", attached_password),
    ("sqlcmd ", |text, found| option_value(text, found, " -P")),
    ("docker login", |text, found| option_value(text, found, " -p")),
    ("podman login", |text, found| option_value(text, found, " -p")),
    ("mongosh ", |text, found| option_value(text, found, " -p")),
    ("redis-cli", |text, found| option_value(text, found, " -a")),
    (" -u ", user_and_password),
    (" -su ", user_and_password),
    (" --user ", user_and_password),
    (" --user=", user_and_password),
];

/// The tokens' prefixes, and then the marks.
fn starts() -> impl Iterator<Item = &'static str> {
    TOKENS.iter().map(|(prefix, _)| *prefix).chain(MARKS.map(|(mark, _)| mark))
}

pub(super) fn has_mark(text: &str) -> bool {
    starts().any(|start| text.contains(start))
}

static STARTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
    builder.build(starts()).ok()
});

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for start in STARTS.iter().flat_map(|starts| starts.find_iter(text)) {
        if found.last().is_some_and(|last| last.end > start.start()) {
            continue;
        }
        let index = start.pattern().as_usize();
        let credential = match TOKENS.get(index) {
            Some((_, least)) => token(text, start.range(), *least),
            None => MARKS[index - TOKENS.len()].1(text, start.range()),
        };
        match credential {
            Some(block) if &text[start.range()] == KEY_HEADER => found.extend(key_material(text, block)),
            Some(id) if &text[start.range()] == "AKIA" => {
                found.extend([id.clone()].into_iter().chain(beside(text, id)))
            }
            credential => found.extend(credential),
        }
    }
    found
}

/// An escaped line break or tab and a terminal's colour code end a word too.
fn is_inside_word(text: &str, at: usize) -> bool {
    let before = &text[..at];
    let is_code = |end: &str| end.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';').ends_with("\x1b[");
    before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && !["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape))
        && !before.strip_suffix(['m', 'K']).is_some_and(is_code)
}

fn token(text: &str, found: Range<usize>, least: usize) -> Option<Range<usize>> {
    let prefix = &text[found.clone()];
    // A short prefix turns up by chance, as in `task-` or in base64.
    if prefix.len() < 5 && !prefix.starts_with("gh") && is_inside_word(text, found.start) {
        return None;
    }
    let separator = prefix.bytes().rfind(|byte| b"/.".contains(byte));
    let fits = |value: &str| match prefix {
        "AKIA" | "ASIA" => value.len() == least && !value.contains(char::is_lowercase) && !is_stand_in(value),
        "npm_" | "hf_" | "r8_" => value.len() >= least && !value.contains('_') && !is_stand_in(value),
        _ => value.len() >= least && is_random(value),
    };
    run_if(text, found.end, |byte| is_token(byte) || Some(byte) == separator, fits).map(|body| found.start..body.end)
}

/// The secret key that follows its id in the file that AWS hands out, or in a URL.
fn beside(text: &str, id: Range<usize>) -> Option<Range<usize>> {
    let key =
        text[id.end..].starts_with([',', ':', '\t']).then(|| run(text, id.end + 1, |byte| is_base64(byte.into())));
    key.filter(|key| key.len() == 40)
}

fn web_token(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    if is_inside_word(text, found.start) || text[..found.start].ends_with(['-', '_']) {
        return None;
    }
    let after = |part: &Range<usize>| text[part.end..].starts_with('.').then(|| run(text, part.end + 1, is_token));
    let header = run(text, found.start, is_token);
    let claims = after(&header).filter(|claims| header.len() >= 10 && text[claims.clone()].starts_with("ey"))?;
    after(&claims).filter(|signature| signature.len() >= 8).map(|signature| found.start..signature.end)
}

fn url_password(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    let authority = run(text, found.end, |byte| byte > b' ' && !b"/\"'<>".contains(&byte));
    let login = text[authority.clone()].rsplit_once('@')?.0;
    let Some((user, password)) = login.split_once(':') else {
        // A token in place of the user.
        return (login.len() >= 32 && is_random(login)).then_some(authority.start..authority.start + login.len());
    };
    let start = authority.start + user.len() + 1;
    let is_label =
        password == user || ["pass", "pwd", "pw", "passwd", "token"].iter().any(|it| password.eq_ignore_ascii_case(it));
    // `localhost:8080?to=a@b.org`.
    let is_port = password.split_once('?').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!is_label && !is_port && !is_stand_in(password)).then_some(start..start + password.len())
}

/// `name:password@tcp(host)`, as Go's MySQL driver has it.
fn login_before(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    let length = text[..found.start].bytes().rev().take(128).position(|byte| b": \n\"".contains(&byte))?;
    let password = found.start - length..found.start;
    (text[..password.start].ends_with(':') && is_field("password", &text[password.clone()])).then_some(password)
}

/// A word that may hold these signs too.
fn random_word(text: &str, start: usize, signs: &[u8]) -> Option<Range<usize>> {
    let range = run(text, start, |byte| is_token(byte) || signs.contains(&byte));
    let value = &text[range.clone()];
    let is_word = value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b"-./".contains(&byte));
    (value.len() >= 16 && !is_word && is_random(value)).then_some(range)
}

/// `curl -u name:password`.
fn user_and_password(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    let pair = run(text, found.end, |byte| byte > b' ');
    assigned(text, "password", pair.start + text[pair].find(':')? + 1)
}

/// The password that a program takes with a short option, as in `mysql -u root -pword`.
fn option_value(text: &str, program: Range<usize>, option: &str) -> Option<Range<usize>> {
    let line = crate::text::head(&text[program.end..], 256).replace("\\\n", "  ");
    let line = line.split(['\n', ';', '|', '&']).next()?;
    assigned(text, "PASSWORD", program.end + line.find(option)? + option.len())
}

/// After `-p` and a space comes the database.
fn attached_password(text: &str, program: Range<usize>) -> Option<Range<usize>> {
    option_value(text, program, " -p").filter(|it| !text[..it.start].ends_with(' '))
}

fn encoded_key(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    // `PRIVATE` in base64, at each of its three alignments.
    let is_private = |header: &str| ["UFJJVkFU", "BSSVZBVE", "QUklWQVRF"].iter().any(|word| header.contains(word));
    is_private(crate::text::head(&text[found.end..], 40)).then(|| run(text, found.start, |byte| is_base64(byte.into())))
}

/// The whole block, from its header to its footer if it has one.
fn private_key(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    const DASHES: &str = "-----";
    let label = run(text, found.end, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let rest = text[label.end..].strip_prefix(DASHES).filter(|_| text[label].contains("PRIVATE KEY"))?;
    let (body, rest) = rest.split_at(rest.find(DASHES).unwrap_or(rest.len()));
    let after = rest.strip_prefix("-----END").and_then(|footer| footer.split_once(DASHES)).map_or(rest, |it| it.1);
    let holds_key = body.split(|c| !is_base64(c)).take(64).any(|line| line.len() >= 16 && !is_stand_in(line));
    holds_key.then_some(found.start..text.len() - after.len())
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}

/// What to mask of a private key's block: all of it, or only its long lines if it holds other text too.
/// That text may be a command, which a person who is asked to approve it must see.
fn key_material(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let parts: Vec<_> = text[block.clone()].split("-----").collect();
    let is_label = |part: &&str| part.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b' ');
    let body = parts.get(2).unwrap_or(&"").replace("\\n", " ").replace("\\r", " ");
    let mut lines = body.split_whitespace().rev().enumerate();
    if parts.iter().skip(1).step_by(2).all(is_label)
        && lines.all(|(from_end, line)| line.chars().all(is_base64) && (line.len() >= 16 || from_end == 0))
    {
        return vec![block];
    }
    let runs =
        text[block].split(|c| !is_base64(c)).filter(|run| run.len() >= 16 || run.len() >= 4 && run.ends_with('='));
    let start = |run: &str| run.as_ptr().addr() - text.as_ptr().addr();
    runs.map(|run| start(run)..start(run) + run.len()).collect()
}
