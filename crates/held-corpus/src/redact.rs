//! Replaces names by placeholders, wherever they occur in a document.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::offsets::CharIndex;
use crate::tokenise::{Token, align, tokenise};
use crate::{Document, Entity};

/// In tokens. A longer entity is a phrase, and its words are not sought on their own.
const LONGEST_NAME: usize = 6;
/// In characters, the least for a word of a name to be sought on its own, and for a whole name.
const SHORTEST_PART: usize = 3;
const SHORTEST_NAME: usize = 2;

/// A stretch of a text that was replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replacement {
    /// What stands there now, such as `[VICTIM_1]`.
    pub placeholder: String,
    /// The first code point in the original text.
    pub start: usize,
    /// One past the last.
    pub end: usize,
    /// What stood there.
    pub text: String,
}

/// A text's tokens without case, accents or invisible marks, each between spaces.
struct Folded {
    text: String,
    /// The space before each token, and the last one.
    spaces: Vec<usize>,
}

impl Folded {
    fn new(text: &str, tokens: &[Token]) -> Self {
        let is_kept = |&c: &char| {
            !c.is_whitespace()
                && !('\u{300}'..='\u{36f}').contains(&c)
                && !matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{2060}')
        };
        let mut folded = Self { text: String::from(" "), spaces: vec![0] };
        for token in tokens {
            let plain = token.bytes.of(text).nfkd().filter(is_kept).map(|c| if c == '’' { '\'' } else { c });
            // Through capitals, so that ß and SS agree.
            folded.text.extend(plain.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
            folded.spaces.push(folded.text.len());
            folded.text.push(' ');
        }
        folded
    }

    fn of(&self, tokens: &Range<usize>) -> &str {
        &self.text[self.spaces[tokens.start]..=self.spaces[tokens.end]]
    }

    fn tokens(&self, bytes: Range<usize>) -> Range<usize> {
        self.spaces.partition_point(|&at| at < bytes.start)
            ..self.spaces.partition_point(|&at| at < bytes.end - 1)
    }
}

/// What is sought: a name, or a word of one.
struct Sought<'a> {
    /// The name whose placeholder it gets, and that name's label.
    owner: &'a str,
    label: &'a str,
    /// A word of a name counts only where it has a capital.
    is_part: bool,
}

/// Each name has the label of its surest mention. A word that only one longer name has is that name.
fn sought<'a>(
    text: &str,
    tokens: &[Token],
    folded: &'a Folded,
    found: &'a [(Range<usize>, &Entity)],
) -> HashMap<&'a str, Sought<'a>> {
    let mut by_score: Vec<_> = found.iter().collect();
    by_score.sort_by(|a, b| b.1.score.unwrap_or(1.0).total_cmp(&a.1.score.unwrap_or(1.0)));
    let (mut all, mut owners) =
        (HashMap::<&str, Sought>::new(), indexmap::IndexMap::<&str, Vec<(&str, &Entity)>>::new());
    let mut roots = HashMap::new();
    for (run, entity) in by_score {
        let name = folded.of(run);
        if all.contains_key(name) {
            continue;
        }
        all.insert(name, Sought { owner: name, label: &entity.label, is_part: false });
        roots.insert(name, &entity.path[0]);
        for token in run.clone().filter(|_| (2..=LONGEST_NAME).contains(&run.len())) {
            let word = tokens[token].bytes.of(text);
            if word.starts_with(char::is_uppercase)
                && word.chars().filter(|&c| !is_combining_mark(c)).count() >= SHORTEST_PART
            {
                owners.entry(folded.of(&(token..token + 1))).or_default().push((name, entity));
            }
        }
    }
    for (part, owners) in owners {
        let (name, entity) = owners[0];
        let owner = if owners.iter().all(|other| other.0 == name) { name } else { part };
        match all.get_mut(part) {
            None => _ = all.insert(part, Sought { owner, label: &entity.label, is_part: true }),
            Some(known) if owner != part && *roots[part] == entity.path[0] => {
                (known.owner, known.label) = (owner, &entity.label)
            }
            Some(_) => {}
        }
    }
    all
}

