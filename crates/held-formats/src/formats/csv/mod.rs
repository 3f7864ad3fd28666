//! CSV and TSV.
//!
//! The usual parsers accept any input: a stray quote silently loses characters, or swallows the rows after it.
//! Here a cell counts as quoted only if its quotes close properly.

mod write;

use held_core::document::TableShape;
use held_core::error::quoted;
use held_core::limits::{COLUMNS, RECORD_BYTES};
use held_core::{Notes, Place, Result};

use super::table::header::names_text;
use super::table::{self, Row, RowSource};
use crate::codec::{Codec, Input, Options, Parser, Purpose, Reading, Writing, mode};
use crate::input::{Source, too_long, without_line_end};

pub(crate) static CSV: Codec = Codec {
    names: &["csv"],
    reading: Some(Reading::new(&["csv"], |source, input| open(source, None, input))),
    writing: Some(Writing::lossless(
        |_| &["csv"],
        |destination, purpose| write::create(&*destination, b',', purpose),
    )),
};

/// Labels that go to a `.tsv` file are written as columns instead.
pub(crate) static TSV: Codec = Codec {
    names: &["tsv"],
    reading: Some(Reading::new(&["tsv", "tab"], |source, input| open(source, Some('\t'), input))),
    writing: Some(Writing::lossless(
        |purpose| if purpose == Purpose::Text || purpose.is_summary() { &["tsv"] } else { &[] },
        |destination, purpose| write::create(&*destination, b'\t', purpose),
    )),
};

const DELIMITERS: [char; 4] = ['|', '\t', ';', ','];
/// Stands for the delimiter of a table with one column: no line holds it.
const NONE: char = '\n';

struct Csv {
    source: Source,
    delimiter: char,
    /// A space follows every delimiter, and belongs to no cell.
    is_spaced: bool,
    /// TSV often has no quoting at all, which its first improper quote shows.
    has_quoting: bool,
}

/// Where a quoted cell ends.
enum Closing {
    /// It ends this many lines further on, at this byte of that line.
    Proper {
        text: String,
        lines: usize,
        at: usize,
    },
    Improper {
        lines: usize,
    },
}

impl Csv {
    /// `line[from..]` follows an opening quote.
    fn closing(&mut self, line: &str, from: usize) -> Result<Closing> {
        let mut text = String::new();
        let mut at = from;
        let delimiter = self.delimiter;
        for lines in 0.. {
            let Some(line) = (if lines == 0 { Some(line) } else { self.source.peek(lines - 1)? }) else {
                break;
            };
            while let Some(quote) = line[at..].find('"') {
                text.push_str(&line[at..at + quote]);
                at += quote + 1;
                let after = without_line_end(&line[at..]).trim_start_matches(' ');
                if line[at..].starts_with('"') {
                    text.push('"');
                    at += 1;
                } else if after.is_empty() || after.starts_with(delimiter) {
                    return Ok(Closing::Proper {
                        text,
                        lines,
                        at: without_line_end(line).len() - after.len(),
                    });
                } else {
                    return Ok(Closing::Improper { lines });
                }
            }
            text.push_str(&line[std::mem::take(&mut at)..]);
            // A line that is looked ahead at takes memory of its own.
            if text.len() + 16 * lines > RECORD_BYTES {
                return Err(too_long(self.source.place()));
            }
        }
        Ok(Closing::Improper { lines: usize::MAX })
    }
}

