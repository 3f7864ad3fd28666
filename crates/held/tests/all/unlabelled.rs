//! PLsNER, pseudo-labels, and vectors from the user's own text.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::common::{corpus, f1, name, sentence, tagged, trainer_of};
use held::{Document, ErrorKind, Event, Model, Result, VectorTrainer};
use held_nn::Rng;

fn text(documents: &[Document]) -> Vec<Result<Document>> {
    documents.iter().map(|document| Ok(Document::new(&document.text))).collect()
}

#[test]
fn plsner_learns_two_levels_with_each_likelihood_and_input() {
    for setting in [("likelihood", "sentence"), ("likelihood", "word"), ("inner_reads", "predicted")] {
        let trained =
            trainer_of("plsner", &[setting, ("word_window", "7")]).train(&corpus(300, 0, sentence)).unwrap();
        let (loaded, test) = (Model::from_bytes(&trained.to_bytes()).unwrap(), corpus(100, 1, sentence));
        let report = held::evaluate(&test, &tagged(&loaded, &test), loaded.labels()).unwrap();
        assert!(report.m1.f1 > 0.95 && report.inner.f1 > 0.95, "{setting:?}: {:?}", report.m1);
    }
}

#[test]
fn plsner_keeps_what_it_knows_when_a_label_is_added() {
    let old = trainer_of("plsner", &[("word_window", "7")]).train(&corpus(300, 0, sentence)).unwrap();
    let more = corpus(20, 2, |rng| sentence(rng) + " It was [DATE Monday].");
    let new = trainer_of("plsner", &[("epochs", "0")]).init(&old).train(&more).unwrap();
    assert!(new.info().labels.contains_key("DATE") && f1(&new, &corpus(100, 1, sentence)) > 0.9);
}

/// Towns and firms, which nothing but their sentences tells apart.
struct World(Vec<String>);

impl World {
    fn new() -> Self {
        let mut rng = Rng::with_seed(7);
        Self((0..60).map(|_| name(&mut rng)).collect())
    }

    /// Names from `range`, in a sentence that `tells` their kind or in one that does not.
    fn documents(
        &self,
        count: usize,
        range: std::ops::Range<usize>,
        tells: impl Fn(&mut Rng) -> bool,
    ) -> Vec<Document> {
        corpus(count, count as u64, |rng| {
            let index = rng.usize(range.clone());
            let (label, before, after) =
                [("LOC", "we live in", "town"), ("ORG", "they work for", "plc")][index % 2];
            let (before, after) = if tells(rng) { (before, after) } else { ("I like", "too") };
            format!("{before} [{label} {}] {after}", self.0[index])
        })
    }

    /// The F1 on names that no labelled document has, without and with the unlabelled text.
    fn gain(&self, base: &str, settings: &[(&str, &str)]) -> [f64; 2] {
        let (train, archive) =
            (self.documents(400, 0..20, Rng::bool), self.documents(3000, 20..60, |_| true));
        let (dev, test) = (self.documents(99, 20..40, |_| false), self.documents(200, 40..60, |_| false));
        // A name has only one sentence in the archive, and its copies count as one document.
        let settings = [settings, &[("min_documents", "1")]].concat();
        let trainer = || trainer_of(base, &settings).dev(&dev);
        [trainer(), trainer().unlabelled(text(&archive))]
            .map(|trainer| f1(&trainer.train(&train).unwrap(), &test))
    }
}

#[test]
fn pseudo_labels_teach_new_names() {
    for (base, setting) in
        [("fast", ("learn_vectors", "false")), ("cnn", ("layers", "2")), ("blstm-crf", ("layers", "1"))]
    {
        let [without, with] = World::new()
            .gain(base, &[setting, ("pseudo_start", "0.2"), ("pseudo_full", "0.3"), ("patience", "0")]);
        assert!(without < 0.8 && with > without + 0.15, "{base}: {without} and {with}");
    }
}

#[test]
fn vectors_from_the_unlabelled_text_teach_new_names() {
    let [without, with] = World::new().gain("fast", &[("pseudo_weight", "0")]);
    assert!(without < 0.8 && with > 0.9, "{without} and {with}");
}

#[test]
fn every_recipe_gives_the_same_bytes_on_any_threads_and_after_a_stop() {
    let (documents, archive) = (corpus(60, 0, sentence), corpus(500, 1, sentence));
    let folder = tempfile::tempdir().unwrap();
    for base in ["fast", "tiny", "cnn", "blstm-crf", "held", "plsner"] {
        let (path, stop) = (folder.path().join(base), AtomicBool::new(false));
        let trainer = |archive| trainer_of(base, &[("epochs", "3")]).unlabelled(text(archive));
        let unbroken = trainer(&archive).train(&documents).unwrap().to_bytes();
        let listen = |event| stop.store(matches!(event, Event::Epoch { epoch: 2, .. }), Ordering::Relaxed);
        let stopped =
            trainer(&archive).threads(3).stop_when(&stop).on_event(listen).train_to_file(&documents, &path);
        assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Interrupted);
        let other = trainer(&archive[1..]).resume(true).train_to_file(&documents, &path);
        assert!(other.unwrap_err().to_string().contains("cannot resume"), "{base}");
        let resumed = trainer(&archive).threads(2).resume(true).train_to_file(&documents, &path).unwrap();
        assert!(resumed.to_bytes() == unbroken, "{base}");
    }
}

#[test]
fn written_vectors_do_not_depend_on_threads_and_put_like_words_together() {
    let (world, folder) = (World::new(), tempfile::tempdir().unwrap());
    let archive = world.documents(3000, 0..60, |_| true);
    let [one, three, binary] = [("a.vec", 1), ("b.vec", 3), ("c.bin", 2)].map(|(name, threads)| {
        let trainer =
            VectorTrainer::new().set("width", 8).unwrap().set("min_documents", 1).unwrap().threads(threads);
        trainer.train_to_file(text(&archive), folder.path().join(name)).unwrap();
        std::fs::read(folder.path().join(name)).unwrap()
    });
    assert!(one == three);
    let written = String::from_utf8(one).unwrap();
    let (header, rows) = written.split_once('\n').unwrap();
    assert_eq!(header, "68 8");
    let (mut vectors, mut records) = (std::collections::HashMap::new(), b"68 8\n".to_vec());
    for (word, numbers) in rows.lines().map(|row| row.split_once(' ').unwrap()) {
        let vector: Vec<f32> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        records.extend(
            word.bytes()
                .chain(*b" ")
                .chain(vector.iter().flat_map(|value| value.to_le_bytes()))
                .chain(*b"\n"),
        );
        vectors.insert(word, vector);
    }
    assert!(records == binary);
    let distance = |a: usize, b: usize| -> f32 {
        vectors[&*world.0[a]].iter().zip(&vectors[&*world.0[b]]).map(|(a, b)| (a - b).powi(2)).sum()
    };
    assert!((0..58).all(|word| distance(word, word + 2) < distance(word, word + 1)));
}

#[test]
fn wrapped_text_streams_in_whole_sentences() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "Ada went\nto town.\nBea stayed.\n").unwrap();
    let texts: Vec<String> = held::stream(&file).unwrap().map(|document| document.unwrap().text).collect();
    assert_eq!(texts, ["Ada went\nto town.\n", "Bea stayed.\n"]);
}
