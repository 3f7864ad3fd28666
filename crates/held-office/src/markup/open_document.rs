//! OpenDocument texts, which are only read.

use std::collections::HashSet;
use std::ops::Deref;

use super::flow::Flow;
use super::package::Package;
use super::xml::Xml;
use crate::pass::{Pass, Result, damaged};

/// No more spaces than this stand for one `text:s`.
const MOST_SPACES: usize = 200;

/// One XML file, with the names of its styles for superscripts.
struct Part {
    xml: Xml,
    raised: HashSet<String>,
}

impl Part {
    fn parse(source: String) -> Result<Self> {
        let xml = Xml::parse(source)?;
        let is_raised = |&node: &usize| {
            xml.attribute(node, "text-position")
                .is_some_and(|place| !place.starts_with(['-', '0']) && !place.starts_with("sub"))
        };
        let properties = xml.subtree(0).filter(|&node| xml.name(node) == "text-properties").filter(is_raised);
        let raised = properties
            .filter_map(|node| Some(xml.attribute(xml.parent(node), "name")?.into_owned()))
            .collect();
        Ok(Self { xml, raised })
    }
}

impl Deref for Part {
    type Target = Xml;

    fn deref(&self) -> &Xml {
        &self.xml
    }
}

/// Adds the text in a `node`. Frames come after their paragraph, and notes and comments are left for `later`.
fn read(
    xml: &Part,
    node: usize,
    flow: &mut Flow,
    frames: &mut Vec<usize>,
    later: &mut Vec<usize>,
) -> Result<()> {
    let is_in_paragraph = || xml.ancestry(node).any(|around| matches!(xml.name(around), "p" | "h"));
    match xml.name(node) {
        "" if is_in_paragraph() => {
            // Each run of white space is one space.
            for (at, word) in xml.text(node)?.split([' ', '\t', '\r', '\n']).enumerate() {
                if at > 0 && !flow.text.is_empty() && !flow.text.ends_with([' ', '\n', '\t']) {
                    flow.add(" ");
                }
                flow.add(word);
            }
        }
        "s" => flow.add(&" ".repeat(
            xml.attribute(node, "c").and_then(|count| count.parse().ok()).unwrap_or(1).min(MOST_SPACES),
        )),
        "tab" => flow.add("\t"),
        "line-break" => flow.add("\n"),
        "note-body" | "annotation" => later.push(node),
        "frame" | "custom-shape" | "rect" | "g" if is_in_paragraph() && !frames.contains(&node) => {
            frames.push(node)
        }
        "control" => {
            let id = xml.attribute(node, "control");
            let field = xml.find(0, "forms").and_then(|forms| {
                xml.subtree(forms).find(|&one| id.is_some() && xml.attribute(one, "id") == id)
            });
            flow.add(&field.and_then(|field| xml.attribute(field, "current-value")).unwrap_or_default());
        }
        "tracked-changes" | "note-citation" | "title" | "desc" | "forms" | "binary-data"
            if xml.name(xml.parent(node)) != "p" => {}
        name => {
            if name == "span"
                && xml.attribute(node, "style-name").is_some_and(|style| xml.raised.contains(&*style))
            {
                flow.before_superscript();
            }
            read_children(xml, node, flow, later, matches!(name, "p" | "h"), frames)?;
            match name {
                "table-cell" => flow.close("\t"),
                "table-row" => flow.close("\n"),
                _ => {}
            }
        }
    }
    Ok(())
}

fn read_children(
    xml: &Part,
    node: usize,
    flow: &mut Flow,
    later: &mut Vec<usize>,
    is_paragraph: bool,
    outer: &mut Vec<usize>,
) -> Result<()> {
    let mut own = Vec::new();
    let frames = if is_paragraph { &mut own } else { outer };
    xml.children(node).try_for_each(|child| read(xml, child, flow, frames, later))?;
    if is_paragraph {
        flow.add("\n");
    }
    own.into_iter().try_for_each(|frame| read_all(xml, frame, flow, later))
}

/// The same for all that is in a `node`.
fn read_all(xml: &Part, node: usize, flow: &mut Flow, later: &mut Vec<usize>) -> Result<()> {
    let mut frames = Vec::new();
    let is_text = |&child: &usize| !matches!(xml.name(child), "" | "creator" | "date" | "creator-initials");
    xml.children(node).filter(is_text).try_for_each(|child| read(xml, child, flow, &mut frames, later))?;
    frames.into_iter().try_for_each(|frame| read_all(xml, frame, flow, later))
}

pub(crate) fn walk(bytes: &[u8], pass: &mut Pass) -> Result<Vec<u8>> {
    let mut package = Package::open(bytes)?;
    if package.text("META-INF/manifest.xml")?.is_some_and(|manifest| manifest.contains("encryption-data")) {
        return Err("this file has a password; open it in LibreOffice, and save it without one".into());
    }
    let content = Part::parse(package.text("content.xml")?.ok_or_else(|| damaged("it has no content.xml"))?)?;
    let styles = package.text("styles.xml")?.map(Part::parse).transpose()?;
    let margins = |start: &'static str| {
        styles.iter().flat_map(move |xml| {
            let pages = xml.subtree(0).filter(|&node| xml.name(node) == "master-page");
            pages
                .flat_map(|page| xml.children(page))
                .filter(move |&node| xml.name(node).starts_with(start))
                .map(move |node| (xml, node))
        })
    };
    let body = content.find(0, "body").map(|body| (&content, body));
    for (xml, node) in margins("header").chain(body).chain(margins("footer")) {
        let mut queue = vec![node];
        while !queue.is_empty() {
            for node in std::mem::take(&mut queue) {
                let mut flow = Flow::default();
                read_all(xml, node, &mut flow, &mut queue)?;
                if !flow.text.trim().is_empty() {
                    pass.paragraph();
                    pass.body(&flow.text);
                }
            }
        }
    }
    if pass.reading.body.is_empty() && content.find(0, "image").is_some() {
        return Err(super::word::ONLY_PICTURES.into());
    }
    Ok(Vec::new())
}
