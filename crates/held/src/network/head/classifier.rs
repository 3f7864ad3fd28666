//! The head of a token-classification checkpoint: each word takes its likeliest tag.

use held_nn::softmax::softmax;
use held_nn::{Gradients, Linear, Matrix, Params};

use super::{Context, Head};
use crate::network::{Batch, Found, Span};

/// The tags are O, and then all labels with each of these letters in turn.
pub(crate) const LETTERS: [char; 4] = ['B', 'I', 'E', 'S'];

pub(crate) struct TokenClassifier {
    scores: Linear,
    labels: usize,
}

impl TokenClassifier {
    pub fn new(params: &mut Params, name: &str, states: usize, labels: usize) -> Self {
        Self { scores: Linear::new(params, name, states, 1 + LETTERS.len() * labels), labels }
    }
}

impl Head for TokenClassifier {
    fn loss(&self, _: &Params, _: &Context, _: &Batch, _: &mut Gradients) -> (f32, Matrix) {
        unreachable!("a checkpoint's own classifier is never trained")
    }

    /// An I with no B before it starts an entity too. A span is as likely as its least sure word's label.
    fn find(&self, params: &Params, context: &Context) -> Vec<Found> {
        let (states, sequences) = (context.states.floats(), context.sequences);
        let mut scores = context.penalise_outside(self.scores.forward(params, states));
        let mut found = Vec::<Found>::new();
        for (sequence, rows) in sequences.iter().enumerate() {
            let mut is_open = false;
            let mut previous = None;
            // A token with no piece reads zeros. It can lie inside an entity, but not at its edge.
            for token in rows.clone().filter(|&token| states.row(token).iter().any(|&value| value != 0.0)) {
                let before = previous.replace(token);
                let last = found.last_mut().filter(|last| before == Some(last.span.tokens.end - 1));
                // Tokens that read the same piece are one word.
                if before.is_some_and(|before| states.row(before) == states.row(token)) {
                    last.into_iter().for_each(|last| last.span.tokens.end = token + 1);
                    continue;
                }
                let shares = scores.row_mut(token);
                softmax(shares);
                let best = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
                let Some(tag) = best.and_then(|best| best.checked_sub(1)) else { continue };
                let letter = LETTERS[tag / self.labels];
                let root = tag % self.labels;
                let probability: f32 = shares[1 + root..].iter().step_by(self.labels).sum();
                match last.filter(|last| is_open && last.span.root == root && matches!(letter, 'I' | 'E')) {
                    Some(last) => {
                        (last.span.tokens.end, last.probability) =
                            (token + 1, last.probability.min(probability))
                    }
                    None => {
                        let span = Span { tokens: token..token + 1, root, sequence, depth: 0, parent: None };
                        found.push(Found { span, probability, role_scores: Vec::new() });
                    }
                }
                is_open = matches!(letter, 'B' | 'I');
            }
        }
        found
    }

    fn takes_best_path(&self) -> bool {
        false
    }
}
