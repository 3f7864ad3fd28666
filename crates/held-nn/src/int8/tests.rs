//! Every kernel that this CPU can run, against plain loops.

use super::*;
use crate::check::random_matrix;
#[cfg(target_arch = "x86_64")]
use crate::instructions::{Cap, cap};
use crate::{Rng, Workers};

/// Rows, depth and columns: each size of tile, and each kind of edge.
const SHAPES: [[usize; 3]; 8] =
    [[1, 1, 1], [2, 3, 64], [3, 4, 65], [4, 33, 17], [5, 128, 130], [6, 7, 63], [13, 300, 5], [101, 70, 129]];

fn transpose(matrix: &Matrix) -> Matrix {
    let column = |column| (0..matrix.rows()).map(move |row| matrix.row(row)[column]);
    Matrix::from_values(matrix.columns(), matrix.rows(), (0..matrix.columns()).flat_map(column).collect())
}

/// Each row is whole numbers up to `largest`, times a power of two, so that rounding it loses nothing.
fn exact_rows([rows, columns]: [usize; 2], largest: i32, rng: &mut Rng) -> Matrix {
    let mut matrix = Matrix::zeros(rows, columns);
    for row in 0..rows {
        let step = 2f32.powi(rng.i32(-9..3));
        // The extremes are what would saturate.
        let spread = if row % 3 == 0 { largest } else { -largest };
        matrix.row_mut(row).fill_with(|| step * rng.i32(spread..=largest) as f32);
        matrix.row_mut(row)[rng.usize(..columns)] = -step * largest as f32;
    }
    matrix
}

fn naive(left: &Matrix, right_transposed: &Matrix) -> Vec<f32> {
    let dot = |row, column| left.row(row).iter().zip(right_transposed.row(column)).map(|(a, b)| a * b).sum();
    (0..left.rows())
        .flat_map(|row| (0..right_transposed.rows()).map(move |column| dot(row, column)))
        .collect()
}

#[test]
fn products_of_whole_numbers_are_exact() {
    Workers::new(1).unwrap().run(|| {
        let mut rng = Rng::with_seed(0);
        for (kernel, [rows, depth, columns]) in
            Kernel::available().flat_map(|one| SHAPES.map(|shape| (one, shape)))
        {
            let (left, right) =
                (exact_rows([rows, depth], 127, &mut rng), exact_rows([columns, depth], 63, &mut rng));
            let (expected, bias) = (naive(&left, &right), random_matrix(1, columns, &mut rng));
            let wider = Matrix::zeros(depth, 3).beside(&transpose(&right));
            for weights in [
                Columns::new(&transpose(&right)).for_kernel(kernel),
                Columns::new(&transpose(&right)).for_kernel(kernel).settled(),
                Columns::of_gradient(&wider, 3..3 + columns).for_kernel(kernel),
                Columns::transposed(&right).for_kernel(kernel),
            ] {
                let mut output = vec![f32::NAN; rows * columns];
                weights.multiply(left.values(), Onto::Nothing, &mut output);
                assert_eq!(output, expected, "{kernel:?}");
                weights.add_transposed_product(&transpose(&left), &mut output);
                assert!(output.iter().zip(&expected).all(|(&twice, once)| twice == 2.0 * once), "{kernel:?}");
                weights.multiply(left.values(), Onto::Bias(bias.values()), &mut output);
                let biased =
                    expected.iter().zip(bias.values().iter().cycle()).map(|(value, bias)| value + bias);
                assert!(biased.eq(output), "{kernel:?}");
            }
        }
    });
}

#[test]
fn the_largest_inputs_overflow_no_run_of_small_weights() {
    Workers::new(1).unwrap().run(|| {
        for (kernel, weight) in
            Kernel::available().flat_map(|one| (-63..=63).map(move |weight| (one, weight)))
        {
            // The first sets the step to 1.
            let right = Matrix::from_values(
                1,
                600,
                (0..600).map(|at| if at == 0 { 63.0 } else { weight as f32 }).collect(),
            );
            let (left, mut output) =
                (Matrix::from_values(2, 600, [[127.0; 600], [-127.0; 600]].concat()), [0.0; 2]);
            Columns::transposed(&right).for_kernel(kernel).settled().multiply(
                left.values(),
                Onto::Nothing,
                &mut output,
            );
            assert_eq!(output[..], naive(&left, &right), "{kernel:?}");
        }
    });
}

#[test]
fn other_numbers_are_near_zero_stays_zero_and_nan_is_passed_on() {
    Workers::new(1).unwrap().run(|| {
        let mut rng = Rng::with_seed(0);
        let (mut left, right) = (random_matrix(9, 100, &mut rng), random_matrix(70, 100, &mut rng));
        left.row_mut(7).fill(0.0);
        left.row_mut(8)[50] = f32::NAN;
        let mut output = Matrix::zeros(9, 70);
        Columns::transposed(&right).multiply(left.values(), Onto::Nothing, output.values_mut());
        assert!(
            output
                .slice(0..7)
                .iter()
                .zip(naive(&left, &right))
                .all(|(near, exact)| (near - exact).abs() < 0.15)
        );
        assert_eq!(output.row(7), [0.0; 70]);
        assert!(output.row(8).iter().all(|value| value.is_nan()));
    });
}

#[test]
fn small_gradients_beside_a_large_one_keep_their_sum() {
    Workers::new(1).unwrap().run(|| {
        let (mut gradient, ones) = (vec![0.003; 1001], Matrix::from_values(1001, 1, vec![1.0; 1001]));
        gradient[0] = 1.0;
        let (mut to_input, mut to_weights) = ([0.0], [0.0]);
        Columns::transposed(&transpose(&ones)).multiply(&gradient, Onto::Nothing, &mut to_input);
        Columns::of_gradient(&Matrix::from_values(1001, 1, gradient), 0..1)
            .add_transposed_product(&ones, &mut to_weights);
        assert!(
            [to_input, to_weights].iter().all(|[sum]| (sum - 4.0).abs() < 0.6),
            "{to_input:?} {to_weights:?}"
        );
    });
}

/// A script that emulates a CPU sets `HELD_EXPECTED_KERNEL`, so that it notices when it tests another.
#[test]
fn the_best_kernel_is_the_one_that_the_cpu_and_the_cap_call_for() {
    let best = format!("{:?}", Kernel::best());
    assert!(best.starts_with(&std::env::var("HELD_EXPECTED_KERNEL").unwrap_or_default()), "{best}");
    #[cfg(target_arch = "x86_64")]
    assert_eq!(suits_training(), is_x86_feature_detected!("avx2") && cap() > Cap::Baseline, "{best}");
}
