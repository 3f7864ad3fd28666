//! A dense matrix, row by row.

use std::ops::Range;

use rten_tensor::NdTensorView;

use crate::kernels::add;

/// No matrix that lives only for a batch has more values.
const LARGEST_PASSING: usize = 1 << 19;

/// Rows of `columns` values, as the matrix library takes them.
pub(crate) fn view<T>(values: &[T], columns: usize) -> NdTensorView<'_, T, 2> {
    NdTensorView::from_data([values.len() / columns, columns], values)
}

/// `rows × columns` values. A row is nearly always one token.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// All zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let count = rows * columns;
        if count > LARGEST_PASSING {
            return Self { rows, columns, values: vec![0.0; count] };
        }
        // With few sizes, the allocator hands out the same memory batch after batch, while it is still in the cache.
        let mut values = Vec::with_capacity(count.next_power_of_two());
        values.resize(count, 0.0);
        Self { rows, columns, values }
    }

    /// Takes `values`, row by row.
    pub fn from_values(rows: usize, columns: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { rows, columns, values }
    }

    /// Copies of `rows`, which are of one length.
    pub fn from_rows(rows: &[&[f32]]) -> Self {
        Self::from_values(rows.len(), rows.first().map_or(0, |row| row.len()), rows.concat())
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        self.slice(row..row + 1)
    }

    /// One row.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        self.slice_mut(row..row + 1)
    }

    /// Neighbouring rows.
    #[inline]
    pub fn slice(&self, rows: Range<usize>) -> &[f32] {
        &self.values[rows.start * self.columns..rows.end * self.columns]
    }

    /// Neighbouring rows.
    #[inline]
    pub fn slice_mut(&mut self, rows: Range<usize>) -> &mut [f32] {
        &mut self.values[rows.start * self.columns..rows.end * self.columns]
    }

    /// All rows.
    #[inline]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All rows.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The same values, in rows of another length.
    pub fn with_columns(self, columns: usize) -> Self {
        Self::from_values(self.values.len() / columns, columns, self.values)
    }

    /// Copies of some rows.
    pub fn gather(&self, rows: &[usize]) -> Self {
        Self::from_values(
            rows.len(),
            self.columns,
            rows.iter().map(|&row| self.row(row)).collect::<Vec<_>>().concat(),
        )
    }

    /// `count` rows, to which each of these is added at its place in `rows`: the gradient of a gather.
    pub fn scatter(&self, rows: &[usize], count: usize) -> Self {
        let mut sums = Self::zeros(count, self.columns);
        rows.iter().enumerate().for_each(|(from, &to)| add(sums.row_mut(to), self.row(from)));
        sums
    }

    /// Each row followed by that of `right`.
    pub fn beside(&self, right: &Self) -> Self {
        let parts: Vec<&[f32]> = (0..self.rows).flat_map(|row| [self.row(row), right.row(row)]).collect();
        Self::from_values(self.rows, self.columns + right.columns, parts.concat())
    }

    /// The first `columns` columns and the others: the inverse of [`Matrix::beside`].
    pub fn split(&self, columns: usize) -> (Self, Self) {
        let (left, right): (Vec<_>, Vec<_>) =
            (0..self.rows).map(|row| self.row(row).split_at(columns)).unzip();
        let rest = self.columns - columns;
        (
            Self::from_values(self.rows, columns, left.concat()),
            Self::from_values(self.rows, rest, right.concat()),
        )
    }
}
