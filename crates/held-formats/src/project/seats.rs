//! Shares out a team's documents. Each has one seat or two, and whoever takes a seat keeps it.

use rusqlite::Connection;

use super::{Outcome, Person, Project, Record, Standing, State};
use held_core::Result;

impl Project {
    /// The share of the documents that go to two people.
    pub fn overlap(&self) -> Result<f64> {
        self.read(|database| Ok(database.query_row("SELECT overlap FROM project", [], |row| row.get(0))?))
    }

    /// It holds for the documents that are given out from now on.
    pub fn set_overlap(&self, share: f64) -> Result<()> {
        let set = "UPDATE project SET overlap = ?1, given = 0, doubled = 0 WHERE overlap != ?1";
        self.write(|database| Ok(database.execute(set, [share]).map(drop)?))
    }

    /// Whether the next new document should go to two people.
    pub fn is_overlap_due(&self) -> Result<bool> {
        let is_due = "SELECT round(overlap * (given + 1)) > doubled FROM project";
        self.read(|database| Ok(database.query_row(is_due, [], |row| row.get(0))?))
    }

    /// The first of these that is not `taken`: a document that `person` has not finished, or one with a free seat.
    pub fn resume(&self, person: &Person, taken: &[i64]) -> Result<Option<i64>> {
        let own = "SELECT document FROM versions JOIN work ON id = document
                   WHERE annotator = ?1 AND versions.state = 'unseen' AND standing = 'open' LIMIT ?2";
        let vacant = "SELECT id FROM work WHERE standing = 'open' AND vacant > 0 AND NOT EXISTS
                      (SELECT 1 FROM versions WHERE document = id AND annotator = ?1 AND state != 'left') LIMIT ?2";
        self.write(|database| {
            let first = |query| -> Outcome<Option<i64>> {
                let mut query = database.prepare_cached(query)?;
                let all = query.query_map((person.id, taken.len() + 1), |row| row.get(0))?;
                Ok(all.collect::<Result<Vec<_>, _>>()?.into_iter().find(|id| !taken.contains(id)))
            };
            if let Some(id) = first(own)? {
                return Ok(Some(id));
            }
            let Some(id) = first(vacant)? else { return Ok(None) };
            self.take_seat(database, &mut self.existing(database, id)?, person, false).map(|()| Some(id))
        })
    }

    /// Gives `person` a document that nobody has had, unless that has changed, or the owner has begun to mark it.
    pub fn give(&self, id: i64, person: &Person, is_double: bool) -> Result<bool> {
        self.write(|database| {
            let Some(mut record) = self.select(database, "id = ?", [id])?.pop() else { return Ok(false) };
            if record.work.state != State::Unseen || !(person.is_owner || record.work.spans.is_empty()) {
                return Ok(false);
            }
            match record.standing {
                None => self.take_seat(database, &mut record, person, is_double).map(|()| true),
                Some(standing) => Ok(person.is_owner && standing == Standing::Settled),
            }
        })
    }

    /// The first to sit down takes over what was marked before there was a team. That was done with suggestions, and
    /// so it is not compared.
    pub(super) fn take_seat(
        &self,
        database: &Connection,
        record: &mut Record,
        person: &Person,
        is_double: bool,
    ) -> Outcome<()> {
        let mut insert = "INSERT INTO versions (document, annotator, state, revision, spans, rejected)
            VALUES (?1, ?2, 'unseen', 0, '[]', '[]') ON CONFLICT DO UPDATE SET state = 'unseen'";
        if record.standing.is_none() {
            let is_double = is_double && record.work.revision == 0;
            record.seats = 1 + usize::from(is_double);
            database.execute("UPDATE project SET given = given + 1, doubled = doubled + ?", [is_double])?;
            insert = "INSERT INTO versions (document, annotator, state, revision, spans, rejected)
                SELECT id, ?2, 'unseen', revision, spans, rejected FROM work WHERE id = ?1";
        }
        database.execute(insert, [record.id, person.id])?;
        self.derive(database, record)
    }

    pub(super) fn free_seats(&self, database: &Connection, annotator: i64) -> Outcome<()> {
        let leave =
            "UPDATE versions SET state = 'left' WHERE annotator = ? AND state = 'unseen' RETURNING document";
        let left: Vec<i64> =
            database.prepare(leave)?.query_map([annotator], |row| row.get(0))?.collect::<Result<_, _>>()?;
        left.into_iter().try_for_each(|id| self.derive(database, &mut self.existing(database, id)?))
    }
}
