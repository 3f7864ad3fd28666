//! Column files (CoNLL, GermEval, LitBank, WebAnno TSV 2): one token a line, a blank line between sentences.

mod fields;
mod layout;
mod resemblance;
mod row;
mod write;

use held_core::document::{Columns, FileToken};
use held_core::error::quoted;
use held_core::limits::RECORD_BYTES;
use held_core::{Document, Entity, Notes, Place, Result};

use crate::codec::{Codec, Draft, Loss, Parser, Product, Purpose, Reading, Tag, Writing, decode_tags};
use crate::input::{Source, too_long, without_line_end};
use fields::{is_document_start, is_hashed};
use layout::Layout;
pub(crate) use layout::{TAG_NAMES, TOKEN_NAMES};
pub(crate) use resemblance::{Resemblance, resemblance};
use row::Line;

pub(crate) static CODEC: Codec = Codec {
    names: &["columns", "conll"],
    reading: Some(Reading::new(
        &["conll", "iob", "iob2", "bio", "bmes", "bioes", "bilou"],
        |source, input| open(source, input.notes),
    )),
    writing: Some(Writing {
        extensions: |purpose| match purpose {
            Purpose::Text | Purpose::Groups | Purpose::Documents => &["conll", "iob", "iob2", "bio"],
            _ => &["conll", "iob", "iob2", "bio", "tsv"],
        },
        create: write::create,
        loses: &[
            Loss::Keys,
            Loss::Id,
            Loss::Scores,
            Loss::PartialLabels,
            Loss::EntityKeys,
            Loss::Groups,
            Loss::Unannotated,
        ],
        product: |_| Product::Corpus,
        has_rows: false,
    }),
};

pub(super) fn open(mut source: Source, notes: &mut Notes) -> Result<Box<dyn Parser>> {
    let layout = Layout::detect(&mut source)?;
    while layout.has_header
        && let Some(line) = source.next_line()?
    {
        if !line.trim().is_empty() && !is_hashed(&line) && !is_document_start(&line) {
            notes.add("header rows of column files, left out", source.place().clone(), quoted(line.trim()));
            break;
        }
    }
    Ok(Box::new(ColumnReader { source, layout }))
}

struct ColumnReader {
    source: Source,
    layout: Layout,
}

/// A document under construction. Each entity's `depth` is its column.
#[derive(Default)]
struct PartialDocument {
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
        let mut rows = PartialDocument::default();
        let mut outcome = Ok(());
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
        outcome.map(|()| Some(Vec::from_iter(self.document(rows).map(Draft::from))))
    }
}

impl ColumnReader {
    fn document(&self, partial: PartialDocument) -> Option<Document> {
        let PartialDocument { sentence_starts, text, tokens, mut entities } = partial;
        let Layout { shape, is_reversed, has_documents, .. } = &self.layout;
        let place = Some(self.source.place().at(tokens.first()?.line));
        let columns = Columns {
            tokens,
            sentence_starts: if *has_documents { sentence_starts } else { Vec::new() },
            two_levels: (shape.tags.len() == 2 && !is_reversed).then(|| entities.clone()),
            tag_columns: shape.tags.len(),
            by_column: if shape.tags.len() % 2 == 0 { entities.clone() } else { Vec::new() },
        };
        // On one span, the outer comes first.
        entities.sort_by_key(|entity| if *is_reversed { usize::MAX - entity.depth } else { entity.depth });
        Some(Document { place, columns: Some(Box::new(columns)), ..Document::annotated(text, entities) })
    }

    /// The lines up to the next break, and whether that break ends the document.
    fn next_sentence(&mut self, mut bytes: usize) -> Result<(Vec<Result<String>>, bool)> {
        let mut lines = Vec::new();
        let mut sentence = None;
        while let Some(line) = self.source.peek(0)? {
            let is_blank = line.trim().is_empty();
            let starts = is_document_start(without_line_end(line));
            if starts_another(&self.layout, without_line_end(line), &mut sentence) {
                return Ok((lines, !self.layout.has_documents));
            }
            bytes += line.len();
            let line = self.source.next_line().map(Option::unwrap_or_default);
            self.layout.has_documents |= starts && !self.layout.ignores_starts;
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
        partial: &mut PartialDocument,
        lines: &[String],
        first: &Place,
        notes: &mut Notes,
    ) -> Result<()> {
        let offset = partial.tokens.len();
        // For each row, the tokens before it. A row of white space has tags, but is no token.
        let mut tokens_before = Vec::with_capacity(lines.len() + 1);
        let mut columns: Vec<Vec<(usize, Tag)>> = vec![Vec::new(); self.layout.shape.tags.len()];
        for (line, number) in lines.iter().zip(first.line..) {
            let parsed = self.layout.shape.parse(without_line_end(line));
            let Line::Row(row) = parsed.map_err(|problem| first.at(number).bad_record(problem))? else {
                if !tokens_before.is_empty()
                    || line.split_whitespace().next_back().and_then(Tag::prefixed).is_some()
                {
                    let kind = "lines with # that may be broken rows, left out as comments";
                    notes.add(kind, first.at(number), quoted(line.trim()));
                }
                continue;
            };
            row.tags.into_iter().for_each(|(column, tag)| columns[column].push((tokens_before.len(), tag)));
            tokens_before.push(partial.tokens.len());
            if row.token.is_empty() {
                notes.add("rows whose token is white space, left out", first.at(number), quoted(line));
                continue;
            }
            let start = partial.tokens.last().map_or(0, |last| last.end + 1);
            partial.text.extend([if start > 0 { " " } else { "" }, row.token]);
            partial.tokens.push(FileToken { start, end: start + row.token.chars().count(), line: number });
        }
        tokens_before.push(partial.tokens.len());
        partial.sentence_starts.extend((partial.tokens.len() > offset).then_some(offset));
        for (depth, tags) in columns.into_iter().enumerate() {
            for (rows, label) in decode_tags(tags) {
                let tokens = &partial.tokens[tokens_before[rows.start]..tokens_before[rows.end]];
                let ends = tokens.first().zip(tokens.last());
                partial.entities.extend(
                    ends.map(|(first, last)| Entity { depth, ..Entity::new(first.start, last.end, label) }),
                );
            }
        }
        Ok(())
    }
}

/// Whether a row belongs to another sentence than those before it, whose names `sentence` keeps.
fn starts_another(layout: &Layout, line: &str, sentence: &mut Option<Vec<String>>) -> bool {
    if layout.sentence_names.is_empty() && layout.counter.is_none() {
        return false;
    }
    let Ok(Line::Row(row)) = layout.shape.parse(line) else { return false };
    let names = layout.sentence_names.iter().map(|&column| row.fields[column]);
    let Some(known) = sentence else {
        *sentence = Some(names.map(str::to_owned).collect());
        return false;
    };
    // Some tables name a sentence only in its first row.
    names.zip(known).any(|(name, known)| !name.is_empty() && name != known)
        || layout.counter.as_ref().is_some_and(|(column, first)| row.fields[*column] == first)
}
