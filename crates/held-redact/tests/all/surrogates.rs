use std::collections::BTreeSet;

use chrono::NaiveDate;
use held_core::names::{Address, bearer, folded};
use held_redact::Style;

use crate::common::styled;

/// Surrogates are random, so each test draws this often.
const DRAWS: usize = 30;

fn stand_ins(text: &str, names: &[(&str, &str)]) -> Vec<String> {
    styled(text, names, Style::Surrogate).1.replacements().iter().map(|one| one.placeholder.clone()).collect()
}

#[test]
fn a_name_keeps_its_gender_its_case_and_its_relatives() {
    for _ in 0..DRAWS {
        let text = "Ada Quill and Mr Zed Quill met. ADA QUILL and Ms Tarn left with zed.";
        let [ada, zed, loud, tarn, small] =
            stand_ins(text, &[("Ada Quill", "PERSON"), ("Mr Zed Quill", "PERSON"), ("Ms Tarn", "PERSON")])
                .try_into()
                .unwrap();
        let [ada_words, zed_words] = [&ada, &zed].map(|name| Vec::from_iter(name.split(' ')));
        assert_eq!((loud, small), (ada.to_uppercase(), zed_words[1].to_lowercase()));
        assert!(
            zed_words[0] == "Mr"
                && ada_words[1] == zed_words[2]
                && tarn.starts_with("Ms ")
                && !tarn.contains(ada_words[1])
        );
        assert!(
            bearer(&folded(ada_words[0])) != Address::Male
                && bearer(&folded(zed_words[1])) != Address::Female
        );
    }
}

#[test]
fn names_are_those_of_the_texts_country() {
    let surnames = |rest: &str| {
        BTreeSet::from_iter(
            (0..400).map(|_| stand_ins(&format!("Dr. Zzz {rest}"), &[("Dr. Zzz", "PERSON")]).remove(0)),
        )
    };
    let texts = [
        ("was at the flat with the constable", ["Dr. Hargreaves", "Dr. Sutcliffe", "Dr. Kershaw"]),
        ("was at the apartment with the sheriff", ["Dr. Ramirez", "Dr. Olson", "Dr. Caldwell"]),
        ("wurde von der Polizei befragt", ["Dr. Krüger", "Dr. Schäfer", "Dr. Ebert"]),
        ("fue al hospital con los padres", ["Dr. Muñoz", "Dr. Ibáñez", "Dr. Soler"]),
        ("foi à delegacia com o celular", ["Dr. Cavalcanti", "Dr. Bezerra", "Dr. Dantas"]),
        ("foi à esquadra com o telemóvel", ["Dr. Saraiva", "Dr. Proença", "Dr. Seabra"]),
    ];
    for (at, (rest, _)) in texts.iter().enumerate() {
        let drawn = surnames(rest);
        let has = texts.map(|(_, typical)| typical.iter().any(|&name| drawn.contains(name)));
        assert_eq!(has, std::array::from_fn(|other| other == at), "{rest}");
    }
}

#[test]
fn all_dates_move_by_one_amount_and_keep_their_form() {
    let dates = [
        ("3 March 2021", "%d %B %Y"),
        ("25/12/2020", "%d/%m/%Y"),
        ("2019-01-31", "%Y-%m-%d"),
        ("Sep 9, 2020", "%b %d, %Y"),
        ("01.02.21", "%d.%m.%y"),
    ];
    let text = format!("It was on {}.", dates.map(|(date, _)| date).join(" and "));
    for _ in 0..DRAWS {
        let new = stand_ins(&text, &dates.map(|(date, _)| (date, "DATE")));
        let shift = |((old, form), new): (&(&str, &str), &String)| {
            (NaiveDate::parse_from_str(new, form).unwrap() - NaiveDate::parse_from_str(old, form).unwrap())
                .num_days()
        };
        let shifts = BTreeSet::from_iter(dates.iter().zip(&new).map(shift));
        assert!(shifts.len() == 1 && shifts.iter().all(|days| days % 7 == 0 && days.abs() > 366), "{new:?}");
    }
    let german = stand_ins("Er kam am 3. März 2021 mit dem Zug.", &[("3. März 2021", "DATE")]).remove(0);
    let months = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember";
    assert!(months.split(' ').any(|month| german.contains(&format!(". {month} 20"))), "{german}");
    for _ in 0..DRAWS {
        let both = stand_ins(
            "On March 14th or 14 March 2023.",
            &[("March 14th", "DATE"), ("14 March 2023", "DATE")],
        );
        assert_eq!(
            both[0].replace(|c: char| !c.is_numeric(), ""),
            both[1].split(' ').next().unwrap(),
            "{both:?}"
        );
    }
    assert_eq!(stand_ins("for two years", &[("two years", "DATE")]), ["[DATE_1]"]);
}

#[test]
fn no_surrogate_is_a_real_value_of_its_document() {
    let people =
        ["Oliver Bennett", "Emily Chapman", "George Dawson", "Sophie Ellis", "Thomas Evans", "Lucy Fletcher"];
    let others = [
        ("Leeds", "LOC"),
        ("Bristol", "LOC"),
        ("1999", "DATE"),
        ("1997", "DATE"),
        ("1996", "DATE"),
        ("4711", "ID"),
        ("a@x.example", "EMAIL"),
    ];
    let names = Vec::from_iter(people.map(|name| (name, "PERSON")).into_iter().chain(others));
    let text = Vec::from_iter(names.iter().map(|(name, _)| *name)).join(" and the ");
    for _ in 0..DRAWS {
        let hidden = styled(&text, &names, Style::Surrogate).0;
        assert!(
            !hidden.contains('[')
                && !names.iter().flat_map(|(name, _)| name.split(' ')).any(|word| hidden.contains(word)),
            "{hidden}"
        );
    }
}
