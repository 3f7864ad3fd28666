//! What is sought in a record: each masked name, and the parts of it that give it away on their own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use held_core::kinds;
use held_core::names::{Part, part};
use held_core::tokenise::is_unspaced;

use super::letters::{Gap, Letters};
use super::ordinary::{is_function_word, is_generic, is_ordinary};
use crate::groups::{Group, Span};
use crate::kind::{Kind, LONGEST_NAME};

/// So many bytes of a name are sought, which keeps the search linear. Up to the next number more are then compared.
pub(super) const LONGEST_SOUGHT: usize = u128::BITS as usize;
const LONGEST_COMPARED: usize = 1000;
/// A name or a part of one needs this many characters, and a part of anything but a person's name the next number.
const SHORTEST: usize = 2;
const SHORTEST_OF_THING: usize = 3;
/// A number that is only doubted is sought from this many digits on.
const SHORTEST_DOUBTED_NUMBER: usize = 4;
const SHORTEST_PHONE: usize = 9;
/// An ending takes the place of at most this many letters, and leaves the next number.
const LONGEST_REPLACED: usize = 3;
pub(super) const SHORTEST_STEM: usize = 3;
/// No more names share a stem, which bounds the search.
const MOST_OF_STEM: usize = 16;
/// How umlauts and their kin are typed where they are lacking.
const TYPED: [(&str, &str); 10] = [
    ("ä", "ae"),
    ("ö", "oe"),
    ("ü", "ue"),
    ("ø", "oe"),
    ("å", "aa"),
    ("Ä", "Ae"),
    ("Ö", "Oe"),
    ("Ü", "Ue"),
    ("Ø", "Oe"),
    ("Å", "Aa"),
];

pub(super) struct Name {
    /// Its first letters, and the rest.
    pub plain: String,
    pub rest: String,
    /// A bit for each of those before which a word may end, and one for each before which it does.
    pub edges: u128,
    pub gaps: u128,
    pub group: usize,
    pub is_part: bool,
    pub is_person: bool,
    /// In running text it does not count in lower case.
    pub needs_capital: bool,
    inflects: bool,
}

/// The names of one record.
pub(crate) struct Names {
    /// They are sorted by their letters, of which no two have the same.
    pub(super) all: Vec<Name>,
    /// The names of one word, under their beginnings.
    pub(super) stems: HashMap<String, Vec<usize>>,
}

/// A bit for each letter of a `run`, but the first, that has at least such a gap before it.
pub(super) fn bits(letters: &Letters, run: Range<usize>, least: Gap) -> u128 {
    let gaps = letters.all[run].iter().take(LONGEST_SOUGHT).enumerate().skip(1);
    gaps.fold(0, |bits, (at, letter)| bits | u128::from(letter.gap >= least) << at)
}

fn name(letters: &Letters, run: Range<usize>, span: &Span) -> Name {
    let plain = &letters.plain[run.clone()];
    let (plain, rest) = plain.split_at(plain.floor_char_boundary(LONGEST_SOUGHT));
    let is_person = span.kind == Kind::Person;
    let is_part = run.len() < letters.plain.len();
    let gaps = bits(letters, run.clone(), Gap::Joint);
    Name {
        plain: plain.to_owned(),
        rest: rest[..rest.floor_char_boundary(LONGEST_COMPARED)].to_owned(),
        edges: bits(letters, run.clone(), Gap::Soft),
        gaps,
        group: span.group,
        is_part,
        is_person,
        needs_capital: (!span.is_sure && gaps == 0) || (is_part && !is_person),
        inflects: gaps == 0
            && (is_person || (span.is_sure && span.kind == Kind::Place))
            && plain.chars().all(|c| !c.is_numeric() && !is_unspaced(c)),
    }
}

/// The name as it is `written`, with its umlauts typed out or taken back, and as it may be dialled.
fn spellings(written: &str) -> impl Iterator<Item = Letters> {
    let typed = TYPED.iter().fold(written.to_owned(), |text, (letter, typed)| text.replace(letter, typed));
    let is_german =
        |typed: &str| ["ue", "oe", "ae"].contains(&typed) && written.len() > 5 && !written.ends_with(typed);
    let back = TYPED.iter().filter(|(_, typed)| is_german(typed));
    let back = back.fold(written.to_owned(), |text, (letter, typed)| text.replace(typed, letter));
    // A phone number is written with its calling code, with a zero, or with neither.
    let national = written.strip_prefix('0').or_else(|| Some(written.strip_prefix('+')?.split_once(' ')?.1));
    let national =
        national.filter(|number| number.bytes().filter(u8::is_ascii_digit).count() >= SHORTEST_PHONE);
    let numbers = national.into_iter().flat_map(|number| [number.to_owned(), format!("0{number}")]);
    let others = [typed, back].into_iter().chain(numbers).filter(move |other| other != written);
    [Letters::new(written)].into_iter().chain(others.map(|other| Letters::new(&other)))
}

/// The words of a name, and the halves of one in a script without spaces.
fn pieces(letters: &Letters, is_person: bool) -> Vec<Range<usize>> {
    let words = Vec::from_iter(letters.runs(Gap::Joint).take(LONGEST_NAME + 1));
    if words.len() > LONGEST_NAME {
        return Vec::new();
    }
    let signs = Vec::from_iter(letters.runs(Gap::Soft));
    if is_person
        && words.len() == 1
        && letters.plain.chars().all(is_unspaced)
        && (3..=4).contains(&signs.len())
    {
        let middle = signs[signs.len() - 2].start;
        return vec![0..middle, middle..letters.plain.len()];
    }
    // "Rourke" of "O'Rourke"
    let after_prefix = letters
        .runs(Gap::Apostrophe)
        .filter(|run| letters.gap(run.start) == Gap::Apostrophe && run.len() > 3);
    // "Quill" of "Quill's"
    let before_clitic =
        letters.runs(Gap::Apostrophe).filter(|run| letters.gap(run.end) == Gap::Apostrophe && run.len() > 2);
    words
        .into_iter()
        .chain(after_prefix)
        .chain(before_clitic)
        .filter(|run| run.len() < letters.plain.len())
        .collect()
}

