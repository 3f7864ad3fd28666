//! Which document comes next.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use held::Result;
use held_formats::project::{Person, Project};

/// A tab that is silent for this long is closed. Browsers let a hidden one speak only once a minute.
const LEASE: Duration = Duration::from_secs(90);

/// A person's id, and the name that one of their tabs has drawn.
type Tab = (i64, String);

#[derive(Default)]
pub(super) struct Queue {
    /// Unseen documents outside the test set, the most useful first. Those that it lacks come in random order.
    pub ranking: VecDeque<i64>,
    /// The document that each tab shows.
    leases: HashMap<Tab, (i64, Instant)>,
}

impl Queue {
    /// Keeps `document` from other tabs for a while.
    pub fn lease(&mut self, tab: Tab, document: i64) {
        self.leases.retain(|_, (_, since)| since.elapsed() < LEASE);
        self.leases.insert(tab, (document, Instant::now()));
    }

    pub fn release(&mut self, tab: &Tab) {
        self.leases.remove(tab);
    }

    pub fn next(&mut self, project: &Project, person: &Person, tab: String) -> Result<Option<i64>> {
        let tab = (person.id, tab);
        self.release(&tab);
        self.leases.retain(|_, (_, since)| since.elapsed() < LEASE);
        let next = if project.is_team()? {
            self.share_out(project, person)?
        } else {
            let choices = self.choices(project, person, true)?;
            choices.iter().find(|&&id| !self.is_shown(id)).or(choices.first()).copied()
        };
        next.into_iter().for_each(|id| self.lease(tab.clone(), id));
        Ok(next)
    }

    fn is_shown(&self, document: i64) -> bool {
        self.leases.values().any(|&(id, _)| id == document)
    }

    /// What is begun comes first. Documents for two are drawn at random, since the most useful are the hardest to agree on.
    fn share_out(&mut self, project: &Project, person: &Person) -> Result<Option<i64>> {
        let own = self.leases.iter().filter(|((holder, _), _)| *holder == person.id).map(|(_, &(id, _))| id);
        if let Some(id) = project.resume(person, &Vec::from_iter(own))? {
            return Ok(Some(id));
        }
        let is_double = project.is_overlap_due()?;
        for id in self.choices(project, person, !is_double)? {
            if !self.is_shown(id) && project.give(id, person, is_double)? {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Test documents come first whenever those have less than their share of what is done.
    fn choices(&mut self, project: &Project, person: &Person, is_ranked: bool) -> Result<Vec<i64>> {
        let (counts, enough) = (project.counts()?, self.leases.len() + 1);
        let mut training = self.most_useful(project, if is_ranked { enough } else { 0 })?;
        training.extend(project.first_waiting(false, enough, person.is_owner)?);
        let testing = project.first_waiting(true, enough, person.is_owner)?;
        let is_test_due = (project.test_share * (counts.done + 1) as f64).round() > counts.tested as f64;
        Ok(if is_test_due { [testing, training] } else { [training, testing] }.concat())
    }

    /// The head of the ranking, from which it drops what no longer waits.
    fn most_useful(&mut self, project: &Project, count: usize) -> Result<Vec<i64>> {
        let mut head = Vec::new();
        while head.len() < count
            && let Some(&id) = self.ranking.get(head.len())
        {
            match project.is_waiting(id)? {
                true => head.push(id),
                false => _ = self.ranking.remove(head.len()),
            }
        }
        Ok(head)
    }
}
