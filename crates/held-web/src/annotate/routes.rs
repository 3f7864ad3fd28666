//! What the annotation page asks for.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, MethodRouter, on};
use held::Result;
use held_corpus::Notes;
use held_corpus::error::quoted;
use held_corpus::project::{self, Filter, Record, Saved, Work};
use held_corpus::read::{Options, Reader, Wanted};
use held_corpus::tokenise::tokenise;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::search::Search;
use super::{Session, lock};
use crate::problem::{Answer, Problem, json};
use crate::{body, pages};

/// Of an uploaded file, or the spans of one document.
const BODY_BYTES: usize = 128 << 20;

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
        let (mut parts, body) = request.into_parts();
        let item = Path::from_request_parts(&mut parts, &()).await.map_or(String::new(), |Path(item)| item);
        let uri = parts.uri.clone();
        let body = body::read(Request::from_parts(parts, body), BODY_BYTES, |_| Ok(())).await?;
        let call = Call { session, uri, item, body };
        tokio::task::spawn_blocking(move || handler(call)).await.map_err(|_| Problem::crashed())?
    })
}

pub(super) fn all() -> Router<Arc<Session>> {
    use MethodFilter as Method;
    Router::new()
        .route("/", pages::file(".html", pages::ANNOTATE))
        .route("/page/status", handle(Method::GET, status))
        .route("/page/next", handle(Method::POST, next))
        .route("/page/leave", handle(Method::POST, leave))
        .route("/page/train", handle(Method::POST, train))
        .route("/page/documents", handle(Method::GET, search).merge(handle(Method::POST, upload)))
        .route("/page/documents/{id}", handle(Method::GET, document).merge(handle(Method::PUT, save)))
        .route("/page/documents/{id}", handle(Method::DELETE, delete))
        .route("/page/documents/{id}/suggestions", handle(Method::GET, suggestions))
        .route("/page/labels", handle(Method::POST, put_label))
        .route("/page/labels/{id}", handle(Method::DELETE, remove_label))
        .route("/page/download/{name}", handle(Method::GET, download))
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
    let learning = lock(learning);
    let model =
        learning.suggester.as_ref().map(|own| json!({"clock": own.clock, "is_current": own.clock == clock}));
    Ok(json(&json!({
        "name": name,
        "counts": counts,
        "test_share": project.test_share,
        "labels": Vec::from_iter(labels.all.values()),
        "learning": *learning,
        "model": model,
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
    let Record { id, document, held_out, work, .. } = call.record()?;
    let tokens = Vec::from_iter(tokenise(&document.text).into_iter().map(|token| [token.start, token.end]));
    Ok(json(&json!({
        "id": id,
        "name": document.id(),
        "text": document.text,
        "tokens": tokens,
        "held_out": held_out,
        "work": work,
    })))
}

/// `null` where there can be none.
fn suggestions(call: Call) -> Answer {
    let Record { document, held_out, work, .. } = call.record()?;
    let suggester = lock(&call.session.learning).suggester.clone();
    let Some(suggester) = suggester.filter(|_| !held_out && work.state != project::State::Done) else {
        return Ok(json(&()));
    };
    let found = suggester.model.tag(&document.text)?;
    let suggestion = |entity| Some(json!({"span": suggester.span(entity)?, "score": entity.score}));
    Ok(json(&Vec::from_iter(found.iter().filter_map(suggestion))))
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

fn put_label(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct Label {
        id: Option<i64>,
        name: String,
        parent: Option<i64>,
    }
    let Label { id, name, parent } = call.json()?;
    let id = call.session.project.put_label(id, name.trim(), parent)?;
    call.session.signals.tell(|news| news.chart_is_stale = true);
    Ok(json(&json!({"id": id})))
}

fn remove_label(call: Call) -> Answer {
    Ok(json(&call.session.project.remove_label(call.id()?)?))
}

fn upload(call: Call) -> Answer {
    #[derive(Deserialize)]
    struct File {
        name: String,
        #[serde(default)]
        lines: bool,
    }
    let (File { name, lines }, notes) = (call.query()?, Arc::new(Mutex::new(Notes::default())));
    let shared = notes.clone();
    let listener = Arc::new(move |more| lock(&shared).append(more));
    let options = Options { lines, wanted: Wanted::All, listener: Some(listener), ..Options::default() };
    let documents: Vec<_> = Reader::upload(&name, call.body, options)?.collect::<Result<_>>()?;
    let imported = call.session.project.import(documents.into_iter().map(Ok))?;
    call.session.signals.tell(|news| (news.ranking_is_stale, news.chart_is_stale) = (true, true));
    let warnings = Vec::from_iter(lock(&notes).messages().chain(imported.notes.messages()));
    Ok(json(&json!({"added": imported.added, "warnings": warnings})))
}

fn download(call: Call) -> Answer {
    let project = &call.session.project;
    let documents = |state| -> Result<Vec<u8>> {
        let (labels, mut lines) = (project.labels()?, Vec::new());
        for record in project.records(Filter { state, held_out: None }, 0) {
            serde_json::to_writer(&mut lines, &record?.into_document(&labels)?)
                .expect("memory takes any document");
            lines.push(b'\n');
        }
        Ok(lines)
    };
    let bytes = match call.item.as_str() {
        "done.jsonl" => documents(Some(project::State::Done))?,
        "all.jsonl" => documents(None)?,
        "labels.toml" => project.labels()?.to_toml().into_bytes(),
        "model.held" => {
            let suggester = lock(&call.session.learning).suggester.clone();
            suggester
                .ok_or_else(|| Problem::not_found("there is no model yet; finish a few documents"))?
                .model
                .to_bytes()
        }
        _ => return Err(Problem::not_found("there is no such file")),
    };
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], bytes).into_response())
}
