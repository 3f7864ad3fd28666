//! Web pages. The copy is written anew from its tags, without anything that runs or loads.

mod style;
mod tags;

use std::collections::{BTreeMap, HashMap};

use encoding_rs::{Encoding, UTF_8};
use html5gum::{DefaultEmitter, Token, Tokenizer};
use quick_xml::escape::{escape, partial_escape};

use super::flow::Flow;
use crate::limits;
use crate::pass::{Edit, Pass, Result, edited};

/// A page declares its encoding within this many bytes.
const HEAD_BYTES: usize = 4096;

type Attributes = BTreeMap<String, String>;

enum Item {
    Start(String, Attributes),
    End(String),
    Text(String),
    Style(String),
}

fn decoded(bytes: &[u8], given: Option<&'static Encoding>) -> Result<String> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).to_lowercase();
    let metas = head.split("<meta").skip(1).filter_map(|meta| meta.split('>').next()?.split_once("charset="));
    let mut labels = metas.filter_map(|(_, rest)| {
        rest.trim_start_matches(['"', '\'']).split(['"', '\'', ' ', ';', '/']).next()
    });
    let declared = labels
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .map(Encoding::output_encoding);
    match given.or(declared).unwrap_or(UTF_8).decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, encoding, true) => Err(format!(
            "line {} is not {}; save the page as UTF-8, or name its encoding: --encoding windows-1252 is the likeliest",
            text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().matches('\n').count() + 1,
            encoding.name()
        )),
    }
}

/// Without comments, and without the elements that cannot be inspected.
fn items(html: &str, pass: &mut Pass) -> Result<Vec<Item>> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (mut items, mut open) = (Vec::new(), HashMap::<String, usize>::new());
    // The element that is being left out, and how many of its name are open.
    let mut skipped: Option<(String, usize)> = None;
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match (token, &mut skipped) {
            (Token::StartTag(tag), Some((name, depth))) => {
                *depth += usize::from(*tag.name == name.as_bytes() && !tag.self_closing)
            }
            (Token::EndTag(tag), Some((name, depth))) => *depth -= usize::from(*tag.name == name.as_bytes()),
            (Token::StartTag(tag), None) => {
                let name = text(&tag.name);
                let attributes = Attributes::from_iter(
                    tag.attributes.iter().map(|(key, value)| (text(key), text(&value.value))),
                );
                if let Some(what) = tags::unwanted(&name, &attributes) {
                    what.into_iter().for_each(|what| pass.remove(what));
                    skipped =
                        (!(tags::is_void(&name) || (tag.self_closing && name == "svg"))).then_some((name, 1));
                    continue;
                }
                let depth = open.entry(name.clone()).or_default();
                *depth += usize::from(tags::must_be_closed(&name));
                if *depth > limits::DEPTH {
                    return Err(limits::too_deep(limits::DEPTH));
                }
                items.push(Item::Start(name, attributes));
            }
            (Token::EndTag(tag), None) => {
                open.entry(text(&tag.name)).and_modify(|depth| *depth = depth.saturating_sub(1));
                items.push(Item::End(text(&tag.name)));
            }
            (Token::String(string), None) => items.push(match items.last() {
                Some(Item::Start(name, _)) if name == "style" => Item::Style(text(&string.value)),
                _ => Item::Text(text(&string.value)),
            }),
            _ => {}
        }
        skipped.take_if(|(_, depth)| *depth == 0);
    }
    Ok(items)
}

