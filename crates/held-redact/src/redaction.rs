//! One record's way through redaction.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use held_core::groups::Grouper;
use held_core::offsets::CharIndex;
use held_core::{Document, Entity};
use indexmap::IndexMap;

use crate::fields::{self, Field, Selected, Selection, Treatment};
use crate::forms::{Letters, Names, Setting};
use crate::groups::{Marked, Span, group};
use crate::key::{Elsewhere, KeyLine, Replacement, checksum, replaced};
use crate::language::Country;
use crate::stretches::{Reason, Stretch, lay};
use crate::style::{Record, Style};

/// A number in an id is masked on a model's word alone only from this many digits on.
const SHORTEST_ID_NUMBER: usize = 6;

/// What is to be hidden in one text.
#[derive(Clone, Default)]
pub struct Masks {
    /// The entities that would be reported. They may overlap.
    pub sure: Vec<Entity>,
    /// What only may be one.
    pub doubted: Vec<Entity>,
    /// Nothing else is masked inside these code points, which are sorted.
    pub exempt: Vec<Range<usize>>,
    /// A person has checked the text, so nothing else is masked in it at all.
    pub is_reviewed: bool,
}

/// One record's texts as they were, and what was replaced in them.
#[derive(Clone, Debug)]
pub struct Redaction {
    fields: Vec<Field>,
    id: Option<String>,
    /// Each field has its own list.
    replacements: Vec<Vec<Replacement>>,
    /// Each replacement in the text, with its group's label, root and number.
    masked: Vec<Entity>,
    names: IndexMap<String, String>,
    /// What was masked as a sure entity.
    found: Vec<Marked>,
    /// Where a reviewed text still has a form of a name that is masked elsewhere.
    pub overlooked: Vec<Entity>,
    /// What became of its keys.
    pub keys: Selected,
}

/// A model has seen no ids, and takes many of them for something.
fn may_identify(written: &str) -> bool {
    let is_name = |word: &str| word.chars().count() > 1 && !word.starts_with(char::is_lowercase);
    written.split(|c: char| !c.is_alphabetic()).any(is_name)
        || written.chars().filter(|c| c.is_numeric()).count() >= SHORTEST_ID_NUMBER
}

fn setting(field: &Field) -> Setting {
    match field.treatment {
        Treatment::Text => Setting::Sentences,
        Treatment::Kept => Setting::Cell,
        Treatment::Id => Setting::Id,
    }
}

fn lies_in(extents: &[Range<usize>], inner: &Range<usize>) -> bool {
    extents[..extents.partition_point(|one| one.start <= inner.start)]
        .last()
        .is_some_and(|one| inner.end <= one.end)
}

impl Redaction {
    /// Takes the texts out of `document`, and removes its entities and the keys that are not to be written.
    pub fn begin(document: &mut Document, selection: &Selection) -> Self {
        let id = document.id();
        document.entities = None;
        document.columns = None;
        document.original = None;
        let (fields, keys) = fields::select(document, selection);
        let (masked, names, found, overlooked) = Default::default();
        Self {
            replacements: vec![Vec::new(); fields.len()],
            fields,
            id,
            masked,
            names,
            found,
            overlooked,
            keys,
        }
    }

