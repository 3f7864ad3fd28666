//! Looks at sixteen bytes at once. A loop over a word's letters ends where the processor cannot foresee it, and that
//! costs more than the loop.

/// The top bit of each byte.
const TOPS: u128 = each(0x80);

const fn each(byte: u8) -> u128 {
    u128::from_le_bytes([byte; Bytes::COUNT])
}

/// The first byte is the lowest.
#[derive(Clone, Copy)]
pub struct Bytes(u128);

impl Bytes {
    /// How many there are.
    pub const COUNT: usize = 16;

    /// Those of `text` from byte `start` on, and zeros past its end.
    #[inline]
    pub fn at(text: &str, start: usize) -> Self {
        let rest = &text.as_bytes()[start..];
        Self(rest.first_chunk().map_or_else(
            || rest.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte)),
            |&bytes| u128::from_le_bytes(bytes),
        ))
    }

    /// Zeros after the first `count`, unless that is all of them or more.
    #[inline]
    pub fn first(self, count: usize) -> Option<Self> {
        (count < Self::COUNT).then(|| Self(self.0 & ((1 << (8 * count)) - 1)))
    }

    /// In their order.
    #[inline]
    pub fn to_array(self) -> [u8; Self::COUNT] {
        self.0.to_le_bytes()
    }

    /// The top bit of each byte from `first` to `last`, which are ASCII.
    #[inline]
    fn within(self, first: u8, last: u8) -> u128 {
        let low = self.0 & !TOPS;
        (low + each(0x80 - first)) & !(low + each(0x7f - last)) & !self.0 & TOPS
    }

    #[inline]
    pub(crate) fn is_ascii(self) -> bool {
        self.0 & TOPS == 0
    }

    #[inline]
    pub(crate) fn has_any(self, first: u8, last: u8) -> bool {
        self.within(first, last) != 0
    }

    /// How many at the start lie from `first` to `last`.
    #[inline]
    fn leading(self, first: u8, last: u8) -> usize {
        (self.within(first, last) ^ TOPS).trailing_zeros() as usize / 8
    }
}

/// Where the bytes from `start` on cease to be counted by `leading`.
#[inline]
fn end_of(text: &str, start: usize, leading: impl Fn(Bytes) -> usize) -> usize {
    let mut end = start;
    loop {
        let count = leading(Bytes::at(text, end));
        end += count;
        if count < Bytes::COUNT {
            return end;
        }
    }
}

/// Where the ASCII letters from byte `start` on end.
#[inline]
pub(crate) fn end_of_letters(text: &str, start: usize) -> usize {
    end_of(text, start, |bytes| Bytes(bytes.0 | each(b'a' - b'A')).leading(b'a', b'z'))
}

/// All characters but printable ASCII, each with its first byte.
pub(crate) fn unusual_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let at = end_of(text, next, |bytes| bytes.leading(b' ', b'~'));
        let c = text[at..].chars().next()?;
        next = at + c.len_utf8();
        Some((at, c))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::offsets::ByteSpan;
    use crate::spelling::Case;

    #[test]
    fn all_is_as_a_loop_over_the_characters_has_it() {
        for mut rng in (0..5000).map(fastrand::Rng::with_seed) {
            let any = rng.usize(1..30);
            let letter = |_| match rng.usize(..any) {
                0 => [rng.char('\0'..='\x7f'), rng.char('\0'..='ÿ'), rng.char(..)][rng.usize(..3)],
                _ => rng.alphabetic(),
            };
            let text = String::from_iter((0..any * 7 % 50).map(letter));
            let unusual = text.char_indices().filter(|(_, c)| !(' '..='~').contains(c));
            assert!(unusual_chars(&text).eq(unusual), "{text:?}");
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let letters = text[start..].bytes().take_while(u8::is_ascii_alphabetic).count();
            assert_eq!(end_of_letters(&text, start), start + letters, "{text:?}");
            let span = ByteSpan::new(start, text.floor_char_boundary(start + rng.usize(..20)));
            assert!(Case::at(&text, span) == Case::of(span.of(&text)), "{text:?}");
        }
    }
}
