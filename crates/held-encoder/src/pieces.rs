//! Word pieces, by the `tokenizers` crate.

use std::ops::Range;
use std::path::Path;

use held_corpus::{Place, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::{Model, Tokenizer};

use crate::config::{parse, read_text};
use crate::hub::{TOKENIZER, TOKENIZER_CONFIG, VOCABULARY};

/// What `tokenizer_config.json` says of a `vocab.txt`.
#[derive(Default, Deserialize)]
struct Casing {
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

/// A checkpoint's `tokenizer.json`, or one made from its `vocab.txt`.
pub(crate) fn read_definition(folder: &Path) -> Result<String> {
    let [whole, vocabulary, settings] =
        [TOKENIZER, VOCABULARY, TOKENIZER_CONFIG].map(|name| folder.join(name));
    if whole.exists() {
        let text = read_text(&whole)?;
        parse::<serde::de::IgnoredAny>(&text, &whole)?;
        return Ok(text);
    }
    let text = read_text(&vocabulary)?;
    let ids: Map<String, Value> =
        text.lines().enumerate().map(|(id, piece)| (piece.into(), id.into())).collect();
    let id = |piece: &str| {
        let missing = || Place::of_path(&vocabulary).error(format!("it lacks {piece}; fetch the file again"));
        ids.get(piece).ok_or_else(missing)
    };
    id("[UNK]")?;
    let casing: Casing =
        if settings.exists() { parse(&read_text(&settings)?, &settings)? } else { Casing::default() };
    let has_capitals = || ids.keys().any(|piece| piece.starts_with(|c: char| c.is_ascii_uppercase()));
    let definition = json!({
        "version": "1.0",
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": casing.tokenize_chinese_chars.unwrap_or(true),
            "strip_accents": casing.strip_accents,
            "lowercase": casing.do_lower_case.unwrap_or_else(|| !has_capitals()),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", id("[CLS]")?], "sep": ["[SEP]", id("[SEP]")?]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": ids,
        },
    });
    Ok(definition.to_string())
}

pub(crate) struct Pieces {
    tokenizer: Tokenizer,
    /// The pieces before and after each window.
    pub edges: [u32; 2],
}

impl Pieces {
    /// `vocabulary` is the number of pieces that the weights know.
    pub fn new(definition: &[u8], vocabulary: usize) -> Result<Self, String> {
        let invalid = |problem| format!("its tokeniser cannot be used: {problem}");
        // The crate panics on some damaged definitions.
        let parsed = std::panic::catch_unwind(|| Tokenizer::from_bytes(definition));
        let mut tokenizer = parsed.unwrap_or_else(|_| Err("it is damaged".into())).map_err(invalid)?;
        tokenizer.with_truncation(None).map_err(invalid)?;
        tokenizer.with_padding(None);
        // "[SEP]" or "</s>" in a document is text.
        tokenizer.set_encode_special_tokens(true);
        // This fails now if there is no piece for the unknown.
        tokenizer.encode("a \u{1d11e}\u{a66e}", false).map_err(invalid)?;
        let edges: [u32; 2] = (tokenizer.encode("", true).map_err(invalid)?.get_ids().try_into())
            .map_err(|_| invalid("it does not put one piece before a text and one after".into()))?;
        if tokenizer.get_model().get_vocab_size() > vocabulary
            || edges.iter().any(|&id| id as usize >= vocabulary)
        {
            return Err(format!("its tokeniser has more pieces than the {vocabulary} of its weights"));
        }
        Ok(Self { tokenizer, edges })
    }

    /// Each piece with its bytes in `text`.
    pub fn split(&self, text: &str) -> Vec<(u32, Range<usize>)> {
        // Only a missing piece for the unknown makes this fail, and `new` has tried that.
        let encoding = self.tokenizer.encode(text, false).unwrap_or_default();
        let pieces = encoding.get_ids().iter().zip(encoding.get_offsets());
        // XLM-R's vocabulary matches "</s>" in spite of `set_encode_special_tokens`.
        pieces
            .filter(|(id, _)| !self.edges.contains(id))
            .map(|(&id, &(start, end))| (id, start..end))
            .collect()
    }
}
