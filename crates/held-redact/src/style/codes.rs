//! Made-up numbers and addresses.

use fastrand::Rng;

const SHORTEST_IBAN: usize = 15;

/// The letters and digits of a code like `text`. A country's code and leading zeros stay.
pub(super) fn scrambled(text: &str, rng: &mut Rng) -> String {
    let old = Vec::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    let prefix =
        text.strip_prefix('+').map_or(0, |rest| rest.chars().take_while(char::is_ascii_digit).count().min(2));
    let kept = prefix.max(old.iter().take(2).take_while(|&&c| c == '0').count()).min(old.len() / 3);
    let is_iban = old.len() >= SHORTEST_IBAN
        && old[..2].iter().all(char::is_ascii_uppercase)
        && old[2].is_ascii_digit();
    let kept = if is_iban { 2 } else { kept };
    let new = |(at, &c): (usize, &char)| match c {
        _ if at < kept => c,
        _ if !c.is_numeric() => rng.lowercase(),
        // The first digit always changes, and starts no number with a zero.
        _ if at == kept => rng.choice(Vec::from_iter(('1'..='9').filter(|&digit| digit != c))).unwrap_or(c),
        _ => rng.digit(10),
    };
    old.iter().enumerate().map(new).collect()
}

/// Those of a `new` code, with the marks and the case of the `old` one.
pub(super) fn spaced_like(old: &str, new: &str) -> String {
    let mut new = new.chars();
    let next = |c: char| match c.is_alphanumeric().then(|| new.next().unwrap_or('0')) {
        Some(next) if c.is_uppercase() => next.to_ascii_uppercase(),
        next => next.unwrap_or(c),
    };
    old.chars().map(next).collect()
}

/// An e-mail address or a URL, under the domain that is reserved for examples.
pub(super) fn address(old: &str, rng: &mut Rng) -> String {
    let name = String::from_iter((0..6).map(|at| if at < 4 { rng.lowercase() } else { rng.digit(10) }));
    let domain = if old.to_lowercase().contains("example.org") { "example.net" } else { "example.org" };
    if old.contains('@') && !old.contains("://") {
        format!("{name}@{domain}")
    } else {
        format!("https://{domain}/{name}")
    }
}
