//! Pseudo-labels (Lee 2013): in each update, the network also learns its own or a teacher's guess at unlabelled text.
//!
//! They are further shards of the same update, under the network's usual loss, so every recipe has them without code of
//! its own. An epoch's text follows from the seed and the epoch's number alone, which keeps `--resume` exact.

use held_core::Result;
use held_nn::{Gradients, Params, Rng};

use super::Unlabelled;
use crate::archive::Block;
use crate::network::{Batch, Found, Gold, Network, Span};
use crate::rng_at;
use crate::settings::training::{Labeller, PseudoLabels};
use crate::train::data::batches::{Dataset, Noise, Shard};
use crate::train::data::examples::Examples;

/// The weight β of pseudo-labels once a share `time` of the most steps allowed is done: Eq. 11 of PLsNER.
pub(crate) fn weight(PseudoLabels { weight, start, full, .. }: PseudoLabels, time: f64) -> f64 {
    match time {
        _ if time < start => 0.0,
        _ if time < full => weight * (time - start) / (full - start),
        _ => weight,
    }
}

/// The next `count` blocks of an endless series of shuffled passes, for epoch `epoch`.
fn draw(blocks: usize, count: usize, epoch: usize, seed: u64) -> Vec<usize> {
    let mut drawn = Vec::new();
    let mut at = (epoch - 1) * count;
    while drawn.len() < count {
        let mut order: Vec<usize> = (0..blocks).collect();
        rng_at([seed, (at / blocks) as u64, u64::MAX - 1]).shuffle(&mut order);
        drawn.extend(order[at % blocks..].iter().take(count - drawn.len()));
        at = (epoch - 1) * count + drawn.len();
    }
    drawn
}

/// Where an epoch's pseudo-labels come from.
enum Source {
    CurrentWeights,
    /// These are the weights at the epoch's start.
    AveragedWeights(Params),
    /// They are in the dataset.
    Teacher {
        outer_only: bool,
    },
}

/// One epoch's unlabelled text.
pub(crate) struct PseudoEpoch {
    dataset: Dataset,
    batches: Vec<Vec<Shard>>,
    source: Source,
    noise: Noise,
    /// It has this many tokens for each labelled one.
    pub ratio: f64,
}

impl PseudoEpoch {
    pub fn new(
        network: &Network,
        labelled: &Dataset,
        Unlabelled { archive, taught }: &Unlabelled,
        config: PseudoLabels,
        average: &Params,
        epoch: usize,
        seed: u64,
    ) -> Result<Self> {
        let taught = taught.as_ref();
        let ratio = taught.map_or(config.ratio, |_| config.teacher_ratio);
        let share = ratio * labelled.total_tokens() as f64 / archive.tokens as f64;
        let count = (share.min(1.0) * archive.blocks() as f64).ceil() as usize;
        let numbers = draw(archive.blocks(), count, epoch, seed);
        let blocks: Vec<Block> = numbers.iter().map(|&block| archive.read(block)).collect::<Result<_>>()?;
        let passages = || {
            blocks
                .iter()
                .zip(&numbers)
                .flat_map(|(block, &number)| block.passages().zip(archive.first_passages[number]..))
        };
        let gold = |at: usize| taught.map_or(Vec::new(), |taught| taught.gold[at].clone());
        let mut text = Examples::of_text(passages().map(|(words, at)| (words, gold(at))));
        if let Some(states) = taught.and_then(|taught| taught.states.as_ref()) {
            for (example, (_, at)) in text.examples.iter_mut().zip(passages()) {
                example.teacher_states = Some(states.read(at)?);
            }
        }
        let dataset = labelled.for_text(network, text, ratio);
        let batches = dataset.batches(&mut rng_at([seed, epoch as u64, u64::MAX - 2]));
        let source = match (taught, config.labeller) {
            (Some(taught), _) => Source::Teacher { outer_only: taught.outer_only },
            (None, Labeller::Current) => Source::CurrentWeights,
            (None, Labeller::Average) => {
                let mut weights = average.duplicate();
                weights.pack(false);
                Source::AveragedWeights(weights)
            }
        };
        Ok(Self { dataset, batches, source, noise: Noise::Student(config.noise), ratio })
    }

    /// The shards for step `step` of `steps`. If there are too few batches, they are spread evenly.
    pub fn batch(&self, step: usize, steps: usize) -> &[Shard] {
        let [this, next] = [step, step + 1].map(|step| step * self.batches.len() / steps);
        if this < next { &self.batches[this] } else { &[] }
    }

    /// Labels a shard as it is, and learns those labels from a noisy copy.
    pub fn learn(
        &self,
        network: &Network,
        params: &Params,
        shard: &Shard,
        rng: &mut Rng,
        gradients: &mut Gradients,
    ) {
        let labeller = match &self.source {
            Source::CurrentWeights => params,
            Source::AveragedWeights(weights) => weights,
            &Source::Teacher { outer_only } => {
                let batch = Batch { outer_only, ..self.dataset.assemble(network, shard, self.noise, rng) };
                network.loss(params, batch, rng, gradients);
                return;
            }
        };
        let clean = self.dataset.assemble(network, shard, Noise::None, rng);
        let found = network.find_outermost(labeller, &clean);
        let label = |found: &Found| Gold {
            span: Span { parent: None, ..found.span.clone() },
            roles: likeliest_role(found),
        };
        let noisy = self.dataset.assemble(network, shard, self.noise, rng);
        let batch = Batch { gold: found.iter().map(label).collect(), outer_only: true, ..noisy };
        network.loss(params, batch, rng, gradients);
    }
}

fn likeliest_role(found: &Found) -> std::ops::Range<usize> {
    let scores = &found.role_scores;
    let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0);
    best..best + 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipes::Recipe;

    #[test]
    fn the_ramp_of_plsner_is_that_of_the_paper_over_a_thousand_steps() {
        let at = |step: f64| weight(Recipe::named("plsner").unwrap().training().pseudo, step / 1000.0);
        assert_eq!([0.0, 99.0, 100.0, 500.0, 900.0].map(at), [0.0, 0.0, 0.0, 2.0, 2.0]);
        assert!((at(300.0) - 1.0).abs() < 1e-9);
    }

    #[test]
    fn every_block_is_drawn_once_before_any_is_drawn_again() {
        let series: Vec<usize> = (1..=10).flat_map(|epoch| draw(20, 6, epoch, 0)).collect();
        for pass in series.chunks(20) {
            assert!(!pass.is_sorted() && std::collections::BTreeSet::from_iter(pass).len() == 20);
        }
    }
}
