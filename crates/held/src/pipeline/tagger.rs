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

use super::find::cautious_threshold;
use super::{Analysis, Belief, Options, Renaming, Search, beliefs, label, redact};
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
}

impl Model {
    /// The entities of one text, sorted by start and then longest first. It uses one core.
    pub fn tag(&self, text: &str) -> Result<Vec<Entity>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let session = idle().pop();
        let mut tagger =
            session.map_or_else(|| self.tagger(1), |session| Ok(Tagger::new(&self.trained, session)))?;
        let mut documents = [Document::new(text)];
        tagger.tag(&mut documents)?;
        idle().push(tagger.session);
        Ok(documents[0].entities.take().unwrap_or_default())
    }

    /// A tagger for many documents, with this many `threads`; 0 means one for each core.
    pub fn tagger(&self, threads: usize) -> Result<Tagger> {
        let start = |model: &Arc<Trained>| Ok(Tagger::new(model, Session::new(model.engine(), threads)?));
        let others = self.others.models.iter().map(start).collect::<Result<_>>()?;
        Ok(Tagger { others, map: self.others.map.clone(), ..start(&self.trained)? })
    }
}

impl Tagger {
    fn new(model: &Arc<Trained>, session: Session) -> Self {
        let map = LabelMap::default();
        Self { model: model.clone(), session, min_score: 0.0, search: Search::Usual, others: Vec::new(), map }
    }

    /// Adds the entities of another model. Nested ones are all kept, and of two that cross or coincide the earlier
    /// model's wins. One with a label that has roles in the first model is given a role, if its context shows one.
    pub fn with(mut self, other: &Model) -> Result<Self> {
        self.others.push(other.tagger(self.session.workers.count())?);
        Ok(self)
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
        let Self { model, session, min_score, .. } = self;
        let threshold = if let Search::From(threshold) = search { Some(threshold) } else { None };
        let options = Options { min_score: *min_score, renaming, threshold, ..Options::of(model) };
        let options = if matches!(search, Search::WithDoubts) { options.doubting() } else { options };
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

    /// For each text, what the other models find in it. With no such models the list is empty.
    fn added(&mut self, texts: &[&str], search: Search) -> Result<Vec<Vec<Entity>>> {
        let tree = &self.model.main.network.labels.tree;
        let mut all: Vec<Vec<Entity>> = Vec::new();
        for (finder, other) in (1..).zip(&mut self.others).filter(|_| !matches!(search, Search::Given(_))) {
            other.min_score = self.min_score;
            let threshold = cautious_threshold(&other.model);
            let found = match search {
                Search::Cautious => {
                    other.run(texts, search, None, |analysis| redact::suspects(&analysis, threshold))?
                }
                _ => other.run(texts, Search::Usual, None, |analysis| analysis.entities)?,
            };
            let adopt = |mut entity: Entity| {
                let label = self.map.name(&entity.label)?;
                // A label that the first model knows stands where that has it.
                if label != entity.label || is_listed(tree, label) {
                    entity.label = label.to_owned();
                    place_in_tree(&mut entity, tree);
                }
                entity.group = None;
                entity.inferred = Inferred { finder, ..Inferred::default() };
                Some(entity)
            };
            all.resize(texts.len(), Vec::new());
            all.iter_mut().zip(found).for_each(|(all, own)| all.extend(own.into_iter().filter_map(adopt)));
        }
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
