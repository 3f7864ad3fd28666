//! The optimiser against its formulas, written out with no laziness, blocks or threads.

use held_nn::check::{dense_gradient, random_matrix, randomise};
use held_nn::optimiser::{Optimiser, Rates};
use held_nn::table::{Lookup, Table};
use held_nn::{Gradients, Linear, Params, Rng, Workers};

const RATES: Rates = Rates { dense: 0.01, dense_adagrad: false, table: 0.1, recency: 3.0 };
const STEPS: usize = 12;

/// The first weights, each step's summed gradient for each tensor, the last weights, and their average.
fn run(threads: usize, rates: Rates) -> (Params, Vec<Vec<Vec<f32>>>, Params, Params) {
    let (workers, mut rng, mut params) =
        (Workers::new(threads).unwrap(), Rng::with_seed(0), Params::default());
    let (table, linear) =
        (Table::new(&mut params, "table", [30, 4], 0.1), Linear::new(&mut params, "linear", 40, 30));
    randomise(&mut params, 1.0, &mut rng);
    let (first, mut optimiser, mut history) =
        (params.duplicate(), Optimiser::new(&params, rates), Vec::new());
    for _ in 0..STEPS {
        let shards = [(); 3].map(|()| {
            let mut gradients = Gradients::new(&params);
            let lookups = (0..3).map(|slot| Lookup { row: rng.u32(..30), slot, weight: rng.f32() }).collect();
            table.backward(lookups, random_matrix(3, 4, &mut rng), &mut gradients);
            let (input, d_output) = (random_matrix(2, 40, &mut rng), random_matrix(2, 30, &mut rng));
            workers.run(|| linear.backward_to_weights(&params, &input, &d_output, &mut gradients));
            gradients
        });
        let summed = |index: usize| {
            let parts = shards.each_ref().map(|shard| dense_gradient(&params, shard, index));
            (0..parts[0].values().len()).map(|at| parts.iter().map(|part| part.values()[at]).sum()).collect()
        };
        history.push((0..3).map(summed).collect());
        optimiser.step(&mut params, &shards, &workers);
    }
    optimiser.settle(&params);
    (first, history, params, optimiser.average)
}

#[test]
fn updates_and_average_follow_the_formulas() {
    assert_formulas(RATES);
    assert_formulas(Rates { dense_adagrad: true, recency: f64::INFINITY, ..RATES });
}

fn assert_formulas(rates: Rates) {
    let (first, history, last, average) = run(2, rates);
    for (index, tensor) in first.tensors().iter().enumerate() {
        for (at, &start) in tensor.values.values().iter().enumerate() {
            let (mut value, mut mean, mut square, mut averaged) = (f64::from(start), 0.0, 0.0, 0.0);
            for (step, gradients) in (1..).zip(&history) {
                let gradient = f64::from(gradients[index][at]);
                if tensor.is_table() {
                    square +=
                        gradients[index][at / 4 * 4..][..4].iter().map(|&g| f64::from(g * g)).sum::<f64>()
                            / 4.0;
                    value -= 0.1 * gradient / (square + 1e-10).sqrt();
                } else if rates.dense_adagrad {
                    square += gradient * gradient;
                    value -= 0.01 * gradient / square.sqrt();
                } else {
                    mean = 0.9 * mean + 0.1 * gradient;
                    square = 0.99 * square + 0.01 * gradient * gradient;
                    value -= 0.01 * mean
                        / (1.0 - 0.9f64.powi(step))
                        / (square / (1.0 - 0.99f64.powi(step))).sqrt();
                }
                averaged += value * f64::from(step.pow(3) - (step - 1).pow(3)) / STEPS.pow(3) as f64;
            }
            for (ours, naive) in
                [(&last, value), (&average, if rates.recency == 3.0 { averaged } else { value })]
            {
                let ours = ours.tensors()[index].values.values()[at];
                assert!(
                    (f64::from(ours) - naive).abs() < 1e-4,
                    "{}[{at}]: {ours} is not {naive}",
                    tensor.name
                );
            }
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let values =
        |params: Params| params.tensors().iter().map(|tensor| tensor.values.clone()).collect::<Vec<_>>();
    let [one, five] = [1, 5]
        .map(|threads| run(threads, RATES))
        .map(|(_, _, last, average)| [values(last), values(average)]);
    assert_eq!(one, five);
}
