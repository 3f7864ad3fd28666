//! A project's labels.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::late_labels::{FINISHED, note_late_labels};
use super::{Failure, Outcome, Project, Span, advance_clock};
use held_core::coverage::Coverage;
use held_core::document::{folded, label_problem};
use held_core::error::{counted, error, quoted};
use held_core::limits::LABELS;
use held_core::nesting::{merge, place_in_tree};
use held_core::tree::{families, of_families};
use held_core::{Entity, ErrorKind, LabelTree, Result};

/// One label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Label {
    /// It outlives the name. Later labels have higher ones.
    pub id: i64,
    /// What users and files call it.
    pub name: String,
    /// `None` for a root.
    pub parent: Option<i64>,
    /// It is a class of its own beside its children.
    pub lists_itself: bool,
}

/// A new label, or changes to one. What is absent stays as it is, so that an old tab undoes nothing.
#[derive(Debug, Deserialize)]
pub struct LabelChange {
    /// `None` adds a label.
    pub id: Option<i64>,
    /// Its name.
    pub name: Option<String>,
    /// The id of its parent, or `Some(None)` for none.
    #[serde(default, deserialize_with = "present")]
    pub parent: Option<Option<i64>>,
    /// Whether it is a class of its own beside its children.
    pub lists_itself: Option<bool>,
    /// The same for the parent.
    pub parent_lists_itself: Option<bool>,
}

fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Option<i64>>, D::Error> {
    Option::deserialize(value).map(Some)
}

/// What became of a [`LabelChange`].
#[derive(Debug, PartialEq)]
pub enum LabelSaved {
    /// The label has this id.
    As(i64),
    /// Nothing. A first child would make the parent's entities partial, so `parent_lists_itself` has to be given.
    ParentIsUsed {
        /// How many documents have such entities.
        documents: usize,
    },
}

/// All labels at one moment.
#[derive(Debug)]
pub struct Labels {
    /// The labels are listed by id.
    pub all: BTreeMap<i64, Label>,
    /// As a tree, they leave out roots without children.
    pub tree: LabelTree,
}

impl Labels {
    pub(super) fn read(database: &Connection) -> Outcome<Self> {
        let mut query = database.prepare_cached("SELECT id, name, parent, lists_itself FROM labels")?;
        let rows = query.query_map([], |row| {
            let (id, name, parent, lists_itself) = row.try_into()?;
            Ok((id, Label { id, name, parent, lists_itself }))
        })?;
        let all: BTreeMap<i64, Label> = rows.collect::<Result<_, _>>()?;
        let links = all.values().flat_map(|label| {
            let parent = label.parent.and_then(|parent| all.get(&parent));
            let parents = parent.into_iter().chain(label.lists_itself.then_some(label));
            parents.map(|parent| (parent.name.clone(), vec![label.name.clone()]))
        });
        Ok(Self { tree: of_families(&Vec::from_iter(links))?, all })
    }

    /// The id of each name.
    pub fn ids(&self) -> HashMap<String, i64> {
        self.all.values().map(|label| (label.name.clone(), label.id)).collect()
    }

    /// The entities of `spans`, placed in the tree and nested, without their text.
    pub fn entities(&self, spans: &[Span]) -> Result<Vec<Entity>> {
        let entity = |span: &Span| {
            let problem = || format!("the label at {}..{} was removed; choose another", span.start, span.end);
            let label = self.all.get(&span.label).ok_or_else(|| error(ErrorKind::Input, problem()))?;
            let mut entity = span.to_entity(&label.name)?;
            place_in_tree(&mut entity, &self.tree);
            Ok(entity)
        };
        let mut entities = spans.iter().map(entity).collect::<Result<_>>()?;
        merge(&mut entities, |_, _| {});
        Ok(entities)
    }

    /// Whether a first child would change what the label's entities mean.
    fn is_plain(&self, id: i64) -> bool {
        self.all.get(&id).is_some_and(|label| !label.lists_itself)
            && self.all.values().all(|label| label.parent != Some(id))
    }

    /// The tree as TOML, in which a root without children has an empty list.
    pub fn to_toml(&self) -> String {
        let mut lists = families(&self.tree).clone();
        for root in self.all.values().filter(|label| label.parent.is_none()) {
            lists.entry(root.name.clone()).or_default();
        }
        toml::to_string(&lists).expect("lists of strings are valid TOML")
    }
}

