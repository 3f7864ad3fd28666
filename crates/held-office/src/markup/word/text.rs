//! The text of a Word file's body, header, notes or comments.

use crate::markup::flow::Flow;
use crate::markup::xml::Xml;
use crate::pass::{Pass, Result};

#[derive(Default)]
struct Story {
    flow: Flow,
    /// The codes of its fields, each of which may be split over runs.
    codes: Flow,
    /// The text boxes of the paragraph that is being read.
    boxes: Vec<usize>,
}

/// The entry that a form's list shows.
fn chosen_entry(xml: &Xml, list: usize) -> Option<usize> {
    let number =
        xml.find(list, "result").and_then(|result| xml.attribute(result, "val")?.parse().ok()).unwrap_or(0);
    xml.children(list).filter(|&child| xml.name(child) == "listEntry").nth(number)
}

impl Story {
    fn read(&mut self, xml: &Xml, node: usize) -> Result<()> {
        let parent = xml.name(xml.parent(node));
        match xml.name(node) {
            _ if xml.is_removed(node) => {}
            "" if parent == "t" => self.flow.add_piece(node, &xml.text(node)?),
            "" if parent == "instrText" => self.codes.add_piece(node, &xml.text(node)?),
            "fldChar" => {
                self.codes.end_line();
                let entry = xml.find(node, "ddList").and_then(|list| chosen_entry(xml, list));
                entry.into_iter().for_each(|entry| {
                    self.flow.add_piece(entry, &xml.attribute(entry, "val").unwrap_or_default())
                });
            }
            "tab" | "ptab" if parent == "r" => self.flow.add("\t"),
            "br" | "cr" => self.flow.add("\n"),
            "vertAlign"
                if xml.name(xml.parent(xml.parent(node))) == "r"
                    && xml.attribute(node, "val").is_some_and(|kind| kind == "superscript") =>
            {
                self.flow.before_superscript()
            }
            // A watermark. `scrub` edits it.
            "textpath" => {
                xml.attribute(node, "string").iter().for_each(|text| self.flow.add(&format!("\n{text}\n")))
            }
            "noBreakHyphen" => self.flow.add("-"),
            "txbxContent" => self.boxes.push(node),
            "footnote" | "endnote"
                if xml.attribute(node, "type").is_some_and(|kind| kind != "normal")
                    && xml.find(node, "t").is_none() => {}
            name => {
                self.read_children(xml, node)?;
                match name {
                    "p" => {
                        self.flow.add("\n");
                        std::mem::take(&mut self.boxes)
                            .into_iter()
                            .try_for_each(|text_box| self.read_children(xml, text_box))?;
                    }
                    "tc" => self.flow.close("\t"),
                    "tr" => self.flow.close("\n"),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn read_children(&mut self, xml: &Xml, node: usize) -> Result<()> {
        xml.children(node).try_for_each(|child| self.read(xml, child))
    }
}

pub(super) fn read(xml: &mut Xml, pass: &mut Pass) -> Result<()> {
    let mut story = Story::default();
    story.read(xml, 0)?;
    while let Some(text_box) = story.boxes.pop() {
        story.read_children(xml, text_box)?;
    }
    let Story { flow, codes, .. } = story;
    let mut changes = Vec::new();
    if !flow.text.trim().is_empty() {
        pass.paragraph();
        changes = flow.edited(pass.body(&flow.text));
    }
    if !codes.text.is_empty() {
        changes.extend(codes.edited(pass.aside(&codes.text)));
    }
    for (node, text) in changes {
        let key = xml.attributes(node).next().map(|(key, _)| key.to_owned());
        match key {
            Some(key) => xml.set_attribute(node, &key, Some(text)),
            None => {
                xml.set_text(node, text);
                xml.set_attribute(xml.parent(node), "xml:space", Some("preserve".into()));
            }
        }
    }
    Ok(())
}
