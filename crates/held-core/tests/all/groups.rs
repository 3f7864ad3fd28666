//! Which names are one person. All of them are fictional.

use held_core::document::check_entities;
use held_core::groups::Grouper;
use held_core::{Document, Entity};
use proptest::prelude::*;

/// `|` parts the people, and `;` the names of one.
fn document(people: &str) -> Document {
    let mut text = String::new();
    let mut entities = Vec::new();
    for (group, person) in people.split('|').enumerate() {
        for name in person.split(';').map(str::trim) {
            let start = text.chars().count();
            let mut entity = Entity::new(start, start + name.chars().count(), "PERSON");
            entity.group = Some(group.to_string());
            entities.push(entity);
            text += &format!("{name} came. ");
        }
    }
    let mut document = Document::annotated(text, entities);
    check_entities(&mut document).unwrap();
    document
}

/// The order of the mentions must not matter, so they are also tried backwards.
fn check(grouper: &Grouper, people: &str) {
    let backwards =
        Vec::from_iter(people.rsplit('|').map(|person| Vec::from_iter(person.rsplit(';')).join(";")))
            .join("|");
    for document in [people, &backwards].map(document) {
        let wanted =
            document.entities.iter().flatten().map(|entity| entity.group.as_ref().unwrap().parse().unwrap());
        assert_eq!(grouper.group_entities(&document), wanted.collect::<Vec<usize>>(), "{}", document.text);
    }
}

#[test]
fn a_broken_name_is_the_same_name() {
    check(&Grouper::default(), "Ada Marrow; Mar\u{200b}row; Marr0w; Ada Mar-\nrow | Bo Tarn");
}

#[test]
fn the_forms_of_one_name_are_one_group() {
    for people in [
        "Ada Quill; Quill; Ada; A. Quill; Ms Quill; ADA QUILL; QUILL, Ada; Quill's; Dr. Ada Quill; A.Q.; poor Ada",
        "João Carlos da Silva; Joao Silva; Sr. Silva; João Carlos; J. C. Silva; SILVA, João",
        "Hans Müller; Herr Mueller; Müllers; Kommissar Müller",
        "Jan Kowalski; Jana Kowalskiego; Kowalskiemu; Kowalskim",
        "Иван Петров; Ивана Петрова; Петрову; Петровым",
        "Mikko Virtanen; Virtasen; Virtaselle",
        "Ayşe Demir; Ayşe'nin; Demir'e",
        "Marcelo Souza; Marcelo Sousa; Marcleo Souza",
        "William O'Hara; Bill O’Hara; O'Hara",
        "Harwick Water Board; HWB; H.W.B.",
        "Technische Universität Harwick; TU Harwick",
        "Mr Quill; Officer Quill; Quill",
        "ben quill; quill; mr quill",
        "Hig\u{ad}gins; Higgins; Zoe\u{308} Higgins; Zoë",
    ] {
        check(&Grouper::default(), people);
    }
}

#[test]
fn relatives_and_lookalikes_stay_apart() {
    for people in [
        "Augusta Dias; Augusta | Augus",
        "Ada Quill; Ada; Mrs Quill | Ben Quill; Ben; Mr Quill; B. Quill",
        "Paul Weber | Frau Weber",
        "Mr Quill | Mrs Quill | Miss Quill",
        "Daniel Silva; Daniel | Daniela Silva; Daniela",
        "Maria Costa | Marta Costa | Mario Costa",
        "Paulo | Paula",
        "Dr Quill | Miss Quill",
        "José Maria Silva | Maria Silva",
        "Anna Kowalska; Anny Kowalskiej; Kowalskiej | Jan Kowalski; Kowalskiego",
        "Marco | Marcos Lima | Nuno | Rui Nunes",
        "Ben Quill Jr. | Ben Quill Sr. | Ben Quill",
        "José Lima Filho | José Lima",
        "Ada B. Quill | Ada C. Quill",
        "Иван Петров | Анна Петрова",
        "Ada Quill | the Quills",
        "Ada | a friend of Ada | Ada's mother",
        "York | New York",
        "Sudan | South Sudan",
        "12 March 2005 | March 2005 | 2005",
        "Bank of Harwick | Bank of Zoëtown",
    ] {
        check(&Grouper::default(), people);
    }
}

#[test]
fn a_name_that_fits_two_people_is_forced_on_neither() {
    for people in [
        "Ada Quill | Ben Quill | Quill; QUILL; Quill's",
        "Ada Quill | Ada Marsh | Ada",
        "Lucas Oliveira; Lucas Olivera | Luana Oliveira | Oliveira",
        "Ada Quill | Amy Quill | A. Quill",
        "Mr Ben Quill | Hugo Quill | Mr Quill",
        "Robin Quill | Mr Quill | Mrs Quill",
    ] {
        check(&Grouper::default(), people);
    }
}

#[test]
fn labelled_groups_teach_titles_aliases_and_wrong_fits_but_nothing_of_one_document() {
    let surnames =
        ["Quill", "Marsh", "Fenn", "Tarr", "Voss", "Lund", "Orr", "Pike", "Roe", "Sayle", "Urry", "Wray"];
    let titled =
        surnames.map(|name| document(&format!("Warden {name}; X{name} {name} | Harbour Gang; the Eels")));
    let taught = Grouper::learn(&titled, 2);
    let people = "Warden Oake; Ilse Oake | Harbour Gang; the Eels";
    check(&taught, people);
    assert_eq!(Grouper::default().group_entities(&document(people)), [0, 1, 2, 3]);
    assert_eq!(Grouper::learn(&[titled[0].clone(), titled[0].clone()], 2), Grouper::default());
    assert_eq!(Grouper::learn(&titled, 13), Grouper::default());

    let places = surnames.map(|name| document(&format!("{name} | {name} Heath")));
    check(&Grouper::learn(&places, 2), "Oake; OAKE | Oake Heath");
}

#[test]
fn given_groups_stay_and_take_in_the_mentions_that_are_theirs() {
    let mut document = document("Ada Quill; Quill; Ada | Ben Marsh; Marsh | Fenn; Fenn; Fenn");
    let given = [None, Some("1"), None, None, None, Some("x"), Some("y"), None];
    document
        .entities
        .iter_mut()
        .flatten()
        .zip(given)
        .for_each(|(entity, given)| entity.group = given.map(String::from));
    Grouper::default().complete(&mut document);
    let names =
        Vec::from_iter(document.entities.iter().flatten().map(|entity| entity.group.as_deref().unwrap()));
    assert_eq!(names, ["1", "1", "1", "2", "2", "x", "y", "3"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_names_get_groups_by_first_mention_and_equal_ones_get_the_same(
        names in prop::collection::vec("(Mr|de|Jr|sr|New|old|[AaİßЖж語7]{1,5}|[-.,'’( \u{301}\u{ad}]){1,6}[a7.]", 1..12)
    ) {
        let document = document(&[names.join("|"), names.join("|")].join("|"));
        let groups = Grouper::default().group_entities(&document);
        prop_assert_eq!(&groups[..names.len()], &groups[names.len()..]);
        prop_assert!((0..groups.len()).all(|at| groups[at] <= groups[..at].iter().max().map_or(0, |last| last + 1)));
    }
}
