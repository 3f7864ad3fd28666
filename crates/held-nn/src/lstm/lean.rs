//! One step of the lean cell, forward and back. Its gates are forget, candidate and output.
//!
//! With coupled gates a cell stays between -1 and 1, and needs no squashing of its own. Two parabolas stand in for `tanh`.

/// Where the parabolas reach ±1.
pub(super) const LIMIT: f32 = 2.0;

#[inline(always)]
fn squash(x: f32) -> f32 {
    let x = x.clamp(-LIMIT, LIMIT);
    x * (1.0 - 0.25 * x.abs())
}

/// The slope of [`squash`] where it gave `y`.
#[inline(always)]
fn slope(y: f32) -> f32 {
    (1.0 - y.abs()).abs().sqrt()
}

/// `c = f c + (1 - f) g` and `h = o c`. The `gates` are kept as they were squashed, so that `f = (1 + gate) / 2`.
#[inline(always)]
pub(super) fn advance(inputs: [&[f32]; 2], gates: &mut [f32], cell: &mut [f32], state: &mut [f32]) {
    let width = cell.len();
    let [recurrent, projected] = inputs.map(|input| &input[..3 * width]);
    let (gates, state) = (&mut gates[..3 * width], &mut state[..width]);
    for (first, stretch) in [(0, 0.5), (width, 1.0), (2 * width, 0.5)] {
        let inputs = recurrent[first..].iter().zip(&projected[first..]);
        for (gate, (recurrent, projected)) in gates[first..][..width].iter_mut().zip(inputs) {
            *gate = squash(stretch * (recurrent + projected));
        }
    }
    let (forget, candidate, output) =
        (&gates[..width], &gates[width..][..width], &gates[2 * width..][..width]);
    for unit in 0..width {
        cell[unit] = candidate[unit] + (0.5 + 0.5 * forget[unit]) * (cell[unit] - candidate[unit]);
        state[unit] = (0.5 + 0.5 * output[unit]) * cell[unit];
    }
}

/// Like [`super::classic::step_back`].
#[inline(always)]
pub(super) fn step_back(gates: &mut [f32], previous_cell: &[f32], d_state: [&[f32]; 2], d_cell: &mut [f32]) {
    let width = d_cell.len();
    let (forget, rest) = gates.split_at_mut(width);
    let (candidate, output) = rest.split_at_mut(width);
    let (output, previous_cell) = (&mut output[..width], &previous_cell[..width]);
    let (from_next, from_above) = (&d_state[0][..width], &d_state[1][..width]);
    for unit in 0..width {
        let (f, g, o) = (0.5 + 0.5 * forget[unit], candidate[unit], 0.5 + 0.5 * output[unit]);
        let (d_h, kept) = (from_next[unit] + from_above[unit], previous_cell[unit] - g);
        let d_c = d_cell[unit] + d_h * o;
        forget[unit] = d_c * kept * 0.25 * slope(forget[unit]);
        candidate[unit] = d_c * (1.0 - f) * slope(g);
        output[unit] = d_h * (g + f * kept) * 0.25 * slope(output[unit]);
        d_cell[unit] = d_c * f;
    }
}
