//! The learning curve: what each round's model answered on the test set, scored against today's labels.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Filter, Project, Span, State};
use crate::Result;
use crate::score::micro;

/// Each point but the last has at least this many times the documents of the one before, which bounds their number.
const SPACING: f64 = 1.1;

/// A model's spans for some test documents, by their numbers.
pub type Answers = BTreeMap<i64, Vec<Span>>;

/// One model's score.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    /// How many were done when it was trained.
    pub documents: usize,
    /// Exact-span micro F1, from 0 to 1.
    pub f1: f64,
    /// How many gold entities it was scored on.
    pub entities: usize,
}

impl Project {
    /// Records the answers of a model that was trained when this many `documents` were done.
    pub fn add_round(&self, documents: usize, answers: &Answers) -> Result<()> {
        self.write(|database| {
            database.execute("DELETE FROM rounds WHERE documents >= ?", [documents])?;
            database.execute(
                "DELETE FROM rounds WHERE id = (SELECT max(id) FROM rounds)
                 AND documents < ? * (SELECT documents FROM rounds ORDER BY id DESC LIMIT 1 OFFSET 1)",
                [SPACING],
            )?;
            let row = (documents, serde_json::to_string(answers)?);
            Ok(database.execute("INSERT INTO rounds (documents, answers) VALUES (?, ?)", row).map(drop)?)
        })
    }

    /// A point for each round, once the test documents that are done have an entity.
    pub fn curve(&self) -> Result<Vec<Point>> {
        let tested = self.records(Filter { state: Some(State::Done), held_out: Some(true) }, 0);
        let tested: Vec<_> =
            tested.map(|record| record.map(|one| (one.id, one.work.spans))).collect::<Result<_>>()?;
        let labels = self.labels()?;
        let gold: Vec<_> =
            tested.iter().map(|(id, spans)| Ok((id, labels.entities(spans)?))).collect::<Result<_>>()?;
        let (mut points, mut last) = (Vec::new(), 0);
        while let Some((id, documents, mut answers)) = self.round_after(last)? {
            answers.values_mut().for_each(|spans| spans.retain(|span| labels.all.contains_key(&span.label)));
            let pairs = gold.iter().filter_map(|(id, gold)| Some((gold, labels.entities(answers.get(id)?))));
            let pairs: Vec<_> = pairs.map(|(gold, found)| Ok((gold, found?))).collect::<Result<_>>()?;
            let score = micro(pairs.iter().map(|(gold, found)| (&gold[..], &found[..])));
            points.extend((score.gold > 0).then_some(Point {
                documents,
                f1: score.f1,
                entities: score.gold,
            }));
            last = id;
        }
        Ok(points)
    }

    fn round_after(&self, last: i64) -> Result<Option<(i64, usize, Answers)>> {
        self.read(|database| {
            let mut query = database
                .prepare_cached("SELECT id, documents, answers FROM rounds WHERE id > ? ORDER BY id")?;
            let mut rows = query.query([last])?;
            let Some(row) = rows.next()? else { return Ok(None) };
            Ok(Some((row.get(0)?, row.get(1)?, serde_json::from_str(&row.get::<_, String>(2)?)?)))
        })
    }
}