/// The text as a browser lays it out.
fn lay_out(items: &[Item]) -> Flow {
    let mut flow = Flow::default();
    let mut verbatim = 0usize;
    for (number, item) in items.iter().enumerate() {
        match item {
            Item::Text(text) if verbatim > 0 => flow.add_piece(number, text),
            Item::Text(text) => {
                let mut shown = String::with_capacity(text.len());
                for c in text.chars().map(|c| if c.is_ascii_whitespace() { ' ' } else { c }) {
                    let last = shown.chars().next_back().or(flow.text.chars().next_back());
                    shown.extend(
                        (c != ' ' || last.is_some_and(|last| !last.is_ascii_whitespace())).then_some(c),
                    );
                }
                if !shown.is_empty() {
                    flow.add_piece(number, &shown);
                }
            }
            Item::Start(name, attributes) => {
                verbatim += usize::from(tags::is_verbatim(name));
                match (&**name, attributes.get("value")) {
                    ("br", _) => flow.add("\n"),
                    ("sup", _) => flow.before_superscript(),
                    ("button" | "img", _) if flow.text.ends_with(char::is_alphanumeric) => flow.add(" "),
                    ("input", Some(value)) if tags::shows_value(attributes) => {
                        flow.add(" ");
                        flow.add_piece(number, value);
                        flow.add(" ");
                    }
                    ("td" | "th", _) if !flow.text.is_empty() && !flow.text.ends_with(['\n', '\t']) => {
                        flow.add("\t")
                    }
                    _ if tags::is_block(name) || tags::is_styled_as_block(attributes) => flow.end_line(),
                    _ => {}
                }
            }
            Item::End(name) => {
                verbatim = verbatim.saturating_sub(tags::is_verbatim(name).into());
                match &**name {
                    "td" | "th" => flow.close("\t"),
                    "tr" => flow.close("\n"),
                    "button" => flow.add(" "),
                    _ if tags::is_block(name) => flow.end_line(),
                    _ => {}
                }
            }
            Item::Style(_) => {}
        }
    }
    flow
}

/// Hands the `html`'s text to `read`, and all else to the `pass`. Returns the copy.
pub(crate) fn rewrite(html: &str, pass: &mut Pass, read: fn(&mut Pass, &str) -> Vec<Edit>) -> Result<String> {
    let mut items = items(html, pass)?;
    let flow = lay_out(&items);
    let mut changed: HashMap<usize, String> = flow.edited(read(pass, &flow.text)).into_iter().collect();
    let mut copy = String::from("<!DOCTYPE html>\n");
    let mut has_charset = false;
    items.truncate(if pass.parts_attachments { 0 } else { usize::MAX });
    for (number, item) in items.into_iter().enumerate() {
        let is_frame = matches!(&item, Item::Start(name, _) if name == "html" || name == "head");
        let is_blank = matches!(&item, Item::Text(text) if text.trim().is_empty());
        if !(has_charset || is_frame || is_blank) {
            (copy, has_charset) = (copy + "<meta charset=\"utf-8\">", true);
        }
        match item {
            Item::Text(text) => copy += &partial_escape(changed.remove(&number).unwrap_or(text)),
            Item::Style(css) => copy += &style::cleaned(&css, pass),
            Item::End(name) => copy.extend(tags::is_known(&name).then(|| format!("</{name}>"))),
            Item::Start(name, _) if !tags::is_known(&name) => {}
            Item::Start(name, attributes) => {
                copy.extend(["<", &name]);
                let shows_value = name == "input" && tags::shows_value(&attributes);
                for (key, value) in attributes {
                    let new = match &*key {
                        "value" if shows_value => Some(changed.remove(&number).unwrap_or(value)),
                        "href" => (name == "a" && pass.link(&value)).then_some(value),
                        "src" => (name == "img").then(|| tags::picture(&value, pass)).flatten(),
                        "style" => Some(style::cleaned(&value, pass)),
                        "alt" | "title" | "value" | "placeholder" | "label" => {
                            Some(edited(&value, &pass.aside(&value)))
                        }
                        "id" | "class" | "name" | "for" => Some(pass.value(&value)),
                        _ => tags::is_presentation(&key, &value).then_some(value),
                    };
                    new.into_iter().for_each(|value| copy.extend([" ", &key, "=\"", &escape(value), "\""]));
                }
                copy.push('>');
            }
        }
    }
    Ok(copy)
}

pub(crate) fn walk(bytes: &[u8], pass: &mut Pass) -> Result<Vec<u8>> {
    let html = decoded(bytes, pass.encoding)?;
    let length = pass.reading.body.trim_end().len();
    let copy = rewrite(&html, pass, |pass, text| pass.body(text))?;
    if pass.reading.body.trim_end().len() == length && html.to_lowercase().contains("<img") {
        return Err(super::word::ONLY_PICTURES.into());
    }
    Ok(copy.into_bytes())
}
