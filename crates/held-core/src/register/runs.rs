//! The runs of a report's tokens that hold words of a typed name.

use std::ops::Range;

use super::report::{Capitals, Report};
use super::sought::Sought;
use crate::names::{Part, part, variant};

/// A name has at most this many words more than were typed, in one place.
const MOST_ADDED: usize = 2;
/// These particles stand between two people more often than within a name.
const CONJUNCTIONS: [&str; 9] = ["and", "und", "e", "y", "a", "o", "as", "the", "an"];

/// "Quill Street" has this weight, and so does not make a bare "Quill" ambiguous as "Ben Quill" does.
pub(super) const DOUBTFUL: f32 = 0.1;

pub(super) struct Run {
    /// It reaches from one typed word to another.
    pub core: Range<usize>,
    /// With the neighbours that look like more of a name.
    pub whole: Range<usize>,
    /// The keys that it has just as they were typed, by their number.
    pub exact: Vec<usize>,
}

impl Run {
    /// The mention, where it has all of the typed `words`. The clerk may have left out a first or a last name, but a neighbour may
    /// also be the next field of a form. It hardly belongs to a name that `is_ever_free` of neighbours.
    pub fn as_whole(&self, report: &Report, words: usize, is_ever_free: bool) -> Range<usize> {
        let Self { core, whole, .. } = self;
        let is_given = |at: usize| part(report.word(at)) == Part::GivenName;
        let is_announced = is_given(core.end - 1) || report.stands_alone(whole.end - 1);
        let (takes_left, takes_right) = if words == 1 {
            (
                !is_ever_free || is_given(whole.start) || report.stands_alone(whole.start),
                !is_ever_free || is_announced,
            )
        } else {
            let is_linked = matches!(part(report.word(core.end)), Part::Particle | Part::Generation);
            let is_prose =
                report.written(core.end).contains(char::is_lowercase) && report.word(whole.end) != ":";
            (
                !is_ever_free && is_given(whole.start),
                !is_ever_free && (is_announced || is_linked || (words == 2 && is_prose)),
            )
        };
        (if takes_left { whole } else { core }).start..(if takes_right { whole } else { core }).end
    }

    /// It and its weight as a name of its own. An ordinary word that starts a sentence is none, nor is "the Street".
    pub fn as_part(&self, report: &Report) -> Option<(Range<usize>, f32)> {
        let Self { core, whole, .. } = self;
        let is_ordinary = report.is_common(core.start) && report.opens_sentence(core.start);
        let has_article = report.word(core.start.wrapping_sub(1)) == "the";
        let is_doubtful = whole.start == core.start
            && whole.end > core.end
            && part(report.word(core.start)) != Part::GivenName;
        (whole.len() > 1 || !(is_ordinary || has_article))
            .then(|| (whole.clone(), if is_doubtful { DOUBTFUL } else { 1.0 }))
    }
}

impl Sought {
    /// Those of a phrase may be in any case, and have no neighbours.
    pub fn runs(&self, report: &Report, is_name: bool) -> Vec<Run> {
        // Of two equal keys, the one that is still free is taken.
        let key_at = |at: usize, used: &[usize]| {
            let word = report.word(at);
            let free = || (0..self.keys.len()).filter(|number| !used.contains(number));
            let like = |&number: &usize| {
                word.bytes().next() == self.keys[number].bytes().next()
                    && variant(&self.keys[number], word).is_some()
            };
            match !is_name || report.may_be_name(at) {
                true => free()
                    .find(|&number| self.keys[number] == word)
                    .or_else(|| free().filter(|_| is_name).find(like)),
                false => None,
            }
        };
        let mut runs: Vec<Run> = Vec::new();
        let mut at = 0;
        while at < report.tokens.len() {
            let start = at;
            let (mut used, mut exact) = (Vec::new(), Vec::new());
            let mut next = key_at(at, &used).map(|key| (at, key));
            at += 1;
            while let Some((place, key)) = next {
                used.push(key);
                exact.extend((self.keys[key] == report.word(place)).then_some(key));
                at = place + 1;
                next =
                    self.bridge(report, at, is_name).find_map(|place| Some((place, key_at(place, &used)?)));
            }
            if !used.is_empty() {
                let core = if is_name { self.with_attached(report, start..at) } else { start..at };
                at = core.end;
                let whole = if is_name { with_neighbours(report, &core) } else { core.clone() };
                runs.push(Run { core, whole, exact });
            }
        }
        runs
    }

