//! `held train`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use held_core::document::{place_of, set_held_out};
use held_core::{Document, LabelTree, Place, Result};
use held_formats::output::{Product, Target};
use held_formats::parts::{Part, Split};

use super::input::{first_project, labels_in};
use super::{Context, Given, labels_of};
use crate::{Model, Recipe, Trainer};

/// Unlabelled text that is read once.
pub type Texts = Box<dyn Iterator<Item = Result<Document>> + Send>;

pub struct Train {
    pub train: Vec<Given<Vec<Document>>>,
    /// Without one, nothing is written.
    pub output: Option<PathBuf>,
    pub labels: Option<Given<LabelTree>>,
    pub unlabelled: Vec<Given<Texts>>,
    pub method: Method,
    pub resume: bool,
}

/// The options of a training that can serve another.
#[derive(Clone, Default)]
pub struct Method {
    pub dev: Option<Given<Vec<Document>>>,
    pub recipe: Option<PathBuf>,
    pub set: Vec<(String, String)>,
    pub vectors: Option<PathBuf>,
    pub encoder: Option<PathBuf>,
    pub init: Option<Given<Arc<Model>>>,
    pub teacher: Option<Given<Arc<Model>>>,
    pub with: Vec<Given<Arc<Model>>>,
    pub seed: u64,
}

impl Train {
    pub fn run(self, context: &Context) -> Result<Model> {
        self.run_on_parts(true, context)
    }

    /// Unless it `honours_split`, files called dev and test are learned from like any other.
    pub(super) fn run_on_parts(self, honours_split: bool, context: &Context) -> Result<Model> {
        let started = Instant::now();
        let target = self.output.as_deref().map(|path| self.target(path, context)).transpose()?;
        let mut method = self.method;
        let init = method.init.take().map(|model| model.model(context)).transpose()?;
        let teacher = method.teacher.take().map(|model| model.model(context)).transpose()?;
        let finders = Given::models(std::mem::take(&mut method.with), context)?;
        let recipe = method.recipe(init.as_deref())?;
        let project = first_project(self.train.iter().filter_map(Given::path));
        let tree = self.labels.or(project.map(Given::Path)).map(Given::tree).transpose()?;
        let tree = tree.or(init.as_ref().map(|model| model.labels().clone())).unwrap_or_default();
        let named: Vec<String> =
            self.train.iter().filter_map(Given::path).map(|path| path.display().to_string()).collect();
        let mut train = Vec::new();
        for part in self.train {
            train.extend(part.completed(context)?.or_read(|path| context.finished_or_held_out(path))?);
        }
        let mut dev = method
            .dev
            .map(|dev| dev.completed(context)?.or_read(|path| context.finished(path)))
            .transpose()?;
        if honours_split {
            honour_split(&mut train, &mut dev, &named, context);
        }
        let mut in_use = labels_in(train.iter().chain(dev.iter().flatten()));
        in_use.extend(init.iter().chain(&teacher).chain(&finders).flat_map(|model| labels_of(model)));
        let tree = context.renamed(&tree, &in_use);
        let map = &context.map;
        train.iter_mut().chain(dev.iter_mut().flatten()).for_each(|document| map.apply(document));

        let mut trainer = Trainer::new()
            .recipe(recipe)
            .labels(tree)
            .map(map.clone())
            .seed(method.seed)
            .threads(context.threads)
            .resume(self.resume)
            .stop_when(&context.stop)
            .on_event(&*context.listener);
        if let Some(dev) = &dev {
            trainer = trainer.dev(dev);
        }
        if let Some(model) = &init {
            trainer = trainer.init(model);
        }
        if let Some(model) = &teacher {
            trainer = trainer.teacher(model);
        }
        trainer = finders.iter().fold(trainer, |trainer, model| trainer.with(model));
        if let Some(encoder) = method.encoder {
            trainer = trainer.encoder(encoder);
        }
        if let Some(vectors) = method.vectors {
            trainer = trainer.vectors(vectors);
        }
        // `--from` is about the labelled files.
        let mut detecting = context.clone();
        detecting.reading.format = None;
        for texts in self.unlabelled {
            trainer = trainer.unlabelled(
                texts.or_read(|path| Ok(Box::new(detecting.unlabelled(vec![path.to_owned()])?)))?,
            );
        }
        let (model, done) = match &target {
            Some(target) => (trainer.train_to(&train, target)?, format!("Saved {}", target.path.display())),
            None => (trainer.train(&train)?, "Done".to_owned()),
        };
        let info = model.info();
        context.notice(format!(
            "{done} after {:.0} s: epoch {} of {}, {} F1 {:.2}.",
            started.elapsed().as_secs_f64(),
            info.best_epoch,
            info.epochs,
            if info.dev_documents > 0 { "dev" } else { "training" },
            100.0 * info.dev_f1
        ));
        Ok(model)
    }

