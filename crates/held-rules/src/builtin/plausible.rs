//! What a pattern cannot say. Each function gets a match in plain ASCII.

use std::net::IpAddr;

fn numbers(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty())
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

fn is_year(number: &str) -> bool {
    number.len() == 4 && (number.starts_with("19") || number.starts_with("20"))
}

pub(super) fn anything(_: &str) -> bool {
    true
}

/// Words in capitals can pass for the letters of an account or a passport.
pub(super) fn mostly_digits(text: &str) -> bool {
    2 * digits(text) >= text.bytes().filter(u8::is_ascii_alphanumeric).count()
}

pub(super) fn some_digits(text: &str) -> bool {
    digits(text) >= 3
}

/// It is no range of years, and no round amount.
pub(super) fn national_phone(text: &str) -> bool {
    let is_range = !text.contains('(') && numbers(text).filter(|number| is_year(number)).count() == 2;
    let is_amount =
        text.ends_with("000") && numbers(text).all(|number| number.len() == 3 || number.len() == 9);
    let least = if numbers(text).count() == 1 && text.starts_with('0') { 10 } else { 8 };
    let is_postcode = text.len() == 9 && text.find('-') == Some(5) && text.starts_with('0');
    (least..=13).contains(&digits(text)) && !is_range && !is_amount && !is_postcode
}

pub(super) fn international_phone(text: &str) -> bool {
    let all = String::from_iter(numbers(&text.replace("(0)", "")));
    let number = all.strip_prefix("00").unwrap_or(&all);
    // A number that follows must not be taken for its end.
    let longest = [("1", 11), ("34", 11), ("351", 12), ("44", 12), ("55", 13)];
    let most = longest.iter().find(|(country, _)| number.starts_with(country)).map_or(15, |&(_, most)| most);
    let least = if text.contains('+') { 8 } else { 10 };
    (least..=most).contains(&number.len())
        || (text.contains('+') && numbers(text).count() <= 2 && number.len() > most)
}

pub(super) fn ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok() && digits(text) > 0
}

pub(super) fn nino(text: &str) -> bool {
    let prefix = text[..2].to_ascii_uppercase();
    !prefix.contains(['D', 'F', 'I', 'Q', 'U', 'V'])
        && !prefix.ends_with('O')
        && !["BG", "GB", "KN", "NK", "NT", "TN", "ZZ"].contains(&&*prefix)
}

/// It is no amount of money, and no standard.
pub(super) fn plate(text: &str) -> bool {
    let others = "BGN BRL CHF CNY CZK DKK FRF GBP HRK JPY MDL NLG PLN SKK TRL TRY GMT HRS ISO DIN RFC MCG MLS KCL ICD HLA CID";
    !text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| others.split(' ').any(|other| other == word))
}

pub(super) fn any_plate(text: &str) -> bool {
    digits(text) > 0 && text.len() >= 5 && text.contains(|c: char| c.is_ascii_alphabetic())
}

fn is_day_of(day: u32, month: u32) -> bool {
    let days = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    days.get(month.wrapping_sub(1) as usize).is_some_and(|&days| (1..=days).contains(&day))
}

pub(super) fn numeric_date(text: &str) -> bool {
    let parts = Vec::from_iter(numbers(text).filter_map(|number| number.parse::<u32>().ok()));
    let mut marks = text.bytes().filter(u8::is_ascii_punctuation);
    // 1.2.10 is a version or a section, and 12-8-10 a day's doses.
    let is_version = text.contains(['.', '-']) && digits(text) < 6;
    marks.next() == marks.next()
        && !is_version
        && match parts[..] {
            [1000..=2199, month, day] => is_day_of(day, month),
            [first, second, ..=99 | 1000..=2199] => is_day_of(first, second) || is_day_of(second, first),
            _ => false,
        }
}

/// In "5 may" and "10 ago", the month is an ordinary word.
pub(super) fn named_date(text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_ascii_alphabetic());
    let is_ordinary =
        words().any(|word| ["may", "march", "mar", "ago", "set", "out", "dez", "sep", "dec"].contains(&word));
    let Some((_, month)) =
        words().find_map(|word| super::months::named(word, super::months::Language::English))
    else {
        return false;
    };
    let day = numbers(text).next().filter(|number| number.len() <= 2).and_then(|number| number.parse().ok());
    day.is_none_or(|day| is_day_of(day, month))
        && (!is_ordinary
            || numbers(text).count() > 1
            || day.is_none()
            || words().any(|word| word == "de" || word == "of"))
}

/// A shorter number is that of a house, a room or a paragraph.
pub(super) fn record(number: &str) -> bool {
    number.bytes().filter(u8::is_ascii_digit).count() >= 6 && !number.ends_with("000")
}
