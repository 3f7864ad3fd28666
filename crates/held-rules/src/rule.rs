//! One rule of a user's file.

use std::ops::Range;

use held_core::tokenise::{is_gap, is_inside_word};
use regex::{Regex, RegexBuilder};

use crate::checks::Check;
use crate::list::{List, Words};

/// A word of `near` lies at most this many characters from a match.
const NEAR: usize = 60;
/// If a match of at most this many bytes fails its check, the search goes on inside it. The bound keeps that linear.
const LONGEST_RETRIED: usize = 128;
/// The group that narrows a match.
const ENTITY: &str = "entity";

#[derive(Clone)]
pub(crate) struct Rule {
    pub label: String,
    pub sought: Sought,
    pub check: Option<&'static Check>,
    /// One of these must stand near a match.
    pub near: Option<List>,
}

#[derive(Clone)]
pub(crate) enum Sought {
    List(List),
    Pattern(Regex),
}

/// `^` and `$` mean the ends of a line, however the text was saved. An error has the cause and the remedy.
pub(crate) fn compile(pattern: &str) -> Result<Regex, String> {
    let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|problem| {
        let message = problem.to_string();
        let cause = message.rsplit("error: ").next().unwrap_or_default().trim_end_matches('.');
        let remedy = match problem {
            regex::Error::CompiledTooBig(_) => r"write [0-9] for \d and [A-Za-z] for \w, or use a list",
            _ if cause.contains("look-around") => "mark the part that is meant with (?<entity>...) instead",
            _ => r"correct it, and write \ before each of .()[]{}*+?|^$ that stands for itself",
        };
        format!("this pattern is not valid: {cause}; {remedy}")
    })?;
    if pattern.contains('\u{8}') {
        return Err(
            r"between double quotes, \b is a backspace; write the pattern between single quotes".into()
        );
    } else if regex.is_match("") {
        return Err("this pattern matches an empty text; write + for *, or take off a ?".into());
    }
    Ok(regex)
}

impl Rule {
    /// The bytes of its matches, in their order. The text's `words` are asked for only if they are needed.
    pub fn find<'w>(&self, text: &str, words: impl Fn() -> &'w Words) -> Vec<Range<usize>> {
        let passes = |bytes: &Range<usize>| self.check.is_none_or(|check| check.passes(&text[bytes.clone()]));
        let mut found = match &self.sought {
            Sought::List(list) => list.find(words()).into_iter().filter(passes).collect(),
            Sought::Pattern(regex) => matches(regex, text, passes),
        };
        if let Some(near) = self.near.as_ref().filter(|_| !found.is_empty()) {
            let cues = near.find(words());
            found.retain(|bytes| has_cue(text, bytes, &cues));
        }
        found
    }
}

fn matches(regex: &Regex, text: &str, passes: impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
    let entity = regex.capture_names().position(|name| name == Some(ENTITY));
    let mut groups = regex.capture_locations();
    let mut found = Vec::new();
    let mut from = 0;
    let mut is_retry = false;
    while let Some(whole) = regex.find_at(text, from) {
        let narrowed = entity.map_or(Some(whole.range()), |entity| {
            regex.captures_read_at(&mut groups, text, whole.start())?;
            groups.get(entity).map(|(start, end)| start..end)
        });
        let is_fragment = is_retry && is_inside_word(text, whole.start());
        let bytes =
            narrowed.map(|bytes| trimmed(text, bytes)).filter(|bytes| !bytes.is_empty() && !is_fragment);
        let is_failed = is_fragment || bytes.as_ref().is_some_and(|bytes| !passes(bytes));
        is_retry = is_failed && whole.len() <= LONGEST_RETRIED;
        // What follows an entity may be the context of the next.
        from = match bytes.filter(|_| !is_failed) {
            Some(bytes) if whole.end() - bytes.end <= LONGEST_RETRIED => found.push_mut(bytes).end,
            Some(bytes) => whole.end().max(found.push_mut(bytes).end),
            None if is_retry || whole.is_empty() => whole.start() + 1,
            None => whole.end(),
        };
        if from >= text.len() {
            break;
        }
        from = text.ceil_char_boundary(from);
    }
    found
}

fn trimmed(text: &str, bytes: Range<usize>) -> Range<usize> {
    let rest = text[bytes.clone()].trim_start_matches(is_gap);
    let start = bytes.end - rest.len();
    start..start + rest.trim_end_matches(is_gap).len()
}

fn has_cue(text: &str, bytes: &Range<usize>, cues: &[Range<usize>]) -> bool {
    let is_near = |gap: Range<usize>| gap.is_empty() || text[gap].chars().nth(NEAR).is_none();
    let next = cues.partition_point(|cue| cue.start < bytes.start);
    cues[..next].last().is_some_and(|cue| is_near(cue.end..bytes.start))
        || cues.get(next).is_some_and(|cue| is_near(bytes.end..cue.start))
}
