//! Gives entities the names of their groups, and keeps those that came with them.

use std::collections::{HashMap, HashSet};

use crate::Entity;

/// What the entities of one group that was worked out were called before.
#[derive(Clone, Copy)]
enum Given<'a> {
    One(&'a str),
    Several,
}

fn note<'a>(known: &mut Given<'a>, name: &'a str) {
    if !matches!(known, Given::One(own) if *own == name) {
        *known = Given::Several;
    }
}

/// Each entity without a group gets the one that its fellows have, who share its inferred number. Else it gets a new
/// name, counted by first mention.
pub fn name_groups(entities: &mut [Entity]) {
    let mut of_group = HashMap::new();
    let mut of_spelling = HashMap::new();
    let mut taken = HashSet::new();
    for entity in &*entities {
        if let Some(name) = entity.group.as_deref() {
            let group = entity.inferred.group;
            taken.insert(name);
            note(of_group.entry(group).or_insert(Given::One(name)), name);
            note(of_spelling.entry((group, &entity.text)).or_insert(Given::One(name)), name);
        }
    }
    let mut free = (1usize..).map(|number| number.to_string()).filter(|name| !taken.contains(name.as_str()));
    let count = entities.iter().map(|entity| entity.inferred.group as usize + 1).max().unwrap_or(0);
    let mut new: Vec<Option<String>> = vec![None; count];
    let name = |entity: &Entity| {
        let group = entity.inferred.group;
        match [of_group.get(&group), of_spelling.get(&(group, &entity.text))] {
            _ if entity.group.is_some() => None,
            [Some(Given::One(name)), _] | [_, Some(Given::One(name))] => Some((*name).to_owned()),
            _ => {
                let name = &mut new[group as usize];
                *name = name.take().or_else(|| free.next());
                name.clone()
            }
        }
    };
    let names = Vec::from_iter(entities.iter().map(name));
    for (entity, name) in entities.iter_mut().zip(names).filter(|(_, name)| name.is_some()) {
        entity.group = name;
        entity.inferred.has_group = true;
    }
}
