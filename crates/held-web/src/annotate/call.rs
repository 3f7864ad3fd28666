//! Turns a request into a call of its handler, if it is meant for this project and its sender may make it.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};
use held_core::error::quoted;
use held_formats::project::{Person, Record, Saved, Sight};
use serde::de::DeserializeOwned;

use super::{BODY_BYTES, Session};
use crate::body::{self, Received};
use crate::problem::{Answer, Problem};

/// In this header a tab names the project that it was opened on, and the person who opened it.
const PROJECT: &str = "held-project";
pub(super) const DOWNLOADS: &str = "/page/download/";

/// Who may use a route.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Annotator,
    Reviewer,
    Owner,
}

/// A request with all that a handler may need of it.
pub(super) struct Call {
    pub session: Arc<Session>,
    pub person: Person,
    uri: axum::http::Uri,
    /// What stands for the braces in its route.
    pub item: String,
    pub body: Vec<u8>,
}

/// What a tab is tied to, so that its saves reach no other project, and get no other name.
pub(super) fn identity(session: &Session, person: &Person) -> String {
    format!("{}-{}", session.project.identity, person.id)
}

fn admit(session: &Session, role: Role, request: &Request) -> Answer<Person> {
    let person = request.extensions().get().unwrap_or(&session.owner);
    if request.headers().get(PROJECT).is_some_and(|named| named != &identity(session, person)) {
        let problem =
            "another project or annotator is at this address now; start this tab's again, or reload the page";
        return Err(Problem::new(StatusCode::PRECONDITION_FAILED, problem));
    }
    let may = match role {
        Role::Annotator => true,
        Role::Reviewer => person.may_review,
        Role::Owner => person.is_owner,
    };
    may.then(|| person.clone())
        .ok_or_else(|| Problem::forbidden("your link does not allow this; ask the project's owner"))
}

/// Handlers wait for the disk, so each runs on a thread of its own.
pub(super) fn handle(
    method: MethodFilter,
    role: Role,
    handler: fn(Call) -> Answer,
) -> MethodRouter<Arc<Session>> {
    on(method, async move |State(session): State<Arc<Session>>, request: Request| {
        let person = match admit(&session, role, &request) {
            Ok(person) => person,
            Err(problem) => {
                body::discard(request);
                return Err(problem);
            }
        };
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
        let call = Call { session: session.clone(), person, uri, item, body: pieces.concat() };
        drop(pieces);
        let response =
            tokio::task::spawn_blocking(move || handler(call)).await.map_err(|_| Problem::crashed())??;
        let (parts, body) = response.into_parts();
        let answer = to_bytes(body, usize::MAX).await.map_err(|_| Problem::crashed())?;
        Ok(Response::from_parts(parts, Body::from(share.until_sent(answer))))
    })
}

/// The new revision. A conflict is told as this `problem`.
pub(super) fn revision_of(saved: Saved, problem: &str) -> Answer<u64> {
    match saved {
        Saved::As(revision) => Ok(revision),
        Saved::Conflict => Err(Problem::new(StatusCode::CONFLICT, problem)),
        Saved::Barred(reason) => Err(Problem::forbidden(reason)),
    }
}

impl Call {
    pub fn query<T: DeserializeOwned>(&self) -> Answer<T> {
        Query::try_from_uri(&self.uri).map(|Query(query)| query).map_err(Problem::bad_request)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Answer<T> {
        serde_json::from_slice(&self.body)
            .map_err(|cause| Problem::bad_request(format!("the body is wrong: {cause}")))
    }

    pub fn id(&self) -> Answer<i64> {
        self.item.parse().map_err(|_| Problem::not_found(format!("{} is not a number", quoted(&self.item))))
    }

    fn missing(&self) -> Problem {
        Problem::not_found(format!("there is no document {}", self.item))
    }

    /// The route's document, whoever has it.
    pub fn record(&self) -> Answer<Record> {
        self.session.project.record(self.id()?)?.ok_or_else(|| self.missing())
    }

    /// The route's document, if the person may see it. Its work is theirs.
    pub fn own_record(&self) -> Answer<(Record, Sight)> {
        let (mut record, sight) =
            self.session.project.seen_by(self.id()?, &self.person)?.ok_or_else(|| self.missing())?;
        record.work = sight.work(&record).map_err(Problem::forbidden)?.clone();
        Ok((record, sight))
    }
}
