//! Runs a model's networks over texts: windows, batches by length, all workers.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use held_core::tokenise::{Token, align};
use held_nn::{Params, TILE, Workers};

use super::cache::WordCache;
use super::stitch::stitch;
use crate::network::{Chance, Found, Input, Mask, Network};
use crate::reading::Reading;
use crate::windows;

/// One worker's word caches, and those of all workers together.
const CACHE_BYTES: (usize, usize) = (16 << 20, 96 << 20);
/// A batch takes windows until it has this many tokens. Its rows then still fit the second-level cache.
const BATCH_TOKENS: usize = 768;
/// A transformer is so much slower that small batches cost nothing, and they share out better among the workers.
const TRANSFORMER_BATCH_TOKENS: usize = 200;

/// A text's tokens, and the spans found in them, in the order of the text.
#[derive(Clone, Default)]
pub(crate) struct Tagged {
    pub tokens: Vec<Token>,
    pub found: Vec<Found>,
    /// What a transformer made of each token, if the engine keeps that.
    pub context: Vec<Vec<f32>>,
    /// The same for these.
    pub chances: Vec<Chance>,
}

struct Window {
    text: usize,
    tokens: Range<usize>,
    found: Vec<Found>,
    context: Vec<Vec<f32>>,
    chances: Vec<Chance>,
}

/// One worker's caches: for the main network, and for the coarse one.
pub(crate) type Caches = [WordCache; 2];

/// The networks of a model, with weights that are packed for tagging.
#[derive(Clone, Copy)]
pub(crate) struct Engine<'a> {
    pub main: (&'a Network, &'a Params),
    /// If there is one, it finds the spans, and the main network only gives them roles.
    pub coarse: Option<(&'a Network, &'a Params)>,
    pub keeps_context: bool,
    pub keeps_chances: bool,
    /// In place of the recipe's.
    pub threshold: Option<f32>,
    /// See [`Input`].
    pub outside_penalty: f32,
}

impl Tagged {
    /// What was found among the tokens of a `reading`, without its breaks.
    fn without_breaks(self, reading: Reading) -> Self {
        if !(0..reading.tokens.len()).any(|at| reading.is_break(at)) {
            return Self { tokens: reading.tokens, ..self };
        }
        let Self { mut found, context, mut chances, .. } = self;
        let tokens = reading.written_tokens();
        found.iter_mut().for_each(|found| realign(found, &reading.tokens, &tokens));
        found.retain(|found| !found.span.tokens.is_empty());
        found.sort_by_key(|found| (found.span.tokens.start, Reverse(found.span.tokens.end)));
        chances.retain(|chance| !reading.is_break(chance.token));
        for chance in &mut chances {
            let start = reading.tokens[chance.token].start;
            chance.token = tokens.partition_point(|token| token.start < start);
        }
        let context = context.into_iter().enumerate().filter(|&(at, _)| !reading.is_break(at));
        Self { tokens, found, context: context.map(|(_, state)| state).collect(), chances }
    }
}

/// Counts a span in other tokens of the same text.
fn realign(found: &mut Found, from: &[Token], to: &[Token]) {
    let Range { start, end } = found.span.tokens;
    found.span.tokens = align(to, from[start].start as usize, from[end - 1].end as usize).0;
}

fn windows_of(network: &Network, reading: &Reading) -> Vec<Range<usize>> {
    // The overlap holds the longest entity of the training data, wherever it lies.
    let overlap = (network.window / 8).max(network.extent.longest + 2);
    windows::overlapping(reading.text, &reading.tokens, network.window.max(3 * overlap), overlap)
}

/// The parts of `text` that a network's transformer reads, each on its own.
pub(crate) fn passages<'a>(network: &Network, text: &'a str) -> Vec<Cow<'a, str>> {
    let Some(transformer) = &network.transformer else { return Vec::new() };
    let reading = network.read(text);
    windows_of(network, &reading)
        .into_iter()
        .map(|window| reading.passage(window, &transformer.encoder))
        .collect()
}

impl<'a> Engine<'a> {
    pub fn new(network: &'a Network, params: &'a Params) -> Self {
        Self {
            main: (network, params),
            coarse: None,
            keeps_context: false,
            keeps_chances: false,
            threshold: None,
            outside_penalty: 0.0,
        }
    }

