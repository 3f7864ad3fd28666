//! What `held annotate` does to a project before it serves the page.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use held_core::error::{counted, error};
use held_core::relabel::LabelMap;
use held_core::{Document, ErrorKind, LabelTree, Place, Result};
use held_formats::project::{Batch, Kind, OWNER, Person, Project, Settings, StoredModel};
use held_formats::read::{Options, Wanted};
use held_formats::tree_file::load_with_names;
use held_rules::Rules;

use super::input::{first_project, labels_in};
use super::{Context, labels_of, load};
use crate::{Model, Recipe};

const TEST_SHARE: f64 = 0.1;

pub struct Annotate {
    pub project: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub labels: Option<PathBuf>,
    pub init: Option<PathBuf>,
    pub with: Vec<PathBuf>,
    pub test_share: Option<f64>,
    pub seed: Option<u64>,
    pub annotator: Option<String>,
    pub overlap: Option<f64>,
}

/// What the page works on.
pub struct Workplace {
    pub project: Project,
    pub advisers: Advisers,
    /// Whoever has the token.
    pub owner: Person,
}

/// The models of `--with`, which add to a project's suggestions.
pub struct Advisers {
    models: Vec<Model>,
    map: LabelMap,
}

impl Advisers {
    pub fn is_empty(&self) -> bool {
        self.models.is_empty()
    }

    /// Runs `job` with these models and the project's `own` as one. Without any, that finds nothing.
    pub fn with<T>(&self, own: Option<&Model>, job: impl FnOnce(&Model) -> T) -> T {
        match own {
            Some(own) if self.models.is_empty() => job(own),
            Some(own) => job(&own.joined(&self.models, &self.map)),
            None => job(&Model::of_rules(Rules::default()).joined(&self.models, &self.map)),
        }
    }

    /// A file of rules was written for the project, and brings its labels. Those of a general model would crowd a project's own.
    fn offer_labels(&self, project: &Project, context: &Context) -> Result<()> {
        let was_empty = project.labels()?.all.is_empty();
        for model in &self.models {
            let known = labels_of(model);
            let (names, own) = (renamed(&known, &self.map), project.labels()?.ids());
            if was_empty || !(model.trained.has_network() || model.trained.rules.has_builtin()) {
                project.adopt_labels(&names, &self.map.apply_to_tree(model.labels(), &known), true)?;
            } else {
                let lacking = Vec::from_iter(
                    names
                        .into_iter()
                        .filter(|name| !own.contains_key(name) && model.labels().path(name).len() == 1),
                );
                if !lacking.is_empty() {
                    context.notice(format!("The project has no {}, so --with suggests none; add a label, or rename one with --map.", lacking.join(", ")));
                }
            }
        }
        Ok(())
    }
}

impl Annotate {
    /// Opens or creates the project, and adds to it. Wherever it can stop cleanly, it asks whether to `proceed`.
    pub fn run(self, context: &Context, mut proceed: impl FnMut() -> Result<()>) -> Result<Workplace> {
        self.check_name()?;
        // Other files are read first, so that a bad one leaves no trace, and because of what `is_project` says.
        let tree = self.labels.clone().or(first_project(&self.inputs));
        let tree = tree.map(|path| load_with_names(&path)).transpose()?;
        let model = self.init.as_deref().map(|path| trainable(path, context)).transpose()?;
        let models = self.with.iter().map(|path| load(path, context)).collect::<Result<_>>()?;
        let advisers = Advisers { models, map: context.map.clone() };
        let (mut documents, with_files) = self.read(context)?;
        let mut in_use = labels_in(&documents);
        in_use.extend(
            tree.iter()
                .flat_map(|(_, names)| names.clone())
                .chain(model.iter().chain(&advisers.models).flat_map(labels_of)),
        );
        context.renamed(&LabelTree::default(), &in_use);
        let map = &context.map;
        documents.iter_mut().for_each(|document| map.apply(document));
        let batch = Batch::new(documents)?;

        proceed()?;
        let project = self.open()?;
        if let Some(copy) = &project.old_copy {
            context.notice(format!(
                "The project now has a newer format. {} is the project as it was.",
                copy.display()
            ));
        }
        let owner = project.owner_named(self.annotator.as_deref().unwrap_or(OWNER))?;
        self.overlap.map_or(Ok(()), |share| project.set_overlap(share))?;
        if let Some((tree, names)) = tree {
            let tree = map.apply_to_tree(&tree, &BTreeSet::new());
            project
                .adopt_labels(&renamed(&names, map), &tree, false)?
                .iter()
                .for_each(|warning| context.warn(warning));
        }
        if let Some(model) = model {
            start_from(&model, &project, map)?;
        }
        if !self.inputs.is_empty() {
            let imported = project.import(batch, &mut proceed)?;
            context.warn_of(&imported.notes);
            context.notice(format!(
                "Added {}, {} of them labelled.",
                counted(imported.added, "document"),
                imported.done
            ));
        }
        let silently = Options { keeps_files: true, listener: None, ..context.options(Wanted::All) };
        for document in context.stream_with(with_files, silently) {
            let stopped = |_| {
                error(
                    ErrorKind::Interrupted,
                    "stopped before all files were kept; give the same command again",
                )
            };
            proceed().map_err(stopped).and_then(|()| project.keep_file(&document?))?;
        }
        advisers.offer_labels(&project, context)?;
        Ok(Workplace { project, advisers, owner })
    }

