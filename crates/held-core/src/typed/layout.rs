//! Tells the breaks that a writer meant from those that wrapping made.

use crate::ascii::unusual_chars;
use crate::tokenise::is_line_end;

/// Nobody wraps lines at more characters than this.
const LONGEST_WRAPPED: usize = 160;
/// Lines that are wrapped before this column must also read like prose.
const NARROW: usize = 40;
/// A line is compared with this many on either side.
const REACH: usize = 4;
/// "Prof." has this many bytes.
const LONGEST_ABBREVIATION: usize = 5;
/// Justified text can have three spaces between two words.
const COLUMN_GAP: &str = "    ";

/// How a writer parted two things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A new line.
    Line,
    /// A new line that starts with a bullet.
    Bullet,
    /// A tab, or a wide gap.
    Cell,
}

/// A break that was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Break {
    /// The first byte of what follows it, which may be a bullet.
    pub byte: usize,
    /// What it is.
    pub kind: Kind,
}

/// A line that is not blank.
struct Line<'a> {
    byte: usize,
    /// It has no space at either end.
    text: &'a str,
    first_word: &'a str,
    length: usize,
    indent: usize,
    follows_blank: bool,
}

/// What can open an item of a list.
#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Bullet,
    /// It also occurs inside sentences.
    Dash,
    Number,
}

impl Line<'_> {
    fn marker(&self) -> Option<Marker> {
        let word = self.first_word;
        let is_counter = |counter: &str| {
            (1..=2).contains(&counter.len()) && counter.bytes().all(|byte| byte.is_ascii_digit())
                || (counter.len() == 1 && word.ends_with(')'))
        };
        match word {
            _ if word.starts_with(['•', '◦', '‣', '▪', '■', '●', '○', '·', '\u{f0b7}']) => {
                Some(Marker::Bullet)
            }
            "-" | "*" | "–" | "—" if word.len() < self.text.len() => Some(Marker::Dash),
            _ => word
                .trim_start_matches('(')
                .strip_suffix(['.', ')'])
                .filter(|rest| is_counter(rest))
                .map(|_| Marker::Number),
        }
    }

    /// "Date of birth: …"
    fn is_field(&self) -> bool {
        self.text.split_once(':').is_some_and(|(key, value)| {
            key.starts_with(char::is_alphabetic)
                && !key.contains([',', '.'])
                && key.split_whitespace().count() <= 4
                && !value.starts_with(|c: char| c.is_numeric() || c == '/')
        })
    }

    /// The first byte of each cell after the first.
    fn cells(&self) -> impl Iterator<Item = usize> {
        let has_any = self.text.contains('\t') || self.text.contains(COLUMN_GAP);
        let mut end = if has_any { 0 } else { self.text.len() };
        let starts = std::iter::from_fn(move || {
            let gap_start = end + self.text[end..].find(char::is_whitespace)?;
            end = self.text.len() - self.text[gap_start..].trim_start().len();
            Some((gap_start, end))
        });
        let is_indent = |gap_start: usize| gap_start == self.first_word.len() && self.marker().is_some();
        starts
            .filter(move |&(start, end)| {
                (self.text[start..end].contains('\t') || self.text[start..end].contains(COLUMN_GAP))
                    && !is_indent(start)
            })
            .map(|(_, end)| self.byte + end)
    }

    fn count_words(&self, test: fn(char) -> bool) -> usize {
        self.text.split_whitespace().filter(|word| word.starts_with(test)).count()
    }

    fn ends_sentence(&self) -> bool {
        self.text.trim_end_matches(['"', '”', '“', '’', '»', ')', ' ']).ends_with(['.', '!', '?', '。'])
    }

    fn has_full_stop(&self) -> bool {
        self.text.split(' ').any(|word| word.len() > LONGEST_ABBREVIATION && word.ends_with('.'))
    }

    /// A name and nothing else: "Bank of Cyprus".
    fn is_name(&self) -> bool {
        let mut edges = [self.first_word, self.text.rsplit(' ').next().unwrap_or_default()].into_iter();
        self.text.contains(char::is_lowercase)
            && !edges.any(|word| word.starts_with(char::is_lowercase))
            && !self.text.contains(|c: char| matches!(c, ',' | ';' | ':') || c.is_numeric())
            && !self.has_full_stop()
            && !self.ends_sentence()
            && self.count_words(char::is_lowercase) < self.count_words(char::is_uppercase)
    }
}

struct Page<'a> {
    lines: Vec<Line<'a>>,
    has_both_cases: bool,
    /// A blank line follows every line, even in the middle of a sentence.
    is_double_spaced: bool,
}

