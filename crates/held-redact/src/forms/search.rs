//! Finds the names of a record in one of its texts, and decides where a look-alike is an ordinary word.

use std::ops::Range;

use held_core::kinds;
use held_core::names::variant;

use super::letters::{Gap, Letters};
use super::names::{Name, Names, beginnings, bits};
use super::ordinary::{Neighbours, is_function_word, is_ordinary};
use crate::language::Language;

/// In an identifier, a name counts inside a word from this many letters on, and from one less at either end of it.
const SHORTEST_INSIDE: usize = 5;
/// A number of this many digits is the same however it is spaced.
const SHORTEST_RESPACED: usize = 6;
/// In an id, a shorter number is a serial one.
const SHORTEST_ID_NUMBER: usize = 4;
/// A name of this many letters is known with any ending of up to the next number.
const SHORTEST_WITH_CLITIC: usize = 5;
const LONGEST_ENDING: usize = 5;
/// No longer word is a neighbour or an inflected name, and no more of a sentence is looked at. Both count bytes.
const LONGEST_WORD: usize = 80;
const SENTENCE: usize = 200;
/// Arabic and Hebrew write these words of one letter, and the article, together with the next word.
const PROCLITICS: &str = "وفبلكاוהבלמשכ";
const MOST_PROCLITICS: usize = 3;

/// What sort of text is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    Sentences,
    /// People write a name in a cell in any case.
    Cell,
    /// They also run its words together.
    Id,
}

/// Where a name stands, in code points.
pub(crate) struct Hit {
    pub extent: Range<usize>,
    pub group: usize,
}

struct Search<'a> {
    names: &'a Names,
    text: &'a Letters,
    setting: Setting,
    language: &'a dyn Fn() -> Language,
}

impl Names {
    /// The longest name that starts at each place. They may overlap.
    pub fn find(&self, text: &Letters, setting: Setting, language: &dyn Fn() -> Language) -> Vec<Hit> {
        let search = Search { names: self, text, setting, language };
        let mut hits = Vec::new();
        let mut covered = 0;
        for start in
            (0..text.plain.len()).filter(|&at| text.plain.is_char_boundary(at) && search.may_start(at))
        {
            let found = search.inflected(start).into_iter().chain(search.longest(start, covered));
            if let Some((end, name)) = found.max_by_key(|&(end, _)| end).filter(|&(end, _)| end > covered) {
                hits.push(Hit {
                    extent: text.extent(&(search.with_initial(start, name)..end)),
                    group: name.group,
                });
                covered = end;
            }
        }
        hits
    }

    fn named(&self, plain: &str) -> Option<&Name> {
        self.all.binary_search_by(|name| name.plain.as_str().cmp(plain)).ok().map(|at| &self.all[at])
    }
}