    fn target(&self, output: &Path, context: &Context) -> Result<Target> {
        if output == Path::new("-") {
            return Err(Place::file("-o -").error("a model cannot go to standard output; name a file"));
        }
        let method = &self.method;
        let inputs = (self.train.iter().chain(&method.dev).filter_map(Given::path))
            .chain(self.labels.iter().filter_map(Given::path))
            .chain(method.teacher.iter().chain(&method.with).filter_map(Given::path))
            .chain(self.unlabelled.iter().filter_map(Given::path))
            .chain(&method.vectors)
            .chain(&method.encoder)
            .chain(&method.recipe);
        let init = method.init.as_ref().and_then(Given::path).and_then(|path| path.canonicalize().ok());
        let is_in_place = init.is_some() && init == output.canonicalize().ok();
        let product = if is_in_place { Product::RetrainedModel } else { Product::Model };
        let target = context.target(output, product, inputs);
        target.check().map(|()| target)
    }
}

impl Method {
    fn recipe(&self, init: Option<&Model>) -> Result<Recipe> {
        let implied = Recipe::implied(self.encoder.is_some());
        let base = self.recipe.as_deref().map(|argument| named_or_read(argument, &implied)).transpose()?;
        let base = base.or(init.map(Recipe::inherited_from)).unwrap_or(implied);
        self.set.iter().try_fold(base, |recipe, (key, value)| recipe.set(key, value))
    }
}

/// A name wins over a file of that name. What looks like a path is never taken for a name.
fn named_or_read(argument: &Path, implied: &Recipe) -> Result<Recipe> {
    let is_file = argument.is_file() || argument.extension().is_some() || argument.components().count() > 1;
    Recipe::named(&argument.to_string_lossy())
        .or_else(|unknown| if is_file { implied.clone().set_from_file(argument) } else { Err(unknown) })
}

/// A folder or a wildcard brings a split's other parts along. Its test file is held out. Its dev file is the dev
/// data, unless the user has `named` that file to be learned from.
fn honour_split(
    train: &mut Vec<Document>,
    dev: &mut Option<Vec<Document>>,
    named: &[String],
    context: &Context,
) {
    let file = |document: &Document| place_of(document, 0).file;
    let files: BTreeSet<Arc<str>> = train.iter().map(file).collect();
    let split = Split::among(files.iter().map(|file| &**file));
    for name in &files {
        let is_own = |document: &mut Document| file(document) == *name;
        match split.part_of(name) {
            Some(Part::Dev) if named.iter().any(|own| own == &**name) => {}
            Some(Part::Dev)
                if dev
                    .as_ref()
                    .is_none_or(|dev| dev.iter().take(1).all(|first| files.contains(&file(first)))) =>
            {
                context.notice(format!("{name} is dev data, and is not learned from."));
                let own: Vec<Document> = train.extract_if(.., is_own).collect();
                let dev = dev.get_or_insert_default();
                if !dev.iter().any(|document| file(document) == *name) {
                    dev.extend(own);
                }
            }
            Some(_) => train
                .iter_mut()
                .filter(|document| file(document) == *name)
                .for_each(|document| set_held_out(document, true)),
            None => {}
        }
    }
}
