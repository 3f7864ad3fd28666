//! Each person's own version of a document, who sees which, and what the project makes of them.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::annotators::is_team;
use super::twins::{agree, with_keys};
use super::{Labels, Outcome, Person, Project, Record, Saved, Span, State, Work};
use held_core::Result;
use held_core::coverage::Coverage;
use held_core::document::check_entities;

/// How far a team has come with a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// Someone has yet to finish it.
    Open,
    /// The project has the only version, or the one that both agree on.
    Finished,
    /// Two versions differ, and the project has neither.
    Disputed,
    /// The owner has decided, and the versions no longer count.
    Settled,
}

/// What a person gets to see of a document's marks. Their saves go to the same place.
#[derive(Debug)]
pub enum Sight {
    /// The project's version.
    Project,
    /// Their own.
    Own(Work),
    /// This becomes their own when they save it.
    Vacant(Work),
    /// Nothing, for this reason.
    Barred(&'static str),
}

/// A row of `versions`.
pub(super) struct Seat {
    pub annotator: i64,
    pub has_left: bool,
    pub last_label: i64,
    pub work: Work,
}

pub(super) fn seats_of(database: &Connection, document: i64) -> Outcome<Vec<Seat>> {
    let mut query = database.prepare_cached(
        "SELECT annotator, state, last_label, revision, spans, rejected FROM versions WHERE document = ? ORDER BY annotator",
    )?;
    let rows = query.query_and_then([document], |row| {
        let (annotator, state, last_label, revision, spans, rejected): (_, String, _, _, String, String) =
            row.try_into()?;
        let has_left = state == "left";
        let state = if has_left { State::Unseen } else { State::named(state)? };
        let work = Work {
            state,
            revision,
            spans: serde_json::from_str(&spans)?,
            rejected: serde_json::from_str(&rejected)?,
        };
        Ok(Seat { annotator, has_left, last_label, work })
    })?;
    rows.collect()
}

/// `spans` with the keys of one version alone, since two people number their groups differently.
pub(super) fn with_keys_of_one(spans: &[Span], versions: &[&Work]) -> Vec<Span> {
    let keyed = |work: &&&Work| work.spans.iter().filter(|span| span.keys.is_some()).count();
    let bare = Vec::from_iter(spans.iter().map(|span| Span { keys: None, ..span.clone() }));
    with_keys(&bare, versions.iter().rev().max_by_key(keyed).map_or(&[], |work| &work.spans))
}

fn sight(database: &Connection, record: &Record, person: &Person) -> Outcome<Sight> {
    const NOT_GIVEN: Sight = Sight::Barred("this document was not given to you; go on with the next");
    let Some(standing) = record.standing else {
        return Ok(match person.is_owner {
            true if record.work.state == State::Unseen && is_team(database)? => {
                Sight::Vacant(record.work.clone())
            }
            true => Sight::Project,
            false => NOT_GIVEN,
        });
    };
    let own = seats_of(database, record.id)?.into_iter().find(|seat| seat.annotator == person.id);
    let is_joint = standing == Standing::Settled || (standing == Standing::Finished && record.seats > 1);
    Ok(match (own, standing) {
        _ if person.is_owner && is_joint => Sight::Project,
        (Some(own), _) if !own.has_left => Sight::Own(own.work),
        _ if !person.is_owner => NOT_GIVEN,
        (own, Standing::Open) if record.vacant > 0 => {
            Sight::Vacant(own.map_or_else(Work::default, |own| own.work))
        }
        (_, Standing::Open) => {
            Sight::Barred("a colleague is at work on this document; open it when that is done")
        }
        (_, Standing::Disputed) => Sight::Barred("two annotators differ on this document; settle it first"),
        _ => Sight::Project,
    })
}

impl Sight {
    /// The work that is seen, or why there is none.
    pub fn work<'a>(&'a self, record: &'a Record) -> Result<&'a Work, &'static str> {
        match self {
            Self::Project => Ok(&record.work),
            Self::Own(work) | Self::Vacant(work) => Ok(work),
            Self::Barred(reason) => Err(reason),
        }
    }
}

impl Project {
    /// The document with this number, and what `person` sees of it.
    pub fn seen_by(&self, id: i64, person: &Person) -> Result<Option<(Record, Sight)>> {
        self.read(|database| {
            let record = self.select(database, "id = ?", [id])?.pop();
            record.map(|record| sight(database, &record, person).map(|sight| (record, sight))).transpose()
        })
    }

