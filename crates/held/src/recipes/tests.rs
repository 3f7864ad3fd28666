//! Each recipe's gradients agree with finite differences.

use std::collections::BTreeSet;

use held_core::coverage::Coverage;
use held_core::{Document, LabelTree};
use held_encoder::Checkpoint;
use held_encoder::toy::Toy;
use held_nn::check::{assert_gradients_of, assert_param_gradients, dense_gradient, randomise};
use held_nn::{Gradients, Rng, Workers};

use super::*;
use crate::labels::Class;
use crate::network::{Batch, Gold, Span, Word, Words};
use crate::reading::Seen;
use crate::unknown::Unknown;

const WORDS: [&str; 5] = ["Ada", "robbed", "the", "Bank", "of"];

/// A tiny network of `base`, with these `settings`.
fn network(base: &str, settings: &[(&str, &str)], has_vectors: bool) -> (Network, Params) {
    let mut recipe = Recipe::named(base).unwrap();
    // Rounding to eight bits has no gradient that finite differences could find.
    let tiny =
        [("precision", "f32"), ("width", "8"), ("layers", "2"), ("x.table_width", "3"), ("word_width", "3")];
    let keys = recipe.settings.names();
    for (key, value) in tiny.iter().filter(|(key, _)| keys.contains(key)).chain(settings) {
        recipe = recipe.set(key, value).unwrap();
    }
    let paths = [&["ORG"][..], &["P", "A"], &["P", "B", "C"], &["P", "B", "D"]];
    let classes =
        paths.map(|path| Class { path: path.iter().map(|&name| name.into()).collect(), partial: false });
    let index = KeyIndex::new(vec![xxhash_rust::xxh3::xxh3_64(b"Ada")]).unwrap();
    let vectors = Vectors::new(index, vec![100, 200], vec![0.1, 0.2], "Ada\n".into());
    let encoder = (base == "accurate").then(|| {
        let folder = tempfile::tempdir().unwrap();
        Toy::new("bert", 0).write(folder.path()).unwrap();
        Arc::new(Checkpoint::open(folder.path(), &mut |_, _, _| Ok(())).unwrap().encoder(3, false).unwrap())
    });
    let pretrained =
        Pretrained { vectors: has_vectors.then(|| vectors.into()), encoder, ..Pretrained::default() };
    let mut keys = BTreeSet::new();
    let mut features = Vec::new();
    for word in WORDS {
        recipe.lexicon(&pretrained).describe(&Seen::cased(word), &mut features);
        keys.extend(features.iter().map(|feature| feature.key));
    }
    let keys = KeyIndex::new(keys.into_iter().collect()).unwrap();
    let labels = Labels::new(LabelTree::default(), classes.to_vec());
    let (mut network, params) =
        recipe.network(labels, Extent { levels: 3, longest: 4, ..Extent::NONE }, keys, &pretrained);
    network.kind_counts = vec![90, 9, 3, 0, 1];
    (network, params)
}

/// "Ada robbed the Bank of Ada" and "Ada robbed", with three levels, a partial label, and a word that may be an entity.
fn batch(network: &Network) -> Batch {
    let (mut words, mut word) = (Words::default(), Word::default());
    for text in WORDS {
        network.embedder.look_up(&Seen::cased(text), &mut Vec::new(), &mut word);
        network.embedder.push(&mut words, &word, |_| true);
    }
    let gold = [
        (0..1, 1, 0, 0, None, 0..1),
        (2..6, 0, 0, 0, None, 0..1),
        (3..6, 0, 0, 1, Some(1), 0..1),
        (5..6, 1, 0, 2, Some(2), 1..3),
        (6..8, 1, 1, 0, None, 1..3),
    ];
    let gold = gold.map(|(tokens, root, sequence, depth, parent, roles)| Gold {
        span: Span { tokens, root, sequence, depth, parent },
        roles,
    });
    let mut partial = Document::new("");
    Coverage::only(["A"]).mark(&mut partial);
    Batch {
        unknown: vec![(1..2, Unknown::of_each(&[partial], &network.labels).remove(0).unwrap())],
        teacher_states: Vec::new(),
        outer_only: false,
        adversary: None,
        passages: vec!["Ada robbed the Bank of Ada".into(), "Ada robbed".into()],
        words,
        classes: vec![1, 9, 5, 1, 6, 1, 1, 9],
        tokens: vec![0, 1, 2, 3, 4, 0, 0, 1],
        sequences: vec![0..6, 6..8],
        gold: gold.to_vec(),
    }
}

fn assert_gradients(base: &str, settings: &[(&str, &str)]) {
    Workers::new(1).unwrap().run(|| {
        let (network, mut params) = network(base, settings, true);
        randomise(&mut params, 0.7, &mut Rng::with_seed(0));
        assert_param_gradients(&params, |params, gradients| {
            network.loss(params, batch(&network), &mut Rng::with_seed(0), gradients)
        });
    });
}

#[test]
fn gradients_of_fast() {
    assert_gradients("fast", &[]);
}

