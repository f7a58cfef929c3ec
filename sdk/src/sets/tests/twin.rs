//! Every query against brute force, on random sets within a small box.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::sets::{Approximation, Constraint, Emptiness, Expr, Extreme, Range, Set, Var, Verdict};

const VARS: [Var; 3] = [Var(0), Var(1), Var(2)];
const RADIUS: i64 = 3;
const CASES: u64 = 300;

type Point = [i64; 3];

#[derive(Clone, Copy, PartialEq)]
enum Coefficients {
    Unit,
    Small,
    Huge,
}

struct Generator {
    rng: Rng,
    coefficients: Coefficients,
}

impl Generator {
    fn number(&mut self) -> i64 {
        match (self.coefficients, self.rng.u8(..8)) {
            (_, 0 | 1) => 0,
            (Coefficients::Unit, _) => self.rng.i64(-1..=1),
            (Coefficients::Huge, 2) => [i64::MIN, -i64::MAX, i64::MAX, 1 << 62][self.rng.usize(..4)],
            (Coefficients::Huge, 3 | 4) => self.rng.i64(..) >> self.rng.u32(..48),
            _ => self.rng.i64(-7..=7),
        }
    }

    fn linear(&mut self) -> Expr {
        Expr::linear(VARS.map(|var| (var, self.number())), self.number()).unwrap()
    }

    fn expr(&mut self) -> Expr {
        loop {
            let (base, dividend) = (self.linear(), self.linear());
            let divisor = self.number().saturating_abs().max(2);
            let extra = match self.rng.u8(..12) {
                0 => dividend.floor_div(divisor),
                1 => dividend.ceil_div(divisor),
                2 => dividend.modulo(divisor),
                _ => return base,
            };
            if let Ok(expr) = extra.and_then(|extra| base.plus(&extra)) {
                return expr;
            }
        }
    }

    fn constraint(&mut self) -> Constraint {
        if self.rng.u8(..5) == 0 {
            Constraint::Zero(self.expr())
        } else {
            Constraint::NonNegative(self.expr())
        }
    }

    fn set(&mut self, most_constraints: usize) -> Set {
        let walls =
            VARS.iter().flat_map(|&var| [1, -1].map(|sign| Expr::linear([(var, sign)], RADIUS).unwrap()));
        let mut set: Set = walls.map(Constraint::NonNegative).collect();
        set.extend((0..self.rng.usize(1..=most_constraints)).map(|_| self.constraint()));
        set
    }

    /// Only huge numbers excuse a query from answering.
    fn may_give_up(&self) -> bool {
        self.coefficients == Coefficients::Huge
    }
}

fn for_each_case(mut check: impl FnMut(&mut Generator)) {
    for coefficients in [Coefficients::Unit, Coefficients::Small, Coefficients::Huge] {
        for seed in 0..CASES {
            check(&mut Generator { rng: Rng::with_seed(seed), coefficients });
        }
    }
}

fn cube(radius: i64) -> impl Iterator<Item = Point> {
    let side = move || -radius..=radius;
    side().flat_map(move |x| side().flat_map(move |y| side().map(move |z| [x, y, z])))
}

fn value(expr: &Expr, point: Point) -> i128 {
    expr.evaluate(|var| point[var.0 as usize]).unwrap()
}

fn contains(set: &Set, point: Point) -> bool {
    set.constraints().iter().rev().all(|constraint| constraint.holds_at(|var| point[var.0 as usize]).unwrap())
}

fn points(set: &Set) -> impl Iterator<Item = Point> {
    cube(RADIUS).filter(|&point| contains(set, point))
}

/// The points with all but their first `kept` coordinates set to zero.
fn flatten(points: impl Iterator<Item = Point>, kept: usize) -> BTreeSet<Point> {
    points.map(|point| std::array::from_fn(|axis| if axis < kept { point[axis] } else { 0 })).collect()
}

fn check_approximation(set: &Set, kept: usize, exact: bool, admits: impl Fn(Point) -> bool) {
    let expected = flatten(points(set), kept);
    let candidates = cube(RADIUS + 1).filter(|point| point[kept..].iter().all(|&cell| cell == 0));
    let found: BTreeSet<Point> = candidates.filter(|&point| admits(point)).collect();
    assert!(if exact { found == expected } else { found.is_superset(&expected) }, "{set} on {kept}");
}

#[test]
fn arithmetic_matches_the_integers() {
    for_each_case(|random| {
        let (left, right, factor) = (random.expr(), random.expr(), random.number());
        let divisor = random.number().saturating_abs().max(1);
        let point = VARS.map(|_| random.rng.i64(-9..=9));
        let (x, y, wide) = (value(&left, point), value(&right, point), i128::from(divisor));
        let swapped = left.substitute(|var| (var.0 < 2).then(|| Var(1 - var.0).into()));
        for (result, expected) in [
            (left.minus(&right), Some(x - y)),
            (left.times(factor), x.checked_mul(factor.into())),
            (left.floor_div(divisor), Some(x.div_euclid(wide))),
            (left.ceil_div(divisor), Some(-(-x).div_euclid(wide))),
            (left.modulo(divisor), Some(x.rem_euclid(wide))),
            (swapped, Some(value(&left, [point[1], point[0], point[2]]))),
        ] {
            match result {
                Ok(result) => assert_eq!(Some(value(&result, point)), expected, "{result} from {left}"),
                Err(_) => assert!(random.may_give_up()),
            }
        }
    });
}

