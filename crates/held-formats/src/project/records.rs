//! Documents with the work on them: reading, and saving without overwriting.

use indexmap::IndexMap;
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::models::{MAY_BE_LEARNED, forget_training};
use super::twins::Fingerprint;
use super::{Failure, Labels, Outcome, Project, SCRUB, Span, Standing, advance_clock};
use held_core::coverage::Coverage;
use held_core::document::{check_entities, set_held_out};
use held_core::{Document, Place, Result};

const SELECT: &str = "SELECT id, keys, text, lot, tokens, held_out, state, revision, spans, rejected, fingerprint, \
                      standing, seats, vacant, (SELECT json_group_array(label) FROM late_labels WHERE document = id), mail \
                      FROM work CROSS JOIN texts USING (id)";
/// A page of records ends at this many, or once it has this much text.
const PAGE: (usize, usize) = (500, 1 << 20);

/// How far a document has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It waits in the queue, perhaps with some spans.
    #[default]
    Unseen,
    /// It is out of the queue, and not learned from.
    Skipped,
    /// Its spans are all of its entities.
    Done,
}

impl State {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Unseen => "unseen",
            Self::Skipped => "skipped",
            Self::Done => "done",
        }
    }

    pub(super) fn named(name: String) -> Outcome<Self> {
        Ok(serde_json::from_value(name.into())?)
    }
}

/// All that people change of a document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// How far it has come.
    pub state: State,
    /// How often it was saved.
    pub revision: u64,
    /// What was confirmed. On one span the earlier is the outer.
    pub spans: Vec<Span>,
    /// Suggestions that are not to come again.
    pub rejected: Vec<Span>,
}

/// A document in a project.
#[derive(Debug)]
pub struct Record {
    /// Its number, from 1, in the order of adding.
    pub id: i64,
    /// Its text and keys, without entities.
    pub document: Document,
    /// This is its place in the random order. The table calls it `lot`.
    pub shuffle_key: i64,
    /// The length of its text.
    pub tokens: u64,
    /// It belongs to the test set.
    pub held_out: bool,
    /// The project's version of it.
    pub work: Work,
    /// It has none until someone in a team is given it.
    pub standing: Option<Standing>,
    /// How many of a team are to annotate it.
    pub seats: usize,
    /// How many of those are still to be found.
    pub(super) vacant: usize,
    /// These labels came after it was finished.
    pub late_labels: Vec<i64>,
    /// The document that it is an attachment of.
    pub mail: Option<i64>,
    pub(super) fingerprint: Fingerprint,
}

impl Record {
    /// Gives it as every command reads it: annotated only if it is done, and marked if it is held out.
    pub fn into_document(self, labels: &Labels) -> Result<Document> {
        let mut document = match self.work.state {
            State::Done => labels.annotate(self.document, &self.work.spans, &self.late_labels)?,
            _ => self.document,
        };
        set_held_out(&mut document, self.held_out);
        check_entities(&mut document).map(|()| document)
    }

    /// Stores `work` whatever a team's versions say, and returns its revision.
    pub(super) fn replace_work(&mut self, database: &Connection, work: &Work) -> Outcome<u64> {
        (self.standing, self.vacant) = (self.standing.and(Some(Standing::Settled)), 0);
        self.store(database, work)
    }

    /// The revision passes those of the versions, so that a tab which shows one of them cannot save over it.
    pub(super) fn store(&self, database: &Connection, work: &Work) -> Outcome<u64> {
        self.question_signature(database, &self.work.spans, &work.spans)?;
        let mut update = database.prepare_cached(
            "UPDATE work SET state = ?, spans = ?, rejected = ?, standing = ?, seats = ?, vacant = ?,
             revision = 1 + max(revision, (SELECT ifnull(max(revision), 0) FROM versions WHERE document = id))
             WHERE id = ? RETURNING revision",
        )?;
        let (spans, rejected) = (serde_json::to_string(&work.spans)?, serde_json::to_string(&work.rejected)?);
        let standing = serde_json::to_value(self.standing)?;
        let row = (work.state.name(), spans, rejected, standing.as_str(), self.seats, self.vacant, self.id);
        let revision = update.query_row(row, |row| row.get(0))?;
        self.tell_training(database, work.state).map(|()| revision)
    }

    /// Says which labels its spans are complete for.
    pub(super) fn cover(&mut self, database: &Connection, coverage: &Coverage) -> Outcome<()> {
        if Coverage::of(&self.document) != *coverage {
            coverage.mark(&mut self.document);
            let keys = serde_json::to_string(&self.document.other_keys)?;
            database.execute("UPDATE texts SET keys = ? WHERE id = ?", (keys, self.id))?;
        }
        Ok(())
    }

