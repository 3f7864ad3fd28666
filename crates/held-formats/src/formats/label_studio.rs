//! Label Studio's tasks, in its JSON and JSON_MIN exports.

use std::collections::HashSet;

use held_core::document::{EntityKeys, entities, entity_keys};
use held_core::error::quoted;
use held_core::{Document, Entity};
use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::json;
use super::json::write::{List, Object, object, raw, text_and_keys};
use crate::codec::{
    Codec, Context, Counting, Dialect, Draft, Loss, Parsed, Product, Record, Span, Wanted, Writing, offset,
};

pub(crate) static CODEC: Codec = Codec {
    names: &["label-studio", "labelstudio", "label_studio"],
    reading: Some(json::reading(Dialect { rank: 1, recognises, read, read_list: None })),
    writing: Some(Writing {
        extensions: |_| &[],
        create: |destination, purpose| {
            List::create(&*destination, purpose, |output, document| output.write_json(&task(document)))
        },
        loses: &[Loss::PartialLabels],
        product: |_| Product::Corpus,
        has_rows: false,
    }),
};

/// What our predictions are called in Label Studio.
const MODEL_VERSION: &str = "held";

/// JSON_MIN's own keys.
const BOOKKEEPING: [&str; 5] = ["annotator", "annotation_id", "created_at", "updated_at", "lead_time"];

/// JSON_MIN has a list of spans under each control's name.
fn controls(record: &Record) -> Vec<String> {
    record.0.keys().filter(|key| record.lists(key, "labels") && record.lists(key, "start")).cloned().collect()
}

fn recognises(record: &Record) -> bool {
    (record.opens("data", "{") && !record.has("text"))
        || record.has("annotation_id")
        || !controls(record).is_empty()
}

fn read(mut task: Record, context: &mut Context) -> Parsed<Vec<Draft>> {
    let Some(data) = task.0.get("data").filter(|_| task.opens("data", "{")) else {
        return minimal(task, context);
    };
    let mut data = Record::parse(data.get())?;
    if let Some(id) = task.0.shift_remove("id") {
        data.0.entry("id".into()).or_insert(id);
    }
    let is_export = task.has("annotations") || task.has("completions");
    let key = if task.has("completions") { "completions" } else { "annotations" };
    let all: Vec<Value> = task.take(key, "a list of annotations")?.unwrap_or_default();
    let done: Vec<&Value> =
        all.iter().filter(|one| one["was_cancelled"] != true && one["skipped"] != true).collect();
    let predictions: Vec<Value> = task.get("predictions").unwrap_or_default();
    // A file that we wrote for import, and no one has seen yet.
    let ours = predictions.iter().find(|one| one["model_version"] == MODEL_VERSION && !is_export);
    let chosen = done
        .iter()
        .copied()
        .max_by_key(|one| (one["ground_truth"] == true, one["updated_at"].as_str()))
        .or(ours);
    let results = chosen.and_then(|one| one["result"].as_array()).map_or(&[][..], Vec::as_slice);
    let fields = by_field(results, &data, context)?;
    let document = document(data.clone(), fields.keys().next().map(String::as_str), context)?;

    if !context.wants_entities() {
        return Ok(vec![document.into()]);
    } else if chosen.is_none() && !all.is_empty() {
        return Ok(context.unaccepted(document, "skipped"));
    } else if chosen.is_none() {
        if !predictions.is_empty() || task.opens("drafts", "[{") {
            context
                .note("tasks with only predictions or drafts, read as not annotated", quoted(&document.text));
        }
        return Ok(vec![document.into()]);
    } else if done.len() > 1 {
        let kind = "tasks with several annotations, of which the ground truth or else the latest was taken";
        context.note(kind, quoted(&document.text));
    }
    let mut drafts = Vec::new();
    let mut first = Some(document);
    let wants_all = context.options.wanted == Wanted::Gold && context.options.text_column.is_none();
    for (field, results) in fields {
        let document = match first.take() {
            Some(document) => document,
            None if wants_all => self::document(data.clone(), Some(&field), context)?,
            None => {
                context
                    .note("regions of further fields, left out (--text-column chooses one)", quoted(&field));
                continue;
            }
        };
        let mut spans = Vec::new();
        for result in results {
            let score = result["score"].as_f64().filter(|_| done.is_empty()).map(|score| score as f32);
            let keys = own_keys(result);
            spans.extend(spans_of(&result["value"], context)?.into_iter().map(|span| Span {
                score,
                keys: keys.clone(),
                ..span
            }));
        }
        drafts.push(Draft::with_spans(document, spans, Counting::Unknown));
    }
    Ok(drafts)
}

