//! `held check --slips`: the marks that models doubt most which have not learned from them.

use std::collections::HashMap;
use std::path::PathBuf;

use held_core::document::{entities, place_of, set_held_out};
use held_core::error::error;
use held_core::split::Division;
use held_core::{Document, Entity, ErrorKind, LabelTree, Result};
use serde::Serialize;

use super::folds::for_training;
use crate::jobs::input::tree_for;
use crate::jobs::{Context, Given, Method, Train};

const FOLDS: usize = 3;
/// Code points on either side of a mark.
const AROUND: usize = 40;

pub struct FindSlips {
    pub inputs: Vec<PathBuf>,
    pub labels: Option<Given<LabelTree>>,
    pub most: usize,
}

#[derive(Serialize)]
pub struct Slip {
    /// Its document's place among those that were searched.
    #[serde(skip)]
    pub index: usize,
    pub place: String,
    pub id: Option<String>,
    pub start: usize,
    pub end: usize,
    pub text: String,
    pub label: String,
    /// What the model would give it.
    pub proposed: String,
    /// How likely the model finds the label that it has.
    pub chance: f32,
    pub context: String,
}

/// The marks of `gold` to which a model gives another role, or that it finds as another kind.
fn slips(
    index: usize,
    gold: &Document,
    chances: &[f32],
    predictions: [&Document; 2],
    tree: &LabelTree,
) -> Vec<Slip> {
    let mut spans = HashMap::<(usize, usize), (Vec<&Entity>, Vec<&Entity>)>::new();
    entities(gold).iter().for_each(|mark| spans.entry((mark.start, mark.end)).or_default().0.push(mark));
    let all = predictions.into_iter().flat_map(entities);
    all.for_each(|found| spans.entry((found.start, found.end)).or_default().1.push(found));
    let characters = Vec::from_iter(gold.text.chars());
    let slip = |(mark, &of_role): (&Entity, &f32)| {
        let (marks, found) = &spans[&(mark.start, mark.end)];
        // A parent does not contradict its role.
        let agrees = |found: &Entity, mark: &Entity| {
            found.path.contains(&mark.label) || tree.path(&mark.label).contains(&found.label)
        };
        let rivals = found.iter().filter(|found| !marks.iter().any(|mark| agrees(found, mark)));
        let (rival, score) =
            rivals.filter_map(|one| Some((one, one.score?))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let around = &characters[mark.start.saturating_sub(AROUND)..characters.len().min(mark.end + AROUND)];
        Some(Slip {
            index,
            place: place_of(gold, mark.start).to_string(),
            id: gold.id(),
            start: mark.start,
            end: mark.end,
            text: mark.text.clone(),
            label: mark.label.clone(),
            proposed: rival.label.clone(),
            chance: if rival.path[0] == mark.path[0] { of_role } else { of_role.min(1.0 - score) },
            context: Vec::from_iter(String::from_iter(around).split_whitespace()).join(" "),
        })
    };
    entities(gold).iter().zip(chances).filter_map(slip).collect()
}

impl FindSlips {
    pub fn run(self, context: &Context) -> Result<Vec<Slip>> {
        let tree = tree_for(self.labels, &self.inputs)?;
        let mut documents =
            self.inputs.iter().map(|path| context.finished(path)).collect::<Result<Vec<_>>>()?.concat();
        documents.retain(|document| document.entities.is_some());
        let mut all = slips_in(documents, tree, context)?;
        all.truncate(self.most);
        Ok(all)
    }
}

/// All of the `documents` are annotated. The likeliest slips come first.
pub fn slips_in(
    mut documents: Vec<Document>,
    tree: Option<LabelTree>,
    context: &Context,
) -> Result<Vec<Slip>> {
    // These models are thrown away, and a test set has slips too.
    documents.iter_mut().for_each(|document| set_held_out(document, false));
    let parts = Division::default().parts(&documents, &[1.0; FOLDS])?;
    if (0..FOLDS).any(|part| !parts.contains(&part)) {
        return Err(error(
            ErrorKind::Input,
            "there are too few annotated documents to find slips in; label more",
        ));
    }
    let training = for_training(context);
    let mut all = Vec::new();
    for part in 0..FOLDS {
        context.notice(format!("Model {} of {FOLDS}.", part + 1));
        let [train, mut marked] = [false, true].map(|is_judged| {
            let those = documents.iter().zip(&parts).filter(|(_, own)| (**own == part) == is_judged);
            Vec::from_iter(those.map(|(document, _)| document.clone()))
        });
        let job = Train {
            train: vec![Given::Value(train)],
            output: None,
            labels: tree.clone().map(Given::Value),
            unlabelled: Vec::new(),
            method: Method::default(),
            resume: false,
        };
        let model = job.run_on_parts(false, &training)?;
        marked.iter_mut().for_each(|document| context.map.apply(document));
        let (mut tagger, mut with_roles, mut tagged) =
            (model.tagger(context.threads)?, marked.clone(), marked.clone());
        tagger.choose_roles(&mut with_roles)?;
        tagger.tag(&mut tagged)?;
        let chances = tagger.chances_of_marks(&mut marked)?;
        let indexes = (0..parts.len()).filter(|&index| parts[index] == part);
        for (at, (index, gold)) in indexes.zip(&marked).enumerate() {
            all.extend(slips(index, gold, &chances[at], [&with_roles[at], &tagged[at]], model.labels()));
        }
    }
    all.sort_by(|a, b| a.chance.total_cmp(&b.chance));
    Ok(all)
}
