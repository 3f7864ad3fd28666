//! Takes a document's names from the fullest down. Each joins the one person whom it fits, or else stands alone.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt, HashSet};
use smallvec::SmallVec;

use super::Spelling;
use crate::names::{Address, Fit, Name, is_acronym, short_forms, variant};

/// A name is compared with at most this many people, which keeps the work linear. With more, it is taken to fit several.
const MOST_RIVALS: usize = 64;
/// A person is known by at most this many of the fullest spellings.
const MOST_FORMS: usize = 4;
/// A word's variants are sought among this many neighbours in the alphabet.
const NEIGHBOURS: usize = 24;
/// A name with less than this share of another's weight is no rival to it.
const DOUBTFUL: f32 = 0.25;

/// Nearly always one or two.
type Numbers = SmallVec<[usize; 4]>;

/// A person or a thing.
struct Person<'a> {
    /// The spellings that are the fullest. The first may be the one that is inflected or misspelt.
    forms: Numbers,
    address: Address,
    ranks: Vec<&'a String>,
    weight: f32,
}

struct People<'a, F> {
    spellings: &'a [Spelling],
    apart: &'a HashSet<(usize, usize)>,
    allows: F,
    all: Vec<Person<'a>>,
    /// These find the people by the words of their fullest spellings, and by their sorted initials.
    by_word: HashMap<&'a str, Numbers>,
    by_initials: HashMap<Vec<char>, Numbers>,
    has_acronyms: bool,
    variants: HashMap<&'a str, Vec<&'a str>>,
}

fn sorted(mut letters: Vec<char>) -> Vec<char> {
    letters.sort_unstable();
    letters
}

fn variants(spellings: &[Spelling]) -> HashMap<&str, Vec<&str>> {
    let mut words = Vec::from_iter(spellings.iter().flat_map(|spelling| spelling.name.full_words()));
    words.sort_unstable();
    words.dedup();
    let mut variants: HashMap<&str, Vec<&str>> = HashMap::new();
    for (at, &word) in words.iter().enumerate() {
        let near = words[at + 1..]
            .iter()
            .take(NEIGHBOURS)
            .take_while(|other| other.as_bytes().first() == word.as_bytes().first());
        let short = short_forms(word).filter(|short| words.binary_search(short).is_ok());
        for other in near
            .copied()
            .filter(|other| variant(word, other).is_some())
            .chain(short.map(|short| -> &str { short }))
        {
            variants.entry(word).or_default().push(other);
            variants.entry(other).or_default().push(word);
        }
    }
    variants
}

/// For each spelling, the fullest one of its group. The first of each pair in `apart` never joins the second.
pub(super) fn heads(
    spellings: &[Spelling],
    apart: &HashSet<(usize, usize)>,
    allows: impl Fn(Fit) -> bool,
) -> Vec<usize> {
    let name = |at: usize| &spellings[at].name;
    let mut order = Vec::from_iter(0..spellings.len());
    order.sort_by_cached_key(|&at| {
        let name = name(at);
        (
            Reverse((name.full_words().count(), name.words.len())),
            Reverse(name.spelling()),
            !name.has_title(),
            name.address,
            &name.ranks,
        )
    });
    let mut people = People {
        spellings,
        apart,
        allows,
        all: Vec::with_capacity(spellings.len()),
        by_word: HashMap::with_capacity(2 * spellings.len()),
        has_acronyms: spellings.iter().any(|spelling| spelling.name.as_acronym().is_some()),
        by_initials: HashMap::new(),
        variants: variants(spellings),
    };
    let mut heads = vec![0; spellings.len()];
    for namesakes in order.chunk_by(|&a, &b| name(a).has_words_of(name(b))) {
        // If a Mr and a Mrs both fit "Robin Quill", neither is taken for Robin.
        let claimants = if namesakes.len() > 1 { namesakes } else { &[] };
        let mut claims = Vec::from_iter(
            claimants.iter().filter_map(|&at| Some((people.sole_fit(at, &[])?, name(at).address))),
        );
        claims.sort_unstable();
        claims.dedup();
        let is_contested = |&&(person, address): &&(usize, Address)| {
            claims.iter().any(|&(other, rival)| other == person && rival.contradicts(address))
        };
        let contested = Vec::from_iter(claims.iter().filter(is_contested).map(|&(person, _)| person));
        // Spellings that differ only in case or accents stay together, also where they fit several people.
        for alike in namesakes
            .chunk_by(|&a, &b| (name(a).address, &name(a).ranks) == (name(b).address, &name(b).ranks))
        {
            let person = people.sole_fit(alike[0], &contested).unwrap_or_else(|| people.add(alike[0]));
            people.add_form(person, alike[0]);
            for &at in alike {
                people.all[person].include(&spellings[at]);
                heads[at] = people.all[person].forms[0];
            }
        }
    }
    heads
}

impl<'a> Person<'a> {
    fn include(&mut self, Spelling { name, weight }: &'a Spelling) {
        if name.address != Address::Unknown && matches!(self.address, Address::Unknown | Address::Female) {
            self.address = name.address;
        }
        self.ranks.extend(name.ranks.iter().take(MOST_RIVALS.saturating_sub(self.ranks.len())));
        self.weight = self.weight.max(*weight);
    }

