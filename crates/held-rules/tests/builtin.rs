//! The builtin rules. All numbers are made up, or are the samples of those who issue them.

use held_rules::Rules;

fn found(text: &str, are_doubtful: bool) -> Vec<(String, String)> {
    let rules = Rules::builtin();
    let matches = rules.find(text).into_iter().filter(|one| one.is_doubtful == are_doubtful);
    let sliced =
        |one: &held_rules::Match| String::from_iter(text.chars().take(one.extent.end).skip(one.extent.start));
    matches.map(|one| (one.label.to_owned(), sliced(&one))).collect()
}

/// Each sample has what is to be found between `<` and `>`.
fn assert_finds(label: &str, samples: &[&str]) {
    let is_wrong = |sample: &&&str| {
        let expected =
            sample.split(['<', '>']).skip(1).step_by(2).map(|text| (label.to_owned(), text.to_owned()));
        let text = format!("Zoë: {}.", sample.replace(['<', '>'], ""));
        let found = found(&text, false);
        (found != Vec::from_iter(expected)).then(|| println!("{sample:?}: {found:?}")).is_some()
    };
    assert_eq!(samples.iter().filter(is_wrong).count(), 0, "{label}");
}

#[rustfmt::skip]
const CHECKED: [(&str, &str); 20] = [
    ("CPF", "529.982.247-25"), ("CPF", "39053344705"), ("CNPJ", "11.222.333/0001-81"), ("CNPJ", "12.ABC.345/01DE-35"),
    ("CNS", "700 0000 0000 0005"), ("NIF", "123456789"), ("CARTAO_CIDADAO", "00000000 0 ZZ4"), ("NISS", "11234567892"),
    ("DNI", "12345678Z"), ("NIE", "X1234567L"), ("NUSS", "28 12345678 40"), ("STEUER_ID", "86 095 742 719"),
    ("PERSONALAUSWEIS", "L01X00T471"), ("RVNR", "15 070649 C 103"), ("KVNR", "A123456780"), ("NHS", "943 476 5919"),
    ("CARD", "4111 1111 1111 1111"), ("CARD", "378282246310005"), ("IBAN", "DE89 3704 0044 0532 0130 00"),
    ("IBAN", "GB82WEST12345698765432"),
];

#[test]
fn a_number_needs_its_check_digit() {
    for (label, number) in CHECKED {
        assert_finds(label, &[&format!("<{number}>")]);
        let (front, last) = number.split_at(number.len() - 1);
        let others = if last.parse::<u8>().is_ok() { "0123456789" } else { "ABCLZ" };
        for wrong in others.chars().map(|other| format!("{front}{other}")).filter(|wrong| wrong != number) {
            assert!(!found(&wrong, false).contains(&(label.into(), wrong.clone())), "{wrong}");
        }
    }
}

#[test]
fn a_mistyped_number_is_doubtful_if_its_form_or_a_word_gives_it_away() {
    for text in [
        "529.982.247-26",
        "CPF 39053344706",
        "DE89 3704 0044 0532 0130 01",
        "account no. 31926819",
        "ada@office",
    ] {
        assert_eq!((found(text, false).len(), found(text, true).len()), (0, 1), "{text}");
    }
    assert_eq!(found("39053344706", true), []);
}

#[test]
fn numbers_are_found_as_people_type_them() {
    assert_finds(
        "CARD",
        &[
            "<4111\u{a0}1111\u{a0}1111\u{a0}1111>",
            "<4111 1111\r\n1111 1111>",
            "<4111–1111–1111–1111> 12 times",
            "no 12 <4111111111111111>",
            "<41\u{200b}11111111111111>",
            "<４１１１１１１１１１１１１１１１>",
            "番号<4111111111111111>です",
        ],
    );
    assert_finds("CPF", &["CPF<529.982.247-25>", "<529.982.247-\n25>", "Ada,34,<52998224725>,7"]);
    assert_finds("IBAN", &["<es91 2100 0418 4502 0005 1332> for him", "<PT50 0002 0123 1234 5678 9015 4>"]);
    assert_finds("DNI", &["D.N.I. <12.345.678>", "<12345678-z>"]);
    assert_finds("SSN", &["<123-45-6789>", "SSN: <612345678>"]);
    assert_finds("NINO", &["<AB 12 34 56 C>", "<ab123456c>"]);
    assert_finds("PASSPORT", &["Passport no. <X1234567>"]);
}

