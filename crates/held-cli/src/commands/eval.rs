//! `held eval`

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use held::Result;
use held::jobs::{Compare, CrossValidate, Evaluate, Given, System};
use held_core::Place;

use super::split::Cases;
use crate::input::LabelledInput;
use crate::method::MethodOptions;
use crate::output::Force;
use crate::terminal::{print, print_json};
use crate::{Common, interrupt, scores};

#[derive(Args)]
#[command(group = ArgGroup::new("system").required(true))]
pub(crate) struct Eval {
    /// Labelled documents, in any input format
    gold: PathBuf,
    /// Tag the gold texts with this model, and score that; each further one is compared with the first
    #[arg(long, group = "system", conflicts_with_all = ["MethodOptions", "Cases"])]
    model: Vec<PathBuf>,
    /// Add the spans of this model too, or with --folds let it mark people for training; may be repeated
    #[arg(long, value_name = "MODEL", conflicts_with = "predictions")]
    with: Vec<PathBuf>,
    /// Score this file, which has the same texts in the same order
    #[arg(long, group = "system", value_name = "FILE", conflicts_with_all = ["MethodOptions", "Cases"])]
    predictions: Option<PathBuf>,
    /// Cross-validate: train this many models on GOLD, and test each on the part that it has not seen
    #[arg(long, group = "system", value_name = "N", value_parser = clap::value_parser!(u16).range(2..))]
    folds: Option<u16>,
    /// The label tree [default: the model's]
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    /// Print every figure as JSON, scores from 0 to 1
    #[arg(long)]
    json: bool,
    /// Also write a page with intervals, the confusion matrix, curves, and the errors in their context
    #[arg(long, value_name = "FILE", conflicts_with = "folds")]
    html: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten, next_help_heading = "With --folds")]
    cases: Cases,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten)]
    input: LabelledInput,
}

impl Eval {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self {
            gold,
            mut model,
            with,
            predictions,
            folds,
            labels,
            json,
            html,
            force,
            cases,
            method,
            input,
        } = self;
        let context = input.context(common, force.force)?;
        let is_register = context.reading.register.is_some();
        let (gold, labels) = (Given::Path(gold), labels.map(Given::Path));
        if let Some(folds) = folds {
            interrupt::watch(&context);
            let division = cases.division(method.seed);
            let (method, unlabelled) = method.method(with);
            let all = CrossValidate { gold, folds: folds.into(), division, labels, unlabelled, method }
                .run(&context)?;
            return if json { print_json(&all) } else { print(scores::render_folds(&all, is_register)) };
        }
        let with = with.into_iter().map(Given::Path).collect();
        if model.len() > 1 {
            if html.is_some() {
                return Err(Place::file("--html")
                    .error("a page shows one model; give one --model, or leave this out"));
            }
            let all = Compare { gold, models: model.into_iter().map(Given::Path).collect(), with, labels }
                .run(&context)?;
            return if json {
                print_json(&all)
            } else {
                print(scores::comparison::render(&all, is_register))
            };
        }
        let system = match model.pop() {
            Some(model) => System::Model(Given::Path(model)),
            None => System::Predictions(Given::Path(predictions.expect("one of the three is required"))),
        };
        let report = Evaluate { gold, system, with, labels, html }.run(&context)?;
        if json { print_json(&report) } else { print(scores::render(&report, is_register)) }
    }
}
