//! Names as they are compared: folded words, with titles and qualifiers set apart.

mod fit;
mod given;
mod lexicon;
mod variants;

pub use fit::{Fit, is_acronym, may_abbreviate};
pub use given::{bearer, given_names, short_forms};
pub use lexicon::Address;
use lexicon::Kind;
use std::sync::LazyLock;

use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;
pub use variants::{Variant, variant};

use crate::spelling::{mended, whole_words};

/// A mention of more tokens is a phrase. It is compared only as a whole, which bounds the work for each pair.
const LONGEST_NAME: usize = 24;

/// Appends `word` without case, accents or invisible marks.
pub fn fold(word: &str, folded: &mut String) {
    if word.is_ascii() {
        let start = folded.len();
        folded.push_str(word);
        return folded[start..].make_ascii_lowercase();
    }
    // These have no marks of their own, so each folds alone.
    static LATIN: LazyLock<Vec<String>> = LazyLock::new(|| {
        let of = |letter: char| {
            let mut folded = String::new();
            fold_any(&letter.to_string(), &mut folded);
            folded
        };
        ('\0'..='ÿ').map(of).collect()
    });
    match word.chars().all(|c| c <= 'ÿ') {
        true => folded.extend(word.chars().map(|c| LATIN[c as usize].as_str())),
        false => fold_any(word, folded),
    }
}

fn fold_any(word: &str, folded: &mut String) {
    let is_kept = |&c: &char| {
        !c.is_whitespace()
            && !matches!(c, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{2060}')
    };
    let plain = word.nfkd().filter(is_kept).map(|c| if c == '’' { '\'' } else { c });
    // Through capitals, so that ß and SS agree.
    folded.extend(plain.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
}

/// `word` without case, accents or invisible marks.
pub fn folded(word: &str) -> String {
    let mut folded = String::with_capacity(word.len());
    fold(word, &mut folded);
    // These letters have no accent to take off, and are typed as the plain ones.
    if folded.is_ascii() { folded } else { folded.replace('ł', "l").replace('ø', "o").replace('đ', "d") }
}

/// Whether `word` is one of the titles that need no training.
pub fn is_title(word: &str) -> bool {
    matches!(lexicon::kind(&folded(word)), Some(Kind::Title(_)))
}

/// A lone letter stands for any word that starts with it, unless its script writes words that short.
pub(crate) fn is_initial(folded: &str) -> bool {
    let mut letters = folded.chars();
    letters.next().is_some_and(char::is_lowercase) && letters.next().is_none()
}

/// What a folded word can be in a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// "Mrs", "Sergeant"
    Title,
    /// "van"
    Particle,
    /// "Jr"
    Generation,
    /// A common one.
    GivenName,
    /// Any other word.
    Other,
}

/// Stored models have this as a feature, so no word may change its part.
pub fn part(folded: &str) -> Part {
    match lexicon::kind(folded) {
        Some(Kind::Title(_)) => Part::Title,
        Some(Kind::Particle) => Part::Particle,
        Some(Kind::Generation(_)) => Part::Generation,
        _ if given::bearer(folded) != Address::Unknown => Part::GivenName,
        _ => Part::Other,
    }
}

/// One word of a name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word {
    /// Without case or accents.
    pub text: String,
    /// It has no capital where others have one, as "mother" in "mother of Ada". No short form leaves it out.
    is_common: bool,
}

impl Word {
    /// Whether it is a lone letter.
    pub fn is_initial(&self) -> bool {
        is_initial(&self.text)
    }

    fn is_number(&self) -> bool {
        self.text.starts_with(char::is_numeric)
    }
}

/// A mention's spelling, taken apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    /// They stand in their spoken order, without titles and particles. There is at least one.
    pub words: Vec<Word>,
    /// What its titles say of the person.
    pub address: Address,
    /// The titles that say nothing of that, such as "dr".
    pub ranks: Vec<String>,
    /// Words that make it another name, such as "jr" and "new".
    qualifiers: Vec<&'static str>,
    /// It has letters in lower case as well as capitals, and so is no acronym.
    is_mixed_case: bool,
    /// With one, a plural is a family, and no genitive: "the Quills".
    has_article: bool,
}

/// A token with a letter or a digit.
struct Written<'a> {
    text: &'a str,
    folded: String,
    has_full_stop: bool,
}

impl Written<'_> {
    fn is_lower(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }

    fn is_particle(&self) -> bool {
        let is_initial = self.folded.len() == 1 && (self.has_full_stop || !self.is_lower());
        !is_initial && matches!(lexicon::kind(&self.folded), Some(Kind::Particle))
    }
}

