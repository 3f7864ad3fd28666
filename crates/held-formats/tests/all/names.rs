//! Options are parsed from their names without a command line.

use held_formats::read::{self, Choice, EmptyAnn, Gaps, Unit, parse_encoding, parse_tag_names};
use held_formats::write;

#[test]
fn names_and_aliases_are_parsed() {
    assert_eq!("JSON".parse::<read::Format>().unwrap().name(), "jsonl");
    assert_eq!("JSON".parse::<write::Format>().unwrap().name(), "json");
    assert_eq!("label_studio".parse::<write::Format>().unwrap().name(), "label-studio");
    assert_eq!("utf-16".parse::<Unit>().unwrap(), Unit::Utf16);
    assert_eq!("checked".parse::<EmptyAnn>().unwrap(), EmptyAnn::Checked);
    assert_eq!(parse_encoding("latin-1").unwrap().name(), "windows-1252");
    assert_eq!(parse_tag_names("3=LOC, 4=PER").unwrap()[&4], "PER");
}

#[test]
fn an_unknown_name_is_answered_with_the_choices() {
    assert!("both".parse::<Gaps>().unwrap_err().to_string().ends_with("possible values: join, split"));
    assert!("rtf".parse::<read::Format>().unwrap_err().to_string().contains("conllu"));
    assert!("conllu".parse::<write::Format>().unwrap_err().to_string().contains("html"));
}