    /// They serve only these weights.
    pub fn new_caches(&self, workers: &Workers) -> Vec<Caches> {
        let budget =
            CACHE_BYTES.0.min(CACHE_BYTES.1 / workers.count()) / (1 + usize::from(self.coarse.is_some()));
        (0..workers.count()).map(|_| [(); 2].map(|()| WordCache::new(budget))).collect()
    }

    fn read<'t>(&self, workers: &Workers, texts: &[&'t str]) -> Vec<Reading<'t>> {
        let mut readings: Vec<Reading> = texts.iter().map(|_| Reading::default()).collect();
        workers.for_each(readings.chunks_mut(16).zip(texts.chunks(16)), |(readings, texts)| {
            readings.iter_mut().zip(texts).for_each(|(reading, text)| *reading = self.main.0.read(text));
        });
        readings
    }

    /// The tokens alone.
    pub fn tokenise(&self, workers: &Workers, texts: &[&str]) -> Vec<Tagged> {
        self.read(workers, texts)
            .into_iter()
            .map(|reading| Tagged::default().without_breaks(reading))
            .collect()
    }

    /// Finds spans with their roles.
    pub fn find(&self, workers: &Workers, caches: &mut [Caches], texts: &[&str]) -> Vec<Tagged> {
        let readings = self.read(workers, texts);
        let mut windows = self.windows(&readings);
        let pass = Pass { workers, readings: &readings, engine: *self };
        match self.coarse {
            None => pass.run(self.main, (caches, 0), windows.iter_mut().collect(), None),
            Some(coarse) => {
                pass.run(coarse, (caches, 1), windows.iter_mut().collect(), None);
                pass.run(self.main, (caches, 0), self.with_a_choice(&mut windows), Some(self.main.0.mask));
            }
        }
        let mut tagged = vec![Tagged::default(); texts.len()];
        let mut previous_end = 0;
        for Window { text, tokens, found, context, chances } in windows {
            let seam = if tokens.start == 0 { 0 } else { tokens.start.midpoint(previous_end) };
            let kept = &mut tagged[text].chances;
            kept.truncate(kept.partition_point(|chance| chance.token < seam));
            kept.extend(chances.into_iter().filter(|chance| chance.token >= seam));
            let known = tagged[text].context.len().saturating_sub(tokens.start);
            tagged[text].context.extend(context.into_iter().skip(known));
            match tokens.start {
                0 => tagged[text].found = found,
                start => stitch(&mut tagged[text].found, found, start..previous_end),
            }
            previous_end = tokens.end;
        }
        readings.into_iter().zip(tagged).map(|(reading, own)| own.without_breaks(reading)).collect()
    }

    /// Gives roles to the spans in `tagged`, each in the window where it has the most context.
    pub fn give_roles(
        &self,
        workers: &Workers,
        caches: &mut [Caches],
        texts: &[&str],
        tagged: &mut [Tagged],
    ) {
        let readings = self.read(workers, texts);
        let mut windows = self.windows(&readings);
        for own in windows.chunk_by_mut(|a, b| a.text == b.text) {
            let seams: Vec<usize> =
                own.windows(2).map(|pair| pair[1].tokens.start.midpoint(pair[0].tokens.end)).collect();
            let text = own[0].text;
            for mut found in std::mem::take(&mut tagged[text].found) {
                realign(&mut found, &tagged[text].tokens, &readings[text].tokens);
                let Range { start, end } = found.span.tokens;
                let window = &mut own[seams.partition_point(|&seam| seam <= start.midpoint(end))];
                found.span.tokens = start.max(window.tokens.start)..end.min(window.tokens.end);
                window.found.push(found);
            }
        }
        Pass { workers, readings: &readings, engine: *self }.run(
            self.main,
            (caches, 0),
            self.with_a_choice(&mut windows),
            Some(Mask::Span),
        );
        for Window { text, mut found, .. } in windows {
            found.iter_mut().for_each(|found| realign(found, &readings[text].tokens, &tagged[text].tokens));
            tagged[text].found.extend(found);
        }
    }

    fn windows(&self, readings: &[Reading]) -> Vec<Window> {
        let mut windows = Vec::with_capacity(readings.len());
        for (text, reading) in readings.iter().enumerate() {
            let ranges = windows_of(self.main.0, reading);
            windows.extend(ranges.into_iter().map(|tokens| Window {
                text,
                tokens,
                found: Vec::new(),
                context: Vec::new(),
                chances: Vec::new(),
            }));
        }
        windows
    }

    fn with_a_choice<'w>(&self, windows: &'w mut [Window]) -> Vec<&'w mut Window> {
        let has_choice = |found: &Found| self.main.0.labels.under(found.span.root).len() > 1;
        windows.iter_mut().filter(|window| window.found.iter().any(has_choice)).collect()
    }
}

