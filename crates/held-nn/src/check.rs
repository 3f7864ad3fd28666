//! Finite differences, against which the tests of every layer and network check their gradients.

use crate::kernels::add_scaled;
use crate::{Gradients, Matrix, Params, Rng};

const STEP: f32 = 4e-3;
/// Values probed in each matrix: half of them the steepest, half at random.
const PROBES: usize = 12;

/// A matrix of values between -1 and 1.
pub fn random_matrix(rows: usize, columns: usize, rng: &mut Rng) -> Matrix {
    Matrix::from_values(rows, columns, (0..rows * columns).map(|_| 2.0 * rng.f32() - 1.0).collect())
}

/// Replaces all weights by random ones within `±bound`, so that no zero hides a wrong gradient.
pub fn randomise(params: &mut Params, bound: f32, rng: &mut Rng) {
    for tensor in params.tensors_mut() {
        tensor.values.values_mut().iter_mut().for_each(|value| *value = bound * (2.0 * rng.f32() - 1.0));
    }
    params.pack(true);
}

/// Panics unless `claimed` is the gradient of `loss` at `point`.
pub fn assert_gradient(name: &str, point: &Matrix, claimed: &Matrix, mut loss: impl FnMut(&Matrix) -> f32) {
    let claimed = claimed.values();
    let mut probes: Vec<usize> = (0..claimed.len()).collect();
    probes.sort_by(|&a, &b| claimed[b].abs().total_cmp(&claimed[a].abs()));
    assert!(
        claimed[probes[0]] != 0.0,
        "{name}: the gradient is zero everywhere, so nothing would be checked"
    );
    probes.truncate(PROBES / 2);
    let mut rng = Rng::with_seed(1);
    probes.extend((0..PROBES / 2).map(|_| rng.usize(..claimed.len())));
    for at in probes {
        let mut loss_at = |offset: f32| {
            let mut moved = point.clone();
            moved.values_mut()[at] += offset;
            loss(&moved)
        };
        let (below, here, above) = (loss_at(-STEP), loss_at(0.0), loss_at(STEP));
        // At a ReLU's kink the two sides differ, and the gradient is one of them.
        let (left, right) = ((here - below) / STEP, (above - here) / STEP);
        let rounding = 4.0 * f32::EPSILON * here.abs().max(1.0) / STEP;
        let tolerance = 0.01 * claimed[at].abs() + rounding + 2e-4;
        let range = left.min(right) - tolerance..=left.max(right) + tolerance;
        assert!(
            range.contains(&claimed[at]),
            "{name}[{at}]: claimed {}, measured {left} to {right}",
            claimed[at]
        );
    }
}

/// Panics unless `loss` adds its true gradient for every tensor.
pub fn assert_param_gradients(params: &Params, loss: impl Fn(&Params, &mut Gradients) -> f32) {
    assert_gradients_of(params, |_| true, loss);
}

/// The same for the tensors whose name `is_used` accepts.
pub fn assert_gradients_of(
    params: &Params,
    is_used: impl Fn(&str) -> bool,
    loss: impl Fn(&Params, &mut Gradients) -> f32,
) {
    let mut gradients = Gradients::new(params);
    loss(params, &mut gradients);
    for (index, tensor) in params
        .tensors()
        .iter()
        .enumerate()
        .filter(|(_, tensor)| tensor.values.rows() > 0 && is_used(&tensor.name))
    {
        let mut moved = params.duplicate();
        assert_gradient(&tensor.name, &tensor.values, &dense_gradient(params, &gradients, index), |values| {
            moved.tensors_mut()[index].values.clone_from(values);
            moved.pack(true);
            loss(&moved, &mut Gradients::new(params))
        });
    }
}

/// The gradient of tensor number `index`, written out in full even if it is a table.
pub fn dense_gradient(params: &Params, gradients: &Gradients, index: usize) -> Matrix {
    let tensor = &params.tensors()[index];
    if !tensor.is_table() {
        return gradients.dense[index].clone();
    }
    let (width, rows) = (tensor.values.columns(), &gradients.rows[index]);
    let mut dense = Matrix::zeros(tensor.values.rows(), width);
    for lookup in &rows.lookups {
        let d_slot = &rows.d_output.values()[lookup.slot as usize * width..][..width];
        add_scaled(dense.row_mut(lookup.row as usize), lookup.weight, d_slot);
    }
    dense
}
