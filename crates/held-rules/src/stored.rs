//! Rules as a model file holds them. These field names are part of its format.

use serde::{Deserialize, Serialize};

use crate::Rules;
use crate::checks::Check;
use crate::list::List;
use crate::rule::{Rule, Sought, compile};

/// All but the hashes of the lists, which are kept in one array. A number says how many of those a list takes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    builtin: bool,
    never: usize,
    rules: Vec<StoredRule>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredRule {
    label: String,
    pattern: Option<String>,
    list: usize,
    check: Option<String>,
    near: usize,
}

impl Rules {
    /// What goes into a model's header, and the hashes.
    pub fn store(&self) -> (Stored, Vec<u64>) {
        let mut hashes = Vec::new();
        let mut add = |list: &List| {
            hashes.extend(list.hashes());
            list.hashes().len()
        };
        let never = add(&self.never);
        let rule = |Rule { label, sought, check, near }: &Rule| {
            let (pattern, list) = match sought {
                Sought::Pattern(regex) => (Some(regex.as_str().to_owned()), 0),
                Sought::List(list) => (None, add(list)),
            };
            let check = check.map(|check| check.name.to_owned());
            StoredRule { label: label.clone(), pattern, list, check, near: near.as_ref().map_or(0, &mut add) }
        };
        let rules = self.rules.iter().map(rule).collect();
        (Stored { builtin: self.has_builtin, never, rules }, hashes)
    }

    /// The reverse, or what is wrong.
    pub fn restore(stored: Stored, mut hashes: &[u64]) -> Result<Self, String> {
        let mut take =
            |count| hashes.split_off(..count).map(|own| List::new(own.to_vec())).ok_or("a list is cut short");
        let never = take(stored.never)?;
        let rule = |StoredRule { label, pattern, list, check, near }| {
            let sought = match pattern {
                Some(pattern) => Sought::Pattern(compile(&pattern)?),
                None => Sought::List(take(list)?),
            };
            let check = check.as_deref().map(Check::named).transpose()?;
            Ok(Rule { label, sought, check, near: (near > 0).then(|| take(near)).transpose()? })
        };
        let rules = stored.rules.into_iter().map(rule).collect::<Result<_, String>>()?;
        Ok(Self { rules, has_builtin: stored.builtin, never })
    }
}