/// One network's run over some windows.
struct Pass<'a> {
    workers: &'a Workers,
    readings: &'a [Reading<'a>],
    engine: Engine<'a>,
}

impl Pass<'_> {
    /// Finds each window's spans or, with a `mask`, gives roles to those that it has.
    fn run(
        &self,
        (network, params): (&Network, &Params),
        (caches, which): (&mut [Caches], usize),
        mut windows: Vec<&mut Window>,
        mask: Option<Mask>,
    ) {
        windows.sort_by_key(|window| Reverse(window.tokens.len()));
        let (mut rest, mut batches) = (&mut windows[..], Vec::new());
        while let Some(longest) = rest.first().map(|window| window.tokens.len()) {
            let count = match network.transformer {
                Some(_) => TRANSFORMER_BATCH_TOKENS.div_ceil(longest),
                None => BATCH_TOKENS.div_ceil(longest).next_multiple_of(TILE),
            };
            batches.extend(rest.split_off_mut(..count.min(rest.len())));
        }
        self.workers.for_each_with(caches, batches.into_iter(), |caches, batch| {
            // In a batch the windows' tokens are numbered through.
            let (mut sequences, mut given) = (Vec::<Range<usize>>::new(), Vec::new());
            for (sequence, window) in batch.iter_mut().enumerate() {
                let start = sequences.last().map_or(0, |last| last.end);
                sequences.push(start..start + window.tokens.len());
                given.extend(
                    window.found.drain(..).map(|found| moved(found, sequence, window.tokens.start, start)),
                );
            }
            let mut keys = Vec::with_capacity(sequences.last().map_or(0, |last| last.end));
            for window in &*batch {
                let reading = &self.readings[window.text];
                keys.extend(window.tokens.clone().map(|at| reading.key(at)));
            }
            let seen = |token: usize| {
                let sequence = sequences.partition_point(|rows| rows.end <= token);
                let window = &batch[sequence];
                self.readings[window.text].seen(token - sequences[sequence].start + window.tokens.start)
            };
            let (projected, identities) = caches[which].rows(network, params, &keys, seen);
            let context = network.transformer.as_ref().map(|transformer| {
                let passage = |window: &&mut Window| {
                    self.readings[window.text].passage(window.tokens.clone(), &transformer.encoder)
                };
                let passages = Vec::from_iter(batch.iter().map(passage));
                transformer.forward(params, &Vec::from_iter(passages.iter().map(|passage| &**passage)))
            });
            if let Some(context) = context.as_ref().filter(|_| self.engine.keeps_context) {
                for (window, rows) in batch.iter_mut().zip(&sequences) {
                    window.context = rows.clone().map(|row| context.row(row).to_vec()).collect();
                }
            }
            let threshold = self.engine.threshold;
            let input = Input {
                projected: &projected,
                identities: &identities,
                sequences: &sequences,
                context,
                threshold,
                outside_penalty: self.engine.outside_penalty,
                wants_chances: self.engine.keeps_chances,
            };
            let (found, chances) = network.predict(params, &input, mask.map(|mask| (given, mask)));
            for chance in chances {
                let sequence = sequences.partition_point(|rows| rows.end <= chance.token);
                let token = chance.token - sequences[sequence].start + batch[sequence].tokens.start;
                batch[sequence].chances.push(Chance { token, ..chance });
            }
            for found in found {
                let (window, start) = (&mut batch[found.span.sequence], sequences[found.span.sequence].start);
                window.found.push(moved(found, 0, start, window.tokens.start));
            }
        });
    }
}

/// The same span, where token `from` is called `to`.
fn moved(mut found: Found, sequence: usize, from: usize, to: usize) -> Found {
    found.span.tokens = found.span.tokens.start - from + to..found.span.tokens.end - from + to;
    found.span.sequence = sequence;
    found
}
