//! An XML file as a flat list of nodes that point into it. Writing changes only what was edited, so it keeps what we don't know.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;

use crate::limits;
use crate::pass::{Result, damaged};

pub(super) const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

/// An element or a text. Comments and instructions are none, and so are never written.
struct Node {
    /// The bytes of its text, or of its start tag without the brackets.
    bytes: Range<u32>,
    /// That of an element's name, with its prefix. It is 0 for a text.
    name_length: u32,
    parent: u32,
    /// The first node after all those in it.
    past: u32,
    is_literal: bool,
}

enum Change {
    Removed,
    Text(String),
    /// `None` removes one.
    Attributes(Vec<(String, Option<String>)>),
}

/// Nodes are numbered in the order of the file, from the root's 0.
pub(super) struct Xml {
    source: String,
    nodes: Vec<Node>,
    changes: HashMap<usize, Change>,
}

/// A name without its prefix.
pub(super) fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl Xml {
    pub fn parse(source: String) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_str(&source);
        let (mut nodes, mut open): (Vec<Node>, Vec<usize>) = Default::default();
        let mut text_end = None;
        loop {
            let start = reader.buffer_position() as u32;
            let event = reader.read_event().map_err(damaged)?;
            let end = reader.buffer_position() as u32;
            let (parent, past) = (open.last().map_or(0, |&parent| parent as u32), nodes.len() as u32 + 1);
            let node = |bytes, name_length| Node { bytes, name_length, parent, past, is_literal: false };
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    open.extend(matches!(event, Event::Start(_)).then_some(nodes.len()));
                    nodes.push(node(
                        start + 1..start + 1 + tag.len() as u32,
                        tag.name().as_ref().len() as u32,
                    ));
                }
                Event::End(_) => open.pop().into_iter().for_each(|element| nodes[element].past = past - 1),
                Event::Text(_) | Event::GeneralRef(_) if !open.is_empty() => {
                    match nodes.last_mut().filter(|_| text_end == Some(start)) {
                        Some(last) => last.bytes.end = end,
                        None => nodes.push(node(start..end, 0)),
                    }
                    text_end = Some(end);
                }
                Event::CData(_) if !open.is_empty() => {
                    nodes.push(Node { is_literal: true, ..node(start + 9..end - 3, 0) })
                }
                Event::DocType(_) => {
                    return Err("this has XML with a DOCTYPE, whose entities could expand or name other files; save it anew".into());
                }
                Event::Eof if open.is_empty() && !nodes.is_empty() => break,
                Event::Eof => return Err(damaged("its XML ends early")),
                _ => {}
            }
            if open.len() > limits::DEPTH {
                return Err(limits::too_deep(limits::DEPTH));
            } else if nodes.len() > limits::NODES {
                return Err(format!(
                    "this has more than the limit of {} XML elements in one part; divide it",
                    limits::NODES
                ));
            }
        }
        Ok(Self { source, nodes, changes: HashMap::new() })
    }

    fn raw(&self, node: usize) -> &str {
        let Range { start, end } = self.nodes[node].bytes;
        &self.source[start as usize..end as usize]
    }

    fn full_name(&self, node: usize) -> &str {
        &self.raw(node)[..self.nodes[node].name_length as usize]
    }

    /// Without its prefix. That of a text is empty.
    pub fn name(&self, node: usize) -> &str {
        local(self.full_name(node))
    }

    pub fn text(&self, node: usize) -> Result<Cow<'_, str>> {
        if self.nodes[node].is_literal {
            Ok(self.raw(node).into())
        } else {
            unescape(self.raw(node)).map_err(damaged)
        }
    }

    /// Each with its prefix. One that is malformed is left out, and so is not written.
    pub fn attributes(&self, node: usize) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let all = Attributes::new(self.raw(node), self.nodes[node].name_length as usize)
            .map_while(std::result::Result::ok);
        let count = if self.nodes[node].name_length == 0 { 0 } else { usize::MAX };
        all.take(count).filter_map(|one| {
            Some((one.key.into_inner(), one.normalized_value(XmlVersion::Explicit1_0).ok()?))
        })
    }

    pub fn attribute(&self, node: usize, name: &str) -> Option<Cow<'_, str>> {
        self.attributes(node).find(|(own, _)| local(own) == name).map(|(_, value)| value)
    }

    /// The `node` and all in it.
    pub fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].past as usize
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let inside = move |&child: &usize| child < self.subtree(node).end;
        std::iter::successors(Some(node + 1).filter(inside), move |&child| {
            Some(self.subtree(child).end).filter(inside)
        })
    }

    pub fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent as usize
    }

    /// The `node`, its parent, and so on.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| (node > 0).then(|| self.parent(node)))
    }

    pub fn find(&self, node: usize, name: &str) -> Option<usize> {
        self.subtree(node).find(|&inner| self.name(inner) == name)
    }

    pub fn remove(&mut self, node: usize) {
        self.changes.insert(node, Change::Removed);
    }

    pub fn is_removed(&self, node: usize) -> bool {
        matches!(self.changes.get(&node), Some(Change::Removed))
    }

    /// The nodes that will be written.
    pub fn left(&self) -> Vec<usize> {
        let inside = |&node: &usize| node < self.nodes.len();
        let next = |&node: &usize| {
            Some(if self.is_removed(node) { self.subtree(node).end } else { node + 1 }).filter(inside)
        };
        std::iter::successors(Some(0), next).filter(|&node| !self.is_removed(node)).collect()
    }

    pub fn set_text(&mut self, node: usize, text: String) {
        self.changes.insert(node, Change::Text(text));
    }

    pub fn set_attribute(&mut self, node: usize, name: &str, value: Option<String>) {
        if let Change::Attributes(changed) =
            self.changes.entry(node).or_insert(Change::Attributes(Vec::new()))
        {
            changed.push((name.to_owned(), value));
        }
    }

    pub fn write(&self) -> Vec<u8> {
        let mut xml = String::from(DECLARATION);
        self.write_node(0, &mut xml);
        xml.into_bytes()
    }

    fn write_node(&self, node: usize, xml: &mut String) {
        let name = self.full_name(node);
        match self.changes.get(&node) {
            Some(Change::Removed) => return,
            Some(Change::Text(text)) => return xml.push_str(&escape(text)),
            None if self.nodes[node].is_literal => return xml.push_str(&escape(self.raw(node))),
            None if name.is_empty() => return xml.push_str(self.raw(node)),
            None => xml.extend(["<", self.raw(node)]),
            Some(Change::Attributes(changed)) => {
                xml.extend(["<", name]);
                let old = self.attributes(node).map(|(key, value)| (key, Some(value)));
                let new = changed.iter().map(|(key, value)| (key.as_str(), value.as_deref().map(Cow::from)));
                for (key, value) in indexmap::IndexMap::<_, _>::from_iter(old.chain(new)) {
                    value.into_iter().for_each(|value| xml.extend([" ", key, "=\"", &escape(value), "\""]));
                }
            }
        }
        if self.subtree(node).len() == 1 {
            return xml.push_str("/>");
        }
        xml.push('>');
        self.children(node).for_each(|child| self.write_node(child, xml));
        xml.extend(["</", name, ">"]);
    }
}
