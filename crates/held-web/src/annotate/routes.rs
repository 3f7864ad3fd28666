//! What the annotation page asks for.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use held_core::document::{check_entities, entities};
use held_core::error::{counted, quoted};
use held_core::groups::Grouper;
use held_core::tokenise::tokenise;
use held_formats::project::{self, LabelSaved, Record, Saved, Work};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::search::Search;
use super::transfer::{self, Upload};
use super::{BODY_BYTES, Session, lock};
use crate::body::Received;
use crate::problem::{Answer, Problem, json};
use crate::{body, pages};

/// In this header a tab names the project that it was opened on.
const PROJECT: &str = "held-project";
const DOWNLOADS: &str = "/page/download/";

/// A request with all that a handler may need of it.
struct Call {
    session: Arc<Session>,
    uri: axum::http::Uri,
    /// What stands for the braces in its route.
    item: String,
    body: Vec<u8>,
}

/// Handlers wait for the disk, so each runs on a thread of its own.
fn handle(method: MethodFilter, handler: fn(Call) -> Answer) -> MethodRouter<Arc<Session>> {
    on(method, async move |State(session): State<Arc<Session>>, request: Request| {
        if request.headers().get(PROJECT).is_some_and(|named| named != &session.project.identity) {
            body::discard(request);
            let problem =
                "another project is at this address now; start this tab's project again, or reload the page";
            return Err(Problem::new(StatusCode::PRECONDITION_FAILED, problem));
        }
        let (mut parts, body) = request.into_parts();
        let item = Path::from_request_parts(&mut parts, &()).await.map_or(String::new(), |Path(item)| item);
        let uri = parts.uri.clone();
        let Received { pieces, share, .. } =
            body::read(Request::from_parts(parts, body), BODY_BYTES, &session.room).await?;
        let _turn = match uri.path().starts_with(DOWNLOADS) {
            true => {
                let turn = session.downloading.lock().await;
                share.check()?;
                Some(turn)
            }
            false => None,
        };
        let call = Call { session: session.clone(), uri, item, body: pieces.concat() };
        drop(pieces);
        let response =
            tokio::task::spawn_blocking(move || handler(call)).await.map_err(|_| Problem::crashed())??;
        let (parts, body) = response.into_parts();
        let answer = to_bytes(body, usize::MAX).await.map_err(|_| Problem::crashed())?;
        Ok(Response::from_parts(parts, Body::from(share.until_sent(answer))))
    })
}

pub(super) fn all() -> Router<Arc<Session>> {
    use MethodFilter as Method;
    Router::new()
        .route("/", pages::embedded("annotate/index.html"))
        .route("/page/status", handle(Method::GET, status))
        .route("/page/next", handle(Method::POST, next))
        .route("/page/leave", handle(Method::POST, leave))
        .route("/page/train", handle(Method::POST, train))
        .route("/page/documents", handle(Method::GET, search).merge(handle(Method::POST, upload)))
        .route("/page/documents/{id}", handle(Method::GET, document).merge(handle(Method::PUT, save)))
        .route("/page/documents/{id}", handle(Method::DELETE, delete))
        .route("/page/documents/{id}/suggestions", handle(Method::GET, suggestions))
        .route("/page/documents/{id}/groups", handle(Method::POST, groups))
        .route("/page/documents/{id}/settle", handle(Method::POST, settle))
        .route("/page/labels", handle(Method::POST, put_label))
        .route("/page/labels/{id}", handle(Method::DELETE, remove_label))
        .route(&format!("{DOWNLOADS}{{name}}"), handle(Method::GET, download))
}

impl Call {
    fn query<T: DeserializeOwned>(&self) -> Answer<T> {
        Query::try_from_uri(&self.uri).map(|Query(query)| query).map_err(Problem::bad_request)
    }

    fn json<T: DeserializeOwned>(&self) -> Answer<T> {
        serde_json::from_slice(&self.body)
            .map_err(|cause| Problem::bad_request(format!("the body is wrong: {cause}")))
    }

    fn id(&self) -> Answer<i64> {
        self.item.parse().map_err(|_| Problem::not_found(format!("{} is not a number", quoted(&self.item))))
    }

    fn record(&self) -> Answer<Record> {
        let record = self.session.project.record(self.id()?)?;
        record.ok_or_else(|| Problem::not_found(format!("there is no document {}", self.item)))
    }
}

#[derive(Deserialize)]
struct Tab {
    #[serde(default)]
    tab: String,
    /// The one that it shows.
    document: Option<i64>,
}

