//! Tables as people really save them.

mod common;

use common::{read, read_with, refusal, seeded, shown};
use held_corpus::read::Options;
use proptest::prelude::*;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

#[test]
fn an_untidy_table_gives_what_a_clean_one_gives() {
    let clean = "id,text,unit\n0042,\"Zoë, não\",N/A\n7,Ada left.,x\n";
    let untidy = [
        clean.replace("id,text", " ID ,Text").into_bytes(),
        format!("Report\nMonday, week 2\n\n{}", clean.replace("\n7", "\n,,\n\n7")).into_bytes(),
        "Notes;;\r\nid;text;unit\r\n0042;Zoë, não;N/A\r\n7;Ada left.;x".into(),
        "id, text, unit\n0042, \"Zoë, não\", N/A\n7, Ada left., x\n".into(),
        "sep=|\nid|text|unit\n0042|Zoë, não|N/A\n7|Ada left.|x\n".into(),
        "id\ttext\tunit\t\r0042\tZoë, não\tN/A\t\r7\tAda left.\tx\t\r".into(),
        encoding_rs::WINDOWS_1252.encode(clean).0.into_owned(),
        clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let expected = json!([{"id": "0042", "text": "Zoë, não", "unit": "N/A"}, {"id": "7", "text": "Ada left.", "unit": "x"}]);
    for bytes in untidy {
        assert_eq!(json!(read("a.csv", &*bytes).unwrap()), expected, "{}", String::from_utf8_lossy(&bytes));
    }
    assert_eq!(json!(read("piped", clean).unwrap()), expected);
}

#[test]
fn a_late_byte_of_another_encoding_is_still_understood() {
    let file = ["plain words\n".repeat(30_000).as_bytes(), b"Jo\xe3o \x93left\x94\n"].concat();
    let (documents, warnings) =
        read_with("a.txt", file, Options { lines: true, ..Options::default() }).unwrap();
    assert!(documents[30_000].text == "João “left”" && warnings.contains("windows-1252"));
    assert!(refusal("a.txt", b"Zo\xc3\xab\nZo\xc3\xab\nZo\xeb".to_vec()).starts_with("a.txt, line 3"));
}

#[test]
fn the_text_column_is_guessed_only_when_it_is_obvious() {
    let texts = |file: &str| shown(&read("a.csv", file).unwrap());
    assert_eq!(texts("case_id,What happened\nA1,Ada left the house early\n"), ["Ada left the house early"]);
    assert_eq!(texts("text\nAda, then Bea\nCy, then Dov\n"), ["Ada, then Bea", "Cy, then Dov"]);
    assert_eq!(texts("1,Ada left early.\n2,Bea stayed.\n"), ["Ada left early.", "Bea stayed."]);
    assert!(refusal("a.csv", "id,unit\n1,Northern\n").contains("--text-column"));
    let two = "before,after\nAda left early,Bea came late\n";
    assert!(refusal("a.csv", two).contains("--text-column"));
    let options =
        Options { text_column: Some("AFTER".into()), id_column: Some("1".into()), ..Options::default() };
    let document = &read_with("a.csv", two, options).unwrap().0[0];
    assert_eq!((&*document.text, document.id().unwrap()), ("Bea came late", "Ada left early".into()));
}

#[test]
fn no_row_of_values_is_taken_for_the_header() {
    let options = Options { text_column: Some("2".into()), ..Options::default() };
    for header in ["no,story\n", ""] {
        let file = format!("{header}1,Ada left\n2,Bea came\n3,Cy went\n");
        assert_eq!(
            shown(&read_with("a.csv", file, options.clone()).unwrap().0),
            ["Ada left", "Bea came", "Cy went"]
        );
    }
}

#[test]
fn naming_a_column_makes_no_table_of_other_files() {
    let read = |name, file| {
        shown(
            &read_with(name, file, Options { text_column: Some("story".into()), ..Options::default() })
                .unwrap()
                .0,
        )
    };
    assert_eq!(read("a.txt", "Story;nr\nAda left;1\n"), ["Ada left"]);
    assert_eq!(read("a.txt", "Ada left, Bea came"), ["Ada left, Bea came"]);
    assert_eq!(read("a.tsv", "Ada\tB-P\nleft\tO\n"), ["Ada left: P=Ada"]);
}

#[test]
fn a_stray_quote_loses_no_character_and_swallows_no_row() {
    assert_eq!(
        shown(&read("a.tsv", "id\ttext\n1\t\"Go\" he said\n2\t\"open\n3\tend\"\n").unwrap()),
        ["\"Go\" he said", "\"open", "end\""]
    );
    assert!(refusal("a.csv", "id,text\n1,\"open\n2,\"shut\"\n").starts_with("a.csv, line 2: the quote"));
    assert!(refusal("a.csv", "id,text\n1,one\n2,one, two\n").starts_with("a.csv, line 3: the cell"));
}

#[test]
fn a_workbook_gives_its_cells_as_they_show() {
    let mut book = Workbook::new();
    book.add_worksheet();
    book.add_worksheet().write(0, 0, "A cover sheet").unwrap();
    let sheet = book.add_worksheet().set_name("Cases").unwrap();
    sheet.write(0, 0, "Week 2").unwrap().write_row(2, 0, ["ID", "Text", "day"]).unwrap();
    sheet
        .write_with_format(3, 0, 42, &Format::new().set_num_format("0000"))
        .unwrap()
        .write(3, 1, "N/A")
        .unwrap();
    let day = ExcelDateTime::from_ymd(2020, 2, 29).unwrap();
    sheet
        .write_with_format(3, 2, &day, &Format::new().set_num_format("dd/mm/yyyy"))
        .unwrap()
        .write_row(5, 0, [7, 8])
        .unwrap();
    book.add_worksheet().set_name("More").unwrap().write_column(0, 0, ["text", "Ada"]).unwrap();
    let bytes = book.save_to_buffer().unwrap();
    let (documents, warnings) = read_with("a.xlsx", &*bytes, Options::default()).unwrap();
    assert_eq!(
        json!(documents),
        json!([{"id": "0042", "text": "N/A", "day": "2020-02-29"}, {"id": "7", "text": "8", "day": ""}])
    );
    assert!(warnings.contains("sheet \"Cases\", row 1") && warnings.contains("\"More\""), "{warnings}");
    assert_eq!(
        shown(
            &read_with("a.xlsx", bytes, Options { sheet: Some("more".into()), ..Options::default() })
                .unwrap()
                .0
        ),
        ["Ada"]
    );
}

#[test]
fn our_table_of_entities_may_be_sorted_and_rearranged() {
    let file = "Label,Document Text,remark,end,start,document\nLOC,,,8.0,5,1\n,Nothing,,,,2\nPER,Ada: Oak,seen,3,0,1\n";
    let documents = read("a.csv", file).unwrap();
    assert_eq!(shown(&documents), ["Ada: Oak: PER=Ada, LOC=Oak", "Nothing"]);
    assert_eq!(json!(documents)[0]["remark"], "seen");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_another_library_writes_is_read_back(texts in prop::collection::vec("[a-c ,;\t\"'\r\né]{0,12}", 1..6), delimiter in "[,;\t]") {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter.as_bytes()[0]).from_writer(Vec::new());
        writer.write_record(["id", "text"]).unwrap();
        texts.iter().for_each(|text| writer.write_record(["1", text]).unwrap());
        prop_assert_eq!(shown(&read("a.csv", writer.into_inner().unwrap()).unwrap()), texts);
    }
}
