//! What a training tells its listener.

/// Something that happened in training.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A fact about the data or the run, for the user to read.
    Notice(String),
    /// Something was repaired or left out, or cannot be learned. The message counts and locates the cases.
    Warning(String),
    /// The weights were updated.
    #[non_exhaustive]
    Step {
        /// The current epoch, from 1. In a recipe with two networks, each counts its own.
        epoch: usize,
        /// The share of it that is done, from 0 to 1.
        done: f64,
        /// The epoch after which training stops, unless the dev score improves.
        last_epoch: usize,
    },
    /// Word vectors are being learned.
    #[non_exhaustive]
    Vectors {
        /// The share of that work that is done, from 0 to 1.
        done: f64,
    },
    /// A file of the encoder is being downloaded.
    #[non_exhaustive]
    Download {
        /// The name of the file.
        file: String,
        /// How much of it has arrived.
        bytes: u64,
        /// The size of the file.
        total: u64,
    },
    /// The encoder's frozen layers are reading the documents.
    #[non_exhaustive]
    Encoding {
        /// The share of that work that is done, from 0 to 1.
        done: f64,
    },
    /// The teacher is labelling the unlabelled text.
    #[non_exhaustive]
    Teaching {
        /// How many tokens are done.
        tokens: u64,
    },
    /// An epoch ended, and its checkpoint is written.
    #[non_exhaustive]
    Epoch {
        /// Its number, from 1.
        epoch: usize,
        /// The loss per labelled token.
        loss: f64,
        /// Exact-span micro F1 on dev, from 0 to 1.
        dev_f1: f64,
        /// The F1 of the dev rows by a vote among their mentions, if the data are whole documents. It then counts as much.
        dev_row_f1: Option<f64>,
        /// No earlier epoch scored higher, so these weights are kept for now.
        best: bool,
    },
}