impl Search<'_> {
    fn is_in_identifier(&self, at: usize) -> bool {
        self.setting == Setting::Id || self.text.all[at].is_in_identifier
    }

    fn starts_word(&self, at: usize) -> bool {
        let before = self.text.plain[..at].char_indices().rev().take(MOST_PROCLITICS);
        let mut proclitics = before.take_while(|&(_, c)| !c.is_ascii() && PROCLITICS.contains(c));
        self.text.gap(at) > Gap::None || proclitics.any(|(at, _)| self.text.gap(at) > Gap::None)
    }

    /// Where a name at `start` begins, if the initial of another of its words stands before it.
    fn with_initial(&self, start: usize, name: &Name) -> usize {
        let text = self.text;
        let is_initial = |&at: &usize| {
            let letter = text.plain.get(at..start).unwrap_or_default();
            let from = self.names.all.partition_point(|other| other.plain.as_str() < letter);
            let mut others =
                self.names.all[from..].iter().take_while(|other| other.plain.starts_with(letter));
            text.all[at].is_capital
                && text.gap(at) >= Gap::Joint
                && others.any(|other| other.group == name.group)
        };
        let has_full_stop = text.all[start].starts_sentence || text.gap(start) == Gap::Joint;
        start
            .checked_sub(1)
            .filter(|_| name.is_person && name.is_part && has_full_stop)
            .filter(is_initial)
            .unwrap_or(start)
    }

    fn may_start(&self, at: usize) -> bool {
        self.is_in_identifier(at) || self.starts_word(at)
    }

    /// The end of the longest name that counts at `start`, if that lies beyond what is `covered`.
    fn longest(&self, start: usize, covered: usize) -> Option<(usize, &Name)> {
        let mut left = &self.names.all[..];
        let mut spelled = Vec::new();
        for (depth, &byte) in self.text.plain.as_bytes()[start..].iter().enumerate() {
            let at_depth = |name: &Name| name.plain.as_bytes().get(depth).copied();
            left = &left[left.partition_point(|name| at_depth(name) < Some(byte))..];
            left = &left[..left.partition_point(|name| at_depth(name) == Some(byte))];
            let Some(first) = left.first().filter(|_| depth == 0 || self.text.gap(start + depth) < Gap::Far)
            else {
                break;
            };
            spelled.extend((first.plain.len() == depth + 1 && start + depth >= covered).then_some(first));
        }
        let reach = start..start + spelled.last()?.plain.len();
        let found = [Gap::Joint, Gap::Space].map(|least| bits(self.text, reach.clone(), least));
        spelled.into_iter().rev().find_map(|name| {
            let run = start..start + name.plain.len();
            let found = found.map(|bits| bits & u128::MAX >> (u128::BITS as usize - run.len()));
            let end = run.end
                + if self.text.plain[run.end..].starts_with(&name.rest) { name.rest.len() } else { 0 };
            (self.has_edges(name, &run) && self.is_spaced_like(name, &run, found) && self.counts(name, &run))
                .then_some((end, name))
        })
    }

    fn has_edges(&self, name: &Name, run: &Range<usize>) -> bool {
        let ends_word = self.text.gap(run.end) > Gap::None || !name.rest.is_empty();
        let open_edges = usize::from(!self.starts_word(run.start)) + usize::from(!ends_word);
        let letters = || name.plain.chars().filter(|c| c.is_alphabetic()).count();
        match open_edges {
            0 => self.setting != Setting::Id || letters() > 0 || run.len() >= SHORTEST_ID_NUMBER,
            _ => {
                self.is_in_identifier(run.start)
                    && letters() + 2 >= SHORTEST_INSIDE + open_edges
                    && (name.is_person || letters() >= SHORTEST_INSIDE)
            }
        }
    }

    /// The bits say where the text has any mark or space, and where a space.
    fn is_spaced_like(&self, name: &Name, run: &Range<usize>, [gaps, spaces]: [u128; 2]) -> bool {
        let is_spelled_out = || {
            let count = self.text.count(run.clone());
            count > 3 && gaps.count_ones() as usize == count - 1
        };
        match name.plain.bytes().filter(u8::is_ascii_digit).count() {
            0 => spaces & !name.edges == 0 || is_spelled_out(),
            SHORTEST_RESPACED.. => true,
            // 1.5 is not 15.
            _ => gaps & !name.edges == 0 && name.gaps & !bits(self.text, run.clone(), Gap::Soft) == 0,
        }
    }

    /// A word at `start` that is a name with another ending.
    fn inflected(&self, start: usize) -> Option<(usize, &Name)> {
        if self.names.stems.is_empty() || self.text.gap(start) == Gap::None {
            return None;
        }
        let end = (start + 1..start + LONGEST_WORD).find(|&at| self.text.gap(at) > Gap::None)?;
        let word = &self.text.plain[start..end];
        let first = self.text.all[start];
        let fits = |name: &&Name| {
            let length = name.plain.chars().count();
            let ending = word.strip_prefix(&name.plain);
            if first.is_small {
                // In lower case, most words that only begin like a name are ordinary ones.
                let is_safe = length >= SHORTEST_WITH_CLITIC
                    && (ending == Some("s") || !word.is_ascii() || word.len() > 7);
                !name.needs_capital
                    && is_safe
                    && !is_ordinary(&name.plain)
                    && variant(&name.plain, word).is_some()
            } else {
                let takes_any = name.is_person
                    && (length >= SHORTEST_WITH_CLITIC || !first.is_capital)
                    && !is_ordinary(&name.plain);
                (takes_any && ending.is_some()) || variant(&name.plain, word).is_some()
            }
        };
        let stems = beginnings(word, LONGEST_ENDING).filter_map(|stem| self.names.stems.get(stem));
        let name = stems.flatten().map(|&number| &self.names.all[number]).find(fits)?;
        let is_other_word = || is_ordinary(word) || kinds::is_any(word, &["people", "country"]);
        (word != name.plain && !is_other_word()).then_some((end, name))
    }

    fn neighbours(&self, run: &Range<usize>) -> Neighbours<'_> {
        let text = self.text;
        let is_edge = |&at: &usize| text.gap(at) > Gap::Soft;
        let is_close = |at: usize| text.gap(at) < Gap::Far;
        let start = (run.start.saturating_sub(LONGEST_WORD)..run.start)
            .rfind(is_edge)
            .filter(|_| is_close(run.start));
        let end = (run.end + 1..run.end + LONGEST_WORD)
            .find(is_edge)
            .filter(|_| is_close(run.end) && !text.all[run.end].starts_sentence);
        let before = start.map_or("", |start| &text.plain[start..run.start]);
        let after = end.map_or("", |end| &text.plain[run.end..end]);
        let neighbours = Neighbours { before, after };
        // A title may end in a full stop.
        if text.all[run.start].starts_sentence && !neighbours.have_a_title() {
            Neighbours { before: "", after }
        } else {
            neighbours
        }
    }

    /// Whether the sentence around `at` has both capitals and small letters, so that case says something.
    fn is_cased(&self, at: usize) -> bool {
        let all = &self.text.all;
        let before = all[..=at].iter().rev().take(SENTENCE);
        let start = at - before.take_while(|letter| !letter.starts_sentence).count().min(at);
        let after = all[at + 1..].iter().take(SENTENCE).take_while(|letter| !letter.starts_sentence);
        let mut sentence = all[start..=at].iter().chain(after);
        sentence.clone().any(|letter| letter.is_capital) && sentence.any(|letter| letter.is_small)
    }

    /// Whether this spelling of a `name` means it.
    fn counts(&self, name: &Name, run: &Range<usize>) -> bool {
        let first = self.text.all[run.start];
        let word = name.plain.as_str();
        if self.setting != Setting::Sentences || name.gaps != 0 || !(first.is_small || first.is_capital) {
            return true;
        } else if first.is_small && name.needs_capital && !first.is_in_identifier {
            return false;
        } else if !is_ordinary(word) && word.len() > 2 {
            return true;
        }
        let around = self.neighbours(run);
        let is_of_name = |other: &str| {
            self.names
                .named(other)
                .is_some_and(|other| other.group == name.group && other.is_part && other.plain != word)
        };
        if name.is_person && (is_of_name(around.before) || is_of_name(around.after)) {
            return true;
        }
        let is_slight = is_function_word(word) || word.len() <= 2;
        let is_dated = || name.is_person && kinds::is_any(word, &["month"]) && around.show_a_month();
        let is_cased = self.is_cased(run.start);
        if first.is_capital && is_cased {
            let is_word =
                first.starts_sentence && (is_function_word(word) || around.show_a_word(word, self.language));
            around.have_a_title() || !(is_word || is_dated() || around.show_a_noun(word))
        } else if is_function_word(word) || (is_slight && is_cased) {
            false
        } else if first.is_in_identifier || (around.have_a_title() && !is_cased) {
            true
        } else {
            !around.show_a_word(word, self.language)
                && !is_dated()
                && (!is_cased || (name.is_person && around.show_a_name(word)))
        }
    }
}
