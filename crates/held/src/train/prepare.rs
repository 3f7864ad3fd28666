//! From the user's documents and settings to networks that are ready to train.

use std::sync::Arc;

use held_core::document::{describe, entities, place_of};
use held_core::error::error;
use held_core::{Document, ErrorKind, Notes, Result};
use held_nn::Workers;

use super::data::Data;
use super::data::augment::Augmenter;
use super::data::batches::{Dataset, resolve_batch_size};
use super::data::examples::Examples;
use super::data::vocabulary::choose_rows;
use super::fit::Stage;
use super::options::Options;
use super::unlabelled::{Texts, Unlabelled};
use super::warm_start::{Donor, Freeze};
use crate::archive::Archive;
use crate::event::Event;
use crate::labels::{Labels, MOST_LABELS};
use crate::lexicon::Lexicon;
use crate::reading::Reader;
use crate::recipes::base::{EncoderRequest, refuse};
use crate::recipes::{Pretrained, Recipe};
use crate::rng_at;
use crate::settings::training::{AugmentBy, EPOCHS};
use crate::sources::shared;
use crate::vectors::Vectors;

pub(super) struct Prepared {
    pub data: Data,
    pub unlabelled: Option<Unlabelled>,
    /// The networks are in the order of their training, with the main one last.
    pub stages: Vec<Stage>,
    pub freeze: Option<Freeze>,
}

/// What the networks of one training share.
struct Shared<'a> {
    pretrained: Pretrained,
    examples: Examples<'a>,
    archive: Option<&'a Archive>,
    /// The width of the teacher's states, if they are learned.
    state_width: Option<usize>,
    augmenter: Arc<Augmenter>,
    freeze: Option<&'a Freeze>,
}

