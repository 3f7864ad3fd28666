//! Column files (CoNLL, GermEval, LitBank): one token a line, a blank line between sentences.

mod layout;

pub(super) use layout::Layout;

use super::draft::{Draft, Parser};
use super::source::{Source, too_long, without_line_end};
use super::tags::{Tag, spans};
use crate::document::{Columns, FileToken};
use crate::error::quoted;
use crate::limits::RECORD_BYTES;
use crate::{Document, Entity, Notes, Place, Result};
use layout::{Line, is_document_start};

pub(super) struct ColumnReader {
    source: Source,
    layout: Layout,
}

/// A document under construction. Each entity's `depth` is its column.
#[derive(Default)]
struct Rows {
    sentence_starts: Vec<usize>,
    text: String,
    tokens: Vec<FileToken>,
    entities: Vec<Entity>,
}

impl Parser for ColumnReader {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        if self.source.peek(0)?.is_none() {
            return Ok(None);
        }
        // After a bad row, the rest of its document is still read, so that the next one starts in its place.
        let (mut rows, mut outcome) = (Rows::default(), Ok(()));
        loop {
            let first = self.source.place().at(self.source.place().line + 1);
            let (lines, ends_document) = self.next_sentence(rows.text.len())?;
            outcome = outcome.and_then(|()| {
                self.add_sentence(&mut rows, &lines.into_iter().collect::<Result<Vec<_>>>()?, &first, notes)
            });
            if ends_document {
                break;
            }
        }
        outcome?;
        let Some(first) = rows.tokens.first() else { return Ok(Some(Vec::new())) };
        let place = Some(self.source.place().at(first.line));
        let two_levels = self.layout.has_two_levels().then(|| rows.entities.clone());
        let sentence_starts = if self.layout.has_documents { rows.sentence_starts } else { Vec::new() };
        let columns = Some(Box::new(Columns { tokens: rows.tokens, two_levels, sentence_starts }));
        Ok(Some(vec![Document { place, columns, ..Document::annotated(rows.text, rows.entities) }.into()]))
    }
}

impl ColumnReader {
    pub fn new(mut source: Source, notes: &mut Notes) -> Result<Self> {
        let layout = Layout::detect(&mut source)?;
        if source.peek(0)?.is_some_and(|line| layout.is_header(without_line_end(line))) {
            let header = source.next_line()?.unwrap_or_default();
            notes.add("header rows of column files, left out", source.place().clone(), quoted(header.trim()));
        }
        Ok(Self { source, layout })
    }

    /// The lines up to the next break, and whether that break ends the document.
    fn next_sentence(&mut self, mut bytes: usize) -> Result<(Vec<Result<String>>, bool)> {
        let mut lines = Vec::new();
        while let Some(line) = self.source.peek(0)? {
            let (is_blank, starts) = (line.trim().is_empty(), is_document_start(without_line_end(line)));
            bytes += line.len();
            let line = self.source.next_line().map(Option::unwrap_or_default);
            self.layout.has_documents |= starts;
            if is_blank || starts {
                return Ok((lines, starts || !self.layout.has_documents));
            } else if bytes + 8 * lines.len() > RECORD_BYTES {
                return Err(too_long(self.source.place()));
            }
            lines.push(line);
        }
        Ok((lines, true))
    }

    fn add_sentence(
        &self,
        draft: &mut Rows,
        lines: &[String],
        first: &Place,
        notes: &mut Notes,
    ) -> Result<()> {
        let offset = draft.tokens.len();
        let mut rows: Vec<Vec<Tag>> = Vec::with_capacity(lines.len());
        for (line, number) in lines.iter().zip(first.line..) {
            let parsed = self.layout.parse(without_line_end(line));
            let parsed = parsed.map_err(|problem| first.at(number).bad_record(problem))?;
            let ends_in_tag = || line.split_whitespace().next_back().and_then(Tag::prefixed).is_some();
            if matches!(parsed, Line::Comment) && (!rows.is_empty() || ends_in_tag()) {
                notes.add(
                    "lines with # that may be broken rows, left out as comments",
                    first.at(number),
                    quoted(line.trim()),
                );
            }
            if let Line::Row { token, tags } = parsed {
                let start = draft.tokens.last().map_or(0, |last| last.end + 1);
                if start > 0 {
                    draft.text.push(' ');
                }
                draft.text.push_str(token);
                draft.tokens.push(FileToken { start, end: start + token.chars().count(), line: number });
                rows.push(tags);
            }
        }
        draft.sentence_starts.extend((!rows.is_empty()).then_some(offset));
        let tokens = &draft.tokens[offset..];
        for depth in 0..rows.first().map_or(0, Vec::len) {
            draft.entities.extend(spans(rows.iter().map(|tags| tags[depth])).into_iter().map(
                |(range, label)| Entity {
                    depth,
                    ..Entity::new(tokens[range.start].start, tokens[range.end - 1].end, label)
                },
            ));
        }
        Ok(())
    }
}
