//! How far annotators agree: F1 between their spans, and Krippendorff's alpha over words.
#![allow(missing_docs, reason = "`docs/annotating.md` describes each figure")]

use std::collections::{BTreeMap, BTreeSet, HashMap};

use held_core::coverage::Coverage;
use held_core::document::entities;
use held_core::tokenise::{Token, align, tokenise};
use held_core::{Document, Entity};
use serde::Serialize;

/// A start, an end and a label.
type Mark<'a> = (usize, usize, &'a str);

/// It serialises as `held agree --json` prints it.
#[derive(Serialize)]
pub struct Agreement {
    /// Those that at least two have annotated.
    pub documents: usize,
    /// For labels cut to one level of the tree, to two, and so on.
    pub levels: Vec<Figures>,
    /// A label includes its roles.
    pub labels: BTreeMap<String, Figures>,
    /// The commonest come first.
    pub confusions: Vec<Confusion>,
}

#[derive(Serialize)]
pub struct Figures {
    /// Those of all annotators together.
    pub entities: usize,
    pub f1: f64,
    /// There is none if all words have one value.
    pub alpha: Option<f64>,
}

/// Two annotators gave one span these labels.
#[derive(Serialize)]
pub struct Confusion {
    pub labels: [String; 2],
    pub count: usize,
}

#[derive(Default)]
struct Tally<'a> {
    entities: usize,
    /// Summed over all pairs of annotators.
    marks: usize,
    shared: usize,
    /// How often each value was given. A word's value is the labels that cover it.
    values: HashMap<Vec<&'a str>, f64>,
    /// Ordered pairs of differing values, each weighed by 1 / (annotators - 1).
    differing: f64,
}

fn pairs<T>(all: &[T]) -> impl Iterator<Item = (&T, &T)> {
    all.iter().enumerate().flat_map(|(at, one)| all[..at].iter().map(move |other| (one, other)))
}

impl<'a> Tally<'a> {
    /// Takes each annotator's marks in one text.
    fn add(&mut self, versions: &[BTreeSet<Mark<'a>>], tokens: &[Token]) {
        self.entities += versions.iter().map(BTreeSet::len).sum::<usize>();
        for (one, other) in pairs(versions) {
            self.marks += one.len() + other.len();
            self.shared += one.intersection(other).count();
        }
        let mut marked: BTreeMap<usize, Vec<BTreeSet<&str>>> = BTreeMap::new();
        for (annotator, marks) in versions.iter().enumerate() {
            for &(start, end, label) in marks {
                for word in align(tokens, start, end).0 {
                    marked.entry(word).or_insert_with(|| vec![BTreeSet::new(); versions.len()])[annotator]
                        .insert(label);
                }
            }
        }
        *self.values.entry(Vec::new()).or_default() +=
            ((tokens.len() - marked.len()) * versions.len()) as f64;
        for values in marked.into_values() {
            let differing = pairs(&values).filter(|(one, other)| one != other).count();
            self.differing += 2.0 * differing as f64 / (versions.len() - 1) as f64;
            values
                .into_iter()
                .for_each(|value| *self.values.entry(Vec::from_iter(value)).or_default() += 1.0);
        }
    }

    fn figures(&self) -> Figures {
        // alpha = 1 - (n - 1) * differing / (n^2 - sum of n_c^2)
        let all: f64 = self.values.values().sum();
        let by_chance = all * all - self.values.values().map(|count| count * count).sum::<f64>();
        Figures {
            entities: self.entities,
            f1: 2.0 * self.shared as f64 / self.marks.max(1) as f64,
            alpha: (by_chance > 0.0).then(|| 1.0 - (all - 1.0) * self.differing / by_chance),
        }
    }
}

fn marks<'a>(
    versions: &[Vec<&'a Entity>],
    label: impl Fn(&'a Entity) -> Option<&'a String>,
) -> Vec<BTreeSet<Mark<'a>>> {
    let mark = |&entity: &&'a Entity| Some((entity.start, entity.end, label(entity)?.as_str()));
    versions.iter().map(|entities| entities.iter().filter_map(mark).collect()).collect()
}

impl Agreement {
    /// Each text has two versions or more, whose entities have their paths.
    pub(crate) fn of(texts: &[Vec<Document>]) -> Self {
        let paths =
            BTreeSet::from_iter(texts.iter().flatten().flat_map(entities).map(|entity| &entity.path[..]));
        let paths =
            BTreeSet::from_iter(paths.into_iter().flat_map(|path| (1..=path.len()).map(|end| &path[..end])));
        let depth = paths.iter().map(|path| path.len()).max().unwrap_or(0);
        let mut levels = Vec::from_iter((0..depth).map(|_| Tally::default()));
        let mut labels = Vec::from_iter(paths.into_iter().map(|path| (path, Tally::default())));
        let mut confusions = BTreeMap::<[&str; 2], usize>::new();
        for versions in texts {
            let (tokens, coverages) =
                (tokenise(&versions[0].text), Vec::from_iter(versions.iter().map(Coverage::of)));
            let all_looked_for = |path: &[String]| coverages.iter().all(|coverage| coverage.includes(path));
            let versions = Vec::from_iter(versions.iter().map(|one| {
                Vec::from_iter(entities(one).iter().filter(|entity| all_looked_for(&entity.path)))
            }));
            for (level, tally) in levels.iter_mut().enumerate() {
                tally.add(&marks(&versions, |entity| entity.path.get(level).or(entity.path.last())), &tokens);
            }
            for (path, tally) in labels.iter_mut().filter(|(path, _)| all_looked_for(path)) {
                let label = path.last();
                tally.add(
                    &marks(&versions, |entity| label.filter(|_| entity.path.starts_with(path))),
                    &tokens,
                );
            }
            for (one, other) in pairs(&marks(&versions, |entity| Some(&entity.label))) {
                for &(start, end, label) in one.difference(other) {
                    let same_span = other.range((start, end, "")..(start, end + 1, ""));
                    for &(.., rival) in same_span.filter(|mark| !one.contains(*mark)) {
                        *confusions.entry([label.min(rival), label.max(rival)]).or_default() += 1;
                    }
                }
            }
        }
        let confusion =
            |(labels, count): ([&str; 2], usize)| Confusion { labels: labels.map(String::from), count };
        let mut confusions = Vec::from_iter(confusions.into_iter().map(confusion));
        confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.count));
        labels.retain(|(_, tally)| tally.entities > 0);
        Self {
            documents: texts.len(),
            levels: levels.iter().map(Tally::figures).collect(),
            labels: labels
                .iter()
                .map(|(path, tally)| (path[path.len() - 1].clone(), tally.figures()))
                .collect(),
            confusions,
        }
    }
}
