//! Puts documents in order by a date or a number, as people write them.

use crate::document::place_of;
use crate::error::quoted;
use crate::{Document, Result};

const REMEDY: &str = "write dates as 2026-03-01";

/// A value's numbers, each with the count of its digits, and its letters.
struct Value {
    numbers: Vec<(u128, usize)>,
    letters: String,
}

impl Value {
    fn new(text: &str) -> Self {
        let runs = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
        let mut numbers = Vec::from_iter(runs.map(|run| (run.parse().unwrap_or(u128::MAX), run.len())));
        let mut letters: String =
            text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect();
        if let ([_, _, _, (hour, _), ..], "am" | "pm" | "t" | "tz") = (&mut numbers[..], &*letters) {
            *hour = match &*letters {
                "am" => *hour % 12,
                "pm" => *hour % 12 + 12,
                _ => *hour,
            };
            letters.clear();
        }
        Self { numbers, letters }
    }

    /// Its third number is the year.
    fn is_short_date(&self) -> bool {
        matches!(self.numbers[..], [(1..=31, ..=2), (1..=31, ..=2), (_, 2 | 4), ..])
    }

    /// As in 123/2026.
    fn ends_in_year(&self) -> bool {
        matches!(self.numbers[..], [_, (1900..2100, 4)])
    }

    fn starts_with_year(&self) -> bool {
        matches!(self.numbers[..], [(1900..2100, 4), ..])
    }
}

fn ranked<T>(keys: &[T], compare: impl Fn(&T, &T) -> std::cmp::Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by(|&a, &b| compare(&keys[a], &keys[b]));
    let mut ranks = vec![0; keys.len()];
    order.into_iter().enumerate().for_each(|(rank, at)| ranks[at] = rank);
    ranks
}

/// Each document's place in the order of its value under `key`. Values whose order is open to doubt are refused.
pub(super) fn ranks(documents: &[Document], texts: &[String], key: &str) -> Result<Vec<usize>> {
    let refuse = |at: usize, problem: String| {
        Err(place_of(&documents[at], 0).error(format!("{} {problem}", quoted(key))))
    };
    if let Some(at) = texts.iter().position(String::is_empty) {
        return refuse(at, "is empty, so this document has no place in the order; fill it in".into());
    } else if let Ok(numbers) = texts.iter().map(|text| text.parse()).collect::<Result<Vec<f64>, _>>() {
        return Ok(ranked(&numbers, f64::total_cmp));
    }
    let values = Vec::from_iter(texts.iter().map(|text| Value::new(text)));
    let is_unlike = |value: &Value| {
        value.numbers.is_empty()
            || value.letters != values[0].letters
            || value.is_short_date() != values[0].is_short_date()
    };
    if let Some(at) = values.iter().position(is_unlike) {
        return refuse(
            at,
            format!(
                "is {}, which cannot be ordered beside {}; {REMEDY}",
                quoted(&texts[at]),
                quoted(&texts[0])
            ),
        );
    }
    // The numbers in these places count most.
    let by = |places: &[usize]| {
        let key = |Value { numbers, .. }: &Value| {
            Vec::from_iter(places.iter().map(|&at| &numbers[at]).chain(numbers).map(|number| number.0))
        };
        ranked(&Vec::from_iter(values.iter().map(key)), Ord::cmp)
    };
    if !values[0].is_short_date() {
        let is_year_last =
            values.iter().all(Value::ends_in_year) && !values.iter().all(Value::starts_with_year);
        return Ok(by(if is_year_last { &[1] } else { &[] }));
    }
    let [day_first, month_first] = [by(&[2, 1, 0]), by(&[2, 0, 1])];
    match [0, 1].map(|place| values.iter().position(|value| value.numbers[place].0 > 12)) {
        [Some(_), None] => Ok(day_first),
        [None, Some(_)] => Ok(month_first),
        [None, None] if texts[0].contains('.') || day_first == month_first => Ok(day_first),
        [_, at] => {
            let at = at.unwrap_or(0);
            refuse(
                at,
                format!(
                    "is {}, and it is unclear whether the day or the month comes first; {REMEDY}",
                    quoted(&texts[at])
                ),
            )
        }
    }
}
