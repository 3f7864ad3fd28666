//! Layout, broken words and caseless text. Every name is fictional.

use held_core::offsets::CharIndex;
use held_core::spelling::{mended, swaps};
use held_core::typed::{Mark, tokens};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PROSE: &str = "On the way home from the harbour, Ada Maria Quill of Little Harwick met two men who asked her for the way \
    to the Royal Northern Infirmary. She later told Sergeant Bo van Tarn that one of them had carried a bag, and that the \
    other had called him Cy. Nobody else at the Old Canal Trading Company had seen them on that day.";

/// The words as they are spelled, with `|` for a break and `~` before a caseless word.
fn shown(text: &str) -> String {
    let (tokens, marks) = tokens(text);
    let words = tokens.iter().zip(marks).map(|(token, mark)| match mark {
        Mark::Break(_) => "|".to_owned(),
        Mark::Caseless => format!("~{}", mended(token.bytes.of(text))),
        Mark::None => mended(token.bytes.of(text)).into_owned(),
    });
    Vec::from_iter(words).join(" ")
}

fn wrapped(text: &str, width: usize, line_end: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split(' ') {
        match lines.last_mut().unwrap() {
            line if line.is_empty() => *line += word,
            line if line.len() + 1 + word.len() <= width => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.join(line_end)
}

#[test]
fn wrapping_means_nothing_at_any_width_in_any_case_with_any_line_end() {
    for (text, narrowest) in [(PROSE.to_owned(), 30), (PROSE.to_uppercase(), 40), (PROSE.to_lowercase(), 40)]
    {
        for width in narrowest..=150 {
            for line_end in ["\n", "\r\n", "\r", " \n", "\n    "] {
                let lines = wrapped(&text, width, line_end);
                assert_eq!(shown(&lines), shown(&text), "{lines}");
            }
        }
    }
    assert_eq!(shown(&wrapped(PROSE, 60, "\n\n")), shown(PROSE));
    assert_eq!(shown("He met Ada\nQuill at noon."), "He met Ada Quill at noon .");
}

#[test]
fn every_kind_of_list_has_a_break_between_its_items() {
    let short = ["Ada Quill", "Bo van Tarn", "Cy Marrow"];
    let long = [
        "Royal Northern Infirmary of Little Harwick",
        "Old Canal Trading Company of Great Harwick",
        "Harwick and District Savings Bank Limited",
    ];
    for items in [short, long] {
        for (marker, between) in
            [("", "\n"), ("", "\r\n\r\n"), ("", "\t"), ("", "      "), ("- ", "\n"), ("•\t", "\n")]
        {
            let list = items.map(|item| format!("{marker}{item}")).join(between);
            assert_eq!(shown(&list), items.join(" | "), "{list}");
            let prose = wrapped(PROSE, 70, "\n");
            assert!(
                shown(&format!("{prose}\nPresent:\n{list}\n\n{prose}")).contains(&items.join(" | ")),
                "{list}"
            );
        }
    }
    assert_eq!(shown("ada quill\nbo tarn\nthey left."), "~ada ~quill | ~bo ~tarn | ~they ~left .");
    assert_eq!(shown("1. Ada Quill\n2. Bo Tarn"), "1 . Ada Quill | 2 . Bo Tarn");
    assert_eq!(shown("Harwick Ltd.\nQuill J.\nTarn"), "Harwick Ltd . | Quill J . | Tarn");
}

#[test]
fn a_heading_and_a_field_end_with_their_line() {
    let form = "Name of the person who reported it: Ada Maria Quill\nPlace: the old canal at the edge of Little Harwick\nOfficer: Tarn";
    assert!(shown(form).contains("Harwick | Officer"));
    assert!(shown(form).contains("Quill | Place"));
    assert!(shown(&format!("Statement of Bo Tarn\n{}", wrapped(PROSE, 70, "\n"))).contains("Tarn | On"));
    assert!(
        shown(&format!("Statement that was taken on the next day from Bo Tarn\n{PROSE}"))
            .contains("Tarn | On")
    );
}

#[test]
fn a_broken_word_is_one_token_with_its_usual_spelling() {
    let invisible =
        ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{200e}', '\u{2060}', '\u{2063}', '\u{feff}'];
    for mark in invisible {
        assert_eq!(
            shown(&format!("In {mark}Har{mark}{mark}wi{mark}ck{mark}, 19{mark}99")),
            "In Harwick , 1999",
            "{mark:?}"
        );
    }
    for word in ["Har-\nwick", "Har\u{ad}\r\n  wick"] {
        assert_eq!(shown(&format!("In {word} now")), "In Harwick now");
    }
    assert_eq!(shown("So Qui11 and Marr0w to1d Bo TARR0W"), "So Quill and Marrow told Bo TARROW");
}

#[test]
fn codes_compounds_and_neighbours_stay_apart() {
    assert_eq!(shown("The PW1 H1N1 1st 5mg 10mg A1 CO2"), "The PW 1 H 1 N 1 1 st 5 mg 10 mg A 1 CO 2");
    assert_eq!(
        shown("Ada\u{200b}Quill met Tarn-\nMarrow, the US-\nborn"),
        "Ada Quill met Tarn - Marrow , the US - born"
    );
}

#[test]
fn only_a_stretch_without_case_is_caseless() {
    assert_eq!(shown("ADA SAß 2 H"), "~ADA ~SAß 2 ~H");
    assert_eq!(shown("ada quill, BP low"), "~ada ~quill , ~BP ~low");
    assert!(!shown("A man ran to ADA QUILL. I saw it.\nTHE FACTS\nHe hid.").contains('~'));
    let mixed = shown(&format!("{PROSE}\nQUILL WAS NOT AT HOME.\nrang tarn, no answer\n{PROSE}"));
    assert_eq!(mixed.matches('~').count(), 9, "{mixed}");
}

#[test]
fn long_lines_and_long_words_take_linear_time() {
    // Quadratic time would never end.
    let count = 200_000;
    let row = format!("{}{}", "a".repeat(count), "\tB".repeat(count));
    assert_eq!(tokens(&row).0.len(), 2 * count + 1);
    assert_eq!(tokens(&"a\u{200b}".repeat(count)).0.len(), 1);
}

#[test]
fn a_misreading_can_be_undone() {
    for word in ["Marrow", "Quill", "Öderheim", "FEBRUARY"] {
        let misread = Vec::from_iter(swaps(word).map(|parts| parts.concat()));
        assert!(misread.len() > 3);
        assert!(
            misread.iter().all(|other| other != word && swaps(other).any(|parts| parts.concat() == word))
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tokens_are_in_order_hold_every_letter_and_digit_and_agree_in_bytes_and_code_points(
        text in "([aAé015語•:.*\\- \t\r\n\u{ad}\u{200b}\u{301}\u{2028}]|    |word ){0,40}"
    ) {
        let (tokens, marks) = tokens(&text);
        let index = CharIndex::new(&text);
        prop_assert!(tokens.is_sorted_by(|a, b| a.end <= b.start));
        for (token, mark) in tokens.iter().zip(marks) {
            prop_assert_eq!(index.bytes(token.start as usize, token.end as usize), token.bytes);
            prop_assert_eq!(mended(token.bytes.of(&text)).is_empty(), matches!(mark, Mark::Break(_)));
        }
        let held = tokens.iter().flat_map(|token| token.bytes.of(&text).chars());
        prop_assert!(held.filter(|c| c.is_alphanumeric()).eq(text.chars().filter(|c| c.is_alphanumeric())));
    }
}
