//! Copies a trained network's weights into one with other labels and features.

use std::borrow::Cow;
use std::collections::BTreeSet;

use held_nn::{Matrix, Params, Tensor};

use super::Network;
use crate::labels::Labels;

/// For each place along one axis of a new tensor, the old places whose mean it takes. One with none keeps
/// its starting value.
type Sources = Vec<Vec<usize>>;

/// A root or a class of the old network, under the new names.
struct Unit {
    name: Option<String>,
    /// Every label that it lies under, in the old tree or the new.
    above: BTreeSet<String>,
}

fn units(old: &Labels, new: &Labels, by_root: bool, rename: &dyn Fn(&str) -> Option<String>) -> Vec<Unit> {
    let unit = |name: &str, paths: Vec<&[String]>| {
        let names = paths.into_iter().flatten().filter_map(|label| rename(label));
        Unit { name: rename(name), above: names.flat_map(|label| new.tree.path(&label)).collect() }
    };
    let paths = |root| old.under(root).iter().map(|class| &class.path[..]).collect();
    match by_root {
        true => (0..old.roots.len()).map(|root| unit(&old.under(root)[0].path[0], paths(root))).collect(),
        false => old.classes.iter().map(|class| unit(class.label(), vec![&class.path])).collect(),
    }
}

/// A label takes over from its namesake; failing that from all that lay under it; failing that from its
/// nearest ancestor.
fn sources<'a>(old: &[Unit], paths: impl Iterator<Item = &'a [String]>) -> Sources {
    let those =
        |test: &dyn Fn(&Unit) -> bool| (0..old.len()).filter(|&index| test(&old[index])).collect::<Vec<_>>();
    let for_path = |path: &[String]| {
        let mut namesakes = path.iter().rev().map(|label| those(&|unit| unit.name.as_ref() == Some(label)));
        let first =
            namesakes.next().into_iter().chain([those(&|unit| unit.above.contains(&path[path.len() - 1]))]);
        first.chain(namesakes).find(|found| !found.is_empty()).unwrap_or_default()
    };
    paths.map(for_path).collect()
}

fn same(count: usize) -> Sources {
    (0..count).map(|place| vec![place]).collect()
}

/// Blocks one after the other, each with its length in the old tensor.
fn joined(blocks: &[(&Sources, usize)]) -> Sources {
    let mut all = Sources::new();
    let mut offset = 0;
    for (block, old_length) in blocks {
        all.extend(block.iter().map(|places| places.iter().map(|place| place + offset).collect()));
        offset += old_length;
    }
    all
}

/// Where the weights of a network lie in an older one.
struct Layout<'a> {
    new: &'a Network,
    old: &'a Network,
    roots: Sources,
    classes: Sources,
}

impl Layout<'_> {
    /// The sources of the rows and of the columns of a tensor that had the values `from`.
    fn of(&self, name: &str, from: &Matrix) -> (Sources, Sources) {
        let Self { new, old, .. } = self;
        let roots = (&self.roots, old.labels.roots.len());
        let classes = (&self.classes, old.labels.classes.len());
        let outside = (&same(1), 1);
        let kinds = |of| joined(&[outside, of]);
        let tags = |of| joined(&[outside, of, of, of, of]);
        let states = new.encoder.width();
        let rows = same(from.rows());
        let columns = same(from.columns());
        match name.rsplit_once('.').unwrap_or_default() {
            ("embed", "table") => {
                let row =
                    |&key: &u64| old.embedder.keys.row(key).map(|row| row as usize).into_iter().collect();
                (new.embedder.keys.keys().iter().map(row).collect(), columns)
            }
            ("find.outer" | "find.inner", "transitions") => (kinds(roots), kinds(roots)),
            ("chain", "transitions") => (kinds(classes), kinds(classes)),
            ("find.outer.0" | "find.inner.1", _) => (rows, tags(roots)),
            ("levels", "tags") => (joined(&[outside, classes, classes, outside]), columns),
            ("chain.emissions" | "moves.output" | "levels.first.1" | "levels.second.1", _) => {
                (rows, tags(classes))
            }
            ("roles.classifier.1", _) => (rows, self.classes.clone()),
            ("find.inner.0", "weights") => {
                let flags = from.rows() - states - roots.1;
                (joined(&[(&same(states), states), roots, (&same(flags), flags)]), columns)
            }
            _ => (rows, columns),
        }
    }
}

