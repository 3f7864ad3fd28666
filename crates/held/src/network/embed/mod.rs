//! Words to vectors. Side by side stand sums of table rows, the pre-trained vector, and the characters.
//!
//! A table that finds its rows by exact key memorises. So training often hides rare features, as they will be missing
//! for new words.

mod capitals;
mod characters;

use held_nn::kernels::add_scaled;
use held_nn::table::{Lookup, Table};
use held_nn::{Gradients, Linear, Matrix, Params};

pub(crate) use capitals::{CapitalsConfig, Embeddings};
use capitals::{WordAndCapitals, bound_for, capitalisation};
use characters::{CharacterLstm, CharacterTape, Spellings};

use crate::features::{self, Feature};
use crate::keys::KeyIndex;
use crate::lexicon::Lexicon;
use crate::reading::{Seen, is_break};
use crate::vectors;

/// The identity of every break.
pub(super) const BREAK: u64 = 1;

/// Random rows that are read at a fixed length start at this one. A step turns a row less the longer it is, and at the length
/// of 10 that `plsner` reads, most words would keep their random directions.
const FIRST_LENGTH: f64 = 1.0;

/// What the tables know of one word. Its lookups count slots from the word's own row.
#[derive(Clone, Default)]
pub(crate) struct Word {
    lookups: Vec<Lookup>,
    vector: Option<u32>,
    capitalisation: usize,
    /// This is empty unless the network reads characters.
    spelling: String,
    /// This is equal for words that differ only in case.
    pub identity: u64,
}

/// The words of a batch, ready to be embedded.
#[derive(Default)]
pub(crate) struct Words {
    lookups: Vec<Lookup>,
    vectors: Vec<Option<u32>>,
    capitalisations: Vec<usize>,
    spellings: Spellings,
    pub identities: Vec<u64>,
}

impl Words {
    /// It keeps its memory.
    pub fn clear(&mut self) {
        self.lookups.clear();
        self.vectors.clear();
        self.capitalisations.clear();
        self.spellings = Spellings::default();
        self.identities.clear();
    }

    /// Takes the vector from the word that was pushed last.
    pub fn hide_last_vector(&mut self) {
        self.vectors.last_mut().map(Option::take);
    }
}

/// How the pre-trained vector enters.
enum VectorInput {
    Absent,
    /// A learned layer brings it to two slots' width, which keeps the layer above narrow.
    Projected(Linear),
    Frozen,
    /// It is multiplied by this scale. The table holds what fine-tuning has added to it.
    Tuned(f32),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct EmbedderConfig {
    /// A vector that is not tuned goes through a learned layer.
    pub projects_vectors: bool,
    /// A BiLSTM reads each word's characters.
    pub characters: bool,
    /// Each word is held to a fixed length, beside an embedding of its capitalisation.
    pub capitals: Option<CapitalsConfig>,
}

pub(crate) struct Embedder {
    pub lexicon: Lexicon,
    pub keys: KeyIndex,
    table: Table,
    vector_input: VectorInput,
    characters: Option<CharacterLstm>,
    capitals: Option<WordAndCapitals>,
}

pub(super) struct EmbedderTape {
    pretrained: Matrix,
    /// The words before their length was fixed, if it was.
    unscaled: Matrix,
    characters: Option<CharacterTape>,
}

impl Embedder {
    pub fn new(params: &mut Params, lexicon: Lexicon, keys: KeyIndex, config: EmbedderConfig) -> Self {
        let width = lexicon.table_width;
        let length = config.capitals.map(|capitals| capitals.length);
        let bound = if lexicon.tunes_vectors() {
            0.0
        } else {
            length.map_or(0.1, |_| bound_for(FIRST_LENGTH, width))
        };
        let table = Table::new(params, "embed.table", [keys.keys().len(), width], bound);
        let vector_input = match &lexicon.vectors {
            None => VectorInput::Absent,
            Some(_) if lexicon.tunes_vectors() => {
                VectorInput::Tuned(length.map_or(1.0, |length| length as f32 / vectors::LENGTH))
            }
            Some(vectors) if config.projects_vectors => {
                VectorInput::Projected(Linear::new(params, "embed.vectors", vectors.width(), 2 * width))
            }
            Some(_) => VectorInput::Frozen,
        };
        let characters = config.characters.then(|| CharacterLstm::new(params));
        let capitals = config.capitals.map(|capitals| WordAndCapitals::new(params, width, capitals));
        Self { lexicon, keys, table, vector_input, characters, capitals }
    }

