//! Turns documents into windows of numbered words with their gold spans.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use held_core::document::{describe, entities, place_of};
use held_core::sameness::fingerprint;
use held_core::tokenise::{Token, align, note_unreachable};
use held_core::{Document, Entity, Notes, Result};

use crate::labels::Labels;
use crate::network::{Extent, Gold, Span, TeacherStates};
use crate::reading::Seen;
use crate::recipes::Pretrained;
use crate::settings::Settings;
use crate::settings::training::{MIN_DOCUMENTS, WINDOW};
use crate::sources::Sources;
use crate::unknown::Unknown;
use crate::windows;

/// One document, or one window of a long one.
#[derive(Clone)]
pub(crate) struct Example {
    pub words: Vec<u32>,
    /// These are counted from the example's first token and first span.
    pub gold: Vec<Gold>,
    pub unknown: Option<Arc<Unknown>>,
    /// Its text, which only a transformer reads. Altered copies and unlabelled text have none.
    pub passage: Option<Arc<str>>,
    pub teacher_states: Option<TeacherStates>,
}

pub(crate) struct Examples<'a> {
    pub examples: Vec<Example>,
    /// Each distinct word with its count, in the order first seen.
    pub words: Vec<(Seen<'a>, u32)>,
    /// For each of those that a labelled document has, the first such documents.
    pub sources: Vec<Sources>,
    pub extent: Extent,
}

impl<'a> Examples<'a> {
    pub fn new(
        documents: &'a [Document],
        labels: &Labels,
        setting: (&Settings, &Pretrained),
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut all = Self::empty();
        all.add(documents, true, labels, setting, notes).map(|()| all)
    }

    /// Adds made-up documents, which make no word any less private.
    pub fn add_invented(
        &mut self,
        documents: &'a [Document],
        labels: &Labels,
        setting: (&Settings, &Pretrained),
    ) -> Result<()> {
        self.add(documents, false, labels, setting, &mut Notes::default())
    }

    fn add(
        &mut self,
        documents: &'a [Document],
        are_sources: bool,
        labels: &Labels,
        (settings, pretrained): (&Settings, &Pretrained),
        notes: &mut Notes,
    ) -> Result<()> {
        let mut numbers = HashMap::from_iter(self.words.iter().map(|(word, _)| word.clone()).zip(0..));
        let window = settings.get(WINDOW);
        let min_documents = settings.get(MIN_DOCUMENTS);
        for (document, unknown) in documents.iter().zip(Unknown::of_each(documents, labels)) {
            let reading = pretrained.reader.read(&document.text).with(&pretrained.rules);
            note_unreachable(document, &reading.tokens, notes);
            let source = fingerprint(&document.text) as u64;
            for (range, gold) in cut(document, &reading.tokens, labels, window, notes)? {
                for Gold { span, .. } in &gold {
                    let crosses_breaks = span.tokens.clone().any(|at| reading.is_break(range.start + at));
                    let own = Extent { levels: span.depth + 1, longest: span.tokens.len(), crosses_breaks };
                    self.extent = self.extent.or(own);
                }
                let passage =
                    pretrained.encoder.as_ref().map(|encoder| reading.passage(range.clone(), encoder).into());
                let words: Vec<u32> = range.map(|at| self.count(reading.seen(at), &mut numbers)).collect();
                self.sources.resize(self.words.len(), Sources::default());
                words
                    .iter()
                    .filter(|_| are_sources)
                    .for_each(|&word| self.sources[word as usize].add(source, min_documents));
                self.examples.push(Example {
                    words,
                    gold,
                    unknown: unknown.clone(),
                    passage,
                    teacher_states: None,
                });
            }
        }
        Ok(())
    }

