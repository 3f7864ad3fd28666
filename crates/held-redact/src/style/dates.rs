//! Shifts dates by one number of days, and writes each as it was written.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{Datelike, NaiveDate, TimeDelta};
use held_core::kinds;
use held_core::names::folded;
use held_core::tokenise::tokenise;
use held_rules::months::{self, Language};

use super::surrogates::{cased_like, rewritten};
use crate::forms::is_function_word;
use crate::language::Country;

const YEARS: Range<u32> = 1800..2200;
/// A date without a year is taken to lie in the record's commonest, or else in this one, which has a 29th of February.
const ANY_YEAR: u32 = 2024;
const ORDINALS: [&str; 5] = ["st", "nd", "rd", "th", "º"];

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Day,
    Month,
    Year,
}

/// A number, or the name of a month.
struct Piece<'a> {
    extent: Range<usize>,
    written: &'a str,
    value: u32,
    language: Option<Language>,
    /// The "th" after it.
    ordinal: Option<(Range<usize>, &'a str)>,
}

impl Piece<'_> {
    fn is_year(&self) -> bool {
        self.written.len() == 4 && YEARS.contains(&self.value)
    }
}

pub(super) struct Calendar {
    language: Language,
    is_month_first: bool,
    usual_year: u32,
    pub days: i64,
}

impl Calendar {
    /// A record's `dates` may show that 3/4 is in March, or that it is not.
    pub fn new<'a>(country: Country, dates: impl Iterator<Item = &'a str>) -> Self {
        let mut calendar =
            Self { language: country.language(), is_month_first: false, usual_year: ANY_YEAR, days: 0 };
        let mut years = BTreeMap::new();
        let mut votes = i32::from(country == Country::America);
        for pieces in dates.filter_map(|date| calendar.pieces(date)) {
            pieces
                .iter()
                .filter(|piece| piece.is_year())
                .for_each(|year| *years.entry(year.value).or_insert(0) += 1);
            if let [first, second, _] = &pieces[..]
                && !first.is_year()
                && pieces.iter().all(|piece| piece.language.is_none())
            {
                votes += 2 * (i32::from(second.value > 12) - i32::from(first.value > 12));
            }
        }
        calendar.is_month_first = votes > 0;
        calendar.usual_year =
            years.into_iter().max_by_key(|&(_, count)| count).map_or(ANY_YEAR, |(year, _)| year);
        calendar
    }

    /// There are none if the `text` has other words than a date has.
    fn pieces<'a>(&self, text: &'a str) -> Option<Vec<Piece<'a>>> {
        let mut pieces: Vec<Piece> = Vec::new();
        for token in tokenise(text) {
            let (written, extent) = (token.bytes.of(text), token.start as usize..token.end as usize);
            let plain = folded(written);
            if let Ok(value) = written.parse() {
                pieces.push(Piece { extent, written, value, language: None, ordinal: None });
            } else if let Some((language, value)) = months::named(written, self.language) {
                pieces.push(Piece { extent, written, value, language: Some(language), ordinal: None });
            } else if ORDINALS.contains(&&*written.to_lowercase()) {
                pieces.last_mut()?.ordinal = Some((extent, written));
            } else if written == ":"
                || (written.starts_with(char::is_alphanumeric)
                    && !is_function_word(&plain)
                    && !is_weekday(&plain))
            {
                return None;
            }
        }
        Some(pieces)
    }

    fn units(&self, pieces: &[Piece], text: &str) -> Option<&'static [Unit]> {
        use Unit::{Day, Month, Year};
        let is_named = |piece: &Piece| piece.language.is_some();
        let is_month_first = |first: &Piece, second: &Piece| {
            is_named(first)
                || (!is_named(second) && first.value <= 12 && (second.value > 12 || self.is_month_first))
        };
        Some(match pieces {
            [only] if only.is_year() => &[Year],
            [only] if is_named(only) => &[Month],
            [first, second] if first.is_year() => {
                if second.is_year() {
                    &[Year, Year]
                } else {
                    &[Year, Month]
                }
            }
            [_, second] if second.is_year() => &[Month, Year],
            [first, second] if is_named(first) || is_named(second) => {
                if is_named(first) {
                    &[Month, Day]
                } else {
                    &[Day, Month]
                }
            }
            [_, _] if text.matches('.').count() == 2 && text.ends_with('.') => &[Day, Month],
            [first, _, _] if first.is_year() => &[Year, Month, Day],
            [first, second, last] if last.is_year() || last.written.len() == 2 => {
                if is_month_first(first, second) { &[Month, Day, Year] } else { &[Day, Month, Year] }
            }
            _ => return None,
        })
    }

    /// A month or a year alone moves as its middle does.
    fn moved(&self, year: Option<u32>, month: Option<u32>, day: Option<u32>) -> Option<NaiveDate> {
        let year = year.map_or(self.usual_year, |year| if year < 100 { year + 2000 } else { year });
        let day = day.unwrap_or(if month.is_some() { 15 } else { 1 });
        NaiveDate::from_ymd_opt(year as i32, month.unwrap_or(7), day)?
            .checked_add_signed(TimeDelta::days(self.days))
    }

    /// `None` if the `text` is no date.
    pub fn shifted(&self, text: &str) -> Option<String> {
        let pieces = self.pieces(text)?;
        let units = self.units(&pieces, text)?;
        let all = || pieces.iter().zip(units);
        let value = |wanted| all().find(|&(_, &unit)| unit == wanted).map(|(piece, _)| piece.value);
        let is_numeric = pieces.iter().all(|piece| piece.language.is_none());
        let is_padded = pieces.iter().any(|piece| piece.written.starts_with('0'))
            || (is_numeric && pieces.iter().all(|piece| piece.written.len() > 1));
        let number = |value: u32| if is_padded { format!("{value:02}") } else { value.to_string() };
        let mut changes = Vec::new();
        for (piece, &unit) in all() {
            let year = if unit == Unit::Year { Some(piece.value) } else { value(Unit::Year) };
            let date = self.moved(year, value(Unit::Month), value(Unit::Day))?;
            let new = match (unit, piece.language) {
                (Unit::Month, Some(language)) => {
                    let is_short = folded(piece.written) != folded(months::name(language, piece.value))
                        && piece.written.len() <= 4;
                    let name = months::name(language, date.month()).chars().take(if is_short {
                        months::SHORT
                    } else {
                        usize::MAX
                    });
                    cased_like(piece.written, &held_core::spelling::capitalised(&String::from_iter(name)))
                }
                (_, Some(_)) => return None,
                (Unit::Day, None) => number(date.day()),
                (Unit::Month, None) => number(date.month()),
                (Unit::Year, None) if piece.is_year() => date.year().to_string(),
                (Unit::Year, None) => format!("{:02}", date.year() % 100),
            };
            changes.push((piece.extent.clone(), new));
            changes.extend(piece.ordinal.clone().map(|(extent, old)| (extent, ordinal(old, date.day()))));
        }
        Some(rewritten(text, changes))
    }
}

fn is_weekday(plain: &str) -> bool {
    kinds::is_any(plain, &["day"])
        && ["day", "tag", "woch", "es", "ado", "ingo", "a"].iter().any(|ending| plain.ends_with(ending))
}

/// What follows the `day` in place of the `old` ending. Portuguese and Spanish have one only for the first.
fn ordinal(old: &str, day: u32) -> String {
    let new = match day {
        _ if old == "º" => return if day == 1 { old.into() } else { String::new() },
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    };
    cased_like(old, new)
}
