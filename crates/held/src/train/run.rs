//! Trains each network of a recipe in turn, then calibrates and saves the model.

use std::collections::BTreeMap;

use held_core::document::entities;
use held_core::error::error;
use held_core::groups::Grouper;
use held_core::{Document, ErrorKind, Result};
use held_formats::output::Target;
use held_nn::arrays::{Arrays, take_prefixed};

use super::data::Data;
use super::documents;
use super::fit::checkpoint::{Checkpoint, Saved, remove_scratch};
use super::fit::{Fit, Progress, Stage, State, dev};
use super::options::Options;
use super::prepare::Prepared;
use super::rules::announce_lists;
use super::unlabelled::Texts;
use crate::event::Event;
use crate::model::{History, Model, Part, Trained};
use crate::pipeline;

impl Options<'_> {
    pub(super) fn run(
        mut self,
        documents: &[Document],
        mut unlabelled: Vec<Texts>,
        target: Option<&Target>,
        report: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Model> {
        // A path that cannot be written should fail now, not after the training.
        target.map(Target::check).transpose()?;
        let has_labellers = self.teacher.is_some() || !self.finders.is_empty();
        let first = (documents.is_empty() && !unlabelled.is_empty() && has_labellers)
            .then(|| self.first_labels(&mut unlabelled, report))
            .transpose()?;
        if first.is_none() {
            self.separate_rules();
        }
        announce_lists(first.as_ref().map_or(&self.rules, |first| &first.rules), report);
        let (mut model, checkpoint) = self.train(
            first.as_ref().map_or(documents, |first| &first.documents),
            unlabelled,
            target,
            report,
        )?;
        first.into_iter().for_each(|first| first.hand_rules_to(model.trained_mut()));
        target.map(|target| target.write(&model.to_bytes())).transpose()?;
        checkpoint.as_ref().map(Checkpoint::remove).transpose()?;
        self.journal.as_deref().map(remove_scratch).transpose()?;
        Ok(model)
    }

    fn train(
        &self,
        documents: &[Document],
        unlabelled: Vec<Texts>,
        target: Option<&Target>,
        report: &mut (dyn FnMut(Event) + Send),
    ) -> Result<(Model, Option<Checkpoint>)> {
        let workers = crate::start_workers(self.threads)?;
        let Prepared { mut data, unlabelled, stages, freeze } =
            self.prepare(documents, unlabelled, &workers, report)?;
        let checkpoint = target.and_then(|target| {
            Checkpoint::beside(&target.path, &stages, &data, unlabelled.as_ref(), self.seed)
        });
        let mut saved = checkpoint.as_ref().map_or(Ok(None), |checkpoint| self.open(checkpoint, report))?;
        let count = stages.len();
        let main = &stages[count - 1].recipe;
        let titles = main.base.coarse(&main.settings).map(|coarse| coarse.titles);
        let mut grouper = Grouper::learn(&data.train, main.min_documents());
        self.init.inspect(|init| grouper.include(&init.trained.grouper));
        let had_pooling = self.init.is_some_and(|init| init.trained.pooling.is_some());
        let is_wanted = |_: &_| {
            had_pooling
                || !self.finders.is_empty()
                || (freeze.is_none() && documents::are_whole(&data.train, &grouper))
        };
        let pooling = main.training().pooling.filter(is_wanted);
        // Without groups, each spelling of a name would count as a row of its own.
        let scored = if data.dev.is_empty() { &mut data.train } else { &mut data.dev };
        scored.iter_mut().filter(|_| pooling.is_some()).for_each(|document| grouper.complete(document));
        let dev = data.dev_or_train();

        let mut parts = Vec::<Part>::new();
        let mut progress = Progress::default();
        let mut tokens = 0;
        for (number, Stage { recipe, mut network, params, dataset, masks }) in stages.into_iter().enumerate()
        {
            if let Some(titles) = titles {
                report(Event::Notice(titles[number].into()));
            }
            let finished =
                parts.first().map_or_else(Arrays::new, |part| take_prefixed("", &mut part.arrays()));
            let mut state = State::new(params, recipe.training().rates, finished);
            let is_done = checkpoint
                .as_ref()
                .map_or(Ok(false), |checkpoint| checkpoint.restore(&mut saved, &mut state))?;
            let dev = if number + 1 < count { &dev::with_root_labels(dev) } else { dev };
            let checkpoint = checkpoint.as_ref();
            let fit = Fit {
                recipe: &recipe,
                network: &network,
                dataset: &dataset,
                masks: &masks,
                unlabelled: unlabelled.as_ref().filter(|_| recipe.training().pseudo.weight > 0.0),
                dev,
                grouper: pooling.and(Some(&grouper)),
                options: self,
                workers: &workers,
                checkpoint,
            };
            fit.encode(report)?;
            if let Err(problem) = workers.run(|| if is_done { Ok(()) } else { fit.run(&mut state, report) }) {
                if problem.kind() == ErrorKind::Diverged && (state.progress.epoch > 0 || number > 0) {
                    // Resuming would only diverge again.
                    checkpoint.map(Checkpoint::remove).transpose()?;
                }
                return Err(problem);
            }
            progress = state.progress;
            tokens = dataset.total_tokens();
            network.stop_mimicking(&mut state.params, &mut state.best);
            let part = Part::new(recipe, network, state.params, state.best);
            parts.push(part.map_err(|problem| error(ErrorKind::Input, problem))?);
        }

        let main = parts.pop().expect("every recipe has a network");
        let unlabelled_tokens = unlabelled.map_or(0, |text| text.archive.tokens);
        let history = self.history(&data, tokens, unlabelled_tokens, progress);
        let mut trained = Trained { grouper, ..Trained::new(main, parts.pop(), history) };
        let scored = dev::Dev::tag(trained.engine(), dev, &workers);
        let kept = self.init.filter(|_| freeze.is_some());
        if let Some(init) = kept {
            trained.calibration = init.trained.calibration.clone();
        } else if !data.dev.is_empty() {
            trained.calibration = scored.calibration(&trained.main.network.labels);
        }
        let mut figures = scored.figures(&trained.calibration, &pipeline::Options::of(&trained));
        if let Some(config) = pooling {
            figures = documents::pool(
                &mut trained,
                &data,
                (config, self.init(), freeze.as_ref()),
                figures,
                &workers,
                report,
            );
        }
        if kept.is_none() && !data.dev.is_empty() {
            trained.calibration.fit_rows(&dev::row_outcomes(&trained, &data.dev, &workers));
        }
        trained.history.dev_f1 = figures.spans;
        let mut model = Model::new(trained);
        // A model's labels lack the very names that redaction would miss.
        if self.dev.is_some() || !self.is_self_labelled {
            model.trained_mut().masking = pipeline::measure_masking(&model, &data.dev, self.threads)?;
        }
        model.trained_mut().main.network.transformer.iter_mut().for_each(|transformer| transformer.forget());
        Ok((model, checkpoint))
    }

    fn open(&self, checkpoint: &Checkpoint, report: &mut dyn FnMut(Event)) -> Result<Option<Saved>> {
        let path = checkpoint.path.display();
        if !self.resume {
            if checkpoint.path.exists() {
                report(Event::Warning(format!(
                    "starting again, which replaces {path} after one epoch; --resume would go on from it"
                )));
            }
            return Ok(None);
        }
        let saved = checkpoint.load()?;
        report(Event::Notice(match &saved {
            Some(saved) => format!("Resuming after epoch {}.", saved.epoch()),
            None => format!("There is no {path}: starting from the beginning."),
        }));
        Ok(saved)
    }

    fn history(&self, data: &Data, tokens: usize, unlabelled_tokens: u64, progress: Progress) -> History {
        let mut labels = BTreeMap::new();
        if let Some(init) = self.init() {
            labels.extend(init.model.info().labels.keys().filter_map(|label| Some((init.rename(label)?, 0))));
        }
        data.train
            .iter()
            .flat_map(entities)
            .for_each(|entity| *labels.entry(entity.label.clone()).or_default() += 1);
        History {
            version: env!("CARGO_PKG_VERSION").into(),
            seed: self.seed,
            documents: data.train.len(),
            tokens,
            labels,
            unlabelled_tokens,
            dev_documents: data.dev.len(),
            epochs: progress.epoch,
            best_epoch: progress.best_epoch,
            dev_f1: 0.0,
            inherited_min_documents: self.init.map(|model| model.info().min_documents),
        }
    }
}
