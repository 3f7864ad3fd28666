//! Annotation formats that held cannot read. They are text, and must not pass for a report.

use crate::codec::Tag;

const EXPORT: &str =
    "export it as JSON Lines, CoNLL or WebAnno TSV, or give --from text to read the markup as it is";

/// The names of the tags that are opened and closed again, such as `PER` in `<PER>Ada</PER>`.
fn paired_tags(text: &str) -> impl Iterator<Item = &str> {
    let closed = text.split("</").skip(1).take(100).filter_map(|rest| Some(rest.split_once('>')?.0));
    closed.filter(|name| {
        name.starts_with(char::is_alphabetic)
            && [' ', '>'].iter().any(|end| text.contains(&format!("<{name}{end}")))
    })
}

/// Whether a text is like `Ada/PERSON left/O` or `Ada|NNP|I-PER`.
fn has_tagged_words(text: &str) -> bool {
    let tags =
        || text.split_whitespace().take(200).map(|word| word.rsplit_once(['/', '|']).map(|(_, tag)| tag));
    let is_tag = |tag: &str| {
        Tag::prefixed(tag).is_some() || (tag.len() > 1 && tag.bytes().all(|byte| byte.is_ascii_uppercase()))
    };
    tags().count() > 2
        && tags().any(|tag| tag == Some("O"))
        && 10 * tags().flatten().filter(|tag| is_tag(tag)).count() >= 9 * tags().count()
}

fn is_standoff(line: &str) -> bool {
    let fields: Vec<&str> = line.splitn(5, ['\t', ' ']).collect();
    let is_number = |field: &str| field.split(';').all(|part| part.parse::<u32>().is_ok());
    line.contains('\t')
        && matches!(fields[..], [id, _, start, end, _] if id.strip_prefix('T').is_some_and(is_number) && is_number(start) && is_number(end))
}

/// What a file with this extension and this start is, and the remedy.
pub(super) fn problem(extension: &str, start: &str) -> Option<String> {
    let start = start.trim_start();
    let opening = start.chars().take(14).collect::<String>().to_ascii_lowercase();
    let in_capitals = |name: &&str| name.len() > 1 && !name.contains(char::is_lowercase);
    let (kind, remedy) = if extension == "spacy" {
        ("spaCy's binary format", "write each document with Doc.to_json()")
    } else if opening == "<!doctype html" || opening.starts_with("<html") {
        ("a web page", "give --from html to read its text, or --from text to read the markup as it is")
    } else if extension == "xmi" || (start.starts_with('<') && start.contains("<xmi:XMI")) {
        ("UIMA's XMI, a kind of XML", EXPORT)
    } else if extension == "xml"
        || opening.starts_with("<?xml")
        || (start.starts_with('<') && paired_tags(start).next().is_some())
    {
        ("XML", EXPORT)
    } else if paired_tags(start).any(|name| in_capitals(&name))
        || (start.contains("<START:") && start.contains("<END>"))
    {
        ("text with XML tags around its entities", EXPORT)
    } else if has_tagged_words(start) {
        ("text with a tag joined to each word", "write a token and its tag on each line, or give --from text")
    } else if start.lines().next().is_some_and(is_standoff) {
        ("brat's standoff format", "name it .ann and put its .txt beside it, or give --from text")
    } else if start.lines().next().is_some_and(|line| line.contains("[(") || line.ends_with('['))
        && start.contains("entities")
        && start.contains("})")
    {
        ("Python, not JSON", "write the list with json.dump, or give --from text")
    } else {
        return None;
    };
    Some(format!("this is {kind}; {remedy}"))
}
