//! Our own format: one JSON object a line.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Source;
use crate::{Document, Entity, Result};

#[derive(Deserialize)]
#[serde(expecting = "an object with `start`, `end` and `label`")]
struct WrittenEntity {
    start: usize,
    end: usize,
    label: String,
    text: Option<String>,
    score: Option<f32>,
    partial: Option<bool>,
}

pub(super) fn next(source: &mut Source) -> Result<Option<Document>> {
    while let Some(line) = source.next_line()? {
        if !line.trim().is_empty() {
            let place = source.place().clone();
            let document = parse(&line).map_err(|problem| place.error(problem))?;
            return Ok(Some(Document { place: Some(place), ..document }));
        }
    }
    Ok(None)
}

fn parse(line: &str) -> Result<Document, String> {
    let mut other_keys: IndexMap<String, Box<RawValue>> = serde_json::from_str(line.trim_end()).map_err(|problem| {
        format!(
            "this is not a JSON object ({}, at column {}); JSON Lines has one complete object on each line",
            reason(&problem),
            problem.column().max(1)
        )
    })?;
    let text = other_keys.shift_remove("text").ok_or("the record has no `text`; add that key")?;
    let text: String = serde_json::from_str(text.get())
        .map_err(|problem| format!("`text` must be a string of valid Unicode ({})", reason(&problem)))?;
    let written: Option<Vec<WrittenEntity>> = match other_keys.shift_remove("entities") {
        None => None,
        Some(raw) => serde_json::from_str(raw.get()).map_err(|problem| {
            format!(
                "`entities` is malformed ({}); write a list such as [{{\"start\":0,\"end\":4,\"label\":\"PERSON\"}}]",
                reason(&problem)
            )
        })?,
    };
    let entity = |written: WrittenEntity| Entity {
        text: written.text.unwrap_or_default(),
        score: written.score,
        partial: written.partial.unwrap_or(false),
        ..Entity::new(written.start, written.end, written.label)
    };
    let entities = written.map(|list| list.into_iter().map(entity).collect());
    Ok(Document { entities, other_keys, ..Document::new(text) })
}

/// The parser's message, kept short and without its position, whose line would always be 1.
fn reason(problem: &serde_json::Error) -> String {
    let message = problem.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason).chars().take(200).collect()
}
