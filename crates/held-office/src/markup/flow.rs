//! A text that is put together from many pieces of markup, and the way back from its edits to them.

use std::ops::Range;

use crate::pass::{Edit, edited, within};

#[derive(Default)]
pub(super) struct Flow {
    pub text: String,
    length: usize,
    /// Each piece's number in its file, with its code points and its bytes here.
    pieces: Vec<(usize, Range<usize>, Range<usize>)>,
}

impl Flow {
    /// Adds what stands for markup, such as a line end.
    pub fn add(&mut self, text: &str) {
        self.text += text;
        self.length += text.chars().count();
    }

    pub fn add_piece(&mut self, number: usize, text: &str) {
        let (start, first_byte) = (self.length, self.text.len());
        self.add(text);
        self.pieces.push((number, start..self.length, first_byte..self.text.len()));
    }

    /// Ends a cell or a row with this `mark`, which takes the place of the end of its last paragraph.
    pub fn close(&mut self, mark: &str) {
        let is_markup = self.pieces.last().is_none_or(|(_, _, bytes)| bytes.end < self.text.len());
        if is_markup && self.text.ends_with(['\n', '\t']) && !(mark == "\t" && self.text.ends_with('\t')) {
            self.text.pop();
            self.length -= 1;
        }
        self.add(mark);
    }

    /// Sets a raised mark apart from the word before it.
    pub fn before_superscript(&mut self) {
        if crate::ends_with_word(self.text.chars()) {
            self.add(" ");
        }
    }

    /// Ends the line, unless it is empty.
    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with(['\n', '\t']) {
            self.add("\n");
        }
    }

    /// The new text of each piece that the `edits` touch. A stand-in goes into the first.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Vec<(usize, String)> {
        for edit in &mut edits {
            let first = self
                .pieces
                .get(self.pieces.partition_point(|(_, extent, _)| extent.end <= edit.extent.start));
            edit.extent.start = first.map_or(edit.extent.end, |(_, extent, _)| {
                extent.start.clamp(edit.extent.start, edit.extent.end)
            });
        }
        edits.retain(|edit| !edit.extent.is_empty());
        let piece = |(number, extent, bytes): &(usize, Range<usize>, Range<usize>)| {
            let own = within(&edits, extent.clone());
            (!own.is_empty()).then(|| (*number, edited(&self.text[bytes.clone()], &own)))
        };
        self.pieces.iter().filter_map(piece).collect()
    }
}