/// The results under the key of the text that they mark, the main text first.
fn by_field<'a>(
    results: &'a [Value],
    data: &Record,
    context: &Context,
) -> Parsed<IndexMap<String, Vec<&'a Value>>> {
    let mut by_name: IndexMap<&str, Vec<&Value>> = IndexMap::new();
    let name_of =
        |result: &'a Value| result["to_name"].as_str().filter(|_| !result["value"]["start"].is_null());
    let first_name = results.iter().find_map(name_of).unwrap_or("text");
    results
        .iter()
        .for_each(|result| by_name.entry(name_of(result).unwrap_or(first_name)).or_default().push(result));
    let is_alone = by_name.len() == 1;
    let mut fields: IndexMap<String, Vec<&Value>> = IndexMap::new();
    if context.options.text_column.is_some() || results.is_empty() {
        fields.insert(text_key(data, None, context).unwrap_or_default(), Vec::new());
    }
    for (name, results) in by_name {
        // `to_name` names a tag of the project, which need not be called like the key that it shows.
        let quotes = || results.iter().filter_map(|result| result["value"]["text"].as_str());
        let holds_quotes = |key: &&String| {
            data.get::<String>(key).is_some_and(|text| quotes().all(|quote| text.contains(quote)))
        };
        let by_quotes = Vec::from_iter(data.0.keys().filter(|_| !is_alone).filter(holds_quotes));
        let field = match (data.0.keys().find(|key| key.eq_ignore_ascii_case(name)), &by_quotes[..]) {
            (Some(key), _) | (None, &[key]) => key.clone(),
            _ if is_alone => text_key(data, None, context).unwrap_or_default(),
            _ => {
                return Err(format!(
                    "it is unclear which key of `data` the regions of {} mark; rename that key so",
                    quoted(name)
                ));
            }
        };
        fields.entry(field).or_default().extend(results);
    }
    if let Some(at) = fields.get_index_of("text").filter(|_| context.options.text_column.is_none()) {
        fields.move_index(at, 0);
    }
    Ok(fields)
}

/// A region's id, its `meta`, and what we put there.
fn own_keys(result: &Value) -> EntityKeys {
    let mut meta = result["meta"].as_object().cloned().unwrap_or_default();
    let ours = meta.remove("held");
    let mut keys: IndexMap<String, Value> =
        IndexMap::from_iter(result.get("id").map(|id| ("id".into(), id.clone())));
    keys.extend(ours.as_ref().and_then(Value::as_object).cloned().unwrap_or_default());
    keys.extend((!meta.is_empty()).then(|| ("meta".into(), meta.into())));
    keys.into_iter().filter_map(|(key, value)| Some((key, to_raw_value(&value).ok()?))).collect()
}

fn minimal(mut task: Record, context: &mut Context) -> Parsed<Vec<Draft>> {
    let mut values: Vec<Value> = Vec::new();
    for key in controls(&task) {
        values.extend(task.take::<Vec<Value>>(&key, "a list of spans")?.unwrap_or_default());
    }
    let is_annotated =
        !values.is_empty() || task.get::<Value>("annotation_id").is_some_and(|id| !id.is_null() && id != "");
    task.drop(&BOOKKEEPING);
    let document = document(task, None, context)?;
    if !is_annotated || !context.wants_entities() {
        return Ok(vec![document.into()]);
    }
    let spans: Vec<Vec<Span>> = values.iter().map(|value| spans_of(value, context)).collect::<Parsed<_>>()?;
    Ok(vec![Draft::with_spans(document, spans.concat(), Counting::Unknown)])
}

