//! Style sheets, which can hold text, pictures, and addresses that a browser would load.

use crate::pass::Pass;

/// Without comments, and without any rule that loads something or writes a text.
pub(super) fn cleaned(css: &str, pass: &mut Pass) -> String {
    let mut pieces = css.split("/*");
    let first = pieces.next().unwrap_or_default();
    let bare = String::from_iter(
        [first].into_iter().chain(pieces.map(|piece| piece.split_once("*/").map_or("", |(_, rest)| rest))),
    );
    let bare = bare.replace("<!--", "").replace("-->", "");
    let mut cleaned = String::new();
    let mut depth = 0usize;
    // A semicolon inside brackets belongs to an address.
    let ends = |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && matches!(c, ';' | '{' | '}')
    };
    for piece in bare.split_inclusive(ends) {
        let lower = piece.to_lowercase();
        let is_font = lower.trim_start().starts_with("font");
        if ["url(", "@import", "image-set(", "\\", "<"].iter().any(|sign| lower.contains(sign))
            || (piece.contains(['"', '\'']) && !is_font)
        {
            cleaned += if piece.ends_with('{') {
                "none{"
            } else if piece.ends_with('}') {
                "}"
            } else {
                ""
            };
        } else if piece.ends_with('{')
            || lower.trim_start().starts_with("mso-")
            || lower.trim_start().starts_with("--")
        {
            cleaned += &pass.value(piece);
        } else {
            cleaned += piece;
        }
    }
    cleaned
}
