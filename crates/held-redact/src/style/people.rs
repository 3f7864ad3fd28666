//! Made-up names of people. Each word has one surrogate, so that relatives keep a surname in common.

use std::collections::HashMap;
use std::ops::Range;

use held_core::kinds;
use held_core::names::{Address, Name, Part, bearer, is_title, part, variant};
use held_core::offsets::CharIndex;
use indexmap::IndexMap;

use super::Record;
use super::pools::{Pool, Pools};
use super::surrogates::{cased_like, rewritten};
use crate::forms::{Gap, Letters};
use crate::kind::Kind;

/// A title stands at most this many characters before a name, and a pronoun the next number after it.
const TITLE_REACH: usize = 20;
const PRONOUN_REACH: usize = 200;
const MEN: [&str; 8] = ["he", "his", "him", "er", "seine", "ele", "dele", "él"];
const WOMEN: [&str; 6] = ["she", "her", "ihre", "ela", "dela", "ella"];
const GIVEN_FIELDS: [&str; 6] = ["first", "given", "forename", "vorname", "nombre", "nome"];
const SURNAME_FIELDS: [&str; 8] =
    ["last", "family", "surname", "nachname", "apellido", "apellidos", "apelido", "sobrenome"];

#[derive(Default)]
struct Person {
    /// The plain words of all its names, each with the pool that it is drawn from.
    words: IndexMap<String, Pool>,
}

struct Drawn {
    surrogate: &'static str,
    original: String,
    /// The group that has this word, unless several have.
    group: Option<usize>,
}

pub(super) struct People {
    of_group: HashMap<usize, Person>,
    drawn: IndexMap<String, Drawn>,
    initials: HashMap<String, char>,
}

fn is_woman(address: Address) -> Option<bool> {
    (address != Address::Unknown).then_some(address != Address::Male)
}

/// By the ending of a given name, where that is a fair guide.
fn sounds_female(name: &str) -> Option<bool> {
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_listed = "zoe may mari maite june april dawn hope faith joy ivy holly kim lynn gwen ines pia liz"
        .split(' ')
        .any(|own| own == name);
    ((is_listed || ends(&["a", "ine", "ette", "elle", "ane", "ice", "eth", "traud", "hild", "gard"]))
        .then_some(true))
    .or(ends(&["o", "os", "us", "son", "ton", "ert", "ard", "old"]).then_some(false))
}

/// What stands around one mention.
#[derive(Clone, Copy, Default)]
struct Context {
    /// Whether a title before it is a woman's, and the first pronoun after it.
    title: Option<bool>,
    pronoun: Option<bool>,
    /// In a form, whether its field asks for given names or for surnames.
    is_given: Option<bool>,
}

impl Context {
    fn new(before: &str, after: &str) -> Self {
        let words = |text: &str| {
            Vec::from_iter(
                text.split(|c: char| !c.is_alphabetic())
                    .filter(|word| !word.is_empty())
                    .map(str::to_lowercase),
            )
        };
        let choose = |word: &String, yes: &[&str], no: &[&str]| {
            (yes.contains(&&**word) || no.contains(&&**word)).then(|| yes.contains(&&**word))
        };
        let earlier = words(before);
        let mut titles = earlier.iter().rev().take_while(|word| is_title(word));
        let field = earlier.iter().rev().take(2).filter(|_| before.trim_end().ends_with(':'));
        Self {
            title: titles.find_map(|title| is_woman(Name::new(&format!("{title} x"), |_| false).address)),
            pronoun: words(after).iter().find_map(|word| choose(word, &WOMEN, &MEN)),
            is_given: field.filter_map(|word| choose(word, &GIVEN_FIELDS, &SURNAME_FIELDS)).min(),
        }
    }
}

