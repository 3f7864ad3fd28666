//! A text's words in the form in which names are compared.

use std::ops::Range;

use crate::names::fold;
use crate::offsets::ByteSpan;
use crate::tokenise::{Token, tokenise};

pub(super) struct Words<'a> {
    text: &'a str,
    pub tokens: Vec<Token>,
    /// All folded words, each with a space after it.
    folded: String,
    /// Each word starts here in `folded`, whose length comes last.
    starts: Vec<usize>,
}

impl<'a> Words<'a> {
    /// Cuts the text as a model does.
    pub fn new(text: &'a str) -> Self {
        Self::of_tokens(text, tokenise(text))
    }

    /// Cuts the text as a file's name is read: without punctuation, and with `AdaQuill` as two words.
    pub fn of_identifier(text: &'a str) -> Self {
        let mut tokens = Vec::new();
        for token in
            tokenise(text).into_iter().filter(|token| token.bytes.of(text).starts_with(char::is_alphanumeric))
        {
            let word = token.bytes.of(text);
            let origin = token.bytes.start();
            let mut from_byte = 0;
            let mut from = token.start;
            let mut follows_lower = false;
            for ((byte, c), at) in word.char_indices().chain([(word.len(), ' ')]).zip(token.start..) {
                if byte == word.len() || (follows_lower && c.is_uppercase()) {
                    tokens.push(Token {
                        bytes: ByteSpan::new(origin + from_byte, origin + byte),
                        start: from,
                        end: at,
                    });
                    from_byte = byte;
                    from = at;
                }
                follows_lower = c.is_lowercase();
            }
        }
        Self::of_tokens(text, tokens)
    }

    fn of_tokens(text: &'a str, tokens: Vec<Token>) -> Self {
        let mut folded = String::new();
        let mut starts = vec![0];
        for token in &tokens {
            fold(token.bytes.of(text), &mut folded);
            folded.push(' ');
            starts.push(folded.len());
        }
        Self { text, tokens, folded, starts }
    }

    pub fn folded(&self, run: Range<usize>) -> &str {
        &self.folded[self.starts[run.start]..self.starts[run.end]]
    }

    pub fn written(&self, run: Range<usize>) -> &'a str {
        self.tokens[run.start].bytes.through(self.tokens[run.end - 1].bytes).of(self.text)
    }

    /// It counts code points.
    pub fn extent(&self, run: Range<usize>) -> Range<usize> {
        self.tokens[run.start].start as usize..self.tokens[run.end - 1].end as usize
    }
}
