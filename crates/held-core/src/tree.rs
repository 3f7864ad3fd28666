//! The label hierarchy.

use std::collections::{BTreeMap, HashMap, HashSet};

use toml::Spanned;

use crate::document::label_problem;
use crate::error::quoted;
use crate::limits::TREE_LEVELS;
use crate::{Place, Result};

/// Which labels are roles of which. A label outside the tree is a root.
///
/// It is written in TOML, one line per parent:
///
/// ```toml
/// PERSON = ["VICTIM", "INVOLVED"]
/// INVOLVED = ["SUSPECT", "WITNESS"]
/// LOC = ["LOC", "LOCderiv"]  # listing itself makes plain LOC a class of its own
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelTree {
    children: BTreeMap<String, Vec<String>>,
    parents: HashMap<String, String>,
    /// The parents that list themselves.
    own_classes: HashSet<String>,
}

impl LabelTree {
    /// Parses TOML text.
    pub fn from_toml(text: &str) -> Result<Self> {
        parse(text, &Place::file("label tree")).map(|(tree, _)| tree)
    }

    /// The tree as TOML text.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.children).expect("lists of strings are valid TOML")
    }

    /// The labels from the root down to `label`, both included.
    pub fn path(&self, label: &str) -> Vec<String> {
        let mut path: Vec<String> = ancestry(self, label).map(str::to_owned).collect();
        path.reverse();
        path
    }
}

/// `label`, its parent, and so on up to its root.
pub fn ancestry<'a>(tree: &'a LabelTree, label: &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::successors(Some(label), |label| tree.parents.get(*label).map(String::as_str))
}

/// Each parent with its children, as written.
pub fn families(tree: &LabelTree) -> &BTreeMap<String, Vec<String>> {
    &tree.children
}

/// Whether the tree has `label`, as a parent or a child.
pub fn is_listed(tree: &LabelTree, label: &str) -> bool {
    tree.children.contains_key(label) || tree.parents.contains_key(label)
}

/// Whether an entity with this label leaves its role open. `marked` is its own `partial` flag, which
/// decides only for a label that lists itself.
pub fn is_partial(tree: &LabelTree, label: &str, marked: bool) -> bool {
    tree.children.get(label).is_some_and(|children| {
        children.iter().any(|child| child != label) && (marked || !tree.own_classes.contains(label))
    })
}

/// The tree, and all its labels in the order of the text.
pub fn parse(text: &str, file: &Place) -> Result<(LabelTree, Vec<String>)> {
    let at = |offset: usize| file.at_byte(text.as_bytes(), offset);
    let families: BTreeMap<Spanned<String>, Vec<Spanned<String>>> =
        toml::from_str(text).map_err(|problem| {
            at(problem.span().map_or(0, |span| span.start)).error(format!(
                "{}; write one line per parent, such as PERSON = [\"VICTIM\", \"SUSPECT\"]",
                problem.message().trim_end()
            ))
        })?;
    let mut links: Vec<_> = families
        .iter()
        .flat_map(|(parent, children)| children.iter().map(move |child| (parent, child)))
        .collect();
    links.sort_by_key(|(_, child)| child.span().start);
    let mut tree = LabelTree::default();
    for (parent, child) in links {
        link(&mut tree, parent.get_ref(), child.get_ref())
            .map_err(|problem| at(child.span().start).error(problem))?;
    }
    let mut names: Vec<_> = families.keys().chain(families.values().flatten()).collect();
    names.sort_by_key(|name| name.span().start);
    Ok((unless_too_deep(tree, file)?, names.into_iter().map(|name| name.get_ref().clone()).collect()))
}

/// The tree of these parents, each with its children.
pub fn of_families(families: &[(String, Vec<String>)]) -> Result<LabelTree> {
    let mut tree = LabelTree::default();
    let place = Place::file("label tree");
    for (parent, children) in families {
        children
            .iter()
            .try_for_each(|child| link(&mut tree, parent, child))
            .map_err(|problem| place.error(problem))?;
    }
    unless_too_deep(tree, &place)
}

fn unless_too_deep(tree: LabelTree, file: &Place) -> Result<LabelTree> {
    match tree.parents.keys().any(|label| ancestry(&tree, label).nth(TREE_LEVELS).is_some()) {
        true => Err(file.error(format!("the tree has more than {TREE_LEVELS} levels; flatten it"))),
        false => Ok(tree),
    }
}

/// Makes `child` a role of `parent`, or says why it cannot be one.
pub fn link(tree: &mut LabelTree, parent: &str, child: &str) -> Result<(), String> {
    if let Some(problem) = label_problem(parent).or_else(|| label_problem(child)) {
        return Err(problem);
    }
    let is_new = match tree.parents.get(child) {
        _ if child == parent => !tree.own_classes.contains(parent),
        Some(other) if other != parent => {
            let child = quoted(child);
            let other = quoted(other);
            let parent = quoted(parent);
            return Err(format!("{child} is listed under both {other} and {parent}; keep one parent"));
        }
        Some(_) => false,
        None => true,
    };
    if !is_new {
        return Ok(());
    }
    if child == parent {
        tree.own_classes.insert(parent.to_owned());
    } else {
        // Only a label with roles can be an ancestor.
        if tree.children.contains_key(child)
            && let Some(steps) = ancestry(tree, parent).position(|label| label == child)
        {
            let mut cycle: Vec<_> = ancestry(tree, parent).take(steps + 1).collect();
            cycle.reverse();
            return Err(format!("the tree has a cycle, {} > {child}; remove one link", cycle.join(" > ")));
        }
        tree.parents.insert(child.to_owned(), parent.to_owned());
    }
    tree.children.entry(parent.to_owned()).or_default().push(child.to_owned());
    Ok(())
}
