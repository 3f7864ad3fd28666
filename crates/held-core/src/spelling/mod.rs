//! One word as it was written and as it was meant. Stored models depend on all of it.

mod case;
mod look_alikes;
mod mend;

pub use case::{Case, capitalised};
pub use look_alikes::{Swap, each_swap, letter_for, swaps};
pub use mend::{is_invisible, mended, whole_words};
