//! Tagging: texts in, entities out.

mod cache;
pub(crate) mod engine;
pub(crate) mod entities;
mod stitch;

use std::sync::Arc;

use held_corpus::document::{place_of, replace_entities};
use held_corpus::offsets::MAX_DOCUMENT_BYTES;
use held_corpus::read::too_long;
use held_corpus::{Document, Result};
use held_nn::Workers;

use crate::model::Trained;
use cache::WordCache;

/// Tags many documents on several threads. [`Model::tagger`](crate::Model::tagger) makes one.
///
/// Keep it from one call to the next: it remembers the words that it has met, in bounded memory. A
/// document's entities never depend on the other documents, or on the number of threads.
pub struct Tagger {
    trained: Arc<Trained>,
    workers: Workers,
    caches: Vec<WordCache>,
    min_score: f32,
}

impl Tagger {
    pub(crate) fn new(trained: Arc<Trained>, threads: usize) -> Result<Self> {
        let workers = crate::start_workers(threads)?;
        Ok(Self { trained, caches: engine::new_caches(&workers), workers, min_score: 0.0 })
    }

    /// Keeps only entities that score at least this. An unsure role first backs off to its parent.
    #[must_use]
    pub fn min_score(self, min_score: f32) -> Self {
        Self { min_score, ..self }
    }

    /// Replaces each document's entities by the model's.
    pub fn tag(&mut self, documents: &mut [Document]) -> Result<()> {
        if let Some(document) = documents.iter().find(|document| document.text.len() > MAX_DOCUMENT_BYTES) {
            return Err(too_long(&place_of(document, 0)));
        }
        let Self { trained, workers, caches, min_score } = self;
        let Trained { network, params, calibration, .. } = &**trained;
        workers.run(|| {
            let texts: Vec<&str> = documents.iter().map(|document| document.text.as_str()).collect();
            let tagged = engine::run(network, params, workers, caches, &texts);
            workers.for_each(documents.chunks_mut(16).zip(tagged.chunks(16)), |(documents, tagged)| {
                for (document, tagged) in documents.iter_mut().zip(tagged) {
                    let entities =
                        entities::entities(&document.text, tagged, &network.labels, calibration, *min_score);
                    replace_entities(document, entities);
                }
            });
        });
        Ok(())
    }
}
