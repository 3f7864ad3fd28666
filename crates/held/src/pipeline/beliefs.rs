//! What a model makes of each person or thing in a text, whether or not it reports them.

use std::ops::Range;

use held_core::rows::plain;
use indexmap::IndexMap;

use super::analysis::{Analysis, Mention, Options, UNGROUPED};

pub(crate) struct Belief {
    /// Its likeliest mention.
    pub name: String,
    /// The offsets of all that may be one.
    pub spans: Vec<Range<usize>>,
    /// The path of each label that it may have, with its probability.
    pub labels: Vec<(Vec<String>, f32)>,
}

/// The `analysis` has been through all stages.
pub(crate) fn beliefs(analysis: &Analysis, options: &Options) -> Vec<Belief> {
    let mut groups: IndexMap<_, Vec<&Mention>> = IndexMap::new();
    // With pooling, those that have no group are worse readings of others.
    for mention in
        analysis.mentions.iter().filter(|mention| mention.group != UNGROUPED || options.pooling.is_none())
    {
        let spelling = (mention.group == UNGROUPED).then(|| plain(mention.bytes.of(analysis.text)));
        groups.entry((mention.root, mention.group, spelling)).or_default().push(mention);
    }
    let belief = |mentions: Vec<&Mention>| {
        let best = mentions
            .iter()
            .rev()
            .max_by(|a, b| a.probability.total_cmp(&b.probability))
            .unwrap_or(&mentions[0]);
        let label = |role: usize| {
            let class = &best.classes[role];
            let path = match options.renaming {
                Some(renaming) => renaming.tree.path(renaming.map.name(class.label())?),
                None => class.path.clone(),
            };
            Some((
                path,
                mentions.iter().map(|mention| mention.chance() * mention.roles[role]).fold(0.0, f32::max),
            ))
        };
        Belief {
            name: Vec::from_iter(best.bytes.of(analysis.text).split_whitespace()).join(" "),
            spans: mentions.iter().map(|mention| mention.start..mention.end).collect(),
            labels: (0..best.classes.len()).filter_map(label).collect(),
        }
    };
    groups.into_values().map(belief).collect()
}
