//! doccano's JSON Lines. It imports nothing unless all records have the same keys, so they wait in a scratch file.

use std::collections::HashSet;

use held_core::document::{entity_keys, place_of};
use held_core::error::quoted;
use held_core::limits::COLUMNS;
use held_core::output::Output;
use held_core::{Document, Entity, Notes, Result};
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::json::entity::{self, ENTITY_LIST, JsonEntity, OTHER_ID_KEY};
use super::json::write::{Object, raw, text_and_keys};
use super::json::{self};
use crate::codec::{
    Choice, Codec, Context, Counting, Destination, Dialect, Draft, Encoder, Loss, OffsetMap, Parsed, Product,
    Purpose, Record, Spool, Unit, Writing, keys_came_late,
};

pub(crate) static CODEC: Codec = Codec {
    names: &["doccano"],
    reading: Some(json::reading(Dialect { rank: 6, recognises, read, read_list: None })),
    writing: Some(Writing {
        extensions: |_| &[],
        create: Doccano::create,
        loses: &[Loss::Scores, Loss::PartialLabels],
        product: |_| Product::Corpus,
        has_rows: false,
    }),
};

/// This key names the unit in a record whose offsets could be misread. doccano keeps it.
const UNIT_KEY: &str = "offset_unit";
/// The importer has its own use for these, and would drop or misread a record that had them.
const RESERVED: [&str; 6] = ["label", UNIT_KEY, "filename", "upload_name", "example_uuid", "#line_number"];
const RELATIONS: &str = "relations";

/// The key of the spans. In a file that we wrote, it is null where a document is not annotated.
fn span_key(record: &Record) -> Option<&'static str> {
    let is_our_null = |key: &&str| record.has(UNIT_KEY) && record.opens(key, "null");
    json::span_key(record).or_else(|| ["label", "entities"].into_iter().find(is_our_null))
}

fn recognises(record: &Record) -> bool {
    span_key(record).is_some() || (record.opens("data", "\"") && !record.has("text"))
}

fn read(mut record: Record, context: &mut Context) -> Parsed<Vec<Draft>> {
    let text = record.take_text(context.options, &["text", "data"])?;
    let key = span_key(&record);
    let list: Option<Vec<JsonEntity>> = key.map_or(Ok(None), |key| record.take(key, ENTITY_LIST))?;
    let stated: Option<String> = record.take(UNIT_KEY, "a unit")?;
    let stated = stated.and_then(|name| name.parse().ok().filter(|unit: &Unit| unit.name() == name));
    // Scripts write spaCy's triples under `entities`, and count as Python does.
    let is_script = key == Some("entities") && list.iter().flatten().all(|written| written.is_triple);
    let counting =
        stated.map_or(if is_script { Counting::Usual } else { Counting::Unknown }, Counting::Stated);
    let document = record.into_document(Document::new(text));
    let Some((list, key)) = list.zip(key).filter(|_| context.wants_entities()) else {
        return Ok(vec![document.into()]);
    };
    Ok(vec![Draft::with_spans(document, entity::spans(list, key, context.options)?, counting)])
}

type Fields = IndexMap<String, Box<RawValue>>;

struct Doccano {
    output: Output,
    /// Each key is listed with whether any of its values is a number.
    keys: IndexMap<String, bool>,
    /// This is `None` where each record is written at once.
    waiting: Option<Spool<Fields>>,
    /// Some record has relations, so the file is for a project that has those.
    has_relations: bool,
    has_unannotated: bool,
}

fn whole_number(value: &RawValue) -> Option<i64> {
    value.get().parse().ok()
}

/// Spans are triples, or objects where an entity has keys of its own. An ordinary doccano project counts UTF-16 units.
fn spans(entities: &[Entity], offset_map: &OffsetMap) -> Box<RawValue> {
    let edges = |entity: &Entity| [entity.start, entity.end].map(|offset| offset_map.in_unit(offset));
    if entities.iter().all(|entity| entity_keys(entity).is_empty()) {
        return raw(Vec::from_iter(
            entities.iter().map(|entity| (edges(entity)[0], edges(entity)[1], &entity.label)),
        ));
    }
    let object = |entity: &Entity| {
        let keys = entity_keys(entity);
        let [start, end] = edges(entity);
        let mut object = Object::from([
            ("label".into(), raw(&entity.label)),
            ("start_offset".into(), raw(start)),
            ("end_offset".into(), raw(end)),
        ]);
        for (key, value) in keys.iter() {
            let key = match key {
                "id" if whole_number(value).is_none() => OTHER_ID_KEY.into(),
                "start_offset" | "end_offset" | "example_uuid" => format!("original_{key}").into(),
                key => key.into(),
            };
            object.insert(key, value.to_owned());
        }
        raw(object)
    };
    raw(Vec::from_iter(entities.iter().map(object)))
}

