//! Weighs the sparse model against the network. Both have seen the training data, so only dev data can say how.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::chooser::Choice;
use super::context::{Reading, looks_like_name};
use super::minimise::{log_softmax, log_sum, minimise, surprise};
use super::{Member, Verdict, likeliest};

/// The pull of each weight towards its default, worth a few examples.
const PULL: f32 = 10.0;

/// The evidence on one group, each piece in log-odds or a logarithm.
pub(super) struct Opinion {
    /// That it is anything: the sparse model's, the network's, and 1.
    entity: [f32; 3],
    /// For each role: the sparse model's, and that of the network's mentions together.
    roles: Vec<[f32; 2]>,
    members: Vec<Voice>,
}

struct Voice {
    candidate: usize,
    /// That it is a mention: the network's, how far that lies below the group's best, whether it is spelled like that, whether
    /// it is longer, whether it is a longer name, and 1. The best itself has none.
    evidence: Option<[f32; 6]>,
    /// For each role, how much its context speaks for that, to the sparse model and to the network.
    supports: Vec<[f32; 2]>,
}

/// The weights for each part of an [`Opinion`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Blend {
    entity: [f32; 3],
    role: [f32; 2],
    member: [f32; 6],
}

fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-4, 1.0 - 1e-4);
    (probability / (1.0 - probability)).ln()
}

fn weigh<const N: usize>(weights: &[f32], evidence: &[f32; N]) -> f32 {
    weights.iter().zip(evidence).map(|(weight, value)| weight * value).sum()
}

fn logistic(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

impl Opinion {
    pub fn new(reading: &Reading, group: usize, Choice { mut logits, supports }: Choice) -> Self {
        let members = &reading.groups[group].members;
        let candidates = reading.candidates;
        let best = reading.groups[group].best;
        let top = logit(candidates[best].probability);
        let entity = [log_sum(logits.iter().copied()), top, 1.0];
        log_softmax(&mut logits);
        let total: f32 = members.iter().map(|&member| candidates[member].probability).sum();
        let vote = |role: usize| {
            let votes =
                members.iter().map(|&member| candidates[member].probability * candidates[member].roles[role]);
            (votes.sum::<f32>() / total + 1e-3).ln()
        };
        let roles = Vec::from_iter(logits.iter().enumerate().map(|(role, &sparse)| [sparse, vote(role)]));
        let voice = |(&candidate, supports): (&usize, &[f32])| {
            let own = logit(candidates[candidate].probability);
            let written = reading.written(candidate);
            let is_longer = candidates[candidate].tokens.len() > candidates[best].tokens.len();
            let is_fuller = is_longer && looks_like_name(written);
            let evidence = [
                own,
                own - top,
                (written == reading.written(best)).into(),
                is_longer.into(),
                is_fuller.into(),
                1.0,
            ];
            let of_network = candidates[candidate]
                .roles
                .iter()
                .map(|role| logit(candidates[candidate].probability * role));
            let supports =
                supports.iter().zip(of_network).map(|(&sparse, network)| [sparse, network]).collect();
            Voice { candidate, evidence: (candidate != best).then_some(evidence), supports }
        };
        Self {
            entity,
            roles,
            members: members.iter().zip(supports.chunks(logits.len())).map(voice).collect(),
        }
    }
}

/// What dev data says of a group.
pub(super) struct Outcome {
    pub opinion: Opinion,
    /// These of its root's classes are right. If it is nothing, there are none.
    pub roles: Range<usize>,
    /// For each of its candidates, whether that is marked.
    pub are_marked: Vec<bool>,
}

/// A conditional logit model. Each example has evidence for each class, and some classes that are right.
fn fit<const N: usize>(prior: [f32; N], examples: &[(Vec<[f32; N]>, Range<usize>)]) -> [f32; N] {
    let loss = |weights: &[f32], gradient: &mut [f32]| {
        let mut total = 0.0;
        for (classes, right) in examples {
            let mut logits = Vec::from_iter(classes.iter().map(|evidence| weigh(weights, evidence)));
            total += surprise(&mut logits, right);
            for (slope, evidence) in logits.iter().zip(classes) {
                gradient.iter_mut().zip(evidence).for_each(|(sum, value)| *sum += slope * value);
            }
        }
        total
    };
    minimise(&prior, PULL, loss).try_into().expect("it keeps the number of weights")
}

fn yes_or_no<const N: usize>(evidence: [f32; N], is_yes: bool) -> (Vec<[f32; N]>, Range<usize>) {
    (vec![[0.0; N], evidence], usize::from(is_yes)..usize::from(is_yes) + 1)
}

impl Blend {
    pub const USUAL: Self =
        Self { entity: [0.6, 0.3, 0.0], role: [1.0, 0.3], member: [0.1, 0.4, 1.0, -1.0, 2.0, 2.0] };
    /// A chooser that has never seen a mistake would take anything for a name, so the network says what is one.
    pub const WITHOUT_MISTAKES: Self =
        Self { entity: [0.0, 1.0, 0.0], member: [1.0, 0.0, 2.0, 0.0, 0.0, 1.0], ..Self::USUAL };
    pub const VOTE: Self = Self { entity: [0.0, 1.0, 0.0], role: [0.0, 1.0], ..Self::USUAL };

    /// The weights that suit the `outcomes`, and stay near these.
    pub fn adapted(&self, outcomes: &[Outcome]) -> Self {
        let real = || outcomes.iter().filter(|outcome| !outcome.roles.is_empty());
        let entities =
            outcomes.iter().map(|outcome| yes_or_no(outcome.opinion.entity, !outcome.roles.is_empty()));
        let roles = real().map(|outcome| (outcome.opinion.roles.clone(), outcome.roles.clone()));
        let voices = real().flat_map(|outcome| outcome.opinion.members.iter().zip(&outcome.are_marked));
        let members = voices.filter_map(|(voice, &is_marked)| Some(yes_or_no(voice.evidence?, is_marked)));
        Self {
            entity: fit(self.entity, &Vec::from_iter(entities)),
            role: fit(self.role, &Vec::from_iter(roles)),
            member: fit(self.member, &Vec::from_iter(members)),
        }
    }

    pub fn verdict(&self, Opinion { entity, roles, members }: Opinion) -> Verdict {
        let mut roles = Vec::from_iter(roles.iter().map(|evidence| weigh(&self.role, evidence)));
        log_softmax(&mut roles);
        roles.iter_mut().for_each(|role| *role = role.exp());
        let role = likeliest(&roles);
        let member = |Voice { candidate, evidence, supports }| {
            let probability = evidence.map_or(1.0, |evidence| logistic(weigh(&self.member, &evidence)));
            Member { candidate, probability, support: weigh(&self.role, &supports[role]) }
        };
        Verdict {
            members: members.into_iter().map(member).collect(),
            probability: logistic(weigh(&self.entity, &entity)),
            roles,
        }
    }
}
