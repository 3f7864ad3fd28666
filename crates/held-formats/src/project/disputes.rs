//! Documents that two people have finished: comparing their versions, and settling between them.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use super::versions::{seats_of, with_keys_of_one};
use super::{Labels, Outcome, Project, Record, Saved, Span, State, Work};
use held_core::{Document, Result};

/// What one person has finished.
#[derive(Debug, Serialize)]
pub struct Version {
    /// Their name.
    pub annotator: String,
    /// Their marks.
    pub work: Work,
    #[serde(skip)]
    last_label: i64,
}

impl Version {
    /// It is annotated for the labels that there were.
    pub fn to_document(&self, record: &Record, labels: &Labels) -> Result<Document> {
        let late = Vec::from_iter(labels.all.range(self.last_label + 1..).map(|(&id, _)| id));
        labels.annotate(record.document.clone(), &self.work.spans, &late)
    }
}

fn versions(database: &Connection, document: i64) -> Outcome<Vec<Version>> {
    let mut name = database.prepare_cached("SELECT name FROM annotators WHERE id = ?")?;
    let done = seats_of(database, document)?.into_iter().filter(|seat| seat.work.state == State::Done);
    done.map(|seat| {
        let annotator = name.query_row([seat.annotator], |row| row.get(0))?;
        Ok(Version { annotator, work: seat.work, last_label: seat.last_label })
    })
    .collect()
}

impl Project {
    /// The finished versions of a document.
    pub fn versions(&self, id: i64) -> Result<Vec<Version>> {
        self.read(|database| versions(database, id))
    }

    /// The documents that at least so many people have finished, with their versions.
    pub fn finished_by(&self, people: usize) -> Result<impl Iterator<Item = Result<(Record, Vec<Version>)>>> {
        let numbers: Vec<i64> = self.read(|database| {
            let all =
                "SELECT document FROM versions WHERE state = 'done' GROUP BY document HAVING count(*) >= ?";
            Ok(database.prepare(all)?.query_map([people], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        let read = move |id| {
            self.read(|database| {
                let (record, all) = (self.select(database, "id = ?", [id])?.pop(), versions(database, id)?);
                Ok(record.filter(|_| all.len() >= people).map(|record| (record, all)))
            })
        };
        Ok(numbers.into_iter().filter_map(move |id| read(id).transpose()))
    }

    /// The first disputed document after this number, or else the very first.
    pub fn next_dispute(&self, after: i64) -> Result<Option<i64>> {
        let next = "SELECT id FROM work WHERE standing = 'disputed' ORDER BY id <= ?, id LIMIT 1";
        self.read(|database| Ok(database.query_row(next, [after], |row| row.get(0)).optional()?))
    }

    /// Makes `spans` the project's version, if it has no other `revision` by now and its versions have no others.
    pub fn settle_dispute(
        &self,
        id: i64,
        spans: &[Span],
        revision: u64,
        of_versions: &[u64],
    ) -> Result<Saved> {
        self.write(|database| {
            let (mut record, all) = (self.existing(database, id)?, versions(database, id)?);
            let works = Vec::from_iter(all.iter().map(|version| &version.work));
            if record.work.revision != revision || !works.iter().map(|work| &work.revision).eq(of_versions) {
                return Ok(Saved::Conflict);
            }
            record.check(database, spans)?;
            let work = Work { state: State::Done, spans: with_keys_of_one(spans, &works), ..Work::default() };
            record.replace_work(database, &work).map(Saved::As)
        })
    }
}
