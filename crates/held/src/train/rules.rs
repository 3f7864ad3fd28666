//! `--with rules:FILE` in training.

use std::sync::Arc;

use held_core::error::counted;
use held_rules::Rules;

use super::options::Options;
use crate::event::Event;

impl Options<'_> {
    /// Takes the rules out of the finders. Without any, those of `--init` serve.
    pub(super) fn separate_rules(&mut self) {
        let given = Vec::from_iter(self.finders.extract_if(.., |model| !model.trained.has_network()));
        let mut rules = Rules::default();
        given.iter().for_each(|model| rules.include(&model.trained.rules));
        self.rules = self
            .init
            .filter(|_| given.is_empty())
            .map_or_else(|| Arc::new(rules), |init| init.trained.rules.clone());
    }
}

/// A list may be the most confidential thing in a model file.
pub(super) fn announce_lists(rules: &Rules, report: &mut dyn FnMut(Event)) {
    let never = Some(("`never`", rules.never_count())).filter(|&(_, entries)| entries > 0);
    let lists = Vec::from_iter(
        rules.lists().chain(never).map(|(label, entries)| format!("{label} ({})", counted(entries, "name"))),
    );
    if !lists.is_empty() {
        report(Event::Warning(format!(
            "the model stores these word lists: {}. Whoever has it can test whether a name is on one, so keep it as confidential as they are",
            lists.join(", ")
        )));
    }
}