impl Options<'_> {
    pub(super) fn init(&self) -> Option<Donor<'_>> {
        self.init.map(|model| Donor { model, map: &self.map })
    }

    /// The weights of `--init` fit only their own.
    pub(super) fn reader(&self) -> Reader {
        self.init.map_or_else(Reader::default, |model| model.trained.reader())
    }

    /// The recipe that was given or is implied, unless it contradicts what else was given.
    fn recipe(&self, has_unlabelled: bool) -> Result<Recipe> {
        let recipe = self.recipe.clone().or(self.init.map(Recipe::inherited_from));
        let recipe = recipe.unwrap_or_else(|| Recipe::implied(self.encoder.is_some()));
        if let Some(problem) = recipe.base.refuses_training(has_unlabelled) {
            refuse(problem)
        } else if !self.finders.is_empty() && recipe.training().pooling.is_none() {
            refuse(
                "--with marks those who have no role, which only fast and accurate with pool_roles=true can learn; leave it out",
            )
        } else if self.teacher.is_some() && !has_unlabelled {
            refuse("a teacher needs text to label; give --unlabelled FILE")
        } else if self.teacher.is_some() && recipe.training().pseudo.weight == 0.0 {
            refuse("pseudo_weight=0 learns nothing from the teacher; leave out one of them")
        } else {
            Ok(recipe)
        }
    }

    /// Loads the vectors and the encoder, and settles the settings that depend on them.
    fn pretrained(
        &self,
        recipe: &mut Recipe,
        notes: &mut Notes,
        report: &mut dyn FnMut(Event),
    ) -> Result<Pretrained> {
        let given =
            self.vectors.as_deref().map(|path| Vectors::read(path, notes).map(Arc::new)).transpose()?;
        let vectors = self.init().map_or(Ok(given.clone()), |init| init.vectors(given))?;
        if recipe.settings.get(EPOCHS) == 0 && self.init.is_none() {
            return refuse("epochs=0 keeps the weights of --init as they are; give --init, or more epochs");
        }
        recipe.base.resolve(&mut recipe.settings, vectors.as_deref(), report)?;
        let augmentation = recipe.training().augmentation;
        let has_words = vectors.as_ref().is_some_and(|vectors| !vectors.words.is_empty());
        if augmentation.copies > 0 && augmentation.by != AugmentBy::Swap && !has_words {
            return refuse(
                "augmenting by neighbours needs pre-trained vectors; give --vectors, or set augment_by=swap",
            );
        }
        let inherited =
            self.init.and_then(|model| Some((model.trained.encoder()?, &model.trained.main.recipe.settings)));
        let request = EncoderRequest { name: self.encoder.as_deref(), inherited, stop: self.stop, report };
        let encoder = recipe.base.transformer(&mut recipe.settings, request)?;
        Ok(Pretrained { reader: self.reader(), rules: self.rules.clone(), vectors, encoder })
    }

    pub(super) fn prepare(
        &self,
        documents: &[Document],
        texts: Vec<Texts>,
        workers: &Workers,
        report: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Prepared> {
        let init = self.init();
        let mut notes = Notes::default();
        let mut recipe = self.recipe(!texts.is_empty())?;
        init.iter().try_for_each(|init| init.adapt(&mut recipe))?;
        let tree = self.tree.as_ref().or(self.init.map(|model| model.labels())).cloned().unwrap_or_default();
        let inherited = init.as_ref().map_or(Vec::new(), |init| init.labels(&tree));
        let mut data = Data::new(documents, self.dev, &tree, &inherited, &recipe.settings, &mut notes)?;
        let mut pretrained = self.pretrained(&mut recipe, &mut notes, report)?;
        if !self.rules.is_empty() && recipe.lexicon(&pretrained).slots() == 0 {
            return refuse(
                "with these settings a network has no features of words, and so none of rules; leave out --with",
            );
        }
        let freeze = init
            .as_ref()
            .map_or(Ok(None), |init| init.keep(&mut data, (&recipe, &tree), self.threads, report))?;
        self.mark_bystanders(&mut data, &tree, report)?;

        let labels = Labels::observed(tree, data.train.iter().flat_map(entities).chain(&inherited));
        if labels.classes.len() > MOST_LABELS {
            let problem = "with those of --init there are too many labels; drop some with --map";
            return Err(error(ErrorKind::Input, problem));
        }
        let mut examples = Examples::new(&data.train, &labels, (&recipe.settings, &pretrained), &mut notes)?;
        note_deep_entities(&data.train, &recipe, &mut notes);
        notes.messages().for_each(|message| report(Event::Warning(message)));
        self.describe(&data, &examples, recipe.base.levels(), report);
        freeze.iter().try_for_each(|freeze| {
            examples.add_invented(&freeze.decoys, &labels, (&recipe.settings, &pretrained))
        })?;
        examples.extent.levels = examples.extent.levels.min(recipe.base.levels());
        resolve_batch_size(&mut recipe, examples.tokens());

        let training = recipe.training();
        let wants_vectors = pretrained.vectors.is_none() && training.learns_vectors;
        let unlabelled = (!texts.is_empty())
            .then(|| self.read_unlabelled(texts, &data.reserved, &recipe, &labels, wants_vectors, report))
            .transpose()?;
        if let Some(Unlabelled { archive, taught }) = unlabelled.as_ref().filter(|_| wants_vectors) {
            pretrained.vectors = match taught.as_ref().and_then(|taught| taught.vectors.clone()) {
                None => self.learn_vectors(archive, &data.train, &recipe.settings, workers, report)?,
                averaged => averaged,
            };
        }
        describe_vectors(&recipe.lexicon(&pretrained), &examples, report);
        let vectors = pretrained.vectors.clone();
        let augmenter =
            workers.run(|| Augmenter::new(&mut examples, &labels, training.augmentation, vectors.as_deref()));
        if training.augmentation.copies > 0 {
            let copies = augmenter.copies.len();
            report(Event::Notice(format!(
                "Each epoch adds {copies} altered copies of texts with rare labels."
            )));
        }

        let archive = unlabelled.as_ref().map(|text| &text.archive).filter(|_| training.pseudo.weight > 0.0);
        let state_width =
            unlabelled.as_ref().and_then(|text| Some(text.taught.as_ref()?.states.as_ref()?.width));
        let shared = Shared {
            pretrained,
            examples,
            archive,
            state_width,
            augmenter: Arc::new(augmenter),
            freeze: freeze.as_ref(),
        };
        let stages = workers.run(|| {
            let coarse = recipe.coarse().map(|coarse| self.stage(coarse, labels.roots_only(), &shared));
            coarse.into_iter().chain([self.stage(recipe, labels, &shared)]).collect()
        });
        Ok(Prepared { data, unlabelled, stages, freeze })
    }

    fn stage(&self, mut recipe: Recipe, labels: Labels, common: &Shared) -> Stage {
        let Shared { pretrained, examples, archive, state_width, augmenter, freeze } = common;
        let init = self.init();
        let old = init.as_ref().and_then(|init| init.part_for(&recipe));
        if old.is_none() && recipe.settings.get(EPOCHS) == 0 {
            recipe.settings.put(EPOCHS, recipe.base.defaults().get(EPOCHS));
        }
        let training = recipe.training();
        let extent = examples.extent.or(old.map_or(examples.extent, |old| old.network.extent));
        let old_keys = old.map_or(&[][..], |old| old.network.embedder.keys.keys());
        let rows = choose_rows(&recipe.lexicon(pretrained), examples, *archive, &recipe.settings, old_keys);
        let (mut network, mut params) = recipe.network(labels, extent, rows.keys, pretrained);
        if let Some((mimicry, width)) = training.mimicry.zip(*state_width) {
            network.start_mimicking(&mut params, width);
            params.use_int8(mimicry.in_int8);
        }
        let dataset = Dataset::new(&recipe, &network, examples, &rows.counts, augmenter.clone());
        network.kind_counts = dataset.kind_counts(&network.labels);
        if training.counts_clues && freeze.is_none() && recipe.settings.get(EPOCHS) > 0 {
            let words = dataset.identities().zip(&examples.sources);
            network.clues = dataset.clues(&network.labels).among(&shared(words, recipe.min_documents()));
        }
        params.initialise(&mut rng_at([self.seed, 0, 0]));
        if let Some(transformer) = network.transformer.as_ref().filter(|_| old.is_none()) {
            transformer.measure(&mut params, &dataset.passages());
        }
        let mut masks = Vec::new();
        if let Some((init, old)) = init.as_ref().zip(old) {
            let rename = |label: &str| init.rename(label);
            network.inherit(&mut params, (&old.network, &old.params, &rename));
            if let Some(freeze) = freeze {
                masks =
                    network.masks(&params, (&old.network, &old.params, &rename), |path| freeze.changes(path));
            }
            network.clues.include(&old.network.clues);
        }
        if training.clears_unlabelled_rows {
            network.embedder.clear_rows(&mut params, &rows.unlabelled);
        }
        Stage { recipe, network, params, dataset, masks }
    }

    fn describe(&self, data: &Data, examples: &Examples, levels: usize, report: &mut dyn FnMut(Event)) {
        let documents = data.train.len();
        let tokens = examples.tokens();
        let held_out = data.dev.len();
        if data.dev.is_empty() {
            let message = "no dev data, and too little to hold any out: the dev F1 below is that of the training \
                           data, and scores are not calibrated";
            report(Event::Warning(message.into()));
        } else if self.dev.is_none() {
            report(Event::Notice(format!(
                "No dev data given: holding out {held_out} of {} documents.",
                documents + held_out
            )));
        }
        let nesting = match examples.extent.levels.min(levels) {
            1 => String::new(),
            levels => format!(", nested {levels} deep"),
        };
        let count = data.train.iter().flat_map(entities).count();
        report(Event::Notice(format!(
            "Training on {documents} documents: {tokens} tokens, {count} entities{nesting}."
        )));
    }
}

fn note_deep_entities(documents: &[Document], recipe: &Recipe, notes: &mut Notes) {
    for document in documents {
        for entity in entities(document).iter().filter(|entity| entity.depth >= recipe.base.levels()) {
            notes.add(recipe.too_deep(), place_of(document, entity.start), describe(entity));
        }
    }
}

fn describe_vectors(lexicon: &Lexicon, examples: &Examples, report: &mut dyn FnMut(Event)) {
    let Some(vectors) = &lexicon.vectors else { return };
    let known = examples.words.iter().filter(|(word, _)| vectors.row(&word.word).is_some());
    let found = 100.0 * known.map(|&(_, count)| f64::from(count)).sum::<f64>() / examples.tokens() as f64;
    let (replaced, unknown) =
        if lexicon.replaces_unknown { (100.0 - found, 0.0) } else { (0.0, 100.0 - found) };
    report(Event::Notice(format!(
        "{} vectors of width {}. Tokens: {found:.1}% found, {replaced:.1}% replaced by the nearest word, {unknown:.1}% unknown.",
        vectors.index.keys().len(),
        vectors.width()
    )));
}
