//! What a name says of the value that it is given.

use compact_str::CompactString;

use super::value::{is_jumble, is_path, is_random, is_stand_in, is_wording};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    /// A person may have chosen the value.
    Password,
    Token,
    /// The value is a credential only if it plainly is random.
    Key,
}

/// How the names of credentials end, without case or separators.
const PASSWORDS: [&str; 5] = ["password", "passwd", "passphrase", "pass", "pwd"];
#[rustfmt::skip]
const TOKENS: [&str; 19] = [
    "subscriptionkey", "licensekey", "secret", "secretstring", "token", "credential", "keybase", "apikey", "apikeys", "accesskey", "secretkey",
    "privatekey", "accountkey", "signingkey", "encryptionkey", "masterkey", "appkey", "aikey", "clientkeydata",
];
#[rustfmt::skip]
const INNOCENT: [&str; 26] = [
    "pagetoken", "nexttoken", "continuationtoken", "synctoken", "progresstoken", "eostoken", "bypass", "compass",
    "oldpwd", "existingsecret", "pullsecret", "publickey", "pubkey", "publishablekey", "sitekey", "anonkey", "cachekey",
    "idempotencykey", "gpgkey", "hostkey", "objectkey", "partitionkey", "lowpass", "highpass", "bandpass",
    "allpass",
];
/// What may follow, as in `API_KEY_PROD`.
const VARIANTS: &str = "prod production staging dev test live old new admin backup ro rw v1 v2 v3";
/// Each name of a credential holds one of these.
pub(super) const STEMS: [&str; 10] =
    ["pass", "pwd", "_pw", "secret", "token", "credential", "key", "auth", "sig", "_pat"];

pub(super) fn is_constant(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

impl Name {
    pub(super) fn of(name: &str) -> Option<Self> {
        let is_variant = |last: &str| VARIANTS.split(' ').any(|variant| last.eq_ignore_ascii_case(variant));
        let name = name.rsplit_once('_').filter(|(_, last)| is_variant(last)).map_or(name, |(name, _)| name);
        let letters = name.chars().take(128).filter(char::is_ascii_alphabetic);
        let plain: CompactString = letters.map(|c| c.to_ascii_lowercase()).collect();
        let ends = |endings: &[&str]| endings.iter().any(|ending| plain.ends_with(ending));
        let kind = match &*plain {
            // `PASS:` is a test that passed.
            _ if name == "PASS" => None,
            _ if ends(&PASSWORDS) || name.ends_with("_PW") => Some(Self::Password),
            _ if ends(&TOKENS) => Some(Self::Token),
            "auth" | "authorization" | "credentials" | "xamzsignature" => Some(Self::Key),
            _ => (name == "sig" || (name.ends_with("_KEY") || name.ends_with("_PAT")) && is_constant(name))
                .then_some(Self::Key),
        };
        kind.filter(|_| !ends(&INNOCENT))
    }

    /// Whether `value`, given under this name, is a credential. Unless it is `literal`, it may be code.
    pub(super) fn takes(self, value: &str, literal: bool) -> bool {
        let shortest = match self {
            Self::Password => 6,
            Self::Token => 12,
            Self::Key => 20,
        };
        if value.len() < shortest || value.contains(char::is_whitespace) || self == Self::Key && !is_random(value) {
            return false;
        }
        // Django makes its keys of any signs, so one may start as a variable or a template does.
        if literal && self == Self::Token && is_jumble(value) {
            return true;
        }
        let lower = crate::text::head(value, 256).to_ascii_lowercase();
        let is_identifier =
            ["password", "token", "hash", "secret", "credential"].iter().any(|word| lower.contains(word));
        let is_expression = value.contains(['(', '[', '<']) || value.contains("::");
        let is_member = value.contains('.') && !is_random(value) || value.starts_with("exports.");
        let is_type = value.contains("PrivateKey") || value.ends_with("Key") || value.ends_with("Keys");
        // `Summer.2024`. Code seldom ends like that.
        let is_numbered = value.bytes().rev().take(2).all(|byte| byte.is_ascii_digit() || byte == b'!');
        let is_code = !literal && (is_expression || !is_numbered && (is_identifier || is_member || is_type));
        // Letters alone are usually a variable's name or a type.
        let is_letters = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.".contains(&byte));
        let is_chosen = self == Self::Password || value.len() >= 20 && is_random(value);
        let is_name = is_letters && !(literal && is_chosen && !value.contains(['_', '.']));
        !(is_code || is_name || is_path(value) || is_wording(value, &lower) || is_stand_in(value))
    }
}
