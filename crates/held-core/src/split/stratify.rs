//! Splits documents so that each part has its share of every label.

use std::collections::BTreeMap;

use crate::Document;
use crate::document::entities;

/// Returns the part that each document goes to. Those of one of the `groups` stay together.
///
/// This is Sechidis et al.'s iterative stratification: take the label with the fewest documents left, and
/// give each of them to the part that most lacks that label. A tie goes to the part that most lacks
/// documents, and then to chance.
pub(super) fn stratify(
    documents: &[Document],
    mut groups: Vec<Vec<usize>>,
    ratios: &[f64],
    seed: u64,
) -> Vec<usize> {
    let mut rng = fastrand::Rng::with_seed(seed);
    rng.shuffle(&mut groups);
    // Large groups first, while small ones can still even out the parts.
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));

    let labels_of = |group: &[usize]| {
        let labels = |&index: &usize| {
            let mut labels: Vec<&str> =
                entities(&documents[index]).iter().map(|entity| entity.label.as_str()).collect();
            labels.sort_unstable();
            labels.dedup();
            labels
        };
        group.iter().flat_map(labels).collect::<Vec<_>>()
    };
    let shares = |count: usize| {
        ratios.iter().map(|ratio| count as f64 * ratio / ratios.iter().sum::<f64>()).collect::<Vec<_>>()
    };
    // A label's groups, each once for every document that has the label.
    let mut holders: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (number, group) in groups.iter().enumerate() {
        labels_of(group).into_iter().for_each(|label| holders.entry(label).or_default().push(number));
    }
    let mut left: BTreeMap<&str, usize> =
        holders.iter().map(|(&label, groups)| (label, groups.len())).collect();
    let mut lacking: BTreeMap<&str, Vec<f64>> =
        left.iter().map(|(&label, &count)| (label, shares(count))).collect();
    let mut room = shares(documents.len());
    let mut parts = vec![usize::MAX; documents.len()];
    loop {
        let rarest = left
            .iter()
            .filter(|&(_, &count)| count > 0)
            .min_by_key(|&(_, count)| count)
            .map(|(&label, _)| label);
        let waiting = rarest.map_or_else(|| (0..groups.len()).collect(), |label| holders[label].clone());
        for group in waiting.into_iter().map(|number| &groups[number]) {
            if parts[group[0]] != usize::MAX {
                continue;
            }
            let need = |part: usize| {
                ((rarest.map_or(0.0, |label| lacking[label][part]), room[part], rng.u32(..)), part)
            };
            let open = (0..ratios.len()).filter(|&part| ratios[part] > 0.0).map(need);
            let part = open.reduce(|a, b| if b.0 > a.0 { b } else { a }).map_or(0, |(_, part)| part);
            group.iter().for_each(|&index| parts[index] = part);
            room[part] -= group.len() as f64;
            for label in labels_of(group) {
                left.entry(label).and_modify(|count| *count -= 1);
                lacking.entry(label).and_modify(|lacking| lacking[part] -= 1.0);
            }
        }
        if rarest.is_none() {
            return parts;
        }
    }
}
