//! Learns the stages that see a whole document, once the network is trained.

use held_core::Document;
use held_core::coverage::Coverage;
use held_core::document::entities;
use held_core::groups::Grouper;
use held_core::tokenise::tokenise;
use held_nn::Workers;

use super::data::Data;
use super::fit::dev::{Dev, Figures};
use super::warm_start::{Donor, Freeze};
use crate::event::Event;
use crate::inference::{Engine, Tagged};
use crate::labels::{Class, Labels};
use crate::model::Trained;
use crate::pipeline::{Analysis, Options, candidates, mentions};
use crate::pooling::{Pooling, Sample};
use crate::settings::training::{EPOCHS, PoolingConfig};

/// The network proposes spans from this probability on. It is so low since a network that has memorised its training
/// data shows its mistakes only there, and the chooser must see some.
const FLOOR: f32 = 0.002;
/// Texts are whole documents if they have this many tokens in the mean, or if this share of entities repeat an earlier one.
const LONG: usize = 100;
const REPEATED: f64 = 0.15;

/// Whether there is anything to pool. In sentences there is not.
pub(super) fn are_whole(documents: &[Document], grouper: &Grouper) -> bool {
    let with_roles = Vec::from_iter(
        documents.iter().filter(|document| entities(document).iter().any(|entity| entity.path.len() > 1)),
    );
    let is_joined = documents.iter().any(|document| Coverage::of(document).labels().is_some());
    // A corpus of sentences that was joined to the reports does not count against them.
    is_long_or_repetitive(&Vec::from_iter(documents), grouper)
        || (is_joined && !with_roles.is_empty() && is_long_or_repetitive(&with_roles, grouper))
}

fn is_long_or_repetitive(documents: &[&Document], grouper: &Grouper) -> bool {
    let mut tokens = 0;
    let mut all = 0;
    let mut groups = 0;
    for document in documents {
        tokens += tokenise(&document.text).len();
        all += entities(document).len();
        groups += grouper.group_entities(document).into_iter().max().map_or(0, |last| last + 1);
    }
    tokens >= LONG * documents.len() || (all - groups) as f64 >= REPEATED * all as f64
}

/// The documents as `pooling` gets them.
fn analyses<'a>(model: &'a Trained, pooling: &Pooling, dev: &Dev<'a>) -> Vec<Analysis<'a>> {
    let options = Options { pooling: Some(pooling), ..Options::of(model) };
    let analysis = |(document, tagged): (&'a Document, &Tagged)| {
        mentions(&document.text, tagged.clone(), &model.main.network.labels, &model.calibration)
            .up_to_pooling(&options)
    };
    dev.documents.iter().zip(&dev.tagged).map(analysis).collect()
}

fn samples<'a>(labels: &Labels, documents: &'a [Document], analyses: &'a [Analysis]) -> Vec<Sample<'a>> {
    let sample = |(document, analysis): (&'a Document, &'a Analysis)| {
        let coverage = Coverage::of(document);
        Sample {
            text: analysis.text,
            tokens: &analysis.tokens,
            candidates: candidates(analysis).0,
            gold: entities(document),
            is_covered: (0..labels.roots.len()).map(|root| labels.is_covered(root, &coverage)).collect(),
        }
    };
    documents.iter().zip(analyses).map(sample).collect()
}

/// The root of `init` that had the same roles as this one.
fn old_root(init: &Donor, labels: &Labels, root: usize) -> Option<usize> {
    let old = &init.model.trained.main.network.labels;
    let names = || labels.under(root).iter().map(|class| Some(class.label().to_owned()));
    (0..old.roots.len())
        .find(|&root| old.under(root).iter().map(Class::label).map(|label| init.rename(label)).eq(names()))
}

/// Gives the `model` a pooling stage, unless that is clearly worse on dev than its `plain` figures. Returns those that it has now.
pub(super) fn pool(
    model: &mut Trained,
    data: &Data,
    (config, init, freeze): (PoolingConfig, Option<Donor>, Option<&Freeze>),
    plain: Figures,
    workers: &Workers,
    report: &mut dyn FnMut(Event),
) -> Figures {
    let labels = &model.main.network.labels;
    let min_documents = model.main.recipe.min_documents();
    let old = init.as_ref().and_then(|init| Some((init, init.model.trained.pooling.as_ref()?)));
    let earlier =
        |root| old.and_then(|(init, pooling)| Some(&pooling.choosers[old_root(init, labels, root)?]));
    let tag = |documents| Dev::tag(Engine { threshold: Some(FLOOR), ..model.engine() }, documents, workers);
    let mut pooling = Pooling::by_vote(labels, FLOOR, &data.train);
    let taught = analyses(model, &pooling, &tag(&data.train));
    pooling.learn(labels, &samples(labels, &data.train, &taught), min_documents, earlier);
    drop(taught);
    if model.main.recipe.settings.get(EPOCHS) == 0 {
        for (root, chooser) in pooling.choosers.iter_mut().enumerate() {
            earlier(root).inspect(|earlier| chooser.clone_from(earlier));
        }
    }
    let dev = tag(data.dev_or_train());
    if !data.dev.is_empty() {
        pooling.blend(labels, &samples(labels, &data.dev, &analyses(model, &pooling, &dev)));
        let options = Options { pooling: Some(&pooling), ..Options::of(model) };
        pooling.policy.threshold = dev.best_threshold(&model.calibration, options);
    }
    let kept = old.zip(freeze);
    if let Some(((init, earlier), freeze)) = kept {
        let is_kept = |&root: &usize| labels.under(root).iter().all(|class| !freeze.changes(&class.path));
        for (root, old) in (0..labels.roots.len())
            .filter(is_kept)
            .filter_map(|root| Some((root, old_root(init, labels, root)?)))
        {
            pooling.adopt((labels, root), earlier, (&init.model.trained.main.network.labels, old));
        }
        pooling.policy.threshold = earlier.policy.threshold;
    }
    pooling.policy.threshold = config.threshold.unwrap_or(pooling.policy.threshold);
    let pooled = dev.figures(&model.calibration, &Options { pooling: Some(&pooling), ..Options::of(model) });
    let [with, without] = [pooled, plain].map(|figures| 100.0 * figures.rows);
    let split = if data.dev.is_empty() { "training" } else { "dev" };
    if kept.is_none() && pooled.is_clearly_below(plain) {
        let [with, without] = [pooled, plain].map(|figures| 100.0 * figures.overall());
        report(Event::Notice(format!(
            "Each mention gets its own label: the mean of {split} row and span F1 is {without:.2}, and {with:.2} if a group's are pooled."
        )));
        return plain;
    }
    report(Event::Notice(format!(
        "Each group gets its role from all its mentions: {split} row F1 {with:.2}, against {without:.2} mention by mention."
    )));
    model.pooling = Some(pooling);
    pooled
}
