//! The questions that loop passes ask, and the limits.

use crate::sets::{Approximation, Constraint, Emptiness, Expr, ExprError, Extreme, Range, Set, Var, Verdict};

const I: Var = Var(0);
const J: Var = Var(1);
const N: Var = Var(2);
const ELEMENT: Var = Var(3);

fn linear<const TERMS: usize>(terms: [(Var, i64); TERMS], constant: i64) -> Expr {
    Expr::linear(terms, constant).unwrap()
}

/// `low <= expr < high`.
fn span(low: impl Into<Expr>, expr: impl Into<Expr>, high: impl Into<Expr>) -> Set {
    let expr = expr.into();
    [Constraint::at_least(&expr, &low.into()), Constraint::less(&expr, &high.into())]
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

fn access(mut domain: Set, subscript: impl Into<Expr>) -> Set {
    domain.add(Constraint::equal(&ELEMENT.into(), &subscript.into()).unwrap());
    domain
}

fn exact_bounds(set: &Set, var: Var, others: &[Var]) -> [Vec<String>; 2] {
    let bounds = set.bounds(var, others).exact().unwrap();
    [bounds.lower, bounds.upper].map(|side| side.iter().map(Expr::to_string).collect())
}

#[test]
fn a_rational_point_is_not_enough() {
    let set =
        span(27, linear([(I, 11), (J, 13)], 0), 46).intersection(&span(-10, linear([(I, 7), (J, -9)], 0), 5));
    assert_eq!(set.emptiness(), Emptiness::Empty);
}

#[test]
fn a_cycle_of_differences_is_empty() {
    let set = span(0, I, J).intersection(&span(0, J, N));
    assert_eq!(set.emptiness(), Emptiness::NonEmpty);
    let closing = Constraint::at_most(&N.into(), &linear([(I, 1)], 1)).unwrap();
    assert_eq!(set.emptiness_with(&[closing]), Emptiness::Empty);
}

#[test]
fn a_stencil_needs_three_elements() {
    let reads = span(1, I, linear([(N, 1)], -1)).intersection(&span(-1, J, 2));
    let slice = access(reads, linear([(I, 1), (J, 1)], 0)).intersection(&span(0, ELEMENT, N));
    assert_eq!(exact_bounds(&slice, ELEMENT, &[I, N]), [["v0 - 1"], ["v0 + 1"]]);
    let offsets = Range::Within { min: Extreme::Exact(-1), max: Extreme::Exact(1) };
    assert_eq!(slice.range(&linear([(ELEMENT, 1), (I, -1)], 0)), offsets);
    assert_eq!(
        slice.range(&ELEMENT.into()),
        Range::Within { min: Extreme::Exact(0), max: Extreme::Unbounded }
    );
}

#[test]
fn bounds_see_through_divisions() {
    let tiles = access(span(0, I, 64), Expr::from(I).floor_div(4).unwrap());
    assert_eq!(exact_bounds(&tiles, I, &[ELEMENT]), [["4 * v3"], ["4 * v3 + 3"]]);
    assert_eq!(exact_bounds(&tiles, ELEMENT, &[I]), [["floordiv(v0, 4)"], ["floordiv(v0, 4)"]]);
}

#[test]
fn a_stride_projects_exactly_but_has_no_exact_bounds() {
    let evens = access(span(0, I, 10), linear([(I, 2)], 0));
    let projection = evens.project(&[ELEMENT]).exact().unwrap();
    assert_eq!(projection.implies(&Constraint::multiple_of(&ELEMENT.into(), 2).unwrap()), Verdict::Yes);
    let Approximation::Superset(bounds) = evens.bounds(ELEMENT, &[]) else {
        panic!("odd elements are not written")
    };
    assert_eq!((bounds.lower, bounds.upper), (vec![0.into()], vec![18.into()]));
}

#[test]
fn even_and_odd_writes_cover_a_buffer_together() {
    let all = access(span(0, I, linear([(N, 2)], 0)), I);
    let halves = [0, 1].map(|parity| access(span(0, I, N), linear([(I, 2)], parity)));
    assert_eq!(all.is_covered_by(&halves, &[ELEMENT, N]), Verdict::Yes);
    assert_eq!(all.is_covered_by(&halves[..1], &[ELEMENT, N]), Verdict::No);
}

#[test]
fn rows_cover_a_flat_buffer_only_if_they_are_whole() {
    let all = access(span(0, I, linear([(N, 1000)], 0)), I);
    for (columns, verdict) in [(1000, Verdict::Yes), (999, Verdict::No)] {
        let rows = access(span(0, I, N).intersection(&span(0, J, columns)), linear([(I, 1000), (J, 1)], 0));
        assert_eq!(all.is_covered_by([&rows], &[ELEMENT, N]), verdict);
    }
}

#[test]
fn a_division_and_its_remainder_name_each_element_once() {
    let split = |var: Var| [Expr::from(var).floor_div(4096).unwrap(), Expr::from(var).modulo(4096).unwrap()];
    let mut set = span(0, I, J);
    set.extend(split(I).iter().zip(&split(J)).map(|(left, right)| Constraint::equal(left, right).unwrap()));
    assert_eq!(set.emptiness(), Emptiness::Empty);
}

#[test]
fn bad_expressions_are_errors() {
    assert_eq!(Expr::from(I).modulo(0), Err(ExprError::Divisor(0)));
    assert_eq!(Expr::from(I).ceil_div(i64::MIN), Err(ExprError::Divisor(i64::MIN)));
    assert_eq!(linear([(I, i64::MAX)], 0).times(2), Err(ExprError::Overflow));
    assert_eq!(
        (3..2000).try_fold(Expr::from(I), |expr, divisor| expr.modulo(divisor)),
        Err(ExprError::TooComplex)
    );
}

#[test]
fn too_much_work_is_unknown() {
    // A subset-sum problem.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut set: Set = (0..40).flat_map(|var| span(0, Var(var), 2).constraints().to_vec()).collect();
    let weights = (0..40).map(|var| (Var(var), rng.i64(1 << 40..1 << 41)));
    set.add(Constraint::Zero(Expr::linear(weights, -30 << 40).unwrap()));
    assert_eq!(set.emptiness(), Emptiness::Unknown);
    assert!(matches!(set.project(&[I]), Approximation::Superset(_)));
    assert_eq!(span(0, I, 2).is_covered_by([&set], &[I]), Verdict::Unknown);
}

#[test]
fn a_range_is_found_where_projection_makes_too_many_rows() {
    let half = |expr: Expr| expr.floor_div(2).unwrap();
    let mut set = span(-3, I, 4).intersection(&span(-3, J, 4)).intersection(&span(-3, N, 4));
    let skews = [
        Ok(half(linear([(J, 1), (N, 1)], 0))),
        linear([(I, -2), (J, 1)], 1).plus_multiple(&half(linear([(I, -1), (N, 1)], 1)), -2),
        linear([(I, 1), (J, 1), (N, -1)], 0).plus(&half(linear([(J, -1)], 1))),
    ];
    set.extend(skews.map(|expr| Constraint::NonNegative(expr.unwrap())));
    let expr = half(linear([(I, -1)], 1)).plus(&I.into()).unwrap();
    assert_eq!(set.range(&expr), Range::Within { min: Extreme::Exact(-1), max: Extreme::Exact(2) });
}