fn id_of(database: &Connection, name: &str) -> Outcome<Option<i64>> {
    let mut query = database.prepare_cached("SELECT id FROM labels WHERE name = ?")?;
    Ok(query.query([name])?.next()?.map(|row| row.get(0)).transpose()?)
}

/// How many documents have an entity with this label.
fn users(database: &Connection, label: i64) -> Outcome<usize> {
    let users = "SELECT count(DISTINCT document)
                 FROM (SELECT id AS document, spans FROM work UNION ALL SELECT document, spans FROM versions WHERE state != 'left'),
                 json_each(spans) WHERE value ->> 'label' = ?";
    Ok(database.query_row(users, [label], |row| row.get(0))?)
}

/// The id of `name`, which becomes a root if it is new.
pub(super) fn find_or_add(database: &Connection, name: &str) -> Outcome<i64> {
    if let Some(id) = id_of(database, name)? {
        return Ok(id);
    }
    label_problem(name).map_or(Ok(()), |problem| Err(Failure::refused(problem)))?;
    if database.query_row("SELECT count(*) >= ? FROM labels", [LABELS], |row| row.get(0))? {
        return Err(Failure::refused(format!(
            "a project has at most {LABELS} labels; merge some with --map"
        )));
    }
    database.execute("INSERT INTO labels (name) VALUES (?)", [name])?;
    Ok(database.last_insert_rowid())
}

impl Project {
    /// The labels as they are now.
    pub fn labels(&self) -> Result<Labels> {
        self.read(Labels::read)
    }

    /// Runs `change`, unless it leaves no valid tree.
    fn change_labels<T>(&self, change: impl FnOnce(&Connection, &Labels) -> Outcome<T>) -> Result<T> {
        self.write(|database| {
            let before = Labels::read(database)?;
            let result = change(database, &before)?;
            let after = Labels::read(database)?;
            note_late_labels(database, &before, FINISHED)?;
            if before.all.iter().any(|(id, label)| after.all.get(id) != Some(label))
                || before.tree != after.tree
            {
                advance_clock(database, 1)?;
            }
            Ok(result)
        })
    }

    /// Adds those of `names` that are new, in this order, and gives each child in `tree` its parent there. With
    /// `keep_places`, a label that the project has already stays where it is, and means what it meant.
    ///
    /// Returns a warning for each label whose entities have become partial.
    pub fn adopt_labels(&self, names: &[String], tree: &LabelTree, keep_places: bool) -> Result<Vec<String>> {
        self.change_labels(|database, before| {
            names.iter().try_for_each(|name| find_or_add(database, name).map(drop))?;
            for (parent, children) in families(tree) {
                let parent = find_or_add(database, parent)?;
                for child in children {
                    let child = find_or_add(database, child)?;
                    if keep_places && before.all.contains_key(&child) {
                        continue;
                    } else if child == parent {
                        database.execute("UPDATE labels SET lists_itself = 1 WHERE id = ?", [child])?;
                    } else {
                        database.execute("UPDATE labels SET parent = ? WHERE id = ?", [parent, child])?;
                    }
                }
            }
            let after = Labels::read(database)?;
            let mut warnings = Vec::new();
            for parent in families(tree).keys() {
                let id = find_or_add(database, parent)?;
                if !before.is_plain(id) || after.is_plain(id) || after.all[&id].lists_itself {
                    continue;
                }
                match users(database, id)? {
                    0 => {}
                    _ if keep_places => _ = database.execute("UPDATE labels SET lists_itself = 1 WHERE id = ?", [id])?,
                    count => warnings.push(format!(
                        "by this tree, the entities labelled {} in {} have a role that is not known; if they have none, list \
                         the label among its own roles",
                        quoted(parent),
                        counted(count, "document")
                    )),
                }
            }
            Ok(warnings)
        })
    }

    /// Adopts a tree as [`Labels::to_toml`] writes it.
    pub fn adopt_toml(&self, text: &str) -> Result<Vec<String>> {
        let tree = LabelTree::from_toml(text)?;
        let lists: IndexMap<String, Vec<String>> =
            toml::from_str(text).map_err(|cause| error(ErrorKind::Input, cause.message()))?;
        let names = lists.into_iter().flat_map(|(parent, children)| std::iter::once(parent).chain(children));
        self.adopt_labels(&Vec::from_iter(names), &tree, false)
    }

