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

fn take<T: DeserializeOwned>(keys: &mut Keys, key: &str, kind: &str) -> Answer<Option<T>> {
    let parse = |raw: &RawValue| serde_json::from_str(raw.get());
    let refuse = |cause: serde_json::Error| match cause.is_data() {
        true => Problem::bad_request(format!("`{key}` must be {kind}")),
        false => Problem::bad_request(format!("`{key}` is not valid: {cause}")),
    };
    keys.shift_remove(key).map_or(Ok(None), parse).map_err(refuse)
}

impl TagRequest {
    pub fn parse(body: &[u8]) -> Answer<Self> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let mut keys: Keys = serde_json::from_slice(body).map_err(|cause| match cause.is_data() {
            true => Problem::bad_request(format!("the body is not a JSON object; {SHAPE}")),
            false => Problem::bad_request(format!("the body is not JSON in UTF-8 ({cause}); {SHAPE}")),
        })?;
        let score = "a number from 0 to 1";
        let min_score: f32 = take(&mut keys, "min_score", score)?.unwrap_or(0.0);
        if !(0.0..=1.0).contains(&min_score) {
            return Err(Problem::bad_request(format!("`min_score` must be {score}")));
        }
        // Any other value is the user's own, and passes through as it always has.
        let rows = keys.get("rows").and_then(|rows| serde_json::from_str::<Rows>(rows.get()).ok());
        let rows = rows.inspect(|_| _ = keys.shift_remove("rows")).unwrap_or_default();
        let text: Option<String> = take(&mut keys, "text", "a string")?;
        let texts: Option<Vec<String>> = take(&mut keys, "texts", "a list of strings")?;
        match (text, texts) {
            (Some(text), None) => {
                let mut document = Document::new(text);
                keys.shift_remove("entities");
                keys.into_iter().for_each(|(key, value)| set_raw_key(&mut document, key, value.to_owned()));
                Ok(Self { documents: vec![document], min_score, rows, is_list: false })
            }
            (None, Some(_)) if let Some(key) = keys.keys().next() => Err(Problem::bad_request(format!(
                "the key {} is unknown or wrong; beside `texts` there are only `min_score`, and `rows` as \
                 \"entities\", \"groups\" or \"documents\"",
                quoted(key)
            ))),
            (None, Some(texts)) if texts.len() > MOST_TEXTS => Err(Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("there are more than the limit of {MOST_TEXTS} texts; send them in parts"),
            )),
            (None, Some(texts)) => Ok(Self {
                documents: texts.into_iter().map(Document::new).collect(),
                min_score,
                rows,
                is_list: true,
            }),
            _ => Err(Problem::bad_request(format!(
                "the body needs exactly one of `text` and `texts`; {SHAPE}"
            ))),
        }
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
