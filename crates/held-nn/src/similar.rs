//! Nearest neighbours by dot product.

use crate::Matrix;
use crate::gemm::Packed;

/// Queries multiplied at a time, which bounds the memory for their products.
const BLOCK: usize = 48;

/// For each row of `queries`, the `count` rows of `candidates` with the largest products, largest first.
pub fn most_similar(queries: &Matrix, candidates: &Matrix, count: usize) -> Vec<Vec<usize>> {
    let (packed, mut found) = (Packed::new(candidates, true), Vec::new());
    for block in queries.values().chunks(BLOCK * queries.columns()) {
        let mut products = vec![0.0; block.len() / queries.columns() * candidates.rows()];
        packed.multiply(block, &mut products);
        for products in products.chunks_exact(candidates.rows()) {
            let mut best: Vec<usize> = Vec::with_capacity(count + 1);
            for (row, &product) in products.iter().enumerate() {
                if best.len() < count || best.last().is_some_and(|&last| product > products[last]) {
                    best.insert(best.partition_point(|&other| products[other] >= product), row);
                    best.truncate(count);
                }
            }
            found.push(best);
        }
    }
    found
}
