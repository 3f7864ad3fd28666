//! Puts a job's events into words: a line for each epoch and, on a terminal, a bar with the time left.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use held::Event;
use held::jobs::Listener;
use indicatif::{DecimalBytes, HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{percent, shown};

/// One epoch has this many of the bar's units.
const TICKS: f64 = 1000.0;

/// A line for the user, which cannot command a terminal.
pub enum Message {
    /// It tells of progress.
    Status(String),
    /// Something was guessed, repaired or left out.
    Warning(String),
}

/// A listener that hands its lines to `say`.
pub fn narrator(draws_bar: bool, say: impl Fn(Message) + Send + 'static) -> Listener {
    let progress =
        Progress { say: Box::new(say), draws_bar, bar: None, last_line: Instant::now(), download: None };
    let progress = Mutex::new(progress);
    Arc::new(move |event| progress.lock().unwrap_or_else(PoisonError::into_inner).show(event))
}

struct Progress {
    say: Box<dyn Fn(Message) + Send>,
    draws_bar: bool,
    bar: Option<Bar>,
    last_line: Instant,
    /// What was last said of a download.
    download: Option<String>,
}

/// It shows one piece of work, and goes when it is dropped.
struct Bar {
    drawn: ProgressBar,
    started: Instant,
    /// How much was done by then, as a resumed run does not start at 0.
    from: f64,
}

impl Progress {
    fn show(&mut self, event: Event) {
        match event {
            // A notice comes before each network's first epoch.
            Event::Notice(message) => {
                self.bar = None;
                self.last_line = Instant::now();
                self.say(Message::Status(shown(message)));
            }
            Event::Warning(message) => self.say(Message::Warning(shown(message))),
            Event::Step { epoch, done, last_epoch, .. } => {
                let words = |left| format!("epoch {epoch}, {left} left unless dev F1 improves");
                self.advance((epoch - 1) as f64 + done, last_epoch as f64, words);
            }
            Event::Vectors { done, .. } => {
                self.advance(done, 1.0, |left| format!("learning vectors, {left} left"))
            }
            Event::Download { file, bytes, total, .. } => self.download(&file, bytes, total),
            Event::Encoding { done: 1.0, .. } => {
                let seconds = self.last_line.elapsed().as_secs_f64();
                self.show(Event::Notice(format!("That took {seconds:.0} s.")));
            }
            Event::Encoding { done, .. } => self.advance(done, 1.0, |left| format!("encoding, {left} left")),
            Event::Teaching { tokens, .. } if self.draws_bar => {
                self.bar(0.0)
                    .drawn
                    .set_message(format!("the teacher has labelled {} tokens", HumanCount(tokens)));
            }
            Event::Epoch { epoch, loss, dev_f1, dev_row_f1, best, .. } => {
                let seconds = std::mem::replace(&mut self.last_line, Instant::now()).elapsed().as_secs_f64();
                let f1 = percent(dev_f1);
                let rows = dev_row_f1.map_or(String::new(), |f1| format!("  rows {:>6}", percent(f1)));
                let mark = if best { "  best" } else { "" };
                self.say(Message::Status(format!(
                    "epoch {epoch:>3}  loss {loss:.4}  dev F1 {f1:>6}{rows}  {seconds:5.2} s{mark}"
                )));
            }
            _ => {}
        }
    }

    fn say(&self, message: Message) {
        match &self.bar {
            Some(bar) => bar.drawn.suspend(|| (self.say)(message)),
            None => (self.say)(message),
        }
    }

    /// With no `total`, the hub has asked for a pause.
    fn download(&mut self, file: &str, bytes: u64, total: u64) {
        let line = match total {
            0 => "Waiting for the hub.".to_owned(),
            _ => format!("Downloading {file} ({}).", DecimalBytes(total)),
        };
        if self.download.replace(line.clone()).as_ref() != Some(&line) {
            self.show(Event::Notice(line));
        }
        if bytes < total {
            self.advance(bytes as f64 / total as f64, 1.0, |left| {
                format!("{}, {left} left", DecimalBytes(bytes))
            });
        } else {
            self.bar = None;
        }
    }

    fn bar(&mut self, from: f64) -> &Bar {
        self.bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{bar:24.cyan/blue} {wide_msg}").expect("a valid template");
            let drawn = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
            Bar { drawn, started: Instant::now(), from }
        })
    }

    /// Moves the bar, and shows the time left once that can be told.
    fn advance(&mut self, position: f64, end: f64, words: impl FnOnce(HumanDuration) -> String) {
        if !self.draws_bar {
            return;
        }
        let Bar { drawn, started, from } = self.bar(position);
        drawn.set_length((end * TICKS) as u64);
        drawn.set_position((position * TICKS) as u64);
        let left = started.elapsed().as_secs_f64() * (end - position) / (position - from);
        if let Ok(left) = Duration::try_from_secs_f64(left) {
            drawn.set_message(words(HumanDuration(left)));
        }
    }
}
