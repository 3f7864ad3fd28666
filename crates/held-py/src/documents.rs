//! Documents on their way between Python and Rust.

use held::{Document, Entity};
use held_core::document::{amend_entities, check_entities, entities, number};
use held_core::nesting::nest;
use held_core::rows::names_by_label;
use held_formats::html::fragment;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::exception;

/// A `str`. Each lone surrogate becomes one U+FFFD, so offsets stay those of the Python string.
pub(crate) struct Text(pub String);

impl FromPyObject<'_, '_> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let text = object.cast::<PyString>()?;
        // `to_str` would leave a second copy of the text inside the Python string.
        if let Ok(bytes) = text.encode_utf8() {
            return Ok(Self(String::from_utf8(bytes.as_bytes().to_vec()).expect("Python wrote UTF-8")));
        }
        let bytes = text
            .py()
            .get_type::<PyString>()
            .call_method1("encode", (&*text, "utf-32-le", "surrogatepass"))?;
        let points = bytes.extract::<&[u8]>()?.as_chunks().0.iter().map(|&point| u32::from_le_bytes(point));
        Ok(Self(points.map(|point| char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()))
    }
}

/// A document as it was read: with its file and line for messages, and a column file's tokens for scoring.
#[pyclass(frozen, module = "held._held")]
pub(crate) struct Origin(pub Document);

/// The fields of a `held.Entity`, which Python has checked. Its path ends in its label.
#[derive(FromPyObject)]
struct PyEntity {
    start: usize,
    end: usize,
    label: String,
    text: Text,
    path: Vec<String>,
    depth: usize,
    score: Option<f32>,
    partial: bool,
    group: Option<Text>,
    #[pyo3(attribute("_support"))]
    support: f32,
}

impl From<PyEntity> for Entity {
    fn from(
        PyEntity { start, end, label, text, path, depth, score, partial, group, support }: PyEntity,
    ) -> Self {
        let mut entity = Self::new(start, end, label);
        (entity.text, entity.depth, entity.score, entity.partial) = (text.0, depth, score, partial);
        entity.path = path;
        entity.group = group.map(|Text(group)| group);
        entity.inferred.support = support;
        entity
    }
}

/// The fields of a `held.Document`.
#[derive(FromPyObject)]
pub(crate) struct PyDocument {
    text: Text,
    entities: Option<Vec<PyEntity>>,
    #[pyo3(attribute("_origin"))]
    origin: Option<Py<Origin>>,
}

impl From<PyDocument> for Document {
    fn from(PyDocument { text: Text(text), entities, origin }: PyDocument) -> Self {
        let origin = origin.as_ref().map(|origin| &origin.get().0).filter(|origin| origin.text == text);
        let mut document = origin.cloned().unwrap_or_else(|| Self::new(text));
        amend_entities(
            &mut document,
            entities.map(|entities| entities.into_iter().map(Entity::from).collect()),
        );
        document
    }
}

/// Those that came from no file are numbered from `first` on, for messages.
pub(crate) fn numbered(
    documents: impl IntoIterator<Item = impl Into<Document>>,
    first: usize,
) -> Vec<Document> {
    let mut documents: Vec<Document> = documents.into_iter().map(Into::into).collect();
    documents.iter_mut().zip(first..).for_each(|(document, index)| number(document, index));
    documents
}

/// The key under which an entity carries its place in Python's list, where its own keys stay.
const PLACE: &str = "place";

pub(crate) fn mark_places(document: &mut Document) {
    for (place, entity) in document.entities.iter_mut().flatten().enumerate() {
        let place = serde_json::value::to_raw_value(&place).expect("a number is JSON");
        entity.other_keys = [(PLACE.to_owned(), place)].into_iter().collect();
    }
}

/// Start, end, label, path, depth, score, partial, group, support, and the marked place. Python cuts the text out of its own string.
pub(crate) type EntityRow =
    (usize, usize, String, Vec<String>, usize, Option<f64>, bool, Option<String>, f32, Option<usize>);

pub(crate) fn rows(document: Document) -> Option<Vec<EntityRow>> {
    // Through its digits, so that 0.93 does not become 0.9300000071525574.
    let widened = |score: f32| score.to_string().parse().unwrap_or(f64::from(score));
    let row = |one: Entity| {
        let place = one.other_keys.get(PLACE).and_then(|place| place.get().parse().ok());
        (
            one.start,
            one.end,
            one.label,
            one.path,
            one.depth,
            one.score.map(widened),
            one.partial,
            one.group,
            one.inferred.support,
            place,
        )
    };
    document.entities.map(|entities| entities.into_iter().map(row).collect())
}

/// Highlighted text. A root label's colour is its place in `roots`, to which new ones are added.
#[pyfunction]
pub(crate) fn html(document: PyDocument, mut roots: Vec<String>) -> PyResult<(String, Vec<String>)> {
    let document = checked(document)?;
    for entity in entities(&document) {
        if !roots.contains(&entity.path[0]) {
            roots.push(entity.path[0].clone());
        }
    }
    Ok((fragment(&document, |root| roots.iter().position(|known| known == root).unwrap_or(0)), roots))
}

fn checked(document: PyDocument) -> PyResult<Document> {
    let mut document = Document::from(document);
    check_entities(&mut document).map_err(exception)?;
    document.entities.iter_mut().for_each(|entities| nest(entities));
    Ok(document)
}

/// A row for each group and role, as JSON.
#[pyfunction]
pub(crate) fn groups(document: PyDocument) -> PyResult<String> {
    Ok(serde_json::to_string(&held::rows(&checked(document)?)).expect("rows are only strings and numbers"))
}

/// Each label that occurs, with its names.
#[pyfunction]
pub(crate) fn names(document: PyDocument) -> PyResult<Vec<(String, String)>> {
    Ok(names_by_label(entities(&checked(document)?), &[]).into_iter().collect())
}
