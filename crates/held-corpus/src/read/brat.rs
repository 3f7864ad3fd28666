//! brat's standoff format: an `.ann` file of entities beside its text.

use std::ops::Range;

use super::draft::{Counting, Draft, Span};
use super::source::{Source, without_line_end};
use crate::error::quoted;
use crate::offsets::CharIndex;
use crate::{Document, Notes, Result};

/// `has_mark` says that the text's file starts with a byte order mark.
pub(super) fn read(
    mut source: Source,
    document: Document,
    has_mark: bool,
    notes: &mut Notes,
) -> Result<Draft> {
    let mut spans = Vec::new();
    while let Some(line) = source.next_line()? {
        let (line, place) = (without_line_end(&line), source.place().clone());
        match line.as_bytes() {
            _ if line.trim().is_empty() => {}
            [b'R' | b'E' | b'A' | b'M' | b'N' | b'#', b'0'..=b'9', ..] | [b'*', b'\t', ..] => {
                notes.add("annotations other than entities, left out", place, quoted(line));
            }
            _ => spans.push(entity(line, place.line).ok_or_else(|| {
                place.bad_record(format!(
                    "{} is no brat entity; write T1, a tab, LABEL START END, a tab and the text",
                    quoted(line)
                ))
            })?),
        }
    }
    if spans.is_empty() {
        notes.add(
            "brat files with no entity, taken as checked and empty",
            source.place().at(0),
            "remove it if the text is not annotated yet",
        );
    }
    if has_mark && counts_the_mark(&spans, &document.text) {
        spans
            .iter_mut()
            .flat_map(|span| &mut span.fragments)
            .for_each(|range| *range = range.start.saturating_sub(1)..range.end.saturating_sub(1));
        notes.add(
            "brat files whose offsets count the byte order mark, converted",
            source.place().at(0),
            "each moves by one",
        );
    }
    Ok(Draft::with_spans(Document { place: Some(source.place().at(0)), ..document }, spans, Counting::Usual))
}

fn entity(line: &str, number: u64) -> Option<Span> {
    let (id, rest) = line.split_once(['\t', ' ']).filter(|(id, _)| id.starts_with('T') && id.len() < 40)?;
    let (place, quote) =
        rest.split_once('\t').map_or((rest, None), |(place, quote)| (place, Some(quote.to_owned())));
    let (label, fragments) = place.trim().split_once(' ')?;
    let fragment = |written: &str| {
        let (start, end) = written.trim().split_once(' ')?;
        Some(start.parse().ok()?..end.trim().parse().ok()?)
    };
    let fragments = fragments.split(';').map(fragment).collect::<Option<Vec<Range<usize>>>>()?;
    let quote = quote.filter(|quote| !quote.is_empty());
    Some(Span {
        fragments,
        label: label.to_owned(),
        quote,
        origin: Some((number, id.to_owned())),
        ..Span::default()
    })
}

/// Whether the first entity's quote stands one place before its offsets.
fn counts_the_mark(spans: &[Span], text: &str) -> bool {
    let (index, first) = (CharIndex::new(text), spans.iter().min_by_key(|span| span.fragments[0].start));
    first.is_some_and(|span| {
        let earlier: Vec<_> = span
            .fragments
            .iter()
            .map(|range| range.start.saturating_sub(1)..range.end.saturating_sub(1))
            .collect();
        let follows_crlf = index.slice(0, earlier[0].start).is_some_and(|before| before.contains("\r\n"));
        !follows_crlf && !span.agrees(&span.fragments, &index) && span.agrees(&earlier, &index)
    })
}