/// The words of `text`. "O'Hara" is one word, "Ada's" loses its clitic, and "Quill, Ada" is turned round.
fn written(text: &str) -> Vec<Written<'_>> {
    let tokens =
        SmallVec::<[&str; 8]>::from_iter(whole_words(text).into_iter().map(|token| token.bytes.of(text)));
    let mut words: Vec<Written> = Vec::with_capacity(tokens.len());
    let mut commas = Vec::new();
    for (at, &token) in tokens.iter().enumerate() {
        if token == "," {
            commas.push(words.len());
        } else if token.starts_with(char::is_alphanumeric) {
            let follows_apostrophe = at > 0 && matches!(tokens[at - 1], "'" | "’");
            match words.last_mut().filter(|_| follows_apostrophe) {
                Some(last) if last.folded.chars().count() == 1 && token.chars().count() > 1 => {
                    last.text = token;
                    last.folded += &folded(&mended(token));
                }
                Some(_) if token.starts_with(char::is_lowercase) || token == "S" => {}
                _ => {
                    let has_full_stop = tokens.get(at + 1) == Some(&".");
                    words.push(Written { text: token, folded: folded(&mended(token)), has_full_stop });
                }
            }
        }
    }
    if let [comma] = commas[..]
        && comma < words.len()
        && !matches!(lexicon::kind(&words[comma].folded), Some(Kind::Generation(_)))
    {
        words.rotate_left(comma);
    }
    words
}

impl Name {
    /// `is_title` knows further titles, by their folded spelling.
    pub fn new(text: &str, is_title: impl Fn(&str) -> bool) -> Self {
        let mut written = written(text);
        if written.is_empty() || written.len() > LONGEST_NAME {
            return Self { words: vec![Word { text: folded(text), is_common: true }], ..Self::default() };
        }
        let has_capital = text.contains(char::is_uppercase);
        let mut name = Self::default();
        let last = written.len() - 1;
        for at in 0..written.len() {
            let word = &written[at];
            // A name keeps at least its last word: "Judge" alone is what the person is called.
            let is_leading = name.words.is_empty() && at < last;
            let is_common = has_capital && word.is_lower();
            // "poor Ada" and "her aunt Ada" are Ada, but "a friend of Ada" is not.
            let is_epithet = || {
                is_common
                    && written[at + 1..]
                        .iter()
                        .find(|next| !next.is_lower() || next.is_particle())
                        .is_some_and(|next| !next.is_lower())
            };
            // Nor are "the mother of Ada" and "tia da Ada".
            let is_before_name = || {
                is_leading
                    && !(written[at + 1].is_particle() && (is_common || written[at + 1].folded == "of"))
            };
            match lexicon::kind(&word.folded) {
                Some(Kind::Title(address)) if is_before_name() => name.add_title(address, &word.folded),
                // It is senhor before a name, and senior after one.
                _ if word.folded == "sr" && !name.words.is_empty() => name.qualifiers.push("senior"),
                Some(Kind::Generation(same)) if at == last && !name.words.is_empty() => {
                    name.qualifiers.push(same)
                }
                Some(Kind::Direction(same)) if is_leading && !is_common => name.qualifiers.push(same),
                Some(Kind::Epithet) if is_leading && has_capital && !written[at + 1].is_lower() => {}
                _ if at < last && word.is_particle() => name.has_article |= at == 0,
                _ if is_leading && is_title(&word.folded) => name.add_title(Address::Unknown, &word.folded),
                _ if is_leading && is_epithet() => {}
                _ => {
                    name.is_mixed_case |= has_capital && word.text.contains(char::is_lowercase);
                    name.words.push(Word { text: std::mem::take(&mut written[at].folded), is_common });
                }
            }
        }
        name
    }

    fn add_title(&mut self, address: Address, title: &str) {
        match address {
            Address::Unknown => self.ranks.push(title.to_owned()),
            _ => self.address = address,
        }
    }

    /// The words that are written out.
    pub fn full_words(&self) -> impl Iterator<Item = &str> + Clone {
        self.words.iter().filter(|word| !word.is_initial()).map(|word| word.text.as_str())
    }

    /// What its titles say of the person, or else its given name.
    pub fn bearer(&self) -> Address {
        let has_given_name = self.address == Address::Unknown && self.words.len() > 1;
        if has_given_name { given::bearer(&self.words[0].text) } else { self.address }
    }

    /// Whether it has a title of any kind.
    pub fn has_title(&self) -> bool {
        self.address != Address::Unknown || !self.ranks.is_empty()
    }

    /// Whether the two differ at most in their titles.
    pub fn has_words_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|name| name.words.iter().map(|word| &word.text));
        own.eq(others) && self.qualifiers == other.qualifiers
    }

    /// Its words and qualifiers as one text.
    pub fn spelling(&self) -> String {
        let words = self.words.iter().map(|word| word.text.as_str());
        SmallVec::<[&str; 8]>::from_iter(words.chain(self.qualifiers.iter().copied())).join(" ")
    }
}