    /// Passages of an archive, with whatever a teacher found in them.
    pub fn of_text(passages: impl Iterator<Item = (impl Iterator<Item = Seen<'a>>, Vec<Gold>)>) -> Self {
        let mut all = Self::empty();
        let mut numbers = HashMap::new();
        for (passage, gold) in passages {
            let words = passage.map(|word| all.count(word, &mut numbers)).collect();
            all.examples.push(Example { words, gold, unknown: None, passage: None, teacher_states: None });
        }
        all
    }

    fn empty() -> Self {
        Self { examples: Vec::new(), words: Vec::new(), sources: Vec::new(), extent: Extent::NONE }
    }

    /// Returns the word's number.
    fn count(&mut self, word: Seen<'a>, numbers: &mut HashMap<Seen<'a>, u32>) -> u32 {
        let number = *numbers.entry(word).or_insert_with_key(|word| {
            self.words.push((word.clone(), 0));
            self.words.len() as u32 - 1
        });
        self.words[number as usize].1 += 1;
        number
    }

    pub fn tokens(&self) -> usize {
        self.examples.iter().map(|example| example.words.len()).sum()
    }
}

/// Divides a document into windows, each with its gold spans.
pub(crate) fn cut(
    document: &Document,
    tokens: &[Token],
    labels: &Labels,
    window: usize,
    notes: &mut Notes,
) -> Result<Vec<(Range<usize>, Vec<Gold>)>> {
    let gold = gold_spans(document, tokens, labels, notes)?;
    let outermost: Vec<_> =
        gold.iter().filter(|gold| gold.span.depth == 0).map(|gold| gold.span.tokens.clone()).collect();
    let windows = windows::disjoint(&document.text, tokens, window, &outermost);
    Ok(windows.into_iter().map(|range| (range.clone(), within(&gold, range))).collect())
}

fn within(gold: &[Gold], window: Range<usize>) -> Vec<Gold> {
    let [first, past] =
        [window.start, window.end].map(|at| gold.partition_point(|gold| gold.span.tokens.start < at));
    let moved = |Gold { span, roles }: &Gold| {
        let tokens = span.tokens.start - window.start..span.tokens.end - window.start;
        Gold {
            span: Span { tokens, parent: span.parent.map(|parent| parent - first), ..*span },
            roles: roles.clone(),
        }
    };
    gold[first..past].iter().map(moved).collect()
}

/// A document's entities as a forest of token spans. One with an edge inside a token teaches the whole
/// token, which misleads less than teaching that nothing is there. Of two that cross, the later is left out.
fn gold_spans(
    document: &Document,
    tokens: &[Token],
    labels: &Labels,
    notes: &mut Notes,
) -> Result<Vec<Gold>> {
    let mut aligned: Vec<(Range<usize>, &Entity)> =
        entities(document).iter().map(|entity| (align(tokens, entity.start, entity.end).0, entity)).collect();
    aligned.retain(|(tokens, _)| !tokens.is_empty());
    aligned.sort_by_key(|(tokens, _)| (tokens.start, Reverse(tokens.end)));

    let mut gold: Vec<Gold> = Vec::new();
    // The spans around the current one, outermost first.
    let mut around: Vec<(usize, &Entity)> = Vec::new();
    for (tokens, entity) in aligned {
        let place = || place_of(document, entity.start);
        around.truncate(around.partition_point(|&(index, _)| gold[index].span.tokens.end > tokens.start));
        if let Some(&(index, other)) = around.last() {
            let outer = &gold[index].span.tokens;
            if outer.end < tokens.end {
                let detail = format!("{} crosses {}", describe(entity), describe(other));
                notes.add("entities that cross another and cannot be learned", place(), detail);
                continue;
            }
            // Two parts of one token, both widened to it.
            if *outer == tokens && other.label == entity.label {
                continue;
            }
        }
        if around.len() >= Extent::MOST_LEVELS || tokens.len() > Extent::MOST_TOKENS {
            return Err(place().error(format!(
                "{} is over the limit of {} nesting levels or {} tokens; remove it",
                describe(entity),
                Extent::MOST_LEVELS,
                Extent::MOST_TOKENS
            )));
        }
        let root = labels.root_of(entity).expect("the labels were collected from these entities");
        let roles = labels.fitting(root, entity);
        let parent = around.last().map(|&(index, _)| index);
        gold.push(Gold { span: Span { tokens, root, sequence: 0, depth: around.len(), parent }, roles });
        around.push((gold.len() - 1, entity));
    }
    Ok(gold)
}
