//! What a name says of the value that it is given.

use smallvec::SmallVec;

use super::random::{is_random, may_be_random};
use super::value::{
    decoded, has_random_part, is_base64, is_dummy, is_hash, is_jumble, is_path, is_stand_in, is_token, is_uuid,
    is_wording,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    /// A person may have chosen the value.
    Password,
    /// The same, but the value is longer, and the name is also given to the names of secrets.
    Secret,
    /// A machine made the value.
    Token,
    /// The value is a credential only if it is long and plainly random.
    Key,
    /// The same in capitals, where a UUID is a credential too.
    KeySetting,
    /// `key` alone, which hashes and ids are given to as well.
    Vague,
}

/// How the names of credentials end, without case or separators.
const PASSWORDS: [&str; 5] = ["password", "passwd", "passphrase", "pass", "pwd"];
const SECRETS: [&str; 4] = ["secret", "secretkey", "secretstring", "keybase"];
#[rustfmt::skip]
const TOKENS: [&str; 20] = [
    "token", "credential", "apikey", "apikeys", "accesskey", "privatekey", "privkey", "accountkey", "signingkey",
    "encryptionkey", "masterkey", "appkey", "aikey", "authkey", "adminkey", "sharedkey", "subscriptionkey",
    "licensekey", "clientkeydata", "applicationkey",
];
const KEYS: [&str; 6] = ["key", "authorization", "credentials", "tokens", "secrets", "xamzsignature"];
/// The words that make a token, a key or a pass something else.
const OTHER_TOKENS: &str = "page next continuation sync progress eos cancel cancellation resume paging pagination \
    cursor idempotency change lock publickey request csrf xsrf csrfmiddleware authenticity";
const OTHER_KEYS: &str = "public pub publishable site anon cache idempotency gpg pgp host object partition row sort \
    range hash foreign lookup index map item node entry group routing dedup unique storage file s3 bucket resource \
    project issue message translation state object websocket ssh verify verifier verifying verification authorized \
    subject authority next last start end min max query search task job build expected want peer account blob recv";
const OTHER_PASSES: &str = "by com sur low high band all render first second multi one two encom over under tres";
/// What may follow, as in `API_KEY_PROD`.
const VARIANTS: &str = "prod production staging dev test live old new admin backup ro rw v1 v2 v3 value b64 base64 hex";

