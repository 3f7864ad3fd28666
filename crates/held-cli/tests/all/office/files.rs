//! Makes an office's files, and takes them apart without held's own readers.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
/// One black pixel, with a comment.
pub const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\
    \0\0\0\x07tEXtA\0Quill\0\0\0\0\0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82";

pub fn zipped<'a>(parts: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        let options = SimpleFileOptions::default();
        let stored = options.compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, if name == "mimetype" { stored } else { options }).unwrap();
        archive.write_all(&content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The name and the content of each part.
pub fn unzipped(bytes: &[u8]) -> String {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let mut all = Vec::new();
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).unwrap();
        all.extend(part.name_raw());
        part.read_to_end(&mut all).unwrap();
    }
    String::from_utf8_lossy(&all).into_owned()
}

pub fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

pub fn story(root: &str, content: &str) -> Vec<u8> {
    let word = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    format!(r#"<w:{root} xmlns:w="{word}" xmlns:r="{RELATION}" xmlns:a="urn:a">{content}</w:{root}>"#)
        .into_bytes()
}

fn relations<'a>(all: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<u8> {
    let relation = |(role, target): (&str, &str)| {
        let mode = if target.contains(':') { r#" TargetMode="External""# } else { "" };
        format!(r#"<Relationship Id="{role}" Type="{RELATION}/{role}" Target="{target}"{mode}/>"#)
    };
    format!("<Relationships>{}</Relationships>", String::from_iter(all.map(relation))).into_bytes()
}

/// Each further part has a role, which is also its id, a path and a content.
pub fn word(body: &str, parts: &[(&str, &str, Vec<u8>)]) -> Vec<u8> {
    let top = [("officeDocument", "word/document.xml"), ("core-properties", "docProps/core.xml")];
    let own = parts.iter().map(|(role, path, _)| (*role, path.trim_start_matches("word/")));
    let fixed = [
        ("[Content_Types].xml", b"<Types/>".into()),
        ("_rels/.rels", relations(top.into_iter())),
        ("docProps/core.xml", b"<core><creator>Ada Quill</creator></core>".into()),
        ("docProps/thumbnail.jpeg", b"Quill".into()),
        ("word/_rels/document.xml.rels", relations(own)),
        ("word/document.xml", story("document", &format!("<w:body>{body}</w:body>"))),
    ];
    let inner = parts.iter().filter(|(_, path, _)| !path.contains(':'));
    zipped(fixed.into_iter().chain(inner.map(|(_, path, content)| (*path, content.clone()))))
}

pub fn open_document(body: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:body><office:text>{body}</office:text></office:body></office:document-content>"
    );
    zipped([("mimetype", b"application/vnd.oasis.opendocument.text".into()), ("content.xml", content.into())])
}

/// Lines of text in Helvetica, downwards from a point.
pub fn lines(x: u32, y: u32, lines: &[&str]) -> String {
    let shown = String::from_iter(lines.iter().map(|line| format!("({line}) Tj T* ")));
    format!("BT /F 10 Tf 12 TL {x} {y} Td {shown}ET ")
}

/// Draws a picture over the whole page. Its pixels spell a name.
pub const SCAN: &str = "q 600 0 0 800 0 0 cm BI /W 5 /H 1 /BPC 8 /CS /G ID Quill EI Q ";

/// Each page has its content, and further entries for its dictionary.
pub fn pdf(pages: &[(&str, &str)]) -> Vec<u8> {
    let kids = String::from_iter((0..pages.len()).map(|at| format!("{} 0 R ", 5 + 2 * at)));
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".into(),
        "<</Author(Ada Quill)>>".into(),
    ];
    for (content, more) in pages {
        let next = objects.len() + 2;
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents {next} 0 R{more}>>"
        ));
        objects.push(format!("<</Length {}>>stream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!(
        "{file}xref\n0 {size}\n0000000000 65535 f \n{table}trailer<</Size {size}/Root 1 0 R/Info 4 0 R>>\nstartxref\n{start}\n%%EOF\n"
    )
    .into_bytes()
}

/// A PDF's bytes, and those of its streams unpacked.
pub fn inflated(pdf: &[u8]) -> String {
    let mut all = pdf.to_vec();
    for at in (0..pdf.len()).filter(|&at| pdf[..at].ends_with(b"stream\n")) {
        let _ = flate2::read::ZlibDecoder::new(&pdf[at..]).read_to_end(&mut all);
    }
    String::from_utf8_lossy(&all).into_owned()
}

/// Each attachment has a name and a content.
pub fn mail(body: &str, attachments: &[(&str, &[u8])]) -> String {
    let attachment = |(name, content): &(&str, &[u8])| {
        let encoded = Vec::from_iter(
            content.chunks(24).map(|line| String::from_iter(line.iter().map(|byte| format!("={byte:02X}")))),
        );
        format!(
            "--b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename=\"{name}\"\n\
             Content-Transfer-Encoding: quoted-printable\n\n{}\n",
            encoded.join("=\n")
        )
    };
    format!(
        "From: Ada Quill <aq@a.example>\nTo: desk@a.example\nSubject: =?utf-8?q?On_Bea_Marsh?=\nX-Owner: quill\n\
         Date: Tue, 4 Mar 2025 10:00:00 +0000\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n{body}\n{}--b--\n",
        String::from_iter(attachments.iter().map(attachment))
    )
}