    pub(super) fn remove(&self, database: &Connection) -> Outcome<()> {
        database.execute("DELETE FROM work WHERE id = ?", [self.id])?;
        database.execute("DELETE FROM texts WHERE id = ?", [self.id])?;
        database.execute("UPDATE work SET mail = NULL WHERE mail = ?", [self.id])?;
        for table in ["imports", "versions", "late_labels", "upheld", "files", "reviews"] {
            database.execute(&format!("DELETE FROM {table} WHERE document = ?"), [self.id])?;
        }
        self.tell_training(database, self.work.state)
    }

    pub(super) fn tell_training(&self, database: &Connection, new_state: State) -> Outcome<()> {
        if !self.held_out && [self.work.state, new_state].contains(&State::Done) {
            advance_clock(database, self.tokens.max(1))?;
        }
        Ok(())
    }
}

/// Which documents are wanted. `None` is any.
#[derive(Clone, Copy, Default)]
pub struct Filter {
    /// This keeps only the records in one state.
    pub state: Option<State>,
    /// This keeps only the test set, or only the other records.
    pub held_out: Option<bool>,
}

/// What became of a save.
#[derive(Debug, PartialEq)]
pub enum Saved {
    /// It is on the disk, under this revision.
    As(u64),
    /// Someone else saved first, and nothing was changed.
    Conflict,
    /// The person may not change it, for this reason.
    Barred(&'static str),
}

/// The numbers of documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Counts {
    pub unseen: usize,
    pub skipped: usize,
    pub done: usize,
    pub disputed: usize,
    /// This many are done and in the test set.
    pub tested: usize,
    /// The tokens of the others that are done.
    pub training_tokens: u64,
}

impl Counts {
    /// Counts the documents in any state.
    pub fn total(&self) -> usize {
        self.unseen + self.skipped + self.done + self.disputed
    }
}

impl Project {
    fn parse(&self, row: &Row) -> Outcome<Record> {
        let json = |column: usize| row.get::<_, String>(column);
        let (id, other_keys): (i64, IndexMap<String, Box<RawValue>>) =
            (row.get(0)?, serde_json::from_str(&json(1)?)?);
        let place = Some(Place { counts_rows: true, ..self.place.at(id.cast_unsigned()) });
        let work = Work {
            state: State::named(row.get(6)?)?,
            revision: row.get(7)?,
            spans: serde_json::from_str(&json(8)?)?,
            rejected: serde_json::from_str(&json(9)?)?,
        };
        let document = Document { other_keys, place, ..Document::new(row.get::<_, String>(2)?) };
        Ok(Record {
            id,
            document,
            shuffle_key: row.get(3)?,
            tokens: row.get(4)?,
            held_out: row.get(5)?,
            work,
            fingerprint: row.get(10)?,
            standing: serde_json::from_value(row.get::<_, Option<String>>(11)?.into())?,
            seats: row.get(12)?,
            vacant: row.get(13)?,
            late_labels: serde_json::from_str(&json(14)?)?,
            mail: row.get(15)?,
        })
    }