    /// The widths of the table's, the vector's and the characters' part.
    fn widths(&self) -> [usize; 3] {
        let vector = match self.vector_input {
            VectorInput::Absent | VectorInput::Tuned(_) => 0,
            VectorInput::Projected(_) => 2 * self.lexicon.table_width,
            VectorInput::Frozen => self.lexicon.vector_width(),
        };
        [
            self.lexicon.slots() * self.lexicon.table_width,
            vector,
            self.characters.as_ref().map_or(0, |_| characters::WIDTH),
        ]
    }

    pub fn width(&self) -> usize {
        self.widths().iter().sum::<usize>() + self.capitals.as_ref().map_or(0, |input| input.capitals.width)
    }

    pub fn clear_rows(&self, params: &mut Params, rows: &[usize]) {
        self.table.clear_rows(params, rows);
    }

    /// Fills `word` from what is `seen`. Features that training never saw are left out.
    pub fn look_up(&self, seen: &Seen, features: &mut Vec<Feature>, word: &mut Word) {
        (word.identity, word.vector) = self.lexicon.describe_for(&self.keys, seen, features);
        if is_break(&seen.word) {
            word.identity = BREAK;
        }
        word.lookups.clear();
        let take = |at: usize, row| {
            word.lookups.push(Lookup { row, slot: features[at].slot, weight: features[at].weight })
        };
        self.keys.each_known(features, |feature| feature.key, take);
        if self.capitals.is_some() {
            word.capitalisation = capitalisation(&features::exact(&seen.word));
        }
        if self.characters.is_some() {
            word.spelling = features::exact(&seen.word).into_owned();
        }
    }

    /// Appends a word to a batch, with those of its lookups that `keep` accepts.
    pub fn push(&self, words: &mut Words, word: &Word, keep: impl FnMut(&&Lookup) -> bool) {
        let first_slot = (words.identities.len() * self.lexicon.slots()) as u32;
        let placed = |lookup: &Lookup| Lookup { slot: first_slot + lookup.slot, ..*lookup };
        words.lookups.extend(word.lookups.iter().filter(keep).map(placed));
        words.vectors.push(word.vector);
        words.identities.push(word.identity);
        words.capitalisations.push(word.capitalisation);
        if self.characters.is_some() {
            words.spellings.push(&word.spelling);
        }
    }

    /// `[words, width]`
    pub(super) fn forward(&self, params: &Params, words: &Words) -> (Matrix, EmbedderTape) {
        let mut output = Matrix::zeros(words.identities.len(), self.widths()[0]);
        self.table.forward(params, &words.lookups, &mut output);
        let pretrained = self
            .lexicon
            .vectors
            .as_ref()
            .map_or_else(Matrix::default, |vectors| vectors.matrix(&words.vectors));
        match &self.vector_input {
            VectorInput::Absent => {}
            VectorInput::Projected(projection) => {
                output = output.beside(&projection.forward(params, &pretrained))
            }
            VectorInput::Frozen => output = output.beside(&pretrained),
            VectorInput::Tuned(scale) => add_scaled(output.values_mut(), *scale, pretrained.values()),
        }
        let characters = self.characters.as_ref().map(|characters| {
            let (spelled, tape) = characters.forward(params, &words.spellings);
            output = output.beside(&spelled);
            tape
        });
        let (output, unscaled) = match &self.capitals {
            Some(input) => (input.forward(params, &output, &words.capitalisations), output),
            None => (output, Matrix::default()),
        };
        (output, EmbedderTape { pretrained, unscaled, characters })
    }

    pub(super) fn backward(
        &self,
        params: &Params,
        words: Words,
        tape: EmbedderTape,
        d_output: Matrix,
        gradients: &mut Gradients,
    ) {
        let [table, vector, _] = self.widths();
        let d_output = match &self.capitals {
            Some(input) => {
                input.backward(params, &tape.unscaled, &words.capitalisations, &d_output, gradients)
            }
            None => d_output,
        };
        if table == d_output.columns() {
            return self.table.backward(words.lookups, d_output, gradients);
        }
        let (d_table, d_rest) = d_output.split(table);
        let (d_vector, d_characters) = d_rest.split(vector);
        self.table.backward(words.lookups, d_table, gradients);
        if let VectorInput::Projected(projection) = &self.vector_input {
            projection.backward_to_weights(params, &tape.pretrained, &d_vector, gradients);
        }
        if let Some((characters, tape)) = self.characters.as_ref().zip(tape.characters) {
            characters.backward(params, words.spellings, tape, &d_characters, gradients);
        }
    }
}
