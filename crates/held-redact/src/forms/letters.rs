//! A text as names are compared: only its letters and digits, plain, each with what stood before it.

use std::ops::Range;

use held_core::spelling::{is_invisible, letter_for};
use held_core::tokenise::{is_line_end, is_unspaced};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::escapes;

/// What parts a letter from the one before, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    /// A word may end here or not: at something invisible, a hyphen at a line's end, a new capital or the first digit.
    Soft,
    Apostrophe,
    /// Other marks, with no space.
    Joint,
    Space,
    /// So many marks that no name goes on.
    Far,
}

const MOST_MARKS: usize = 3;
/// These have no accent to take off, and are typed as plain letters.
#[rustfmt::skip]
const SPELLED: [(char, &str); 9] =
    [('ß', "ss"), ('ł', "l"), ('ø', "o"), ('đ', "d"), ('ı', "i"), ('æ', "ae"), ('œ', "oe"), ('ς', "σ"), ('ħ', "h")];

#[derive(Clone, Copy)]
pub(crate) struct Letter {
    /// The code points that it comes from.
    start: u32,
    end: u32,
    pub gap: Gap,
    pub is_capital: bool,
    pub is_small: bool,
    pub starts_sentence: bool,
    /// It stands in an address, a handle or a file's name, where case and spaces are not kept.
    pub is_in_identifier: bool,
}

#[derive(Default)]
pub(crate) struct Letters {
    pub plain: String,
    /// One for each byte of that.
    pub all: Vec<Letter>,
}

/// Accents, and the vowel signs that Arabic and Hebrew mostly leave out.
fn is_optional(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5bf}' | '\u{5c1}' | '\u{5c2}' | '\u{640}' | '\u{64b}'..='\u{65f}')
}

fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | '‘' | '`' | '´' | 'ʼ')
}

fn gap(between: &str, before: char, after: char) -> Gap {
    let visible = || between.chars().filter(|&c| !is_invisible(c));
    let wrap = between.strip_prefix(['-', '\u{ad}', '\u{2010}']);
    if between.is_empty() {
        let is_soft = (before.is_lowercase() && after.is_uppercase())
            || before.is_numeric() != after.is_numeric()
            || ((is_unspaced(before) || is_unspaced(after)) && !is_combining_mark(after));
        if is_soft { Gap::Soft } else { Gap::None }
    } else if visible().next().is_none()
        || wrap.is_some_and(|rest| rest.contains(is_line_end) && rest.trim().is_empty())
    {
        Gap::Soft
    } else if visible().filter(|c| !c.is_whitespace()).count() > MOST_MARKS {
        Gap::Far
    } else if between.contains(char::is_whitespace) {
        Gap::Space
    } else if visible().all(is_apostrophe) {
        Gap::Apostrophe
    } else {
        Gap::Joint
    }
}

impl Letters {
    pub fn new(text: &str) -> Self {
        let mut letters =
            Self { plain: String::with_capacity(text.len()), all: Vec::with_capacity(text.len()) };
        let (mut rest, mut position) = (text, 0);
        let (mut between, mut before) = (String::new(), None::<char>);
        // The first letter since the last space, and whether an identifier began there.
        let (mut chunk, mut is_identifier) = (0, false);
        while let Some((mut c, bytes)) = escapes::first(rest) {
            let (written, after) = rest.split_at(bytes);
            let (start, end) = (position, position + written.chars().count() as u32);
            (rest, position) = (after, end);
            let follows_letter = between.is_empty() && before.is_some_and(char::is_alphabetic);
            if is_optional(c) {
                letters.all.last_mut().filter(|_| follows_letter).into_iter().for_each(|last| last.end = end);
            } else if !is_apostrophe(c)
                && !is_invisible(c)
                && (c.is_alphanumeric() || (follows_letter && is_combining_mark(c)))
            {
                if c.is_ascii_digit() && follows_letter && rest.starts_with(char::is_lowercase) {
                    c = letter_for(c, false).unwrap_or(c);
                }
                let gap = before.map_or(Gap::Far, |before| gap(&between, before, c));
                // The Q of "AQuill" starts a word.
                let ends_initials = c.is_uppercase()
                    && before.is_some_and(char::is_uppercase)
                    && rest.starts_with(char::is_lowercase);
                let gap = if ends_initials { gap.max(Gap::Soft) } else { gap };
                is_identifier |= follows_letter && c.is_ascii_digit();
                let starts_sentence = before.is_none()
                    || (gap >= Gap::Space
                        && between.contains(|c| is_line_end(c) || ".!?:\"“„«¿¡".contains(c)));
                is_identifier |= gap == Gap::Joint && between.contains(['.', '/']) && c.is_alphabetic();
                let (is_capital, is_small) = (c.is_uppercase(), c.is_lowercase());
                letters.push(
                    c,
                    Letter {
                        start,
                        end,
                        gap,
                        is_capital,
                        is_small,
                        starts_sentence,
                        is_in_identifier: false,
                    },
                );
                between.clear();
                before = Some(c);
            } else {
                between.push(c);
                is_identifier |=
                    matches!(c, '@' | '_' | '\\' | '#') || written.len() > 1 && written.starts_with('%');
            }
            if written.starts_with(char::is_whitespace) || rest.is_empty() {
                letters.all[chunk..].iter_mut().for_each(|letter| letter.is_in_identifier = is_identifier);
                (chunk, is_identifier) = (letters.all.len(), false);
            }
        }
        letters
    }

    fn push(&mut self, c: char, letter: Letter) {
        // Most letters need none of Unicode's tables.
        if c.is_ascii() {
            self.plain.push(c.to_ascii_lowercase());
            self.all.push(letter);
            return;
        }
        let first = self.all.len();
        let plain = &mut self.plain;
        decompose_compatible(c, |part| {
            for small in part
                .to_lowercase()
                .filter(|&c| !is_optional(c) && (c.is_alphanumeric() || is_combining_mark(c)))
            {
                match SPELLED.iter().find(|(own, _)| *own == small) {
                    Some((_, spelled)) => plain.push_str(spelled),
                    None => plain.push(small),
                }
            }
        });
        self.all.resize(self.plain.len(), Letter { gap: Gap::None, starts_sentence: false, ..letter });
        self.all.get_mut(first).into_iter().for_each(|first| *first = letter);
    }

    /// What stands before byte `at`, or after the last.
    pub fn gap(&self, at: usize) -> Gap {
        self.all.get(at).map_or(Gap::Far, |letter| letter.gap)
    }

    /// The code points of a `run` of bytes.
    pub fn extent(&self, run: &Range<usize>) -> Range<usize> {
        self.all[run.start].start as usize..self.all[run.end - 1].end as usize
    }

    /// The runs that gaps of at least this kind part.
    pub fn runs(&self, least: Gap) -> impl Iterator<Item = Range<usize>> {
        self.all.chunk_by(move |_, next| next.gap < least).scan(0, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        })
    }

    /// The number of characters that a `run` was written with.
    pub fn count(&self, run: Range<usize>) -> usize {
        self.all[run].chunk_by(|a, b| a.start == b.start).count()
    }
}
