//! Runs the pipeline over many documents, on several threads.

use std::sync::{Arc, PoisonError};

use held_core::document::{Inferred, check_entities, entities, place_of, replace_entities};
use held_core::limits::RECORD_BYTES;
use held_core::nesting::place_in_tree;
use held_core::relabel::LabelMap;
use held_core::score::Candidate;
use held_core::tree::is_listed;
use held_core::{Document, Entity, Result};
use held_formats::read::too_long;
use held_rules::Rules;

use super::redact::default_threshold;
use super::suspects::{MaskedLabels, Suspects};
use super::{Analysis, Belief, Options, Renaming, Search, beliefs, label};
use crate::inference::Session;
use crate::model::{Model, Trained};

/// A worker takes this many texts at a time through the stages.
const CHUNK: usize = 16;

/// Tags many documents on several threads. [`Model::tagger`] makes one.
///
/// Keep it from one call to the next: it remembers the words that it has met, in bounded memory. A
/// document's entities never depend on the other documents, or on the number of threads.
pub struct Tagger {
    pub(crate) model: Arc<Trained>,
    pub(super) session: Session,
    pub(crate) min_score: f32,
    search: Search<'static>,
    /// Their entities are added, under the names that the map gives them.
    others: Vec<Tagger>,
    map: LabelMap,
    /// The rules of all these models.
    pub(super) never: Vec<Arc<Rules>>,
}

impl Model {
    /// The entities of one text, sorted by start and then longest first. It uses one core.
    pub fn tag(&self, text: &str) -> Result<Vec<Entity>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let sessions = idle().pop();
        let mut tagger =
            sessions.map_or_else(|| self.tagger(1), |sessions| Ok(self.tagger_with(sessions)))?;
        let mut documents = [Document::new(text)];
        tagger.tag(&mut documents)?;
        idle().push(
            [tagger.session]
                .into_iter()
                .chain(tagger.others.into_iter().map(|other| other.session))
                .collect(),
        );
        Ok(documents[0].entities.take().unwrap_or_default())
    }

    /// A tagger for many documents, with this many `threads`; 0 means one for each core.
    pub fn tagger(&self, threads: usize) -> Result<Tagger> {
        let sessions = self.all().map(|model| Session::new(model.engine(), threads));
        Ok(self.tagger_with(sessions.collect::<Result<_>>()?))
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Trained>> {
        [&self.trained].into_iter().chain(&self.others.models)
    }

    fn tagger_with(&self, sessions: Vec<Session>) -> Tagger {
        let mut all = self.all().zip(sessions).map(|(model, session)| Tagger::new(model, session));
        let first = all.next().expect("each model has a session");
        Tagger { map: self.others.map.clone(), ..all.fold(first, Tagger::joined) }
    }
}

impl Tagger {
    fn new(model: &Arc<Trained>, session: Session) -> Self {
        let (others, map, never) = (Vec::new(), LabelMap::default(), vec![model.rules.clone()]);
        Self { model: model.clone(), session, min_score: 0.0, search: Search::Usual, others, map, never }
    }

    fn joined(mut self, other: Self) -> Self {
        self.never.extend(other.never.iter().cloned());
        self.others.push(other);
        self
    }

    /// Adds the entities of another model. Nested ones are all kept, and of two that cross or coincide a rule's wins, and then
    /// the earlier model's. One with a label that has roles in the first model is given a role, if its context shows one.
    pub fn with(self, other: &Model) -> Result<Self> {
        other.tagger(self.session.workers.count()).map(|other| self.joined(other))
    }

    /// Keeps only entities that score at least this. An unsure role first backs off to its parent.
    #[must_use]
    pub fn min_score(self, min_score: f32) -> Self {
        Self { min_score, ..self }
    }

    /// Also finds spans that are unlikely, from this probability on. Internal: the annotation queue weighs them.
    #[doc(hidden)]
    #[must_use]
    pub fn exploring(self, threshold: f32) -> Self {
        Self { search: Search::From(threshold), ..self }
    }

    /// Replaces each document's entities by the model's.
    pub fn tag(&mut self, documents: &mut [Document]) -> Result<()> {
        self.tag_renamed(documents, None)
    }

