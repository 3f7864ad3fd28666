//! Finds the mentions of a row's names. A whole name speaks for itself, and the machinery of groups judges its parts.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::IndexMap;

use super::Typed;
use super::report::{Capitals, Report};
use super::runs::{DOUBTFUL, Run};
use super::sought::Sought;
use crate::groups::Grouper;
use crate::names::{Part, part};

/// What a report has of one typed name.
pub struct Match {
    /// Each has its offsets and its text. There is none if the name is missing, or fits several people.
    pub mentions: Vec<(Range<usize>, String)>,
    /// It is equal for one person who was typed twice.
    pub person: usize,
    /// There is no mention, though the report has these very words.
    pub is_ambiguous: bool,
    /// If there is no mention, this is most like one.
    pub nearest: Option<String>,
}

/// The search for one name. Runs count tokens.
struct Search {
    sought: Sought,
    is_name: bool,
    mentions: Vec<Range<usize>>,
    /// These hold a part of the name, and may be someone else. Each has its weight.
    parts: Vec<(Range<usize>, f32)>,
}

impl Search {
    fn new(sought: Sought, report: &Report) -> Self {
        let exact = report.occurrences(&sought.tokens);
        let is_name = sought.is_name(report, &exact);
        let mut search = Self { sought, is_name, mentions: exact, parts: Vec::new() };
        if is_name {
            search.as_name(report);
            search.add_parts_of_fullest(report);
        } else if search.mentions.is_empty() {
            search.as_phrase(report);
        }
        let acronyms = search.sought.acronyms(report, &search.mentions);
        search.mentions.extend(acronyms);
        search
    }

    /// A phrase that is not there as it was typed is the run that has most of it.
    fn as_phrase(&mut self, report: &Report) {
        let Sought { keys, is_lower, .. } = &self.sought;
        let letters = |run: &Run| run.exact.iter().map(|&key| keys[key].len()).sum::<usize>();
        let all: usize = keys.iter().map(String::len).sum();
        // One word in lower case is no trace of "Ben Young".
        let least = if *is_lower || report.capitals == Capitals::Nothing { 1 } else { keys.len().min(2) };
        let is_enough = |run: &Run| {
            run.exact.len() >= least && (2 * letters(run) >= all || run.exact.len() + 1 >= keys.len().max(3))
        };
        let runs = self.sought.runs(report, false).into_iter().filter(is_enough);
        if let Some(best) = runs.min_by_key(|run| (Reverse(letters(run)), run.core.len())) {
            self.mentions = report.occurrences(&Vec::from_iter(best.core.map(|at| report.word(at))));
        }
    }

    fn as_name(&mut self, report: &Report) {
        let keys = &self.sought.keys;
        let runs = self.sought.runs(report, true);
        // Where the report says "Jr", the name without it is his father's.
        let generation =
            self.sought.tokens.iter().find(|word| part(word) == Part::Generation && report.has(word));
        let is_full = |run: &Run| {
            run.exact.len() == keys.len()
                && generation.is_none_or(|word| word == report.word(run.core.end - 1))
        };
        let is_ever_free = runs.iter().any(|run| is_full(run) && run.whole == run.core);
        let as_typed = std::mem::take(&mut self.mentions);
        for run in &runs {
            if !is_full(run) {
                self.parts.extend(run.as_part(report));
                continue;
            }
            let own = run.as_whole(report, keys.len(), is_ever_free);
            // What was typed may hold a title or a full stop.
            let typed = as_typed
                .get(as_typed.partition_point(|typed| typed.end < own.end))
                .filter(|typed| typed.start <= own.start);
            match typed {
                _ if keys.len() == 1 && self.sought.tokens.len() == 1 => self.parts.push((own, 1.0)),
                Some(typed) => self.mentions.push(typed.clone()),
                None => self.mentions.push(own),
            }
        }
        if self.mentions.is_empty() && self.sought.tokens.len() > 1 {
            self.mentions = as_typed;
        }
    }

    /// The report may call someone by a word that the clerk left out.
    fn add_parts_of_fullest(&mut self, report: &Report) {
        let parts = self.parts.iter().map(|(run, _)| run).filter(|_| self.mentions.is_empty());
        let Some(fullest) = self.mentions.iter().chain(parts).max_by_key(|run| run.len()) else { return };
        let mut added = Sought::new(report.stretch(fullest));
        added.keys.retain(|key| !self.sought.keys.contains(key));
        let runs = if added.keys.is_empty() { Vec::new() } else { added.runs(report, true) };
        self.parts
            .extend(runs.iter().filter(|run| run.whole.len() == 1).filter_map(|run| run.as_part(report)));
    }

    /// The name that its parts are compared with.
    fn spelling(&self, report: &Report) -> String {
        let fullest = self.mentions.iter().max_by_key(|run| run.len());
        fullest.map_or_else(|| self.sought.spelling(), |run| report.stretch(run).to_uppercase())
    }
}

