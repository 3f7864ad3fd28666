//! Made-up names, numbers and dates. Chance comes from the operating system, so that nothing can be worked back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use fastrand::Rng;
use held_core::kinds;
use held_core::offsets::CharIndex;
use held_core::spelling::Case;

use super::dates::Calendar;
use super::people::People;
use super::pools::{Pool, Pools};
use super::{Record, codes};
use crate::forms::{Gap, Letters, Setting, is_function_word, is_generic};
use crate::kind::Kind;

/// German streets end in one of these.
const STREET_ENDINGS: [&str; 8] = ["straße", "strasse", "str", "weg", "platz", "allee", "gasse", "ring"];
/// So many shifts are tried for one under which no date becomes another of the record.
const SHIFTS: i64 = 60;

pub(super) struct Surrogates<'a> {
    record: &'a Record<'a>,
    pools: Pools<'a>,
    people: People,
    calendar: Calendar,
    /// The surrogate for the plain letters of a place's name, or of a number.
    known: HashMap<String, String>,
}

/// `new` in the case of the `old` word.
pub(super) fn cased_like(old: &str, new: &str) -> String {
    match Case::of(old) {
        Case::Lower => new.to_lowercase(),
        Case::Upper if old.chars().nth(1).is_some() => new.to_uppercase(),
        _ => new.to_owned(),
    }
}

/// `text` with new words in the place of some runs of code points, which are in order.
pub(super) fn rewritten(text: &str, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let index = CharIndex::new(text);
    let mut rewritten = String::new();
    let mut done = 0;
    for (extent, new) in changes {
        rewritten.extend([index.slice(done, extent.start).unwrap_or_default(), &new]);
        done = extent.end;
    }
    rewritten + index.slice(done, index.count()).unwrap_or_default()
}

impl<'a> Surrogates<'a> {
    /// There are none if the system has no random numbers.
    pub fn new(record: &'a Record, country: crate::language::Country) -> Option<Self> {
        let rng = Rng::with_seed(getrandom::u64().ok()?);
        let pools = Pools { country, rng, record: record.letters, drawn: HashSet::new() };
        let mut dates = HashSet::new();
        for (field, stretches) in record.fields.iter().zip(record.stretches) {
            let index = CharIndex::new(&field.text);
            let of_dates = stretches.iter().filter(|stretch| may_be_date(record.groups[stretch.group].kind));
            dates
                .extend(of_dates.filter_map(|stretch| index.slice(stretch.extent.start, stretch.extent.end)));
        }
        let calendar = Calendar::new(country, dates.iter().copied());
        let mut surrogates =
            Self { record, pools, people: People::new(record), calendar, known: HashMap::new() };
        surrogates.choose_shift(&dates);
        Some(surrogates)
    }

    /// Whole weeks keep the days of the week, and more than a year leaves no year as it was.
    fn choose_shift(&mut self, dates: &HashSet<&str>) {
        let mut best = (usize::MAX, 0);
        for attempt in 1..=SHIFTS {
            self.calendar.days = -7 * self.pools.rng.i64(53..53 + 52 * (2 + attempt));
            let shifted = dates.iter().filter_map(|date| self.calendar.shifted(date));
            best = best.min((shifted.filter(|date| self.is_real(date)).count(), -self.calendar.days));
            if best.0 == 0 {
                break;
            }
        }
        self.calendar.days = -best.1;
    }

    /// Whether it shows anything that is masked in the record.
    fn is_real(&self, surrogate: &str) -> bool {
        !self
            .record
            .names
            .find(&Letters::new(surrogate), Setting::Cell, &|| self.pools.country.language())
            .is_empty()
    }

    /// One for a stretch with this `text`, if there is any that is believable and shows nothing real.
    pub fn of(&mut self, text: &str, group: usize) -> Option<String> {
        let kind = self.record.groups[group].kind;
        let shifted = may_be_date(kind).then(|| self.calendar.shifted(text)).flatten();
        let is_code = kind == Kind::Code;
        let surrogate = match kind {
            _ if text.contains('@') || text.contains("://") || text.starts_with("www.") => self.address(text),
            // A postcode may look like a year.
            _ if shifted.is_some() && (!is_code || text.contains(['/', '.', '-', ' '])) => shifted,
            Kind::Person | Kind::Place | Kind::Organisation | Kind::Street if !is_latin(text) => None,
            Kind::Person => self.people.of(text, group, &mut self.pools),
            Kind::Place | Kind::Organisation => self.place(text, Pool::Towns),
            Kind::Street => self.place(text, Pool::Surnames),
            Kind::Code if text.contains(char::is_numeric) && !text.contains(':') => Some(self.code(text)),
            _ => None,
        };
        surrogate.filter(|surrogate| {
            Letters::new(surrogate).plain != Letters::new(text).plain && !self.is_real(surrogate)
        })
    }

    /// Each made-up word of a name, with its group if it has only one, and the word that it stands for.
    pub fn words(&self) -> impl Iterator<Item = (String, (Option<usize>, String))> {
        self.people.words()
    }

    fn code(&mut self, text: &str) -> String {
        let plain =
            String::from_iter(text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase));
        let new = self.known.entry(plain).or_insert_with(|| codes::scrambled(text, &mut self.pools.rng));
        codes::spaced_like(text, new)
    }

    fn address(&mut self, text: &str) -> Option<String> {
        let rng = &mut self.pools.rng;
        Some(self.known.entry(text.to_lowercase()).or_insert_with(|| codes::address(text, rng)).clone())
    }

    /// The words that say what it is stay, as "Hospital de" and "Street" do.
    fn place(&mut self, text: &str, pool: Pool) -> Option<String> {
        let (letters, index) = (Letters::new(text), CharIndex::new(text));
        let is_number = |run: &Range<usize>| letters.plain[run.clone()].contains(char::is_numeric);
        let is_own = |run: &Range<usize>| {
            let plain = &letters.plain[run.clone()];
            !(is_function_word(plain)
                || is_generic(plain)
                || is_number(run)
                || letters.count(run.clone()) == 1)
        };
        let words = Vec::from_iter(letters.runs(Gap::Joint));
        let mut changes = Vec::new();
        for same in words.chunk_by(|a, b| is_own(a) && is_own(b)) {
            let run = same[0].start..same[same.len() - 1].end;
            let extent = letters.extent(&run);
            let old = index.slice(extent.start, extent.end)?;
            if is_number(&run) {
                changes.push((extent, self.code(old)));
            } else if is_own(&same[0]) {
                // A town cannot stand for an acronym, or for a word that describes.
                if Case::of(text) == Case::Mixed && Case::of(old) != Case::Mixed {
                    return None;
                }
                let plain = &letters.plain[run];
                let lower = old.to_lowercase();
                let ending =
                    STREET_ENDINGS.iter().find(|&ending| pool == Pool::Surnames && lower.ends_with(ending));
                if !self.known.contains_key(plain) {
                    let pool = if kinds::is_any(plain, &["country"]) { Pool::Countries } else { pool };
                    self.known.insert(
                        plain.to_owned(),
                        [self.pools.draw(pool, plain)?, ending.unwrap_or(&"")].concat(),
                    );
                }
                changes.push((extent, cased_like(old, &self.known[plain])));
            }
        }
        Some(rewritten(text, changes))
    }
}

fn is_latin(text: &str) -> bool {
    Letters::new(text).plain.chars().all(|c| c < '\u{370}')
}

fn may_be_date(kind: Kind) -> bool {
    matches!(kind, Kind::Date | Kind::Code | Kind::Other)
}
