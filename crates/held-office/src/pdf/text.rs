//! A page's text. A line that was wrapped goes on after a space, and a word that was hyphenated is one word.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::lines::{Piece, Placed, pieces};
use super::marks::Glyph;
use super::order::{Ordered, in_reading_order};

/// A gap of this many ems is a space, and one of the next number a tab.
const SPACE: f64 = 0.15;
const TAB: f64 = 2.0;
/// A line that starts with a capital goes on from the one before only in a column, or if the text fills this share of the page.
const FULL_WIDTH: f64 = 0.72;

#[derive(Default)]
pub(super) struct Layout {
    pub text: String,
    /// Each glyph's first code point in that. One that is not there is not drawn.
    pub places: Vec<Option<usize>>,
    /// Each word with a capital that lost its hyphen, with the code point after it. It may be a name, as in "Lee-owned".
    pub halves: Vec<(String, usize)>,
    length: usize,
}

/// A glyph with its accents and its overprints, or a space between two.
struct Sign {
    text: String,
    glyphs: Vec<usize>,
    left: f64,
    right: f64,
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}') && !c.is_numeric()
}

/// TeX draws an accent as a glyph of its own.
fn as_mark(text: &str) -> Option<char> {
    const MARKS: [(&str, char); 9] = [
        ("´", '\u{301}'),
        ("`", '\u{300}'),
        ("¨", '\u{308}'),
        ("ˆ", '\u{302}'),
        ("˜", '\u{303}'),
        ("¸", '\u{327}'),
        ("ˇ", '\u{30c}'),
        ("˚", '\u{30a}'),
        ("˘", '\u{306}'),
    ];
    let own = text.chars().next().filter(|&c| is_combining_mark(c) && text.len() == c.len_utf8());
    own.or(MARKS.iter().find(|(spacing, _)| *spacing == text).map(|&(_, mark)| mark))
}

fn signs(piece: &Piece, glyphs: &[Glyph]) -> Vec<Sign> {
    let mut signs: Vec<Sign> = Vec::with_capacity(piece.glyphs.len());
    let mut before = piece.glyphs[0];
    for &placed @ Placed { number, left, right, size, baseline } in &piece.glyphs {
        let is_raised = size < 0.9 * before.size && baseline - before.baseline > 0.15 * before.size;
        let is_note = is_raised && crate::ends_with_word(signs.iter().flat_map(|sign| sign.text.chars()));
        before = placed;
        let text = glyphs[number].text.as_deref().unwrap_or_default();
        let text = if text.starts_with(char::is_whitespace) && text.trim().is_empty() { " " } else { text };
        if let Some(last) = signs.last_mut() {
            let overlaps =
                left < last.right - 0.3 * (right - left).min(last.right - last.left) || right == left;
            let accented =
                |base: &str, mark: char| Some(base.replace('ı', "i").chars().chain([mark]).nfc().collect());
            let merged = match (as_mark(&last.text), as_mark(text)) {
                _ if text.is_empty()
                    || (text == last.text && left - last.left < (SPACE * size).min(0.5 * (right - left))) =>
                {
                    Some(last.text.clone())
                }
                (None, Some(mark)) if overlaps && last.text != " " => accented(&last.text, mark),
                (Some(mark), None) if overlaps && text != " " => accented(text, mark),
                _ => None,
            };
            if let Some(merged) = merged {
                (last.text, last.right) = (merged, last.right.max(right));
                last.glyphs.push(number);
                continue;
            } else if (is_note || left - last.right > SPACE * size) && last.text != " " && text != " " {
                let space = Sign { text: " ".into(), glyphs: Vec::new(), left: last.right, right: left };
                signs.push(space);
            }
        }
        signs.push(Sign { text: text.into(), glyphs: vec![number], left, right });
    }
    into_spoken_order(&mut signs);
    signs
}

/// Arabic and Hebrew are read from the right, but not the numbers and Latin words in them.
fn into_spoken_order(signs: &mut [Sign]) {
    let direction = |sign: &Sign| sign.text.chars().find(|c| c.is_alphanumeric()).map(is_right_to_left);
    let count = |wanted| signs.iter().filter(|sign| direction(sign) == Some(wanted)).count();
    let is_mostly = count(true) > count(false);
    if is_mostly {
        signs.reverse();
    }
    for run in signs.split_mut(|sign| direction(sign) == Some(is_mostly)) {
        let is_other = |sign: &Sign| direction(sign).is_some();
        if let Some((first, last)) = run.iter().position(is_other).zip(run.iter().rposition(is_other)) {
            run[first..=last].reverse();
        }
    }
}

struct Line<'a> {
    at: Ordered<'a>,
    signs: Vec<Sign>,
    text: String,
}

