//! Tagging with one model, trained on sentences.

use std::sync::LazyLock;

use crate::common::{corpus, f1, sentence, tagged, trainer};
use held::{Document, Model};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let with_witnesses =
        |rng: &mut _| sentence(rng) + if rng.u8(..9) == 0 { " So says [WITNESS Ada]." } else { "" };
    // With less dropout it is sure of every role, and none would back off.
    trainer(&[("window", "64"), ("dropout", "0.3")]).train(&corpus(400, 0, with_witnesses)).unwrap()
});

#[test]
fn no_entity_is_lost_in_a_document_of_hundreds_of_windows() {
    let long = corpus(1, 1, |rng| (0..1500).map(|_| sentence(rng) + " ").collect());
    let report = held::evaluate(&long, &tagged(&MODEL, &long), MODEL.labels()).unwrap();
    assert_eq!(report.errors.missed, 0);
    assert!(f1(&MODEL, &long) > 0.99);
}

#[test]
fn entities_do_not_depend_on_batch_cache_or_threads() {
    let documents = corpus(300, 1, |rng| (0..rng.usize(..12)).map(|_| sentence(rng) + " ").collect());
    let (mut together, mut tagger) = (documents.clone(), MODEL.tagger(3).unwrap());
    for _ in 0..2 {
        tagger.tag(&mut together).unwrap();
        for document in &together {
            assert_eq!(document.entities, Some(MODEL.tag(&document.text).unwrap()));
        }
    }
}

#[test]
fn an_unsure_role_backs_off_before_the_entity_is_dropped() {
    let text = "Today Bea Quill robbed by Dov says Eli robbed was Fay Gull. So Hal. Today Dov Tarn. Today Ivo was Ned in Ely.";
    let at = |min_score: f32| {
        let mut documents = [Document::new(text)];
        MODEL.tagger(1).unwrap().min_score(min_score).tag(&mut documents).unwrap();
        documents[0].entities.take().unwrap()
    };
    let mut backed_off = 0;
    for entity in at(0.0) {
        let stricter = at(entity.score.unwrap() + 1e-4);
        if let Some(parent) =
            stricter.iter().find(|other| (other.start, other.end) == (entity.start, entity.end))
        {
            assert!(parent.partial && parent.score > entity.score && entity.path.starts_with(&parent.path));
            backed_off += 1;
        }
    }
    assert!(backed_off > 0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_sorted_nested_entities_that_slice_it(text in "(Today |robbed |Zoë |Ada |Cy|bank of |in |\\. |😀|\r\n|.){0,200}") {
        let (entities, characters) = (MODEL.tag(&text).unwrap(), text.chars().collect::<Vec<_>>());
        for (index, entity) in entities.iter().enumerate() {
            prop_assert_eq!(&String::from_iter(&characters[entity.start..entity.end]), &entity.text);
            prop_assert_eq!(&entity.path, &MODEL.labels().path(&entity.label));
            prop_assert!((0.0..=1.0).contains(&entity.score.unwrap()));
            let around: Vec<_> = entities[..index].iter().filter(|other| other.end > entity.start).collect();
            prop_assert!(around.iter().all(|other| other.start <= entity.start && entity.end <= other.end));
            prop_assert_eq!(around.len(), entity.depth);
        }
    }
}
