//! Adversarial training (Miyato et al. 2017): the network also learns its words pushed the way that hurts it most.

use held_nn::Matrix;
use held_nn::kernels::{add_scaled, dot, vectorised};

/// Moves each word along its gradient g by `share × E × g / (|g| + G)`, where E and G are the root mean square lengths
/// of all words and of all gradients. So a word that decides something moves by about that share of a word's length,
/// and one that decides nothing stays.
pub(super) fn push(embedded: &mut Matrix, gradient: &Matrix, share: f32) {
    vectorised(
        #[inline(always)]
        || {
            let rows = embedded.rows() as f32;
            let reach = share * (dot(embedded.values(), embedded.values()) / rows).sqrt();
            let usual = (dot(gradient.values(), gradient.values()) / rows).sqrt().max(1e-12);
            for word in 0..embedded.rows() {
                let direction = gradient.row(word);
                add_scaled(
                    embedded.row_mut(word),
                    reach / (dot(direction, direction).sqrt() + usual),
                    direction,
                );
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_moves_by_how_much_it_decides() {
        // Every word is 5 long. The gradients are 10, 0, 0 and 0 long, so G is 5.
        let words = Matrix::from_values(4, 2, [3.0, 4.0].repeat(4));
        let (mut pushed, mut gradient) = (words.clone(), Matrix::zeros(4, 2));
        push(&mut pushed, &gradient, 0.3);
        assert_eq!(pushed, words);
        gradient.row_mut(0).copy_from_slice(&[-6.0, 8.0]);
        push(&mut pushed, &gradient, 0.3);
        assert!(
            pushed.row(0).iter().zip([2.4, 4.8]).all(|(moved, expected)| (moved - expected).abs() < 1e-6)
        );
        assert_eq!(pushed.slice(1..4), words.slice(1..4));
    }
}
