//! The other forms of a masked name: in another case, inflected, broken, escaped, or inside an address.

mod escapes;
mod letters;
mod names;
mod ordinary;
mod search;

pub(crate) use letters::{Gap, Letters};
pub(crate) use names::Names;
pub(crate) use ordinary::is_generic;
pub use ordinary::{is_function_word, is_ordinary};
pub(crate) use search::Setting;
