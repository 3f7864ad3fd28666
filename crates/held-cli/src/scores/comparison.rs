//! The tables that compare two models.

use held::jobs::Comparisons;
use held_core::error::quoted;
use held_core::score::{Comparison, Difference, Differences, Effect};

use super::ROWS;
use crate::table::{table, table_with_text};
use crate::terminal::{percent, shown};

/// `--json` has more.
const SHOWN_CHANGES: usize = 10;

fn signed(share: f64) -> String {
    format!("{:+.2}", 100.0 * share)
}

fn row(label: &str, &Difference { before, after, difference, interval }: &Difference) -> Vec<String> {
    let verdict = match interval {
        Some([low, _]) if low > 0.0 => "better",
        Some([_, high]) if high < 0.0 => "worse",
        Some([0.0, 0.0]) => "same",
        _ => "unclear",
    };
    let interval =
        interval.map_or(String::new(), |[low, high]| format!("{} to {}", signed(low), signed(high)));
    vec![label.to_owned(), percent(before), percent(after), signed(difference), interval, verdict.to_owned()]
}

fn differences(title: &str, Differences { micro, labels }: &Differences) -> String {
    let rows = labels.iter().map(|(label, own)| row(label, own)).chain([row("micro", micro)]);
    table(&[title, "F1 of A", "F1 of B", "B − A", "95% interval", "B is"], rows)
}

fn changes(comparison: &Comparison, effect: Effect, title: &str) -> Option<String> {
    let count = comparison.changed.get(&effect).filter(|&&count| count > 0)?;
    let labels = |labels: &[String]| if labels.is_empty() { "-".to_owned() } else { labels.join(", ") };
    let own = comparison.changes.iter().filter(|change| change.effect == effect).take(SHOWN_CHANGES);
    let rows = own.map(|own| {
        vec![own.place.clone(), quoted(&own.text), labels(&own.gold), labels(&own.before), labels(&own.after)]
    });
    Some(table_with_text(&[&format!("{title}: {count}"), "Span", "Gold", "A", "B"], 5, rows))
}

pub(crate) fn render(Comparisons { models, comparisons }: &Comparisons, is_register: bool) -> String {
    let mut parts = Vec::new();
    for later in comparisons {
        let comparison = &later.figures;
        parts.push(format!("A is {}, and B is {}.", shown(&models[0].model), shown(&later.model)));
        parts.extend((!is_register).then(|| differences("Exact span", &comparison.spans)));
        parts.push(differences(ROWS, &comparison.rows));
        let effects = [
            (Effect::Fixed, "Fixed by B"),
            (Effect::Broken, "Broken by B"),
            (Effect::Neither, "Changed otherwise"),
        ];
        parts.extend(effects.into_iter().filter_map(|(effect, title)| changes(comparison, effect, title)));
    }
    parts.join("\n\n")
}
