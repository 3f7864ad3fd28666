//! Whole reports: one role for each person, from all their mentions. All names are fictional.

use std::sync::LazyLock;

use held::{Document, Entity, LabelTree, Model, rows};
use held_nn::Rng;

use crate::common::{corpus, document, name, tagged, trainer};

const FILLER: &str = "The night was long and the streets were empty. ";

/// Each person's role shows at only one of three mentions, which lie in different windows. A bystander has `bystander` as
/// a label, or none. A town is where the trip began, and may also be where it ended.
fn report(rng: &mut Rng, bystander: Option<&str>) -> String {
    let mut sentences = Vec::new();
    for (label, deed) in
        [(Some("VICTIM"), "was robbed"), (Some("SUSPECT"), "was arrested"), (bystander, "sold flowers")]
    {
        let surname = name(rng);
        let mark = |text: &str| label.map_or(text.to_owned(), |label| format!("[{label} {text}]"));
        sentences.push(format!("We met {} there. ", mark(&format!("{} {surname}", name(rng)))));
        sentences.push(format!("Then {} {deed}. ", mark(&surname)));
        sentences.push(format!("We met {} again. ", mark(&surname)));
    }
    let town = name(rng);
    let other = if rng.u8(..3) > 0 { town.clone() } else { name(rng) };
    sentences.extend([
        format!("It went from [ORIGIN {town}] early. "),
        format!("It came to [GOAL {other}] late. "),
    ]);
    rng.shuffle(&mut sentences);
    sentences.join(FILLER)
}

fn train(bystander: Option<&str>, finder: Option<&Model>, settings: &[(&str, &str)]) -> Model {
    let tree = LabelTree::from_toml("PERSON = ['VICTIM', 'SUSPECT']\nTOWN = ['ORIGIN', 'GOAL']").unwrap();
    let dev = corpus(15, 1, |rng| report(rng, bystander));
    let trainer = trainer(&[&[("window", "16"), ("epochs", "5")], settings].concat()).labels(tree).dev(&dev);
    finder
        .into_iter()
        .fold(trainer, |trainer, finder| trainer.with(finder))
        .train(&corpus(60, 0, |rng| report(rng, bystander)))
        .unwrap()
}

/// It was shown the bystanders, and so finds every person.
static SHOWN: LazyLock<Model> = LazyLock::new(|| train(Some("PERSON"), None, &[]));
static UNSHOWN: LazyLock<Model> = LazyLock::new(|| train(None, None, &[]));

fn test_set(bystander: Option<&str>) -> Vec<Document> {
    corpus(20, 2, |rng| report(rng, bystander))
}

/// The share of entities whose span and label are exactly the gold ones, of both sides together.
fn agreement(gold: &[Document], predicted: &[Document]) -> f64 {
    let marks = |documents: &[Document]| -> std::collections::BTreeSet<_> {
        let own = |(at, one): (usize, &Document)| {
            one.entities.clone().unwrap().into_iter().map(move |e| (at, e.start, e.end, e.label))
        };
        documents.iter().enumerate().flat_map(own).collect()
    };
    let [gold, predicted] = [gold, predicted].map(marks);
    gold.intersection(&predicted).count() as f64 / gold.union(&predicted).count() as f64
}

#[test]
fn a_role_reaches_all_mentions_while_a_town_can_have_two_and_a_bystander_none() {
    for (model, bystander) in [(&*SHOWN, Some("PERSON")), (&*UNSHOWN, None)] {
        let gold = test_set(bystander);
        let loaded = Model::from_bytes(&model.to_bytes()).unwrap();
        assert_eq!(loaded.tag(&gold[0].text).unwrap(), model.tag(&gold[0].text).unwrap());
        let agreement = agreement(&gold, &tagged(&loaded, &gold));
        assert!(loaded.info().pools_roles && agreement > 0.9, "{bystander:?}: {agreement}");
    }
    let by_mention = train(None, None, &[("pool_roles", "false")]);
    assert!(
        !by_mention.info().pools_roles
            && agreement(&test_set(None), &tagged(&by_mention, &test_set(None))) < 0.75
    );
}

#[test]
fn a_row_has_the_full_name_and_quotes_the_sentence_that_shows_the_role() {
    let all = Vec::from_iter(tagged(&SHOWN, &test_set(None)).iter().flat_map(rows));
    for (label, deed) in [("VICTIM", "was robbed."), ("SUSPECT", "was arrested.")] {
        let is_whole = |row: &&held::Row| {
            let surname = row.name.split_once(' ').map_or("", |(_, surname)| surname);
            row.label == label && row.mentions == 3 && row.evidence == format!("Then {surname} {deed}")
        };
        assert!(all.iter().filter(is_whole).count() >= 18, "{all:#?}");
    }
}

#[test]
fn another_model_finds_the_bystanders_in_training_or_in_tagging() {
    let gold = test_set(Some("PERSON"));
    let taught = train(None, Some(&SHOWN), &[]);
    assert!(agreement(&gold, &tagged(&taught, &gold)) > 0.9);
    let mut joined = gold.clone();
    UNSHOWN.tagger(1).unwrap().with(&SHOWN).unwrap().tag(&mut joined).unwrap();
    assert!(agreement(&gold, &joined) > 0.9 && agreement(&gold, &tagged(&UNSHOWN, &gold)) < 0.8);
}

#[test]
fn kept_spans_are_pooled_within_the_groups_that_they_came_with() {
    let text = [
        "Then [PERSON Quill] was robbed. ",
        "Then [PERSON Marsh] was arrested. ",
        "We met [PERSON Red] again. ",
    ];
    for (group, label) in [("q", "VICTIM"), ("m", "SUSPECT")] {
        let mut documents = [document(&text.join(FILLER))];
        for (entity, group) in documents[0].entities.iter_mut().flatten().zip(["q", "m", group]) {
            entity.group = Some(group.into());
        }
        UNSHOWN.tagger(1).unwrap().choose_roles(&mut documents).unwrap();
        let Entity { label: found, group: kept, .. } = &documents[0].entities.as_ref().unwrap()[2];
        assert_eq!((found.as_str(), kept.as_deref()), (label, Some(group)));
    }
}

#[test]
fn sentences_are_not_pooled_but_get_groups() {
    let model = trainer(&[("epochs", "4")]).train(&corpus(150, 0, crate::common::sentence)).unwrap();
    let entities = model.tag("Today Quill robbed Bea Marsh. Today Ada Quill was robbed by Gus.").unwrap();
    assert!(!model.info().pools_roles);
    assert_eq!(
        Vec::from_iter(entities.iter().map(|entity| entity.group.as_deref().unwrap())),
        ["1", "2", "1", "3"]
    );
}
