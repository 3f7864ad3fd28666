//! Drops the first model's mentions that a rule's `never` names. Those of other models never come in.

use super::{Analysis, Options};

pub(super) fn forbid(analysis: &mut Analysis, options: &Options) {
    let Analysis { text, mentions, .. } = analysis;
    for rules in options.never.iter().filter(|rules| rules.never_count() > 0) {
        mentions.retain(|mention| mention.entity().is_some() || !rules.forbids(mention.bytes.of(text)));
    }
}
