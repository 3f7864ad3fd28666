//! Works out from the start of a column file which column holds what.

use std::collections::BTreeMap;

use super::super::Source;
use super::super::tags::{Tag, spans};
use crate::error::quoted;
use crate::limits::NESTING;
use crate::{Error, Result};

/// How much of the file decides its layout.
const SAMPLE_BYTES: usize = 1 << 20;
/// Phrase types. A column of these looks like entity tags and is not.
const CHUNK_LABELS: [&str; 4] = ["NP", "VP", "PP", "NC"];

/// What a line of a column file is.
pub(super) enum Line<'a> {
    Blank,
    Comment,
    DocumentStart,
    Row { token: &'a str, tags: Vec<Tag<'a>> },
}

pub(in crate::read) struct Layout {
    tabs: bool,
    width: usize,
    token: usize,
    /// The tag columns, outermost first.
    tags: Vec<usize>,
    bare: bool,
    /// The tags are only O, B and I.
    untyped: bool,
    /// The file has `-DOCSTART-` lines, so a blank line ends only a sentence.
    pub has_documents: bool,
}

pub(super) fn is_document_start(line: &str) -> bool {
    line.split([' ', '\t']).next() == Some("-DOCSTART-")
}

/// Whether a line, seen alone, might be a token with a tag.
fn could_be_row(line: &str) -> bool {
    let fields = if line.len() < 4096 { split(line, line.contains('\t')) } else { Vec::new() };
    fields.len() <= NESTING + 20 && fields.iter().skip(1).any(|field| Tag::prefixed(field).is_some())
}

/// Only ASCII separates fields: a no-break space can be a token, or part of one.
fn split(line: &str, tabs: bool) -> Vec<&str> {
    /// No layout is this wide, and a line of prose should not be taken apart whole.
    const MOST_FIELDS: usize = 1000;
    let line = line.trim_end_matches([' ', '\t']);
    match tabs {
        _ if line.is_empty() => Vec::new(),
        true => line.split('\t').map(|field| field.trim_matches(' ')).take(MOST_FIELDS).collect(),
        false => line.split(' ').filter(|field| !field.is_empty()).take(MOST_FIELDS).collect(),
    }
}

