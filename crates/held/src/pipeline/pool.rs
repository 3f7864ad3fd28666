//! Gives each mention the role of its group, if the model pools roles. `crate::pooling` has the method.

use std::collections::HashMap;

use super::analysis::{Analysis, Mention, Options, Source, Standing};
use crate::pooling::{Candidate, Member, Policy, Verdict, likeliest};

/// Another model's span counts as if the network had given it at least this.
const LEAST_ADDED: f32 = 0.05;

/// The mentions that take part, and the number of each.
pub(crate) fn candidates<'a>(analysis: &'a Analysis) -> (Vec<Candidate<'a>>, Vec<usize>) {
    let mut groups = HashMap::new();
    let candidate = |(at, mention): (usize, &'a Mention)| {
        let next = groups.len();
        let least = if matches!(mention.source, Source::Added(_)) { LEAST_ADDED } else { 0.0 };
        let candidate = Candidate {
            tokens: mention.tokens.clone(),
            root: mention.root,
            group: *groups.entry(mention.group).or_insert(next),
            probability: mention.confidence.max(least),
            roles: &mention.roles,
        };
        (candidate, at)
    };
    analysis
        .mentions
        .iter()
        .enumerate()
        .filter(|(_, mention)| mention.standing != Standing::Withdrawn)
        .map(candidate)
        .unzip()
}

pub(super) fn pool(analysis: &mut Analysis, options: &Options) {
    let Some(pooling) = options.pooling.filter(|_| !analysis.mentions.is_empty()) else { return };
    let (candidates, numbers) = candidates(analysis);
    let verdicts = pooling.judge(options.labels, analysis.text, &analysis.tokens, &candidates);
    for verdict in &verdicts {
        for member in &verdict.members {
            let mention = &mut analysis.mentions[numbers[member.candidate]];
            let is_open = mention.entity().is_none_or(|entity| {
                let entity = &analysis.entities[entity];
                entity.partial && entity.path.len() == 1
            });
            apply(mention, is_open, verdict, member, &pooling.policy, options);
        }
    }
}

/// A mention `is_open` unless it came with a role, or a branch of roles.
fn apply(
    mention: &mut Mention,
    is_open: bool,
    verdict: &Verdict,
    member: &Member,
    policy: &Policy,
    options: &Options,
) {
    let role = likeliest(&verdict.roles);
    let is_steady = policy.is_steady[options.labels.roots[mention.root].start + role];
    if is_steady {
        // A role that its own label rules out stays so.
        let is_free = mention.entity().is_none() || is_open;
        let allowed = |own: f32| f32::from(is_free || own > 0.0);
        mention
            .roles
            .iter_mut()
            .zip(&verdict.roles)
            .for_each(|(own, pooled)| *own = allowed(*own) * pooled.max(1e-9));
        let total: f32 = mention.roles.iter().sum();
        mention.roles.iter_mut().for_each(|role| *role /= total);
        mention.support = member.support;
    }
    let has_bystanders = policy.has_bystanders[mention.root];
    if !is_open || (matches!(mention.source, Source::Given(_)) && !has_bystanders) {
        return;
    }
    let score = verdict.probability * if is_steady { verdict.roles[role] } else { 1.0 };
    // Only a finder that was shown people without a role knows one when it sees one.
    let is_certain =
        mention.source != Source::Own || (has_bystanders && mention.confidence > options.finder_threshold);
    let has_role = score > options.threshold.unwrap_or(policy.threshold);
    let pooled = verdict.probability * if is_certain { 1.0 } else { member.probability };
    mention.standing = match (has_role, is_certain) {
        (true, _) if is_certain || member.probability > 0.5 => Standing::WithRole,
        (false, true) => Standing::Bystander,
        _ => Standing::Withdrawn,
    };
    mention.probability = if is_certain { mention.probability.max(pooled) } else { pooled };
    let share = pooled / mention.probability.max(f32::MIN_POSITIVE);
    mention.roles.iter_mut().for_each(|role| *role *= share);
}
