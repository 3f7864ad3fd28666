//! The queue of likely slips. The learner fills it, and it lasts as long as the server.

use std::sync::Arc;

use held::jobs::{Context, slips_in};
use held::{Document, Result};
use held_formats::project::{Filter, Project, Span, Standing, State};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::{Call, revision_of};
use super::documents::changed;
use super::lock;
use crate::problem::{Answer, Problem, json};

/// Those in one answer.
const SHOWN: usize = 100;
/// Code points on either side of a mark.
const AROUND: usize = 400;

#[derive(Clone, Serialize)]
pub(super) struct Slip {
    document: i64,
    span: Span,
    proposed: i64,
    /// That of the span's own label.
    chance: f32,
}

/// How far the search has come.
#[derive(Clone, Default)]
pub(super) enum Slips {
    #[default]
    Unsought,
    Seeking,
    Found(Arc<[Slip]>),
    Failed(String),
}

/// A document that a second annotator has yet to finish is left out, since the owner may be that one.
pub(super) fn find(project: &Project, threads: usize) -> Result<Vec<Slip>> {
    let (labels, mut numbers, mut documents) = (project.labels()?, Vec::new(), Vec::<Document>::new());
    for record in project.records(Filter { state: Some(State::Done), held_out: None }, 0) {
        let record = record?;
        if record.standing != Some(Standing::Open) {
            numbers.push(record.id);
            documents.push(record.into_document(&labels)?);
        }
    }
    let (context, ids) = (Context { threads, ..Context::new(Arc::new(|_| {})) }, labels.ids());
    let slip = |one: held::jobs::Slip| {
        let span =
            Span { start: one.start, end: one.end, label: *ids.get(&one.label)?, partial: false, keys: None };
        Some(Slip {
            document: numbers[one.index],
            span,
            proposed: *ids.get(&one.proposed)?,
            chance: one.chance,
        })
    };
    Ok(slips_in(documents, Some(labels.tree), &context)?.into_iter().filter_map(slip).collect())
}

pub(super) fn seek(call: Call) -> Answer {
    let earlier = std::mem::replace(&mut lock(&call.session.learning).slips, Slips::Seeking);
    call.session.signals.tell(|news| news.seek_slips |= !matches!(earlier, Slips::Seeking));
    Ok(json(&()))
}

/// The first of those whose mark is still there, and was not upheld.
pub(super) fn list(call: Call) -> Answer {
    let (project, slips) = (&call.session.project, lock(&call.session.learning).slips.clone());
    let all = match slips {
        Slips::Unsought => return Ok(json(&json!({"state": "unsought"}))),
        Slips::Seeking => return Ok(json(&json!({"state": "seeking"}))),
        Slips::Failed(problem) => return Ok(json(&json!({"state": "failed", "problem": problem}))),
        Slips::Found(all) => all,
    };
    let (upheld, mut shown) = (project.upheld()?, Vec::new());
    for slip @ Slip { document, span, .. } in all.iter() {
        let is_there = |own: &Span| own.mark() == span.mark();
        if shown.len() == SHOWN {
            break;
        } else if !upheld.contains(&(*document, span.start, span.end, span.label))
            && let Some(record) = project.record(*document)?
            && record.work.spans.iter().any(is_there)
        {
            let from = span.start.saturating_sub(AROUND);
            let text = String::from_iter(record.document.text.chars().take(span.end + AROUND).skip(from));
            shown.push(json!({"slip": slip, "name": record.document.id(), "from": from, "text": text}));
        }
    }
    Ok(json(&json!({"state": "found", "slips": shown})))
}

pub(super) fn decide(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Decision {
        /// The mark that goes, and the one that comes. If they are one, it is upheld.
        old: Option<Span>,
        new: Option<Span>,
    }
    const CHANGED: &str = "that mark was changed meanwhile; go on with the next";
    let (Decision { old, new }, (record, _)) = (call.json()?, call.own_record()?);
    let (project, mut work) = (&call.session.project, record.work);
    if let Some(span) = old.as_ref().filter(|_| old == new) {
        return Ok(json(&project.uphold(record.id, span)?));
    }
    let place = |old: &Span| work.spans.iter().position(|own| own.mark() == old.mark());
    let at = old.as_ref().map(|old| place(old).ok_or_else(|| Problem::bad_request(CHANGED))).transpose()?;
    let removed = at.map(|at| work.spans.remove(at));
    if let Some(new) = new {
        let keys = removed.as_ref().map_or(new.keys.clone(), |old| old.keys.clone());
        work.spans.insert(at.unwrap_or(work.spans.len()), Span { keys, ..new });
    }
    revision_of(project.save(record.id, &call.person, &work)?, CHANGED)?;
    changed(&call).map(|_| json(&json!({"removed": removed})))
}
