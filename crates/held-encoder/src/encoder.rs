//! A transformer, ready to read text.

use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use held_nn::Matrix;
use held_nn::arrays::{Arrays, Dtype, find, floats};
use held_nn::kernels::add;
use held_nn::quantise::restore;
use held_nn::transformer::{FrozenNorm, Layer, Sizes};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::layout::{Layout, Purpose, lay_out};
use crate::pieces::Pieces;

pub(crate) const TOKENISER: &str = "tokeniser";
pub(crate) const PIECE_TABLE: &str = "pieces";
pub(crate) const PIECE_SCALES: &str = "pieces.scales";
pub(crate) const POSITION_TABLE: &str = "positions";
pub(crate) const EMBEDDING_NORM: &str = "embedded";
/// Windows go through the layers together up to this many rows, whose states then stay in the cache.
const BATCH_ROWS: usize = 384;

pub(crate) fn layer_name(layer: usize) -> String {
    format!("layer.{layer}")
}

/// An encoder's name and sizes, as a model file holds them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// On the hub, or the last part of its folder's path.
    pub name: String,
    /// Of a state.
    pub width: usize,
    pub(crate) heads: usize,
    pub(crate) inner_width: usize,
    /// How many there are.
    pub layers: usize,
    pub(crate) positions: usize,
    pub(crate) vocabulary: usize,
    pub(crate) epsilon: f32,
}

impl Description {
    /// Those of each layer.
    pub fn sizes(&self) -> Sizes {
        Sizes { width: self.width, heads: self.heads, inner_width: self.inner_width, epsilon: self.epsilon }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let sizes = [
            ("width", self.width, 1, 8192),
            ("number of heads", self.heads, 1, 256),
            ("inner width", self.inner_width, 1, 32768),
            ("number of layers", self.layers, 1, 96),
            ("number of positions", self.positions, 8, 100_000),
            ("number of pieces", self.vocabulary, 3, 4_000_000),
        ];
        if let Some((name, size, least, most)) =
            sizes.iter().find(|(_, size, least, most)| !(least..=most).contains(&size))
        {
            return Err(format!("the encoder's {name} is {size}, and must be from {least} to {most}"));
        }
        match self.width.is_multiple_of(self.heads) && self.epsilon > 0.0 {
            true => Ok(()),
            false => {
                Err("the encoder's width must be a multiple of its heads, and its epsilon above 0".into())
            }
        }
    }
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
    /// Empty if the table of pieces is in f32.
    piece_scales: Vec<f32>,
    positions: Matrix,
    norm: FrozenNorm,
    layers: Vec<Layer>,
}

impl Encoder {
    /// From what [`Encoder::description`] and [`Encoder::arrays`] gave.
    pub fn new(description: Description, arrays: Arrays<'static>) -> Result<Self, String> {
        description.check()?;
        let Description { width, positions, vocabulary, .. } = description;
        let sizes = description.sizes();
        let table = |dtype| find(&arrays, PIECE_TABLE, dtype, Some(&[vocabulary, width]));
        let piece_scales = match table(Dtype::I8) {
            Ok(_) => floats(&arrays, PIECE_SCALES, &[vocabulary])?,
            Err(_) => table(Dtype::F32).map(|_| Vec::new())?,
        };
        let arrays = Arc::new(arrays);
        let layer = |layer| Layer::new(&arrays, &layer_name(layer), &sizes);
        Ok(Self {
            pieces: Pieces::new(&find(&arrays, TOKENISER, Dtype::U8, None)?.bytes, vocabulary)?,
            positions: Matrix::from_values(
                positions,
                width,
                floats(&arrays, POSITION_TABLE, &[positions, width])?,
            ),
            norm: FrozenNorm::new(&arrays, EMBEDDING_NORM, &sizes)?,
            layers: (0..description.layers).map(layer).collect::<Result<_, _>>()?,
            piece_scales,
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
        let mut states =
            Matrix::zeros(windows.iter().map(|window| window.len()).sum(), self.description.width);
        let (mut ranges, mut row) = (Vec::new(), 0);
        for window in windows {
            ranges.push(row..row + window.len());
            for (position, &id) in window.iter().enumerate() {
                self.embed(id as usize, states.row_mut(row));
                add(states.row_mut(row), self.positions.row(position));
                row += 1;
            }
        }
        self.norm.forward(&mut states);
        self.layers[..layers].iter().fold(states, |states, layer| layer.forward(states, &ranges, None))
    }

    /// A piece that was added to the tokeniser and not to the weights stays at zero.
    fn embed(&self, piece: usize, row: &mut [f32]) {
        let table = &self.arrays[PIECE_TABLE].bytes;
        if let Some(&scale) = self.piece_scales.get(piece) {
            restore(&table[piece * row.len()..], scale, row);
        } else if piece < self.description.vocabulary {
            let values = table[4 * piece * row.len()..].as_chunks().0;
            row.iter_mut().zip(values).for_each(|(value, &bytes)| *value = f32::from_le_bytes(bytes));
        }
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
