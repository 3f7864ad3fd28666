//! The CRF against an enumeration of every labelling.

use held_nn::check::{assert_gradient, assert_param_gradients, random_matrix, randomise};
use held_nn::crf::{Crf, Segment, Unmarked};
use held_nn::{Gradients, Matrix, Params, Rng};

/// Every way to place entities in `start..length`.
fn labellings(start: usize, length: usize, labels: usize) -> Vec<Vec<Segment>> {
    if start == length {
        return vec![Vec::new()];
    }
    let mut all = labellings(start + 1, length, labels);
    for (end, label) in (start + 1..=length).flat_map(|end| (0..labels).map(move |label| (end, label))) {
        let first = Segment { tokens: start..end, label };
        all.extend(
            labellings(end, length, labels).into_iter().map(|rest| [vec![first.clone()], rest].concat()),
        );
    }
    all
}

fn weight(segments: &[Segment], emissions: &Matrix, transitions: &Matrix) -> f64 {
    let (labels, mut score, mut kind) = (transitions.rows() - 1, 0.0, 0);
    for token in 0..emissions.rows() {
        let (tag, begins) = match segments.iter().find(|segment| segment.tokens.contains(&token)) {
            None => (0, Some(0)),
            Some(Segment { tokens, label }) if tokens.len() == 1 => (1 + 3 * labels + label, Some(1 + label)),
            Some(Segment { tokens, label }) if tokens.start == token => (1 + label, Some(1 + label)),
            Some(Segment { tokens, label }) if tokens.end == token + 1 => (1 + 2 * labels + label, None),
            Some(Segment { label, .. }) => (1 + labels + label, None),
        };
        score += f64::from(emissions.row(token)[tag]);
        if let Some(next) = begins {
            score += f64::from(transitions.row(std::mem::replace(&mut kind, next))[next]);
        }
    }
    (score + f64::from(transitions.row(kind)[0])).exp()
}

fn random_crf(labels: usize, rng: &mut Rng) -> (Crf, Params) {
    let mut params = Params::default();
    let crf = Crf::new(&mut params, "crf", labels);
    randomise(&mut params, 1.0, rng);
    (crf, params)
}

#[test]
fn losses_and_span_probabilities_equal_the_enumeration() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (labels, length, sharpness) =
            (rng.usize(1..4), rng.usize(1..6), [1.0, 4.0, 20.0][seed as usize % 3]);
        let (crf, params) = random_crf(labels, &mut rng);
        let mut emissions = random_matrix(length, crf.tags(), &mut rng);
        emissions.values_mut().iter_mut().for_each(|value| *value *= sharpness);
        let all = labellings(0, length, labels);
        let weights: Vec<f64> =
            all.iter().map(|one| weight(one, &emissions, &params.tensors()[0].values)).collect();
        let total: f64 = weights.iter().sum();

        let (mut lattice, gold) = (crf.lattice(&params), rng.usize(..all.len()));
        let loss =
            crf.loss(&mut lattice, emissions.clone().values_mut(), &all[gold], &mut Gradients::new(&params));
        assert!((f64::from(loss) + (weights[gold] / total).ln()).abs() < 1e-3, "seed {seed}");

        let best = (0..all.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap();
        assert_eq!(lattice.best_path(), all[best], "seed {seed}");
        for (at, probability) in lattice.kind_probabilities().into_iter().enumerate() {
            let kind_in = |one: &[Segment]| {
                one.iter().find(|s| s.tokens.contains(&(at / (labels + 1)))).map_or(0, |s| s.label + 1)
            };
            let mass: f64 = all
                .iter()
                .zip(&weights)
                .filter(|(one, _)| kind_in(one) == at % (labels + 1))
                .map(|(_, w)| w)
                .sum();
            assert!((probability - mass / total).abs() < 1e-4, "seed {seed}");
        }

        for (at, probability) in lattice.bio_probabilities().into_iter().enumerate() {
            let (token, tag) = (at / (2 * labels + 1), at % (2 * labels + 1));
            let tag_in = |one: &[Segment]| {
                let around = one.iter().find(|s| s.tokens.contains(&token));
                around.map_or(0, |s| 1 + s.label + if s.tokens.start == token { 0 } else { labels })
            };
            let mass: f64 =
                all.iter().zip(&weights).filter(|(one, _)| tag_in(one) == tag).map(|(_, w)| w).sum();
            assert!((probability - mass / total).abs() < 1e-4, "seed {seed}");
        }

        let (floor, found) = (0.05, lattice.likely_segments(0.05));
        for segment in all.iter().filter(|one| one.len() == 1).flatten() {
            let mass: f64 =
                all.iter().zip(&weights).filter(|(one, _)| one.contains(segment)).map(|(_, w)| w).sum();
            assert!((lattice.probability(segment) - mass / total).abs() < 1e-4, "seed {seed}");
            match found.iter().find(|(other, _)| other == segment) {
                Some(&(_, probability)) => {
                    assert!((f64::from(probability) - mass / total).abs() < 1e-4, "seed {seed}")
                }
                None => assert!(mass / total < floor + 1e-4, "seed {seed}: {segment:?} is missing"),
            }
        }
    }
}

