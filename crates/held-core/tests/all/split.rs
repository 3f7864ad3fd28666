//! Dividing documents: by label, by case and by date.

use held_core::document::{entities, set_key};
use held_core::split::Division;
use held_core::{Document, Entity};

fn stratify(documents: &[Document], ratios: &[f64], seed: u64) -> Vec<usize> {
    Division { seed, ..Division::default() }.parts(documents, ratios).unwrap()
}

/// 500 documents, with labels in one of every 2, 7, 25 and 100. The last 50 repeat the texts of others.
fn documents() -> Vec<Document> {
    let document = |index: usize| {
        let labels = [2, 7, 25, 100].into_iter().filter(|every| index.is_multiple_of(*every));
        Document::annotated(
            format!("text {}", index % 450),
            labels.map(|every| Entity::new(0, 4, every.to_string())),
        )
    };
    (0..500).map(document).collect()
}

#[test]
fn every_part_gets_its_share_of_every_label_and_equal_texts_stay_together() {
    let (documents, ratios) = (documents(), [0.6, 0.2, 0.2]);
    for seed in 0..10 {
        let parts = stratify(&documents, &ratios, seed);
        assert_eq!(parts[..50], parts[450..]);
        for label in ["2", "7", "25", "100", "any"] {
            let has_label = |index: &usize| {
                label == "any" || entities(&documents[*index]).iter().any(|entity| entity.label == label)
            };
            let holders: Vec<usize> = (0..500).filter(has_label).collect();
            for (part, ratio) in ratios.into_iter().enumerate() {
                let count = holders.iter().filter(|&&index| parts[index] == part).count();
                assert!(
                    count > 0 && (count as f64 - ratio * holders.len() as f64).abs() < 2.0,
                    "{label}: {count} in part {part}"
                );
            }
        }
    }
}

#[test]
fn the_seed_decides_and_a_ratio_of_zero_gets_nothing() {
    let split = |seed| stratify(&documents(), &[9.0, 0.0, 1.0], seed);
    assert!(split(1) == split(1) && split(1) != split(2) && !split(1).contains(&1));
}

#[test]
fn a_case_stays_together_also_when_it_is_ordered_by_its_latest_report() {
    let mut documents = documents()[..450].to_vec();
    for (index, document) in documents.iter_mut().enumerate() {
        set_key(document, "Case", &if index % 10 == 9 { String::new() } else { format!("c{}", index % 150) });
        set_key(document, "day", &index.to_string());
    }
    for order_by in [None, Some("day".to_owned())] {
        let is_ordered = order_by.is_some();
        let division = Division { keep_together: Some("case".into()), order_by, seed: 0 };
        let parts = division.parts(&documents, &[2.0, 1.0]).unwrap();
        assert!((150..450).all(|index| index % 10 == 9 || parts[index] == parts[index - 150]));
        assert!((145..155).contains(&parts.iter().sum::<usize>()));
        assert!((9..450).step_by(10).any(|index| parts[index] != parts[9]), "a blank is no case");
        assert_eq!(parts[300..].is_sorted(), is_ordered);
    }
}

#[test]
fn dates_and_numbers_are_ordered_as_people_write_them_or_else_refused() {
    let order = |values: &[&str]| {
        let dated = |(at, value): (usize, &&str)| {
            let mut document = Document::new(format!("report {at}"));
            set_key(&mut document, "date", value);
            document
        };
        let documents = Vec::from_iter(values.iter().rev().enumerate().map(dated));
        Division { order_by: Some("date".into()), ..Division::default() }.parts(&documents, &[1.0; 3])
    };
    for rising in [
        ["2", "10", "10.5"],
        ["2025-12-31", "2026-01-02 09:00:00", "2026-01-02T10:00:00"],
        ["31/12/2025", "2/1/2026", "1/2/2026"],
        ["12/31/2025", "1/2/2026 11:00 AM", "1/2/2026 1:00 PM"],
        ["03.01.26", "01.02.26", "02.02.26"],
        ["900/2025", "7/2026", "10/2026"],
        ["BO-9", "BO-10", "bo-11"],
    ] {
        assert_eq!(order(&rising).unwrap(), [2, 1, 0], "{rising:?}");
    }
    for (values, cause) in [
        (["3/1/2026", "1/2/2026", "2/2/2026"], "whether the day or the month"),
        (["3 March 2026", "4 April 2026", "5 May 2026"], "cannot be ordered"),
        (["2026-01-01", "", "2026-01-03"], "is empty"),
    ] {
        assert!(order(&values).unwrap_err().to_string().contains(cause), "{values:?}");
    }
}
