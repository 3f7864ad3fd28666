//! A Hugging Face token-classification checkpoint as a model.

mod scheme;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use held_core::error::quoted;
use held_core::{LabelTree, Place, Result};
use held_encoder::{Checkpoint, Classifier};
use held_nn::arrays::{Array, Arrays};

use super::{History, Part, Trained, weights};
use crate::keys::KeyIndex;
use crate::labels::{Class, Labels, MOST_LABELS};
use crate::network::Extent;
use crate::network::head::LETTERS;
use crate::recipes::imported::CLASSIFIER;
use crate::recipes::{Pretrained, Recipe};
use scheme::Tag;

/// The score of a tag that the checkpoint lacks.
const NEVER: f32 = -1e9;

/// The labels, and the classifier's weights in the order of our tags.
fn arrange(classifier: &Classifier) -> Result<(Vec<&str>, Arrays<'static>), String> {
    let Classifier { tags, weights, bias } = classifier;
    let meanings = scheme::read(tags);
    let labels = Vec::from_iter(meanings.iter().filter_map(Tag::label).collect::<BTreeSet<_>>());
    if !meanings.contains(&Tag::Outside) || !(1..=MOST_LABELS).contains(&labels.len()) || labels[0].is_empty()
    {
        let first = quoted(&tags[0]);
        return Err(format!(
            "its tags, such as {first}, are not O and up to {MOST_LABELS} labels such as B-PER and I-PER"
        ));
    }
    let width = weights.columns();
    let count = 1 + LETTERS.len() * labels.len();
    let mut our_weights = vec![0.0; width * count];
    let mut our_bias = vec![NEVER; count];
    for (row, tag) in tags.iter().enumerate() {
        let column = match meanings[row] {
            Tag::Outside => 0,
            Tag::Entity { letter, label } => {
                let place = LETTERS.iter().take_while(|&&other| other != letter).count();
                1 + place * labels.len() + labels.partition_point(|&other| other < label)
            }
            Tag::Unused => continue,
        };
        if std::mem::replace(&mut our_bias[column], bias[row]) != NEVER {
            return Err(format!("it has the tag {} twice", quoted(tag)));
        }
        our_weights[column..]
            .iter_mut()
            .step_by(count)
            .zip(weights.row(row))
            .for_each(|(ours, theirs)| *ours = *theirs);
    }
    let arrays = [
        ("weights", Array::from_f32(&[width, count], &our_weights)),
        ("bias", Array::from_f32(&[1, count], &our_bias)),
    ];
    Ok((labels, arrays.into_iter().map(|(part, array)| (format!("{CLASSIFIER}.{part}"), array)).collect()))
}

pub(super) fn import(name: &Path) -> Result<Trained> {
    let checkpoint = Checkpoint::open(name, &mut |_, _, _| Ok(()))?;
    let place = Place::file(name.display());
    let classifier = checkpoint.classifier()?;
    let (names, arrays) = arrange(&classifier)
        .map_err(|problem| place.error(format!("{problem}; correct id2label in its config.json")))?;
    let layers = checkpoint.description.layers;
    let recipe = Recipe::imported(layers);
    let pretrained =
        Pretrained { encoder: Some(Arc::new(checkpoint.encoder(layers, true)?)), ..Pretrained::default() };

    let classes = names.iter().map(|&name| Class { path: vec![name.to_owned()], partial: false }).collect();
    let labels = Labels::new(LabelTree::default(), classes);
    let keys = KeyIndex::new(Vec::new()).expect("no keys are in order");
    let (network, params) = recipe.network(labels, Extent::NONE, keys, &pretrained);
    let mut stored = weights::store(&params);
    stored.extend(arrays);
    let history = History {
        version: env!("CARGO_PKG_VERSION").into(),
        labels: names.iter().map(|&name| (name.to_owned(), 0)).collect(),
        ..History::default()
    };
    let main = Part::new(recipe, network, params, stored).map_err(|problem| place.error(problem))?;
    Ok(Trained::new(main, None, history))
}
