//! All that redaction may mask in a text, whatever its threshold, and under which labels.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use held_core::names::folded;
use held_core::relabel::LabelMap;
use held_core::tokenise::{Token, align, is_line_end, is_unspaced};
use held_core::{Entity, LabelTree};
use held_redact::{Masks, is_function_word};
use held_rules::Rules;

use super::Analysis;
use super::analysis::{Mention, Source, Standing};
use super::label::choices;
use super::secrecy::chances;
use crate::labels::Class;

/// A mention is masked if it is at least this likely to lie under a chosen label.
const POSSIBLE: f32 = 0.1;
/// Where only its group speaks for a span, it needs this many times the threshold. Less would mask four
/// harmless words for each that needs it.
const POOLED: f32 = 2.5;
/// A placeholder names a role only if it is at least this likely, and else the role's parent.
const SURE: f32 = 0.7;

/// Which labels of the model are masked, and what placeholders call them.
#[derive(Default)]
pub(crate) struct MaskedLabels {
    /// Only what may have one of these labels, or one below it, is masked. If there are none, all is.
    pub only: Vec<String>,
    /// A label that it drops is not masked.
    pub map: LabelMap,
}

/// A token outside all entities.
struct Doubt {
    token: Token,
    chance: f32,
    /// Its likeliest.
    root: usize,
    /// A mask may begin or end with it.
    is_word: bool,
    /// It goes on with the line of the doubt before it, and with the word.
    follows: bool,
    touches: bool,
}

pub(super) struct Suspects {
    pub sure: Vec<Entity>,
    /// Spans that only their group speaks for, each with its chance.
    pooled: Vec<Entity>,
    doubts: Vec<Doubt>,
    /// Each root's label, and what a placeholder calls it.
    roots: Vec<[String; 2]>,
    exempt: Vec<Range<usize>>,
    text: String,
}

impl Suspects {
    /// The `analysis` has been through all stages. What several models found is masked as their union.
    pub fn of(analysis: &Analysis, labels: &MaskedLabels, tree: &LabelTree, never: &[Arc<Rules>]) -> Self {
        let Analysis { text, tokens, mentions, .. } = analysis;
        let (mut sure, mut pooled) = (Vec::new(), Vec::new());
        // Whether the roles of a token under a root are among those to be masked.
        let mut is_chosen: HashMap<(usize, usize), bool> = HashMap::new();
        for mention in mentions {
            let mask = labels.mask(text, mention);
            mention
                .tokens
                .clone()
                .for_each(|at| *is_chosen.entry((at, mention.root)).or_default() |= mask.is_some());
            match mention.standing {
                Standing::Withdrawn if mention.source != Source::Own => {}
                Standing::Withdrawn => {
                    pooled.extend(mask.map(|mask| Entity { score: Some(mention.chance()), ..mask }))
                }
                _ => sure.extend(mask),
            }
        }
        sure.extend(analysis.unjudged.iter().filter_map(|entity| labels.of_other(entity, tree)));
        let groups = HashMap::<_, _>::from_iter(
            analysis.entities.iter().map(|one| ((one.start, one.end, &one.path[0]), &one.group)),
        );
        let groups = Vec::from_iter(
            sure.iter()
                .map(|one| groups.get(&(one.start, one.end, &one.path[0])).and_then(|&group| group.clone())),
        );
        sure.iter_mut().zip(groups).for_each(|(entity, group)| entity.group = group);

        let all = &analysis.labels;
        let roots = Vec::from_iter((0..all.roots.len()).map(|root| &all.under(root)[0].path[0]));
        let may_be_chosen = Vec::from_iter(
            (0..roots.len()).map(|root| all.under(root).iter().any(|class| labels.has(class))),
        );
        let chances = chances(analysis, &roots, |token, root| {
            is_chosen.get(&(token, root)).copied().unwrap_or(may_be_chosen[root])
        });
        let mut is_taken = vec![false; tokens.len()];
        sure.iter().for_each(|entity| is_taken[align(tokens, entity.start, entity.end).0].fill(true));
        let is_word = |at: usize| tokens[at].bytes.of(text).starts_with(char::is_alphanumeric);
        let is_slight = |at: usize| {
            let word = tokens[at].bytes.of(text);
            word.starts_with(char::is_lowercase) && is_function_word(&folded(word))
        };
        let doubt = |at: usize| {
            let follows = at > 0
                && !is_taken[at - 1]
                && !tokens[at - 1].bytes.until(tokens[at].bytes).of(text).contains(is_line_end);
            let is_one_word = || {
                is_word(at)
                    && is_word(at - 1)
                    && !tokens[at - 1].bytes.through(tokens[at].bytes).of(text).contains(is_unspaced)
            };
            let touches = follows && tokens[at - 1].end == tokens[at].start && is_one_word();
            Doubt {
                token: tokens[at],
                chance: chances[at].0,
                root: chances[at].1,
                is_word: is_word(at) && !is_slight(at),
                follows,
                touches,
            }
        };
        let mut doubts = Vec::from_iter((0..tokens.len()).filter(|&at| !is_taken[at]).map(doubt));
        // "A1" is hidden as a whole.
        for word in doubts.chunk_by_mut(|_, next| next.touches) {
            let (chance, root) = word
                .iter()
                .map(|one| (one.chance, one.root))
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or_default();
            word.iter_mut().for_each(|one| (one.chance, one.root) = (chance, root));
        }
        let mut exempt = Vec::from_iter(never.iter().flat_map(|rules| rules.forbidden(text)));
        exempt.sort_by_key(|extent| (extent.start, extent.end));
        let roots = roots
            .into_iter()
            .map(|root| [root, labels.map.name(root).unwrap_or(root)].map(str::to_owned))
            .collect();
        Self { sure, pooled, doubts, roots, exempt, text: (*text).to_owned() }
    }