impl Person {
    /// The fullest of its `mentions` comes first.
    fn new(mentions: &[(&str, Context)]) -> Self {
        let mut names = Vec::from_iter(mentions.iter().map(|(text, _)| Name::new(text, |_| false)));
        names.sort_by_key(|name| std::cmp::Reverse(name.words.len()));
        let plain = |word: &str| Letters::new(word).plain;
        let around =
            |ask: fn(&Context) -> Option<bool>| mentions.iter().find_map(|(_, context)| ask(context));
        let first = plain(&names[0].words[0].text);
        let by_title =
            names.iter().find_map(|name| is_woman(name.address)).or(around(|context| context.title));
        let is_woman = by_title
            .or(is_woman(bearer(&first)))
            .or(sounds_female(&first))
            .or(around(|context| context.pronoun));
        let given = if is_woman == Some(true) { Pool::Women } else { Pool::Men };
        let by_field = around(|context| context.is_given);
        let fullest = Vec::from_iter(mentions[0].0.split(' ').map(plain));
        let spoken = Vec::from_iter(fullest.windows(2));
        let mut person = Self::default();
        for name in &names {
            let last = name.words.len() - 1;
            let is_given = |at: usize, word: &str| match at {
                _ if by_field == Some(false) => false,
                // "da Conceição"
                1.. if spoken.iter().any(|pair| part(&pair[0]) == Part::Particle && pair[1] == word) => false,
                _ if bearer(word) != Address::Unknown => at == 0 || at < last,
                0 if kinds::is_any(word, &["surname"]) => false,
                0 if last == 0 => by_field
                    .unwrap_or(by_title.is_none() && !name.has_title() && sounds_female(word) == Some(true)),
                _ => at == 0,
            };
            let words = name.words.iter().enumerate().filter(|(_, word)| !word.is_initial());
            let words = words.map(|(at, word)| {
                (plain(&word.text), if is_given(at, &word.text) { given } else { Pool::Surnames })
            });
            person.words.extend(Vec::from_iter(words.filter(|(word, _)| person.base_of(word).is_none())));
        }
        person
    }

    /// Its word of which `plain` is a form.
    fn base_of(&self, plain: &str) -> Option<&str> {
        let is_form = |word: &&String| {
            (word.len() > 3 && plain.contains(word.as_str())) || variant(word, plain).is_some()
        };
        self.words
            .get_key_value(plain)
            .map(|(word, _)| word)
            .or_else(|| self.words.keys().find(is_form))
            .map(String::as_str)
    }

    /// The words in a `run` of letters, which may be run together.
    fn split(&self, letters: &Letters, run: Range<usize>) -> Vec<Range<usize>> {
        let plain = &letters.plain[run.clone()];
        let is_pair = |first: &&String| {
            plain.strip_prefix(first.as_str()).is_some_and(|rest| self.words.contains_key(rest))
        };
        match self
            .words
            .keys()
            .find(is_pair)
            .filter(|first| !first.is_empty() && !self.words.contains_key(plain))
        {
            Some(first) => vec![run.start..run.start + first.len(), run.start + first.len()..run.end],
            None => vec![run],
        }
    }
}

impl People {
    pub fn new(record: &Record) -> Self {
        let mut mentions: HashMap<usize, Vec<_>> = HashMap::new();
        for (field, stretches) in record.fields.iter().zip(record.stretches) {
            let index = CharIndex::new(&field.text);
            let slice = |start, end: usize| index.slice(start, end.min(index.count())).unwrap_or_default();
            for stretch in
                stretches.iter().filter(|stretch| record.groups[stretch.group].kind == Kind::Person)
            {
                let Range { start, end } = stretch.extent;
                let context = Context::new(
                    slice(start.saturating_sub(TITLE_REACH), start),
                    slice(end, end + PRONOUN_REACH),
                );
                let fullest = || {
                    Vec::from_iter(
                        record.groups[stretch.group].name.as_deref().map(|name| (name, Context::default())),
                    )
                };
                mentions.entry(stretch.group).or_insert_with(fullest).push((slice(start, end), context));
            }
        }
        let of_group =
            mentions.into_iter().map(|(group, mentions)| (group, Person::new(&mentions))).collect();
        Self { of_group, drawn: IndexMap::new(), initials: HashMap::new() }
    }

