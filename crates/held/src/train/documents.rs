//! Learns the stages that see a whole document, once the network is trained.

use held_core::Document;
use held_core::document::entities;
use held_core::groups::Grouper;
use held_core::tokenise::tokenise;
use held_nn::Workers;

use super::data::Data;
use super::fit::dev::{Dev, Figures};
use super::warm_start::Donor;
use crate::event::Event;
use crate::inference::{Engine, Tagged};
use crate::labels::{Class, Labels};
use crate::model::Trained;
use crate::pipeline::{Analysis, Options, candidates, mentions};
use crate::pooling::{Chooser, Pooling, Sample};
use crate::settings::training::{EPOCHS, PoolingConfig};

/// The network proposes spans from this probability on. It is so low since a network that has memorised its training
/// data shows its mistakes only there, and the chooser must see some.
const FLOOR: f32 = 0.002;
/// Texts are whole documents if they have this many tokens in the mean, or if this share of entities repeat an earlier one.
const LONG: usize = 100;
const REPEATED: f64 = 0.15;

/// Whether there is anything to pool. In sentences there is not.
pub(super) fn are_whole(documents: &[Document], grouper: &Grouper) -> bool {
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

fn samples<'a>(documents: &'a [Document], analyses: &'a [Analysis]) -> Vec<Sample<'a>> {
    let sample = |(document, analysis): (&'a Document, &'a Analysis)| Sample {
        text: analysis.text,
        tokens: &analysis.tokens,
        candidates: candidates(analysis).0,
        gold: entities(document),
    };
    documents.iter().zip(analyses).map(sample).collect()
}

/// The chooser of `init` for a root that has the same roles as before.
fn earlier<'a>(init: &Donor<'a>, labels: &Labels, root: usize) -> Option<&'a Chooser> {
    let old = &init.model.trained.main.network.labels;
    let names = || labels.under(root).iter().map(|class| Some(class.label().to_owned()));
    let is_same =
        |&root: &usize| old.under(root).iter().map(Class::label).map(|label| init.rename(label)).eq(names());
    Some(&init.model.trained.pooling.as_ref()?.choosers[(0..old.roots.len()).find(is_same)?])
}

/// Gives the `model` a pooling stage, unless that is clearly worse on dev than its `plain` figures. Returns those that it has now.
pub(super) fn pool(
    model: &mut Trained,
    data: &Data,
    (config, init): (PoolingConfig, Option<Donor>),
    plain: Figures,
    workers: &Workers,
    report: &mut dyn FnMut(Event),
) -> Figures {
    let labels = &model.main.network.labels;
    let min_documents = model.main.recipe.min_documents();
    let earlier = |root| earlier(init.as_ref()?, labels, root);
    let tag = |documents| Dev::tag(Engine { threshold: Some(FLOOR), ..model.engine() }, documents, workers);
    let mut pooling = Pooling::by_vote(labels, FLOOR, &data.train);
    let taught = analyses(model, &pooling, &tag(&data.train));
    pooling.learn(labels, &samples(&data.train, &taught), min_documents, earlier);
    drop(taught);
    if model.main.recipe.settings.get(EPOCHS) == 0 {
        for (root, chooser) in pooling.choosers.iter_mut().enumerate() {
            earlier(root).inspect(|earlier| chooser.clone_from(earlier));
        }
    }
    let dev = tag(data.dev_or_train());
    if !data.dev.is_empty() {
        pooling.blend(labels, &samples(&data.dev, &analyses(model, &pooling, &dev)));
        let options = Options { pooling: Some(&pooling), ..Options::of(model) };
        pooling.policy.threshold = dev.best_threshold(&model.calibration, options);
    }
    pooling.policy.threshold = config.threshold.unwrap_or(pooling.policy.threshold);
    let pooled = dev.figures(&model.calibration, &Options { pooling: Some(&pooling), ..Options::of(model) });
    let [with, without] = [pooled, plain].map(|figures| 100.0 * figures.rows);
    let split = if data.dev.is_empty() { "training" } else { "dev" };
    if pooled.is_clearly_below(plain) {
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
