//! Tries all forms at once from the start of each word, with one automaton.
//!
//! It gives every end at which a form fits, so a number is found even if more digits follow it. Forms are of bounded length, so
//! the time is linear.

use std::cell::{LazyCell, RefCell};
use std::ops::Range;
use std::sync::LazyLock;

use held_core::names::fold;
use held_core::spelling::is_invisible;
use held_core::tokenise::{is_line_end, is_unspaced};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::forms::{FORMS, Form, Needs};

/// A cue stands within this many words and bytes before a number.
const CUE_REACH: (usize, usize) = (4, 64);
/// No form goes on after this many characters that are read as one or as none.
const LONGEST_GAP: usize = 12;
/// What stands between the dates of a list.
const LINKS: [&str; 10] = [",", "-", "–", "and", "to", "y", "e", "a", "und", "bis"];
const UNITS: &str = "mg mcg kg ml cc ie iu ui kcal mm cm km euro euros reais dollars pounds cases units";
/// No pattern has this byte.
const STOP: u8 = 0;

static AUTOMATON: LazyLock<DFA> = LazyLock::new(|| {
    let config = DFA::config().match_kind(MatchKind::All).cache_capacity(8 << 20);
    let patterns = Vec::from_iter(FORMS.iter().map(|form| &form.pattern));
    let syntax = syntax::Config::new().unicode(false);
    DFA::builder().configure(config).syntax(syntax).build_many(&patterns).expect("the patterns are valid")
});

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::new(AUTOMATON.create_cache());
}

pub(super) struct Hit {
    pub form: &'static Form,
    pub bytes: Range<usize>,
    pub is_doubtful: bool,
}

/// A form whose pattern fits.
struct Fit {
    form: usize,
    /// In the text, and in its plain copy.
    end: usize,
    length: usize,
    /// The number of the line that it ends in, from that of its start.
    line: usize,
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic()
        || (!c.is_ascii() && c.is_alphabetic() && !is_unspaced(c) && !matches!(c, 'º' | 'ª'))
}

fn is_digit(c: char) -> bool {
    matches!(c, '0'..='9' | '０'..='９')
}

/// The ASCII character that the patterns read for `c`.
fn plain(c: char) -> u8 {
    match c {
        _ if c.is_ascii() => c as u8,
        '\u{2010}'..='\u{2015}' | '−' => b'-',
        '°' => b'o',
        _ => c.nfkd().next().filter(char::is_ascii).map_or(STOP, |plain| plain as u8),
    }
}

/// The next byte for the automaton, how many bytes of `rest` it stands for, and whether a line ends in them.
fn next(rest: &str) -> (u8, usize, bool) {
    if let &[first, second, ..] = rest.as_bytes()
        && (first.is_ascii_graphic() || (first == b' ' && second.is_ascii_graphic()))
    {
        return (first, 1, false);
    }
    let (mut has_space, mut lines) = (false, 0);
    for (at, c) in rest.char_indices().take(LONGEST_GAP) {
        lines += usize::from(is_line_end(c) && !rest[at..].starts_with("\r\n"));
        match c {
            _ if c == '\t' || lines > 1 => break,
            _ if c.is_whitespace() => has_space = true,
            _ if is_invisible(c) || is_combining_mark(c) => {}
            _ if has_space => return (b' ', at, lines > 0),
            _ => return (plain(c), at + c.len_utf8(), false),
        }
    }
    (STOP, 0, false)
}

/// Fills `fits` with all forms that start at byte `start`, shortest first, and `read` with their plain text.
fn walk(text: &str, start: usize, cache: &mut Cache, read: &mut String, fits: &mut Vec<Fit>) {
    const NEVER_FAILS: &str = "the automaton has no reason to give up";
    let automaton = &*AUTOMATON;
    let mut state =
        automaton.start_state(cache, &start::Config::new().anchored(Anchored::Yes)).expect(NEVER_FAILS);
    let (mut end, mut line) = (start, 0);
    read.clear();
    fits.clear();
    loop {
        let (byte, width, ends_line) = next(&text[end..]);
        // A line that is wrapped at a hyphen gains no space.
        if !(ends_line && read.ends_with('-')) {
            // The automaton tells of a match one byte late.
            state = automaton.next_state(cache, state, byte).expect(NEVER_FAILS);
            let is_inside = |last: u8| match last {
                b'0'..=b'9' => byte.is_ascii_digit(),
                _ => last.is_ascii_alphabetic() && byte.is_ascii_alphanumeric(),
            };
            if state.is_match() && !read.bytes().next_back().is_some_and(is_inside) {
                let forms = (0..automaton.match_len(cache, state))
                    .map(|at| automaton.match_pattern(cache, state, at));
                fits.extend(forms.map(|form| Fit { form: form.as_usize(), end, length: read.len(), line }));
            }
            if state.is_dead() || byte == STOP {
                return;
            }
            read.push(char::from(byte));
        }
        end += width;
        line += usize::from(ends_line);
    }
}

/// The folded words `before` a number, nearest first, as far back as another number. "D.N.I." is one word.
fn words_before(before: &str) -> Vec<String> {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(CUE_REACH.1))..];
    let near = near.rsplit(is_digit).next().unwrap_or_default();
    let mut words: Vec<String> = Vec::new();
    let mut is_spelled = false;
    for word in near.split(|c| !is_letter(c) && !is_combining_mark(c)).filter(|word| !word.is_empty()) {
        let is_initial = word.len() == 1 && word.starts_with(char::is_uppercase);
        if !(is_spelled && is_initial) {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|last| fold(word, last));
        is_spelled = is_initial;
    }
    words.into_iter().rev().take(CUE_REACH.0).collect()
}

