//! The names of the months.

use held_core::names::folded;

/// A language that the builtin rules know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the languages' names")]
pub enum Language {
    English,
    German,
    Spanish,
    Portuguese,
}

const LANGUAGES: [Language; 4] =
    [Language::English, Language::German, Language::Spanish, Language::Portuguese];
const NAMES: [&str; 4] = [
    "January February March April May June July August September October November December",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
];
/// Further spellings, folded.
const OTHERS: [(&str, Language, u32); 5] = [
    ("sept", Language::English, 9),
    ("janner", Language::German, 1),
    ("maerz", Language::German, 3),
    ("mrz", Language::German, 3),
    ("setiembre", Language::Spanish, 9),
];
/// A short name has this many letters.
pub const SHORT: usize = 3;

/// The name of a `month` from 1 to 12.
pub fn name(language: Language, month: u32) -> &'static str {
    NAMES[language as usize].split(' ').nth(month as usize - 1).unwrap_or_default()
}

/// Each spelling, folded, with its language and its month. Full names come first.
pub(super) fn spellings() -> impl Iterator<Item = (String, Language, u32)> {
    let full = || {
        LANGUAGES
            .into_iter()
            .flat_map(|language| (1..=12).map(move |month| (folded(name(language, month)), language, month)))
    };
    let short = full().map(|(name, language, month)| (name[..SHORT].to_owned(), language, month));
    full().chain(short).chain(OTHERS.map(|(name, language, month)| (name.to_owned(), language, month)))
}

/// The month that a `word` names, and its language. That is the `likeliest` if the word is the same in several.
pub fn named(word: &str, likeliest: Language) -> Option<(Language, u32)> {
    static SPELLINGS: std::sync::LazyLock<Vec<(String, Language, u32)>> =
        std::sync::LazyLock::new(|| spellings().collect());
    let word = folded(word);
    let fitting = SPELLINGS.iter().filter(|(name, ..)| *name == word);
    fitting.map(|&(_, language, month)| (language, month)).min_by_key(|&(language, _)| language != likeliest)
}
