//! Sorts mistakes into kinds, and fills the confusion table.

use std::collections::BTreeMap;

use super::Mistakes;
use super::matching::{Item, Pairing, take_pairs};

/// A kind of mistake, as [`Mistakes`] counts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    WrongRole,
    WrongLabel,
    WrongSpan,
    Missed,
    Spurious,
}

impl Kind {
    /// Each kind with its name and its count.
    pub fn counted(mistakes: Mistakes) -> [(Self, &'static str, usize); 5] {
        [
            (Self::WrongRole, "right span, wrong role", mistakes.wrong_role),
            (Self::WrongLabel, "right span, wrong root label", mistakes.wrong_label),
            (Self::WrongSpan, "wrong span", mistakes.wrong_span),
            (Self::Missed, "missed", mistakes.missed),
            (Self::Spurious, "spurious", mistakes.spurious),
        ]
    }
}

/// With the gold item and the predicted one.
pub(super) type Mistake<'a> = (Kind, Option<Item<'a>>, Option<Item<'a>>);

/// Both lists are sorted by position. What is left after equal spans is paired by overlap, from left to right.
pub(super) fn sort_out<'a>(mut missed: Vec<Item<'a>>, mut wrong: Vec<Item<'a>>) -> Vec<Mistake<'a>> {
    let mut all = Vec::new();
    for kind in [Kind::WrongRole, Kind::WrongLabel] {
        let pairs = take_pairs(&mut missed, &mut wrong, |gold, predicted| {
            kind == Kind::WrongLabel || gold.path[0] == predicted.path[0]
        });
        all.extend(pairs.into_iter().map(|(gold, predicted)| (kind, Some(gold), Some(predicted))));
    }
    let (mut missed, mut wrong) = (missed.into_iter().peekable(), wrong.into_iter().peekable());
    loop {
        all.push(match (missed.peek(), wrong.peek()) {
            (None, None) => return all,
            (Some(gold), next) if next.is_none_or(|predicted| gold.end <= predicted.start) => {
                (Kind::Missed, missed.next(), None)
            }
            (next, Some(predicted)) if next.is_none_or(|gold| predicted.end <= gold.start) => {
                (Kind::Spurious, None, wrong.next())
            }
            _ => (Kind::WrongSpan, missed.next(), wrong.next()),
        });
    }
}

#[derive(Default)]
pub(super) struct Diagnosis {
    pub mistakes: Mistakes,
    pub confusion: BTreeMap<String, BTreeMap<String, usize>>,
}

impl Diagnosis {
    pub fn add(&mut self, Pairing { hits, missed, wrong }: Pairing) {
        for (gold, _) in &hits {
            self.count(gold, gold.label().to_owned());
        }
        for (kind, gold, predicted) in sort_out(missed, wrong) {
            let Mistakes { wrong_role, wrong_label, wrong_span, missed, spurious } = &mut self.mistakes;
            *[wrong_role, wrong_label, wrong_span, missed, spurious][kind as usize] += 1;
            if let Some((gold, predicted)) = gold.zip(predicted).filter(|_| kind != Kind::WrongSpan) {
                let suffix = if predicted.partial { " (partial)" } else { "" };
                self.count(&gold, format!("{}{suffix}", predicted.label()));
            }
        }
    }

    fn count(&mut self, gold: &Item, predicted: String) {
        *self.confusion.entry(gold.label().to_owned()).or_default().entry(predicted).or_default() += 1;
    }
}
