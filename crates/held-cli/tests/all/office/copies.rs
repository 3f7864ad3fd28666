use super::files::*;
use super::{MODEL, with_rules, words};
use crate::common::Folder;

/// Redacts a file into one of its kind.
fn copy(folder: &Folder, name: &str, content: impl AsRef<[u8]>, flags: &str) -> Vec<u8> {
    folder.write(name, content);
    folder.succeed(&format!("redact {MODEL} {name} -o out-{name} --force {flags}"));
    std::fs::read(folder.path(&format!("out-{name}"))).unwrap()
}

fn assert_nameless(insides: &str) {
    assert!(!["quill", "marsh"].iter().any(|name| insides.to_lowercase().contains(name)), "{insides}");
}

#[test]
fn a_word_copy_keeps_its_styles_and_has_the_name_in_no_part() {
    let folder = with_rules();
    let body = r#"<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:bookmarkStart w:name="Quill_1"/>
        <w:r><w:rPr><w:b/></w:rPr><w:t>Ada Qu</w:t></w:r><w:ins w:author="Quill"><w:r><w:t>ill ran.</w:t></w:r></w:ins>
        <w:del w:author="Quill"><w:r><w:delText>Quill</w:delText></w:r></w:del></w:p>
        <w:p><w:hyperlink r:id="hyperlink" w:tooltip="Bea Marsh"><w:r><w:t>here</w:t></w:r></w:hyperlink>
        <w:r><w:instrText>HYPERLINK "mailto:qu</w:instrText></w:r><w:r><w:instrText>ill@a.example"</w:instrText></w:r>
        <w:r><w:drawing><a:docPr descr="Quill"/><a:blip r:embed="image"/></w:drawing></w:r>
        <w:r><w:object><a:OLEObject r:id="oleObject"/></w:object></w:r></w:p>"#;
    let comment =
        format!(r#"<w:comment w:author="Ada Quill" w:initials="AQ">{}</w:comment>"#, paragraph("Ask Quill."));
    let parts = [
        ("comments", "word/comments.xml", story("comments", &comment)),
        ("hyperlink", "https://a.example/ada-quill", Vec::new()),
        ("image", "word/media/image1.png", PICTURE.into()),
        ("oleObject", "word/embeddings/a.bin", b"Quill".into()),
    ];
    for flags in ["", "--keep-pictures", "--style surrogate", "--style black"] {
        let insides = unzipped(&copy(&folder, "a.docx", word(body, &parts), flags));
        assert_nameless(&insides);
        assert!(insides.contains("<w:b/>") && insides.contains("Title"));
        assert_eq!(insides.contains("IDAT"), flags == "--keep-pictures");
    }
    let messages = folder.messages(&format!("redact {MODEL} a.docx -o b.docx"));
    assert!(messages.contains("a picture") && messages.contains("embedded"), "{messages}");
    assert_eq!(words(&folder, "b.docx"), "[PERSON_1] ran. here Ask [PERSON_1].");
}

#[test]
fn a_pdf_copy_has_neither_the_glyphs_nor_the_metadata() {
    let folder = with_rules();
    let note = "/Annots[<</Subtype/Text/Rect[9 9 19 19]/T(Quill)/Contents(Ask Bea Marsh.)>>]";
    let covered = lines(50, 700, &["Then Ada Quill ran."]);
    let scanned = SCAN.to_owned() + "3 Tr " + &lines(50, 700, &["Quill sat down."]);
    let insides = inflated(&copy(&folder, "a.pdf", pdf(&[(&covered, note), (&scanned, "")]), ""));
    assert_nameless(&insides);
    // No font has the letter that only the name had, in the map to Unicode.
    assert!(insides.contains("<0054>") && !insides.contains("<0051>\n"));
    assert!(words(&folder, "out-a.pdf").ends_with("Ask [PERSON_2]. [PERSON_1] sat down."));
    assert!(!insides.contains("/Image"));
    assert!(inflated(&copy(&folder, "b.pdf", pdf(&[(&scanned, "")]), "--keep-pictures")).contains("/Image"));
    folder.write("c.pdf", pdf(&[(&scanned, ""), (SCAN, "")]));
    assert!(folder.messages(&format!("redact {MODEL} c.pdf -o d.pdf --keep-pictures")).contains("page 2"));
    assert!(!folder.path("d.pdf").exists());
}

#[test]
fn a_name_before_a_hyphen_at_the_end_of_a_line_is_masked() {
    let folder = with_rules();
    let page = lines(50, 700, &["Ada Quill ran the only Quill-", "supported shop of the town."]);
    copy(&folder, "a.pdf", pdf(&[(&page, "")]), "");
    assert_nameless(&words(&folder, "out-a.pdf"));
}

#[test]
fn text_that_someone_has_covered_is_gone_from_a_pdf() {
    let folder = with_rules();
    let text = lines(
        50,
        700,
        &["This line was hidden.", "", "And this line is one that all of us can see and read."],
    );
    let picture = "q 200 0 0 20 45 695 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q";
    for (cover, stays) in [
        ("45 695 200 20 re f", false),
        (picture, false),
        ("45 695 200 20 re S", true),
        ("0 0 9 9 re W n 45 695 200 20 re f", true),
    ] {
        copy(&folder, "a.pdf", pdf(&[(&(text.clone() + cover), "")]), "");
        let shown = words(&folder, "out-a.pdf");
        assert!(shown.contains("can see") && shown.contains("hidden") == stays, "{cover}: {shown}");
    }
}

#[test]
fn a_raised_mark_hides_no_name() {
    let folder = with_rules();
    let raised = r#"<w:p><w:r><w:t>Ada Quill</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>b</w:t></w:r></w:p>"#;
    let drawn = "BT /F 10 Tf 50 700 Td (Ada Quill) Tj /F 6 Tf 4 Ts (b) Tj ET";
    for (name, content) in [
        ("a.docx", word(raised, &[])),
        ("a.pdf", pdf(&[(drawn, "")])),
        ("a.html", b"Ada Quill<sup>b</sup>".into()),
    ] {
        copy(&folder, name, content, "");
        assert_nameless(&words(&folder, &format!("out-{name}")));
    }
}

#[test]
fn a_mail_that_declares_no_charset_is_not_garbled() {
    let folder = with_rules();
    folder.write("a.eml", b"From: a@a.example\n\nZo\xeb met Ada Quill.");
    assert!(folder.messages(&format!("redact {MODEL} a.eml -o b.eml")).contains("--encoding"));
    folder.succeed(&format!("redact {MODEL} a.eml -o b.eml --encoding windows-1252"));
    assert!(words(&folder, "b.eml").ends_with("Zoë met [PERSON_1]."));
}

#[test]
fn a_page_keeps_its_markup_and_nothing_that_runs() {
    let folder = with_rules();
    let page = r#"<title>Quill</title><meta name=author content=Quill><!-- Quill --><script>quill()</script>
        <p class=quill onclick="x()" data-who=Quill><b>Ada&nbsp;Qu</b>ill &lt;ran&gt;<img src=quill.png alt=Quill>
        <a href="https://a.example/Quill">one</a> <a href="https://a.example/law">two</a><input value="Bea Marsh">"#;
    let copy = String::from_utf8(copy(&folder, "a.html", page, "")).unwrap();
    assert_nameless(&copy);
    assert!(
        copy.contains("<b>[PERSON_1]</b> &lt;ran&gt;") && copy.contains("/law") && !copy.contains("onclick"),
        "{copy}"
    );
}

#[test]
fn a_mail_and_its_attachments_are_one_record() {
    let folder = with_rules();
    let (report, scan) = (word(&paragraph("Marsh sat."), &[]), pdf(&[(SCAN, "")]));
    let original =
        mail("Quill ran.\nFrom here.", &[("Marsh.docx", &report), ("scan.pdf", &scan), ("x.bin", b"Quill")]);
    let copy = String::from_utf8(copy(&folder, "a.eml", &original, "")).unwrap();
    assert_nameless(&copy);
    assert!(!copy.contains("aq@") && !copy.contains("scan.pdf"));
    assert!(
        words(&folder, "out-a.eml").ends_with("On [PERSON_2] [PERSON_1] ran. From here. [PERSON_2] sat.")
    );
    folder.succeed(&format!("redact {MODEL} a.eml a.eml -o b.mbox"));
    assert_eq!(words(&folder, "b.mbox"), [0, 1].map(|_| words(&folder, "out-a.eml")).join(" "));
}

#[test]
fn a_folder_becomes_a_folder_of_copies_which_a_second_run_replaces() {
    let folder = with_rules();
    folder.write("in/a.txt", "Ada Quill ran.");
    folder.write("in/b.odt", open_document("<text:p>Ada Quill ran.</text:p>"));
    folder.write("in/c.pdf", pdf(&[(&lines(50, 700, &["Ada Quill ran."]), "")]));
    folder.write("in/quill.docx", word(&paragraph("Ada Quill ran."), &[]));
    for _ in 0..2 {
        folder.succeed(&format!("redact {MODEL} in -o out/"));
    }
    let mut names = Vec::from_iter(
        std::fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap().file_name()),
    );
    names.sort();
    assert_eq!(names, ["0000001-a.txt", "0000002-b.txt", "0000003-c.pdf", "0000004-PERSON_1.docx"]);
    assert_eq!(words(&folder, "out"), ["[PERSON_1] ran."; 4].join(" "));
    assert_eq!(folder.json(&format!("redact {MODEL} in"))[3].as_object().unwrap().len(), 2);
}

#[test]
fn a_copy_is_of_one_file_of_its_kind_and_replaces_no_original() {
    let folder = with_rules();
    let original = word(&paragraph("Ada Quill ran."), &[]);
    folder.write("a.docx", &original);
    folder.write("b.docx", &original);
    folder.write("a.html", "<p>Ada Quill ran.");
    let before = folder.files();
    for (line, problem) in [
        ("redact MODEL a.docx b.docx -o c.docx", "FOLDER/"),
        ("redact MODEL a.html a.docx -o c.html", "FOLDER/"),
        ("redact MODEL a.docx -o c.pdf", "FOLDER/"),
        ("redact MODEL a.docx -o b.docx", "may be an original"),
        ("tag MODEL a.docx -o c.docx", "cannot be written"),
    ] {
        let messages = folder.messages(&line.replace("MODEL", MODEL));
        assert!(messages.contains(problem), "{line}: {messages}");
    }
    assert!(folder.files() == before);
}