#[test]
fn emptiness_matches_enumeration() {
    for_each_case(|random| {
        let set = random.set(6);
        let expected = if points(&set).next().is_some() { Emptiness::NonEmpty } else { Emptiness::Empty };
        // Sweeping the set along a line makes it unbounded, and neither fills nor empties it.
        let slope = VARS.map(|_| random.rng.i64(-2..=2));
        let swept = set.substitute(|var| Expr::linear([(var, 1), (Var(3), slope[var.0 as usize])], 0).ok());
        for set in swept.iter().chain([&set]) {
            let answer = set.emptiness();
            assert!(
                answer == expected || (answer == Emptiness::Unknown && random.may_give_up()),
                "{answer:?}: {set}"
            );
        }
    });
}

#[test]
fn ranges_match_enumeration() {
    for_each_case(|random| {
        let (set, expr) = (random.set(3), random.expr());
        let values: BTreeSet<i128> = points(&set).map(|point| value(&expr, point)).collect();
        let Range::Within { min, max } = set.range(&expr) else { return assert!(values.is_empty(), "{set}") };
        for (extreme, expected, sign) in [(min, values.first(), 1), (max, values.last(), -1)] {
            let right = match extreme {
                Extreme::Exact(found) => expected == Some(&found.into()),
                Extreme::Loose(found) => {
                    random.may_give_up()
                        && expected.is_none_or(|value| sign * (value - i128::from(found)) >= 0)
                }
                Extreme::Unbounded => false,
                Extreme::Unknown => random.may_give_up(),
            };
            assert!(right, "{extreme:?} for {expr} in {set}");
        }
    });
}

#[test]
fn projections_match_enumeration() {
    for_each_case(|random| {
        let (set, kept) = (random.set(3), random.rng.usize(..3));
        let projection = set.project(&VARS[..kept]);
        let exact = matches!(projection, Approximation::Exact(_));
        let projection = projection.superset();
        assert!(
            projection.constraints().iter().all(|c| c.expr().all_vars(|var| VARS[..kept].contains(&var)))
        );
        check_approximation(&set, kept, exact, |point| contains(&projection, point));
    });
}

#[test]
fn bounds_match_enumeration() {
    for_each_case(|random| {
        let (set, axis) = (random.set(3), random.rng.usize(..3));
        let others = &VARS[..axis];
        let bounds = set.bounds(VARS[axis], others);
        let exact = matches!(bounds, Approximation::Exact(_));
        let bounds = bounds.superset();
        let conditions = bounds.conditions.constraints().iter().map(Constraint::expr);
        let mut exprs = bounds.lower.iter().chain(&bounds.upper).chain(conditions);
        assert!(exprs.all(|expr| expr.all_vars(|var| others.contains(&var))));
        check_approximation(&set, axis + 1, exact, |point| {
            contains(&bounds.conditions, point)
                && bounds.lower.iter().all(|bound| value(bound, point) <= point[axis].into())
                && bounds.upper.iter().all(|bound| value(bound, point) >= point[axis].into())
        });
    });
}

#[test]
fn implication_and_simplification_match_enumeration() {
    for_each_case(|random| {
        let (context, constraint, set) = (random.set(2), random.constraint(), random.set(3));
        let conclusion = Set::from_iter([constraint.clone()]);
        match context.implies(&constraint) {
            Verdict::Unknown => assert!(random.may_give_up()),
            verdict => {
                assert_eq!(verdict == Verdict::Yes, points(&context).all(|p| contains(&conclusion, p)))
            }
        }
        let simplified = set.simplified(&context);
        assert!(points(&context).all(|point| contains(&simplified, point) == contains(&set, point)), "{set}");
    });
}

#[test]
fn covers_match_enumeration() {
    let (mut proved, mut refuted, mut undecided) = (0, 0, 0);
    for_each_case(|random| {
        let (set, shared) = (random.set(3), random.rng.usize(1..=3));
        let covers: Vec<Set> = (0..random.rng.usize(..4)).map(|_| random.set(2)).collect();
        let covered =
            flatten(points(&set), shared).is_subset(&flatten(covers.iter().flat_map(points), shared));
        let verdict = set.is_covered_by(&covers, &VARS[..shared]);
        match verdict {
            Verdict::Yes => proved += 1,
            Verdict::No => refuted += 1,
            Verdict::Unknown => undecided += u64::from(!random.may_give_up()),
        }
        assert_ne!(verdict, if covered { Verdict::No } else { Verdict::Yes }, "{set} in {covers:?}");
    });
    assert!(
        proved > CASES / 2 && refuted > CASES / 2 && undecided <= CASES / 100,
        "{proved} {refuted} {undecided}"
    );
}
