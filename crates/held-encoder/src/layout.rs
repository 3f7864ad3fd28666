//! Cuts a passage into overlapping windows of pieces, and says which of them each of our tokens reads.

use std::ops::Range;

use held_core::tokenise::{Token, tokenise};

use crate::pieces::Pieces;

/// Of a longer token the encoder sees this many characters, which bounds its pieces.
pub(crate) const LONGEST_TOKEN: usize = 100;

/// What the states are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Our own layers. A token reads all its pieces. Punctuation is spaced as in running text, so that a model
    /// trained on a column file meets nothing new in raw text.
    Features,
    /// The checkpoint's own classifier. A token reads the first piece of its word if there is one, and the spacing is the user's.
    Classifier,
}

/// Where things are among the rows of a passage's states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// They divide the rows. Each begins and ends with a piece that stands for no text.
    pub windows: Vec<Range<usize>>,
    /// The rows that each token reads, all in the window where it has the most context.
    pub tokens: Vec<Range<usize>>,
}

impl Layout {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.windows.last().map_or(0, |last| last.end)
    }

    /// Puts the rows and tokens of `other` after its own.
    pub fn append(&mut self, other: &Self) {
        let start = self.rows();
        let moved = |rows: &Range<usize>| start + rows.start..start + rows.end;
        self.windows.extend(other.windows.iter().map(moved));
        self.tokens.extend(other.tokens.iter().map(moved));
    }
}

/// The text that the encoder sees, and each token's bytes in it. It starts with a space, without which RoBERTa
/// takes a word for the rest of another.
fn respace(passage: &str, tokens: &[Token], purpose: Purpose) -> (String, Vec<Range<usize>>) {
    let (mut text, mut places) = (String::with_capacity(passage.len() + 1), Vec::with_capacity(tokens.len()));
    for (at, token) in tokens.iter().enumerate() {
        let word = token.bytes.of(passage);
        let clings =
            || matches!(word, "." | "," | ";" | ":" | "!" | "?" | ")" | "]") || text.ends_with(['(', '[']);
        if at == 0 || (tokens[at - 1].end < token.start && !(purpose == Purpose::Features && clings())) {
            text.push(' ');
        }
        let start = text.len();
        text.extend(word.chars().take(LONGEST_TOKEN));
        places.push(start..text.len());
    }
    (text, places)
}

/// Whether a run of letters and one of digits meet at byte `at`, as in "A4": two of our tokens, but one word.
fn is_inside_word(text: &str, at: usize) -> bool {
    let (before, after) = (text[..at].chars().next_back(), text[at..].chars().next());
    // Chinese letters are words of their own, and have no case.
    let has_case = |c: char| c.is_lowercase() || c.is_uppercase();
    before.zip(after).is_some_and(|(a, b)| (has_case(a) && b.is_numeric()) || (a.is_numeric() && has_case(b)))
}

/// Windows of `size` of `count` pieces, evenly spread. Neighbours share at least a quarter.
fn spread(count: usize, size: usize) -> Vec<Range<usize>> {
    let overlap = size / 4;
    let windows = count.saturating_sub(overlap).div_ceil(size - overlap).max(1);
    let edge = |at: usize| at * count.saturating_sub(overlap) / windows;
    (0..windows).map(|at| edge(at)..count.min(edge(at + 1) + overlap)).collect()
}

/// The piece of each row, and the layout. A window has at most `window` rows.
pub(crate) fn lay_out(
    splitter: &Pieces,
    passage: &str,
    window: usize,
    purpose: Purpose,
) -> (Vec<u32>, Layout) {
    let (text, places) = respace(passage, &tokenise(passage), purpose);
    let pieces = splitter.split(&text);
    let (parts, mut ids, mut layout) = (spread(pieces.len(), window - 2), Vec::new(), Layout::default());
    for part in &parts {
        let start = ids.len();
        ids.push(splitter.edges[0]);
        ids.extend(pieces[part.clone()].iter().map(|(id, _)| id));
        ids.push(splitter.edges[1]);
        layout.windows.push(start..ids.len());
    }
    let seams: Vec<usize> = parts.windows(2).map(|pair| pair[1].start.midpoint(pair[0].end)).collect();
    for place in places {
        if purpose == Purpose::Classifier && is_inside_word(&text, place.start) {
            layout.tokens.extend_from_within(layout.tokens.len() - 1..);
            continue;
        }
        let first = pieces.partition_point(|(_, bytes)| bytes.end <= place.start);
        let count = pieces[first..].iter().take_while(|(_, bytes)| bytes.start < place.end).count();
        let at = seams.partition_point(|&seam| seam <= first);
        let (row, rows) = (layout.windows[at].start + 1 + first - parts[at].start, &layout.windows[at]);
        layout.tokens.push(match count {
            _ if purpose == Purpose::Classifier => row..row + count.min(1),
            // The tokeniser dropped it, as BERT's does control characters. It reads the piece before.
            0 => row - 1..row,
            _ => row..(row + count).min(rows.end - 1),
        });
    }
    (ids, layout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_cover_every_piece_and_share_a_quarter() {
        for (count, size) in (0..300).flat_map(|count| (6..40).map(move |size| (count, size))) {
            let windows = spread(count, size);
            assert_eq!((windows[0].start, windows[windows.len() - 1].end), (0, count));
            assert!(
                windows.iter().all(|window| window.len() <= size) && (windows.len() == 1) == (count <= size)
            );
            assert!(windows.is_sorted_by(|a, b| a.start < b.start && b.start + size / 4 <= a.end));
        }
    }
}