impl Form {
    fn has_cue(&self, words: &[String]) -> bool {
        let reach = if self.needs == Needs::CueBefore && self.label == "DATE" { 1 } else { words.len() };
        let reach =
            if self.needs == Needs::CueBefore || self.label == "RECORD" { reach.min(2) } else { reach };
        let is_cue = |word: &String| {
            self.cues.split(' ').any(|cue| cue == word || (cue.len() >= 5 && word.starts_with(cue)))
        };
        words.iter().take(reach).any(is_cue)
    }
}

/// Whether a full stop, seen from a number, leads to more of a longer one.
fn goes_on(mut outwards: impl Iterator<Item = char>) -> bool {
    outwards.next() == Some('.') && outwards.next().is_some_and(is_digit)
}

fn has_unit(after: &str) -> bool {
    let near = &after[..after.floor_char_boundary(LONGEST_GAP)];
    let word = near.strip_prefix(' ').and_then(|rest| rest.split(|c: char| !c.is_alphabetic()).next());
    word.is_some_and(|word| UNITS.split(' ').any(|unit| unit.eq_ignore_ascii_case(word)))
}

fn is_in_fraction(before: &str, after: &str) -> bool {
    before.strip_suffix('/').is_some_and(|rest| rest.ends_with(is_digit))
        || after.strip_prefix('/').is_some_and(|rest| rest.starts_with(is_digit))
}

/// Whether a list of dates goes on at `start`, as in "1949 and 1955".
fn follows_date(text: &str, start: usize, last: Option<&Hit>) -> bool {
    let between =
        last.filter(|last| last.form.label == "DATE").and_then(|last| text.get(last.bytes.end..start));
    between.is_some_and(|between| between.len() < LONGEST_GAP && LINKS.contains(&between.trim()))
}

/// The best of the `fits` that is sure, and the best that is doubtful.
fn choose(text: &str, start: usize, read: &str, fits: &[Fit], last: Option<&Hit>) -> [Option<Hit>; 2] {
    let words = LazyCell::new(|| words_before(&text[..start]));
    let follows_letter = text[..start].ends_with(is_letter);
    let mut best = [None, None];
    for fit in fits {
        let (form, written, after) = (&FORMS[fit.form], &read[..fit.length], &text[fit.end..]);
        let has_cue = LazyCell::new(|| {
            !form.cues.is_empty()
                && (form.has_cue(&words) || (form.label == "DATE" && follows_date(text, start, last)))
        });
        let is_time = form.label == "DATE" && after.starts_with('T');
        let touches_letter = follows_letter || (after.starts_with(is_letter) && !is_time);
        let needs_cue =
            touches_letter || matches!(form.needs, Needs::Cue | Needs::CueBefore | Needs::Caution);
        let is_cut = written.ends_with(is_digit) && goes_on(after.chars());
        // "11/2019" is no date in "No. 7/11/2019/4", nor "2000" in "2000 ml".
        let is_other = form.label == "DATE"
            && (has_unit(after) || (written.len() < 8 && is_in_fraction(&text[..start], after)));
        if is_cut || is_other || (needs_cue && !*has_cue) || !(form.is_plausible)(written) {
            continue;
        }
        let is_doubtful =
            form.needs == Needs::Caution || form.check.is_some_and(|check| !check.passes(written));
        if is_doubtful && form.needs == Needs::Check && !*has_cue {
            continue;
        }
        // The next line may start with a number of its own, unless a check digit says otherwise.
        let is_proven = form.check.is_some() && !is_doubtful && form.label != "NHS" || form.label == "DATE";
        let stays_in_line = fit.line == 0 || is_proven;
        let rank = (stays_in_line, fit.end, form.label == "DATE", *has_cue, std::cmp::Reverse(fit.form));
        let best = &mut best[usize::from(is_doubtful)];
        *best = Some(rank).max(*best);
    }
    let hit = |is_doubtful: bool| {
        let (_, end, .., std::cmp::Reverse(form)) = best[usize::from(is_doubtful)]?;
        Some(Hit { form: &FORMS[form], bytes: start..end, is_doubtful })
    };
    [hit(false), hit(true)]
}

/// The hits in the order of the text. None lies inside an earlier sure one.
pub(super) fn scan(text: &str) -> Vec<Hit> {
    let (mut hits, mut read, mut fits) = (Vec::new(), String::new(), Vec::new());
    // How far the sure hits reach, and how far all do.
    let mut reach = [0; 2];
    let mut previous = ' ';
    CACHE.with_borrow_mut(|cache| {
        for (start, c) in text.char_indices() {
            let before = std::mem::replace(&mut previous, c);
            let is_start = match c {
                _ if is_digit(c) => !is_digit(before) && !goes_on(text[..start].chars().rev()),
                _ if is_letter(c) => !is_letter(before) && !is_digit(before),
                _ => matches!(c, '+' | '('),
            };
            if !is_start {
                continue;
            }
            walk(text, start, cache, &mut read, &mut fits);
            fits.retain(|fit| fit.end > reach[0]);
            if fits.is_empty() {
                continue;
            }
            for hit in choose(text, start, &read, &fits, hits.last()).into_iter().flatten() {
                let kind = usize::from(hit.is_doubtful);
                if hit.bytes.end > reach[kind] {
                    // The end of a mistyped IBAN is no phone number.
                    let from = if hit.form.check.is_some() { 0 } else { kind };
                    reach[from..].iter_mut().for_each(|reach| *reach = hit.bytes.end.max(*reach));
                    hits.push(hit);
                }
            }
        }
    });
    hits
}
