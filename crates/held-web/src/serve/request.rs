//! The body of `POST /v1/tag`, and its answer.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use held::Document;
use held_core::document::set_raw_key;
use held_core::error::quoted;
use held_core::rows::{Rows, placed_rows};
use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::problem::{Answer, Problem};

const SHAPE: &str = r#"send {"text": "…"} or {"texts": ["…", "…"]}"#;
/// A text costs memory even if it is empty.
const MOST_TEXTS: usize = 100_000;

type Keys<'a> = IndexMap<String, &'a RawValue>;

pub(super) struct TagRequest {
    pub documents: Vec<Document>,
    min_score: f32,
    rows: Rows,
    is_list: bool,
}

pub(super) fn take<T: DeserializeOwned>(keys: &mut Keys, key: &str, kind: &str) -> Answer<Option<T>> {
    let parse = |raw: &RawValue| serde_json::from_str(raw.get());
    let refuse = |cause: serde_json::Error| match cause.is_data() {
        true => Problem::bad_request(format!("`{key}` must be {kind}")),
        false => Problem::bad_request(format!("`{key}` is not valid: {cause}")),
    };
    keys.shift_remove(key).map_or(Ok(None), parse).map_err(refuse)
}

pub(super) fn keys_of(body: &[u8]) -> Answer<Keys<'_>> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(body).map_err(|cause| match cause.is_data() {
        true => Problem::bad_request(format!("the body is not a JSON object; {SHAPE}")),
        false => Problem::bad_request(format!("the body is not JSON in UTF-8 ({cause}); {SHAPE}")),
    })
}

/// Takes out the `text` or the `texts`, and says whether they are a list.
pub(super) fn take_documents(keys: &mut Keys) -> Answer<(Vec<Document>, bool)> {
    match (
        take::<String>(keys, "text", "a string")?,
        take::<Vec<String>>(keys, "texts", "a list of strings")?,
    ) {
        (Some(text), None) => Ok((vec![Document::new(text)], false)),
        (None, Some(texts)) if texts.len() > MOST_TEXTS => Err(Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("there are more than the limit of {MOST_TEXTS} texts; send them in parts"),
        )),
        (None, Some(texts)) => Ok((texts.into_iter().map(Document::new).collect(), true)),
        _ => Err(Problem::bad_request(format!("the body needs exactly one of `text` and `texts`; {SHAPE}"))),
    }
}

impl TagRequest {
    pub fn parse(body: &[u8]) -> Answer<Self> {
        let mut keys = keys_of(body)?;
        let score = "a number from 0 to 1";
        let min_score: f32 = take(&mut keys, "min_score", score)?.unwrap_or(0.0);
        if !(0.0..=1.0).contains(&min_score) {
            return Err(Problem::bad_request(format!("`min_score` must be {score}")));
        }
        // Any other value is the user's own, and passes through as it always has.
        let rows = keys.get("rows").and_then(|rows| serde_json::from_str::<Rows>(rows.get()).ok());
        let rows = rows.inspect(|_| _ = keys.shift_remove("rows")).unwrap_or_default();
        let (mut documents, is_list) = take_documents(&mut keys)?;
        if let Some(key) = keys.keys().next().filter(|_| is_list) {
            return Err(Problem::bad_request(format!(
                "the key {} is unknown or wrong; beside `texts` there are only `min_score`, and `rows` as \
                 \"entities\", \"groups\" or \"documents\"",
                quoted(key)
            )));
        }
        keys.shift_remove("entities");
        keys.into_iter().for_each(|(key, value)| set_raw_key(&mut documents[0], key, value.to_owned()));
        Ok(Self { documents, min_score, rows, is_list })
    }

    /// Its least score, and whether each document is to become a row. Requests that agree in these are tagged together.
    pub fn way(&self) -> (f32, bool) {
        (self.min_score, self.rows == Rows::Documents)
    }

    pub fn answer(&self) -> Vec<u8> {
        fn under(key: &str, value: impl Serialize) -> serde_json::Result<Vec<u8>> {
            serde_json::to_vec(&BTreeMap::from([(key, value)]))
        }
        let json = match self.rows {
            Rows::Entities if self.is_list => under("documents", &self.documents),
            Rows::Entities => serde_json::to_vec(&self.documents[0]),
            Rows::Groups => {
                let rows = self
                    .documents
                    .iter()
                    .zip(1..)
                    .flat_map(|(document, number)| placed_rows(document, number));
                under("rows", Vec::from_iter(rows))
            }
            Rows::Documents => under("rows", &self.documents),
        };
        json.expect("memory takes any document")
    }
}
