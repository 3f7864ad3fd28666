//! The model file. `docs/model-file.md` describes it.

use std::sync::Arc;

use held_core::error::error;
use held_core::{ErrorKind, LabelTree, Result};
use held_encoder::Encoder;
use held_formats::output::MODEL_MAGIC;
use held_nn::arrays::{Array, Arrays, Dtype, find, prefixed, take_prefixed};
use held_rules::Rules;

use super::container::{Sealed, seal, unseal};
use super::header::{Header, VERSION};
use super::{Part, Trained, version_1, version_2};
use crate::features;
use crate::keys::KeyIndex;
use crate::labels::Labels;
use crate::pooling::{Chooser, Policy, Pooling};
use crate::recipes::{Pretrained, Recipe};
use crate::vectors::{Vectors, WIDEST};

const TABLE_KEYS: &str = "lexicon.table_keys";
const VECTOR_KEYS: &str = "lexicon.vector_keys";
const VECTOR_VALUES: &str = "lexicon.vector_values";
const VECTOR_MEAN: &str = "lexicon.vector_mean";
const VECTOR_WORDS: &str = "lexicon.vector_words";
const RULE_LISTS: &str = "rules.lists";
/// This stands before the names of the coarse recogniser's arrays.
const COARSE: &str = "coarse.";
/// This stands before those of the pre-trained transformer's.
const ENCODER: &str = "encoder.";

pub(super) fn write(trained: &Trained) -> Vec<u8> {
    let Trained { main: Part { recipe, network, .. }, calibration, history, .. } = trained;
    let reader = network.embedder.lexicon.reader as u32;
    let (rules, lists) = (!trained.rules.is_empty()).then(|| trained.rules.store()).unzip();
    let header = Header {
        tokeniser: reader,
        features: reader,
        hash: features::HASH.to_owned(),
        recipe: recipe.settings.to_map(),
        tree: network.labels.tree.to_toml(),
        classes: network.labels.classes.clone(),
        extent: network.extent,
        clues: network.clues.clone(),
        calibration: calibration.clone(),
        history: history.clone(),
        encoder: trained.encoder().map(|encoder| encoder.description().clone()),
        grouper: trained.grouper.clone(),
        pooling: trained.pooling.as_ref().map(|pooling| pooling.policy.clone()),
        masking: trained.masking.clone(),
        rules,
        reported: trained.reported.clone(),
    };
    let choosers = trained.pooling.iter().flat_map(|pooling| &pooling.choosers);
    let mut arrays: Arrays = choosers.enumerate().flat_map(|(root, chooser)| chooser.store(root)).collect();
    arrays.extend(lists.as_ref().map(|lists| (RULE_LISTS.into(), Array::from_u64(lists))));
    for (prefix, part) in ["", COARSE].into_iter().zip(trained.parts()) {
        arrays.extend(part.arrays().into_iter().map(|(name, array)| (format!("{prefix}{name}"), array)));
        arrays.insert(format!("{prefix}{TABLE_KEYS}"), Array::from_u64(part.network.embedder.keys.keys()));
    }
    if let Some(Vectors { index, values, mean, words, .. }) = trained.vectors().map(Arc::as_ref) {
        arrays.insert(VECTOR_KEYS.into(), Array::from_u64(index.keys()));
        arrays.insert(VECTOR_VALUES.into(), Array::from_i8(&[index.keys().len(), mean.len()], &values[..]));
        arrays.insert(VECTOR_MEAN.into(), Array::from_f32(&[mean.len()], mean));
        if network.embedder.lexicon.replaces_unknown {
            arrays.insert(VECTOR_WORDS.into(), Array::from_text(words));
        }
    }
    arrays.extend(trained.encoder().into_iter().flat_map(|encoder| prefixed(ENCODER, encoder.arrays())));
    seal(MODEL_MAGIC, VERSION, &header, &arrays)
}

/// `name` is what messages call the file.
pub(super) fn read(bytes: &[u8], name: &str) -> Result<Trained> {
    if bytes.is_empty() || !MODEL_MAGIC.starts_with(&bytes[..bytes.len().min(5)]) {
        let message = format!(
            "{name} is not a held model, or its start is damaged; name a file that `held train` wrote"
        );
        return Err(error(ErrorKind::DamagedModel, message));
    }
    let damaged = |problem| {
        error(
            ErrorKind::DamagedModel,
            format!("{name} is damaged: {problem}; copy it again, or train it anew"),
        )
    };
    let sealed = unseal(MODEL_MAGIC, bytes).map_err(damaged)?;
    if sealed.version > VERSION {
        let message = format!(
            "{name} was written by a newer held (model format {}, and this one reads up to {VERSION}); upgrade held",
            sealed.version
        );
        return Err(error(ErrorKind::NewerModel, message));
    }
    assemble(&sealed).map_err(damaged)
}

