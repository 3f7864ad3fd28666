//! Common names of each country, from which surrogates are drawn. None is also an ordinary word there.

use std::collections::HashSet;

use fastrand::Rng;

use crate::forms::Letters;
use crate::language::Country;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Men,
    Women,
    Surnames,
    Towns,
    Countries,
}

/// Each paragraph has a country's name, and then a line for each pool.
const LISTS: &str = include_str!("pools.txt");

fn listed(country: Country, pool: Pool) -> impl Iterator<Item = &'static str> {
    let heading = format!("{country:?}");
    LISTS
        .lines()
        .skip_while(move |line| *line != heading)
        .nth(1 + pool as usize)
        .unwrap_or_default()
        .split(' ')
}

/// Draws each name once, and none that the record has.
pub(super) struct Pools<'a> {
    pub country: Country,
    pub rng: Rng,
    /// The plain letters of the record's fields.
    pub record: &'a [Letters],
    pub drawn: HashSet<String>,
}

impl Pools<'_> {
    /// When a country's names are used up, it takes those of the other with its language. It prefers a new initial.
    pub fn draw(&mut self, pool: Pool, original: &str) -> Option<&'static str> {
        let sibling = match self.country {
            Country::Britain => Country::America,
            Country::America => Country::Britain,
            Country::Brazil => Country::Portugal,
            Country::Portugal => Country::Brazil,
            only => only,
        };
        [self.country, sibling].into_iter().find_map(|country| {
            let mut names =
                Vec::from_iter(listed(country, pool).map(|name| (name, Letters::new(name).plain)));
            self.rng.shuffle(&mut names);
            names.sort_by_key(|(_, plain)| plain.chars().next() == original.chars().next());
            // "Hanna" would show a real "Anna", and "Paul" a part of "Paula".
            let mut is_free = |plain: &String| {
                let shows_original = original.len() > 2 && plain.contains(original);
                self.drawn.insert(plain.clone())
                    && !shows_original
                    && !self.record.iter().any(|field| field.plain.contains(plain))
            };
            names.into_iter().find(|(_, plain)| is_free(plain)).map(|(name, _)| name)
        })
    }
}

#[cfg(test)]
mod tests {
    use held_core::names::{Address, bearer};

    use super::*;

    #[test]
    fn every_country_has_its_pools_and_no_given_name_is_the_other_sexs() {
        use Country::{America, Brazil, Britain, Germany, Portugal, Spain};
        for country in [Britain, America, Germany, Spain, Brazil, Portugal] {
            assert!(
                listed(country, Pool::Surnames).count() > 50 && listed(country, Pool::Countries).count() > 10
            );
            for (pool, other) in [(Pool::Men, Address::Female), (Pool::Women, Address::Male)] {
                assert_eq!(
                    listed(country, pool).find(|name| bearer(&Letters::new(name).plain) == other),
                    None
                );
            }
        }
    }
}