/// The project names the text's key. Failing the annotated `field` and `text`, it is the only string.
fn text_key(data: &Record, field: Option<&str>, context: &Context) -> Option<String> {
    let mut strings = data.0.keys().filter(|key| *key != "id" && data.opens(key, "\""));
    let only = strings.next().filter(|_| strings.next().is_none()).map(String::as_str);
    data.text_key(context.options, &Vec::from_iter(field.into_iter().chain(["text"]).chain(only)))
}

fn document(mut data: Record, field: Option<&str>, context: &Context) -> Parsed<Document> {
    let key = text_key(&data, field, context);
    let text = data.take_text(context.options, key.as_deref().as_slice())?;
    let places = ["/data/", "http://", "https://", "s3://", "gs://", "azure-blob://"];
    if places.iter().any(|start| text.starts_with(start)) && !text.trim().contains(char::is_whitespace) {
        let place = text.chars().take(300).collect::<String>();
        return Err(format!(
            "the task holds the place {place:?} and not the text, which is never fetched; put the text itself there"
        ));
    }
    Ok(data.into_document(Document::new(text)))
}

/// A region's labels. A choice or a taxonomy on a region is one more label on its span.
fn spans_of(value: &Value, context: &mut Context) -> Parsed<Vec<Span>> {
    if value["start"].is_string() && offset(&value["start"]).is_none() {
        return Err(
            "the offsets are paths into HTML, which do not fit its text; label it in a Text project".into()
        );
    }
    let lists = ["labels", "choices", "taxonomy"].map(|key| value[key].as_array());
    let names = lists
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|name| name.as_array().map_or(Some(name), |path| path.last())?.as_str());
    let names: Vec<&str> = names.collect();
    if names.is_empty() || value["start"].is_null() {
        context.note("annotations other than entities, left out", quoted(&value.to_string()));
        return Ok(Vec::new());
    }
    let malformed =
        || format!("{} is malformed; a region needs a whole `start` and `end`", quoted(&value.to_string()));
    let (start, end) = offset(&value["start"]).zip(offset(&value["end"])).ok_or_else(malformed)?;
    let quote =
        value["text"].as_str().filter(|_| names.len() <= held_core::limits::NESTING).map(str::to_owned);
    Ok(names
        .into_iter()
        .map(|name| Span { quote: quote.clone(), quote_is_hint: true, ..Span::new(start..end, name) })
        .collect())
}

/// Label Studio takes regions with one id for the same region, so an id that is `taken` stays among the other keys.
fn region(entity: &Entity, taken: &mut HashSet<String>) -> Box<RawValue> {
    let keys = entity_keys(entity);
    let mut own = object(keys.iter().map(|(key, value)| (key, value.to_owned())));
    let mut region = Object::new();
    if let Some(id) = own.get("id") {
        let string: Option<String> = serde_json::from_str(id.get()).ok();
        let name = string.clone().unwrap_or_else(|| id.get().to_owned());
        if taken.insert(name.clone()) {
            region.insert("id".into(), raw(name));
            // A region's id is a string, so a number is also kept as it was.
            if string.is_some() {
                own.shift_remove("id");
            }
        }
    }
    let value =
        json!({"start": entity.start, "end": entity.end, "text": entity.text, "labels": [entity.label]});
    region.extend(object([
        ("from_name", raw("label")),
        ("to_name", raw("text")),
        ("type", raw("labels")),
        ("value", raw(value)),
    ]));
    region.extend(entity.score.map(|score| ("score".into(), raw(score))));
    if !own.is_empty() {
        region.insert("meta".into(), raw(object([("held", raw(own))])));
    }
    raw(region)
}

/// Entities with scores are predictions, for a person to correct. Others are an annotation.
fn task(document: &Document) -> Object<'static> {
    let mut task = object([("data", raw(text_and_keys(document)))]);
    let mut taken = HashSet::new();
    let result = raw(Vec::from_iter(entities(document).iter().map(|entity| region(entity, &mut taken))));
    if document.is_predicted || entities(document).iter().any(|entity| entity.score.is_some()) {
        let prediction = object([("model_version", raw(MODEL_VERSION)), ("result", result)]);
        task.insert("predictions".into(), raw([prediction]));
    } else if document.entities.is_some() {
        task.insert("annotations".into(), raw([object([("result", result)])]));
    }
    task
}