#[test]
fn a_partial_label_is_the_sum_of_its_choices() {
    let mut rng = Rng::with_seed(0);
    let (crf, params) = random_crf(3, &mut rng);
    let emissions = random_matrix(5, crf.tags(), &mut rng);
    let weigh = |one: &Vec<Segment>| weight(one, &emissions, &params.tensors()[0].values);
    let choices =
        [1, 2].map(|label| vec![Segment { tokens: 0..3, label }, Segment { tokens: 4..5, label: 0 }]);
    let share = choices.iter().map(weigh).sum::<f64>() / labellings(0, 5, 3).iter().map(weigh).sum::<f64>();
    let (gold, mut gradients) = ([(0..3, 1..3), (4..5, 0..1)], Gradients::new(&params));
    let loss = crf.partial_loss(
        &mut crf.lattice(&params),
        emissions.clone().values_mut(),
        &gold,
        &[],
        &mut gradients,
    );
    assert!((f64::from(loss) + share.ln()).abs() < 1e-4);
}

#[test]
fn an_unmarked_stretch_allows_every_entity_that_was_not_looked_for_at_its_chance() {
    let mut rng = Rng::with_seed(0);
    let (crf, params) = random_crf(3, &mut rng);
    let emissions = random_matrix(6, crf.tags(), &mut rng);
    let (marked, chances) = (Segment { tokens: 3..4, label: 1 }, [0.0, 0.5, 1.0]);
    let weigh = |one: &Vec<Segment>| weight(one, &emissions, &params.tensors()[0].values);
    let chance =
        |segment: &Segment| if segment.tokens.start < 1 { 0.0 } else { f64::from(chances[segment.label]) };
    let allowed = |one: &Vec<Segment>| {
        weigh(one) * one.iter().filter(|&own| *own != marked).map(chance).product::<f64>()
    };
    let all = labellings(0, 6, 3);
    let share = all.iter().filter(|one| one.contains(&marked)).map(allowed).sum::<f64>()
        / all.iter().map(weigh).sum::<f64>();
    let unmarked = [Unmarked { tokens: 1..6, chances: chances.to_vec() }];
    let gradients = &mut Gradients::new(&params);
    let loss = crf.partial_loss(
        &mut crf.lattice(&params),
        emissions.clone().values_mut(),
        &[(3..4, 1..2)],
        &unmarked,
        gradients,
    );
    assert!((f64::from(loss) + share.ln()).abs() < 1e-4);
}

#[test]
fn gradients_through_the_marginals_equal_finite_differences() {
    let mut rng = Rng::with_seed(0);
    let (crf, params) = random_crf(2, &mut rng);
    let (emissions, direction) =
        (random_matrix(6, crf.tags(), &mut rng), (0..30).map(|_| 4.0 * rng.f64()).collect::<Vec<_>>());
    let pass = |params: &Params, emissions: &Matrix, gradients: &mut Gradients| {
        let (mut lattice, mut d_emissions) = (crf.lattice(params), emissions.clone());
        lattice.fill(emissions.values());
        crf.backward(&lattice, &direction, d_emissions.values_mut(), gradients);
        (
            lattice.bio_probabilities().iter().zip(&direction).map(|(p, d)| p * d).sum::<f64>() as f32,
            d_emissions,
        )
    };
    assert_param_gradients(&params, |params, gradients| pass(params, &emissions, gradients).0);
    let at = |emissions: &Matrix| pass(&params, emissions, &mut Gradients::new(&params));
    assert_gradient("emissions", &emissions, &at(&emissions).1, |emissions| at(emissions).0);
}

#[test]
fn gradients_equal_finite_differences() {
    let mut rng = Rng::with_seed(0);
    let (crf, params) = random_crf(2, &mut rng);
    let emissions = random_matrix(7, crf.tags(), &mut rng);
    let gold = [(0..3, 1), (3..4, 0), (5..7, 1)].map(|(tokens, label)| Segment { tokens, label });
    let pass = |params: &Params, emissions: &Matrix, gradients: &mut Gradients| {
        let mut d_emissions = emissions.clone();
        (crf.loss(&mut crf.lattice(params), d_emissions.values_mut(), &gold, gradients), d_emissions)
    };
    assert_param_gradients(&params, |params, gradients| pass(params, &emissions, gradients).0);
    let at = |emissions: &Matrix| pass(&params, emissions, &mut Gradients::new(&params));
    assert_gradient("emissions", &emissions, &at(&emissions).1, |emissions| at(emissions).0);
}

#[test]
fn a_long_sequence_with_extreme_scores_stays_finite() {
    let mut rng = Rng::with_seed(0);
    let (crf, params) = random_crf(3, &mut rng);
    let mut emissions = random_matrix(5000, crf.tags(), &mut rng);
    emissions.values_mut().iter_mut().for_each(|value| *value *= 200.0);
    let loss = crf.loss(&mut crf.lattice(&params), emissions.values_mut(), &[], &mut Gradients::new(&params));
    assert!(loss.is_finite() && loss > 0.0);
    assert!(emissions.values().iter().all(|d| d.abs() < 1.001));
}