    /// The places from `start` on where the name can go on: past initials, particles, a nickname or a middle name.
    fn bridge<'a>(
        &'a self,
        report: &'a Report,
        start: usize,
        is_name: bool,
    ) -> impl Iterator<Item = usize> + 'a {
        let mut added = 0;
        let can_be_passed = move |&at: &usize| {
            let word = report.word(at);
            let is_added = match report.capitals {
                Capitals::Nothing => added == 0 && word.starts_with(char::is_alphabetic),
                _ => {
                    added < MOST_ADDED
                        && (report.has_capital(at) || (!is_name && added == 0 && report.is_lower(at)))
                }
            };
            match word {
                "." => {
                    report.is_initial(at - 1)
                        || (self.tokens.iter().any(|own| own == ".") && report.word(at - 1).len() < 4)
                }
                "," => self.tokens.iter().any(|own| own == ",") && at == start,
                "-" | "'" | "\"" | "“" | "”" | "‘" | "(" | ")" => true,
                _ if report.is_initial(at) || self.tokens.iter().any(|own| own == word) => true,
                _ if part(word) == Part::Particle => !CONJUNCTIONS.contains(&word),
                _ => {
                    is_added && {
                        added += 1;
                        true
                    }
                }
            }
        };
        let passed = (start..start + 8).take_while(can_be_passed).map(|at| at + 1);
        [start].into_iter().chain(passed).take_while(|&at| report.gap_before(at).matches('\n').count() < 2)
    }

    /// Adds what cannot be cut off: initials, the halves of O'Hara and Quill-Marsh, and a typed "Jr" or "van".
    fn with_attached(&self, report: &Report, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        let is_joint = |at: usize| {
            matches!(report.word(at), "-" | "'")
                && report.gap_before(at).is_empty()
                && report.gap_before(at + 1).is_empty()
                && report.capitals != Capitals::Nothing
                && report.has_capital(at - 1)
                && report.has_capital(at + 1)
                && report.word(at + 1) != "s"
        };
        let is_typed = |at: usize| self.tokens.iter().any(|own| own == report.word(at));
        for _ in 0..=MOST_ADDED {
            let is_initial = start > 1 && report.word(start - 1) == "." && report.is_initial(start - 2);
            if (is_initial && self.has_initial(report, start - 2)) || (start > 1 && is_joint(start - 1)) {
                start -= 2;
            } else if start > 0
                && part(report.word(start - 1)) == Part::Particle
                && is_typed(start - 1)
                && report.has_capital(start - 1)
            {
                start -= 1;
            }
            let comma = usize::from(report.word(end) == ",");
            if is_joint(end) {
                end += 2;
            } else if part(report.word(end + comma)) == Part::Generation && is_typed(end + comma) {
                end += comma + 1;
            }
        }
        start..end
    }

    /// Whether a letter before the name is its initial, and not the end of "U.S." or "p.m.".
    fn has_initial(&self, report: &Report, at: usize) -> bool {
        self.tokens.iter().any(|own| own.starts_with(report.word(at)))
            || (report.word(at.max(1) - 1) != "." && report.has_capital(at))
    }
}

/// A longer row of capitals is a headline, and says nothing.
fn with_neighbours(report: &Report, core: &Range<usize>) -> Range<usize> {
    let is_beside =
        |at: usize| !report.gap_before(at).is_empty() && !report.gap_before(at).contains(['\n', '\t']);
    let is_link =
        |at: usize| ["da", "de", "do", "dos", "das", "del", "van", "von", "di"].contains(&report.word(at));
    let mut starts = vec![core.start];
    while let Some(&start @ 1..) = starts.last().filter(|_| starts.len() <= MOST_ADDED + 1) {
        // Only a given name comes before a particle: "Maria da Silva", but "Casa de Maria".
        let is_linked = start > 1 && is_link(start - 1) && part(report.word(start - 2)) == Part::GivenName;
        let has_initial = start > 2 && report.word(start - 1) == "." && report.is_initial(start - 2);
        let next = start - 1 - usize::from(is_linked) - 2 * usize::from(has_initial);
        if !is_beside(start) || !report.looks_like_name(next) {
            break;
        }
        starts.push(next);
    }
    let mut ends = vec![core.end];
    while let Some(&end) = ends.last().filter(|_| ends.len() <= MOST_ADDED + 1) {
        let next = end + usize::from(is_link(end));
        let is_generation = part(report.word(next)) == Part::Generation && report.may_be_name(next);
        // Where capitals say little, only a given name is surely followed by more.
        let is_surname = report.capitals == Capitals::Noun
            && part(report.word(end - 1)) == Part::GivenName
            && report.has_capital(next);
        if !is_beside(end) || !(is_generation || is_surname || report.looks_like_name(next)) {
            break;
        }
        ends.push(next + 1);
    }
    let [start, end] = [starts, ends]
        .map(|edges| if edges.len() > MOST_ADDED + 1 { edges[0] } else { edges[edges.len() - 1] });
    start..end
}
