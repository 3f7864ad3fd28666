//! With no labels at all, rules and a teacher label the start of the archive, and a first model learns from that.
//!
//! The rules are no features here: the labels are their matches, so a network would learn to copy them and nothing else. The
//! model reports their matches beside its own instead.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use held_core::document::{Excerpt, entities, file_around, is_held_out};
use held_core::error::{counted, error};
use held_core::names::{Part, folded, part};
use held_core::tokenise::{align, is_line_end, tokenise};
use held_core::tree::{families, link};
use held_core::{Document, Entity, ErrorKind, Result};
use held_rules::Rules;

use super::Texts;
use crate::check_stop;
use crate::event::Event;
use crate::model::{Model, Trained};
use crate::train::options::Options;

/// So much text is labelled. A transformer needs a few minutes for it.
const SAMPLE_BYTES: usize = 2 << 20;
/// Documents that are tagged between two looks at the flag that stops training.
const BATCH: usize = 64;
/// A word announces names if at least this share of the capitalised words after it are labelled.
const ANNOUNCING: f64 = 0.15;

pub(crate) struct FirstLabels {
    pub documents: Vec<Document>,
    pub rules: Arc<Rules>,
    /// What each label of the rules is called in the model.
    reported: BTreeMap<String, String>,
}

impl FirstLabels {
    pub fn hand_rules_to(self, model: &mut Trained) {
        (model.rules, model.reported) = (self.rules, self.reported);
    }
}

/// Takes the first documents out of the `texts`. A file among others is one document, and in a lone file each passage is.
fn sample(texts: &mut Vec<Texts>) -> Result<Vec<Document>> {
    let mut rest = std::mem::take(texts).into_iter().flatten().peekable();
    let (mut documents, mut bytes) = (Vec::new(), 0);
    while bytes < SAMPLE_BYTES
        && let Some(document) = rest.next().transpose()?
    {
        bytes += document.text.len();
        documents.extend((!is_held_out(&document)).then_some(document));
    }
    if rest.peek().is_some() {
        texts.push(Box::new(rest));
    }
    let file = |document: &Document| file_around(document).cloned();
    if documents.iter().any(|document| file(document) != file(&documents[0])) {
        documents.dedup_by(|next, last| {
            let goes_on = next.excerpt == Excerpt::Passage && file(next) == file(last);
            last.text += if goes_on { &next.text } else { "" };
            goes_on
        });
    }
    Ok(documents)
}

/// A word with a capital, inside a sentence.
struct Capitalised {
    plain: String,
    /// The word or mark before it.
    before: String,
    sentence: usize,
    is_labelled: bool,
}

/// Those of a `document`, and where each of its sentences starts. None ends inside an entity.
fn capitalised_words(
    document: &Document,
    in_lower_case: &mut HashSet<String>,
) -> (Vec<Capitalised>, Vec<usize>) {
    let text = &document.text;
    let tokens = tokenise(text);
    let mut is_labelled = vec![false; tokens.len()];
    entities(document)
        .iter()
        .for_each(|entity| is_labelled[align(&tokens, entity.start, entity.end).0].fill(true));
    let (mut words, mut starts) = (Vec::new(), vec![0]);
    let mut before = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let written = token.bytes.of(text);
        let plain = folded(written);
        if at > 0 && !(is_labelled[at - 1] && is_labelled[at]) && !written.starts_with(char::is_lowercase) {
            let follows_line = tokens[at - 1].bytes.until(token.bytes).of(text).contains(is_line_end);
            starts.extend(
                (follows_line || [".", "!", "?"].contains(&&*before)).then_some(token.start as usize),
            );
        }
        if written.starts_with(char::is_uppercase) {
            let before = before.clone();
            words.push(Capitalised {
                plain: plain.clone(),
                before,
                sentence: starts.len() - 1,
                is_labelled: is_labelled[at],
            });
        } else {
            in_lower_case.insert(plain.clone());
        }
        // The full stop of a title or an initial ends nothing.
        if written != "." || (part(&before) != Part::Title && before.chars().count() > 1) {
            before = plain;
        }
    }
    (words, starts)
}

