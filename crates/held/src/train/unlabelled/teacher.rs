//! A trained model labels the unlabelled text once, for another to learn from.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use held_core::document::place_of;
use held_core::error::{error, quoted};
use held_core::nesting::{merge, place_in_tree};
use held_core::spelling::mended;
use held_core::{Document, Entity, ErrorKind, Notes, Result};
use held_nn::quantise::quantise;
use xxhash_rust::xxh3::xxh3_64;

use super::Unlabelled;
use super::journal::{Journal, Work};
use super::states::StateFile;
use crate::archive::Archive;
use crate::event::Event;
use crate::labels::Labels;
use crate::network::Gold;
use crate::pipeline::{Search, Tagger, texts};
use crate::recipes::Recipe;
use crate::settings::training::{MIN_DOCUMENTS, WINDOW};
use crate::train::data::examples::cut;
use crate::train::options::Options;
use crate::train::warm_start::Donor;
use crate::vectors::{Averages, Vectors};

/// The teacher tags this much text at a time: enough for all cores, and soon done.
const BATCH_BYTES: usize = 64 << 10;

/// What the teacher found.
pub(crate) struct TeacherLabels {
    /// Each passage of the archive has its spans here.
    pub gold: Vec<Vec<Gold>>,
    /// The teacher finds no entity inside another.
    pub outer_only: bool,
    pub vectors: Option<Arc<Vectors>>,
    pub states: Option<StateFile>,
}

pub(super) struct Teacher<'a> {
    pub donor: Donor<'a>,
    /// These are the student's labels.
    pub labels: &'a Labels,
    pub options: &'a Options<'a>,
}

fn work_on(batch: &mut [Document], tagger: &mut Tagger, with_states: bool) -> Result<Work> {
    let search = if with_states { Search::WithStates } else { Search::Usual };
    let analyses =
        tagger.run(&texts(batch)?, search, None, |analysis| (analysis.states, analysis.entities))?;
    let mut work = Work::default();
    for (states, entities) in analyses {
        states.iter().for_each(|state| _ = quantise(state, &mut work.states));
        let span = |entity: Entity| (entity.start, entity.end, entity.label, entity.partial);
        work.labelling.push(entities.into_iter().map(span).collect());
    }
    Ok(work)
}

/// The documents in batches of about [`BATCH_BYTES`], each of which has gone through `label`.
fn in_batches(
    mut documents: impl Iterator<Item = Result<Document>>,
    mut label: impl FnMut(&mut [Document]) -> Result<()>,
) -> impl Iterator<Item = Result<Document>> {
    let batches = std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(document) = documents.next()
        {
            let Ok(document) = document else { return Some(vec![document]) };
            bytes += document.text.len() + 1;
            batch.push(document);
        }
        (!batch.is_empty()).then(|| match label(&mut batch) {
            Ok(()) => batch.into_iter().map(Ok).collect(),
            Err(problem) => vec![Err(problem)],
        })
    });
    batches.flatten()
}