/// Gives each part to the one typed person whose group it joins.
fn judge_parts(searches: &mut [Search], people: &mut [usize], report: &Report) {
    let mut names: IndexMap<String, f32> = IndexMap::new();
    let mut number = |name: String, weight: f32| {
        let entry = names.entry(name);
        let number = entry.index();
        let own = entry.or_default();
        *own = own.max(weight);
        number
    };
    let mut numbered = Vec::new();
    for search in &*searches {
        let own = search.is_name.then(|| number(search.spelling(report), 1.0));
        let parts =
            search.parts.iter().map(|(run, weight)| number(report.stretch(run).to_uppercase(), *weight));
        numbered.push((own, Vec::from_iter(parts)));
    }
    let groups = Grouper::default().group_names(names.iter().map(|(name, &weight)| (name.as_str(), weight)));
    let group_of = |at: usize| numbered[at].0.map(|name| groups[name]);
    // One who is both victim and suspect may be typed in two ways.
    let has_two_words = |at: usize| searches[at].is_name && searches[at].sought.keys.len() > 1;
    for at in (0..people.len()).filter(|&at| has_two_words(at)) {
        let is_same = |&other: &usize| {
            has_two_words(other)
                && group_of(other) == group_of(at)
                && [at, other].iter().any(|&own| searches[own].mentions.is_empty())
        };
        people[at] = (0..at).find(is_same).map_or(people[at], |other| people[other]);
    }
    for (at, search) in searches.iter_mut().enumerate() {
        let is_shared =
            (0..people.len()).any(|other| people[other] != people[at] && group_of(other) == group_of(at));
        let (own, others): (Vec<_>, Vec<_>) = search
            .parts
            .iter()
            .zip(&numbered[at].1)
            .partition(|&(_, &name)| Some(groups[name]) == group_of(at));
        let longest = |parts: &[(&(Range<usize>, f32), &usize)]| {
            parts.iter().filter(|((_, weight), _)| *weight > DOUBTFUL).map(|((run, _), _)| run.len()).max()
        };
        // A typed "Quill" says nothing where the report has both Ada Quill and Ben Quill.
        let is_ambiguous =
            search.mentions.is_empty() && longest(&own) == Some(1) && longest(&others) > Some(1);
        if !is_shared && !is_ambiguous {
            let own = Vec::from_iter(own.into_iter().map(|((run, _), _)| run.clone()));
            search.mentions.extend(own);
        }
    }
}

/// Takes out each mention that crosses an earlier one, or lies in one of its own label or in somebody's name. A name that is
/// found only inside others stays, unless one is a person's: "army" in "members of the army".
fn settle_overlaps(searches: &mut [Search], typed: &[Typed]) {
    let mut all: Vec<(Range<usize>, usize)> = Vec::new();
    for (search, number) in searches.iter_mut().zip(0..) {
        all.extend(search.mentions.drain(..).map(|run| (run, number)));
    }
    all.sort_by_key(|(run, number)| (run.start, Reverse(run.end), *number));
    all.dedup();
    let mut inner = vec![Vec::new(); searches.len()];
    let mut around: Vec<(Range<usize>, usize)> = Vec::new();
    for (run, number) in all {
        around.retain(|(other, _)| other.end > run.start);
        let outer = || around.iter().filter(|(other, _)| *other != run);
        if outer().any(|(other, _)| other.end < run.end) {
            continue;
        } else if outer()
            .any(|&(_, owner)| searches[owner].is_name || typed[owner].label == typed[number].label)
        {
            let is_in_person = outer().any(|&(_, owner)| searches[owner].sought.has_given_name());
            inner[number].extend((!is_in_person).then_some(run));
        } else {
            searches[number].mentions.push(run.clone());
            around.push((run, number));
        }
    }
    for (search, inner) in searches.iter_mut().zip(inner).filter(|(search, _)| search.mentions.is_empty()) {
        search.mentions = inner;
    }
}

/// What `text` has of each of a row's names.
pub fn find(text: &str, typed: &[Typed]) -> Vec<Match> {
    if typed.is_empty() {
        return Vec::new();
    }
    let report = Report::new(text);
    let mut all = Vec::from_iter(typed.iter().map(|typed| Sought::new(&typed.name)));
    let others = Vec::from_iter(all.iter().map(|sought| sought.keys.clone()));
    all.iter_mut().for_each(|sought| sought.respell(&report, &others));
    let mut searches = Vec::from_iter(all.into_iter().map(|sought| Search::new(sought, &report)));
    let spellings = Vec::from_iter(searches.iter().map(|search| search.spelling(&report)));
    let mut people = Vec::from_iter(
        spellings.iter().map(|own| spellings.iter().take_while(|&other| other != own).count()),
    );
    judge_parts(&mut searches, &mut people, &report);
    settle_overlaps(&mut searches, typed);
    let mention = |run: &Range<usize>| {
        (
            report.tokens[run.start].start as usize..report.tokens[run.end - 1].end as usize,
            report.stretch(run).to_owned(),
        )
    };
    let found = |(search, person): (Search, usize)| Match {
        mentions: search.mentions.iter().map(mention).collect(),
        person,
        is_ambiguous: search.mentions.is_empty() && !report.occurrences(&search.sought.tokens).is_empty(),
        nearest: search.mentions.is_empty().then(|| search.sought.nearest(&report)).flatten(),
    };
    searches.into_iter().zip(people).map(found).collect()
}