/// Whether one `word` of a name gives it away. The record has the words of `in_lower_case` so.
fn is_telling(letters: &Letters, word: &Range<usize>, span: &Span, in_lower_case: &HashSet<&str>) -> bool {
    let plain = &letters.plain[word.clone()];
    let length = letters.count(word.clone());
    let lacks_capital =
        letters.all[word.start].is_small && letters.all.iter().any(|letter| letter.is_capital);
    if lacks_capital || length < SHORTEST || plain.contains(char::is_numeric) {
        return false;
    } else if span.kind == Kind::Person {
        // Mr King and Ms Do have these as their last word.
        let is_last = word.end == letters.plain.len();
        return match part(plain) {
            Part::Generation => is_last && plain.len() > 3,
            Part::Title => is_last,
            _ => is_last || !is_function_word(plain),
        };
    }
    span.is_sure
        && !matches!(span.kind, Kind::Date | Kind::Code)
        && !letters.all[word.start].is_small
        && length >= SHORTEST_OF_THING
        && !(is_function_word(plain) || is_generic(plain) || in_lower_case.contains(plain))
        && !kinds::is_any(
            plain,
            &["title", "month", "day", "number", "ordinal", "money", "people", "occupation"],
        )
}

/// What is only doubted is sought elsewhere if it looks like a name or a long number. "Court" alone names nothing.
fn is_sought(letters: &Letters, span: &Span) -> bool {
    let plain = &letters.plain;
    let digits = plain.chars().filter(|c| c.is_numeric()).count();
    let is_person = span.kind == Kind::Person;
    let is_name = letters.all.iter().any(|letter| letter.is_capital) && (is_person || !is_ordinary(plain));
    letters.count(0..plain.len()) >= SHORTEST
        && (is_person || span.is_by_rule || !is_generic(plain))
        && (span.is_sure || is_name || digits >= SHORTEST_DOUBTED_NUMBER)
}

impl Names {
    /// A word that several groups have stands for none of them, and so is added to the `groups`.
    pub fn new(spans: &[Span], groups: &mut Vec<Group>, fields: &[Letters]) -> Self {
        let in_lower_case = HashSet::from_iter(fields.iter().flat_map(|letters| {
            let is_lower = |run: &Range<usize>| {
                letters.all[run.start].is_small && !letters.all[run.start].is_in_identifier
            };
            letters.runs(Gap::Soft).filter(is_lower).map(|run| &letters.plain[run])
        }));
        let mut all: BTreeMap<String, Name> = BTreeMap::new();
        let mut seen = HashSet::new();
        let mut spans = Vec::from_iter(
            spans.iter().filter(|span| seen.insert((&span.written, span.group, span.is_sure))),
        );
        spans.sort_by(|a, b| b.is_sure.cmp(&a.is_sure).then(b.score.total_cmp(&a.score)));
        for spans in spans.chunk_by(|a, b| a.is_sure == b.is_sure) {
            let mut parts: BTreeMap<String, (Name, bool)> = BTreeMap::new();
            for span in spans {
                for letters in spellings(&span.written).filter(|letters| is_sought(letters, span)) {
                    let whole = name(&letters, 0..letters.plain.len(), span);
                    all.entry(whole.plain.clone()).or_insert(whole);
                    let pieces = pieces(&letters, span.kind == Kind::Person).into_iter();
                    for word in pieces.filter(|word| is_telling(&letters, word, span, &in_lower_case)) {
                        let new = name(&letters, word, span);
                        let (known, is_shared) = parts.entry(new.plain.clone()).or_insert((new, false));
                        *is_shared |= known.group != span.group;
                        known.needs_capital &= !(span.is_sure && span.kind == Kind::Person);
                    }
                }
            }
            for (plain, (mut part, is_shared)) in parts {
                if let Some(known) = all.get_mut(&plain) {
                    known.needs_capital &= part.needs_capital;
                    known.inflects |= part.inflects;
                    continue;
                } else if is_shared {
                    groups.push(groups[part.group].namesake());
                    part.group = groups.len() - 1;
                }
                all.insert(plain, part);
            }
        }
        let all = Vec::from_iter(all.into_values());
        let mut stems: HashMap<String, Vec<usize>> = HashMap::new();
        for (number, name) in all.iter().enumerate().filter(|(_, name)| name.inflects) {
            for stem in beginnings(&name.plain, LONGEST_REPLACED) {
                let known = stems.entry(stem.to_owned()).or_default();
                known.extend((known.len() < MOST_OF_STEM).then_some(number));
            }
        }
        Self { all, stems }
    }
}

/// The `word` itself, and without up to `most` of its last letters.
pub(super) fn beginnings(word: &str, most: usize) -> impl Iterator<Item = &str> {
    let ends = [word.len()].into_iter().chain(word.char_indices().rev().map(|(at, _)| at)).take(most + 1);
    ends.map(|end| &word[..end]).take_while(|stem| stem.chars().nth(SHORTEST_STEM - 1).is_some())
}
