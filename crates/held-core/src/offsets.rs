//! Users see offsets in code points. Byte offsets stay behind [`ByteSpan`].

use crate::ascii::Bytes;

/// A stretch of a text in UTF-8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSpan {
    start: u32,
    end: u32,
}

impl ByteSpan {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Its first byte.
    #[inline]
    pub fn start(self) -> usize {
        self.start as usize
    }

    /// One past its last byte.
    #[inline]
    pub fn end(self) -> usize {
        self.end as usize
    }

    /// The stretch itself.
    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    /// Its first byte's value, unless it starts at the end of the `text`.
    #[inline]
    pub(crate) fn lead(self, text: &str) -> u8 {
        text.as_bytes().get(self.start()).copied().unwrap_or(0)
    }

    /// All of its bytes, if it is short.
    #[inline]
    pub fn packed(self, text: &str) -> Option<Bytes> {
        Bytes::at(text, self.start()).first(self.end() - self.start())
    }

    /// Returns the span from the start of this one to the end of `last`.
    #[inline]
    pub fn through(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    /// The empty span at its end.
    #[inline]
    pub fn end_point(self) -> Self {
        Self { start: self.end, end: self.end }
    }

    /// The gap between this span and the `next`.
    #[inline]
    pub fn until(self, next: Self) -> Self {
        Self { start: self.end, end: next.start }
    }
}

/// Slices a text by code points, in constant time per slice.
pub struct CharIndex<'a> {
    text: &'a str,
    /// The byte at which each code point starts, then the text's length. Empty for ASCII.
    starts: Vec<u32>,
}

impl<'a> CharIndex<'a> {
    /// Indexes `text`.
    pub fn new(text: &'a str) -> Self {
        let starts = match text.is_ascii() {
            true => Vec::new(),
            false => text.char_indices().map(|(at, _)| at).chain([text.len()]).map(|at| at as u32).collect(),
        };
        Self { text, starts }
    }

    /// The number of code points.
    pub fn count(&self) -> usize {
        self.starts.len().checked_sub(1).unwrap_or(self.text.len())
    }

    /// The bytes of code points `start..end`, which lie in the text.
    pub fn bytes(&self, start: usize, end: usize) -> ByteSpan {
        let byte = |at: usize| self.starts.get(at).map_or(at, |&byte| byte as usize);
        ByteSpan::new(byte(start), byte(end))
    }

    /// `text[start:end]` as Python means it, if both lie in the text.
    pub fn slice(&self, start: usize, end: usize) -> Option<&'a str> {
        if self.starts.is_empty() {
            return self.text.get(start..end);
        }
        self.text.get(*self.starts.get(start)? as usize..*self.starts.get(end)? as usize)
    }
}
