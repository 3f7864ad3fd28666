//! Of overlapping mentions under one root, withdraws those that are only a worse reading of another.

use super::analysis::{Analysis, Mention, Options, Source, Standing};
use crate::pooling::looks_like_name;

/// A fuller name beats a part of it that is up to this many times as likely.
const FULLER: f32 = 5.0;

pub(super) fn withdraw(analysis: &mut Analysis, options: &Options) {
    let Analysis { text, mentions, entities, .. } = analysis;
    let is_doubt =
        |mention: &Mention| mention.source == Source::Own && Some(mention.confidence) <= options.doubts_up_to;
    mentions
        .iter_mut()
        .filter(|mention| is_doubt(mention))
        .for_each(|doubt| doubt.standing = Standing::Withdrawn);
    if options.pooling.is_none() && entities.is_empty() {
        return;
    }
    // These are the earlier mentions that reach the present one.
    let mut open: Vec<usize> = Vec::new();
    for at in 0..mentions.len() {
        let (earlier, [mention, ..]) = mentions.split_at_mut(at) else { break };
        if is_doubt(mention) {
            continue;
        }
        open.retain(|&other| earlier[other].end > mention.start);
        for &other in &open {
            if earlier[other].root == mention.root {
                settle(text, [&mut earlier[other], mention], options);
            }
        }
        open.push(at);
    }
}

/// The first of the two starts no later.
fn settle<'a>(text: &str, pair: [&mut Mention<'a>; 2], options: &Options) {
    let is_unlikely =
        |mention: &Mention| options.pooling.is_some() && mention.confidence <= options.finder_threshold;
    match pair.each_ref().map(|mention| mention.source) {
        [Source::Own | Source::Confirmed, Source::Own | Source::Confirmed] => {
            let [outer, inner] = pair;
            let favour = if looks_like_name(outer.bytes.of(text)) { FULLER } else { 1.0 };
            let loser = if favour * outer.confidence >= inner.confidence { inner } else { outer };
            let may_nest = options.pooling.is_none_or(|pooling| pooling.policy.nests[loser.root]);
            if is_unlikely(loser) || !may_nest {
                loser.standing = Standing::Withdrawn;
            }
        }
        [Source::Added(_), Source::Own | Source::Confirmed]
        | [Source::Own | Source::Confirmed, Source::Added(_)] => {
            let [first, second] = pair;
            let (own, added) = if first.entity().is_none() { (first, second) } else { (second, first) };
            if is_unlikely(own) {
                // The other model knows better where the name is, and this one what it is.
                own.standing = Standing::Withdrawn;
                own.source = Source::Confirmed;
                if own.confidence > added.confidence {
                    added.confidence = own.confidence;
                    // A role that the other model has ruled out stays so.
                    added
                        .roles
                        .iter_mut()
                        .zip(&own.roles)
                        .for_each(|(role, own)| *role = role.ceil() * own.max(1e-6));
                }
            } else if own.bytes == added.bytes {
                own.source = Source::Confirmed;
                added.standing = Standing::Withdrawn;
            }
        }
        _ => {}
    }
}
