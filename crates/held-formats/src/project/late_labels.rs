//! Labels that come when documents are finished already. Those say nothing of them until someone has looked.

use rusqlite::{Connection, OptionalExtension};

use super::{Labels, Outcome, Project, Span, advance_clock};
use held_core::coverage::Coverage;
use held_core::document::check_entities;
use held_core::{Document, Result};

/// The rows of `work` that somebody has finished.
pub(super) const FINISHED: &str = "(state = 'done' OR standing = 'disputed')";
/// A second annotator who is still to come will look for the label, and must not be shown the first one's marks.
const TO_PASS: &str =
    "late_labels CROSS JOIN work ON id = document WHERE state = 'done' AND standing IS NOT 'open'";

/// Records the labels that are new since `before` for the rows of `work` that meet a `condition`. A new role matters
/// only where its root is marked, or is late itself.
pub(super) fn note_late_labels(database: &Connection, before: &Labels, condition: &str) -> Outcome<()> {
    let after = Labels::read(database)?;
    let is_old = |id: &i64| before.all.contains_key(id);
    for &label in after.all.keys().filter(|label| !is_old(label)) {
        // A new parent of old labels only puts them in order.
        if after.family(label).iter().any(is_old) {
            continue;
        }
        let root = after.lineage(label).last().unwrap_or(label);
        let insert = format!(
            "INSERT INTO late_labels SELECT id, ?1 FROM work WHERE {condition} AND (?2 OR standing = 'disputed'
             OR EXISTS (SELECT 1 FROM late_labels WHERE document = work.id AND label = ?3)
             OR EXISTS (SELECT 1 FROM json_each(spans) WHERE value ->> 'label' IN (SELECT value FROM json_each(?4))))"
        );
        let kin = serde_json::to_string(&after.family(root))?;
        if database.execute(&insert, (label, !is_old(&root), root, kin))? > 0 {
            advance_clock(database, 1)?;
        }
    }
    Ok(())
}

impl Labels {
    /// A label, its parent, and so on.
    pub fn lineage(&self, label: i64) -> impl Iterator<Item = i64> {
        std::iter::successors(Some(label), |label| self.all.get(label)?.parent)
    }

    /// A label and all under it.
    pub fn family(&self, label: i64) -> Vec<i64> {
        self.all.keys().copied().filter(|&other| self.lineage(other).any(|own| own == label)).collect()
    }

    /// Gives `document` its entities. It is not annotated for a `late` root that none of them has.
    pub(super) fn annotate(&self, mut document: Document, spans: &[Span], late: &[i64]) -> Result<Document> {
        document.entities = Some(self.entities(spans)?);
        let is_marked = |label| spans.iter().any(|span| self.lineage(span.label).any(|own| own == label));
        let is_unsought = |label| self.lineage(label).all(|own| late.contains(&own) && !is_marked(own));
        if late.iter().any(|&label| is_unsought(label)) && Coverage::of(&document).labels().is_none() {
            let sought =
                self.all.values().filter(|one| !is_unsought(one.id) && one.parent.is_none_or(is_unsought));
            Coverage::only(sought.map(|label| &label.name)).mark(&mut document);
        }
        check_entities(&mut document).map(|()| document)
    }
}

impl Project {
    /// How many documents the quick pass has to go through, and the labels that it asks about.
    pub fn late_labels(&self) -> Result<(usize, Vec<i64>)> {
        self.read(|database| {
            let all = format!("SELECT count(DISTINCT id), json_group_array(DISTINCT label) FROM {TO_PASS}");
            let (count, labels): (_, String) =
                database.prepare_cached(&all)?.query_row([], |row| row.try_into())?;
            Ok((count, serde_json::from_str(&labels)?))
        })
    }

    /// The first of those documents after this number, or else the very first.
    pub fn next_of_pass(&self, after: i64) -> Result<Option<i64>> {
        let next = format!("SELECT id FROM {TO_PASS} AND document > ? ORDER BY document LIMIT 1");
        self.read(|database| {
            let first = |after: i64| database.query_row(&next, [after], |row| row.get(0)).optional();
            Ok(first(after)?.or(first(0)?))
        })
    }

    /// Records that someone has looked for these `labels` in a document.
    pub fn pass(&self, id: i64, labels: &[i64]) -> Result<()> {
        self.write(|database| {
            let (mut record, known) = (self.existing(database, id)?, Labels::read(database)?);
            let roots =
                labels.iter().filter_map(|label| known.all.get(label)).filter(|one| one.parent.is_none());
            record
                .cover(database, &Coverage::of(&record.document).with(roots.map(|root| root.name.clone())))?;
            for &label in labels {
                database.execute("DELETE FROM late_labels WHERE document = ? AND label = ?", [id, label])?;
            }
            record.tell_training(database, record.work.state)
        })
    }

    /// Takes it that no finished document has an unmarked entity with one of these `labels`.
    pub fn end_pass(&self, labels: &[i64]) -> Result<()> {
        self.write(|database| {
            labels.iter().try_for_each(|label| {
                database.execute("DELETE FROM late_labels WHERE label = ?", [label]).map(drop)
            })?;
            advance_clock(database, 1)
        })
    }
}
