//! Reads through the disguises that a character gets in a URL, HTML, JSON or mail, and in UTF-8 that was taken for Windows-1252.

use encoding_rs::WINDOWS_1252;

/// HTML names a letter with an accent by the letter and one of these.
const ACCENTS: [&str; 9] = ["acute", "grave", "circ", "tilde", "uml", "ring", "cedil", "slash", "caron"];
const ENTITIES: [(&str, char); 7] = [
    ("szlig", 'ß'),
    ("shy", '\u{ad}'),
    ("nbsp", ' '),
    ("amp", '&'),
    ("apos", '\''),
    ("rsquo", '\''),
    ("quot", '"'),
];
const LONGEST_ENTITY: usize = 10;

/// The character that `rest` starts with, as it was meant, and the bytes that it takes.
pub(super) fn first(rest: &str) -> Option<(char, usize)> {
    let plain = rest.chars().next()?;
    let meant = match plain {
        '%' => percent(rest, '%'),
        // Mail escapes only what is no ASCII, and `a=42` is a sum.
        '=' => percent(rest, '=').filter(|&(_, length)| length > 3),
        '\\' => rest
            .strip_prefix("\\u")
            .and_then(|rest| Some((char::from_u32(u32::from_str_radix(rest.get(..4)?, 16).ok()?)?, 6))),
        '&' => entity(rest),
        'Â'..='Å' => misdecoded(rest),
        _ => None,
    };
    Some(meant.unwrap_or((plain, plain.len_utf8())))
}

fn percent(rest: &str, sign: char) -> Option<(char, usize)> {
    let byte = |at: usize| {
        let digits = rest.get(3 * at..3 * at + 3)?.strip_prefix(sign)?;
        u8::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    };
    let bytes = Vec::from_iter((0..4).map_while(byte));
    let meant = bytes.utf8_chunks().next()?.valid().chars().next();
    Some(meant.map_or((bytes[0].into(), 3), |c| (c, 3 * c.len_utf8())))
}

fn entity(rest: &str) -> Option<(char, usize)> {
    let name = &rest[1..rest.bytes().take(LONGEST_ENTITY).position(|byte| byte == b';')?];
    let meant = match name.strip_prefix('#') {
        Some(number) => {
            let code =
                number.strip_prefix(['x', 'X']).map_or(number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?)?
        }
        None if name.get(1..).is_some_and(|accent| ACCENTS.contains(&accent)) => name.chars().next()?,
        None => ENTITIES.iter().find(|(own, _)| *own == name)?.1,
    };
    Some((meant, name.len() + 2))
}

fn misdecoded(rest: &str) -> Option<(char, usize)> {
    let (at, second) = rest.char_indices().nth(1).filter(|(_, second)| !second.is_ascii())?;
    let pair = &rest[..at + second.len_utf8()];
    let (bytes, _, has_failed) = WINDOWS_1252.encode(pair);
    let meant = str::from_utf8(&bytes).ok()?.chars().next()?;
    (!has_failed && meant.is_alphabetic()).then_some((meant, pair.len()))
}