    /// Keeps each document's entities, and chooses their roles under their root labels. A partial label keeps
    /// the choice within its subtree. An entity whose root the model does not know stays as it is.
    ///
    /// The score is the role's probability, given the span. A `cnn` or an imported model cannot do this.
    pub fn choose_roles(&mut self, documents: &mut [Document]) -> Result<()> {
        self.choose_roles_renamed(documents, None)
    }

    pub(crate) fn tag_renamed(
        &mut self,
        documents: &mut [Document],
        renaming: Option<&Renaming>,
    ) -> Result<()> {
        let found = self.run(&texts(documents)?, self.search, renaming, |analysis| analysis.entities)?;
        documents.iter_mut().zip(found).for_each(|(document, entities)| replace_entities(document, entities));
        Ok(())
    }

    pub(crate) fn choose_roles_renamed(
        &mut self,
        documents: &mut [Document],
        renaming: Option<&Renaming>,
    ) -> Result<()> {
        self.place_given(documents)?;
        let given = Vec::from_iter(documents.iter().map(entities));
        let chosen =
            self.run(&texts(documents)?, Search::Given(&given), renaming, |analysis| analysis.entities)?;
        let annotated = documents.iter_mut().zip(chosen).filter(|(document, _)| document.entities.is_some());
        annotated.for_each(|(document, entities)| replace_entities(document, entities));
        Ok(())
    }

    /// For each of a document's own entities, the probability of its label under its root. It is 1 where that is unknown.
    pub(crate) fn chances_of_marks(&mut self, documents: &mut [Document]) -> Result<Vec<Vec<f32>>> {
        self.place_given(documents)?;
        let given = Vec::from_iter(documents.iter().map(entities));
        let take = |analysis: Analysis| {
            let own = analysis.mentions.iter().filter_map(|mention| {
                let paths = mention.classes.iter().map(|class| class.path.clone());
                Some((mention.entity()?, Vec::from_iter(paths.zip(mention.roles.iter().copied()))))
            });
            Vec::from_iter(own)
        };
        let all = self.run(&texts(documents)?, Search::Given(&given), None, take)?;
        let chances = all.into_iter().zip(&given).map(|(mentions, marks)| {
            let mut chances = vec![1.0; marks.len()];
            for (at, roles) in mentions {
                let fitting = roles.iter().filter(|(path, _)| path.starts_with(&marks[at].path));
                chances[at] = fitting.map(|&(_, chance)| chance).reduce(|sum, one| sum + one).unwrap_or(1.0);
            }
            chances
        });
        Ok(chances.collect())
    }

    fn place_given(&self, documents: &mut [Document]) -> Result<()> {
        for document in documents {
            check_entities(document)?;
            for entity in document.entities.iter_mut().flatten() {
                place_in_tree(entity, &self.model.main.network.labels.tree);
                entity.inferred = Inferred { has_group: entity.inferred.has_group, ..Inferred::default() };
            }
        }
        Ok(())
    }

    /// Each document's entities, and what the model makes of everybody in it.
    pub(crate) fn weigh(
        &mut self,
        documents: &mut [Document],
        keep_spans: bool,
        renaming: Option<&Renaming>,
    ) -> Result<Vec<(Vec<Entity>, Vec<Belief>)>> {
        keep_spans.then(|| self.place_given(documents)).transpose()?;
        let given = Vec::from_iter(documents.iter().map(entities));
        let model = self.model.clone();
        let options = Options { renaming, ..Options::of(&model) };
        let take = |analysis: Analysis| {
            let beliefs = beliefs(&analysis, &options);
            (analysis.entities, beliefs)
        };
        self.run(
            &texts(documents)?,
            if keep_spans { Search::Given(&given) } else { Search::WithDoubts },
            renaming,
            take,
        )
    }

    /// Tags, and returns what any `min_score` would make of each document's spans.
    pub(crate) fn tag_with_candidates(&mut self, documents: &mut [Document]) -> Result<Vec<Vec<Candidate>>> {
        let take = |analysis: Analysis| (label::candidates(&analysis), analysis.entities);
        let (candidates, found): (_, Vec<_>) =
            self.run(&texts(documents)?, self.search, None, take)?.into_iter().unzip();
        documents.iter_mut().zip(found).for_each(|(document, entities)| replace_entities(document, entities));
        Ok(candidates)
    }

