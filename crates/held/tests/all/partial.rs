//! Documents that are annotated for only some labels.

use held::Document;
use held_core::coverage::Coverage;

use crate::common::{corpus, f1, flat_sentence, trainer_of};

/// A quarter has the victims and the places, and the rest the suspects.
fn parts(says_so: bool) -> Vec<Document> {
    let mut documents = corpus(300, 0, flat_sentence);
    for (document, labels) in documents
        .iter_mut()
        .zip([&["VICTIM", "LOC"][..], &["SUSPECT"], &["SUSPECT"], &["SUSPECT"]].iter().cycle())
    {
        document
            .entities
            .iter_mut()
            .for_each(|entities| entities.retain(|entity| labels.contains(&&*entity.label)));
        says_so.then(|| Coverage::only(labels.iter().copied()).mark(document));
    }
    documents
}

#[test]
fn what_nobody_looked_for_is_not_learned_as_no_entity() {
    let test = corpus(100, 1, flat_sentence);
    for base in ["fast", "cnn", "blstm-crf"] {
        let model = trainer_of(base, &[]).train(&parts(true)).unwrap();
        assert!(f1(&model, &test) > 0.95 && model.info().dev_f1 > 0.95, "{base}");
    }
    assert!(f1(&trainer_of("blstm-crf", &[]).train(&parts(false)).unwrap(), &test) < 0.9);
}