#[test]
fn gradients_of_mimicking_a_teacher() {
    Workers::new(1).unwrap().run(|| {
        let (mut network, mut params) = network("fast", &[], true);
        network.start_mimicking(&mut params, 2);
        randomise(&mut params, 0.7, &mut Rng::with_seed(0));
        let loss = |rows: [u8; 6], params: &Params, gradients: &mut Gradients| {
            let batch = Batch { teacher_states: vec![(4, rows.into())], ..batch(&network) };
            network.loss(params, batch, &mut Rng::with_seed(0), gradients)
        };
        let rows = [127, 200, 0, 0, 3, 129];
        let [with, without] = [rows, [0; 6]].map(|rows| loss(rows, &params, &mut Gradients::new(&params)));
        assert!(with > without + 0.1, "{with} {without}");
        assert_param_gradients(&params, |params, gradients| loss(rows, params, gradients));
    });
}

#[test]
fn the_adversary_raises_the_loss_and_both_passes_are_learned() {
    let loss = |network: &Network, push, params: &Params, gradients: &mut Gradients| {
        network.loss(
            params,
            Batch { adversary: Some(push), ..batch(network) },
            &mut Rng::with_seed(0),
            gradients,
        )
    };
    Workers::new(1).unwrap().run(|| {
        let losses = [0.0, 0.02, 0.1].map(|adversary| {
            let (network, mut params) = network("fast", &[("dropout", "0"), ("x.language_loss", "0")], true);
            randomise(&mut params, 0.7, &mut Rng::with_seed(0));
            loss(&network, adversary, &params, &mut Gradients::new(&params))
        });
        assert!(losses.is_sorted_by(|a, b| a < b), "{losses:?}");
        // The push counts as a constant, so finite differences agree only where it is nothing.
        let (network, mut params) = network("fast", &[], true);
        randomise(&mut params, 0.7, &mut Rng::with_seed(0));
        assert_param_gradients(&params, |params, gradients| loss(&network, 0.0, params, gradients));
    });
}

#[test]
fn gradients_of_accurate_frozen_and_tuned() {
    for tuned in ["0", "2"] {
        let settings = [
            ("tuned_layers", tuned),
            ("x.tuned_rank", "2"),
            ("x.context_width", "4"),
            ("encoder_window", "12"),
        ];
        Workers::new(1).unwrap().run(|| {
            let (network, mut params) = network("accurate", &settings, false);
            randomise(&mut params, 0.4, &mut Rng::with_seed(0));
            assert_gradients_of(
                &params,
                |name| !name.starts_with("context.standard"),
                |params, gradients| network.loss(params, batch(&network), &mut Rng::with_seed(0), gradients),
            );
        });
    }
}

#[test]
fn gradients_of_cnn() {
    assert_gradients("cnn", &[]);
}

#[test]
fn gradients_of_blstm_crf_with_each_loss() {
    for loss in ["crf", "balanced", "dice"] {
        assert_gradients("blstm-crf", &[("loss", loss), ("dice_alpha", "0.5"), ("words", "learned")]);
    }
}

#[test]
fn gradients_of_blstm_crf_with_each_input() {
    for (words, characters) in [("frozen", "true"), ("tuned", "false"), ("concat", "false")] {
        assert_gradients("blstm-crf", &[("words", words), ("characters", characters)]);
    }
}

#[test]
fn gradients_of_plsner_with_each_likelihood_and_input() {
    for (likelihood, inner_reads, has_vectors) in
        [("sentence", "gold", true), ("word", "gold", false), ("sentence", "predicted", false)]
    {
        let settings = [
            ("likelihood", likelihood),
            ("inner_reads", inner_reads),
            ("inner_weight", "0.3"),
            ("embedding_length", "1.5"),
            ("dropout", "0.2"),
        ];
        let is_used = |name: &str| match name {
            "embed.unknown" => has_vectors,
            "chain.transitions" => likelihood == "sentence",
            _ => true,
        };
        Workers::new(1).unwrap().run(|| {
            let (network, mut params) = network("plsner", &settings, has_vectors);
            randomise(&mut params, 0.7, &mut Rng::with_seed(0));
            assert_gradients_of(&params, is_used, |params, gradients| {
                network.loss(params, batch(&network), &mut Rng::with_seed(0), gradients)
            });
        });
    }
}

#[test]
fn pseudo_labels_leave_the_inner_level_alone() {
    for (base, inner) in [("fast", "find.inner.0.weights"), ("plsner", "levels.second.0.weights")] {
        let (network, mut params) = network(base, &[], true);
        let index = params.tensors().iter().position(|tensor| tensor.name == inner).unwrap();
        let moves = Workers::new(1).unwrap().run(|| {
            randomise(&mut params, 0.7, &mut Rng::with_seed(0));
            [false, true].map(|outer_only| {
                let mut gradients = Gradients::new(&params);
                network.loss(
                    &params,
                    Batch { outer_only, ..batch(&network) },
                    &mut Rng::with_seed(0),
                    &mut gradients,
                );
                dense_gradient(&params, &gradients, index).values().iter().any(|&d| d != 0.0)
            })
        });
        assert_eq!(moves, [true, false]);
    }
}
