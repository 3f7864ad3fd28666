//! Redaction: which mentions are masked, and under which label.

use std::borrow::Cow;

use held_core::error::{error, quoted};
use held_core::redact::{Redaction, Selection};
use held_core::relabel::LabelMap;
use held_core::{Document, Entity, ErrorKind, LabelTree, Result};

use super::analysis::{Mention, Source, Standing};
use super::find::cautious_threshold;
use super::label::choices;
use super::{Analysis, Search, Tagger, texts};
use crate::labels::Class;
use crate::model::Model;

/// A mention is masked if it is at least this likely to lie under a chosen label.
const POSSIBLE: f32 = 0.1;
/// Where only its group speaks for a span, it needs this many times the threshold. Less would mask four
/// harmless words for each that needs it.
const POOLED: f32 = 2.5;
/// A placeholder names a role only if it is at least this likely, and else the role's parent.
const SURE: f32 = 0.7;

/// Replaces entities by placeholders such as `[VICTIM_1]`.
///
/// Within a document, one name has one placeholder, and its other mentions are replaced too. It masks more than a
/// [`Tagger`] reports.
pub(crate) struct Redactor {
    tagger: Tagger,
    labels: MaskedLabels,
    tree: LabelTree,
    threshold: f32,
    selection: Selection,
}

/// Which labels of the model are masked, and what placeholders call them.
pub(crate) struct MaskedLabels {
    /// Only what may have one of these labels, or one below it, is masked. If there are none, all is.
    pub only: Vec<String>,
    /// A label that it drops is not masked.
    pub map: LabelMap,
}

impl Redactor {
    pub fn new(model: &Model, labels: MaskedLabels, selection: Selection, threads: usize) -> Result<Self> {
        let known = model.known_labels();
        if let Some(unknown) = labels.only.iter().find(|label| !known.contains(label.as_str())) {
            let known = Vec::from_iter(known).join(", ");
            let problem = format!("the model has no label {}; choose from: {known}", quoted(unknown));
            return Err(error(ErrorKind::Input, problem));
        }
        Ok(Self {
            tagger: model.tagger(threads)?,
            labels,
            tree: model.joined_tree(),
            threshold: cautious_threshold(&model.trained),
            selection,
        })
    }

    /// Rewrites each document's text and id. It removes the entities, and every key that was not asked for.
    pub fn redact(&mut self, documents: &mut [Document]) -> Result<Vec<Redaction>> {
        texts(documents)?;
        let Self { tagger, labels, tree, threshold, selection } = self;
        let mut redactions =
            Vec::from_iter(documents.iter_mut().map(|document| Redaction::begin(document, selection)));
        let fields: Vec<Vec<Cow<str>>> =
            redactions.iter().map(|redaction| redaction.texts().collect()).collect();
        let texts = Vec::from_iter(fields.iter().flatten().map(|text| &**text));
        let take = |analysis: Analysis| labels.masks(&analysis, tree, *threshold);
        let mut masks = tagger.run(&texts, Search::Cautious, None, take)?.into_iter();
        let masks: Vec<Vec<Vec<Entity>>> =
            fields.iter().map(|own| masks.by_ref().take(own.len()).collect()).collect();
        let records = documents.iter_mut().zip(masks).zip(&mut redactions);
        tagger
            .session
            .workers
            .for_each(records, |((document, masks), redaction)| redaction.finish(document, &masks));
        Ok(redactions)
    }
}

/// All that one of the further models would mask.
pub(super) fn suspects(analysis: &Analysis, threshold: f32) -> Vec<Entity> {
    MaskedLabels { only: Vec::new(), map: LabelMap::default() }.masks(
        analysis,
        &LabelTree::default(),
        threshold,
    )
}

