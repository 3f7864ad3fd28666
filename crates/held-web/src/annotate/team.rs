//! The owner's routes for a team: links, agreement and disputes.

use held::jobs::agreement_in;
use held_core::relabel::LabelMap;
use held_formats::project::Span;
use serde::Deserialize;
use serde_json::json;

use super::call::{Call, revision_of};
use super::documents::changed;
use crate::guard::{hash, random_token};
use crate::problem::{Answer, Problem, json};

/// By this the page tells a link's token, which it keeps from other tabs.
const LINK_PREFIX: &str = "link-";

pub(super) fn members(call: Call) -> Answer {
    let project = &call.session.project;
    Ok(json(&json!({"members": project.members()?, "overlap": project.overlap()?})))
}

pub(super) fn invite(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Invitation {
        name: String,
        #[serde(default)]
        may_review: bool,
    }
    let (Invitation { name, may_review }, token) =
        (call.json()?, format!("{LINK_PREFIX}{}", random_token()?));
    call.session.project.invite(&name, hash(&token), may_review)?;
    Ok(json(&json!({"token": token})))
}

pub(super) fn withdraw(call: Call) -> Answer {
    Ok(json(&call.session.project.withdraw(call.id()?)?))
}

pub(super) fn set_overlap(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Overlap {
        share: f64,
    }
    match call.json::<Overlap>()?.share {
        share @ 0.0..=1.0 => Ok(json(&call.session.project.set_overlap(share)?)),
        _ => Err(Problem::bad_request("the overlap is a share of the documents; give 0 to 100%")),
    }
}

pub(super) fn agreement(call: Call) -> Answer {
    Ok(json(&agreement_in(&call.session.project, &LabelMap::default(), None)?))
}

/// `null` if there is none.
pub(super) fn next_dispute(call: Call) -> Answer {
    let project = &call.session.project;
    let Some(record) = project.next_dispute(call.id()?)?.map(|id| project.record(id)).transpose()?.flatten()
    else {
        return Ok(json(&()));
    };
    Ok(json(&json!({
        "id": record.id,
        "name": record.document.id(),
        "text": record.document.text,
        "revision": record.work.revision,
        "versions": project.versions(record.id)?,
        "left": project.counts()?.disputed,
    })))
}

pub(super) fn settle(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Settlement {
        spans: Vec<Span>,
        revision: u64,
        of_versions: Vec<u64>,
    }
    let Settlement { spans, revision, of_versions } = call.json()?;
    let saved = call.session.project.settle_dispute(call.id()?, &spans, revision, &of_versions)?;
    let revision = revision_of(saved, "this document was changed meanwhile, so your choices were not saved")?;
    changed(&call).map(|_| json(&json!({"revision": revision})))
}
