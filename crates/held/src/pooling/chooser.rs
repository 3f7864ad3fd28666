//! One root's logistic regression over the words of context. Its classes are "none" and then the root's own.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use held_nn::arrays::{Array, Arrays, Dtype, find};

use super::context::Reading;
use super::minimise::{minimise, surprise};
use crate::keys::KeyIndex;
use crate::sources::Sources;

/// The pull of each weight towards 0.
const PULL: f32 = 2.0;
/// A feature whose weights are all smaller is not stored.
const NEGLIGIBLE: f32 = 0.005;

#[derive(Clone)]
pub(crate) struct Chooser {
    keys: KeyIndex,
    /// `[keys, classes]`, with the logit of "none" taken off.
    weights: Vec<f32>,
    classes: usize,
}

/// What a chooser makes of a group.
pub(super) struct Choice {
    /// For each of the root's classes, its logit over that of "none".
    pub logits: Vec<f32>,
    /// `[mentions, classes]`: what each mention's context adds to a class's lead over the mean of all.
    pub supports: Vec<f32>,
}

/// A group to learn from.
pub(super) struct Example {
    features: Vec<(u64, f32)>,
    /// A hash of its document.
    source: u64,
    /// These classes are right, where 0 is "none".
    pub right: Range<usize>,
}

impl Example {
    pub fn new(reading: &Reading, group: usize, source: u64, right: Range<usize>) -> Self {
        let scale = reading.scale(group);
        let mut features = Vec::new();
        reading.of_group(group, |key, value| features.push((key, value)));
        for &member in &reading.groups[group].members {
            reading.of_mention(member, |key, value| features.push((key, scale * value)));
        }
        features.sort_by_key(|&(key, _)| key);
        let summed = features
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|(_, value)| value).sum()));
        Self { features: summed.collect(), source, right }
    }
}

impl Chooser {
    pub(super) fn empty(classes: usize) -> Self {
        Self { keys: KeyIndex::new(Vec::new()).expect("no keys are in order"), weights: Vec::new(), classes }
    }

    fn add(&self, logits: &mut [f32], key: u64, value: f32) {
        if let Some(row) = self.keys.row(key) {
            let weights = &self.weights[row as usize * self.classes..];
            logits.iter_mut().zip(weights).for_each(|(logit, weight)| *logit += value * weight);
        }
    }

    pub(super) fn choose(&self, reading: &Reading, group: usize) -> Choice {
        let members = &reading.groups[group].members;
        let mut logits = vec![0.0; self.classes];
        let mut of_mentions = vec![0.0; members.len() * self.classes];
        reading.of_group(group, |key, value| self.add(&mut logits, key, value));
        for (&member, own) in members.iter().zip(of_mentions.chunks_mut(self.classes)) {
            reading.of_mention(member, |key, value| self.add(own, key, value));
            logits.iter_mut().zip(own).for_each(|(logit, own)| *logit += reading.scale(group) * *own);
        }
        for own in of_mentions.chunks_mut(self.classes) {
            let mean = own.iter().sum::<f32>() / (self.classes + 1) as f32;
            own.iter_mut().for_each(|logit| *logit -= mean);
        }
        Choice { logits, supports: of_mentions }
    }

    /// It keeps only features that `min_documents` have, and those of an `earlier` chooser, towards which it is pulled.
    pub(super) fn learn(
        mut examples: Vec<Example>,
        classes: usize,
        min_documents: usize,
        earlier: Option<&Self>,
    ) -> Self {
        let mut sources: HashMap<u64, Sources> = HashMap::new();
        for Example { features, source, .. } in &examples {
            features.iter().for_each(|(key, _)| sources.entry(*key).or_default().add(*source, min_documents));
        }
        let shared =
            sources.into_iter().filter(|(_, sources)| sources.reach(min_documents)).map(|(key, _)| key);
        let mut keys =
            Vec::from_iter(shared.chain(earlier.iter().flat_map(|earlier| earlier.keys.keys()).copied()));
        keys.sort_unstable();
        keys.dedup();
        let keys = KeyIndex::new(keys).expect("they were just sorted");
        for example in &mut examples {
            example.features.retain_mut(|(key, _)| keys.row(*key).map(|row| *key = row.into()).is_some());
        }

        // While it learns, "none" has weights too, so that no class is favoured by the pull.
        let width = classes + 1;
        let mut prior = vec![0.0; keys.keys().len() * width];
        for (&key, row) in keys.keys().iter().zip(prior.chunks_mut(width)) {
            earlier.inspect(|earlier| earlier.add(&mut row[1..], key, 1.0));
        }
        let loss = |weights: &[f32], gradient: &mut [f32]| {
            let mut logits = vec![0.0; width];
            let mut total = 0.0;
            for Example { features, right, .. } in &examples {
                logits.fill(0.0);
                for &(row, value) in features {
                    logits
                        .iter_mut()
                        .zip(&weights[row as usize * width..])
                        .for_each(|(logit, weight)| *logit += value * weight);
                }
                total += surprise(&mut logits, right);
                for &(row, value) in features {
                    gradient[row as usize * width..]
                        .iter_mut()
                        .zip(&logits)
                        .for_each(|(sum, slope)| *sum += value * slope);
                }
            }
            total
        };
        let weights = minimise(&prior, PULL, loss);
        let rows =
            weights.chunks(width).map(|row| Vec::from_iter(row[1..].iter().map(|weight| weight - row[0])));
        let kept: BTreeMap<u64, Vec<f32>> = keys
            .keys()
            .iter()
            .copied()
            .zip(rows)
            .filter(|(_, row)| row.iter().any(|weight| weight.abs() > NEGLIGIBLE))
            .collect();
        let keys = KeyIndex::new(kept.keys().copied().collect()).expect("a map's keys are sorted");
        Self { keys, weights: kept.into_values().flatten().collect(), classes }
    }

    /// Its arrays in a model file, for root number `root`.
    pub fn store(&self, root: usize) -> [(String, Array<'_>); 2] {
        let [keys, weights] = array_names(root);
        let shape = [self.keys.keys().len(), self.classes];
        [(keys, Array::from_u64(self.keys.keys())), (weights, Array::view_f32(&shape, &self.weights))]
    }

    /// Takes those out of `arrays`.
    pub fn load(arrays: &mut Arrays, root: usize, classes: usize) -> Result<Self, String> {
        let names = array_names(root);
        let keys = KeyIndex::new(find(arrays, &names[0], Dtype::U64, None)?.u64s().collect());
        let keys = keys.ok_or_else(|| format!("{} is not sorted", names[0]))?;
        let weights =
            find(arrays, &names[1], Dtype::F32, Some(&[keys.keys().len(), classes]))?.f32s().collect();
        arrays.retain(|name, _| !names.contains(name));
        Ok(Self { keys, weights, classes })
    }
}

fn array_names(root: usize) -> [String; 2] {
    ["keys", "weights"].map(|part| format!("pooling.{root}.{part}"))
}
