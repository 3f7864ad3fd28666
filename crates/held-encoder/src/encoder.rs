//! A transformer, ready to read text.

use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use held_core::spelling::capitalised;
use held_nn::Matrix;
use held_nn::arrays::{Arrays, Dtype, find};
use held_nn::transformer::Layer;
use xxhash_rust::xxh3::Xxh3;

use crate::description::Description;
use crate::embedding::Embedding;
use crate::layout::{LONGEST_TOKEN, Layout, Purpose, lay_out};
use crate::pieces::Pieces;

pub(crate) const TOKENISER: &str = "tokeniser";
/// Windows go through the layers together up to this many rows, whose states then stay in the cache.
const BATCH_ROWS: usize = 384;

pub(crate) fn layer_name(layer: usize) -> String {
    format!("layer.{layer}")
}

/// What an encoder made of one passage.
pub struct Encoded {
    /// Which rows belong to which window and token.
    pub layout: Layout,
    /// `[rows, width]`. Half precision halves the cache of a training, and tagging must see the same.
    pub states: Vec<f16>,
}

/// Compute states on a worker. A passage's states never depend on the other passages.
pub struct Encoder {
    description: Description,
    arrays: Arc<Arrays<'static>>,
    pieces: Pieces,
    embedding: Embedding,
    layers: Vec<Layer>,
}

impl Encoder {
    /// From what [`Encoder::description`] and [`Encoder::arrays`] gave.
    pub fn new(description: Description, arrays: Arrays<'static>) -> Result<Self, String> {
        description.check()?;
        let sizes = description.sizes();
        let arrays = Arc::new(arrays);
        let layer = |layer| Layer::new(&arrays, &layer_name(layer), &sizes);
        Ok(Self {
            pieces: Pieces::new(&find(&arrays, TOKENISER, Dtype::U8, None)?.bytes, description.vocabulary)?,
            embedding: Embedding::new(&arrays, &description)?,
            layers: (0..description.layers).map(layer).collect::<Result<_, _>>()?,
            arrays,
            description,
        })
    }

    /// Its name and sizes.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Its weights and its tokeniser.
    pub fn arrays(&self) -> &Arrays<'static> {
        &self.arrays
    }

    /// A hash of those.
    pub fn digest(&self) -> u64 {
        let mut hash = Xxh3::new();
        self.arrays.values().for_each(|array| hash.update(&array.bytes));
        hash.digest()
    }

    /// Whether both come from one checkpoint, in whatever precision.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_shared = |name: &&String| name.ends_with(".bias") || *name == TOKENISER;
        let agrees = |name: &String| {
            other.arrays.get(name).is_some_and(|theirs| theirs.bytes == self.arrays[name].bytes)
        };
        self.layers.len() == other.layers.len() && self.arrays.keys().filter(is_shared).all(agrees)
    }

    /// From the bottom up.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// `word` in the case in which it has the fewest pieces, or the commoner one. Vocabularies list those first. Of a long word
    /// only what the encoder sees is left.
    pub fn usual_case(&self, word: &str) -> String {
        let word = &word[..word.char_indices().nth(LONGEST_TOKEN).map_or(word.len(), |(at, _)| at)];
        let cost = |spelling: &String| {
            let pieces = self.pieces.split(&format!(" {spelling}"));
            // Single letters are listed in the order of the alphabet.
            let is_ranked = pieces.len() == 1 && word.chars().count() > 1;
            (pieces.len(), pieces.first().filter(|_| is_ranked).map(|&(id, _)| id))
        };
        [word.to_lowercase(), capitalised(word), word.to_uppercase()]
            .into_iter()
            .min_by_key(cost)
            .unwrap_or_default()
    }

    /// The piece of each row of a passage, and its layout in windows of at most `window` pieces.
    pub fn lay_out(&self, passage: &str, window: usize, purpose: Purpose) -> (Vec<u32>, Layout) {
        lay_out(&self.pieces, passage, window.min(self.description.positions), purpose)
    }

    /// The states of each passage above the first `layers` layers.
    pub fn encode(
        &self,
        passages: &[&str],
        layers: usize,
        (window, purpose): (usize, Purpose),
    ) -> Vec<Encoded> {
        let (ids, layouts): (Vec<_>, Vec<_>) =
            passages.iter().map(|passage| self.lay_out(passage, window, purpose)).unzip();
        let windows: Vec<&[u32]> = (ids.iter().zip(&layouts))
            .flat_map(|(ids, layout)| layout.windows.iter().map(|rows| &ids[rows.clone()]))
            .collect();
        let (mut halves, mut rest) = (Vec::new(), &windows[..]);
        while !rest.is_empty() {
            let totals = rest.iter().scan(0, |rows, window| {
                *rows += window.len();
                Some(*rows)
            });
            let count = totals.take_while(|&rows| rows <= BATCH_ROWS).count().max(1);
            halves.extend(Vec::<f16>::from_f32_slice(self.states(&rest[..count], layers).values()));
            rest = &rest[count..];
        }
        let mut rest = &halves[..];
        let own = |layout: Layout| {
            let states =
                rest.split_off(..layout.rows() * self.description.width).expect("one state for each row");
            Encoded { layout, states: states.to_vec() }
        };
        layouts.into_iter().map(own).collect()
    }

    /// `[pieces, width]` for some windows of pieces, above the first `layers` layers.
    pub fn states(&self, windows: &[&[u32]], layers: usize) -> Matrix {
        let mut ranges = Vec::new();
        let mut row = 0;
        for window in windows {
            ranges.push(row..row + window.len());
            row += window.len();
        }
        let states = self.embedding.forward(windows);
        self.layers[..layers].iter().fold(states, |states, layer| layer.forward(states, &ranges, None))
    }
}

impl Encoded {
    /// Some passages as one: their layout, and their states of this `width`.
    pub fn join(passages: &[Self], width: usize) -> (Layout, Matrix) {
        let mut layout = Layout::default();
        passages.iter().for_each(|passage| layout.append(&passage.layout));
        let (mut states, mut start) = (Matrix::zeros(layout.rows(), width), 0);
        for passage in passages {
            passage.states.convert_to_f32_slice(states.slice_mut(start..start + passage.layout.rows()));
            start += passage.layout.rows();
        }
        (layout, states)
    }
}