#[test]
fn phones_of_six_countries() {
    assert_finds(
        "PHONE",
        &[
            "<+55 (11) 91234-5678>",
            "<(11) 3456-7890>",
            "<91234-5678>",
            "<+351 912 345 678>",
            "<213 456 780>",
            "<612 34 56 78>",
            "<91 123 45 67>",
            "<+49 (0)30 901820>",
            "<030/9018 20>",
            "<0151 23456789>",
            "<020 7946 0958>",
            "<07700 900123>",
            "<+44 20 7946 0958> 12 times",
            "<(202) 555-0142>",
            "<202-555-0142>",
            "<+1 202.555.0142>",
            "Tel. <555-0142>",
            "<612345678>/<612345679>",
            "<030 901820>\n2. Next",
            "<(+34) 612 345 678>",
            "<0034 612345678>",
        ],
    );
}

#[test]
fn dates_in_four_languages() {
    assert_finds(
        "DATE",
        &[
            "<12/03/2004>-<15/03/2004>",
            "<2004-03-12>T10:00",
            "<3/25/04>",
            "<1. 2. 2004>",
            "<12th of March, 2004>",
            "<March 12, 2004>",
            "<12. März 2004>",
            "<12 DE MARÇO DE 2004>",
            "<1º de maio>",
            "<3 de enero del 2004>",
            "<12-Mar-04>",
            "<Sept. 2004>",
            "<12 March\n2004>",
            "born in <1965>",
            "by phone on <12.03.2004>",
            "<12 marc\u{327}o 2004>",
        ],
    );
}

#[test]
fn addresses_and_plates() {
    assert_finds(
        "EMAIL",
        &[
            "(<ada.quill+x@mail.example.org>)",
            "'<zoë@exämple.de>'",
            "<ada@\nexample.com>",
            "<a-\nda@example.com>",
        ],
    );
    assert_finds("URL", &["(<https://example.org/a?b=c>)", "<www.example.de>, <example.com/x>"]);
    assert_finds("IP", &["<192.0.2.7>:80", "<2001:db8::7>"]);
    assert_finds(
        "PLATE",
        &[
            "<ABC-1234>",
            "<BRA2E19>",
            "<12-AB-34>",
            "<1234 BCD>",
            "<DA-XY 123>",
            "<AB51 CDE>",
            "plate <KLM 902>",
        ],
    );
}

#[test]
fn ordinary_figures_are_nothing() {
    assert_finds(
        "",
        &[
            "2004-2005",
            "Article 12 2004-2005",
            "200 000 000 euros",
            "1500 GBP",
            "3.14159265358",
            "section 1.2.10",
            "5 may go",
            "10:30:15",
            "no. 40593/04",
            "31/31/2004",
            "1.234.567,89",
            "999.1.1.1",
            "ISO-9001",
            "a @ b",
            "2001 2002 2003 2004",
            "120/80 mmHg",
        ],
    );
}

#[test]
fn any_text_gives_matches_that_lie_in_it_and_do_not_cross() {
    let parts = [
        "4111", "1", "0", "+", " ", "-", ".", "@", "\n", "é", "\u{301}", "\u{200b}", "May", "DE89", "www.",
        "tel", "(", "語",
    ];
    let rules = Rules::builtin();
    for mut rng in (0..3000).map(fastrand::Rng::with_seed) {
        let text: String = (0..30).map(|_| parts[rng.usize(..parts.len())]).collect();
        let matches = rules.find(&text);
        for one in &matches {
            assert_eq!(
                text[one.bytes.clone()],
                String::from_iter(text.chars().take(one.extent.end).skip(one.extent.start))
            );
            let crosses = |other: &held_rules::Match| {
                one.bytes.start < other.bytes.start
                    && (other.bytes.start + 1..other.bytes.end).contains(&one.bytes.end)
            };
            assert!(
                one.is_doubtful || !matches.iter().any(|other| !other.is_doubtful && crosses(other)),
                "{text:?}"
            );
        }
    }
}

#[test]
fn dates_in_a_list_and_the_numbers_of_records() {
    assert_finds(
        "DATE",
        &["born in <1978>, <1981> and <1986>, or 1990", "on <18 and 19 May 1998>", "am <3.-5. Mai 2021>"],
    );
    let doubted = ["application no. 40593/04", "Fallnummer: 4471123", "room no. 12", "cost 123456"]
        .map(|text| found(text, true).len());
    assert_eq!(doubted, [1, 1, 0, 0]);
}

#[test]
fn short_dates_are_found_and_doses_are_not() {
    assert_finds(
        "DATE",
        &["vom <28.12.> bis <04.01.2023>", "ED <11/2019>, seit <03/21>", "de <10 a 12/03/2023>"],
    );
    assert_finds(
        "DATE",
        &["Insulin 12-8-10 IE", "in 2000 ml", "1500 MCG", "HLA-B 27", "CEP 01310-100", "pH 7.10."],
    );
    for text in ["Pat.-ID: 4471123", "NUIPC 123/23.4PBLSB", "Az. 123 Js 4567/23", "hospital number K1234567"]
    {
        assert!(found(text, true).iter().any(|(_, number)| text.ends_with(&format!(" {number}"))), "{text}");
    }
}