    pub(super) fn select_all(
        &self,
        database: &Connection,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Outcome<Vec<Record>> {
        let mut query = database.prepare_cached(&format!("{SELECT} WHERE {condition}"))?;
        query.query_and_then(values, |row| self.parse(row))?.collect()
    }

    /// The first page of those.
    pub(super) fn select(
        &self,
        database: &Connection,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Outcome<Vec<Record>> {
        let mut query = database.prepare_cached(&format!("{SELECT} WHERE {condition}"))?;
        let mut rows = query.query(values)?;
        let mut records = Vec::new();
        let mut bytes = 0;
        while records.len() < PAGE.0
            && bytes < PAGE.1
            && let Some(row) = rows.next()?
        {
            let record = self.parse(row)?;
            bytes += record.document.text.len();
            records.push(record);
        }
        Ok(records)
    }

    /// The document with this number.
    pub fn record(&self, id: i64) -> Result<Option<Record>> {
        self.read(|database| Ok(self.select(database, "id = ?", [id])?.pop()))
    }

    pub(super) fn existing(&self, database: &Connection, id: i64) -> Outcome<Record> {
        let record = self.select(database, "id = ?", [id])?.pop();
        record.ok_or_else(|| Failure::refused(format!("there is no document {id}")))
    }

    /// Whether the document with this number is unseen, and nobody in a team was given it.
    pub fn is_waiting(&self, id: i64) -> Result<bool> {
        let query = "SELECT 1 FROM work WHERE id = ? AND state = 'unseen' AND standing IS NULL";
        self.read(|database| Ok(database.prepare_cached(query)?.exists([id])?))
    }

    /// The next page of documents whose number is above `after`; empty at the end.
    pub fn page(&self, filter: Filter, after: i64) -> Result<Vec<Record>> {
        // Passing over the documents in other states would hold up saves.
        let state = if filter.state.is_some() { "state = ?2" } else { "?2 IS NULL" };
        let condition = &format!("id > ?1 AND {state} AND held_out = ifnull(?3, held_out) ORDER BY id");
        self.read(|database| {
            self.select(database, condition, (after, filter.state.map(State::name), filter.held_out))
        })
    }

    /// The documents whose number is above `after`, in that order.
    pub fn records(&self, filter: Filter, after: i64) -> impl Iterator<Item = Result<Record>> {
        in_pages(move |last| self.page(filter, last.map_or(after, |(_, id)| id)))
    }

    /// The unseen documents inside or outside the test set, in random order, from the shuffle key `from` on.
    pub fn waiting(&self, held_out: bool, from: i64) -> impl Iterator<Item = Result<Record>> {
        let condition =
            "state = 'unseen' AND held_out = ?1 AND lot >= ?2 AND (lot > ?2 OR id > ?3) ORDER BY lot, id";
        in_pages(move |last| {
            let (shuffle_key, id) = last.unwrap_or((from, 0));
            self.read(|database| self.select(database, condition, (held_out, shuffle_key, id)))
        })
    }

    /// The numbers of the first `count` of [`Project::waiting`] that are free. Those with marks are the owner's.
    pub fn first_waiting(&self, held_out: bool, count: usize, is_owner: bool) -> Result<Vec<i64>> {
        self.read(|database| {
            let mut query = database.prepare_cached(
                "SELECT id FROM work WHERE state = 'unseen' AND held_out = ?1
                 AND iif(?3, ifnull(standing, 'settled') = 'settled', standing IS NULL AND spans = '[]') ORDER BY lot LIMIT ?2",
            )?;
            Ok(query.query_map((held_out, count, is_owner), |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// How many documents there are of each kind.
    pub fn counts(&self) -> Result<Counts> {
        self.read(|database| {
            let mut query = database.prepare_cached(
                "SELECT count(*), total(tokens) FROM work WHERE state = ? AND held_out = ?",
            )?;
            let mut count = |state: State, held_out: bool| {
                query.query_row((state.name(), held_out), |row| <(usize, f64)>::try_from(row))
            };
            let (trained, tokens) = count(State::Done, false)?;
            let (tested, _) = count(State::Done, true)?;
            let skipped = count(State::Skipped, false)?.0 + count(State::Skipped, true)?.0;
            // SQLite counts a whole table much faster than most of one.
            let rest =
                "SELECT (SELECT count(*) FROM work), (SELECT count(*) FROM work WHERE standing = 'disputed')";
            let (all, disputed): (usize, usize) =
                database.prepare_cached(rest)?.query_row([], |row| row.try_into())?;
            let done = trained + tested;
            let unseen = all.saturating_sub(done + skipped + disputed);
            Ok(Counts { unseen, skipped, done, disputed, tested, training_tokens: tokens as u64 })
        })
    }

    /// Deletes a document and any model that has read it, and leaves nothing of either in the file.
    pub fn delete(&self, id: i64) -> Result<()> {
        self.write(|database| {
            let Some(record) = self.select(database, "id = ?", [id])?.pop() else { return Ok(()) };
            let mut learned =
                database.prepare(&format!("SELECT 1 FROM work WHERE id = ? AND {MAY_BE_LEARNED}"))?;
            let is_learned = learned.exists([id])?;
            record.remove(database)?;
            if is_learned {
                forget_training(database)?;
            }
            self.review_conflict(database, record.fingerprint)
        })?;
        self.connected(|connection| Ok(connection.execute_batch(SCRUB)?))
    }
}

/// Asks `next` for pages until one is empty. It is told the shuffle key and the number of the last record so far.
fn in_pages(
    mut next: impl FnMut(Option<(i64, i64)>) -> Result<Vec<Record>>,
) -> impl Iterator<Item = Result<Record>> {
    let mut last = Some(None);
    let page = move || match next(last.take()?) {
        Ok(records) => {
            last = records.last().map(|record| Some((record.shuffle_key, record.id)));
            Some(records.into_iter().map(Ok).collect())
        }
        Err(problem) => Some(vec![Err(problem)]),
    };
    std::iter::from_fn(page).flatten()
}
