//! Scoring what was looked for, and comparing two models.

use held_core::coverage::Coverage;
use held_core::relabel::LabelMap;
use held_core::score::{Comparer, Comparison, Effect, Scorer, evaluate};
use held_core::{Document, Entity, LabelTree};

/// Each word has one of the `labels`, or none for `-`.
fn document(labels: &str) -> Document {
    let entity = |(at, label): (usize, char)| (label != '-').then(|| Entity::new(2 * at, 2 * at + 1, label));
    Document::annotated("a b c d", labels.chars().enumerate().filter_map(entity))
}

#[test]
fn a_label_that_nobody_looked_for_counts_on_neither_side() {
    let tree = LabelTree::from_toml("P = ['V', 'S']").unwrap();
    for (listed, counts) in [(&["V"][..], (1, 2, 1)), (&["P"], (2, 3, 1)), (&["L", "S"], (2, 2, 1))] {
        let mut gold = document("VSL-");
        Coverage::only(listed.iter().copied()).mark(&mut gold);
        let micro = evaluate(&[gold], &[document("VVLS")], &tree).unwrap().spans.micro;
        assert_eq!((micro.gold, micro.predicted, micro.correct), counts, "{listed:?}");
    }
    let mut renamed = document("V---");
    Coverage::only(["V", "L"]).mark(&mut renamed);
    LabelMap::new([("V", "X"), ("L", "")]).unwrap().apply(&mut renamed);
    assert_eq!(Coverage::of(&renamed), Coverage::only(["X"]));
}

fn compare(documents: impl Iterator<Item = [&'static str; 3]>) -> Comparison {
    let mut scorers = [(); 2].map(|()| Scorer::new(LabelTree::default(), LabelMap::default()));
    let mut comparer = Comparer::default();
    for [gold, before, after] in documents {
        let mut pairs = [before, after].map(|own| [gold, own].map(document));
        scorers.iter_mut().zip(&mut pairs).for_each(|(scorer, [gold, own])| scorer.add(gold, own).unwrap());
        comparer.add(pairs.each_ref());
    }
    comparer.finish(scorers.map(|scorer| scorer.finish().unwrap()).each_ref())
}

#[test]
fn the_interval_is_paired_and_so_sees_a_gain_that_is_small_beside_the_spread() {
    // Half of 400 documents are wrong for both, and B gets 12 more right.
    let comparison = compare((0..400).map(|at| match at {
        ..12 => ["VL--", "SL--", "VL--"],
        12..212 => ["VL--", "SL--", "SL--"],
        _ => ["VL--"; 3],
    }));
    let [low, high] = comparison.spans.micro.interval.unwrap();
    // Each of them adds 1/800 to F1, and their number in a draw is binomial.
    let margin = 1.96 * (400.0 * 0.03 * 0.97f64).sqrt() / 800.0;
    assert!(
        (low - (0.015 - margin)).abs() < 0.002 && (high - (0.015 + margin)).abs() < 0.002,
        "{low} {high}"
    );
    assert_eq!(comparison.rows.labels["L"].interval, Some([0.0, 0.0]));
}

#[test]
fn each_change_says_what_it_did() {
    let comparison = compare([["VVV-", "SVS-", "V-LL"]].into_iter());
    let effects = Vec::from_iter(comparison.changes.iter().map(|change| (&*change.text, change.effect)));
    assert_eq!(
        effects,
        [("a", Effect::Fixed), ("b", Effect::Broken), ("c", Effect::Neither), ("d", Effect::Broken)]
    );
    assert_eq!((comparison.changed[&Effect::Broken], comparison.spans.micro.interval), (2, None));
}