    /// The entities, and each run of other words that reach the `threshold`.
    pub fn masks(&self, threshold: f32) -> Masks {
        let is_doubted = |doubt: &Doubt| doubt.chance >= threshold;
        let entity = |run: &[Doubt]| {
            let run =
                &run[run.iter().position(|one| one.is_word)?..=run.iter().rposition(|one| one.is_word)?];
            let likeliest = run.iter().max_by(|a, b| a.chance.total_cmp(&b.chance))?;
            let (first, last) = (run[0].token, run[run.len() - 1].token);
            let [root, name] = &self.roots[likeliest.root];
            let mut entity = Entity::new(first.start as usize, last.end as usize, name);
            entity.text = first.bytes.through(last.bytes).of(&self.text).to_owned();
            (entity.path, entity.score) = (vec![root.clone()], Some(likeliest.chance.min(0.5)));
            Some(entity)
        };
        let runs = self.doubts.chunk_by(|last, next| next.follows && is_doubted(last) == is_doubted(next));
        let pooled = self.pooled.iter().filter(|entity| entity.score >= Some(POOLED * threshold)).cloned();
        let doubted = runs.filter(|run| is_doubted(&run[0])).filter_map(entity).chain(pooled).collect();
        Masks { sure: self.sure.clone(), doubted, exempt: self.exempt.clone(), is_reviewed: false }
    }
}

impl MaskedLabels {
    /// Another model's entity with an open role may have any.
    pub(super) fn of_other(&self, entity: &Entity, tree: &LabelTree) -> Option<Entity> {
        let is_below = |label: &String| entity.partial && tree.path(label).contains(&entity.label);
        let is_chosen = self.only.is_empty()
            || self.only.iter().any(|label| entity.path.contains(label) || is_below(label));
        Some(Entity {
            label: self.map.name(&entity.label).filter(|_| is_chosen)?.to_owned(),
            ..entity.clone()
        })
    }

    fn has(&self, class: &Class) -> bool {
        let is_chosen = self.only.is_empty() || class.path.iter().any(|label| self.only.contains(label));
        is_chosen && self.map.name(class.label()).is_some()
    }

    fn mask(&self, text: &str, mention: &Mention) -> Option<Entity> {
        let Mention { classes, roles, .. } = mention;
        let masked = classes.iter().zip(roles).filter(|(class, _)| self.has(class));
        let root = &classes[0].path[0];
        let has_root = (self.only.is_empty() || self.only.contains(root)) && self.map.name(root).is_some();
        let without_role = if has_root { 1.0 - roles.iter().sum::<f32>() } else { 0.0 };
        if without_role + masked.map(|(_, probability)| probability).sum::<f32>() < POSSIBLE {
            return None;
        }
        let sure = choices(mention, 1.0).find(|choice| choice.score >= SURE).map(|choice| choice.path);
        // A sure role that was not chosen is masked for the chance of another, and must not be named.
        let path = sure
            .filter(|path| classes.iter().any(|class| self.has(class) && class.path.starts_with(path)))
            .unwrap_or(&classes[0].path[..1]);
        let label = &path[path.len() - 1];
        let mut entity = Entity::new(mention.start, mention.end, self.map.name(label).unwrap_or(label));
        entity.text = mention.bytes.of(text).to_owned();
        entity.path = path.to_vec();
        entity.partial =
            classes.iter().any(|class| class.path.len() > path.len() && class.path.starts_with(path));
        entity.score = Some(mention.probability * roles.iter().copied().fold(0.0, f32::max));
        Some(entity)
    }
}
