use super::files::*;
use super::{MODEL, texts, with_rules, words};

#[test]
fn a_word_file_is_read_in_order_with_its_runs_joined() {
    let folder = with_rules();
    let split = "<w:p><w:r><w:t>Ada Qu</w:t></w:r><w:proofErr/><w:r><w:t>ill &amp; I</w:t></w:r></w:p>";
    let table =
        format!("<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>", paragraph("a"), paragraph("b"));
    let parts = [
        ("footer", "word/f.xml", story("ftr", &paragraph("foot"))),
        ("header", "word/h.xml", story("hdr", &paragraph("head"))),
    ];
    folder.write("a.docx", word(&(split.to_owned() + &table), &parts));
    assert_eq!(words(&folder, "a.docx"), "head Ada Quill & I a b foot");
    assert!(texts(&folder, "a.docx")[0].contains("a\tb"));
    // The content counts, not the name.
    std::fs::rename(folder.path("a.docx"), folder.path("a.doc")).unwrap();
    assert_eq!(words(&folder, "a.doc"), "head Ada Quill & I a b foot");
}

#[test]
fn a_pdf_is_read_by_columns_and_its_entities_have_pages() {
    let folder = with_rules();
    let left = [
        "On the first day of the month we",
        "went up the long road to the sta-",
        "tion, where all of the others had",
        "been waiting for us since the very",
    ];
    let right = [
        "early morning, and there we were",
        "told that the only train of the day",
        "had left without any of them, and",
        "that no other one would be coming.",
    ];
    let columns = lines(250, 700, &right) + &lines(50, 700, &left);
    folder.write("a.pdf", pdf(&[(&columns, ""), (&lines(50, 700, &["Bea Marsh sat."]), "/Rotate 90")]));
    let expected = format!("{} {} Bea Marsh sat.", left.join(" ").replace("- ", ""), right.join(" "));
    assert_eq!(words(&folder, "a.pdf"), expected);
    assert_eq!(folder.json(&format!("tag {MODEL} a.pdf"))[0]["entities"][0]["page"], 2);
}

#[test]
fn a_longer_left_column_is_read_whole_before_the_right_one_and_the_footer() {
    let folder = with_rules();
    let part = |x, y, word| lines(x, y, &[&*format!("{word} and some more words here"); 3]);
    let page =
        part(50, 700, "one") + &part(50, 640, "two") + &part(250, 700, "three") + &lines(50, 50, &["foot"]);
    folder.write("a.pdf", pdf(&[(&page, "")]));
    assert_eq!(
        words(&folder, "a.pdf").replace(" and some more words here", ""),
        "one one one two two two three three three foot"
    );
}

#[test]
fn pages_and_open_documents_are_read_as_they_show() {
    let folder = with_rules();
    folder.write(
        "a.html",
        b"<meta charset=latin1><style>p{}</style><p>Z<b>o</b>\xeb &amp;\n I<script>x</script><p>ran",
    );
    assert_eq!(words(&folder, "a.html"), "Zoë & I ran");
    folder.write(
        "a.odt",
        open_document("<text:p>Ada<text:s/>Qu<text:span>ill</text:span></text:p><text:p>ran</text:p>"),
    );
    assert_eq!(words(&folder, "a.odt"), "Ada Quill ran");
    let raised = r#"<style:style style:name="T"><style:text-properties style:text-position="super 58%"/></style:style>
        <text:p>Ada Quill<text:span text:style-name="T">b</text:span></text:p>"#;
    folder.write("a.odt", open_document(raised));
    assert_eq!(words(&folder, "a.odt"), "Ada Quill b");
}

