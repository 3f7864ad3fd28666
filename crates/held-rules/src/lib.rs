//! Finds entities by word lists, patterns and check digits. `docs/rules.md` describes the file.
//!
//! A model that was trained with rules depends on what they match. So a change to that needs a new version beside this one.

mod builtin;
mod checks;
mod file;
mod list;
mod rule;
mod stored;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

pub use builtin::{SECRETS, months};
use held_core::tree::of_families;
use held_core::{LabelTree, Result};
use list::{List, Words};
use rule::{Rule, Sought};
pub use stored::Stored;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A MODEL that starts with this is a file of rules.
const PREFIX: &str = "rules:";

/// The rules of one file or of several, in their order.
#[derive(Clone, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    has_builtin: bool,
    never: List,
}

/// What a rule has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match<'a> {
    /// In code points.
    pub extent: Range<usize>,
    /// The same in bytes.
    pub bytes: Range<usize>,
    /// The rule's label.
    pub label: &'a str,
    /// It tells the rule from all others, and stays the same when rules with other labels come or go.
    pub rule: u64,
    /// It is no entity, but redaction masks it: a better match crosses it, or only its check digit is wrong.
    pub is_doubtful: bool,
}

/// What follows `rules:` in a MODEL argument.
pub fn named(model: &Path) -> Option<&Path> {
    model.to_str()?.strip_prefix(PREFIX).map(Path::new)
}

impl Rules {
    /// Reads a file, unless its `name` is `builtin`.
    pub fn load(name: &Path) -> Result<Self> {
        if name == Path::new("builtin") { Ok(Self::builtin()) } else { file::read(name) }
    }

    /// Addresses, numbers and dates.
    pub fn builtin() -> Self {
        Self { has_builtin: true, ..Self::default() }
    }

    /// Adds the rules of `other` behind its own.
    pub fn include(&mut self, other: &Self) {
        self.rules.extend(other.rules.iter().cloned());
        self.has_builtin |= other.has_builtin;
        self.never = self.never.or(&other.never);
    }

    /// The labels that its matches can have.
    pub fn labels(&self) -> BTreeSet<&str> {
        let builtin = builtin::labels().filter(|_| self.has_builtin);
        self.rules.iter().map(|rule| rule.label.as_str()).chain(builtin.map(|label| label as &str)).collect()
    }

    /// The labels of its word lists, each with a list's number of entries.
    pub fn lists(&self) -> impl Iterator<Item = (&str, usize)> {
        self.rules.iter().filter_map(|rule| match &rule.sought {
            Sought::List(list) => Some((rule.label.as_str(), list.entries())),
            Sought::Pattern(_) => None,
        })
    }

    /// The number of its patterns.
    pub fn patterns(&self) -> usize {
        self.rules.len() - self.lists().count()
    }

    /// The number of texts that no entity may be.
    pub fn never_count(&self) -> usize {
        self.never.entries()
    }

    /// Whether the builtin rules are among them.
    pub fn has_builtin(&self) -> bool {
        self.has_builtin
    }

    /// Whether they match nothing and forbid nothing.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty() && !self.has_builtin && self.never.entries() == 0
    }

    /// Only the builtin rules have roles.
    pub fn tree(&self) -> LabelTree {
        let kinds = builtin::kinds_of_id().filter(|_| self.has_builtin).map(str::to_owned).collect();
        of_families(&[(builtin::ID.to_owned(), kinds)]).expect("the kinds are distinct labels")
    }

    /// Whether no entity may be just this `text`.
    pub fn forbids(&self, text: &str) -> bool {
        self.never.entries() > 0 && self.never.has(text)
    }

    /// Where such texts stand, in code points.
    pub fn forbidden(&self, text: &str) -> Vec<Range<usize>> {
        if self.never.entries() == 0 {
            return Vec::new();
        }
        let mut found = Vec::from_iter(
            self.never.find(&Words::new(text)).into_iter().map(|bytes| Match::new(bytes, "", 0)),
        );
        count_code_points(text, &mut found);
        found.into_iter().map(|one| one.extent).collect()
    }

    /// All matches, by their start and then longest first. Of two that cross or coincide, the later rule's is doubtful.
    pub fn find(&self, text: &str) -> Vec<Match<'_>> {
        let words = std::cell::LazyCell::new(|| Words::new(text));
        let mut found = Vec::new();
        for (at, rule) in self.rules.iter().enumerate() {
            let namesakes = self.rules[..at].iter().filter(|other| other.label == rule.label).count();
            let number = xxh3_64_with_seed(rule.label.as_bytes(), 1 + namesakes as u64);
            found.extend(
                rule.find(text, || &*words).into_iter().map(|bytes| Match::new(bytes, &rule.label, number)),
            );
        }
        if self.has_builtin {
            found.extend(builtin::find(text));
        }
        doubt_losers(&mut found);
        found.sort_by_key(|one| (one.bytes.start, std::cmp::Reverse(one.bytes.end)));
        count_code_points(text, &mut found);
        found
    }
}

impl<'a> Match<'a> {
    fn new(bytes: Range<usize>, label: &'a str, rule: u64) -> Self {
        Self { extent: 0..0, bytes, label, rule, is_doubtful: false }
    }
}

/// Each of the `found` loses to an earlier one that it crosses or coincides with.
fn doubt_losers(found: &mut [Match]) {
    // Each edge of a winner, with its other edge.
    let mut edges: BTreeSet<(usize, usize)> = BTreeSet::new();
    for one in found.iter_mut().filter(|one| !one.is_doubtful) {
        let Range { start, end } = one.bytes;
        let mut inside = edges.range((start + 1, 0)..(end, 0));
        one.is_doubtful =
            edges.contains(&(start, end)) || inside.any(|&(_, other)| other < start || other > end);
        if !one.is_doubtful {
            edges.extend([(start, end), (end, start)]);
        }
    }
}

/// Fills in the `extent` of matches that are sorted by their start.
fn count_code_points(text: &str, found: &mut [Match]) {
    let (mut byte, mut position) = (0, 0);
    for one in found {
        position += text[byte..one.bytes.start].chars().count();
        byte = one.bytes.start;
        one.extent = position..position + text[one.bytes.clone()].chars().count();
    }
}
