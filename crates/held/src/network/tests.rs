use held_corpus::LabelTree;
use held_nn::Workers;
use held_nn::check::{assert_param_gradients, randomise};

use super::*;
use crate::labels::Class;

const WORDS: [&str; 5] = ["Ada", "robbed", "the", "Bank", "of"];

fn network() -> (Network, Params) {
    let paths = [&["ORG"][..], &["P", "A"], &["P", "B", "C"], &["P", "B", "D"]];
    let classes =
        paths.map(|path| Class { path: path.iter().map(|&name| name.into()).collect(), partial: false });
    let (mut keys, mut features) = (std::collections::BTreeSet::new(), Vec::new());
    for word in WORDS {
        crate::features::describe(word, &mut features);
        keys.extend(features.iter().map(|feature| feature.key));
    }
    let index = KeyIndex::new(vec![xxhash_rust::xxh3::xxh3_64(b"Ada")]).unwrap();
    Network::new(
        Settings { width: 4, layers: 2, table_width: 3, ..Settings::default() },
        Labels::new(LabelTree::default(), classes.to_vec()),
        Extent { levels: 3, longest: 4 },
        KeyIndex::new(keys.into_iter().collect()).unwrap(),
        Some(Vectors { index, values: vec![100, 200], mean: vec![0.1, 0.2] }),
    )
}

/// "Ada robbed the Bank of Ada" and "Ada robbed", with three levels and a partial label.
fn batch(network: &Network) -> Batch {
    let (mut words, mut word) = (Words::default(), Word::default());
    for text in WORDS {
        network.embedder.look_up(text, &mut Vec::new(), &mut word);
        network.embedder.push(&mut words, &word, |_| true);
    }
    let gold = [
        (0..1, 1, 0, 0, None, 0..1),
        (2..6, 0, 0, 0, None, 0..1),
        (3..6, 0, 0, 1, Some(1), 0..1),
        (5..6, 1, 0, 2, Some(2), 1..3),
        (6..7, 1, 1, 0, None, 2..3),
    ];
    let gold = gold.map(|(tokens, root, sequence, depth, parent, roles)| Gold {
        span: Span { tokens, root, sequence, depth, parent },
        roles,
    });
    Batch {
        words,
        classes: vec![1, 9, 5, 1, 6, 1, 1, 9],
        tokens: vec![0, 1, 2, 3, 4, 0, 0, 1],
        sequences: vec![0..6, 6..8],
        gold: gold.to_vec(),
    }
}

#[test]
fn the_whole_network_has_the_gradient_of_its_loss() {
    Workers::new(1).unwrap().run(|| {
        let (network, mut params) = network();
        randomise(&mut params, 0.7, &mut Rng::with_seed(0));
        assert_param_gradients(&params, |params, gradients| {
            network.loss(params, batch(&network), &mut Rng::with_seed(0), gradients)
        });
    });
}
