//! JSON records: ours, doccano's and Label Studio's.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{Encoder, Format};
use crate::document::place_of;
use crate::error::quoted;
use crate::output::Output;
use crate::score::entities;
use crate::units::{Ruler, Unit};
use crate::{Document, Entity, Notes, Result};

/// In a doccano record whose offsets could be misread, the key that names their unit. doccano keeps it.
pub(crate) const UNIT_KEY: &str = "offset_unit";
/// What our predictions are called in Label Studio.
pub(crate) const MODEL_VERSION: &str = "held";

type Object<'a> = indexmap::IndexMap<&'a str, Box<RawValue>>;

fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("strings and numbers are valid JSON")
}

/// The id, the text and the other keys, less those that the format has a use for.
fn object<'a>(document: &'a Document, reserved: &[&str], notes: &mut Notes) -> Object<'a> {
    let id = document.other_keys.get("id").map(|id| ("id", id.clone()));
    let mut object: Object = id.into_iter().chain([("text", raw(&document.text))]).collect();
    for (key, value) in &document.other_keys {
        if reserved.contains(&key.as_str()) {
            notes.add_briefly(
                "keys that this format uses itself, left out",
                place_of(document, 0),
                quoted(key),
            );
        } else {
            object.insert(key, value.clone());
        }
    }
    object
}

/// An ordinary doccano project counts UTF-16 units.
fn doccano<'a>(document: &'a Document, notes: &mut Notes) -> Object<'a> {
    let (text, mut record) = (&document.text, object(document, &["label", UNIT_KEY], notes));
    if let Some(entities) = &document.entities {
        let ruler = Ruler::new(text, Unit::Utf16);
        let triple =
            |entity: &'a Entity| (ruler.in_unit(entity.start), ruler.in_unit(entity.end), &entity.label);
        record.insert("label", raw(Vec::from_iter(entities.iter().map(triple))));
        let graphemes = Ruler::new(text, Unit::Graphemes);
        let could_differ = |end| ruler.in_unit(end) != end || graphemes.to_code_points(end) != Some(end);
        if entities.iter().any(|entity| could_differ(entity.end)) {
            record.insert(UNIT_KEY, raw(Unit::Utf16.name()));
        }
    }
    record
}

/// Entities with scores are predictions, for a person to correct. Others are an annotation.
fn label_studio(document: &Document, notes: &mut Notes) -> Object<'static> {
    let region = |(index, entity): (usize, &Entity)| {
        let value =
            json!({"start": entity.start, "end": entity.end, "text": entity.text, "labels": [entity.label]});
        let mut region = json!({"id": format!("e{index}"), "from_name": "label", "to_name": "text", "type": "labels", "value": value});
        // Through its shortest digits, or 0.93 would become 0.9300000071525574.
        entity.score.inspect(|score| region["score"] = score.to_string().parse().unwrap_or(Value::Null));
        region
    };
    let mut task = Object::from([("data", raw(object(document, &[], notes)))]);
    // One at a time: as a `Value`, a region takes many times the memory of its text.
    let result = Vec::from_iter(entities(document).iter().enumerate().map(region).map(raw));
    if document.is_predicted || entities(document).iter().any(|entity| entity.score.is_some()) {
        let prediction = Object::from([("model_version", raw(MODEL_VERSION)), ("result", raw(result))]);
        task.insert("predictions", raw([prediction]));
    } else if document.entities.is_some() {
        task.insert("annotations", raw([Object::from([("result", raw(result))])]));
    }
    task
}

pub(super) struct Records {
    output: Output,
    format: Format,
    is_empty: bool,
}

impl Records {
    pub fn new(output: Output, format: Format) -> Self {
        Self { output, format, is_empty: true }
    }

    fn is_list(&self) -> bool {
        matches!(self.format, Format::Json | Format::LabelStudio)
    }
}

impl Encoder for Records {
    fn write(&mut self, document: &Document, _: usize, notes: &mut Notes) -> Result<()> {
        if self.is_list() {
            self.output.write(if std::mem::take(&mut self.is_empty) { b"[\n" } else { b",\n" })?;
        }
        match self.format {
            Format::Doccano => self.output.write_json(&doccano(document, notes))?,
            Format::LabelStudio => self.output.write_json(&label_studio(document, notes))?,
            _ => self.output.write_json(document)?,
        }
        if self.is_list() { Ok(()) } else { self.output.write(b"\n") }
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.is_list() {
            self.output.write(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
        }
        self.output.finish()
    }
}
