//! A student learns from a teacher's labels.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::common::{corpus, f1, sentence, trainer, tree};
use held::{Document, Event, Model, Trainer};

fn teacher() -> Model {
    trainer(&[]).train(&corpus(300, 0, sentence)).unwrap()
}

fn student<'a>(teacher: &'a Model, settings: &[(&str, &str)]) -> Trainer<'a> {
    let texts = corpus(400, 1, sentence).into_iter().map(|document| Ok(Document::new(document.text)));
    trainer(&[&[("learn_vectors", "false"), ("teacher_ratio", "10")], settings].concat())
        .teacher(teacher)
        .unlabelled(texts)
}

#[test]
fn the_student_learns_nesting_and_roles_that_only_the_teacher_shows() {
    // Its own documents have every label, but only in the active voice.
    let few: Vec<Document> =
        corpus(30, 2, sentence).into_iter().filter(|one| !one.text.contains(" was ")).collect();
    let (teacher, dev, test) = (teacher(), corpus(20, 3, sentence), corpus(60, 4, sentence));
    let alone = trainer(&[]).dev(&dev).train(&few).unwrap();
    let [taught, again] =
        [1, 3].map(|threads| student(&teacher, &[]).dev(&dev).threads(threads).train(&few).unwrap());
    assert!(
        f1(&alone, &test) < 0.7 && f1(&taught, &test) > 0.8,
        "{} {}",
        f1(&alone, &test),
        f1(&taught, &test)
    );
    assert!(taught.to_bytes() == again.to_bytes());
}

#[test]
fn labels_that_only_one_of_them_knows_are_not_passed_over_in_silence() {
    let (teacher, brief) = (teacher(), [("epochs", "1")]);
    let renamed = corpus(30, 2, |rng| sentence(rng).replace("[LOC", "[PLACE"));
    assert!(
        student(&teacher, &brief).train(&renamed).unwrap_err().to_string().contains("does not know PLACE")
    );
    assert!(
        student(&teacher, &brief)
            .map(held_core::relabel::LabelMap::new([("LOC", "PLACE")]).unwrap())
            .train(&renamed)
            .is_ok()
    );

    let mut warnings = String::new();
    let listen =
        |event| warnings.extend(if let Event::Warning(message) = event { Some(message) } else { None });
    student(&teacher, &brief).on_event(listen).train(&corpus(30, 2, crate::common::flat_sentence)).unwrap();
    assert!(
        warnings.contains("a label that the training data lacks") && warnings.contains("ORG"),
        "{warnings}"
    );
    let idle = Trainer::new().labels(tree()).teacher(&teacher).train(&renamed);
    assert!(idle.unwrap_err().to_string().contains("--unlabelled"));
}

#[test]
fn a_later_run_takes_the_labels_from_the_journal_even_if_its_end_is_cut() {
    let (teacher, documents, folder) = (teacher(), corpus(30, 2, sentence), tempfile::tempdir().unwrap());
    let (path, journal, brief) = (folder.path().join("m"), folder.path().join("m.taught"), [("epochs", "2")]);
    let stop = AtomicBool::new(false);
    let listen = |event| stop.store(matches!(event, Event::Step { .. }), Ordering::Relaxed);
    assert!(
        student(&teacher, &brief).stop_when(&stop).on_event(listen).train_to_file(&documents, &path).is_err()
    );
    let (kept, unbroken) =
        (std::fs::read(&journal).unwrap(), student(&teacher, &brief).train(&documents).unwrap());
    assert!(!kept.windows(6).any(|window| window == b"robbed"));
    // Only labels that differ from the teacher's can show that the journal was read.
    let mut forged = kept.clone();
    (0..kept.len())
        .filter(|&at| kept[at..].starts_with(b"LOC"))
        .for_each(|at| forged[at..at + 3].copy_from_slice(b"ORG"));
    let (content, checksum) = forged[8..].split_last_chunk_mut::<16>().unwrap();
    *checksum = xxhash_rust::xxh3::xxh3_128(content).to_le_bytes();

    for (text, is_equal) in [(&kept[..], true), (&kept[..kept.len() - 9], true), (&forged, false)] {
        std::fs::write(&journal, text).unwrap();
        let model = student(&teacher, &brief).train_to_file(&documents, &path).unwrap();
        assert!((model.to_bytes() == unbroken.to_bytes()) == is_equal && !journal.exists());
    }
}

#[test]
fn the_text_may_be_a_single_token() {
    let (teacher, documents) = (teacher(), corpus(30, 2, sentence));
    let student = trainer(&[("epochs", "2")]).teacher(&teacher);
    assert_eq!(
        student.unlabelled([Ok(Document::new("."))]).train(&documents).unwrap().info().unlabelled_tokens,
        1
    );
}
