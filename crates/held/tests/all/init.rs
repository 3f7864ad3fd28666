//! Starting from a trained model.

use crate::common::{corpus, f1, flat_sentence, name, sentence, tagged, trainer_of};
use held::{Document, LabelTree, Model, Trainer};
use held_nn::Rng;

const BASES: [&str; 4] = ["fast", "cnn", "blstm-crf", "held"];

fn spans(model: &Model, documents: &[Document]) -> Vec<(usize, usize, String)> {
    tagged(model, documents)
        .into_iter()
        .flat_map(|one| one.entities.unwrap())
        .map(|e| (e.start, e.end, e.label))
        .collect()
}

/// A new root and a new role, both of which sort before the old ones and so shift them.
fn with_new_labels(rng: &mut Rng) -> String {
    format!("{} On day [DATE {}] we heard [EXPERT Dr {}].", flat_sentence(rng), rng.u8(..), name(rng))
}

#[test]
fn before_any_update_it_tags_as_before_and_then_learns_new_labels() {
    let tree = LabelTree::from_toml("PERSON = ['EXPERT', 'SUSPECT', 'VICTIM']").unwrap();
    let (few, old_test) = (corpus(60, 2, with_new_labels), corpus(50, 1, flat_sentence));
    for base in BASES {
        let old = trainer_of(base, &[]).train(&corpus(300, 0, sentence)).unwrap();
        let from_old = |epochs| {
            trainer_of(base, &[("epochs", epochs)]).labels(tree.clone()).init(&old).train(&few).unwrap()
        };
        assert_eq!(spans(&from_old("0"), &old_test), spans(&old, &old_test), "{base}");
        assert!(f1(&from_old("12"), &corpus(50, 3, with_new_labels)) > 0.95, "{base}");
    }
}

#[test]
fn a_label_that_the_new_data_never_marks_is_kept_unless_it_is_dropped() {
    let old = trainer_of("fast", &[]).train(&corpus(300, 0, flat_sentence)).unwrap();
    let (mut unmarked, test) = (corpus(100, 2, flat_sentence), corpus(100, 1, flat_sentence));
    unmarked
        .iter_mut()
        .flat_map(|document| &mut document.entities)
        .for_each(|entities| entities.retain(|entity| entity.label != "LOC"));
    assert!(f1(&Trainer::new().init(&old).train(&unmarked).unwrap(), &test) > 0.97);
    let dropped = trainer_of("fast", &[("epochs", "0")])
        .init(&old)
        .map(held_core::relabel::LabelMap::new([("LOC", "")]).unwrap())
        .train(&unmarked)
        .unwrap();
    assert!(spans(&dropped, &test).iter().all(|(.., label)| label != "LOC"));
}

#[test]
fn roles_start_from_their_parent_and_held_from_a_coarse_model() {
    let coarse = |rng: &mut Rng| flat_sentence(rng).replace("[VICTIM", "[PER").replace("[SUSPECT", "[PER");
    let old = trainer_of("cnn", &[]).labels(LabelTree::default()).train(&corpus(300, 0, coarse)).unwrap();
    let test = corpus(100, 1, flat_sentence);
    for base in ["cnn", "held"] {
        let trainer = trainer_of(base, &[("epochs", "0")])
            .init(&old)
            .map(held_core::relabel::LabelMap::new([("PER", "PERSON")]).unwrap());
        let model = trainer.train(&corpus(30, 2, flat_sentence)).unwrap();
        let report = held::evaluate(&test, &tagged(&model, &test), model.labels()).unwrap();
        assert!(report.levels[0].micro.f1 > 0.97, "{base}");
    }
}

#[test]
fn a_new_label_is_learned_from_text_without_the_old_ones_and_those_stay() {
    let car = |rng: &mut Rng| {
        let make = ["Fiat", "Ford", "Kia"][rng.usize(..3)];
        format!(
            "{} [CAR {make} {}] away.",
            ["Today we towed a", "Today he drove his"][rng.usize(..2)],
            name(rng)
        )
    };
    let test = corpus(100, 1, sentence);
    for base in ["fast", "blstm-crf"] {
        let old = trainer_of(base, &[]).train(&corpus(300, 0, sentence)).unwrap();
        let new = trainer_of(base, &[]).init(&old).train(&corpus(150, 2, car)).unwrap();
        assert!(f1(&new, &test) > f1(&old, &test) - 0.015, "{base}: {}", f1(&new, &test));
        let cars = corpus(50, 3, car);
        let learned =
            held::evaluate(&cars, &tagged(&new, &cars), new.labels()).unwrap().spans.labels["CAR"].f1;
        assert!(learned > 0.95, "{base}: {learned}");
    }
}

#[test]
fn a_model_that_fails_on_the_new_text_learns_its_old_labels_anew() {
    // The old model knows only places with capitals, and takes other capitals for people.
    let places = |rng: &mut Rng| {
        format!(
            "Ask {} about [LOC {} lane] or {}.",
            name(rng),
            name(rng).to_lowercase(),
            name(rng).to_lowercase()
        )
    };
    let with_new_root = |rng: &mut Rng| format!("{} It was day [DATE {}].", places(rng), rng.u8(..));
    let kinds: [&dyn Fn(&mut Rng) -> String; 2] = [&with_new_root, &places];
    for base in ["fast", "cnn"] {
        let old = trainer_of(base, &[]).train(&corpus(600, 0, sentence)).unwrap();
        for (kind, make) in kinds.into_iter().enumerate() {
            let new = trainer_of(base, &[]).init(&old).train(&corpus(120, 2, make)).unwrap();
            let test = corpus(50, 3, make);
            let report = held::evaluate(&test, &tagged(&new, &test), new.labels()).unwrap();
            let learned = report.spans.labels["LOC"].f1;
            assert!(learned > 0.95, "{base}, {kind}: {learned}");
        }
    }
}