pub(super) fn is_constant(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

impl Name {
    pub(super) fn of(name: &str) -> Option<Self> {
        if name.is_empty() {
            return None;
        }
        let is_variant = |last: &str| VARIANTS.split(' ').any(|variant| last.eq_ignore_ascii_case(variant));
        let name = name.rsplit_once('_').filter(|(_, last)| is_variant(last)).map_or(name, |(name, _)| name);
        let letters = name.bytes().take(128).filter(u8::is_ascii_alphanumeric);
        let plain: SmallVec<[u8; 32]> = letters.map(|byte| byte.to_ascii_lowercase()).collect();
        let plain = str::from_utf8(&plain).ok()?.trim_end_matches(|c: char| c.is_ascii_digit());
        let ends = |endings: &[&str]| endings.iter().any(|ending| plain.ends_with(ending));
        let follows = |words: &str, last: &str| {
            plain.strip_suffix(last).is_some_and(|first| words.split(' ').any(|word| first.ends_with(word)))
        };
        let has_last_word = |word: &str| {
            plain.ends_with(word) && name.rsplit(['_', '-']).next().is_some_and(|it| it.eq_ignore_ascii_case(word))
        };
        match plain {
            // `PASS:` is a test that passed.
            _ if name == "PASS" || name == "OLDPWD" || follows(OTHER_PASSES, "pass") && !has_last_word("pass") => None,
            _ if follows(OTHER_TOKENS, "token") || follows("existing pull", "secret") => None,
            // The id of a record, or of an element in a page.
            _ if matches!(name, "_key" | "data-key") => None,
            "key" => Some(Self::Vague),
            "sig" => Some(Self::Key),
            _ if ends(&PASSWORDS) || plain != "pw" && has_last_word("pw") => Some(Self::Password),
            _ if ends(&SECRETS) => Some(Self::Secret),
            _ if ends(&TOKENS) => Some(Self::Token),
            _ if follows(OTHER_KEYS, "key") => None,
            _ if ends(&KEYS) || plain.ends_with("auth") || plain != "pat" && has_last_word("pat") => {
                Some(if is_constant(name) { Self::KeySetting } else { Self::Key })
            }
            _ => None,
        }
    }

    /// Whether `value`, given under this name, is a credential. Unless it is `literal`, it may be code.
    pub(super) fn takes(self, value: &str, literal: bool) -> bool {
        let shortest = match self {
            Self::Password => 6,
            Self::Secret | Self::Token => 10,
            Self::Key | Self::KeySetting | Self::Vague => 20,
        };
        if value.len() < shortest {
            return false;
        }
        if value.contains(char::is_whitespace) {
            return literal && self == Self::Password && is_spaced_password(value);
        }
        let is_encoded = || value.bytes().all(|byte| is_base64(byte) || is_token(byte) || b".~:|%".contains(&byte));
        let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
        let is_made = || {
            is_random(value)
                || is_jumble(value)
                || has(u8::is_ascii_digit) && may_be_random(value) && value.len() >= 16 && has_long_part(value)
        };
        let fits = match self {
            Self::Password => is_chosen(value, literal),
            Self::Secret => {
                let is_phrase = value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
                (is_made() || literal && (has(u8::is_ascii_digit) || is_phrase)) && is_chosen(value, literal)
            }
            Self::Token => is_made() && is_chosen(value, literal),
            Self::Key if is_uuid(value) => false,
            Self::Key | Self::KeySetting => is_encoded() && is_random(value) && has_random_part(value),
            Self::Vague => {
                let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
                let has_hash =
                    value.split(['-', '_']).any(|part| part.len() >= 32 && !part.contains(char::is_uppercase));
                is_mixed
                    && !has_hash
                    && is_encoded()
                    && is_random(value)
                    && has_random_part(value)
                    && !value.starts_with("MII")
            }
        };
        fits && (literal || !is_code(value))
            && !(is_path(value) || is_wording(value) || is_hash(value) || is_stand_in(value) || is_dummy(value))
            && !(value.len() <= 64
                && decoded(value).is_some_and(|text| text.contains(char::is_alphabetic) && is_dummy(&text)))
    }
}

fn has_long_part(value: &str) -> bool {
    value.split(['-', '_', '.']).any(|part| part.len() >= 12)
}

fn is_operand(name: &str) -> bool {
    name.bytes().all(|byte| is_token(byte) || b".$@&*!?:>#".contains(&byte))
}

/// Whether it calls, indexes or builds something.
pub(super) fn is_call(value: &str) -> bool {
    let Some(at) = value.find(['(', '[', '<', '{']).filter(|at| is_operand(&value[..*at])) else { return false };
    at + 1 == value.len()
        || !is_jumble(value) && (!is_random(value) || value.ends_with([')', ']', '(', '[', '{', '>']))
        || value.ends_with(['(', '[', '{']) && !has_random_part(value)
}

/// Whether it is an expression, a variable or a type.
fn is_code(value: &str) -> bool {
    const WORDS: [&str; 7] = ["pass", "pwd", "token", "hash", "secret", "credential", "key"];
    const LAST_WORDS: [&str; 8] = ["Key", "Token", "Secret", "Password", "Array", "String", "Str", "Byte"];
    let lower = crate::text::head(value, 256).to_ascii_lowercase();
    let is_about_one = WORDS.iter().any(|word| lower.contains(word));
    let is_member = (value.contains(['.', '_']) || value.contains("->")) && !is_random(value);
    // `Summer.2024`. Code seldom ends like that.
    let is_numbered = value.bytes().rev().take(2).all(|byte| byte.is_ascii_digit() || byte == b'!');
    let is_variable = (is_about_one || is_member) && !is_numbered && !has_random_part(value);
    let stem = value.trim_end_matches(|c: char| c == 's' || c.is_ascii_digit());
    let is_type = LAST_WORDS.iter().any(|word| stem.ends_with(word));
    let is_assignment = value.split_once('=').is_some_and(|(name, rest)| is_operand(name) && !rest.is_empty());
    is_operand(value) && (is_variable || is_type)
        || is_assignment && !is_random(value)
        || is_call(value)
        || value.contains("::")
        || value.contains('`')
}

/// Whether a person or a generator could have chosen it for a password. Letters alone are usually a name.
fn is_chosen(value: &str, literal: bool) -> bool {
    let is_letters = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.".contains(&byte));
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_inner_sign =
        value.trim_matches(|c: char| !c.is_ascii_alphanumeric()).contains(['!', '@', '#', '$', '%', '^', '&', '*']);
    if is_letters {
        value.len() >= 10 && is_random(value) || literal && !value.contains(['_', '.'])
    } else {
        literal || has_digit || has_inner_sign && value.len() > 7
    }
}

/// Whether several words are a password, and no message about one.
fn is_spaced_password(value: &str) -> bool {
    const PROSE: &str =
        "the a an is are be to of for in not no or and must should your you enter with this that it de la";
    let words = || value.split(' ');
    let is_mixed = |word: &str| {
        let inner = word.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        inner.contains(|c: char| c.is_ascii_digit()) && inner.starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let is_plain = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_numbered = value.trim_end_matches('!').ends_with(|c: char| c.is_ascii_digit());
    let is_prose = |word: &str| PROSE.split(' ').any(|it| it.eq_ignore_ascii_case(word)) || word.contains("assw");
    value.len() <= 64
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" !@#$%^&*-_?".contains(&byte))
        && !words().any(|word| word.is_empty() || is_prose(word) || word.starts_with(['$', '%', '-']))
        && (words().any(is_mixed) || is_numbered || words().count() >= 4 && words().all(is_plain))
        && !(is_stand_in(value) || is_dummy(value))
}