/// The words that the language task guesses differ from one corpus to the next.
fn earlier<'a>(weights: &'a Params, name: &str) -> Option<Cow<'a, Matrix>> {
    weights
        .tensors()
        .iter()
        .find(|old| old.name == name && !name.starts_with("language."))
        .map(Tensor::floats)
}

/// A trained network, its weights, and its labels' new names.
pub(crate) type Ancestor<'a> = (&'a Network, &'a Params, &'a dyn Fn(&str) -> Option<String>);

impl Network {
    fn layout<'a>(&'a self, (old, _, rename): Ancestor<'a>) -> Layout<'a> {
        let labels = &self.labels;
        let root_paths = (0..labels.roots.len()).map(|root| &labels.under(root)[0].path[..1]);
        let class_paths = labels.classes.iter().map(|class| &class.path[..]);
        Layout {
            new: self,
            old,
            roots: sources(&units(&old.labels, labels, true, rename), root_paths),
            classes: sources(&units(&old.labels, labels, false, rename), class_paths),
        }
    }

    /// Overwrites `params` with what the `ancestor` knew. Both have the same sizes.
    pub fn inherit(&self, params: &mut Params, ancestor: Ancestor) {
        let layout = self.layout(ancestor);
        for tensor in params.tensors_mut() {
            let Some(from) = earlier(ancestor.1, &tensor.name) else { continue };
            let (rows, columns) = layout.of(&tensor.name, &from);
            copy(&from, &rows, &columns, &mut tensor.values);
        }
    }

    /// Masks for the gradients that leave all of the `ancestor` as it is. Only the features that it lacked learn, and the weights
    /// that lead to and from the labels that `change`.
    pub fn masks(
        &self,
        params: &Params,
        ancestor: Ancestor,
        changes: impl Fn(&[String]) -> bool,
    ) -> Vec<Vec<f32>> {
        let mut layout = self.layout(ancestor);
        for (root, run) in self.labels.roots.iter().enumerate() {
            if changes(&self.labels.under(root)[0].path[..1]) {
                layout.roots[root].clear();
            }
            run.clone()
                .filter(|&class| changes(&self.labels.classes[class].path))
                .for_each(|class| layout.classes[class].clear());
        }
        let mask = |tensor: &Tensor| {
            let Some(from) = earlier(ancestor.1, &tensor.name) else { return Vec::new() };
            let (rows, columns) = layout.of(&tensor.name, &from);
            let is_new_row = |row: usize| rows.get(row).is_some_and(Vec::is_empty);
            let is_new_column = |column: usize| columns.get(column).is_none_or(Vec::is_empty);
            // A table learns a row at a time.
            let width = if tensor.is_table() { 1 } else { tensor.values.columns() };
            (0..tensor.values.rows() * width)
                .map(|at| f32::from(is_new_row(at / width) || is_new_column(at % width)))
                .collect()
        };
        params.tensors().iter().map(mask).collect()
    }
}

/// A new row is a new input. It starts at zero, so that the network begins by doing what it did.
fn copy(from: &Matrix, rows: &Sources, columns: &Sources, to: &mut Matrix) {
    for row in 0..to.rows() {
        let old_rows = rows.get(row).map_or(&[][..], Vec::as_slice);
        for (value, old_columns) in to.row_mut(row).iter_mut().zip(columns).filter(|(_, old)| !old.is_empty())
        {
            let old =
                old_rows.iter().flat_map(|&row| old_columns.iter().map(move |&column| from.row(row)[column]));
            *value = old.sum::<f32>() / (old_rows.len() * old_columns.len()).max(1) as f32;
        }
    }
}
