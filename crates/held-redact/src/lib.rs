//! Hides names wherever they occur in a record, and puts them back. It keeps nothing that was not read or asked for.
//!
//! ```text
//! a model's masks → groups → their other forms (forms/) → stretches → stand-ins (style/) → the key
//! ```

mod fields;
mod forms;
mod groups;
mod key;
mod kind;
mod language;
mod redaction;
mod restore;
mod stretches;
mod style;
mod tally;

pub use fields::{Selected, Selection};
pub use forms::{is_function_word, is_ordinary};
pub use key::{KeyLine, Replacement, checksum};
pub use kind::Kind;
pub use redaction::{Masks, Redaction};
pub use restore::Restored;
pub use style::Style;
pub use tally::{Needs, Tally};
