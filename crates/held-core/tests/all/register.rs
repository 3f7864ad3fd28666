//! Finding typed names in their report. All names are fictional.

use held_core::coverage::Coverage;
use held_core::document::{check_entities, entities, set_key};
use held_core::register::Register;
use held_core::{Document, Notes};
use proptest::prelude::*;

fn row(text: &str, victims: &str, suspects: &str) -> (Document, String) {
    let (mut document, mut notes) = (Document::new(text), Notes::default());
    set_key(&mut document, "Vítima", victims);
    set_key(&mut document, "S", suspects);
    Register::new(["V=vítima", "S"]).unwrap().annotate(&mut document, &mut notes).unwrap();
    (document, notes.messages().collect())
}

/// `marked` has `[V …]` and `[S …]` around what should be found.
#[track_caller]
fn assert_finds(marked: &str, victims: &str, suspects: &str) {
    let text = marked.replace("[V ", "").replace("[S ", "").replace(']', "");
    let mut shown = Vec::from_iter(text.chars().map(String::from));
    for entity in entities(&row(&text, victims, suspects).0).iter().rev() {
        shown[entity.start].insert_str(0, &format!("[{} ", entity.label));
        shown[entity.end - 1].push(']');
    }
    assert_eq!(shown.concat(), marked, "{victims:?} and {suspects:?}");
}

#[test]
fn a_name_is_found_however_a_clerk_types_it() {
    let marked = "Na terça, [V Conceição Aparecida Valadão], 40, foi ferida. Segundo a polícia, [V Valadão] passa bem.";
    for typed in [
        "Conceição Aparecida Valadão",
        "CONCEICAO APARECIDA VALADAO",
        "conceição valadão",
        "VALADÃO, Conceição",
        "Valadão Conceição Aparecida",
        "Conceição A. Valadão",
        "Conceição Aparecida de Lurdes Valadão",
        "Conceição Aparecida",
        "Conseição Aparecida Valdão",
        "Sra. Conceição  Valadão\u{a0}",
        "Valadão",
    ] {
        assert_finds(marked, typed, "");
    }
}

#[test]
fn parts_and_variants_of_a_name_are_mentions_and_other_people_are_not() {
    for (marked, victims, suspects) in [
        (
            "Police say [S Ben Quill] shot [V Ada Quill]. Later Quill fled, and [V Ada] died.",
            "Ada Quill",
            "Ben Quill",
        ),
        ("So [V Ada Quill] met Ben Quill. Then Quill left.", "Ada Quill", "-"),
        (
            "So [V Ada Quill] fell on Quill Street. When [V Quill] woke, [V Quill]'s bag was gone.",
            "Ada Quill",
            "",
        ),
        ("So [V Rose Young] rose. The young man helped [V Young].", "ROSE YOUNG", ""),
        ("So [S William O'Hara] ran. Police held [S O'Hara] on Monday.", "", "Bill O'Hara"),
        ("So [S Ben Quill Jr] shot [V Ben Quill] on Monday.", "Ben Quill", "Ben Quill Jr"),
        ("So [S Daniel Silva] hit [V Daniela Silva].", "Daniela Silva", "Daniel Silva"),
        ("So [V Ada Quill] and [V Eli Marsh] fell.", "Ada Quill\r\nEli Marsh;", ""),
        (
            "Das Opfer [V Jörg Müller] hat Anzeige erstattet, und der Zeuge sah [V Müllers] Auto.",
            "Joerg Mueller",
            "",
        ),
        ("Zatrzymano [S Kowalskiego]. Policja mówi, że [S Jan Kowalski] uciekł.", "", "KOWALSKI, Jan"),
        ("A VITIMA [V MARIA DA PAZ] FOI FERIDA. DEPOIS [V MARIA] SAIU.", "Maria da Paz", ""),
        (
            "[S two hooded men] hit the [V water tower]. the men left the tower.",
            "WATER TOWER",
            "two hooded men",
        ),
        ("the [S harwick free front] ([S hff]) struck, and the [S hff] left.", "", "Harwick Free Front"),
        ("two [S members of the [V army]] fired.", "army", "members of the army"),
        ("Nome: [V Ada Quill] Idade: 40. RÉU: [S BEN MARSH] ADV. Eli", "Ada Quill", "Ben Marsh"),
        ("警方说[V 王小明]受伤了。", "王小明", ""),
    ] {
        assert_finds(marked, victims, suspects);
    }
}

#[test]
fn a_name_that_is_missing_or_ambiguous_leaves_its_label_unknown() {
    let text = "So Ben Marsh shot Maria Costa, as Ada Quill and Eli Quill saw. Then Maria fell.";
    for (typed, nearest) in
        [("Marta Costa", "Maria Costa"), ("Maria Lopes", "Maria Costa"), ("Quill", "Eli Quill")]
    {
        let (document, notes) = row(text, typed, "Ben Marsh");
        assert_eq!(Coverage::of(&document), Coverage::only(["S"]), "{typed}");
        assert_eq!(Vec::from_iter(entities(&document).iter().map(|entity| &entity.text)), ["Ben Marsh"]);
        assert!(
            notes.ends_with(&format!("; the nearest is \"{nearest}\""))
                && notes.contains("several people") == (typed == "Quill"),
            "{notes}"
        );
    }
}

#[test]
fn a_row_with_no_name_is_not_filled_in_and_a_dash_means_nobody() {
    assert_eq!(row("Nothing happened.", " ", ";").0.entities, None);
    for dash in ["-", " – ", "'-"] {
        let (document, _) = row("Nothing - happened.", dash, "");
        assert_eq!(
            (Coverage::of(&document), document.entities),
            (Coverage::only(["V", "S"]), Some(Vec::new()))
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..ProptestConfig::with_cases(1500) })]

    #[test]
    fn any_names_in_any_text_give_entities_that_lie_where_they_say(
        parts in prop::collection::vec(
            prop::collection::vec(prop::sample::select(vec![
                "Ada ", "Quill", "Quil ", "QUILL ", "É", "e\u{301}", " ", "\n", ". ", ", ", "-", "'", "(", ")", "A.", "da ", "Jr", "Dr ", "the ", "王", "7", "ß", "AQM",
            ]), 0..12),
            3,
        )
    ) {
        let (mut document, _) = row(&(parts[0].concat() + &parts[1].concat()), &parts[1].concat(), &parts[2].concat());
        prop_assert!(check_entities(&mut document).is_ok());
    }
}