fn assemble(sealed: &Sealed) -> Result<Trained, String> {
    let (header, mut arrays): (Header, Arrays) = match sealed.version {
        VERSION => sealed.open()?,
        2 => sealed.open().and_then(|(old, arrays)| Ok((version_2::migrate(old)?, arrays)))?,
        1 => sealed.open::<version_1::Header>().and_then(|(old, arrays)| Ok((old.migrate()?, arrays)))?,
        other => return Err(format!("there was never a format {other}")),
    };
    let recipe = Recipe::from_stored(&header.recipe)?;
    let reader = header
        .reader()
        .filter(|_| header.is_possible(recipe.base.has_network()))
        .ok_or("its header holds impossible values")?;
    let tree = LabelTree::from_toml(&header.tree).map_err(|problem| problem.to_string())?;
    let labels = Labels::new(tree, header.classes);
    let pooling = header.pooling.map(|policy| pooling(policy, &labels, &mut arrays)).transpose()?;
    let vectors = vectors(&arrays)?.map(Arc::new);
    arrays.retain(|name, _| !name.starts_with("lexicon.vector_"));
    let encoder = |description| Encoder::new(description, take_prefixed(ENCODER, &mut arrays)).map(Arc::new);
    let encoder = header.encoder.map(encoder).transpose()?;
    if !recipe.base.fits(&recipe.settings, vectors.is_some(), encoder.as_deref()) {
        return Err("its vectors or its encoder do not fit its recipe".into());
    }
    let restore =
        |stored| Rules::restore(stored, &Vec::from_iter(find(&arrays, RULE_LISTS, Dtype::U64, None)?.u64s()));
    let rules = Arc::new(header.rules.map(restore).transpose()?.unwrap_or_default());
    arrays.remove(RULE_LISTS);
    let are_features = header.reported.is_empty() && recipe.base.has_network();
    let pretrained = Pretrained {
        reader,
        rules: if are_features { rules.clone() } else { Arc::default() },
        vectors,
        encoder,
    };
    let part = |recipe: Recipe, labels, mut stored: Arrays<'static>| {
        let keys = index(&stored, TABLE_KEYS)?;
        let shape = [keys.keys().len(), recipe.lexicon(&pretrained).table_width];
        find(&stored, "embed.table", Dtype::I8, Some(&shape))?;
        stored.remove(TABLE_KEYS);
        let (network, params) = recipe.network(labels, header.extent, keys, &pretrained);
        Part::new(recipe, network, params, stored)
    };
    let coarse = |recipe| part(recipe, labels.roots_only(), take_prefixed(COARSE, &mut arrays));
    let coarse = recipe.coarse().map(coarse).transpose()?;
    let mut main = part(recipe, labels, take_prefixed("", &mut arrays))?;
    main.network.clues = header.clues;
    let Header { calibration, grouper, masking, reported, history, .. } = header;
    Ok(Trained {
        main,
        coarse,
        calibration,
        grouper,
        pooling,
        masking,
        rules,
        reported,
        history,
        format_version: sealed.version,
    })
}

fn pooling(policy: Policy, labels: &Labels, arrays: &mut Arrays) -> Result<Pooling, String> {
    if !policy.fits(labels) {
        return Err("its pooling does not fit its labels".into());
    }
    let choosers =
        labels.roots.iter().enumerate().map(|(root, classes)| Chooser::load(arrays, root, classes.len()));
    Ok(Pooling { policy, choosers: choosers.collect::<Result<_, _>>()? })
}

fn index(arrays: &Arrays, name: &str) -> Result<KeyIndex, String> {
    KeyIndex::new(find(arrays, name, Dtype::U64, None)?.u64s().collect())
        .ok_or(format!("{name} is not sorted"))
}

fn vectors(arrays: &Arrays) -> Result<Option<Vectors>, String> {
    if !arrays.contains_key(VECTOR_KEYS) {
        return Ok(None);
    }
    let index = index(arrays, VECTOR_KEYS)?;
    let mean: Vec<f32> = find(arrays, VECTOR_MEAN, Dtype::F32, None)?.f32s().collect();
    if !(1..=WIDEST).contains(&mean.len()) {
        return Err("its vectors have an impossible width".into());
    }
    let values =
        find(arrays, VECTOR_VALUES, Dtype::I8, Some(&[index.keys().len(), mean.len()]))?.bytes.to_vec();
    let words = arrays.get(VECTOR_WORDS).map_or(Vec::new(), |words| words.bytes.to_vec());
    let words = String::from_utf8(words).map_err(|_| "its vectors' words are not UTF-8")?;
    Ok(Some(Vectors::new(index, values, mean, words)))
}
