//! Check digits. Each function gets a number's digits as 0 to 9 and its letters as 10 to 35, without separators.

use held_core::error::quoted;
use unicode_normalization::UnicodeNormalization;

pub(crate) struct Check {
    pub name: &'static str,
    test: fn(&[u32]) -> bool,
}

#[rustfmt::skip]
static CHECKS: [Check; 17] = {
    const fn check(name: &'static str, test: fn(&[u32]) -> bool) -> Check {
        Check { name, test }
    }
    [
        check("luhn", luhn), check("iban", iban), check("cpf", cpf), check("cnpj", cnpj), check("cns", cns), check("nif", nif),
        check("cartao_cidadao", cartao_cidadao), check("niss", niss), check("dni", dni), check("nie", nie), check("nuss", nuss),
        check("steuer_id", steuer_id), check("personalausweis", personalausweis), check("rvnr", rvnr), check("kvnr", kvnr),
        check("nhs", nhs), check("ssn", ssn),
    ]
};

impl Check {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        CHECKS.iter().find(|check| check.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known = Vec::from_iter(CHECKS.iter().map(|check| check.name)).join(", ");
            format!("there is no check {}; choose from: {known}", quoted(name))
        })
    }

    pub fn passes(&self, written: &str) -> bool {
        let value = |c: char| c.to_digit(36);
        let values: Vec<u32> = match written.is_ascii() {
            true => written.chars().filter_map(value).collect(),
            false => written.nfkd().filter_map(value).collect(),
        };
        (self.test)(&values)
    }
}

/// Whether there are `count` digits and nothing else. A row of equal digits passes many checks, and is nobody's.
fn is_number(values: &[u32], count: usize) -> bool {
    values.len() == count && are_digits(values) && values.iter().any(|&value| value != values[0])
}

fn are_digits(values: &[u32]) -> bool {
    values.iter().all(|&value| value < 10)
}

fn weighted(values: &[u32], weights: impl IntoIterator<Item = u32>) -> u32 {
    values.iter().zip(weights).map(|(value, weight)| value * weight).sum()
}

fn cross_sums(values: &[u32], weights: impl IntoIterator<Item = u32>) -> u32 {
    values.iter().zip(weights).map(|(value, weight)| value * weight / 10 + value * weight % 10).sum()
}

/// The remainder of the number that the `values` spell, a letter as its two digits.
fn remainder<'a>(values: impl IntoIterator<Item = &'a u32>, divisor: u32) -> u32 {
    values.into_iter().fold(0, |rest, &value| (rest * if value < 10 { 10 } else { 100 } + value) % divisor)
}

/// The digit that brings `sum` to a multiple of 11, with 0 for 10.
fn complement(sum: u32) -> u32 {
    (11 - sum % 11) % 11 % 10
}

/// Whether the sum ends in 0 once every second value from the right is doubled.
fn doubled_sum_is_round(values: &[u32]) -> bool {
    let term =
        |(at, &value): (usize, &u32)| if at % 2 == 0 { value } else { 2 * value - 9 * u32::from(value > 4) };
    values.iter().rev().enumerate().map(term).fold(0, |sum, term| (sum + term) % 10) == 0
}

fn luhn(values: &[u32]) -> bool {
    let digits = Vec::from_iter(values.iter().copied().filter(|&value| value < 10));
    digits.len() > 1 && doubled_sum_is_round(&digits)
}

fn iban(values: &[u32]) -> bool {
    (15..=34).contains(&values.len()) && remainder(values[4..].iter().chain(&values[..4]), 97) == 1
}

fn cpf(values: &[u32]) -> bool {
    is_number(values, 11)
        && [9, 10].iter().all(|&at| values[at] == complement(weighted(values, (2..=at as u32 + 1).rev())))
}

/// A letter counts as its ASCII code less 48.
fn cnpj(values: &[u32]) -> bool {
    let backwards =
        |at: usize| Vec::from_iter(values[..at].iter().rev().map(|&value| value + 7 * u32::from(value > 9)));
    values.len() == 14
        && values.iter().any(|&value| value != 0)
        && [12, 13].iter().all(|&at| values[at] == complement(weighted(&backwards(at), (2..=9).cycle())))
}

fn cns(values: &[u32]) -> bool {
    is_number(values, 15)
        && [1, 2, 7, 8, 9].contains(&values[0])
        && weighted(values, (1..=15).rev()).is_multiple_of(11)
}

fn nif(values: &[u32]) -> bool {
    is_number(values, 9) && values[0] != 0 && values[8] == complement(weighted(values, (2..=9).rev()))
}

fn cartao_cidadao(values: &[u32]) -> bool {
    values.len() == 12 && are_digits(&values[..9]) && doubled_sum_is_round(values)
}

fn niss(values: &[u32]) -> bool {
    is_number(values, 11)
        && [1, 2].contains(&values[0])
        && values[10] == 9 - weighted(values, [29, 23, 19, 17, 13, 11, 7, 5, 3, 2]) % 10
}

fn dni(values: &[u32]) -> bool {
    let Some((&letter, digits)) = values.split_last() else { return false };
    let expected = b"TRWAGMYFPDXBNJZSQVHLCKE"[remainder(digits, 23) as usize];
    (7..=8).contains(&digits.len()) && are_digits(digits) && char::from(expected).to_digit(36) == Some(letter)
}

/// X, Y and Z stand for 0, 1 and 2.
fn nie(values: &[u32]) -> bool {
    matches!(values, [first @ 33..=35, rest @ ..] if rest.len() == 8 && dni(&[&[first - 33], rest].concat()))
}

/// A zero after the province does not count.
fn nuss(values: &[u32]) -> bool {
    is_number(values, 12) && (1..=66).contains(&remainder(&values[..2], 100)) && {
        let serial = &values[2 + usize::from(values[2] == 0)..10];
        remainder(values[..2].iter().chain(serial), 97) == remainder(&values[10..], 100)
    }
}

/// ISO 7064, MOD 11,10.
fn steuer_id(values: &[u32]) -> bool {
    is_number(values, 11) && values[0] != 0 && {
        let product =
            values[..10].iter().fold(10, |product, digit| ((digit + product + 9) % 10 + 1) * 2 % 11);
        values[10] == (11 - product) % 10
    }
}

fn personalausweis(values: &[u32]) -> bool {
    values.len() == 10 && values[9] == weighted(&values[..9], [7, 3, 1].into_iter().cycle()) % 10
}

/// The values with each letter as the two digits of its place in the alphabet.
fn spelled_out(values: &[u32]) -> Vec<u32> {
    values
        .iter()
        .flat_map(|&value| if value < 10 { vec![value] } else { vec![(value - 9) / 10, (value - 9) % 10] })
        .collect()
}

fn rvnr(values: &[u32]) -> bool {
    let digits = spelled_out(values);
    digits.len() == 13 && digits[12] == cross_sums(&digits, [2, 1, 2, 5, 7, 1, 2, 1, 2, 1, 2, 1]) % 10
}

fn kvnr(values: &[u32]) -> bool {
    let digits = spelled_out(values);
    digits.len() == 11 && digits[10] == cross_sums(&digits[..10], [1, 2].into_iter().cycle()) % 10
}

fn nhs(values: &[u32]) -> bool {
    is_number(values, 10) && weighted(values, (1..=10).rev()).is_multiple_of(11)
}

/// It has no check digit, but some numbers are never given out.
fn ssn(values: &[u32]) -> bool {
    is_number(values, 9)
        && [0..3, 3..5, 5..9].into_iter().all(|part| remainder(&values[part], 10_000) > 0)
        && values[..3] != [6; 3]
        && values[0] != 9
}