impl RowSource for Csv {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Row>> {
        let Some(mut line) = self.source.next_line()? else { return Ok(None) };
        let place = self.source.place().clone();
        let mut cells = Vec::new();
        let mut at = 0;
        let mut size = 0;
        loop {
            let opened =
                line[at..].trim_start_matches(' ').strip_prefix('"').map(|rest| line.len() - rest.len());
            match opened.filter(|_| self.has_quoting).map(|from| self.closing(&line, from)).transpose()? {
                Some(Closing::Proper { text, lines, at: end }) => {
                    let passed: Vec<_> = (0..lines).map(|_| self.source.next_line()).collect();
                    line = passed
                        .into_iter()
                        .try_fold(line, |last, next| next.map(|next| next.unwrap_or(last)))?;
                    if lines > 0 && self.delimiter == '\t' && text.contains('\t') {
                        let kind = "quoted cells with line breaks and tabs, which may be several rows";
                        notes.add(kind, place.clone(), quoted(&text));
                    }
                    at = end;
                    size += text.len();
                    cells.push(text);
                }
                Some(Closing::Improper { lines: 1.. }) if self.delimiter != '\t' => {
                    let problem =
                        format!("the quote before {} is never closed", quoted(&line[opened.unwrap_or(at)..]));
                    return Err(place.bad_record(format!(
                        "{problem}; close it, and write each quote inside a cell twice"
                    )));
                }
                closing => {
                    let cell = without_line_end(&line[at..]).split(self.delimiter).next().unwrap_or_default();
                    if closing.is_some() && self.delimiter != '\t' {
                        notes.add("cells with stray quotes, read as they stand", place.clone(), quoted(cell));
                    }
                    self.has_quoting &= closing.is_none() || self.delimiter != '\t';
                    at += cell.len();
                    cells.push(cell.to_owned());
                }
            }
            if size > RECORD_BYTES {
                return Err(too_long(&place));
            } else if cells.len() > COLUMNS {
                return Err(place.bad_record(format!(
                    "the row has more than the limit of {COLUMNS} cells; is this a table?"
                )));
            } else if without_line_end(&line[at..]).is_empty() {
                return Ok(Some(Row::new(place, cells)));
            }
            at += 1 + usize::from(self.is_spaced && line[at + 1..].starts_with(' '));
        }
    }
}

/// How well a delimiter suits the start of a file: whether it shows a header, and the share of rows that it
/// gives one width above 1.
fn suits(sample: &str, delimiter: char, options: &Options) -> (bool, usize) {
    let Ok(source) = Source::of_text(Place::file(""), sample.to_owned()) else {
        return (false, 0);
    };
    let mut csv = Csv { source, delimiter, is_spaced: false, has_quoting: true };
    let all = std::iter::from_fn(|| csv.next(&mut Notes::default()).transpose()).take(200);
    let rows: Vec<Row> = all.flatten().filter(|row| row.filled() > 0).collect();
    let (width, count) = mode(rows.iter().map(|row| row.cells.len()));
    let is_header =
        |row: &Row| row.cells.len() > 1 && row.cells.iter().any(|cell| names_text(cell, options) == 2);
    (rows.iter().take(30).any(is_header), if width > 1 { 100 * count / rows.len() } else { 0 })
}

fn choose(lines: &[&str], usual: Option<char>, options: &Options) -> char {
    let sample =
        Vec::from_iter(lines.iter().map(|line| &line[..line.floor_char_boundary(1 << 20)])).join("\n");
    let best = DELIMITERS
        .map(|delimiter| {
            (suits(&sample, delimiter, options), Some(delimiter) == usual, delimiter == ';', delimiter)
        })
        .into_iter()
        .max();
    let stands_alone = lines.iter().take(30).any(|line| names_text(line.trim_matches('"'), options) == 2);
    match best {
        Some(((true, _), .., delimiter)) => delimiter,
        Some(((_, 60..), .., delimiter))
            if !stands_alone && (usual.is_none_or(|usual| usual == delimiter)) =>
        {
            delimiter
        }
        _ => usual.unwrap_or(NONE),
    }
}

/// `usual` is the delimiter that the file's name suggests.
pub(super) fn open(mut source: Source, usual: Option<char>, input: &mut Input) -> Result<Box<dyn Parser>> {
    // Excel's way to name the delimiter.
    let stated =
        source.peek(0)?.and_then(|line| without_line_end(line).strip_prefix("sep=")?.parse::<char>().ok());
    let delimiter = match stated.filter(|delimiter| DELIMITERS.contains(delimiter)) {
        Some(delimiter) => source.next_line().map(|_| delimiter)?,
        None => choose(&source.sample(1 << 18)?, usual, input.options),
    };
    let is_spaced = source
        .sample(1 << 14)?
        .iter()
        .flat_map(|line| line.split(delimiter).skip(1))
        .all(|cell| cell.is_empty() || cell.starts_with(' '));
    let is_plain_utf8 = !source.decoding.has_bom && source.decoding.encoding == encoding_rs::UTF_8;
    let shape = TableShape {
        delimiter: Some(if delimiter == NONE { ',' } else { delimiter }),
        needs_bom: !is_plain_utf8,
        ..TableShape::default()
    };
    table::open(Box::new(Csv { source, delimiter, is_spaced, has_quoting: true }), shape, input)
        .map(|table| table.parser)
}
