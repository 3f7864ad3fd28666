//! E-mail addresses and URLs. They can be of any length and in any script.

use std::ops::Range;
use std::sync::LazyLock;

use held_core::spelling::is_invisible;
use held_core::tokenise::{is_line_end, is_unspaced};
use regex::Regex;
use unicode_normalization::char::is_combining_mark;

fn is_letter(c: char) -> bool {
    (c.is_alphanumeric() && !is_unspaced(c)) || is_combining_mark(c) || is_invisible(c)
}

/// Where the part before an `@` starts in the text `before` it. A line may be wrapped after a hyphen.
fn start_of_mailbox(before: &str) -> usize {
    let is_inside = |c: char| is_letter(c) || matches!(c, '.' | '_' | '%' | '+' | '-' | '\'' | '’');
    let mut rest = before.trim_end_matches(is_inside);
    if rest.trim_end_matches(is_line_end).strip_suffix('-').is_some_and(|front| front.ends_with(is_letter)) {
        rest = rest.trim_end_matches(is_line_end).trim_end_matches(is_inside);
    }
    before.len() - before[rest.len()..].trim_start_matches(|c: char| !c.is_alphanumeric()).len()
}

/// The domain that `after` starts with.
fn domain(after: &str) -> &str {
    let is_inside = |c: char| is_letter(c) || matches!(c, '.' | '-');
    let mut rest = after.trim_start_matches(is_inside);
    let front = &after[..after.len() - rest.len()];
    let is_cut = front.ends_with('-') || front.strip_suffix('.').is_some_and(|host| !host.contains('.'));
    if is_cut && rest.trim_start_matches(is_line_end).starts_with(char::is_lowercase) {
        rest = rest.trim_start_matches(is_line_end).trim_start_matches(is_inside);
    }
    after[..after.len() - rest.len()].trim_end_matches(|c: char| !c.is_alphanumeric())
}

/// The bytes of each, and whether it is doubtful: an address inside an office may have no dot.
pub(super) fn emails(text: &str) -> impl Iterator<Item = (Range<usize>, bool)> {
    text.match_indices(['@', '＠']).filter_map(|(at, sign)| {
        let start = start_of_mailbox(&text[..at]);
        let after = &text[at + sign.len()..];
        let spaced = after.strip_prefix("\r\n").or(after.strip_prefix([' ', '\n'])).unwrap_or(after);
        let domain = domain(spaced);
        let is_whole = domain
            .rsplit_once('.')
            .is_some_and(|(_, top)| top.chars().filter(|c| c.is_alphabetic()).count() > 1);
        let is_local =
            spaced.len() == after.len() && domain.starts_with(char::is_alphabetic) && domain.len() > 2;
        let end = text.len() - spaced.len() + domain.len();
        (start < at && (is_whole || is_local)).then_some((start..end, !is_whole))
    })
}

pub(super) fn urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        let marked = r#"(?i-u:\b(?:(?:https?|ftp)://|www\.))[^\s<>"“”«»。，]+"#;
        let bare = r#"(?-u:\b(?:[a-z0-9][a-z0-9-]+\.)+(?:com|org|net|gov|edu|co\.uk)(?:\.[a-z]{2})?\b)(?:/[^\s<>"“”«»。，]*)?"#;
        Regex::new(&format!("{marked}|{bare}")).expect("the pattern is valid")
    });
    let is_in_email = |bytes: &Range<usize>| {
        text[..bytes.start].trim_end_matches(is_line_end).ends_with('@') || text[bytes.end..].starts_with('@')
    };
    let trimmed = |url: regex::Match| {
        let has_bracket = url.as_str().contains('(');
        let is_around = |c: char| ".,;:!?'’]}".contains(c) || (c == ')' && !has_bracket);
        url.start()..url.start() + url.as_str().trim_end_matches(is_around).len()
    };
    URL.find_iter(text).map(trimmed).filter(move |bytes| !is_in_email(bytes))
}