impl<'a> Page<'a> {
    fn new(text: &'a str) -> Self {
        let mut lines = Vec::new();
        let mut byte = 0;
        let mut blanks = 0;
        let ends = unusual_chars(text).filter(|&(_, c)| is_line_end(c)).map(|(at, c)| at + c.len_utf8());
        for end in ends.chain([text.len()]) {
            let raw = &text[byte..end];
            let own = raw.trim();
            if !own.is_empty() {
                let indent = raw.len() - raw.trim_start().len();
                let first_word = own.split(char::is_whitespace).next().unwrap_or(own);
                let length = own.chars().count();
                lines.push(Line {
                    byte: byte + indent,
                    text: own,
                    first_word,
                    length,
                    indent,
                    follows_blank: blanks > 0,
                });
                blanks = 0;
            } else if !(raw == "\n" && text[..byte].ends_with('\r')) {
                blanks += 1;
            }
            byte += raw.len();
        }
        let has_both_cases = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
        let mut page = Self { lines, has_both_cases, is_double_spaced: false };
        let later = || page.lines.iter().skip(1);
        let continued = later().filter(|line| page.goes_on(line)).count();
        page.is_double_spaced =
            later().all(|line| line.follows_blank) && 4 * continued >= later().count().max(1);
        page
    }

    fn goes_on(&self, line: &Line) -> bool {
        self.has_both_cases && line.text.starts_with(char::is_lowercase)
    }

    fn is_prose(&self, line: &Line) -> bool {
        match self.has_both_cases {
            true => {
                line.count_words(char::is_lowercase) > 0 || (line.has_full_stop() && !line.ends_sentence())
            }
            false => line.count_words(char::is_alphabetic) >= 4,
        }
    }

    /// The lines within `reach` of line `at`, that one included.
    fn around(&self, at: usize, reach: usize) -> &[Line<'a>] {
        &self.lines[at.saturating_sub(reach)..self.lines.len().min(at + reach + 1)]
    }

    /// The marker of line `at`, if it opens an item.
    fn marker(&self, at: usize) -> Option<Marker> {
        let own = self.lines[at].marker()?;
        let count = self.around(at, REACH).iter().filter(|line| line.marker() == Some(own)).count();
        (own == Marker::Bullet || count > 1).then_some(own)
    }

    /// Whether line `at` and the one before are rows of a table, a form or a list of names.
    fn is_in_rows(&self, at: usize) -> bool {
        let [before, line] = [&self.lines[at - 1], &self.lines[at]];
        let earlier = at.checked_sub(2).map(|at| &self.lines[at]);
        let has_third_name = || {
            earlier.is_some_and(|line| line.is_name() || line.text.ends_with(':'))
                || self.lines.get(at + 1).is_some_and(Line::is_name)
        };
        line.cells().next().is_some()
            || (line.is_field() && self.around(at, 2).iter().filter(|line| line.is_field()).count() > 1)
            || (before.is_name() && line.is_name() && has_third_name())
    }

    /// Whether line `at` starts only because the one before was full.
    fn is_wrapped(&self, at: usize) -> bool {
        let [before, line] = [&self.lines[at - 1], &self.lines[at]];
        let is_hyphenated =
            before.text.strip_suffix(['-', '\u{ad}']).is_some_and(|rest| rest.ends_with(char::is_alphabetic));
        if self.marker(at).is_some() || self.is_in_rows(at) {
            return false;
        } else if is_hyphenated {
            return true;
        } else if (line.follows_blank && !self.is_double_spaced)
            || before.length.max(line.length) > LONGEST_WRAPPED
        {
            // A page can end in the middle of a sentence.
            return self.goes_on(line) && before.length > NARROW && !before.ends_sentence();
        }
        let lengths = self.around(at, REACH).iter().map(|line| line.length);
        let width = lengths.filter(|&length| length <= LONGEST_WRAPPED).max().unwrap_or(0);
        let needed =
            before.indent.saturating_sub(line.indent) + before.length + 1 + line.first_word.chars().count();
        // In a proportional font, full lines differ by a quarter in their number of characters.
        let is_full = 4 * needed > 3 * width;
        let reads_on = || {
            let mut rest = self.lines[at..].iter().take(2 * REACH);
            (self.is_prose(before) && (self.goes_on(line) || rest.any(Line::ends_sentence)))
                || (self.goes_on(before) && self.is_prose(line))
        };
        is_full && (needed > NARROW || reads_on())
    }
}

/// The breaks of `text` that were meant, in order. The first line has one only if it starts with a bullet.
pub(super) fn breaks(text: &str) -> Vec<Break> {
    let page = Page::new(text);
    let mut breaks = Vec::new();
    for (at, line) in page.lines.iter().enumerate() {
        let kind = match page.marker(at) {
            Some(Marker::Bullet | Marker::Dash) => Some(Kind::Bullet),
            _ => (at > 0 && !page.is_wrapped(at)).then_some(Kind::Line),
        };
        breaks.extend(kind.map(|kind| Break { byte: line.byte, kind }));
        breaks.extend(line.cells().map(|byte| Break { byte, kind: Kind::Cell }));
    }
    breaks
}
