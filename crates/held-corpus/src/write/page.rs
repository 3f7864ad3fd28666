//! A page that shows the documents with their entities, coloured by root label.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexMap;

use super::Encoder;
use crate::error::counted;
use crate::html::{COLOURS, Escaped, head};
use crate::offsets::CharIndex;
use crate::output::Output;
use crate::score::entities;
use crate::{Document, Entity, Notes, Result};

/// The legend is known only at the end, and is moved to the top.
const STYLE: &str = "body { display: flex; flex-direction: column; }\nheader { order: -1; margin-bottom: 1rem; }\n\
                     article { padding: .7rem 0; border-top: 1px solid var(--rule); content-visibility: auto; contain-intrinsic-size: auto 6rem; }\n\
                     h2 { margin: 0; }\n";

pub(super) struct Page {
    output: Output,
    /// Each root, in the order of the colours, with the counts of its labels.
    roots: IndexMap<String, BTreeMap<String, usize>>,
    documents: usize,
}

impl Page {
    pub fn new(mut output: Output) -> Result<Self> {
        output.write((head("Entities", STYLE, false) + "<main>\n").as_bytes())?;
        Ok(Self { output, roots: IndexMap::new(), documents: 0 })
    }

    /// A piece before the last one of a crossing entity shows no label.
    fn open(&self, entity: &Entity, is_last_piece: bool, html: &mut String) {
        let colour = self.roots.get_index_of(&entity.path[0]).unwrap_or(0) % COLOURS;
        let score = entity.score.map_or(String::new(), |score| format!(", score {score:.2}"));
        let _ =
            write!(html, "<mark class=\"c{colour}\" title=\"{}{score}\"", Escaped(&entity.path.join(" > ")));
        let _ = if is_last_piece {
            write!(html, " data-label=\"{}\">", Escaped(&entity.label))
        } else {
            write!(html, ">")
        };
    }

    /// An entity that crosses the end of another is closed there, and opened again.
    fn marked(&self, document: &Document) -> String {
        let (index, mut html, mut at) = (CharIndex::new(&document.text), String::new(), 0);
        // Each open entity, with the end of its present piece.
        let (mut open, mut coming) = (Vec::<(&Entity, usize)>::new(), entities(document).iter().peekable());
        loop {
            let mut starting = Vec::new();
            while let Some((entity, _)) = open.pop_if(|(_, end)| *end == at) {
                html += "</mark>";
                starting.extend((entity.end > at).then_some(entity));
            }
            starting.extend(std::iter::from_fn(|| coming.next_if(|entity| entity.start <= at)));
            starting.sort_by_key(|entity| std::cmp::Reverse(entity.end));
            for entity in starting {
                let end = open.last().map_or(entity.end, |&(_, around)| around.min(entity.end));
                self.open(entity, end == entity.end, &mut html);
                open.push((entity, end));
            }
            let next = open
                .last()
                .map(|&(_, end)| end)
                .into_iter()
                .chain(coming.peek().map(|entity| entity.start))
                .min();
            let _ = write!(
                html,
                "{}",
                Escaped(index.slice(at, next.unwrap_or(index.count())).unwrap_or_default())
            );
            let Some(next) = next else { return html };
            at = next;
        }
    }
}

impl Encoder for Page {
    fn write(&mut self, document: &Document, number: usize, _: &mut Notes) -> Result<()> {
        for entity in entities(document) {
            *self
                .roots
                .entry(entity.path[0].clone())
                .or_default()
                .entry(entity.label.clone())
                .or_default() += 1;
        }
        self.documents = number;
        let (name, text) = (document.id().unwrap_or_else(|| number.to_string()), self.marked(document));
        let article = format!(
            "<article><h2 class=\"faint\">{}</h2><p class=\"text\" dir=\"auto\">{text}</p></article>\n",
            Escaped(&name)
        );
        self.output.write(article.as_bytes())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let total: usize = self.roots.values().flat_map(BTreeMap::values).sum();
        let mut legend = format!(
            "</main>\n<header><h1>Entities</h1><p class=\"faint\">{} in {}</p><p class=\"text\">",
            counted(total, "entity"),
            counted(self.documents, "document")
        );
        for (colour, labels) in self.roots.values().enumerate() {
            for (label, count) in labels {
                let _ = write!(
                    legend,
                    "<mark class=\"c{}\">{}&nbsp;<span class=\"faint\">{count}</span></mark> ",
                    colour % COLOURS,
                    Escaped(label)
                );
            }
        }
        self.output.write((legend + "</p></header>\n</body>\n</html>\n").as_bytes())?;
        self.output.finish()
    }
}
