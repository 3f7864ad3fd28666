//! The names that were found in a record, and their other mentions in it.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use unicode_normalization::char::is_combining_mark;

use super::words::Words;
use crate::Entity;
use crate::names::fold;

/// An entity of more tokens is a phrase, and its words are not sought on their own.
const LONGEST_NAME: usize = 6;
/// Of a longer entity only so many tokens are sought, which keeps the search linear.
const LONGEST_SOUGHT: usize = 100;
/// A word of a name needs this many characters to be sought on its own, and a whole name needs the next number.
const SHORTEST_PART: usize = 3;
const SHORTEST_NAME: usize = 2;
/// In an id, a name needs this many letters to count inside a word, and a number needs the next count of digits.
const SHORTEST_INSIDE: usize = 5;
const SHORTEST_NUMBER: usize = 4;
/// Ids and names of more bytes are compared word by word only.
const LONGEST_ID: usize = 1000;

/// An entity, as a run of words.
pub(super) struct Found<'a> {
    pub words: &'a Words<'a>,
    pub run: Range<usize>,
    pub entity: &'a Entity,
    /// It was found with no sentence around it, so only mentions with a capital count.
    pub is_doubtful: bool,
}

/// What is sought: a name, or a word of one.
pub(super) struct Name<'a> {
    /// The folded name whose placeholder it gets, and that name's label.
    pub owner: &'a str,
    pub label: &'a str,
    /// In running text it counts only where it has a capital.
    pub is_part: bool,
    written: &'a str,
    root: &'a str,
}

/// Where a name stands, in code points.
pub(super) struct Mention<'a> {
    pub extent: Range<usize>,
    pub name: &'a Name<'a>,
}

/// Names as paths of folded words.
#[derive(Default)]
struct Trie {
    /// An edge leads from a node and a word to the next node. The root is 0.
    edges: HashMap<usize, HashMap<String, usize>>,
    nodes: usize,
    /// The name that ends at a node.
    ends: HashMap<usize, usize>,
}

impl Trie {
    fn insert(&mut self, folded: &str, name: usize) {
        let mut node = 0;
        for word in folded.split_inclusive(' ').take(LONGEST_SOUGHT) {
            self.nodes += 1;
            node = *self.edges.entry(node).or_default().entry(word.to_owned()).or_insert(self.nodes);
        }
        self.ends.entry(node).or_insert(name);
    }

    /// The names that start at word `first`, each with its run, shortest first.
    fn starting_at(&self, words: &Words, first: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let path = (first..words.tokens.len()).scan(0, |node, at| {
            *node = *self.edges.get(node)?.get(words.folded(at..at + 1))?;
            Some((at, *node))
        });
        path.filter_map(move |(last, node)| Some((first..last + 1, *self.ends.get(&node)?)))
    }
}

pub(super) struct Names<'a> {
    /// Names are listed under their folded words.
    all: IndexMap<&'a str, Name<'a>>,
    in_text: Trie,
    in_identifiers: Trie,
}

fn alphanumerics(text: &str) -> impl Iterator<Item = char> + Clone {
    text.chars().filter(|c| c.is_alphanumeric())
}

