//! Each fast kernel against a naive twin in f64.

use held_nn::check::{random_matrix, randomise};
use held_nn::kernels::{self, vectorised};
use held_nn::lstm::{BiLstm, Gates};
use held_nn::quantise::{quantise, restore};
use held_nn::{Dropout, InputRows, Linear, Matrix, Params, Rng, Workers};

fn assert_close(fast: f32, naive: f64, tolerance: f64) {
    assert!((f64::from(fast) - naive).abs() <= tolerance, "{fast} is not {naive}");
}

fn tensor<'a>(params: &'a Params, name: &str) -> &'a Matrix {
    &params.tensors().iter().find(|tensor| tensor.name == name).unwrap().values
}

fn naive_product(row: &[f64], weights: &Matrix) -> Vec<f64> {
    let cell = |column: usize| (0..row.len()).map(|at| row[at] * f64::from(weights.row(at)[column])).sum();
    (0..weights.columns()).map(cell).collect()
}

#[test]
fn activations_match_the_standard_library() {
    for x in (-6000..=6000).map(|step| step as f32 / 100.0) {
        let wide = f64::from(x);
        let [tanh, sigmoid, exp] = vectorised(|| [kernels::tanh(x), kernels::sigmoid(x), kernels::exp(x)]);
        assert_close(tanh, wide.tanh(), 1e-4);
        assert_close(sigmoid, 1.0 / (1.0 + (-wide).exp()), 1e-4);
        assert_close(exp, wide.exp(), 1e-5 * wide.exp());
    }
}

#[test]
fn activations_pass_nan_on_so_that_divergence_is_seen() {
    assert!([kernels::tanh, kernels::sigmoid, kernels::exp].iter().all(|f| f(f32::NAN).is_nan()));
}

#[test]
fn reductions_match_plain_loops_at_every_length() {
    let mut rng = Rng::with_seed(0);
    for length in 1..70 {
        let pair = random_matrix(2, length, &mut rng);
        let (a, b) = (pair.row(0), pair.row(1));
        let [sum, max, dot] = vectorised(|| [kernels::sum(a), kernels::max(a), kernels::dot(a, b)]);
        assert_close(sum, a.iter().map(|&a| f64::from(a)).sum(), 1e-5);
        assert_close(dot, a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum(), 1e-5);
        assert_eq!(max, a.iter().copied().fold(f32::MIN, f32::max));
    }
}

#[test]
fn a_linear_row_matches_the_naive_product_and_ignores_its_batch() {
    Workers::new(1).unwrap().run(|| {
        let mut rng = Rng::with_seed(0);
        for (rows, inputs, outputs) in [(1, 1, 1), (7, 33, 17), (13, 300, 65), (70, 5, 130)] {
            let mut params = Params::default();
            let layer = Linear::new(&mut params, "layer", inputs, outputs);
            randomise(&mut params, 1.0, &mut rng);
            let input = random_matrix(rows, inputs, &mut rng);
            let output = layer.forward(&params, &input);
            for row in 0..rows {
                let wide: Vec<f64> = input.row(row).iter().map(|&value| value.into()).collect();
                for (column, naive) in
                    naive_product(&wide, tensor(&params, "layer.weights")).into_iter().enumerate()
                {
                    let bias = f64::from(tensor(&params, "layer.bias").row(0)[column]);
                    assert_close(output.row(row)[column], naive + bias, 1e-4);
                }
                assert_eq!(layer.forward(&params, &input.gather(&[row])).row(0), output.row(row));
            }
        }
    });
}

#[test]
fn the_batched_lstm_matches_one_sequence_at_a_time() {
    for (gates, width) in [(Gates::Separate, 19), (Gates::Coupled, 19), (Gates::Lean, 19), (Gates::Lean, 128)]
    {
        assert_lstm_is_naive(gates, width, true, 1e-4);
    }
}

#[test]
fn so_does_the_eight_bit_lstm_of_tagging_nearly() {
    assert_lstm_is_naive(Gates::Separate, 19, false, 0.01);
    assert_lstm_is_naive(Gates::Coupled, 19, false, 0.01);
    for width in [19, 32, 64, 192] {
        assert_lstm_is_naive(Gates::Lean, width, false, 0.02);
    }
}