    /// The documents, and the inputs that have an office's files. Those may not fit into memory, and are read again.
    fn read(&self, context: &Context) -> Result<(Vec<Document>, Vec<PathBuf>)> {
        let (mut documents, mut with_files) = (Vec::new(), Vec::new());
        for input in &self.inputs {
            let is_lasting = input.is_dir() || input.is_file();
            let options = Options { keeps_files: true, ..context.options(Wanted::All) };
            for document in context.stream_with(vec![input.clone()], options) {
                let mut document = document?;
                if document.original.take_if(|_| is_lasting).is_some() && with_files.last() != Some(input) {
                    with_files.push(input.clone());
                }
                documents.push(document);
            }
        }
        Ok((documents, with_files))
    }

    fn check_name(&self) -> Result<()> {
        let real = std::fs::canonicalize(&self.project).ok();
        if self.project == Path::new("-") {
            return Err(Place::file("-").error("a project cannot be standard input; name a file"));
        } else if real.is_some() && self.inputs.iter().any(|input| std::fs::canonicalize(input).ok() == real)
        {
            return Err(Place::of_path(&self.project)
                .error("this is both the project and an input; name another file as the project"));
        }
        Ok(())
    }

    fn open(&self) -> Result<Project> {
        let settings =
            Settings { test_share: self.test_share.unwrap_or(TEST_SHARE), seed: self.seed.unwrap_or(0) };
        let project = Project::edit(&self.project, settings)?;
        if self.test_share.is_some_and(|share| share != project.test_share)
            || self.seed.is_some_and(|seed| seed != project.seed)
        {
            return Err(Place::of_path(&self.project).error(format!(
                "this project was made with --test-share {} --seed {}, which cannot change; leave them out",
                project.test_share, project.seed
            )));
        }
        Ok(project)
    }
}

fn renamed<'a>(names: impl IntoIterator<Item = &'a String>, map: &LabelMap) -> Vec<String> {
    names.into_iter().filter_map(|name| map.name(name)).map(str::to_owned).collect()
}

fn trainable(path: &Path, context: &Context) -> Result<Model> {
    let model = load(path, context)?;
    Recipe::inherited_from(&model).set("epochs", 1).map_err(|problem| Place::of_path(path).error(problem))?;
    Ok(model)
}

/// Giving the same model again changes nothing, though its labels may have been renamed since.
fn start_from(model: &Model, project: &Project, map: &LabelMap) -> Result<()> {
    let (bytes, known) = (model.to_bytes(), labels_of(model));
    if project.model(Kind::Start)?.is_some_and(|start| start.bytes == bytes) {
        return Ok(());
    }
    // The page gives out keys in this order.
    let mut in_order = Vec::from_iter(&known);
    in_order.sort_by_key(|name| model.labels().path(name));
    project.adopt_labels(&renamed(in_order, map), &map.apply_to_tree(model.labels(), &known), true)?;
    let ids = project.labels()?.ids();
    let names = known.iter().filter_map(|name| Some((name.clone(), *ids.get(map.name(name)?)?))).collect();
    project.store_model(Kind::Start, &StoredModel { bytes, names, clock: 0 }).map(drop)
}
