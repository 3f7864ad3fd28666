//! `held eval`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use held::jobs::{Evaluate, Given, System};
use held::{Report, Result, Score, Scores};
use held_core::score::Kind;

use crate::Common;
use crate::input::InputOptions;
use crate::output::Force;
use crate::table::table;
use crate::terminal::{self, percent};

/// A confusion table with more labels than this would not fit a screen, and becomes a list.
const WIDEST_CONFUSION: usize = 8;

#[derive(Args)]
#[command(group = ArgGroup::new("system").required(true))]
pub(crate) struct Eval {
    /// Labelled documents, in any input format
    gold: PathBuf,
    /// Tag the gold texts with this model, and score that
    #[arg(long, group = "system")]
    model: Option<PathBuf>,
    /// Add the spans of this model too; may be repeated
    #[arg(long, value_name = "MODEL", conflicts_with = "predictions")]
    with: Vec<PathBuf>,
    /// Score this file, which has the same texts in the same order
    #[arg(long, group = "system", value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// The label tree [default: the model's]
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    /// Print every figure as JSON, scores from 0 to 1
    #[arg(long)]
    json: bool,
    /// Also write a page with intervals, the confusion matrix, curves, and the errors in their context
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: InputOptions,
}

impl Eval {
    pub fn run(self, common: &Common) -> Result<()> {
        let system = match self.model {
            Some(model) => System::Model(Given::Path(model)),
            None => System::Predictions(Given::Path(self.predictions.expect("one of the two is required"))),
        };
        let job = Evaluate {
            gold: Given::Path(self.gold),
            system,
            with: self.with.into_iter().map(Given::Path).collect(),
            labels: self.labels.map(Given::Path),
            html: self.html,
        };
        let report = job.run(&self.input.context(common, self.force.force)?)?;
        if self.json { terminal::print_json(&report) } else { terminal::print(render(&report)) }
    }
}

fn row(name: &str, score: &Score) -> Vec<String> {
    let shares = [score.precision, score.recall, score.f1].map(percent);
    [name.to_owned()]
        .into_iter()
        .chain(shares)
        .chain([score.gold, score.predicted].map(|count| count.to_string()))
        .collect()
}

fn score_table(title: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    table(&[title, "Precision", "Recall", "F1", "Gold", "Predicted"], rows)
}

fn label_table(title: &str, scores: &Scores) -> String {
    let labels = scores.labels.iter().map(|(label, score)| row(label, score));
    score_table(title, labels.chain([row("micro", &scores.micro), row("macro", &scores.macro_average)]))
}

fn render(report: &Report) -> String {
    let mut parts = vec![label_table("Exact span", &report.spans)];
    // The last level is the table above.
    for (index, level) in report.levels.iter().enumerate().take(report.levels.len() - 1) {
        parts.push(label_table(&format!("Tree level {}", index + 1), level));
    }
    parts.push(label_table("Rows: who did what", &report.rows));
    if report.groups.is_none() {
        parts.push("The gold data has no groups, so each spelling of a name counts as a row there.".into());
    }
    let others = [
        row("outer (M3)", &report.outer),
        row("inner (M3)", &report.inner),
        row("M1: span, label, depth", &report.m1),
        row("M2: M1 on root labels", &report.m2),
        row("token-level macro (HELD)", &report.tokens.macro_average),
    ];
    let groups = report.groups.iter().flat_map(|groups| {
        [row("groups: all pairs", &groups.all), row("groups: pairs spelled unlike", &groups.unlike)]
    });
    parts.push(score_table("Other measures", others.into_iter().chain(groups)));
    let kinds = Kind::counted(report.errors).map(|(_, name, count)| vec![name.to_owned(), count.to_string()]);
    parts.push(table(&["Errors", "Count"], kinds));
    parts.extend(confusion(report));
    parts.extend(
        report.calibration_error.map(|error| format!("Expected calibration error of the scores: {error:.3}")),
    );
    parts.join("\n\n")
}

/// The labels that were confused on a right span, if any were.
fn confusion(report: &Report) -> Option<String> {
    let cells = report
        .confusion
        .iter()
        .flat_map(|(gold, row)| row.iter().map(move |(predicted, &count)| (gold, predicted, count)));
    let mut confused: Vec<_> = cells.filter(|(gold, predicted, _)| gold != predicted).collect();
    let labels: BTreeSet<&str> =
        confused.iter().flat_map(|(gold, predicted, _)| [gold.as_str(), predicted]).collect();
    if labels.len() > WIDEST_CONFUSION {
        confused.sort_by_key(|&(.., count)| std::cmp::Reverse(count));
        let rows = confused
            .iter()
            .map(|(gold, predicted, count)| vec![format!("{gold} → {predicted}"), count.to_string()]);
        return Some(table(&["Confusion on right spans: gold → predicted", "Count"], rows));
    }
    let header: Vec<&str> =
        ["Confusion: gold ↓, predicted →"].into_iter().chain(labels.iter().copied()).collect();
    let rows =
        report.confusion.iter().filter(|(gold, _)| labels.contains(gold.as_str())).map(|(gold, row)| {
            let counts =
                labels.iter().map(|&predicted| row.get(predicted).map_or("·".to_owned(), usize::to_string));
            [gold.clone()].into_iter().chain(counts).collect()
        });
    (!labels.is_empty()).then(|| table(&header, rows))
}
