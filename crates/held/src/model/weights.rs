//! Weights as a model file stores them: tables in eight bits with a scale per row, the rest in f32.

use held_nn::arrays::{Array, Arrays, Dtype, find};
use held_nn::quantise::{QuantisedRows, quantise};
use held_nn::{Matrix, Params};

fn shape(matrix: &Matrix) -> [usize; 2] {
    [matrix.rows(), matrix.columns()]
}

pub(crate) fn store_matrix(matrix: &Matrix) -> Array<'_> {
    Array::view_f32(&shape(matrix), matrix.values())
}

/// Fills `matrix` from the array called `name`.
pub(crate) fn load_matrix(arrays: &Arrays, name: &str, matrix: &mut Matrix) -> Result<(), String> {
    let array = find(arrays, name, Dtype::F32, Some(&shape(matrix)))?;
    matrix.values_mut().iter_mut().zip(array.f32s()).for_each(|(value, stored)| *value = stored);
    Ok(())
}

pub(crate) fn store(params: &Params) -> Arrays<'static> {
    let mut arrays = Arrays::new();
    for tensor in params.tensors() {
        let (name, values) = (tensor.name.clone(), &tensor.values);
        if tensor.is_table() {
            let mut bytes = Vec::with_capacity(values.values().len());
            let scales: Vec<f32> =
                (0..values.rows()).map(|row| quantise(values.row(row), &mut bytes)).collect();
            arrays.insert(format!("{name}.scales"), Array::from_f32(&[scales.len()], &scales));
            arrays.insert(name, Array::from_i8(&shape(values), bytes));
        } else {
            arrays.insert(name, store_matrix(values).into_owned());
        }
    }
    arrays
}

/// The arrays that [`load`] has taken.
pub(super) fn tables(params: &Params) -> impl Iterator<Item = (String, Array<'_>)> {
    params.tensors().iter().filter_map(|tensor| {
        let rows = tensor.frozen()?;
        Some((
            tensor.name.clone(),
            Array::from_i8(&[rows.scales.len(), tensor.values.columns()], &rows.bytes[..]),
        ))
    })
}

/// Fills `params`, and packs them for tagging. The tables' bytes move there, since they are most of a model.
pub(crate) fn load(arrays: &mut Arrays, params: &mut Params) -> Result<(), String> {
    for tensor in params.tensors_mut() {
        if !tensor.is_table() {
            load_matrix(arrays, &tensor.name, &mut tensor.values)?;
            continue;
        }
        let [rows, width] = shape(&tensor.values);
        find(arrays, &tensor.name, Dtype::I8, Some(&[rows, width]))?;
        let bytes = arrays.remove(&tensor.name).map(|array| array.bytes.into_owned()).unwrap_or_default();
        let scales = find(arrays, &format!("{}.scales", tensor.name), Dtype::F32, Some(&[rows]))?.f32s();
        tensor.freeze(QuantisedRows { bytes, scales: scales.collect() });
    }
    params.pack(false);
    Ok(())
}