impl Teacher<'_> {
    /// Text that the teacher leaves unmarked is learned as no entity, so it must know every root label.
    pub fn check(&self) -> Result<()> {
        let known: BTreeSet<usize> = self
            .donor
            .labels(&self.labels.tree)
            .iter()
            .filter_map(|entity| self.labels.root_of(entity))
            .collect();
        let unknown = (0..self.labels.roots.len()).filter(|root| !known.contains(root));
        let names: Vec<&str> = unknown.map(|root| &*self.labels.under(root)[0].path[0]).collect();
        if names.is_empty() {
            return Ok(());
        }
        let problem = format!(
            "the teacher does not know {}, and would teach that there is none; rename one of its labels ({}) with --map OLD=NEW, or train a teacher on these documents with --recipe {}",
            names.join(", "),
            Vec::from_iter(self.donor.model.info().labels.into_keys()).join(", "),
            Recipe::implied(true).name()
        );
        Err(error(ErrorKind::Input, problem))
    }

    /// Labels the documents, and cuts them into passages of at most `window` tokens. If the teacher has trained layers over a
    /// transformer, its states come with the labels as the student's `recipe` wants them, and vectors if it `wants_vectors`.
    pub fn label(
        &self,
        documents: impl Iterator<Item = Result<Document>>,
        recipe: &Recipe,
        wants_vectors: bool,
        report: &mut dyn FnMut(Event),
    ) -> Result<Unlabelled> {
        let model = self.donor.model;
        let network = &model.trained.main.network;
        let wants_states = recipe.training().mimicry.is_some();
        let transformer = network.transformer.as_ref().filter(|transformer| transformer.is_projected());
        let width =
            transformer.filter(|_| wants_vectors || wants_states).map(|transformer| transformer.width());
        let mut averages = width.filter(|_| wants_vectors).map(Averages::new);
        let mut states = width.filter(|_| wants_states).map(StateFile::new).transpose()?;
        let open = |path| Journal::new(path, xxh3_64(&model.to_bytes()) ^ u64::from(width.is_some()));
        let mut journal = self.options.journal.as_deref().map(open);
        let mut tagger = model.tagger(self.options.threads)?;
        // These are the states of the documents that are labelled, and not yet cut.
        let waiting = RefCell::new(VecDeque::new());
        let labelled = in_batches(documents, |batch| {
            let mut make = |batch: &mut [Document]| work_on(batch, &mut tagger, width.is_some());
            let work = match &mut journal {
                Some(journal) => journal.work(batch, make)?,
                None => make(batch)?,
            };
            waiting.borrow_mut().extend(work.states);
            for (document, spans) in batch.iter_mut().zip(work.labelling) {
                let entity = |(start, end, label, partial)| {
                    let mut entity = Entity::new(start, end, label);
                    entity.partial = partial;
                    entity
                };
                document.entities = Some(spans.into_iter().map(entity).collect());
            }
            Ok(())
        });
        let mut gold = Vec::new();
        let mut notes = Notes::default();
        let mut done = 0;
        let window = recipe.settings.get(WINDOW);
        let min_documents = recipe.settings.get(MIN_DOCUMENTS);
        let reader = (self.options.reader(), &*self.options.rules);
        let archive =
            Archive::cut_by(labelled, reader, min_documents, self.options.stop, |document, reading| {
                let tokens = &reading.tokens;
                let adapted = self.adapted(document.clone(), &mut notes);
                let (passages, spans): (Vec<_>, Vec<_>) =
                    cut(&adapted, tokens, self.labels, window, &mut notes)?.into_iter().unzip();
                gold.extend(spans);
                if let Some(width) = width {
                    let its_tokens = network.read(reading.text).written_tokens();
                    let rows = Vec::from_iter(waiting.borrow_mut().drain(..its_tokens.len() * width));
                    for (token, row) in its_tokens.iter().zip(rows.chunks_exact(width)) {
                        averages
                            .iter_mut()
                            .for_each(|averages| averages.add(&mended(token.bytes.of(reading.text)), row));
                    }
                    if let Some(states) = &mut states {
                        passages.iter().try_for_each(|passage| {
                            states.push(&tokens[passage.clone()], &its_tokens, &rows)
                        })?;
                    }
                }
                done += tokens.len() as u64;
                report(Event::Teaching { tokens: done });
                Ok(passages)
            })?;
        notes.messages().for_each(|message| report(Event::Warning(message)));
        let words = archive.words.iter().map(|(word, tally)| (word.as_str(), &tally.sources));
        let vectors = averages
            .and_then(|averages| averages.of_shared(words, min_documents).into_vectors())
            .map(Arc::new);
        let taught = TeacherLabels { gold, outer_only: network.extent.levels == 1, vectors, states };
        Ok(Unlabelled { archive, taught: Some(taught) })
    }

    /// Gives the teacher's entities the student's labels.
    fn adapted(&self, mut document: Document, notes: &mut Notes) -> Document {
        let labels = self.labels;
        let mut kept = Vec::new();
        for mut entity in document.entities.take().into_iter().flatten() {
            let Some(label) = self.donor.rename(&entity.label) else { continue };
            entity.label = label;
            place_in_tree(&mut entity, &labels.tree);
            if labels
                .root_of(&entity)
                .is_some_and(|root| labels.under(root).iter().any(|class| class.fits(&entity)))
            {
                kept.push(entity);
            } else {
                let kind = "entities of the teacher with a label that the training data lacks, left out (--map renames one)";
                notes.add(kind, place_of(&document, entity.start), quoted(&entity.label));
            }
        }
        merge(&mut kept, |_, _| {});
        document.entities = Some(kept);
        document
    }
}
