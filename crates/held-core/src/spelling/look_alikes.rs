//! Letters that a scanner takes for one another.

use std::sync::LazyLock;

/// Either may stand for the other. The likeliest come first. None has more than two letters.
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
    let mut all = Vec::new();
    each_swap(word, |swap| all.push(swap));
    all.sort_unstable();
    all.into_iter().map(|Swap { at, seen, other, .. }| [&word[..at], other, &word[at + seen.len()..]])
}

/// One of the [`swaps`]. They sort as those come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Swap {
    rank: usize,
    /// The byte at which `seen` stands.
    pub at: usize,
    /// What the word has.
    pub seen: &'static str,
    /// What it may stand for.
    pub other: &'static str,
}

/// The same swaps in one pass over `word`, and so in another order.
#[inline]
pub fn each_swap(word: &str, mut take: impl FnMut(Swap)) {
    static BY_LETTER: LazyLock<[Vec<Swap>; 128]> = LazyLock::new(|| {
        let mut all = [const { Vec::new() }; 128];
        for (rank, (seen, other)) in PAIRS.iter().flat_map(|&(a, b)| [(b, a), (a, b)]).enumerate() {
            all[usize::from(seen.as_bytes()[0])].push(Swap { rank, at: 0, seen, other });
        }
        all
    });
    let (bytes, by_letter) = (word.as_bytes(), &*BY_LETTER);
    for (at, &byte) in bytes.iter().enumerate() {
        for swap in by_letter.get(usize::from(byte)).into_iter().flatten() {
            if swap.seen.len() == 1 || bytes.get(at + 1) == swap.seen.as_bytes().get(1) {
                take(Swap { at, ..*swap });
            }
        }
    }
}
