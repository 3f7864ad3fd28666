//! Kernels, layers, the CRF and the optimiser. No text.
//!
//! Each layer has its forward and backward pass side by side. A layer holds only the ids of its weights:
//! the values live in [`Params`], which threads share, and each thread adds to [`Gradients`] of its own.
//!
//! The layers are our own because general frameworks for Rust ran an LSTM of this size at under half the speed. Buffers
//! are allocated for a batch and not for a sentence, and a batch holds sequences of like length, without padding.

pub mod arrays;
pub mod attention;
pub mod check;
pub mod crf;
mod dropout;
mod gemm;
pub mod halves;
mod instructions;
mod int8;
pub mod kernels;
pub mod length;
mod linear;
pub mod losses;
pub mod lstm;
mod matrix;
pub mod maxout;
pub mod optimiser;
mod params;
pub mod quantise;
pub mod similar;
pub mod skipgram;
pub mod softmax;
mod standardiser;
pub mod table;
pub mod transformer;
mod wide;
mod workers;

pub use dropout::Dropout;
pub use fastrand::Rng;
pub use instructions::check_instructions;
pub use int8::TILE;
pub use linear::{InputRows, Linear, Mlp, MlpTape};
pub use matrix::Matrix;
pub use params::{Gradients, Init, ParamId, Params, Tensor};
pub use standardiser::Standardiser;
pub use workers::Workers;
