//! Telling text that a machine drew at random from text that is made of words.

/// For each letter, those that commonly follow it in English and in code. They are 40% of the pairs, and 95% of use.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdgiklmnprstuvwxy", "aeijlorsuy", "acehiklmorstu", "adeilorsu", "abcdefgilmnopqrstvwxy", "aefilorstu",
    "aehilnorsu", "aeiort", "abcdefglmnoprstvxz", "eosw", "eis", "adefilostuy", "abeimopsuv", "acdefgiklnopstuv",
    "abcdfgiklmnoprstuvw", "aeiloprstuy", "u", "acdefgiklmnoprstuy", "aceghilmopstuy", "acdefhilmoprstuwy",
    "abcefilmnprst", "aeio", "aehinors", "ceipt", "npst", "e",
];

/// What two neighbouring bytes add to five counts, which are kept in ten bits each of one number.
const LETTERED: u64 = 1;
const ODD: u64 = 1 << 10;
const NUMERIC: u64 = 1 << 20;
const RISING: u64 = 1 << 30;
const CAPITAL: u64 = 1 << 40;
const MOST_PAIRS: usize = 512;

/// Each byte's row in `WEIGHTS`: a small letter's, a capital's, that of the digits, or that of the rest.
const CAPITALS: usize = 26;
const DIGIT: usize = 52;
const OTHER: usize = 53;
static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([OTHER as u8; 256], 0_u8);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' => byte - b'a',
            b'A'..=b'Z' => byte - b'A' + CAPITALS as u8,
            b'0'..=b'9' => DIGIT as u8,
            _ => OTHER as u8,
        };
        byte += 1;
    }
    classes
};

static WEIGHTS: [[u64; OTHER + 1]; OTHER + 1] = {
    let (mut weights, mut cell) = ([[0; OTHER + 1]; OTHER + 1], 0);
    while cell < OTHER * OTHER {
        let (first, second) = (cell / OTHER, cell % OTHER);
        weights[first][second] = match (first, second) {
            (DIGIT, DIGIT) => NUMERIC,
            (DIGIT, _) | (_, DIGIT) => LETTERED + ODD,
            // In `camelCase`, any word may follow another.
            (..CAPITALS, CAPITALS..) => RISING,
            (CAPITALS.., CAPITALS..) if is_common(first % CAPITALS, second % CAPITALS) => LETTERED + CAPITAL,
            _ if is_common(first % CAPITALS, second % CAPITALS) => LETTERED,
            _ => LETTERED + ODD,
        };
        cell += 1;
    }
    weights
};

const fn is_common(first: usize, second: usize) -> bool {
    let mut followers = FOLLOWERS[first].as_bytes();
    while let [follower, rest @ ..] = followers {
        if (*follower - b'a') as usize == second {
            return true;
        }
        followers = rest;
    }
    false
}

/// Counts of the pairs of neighbouring letters and digits in a text.
struct Pairs {
    /// Those that hold a letter.
    lettered: u64,
    /// Those that words and names seldom have.
    odd: u64,
    numeric: u64,
}

impl Pairs {
    fn of(text: &str) -> Self {
        let classes = text.bytes().take(MOST_PAIRS).map(|byte| usize::from(CLASSES[usize::from(byte)]));
        let (sum, _) = classes.fold((0, OTHER), |(sum, last), class| (sum + WEIGHTS[last][class], class));
        let count = |unit: u64| sum / unit % ODD;
        // Names are in capitals or in camel case, and seldom much in both.
        let odd = count(ODD) + count(CAPITAL).min(count(RISING));
        Self { lettered: count(LETTERED), odd, numeric: count(NUMERIC) }
    }
}

/// Whether it could be random. Nearly every random text of 16 characters passes, and so do some names.
pub(super) fn may_be_random(text: &str) -> bool {
    let Pairs { lettered, odd, numeric } = Pairs::of(text);
    odd >= 3 && odd * 4 >= lettered || numeric >= 9
}

/// Whether it looks random. About 70% of the pairs in random text are odd, and 10% of those in names.
pub(super) fn is_random(text: &str) -> bool {
    let Pairs { lettered, odd, .. } = Pairs::of(text);
    odd >= 4 && odd * 8 >= lettered * 3
}

/// Whether no name or phrase would be like it, whatever its separators.
pub(super) fn is_surely_random(text: &str) -> bool {
    let Pairs { lettered, odd, .. } = Pairs::of(text);
    odd >= 7 && odd * 2 >= lettered
}

/// Whether someone typed most of it by counting, as in `abcdef123456` or `a1b2c3d4e5`, or by holding a key down.
pub(super) fn is_counted(text: &str) -> bool {
    let bytes = crate::text::head(text, 256).as_bytes();
    let follows = |first: u8, second: u8| {
        matches!(second.to_ascii_lowercase().wrapping_sub(first.to_ascii_lowercase()), 0 | 1)
            || [first, second] == *b"90"
    };
    let is_mostly = |step: usize, tenths: usize| {
        let pairs = bytes.iter().zip(bytes.iter().skip(step));
        pairs.clone().filter(|(first, second)| follows(**first, **second)).count() * 10 >= pairs.len() * tenths
    };
    is_mostly(1, 7) || bytes.len() >= 10 && is_mostly(2, 8)
}
