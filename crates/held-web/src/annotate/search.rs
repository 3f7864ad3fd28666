//! Finds documents by their text, name, state and labels.

use held::Result;
use held_formats::project::{Filter, Person, Project, Record, Standing, State, Work};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// Hits in one answer.
const HITS: usize = 50;
/// Characters shown before and after a match.
const AROUND: (usize, usize) = (40, 140);

#[derive(Deserialize)]
pub(super) struct Search {
    /// Part of the text or the name, in any case; or `#` and a document's number.
    #[serde(default)]
    words: String,
    state: Option<State>,
    label: Option<i64>,
    /// The number of the last hit so far.
    #[serde(default)]
    after: i64,
}

#[derive(Serialize)]
pub(super) struct Hits {
    hits: Vec<Hit>,
    has_more: bool,
}

#[derive(Serialize)]
struct Hit {
    id: i64,
    name: Option<String>,
    state: State,
    /// It has one if the owner cannot open it for that.
    standing: Option<Standing>,
    held_out: bool,
    entities: usize,
    /// Before the match, the match, and after it.
    excerpt: [String; 3],
}

/// A text in lower case, with accents apart and one space for each gap. Each byte has the code point that it came from.
fn folded(text: &str) -> (String, Vec<usize>) {
    let (mut folded, mut origins) = (String::with_capacity(text.len()), Vec::with_capacity(text.len()));
    for (at, c) in text.chars().enumerate() {
        match c {
            _ if c.is_whitespace() => folded.extend((!folded.ends_with(' ')).then_some(' ')),
            _ if c.is_ascii() => folded.push(c.to_ascii_lowercase()),
            'ς' => folded.push('σ'),
            _ => folded.extend(c.to_lowercase().nfd()),
        }
        origins.resize(folded.len(), at);
    }
    (folded, origins)
}

impl Search {
    /// Each person finds their own marks, and only the owner the documents of others.
    pub fn run(&self, project: &Project, person: &Person) -> Result<Hits> {
        let (words, _) = folded(self.words.trim());
        let labels = project.labels()?;
        let family = self.label.map_or(Vec::new(), |label| labels.family(label));
        let is_team = project.is_team()?;
        let records =
            project.records(Filter { state: self.state.filter(|_| !is_team), held_out: None }, self.after);
        let hit = |record: Result<Record>| {
            let mut record = record?;
            if record.standing.is_some() {
                match project.sight(&record, person)?.work(&record) {
                    Ok(work) => (record.work, record.standing) = (work.clone(), None),
                    Err(_) if person.is_owner => record.work = Work::default(),
                    Err(_) => return Ok(None),
                }
            } else if !person.is_owner {
                return Ok(None);
            }
            Ok(self
                .hit(&record, &words, &family)
                .filter(|hit| self.state.is_none_or(|state| state == hit.state)))
        };
        let hits = records.filter_map(|record| hit(record).transpose());
        let mut hits: Vec<Hit> = hits.take(HITS + 1).collect::<Result<_>>()?;
        let has_more = hits.len() > HITS;
        hits.truncate(HITS);
        Ok(Hits { hits, has_more })
    }

    /// The `family` is the wanted label with its roles.
    fn hit(
        &self,
        Record { id, document, held_out, work, standing, .. }: &Record,
        words: &str,
        family: &[i64],
    ) -> Option<Hit> {
        let marked = match self.label {
            Some(_) => work
                .spans
                .iter()
                .find(|span| family.contains(&span.label))
                .map(|span| span.start..span.end)?,
            None => 0..0,
        };
        let ((text, origins), name) = (folded(&document.text), document.id());
        let is_named = || {
            words.strip_prefix('#').is_some_and(|number| number.parse() == Ok(*id))
                || name.as_deref().is_some_and(|name| folded(name).0.contains(words))
        };
        let found = match text.find(words) {
            Some(byte) if !words.is_empty() => origins[byte]..origins[byte + words.len() - 1] + 1,
            Some(_) => marked,
            None => is_named().then_some(marked)?,
        };
        let first = found.start.saturating_sub(AROUND.0);
        let mut rest = document.text.chars().skip(first);
        let mut excerpt = [found.start - first, found.len(), AROUND.1]
            .map(|length| rest.by_ref().take(length).collect::<String>());
        excerpt[0].insert_str(0, if first > 0 { "…" } else { "" });
        excerpt[2].extend(rest.next().map(|_| '…'));
        Some(Hit {
            id: *id,
            name,
            state: work.state,
            standing: *standing,
            held_out: *held_out,
            entities: work.spans.len(),
            excerpt,
        })
    }
}
