//! A stack of BiLSTMs.

use std::ops::Range;

use held_nn::lstm::{BiLstm, Gates};
use held_nn::{Dropout, Gradients, Linear, Matrix, Params, Rng, halves};

use super::{Above, Encoder, RoundedProjection, Stack, States};
use crate::network::Batch;

type Layer = (Linear, BiLstm);

/// In the form that its recurrence tags with.
fn project((projection, lstm): &Layer, params: &Params, input: &Matrix) -> Matrix {
    let projected = projection.forward(params, input);
    if lstm.is_fused(params) { halves::of(&projected) } else { projected }
}

pub(crate) struct LstmStack {
    layers: Vec<Layer>,
    width: usize,
    dropout: f32,
}

impl LstmStack {
    pub fn new(
        params: &mut Params,
        inputs: usize,
        Stack { width, layers, dropout }: Stack,
        gates: Gates,
    ) -> Self {
        let layer = |index| {
            let inputs = if index == 0 { inputs } else { 2 * width };
            let (projection, lstm) = BiLstm::new(params, &format!("encode.{index}"), inputs, width, gates);
            (if index == 0 { projection } else { projection.bounded(params) }, lstm)
        };
        Self { layers: (0..layers).map(layer).collect(), width, dropout }
    }
}

impl Encoder for LstmStack {
    fn width(&self) -> usize {
        2 * self.width
    }

    fn project(&self, params: &Params, embedded: &Matrix) -> Matrix {
        project(&self.layers[0], params, embedded)
    }

    fn rounded_projection<'a>(&'a self, params: &'a Params) -> Option<RoundedProjection<'a>> {
        let (layer, lstm) = &self.layers[0];
        let in_halves = lstm.is_fused(params);
        let width = layer.rounded_outputs(params)? / (1 + usize::from(in_halves));
        Some(RoundedProjection { layer, params, in_halves, width })
    }

    fn states(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> States {
        let run = |(_, lstm): &Layer, projected: &[&[f32]]| match lstm.is_fused(params) {
            true => States::from(lstm.tag(params, projected, sequences)),
            false => lstm.forward(params, |token| projected[token], sequences, None).into(),
        };
        self.layers[1..].iter().fold(run(&self.layers[0], projected), |states, layer| {
            let projected = project(layer, params, states.floats());
            run(layer, &Vec::from_iter((0..projected.rows()).map(|token| projected.row(token))))
        })
    }

    fn learn(
        &self,
        params: &Params,
        embedded: Matrix,
        batch: &Batch,
        rng: &mut Rng,
        gradients: &mut Gradients,
        above: Above,
    ) -> Matrix {
        let Batch { tokens, sequences, .. } = batch;
        let mut states = embedded;
        let mut tapes = Vec::new();
        for (projection, lstm) in &self.layers {
            let mask = Dropout::new(self.dropout, rng);
            let mut tape = lstm.tape(tokens.len());
            mask.apply(&mut states);
            let projected = projection.forward(params, &states);
            let row = |token: usize| projected.row(if tapes.is_empty() { tokens[token] } else { token });
            let output = lstm.forward(params, row, sequences, Some(&mut tape));
            tapes.push((std::mem::replace(&mut states, output), mask, tape));
        }
        let output_mask = Dropout::new(self.dropout, rng);
        output_mask.apply(&mut states);

        let mut d_states = above(states, gradients);
        output_mask.apply(&mut d_states);
        for (depth, ((projection, lstm), (input, mask, tape))) in
            self.layers.iter().zip(tapes).enumerate().rev()
        {
            let mut d_projected = lstm.backward(params, tape, sequences, &d_states, gradients);
            if depth == 0 {
                d_projected = d_projected.scatter(tokens, input.rows());
            }
            d_states = projection.backward(params, &input, &d_projected, gradients);
            mask.apply(&mut d_states);
        }
        d_states
    }
}
