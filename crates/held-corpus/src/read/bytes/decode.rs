//! Turns text of any encoding into UTF-8. What cannot be decoded comes out as invalid UTF-8, so that the
//! reader above, which knows the line, reports it.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::sync::{Arc, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{BUFFER_BYTES, Bytes, buffered};

/// What the encoding turned out to be. It stays open while all is ASCII.
#[derive(Clone, Copy)]
pub(in crate::read) struct Verdict {
    pub encoding: &'static Encoding,
    pub has_mark: bool,
    pub is_guess: bool,
}

pub(in crate::read) struct Decoded {
    bytes: Bytes,
    pub verdict: Arc<OnceLock<Verdict>>,
    /// `None` for UTF-8, which passes as it is.
    decoder: Option<Decoder>,
    ready: VecDeque<u8>,
}

/// Without a mark, UTF-16 shows by zeros in every other byte.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let pairs = start[..start.len().min(400)].as_chunks::<2>().0;
    match [0, 1].map(|side| pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count()) {
        [first, second] if second > 1 && 2 * second > pairs.len() && first * 8 < second => Some(UTF_16LE),
        [first, second] if first > 1 && 2 * first > pairs.len() && second * 8 < first => Some(UTF_16BE),
        _ => None,
    }
}

/// A few bad bytes among good UTF-8 are damage, and so are control characters in any guess.
fn guess(sample: &[u8]) -> &'static Encoding {
    let count = |(good, bad), chunk: std::str::Utf8Chunk| {
        (
            good + chunk.valid().chars().filter(|c| !c.is_ascii()).count(),
            bad + usize::from(!chunk.invalid().is_empty()),
        )
    };
    let (good, bad) = sample.utf8_chunks().fold((0, 0), count);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    // A Western domain tips short samples towards Windows-1252.
    let encoding = detector.guess(Some(b"pt"), Utf8Detection::Deny);
    let is_noise = |c: char| c.is_control() && !c.is_whitespace();
    if good >= bad || encoding.decode_without_bom_handling(sample).0.contains(is_noise) {
        UTF_8
    } else {
        encoding
    }
}

impl Decoded {
    pub fn new(bytes: Bytes, given: Option<&'static Encoding>) -> io::Result<Self> {
        // What is at hand is looked at for each read, so it must be little, also of a file in memory.
        let mut bytes = buffered(bytes);
        let start = bytes.fill_buf()?;
        let mark = Encoding::for_bom(start);
        let encoding = mark.map(|(encoding, _)| encoding).or(given).or_else(|| unmarked_utf16(start));
        bytes.consume(mark.map_or(0, |(_, length)| length));
        let mut decoded = Self { bytes, verdict: Arc::default(), decoder: None, ready: VecDeque::new() };
        encoding.inspect(|encoding| {
            decoded.settle(Verdict { encoding, has_mark: mark.is_some(), is_guess: false })
        });
        Ok(decoded)
    }

    fn settle(&mut self, verdict: Verdict) {
        self.decoder =
            (verdict.encoding != UTF_8).then(|| verdict.encoding.new_decoder_without_bom_handling());
        self.verdict.get_or_init(|| verdict);
    }

    /// Decides at the first bytes beyond ASCII. It waits for more only if those are not UTF-8.
    fn look(&mut self) -> io::Result<()> {
        let at_hand = self.bytes.fill_buf()?;
        if at_hand.is_ascii() {
            return Ok(());
        }
        let mut encoding = UTF_8;
        if std::str::from_utf8(at_hand).is_err() {
            let (mut rest, mut sample) =
                (std::mem::replace(&mut self.bytes, Box::new(io::empty())), Vec::new());
            rest.by_ref().take(4 * BUFFER_BYTES as u64).read_to_end(&mut sample)?;
            encoding = guess(&sample);
            self.bytes = Box::new(Cursor::new(sample).chain(rest));
        }
        self.settle(Verdict { encoding, has_mark: false, is_guess: encoding != UTF_8 });
        Ok(())
    }
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.verdict.get().is_none() {
            self.look()?;
        }
        while let Some(decoder) = self.decoder.as_mut().filter(|_| self.ready.is_empty()) {
            let (input, mut output) = (self.bytes.fill_buf()?, [0; 4096]);
            let (outcome, read, written) =
                decoder.decode_to_utf8_without_replacement(input, &mut output, input.is_empty());
            self.ready.extend(&output[..written]);
            self.ready.extend(matches!(outcome, DecoderResult::Malformed(..)).then_some(0xff));
            if input.is_empty() {
                self.decoder = None;
            }
            self.bytes.consume(read);
        }
        if self.ready.is_empty() { self.bytes.read(buffer) } else { self.ready.read(buffer) }
    }
}
