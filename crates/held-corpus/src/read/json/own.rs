//! Our own records. Their offsets count code points, unless `--offsets` says otherwise.

use serde::Deserialize;

use super::super::draft::{Counting, Draft, Span};
use super::Context;
use super::record::{Parsed, Record};
use crate::{Document, Entity};

const EXAMPLE: &str = r#"a list such as [{"start":0,"end":4,"label":"PERSON"}]"#;

#[derive(Deserialize)]
#[serde(expecting = "an object with `start`, `end` and `label`")]
struct Written {
    start: usize,
    end: usize,
    label: String,
    text: Option<String>,
    score: Option<f32>,
    partial: Option<bool>,
}

pub(super) fn read(mut record: Record, context: &Context) -> Parsed<Draft> {
    let text = record.take_text(context.options, &["text"])?;
    let written: Option<Vec<Written>> = record.take("entities", EXAMPLE)?;
    let document = record.into_document(Document::new(text));
    let Some(written) = written.map(Vec::into_iter) else { return Ok(document.into()) };
    if let Some(unit) = context.options.offsets {
        let span = |Written { start, end, label, text, score, partial }| Span {
            quote: text,
            score,
            partial: partial == Some(true),
            ..Span::new(start..end, label)
        };
        return Ok(Draft::with_spans(document, written.map(span).collect(), Counting::Stated(unit)));
    }
    let entity = |Written { start, end, label, text, score, partial }| Entity {
        text: text.unwrap_or_default(),
        score,
        partial: partial == Some(true),
        ..Entity::new(start, end, label)
    };
    Ok(Document { entities: Some(written.map(entity).collect()), ..document }.into())
}