/// A list lacks names, and each that it lacks would teach that such a word is none. So a sentence is left out if it has an
/// unlabelled word that looks like a name. Returns how many were.
fn drop_suspect_sentences(documents: &mut [Document]) -> usize {
    let mut in_lower_case = HashSet::new();
    let read =
        Vec::from_iter(documents.iter().map(|document| capitalised_words(document, &mut in_lower_case)));
    let candidates = || {
        read.iter()
            .flat_map(|(words, _)| words)
            .filter(|word| word.is_labelled || !in_lower_case.contains(&word.plain))
    };
    let labelled =
        HashSet::<&str>::from_iter(candidates().filter(|word| word.is_labelled).map(|word| &*word.plain));
    let mut followers: HashMap<&str, [f64; 2]> = HashMap::new();
    candidates()
        .for_each(|word| followers.entry(&word.before).or_default()[usize::from(word.is_labelled)] += 1.0);
    let is_suspect = |word: &&Capitalised| {
        let is_announced = || {
            followers
                .get(&*word.before)
                .is_some_and(|&[others, names]| names >= ANNOUNCING * (others + names))
        };
        let is_name = || {
            part(&word.plain) == Part::GivenName
                || part(&word.before) == Part::Title
                || labelled.contains(&*word.plain)
        };
        let is_word = in_lower_case.contains(&word.plain) || part(&word.plain) == Part::Title;
        !word.is_labelled
            && !is_word
            && (is_name() || (word.before.starts_with(char::is_alphabetic) && is_announced()))
    };
    let mut count = 0;
    for (document, (words, starts)) in documents.iter_mut().zip(&read) {
        let suspect = BTreeSet::from_iter(words.iter().filter(is_suspect).map(|word| word.sentence));
        let is_kept = |at: usize| !suspect.contains(&(starts.partition_point(|&start| start <= at) - 1));
        let kept = Vec::from_iter((0..document.text.chars().count()).filter(|&at| is_kept(at)));
        document.text =
            document.text.chars().enumerate().filter(|&(at, _)| is_kept(at)).map(|(_, c)| c).collect();
        let moved = |entity: &Entity| {
            let start = kept.binary_search(&entity.start).ok()?;
            Some(Entity::new(start, start + entity.end - entity.start, &entity.label))
        };
        document.entities = Some(entities(document).iter().filter_map(moved).collect());
        count += suspect.len();
    }
    count
}

impl Options<'_> {
    /// Labels some of the `texts`. The teacher and the finders have then done their work.
    pub(crate) fn first_labels(
        &mut self,
        texts: &mut Vec<Texts>,
        report: &mut dyn FnMut(Event),
    ) -> Result<FirstLabels> {
        let labellers = Vec::from_iter(self.teacher.take().into_iter().chain(self.finders.drain(..)));
        let labeller = Model::of_rules(Rules::default()).joined(labellers.iter().copied(), &self.map);
        let mut documents = sample(texts)?;
        report(Event::Notice(format!(
            "There are no labels, so --with and --teacher label {} of the unlabelled text. Dev F1 is agreement with them.",
            counted(documents.len(), "document")
        )));
        let mut tagger = labeller.tagger(self.threads)?;
        let mut tokens = 0;
        for batch in documents.chunks_mut(BATCH) {
            check_stop(self.stop, "training was stopped while the unlabelled text was being labelled")?;
            tagger.tag(batch)?;
            tokens += batch.iter().map(|document| tokenise(&document.text).len() as u64).sum::<u64>();
            report(Event::Teaching { tokens });
        }
        if labellers.iter().all(|model| !model.trained.has_network()) {
            let count = counted(drop_suspect_sentences(&mut documents), "sentence");
            report(Event::Notice(format!("Left out {count} that may have a name which the rules lack.")));
            documents.retain(|document| !document.text.trim().is_empty());
        }
        let plain = |entity: &Entity| Entity::new(entity.start, entity.end, &entity.label);
        documents
            .iter_mut()
            .for_each(|document| document.entities = Some(entities(document).iter().map(plain).collect()));
        let used =
            BTreeSet::from_iter(documents.iter().flat_map(entities).map(|entity| entity.label.clone()));
        if used.is_empty() {
            let problem = "--with and --teacher find nothing in the unlabelled text; see what they find with `held tag`, or give labelled documents";
            return Err(error(ErrorKind::Input, problem));
        }

        let mut tree = self.tree.take().or(self.init.map(|init| init.labels().clone())).unwrap_or_default();
        let theirs = labeller.joined_tree();
        for path in used.iter().map(|label| theirs.path(label)) {
            path.windows(2).for_each(|pair| _ = link(&mut tree, &pair[0], &pair[1]));
        }
        // A person whom no list has is not thereby one of those on the lists.
        for parent in Vec::from_iter(used.iter().filter(|&label| families(&tree).contains_key(label))) {
            _ = link(&mut tree, parent, parent);
        }
        (self.tree, self.is_self_labelled) = (Some(tree), true);
        let mut rules = Rules::default();
        labellers
            .iter()
            .filter(|model| !model.trained.has_network())
            .for_each(|model| rules.include(&model.trained.rules));
        let reported = rules
            .labels()
            .into_iter()
            .filter_map(|label| Some((label.to_owned(), self.map.name(label)?.to_owned())))
            .collect();
        Ok(FirstLabels { documents, rules: Arc::new(rules), reported })
    }
}