    /// Adds, renames or moves a label.
    pub fn put_label(&self, change: &LabelChange) -> Result<LabelSaved> {
        self.change_labels(|database, before| {
            if change.id.into_iter().chain(change.parent.flatten()).any(|id| !before.all.contains_key(&id)) {
                return Err(Failure::refused("that label was removed; choose another"));
            }
            let old = change.id.map(|id| &before.all[&id]);
            let name = change
                .name
                .as_deref()
                .map(str::trim)
                .or(old.map(|old| old.name.as_str()))
                .unwrap_or_default();
            let parent = change.parent.unwrap_or(old.and_then(|old| old.parent));
            if parent.is_some() && parent == change.id {
                return Err(Failure::refused("a label cannot be its own parent; choose another"));
            } else if let Some(other) = before.all.values().find(|other| {
                let is_new = old.is_none_or(|old| old.name != name);
                is_new && Some(other.id) != change.id && folded(&other.name) == folded(name)
            }) {
                return Err(Failure::refused(format!(
                    "there is a label {} already; choose another name",
                    quoted(&other.name)
                )));
            } else if let Some(problem) = label_problem(name) {
                return Err(Failure::refused(problem));
            }
            if let Some(parent) =
                parent.filter(|&id| before.is_plain(id) && change.parent_lists_itself.is_none())
                && let documents @ 1.. = users(database, parent)?
            {
                return Ok(LabelSaved::ParentIsUsed { documents });
            }
            let id = change.id.map_or_else(|| find_or_add(database, name), Ok)?;
            database.execute("UPDATE labels SET name = ?, parent = ? WHERE id = ?", (name, parent, id))?;
            if let Some(old) = old.filter(|old| old.name != name) {
                let is_partial = r#"keys LIKE '%"annotated_for"%'"#;
                for mut record in self.select_all(database, is_partial, [])? {
                    let listed = Coverage::of(&record.document);
                    let Some(listed) = listed.labels() else { continue };
                    let renamed = listed.iter().map(|label| if *label == old.name { name } else { label });
                    record.cover(database, &Coverage::only(renamed))?;
                }
            }
            let list_itself = "UPDATE labels SET lists_itself = ifnull(?, lists_itself) WHERE id = ?";
            database.execute(list_itself, (change.lists_itself, id))?;
            database.execute(list_itself, (change.parent_lists_itself, parent))?;
            Ok(LabelSaved::As(id))
        })
    }

    /// Removes a label that has no children and marks nothing.
    pub fn remove_label(&self, id: i64) -> Result<()> {
        self.change_labels(|database, before| {
            if before.all.values().any(|label| label.parent == Some(id)) {
                return Err(Failure::refused("this label has others under it; move or remove those first"));
            }
            let used = "SELECT count(DISTINCT work.id) FROM work, json_each(spans) WHERE value ->> 'label' = ?1";
            let unsettled = "SELECT count(DISTINCT document) FROM versions JOIN work ON work.id = document,
                             json_each(versions.spans) WHERE standing != 'settled' AND value ->> 'label' = ?1
                             AND versions.state != 'left'";
            for (query, remedy) in [(used, "search for it, and change those entities"), (unsettled, "have them finished and settled")] {
                if let count @ 1.. = database.query_row(query, [id], |row| row.get(0))? {
                    let problem = format!("this label is used in {}; {remedy} first", counted(count, "document"));
                    return Err(Failure::refused(problem));
                }
            }
            database.execute("DELETE FROM labels WHERE id = ?", [id])?;
            database.execute("DELETE FROM late_labels WHERE label = ?", [id])?;
            // What is left of it has been overruled or abandoned.
            let strip = "UPDATE versions SET revision = revision + 1,
                         spans = (SELECT json_group_array(json(value)) FROM json_each(spans) WHERE value ->> 'label' != ?1)
                         WHERE EXISTS (SELECT 1 FROM json_each(spans) WHERE value ->> 'label' = ?1)";
            Ok(database.execute(strip, [id]).map(drop)?)
        })
    }
}