    /// What `person` sees of a document that was read already.
    pub fn sight(&self, record: &Record, person: &Person) -> Result<Sight> {
        self.read(|database| sight(database, record, person))
    }

    /// Saves `work`, if its revision is still the one that `person` sees. Sending the same work again is no conflict.
    pub fn save(&self, id: i64, person: &Person, work: &Work) -> Result<Saved> {
        self.write(|database| {
            let mut record = self.existing(database, id)?;
            let sight = sight(database, &record, person)?;
            let old = match sight.work(&record) {
                Ok(old) => old,
                Err(reason) => return Ok(Saved::Barred(reason)),
            };
            if (old.state, &old.spans, &old.rejected) == (work.state, &work.spans, &work.rejected) {
                return Ok(Saved::As(old.revision));
            } else if old.revision != work.revision {
                return Ok(Saved::Conflict);
            }
            let is_finished_now = old.state != State::Done && work.state == State::Done;
            record.question_signature(database, &old.spans, &work.spans)?;
            record.check(database, &work.spans)?;
            // Whoever finishes a document in the page has looked for every label.
            if is_finished_now
                && (matches!(sight, Sight::Project) || record.standing != Some(Standing::Settled))
            {
                record.cover(database, &Coverage::default())?;
                database.execute("DELETE FROM late_labels WHERE document = ?", [id])?;
            }
            let revision = if matches!(sight, Sight::Project) {
                record.replace_work(database, work)?
            } else {
                if matches!(sight, Sight::Vacant(_)) {
                    self.take_seat(database, &mut record, person, false)?;
                }
                store_version(database, (id, person.id), work, is_finished_now)?;
                self.derive(database, &mut self.existing(database, id)?)?;
                work.revision + 1
            };
            self.review_conflict(database, record.fingerprint).map(|()| Saved::As(revision))
        })
    }

    /// Makes the project's version that of the only annotator who is done, or that on which both agree.
    pub(super) fn derive(&self, database: &Connection, record: &mut Record) -> Outcome<()> {
        if record.standing == Some(Standing::Settled) {
            return Ok(());
        }
        let mut seats = seats_of(database, record.id)?;
        seats.retain(|seat| !seat.has_left);
        let vacant = record.seats.saturating_sub(seats.len());
        let is_open = vacant > 0 || seats.iter().any(|seat| seat.work.state == State::Unseen);
        let done =
            Vec::from_iter(seats.iter().map(|seat| &seat.work).filter(|work| work.state == State::Done));
        let mut standing = if is_open { Standing::Open } else { Standing::Finished };
        let (state, spans) = match done[..] {
            [] => (if is_open { State::Unseen } else { State::Skipped }, Vec::new()),
            [first, second, ..] if !agree(&first.spans, &second.spans) => {
                standing = Standing::Disputed;
                (State::Unseen, Vec::new())
            }
            [first, ..] => (State::Done, with_keys_of_one(&first.spans, &done)),
        };
        let is_changed =
            (state, &spans, Some(standing)) != (record.work.state, &record.work.spans, record.standing);
        if is_changed || vacant != record.vacant {
            (record.standing, record.vacant) = (Some(standing), vacant);
            record.store(database, &Work { state, spans, ..Work::default() })?;
        }
        Ok(())
    }
}

fn store_version(
    database: &Connection,
    (document, annotator): (i64, i64),
    work: &Work,
    is_finished_now: bool,
) -> Outcome<()> {
    let mut update = database.prepare_cached(
        "UPDATE versions SET state = ?, revision = revision + 1, spans = ?, rejected = ?,
         last_label = iif(?, (SELECT ifnull(max(id), 0) FROM labels), last_label) WHERE document = ? AND annotator = ?",
    )?;
    let (spans, rejected) = (serde_json::to_string(&work.spans)?, serde_json::to_string(&work.rejected)?);
    Ok(update
        .execute((work.state.name(), spans, rejected, is_finished_now, document, annotator))
        .map(drop)?)
}

impl Record {
    /// Refuses spans that no document can have.
    pub(super) fn check(&mut self, database: &Connection, spans: &[Span]) -> Outcome<()> {
        self.document.entities = Some(Labels::read(database)?.entities(spans)?);
        Ok(check_entities(&mut self.document)?)
    }
}