    /// It is asked only where the two do not contradict each other.
    fn shares_sex(&self, name: &Name) -> bool {
        name.address != Address::Unknown && self.address != Address::Unknown
    }

    fn shares_rank(&self, name: &Name) -> bool {
        name.ranks.iter().any(|rank| self.ranks.contains(&rank))
    }
}

impl<'a, F: Fn(Fit) -> bool> People<'a, F> {
    fn add(&mut self, head: usize) -> usize {
        let address = self.spellings[head].name.bearer();
        self.all.push(Person { forms: Numbers::new(), address, ranks: Vec::new(), weight: 0.0 });
        self.all.len() - 1
    }

    /// Makes the person known by this spelling too, if it is as full as the first and has other words.
    fn add_form(&mut self, person: usize, at: usize) {
        let name = &self.spellings[at].name;
        let forms = &mut self.all[person].forms;
        let is_peer = |&form: &usize| {
            let form = &self.spellings[form].name;
            form.full_words().count() == name.full_words().count() && !form.has_words_of(name)
        };
        if forms.len() < MOST_FORMS && forms.iter().all(is_peer) {
            forms.push(at);
            name.full_words().for_each(|word| self.by_word.entry(word).or_default().push(person));
            if self.has_acronyms {
                self.by_initials.entry(sorted(name.initials())).or_default().push(person);
            }
        }
    }

    /// The people who have one of the name's words, or a variant of it. A word that too many have is passed over.
    fn candidates(&self, name: &Name, letters: Option<&Vec<char>>) -> Numbers {
        let mut candidates = Numbers::new();
        for word in name.full_words() {
            let forms = self.variants.get(word).into_iter().flatten().copied().chain([word]);
            let lists = forms.filter_map(|form| self.by_word.get(form));
            if lists.clone().map(Numbers::len).sum::<usize>() <= MOST_RIVALS {
                candidates.extend(lists.flatten().copied());
            }
        }
        let abbreviated = letters.and_then(|letters| self.by_initials.get(&sorted(letters.clone())));
        candidates
            .extend(abbreviated.into_iter().filter(|people| people.len() <= MOST_RIVALS).flatten().copied());
        // One who has the same words was added just before.
        candidates.extend(self.all.len().checked_sub(1));
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }

    /// How a spelling fits one `form` of a person's name.
    fn fit(&self, at: usize, letters: Option<&Vec<char>>, person: &Person, form: usize) -> Option<Fit> {
        let [name, full] = [at, form].map(|at| &self.spellings[at].name);
        if name.address.contradicts(person.address) || self.apart.contains(&(at, form)) {
            return None;
        }
        // Initials can make either of two names the fuller: "A. B. Quill" and "Ada Quill".
        let turned =
            || (full.full_words().count() == name.full_words().count()).then(|| full.fit(name)).flatten();
        let acronym =
            || letters.filter(|letters| is_acronym(letters, &full.initials())).map(|_| Fit::Acronym);
        let fit = name.fit(full).or_else(turned).or_else(acronym).filter(|&fit| (self.allows)(fit))?;
        // "Maria Silva" is not "José Maria Silva". An inflected name only looks like the other sex's.
        let is_other_sex = fit == Fit::Part && name.bearer().contradicts(person.address);
        // "Dr Quill" and "Miss Quill" are more often father and daughter.
        let is_wife_or_daughter = matches!(person.address, Address::Married | Address::Unmarried);
        let has_rank_alone = name.address == Address::Unknown && name.has_title();
        let is_father = full.words.len() == 1 && is_wife_or_daughter && has_rank_alone;
        (!is_other_sex && !is_father).then_some(fit)
    }

    /// The one person whom a spelling fits best, if no other fits as well.
    fn sole_fit(&self, at: usize, contested: &[usize]) -> Option<usize> {
        let name = &self.spellings[at].name;
        let letters = name.as_acronym();
        let fit = |number: usize| {
            let person = &self.all[number];
            Some((
                number,
                person.forms.iter().filter_map(|&form| self.fit(at, letters.as_ref(), person, form)).min()?,
            ))
        };
        let mut fits = Vec::from_iter(self.candidates(name, letters.as_ref()).into_iter().filter_map(fit));
        let surest = fits.iter().map(|&(person, _)| self.all[person].weight).fold(0.0, f32::max);
        fits.retain(|&(person, _)| self.all[person].weight >= DOUBTFUL * surest);
        // A surname alone is no closer to "Mrs Quill" than to "Ben Quill".
        let closeness = |&(person, fit): &(usize, Fit)| {
            let fit = if name.words.len() == 1 { fit.max(Fit::Part) } else { fit };
            (fit, !self.all[person].shares_rank(name), !self.all[person].shares_sex(name))
        };
        let best = fits.iter().map(closeness).min()?;
        fits.retain(|fit| closeness(fit) == best);
        let [(person, _)] = fits[..] else { return None };
        (!contested.contains(&person)).then_some(person)
    }
}
