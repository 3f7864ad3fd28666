//! An encoder's output, as floats or in eight bits. It is turned into the other when that is first needed.

use std::cell::OnceCell;

use held_nn::{InputRows, Linear, Matrix, Params};

/// A row for each token. At least one form is there.
pub(crate) struct States {
    floats: OnceCell<Matrix>,
    rounded: OnceCell<InputRows>,
    shape: [usize; 2],
}

impl States {
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    pub fn columns(&self) -> usize {
        self.shape[1]
    }

    pub fn floats(&self) -> &Matrix {
        self.floats.get_or_init(|| {
            let mut floats = Matrix::zeros(self.rows(), self.columns());
            (0..self.rows()).for_each(|token| self.rounded().restore(token, floats.row_mut(token)));
            floats
        })
    }

    fn rounded(&self) -> &InputRows {
        self.rounded.get_or_init(|| {
            let mut rounded = InputRows::default();
            rounded.append(self.floats());
            rounded
        })
    }

    pub fn copy_row(&self, token: usize, target: &mut [f32]) {
        match self.floats.get() {
            Some(floats) => target.copy_from_slice(floats.row(token)),
            None => self.rounded().restore(token, target),
        }
    }

    /// What `layer` makes of the states of some `tokens`.
    pub fn through(
        &self,
        params: &Params,
        layer: &Linear,
        tokens: impl ExactSizeIterator<Item = usize>,
    ) -> Matrix {
        let Some(width) = layer.rounded_outputs(params) else {
            return layer.forward(params, &self.floats().gather(&Vec::from_iter(tokens)));
        };
        let mut output = Matrix::zeros(tokens.len(), width);
        let tokens = Vec::from_iter(tokens.map(|token| token as u32));
        layer.forward_rounded(params, self.rounded(), &tokens, output.values_mut());
        output
    }
}

impl From<Matrix> for States {
    fn from(floats: Matrix) -> Self {
        Self { shape: [floats.rows(), floats.columns()], floats: floats.into(), rounded: OnceCell::new() }
    }
}

impl From<InputRows> for States {
    fn from(rounded: InputRows) -> Self {
        Self { shape: rounded.shape(), floats: OnceCell::new(), rounded: rounded.into() }
    }
}
