//! What the annotation page asks for, and who may ask.

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::MethodFilter as Method;
use held_core::error::counted;
use held_formats::project::LabelSaved;
use serde::Deserialize;
use serde_json::json;

use super::call::Role::{Annotator, Owner, Reviewer};
use super::call::{Call, DOWNLOADS, Role, handle, identity};
use super::search::Search;
use super::transfer::{self, Upload};
use super::{Session, documents, lock, review, slips, team};
use crate::pages;
use crate::problem::{Answer, Problem, json};

type Route = (Method, &'static str, Role, fn(Call) -> Answer);

const ROUTES: &[Route] = &[
    (Method::GET, "status", Annotator, status),
    (Method::POST, "next", Annotator, next),
    (Method::POST, "leave", Annotator, leave),
    (Method::POST, "train", Owner, train),
    (Method::GET, "documents", Annotator, search),
    (Method::POST, "documents", Owner, upload),
    (Method::GET, "documents/{id}", Annotator, documents::get),
    (Method::PUT, "documents/{id}", Annotator, documents::save),
    (Method::DELETE, "documents/{id}", Owner, documents::delete),
    (Method::GET, "documents/{id}/suggestions", Annotator, documents::suggestions),
    (Method::GET, "documents/{id}/hunches", Annotator, documents::hunches),
    (Method::POST, "documents/{id}/groups", Annotator, documents::groups),
    (Method::POST, "documents/{id}/settle", Owner, documents::settle),
    (Method::POST, "documents/{id}/pass", Owner, documents::pass),
    (Method::GET, "pass/after/{id}", Owner, documents::next_of_pass),
    (Method::POST, "pass/end", Owner, documents::end_pass),
    (Method::POST, "labels", Owner, put_label),
    (Method::DELETE, "labels/{id}", Owner, remove_label),
    (Method::GET, "team", Owner, team::members),
    (Method::POST, "team", Owner, team::invite),
    (Method::DELETE, "team/{id}", Owner, team::withdraw),
    (Method::PUT, "overlap", Owner, team::set_overlap),
    (Method::GET, "agreement", Owner, team::agreement),
    (Method::GET, "disputes/after/{id}", Owner, team::next_dispute),
    (Method::PUT, "disputes/{id}", Owner, team::settle),
    (Method::GET, "slips", Owner, slips::list),
    (Method::POST, "slips", Owner, slips::seek),
    (Method::PUT, "slips/{id}", Owner, slips::decide),
    (Method::GET, "reviews/after/{id}", Reviewer, review::next),
    (Method::GET, "reviews/{id}", Reviewer, review::open),
    (Method::PUT, "reviews/{id}", Reviewer, review::save),
    (Method::GET, "reviews/{id}/copy", Reviewer, review::copy),
];

pub(super) fn all() -> Router<Arc<Session>> {
    let first = Router::new()
        .route("/", pages::embedded("annotate/index.html"))
        .route(&format!("{DOWNLOADS}{{name}}"), handle(Method::GET, Owner, download));
    ROUTES.iter().fold(first, |all, &(method, path, role, handler)| {
        all.route(&format!("/page/{path}"), handle(method, role, handler))
    })
}

#[derive(Deserialize)]
struct Tab {
    #[serde(default)]
    tab: String,
    /// The one that it shows.
    document: Option<i64>,
}

fn status(call: Call) -> Answer {
    let (Tab { tab, document }, Call { session, person, .. }) = (call.query()?, &call);
    let Session { project, name, queue, learning, .. } = &**session;
    let seen = document.map(|id| project.seen_by(id, person)).transpose()?.flatten();
    let revision = seen.and_then(|(record, sight)| Some(sight.work(&record).ok()?.revision));
    document
        .iter()
        .filter(|_| revision.is_some())
        .for_each(|&id| lock(queue).lease((person.id, tab.clone()), id));
    let (counts, labels, clock) = (project.counts()?, project.labels()?, project.clock()?);
    let model = session.suggester()?.map(|own| json!({"clock": own.clock, "is_current": own.clock == clock}));
    let (conflicts, (to_pass, late_labels)) =
        if person.is_owner { (project.conflicts()?, project.late_labels()?) } else { Default::default() };
    let is_team = project.is_team()?;
    Ok(json(&json!({
        "name": name,
        "project": identity(session, person),
        "person": person,
        "is_team": is_team,
        "counts": counts,
        "conflicts": {"count": conflicts.len(), "first": conflicts.first()},
        "late": {"count": to_pass, "labels": late_labels},
        "test_share": project.test_share,
        "labels": Vec::from_iter(labels.all.values()),
        "learning": *lock(learning),
        "model": model,
        "has_advisers": !session.advisers.is_empty(),
        "revision": revision,
    })))
}

fn next(call: Call) -> Answer {
    let Tab { tab, .. } = call.query()?;
    Ok(json(&json!({"id": lock(&call.session.queue).next(&call.session.project, &call.person, tab)?})))
}

fn leave(call: Call) -> Answer {
    lock(&call.session.queue).release(&(call.person.id, call.query::<Tab>()?.tab));
    Ok(json(&()))
}

fn train(call: Call) -> Answer {
    call.session.signals.tell(|news| news.train_now = true);
    Ok(json(&()))
}

fn search(call: Call) -> Answer {
    Ok(json(&call.query::<Search>()?.run(&call.session.project, &call.person)?))
}

fn put_label(call: Call) -> Answer {
    match call.session.project.put_label(&call.json()?)? {
        LabelSaved::As(id) => {
            call.session.signals.tell(|news| news.chart_is_stale = true);
            Ok(json(&json!({"id": id})))
        }
        LabelSaved::ParentIsUsed { documents } => Err(Problem::new(
            StatusCode::CONFLICT,
            format!(
                "the label above is used in {} and has no roles so far; say what those entities are",
                counted(documents, "document")
            ),
        )),
    }
}

fn remove_label(call: Call) -> Answer {
    Ok(json(&call.session.project.remove_label(call.id()?)?))
}

fn upload(call: Call) -> Answer {
    let uploaded = call.query::<Upload>()?.take(call.body, &call.session)?;
    call.session.signals.tell(|news| (news.ranking_is_stale, news.chart_is_stale) = (true, true));
    Ok(json(&uploaded))
}

fn download(call: Call) -> Answer {
    let bytes = transfer::download(&call.item, &call.session)?;
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], bytes).into_response())
}
