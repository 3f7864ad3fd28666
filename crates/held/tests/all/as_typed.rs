//! A model that was trained on clean sentences reads lists, capitals and broken words. Every name is fictional.

use std::sync::LazyLock;

use held::{Document, Model};
use held_nn::Rng;

use crate::common::{corpus, document, f1, name, sentence, trainer, trainer_of};

fn roll_call(rng: &mut Rng) -> String {
    let names =
        Vec::from_iter((0..rng.usize(2..5)).map(|_| format!("[WITNESS {} {}]", name(rng), name(rng))));
    format!("Present were: {}", names.join(", "))
}

fn training_data() -> Vec<Document> {
    [corpus(400, 0, sentence), corpus(100, 1, roll_call)].concat()
}

static MODEL: LazyLock<Model> = LazyLock::new(|| trainer(&[]).train(&training_data()).unwrap());

/// Changes the text of marked-up sentences, and not their labels.
fn retyped(make: fn(&mut Rng) -> String, change: impl Fn(&str) -> String) -> Vec<Document> {
    corpus(60, 2, |rng| {
        let pieces = make(rng);
        let mut pieces = pieces.split('[');
        let first = change(pieces.next().unwrap());
        pieces.fold(first, |text, piece| {
            let (label, rest) = piece.split_once(' ').unwrap();
            format!("{text}[{label} {}", change(rest))
        })
    })
}

#[test]
fn case_accents_and_broken_words_cost_little() {
    let changes: [&dyn Fn(&str) -> String; 6] = [
        &str::to_uppercase,
        &str::to_lowercase,
        &|text| text.replace('o', "ó"),
        &|text| text.replace("robbed", "rohbed").replace("was", "vvas"),
        &|text| text.replace("robbed", "r0bbed"),
        &|text| text.replace("bb", "b\u{200b}b").replace('e', "\u{ad}e"),
    ];
    for change in changes {
        let documents = retyped(sentence, change);
        let f1 = f1(&MODEL, &documents);
        assert!(f1 > 0.9, "{f1} on {:?}", documents[0].text);
    }
}

#[test]
fn every_recipe_parts_the_names_of_a_list_as_it_does_with_commas() {
    let flat = corpus(150, 1, roll_call);
    let others =
        ["cnn", "blstm-crf", "plsner"].map(|base| trainer_of(base, &[("epochs", "6")]).train(&flat).unwrap());
    for model in others.iter().chain([&*MODEL]) {
        let with_commas = f1(model, &retyped(roll_call, str::to_owned));
        assert!(with_commas > 0.8, "{with_commas}");
        for between in ["\n", "\r\n\r\n", "\n• ", "\t"] {
            let list = retyped(roll_call, |text| text.replace(", ", between));
            assert!(f1(model, &list) >= with_commas - 0.01, "{between:?}");
        }
    }
}

#[test]
fn an_entity_crosses_a_break_only_if_training_had_one_that_does() {
    let letter = |between: &'static str| {
        move |rng: &mut Rng| format!("Sent to [ADDRESS {} Street{between}{}] today.", name(rng), name(rng))
    };
    let test = corpus(20, 1, letter("\n\n"));
    for (between, expected) in [("\n\n", 1.0), (", ", 0.0)] {
        assert_eq!(f1(&trainer(&[]).train(&corpus(100, 0, letter(between))).unwrap(), &test), expected);
    }
}

#[test]
fn given_spans_keep_their_place_among_breaks() {
    let gold = [document("Report\n\n- one\n- two\tthree\n\nToday [SUSPECT Ada] robbed [VICTIM Bea Quill].")];
    let mut given =
        [document("Report\n\n- one\n- two\tthree\n\nToday [PERSON Ada] robbed [PERSON Bea Quill].")];
    MODEL.tagger(1).unwrap().choose_roles(&mut given).unwrap();
    assert_eq!(held::evaluate(&gold, &given, MODEL.labels()).unwrap().m1.f1, 1.0);
}

#[test]
fn a_model_that_never_met_a_capital_reads_ordinary_text() {
    let model = trainer(&[]).train(&retyped(sentence, str::to_lowercase)).unwrap();
    let [lower, ordinary] =
        [str::to_lowercase, str::to_owned].map(|change| f1(&model, &retyped(sentence, change)));
    assert!(lower > 0.8 && ordinary == lower, "{lower} {ordinary}");
}

#[test]
fn a_stored_model_keeps_its_tokeniser_and_features_when_it_is_trained_on() {
    let old = Model::from_bytes(include_bytes!("../cases/version-1/fast.held")).unwrap();
    let recipe = held::Recipe::inherited_from(&old).set("epochs", 1).unwrap();
    let trained_on =
        held::Trainer::new().init(&old).recipe(recipe).threads(1).train(&corpus(30, 0, sentence)).unwrap();
    let versions = |model: &Model| {
        let info = Model::from_bytes(&model.to_bytes()).unwrap().info();
        (info.tokeniser_version, info.features_version)
    };
    assert_eq!([&old, &trained_on, &MODEL].map(versions), [(1, 1), (1, 1), (2, 2)]);
}
