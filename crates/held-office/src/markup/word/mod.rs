//! Word files. The copy has only the parts that are known to be inspected, and is edited in place.

mod relations;
mod scrub;
mod text;

use std::collections::{HashSet, VecDeque};

use indexmap::IndexMap;
use relations::{Fate, Relations};

use super::package::{Package, packed};
use super::xml::{DECLARATION, Xml};
use crate::pass::{Pass, Result, damaged};
use crate::pictures;

pub(super) const ONLY_PICTURES: &str = "this has pictures and no text, and may be a scan; convert it with \
    `soffice --headless --convert-to pdf FILE`, and give that a text layer with `ocrmypdf IN.pdf OUT.pdf`";
const TYPES: &str = "[Content_Types].xml";
const WORD: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.";
/// The parts that a reader sees, by the names of their roots, in reading order.
const STORIES: [&str; 6] = ["hdr", "document", "footnotes", "endnotes", "comments", "ftr"];

struct Part {
    name: String,
    /// The last word of its relation's type, such as `header`.
    role: String,
    xml: Xml,
    relations: Relations,
}

/// The main part, and all that are inspected and can be reached from it.
fn parts(package: &mut Package, top: &Relations) -> Result<Vec<Part>> {
    let mut queue = VecDeque::from_iter(top.inspected());
    let mut seen = HashSet::new();
    let mut parts = Vec::new();
    while let Some((name, role)) = queue.pop_front() {
        let Some(source) =
            seen.insert(name.to_lowercase()).then(|| package.text(&name)).transpose()?.flatten()
        else {
            continue;
        };
        let relations = Relations::of(&name, package)?;
        queue.extend(relations.inspected());
        parts.push(Part { name, role, xml: Xml::parse(source)?, relations });
    }
    parts.sort_by_key(|part| STORIES.iter().position(|&story| story == part.xml.name(0)));
    let has_text = parts.iter().any(|part| part.xml.name(0) == "document");
    if has_text { Ok(parts) } else { Err(damaged("it has no Word document in it")) }
}

fn content_type(role: &str) -> String {
    match role {
        "officeDocument" => format!("{WORD}document.main+xml"),
        "theme" => "application/vnd.openxmlformats-officedocument.theme+xml".into(),
        _ => format!("{WORD}{role}+xml"),
    }
}

pub(crate) fn walk(bytes: &[u8], pass: &mut Pass) -> Result<Vec<u8>> {
    let mut package = Package::open(bytes)?;
    let top = Relations::of("", &mut package)?;
    let mut parts = parts(&mut package, &top)?;
    let mut files: IndexMap<String, Vec<u8>> =
        [(TYPES.into(), Vec::new()), top.written(&HashSet::new(), &HashSet::new())].into();
    let mut types = IndexMap::new();
    let (length, mut has_pictures) = (pass.length, false);
    pass.remove("the properties and the authors' names");
    for Part { name, role, xml, relations } in &mut parts {
        scrub::drop_unseen(xml, pass);
        let mut kept = IndexMap::new();
        for (id, relation) in &relations.all {
            has_pictures |= relation.role == "image";
            match relation.fate() {
                Fate::Picture if pass.keeps_pictures => {
                    kept.extend(
                        package
                            .part(&relation.part)?
                            .and_then(|bytes| pictures::bare(&bytes))
                            .map(|bytes| (id.clone(), bytes)),
                    );
                }
                Fate::Foreign(what) => pass.warn("parts of Word files that are not read", what),
                _ => {}
            }
        }
        let used = scrub::drop_uninspected(xml, relations, |id| kept.contains_key(id), pass);
        if STORIES.contains(&xml.name(0)) {
            text::read(xml, pass)?;
        }
        if pass.parts_attachments {
            continue;
        }
        scrub::scrub(xml, pass)?;
        let is_cut =
            |id: &&String| relations.all[*id].fate() == Fate::Link && !pass.link(&relations.all[*id].target);
        let cut =
            HashSet::from_iter(relations.all.keys().filter(|&id| used.contains(id)).filter(is_cut).cloned());
        if pass.writes() {
            for (id, bytes) in kept.into_iter().filter(|(id, _)| used.contains(id)) {
                let name = &relations.all[&id].part;
                types
                    .insert(name.clone(), format!("image/{}", if bytes[0] == 0xff { "jpeg" } else { "png" }));
                files.insert(name.clone(), bytes);
            }
            types.insert(name.clone(), content_type(role));
            files.extend([(name.clone(), xml.write()), relations.written(&used, &cut)]);
        }
    }
    if has_pictures && pass.length == length {
        // The tiniest logo makes an empty file look so, and a scan must never pass for one.
        return Err(ONLY_PICTURES.into());
    }
    let escaped = |name: &str| quick_xml::escape::escape(name).into_owned();
    let overrides =
        String::from_iter(types.iter().map(|(name, kind)| {
            format!(r#"<Override PartName="/{}" ContentType="{kind}"/>"#, escaped(name))
        }));
    files[TYPES] = format!(
        r#"{DECLARATION}<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>"#
    )
    .into_bytes();
    if pass.writes() { packed(files.iter()) } else { Ok(Vec::new()) }
}
