//! The routes of the review before release.

use std::time::Duration;

use axum::http::{HeaderName, header};
use axum::response::IntoResponse;
use held::jobs::{Preview, Proposal, Report};
use held_core::relabel::LabelMap;
use held_formats::project::{Mask, Review};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::call::{Call, revision_of};
use super::documents::tokens;
use super::learner::Activity;
use super::lock;
use crate::problem::{Answer, Problem, json};

/// This header of a copy has its extension, and the parts that it lacks.
const COPY: HeaderName = HeaderName::from_static("held-copy");

pub(super) fn next(call: Call) -> Answer {
    Ok(json(&json!({"id": call.session.project.next_to_review(call.id()?)?})))
}

/// Masks that lie in another text than the file gives today are void, though their revision counts on.
fn report(call: &Call) -> Answer<(Report, Option<Review>, u64)> {
    let project = &call.session.project;
    let (report, review) = (Report::of(project, call.record()?)?, project.review(call.id()?)?);
    let revision = review.as_ref().map_or(0, |review| review.revision);
    let review = review.filter(|review| review.text == report.document.text);
    Ok((report, review, revision))
}

fn state(call: &Call, preview: &Preview, revision: u64) -> Answer<Value> {
    let project = &call.session.project;
    let review = project
        .review(call.id()?)?
        .filter(|review| review.revision == revision && review.masks == preview.masks);
    Ok(json!({
        "masks": preview.masks,
        "placeholders": preview.placeholders,
        "lookalikes": preview.lookalikes,
        "revision": revision,
        "signature": review.and_then(|review| review.signature),
        "counts": project.review_counts()?,
    }))
}

pub(super) fn open(call: Call) -> Answer {
    let ((report, review, revision), session) = (report(&call)?, &call.session);
    // Without its model, the proposal would lack most masks.
    while lock(&session.learning).activity == Activity::Loading {
        std::thread::sleep(Duration::from_millis(20));
    }
    let (labels, suggester) = (session.project.labels()?, session.suggester()?);
    let names = suggester.iter().flat_map(|own| &own.names);
    let renamed = names.filter_map(|(old, id)| Some((old.as_str(), labels.all.get(id)?.name.as_str())));
    let map = LabelMap::new(renamed.filter(|(old, new)| old != new))?;
    let Proposal { masks, doubts } = session
        .advisers
        .with(suggester.as_ref().map(|own| &own.model), |model| report.propose(model, map))?;
    let text = &report.document.text;
    let mut preview =
        Preview::of(text, review.as_ref().map_or(&masks, |review| &review.masks), &labels.tree)?;
    // The signature is on the masks as they are stored.
    if let Some(review) = review.filter(|review| review.masks.len() == preview.masks.len()) {
        preview.masks = review.masks;
    }
    Ok(json(&json!({
        "id": call.id()?,
        "name": report.document.id(),
        "text": text,
        "tokens": tokens(text),
        "body_end": report.body_end,
        "format": report.document.original.as_ref().map(|file| file.extension),
        "has_model": suggester.is_some() || !session.advisers.is_empty(),
        "doubts": doubts,
        "state": state(&call, &preview, revision)?,
    })))
}

pub(super) fn save(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Change {
        revision: u64,
        masks: Vec<Mask>,
        /// It is masked with its other forms.
        added: Option<Mask>,
        #[serde(default)]
        signs: bool,
    }
    let (Change { revision, mut masks, added, signs }, project) = (call.json()?, &call.session.project);
    let (text, tree) = (report(&call)?.0.document.text, project.labels()?.tree);
    if let Some(added) = added {
        let left = Preview::of(&text, &masks, &tree)?.lookalikes;
        masks.push(added);
        let Preview { masks: all, mut lookalikes, .. } = Preview::of(&text, &masks, &tree)?;
        // What the reviewer has unmasked stays so.
        lookalikes.retain(|one| left.iter().all(|old| (old.start, old.end) != (one.start, one.end)));
        masks = [all, lookalikes].concat();
    }
    let preview = Preview::of(&text, &masks, &tree)?;
    let checksum = format!("{:x}", Sha256::digest(&preview.redacted));
    let signer = signs.then_some((&call.person, checksum.as_str()));
    let saved = project.save_review(call.id()?, (&text, &preview.masks), revision, signer)?;
    let revision = revision_of(saved, "someone else has changed these masks meanwhile")?;
    Ok(json(&state(&call, &preview, revision)?))
}

pub(super) fn copy(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Wish {
        style: Option<String>,
        #[serde(default)]
        as_text: bool,
    }
    let (Wish { style, as_text }, (report, review, _)) = (call.query()?, report(&call)?);
    let style = style.map(|name| name.parse()).transpose().map_err(Problem::bad_request)?.unwrap_or_default();
    let Some(review) = review.filter(|review| review.signature.is_some()) else {
        return Err(Problem::bad_request("this report is not signed off; do that first"));
    };
    let release = report.release(&review.masks, style, as_text)?;
    // A header takes only ASCII, and an attachment's name may be anything.
    let facts = json!({"extension": release.extension, "removed": release.removed}).to_string();
    let escape = |unit: u16| {
        if (0x20..0x7f).contains(&unit) {
            char::from(unit as u8).to_string()
        } else {
            format!("\\u{unit:04x}")
        }
    };
    let facts = String::from_iter(facts.encode_utf16().map(escape));
    Ok(([(header::CONTENT_TYPE, "application/octet-stream".to_owned()), (COPY, facts)], release.bytes)
        .into_response())
}
