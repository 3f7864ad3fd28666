//! Reads documents from every input format, as a stream.

mod columns;
mod detect;
mod jsonl;
mod layout;
mod source;
mod tags;

use std::path::Path;

pub use source::{Bytes, Source, binary_kind, open_bytes, too_long};

use crate::document::{check_entities, set_key};
use crate::nesting::nest;
use crate::{Document, Result};
use columns::ColumnReader;

/// An input format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Our JSON Lines.
    Jsonl,
    /// One token a line, with its tags.
    Columns,
    /// Plain text.
    Text,
}

/// How to read a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Detected from the name and the content if not given.
    pub format: Option<Format>,
    /// Plain text has one document per line.
    pub lines: bool,
    /// Otherwise it comes a passage at a time, so that a file of any size can be read.
    pub passages: bool,
}

/// The documents of one file, in order. It ends at the first error.
pub struct Reader {
    /// `None` once the file is read.
    source: Option<Source>,
    parser: Parser,
}

enum Parser {
    Jsonl,
    Columns(ColumnReader),
    Lines,
    Passages,
    Whole { id: Option<String> },
}

impl Reader {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path, options: Options) -> Result<Self> {
        Self::new(Source::open(path)?, path, options)
    }

    /// Reads `source`, whose name `path` is a hint at its format.
    pub fn new(mut source: Source, path: &Path, options: Options) -> Result<Self> {
        let format = match options.format {
            Some(format) => format,
            None => detect::detect(path, &mut source)?,
        };
        let parser = match format {
            Format::Jsonl => Parser::Jsonl,
            Format::Columns => Parser::Columns(ColumnReader::new(&mut source)?),
            Format::Text if options.lines => Parser::Lines,
            Format::Text if options.passages => Parser::Passages,
            Format::Text => {
                Parser::Whole { id: (path != Path::new("-")).then(|| path.display().to_string()) }
            }
        };
        Ok(Self { source: Some(source), parser })
    }

    fn read(&mut self, mut source: Source) -> Result<Option<Document>> {
        let document = match &mut self.parser {
            Parser::Jsonl => jsonl::next(&mut source)?,
            Parser::Columns(reader) => reader.next(&mut source)?,
            Parser::Lines => source.next_line()?.map(|line| Document {
                place: Some(source.place().clone()),
                ..Document::new(source::without_line_end(&line))
            }),
            Parser::Passages => next_passage(&mut source)?,
            Parser::Whole { id } => {
                let mut document =
                    Document { place: Some(source.place().at(0)), ..Document::new(source.into_text()?) };
                id.iter().for_each(|id| set_key(&mut document, "id", id));
                return Ok(Some(document));
            }
        };
        let Some(mut document) = document else { return Ok(None) };
        check_entities(&mut document)?;
        document.entities.iter_mut().for_each(|entities| nest(entities));
        self.source = Some(source);
        Ok(Some(document))
    }
}

/// A line, with those after it that go on with its sentence, as in text that is wrapped at a margin.
fn next_passage(source: &mut Source) -> Result<Option<Document>> {
    const LONGEST_JOINED: usize = 1 << 16;
    let Some(mut text) = source.next_line()? else { return Ok(None) };
    let place = Some(source.place().clone());
    while text.len() < LONGEST_JOINED
        && source.peek(0)?.is_some_and(|next| next.trim_start().starts_with(char::is_lowercase))
    {
        text.extend(source.next_line()?);
    }
    Ok(Some(Document { place, ..Document::new(text) }))
}

impl Iterator for Reader {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let source = self.source.take()?;
        self.read(source).transpose()
    }
}
