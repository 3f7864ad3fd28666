//! For AVX2: stretches of a right side over which sums surely fit sixteen bits.
//!
//! AVX2 multiplies bytes into sixteen bits, and widening those takes a second multiplication. Most weights are far below
//! the largest, so about five quads can be summed before that.

use super::{Columns, LARGEST_INPUT, OFFSET, PANEL};

/// The columns that share their runs.
pub(super) const QUARTER: usize = PANEL / 4;
/// The most that the magnitudes of a sum's weights may add up to.
const BUDGET: i16 = i16::MAX / LARGEST_INPUT as i16;

/// Each column has two sums, for the first and the second half of its quads.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Run {
    /// They make up for [`OFFSET`]. The sums may wrap around on their way, and end in range.
    pub starts: [i16; 2 * QUARTER],
    pub quads: usize,
}

/// The runs of each quarter of each panel.
pub(super) fn of(right: &Columns) -> Vec<Vec<Run>> {
    let quarter = |quarter: usize| {
        let lines = &right.lines[quarter / 4 * right.rows.div_ceil(4)..][..right.rows.div_ceil(4)];
        let (mut runs, mut spent) = (Vec::<Run>::new(), [0; 2 * QUARTER]);
        for line in lines {
            let pairs: &[[i8; 2]] = bytemuck::cast_slice(&line.0[quarter % 4 * QUARTER..][..QUARTER]);
            let pairs: [[i16; 2]; 2 * QUARTER] = std::array::from_fn(|at| pairs[at].map(i16::from));
            let costs = pairs.map(|[a, b]| a.abs() + b.abs());
            if runs.is_empty() || spent.iter().zip(costs).any(|(spent, cost)| spent + cost > BUDGET) {
                runs.push(Run { starts: [0; 2 * QUARTER], quads: 0 });
                spent.fill(0);
            }
            let run = runs.last_mut().expect("one was just begun");
            run.quads += 1;
            for (at, [a, b]) in pairs.into_iter().enumerate() {
                run.starts[at] = run.starts[at].wrapping_sub((a + b) * OFFSET as i16);
                spent[at] += costs[at];
            }
        }
        runs
    };
    (0..right.stride() / QUARTER).map(quarter).collect()
}
