use held_core::groups::Grouper;
use held_core::{Document, Entity};
use held_redact::{Masks, Redaction, Selection, Style};
use serde_json::Value;

/// The first place where each of the `names` stands in `text`, with its label.
pub fn marked(text: &str, names: &[(&str, &str)]) -> Vec<Entity> {
    let entity = |(name, label): &(&str, &str)| {
        let start = text[..text.find(name)?].chars().count();
        Some(Entity::new(start, start + name.chars().count(), *label))
    };
    names.iter().filter_map(entity).collect()
}

/// Each text that a model reads gets the `masks`.
pub fn redact_by(
    document: &mut Document,
    selection: &Selection,
    style: Style,
    masks: impl Fn(&str) -> Masks,
) -> Redaction {
    let mut redaction = Redaction::begin(document, selection);
    redaction.hide(&Vec::from_iter(redaction.texts().map(|text| masks(&text))), &Grouper::default(), style);
    redaction.finish(document);
    redaction
}

pub fn redact(document: &mut Document, selection: &Selection, names: &[(&str, &str)]) -> Redaction {
    redact_by(document, selection, Style::Placeholder, |text| Masks {
        sure: marked(text, names),
        ..Masks::default()
    })
}

pub fn styled(text: &str, names: &[(&str, &str)], style: Style) -> (String, Redaction) {
    let mut document = Document::new(text);
    let redaction = redact_by(&mut document, &Selection::default(), style, |text| Masks {
        sure: marked(text, names),
        ..Masks::default()
    });
    (document.text, redaction)
}

pub fn redacted(text: &str, names: &[(&str, &str)]) -> String {
    styled(text, names, Style::Placeholder).0
}

pub fn record(record: Value) -> Document {
    let mut document = Document::new(record["text"].as_str().unwrap());
    for (key, value) in record.as_object().unwrap().iter().filter(|(key, _)| *key != "text") {
        document.other_keys.insert(key.clone(), serde_json::value::to_raw_value(value).unwrap());
    }
    document
}
