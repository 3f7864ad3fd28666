//! Per-token tags in any of the usual schemes (IOB1, BIO, BIOES, BILOU, BMES), and the spans they stand for.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag<'a> {
    Outside,
    Entity { label: &'a str, opens: bool, closes: bool },
}

impl<'a> Tag<'a> {
    /// `O`, or a label behind one prefix (or before -B or -I). Labels may hold hyphens themselves.
    pub fn prefixed(field: &'a str) -> Option<Self> {
        let (opens, closes) = match field.as_bytes() {
            b"O" => return Some(Self::Outside),
            [b'B', b'-', _, ..] => (true, false),
            [b'I' | b'M', b'-', _, ..] => (false, false),
            [b'E' | b'L', b'-', _, ..] => (false, true),
            [b'S' | b'U', b'-', _, ..] => (true, true),
            [first @ (b'B' | b'I'), b'_', _, ..] => (*first == b'B', false),
            [_, .., b'-', last @ (b'B' | b'I')] => {
                return Some(Self::Entity {
                    label: &field[..field.len() - 2],
                    opens: *last == b'B',
                    closes: false,
                });
            }
            _ => return None,
        };
        Some(Self::Entity { label: &field[2..], opens, closes })
    }

    /// `O`, `B` or `I`, in data with one kind of entity that has no name.
    pub fn untyped(field: &str) -> Option<Self> {
        match field {
            "O" => Some(Self::Outside),
            "B" | "I" => Some(Self::Entity { label: "ENTITY", opens: field == "B", closes: false }),
            _ => None,
        }
    }

    /// `O`, or a label with no prefix: neighbours with the same label are one entity.
    pub fn bare(field: &'a str) -> Option<Self> {
        match field {
            "O" => Some(Self::Outside),
            _ if Self::prefixed(field).is_some() || !field.starts_with(char::is_alphabetic) => None,
            label => Some(Self::Entity { label, opens: false, closes: false }),
        }
    }
}

/// The spans in one column of one sentence. As in conlleval, an `I-` that continues nothing opens a span.
pub(super) fn spans<'a>(tags: impl IntoIterator<Item = Tag<'a>>) -> Vec<(Range<usize>, &'a str)> {
    let mut spans: Vec<(Range<usize>, &str)> = Vec::new();
    let mut open = false;
    for (position, tag) in tags.into_iter().enumerate() {
        let Tag::Entity { label, opens, closes } = tag else {
            open = false;
            continue;
        };
        match spans.last_mut() {
            Some((range, last)) if open && !opens && *last == label => range.end += 1,
            _ => spans.push((position..position + 1, label)),
        }
        open = !closes;
    }
    spans
}