/// The `entities` and all their other mentions, as runs of tokens that do not overlap.
fn masks<'a>(
    text: &str,
    tokens: &[Token],
    folded: &'a Folded,
    found: &[(Range<usize>, &Entity)],
    sought: &'a HashMap<&'a str, Sought<'a>>,
) -> Vec<(Range<usize>, &'a Sought<'a>)> {
    let is_telling = |name: &&str| name.chars().filter(|c| c.is_alphanumeric()).count() >= SHORTEST_NAME;
    let names: Vec<&str> = sought.keys().copied().filter(is_telling).collect();
    let searcher = AhoCorasick::new(&names).expect("names from a document of bounded size fit the automaton");
    let mut all: Vec<(Range<usize>, &Sought)> =
        found.iter().map(|(run, _)| (run.clone(), &sought[folded.of(run)])).collect();
    let mut last_end = 0;
    // Of the mentions that end on one token, the longest comes first and covers the others.
    for mention in searcher.find_overlapping_iter(&folded.text) {
        let (run, one) = (folded.tokens(mention.range()), &sought[names[mention.pattern()]]);
        let is_covered = last_end == run.end && all.last().is_some_and(|(last, _)| last.start <= run.start);
        if !is_covered && (!one.is_part || tokens[run.start].bytes.of(text).starts_with(char::is_uppercase)) {
            last_end = run.end;
            all.push((run, one));
        }
    }
    all.sort_by_key(|(run, _)| (run.start, Reverse(run.end)));
    all.dedup_by(|(next, its), (last, own)| {
        // Words of one name that stand together, as "Quill Bea" for "Bea Quill", are one mention.
        let joins = next.start < last.end
            || (next.start == last.end && its.owner == own.owner && its.is_part && own.is_part);
        last.end = if joins { last.end.max(next.end) } else { last.end };
        joins
    });
    all
}

/// Replaces the `entities` of a document and their other mentions. Its own entities, which quote the text, go.
pub fn redact(document: &mut Document, entities: &[Entity]) -> Vec<Replacement> {
    (document.entities, document.columns) = (None, None);
    if entities.is_empty() {
        return Vec::new();
    }
    let (text, tokens) = (&document.text, tokenise(&document.text));
    let (folded, index) = (Folded::new(text, &tokens), CharIndex::new(text));
    let runs = entities.iter().map(|entity| (align(&tokens, entity.start, entity.end).0, entity));
    let found: Vec<_> = runs.filter(|(run, _)| !run.is_empty()).collect();
    let sought = sought(text, &tokens, &folded, &found);

    // A placeholder that the text holds already would make the key ambiguous.
    let taken: HashSet<&str> =
        text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0)).collect();
    let (mut placeholders, mut counts) = (HashMap::new(), HashMap::<&str, usize>::new());
    let (mut redacted, mut replacements, mut done) = (String::new(), Vec::new(), 0);
    for (run, one) in masks(text, &tokens, &folded, &found, &sought) {
        let placeholder = placeholders.entry(one.owner).or_insert_with(|| {
            let count = counts.entry(one.label).or_default();
            let names = std::iter::repeat_with(|| {
                *count += 1;
                format!("{}_{count}", one.label)
            });
            format!("[{}]", names.into_iter().find(|name| !taken.contains(name.as_str())).unwrap_or_default())
        });
        let (start, end) = (tokens[run.start].start as usize, tokens[run.end - 1].end as usize);
        redacted.extend([index.slice(done, start).unwrap_or_default(), placeholder]);
        replacements.push(Replacement {
            placeholder: placeholder.clone(),
            start,
            end,
            text: index.slice(start, end).unwrap_or_default().into(),
        });
        done = end;
    }
    document.text = redacted + index.slice(done, index.count()).unwrap_or_default();
    replacements
}

/// Whether a letter or digit of a gold `entity` can still be read.
pub fn leaks(entity: &Entity, replacements: &[Replacement]) -> bool {
    let is_masked = |at: usize| {
        replacements.get(replacements.partition_point(|one| one.end <= at)).is_some_and(|one| one.start <= at)
    };
    entity.text.chars().zip(entity.start..).any(|(c, at)| c.is_alphanumeric() && !is_masked(at))
}
