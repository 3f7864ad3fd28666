//! `--reviewed`: a person's spans, and no model.

use held_core::coverage::Coverage;
use held_core::document::{check_entities, place_of};
use held_core::groups::Grouper;
use held_core::relabel::LabelMap;
use held_core::{Document, Notes, Result};
use held_redact::{Masks, Redaction};

use super::Hiding;

/// Removes the documents that nobody has checked, since they would pass unmasked.
pub(super) fn keep_checked(batch: &mut Vec<Document>, notes: &mut Notes) {
    for unchecked in batch.extract_if(.., |document| document.entities.is_none()) {
        notes.add_briefly(
            "documents that nobody has reviewed, left out",
            place_of(&unchecked, 0),
            "it is not done, its review is not signed off, or it has no `entities` key",
        );
    }
}

/// Hides just the entities of `document`.
pub(super) fn hide(document: &mut Document, hiding: &Hiding) -> Redaction {
    let masks =
        Masks { sure: document.entities.take().unwrap_or_default(), is_reviewed: true, ..Masks::default() };
    let mut redaction = Redaction::begin(document, &hiding.selection());
    redaction.hide(&[masks], &Grouper::default(), hiding.style);
    redaction.finish(document);
    redaction
}

pub(super) fn redact(
    document: &mut Document,
    hiding: &Hiding,
    map: &LabelMap,
    notes: &mut Notes,
) -> Result<Redaction> {
    check_entities(document)?;
    map.apply(document);
    if let Some(labels) = Coverage::of(document).labels() {
        notes.add_briefly(
            "documents that were checked for only some labels",
            place_of(document, 0),
            Vec::from_iter(labels.iter().map(String::as_str)).join(", "),
        );
    }
    let original = document.clone();
    let redaction = hide(document, hiding);
    for extent in &redaction.overlooked {
        let kind = "words that look like a masked name and were not marked, left as they are";
        notes.add(
            kind,
            place_of(&original, extent.start),
            format_args!("at {}..{}", extent.start, extent.end),
        );
    }
    Ok(redaction)
}
