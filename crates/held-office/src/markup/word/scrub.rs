//! Takes out of a Word file's part what cannot be inspected, and hands over every text that a reader does not see.

use std::collections::HashSet;

use super::relations::{Fate, Relations};
use crate::markup::xml::{Xml, local};
use crate::pass::{Pass, Result, edited};

/// These hold data in no form that we read, or tie the file to a person, a database or a part that is gone.
const UNSEEN: &str = "binData fldData dataBinding docVars mailMerge attachedTemplate rsids documentProtection writeProtection smartTagPr \
    customXmlPr attachedSchema ink signatureline docId";
/// The same for attributes.
const UNSEEN_ATTRIBUTES: [&str; 9] =
    ["gfxdata", "lastValue", "equationxml", "initials", "date", "dateUtc", "ed", "src", "althref"];
/// The elements that stand for a whole drawing.
const DRAWINGS: [&str; 5] = ["drawing", "pict", "object", "numPicBullet", "background"];
/// These attributes hold a text that people have written.
const WRITTEN: [&str; 8] = ["descr", "title", "alt", "tooltip", "string", "displayText", "instr", "href"];
/// So does `val` in these elements.
const WRITTEN_IN: [&str; 7] =
    ["alias", "default", "listEntry", "statusText", "helpText", "tblCaption", "tblDescription"];
/// Their attributes name fonts and styles of Word's own, such as Times New Roman.
const STOCK: [&str; 9] =
    ["rFonts", "font", "latin", "ea", "cs", "sym", "altName", "lsdException", "mathFont"];

/// Deleted text has no sentence around it by which a model could find its names, so it goes as a whole.
pub(super) fn drop_unseen(xml: &mut Xml, pass: &mut Pass) {
    for node in xml.subtree(0) {
        let name = xml.name(node);
        let is_deleted = matches!(name, "del" | "moveFrom") && xml.subtree(node).len() > 1
            || matches!(name, "delText" | "delInstrText");
        // It repeats the choice beside it, for older programs.
        let is_spare =
            name == "Fallback" && xml.children(xml.parent(node)).any(|other| xml.name(other) == "Choice");
        if is_deleted {
            pass.remove("the deleted text of tracked changes");
        }
        if is_deleted || is_spare || UNSEEN.split_whitespace().any(|unseen| unseen == name) {
            xml.remove(node);
        }
    }
}

/// The ids of relations that a `node` has.
fn references(xml: &Xml, node: usize, relations: &Relations) -> Vec<String> {
    let is_reference = |key: &str| key.starts_with("r:") || local(key) == "relid";
    let may_be = |key: &str| {
        key.contains(':') && !key.starts_with("w:") && ["id", "embed", "link"].contains(&local(key))
    };
    let ids = xml.attributes(node).filter(|(key, id)| {
        !id.is_empty() && (is_reference(key) || (may_be(key) && relations.all.contains_key(&**id)))
    });
    ids.map(|(_, id)| id.into_owned()).collect()
}

/// What must go with a `node`: its drawing, unless that has text too.
fn holder(xml: &Xml, node: usize) -> usize {
    let around = |names: &[&str]| {
        xml.ancestry(node)
            .take_while(|&one| xml.name(one) != "txbxContent")
            .find(|&one| names.contains(&xml.name(one)))
    };
    let drawing = around(&DRAWINGS).filter(|&drawing| xml.find(drawing, "txbxContent").is_none());
    // A picture's other renderings, such as an SVG file, lie in extensions.
    around(&["ext"])
        .or(drawing)
        .or(around(&["pic", "graphicFrame"]))
        .or(around(&["blipFill"]))
        .unwrap_or(node)
}

/// Removes all that refers to a part which the copy lacks. Returns the relations that are still used.
pub(super) fn drop_uninspected(
    xml: &mut Xml,
    relations: &Relations,
    is_kept: impl Fn(&str) -> bool,
    pass: &mut Pass,
) -> HashSet<String> {
    for node in xml.left().into_iter().skip(1) {
        for id in references(xml, node, relations) {
            match relations.all.get(&id).map_or(Fate::Unseen, |relation| relation.fate()) {
                Fate::Inspected | Fate::Link => continue,
                Fate::Picture if is_kept(&id) => continue,
                Fate::Picture if pass.keeps_pictures => pass.remove("a picture that is neither PNG nor JPEG"),
                Fate::Picture => pass.remove("a picture"),
                Fate::Foreign(what) => pass.remove(what.split(';').next().unwrap_or(what)),
                Fate::Unseen => {}
            }
            xml.remove(holder(xml, node));
        }
    }
    xml.left().into_iter().flat_map(|node| references(xml, node, relations)).collect()
}

/// Whether a value that we know nothing of has two words, one of them with a capital.
fn looks_written(value: &str) -> bool {
    let mut words = value.split(' ').filter(|word| word.chars().filter(|c| c.is_alphabetic()).count() > 1);
    value.contains('@') && value.contains('.')
        || (words.clone().nth(1).is_some() && words.any(|word| word.starts_with(char::is_uppercase)))
}

pub(super) fn scrub(xml: &mut Xml, pass: &mut Pass) -> Result<()> {
    for node in xml.left() {
        let name = xml.name(node).to_owned();
        if name.is_empty() {
            let text = xml.text(node)?.into_owned();
            // `text::read` has seen these.
            let is_read = matches!(xml.name(xml.parent(node)), "t" | "instrText")
                && super::STORIES.contains(&xml.name(0));
            if !is_read && (text.contains(char::is_uppercase) || text.trim().contains([' ', '@'])) {
                xml.set_text(node, edited(&text, &pass.aside(&text)));
            }
        }
        let attributes =
            Vec::from_iter(xml.attributes(node).map(|(key, value)| (key.to_owned(), value.into_owned())));
        for (full, value) in
            attributes.into_iter().filter(|(key, _)| !key.starts_with("xmlns") && !STOCK.contains(&&*name))
        {
            let key = local(&full);
            let is_name = matches!(key, "name" | "anchor" | "styleId" | "value")
                && !matches!(&*name, "compatSetting" | "gd")
                || key == "val"
                    && (name.ends_with("Style")
                        || matches!(
                            &*name,
                            "name" | "tag" | "basedOn" | "next" | "link" | "lvlText" | "aliases"
                        ));
            let new = match key {
                "author" => Some("Author".to_owned()),
                // A list's inner values are often logins.
                "value" if name == "listItem" => Some(node.to_string()),
                _ if UNSEEN_ATTRIBUTES.contains(&key) => None,
                _ if !value.contains(char::is_alphanumeric) => continue,
                _ if WRITTEN.contains(&key) || (key == "val" && WRITTEN_IN.contains(&&*name)) => {
                    Some(edited(&value, &pass.aside(&value)))
                }
                _ if (is_name && value.contains(char::is_alphabetic))
                    || (looks_written(&value) && key != "style") =>
                {
                    Some(pass.value(&value))
                }
                _ => continue,
            };
            if new.as_ref() != Some(&value) {
                xml.set_attribute(node, &full, new);
            }
        }
    }
    Ok(())
}