impl Layout {
    /// Whether most lines at the start of `source` are tagged rows: with prefixes, or with bare labels among O.
    pub fn looks_tagged(source: &mut Source) -> Result<bool> {
        let lines = source.sample(1 << 14)?;
        if lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| is_document_start(line)) {
            return Ok(true);
        }
        let telling = lines.iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
        let rows: Vec<(bool, Vec<&str>)> =
            telling.map(|line| (could_be_row(line), split(line, line.contains('\t')))).collect();
        let width = rows.iter().find(|row| row.0).map_or(0, |row| row.1.len());
        let tokens = || rows.iter().filter(|row| row.1.iter().all(|field| field.matches(' ').count() < 2));
        let (tagged, alike) =
            (tokens().filter(|row| row.0).count(), tokens().filter(|row| row.1.len() == width).count());
        let is_bare = width <= 4 && 10 * alike >= 9 * rows.len() && 5 * tagged >= rows.len();
        let is_short = rows.len() == 1 && width == 2 && rows[0].1[1] != "O" && lines[0].contains('\t');
        Ok(tagged > 0
            && (is_short
                || (rows.len() > 1 && (is_bare || (3 * tagged >= 2 * rows.len() && 2 * alike > rows.len())))))
    }

    pub fn detect(source: &mut Source) -> Result<Self> {
        let file = source.place().clone();
        let lines = source.sample(SAMPLE_BYTES)?;
        let has_documents = lines.iter().any(|line| is_document_start(line));
        let data = lines.iter().filter(|line| !line.trim().is_empty() && !is_document_start(line));
        let (hashed, mut data): (Vec<&str>, Vec<&str>) = data.partition(|line| line.starts_with('#'));
        if data.is_empty() {
            data = hashed.into_iter().filter(|line| could_be_row(line)).collect();
        }
        let tabs = 2 * data.iter().filter(|line| line.trim_end().contains('\t')).count() >= data.len();
        let mut rows: Vec<Vec<&str>> = data.iter().map(|line| split(line, tabs)).collect();

        let mut widths = BTreeMap::new();
        rows.iter().for_each(|row| *widths.entry(row.len()).or_insert(0) += 1);
        let width = widths.into_iter().max_by_key(|&(_, count)| count).map_or(2, |(width, _)| width);
        rows.retain(|row| row.len() == width);

        let mostly = |column: usize, test: &dyn Fn(&str) -> bool| {
            2 * rows.iter().filter(|row| test(row[column])).count() >= rows.len()
        };
        let is_tag = |field: &str| Tag::prefixed(field).is_some();
        // Before the token may stand numbers, and the name of its sentence or document.
        let is_counter = |column: usize| mostly(column, &|field| field.parse::<u32>().is_ok());
        let is_name = |column: usize| {
            2 * rows.windows(2).filter(|pair| pair[0][column] == pair[1][column]).count()
                > rows.len().max(1) - 1
        };
        let last_candidate =
            (1..width).find(|&column| mostly(column, &is_tag)).unwrap_or(width.max(2) - 1) - 1;
        let token = (0..=last_candidate).find(|&column| !is_counter(column) && !is_name(column));
        let token = token.unwrap_or(usize::from(last_candidate > 0 && is_counter(0)));
        let mut tags: Vec<usize> = (token + 1..width).filter(|&column| mostly(column, &is_tag)).collect();
        if let [chunks, _, ..] = tags[..]
            && mostly(chunks, &|field| field.get(2..).is_some_and(|label| CHUNK_LABELS.contains(&label)))
        {
            tags.remove(0);
        }
        let last = width - 1;
        let has_prefixes = |column: usize| rows.iter().any(|row| row[column] != "O" && is_tag(row[column]));
        let bare = last > token
            && !(token + 1..width).any(has_prefixes)
            && rows.iter().any(|row| row[last] == "O")
            && rows.iter().any(|row| row[last] != "O" && Tag::bare(row[last]).is_some());
        if bare {
            tags = vec![last];
        }
        if tags.is_empty() {
            return Err(no_tags(&file));
        }
        let untyped = bare && rows.iter().all(|row| Tag::untyped(row[last]).is_some());
        let mut layout = Self { tabs, width, token, tags, bare, untyped, has_documents };
        if layout.is_innermost_first(&lines) {
            layout.tags.reverse();
        }
        Ok(layout)
    }

    /// Whether spans in later columns tend to contain those in earlier ones.
    fn is_innermost_first(&self, lines: &[&str]) -> bool {
        if self.tags.len() < 2 {
            return false;
        }
        let outside = vec![Tag::Outside; self.tags.len()];
        let rows: Vec<Vec<Tag>> = lines
            .iter()
            .map(|line| match self.parse(line) {
                Ok(Line::Row { tags, .. }) => tags,
                _ => outside.clone(),
            })
            .collect();
        // For each token, the length of the span that covers it in a column.
        let lengths = |column: usize| {
            let mut lengths = vec![0; rows.len()];
            for (range, _) in spans(rows.iter().map(|tags| tags[column])) {
                lengths[range.clone()].fill(range.len());
            }
            lengths
        };
        let both = lengths(0).into_iter().zip(lengths(1)).filter(|&(first, second)| first > 0 && second > 0);
        both.map(|(first, second)| second.cmp(&first) as i64).sum::<i64>() > 0
    }

    /// Whether this is GermEval's layout: an outer column, then an inner one.
    pub fn has_two_levels(&self) -> bool {
        matches!(self.tags[..], [outer, inner] if outer < inner)
    }

    /// Whether a first line names the columns.
    pub fn is_header(&self, line: &str) -> bool {
        let is_name = |field: &str| {
            ["token", "tokens", "word", "words", "form", "text"].contains(&&*field.to_lowercase())
        };
        let fields = split(line, self.tabs);
        let names_tags = fields
            .last()
            .is_some_and(|last| ["tag", "tags", "label", "labels", "ner"].contains(&&*last.to_lowercase()));
        fields.get(self.token).is_some_and(|field| is_name(field))
            && (names_tags || self.parse(line).is_err())
    }

    /// A line that starts with `#` is a token if it is a valid row, and otherwise a comment.
    pub(super) fn parse<'a>(&self, line: &'a str) -> Result<Line<'a>, String> {
        if line.trim().is_empty() {
            return Ok(Line::Blank);
        }
        if is_document_start(line) {
            return Ok(Line::DocumentStart);
        }
        self.parse_row(line)
            .or_else(|problem| if line.starts_with('#') { Ok(Line::Comment) } else { Err(problem) })
    }

    fn parse_row<'a>(&self, line: &'a str) -> Result<Line<'a>, String> {
        let fields = split(line, self.tabs);
        if fields.len() != self.width {
            return Err(format!(
                "the row {} does not have the {} {}-separated columns of the other rows; each row needs a token \
                 and its tags",
                quoted(line),
                self.width,
                if self.tabs { "tab" } else { "space" }
            ));
        }
        let token = fields[self.token];
        if token.is_empty() {
            return Err("the row has no token; add it or delete the row".into());
        }
        let tag = |&column: &usize| {
            let field = fields[column];
            let tag = if self.untyped {
                Tag::untyped(field)
            } else if self.bare {
                Tag::bare(field)
            } else {
                Tag::prefixed(field)
            };
            tag.ok_or_else(|| {
                let example = if self.bare { "PERSON" } else { "B-PERSON or I-PERSON" };
                format!("{} is not a tag; write O, or a label as the other rows do: {example}", quoted(field))
            })
        };
        Ok(Line::Row { token, tags: self.tags.iter().map(tag).collect::<Result<_, _>>()? })
    }
}

fn no_tags(file: &crate::Place) -> Error {
    file.bad_record(
        "no column holds tags such as O and B-PERSON; write a token and its tag on each line, or use --from text \
         for plain text",
    )
}