    /// The one way through the pipeline. It returns what `take` makes of each text's analysis.
    pub(crate) fn run<T: Send>(
        &mut self,
        texts: &[&str],
        search: Search,
        renaming: Option<&Renaming>,
        take: impl Fn(Analysis) -> T + Sync,
    ) -> Result<Vec<T>> {
        search.check(&self.model)?;
        let added = self.added(texts, search)?;
        let Self { model, session, min_score, never, .. } = self;
        let threshold = if let Search::From(threshold) = search { Some(threshold) } else { None };
        let min_score = if matches!(search, Search::Cautious(_)) { 0.0 } else { *min_score };
        let options = Options { min_score, renaming, threshold, never, ..Options::of(model) };
        let options = if matches!(search, Search::WithDoubts | Search::Cautious(_)) {
            options.doubting()
        } else {
            options
        };
        let mut results: Vec<Option<T>> = texts.iter().map(|_| None).collect();
        session.run(|workers, caches| {
            let mut tagged = search.run(model, workers, caches, texts, &added);
            let chunks = tagged.chunks_mut(CHUNK).zip(results.chunks_mut(CHUNK)).enumerate();
            workers.for_each(chunks, |(chunk, (tagged, results))| {
                for (index, (tagged, result)) in (chunk * CHUNK..).zip(tagged.iter_mut().zip(results)) {
                    let found = search.analysis(model, index, texts[index], std::mem::take(tagged), &added);
                    *result = Some(take(found.through_stages(&options)));
                }
            });
        });
        Ok(results.into_iter().flatten().collect())
    }

    /// For each text, what the model's own rules and the other models find in it. With neither the list is empty.
    fn added(&mut self, texts: &[&str], search: Search) -> Result<Vec<Vec<Entity>>> {
        let Self { model, session, min_score, others, map, never, .. } = self;
        if matches!(search, Search::Given(_)) || (model.reported.is_empty() && others.is_empty()) {
            return Ok(Vec::new());
        }
        let mut all = vec![Vec::new(); texts.len()];
        session.run(|workers, _| {
            workers.for_each(all.chunks_mut(CHUNK).zip(texts.chunks(CHUNK)), |(all, texts)| {
                for (own, text) in all.iter_mut().zip(texts) {
                    *own = model.matches(text, matches!(search, Search::Cautious(_)));
                    own.iter_mut().for_each(|entity| entity.inferred.finder = 1);
                }
            });
        });
        let tree = &model.main.network.labels.tree;
        for (finder, other) in (2..).zip(others) {
            other.min_score = *min_score;
            let found = match search {
                Search::Cautious(least) => {
                    // Its own default, unless the first model is more cautious than by default.
                    let own = default_threshold(&other.model);
                    let least = if least < default_threshold(model) { least.min(own) } else { own };
                    let (labels, joined) =
                        (MaskedLabels::default(), other.model.main.network.labels.tree.clone());
                    let take =
                        |analysis: Analysis| Suspects::of(&analysis, &labels, &joined, &[]).masks(least);
                    let masks = other.run(texts, Search::Cautious(least), None, take)?.into_iter();
                    masks.map(|masks| [masks.sure, masks.doubted].concat()).collect()
                }
                _ => other.run(texts, Search::Usual, None, |analysis| analysis.entities)?,
            };
            let adopt = |mut entity: Entity| {
                let label = map.name(&entity.label)?;
                // A label that the first model knows stands where that has it.
                if label != entity.label || is_listed(tree, label) {
                    entity.label = label.to_owned();
                    place_in_tree(&mut entity, tree);
                }
                entity.group = None;
                entity.inferred =
                    Inferred { finder, is_by_rule: entity.inferred.is_by_rule, ..Inferred::default() };
                Some(entity)
            };
            all.iter_mut().zip(found).for_each(|(all, own)| all.extend(own.into_iter().filter_map(adopt)));
        }
        all.iter_mut()
            .for_each(|own| own.retain(|entity| !never.iter().any(|rules| rules.forbids(&entity.text))));
        Ok(all)
    }
}

/// The documents' texts, unless one is too long.
pub(crate) fn texts(documents: &[Document]) -> Result<Vec<&str>> {
    match documents.iter().find(|document| document.text.len() > RECORD_BYTES) {
        Some(large) => Err(too_long(&place_of(large, 0))),
        None => Ok(documents.iter().map(|document| document.text.as_str()).collect()),
    }
}
