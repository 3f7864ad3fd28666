//! Redaction with a model, and what that achieves on labelled documents.

use std::borrow::Cow;
use std::collections::BTreeMap;

use held_core::document::entities;
use held_core::error::{error, quoted};
use held_core::{Document, Entity, ErrorKind, LabelTree, Result};
use held_redact::{Kind, Needs, Redaction, Selection, Style, Tally};
use held_rules::{Rules, SECRETS};

use super::suspects::{MaskedLabels, Suspects};
use super::{Analysis, Search, Tagger, texts};
use crate::masking::{Masking, Point, THRESHOLDS};
use crate::model::{Model, Trained};

/// The threshold of a network that takes one best path, and has no chances of words to add to it.
const OF_BEST_PATH: f32 = 0.1;
/// Redaction is measured on this much of the dev text, which keeps that a small part of training.
const MEASURED_BYTES: usize = 1 << 20;

/// A name that is missed costs more than a word that is masked, so this is never above the model's own threshold.
pub(super) fn default_threshold(model: &Trained) -> f32 {
    let usual = if model.main.network.takes_best_path() && model.main.network.threshold().is_none() {
        OF_BEST_PATH
    } else {
        THRESHOLDS[0]
    };
    let measured = model.masking.default_point().map_or(usual, |point| point.threshold);
    model.main.network.threshold().map_or(measured, |own| own.min(measured)).max(f32::MIN_POSITIVE)
}

/// Masks more than a [`Tagger`] reports, and the addresses and numbers of the builtin rules.
pub(crate) struct Redactor {
    labels: MaskedLabels,
    tree: LabelTree,
    builtin: Model,
    pub threshold: f32,
}

impl Redactor {
    pub fn new(model: &Model, labels: MaskedLabels) -> Result<Self> {
        let builtin = Model::of_rules(Rules::builtin());
        let mut known = model.known_labels();
        known.extend(Self::secret_labels(&builtin));
        if let Some(unknown) = labels.only.iter().find(|label| !known.contains(label.as_str())) {
            let known = Vec::from_iter(
                model
                    .known_labels()
                    .into_iter()
                    .chain(SECRETS.map(String::from))
                    .collect::<std::collections::BTreeSet<_>>(),
            );
            let problem =
                format!("the model has no label {}; choose from: {}", quoted(unknown), known.join(", "));
            return Err(error(ErrorKind::Input, problem));
        }
        Ok(Self { labels, tree: model.joined_tree(), builtin, threshold: default_threshold(&model.trained) })
    }

    fn secret_labels(builtin: &Model) -> impl Iterator<Item = String> {
        builtin
            .known_labels()
            .into_iter()
            .filter(|label| SECRETS.contains(&&*builtin.labels().path(label)[0]))
    }

