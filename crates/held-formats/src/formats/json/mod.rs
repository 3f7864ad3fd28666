//! Our own JSON records, on lines or in a list, and what the formats of other tools' records share.

pub(super) mod entity;
mod split;
pub(super) mod write;

use std::sync::Arc;

use held_core::document::place_of;
use held_core::output::Output;
use held_core::{Document, Notes, Result};
use serde_json::value::{RawValue, to_raw_value};

use crate::codec::{
    Codec, Context, Counting, Dialect, Dialects, Draft, Input, Options, Parsed, Parser, Reading, Record,
    Start, Unit, Writing, reason,
};
use crate::input::Source;
use split::Splitter;

pub(crate) static LINES: Codec = Codec {
    names: &["jsonl", "json"],
    reading: Some(Reading { recognises, ..Reading::new(&["jsonl", "ndjson", "json", "json1"], open) }),
    writing: Some(Writing::lossless(
        |_| &[],
        |destination, purpose| Ok(Box::new(write::Lines { output: destination.file()?, purpose })),
    )),
};

pub(crate) static LIST: Codec = Codec {
    names: &["json"],
    reading: None,
    writing: Some(Writing::lossless(
        |_| &["json"],
        |destination, purpose| write::List::create(&*destination, purpose, Output::write_json),
    )),
};

/// How a format is read whose files are JSON records in this dialect.
pub(super) const fn reading(dialect: Dialect) -> Reading {
    Reading { dialect: Some(dialect), ..Reading::new(&[], open) }
}

/// A broken first record must give an error, not be tagged as prose, so its opening is enough.
fn recognises(start: &Start) -> bool {
    let opening = Vec::from_iter(start.bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).take(4));
    !start.is_table
        && match opening[..] {
            [b'{', b'"' | b'}', ..] | [b'[', b'{' | b'[', b'"', ..] => true,
            [b'[', b'"', ..] => start.bytes.windows(10).any(|key| key == b"\"entities\""),
            _ => false,
        }
}

fn open(source: Source, input: &mut Input) -> Result<Box<dyn Parser>> {
    Ok(Box::new(Records {
        splitter: Splitter::new(source),
        dialects: input.dialects,
        options: input.options.clone(),
    }))
}

struct Records {
    splitter: Splitter,
    dialects: Dialects,
    options: Arc<Options>,
}

impl Records {
    fn parse(&self, json: String, context: &mut Context) -> Parsed<Vec<Draft>> {
        if json.starts_with('[')
            && let Some(read_list) = self.dialects.iter().find_map(|dialect| dialect.read_list)
        {
            return read_list(json, context);
        }
        let record = Record::parse(&json)?;
        match self.options.format.and_then(|format| format.reading().dialect.as_ref()) {
            Some(dialect) => (dialect.read)(record, context),
            None => read_any(record, self.dialects, context),
        }
    }
}

/// The key under which doccano or a script lists spans. A list of strings under `label` classifies the whole text,
/// and passes through.
pub(super) fn span_key(record: &Record) -> Option<&'static str> {
    let mut keys = ["entities", "label", "labels", "annotations"].into_iter();
    let is_filled = |key: &&str| {
        record.opens(key, "[[") || record.lists(key, "start_offset") || record.lists(key, "start")
    };
    keys.clone().find(is_filled).or_else(|| keys.find(|key| record.opens(key, "[]")))
}

/// Whether some other tool's key holds entities.
fn has_spans(record: &Record) -> bool {
    span_key(record).is_some_and(|key| !record.opens(key, "[]"))
        || record.lists("spans", "start")
        || record.lists("ents", "start")
}

/// Reads a record in the dialect that its keys show. Ours wins wherever `entities` is written our way, and its
/// offsets count code points.
fn read_any(mut record: Record, dialects: Dialects, context: &mut Context) -> Parsed<Vec<Draft>> {
    let is_empty = record.opens("entities", "[]") && record.has("text") && !has_spans(&record);
    let is_ours = is_empty || record.lists("entities", "start");
    if !is_ours && let Some(dialect) = dialects.iter().find(|dialect| (dialect.recognises)(&record)) {
        return (dialect.read)(record, context);
    }
    let is_in_folder =
        context.options.texts.is_some() && record.text_key(context.options, &["text"]).is_none();
    let text = if is_in_folder { String::new() } else { record.take_text(context.options, &["text"])? };
    let list = record.take("entities", r#"a list such as [{"start":0,"end":4,"label":"PERSON"}]"#)?;
    let document = record.into_document(Document::new(text));
    let Some(list) = list else { return Ok(vec![document.into()]) };
    let spans = entity::spans(list, "entities", context.options)?;
    Ok(vec![Draft::with_spans(document, spans, Counting::Stated(Unit::CodePoints))])
}

/// A row of a table whose cells under `keys` hold entities as JSON, as in Label Studio's CSV.
pub(super) fn read_row(
    row: Document,
    keys: &[String],
    dialects: Dialects,
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<Draft>> {
    let place = place_of(&row, 0);
    let mut record = Record(row.other_keys);
    record.0.insert("text".into(), to_raw_value(&row.text).expect("a string is JSON"));
    for key in keys {
        let cell: String = record.take(key, "text").ok().flatten().unwrap_or_default();
        if cell.trim().is_empty() {
            continue;
        }
        let list = RawValue::from_string(cell.trim().to_owned()).map_err(|problem| {
            place.bad_record(format!(
                "`{key}` is not JSON ({}); a spreadsheet may have cut it, so export it again",
                reason(&problem)
            ))
        })?;
        // Label Studio has a column for each control, and others only one.
        record
            .0
            .insert(if keys.len() == 1 && key != "entities" { "label".into() } else { key.clone() }, list);
    }
    let options = Options { text_column: None, ..options.clone() };
    let drafts = read_any(record, dialects, &mut Context { options: &options, place: &place, notes });
    let mut drafts = drafts.map_err(|problem| place.bad_record(problem))?;
    drafts.iter_mut().for_each(|draft| draft.document.place = Some(place.clone()));
    Ok(drafts)
}

impl Parser for Records {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        let Some((place, json)) = self.splitter.next()? else { return Ok(None) };
        let mut context = Context { options: &self.options, place: &place, notes };
        let mut drafts = self.parse(json, &mut context).map_err(|problem| place.bad_record(problem))?;
        for Draft { document, .. } in &mut drafts {
            document.place = Some(place.clone());
            if let Some(key) = &self.options.id_column {
                let missing = || {
                    place.bad_record(format!(
                        "the record has no `{key}`; add that key, or leave out --id-column"
                    ))
                };
                let id = document
                    .other_keys
                    .iter()
                    .find(|(name, _)| name.eq_ignore_ascii_case(key))
                    .ok_or_else(missing)?;
                document.other_keys.insert("id".into(), id.1.clone());
            }
        }
        Ok(Some(drafts))
    }
}
