//! The routes of one document: showing it, suggesting for it, and saving it.

use held::{Document, Entity};
use held_core::document::{check_entities, entities};
use held_core::groups::Grouper;
use held_core::tokenise::tokenise;
use held_formats::project::{Record, Sight, Span, Standing, State, Work};
use serde_json::json;

use super::call::{Call, revision_of};
use crate::problem::{Answer, Problem, json};

/// A span that is this likely is too unlikely to suggest, but tells the label once a person points at its words.
const HUNCH: f32 = 0.002;

pub(super) fn tokens(text: &str) -> Vec<[u32; 2]> {
    tokenise(text).into_iter().map(|token| [token.start, token.end]).collect()
}

/// Whether the caller labels a version of their own, to be compared with someone else's.
fn is_double(record: &Record, sight: &Sight) -> bool {
    record.seats > 1 && !matches!(sight, Sight::Project)
}

/// The labels that the quick pass asks the caller about.
fn late_labels<'a>(call: &Call, record: &'a Record) -> &'a [i64] {
    let is_asked =
        call.person.is_owner && record.work.state == State::Done && record.standing != Some(Standing::Open);
    if is_asked { &record.late_labels } else { &[] }
}

pub(super) fn get(call: Call) -> Answer {
    let (record, sight) = call.own_record()?;
    let rival = if call.person.is_owner { call.session.project.rival(&record)? } else { None };
    Ok(json(&json!({
        "id": record.id,
        "name": record.document.id(),
        "text": record.document.text,
        "tokens": tokens(&record.document.text),
        "held_out": record.held_out,
        "is_double": is_double(&record, &sight),
        "is_overruled": record.standing == Some(Standing::Settled) && !matches!(sight, Sight::Project),
        "late_labels": late_labels(&call, &record),
        "work": record.work,
        "rival": rival,
    })))
}

/// What the models `find`, or `null` where there can be no suggestions.
fn found(call: &Call, find: impl FnOnce(&held::Model, &str) -> held::Result<Vec<Entity>>) -> Answer {
    let ((record, sight), session) = (call.own_record()?, &call.session);
    let (late, suggester) = (late_labels(call, &record), session.suggester()?);
    let is_finished = record.work.state == State::Done && late.is_empty();
    if record.held_out
        || is_double(&record, &sight)
        || is_finished
        || (suggester.is_none() && session.advisers.is_empty())
    {
        return Ok(json(&()));
    }
    let found = session
        .advisers
        .with(suggester.as_ref().map(|own| &own.model), |model| find(model, &record.document.text))?;
    let labels = session.project.labels()?;
    let ids = labels.ids();
    let suggestion = |entity: &Entity| {
        let own = suggester.as_ref().and_then(|own| own.span(entity));
        let span = own.or_else(|| Some(Span::of(entity, *ids.get(&entity.label)?)))?;
        let is_asked = late.is_empty() || labels.lineage(span.label).any(|label| late.contains(&label));
        is_asked.then(|| json!({"span": span, "score": entity.score}))
    };
    Ok(json(&Vec::from_iter(found.iter().filter_map(suggestion))))
}

pub(super) fn suggestions(call: Call) -> Answer {
    found(&call, |model, text| model.tag(text))
}

pub(super) fn hunches(call: Call) -> Answer {
    found(&call, |model, text| {
        let mut document = [Document::new(text)];
        model.tagger(1)?.exploring(HUNCH).tag(&mut document)?;
        Ok(document[0].entities.take().unwrap_or_default())
    })
}

/// The group of each span that is sent, as every command will see it. The spans are sorted, outer ones first.
pub(super) fn groups(call: Call) -> Answer {
    let (labels, spans) = (call.session.project.labels()?, call.json::<Vec<Span>>()?);
    let each = spans.chunks(1).map(|span| labels.entities(span)).collect::<held::Result<Vec<_>>>()?;
    let mut document = Document::annotated(call.own_record()?.0.document.text, each.concat());
    check_entities(&mut document)?;
    document.entities.iter_mut().flatten().for_each(|entity| entity.path = labels.tree.path(&entity.label));
    if !entities(&document).is_sorted_by_key(|entity| entity.start) {
        return Err(Problem::bad_request("the spans are not in order; sort them by their start"));
    }
    Grouper::default().complete(&mut document);
    Ok(json(&Vec::from_iter(entities(&document).iter().map(|entity| &entity.group))))
}

pub(super) fn save(call: Call) -> Answer {
    let (record, work) = (call.record()?, call.json::<Work>()?);
    let saved = call.session.project.save(record.id, &call.person, &work)?;
    let revision = revision_of(saved, "this document was changed in another tab")?;
    if [work.state, record.work.state].contains(&State::Done) {
        call.session.signals.tell(|news| news.chart_is_stale |= record.held_out);
    }
    Ok(json(&json!({"revision": revision})))
}

/// The answer to a change that may concern the test set.
pub(super) fn changed(call: &Call) -> Answer {
    call.session.signals.tell(|news| news.chart_is_stale = true);
    Ok(json(&()))
}

pub(super) fn delete(call: Call) -> Answer {
    call.session.project.delete(call.id()?)?;
    changed(&call)
}

pub(super) fn settle(call: Call) -> Answer {
    call.session.project.settle(call.id()?)?;
    changed(&call)
}

pub(super) fn pass(call: Call) -> Answer {
    call.session.project.pass(call.id()?, &call.json::<Vec<i64>>()?)?;
    changed(&call)
}

pub(super) fn end_pass(call: Call) -> Answer {
    call.session.project.end_pass(&call.json::<Vec<i64>>()?)?;
    changed(&call)
}

pub(super) fn next_of_pass(call: Call) -> Answer {
    Ok(json(&json!({"id": call.session.project.next_of_pass(call.id()?)?})))
}