#[test]
fn each_mail_and_attachment_is_a_document() {
    let folder = with_rules();
    let first =
        mail("See this.", &[("r.docx", &word(&paragraph("Bea Marsh sat."), &[])), ("x.bin", b"\0\x01")]);
    folder.write(
        "a.mbox",
        format!(
            "From x Sat Jan  1 00:00:00 2000\n{first}\nFrom x Sat Jan  1 00:00:00 2000\n{}",
            mail(">From me", &[])
        ),
    );
    let documents = folder.json(&format!("tag {MODEL} a.mbox"));
    assert_eq!(
        Vec::from_iter(documents.iter().map(|one| &one["id"])),
        ["a.mbox/1", "a.mbox/1/r.docx", "a.mbox/2"]
    );
    assert_eq!(documents[1]["entities"][0]["text"], "Bea Marsh");
    assert!(texts(&folder, "a.mbox")[2].contains("Subject: On Bea Marsh\n\nFrom me"));
    assert!(folder.messages(&format!("tag {MODEL} a.mbox")).contains("x.bin"));
}

#[test]
fn what_cannot_be_read_is_named_with_its_remedy_and_costs_a_folder_only_itself() {
    let folder = with_rules();
    let (good, text) = (word(&paragraph("Ada Quill ran."), &[]), lines(50, 700, &["Ada Quill ran."]));
    let entity =
        b"<!DOCTYPE d [<!ENTITY e SYSTEM 'r.toml'>]><w:hdr><w:p><w:r><w:t>&e;</w:t></w:r></w:p></w:hdr>";
    let bad = [
        ("scan.pdf", pdf(&[(SCAN, "")]), "ocrmypdf"),
        ("scan.png", PICTURE.into(), "ocrmypdf"),
        ("old.rtf", br"{\rtf1 a}".into(), "soffice"),
        ("cut.docx", good[..good.len() - 30].into(), "cut short"),
        ("cut.pdf", pdf(&[(&text, "")])[..400].into(), "cut short"),
        ("cut.eml", mail("a", &[]).replace("--b--", "").into(), "cut short"),
        ("mac.eml", mail("a", &[]).replace('\n', "\r").into(), "mac2unix"),
        ("deep.docx", word(&("<w:p>".repeat(2000) + &"</w:p>".repeat(2000)), &[]), "limit"),
        ("deep.html", "<div>".repeat(5000).into(), "limit"),
        ("swelling.docx", word(&" ".repeat(40 << 20), &[]), "limit"),
        ("entity.docx", word("", &[("header", "word/h.xml", entity.into())]), "entity.docx"),
    ];
    for (name, content, remedy) in &bad {
        folder.write(&format!("in/{name}"), content);
        let output = folder.run(&format!("tag {MODEL} in/{name}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(name) && message.contains(remedy),
            "{name}: {message}"
        );
    }
    assert!(folder.messages(&format!("tag {MODEL} in")).contains("none of its files"));
    folder.write("in/good.docx", good);
    folder.write("in/half.pdf", pdf(&[(&text, ""), (SCAN, "")]));
    folder.write("in/song.mp3", "");
    assert_eq!(words(&folder, "in"), "Ada Quill ran. Ada Quill ran.");
    assert_eq!(folder.json("convert in").len(), 2);
    assert!(folder.messages("check in").contains("with labels"));
    let messages = folder.messages(&format!("tag {MODEL} in"));
    assert!(messages.contains("read 2 of 14 files; 11 could not be read; 1 of other kinds"), "{messages}");
    assert!(messages.contains("half.pdf: page 2"), "{messages}");
}

#[test]
fn parquet_holds_what_csv_holds() {
    let folder = with_rules();
    folder.write("a.csv", "id,text,unit\n1,Ada Quill met Bea Marsh.,x\n2,Nobody came.,\n");
    for job in ["tag", "redact --keep unit"] {
        for name in ["b.parquet", "b.csv"] {
            folder.succeed(&format!("{job} {MODEL} a.csv -o {name} --force"));
        }
        assert_eq!(folder.json("convert b.parquet --to jsonl"), folder.json("convert b.csv --to jsonl"));
    }
    let whole = std::fs::read(folder.path("b.parquet")).unwrap();
    folder.write("cut.parquet", &whole[..whole.len() - 20]);
    assert!(folder.messages("convert cut.parquet --to jsonl").contains("no Parquet file"));
}
