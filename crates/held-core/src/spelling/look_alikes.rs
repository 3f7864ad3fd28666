//! Letters that a scanner takes for one another.

/// Either may stand for the other. The likeliest come first.
#[rustfmt::skip]
const PAIRS: [(&str, &str); 30] = [
    ("e", "c"), ("i", "l"), ("I", "l"), ("m", "rn"), ("n", "u"), ("h", "b"), ("a", "o"), ("o", "c"), ("t", "f"), ("e", "o"),
    ("l", "t"), ("d", "cl"), ("g", "q"), ("u", "v"), ("v", "y"), ("w", "vv"), ("i", "j"), ("h", "n"), ("r", "n"), ("a", "e"),
    ("s", "z"), ("O", "Q"), ("O", "D"), ("C", "G"), ("E", "F"), ("B", "R"), ("P", "R"), ("I", "L"), ("M", "N"), ("U", "V"),
];

/// The letter that a digit inside a word stands for.
pub fn letter_for(digit: char, is_capital: bool) -> Option<char> {
    let [small, capital] = match digit {
        '0' => ['o', 'O'],
        '1' => ['l', 'I'],
        '5' => ['s', 'S'],
        '8' => ['b', 'B'],
        _ => return None,
    };
    Some(if is_capital { capital } else { small })
}

/// Every reading of `word` with one letter taken for another: what comes before that letter, the other, and what comes after.
pub fn swaps(word: &str) -> impl Iterator<Item = [&str; 3]> {
    // A word has few of the letters, and is searched only for those.
    let present = word.bytes().filter(u8::is_ascii).fold(0u128, |present, byte| present | 1 << byte);
    let pairs = PAIRS.iter().flat_map(|&(a, b)| [(b, a), (a, b)]);
    pairs.filter(move |(seen, _)| present >> seen.as_bytes()[0] & 1 == 1).flat_map(move |(seen, other)| {
        let first = seen.as_bytes()[0];
        let places =
            word.bytes().enumerate().filter(move |&(at, byte)| byte == first && word[at..].starts_with(seen));
        places.map(move |(at, _)| [&word[..at], other, &word[at + seen.len()..]])
    })
}
