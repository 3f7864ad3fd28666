//! Helvetica, which every reader of PDFs has. It sets the stand-ins, and text that has no glyphs of its own.

use encoding_rs::WINDOWS_1252;

/// The advances of the printable ASCII characters, in thousandths of an em.
#[rustfmt::skip]
const WIDTHS: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556, 556, 556, 556, 556, 556,
    278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667,
    611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833,
    556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];

/// A letter with an accent is about as wide as it is without.
pub(crate) fn width(c: char) -> f64 {
    let plain =
        if c.is_ascii() { c.to_string() } else { deunicode::deunicode_char(c).unwrap_or("?").to_owned() };
    plain
        .bytes()
        .map(|byte| WIDTHS.get(usize::from(byte.wrapping_sub(b' '))).map_or(0.0, |&width| f64::from(width)))
        .sum()
}

/// The codes that show a `text`, and whether some of its letters had to be spelled in Latin ones.
pub(super) fn encoded(text: &str) -> (Vec<u8>, bool) {
    let (mut codes, mut is_spelled) = (Vec::new(), false);
    for c in text.chars() {
        match WINDOWS_1252.encode(c.encode_utf8(&mut [0; 4])) {
            (code, _, false) => codes.extend(code.iter()),
            _ => {
                codes.extend(deunicode::deunicode_char(c).unwrap_or("?").trim().bytes());
                is_spelled = true;
            }
        }
    }
    (codes, is_spelled)
}