impl<'a> Names<'a> {
    /// Each name has the label of its surest mention. A word that only one longer name has is that name.
    pub fn new(found: &[Found<'a>]) -> Self {
        let mut by_score: Vec<&Found> = found.iter().collect();
        let score = |found: &Found| if found.is_doubtful { -1.0 } else { found.entity.score.unwrap_or(1.0) };
        by_score.sort_by(|a, b| score(b).total_cmp(&score(a)));
        let mut all: IndexMap<&str, Name> = IndexMap::new();
        let mut parts: IndexMap<&str, Name> = IndexMap::new();
        for &Found { words, ref run, entity, is_doubtful } in by_score {
            let owner = words.folded(run.clone());
            let label = &*entity.label;
            let root = &*entity.path[0];
            if all.contains_key(owner) {
                continue;
            }
            all.insert(
                owner,
                Name { owner, label, root, is_part: is_doubtful, written: words.written(run.clone()) },
            );
            for word in run.clone().filter(|_| (2..=LONGEST_NAME).contains(&run.len())).map(|at| at..at + 1) {
                let written = words.written(word.clone());
                let part = words.folded(word);
                let letters = written.chars().filter(|&c| !is_combining_mark(c));
                if written.starts_with(char::is_uppercase)
                    && letters.take(SHORTEST_PART).count() == SHORTEST_PART
                {
                    let known =
                        parts.entry(part).or_insert(Name { owner, label, root, is_part: true, written });
                    known.owner = if known.owner == owner { owner } else { part };
                }
            }
        }
        for (folded, part) in parts {
            match all.get_mut(folded) {
                None => _ = all.insert(folded, part),
                Some(known) if part.owner != folded && known.root == part.root => {
                    known.owner = part.owner;
                    known.label = part.label;
                }
                Some(_) => {}
            }
        }
        let mut in_text = Trie::default();
        let mut in_identifiers = Trie::default();
        for (number, (folded, name)) in all.iter().enumerate() {
            if alphanumerics(folded).take(SHORTEST_NAME).count() == SHORTEST_NAME {
                in_text.insert(folded, number);
                let words = Words::of_identifier(name.written);
                in_identifiers.insert(words.folded(0..words.tokens.len()), number);
            }
        }
        Self { all, in_text, in_identifiers }
    }

    pub fn mention_of(&self, Found { words, run, .. }: &Found) -> Mention<'_> {
        Mention { extent: words.extent(run.clone()), name: &self.all[words.folded(run.clone())] }
    }

    /// The longest that starts at each word, of those that `count`.
    fn search(&self, trie: &Trie, words: &Words, counts: impl Fn(&Name, &str) -> bool) -> Vec<Mention<'_>> {
        let longest = |first| {
            let names = trie.starting_at(words, first).map(|(run, name)| (run, &self.all[name]));
            let (run, name) = names.filter(|(run, name)| counts(name, words.written(run.clone()))).last()?;
            Some(Mention { extent: words.extent(run), name })
        };
        (0..words.tokens.len()).filter_map(longest).collect()
    }

    pub fn in_text(&self, words: &Words) -> Vec<Mention<'_>> {
        self.search(&self.in_text, words, |name, written| {
            !name.is_part || written.starts_with(char::is_uppercase)
        })
    }

    /// Finds names in a cell, where people write a name in any case and with any separators.
    pub fn in_value(&self, text: &str) -> Vec<Mention<'_>> {
        let mut mentions = self.search(&self.in_text, &Words::new(text), |_, _| true);
        mentions.extend(self.search(&self.in_identifiers, &Words::of_identifier(text), |_, _| true));
        mentions
    }

    /// Finds names in an id, also inside a word, as in `adaquill`. A short number there is a serial one.
    pub fn in_id(&self, id: &str) -> Vec<Mention<'_>> {
        let mut mentions = self.in_value(id);
        mentions.retain(|Mention { name, .. }| {
            alphanumerics(name.written).any(char::is_alphabetic)
                || alphanumerics(name.written).count() >= SHORTEST_NUMBER
        });
        if id.len() > LONGEST_ID {
            return mentions;
        }
        // The folded letters, and for each of their bytes the code point that it came from.
        let mut letters = String::new();
        let mut origins = Vec::new();
        for (at, c) in id.chars().enumerate() {
            fold(c.encode_utf8(&mut [0; 4]), &mut letters);
            origins.resize(letters.len(), at);
        }
        for (folded, name) in self.all.iter().filter(|(folded, _)| folded.len() <= LONGEST_ID) {
            let joined: String = alphanumerics(folded).collect();
            if joined.chars().filter(|c| c.is_alphabetic()).count() >= SHORTEST_INSIDE {
                let extent = |(at, _)| origins[at]..origins[at + joined.len() - 1] + 1;
                mentions.extend(
                    letters.match_indices(&joined).map(extent).map(|extent| Mention { extent, name }),
                );
            }
        }
        mentions
    }
}