/// Whether its `relations` are what doccano calls so: each joins two of its entities by their numbers.
fn has_own_relations(document: &Document) -> bool {
    #[derive(serde::Deserialize)]
    struct Relation {
        from_id: i64,
        to_id: i64,
    }
    let relations = document.other_keys.get(RELATIONS).and_then(|all| serde_json::from_str(all.get()).ok());
    let relations: Vec<Relation> = relations.unwrap_or_default();
    let ids =
        document.entities.iter().flatten().filter_map(|entity| whole_number(entity_keys(entity).get("id")?));
    let ids: HashSet<i64> = ids.collect();
    !relations.is_empty()
        && relations.iter().all(|one| ids.contains(&one.from_id) && ids.contains(&one.to_id))
}

impl Doccano {
    fn create(destination: Box<dyn Destination>, _: Purpose) -> Result<Box<dyn Encoder>> {
        let output = destination.file()?;
        Ok(Box::new(Self {
            output,
            keys: IndexMap::new(),
            waiting: Some(Spool::new()?),
            has_relations: false,
            has_unannotated: false,
        }))
    }

    fn record(&self, document: &Document, notes: &mut Notes) -> Fields {
        let mut record = Fields::new();
        for (key, value) in text_and_keys(document) {
            if RESERVED.contains(&&*key) {
                let kind = "keys that doccano uses itself, written with original_ before them";
                notes.add_briefly(kind, place_of(document, 0), quoted(&key));
                record.insert(format!("original_{key}"), value);
            } else {
                record.insert(key.into_owned(), value);
            }
        }
        let Some(entities) = &document.entities else { return record };
        let offset_map = OffsetMap::new(&document.text, Unit::Utf16);
        record.insert("label".into(), spans(entities, &offset_map));
        let graphemes = OffsetMap::new(&document.text, Unit::Graphemes);
        let could_differ = |end| offset_map.in_unit(end) != end || graphemes.to_code_points(end) != Some(end);
        if self.waiting.is_none() || entities.iter().any(|entity| could_differ(entity.end)) {
            record.insert(UNIT_KEY.into(), raw(Unit::Utf16.name()));
        }
        record
    }

    /// Writes a record with every key that any record has.
    fn write_record(&mut self, record: &Fields) -> Result<()> {
        let mut whole = Object::new();
        for (key, &has_numbers) in &self.keys {
            let own = record.get(key).filter(|value| value.get() != "null").cloned();
            let value = own.unwrap_or_else(|| match key.as_str() {
                UNIT_KEY => raw(Unit::Utf16.name()),
                RELATIONS if self.has_relations => raw([(); 0]),
                // The importer makes NaN of a null among numbers, which its database refuses.
                _ if has_numbers => raw(""),
                _ => raw(()),
            });
            whole.insert(
                if key == "label" && self.has_relations { "entities".into() } else { key.into() },
                value,
            );
        }
        self.output.write_json(&whole)?;
        self.output.write(b"\n")
    }
}

impl Encoder for Doccano {
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()> {
        if document.text.is_empty() {
            let kind = "empty documents, which doccano does not import";
            notes.add(kind, place_of(document, 0), format_args!("document {number}"));
        }
        let record = self.record(document, notes);
        let known = self.keys.len();
        for (key, value) in &record {
            let is_number = value.get().starts_with(|c: char| c == '-' || c.is_ascii_digit());
            *self.keys.entry(key.clone()).or_default() |= is_number;
            if self.keys.len() > COLUMNS {
                return Err(place_of(document, 0).error(format!(
                    "doccano needs every key in every record, and with this document's there are more than the limit of \
                     {COLUMNS}; write JSON Lines instead"
                )));
            }
        }
        match &mut self.waiting {
            Some(waiting) => {
                self.has_relations |= has_own_relations(document);
                self.has_unannotated |= document.entities.is_none();
                waiting.push(&record)
            }
            None if number > 1 && self.keys.len() > known => Err(keys_came_late(document)),
            None => self.write_record(&record),
        }
    }

    fn answer_at_once(&mut self) {
        self.waiting = None;
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        // The unit's key tells a reader that a null in the place of the spans is ours, and not the user's.
        if self.has_unannotated && self.keys.contains_key("label") {
            self.keys.entry(UNIT_KEY.into()).or_default();
        }
        for record in self.waiting.take().map(Spool::into_records).transpose()?.into_iter().flatten() {
            self.write_record(&record?)?;
        }
        self.output.finish()
    }
}
