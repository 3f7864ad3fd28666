//! Rows, their evidence and their scores. All names are fictional.

use held_core::document::{check_entities, entities};
use held_core::rows::rows;
use held_core::score::evaluate;
use held_core::{Document, Entity, LabelTree};

/// The evidence for the first "Quill".
fn evidence(text: &str) -> String {
    let start = text[..text.to_lowercase().find("quill").unwrap()].chars().count();
    let mut document = Document::annotated(text, [Entity::new(start, start + 5, "VICTIM")]);
    check_entities(&mut document).unwrap();
    rows(&document).remove(0).evidence
}

#[test]
fn evidence_is_the_whole_sentence_however_the_text_is_laid_out() {
    for (before, sentence, after) in [
        ("It rained. ", "Dr. A. Quill was shot at 3.30 p.m. on Jan. 5 near St. Anne's.", " Nobody saw it."),
        ("“Run!” ", "Then Quill said: “I fell.”", " It was late."),
        ("it rained. ", "then quill was shot.", " nobody saw it."),
        (
            "Report 7\r\n\r\n",
            "On the way home from the harbour a man shot at\r\nAda Quill, who was walking along the old canal.",
            "\r\n",
        ),
        ("Place: Harwick\n", "Victim: Quill", "\nThe report was taken at the station on the next morning."),
    ] {
        assert_eq!(evidence(&format!("{before}{sentence}{after}")), sentence);
    }
    assert!(evidence(&format!("{0}Quill {0}", "and ".repeat(10_000))).len() < 1000);
}

const NAMES: [&str; 5] = ["Ada Quill", "Quill", "QUILL", "the Marsh", "Marsh"];

/// Some of twelve mentions, each with a random label and group.
fn random_document(rng: &mut fastrand::Rng) -> Document {
    let mut text = String::new();
    let mut all = Vec::new();
    for name in NAMES.iter().cycle().take(12) {
        let mut entity = Entity::new(text.len(), text.len() + name.len(), ["A", "B"][rng.usize(..2)]);
        entity.group = (rng.u8(..5) > 0).then(|| rng.u8(..3).to_string());
        entity.text = name.to_string();
        all.extend((rng.u8(..4) > 0).then_some(entity));
        text += &format!("{name}, ");
    }
    Document::annotated(text, all)
}

fn spelling(entity: &Entity) -> String {
    entity.text.to_lowercase().replace("the ", "")
}

fn naive_rows(document: &Document) -> Vec<((String, String), Vec<String>)> {
    let mut rows: Vec<(_, Vec<_>)> = Vec::new();
    for entity in entities(document) {
        let key = (entity.label.clone(), entity.group.clone().unwrap_or(spelling(entity)));
        match rows.iter_mut().find(|(own, _)| *own == key) {
            Some((_, names)) => names.push(spelling(entity)),
            None => rows.push((key, vec![spelling(entity)])),
        }
    }
    rows
}

#[test]
fn rows_and_groups_are_scored_as_by_going_through_every_row_and_pair() {
    for mut rng in (0..300).map(fastrand::Rng::with_seed) {
        let [gold, predicted] = [(); 2].map(|()| random_document(&mut rng));
        let report =
            evaluate(std::slice::from_ref(&gold), std::slice::from_ref(&predicted), &LabelTree::default())
                .unwrap();
        let (mut left, answers) = (naive_rows(&gold), naive_rows(&predicted));
        let wanted = left.len();
        for ((label, _), names) in &answers {
            let longest = names.iter().rev().max_by_key(|name| name.len()).unwrap();
            left.iter()
                .position(|(key, own)| key.0 == *label && own.contains(longest))
                .map(|at| left.remove(at));
        }
        let score = report.rows.micro;
        assert_eq!(
            (score.gold, score.predicted, score.correct),
            (wanted, answers.len(), wanted - left.len())
        );

        let ours = |entity: &Entity| {
            entities(&predicted).iter().find(|own| own.start == entity.start)?.group.clone()
        };
        let grouped = Vec::from_iter(entities(&gold).iter().filter(|entity| entity.group.is_some()));
        let pairs =
            || grouped.iter().enumerate().flat_map(|(at, &a)| grouped[..at].iter().map(move |&b| (a, b)));
        let groups = report.groups.unwrap();
        for (score, counts_alike) in [(groups.all, true), (groups.unlike, false)] {
            let pairs = || pairs().filter(|(a, b)| counts_alike || spelling(a) != spelling(b));
            let linked = || pairs().filter(|(a, b)| ours(a).is_some() && ours(a) == ours(b));
            let is_same = |(a, b): &(&Entity, &Entity)| a.group == b.group;
            let counts =
                (pairs().filter(is_same).count(), linked().count(), linked().filter(is_same).count());
            assert_eq!((score.gold, score.predicted, score.correct), counts);
        }
    }
}