    /// Each text that a model is to read, with the number of its field. An id is also read with spaces between its words.
    fn readings(&self) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
        self.fields.iter().enumerate().filter(|(_, field)| field.treatment != Treatment::Kept).flat_map(
            |(at, field)| {
                let spaced = (field.treatment == Treatment::Id)
                    .then(|| field.text.replace(['_', '/', '\\', '.', '+'], " "));
                let spaced = spaced.filter(|spaced| *spaced != field.text);
                [(at, field.text.as_str().into())].into_iter().chain(spaced.map(|spaced| (at, spaced.into())))
            },
        )
    }

    /// What a model is to read. The record's text comes first.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.readings().map(|(_, text)| text)
    }

    fn marked(&self, masks: &[Masks]) -> Vec<Marked> {
        let mut all = Vec::new();
        let mut readings = self.readings().zip(masks).peekable();
        while let Some(((field, text), masks)) = readings.next() {
            let is_id = self.fields[field].treatment == Treatment::Id;
            // Patterns need an id as it is, and a network needs its words apart.
            let is_for_rules = readings.peek().is_some_and(|((next, _), _)| *next == field);
            let index = CharIndex::new(&text);
            let entities = masks
                .sure
                .iter()
                .map(|entity| (entity, true))
                .chain(masks.doubted.iter().map(|entity| (entity, false)));
            for (entity, is_sure) in entities {
                let is_guess = is_id && !entity.inferred.is_by_rule;
                let is_wanted = !is_guess
                    || (!is_for_rules && index.slice(entity.start, entity.end).is_some_and(may_identify));
                if is_wanted && (is_sure || !lies_in(&masks.exempt, &(entity.start..entity.end))) {
                    all.push(Marked { field, entity: entity.clone(), is_sure: is_sure && !is_guess });
                }
            }
        }
        all
    }

    /// Chooses what stands for the `masks` of each of [`Self::texts`], and for the other forms of their names.
    pub fn hide(&mut self, masks: &[Masks], grouper: &Grouper, style: Style) {
        let marked = self.marked(masks);
        self.found = marked.iter().filter(|one| one.is_sure).cloned().collect();
        if marked.is_empty() {
            self.replacements.iter_mut().for_each(Vec::clear);
            self.masked.clear();
            return;
        }
        let (spans, mut groups) = group(&self.fields, marked, grouper);
        let letters = Vec::from_iter(self.fields.iter().map(|field| Letters::new(&field.text)));
        let names = Names::new(&spans, &mut groups, &letters);
        let country = LazyCell::new(|| Country::of(&self.fields[0].text));
        let is_sure: HashSet<usize> =
            spans.iter().filter(|span| span.is_sure).map(|span| span.group).collect();
        let mut all = vec![Vec::new(); self.fields.len()];
        for &Span { field, ref extent, group, is_sure, is_by_rule, .. } in &spans {
            let reason = if !is_sure {
                Reason::Doubted
            } else if is_by_rule {
                Reason::Rule
            } else {
                Reason::Found
            };
            all[field].push(Stretch { extent: extent.clone(), group, reason });
        }
        let exempt: HashMap<usize, _> =
            self.readings().zip(masks).map(|((field, _), masks)| (field, &masks.exempt)).collect();
        let mut overlooked = Vec::new();
        for (at, (field, letters)) in self.fields.iter().zip(&letters).enumerate() {
            let hits = names.find(letters, setting(field), &|| country.language()).into_iter();
            for hit in hits.filter(|hit| !exempt.get(&at).is_some_and(|exempt| lies_in(exempt, &hit.extent)))
            {
                let is_doubted = groups[hit.group].name.is_some() && !is_sure.contains(&hit.group);
                let reason = if is_doubted { Reason::DoubtedForm } else { Reason::OtherForm };
                match at == 0 && masks[0].is_reviewed {
                    true => overlooked.push((hit.extent, hit.group)),
                    false => all[at].push(Stretch { extent: hit.extent, group: hit.group, reason }),
                }
            }
        }
        let mut joined = HashMap::new();
        let laid =
            all.into_iter().zip(&self.fields).map(|(all, field)| lay(all, &field.text, &groups, &mut joined));
        let mut stretches = Vec::from_iter(laid);
        for stretch in stretches.iter_mut().flatten().filter(|stretch| !is_sure.contains(&stretch.group)) {
            stretch.group = joined.get(&stretch.group).copied().unwrap_or(stretch.group);
        }
        let hidden = Vec::from_iter(stretches[0].iter().map(|stretch| stretch.extent.clone()));
        overlooked.retain(|(extent, _)| !lies_in(&hidden, extent));
        let record = Record {
            fields: &self.fields,
            letters: &letters,
            stretches: &stretches,
            groups: &groups,
            names: &names,
        };
        let (replacements, names) = style.apply(&record, || *country);
        let entity = |extent: &Range<usize>, group: usize| Entity {
            path: vec![groups[group].root.clone()],
            group: Some((group + 1).to_string()),
            ..Entity::new(extent.start, extent.end, &groups[group].label)
        };
        self.masked = stretches[0].iter().map(|stretch| entity(&stretch.extent, stretch.group)).collect();
        self.overlooked = overlooked.iter().map(|(extent, group)| entity(extent, *group)).collect();
        (self.replacements, self.names) = (replacements, names);
    }

    /// Puts the texts back into `document`, as [`Self::hide`] has left them.
    pub fn finish(&self, document: &mut Document) {
        let texts = self.fields.iter().zip(&self.replacements).map(|(field, own)| replaced(&field.text, own));
        fields::put(document, &self.fields, texts.collect());
    }

    /// Returns the replacements in the record's text.
    pub fn replacements(&self) -> &[Replacement] {
        &self.replacements[0]
    }

    /// The replacements in each string under a `key`.
    pub fn replacements_under(&self, key: &str) -> impl Iterator<Item = &[Replacement]> {
        let all = self.fields.iter().zip(&self.replacements);
        all.filter(move |(field, _)| field.key() == Some(key)).map(|(_, own)| own.as_slice())
    }

    /// How often the `texts` of a copy show a found name, beyond the look-alikes that were left on purpose.
    pub fn names_shown<'t>(&self, texts: impl Iterator<Item = &'t str>) -> usize {
        let (spans, mut groups) = group(&self.fields, self.found.clone(), &Grouper::default());
        let names = Names::new(&spans, &mut groups, &[]);
        let country = LazyCell::new(|| Country::of(&self.fields[0].text));
        let bare = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
        let mut shown = HashMap::<String, usize>::new();
        for text in texts {
            let index = CharIndex::new(text);
            for hit in names.find(&Letters::new(text), Setting::Sentences, &|| country.language()) {
                let written = index.slice(hit.extent.start, hit.extent.end).unwrap_or_default();
                *shown.entry(bare(written)).or_default() += 1;
            }
        }
        let intended =
            self.fields.iter().zip(&self.replacements).map(|(field, own)| replaced(&field.text, own));
        let intended = bare(&String::from_iter(intended));
        shown
            .iter()
            .map(|(name, count)| count.saturating_sub(intended.matches(name).take(*count).count()))
            .sum()
    }

    /// Those in the text, each as its code points and its root label.
    pub(crate) fn hidden(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.masked.iter().map(|one| (one.start..one.end, one.path[0].as_str()))
    }

    /// What each of [`Self::replacements`] hides, without its text.
    pub fn masked(&self) -> &[Entity] {
        &self.masked
    }

    /// How many stretches were replaced in all.
    pub fn count(&self) -> usize {
        self.replacements.iter().map(Vec::len).sum()
    }

    /// Its line in the key, where it is the `document` with this number.
    pub fn key_line(&self, document: usize) -> KeyLine {
        let elsewhere = |(field, own): (&Field, &Vec<Replacement>)| {
            Some(Elsewhere {
                key: field.key().filter(|_| !own.is_empty())?.to_owned(),
                item: field.item,
                replacements: own.clone(),
            })
        };
        KeyLine {
            document,
            id: self.id.clone(),
            replacements: self.replacements().to_vec(),
            elsewhere: self.fields.iter().zip(&self.replacements).filter_map(elsewhere).collect(),
            names: self.names.clone(),
            checksum: Some(checksum(&replaced(&self.fields[0].text, self.replacements()))),
        }
    }

    /// Finds the gold `entities` of which a letter or digit can still be read, there or under another key.
    pub fn leaks<'e>(&self, entities: &[&'e Entity]) -> Vec<&'e Entity> {
        let indexes = Vec::from_iter(self.fields.iter().map(|field| CharIndex::new(&field.text)));
        let can_be_read = |field: usize, extent: Range<usize>| {
            let own = &self.replacements[field];
            let is_masked =
                |at| own.get(own.partition_point(|one| one.end <= at)).is_some_and(|one| one.start <= at);
            let text = indexes[field].slice(extent.start, extent.end).unwrap_or_default();
            text.chars().zip(extent).any(|(c, at)| c.is_alphanumeric() && !is_masked(at))
        };
        let marked =
            entities.iter().map(|&entity| Marked { field: 0, entity: entity.clone(), is_sure: true });
        let (spans, mut groups) = group(&self.fields, marked.collect(), &Grouper::default());
        let names = Names::new(&spans, &mut groups, &[]);
        let mut shown = HashSet::new();
        for (at, field) in self.fields.iter().enumerate().skip(1) {
            let hits = names
                .find(&Letters::new(&field.text), setting(field), &|| Country::of(&field.text).language());
            shown.extend(
                hits.into_iter().filter(|hit| can_be_read(at, hit.extent.clone())).map(|hit| hit.group),
            );
        }
        let shown = HashSet::<&Range<usize>>::from_iter(
            spans.iter().filter(|span| shown.contains(&span.group)).map(|span| &span.extent),
        );
        let leaks = |entity: &&Entity| {
            can_be_read(0, entity.start..entity.end) || shown.contains(&(entity.start..entity.end))
        };
        entities.iter().copied().filter(leaks).collect()
    }
}
