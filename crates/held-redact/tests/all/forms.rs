use crate::common::redacted;

/// What becomes of `later` once the `name` was found.
fn after(name: &str, label: &str, later: &str) -> String {
    redacted(&format!("{name}.\n{later}"), &[(name, label)])
        .split_once('\n')
        .unwrap()
        .1
        .replace(&format!("[{label}_1]"), "#")
}

#[test]
fn a_name_is_masked_however_it_is_written() {
    let forms = "zélia_brandão|ZeliaBrandao|zelia-brandao|Bran-\ndão|Bran\u{200b}dão|Bran\u{ad}dão|Zélia\u{a0}Brandão|ZELIA BRANDAO|brandao|\
        Brandãos|Branda\u{303}o|B R A N D A O|ｚｅｌｉａ|zelia\nbrandao|zelia%20brandao|Brand%C3%A3o|Brand&atilde;o|Brand&#227;o|BrandÃ£o|Z. Brandão|Brand\\u00e3o|Brand=C3=A3o|Ze1ia";
    for form in forms.split('|') {
        assert_eq!(
            after("Zélia Brandão", "PERSON", &format!("Vi o termo {form} ali")),
            "Vi o termo # ali",
            "{form:?}"
        );
    }
    for (name, later, expected) in [
        ("Zélia Brandão", "d'Brandão, deBrandão, Brandão's, Brandao2", "d'#, de#, #'s, #2"),
        (
            "Zélia Brandão",
            "@zeliabrandao https://x.example/zbrandao/a zbrandao@x.example",
            "@# https://x.example/z#/a z#@x.example",
        ),
        ("Łucja Bjørnsen", "Lucja Bjornsen, Bjoernsen", "#, #"),
        ("Jörg Mühlbach", "Herr MUEHLBACH und Mühlbachs Auto", "Herr # und # Auto"),
        ("Joerg Muehlbach", "Herr Mühlbach", "Herr #"),
        ("Tess O'Rafferty", "Then O'Rafferty, O’Rafferty and Rafferty", "Then #, # and #"),
        ("Mara D'Sa", "Then D'Sa left", "Then # left"),
        ("Jo Ng", "Then Ng gave 5 ng", "Then # gave 5 ng"),
        ("Ewa Zielińska", "z Ewą Zielińską o Zielińskiej", "z # o #"),
        ("Иван Лесков", "С Иваном Лесковым", "С #"),
        ("Mika Halonen", "Näin Halosen ja Mikalle", "Näin # ja #"),
        ("سمير النجار", "قال ولسمير", "قال ول#"),
        ("דוד ברק", "אמר לברק", "אמר ל#"),
        ("김민수", "민수가 갔다", "#가 갔다"),
        ("रमेश वर्मा", "वर्मा ने रमेशला", "# ने #"),
    ] {
        assert_eq!(after(name, "PERSON", later), expected);
    }
}

#[test]
fn an_ordinary_word_stays_where_its_context_shows_it() {
    for (name, later, expected) in [
        (
            "Will Baker",
            "He will come. Will you? The baker left a will.",
            "He will come. Will you? The baker left a will.",
        ),
        ("Will Baker", "Will came. I spoke with will. Ask baker, will.", "# came. I spoke with #. Ask #, #."),
        ("Will Baker", "it will be late. will said so", "it will be late. # said so"),
        ("Will Baker", "IT WILL BE LATE. WILL RAN", "IT WILL BE LATE. # RAN"),
        (
            "Rosa Dias",
            "Usava uma blusa rosa há dois dias. A Rosa saiu.",
            "Usava uma blusa rosa há dois dias. A # saiu.",
        ),
        ("Rosa Dias", "ela disse que a rosa saiu com uma rosa", "ela disse que a # saiu com uma rosa"),
        ("May Tarn", "On 3 May she saw May.", "On 3 May she saw #."),
        ("May Tarn", "They come in May.", "They come in May."),
        ("Ada Quill", "Spoke to quill of a quill. AQuill is aquill99.", "Spoke to # of a quill. A# is a#99."),
        ("Anna Herz", "Das Herz von Frau Herz ist normal.", "Das Herz von Frau # ist normal."),
        ("Ada Quill", "Adam went to Canada.", "Adam went to Canada."),
    ] {
        assert_eq!(after(name, "PERSON", later), expected);
    }
    assert_eq!(after("The Hollows", "LOC", "The dog ran to the Hollows."), "The dog ran to #.");
    assert_eq!(after("Tarn District Court", "ORG", "The Court sat in Tarn."), "The Court sat in #.");
}

#[test]
fn only_a_long_number_is_the_same_however_it_is_spaced() {
    assert_eq!(after("555 014 277", "CODE", "555014277, 555-014-277, 1555014277"), "#, #, 1555014277");
    assert_eq!(after("07700 900123", "PHONE", "+44 7700 900123"), "+44 #");
    assert_eq!(after("15", "AGE", "15, 1.5, 150"), "#, 1.5, 150");
}

#[test]
fn a_long_phrase_is_masked_as_a_whole_each_time() {
    let phrase = Vec::from_iter((0..40).map(|number| format!("word{number}"))).join(" ");
    assert_eq!(after(&phrase, "MISC", &format!("so {phrase} ends")), "so # ends");
}