fn assert_lstm_is_naive(gates: Gates, whole_width: usize, for_training: bool, tolerance: f64) {
    let (mut rng, mut params) = (Rng::with_seed(0), Params::default());
    let (_, lstm) = BiLstm::new(&mut params, "lstm", 1, whole_width, gates);
    let (count, width) = (if gates == Gates::Separate { 4 } else { 3 }, whole_width.min(64));
    randomise(&mut params, 2.0 / (width as f32).sqrt(), &mut rng);
    params.pack(for_training);
    let (sequences, mut projected) =
        ([0..3, 3..4, 4..13, 13..20], random_matrix(20, 2 * count * whole_width, &mut rng));
    // Some gates are shut or wide open.
    projected.values_mut().iter_mut().step_by(7).for_each(|value| *value *= 9.0);
    assert_eq!(lstm.is_fused(&params), gates == Gates::Lean && !for_training && width % 32 == 0);
    let output = Workers::new(1).unwrap().run(|| {
        if !lstm.is_fused(&params) {
            return lstm.forward(&params, |token| projected.row(token), &sequences, None);
        }
        let (halves, mut output) = (held_nn::halves::of(&projected), Matrix::zeros(20, 2 * whole_width));
        let rounded = lstm.tag(&params, &Vec::from_iter((0..20).map(|token| halves.row(token))), &sequences);
        (0..20).for_each(|token| rounded.restore(token, output.row_mut(token)));
        output
    });

    let tanh = |x: f64| match gates {
        Gates::Lean => x.signum() * (1.0 - (1.0 - x.abs() / 2.0).max(0.0).powi(2)),
        _ => x.tanh(),
    };
    let sigmoid = |x: f64| (1.0 + tanh(x / 2.0)) / 2.0;
    for sequence in sequences {
        for (scan, weights) in params.tensors()[2..].iter().enumerate() {
            let mut order = Vec::from_iter(sequence.clone());
            if weights.name.contains("backward") {
                order.reverse();
            }
            let (mut state, mut cell) = (vec![0.0; width], vec![0.0; width]);
            for token in order {
                let recurrent = naive_product(&state, &weights.values);
                for unit in 0..width {
                    let [input, forget, candidate, out] = [0, count - 3, count - 2, count - 1].map(|gate| {
                        let at = gate * width + unit;
                        recurrent[at] + f64::from(projected.row(token)[scan * count * width + at])
                    });
                    let input = if count == 3 { 1.0 - sigmoid(forget) } else { sigmoid(input) };
                    cell[unit] = sigmoid(forget) * cell[unit] + input * tanh(candidate);
                    state[unit] =
                        sigmoid(out) * if gates == Gates::Lean { cell[unit] } else { cell[unit].tanh() };
                    assert_close(output.row(token)[scan * width + unit], state[unit], tolerance);
                }
            }
        }
    }
}

#[test]
fn dropout_hides_its_share_keeps_the_mean_and_repeats_its_mask() {
    let mask = Dropout::new(0.3, &mut Rng::with_seed(0));
    let [first, second] = [(); 2].map(|()| {
        let mut ones = Matrix::from_values(100, 200, vec![1.0; 20_000]);
        mask.apply(&mut ones);
        ones
    });
    assert_eq!(first, second);
    assert_close(first.values().iter().filter(|&&value| value == 0.0).count() as f32 / 20_000.0, 0.3, 0.01);
    assert_close(kernels::sum(first.values()) / 20_000.0, 1.0, 0.02);
}

#[test]
fn a_quantised_row_is_within_half_a_step() {
    for row in [random_matrix(1, 50, &mut Rng::with_seed(0)), Matrix::zeros(1, 50)] {
        let (mut bytes, mut restored) = (Vec::new(), [f32::NAN; 50]);
        let scale = quantise(row.values(), &mut bytes);
        restore(&bytes, scale, &mut restored);
        for (&restored, &value) in restored.iter().zip(row.values()) {
            assert_close(restored, value.into(), 0.5 / 127.0);
        }
    }
}

