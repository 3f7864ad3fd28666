//! The body of `POST /v1/redact`, and its answer.

use held::Tagger;
use held::jobs::{Hiding, KeyLine};
use held_core::document::set_raw_key;
use held_core::error::quoted;
use serde::Serialize;

use super::Redact;
use super::request::{keys_of, take, take_documents};
use crate::problem::{Answer, Problem};

#[derive(Serialize)]
struct Redacted<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a serde_json::value::RawValue>,
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<KeyLine>,
}

#[derive(Serialize)]
struct Reply<'a> {
    #[serde(flatten)]
    only: Option<Redacted<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    documents: Option<Vec<Redacted<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<&'a str>,
}

/// No key passes through unread, and no original comes back unless `key` asks for it.
pub(super) fn answer(body: &[u8], tagger: &mut Tagger, redacting: &Redact) -> Answer<Vec<u8>> {
    let mut keys = keys_of(body)?;
    let style: Option<String> = take(&mut keys, "style", "a string")?;
    let hiding = Hiding {
        only: take(&mut keys, "only", "a list of labels")?.unwrap_or_default(),
        recall: take(&mut keys, "recall", "a number")?,
        style: style.map(|name| name.parse()).transpose().map_err(Problem::bad_request)?.unwrap_or_default(),
        ..Hiding::default()
    };
    let wants_key = take(&mut keys, "key", "true or false")?.unwrap_or(false);
    let (mut documents, is_list) = take_documents(&mut keys)?;
    for (key, value) in keys {
        if is_list || key != "id" {
            return Err(Problem::bad_request(format!(
                "the key {} is unknown; there are only `only`, `recall`, `style`, `key`, and an `id` beside `text`",
                quoted(&key)
            )));
        }
        set_raw_key(&mut documents[0], key, value.to_owned());
    }
    let redacting = redacting(&hiding).map_err(|problem| Problem::bad_request(problem.to_string()))?;
    let redactions = redacting.redact(tagger, &mut documents)?;
    let mut all =
        Vec::from_iter(documents.iter().zip(&redactions).zip(1..).map(|((document, redaction), number)| {
            Redacted {
                id: document.other_keys.get("id").map(Box::as_ref),
                text: &document.text,
                key: wants_key.then(|| redaction.key_line(number)),
            }
        }));
    let outlook = redacting.outlook.as_ref();
    let reply = Reply {
        only: all.pop_if(|_| !is_list),
        documents: is_list.then_some(all),
        notice: outlook.and_then(|outlook| outlook.as_deref().ok()),
        warning: outlook.and_then(|outlook| Some(outlook.as_ref().err()?.as_str())),
    };
    Ok(serde_json::to_vec(&reply).expect("memory takes any text"))
}
