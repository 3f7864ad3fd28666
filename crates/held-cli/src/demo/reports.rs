//! Writes fictional police reports from the grammar in `reports.toml`, which explains its notation.

use std::collections::HashMap;

use fastrand::Rng;
use held::{Document, Entity};

type Rules = HashMap<String, Vec<String>>;

/// An endless series of annotated reports, the same on every run.
pub(super) fn reports() -> impl Iterator<Item = Document> {
    let rules: Rules = toml::from_str(include_str!("reports.toml")).expect("the grammar is valid TOML");
    let mut rng = Rng::with_seed(1);
    std::iter::repeat_with(move || {
        let mut report =
            Report { rules: &rules, female: rng.bool(), rng: rng.fork(), chosen: HashMap::new() };
        annotate(&report.expand("{report}"))
    })
}

struct Report<'a> {
    rules: &'a Rules,
    rng: Rng,
    /// The victim's gender.
    female: bool,
    chosen: HashMap<String, String>,
}

impl Report<'_> {
    /// Replaces all braces, innermost first. The entities' brackets stay.
    fn expand(&mut self, template: &str) -> String {
        let Some((before, after)) = template.split_once('}') else { return template.to_owned() };
        let (before, inside) = before.rsplit_once('{').expect("the grammar's braces are balanced");
        let value = match (inside.split_once('/'), inside.strip_prefix('=')) {
            (Some((male, female)), _) => if self.female { female } else { male }.to_owned(),
            (None, Some(rule)) => {
                let value = self.chosen.remove(rule).unwrap_or_else(|| self.choose(rule));
                self.chosen.entry(rule.to_owned()).or_insert(value).clone()
            }
            (None, None) => self.choose(inside),
        };
        self.expand(&format!("{before}{value}{after}"))
    }

    fn choose(&mut self, rule: &str) -> String {
        let alternatives = &self.rules[rule];
        let index = self.rng.u32(..alternatives.len() as u32) as usize;
        self.expand(&alternatives[index])
    }
}

/// Turns `[LABEL text]` into entities.
fn annotate(marked: &str) -> Document {
    let (mut text, mut entities, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let mut characters = marked.chars();
    while let Some(character) = characters.next() {
        match character {
            '[' => {
                let label: String = characters.by_ref().take_while(|&c| c != ' ').collect();
                open.push(entities.len());
                entities.push(Entity::new(text.len(), text.len(), label));
            }
            ']' => {
                let entity = &mut entities[open.pop().expect("the grammar's brackets are balanced")];
                (entity.end, entity.text) = (text.len(), text[entity.start..].iter().collect());
            }
            _ => text.push(character),
        }
    }
    Document::annotated(String::from_iter(text), entities)
}
