//! Divides documents into parts for an honest test.

mod order;
mod stratify;

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::document::{folded, key_named, listed_keys, place_of};
use crate::error::quoted;
use crate::sameness::fingerprint;
use crate::sets::Sets;
use crate::{Document, Result};

/// How documents are divided. Equal texts always stay together.
#[derive(Clone, Debug, Default)]
pub struct Division {
    /// So do documents with the same value under this key, such as the reports of one case.
    pub keep_together: Option<String>,
    /// Later parts get the documents that come later by this key. Without it, each part gets its share of every label.
    pub order_by: Option<String>,
    /// The seed of all random choices.
    pub seed: u64,
}

/// Each document's value under a key, which is empty if it has none.
fn values(documents: &[Document], name: &str, flag: &str) -> Result<Vec<String>> {
    let value = |document: &Document| {
        let json = document.other_keys.get(key_named(document, name)?)?.get();
        Some(
            serde_json::from_str::<Option<String>>(json)
                .map_or(json.to_owned(), Option::unwrap_or_default)
                .trim()
                .to_owned(),
        )
    };
    let values = Vec::from_iter(documents.iter().map(value));
    match documents.first().filter(|_| values.iter().all(Option::is_none)) {
        Some(first) => Err(place_of(first, 0).at(0).error(format!(
            "there is no column or key {}; give {flag} one of these: {}",
            quoted(name),
            listed_keys(first)
        ))),
        None => Ok(values.into_iter().map(Option::unwrap_or_default).collect()),
    }
}

impl Division {
    /// The part that each document goes to.
    pub fn parts(&self, documents: &[Document], ratios: &[f64]) -> Result<Vec<usize>> {
        let mut cases = self.cases(documents)?;
        let Some(key) = &self.order_by else {
            return Ok(stratify::stratify(documents, cases, ratios, self.seed));
        };
        let ranks = order::ranks(documents, &values(documents, key, "--order-by")?, key)?;
        // A case counts by its latest report, so that nothing is learned from after a test case has ended.
        cases.sort_by_cached_key(|case| case.iter().map(|&document| ranks[document]).max());
        let total: f64 = ratios.iter().sum();
        let ends = Vec::from_iter((1..ratios.len()).map(|part| ratios[..part].iter().sum::<f64>() / total));
        let mut parts = vec![0; documents.len()];
        let mut done = 0;
        for case in cases {
            let middle = (done as f64 + case.len() as f64 / 2.0) / documents.len() as f64;
            done += case.len();
            case.into_iter().for_each(|document| parts[document] = ends.partition_point(|&end| end < middle));
        }
        Ok(parts)
    }

    /// The documents that must stay together, by their first.
    fn cases(&self, documents: &[Document]) -> Result<Vec<Vec<usize>>> {
        let keys =
            self.keep_together.as_ref().map(|key| values(documents, key, "--keep-together")).transpose()?;
        let mut sets = Sets((0..documents.len()).collect());
        let (mut by_text, mut by_key) = (HashMap::new(), HashMap::new());
        for (at, document) in documents.iter().enumerate() {
            sets.join(at, *by_text.entry(fingerprint(&document.text)).or_insert(at));
            if let Some(key) = keys.as_ref().map(|keys| folded(&keys[at])).filter(|key| !key.is_empty()) {
                sets.join(at, *by_key.entry(key).or_insert(at));
            }
        }
        let mut cases: IndexMap<usize, Vec<usize>> = IndexMap::new();
        (0..documents.len()).for_each(|at| cases.entry(sets.find(at)).or_default().push(at));
        Ok(cases.into_values().collect())
    }
}
