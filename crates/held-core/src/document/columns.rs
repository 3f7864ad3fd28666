//! The tokens and tags of a document that came from a column file.

use super::Entity;

/// What a column file says beyond the text and the entities.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// Each row gives a token.
    pub tokens: Vec<FileToken>,
    /// GermEval's layout has an outer and an inner column. These are its entities, `depth` being the column.
    pub two_levels: Option<Vec<Entity>>,
    /// Sentences start at these tokens, in a file with `-DOCSTART-` lines.
    pub sentence_starts: Vec<usize>,
    /// How many columns hold tags.
    pub tag_columns: usize,
    /// An even number of columns may be gold and predictions, so their entities are kept, `depth` being the column.
    pub by_column: Vec<Entity>,
}

impl Columns {
    /// Keeps only the tokens, for a document whose entities have changed.
    pub fn forget_tags(&mut self) {
        self.two_levels = None;
        self.tag_columns = 0;
        self.by_column = Vec::new();
    }
}

/// One row of a column file, in code points.
#[derive(Clone, Copy, Debug)]
pub struct FileToken {
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// The line is 0 if the token has none of its own.
    pub line: u64,
}

impl FileToken {
    /// A token with no line of its own.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end, line: 0 }
    }
}