fn status(call: Call) -> Answer {
    let (Tab { tab, document }, Session { project, name, queue, learning, .. }) =
        (call.query()?, &*call.session);
    document.iter().for_each(|&id| lock(queue).lease(&tab, id));
    let revision =
        document.map(|id| project.progress(id)).transpose()?.flatten().map(|(_, revision)| revision);
    let (counts, labels, clock) = (project.counts()?, project.labels()?, project.clock()?);
    let model =
        call.session.suggester()?.map(|own| json!({"clock": own.clock, "is_current": own.clock == clock}));
    let conflicts = project.conflicts()?;
    Ok(json(&json!({
        "name": name,
        "project": project.identity,
        "counts": counts,
        "conflicts": {"count": conflicts.len(), "first": conflicts.first()},
        "test_share": project.test_share,
        "labels": Vec::from_iter(labels.all.values()),
        "learning": *lock(learning),
        "model": model,
        "has_advisers": !call.session.advisers.is_empty(),
        "revision": revision,
    })))
}

fn next(call: Call) -> Answer {
    let Tab { tab, .. } = call.query()?;
    Ok(json(&json!({"id": lock(&call.session.queue).next(&call.session.project, &tab)?})))
}

fn leave(call: Call) -> Answer {
    lock(&call.session.queue).release(&call.query::<Tab>()?.tab);
    Ok(json(&()))
}

fn train(call: Call) -> Answer {
    call.session.signals.tell(|news| news.train_now = true);
    Ok(json(&()))
}

fn search(call: Call) -> Answer {
    Ok(json(&call.query::<Search>()?.run(&call.session.project)?))
}

fn document(call: Call) -> Answer {
    let record = call.record()?;
    let rival = call.session.project.rival(&record)?;
    let Record { id, document, held_out, work, .. } = record;
    let tokens = Vec::from_iter(tokenise(&document.text).into_iter().map(|token| [token.start, token.end]));
    Ok(json(&json!({
        "id": id,
        "name": document.id(),
        "text": document.text,
        "tokens": tokens,
        "held_out": held_out,
        "work": work,
        "rival": rival,
    })))
}

/// `null` where there can be none.
fn suggestions(call: Call) -> Answer {
    let Record { document, held_out, work, .. } = call.record()?;
    if held_out || work.state == project::State::Done {
        return Ok(json(&()));
    }
    let suggester = call.session.suggester()?;
    let Some(found) =
        call.session.advisers.suggest(suggester.as_ref().map(|own| &own.model), &document.text)?
    else {
        return Ok(json(&()));
    };
    let ids = call.session.project.labels()?.ids();
    let suggestion = |entity: &held::Entity| {
        let own = suggester.as_ref().and_then(|own| own.span(entity));
        let span = own.or_else(|| Some(project::Span::of(entity, *ids.get(&entity.label)?)))?;
        Some(json!({"span": span, "score": entity.score}))
    };
    Ok(json(&Vec::from_iter(found.iter().filter_map(suggestion))))
}

/// The group of each span that is sent, as every command will see it. The spans are sorted, outer ones first.
fn groups(call: Call) -> Answer {
    let (labels, spans) = (call.session.project.labels()?, call.json::<Vec<project::Span>>()?);
    let each = spans.chunks(1).map(|span| labels.entities(span)).collect::<held::Result<Vec<_>>>()?;
    let mut document = held::Document::annotated(call.record()?.document.text, each.concat());
    check_entities(&mut document)?;
    document.entities.iter_mut().flatten().for_each(|entity| entity.path = labels.tree.path(&entity.label));
    if !entities(&document).is_sorted_by_key(|entity| entity.start) {
        return Err(Problem::bad_request("the spans are not in order; sort them by their start"));
    }
    Grouper::default().complete(&mut document);
    Ok(json(&Vec::from_iter(entities(&document).iter().map(|entity| &entity.group))))
}

fn save(call: Call) -> Answer {
    let (record, work) = (call.record()?, call.json::<Work>()?);
    let Saved::As(revision) = call.session.project.save(record.id, &work)? else {
        return Err(Problem::new(StatusCode::CONFLICT, "this document was changed in another tab"));
    };
    if [work.state, record.work.state].contains(&project::State::Done) {
        call.session.signals.tell(|news| news.chart_is_stale |= record.held_out);
    }
    Ok(json(&json!({"revision": revision})))
}

fn delete(call: Call) -> Answer {
    call.session.project.delete(call.id()?)?;
    call.session.signals.tell(|news| news.chart_is_stale = true);
    Ok(json(&()))
}

fn settle(call: Call) -> Answer {
    call.session.project.settle(call.id()?)?;
    call.session.signals.tell(|news| news.chart_is_stale = true);
    Ok(json(&()))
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
