//! Words to vectors. Side by side stand sums of table rows, the pre-trained vector, and the characters.

use held_nn::kernels::add;
use held_nn::table::{Lookup, Table};
use held_nn::{Gradients, Linear, Matrix, Params};

use super::characters::{self, CharacterLstm, CharacterTape, Spellings};
use crate::features::{self, Feature};
use crate::keys::KeyIndex;
use crate::lexicon::Lexicon;
use crate::recipe::{Settings, WordInput};

/// What the tables know of one word. Its lookups count slots from the word's own row.
#[derive(Clone, Default)]
pub(crate) struct Word {
    lookups: Vec<Lookup>,
    vector: Option<u32>,
    /// Empty unless the network reads characters.
    spelling: String,
    /// Equal for words that differ only in case.
    pub identity: u64,
}

/// The words of a batch, ready to be embedded.
#[derive(Default)]
pub(crate) struct Words {
    lookups: Vec<Lookup>,
    vectors: Vec<Option<u32>>,
    spellings: Spellings,
    pub identities: Vec<u64>,
}

/// How the pre-trained vector enters.
enum VectorInput {
    Absent,
    /// Through a learned layer, to two slots' width, which keeps the layer above narrow.
    Projected(Linear),
    Frozen,
    /// The table holds what fine-tuning has added to it.
    Tuned,
}

pub(crate) struct Embedder {
    pub lexicon: Lexicon,
    pub keys: KeyIndex,
    table: Table,
    table_width: usize,
    vector_input: VectorInput,
    characters: Option<CharacterLstm>,
}

pub(super) struct EmbedderTape {
    pretrained: Matrix,
    characters: Option<CharacterTape>,
}

impl Embedder {
    pub(super) fn new(params: &mut Params, settings: &Settings, lexicon: Lexicon, keys: KeyIndex) -> Self {
        let table_width = lexicon.table_width(settings);
        let tuned = settings.base.is_blstm_crf() && settings.words == WordInput::Tuned;
        let table = Table::new(
            params,
            "embed.table",
            [keys.keys().len(), table_width],
            if tuned { 0.0 } else { 0.1 },
        );
        let vector_input = match &lexicon.vectors {
            None => VectorInput::Absent,
            Some(_) if tuned => VectorInput::Tuned,
            Some(_) if settings.base.is_blstm_crf() => VectorInput::Frozen,
            Some(vectors) => {
                VectorInput::Projected(Linear::new(params, "embed.vectors", vectors.width(), 2 * table_width))
            }
        };
        let characters =
            (settings.base.is_blstm_crf() && settings.characters).then(|| CharacterLstm::new(params));
        Self { lexicon, keys, table, table_width, vector_input, characters }
    }

    /// The widths of the table's, the vector's and the characters' part.
    fn widths(&self) -> [usize; 3] {
        let vector = match self.vector_input {
            VectorInput::Absent | VectorInput::Tuned => 0,
            VectorInput::Projected(_) => 2 * self.table_width,
            VectorInput::Frozen => self.lexicon.vector_width(),
        };
        [
            self.lexicon.slots() * self.table_width,
            vector,
            self.characters.as_ref().map_or(0, |_| characters::WIDTH),
        ]
    }

    pub(super) fn width(&self) -> usize {
        self.widths().iter().sum()
    }

    /// Fills `word` from its `text`. Features that training never saw are left out.
    pub fn look_up(&self, text: &str, features: &mut Vec<Feature>, word: &mut Word) {
        (word.identity, word.vector) = self.lexicon.describe(text, features);
        word.lookups.clear();
        let known = |&Feature { key, slot, weight }: &Feature| {
            Some(Lookup { row: self.keys.row(key)?, slot, weight })
        };
        word.lookups.extend(features.iter().filter_map(known));
        if self.characters.is_some() {
            word.spelling = features::exact(text).into_owned();
        }
    }

    /// Appends a word to a batch, with those of its lookups that `keep` accepts.
    pub fn push(&self, words: &mut Words, word: &Word, keep: impl FnMut(&&Lookup) -> bool) {
        let first_slot = (words.identities.len() * self.lexicon.slots()) as u32;
        let placed = |lookup: &Lookup| Lookup { slot: first_slot + lookup.slot, ..*lookup };
        words.lookups.extend(word.lookups.iter().filter(keep).map(placed));
        words.vectors.push(word.vector);
        words.identities.push(word.identity);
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
            VectorInput::Tuned => add(output.values_mut(), pretrained.values()),
        }
        let characters = self.characters.as_ref().map(|characters| {
            let (spelled, tape) = characters.forward(params, &words.spellings);
            output = output.beside(&spelled);
            tape
        });
        (output, EmbedderTape { pretrained, characters })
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
        if table == d_output.columns() {
            return self.table.backward(words.lookups, d_output, gradients);
        }
        let (d_table, d_rest) = d_output.split(table);
        let (d_vector, d_characters) = d_rest.split(vector);
        self.table.backward(words.lookups, d_table, gradients);
        if let VectorInput::Projected(projection) = &self.vector_input {
            projection.backward_to_weights(&tape.pretrained, &d_vector, gradients);
        }
        if let Some((characters, tape)) = self.characters.as_ref().zip(tape.characters) {
            characters.backward(params, words.spellings, tape, &d_characters, gradients);
        }
    }
}
