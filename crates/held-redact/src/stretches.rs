//! Lays a text's masks over each other, so that each stretch is replaced once.
//!
//! What is sure comes first, and the other forms of its names. What is only doubted fills what they leave.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use held_core::offsets::CharIndex;
use held_core::tokenise::{is_gap, is_line_end};

use crate::forms::{Gap, Letters, is_function_word, is_generic};
use crate::groups::Group;
use crate::kind::Kind;

/// Why something is masked. Of two that coincide, the earlier kind names the group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    Rule,
    Found,
    OtherForm,
    /// It is another form of what is only doubted.
    DoubtedForm,
    Doubted,
}

#[derive(Clone)]
pub(crate) struct Stretch {
    pub extent: Range<usize>,
    pub group: usize,
    pub reason: Reason,
}

impl Stretch {
    fn is_doubted(&self) -> bool {
        self.reason >= Reason::DoubtedForm
    }
}

/// Those that overlap become one, in the group of the first.
fn union(mut stretches: Vec<Stretch>) -> Vec<Stretch> {
    stretches.sort_by_key(|one| (one.extent.start, Reverse(one.extent.end), one.reason));
    stretches.dedup_by(|next, last| {
        let overlaps = next.extent.start < last.extent.end;
        if overlaps {
            last.extent.end = last.extent.end.max(next.extent.end);
        }
        overlaps
    });
    stretches
}

/// The parts of `doubted` that lie outside the `sure` stretches, and have a letter or a digit.
fn leftovers(doubted: &Stretch, sure: &[Stretch], text: &CharIndex) -> Vec<Stretch> {
    let Range { start, end } = doubted.extent;
    let inside = sure[sure.partition_point(|one| one.extent.end <= start)..]
        .iter()
        .take_while(|one| one.extent.start < end);
    let mut from = start;
    let mut left = Vec::new();
    for Range { start: until, end: next } in
        inside.map(|one| one.extent.clone()).chain(std::iter::once(end..end))
    {
        let piece = text.slice(from, until).filter(|_| from < until).unwrap_or_default();
        if piece.contains(char::is_alphanumeric) {
            let is_loose = |c: &char| is_gap(*c) || c.is_ascii_punctuation();
            let first = if from > start { from + piece.chars().take_while(is_loose).count() } else { from };
            let last =
                if until < end { until - piece.chars().rev().take_while(is_loose).count() } else { until };
            left.push(Stretch { extent: first..last, ..*doubted });
        }
        from = next;
    }
    left
}

/// The stretches in their order, with none over another. Where a doubted word turns out to belong to a person's name, `joined`
/// learns that its group is that person.
pub(crate) fn lay(
    all: Vec<Stretch>,
    text: &str,
    groups: &[Group],
    joined: &mut HashMap<usize, usize>,
) -> Vec<Stretch> {
    let text = CharIndex::new(text);
    let (doubted, sure): (Vec<_>, Vec<_>) = all.into_iter().partition(Stretch::is_doubted);
    let mut laid = union(sure);
    laid.extend(Vec::from_iter(union(doubted).iter().flat_map(|one| leftovers(one, &laid, &text))));
    laid.sort_by_key(|one| one.extent.start);
    laid.dedup_by(|next, last| {
        let between = text.slice(last.extent.end, next.extent.start).unwrap_or_default();
        let is_beside = between.chars().all(|c| (is_gap(c) && !is_line_end(c) && c != '\t') || c == '_')
            || ["-", "."].contains(&between);
        let [own, other] = [&groups[last.group], &groups[next.group]];
        let are_forms = next.group == last.group && next.reason.max(last.reason) >= Reason::OtherForm;
        let is_rest_of_name = own.root == other.root
            && next.is_doubted() != last.is_doubted()
            && next.reason.min(last.reason) > Reason::Rule;
        if !is_beside || !(are_forms || is_rest_of_name) {
            return false;
        } else if next.reason < last.reason {
            std::mem::swap(&mut next.group, &mut last.group);
            last.reason = next.reason;
        }
        if !are_forms && own.kind == Kind::Person && other.kind == Kind::Person {
            joined.entry(next.group).or_insert(last.group);
        }
        last.extent.end = next.extent.end;
        true
    });
    laid.retain(|one| {
        let letters = || Letters::new(text.slice(one.extent.start, one.extent.end).unwrap_or_default());
        !one.is_doubted() || groups[one.group].kind == Kind::Person || names_something(&letters())
    });
    laid
}

/// "Court of Appeal" does not, and nor does a lone letter.
fn names_something(letters: &Letters) -> bool {
    letters.runs(Gap::Joint).any(|run| {
        let word = &letters.plain[run];
        !(is_function_word(word)
            || is_generic(word)
            || (word.len() == 1 && word.starts_with(char::is_alphabetic)))
    })
}