#[test]
fn a_window_stops_at_the_ends_of_its_sequence() {
    let windows = held_nn::maxout::window(&Matrix::from_values(3, 1, vec![1.0, 2.0, 3.0]), &[0..2, 2..3], 1);
    assert_eq!(windows.values(), [0.0, 1.0, 2.0, 1.0, 2.0, 0.0, 0.0, 3.0, 0.0]);
    assert_eq!(held_nn::maxout::maxout(&windows, 1).values(), [2.0, 2.0, 3.0]);
}

#[test]
fn the_most_similar_rows_are_those_of_a_full_sort() {
    let mut rng = Rng::with_seed(0);
    let (queries, candidates) = (random_matrix(60, 5, &mut rng), random_matrix(40, 5, &mut rng));
    let found = Workers::new(1).unwrap().run(|| held_nn::similar::most_similar(&queries, &candidates, 3));
    assert_eq!(found.len(), 60);
    for (query, found) in found.iter().enumerate() {
        let (mut rows, product) =
            (Vec::from_iter(0..40), |row| kernels::dot(queries.row(query), candidates.row(row)));
        rows.sort_by(|&a, &b| product(b).total_cmp(&product(a)));
        assert_eq!(*found, rows[..3]);
    }
}

#[test]
fn a_layer_writes_the_halves_of_what_it_would_give_whole() {
    let (mut params, mut rng) = (Params::default(), Rng::with_seed(0));
    let layer = Linear::new(&mut params, "layer", 21, 160);
    randomise(&mut params, 0.5, &mut rng);
    params.use_int8(true);
    params.pack(false);
    let (input, mut rounded) = (random_matrix(70, 21, &mut rng), InputRows::default());
    rounded.append(&input);
    let rows = Vec::from_iter((5..60).chain([69, 3, 3, 4]));
    let mut output = Matrix::zeros(rows.len(), 80);
    let whole = Workers::new(1).unwrap().run(|| {
        layer.forward_to_halves(
            &params,
            &rounded,
            &Vec::from_iter(rows.iter().map(|&row| row as u32)),
            output.values_mut(),
        );
        layer.forward(&params, &input.gather(&rows))
    });
    assert_eq!(output, held_nn::halves::of(&whole));
}

#[test]
fn attention_is_a_softmax_over_each_view() {
    use held_nn::attention::{self, QUERY_WIDTH, RELATION, TOKEN_WIDTH, View};
    let mut rng = Rng::with_seed(0);
    let ranges = [0..5, 5..21, 21..60, 21..60, 21..60, 21..60, 0..5];
    let relations = random_matrix(7, RELATION * View::stride(39), &mut rng);
    let view = |(at, tokens): (usize, std::ops::Range<usize>)| View {
        relations: &relations.row(at)[..RELATION * View::stride(tokens.len())],
        tokens,
    };
    let views = Vec::from_iter(ranges.into_iter().enumerate().map(view));
    let (queries, tokens) =
        (random_matrix(7, 2 * QUERY_WIDTH, &mut rng), random_matrix(60, 2 * TOKEN_WIDTH, &mut rng));
    let (output, _) = attention::forward(&queries, &tokens, &views);
    for ((at, view), head) in views.iter().enumerate().flat_map(|view| [(view, 0), (view, 1)]) {
        let row = |token: usize| tokens.row(token)[head * TOKEN_WIDTH..].split_at(QUERY_WIDTH - RELATION);
        let share = |token: usize| {
            let relation =
                view.relations[token - view.tokens.start..].iter().step_by(View::stride(view.tokens.len()));
            let pairs = row(token).0.iter().chain(relation).zip(&queries.row(at)[head * QUERY_WIDTH..]);
            pairs.map(|(a, b)| f64::from(a * b)).sum::<f64>().exp()
        };
        let total: f64 = view.tokens.clone().map(share).sum();
        for (unit, &value) in
            output.row(at).chunks(attention::OUTPUT_WIDTH).nth(head).unwrap().iter().enumerate()
        {
            let mixed: f64 =
                view.tokens.clone().map(|token| share(token) * f64::from(row(token).1[unit])).sum();
            assert_close(value, mixed / total, 1e-5);
        }
    }
}
