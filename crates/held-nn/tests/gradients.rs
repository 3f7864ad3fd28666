//! Each layer's backward pass against finite differences.

use held_nn::attention::{self, OUTPUT_WIDTH, QUERY_WIDTH, TOKEN_WIDTH, View};
use held_nn::check::{assert_gradient, assert_param_gradients, random_matrix, randomise};
use held_nn::kernels::dot;
use held_nn::lstm::{BiLstm, Gates};
use held_nn::softmax::set_loss;
use held_nn::table::{Lookup, Table};
use held_nn::{Gradients, Matrix, Mlp, Params, Rng, Workers};

/// Checks the weights' and the input's gradients. `pass` returns the loss and the latter.
fn check(
    mut params: Params,
    input: &Matrix,
    pass: impl Fn(&Params, &Matrix, &mut Gradients) -> (f32, Matrix) + Sync,
) {
    Workers::new(1).unwrap().run(|| {
        randomise(&mut params, 0.5, &mut Rng::with_seed(7));
        assert_param_gradients(&params, |params, gradients| pass(params, input, gradients).0);
        let at = |input: &Matrix| pass(&params, input, &mut Gradients::new(&params));
        assert_gradient("input", input, &at(input).1, |input| at(input).0);
    });
}

#[test]
fn mlp() {
    let (mut rng, mut params) = (Rng::with_seed(0), Params::default());
    let mlp = Mlp::new(&mut params, "mlp", &[5, 9, 4]);
    let direction = random_matrix(7, 4, &mut rng);
    check(params, &random_matrix(7, 5, &mut rng), |params, input, gradients| {
        let (output, tape) = mlp.forward(params, input);
        (
            dot(output.values(), direction.values()),
            mlp.backward(params, input, &tape, direction.clone(), gradients),
        )
    });
}

#[test]
fn lstm_over_sequences_of_unequal_length() {
    [Gates::Separate, Gates::Coupled, Gates::Lean].into_iter().for_each(check_lstm);
}

fn check_lstm(gates: Gates) {
    let (mut rng, mut params) = (Rng::with_seed(0), Params::default());
    let (projection, lstm) = BiLstm::new(&mut params, "lstm", 3, 5, gates);
    let (sequences, direction) = ([0..2, 2..8, 8..9, 9..13], random_matrix(13, 10, &mut rng));
    check(params, &random_matrix(13, 3, &mut rng), |params, input, gradients| {
        let (projected, mut tape) = (projection.forward(params, input), lstm.tape(13));
        let output = lstm.forward(params, |token| projected.row(token), &sequences, Some(&mut tape));
        let d_projected = lstm.backward(params, tape, &sequences, &direction, gradients);
        (
            dot(output.values(), direction.values()),
            projection.backward(params, input, &d_projected, gradients),
        )
    });
}

#[test]
fn table_with_a_row_read_twice() {
    let (mut rng, mut params) = (Rng::with_seed(0), Params::default());
    let table = Table::new(&mut params, "table", [4, 3], 0.1);
    randomise(&mut params, 1.0, &mut rng);
    let lookups =
        [(0, 0, 1.0), (2, 0, 0.5), (2, 3, -2.0)].map(|(row, slot, weight)| Lookup { row, slot, weight });
    let direction = random_matrix(2, 6, &mut rng);
    assert_param_gradients(&params, |params, gradients| {
        let mut output = Matrix::zeros(2, 6);
        table.forward(params, &lookups, &mut output);
        table.backward(lookups.to_vec(), direction.clone(), gradients);
        dot(output.values(), direction.values())
    });
}

#[test]
fn attention_with_overlapping_views() {
    let mut rng = Rng::with_seed(0);
    let (queries, tokens) =
        (random_matrix(3, 2 * QUERY_WIDTH, &mut rng), random_matrix(9, 2 * TOKEN_WIDTH, &mut rng));
    let relations = random_matrix(3, View::stride(5) * attention::RELATION, &mut rng);
    let views =
        [(0, 0..5), (1, 0..5), (2, 5..9)].map(|(at, tokens)| View { tokens, relations: relations.row(at) });
    let direction = random_matrix(3, 2 * OUTPUT_WIDTH, &mut rng);
    let loss = |queries: &Matrix, tokens: &Matrix| {
        dot(attention::forward(queries, tokens, &views).0.values(), direction.values())
    };
    let tape = attention::forward(&queries, &tokens, &views).1;
    let (d_queries, d_tokens) = attention::backward(&queries, &tokens, &views, &tape, &direction);
    assert_gradient("queries", &queries, &d_queries, |queries| loss(queries, &tokens));
    assert_gradient("tokens", &tokens, &d_tokens, |tokens| loss(&queries, tokens));
}

#[test]
fn loss_against_one_class_or_several() {
    for acceptable in [1..2, 1..4] {
        check(Params::default(), &random_matrix(1, 6, &mut Rng::with_seed(0)), |_, scores, _| {
            let mut d_scores = scores.clone();
            (set_loss(d_scores.values_mut(), |class| acceptable.contains(&class)), d_scores)
        });
    }
}

#[test]
#[should_panic(expected = "claimed")]
fn the_check_notices_a_gradient_that_is_a_tenth_off() {
    let point = Matrix::from_values(1, 1, vec![1.0]);
    assert_gradient("x²", &point, &Matrix::from_values(1, 1, vec![2.2]), |x| x.values()[0].powi(2));
}

#[test]
fn window_maxout_and_layer_norm() {
    use held_nn::maxout::{LayerNorm, maxout, maxout_backward, window, window_backward};
    let (mut rng, mut params) = (Rng::with_seed(0), Params::default());
    let norm = LayerNorm::new(&mut params, "norm", 6);
    let (sequences, direction) = ([0..1, 1..5], random_matrix(5, 6, &mut rng));
    check(params, &random_matrix(5, 4, &mut rng), |params, input, gradients| {
        let pieces = window(input, &sequences, 1);
        let (mut output, mut d_input) = (maxout(&pieces, 6), Matrix::zeros(5, 4));
        let d_largest = norm.backward(params, output.clone(), direction.clone(), gradients);
        window_backward(&maxout_backward(pieces, d_largest), &sequences, 1, &mut d_input);
        norm.forward(params, &mut output);
        (dot(output.values(), direction.values()), d_input)
    });
}