impl Line<'_> {
    /// Whether this line would have gone on with the `next`, had there been room.
    fn wraps_to(&self, next: &Line, page_width: f64) -> bool {
        let word = next.signs.split(|sign| sign.text == " ").next().unwrap_or_default();
        let needed = word.iter().map(|sign| sign.right - sign.left).sum::<f64>() + self.at.piece.size;
        let is_full = self.at.piece.right + needed > self.at.margin
            && (self.at.piece.size / next.at.piece.size - 1.0).abs() < 0.15;
        let last = self.text.rsplit(' ').next().unwrap_or_default();
        let ends_sentence = last.ends_with(['.', ':', '!', '?']) && last.chars().count() > 4;
        let is_field = next.text.split(' ').take(3).any(|word| word.ends_with(':'));
        let is_wide = self.at.has_neighbour || self.at.margin > FULL_WIDTH * page_width;
        is_full
            && (next.text.starts_with(char::is_lowercase) && self.text.contains([' ', '-'])
                || (is_wide && !ends_sentence && !is_field))
    }

    /// What stands before the `next`. The page's lines are usually one `step` apart.
    fn separator(&self, next: &Line, step: f64, page_width: f64) -> &'static str {
        let (own, other) = (self.at.piece, next.at.piece);
        let drop = own.baseline - other.baseline;
        let is_beside = other.left >= own.right - own.size;
        if own.is_level_with(other) {
            if other.left - own.right > TAB * own.size { "\t" } else { " " }
        } else if drop < 0.0
            && is_beside
            && !(next.text.starts_with(char::is_lowercase) && -drop > 5.0 * step)
        {
            if -drop < 5.0 * step { "\t" } else { "\n" }
        } else if drop > 1.4 * step.max(1.1 * own.size) {
            "\n\n"
        } else if !self.wraps_to(next, page_width)
            || (self.at.margin != next.at.margin && drop > 0.0 && !next.text.starts_with(char::is_lowercase))
        {
            "\n"
        } else if self
            .text
            .strip_suffix(['-', '‐', '\u{ad}', '/', '–'])
            .is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
        {
            ""
        } else {
            " "
        }
    }
}

impl Layout {
    fn add(&mut self, text: &str) {
        self.text += text;
        self.length += text.chars().count();
    }

    /// Takes back the hyphen that ends the `line`. Its glyph then shares the fate of the letter before it.
    fn mend_word(&mut self, line: &Line, next: &Line) {
        let mut backwards = self.text.chars().rev();
        let (hyphen, before) = (backwards.next(), backwards.next());
        let mut after = next.text.chars();
        let goes_on = match (before, after.next(), after.next()) {
            (Some(before), Some(first), second) if before.is_uppercase() && first.is_uppercase() => {
                second.is_some_and(char::is_uppercase)
            }
            (Some(before), Some(first), _) => before.is_alphabetic() && first.is_lowercase(),
            _ => false,
        };
        if hyphen == Some('\u{ad}') || (goes_on && matches!(hyphen, Some('-' | '‐'))) {
            self.text.pop();
            self.length -= 1;
            let half = self.text.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            if hyphen != Some('\u{ad}') && half.starts_with(char::is_uppercase) {
                self.halves.push((half.to_owned(), self.length));
            }
            line.signs
                .last()
                .iter()
                .flat_map(|sign| &sign.glyphs)
                .for_each(|&glyph| self.places[glyph] = self.length.checked_sub(1));
        }
    }
}

pub(super) fn lay_out(glyphs: &[Glyph], page_width: f64) -> Layout {
    let mut layout = Layout { places: vec![None; glyphs.len()], ..Layout::default() };
    let starts_small = |piece: &Piece| {
        glyphs[piece.glyphs[0].number].text.as_ref().is_some_and(|text| text.starts_with(char::is_lowercase))
    };
    for pieces in pieces(glyphs).iter().filter(|pieces| !pieces.is_empty()) {
        let lines = in_reading_order(pieces, &starts_small).into_iter().map(|at| {
            let signs = signs(at.piece, glyphs);
            Line { text: signs.iter().map(|sign| sign.text.as_str()).collect(), signs, at }
        });
        let lines = Vec::from_iter(lines);
        let drops = lines
            .windows(2)
            .map(|pair| (pair[0].at.piece.baseline - pair[1].at.piece.baseline, pair[1].at.piece.size));
        let mut steps = Vec::from_iter(
            drops.filter(|&(drop, size)| (0.7 * size..2.6 * size).contains(&drop)).map(|(drop, _)| drop),
        );
        steps.sort_by(f64::total_cmp);
        // Blank lines may be as common as others.
        let step = steps.get(steps.len() / 4).copied().unwrap_or(pieces[0].size);
        layout.add(if layout.text.is_empty() { "" } else { "\n\n" });
        for (at, line) in lines.iter().enumerate() {
            for sign in &line.signs {
                sign.glyphs
                    .iter()
                    .filter(|_| sign.text != " ")
                    .for_each(|&glyph| layout.places[glyph] = Some(layout.length));
                layout.add(&sign.text);
            }
            if let Some(next) = lines.get(at + 1) {
                match line.separator(next, step, page_width) {
                    "" => layout.mend_word(line, next),
                    separator => layout.add(separator),
                }
            }
        }
    }
    layout
}