    fn draw(&mut self, plain: &str, written: &str, group: usize, pools: &mut Pools) -> Option<&'static str> {
        if !self.drawn.contains_key(plain) {
            let pool = self.of_group[&group].words.get(plain).copied().unwrap_or(Pool::Surnames);
            let drawn = Drawn {
                surrogate: pools.draw(pool, plain)?,
                original: written.to_owned(),
                group: Some(group),
            };
            self.drawn.insert(plain.to_owned(), drawn);
        }
        let drawn = &mut self.drawn[plain];
        drawn.group.take_if(|known| *known != group);
        Some(drawn.surrogate)
    }

    fn initial(&mut self, plain: &str, group: usize, pools: &mut Pools) -> Option<char> {
        match self.of_group[&group].words.keys().find(|word| word.starts_with(plain)).cloned() {
            Some(word) => {
                self.draw(&word, &held_core::spelling::capitalised(&word), group, pools)?.chars().next()
            }
            None => {
                let is_free = |letter: &char| {
                    !plain.starts_with(letter.to_ascii_lowercase())
                        && !self.initials.values().any(|own| own == letter)
                };
                let free = pools.rng.choice(Vec::from_iter("ABCDEFGHJKLMNPRSTVW".chars().filter(is_free)));
                let letter = self.initials.get(plain).copied().or(free)?;
                Some(*self.initials.entry(plain.to_owned()).or_insert(letter))
            }
        }
    }

    /// The surrogate for one `text` of a `group`. Titles and particles stay.
    pub fn of(&mut self, text: &str, group: usize, pools: &mut Pools) -> Option<String> {
        let (letters, index) = (Letters::new(text), CharIndex::new(text));
        let person = self.of_group.get(&group)?;
        let is_clitic = |run: &Range<usize>| {
            letters.gap(run.start) == Gap::Apostrophe && &letters.plain[run.clone()] == "s"
        };
        let end = letters
            .runs(Gap::Apostrophe)
            .last()
            .filter(is_clitic)
            .map_or(letters.plain.len(), |clitic| clitic.start);
        let runs = match person.words.contains_key(&letters.plain[..end]) && end > 0 {
            true => Vec::from_iter(std::iter::once(0..end)),
            false => letters
                .runs(Gap::Joint)
                .flat_map(|run| person.split(&letters, run.start..run.end.min(end)))
                .collect(),
        };
        let mut changes = Vec::new();
        for run in runs {
            let (plain, extent) = (&letters.plain[run.clone()], letters.extent(&run));
            let written = index.slice(extent.start, extent.end)?;
            let words = &self.of_group[&group].words;
            let is_kept = match part(plain) {
                Part::Particle => letters.all[run.start].is_small || plain.len() > 1,
                kind => matches!(kind, Part::Title | Part::Generation),
            };
            let new = if is_kept && !words.contains_key(plain) {
                continue;
            } else if plain.contains(char::is_numeric) {
                return None;
            } else if letters.count(run) == 1 {
                self.initial(plain, group, pools)?.to_string()
            } else {
                let of_family = plain.strip_suffix('s').filter(|one| self.drawn.contains_key(*one));
                let base = of_family.or(self.of_group[&group].base_of(plain)).unwrap_or(plain).to_owned();
                let ending = if plain.strip_prefix(&base) == Some("s") { "s" } else { "" };
                [self.draw(&base, written, group, pools)?, ending].concat()
            };
            changes.push((extent, cased_like(written, &new)));
        }
        Some(rewritten(text, changes))
    }

    pub fn words(&self) -> impl Iterator<Item = (String, (Option<usize>, String))> {
        self.drawn.values().map(|drawn| (drawn.surrogate.to_owned(), (drawn.group, drawn.original.clone())))
    }
}
