//! The thread that trains while people annotate, ranks the queue, and keeps the chart.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use held::jobs::labels_of;
use held::{Document, ErrorKind, Event, Result, Tagger, Trainer};
use held_core::document::entities;
use held_core::error::io_error;
use held_core::relabel::LabelMap;
use held_core::sameness::fingerprint;
use held_formats::project::{Answers, Filter, Kind, Point, Record, Round, State, StoredModel};
use serde::Serialize;

use super::slips::{self, Slips};
use super::suggester::Suggester;
use super::usefulness::{self, Candidate, Known};
use super::{Session, lock};

/// The first model waits for this many documents or this many tokens.
const FIRST_MODEL: (usize, u64) = (5, 1000);
/// Training needs this many different texts, since a model keeps no word that only one has.
const FEWEST_TEXTS: usize = 2;
/// Training starts at once when this share of the tokens is new or changed.
const GROWTH: f64 = 0.1;
/// After less change it first rests for this many times as long as it worked, which spares a laptop's battery.
const REST: u32 = 2;
/// The tokens that are ranked in one round. A larger project is covered in turns.
const RANKED_TOKENS: u64 = 2_000_000;
/// A round's model also answers this many of the test documents to come, so that its point can be scored on them.
const COMING_TESTS: usize = 500;
/// The tokens that are tagged at once.
const BATCH_TOKENS: u64 = 50_000;

const DONE: Option<State> = Some(State::Done);

/// What the page is told of the learner.
#[derive(Default, Serialize)]
pub(super) struct Learning {
    pub activity: Activity,
    /// Why the last round failed.
    pub problem: Option<String>,
    pub curve: Vec<Point>,
    #[serde(skip)]
    pub start: Option<Arc<Suggester>>,
    #[serde(skip)]
    pub trained: Option<Arc<Suggester>>,
    #[serde(skip)]
    pub slips: Slips,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "lowercase")]
pub(super) enum Activity {
    #[default]
    Loading,
    Resting,
    Training {
        epoch: usize,
    },
    Ranking,
    Checking,
}

/// What the routes tell the learner.
#[derive(Default)]
pub(super) struct Signals {
    news: Mutex<News>,
    arrived: Condvar,
    stop: AtomicBool,
}

#[derive(Default)]
pub(super) struct News {
    pub chart_is_stale: bool,
    pub ranking_is_stale: bool,
    pub train_now: bool,
    pub seek_slips: bool,
}

impl Signals {
    pub fn tell(&self, change: impl FnOnce(&mut News)) {
        change(&mut lock(&self.news));
        self.arrived.notify_one();
    }

    /// The time limit also catches the end of a rest, and what other programs change.
    fn wait(&self) -> News {
        let waited = self.arrived.wait_timeout(lock(&self.news), Duration::from_millis(500));
        std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}

/// Dropping it stops the thread and closes the project. It waits only for a write that has begun.
pub(crate) struct Learner(Arc<Session>);

impl Drop for Learner {
    fn drop(&mut self) {
        self.0.signals.stop.store(true, Relaxed);
        self.0.project.close();
    }
}

impl Learner {
    pub(super) fn start(session: Arc<Session>, threads: usize) -> Result<Self> {
        let mut worker =
            Worker { session: session.clone(), threads, clock: 0, rested: Instant::now(), next_lot: 0 };
        let thread = std::thread::Builder::new().spawn(move || worker.run());
        thread.map(|_| Self(session)).map_err(|cause| io_error("start", "a thread", &cause))
    }
}

struct Worker {
    session: Arc<Session>,
    threads: usize,
    /// The project's, when the last training began.
    clock: u64,
    /// When the rest after it is over.
    rested: Instant,
    /// Where in the random order the next ranking begins.
    next_lot: i64,
}

impl Worker {
    fn run(&mut self) {
        let mut outcome = self.load();
        while !self.session.signals.stop.load(Relaxed) {
            let mut learning = lock(&self.session.learning);
            learning.activity = Activity::Resting;
            if let Some(problem) = outcome.err().filter(|problem| problem.kind() != ErrorKind::Interrupted) {
                learning.problem = Some(problem.to_string());
            }
            drop(learning);
            outcome = self.attend(&self.session.signals.wait());
        }
    }

