//! Scores as tables for a terminal.

pub(crate) mod comparison;

use std::collections::BTreeSet;

use held::jobs::CrossValidation;
use held::{Report, Score, Scores};
use held_core::score::Kind;

use crate::table::table;
use crate::terminal::percent;

/// A confusion table with more labels than this would not fit a screen, and becomes a list.
const WIDEST_CONFUSION: usize = 8;
const ROWS: &str = "Rows: who did what";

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

/// A register has no spans of its own, so only its rows are shown.
pub(crate) fn render(report: &Report, is_register: bool) -> String {
    if is_register {
        return label_table(ROWS, &report.rows);
    }
    let mut parts = vec![label_table("Exact span", &report.spans)];
    // The last level is the table above.
    for (index, level) in report.levels.iter().enumerate().take(report.levels.len() - 1) {
        parts.push(label_table(&format!("Tree level {}", index + 1), level));
    }
    parts.push(label_table(ROWS, &report.rows));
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

pub(crate) fn render_folds(CrossValidation { report, folds }: &CrossValidation, is_register: bool) -> String {
    let header = &["Fold", "Trained on", "Tested on", "Row F1", "Span F1"][..5 - usize::from(is_register)];
    let rows = folds.iter().zip(1..).map(|(fold, number): (_, usize)| {
        let counts = [number, fold.trained_on, fold.documents].map(|count| count.to_string());
        counts.into_iter().chain([fold.rows.f1, fold.micro.f1].map(percent)).take(header.len()).collect()
    });
    format!("{}\n\n{}", render(report, is_register), table(header, rows))
}