impl MaskedLabels {
    /// They may overlap. What several models found is masked as their union.
    fn masks(&self, analysis: &Analysis, tree: &LabelTree, threshold: f32) -> Vec<Entity> {
        // A span that pooling has set aside is masked all the same, if either the network or its group makes it possible.
        let is_possible = |mention: &&Mention| {
            let is_set_aside = mention.standing == Standing::Withdrawn && mention.source == Source::Own;
            !is_set_aside || mention.confidence > threshold || mention.chance() >= POOLED * threshold
        };
        let own = analysis
            .mentions
            .iter()
            .filter(is_possible)
            .filter_map(|mention| self.mask(analysis.text, mention));
        // Another model's entity with an open role may have any, unless a mention stands for it and has been given one.
        let may_be_chosen = |entity: &&Entity| {
            let is_below = |label: &String| entity.partial && tree.path(label).contains(&entity.label);
            self.only.is_empty()
                || self.only.iter().any(|label| entity.path.contains(label) || is_below(label))
        };
        let named = |entity: &Entity| {
            Some(Entity { label: self.map.name(&entity.label)?.to_owned(), ..entity.clone() })
        };
        own.chain(analysis.unjudged.iter().filter(may_be_chosen).filter_map(named)).collect()
    }

    fn has(&self, class: &Class) -> bool {
        let is_chosen = self.only.is_empty() || class.path.iter().any(|label| self.only.contains(label));
        is_chosen && self.map.name(class.label()).is_some()
    }

    fn mask(&self, text: &str, mention: &Mention) -> Option<Entity> {
        let Mention { classes, roles, .. } = mention;
        let masked = classes.iter().zip(roles).filter(|(class, _)| self.has(class));
        let root = &classes[0].path[0];
        let has_root = (self.only.is_empty() || self.only.contains(root)) && self.map.name(root).is_some();
        let without_role = if has_root { 1.0 - roles.iter().sum::<f32>() } else { 0.0 };
        if without_role + masked.map(|(_, probability)| probability).sum::<f32>() < POSSIBLE {
            return None;
        }
        let sure = choices(mention, 1.0).find(|choice| choice.score >= SURE).map(|choice| choice.path);
        // A sure role that was not chosen is masked for the chance of another, and must not be named.
        let path = sure
            .filter(|path| classes.iter().any(|class| self.has(class) && class.path.starts_with(path)))
            .unwrap_or(&classes[0].path[..1]);
        let label = &path[path.len() - 1];
        let mut entity = Entity::new(mention.start, mention.end, self.map.name(label).unwrap_or(label));
        entity.text = mention.bytes.of(text).to_owned();
        entity.path = path.to_vec();
        entity.partial =
            classes.iter().any(|class| class.path.len() > path.len() && class.path.starts_with(path));
        entity.score = Some(mention.probability * roles.iter().copied().fold(0.0, f32::max));
        Some(entity)
    }
}

#[cfg(test)]
mod tests {
    use held_core::tokenise::tokenise;

    use super::*;
    use crate::pipeline::analysis::UNGROUPED;

    #[test]
    fn a_span_that_was_set_aside_is_masked_only_if_the_network_or_its_group_speaks_for_it() {
        let classes = [Class { path: vec!["PERSON".into()], partial: false }];
        for (confidence, probability, group, is_masked) in [
            (0.2, 0.01, 0, true),
            (0.01, 0.3, 0, true),
            (0.2, 0.01, UNGROUPED, true),
            (0.01, 0.3, UNGROUPED, false),
            (0.01, 0.2, 0, false),
        ] {
            let tokens = tokenise("Ada");
            let mention = Mention {
                start: 0,
                end: 3,
                bytes: tokens[0].bytes,
                tokens: 0..1,
                root: 0,
                confidence,
                probability,
                classes: &classes,
                roles: vec![1.0],
                source: Source::Own,
                standing: Standing::Withdrawn,
                group,
                support: 0.0,
            };
            let (states, entities, unjudged) = Default::default();
            let analysis =
                Analysis { text: "Ada", tokens, states, mentions: vec![mention], entities, unjudged };
            assert_eq!(
                suspects(&analysis, 0.1).len(),
                usize::from(is_masked),
                "{confidence} {probability} {group}"
            );
        }
    }
}