    /// The labels that it masks whatever the model knows.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        Self::secret_labels(&self.builtin)
    }

    /// Each record, with the suspects of each of its texts.
    fn suspect(
        &self,
        tagger: &mut Tagger,
        documents: &mut [Document],
        (selection, style): (&Selection, Style),
    ) -> Result<Vec<(Redaction, Vec<Suspects>)>> {
        texts(documents)?;
        let redactions =
            Vec::from_iter(documents.iter_mut().map(|document| Redaction::begin(document, selection)));
        let fields: Vec<Vec<Cow<str>>> =
            redactions.iter().map(|redaction| redaction.texts().collect()).collect();
        let counts = Vec::from_iter(fields.iter().map(Vec::len));
        let never = tagger.never.clone();
        let take = |analysis: Analysis| {
            let mut suspects = Suspects::of(&analysis, &self.labels, &self.tree, &never);
            let mut secrets = self.builtin.trained.matches(analysis.text, true);
            // One real date beside the shifted ones would give the shift away.
            let is_date = |one: &Entity| Kind::of(&one.path, &one.text) == Kind::Date;
            let shifts_dates = style == Style::Surrogate && suspects.sure.iter().any(is_date);
            secrets.retain(|one| !never.iter().any(|rules| rules.forbids(&one.text)));
            suspects.sure.extend(secrets.extract_if(.., |one| shifts_dates && is_date(one)));
            secrets.retain(|one| SECRETS.contains(&&*one.path[0]));
            suspects.sure.extend(secrets.iter().filter_map(|one| self.labels.of_other(one, &self.tree)));
            suspects
        };
        let texts = Vec::from_iter(fields.iter().flatten().map(|text| &**text));
        let mut all = tagger.run(&texts, Search::Cautious(self.threshold), None, take)?.into_iter();
        Ok(redactions
            .into_iter()
            .zip(counts)
            .map(|(redaction, count)| (redaction, all.by_ref().take(count).collect()))
            .collect())
    }

    /// What would be hidden in `text`, beside these `marks`, at each multiple of the threshold.
    pub fn propose<const N: usize>(
        &self,
        tagger: &mut Tagger,
        text: &str,
        marks: &[Entity],
        multiples: [f32; N],
    ) -> Result<[Vec<Entity>; N]> {
        let mut records =
            self.suspect(tagger, &mut [Document::new(text)], (&Selection::default(), Style::Black))?;
        let (mut redaction, mut suspects) = records.remove(0);
        let found = &mut suspects[0].sure;
        // A person's word on a span counts for more than the model's, whose groups have other numbers.
        found.retain(|one| !marks.iter().any(|mark| (mark.start, mark.end) == (one.start, one.end)));
        found.iter_mut().for_each(|one| _ = one.group.take_if(|_| !marks.is_empty()));
        found.extend_from_slice(marks);
        Ok(multiples.map(|multiple| {
            redaction.hide(
                &[suspects[0].masks(multiple * self.threshold)],
                &tagger.model.grouper,
                Style::Black,
            );
            redaction.masked().to_vec()
        }))
    }

    /// Rewrites each document's text and id. It removes the entities, and every key that is not in the `selection`.
    pub fn redact(
        &self,
        tagger: &mut Tagger,
        documents: &mut [Document],
        selection: &Selection,
        style: Style,
    ) -> Result<Vec<Redaction>> {
        let mut records = self.suspect(tagger, documents, (selection, style))?;
        let grouper = &tagger.model.grouper;
        tagger.session.workers.for_each(
            records.iter_mut().zip(documents),
            |((redaction, suspects), document)| {
                redaction.hide(
                    &Vec::from_iter(suspects.drain(..).map(|one| one.masks(self.threshold))),
                    grouper,
                    style,
                );
                redaction.finish(document);
            },
        );
        Ok(records.into_iter().map(|(redaction, _)| redaction).collect())
    }
}

/// Redacts the `dev` documents at each threshold. A network that knows no chances of words would have to run for each.
pub(crate) fn measure_masking(model: &Model, dev: &[Document], threads: usize) -> Result<Masking> {
    if dev.is_empty() || model.trained.main.network.threshold().is_none() {
        return Ok(Masking::default());
    }
    let step = dev.iter().map(|document| document.text.len()).sum::<usize>().div_ceil(MEASURED_BYTES).max(1);
    let dev = Vec::from_iter(dev.iter().step_by(step));
    let mut counts = BTreeMap::new();
    dev.iter()
        .flat_map(|document| entities(document))
        .for_each(|entity| *counts.entry(entity.path[0].clone()).or_default() += 1);
    let mut tagger = model.tagger(threads)?;
    let mut texts = Vec::from_iter(dev.iter().map(|document| Document::new(&document.text)));
    let records = Redactor::new(model, MaskedLabels::default())?.suspect(
        &mut tagger,
        &mut texts,
        (&Selection::default(), Style::Black),
    )?;
    let needs = Vec::from_iter(dev.into_iter().map(Needs::of));
    let roots = BTreeMap::from_iter(counts.keys().map(|root| (root.clone(), Tally::default())));
    let mut points =
        THRESHOLDS.map(|threshold| Point { threshold, all: Tally::default(), roots: roots.clone() });
    tagger.session.workers.for_each(points.iter_mut(), |Point { threshold, all, roots }| {
        for ((redaction, suspects), needs) in records.iter().zip(&needs) {
            let mut redaction = redaction.clone();
            redaction.hide(&[suspects[0].masks(*threshold)], &model.trained.grouper, Style::Black);
            needs.count(&redaction, all, roots);
        }
    });
    Ok(Masking { entities: counts, points: points.into() })
}