    fn load(&mut self) -> Result<()> {
        let load = |kind| self.session.project.model(kind)?.map(Suggester::load).transpose();
        let start = load(Kind::Start)?.map(Arc::new);
        lock(&self.session.learning).start = start;
        let trained = load(Kind::Trained)?.map(Arc::new);
        self.clock = trained.as_ref().map_or(0, |trained| trained.clock);
        lock(&self.session.learning).trained = trained;
        self.draw().and_then(|()| self.rank())
    }

    fn attend(&mut self, news: &News) -> Result<()> {
        if news.seek_slips {
            self.show(Activity::Checking);
            let found = slips::find(&self.session.project, self.threads);
            lock(&self.session.learning).slips = found
                .map_or_else(|problem| Slips::Failed(problem.to_string()), |all| Slips::Found(all.into()));
        }
        if news.chart_is_stale {
            self.draw()?;
        }
        let clock = self.session.project.clock()?;
        if news.train_now || (clock != self.clock && self.is_due(clock)?) {
            self.train(clock, news.train_now)
        } else if news.ranking_is_stale {
            self.rank()
        } else {
            Ok(())
        }
    }

    fn is_due(&self, clock: u64) -> Result<bool> {
        let counts = self.session.project.counts()?;
        let is_enough =
            counts.done - counts.tested >= FIRST_MODEL.0 || counts.training_tokens >= FIRST_MODEL.1;
        let has_grown = clock.saturating_sub(self.clock) as f64 >= GROWTH * counts.training_tokens as f64;
        let has_lost_model = self.clock < self.session.project.oldest_model()?;
        Ok((is_enough || self.clock > 0) && (has_grown || has_lost_model || Instant::now() >= self.rested))
    }

    fn show(&self, activity: Activity) {
        lock(&self.session.learning).activity = activity;
    }

    /// From the start each time, as `held train PROJECT` does, so that no early mistake outlives its correction.
    fn train(&mut self, clock: u64, is_asked: bool) -> Result<()> {
        let (began, session) = (Instant::now(), self.session.clone());
        let project = &session.project;
        let (labels, done) = (project.labels()?, project.counts()?.done);
        self.clock = clock;
        let records = project.records(Filter { state: DONE, held_out: Some(false) }, 0);
        let documents: Vec<Document> =
            records.map(|record| record?.into_document(&labels)).collect::<Result<_>>()?;
        if let Some(obstacle) = obstacle(&documents) {
            lock(&session.learning).problem = is_asked.then(|| obstacle.to_owned());
            return Ok(());
        }
        self.show(Activity::Training { epoch: 1 });
        let start = lock(&session.learning).start.clone();
        let mut trainer = Trainer::new()
            .labels(labels.tree.clone())
            .seed(project.seed)
            .threads(self.threads)
            .stop_when(&session.signals.stop)
            .on_event(|event| {
                if let Event::Step { epoch, .. } = event {
                    self.show(Activity::Training { epoch });
                }
            });
        if let Some(start) = &start {
            let known = labels_of(&start.model);
            let name_now = |old: &str| {
                start.names.get(old).and_then(|id| labels.all.get(id)).map_or("", |label| &label.name)
            };
            trainer = trainer
                .init(&start.model)
                .map(LabelMap::new(known.iter().map(|old| (old.as_str(), name_now(old))))?);
        }
        let model = trainer.train(&documents)?;
        let stored = StoredModel { bytes: model.to_bytes(), names: labels.ids(), clock };
        if !project.store_model(Kind::Trained, &stored)? {
            return Ok(());
        }
        let suggester = Arc::new(Suggester { model, names: stored.names, clock });
        let mut learning = lock(&session.learning);
        (learning.trained, learning.problem, learning.activity) =
            (Some(suggester.clone()), None, Activity::Ranking);
        drop(learning);
        self.answer_tests(
            &suggester,
            Round { clock: Some(clock), documents: done, answers: Answers::new() },
        )?;
        self.draw().and_then(|()| self.rank())?;
        self.rested = Instant::now() + REST * began.elapsed();
        Ok(())
    }

