//! Warnings about the data: each kind is counted, and its cases are located.

use std::fmt::{Display, Write};

use indexmap::IndexMap;

use crate::Place;

/// Cases of one kind that are described in full.
const DESCRIBED: usize = 10;
/// Further cases that get only their place.
const LOCATED: usize = 200;

/// Things that were repaired, left out or cannot be learned, grouped by kind.
#[derive(Debug, Default)]
pub struct Notes {
    kinds: IndexMap<&'static str, Cases>,
}

#[derive(Debug, Default)]
struct Cases {
    count: usize,
    described: Vec<String>,
    located: Vec<Place>,
}

impl Notes {
    /// Records one case. `kind` is a plural phrase such as "duplicate entities, merged".
    pub fn add(&mut self, kind: &'static str, place: Place, detail: impl Display) {
        let cases = self.kinds.entry(kind).or_default();
        cases.count += 1;
        if cases.described.len() < DESCRIBED {
            cases.described.push(format!("{place}: {detail}"));
        } else if cases.located.len() < LOCATED {
            cases.located.push(place);
        }
    }

    /// One message per kind.
    pub fn messages(&self) -> impl Iterator<Item = String> {
        self.kinds.iter().map(|(kind, cases)| {
            let mut message = format!("{kind}: {}", cases.count);
            for case in &cases.described {
                let _ = write!(message, "\n  {case}");
            }
            for same_file in cases.located.chunk_by(|a, b| a.file == b.file) {
                let _ = write!(message, "\n  also {}", same_file[0]);
                for place in &same_file[1..] {
                    let _ = write!(message, ", {}", place.line);
                }
            }
            let unlisted = cases.count - cases.described.len() - cases.located.len();
            if unlisted > 0 {
                let _ = write!(message, "\n  and {unlisted} more");
            }
            message
        })
    }
}
