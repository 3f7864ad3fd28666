//! Each fast kernel against a naive twin in f64.

use held_nn::check::{random_matrix, randomise};
use held_nn::kernels::{self, vectorised};
use held_nn::lstm::{BiLstm, Gates};
use held_nn::quantise::{quantise, restore};
use held_nn::{Dropout, Linear, Matrix, Params, Rng, Workers};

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
    assert_lstm_is_naive(Gates::Separate, true, 1e-4);
    assert_lstm_is_naive(Gates::Coupled, true, 1e-4);
}

#[test]
fn so_does_the_eight_bit_lstm_of_tagging_nearly() {
    assert_lstm_is_naive(Gates::Separate, false, 0.01);
    assert_lstm_is_naive(Gates::Coupled, false, 0.01);
}

fn assert_lstm_is_naive(gates: Gates, for_training: bool, tolerance: f64) {
    let (mut rng, mut params, width) = (Rng::with_seed(0), Params::default(), 19);
    let (_, lstm) = BiLstm::new(&mut params, "lstm", 1, width, gates);
    let count = if gates == Gates::Coupled { 3 } else { 4 };
    randomise(&mut params, 0.5, &mut rng);
    params.pack(for_training);
    let (sequences, projected) =
        ([0..3, 3..4, 4..13, 13..20], random_matrix(20, 2 * count * width, &mut rng));
    let output = Workers::new(1)
        .unwrap()
        .run(|| lstm.forward(&params, |token| projected.row(token), &sequences, None));

    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    for sequence in sequences {
        let orders: [Vec<usize>; 2] = [sequence.clone().collect(), sequence.rev().collect()];
        for (direction, (name, order)) in
            ["lstm.forward", "lstm.backward"].into_iter().zip(orders).enumerate()
        {
            let (mut state, mut cell) = (vec![0.0; width], vec![0.0; width]);
            for token in order {
                let recurrent = naive_product(&state, tensor(&params, name));
                for unit in 0..width {
                    let [input, forget, candidate, out] = [0, count - 3, count - 2, count - 1].map(|gate| {
                        let at = gate * width + unit;
                        recurrent[at] + f64::from(projected.row(token)[direction * count * width + at])
                    });
                    let input = if count == 3 { 1.0 - sigmoid(forget) } else { sigmoid(input) };
                    cell[unit] = sigmoid(forget) * cell[unit] + input * candidate.tanh();
                    state[unit] = sigmoid(out) * cell[unit].tanh();
                    assert_close(output.row(token)[direction * width + unit], state[unit], tolerance);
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
fn an_lstm_tags_with_the_bits_that_it_trains_with() {
    Workers::new(1).unwrap().run(|| {
        for width in [32, 48, 96, 128] {
            let (mut params, mut rng) = (Params::default(), Rng::with_seed(width as u64));
            let (_, lstm) = BiLstm::new(&mut params, "lstm", 1, width, Gates::Coupled);
            params.initialise(&mut rng);
            params.use_int8(true);
            params.pack(false);
            let ends = [0, 1, 4, 30, 31, 40, 47, 70, 72, 90];
            let sequences = Vec::from_iter(ends.windows(2).map(|pair| pair[0]..pair[1]));
            let mut projected = random_matrix(90, 6 * width, &mut rng);
            projected.values_mut().iter_mut().for_each(|value| *value *= 13.0 * rng.f32());
            let run = |tape| lstm.forward(&params, |token| projected.row(token), &sequences, tape);
            assert_eq!(run(None), run(Some(&mut lstm.tape(90))), "{width}");
        }
    });
}