    /// Stores `round` with the answers that it lacks, if it lacks any.
    fn answer_tests(&self, suggester: &Suggester, mut round: Round) -> Result<()> {
        let project = &self.session.project;
        let tested = project.records(Filter { state: DONE, held_out: Some(true) }, 0);
        let mut tests = tested
            .chain(project.waiting(true, 0).take(COMING_TESTS))
            .filter(|record| !record.as_ref().is_ok_and(|record| round.answers.contains_key(&record.id)))
            .peekable();
        if tests.peek().is_none() && !round.answers.is_empty() {
            return Ok(());
        }
        let mut answers = Answers::new();
        self.tag_each(suggester.model.tagger(self.threads)?, tests, |id, _, document| {
            answers.insert(id, suggester.spans(document));
        })?;
        round.answers.append(&mut answers);
        project.put_round(&round)
    }

    /// The model in use first answers the test documents that have come since it was trained.
    fn draw(&self) -> Result<()> {
        let project = &self.session.project;
        if let Some(suggester) = self.session.suggester()? {
            let clock = Some(suggester.clock);
            let answers = Answers::new();
            let round = match project.last_round()? {
                Some(last) if last.clock == clock => Some(last),
                // A starting model that stands in for a trained one must not replace the later points.
                last if suggester.clock == 0 => {
                    last.is_none().then_some(Round { clock, documents: 0, answers })
                }
                _ => Some(Round { clock, documents: project.counts()?.done, answers }),
            };
            round.map_or(Ok(()), |round| self.answer_tests(&suggester, round))?;
        }
        project.curve().map(|curve| lock(&self.session.learning).curve = curve)
    }

    fn rank(&mut self) -> Result<()> {
        let Some(suggester) = self.session.suggester()? else { return Ok(()) };
        self.show(Activity::Ranking);
        let (project, from) = (&self.session.project, self.next_lot);
        let mut label_counts = HashMap::new();
        for record in project.records(Filter { state: DONE, held_out: Some(false) }, 0) {
            record?.work.spans.iter().for_each(|span| *label_counts.entry(span.label).or_default() += 1);
        }
        let before = project
            .waiting(false, 0)
            .take_while(|record| !record.as_ref().is_ok_and(|one| one.shuffle_key >= from));
        let (mut tokens, mut next_lot) = (0, from);
        let pool = project.waiting(false, from).chain(before).take_while(|record| {
            let has_room = tokens < RANKED_TOKENS;
            record
                .iter()
                .for_each(|record| (tokens, next_lot) = (tokens + record.tokens, record.shuffle_key));
            has_room
        });
        let (known, mut candidates) = (Known::new(label_counts), Vec::new());
        let tagger = suggester.model.tagger(self.threads)?.exploring(usefulness::LEAST_PROBABILITY);
        self.tag_each(tagger, pool, |id, tokens, document| {
            let guesses =
                entities(document).iter().filter_map(|entity| Some((entity, suggester.span(entity)?.label)));
            candidates.push(Candidate::new(id, tokens, guesses, &known));
        })?;
        self.next_lot = next_lot;
        let ranking = usefulness::rank(&candidates);
        lock(&self.session.queue).ranking = ranking.into();
        Ok(())
    }

    /// Gives `take` the number, the tokens and the tagged document of each record.
    fn tag_each(
        &self,
        mut tagger: Tagger,
        records: impl Iterator<Item = Result<Record>>,
        mut take: impl FnMut(i64, u64, &Document),
    ) -> Result<()> {
        let mut records = records.peekable();
        while records.peek().is_some() {
            let (mut facts, mut documents, mut total) = (Vec::new(), Vec::new(), 0);
            while total < BATCH_TOKENS
                && let Some(record) = records.next().transpose()?
            {
                total += record.tokens;
                facts.push((record.id, record.tokens));
                documents.push(record.document);
            }
            tagger.tag(&mut documents)?;
            facts.into_iter().zip(&documents).for_each(|((id, tokens), document)| take(id, tokens, document));
        }
        Ok(())
    }
}

/// Why these documents cannot be trained on yet.
fn obstacle(documents: &[Document]) -> Option<&'static str> {
    let mut texts = HashSet::new();
    if documents.iter().all(|document| entities(document).is_empty()) {
        Some("there is nothing to learn yet; finish a document that has an entity")
    } else if !documents.iter().any(|one| texts.insert(fingerprint(&one.text)) && texts.len() >= FEWEST_TEXTS)
    {
        Some("a model needs two different documents outside the test set; finish another")
    } else {
        None
    }
}
