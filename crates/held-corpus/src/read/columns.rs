//! Column files (CoNLL, GermEval, LitBank): one token a line, a blank line between sentences.

use super::layout::{Layout, Line};
use super::source::{Source, too_long, without_line_end};
use super::tags::{Tag, spans};
use crate::document::{Columns, FileToken};
use crate::offsets::MAX_DOCUMENT_BYTES;
use crate::{Document, Entity, Place, Result};

pub(super) struct ColumnReader {
    layout: Layout,
}

/// A document under construction. Each entity's `depth` is its column.
#[derive(Default)]
struct Draft {
    text: String,
    tokens: Vec<FileToken>,
    entities: Vec<Entity>,
}

impl ColumnReader {
    pub fn new(source: &mut Source) -> Result<Self> {
        Ok(Self { layout: Layout::detect(source)? })
    }

    pub fn next(&mut self, source: &mut Source) -> Result<Option<Document>> {
        let mut draft = Draft::default();
        loop {
            let first = source.place().at(source.place().line + 1);
            let (lines, ends_document) = self.next_sentence(source, draft.text.len())?;
            self.add_sentence(&mut draft, &lines, &first)?;
            let Some(token) = draft.tokens.first() else {
                match source.peek(0)? {
                    Some(_) => continue,
                    None => return Ok(None),
                }
            };
            if ends_document {
                let place = Some(first.at(token.line));
                let two_levels = self.layout.has_two_levels().then(|| draft.entities.clone());
                let columns = Some(Box::new(Columns { tokens: draft.tokens, two_levels }));
                return Ok(Some(Document {
                    place,
                    columns,
                    ..Document::annotated(draft.text, draft.entities)
                }));
            }
        }
    }

    /// The lines up to the next break, and whether that break ends the document.
    fn next_sentence(&mut self, source: &mut Source, mut bytes: usize) -> Result<(Vec<String>, bool)> {
        let mut lines = Vec::new();
        while let Some(line) = source.next_line()? {
            if line.trim().is_empty() {
                return Ok((lines, !self.layout.has_documents));
            }
            if super::layout::is_document_start(without_line_end(&line)) {
                self.layout.has_documents = true;
                break;
            }
            bytes += line.len();
            if bytes > MAX_DOCUMENT_BYTES {
                return Err(too_long(source.place()));
            }
            lines.push(line);
        }
        Ok((lines, true))
    }

    fn add_sentence(&self, draft: &mut Draft, lines: &[String], first: &Place) -> Result<()> {
        let offset = draft.tokens.len();
        let mut rows: Vec<Vec<Tag>> = Vec::with_capacity(lines.len());
        for (line, number) in lines.iter().zip(first.line..) {
            let parsed = self.layout.parse(without_line_end(line));
            if let Line::Row { token, tags } = parsed.map_err(|problem| first.at(number).error(problem))? {
                let start = draft.tokens.last().map_or(0, |last| last.end + 1);
                if start > 0 {
                    draft.text.push(' ');
                }
                draft.text.push_str(token);
                draft.tokens.push(FileToken { start, end: start + token.chars().count(), line: number });
                rows.push(tags);
            }
        }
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
