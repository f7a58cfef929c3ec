//! Runs two nests in the same outer loops: iteration `i` of the first, then iteration `i - shift` of the second.
//!
//! Every instance runs once and each nest keeps its own order, so this is legal unless an access of the second
//! nest lands in an earlier iteration than one of the first that touches its element.

use std::fmt;

use dynpass_sdk::dependence::{Dependence, Footprint, Instance, Loop, Storage, Variable};
use dynpass_sdk::sets::{Constraint, Expr, Range, Var};
use dynpass_sdk::{Attr, Function, Op, name};

use crate::block::{Context, Node};
use crate::emit::{self, Counters};
use crate::refusal::Refusal;

/// How far the ends of two loops of unknown length may be apart.
const MAX_OVERHANG: u64 = 64;
/// An innermost loop with more trips than this is worth vectorising, which a guard prevents.
const SHORT_LOOP: u64 = 64;
/// How many guards may be wrapped around one body.
const MAX_GUARDS: usize = 8;
/// How many carried values may be gathered in one loop.
const MAX_CARRIED: usize = 256;

/// The guards that merging has put into a nest's outermost loop.
#[derive(Default)]
pub struct Guards {
    nesting: usize,
    /// The `affine.if` that ends the body, with its condition. A nest that needs the same one joins it.
    last: Option<(Op, Vec<Constraint>)>,
}

pub struct Merge {
    /// The loops of the result.
    band: Vec<Loop>,
    /// By how much each loop of the second nest is delayed.
    shifts: Vec<i64>,
    /// The second nest in terms of the new counters, if any shift is not zero.
    shifted: Option<Footprint>,
    /// When the body of each nest runs.
    conditions: [Vec<Constraint>; 2],
}

impl Merge {
    /// Merges as many loops as have the same iterations, but for a constant shift.
    pub fn aligned(
        function: &Function,
        context: &Context,
        first: &Footprint,
        second: &Footprint,
    ) -> Result<Self, Refusal> {
        let mut shifts = Vec::new();
        for (a, b) in first.band.iter().zip(&second.band) {
            let Some(shift) = b.substitute(delay(&shifts)).and_then(|b| alignment(a, &b)) else { break };
            shifts.push(shift);
        }
        // The analysis of aliases would not know the new values.
        let carries_buffer =
            function.results(second.band[0].op).iter().any(|&result| function.type_of(result).is_buffer());
        if shifts.is_empty() || carries_buffer {
            return Err(Refusal::Shape);
        }
        let carried = |nest: &Footprint| function.results(nest.band[0].op).len();
        if carried(first).min(carried(second)) > 0 && carried(first) + carried(second) > MAX_CARRIED {
            return Err(Refusal::TOO_LARGE);
        }
        let delayed = shift(second, &shifts)?;
        let pairs =
            first.conflicts(delayed.as_ref().unwrap_or(second), context.storage).ok_or(Refusal::TOO_LARGE)?;
        for depth in 0..shifts.len() {
            match pairs.iter().find(|(a, b)| a.may_meet_earlier(b, depth)) {
                Some((a, b)) if depth == 0 => return Err(Refusal::Breaks(Dependence::between(a, b))),
                Some(_) => {
                    shifts.truncate(depth);
                    break;
                }
                None => {}
            }
        }
        let band = first.band[..shifts.len()].to_vec();
        Ok(Self { band, shifted: shift(second, &shifts)?, shifts, conditions: Default::default() })
    }

    /// Merges the outermost loops with the least shift that keeps every dependence. The result spans the
    /// iterations of both, and a guard confines each body to its own.
    pub fn guarded(
        function: &Function,
        context: &Context,
        first: &Node,
        second: &Node,
    ) -> Result<Self, Refusal> {
        let (a, b) = (&first.footprint.band[0], &second.footprint.band[0]);
        let is_plain = |node: &Node| function.results(node.op).is_empty() && node.guards.nesting < MAX_GUARDS;
        let is_long_innermost = |level: &Loop| {
            level.most_trips().is_none_or(|trips| trips > SHORT_LOOP)
                && !function.walk_from(level.op).skip(1).any(|op| crate::is_loop(function, op))
        };
        // Within a fused nest the data is in the cache already, so little is left to gain.
        let is_harmful = context.is_in_fused && !context.options.maximal && is_long_innermost(b);
        if !is_plain(first) || !is_plain(second) || is_harmful || a.step != b.step {
            return Err(Refusal::Shape);
        }
        let (starts, ends) = gaps(a, b).ok_or(Refusal::Shape)?;
        let (least, refusal) = match least_shift(context, &first.footprint, &second.footprint)? {
            Some((least, dependence)) if least > starts => (least, Refusal::Breaks(dependence)),
            Some((least, _)) => (least, Refusal::Shape),
            None => (starts, Refusal::Shape),
        };
        Self::spanning(context, a, b, &second.footprint, least, (starts, ends)).ok_or(refusal)
    }

    fn spanning(
        context: &Context,
        a: &Loop,
        b: &Loop,
        second: &Footprint,
        least: i64,
        (starts, ends): (i64, i64),
    ) -> Option<Self> {
        // Both loops must step through the same values.
        let amount = least.checked_add(starts.checked_sub(least)?.rem_euclid(a.step))?;
        let (late_start, late_end) = (amount.checked_sub(starts)?, amount.checked_sub(ends)?);
        let overhangs = late_start.max(0).unsigned_abs().checked_add(late_end.min(0).unsigned_abs())?;
        let is_worthwhile = match a.most_trips().zip(b.most_trips()) {
            Some((trips, other_trips)) => {
                let together = trips.saturating_sub(overhangs.div_ceil(a.step.unsigned_abs()));
                let (fewer, more) = (trips.min(other_trips), trips.max(other_trips));
                // The guard is paid for in every iteration of the longer loop.
                let enough = if more > 4 * SHORT_LOOP { more / 2 } else { fewer / 2 };
                together > if context.options.maximal { enough.min(1) } else { enough }
            }
            None => late_start.unsigned_abs().max(late_end.unsigned_abs()) <= MAX_OVERHANG,
        };
        is_worthwhile.then_some(())?;
        let counter = Expr::from(Instance::OWN.counter(0));
        let (mut both, mut conditions) = (a.clone(), [Vec::new(), Vec::new()]);
        if late_start != 0 {
            let start = a.lower[0].offset(late_start.max(0)).ok()?;
            conditions[usize::from(late_start > 0)].push(Constraint::at_least(&counter, &start).ok()?);
            both.lower[0] = a.lower[0].offset(late_start.min(0)).ok()?;
        }
        if late_end != 0 {
            let end = a.upper[0].offset(late_end.min(0)).ok()?;
            conditions[usize::from(late_end < 0)].push(Constraint::less(&counter, &end).ok()?);
            both.upper[0] = a.upper[0].offset(late_end.max(0)).ok()?;
        }
        Some(Self {
            band: vec![both],
            shifts: vec![amount],
            shifted: shift(second, &[amount]).ok()?,
            conditions,
        })
    }

    pub fn apply(self, function: &mut Function, storage: &Storage, first: Node, second: Node) -> Node {
        let depth = self.band.len();
        let (host, guest) = (self.band[depth - 1].op, second.footprint.band[depth - 1].op);
        let counters = Counters::of(function, &self.band, &[]);
        let [first_condition, second_condition] = self.conditions;
        let mut guards = first.guards;
        if !first_condition.is_empty() {
            let body = emit::body(function, host);
            let guard = counters.guard(function, &first_condition, emit::end(function, host));
            function.move_ops(&body, emit::end(function, guard));
            counters.set_bounds(function, &self.band[0]);
            guards = Guards { nesting: guards.nesting + 1, last: None };
        }
        guards.last = match guards.last {
            _ if second_condition.is_empty() => None,
            Some(last) if last.1 == second_condition => Some(last),
            _ => Some((
                counters.guard(function, &second_condition, emit::end(function, host)),
                second_condition,
            )),
        };
        guards.nesting = guards.nesting.max(second.guards.nesting + usize::from(guards.last.is_some()));
        let place = emit::end(function, guards.last.as_ref().map_or(host, |last| last.0));
        for (index, level) in second.footprint.band[..depth].iter().enumerate() {
            let former = delay(&self.shifts)(Instance::OWN.counter(index));
            let value =
                counters.value(function, &former.unwrap_or(Instance::OWN.counter(index).into()), place);
            function.replace_value(emit::counter(function, level.op), value);
        }
        function.move_ops(&emit::body(function, guest), place);
        take_carried_values(function, first.op, second.op);
        function.erase(second.op);
        let footprint = first.footprint.join(self.shifted.unwrap_or(second.footprint), self.band, storage);
        Node { op: first.op, footprint, guards }
    }
}

impl fmt::Display for Merge {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "at depth {}", self.band.len())?;
        if self.shifted.is_some() { write!(out, ", shifted by {:?}", self.shifts) } else { Ok(()) }
    }
}

/// What the counters of a delayed nest were, in terms of the new ones.
fn delay(shifts: &[i64]) -> impl Fn(Var) -> Option<Expr> {
    move |var| {
        let depth = Variable::depth_of(var)?;
        Expr::from(var).offset(-*shifts.get(depth)?).ok()
    }
}

fn shift(nest: &Footprint, shifts: &[i64]) -> Result<Option<Footprint>, Refusal> {
    if shifts.iter().all(|&shift| shift == 0) {
        return Ok(None);
    }
    nest.substitute(delay(shifts)).map(Some).ok_or(Refusal::Shape)
}

/// How far `a` is ahead of `b`, if by a constant that leaves room for arithmetic.
fn gap(a: &Expr, b: &Expr) -> Option<i64> {
    i32::try_from(a.minus(b).ok()?.as_constant()?).ok().map(i64::from)
}

/// The gaps between the starts, and between the ends, of two loops that have one bound at each end.
fn gaps(a: &Loop, b: &Loop) -> Option<(i64, i64)> {
    let only = |a: &[Expr], b: &[Expr]| if let ([a], [b]) = (a, b) { gap(a, b) } else { None };
    only(&a.lower, &b.lower).zip(only(&a.upper, &b.upper)).filter(|_| a.has_all_bounds && b.has_all_bounds)
}

/// The shift that gives `b` the iterations of `a`.
fn alignment(a: &Loop, b: &Loop) -> Option<i64> {
    let shift = gap(a.lower.first()?, b.lower.first()?)?;
    let all =
        |a: &[Expr], b: &[Expr]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| gap(a, b) == Some(shift));
    (a.has_all_bounds
        && b.has_all_bounds
        && a.step == b.step
        && all(&a.lower, &b.lower)
        && all(&a.upper, &b.upper))
    .then_some(shift)
}

/// The greatest distance in the outermost loop by which an access of `first` lags one of `second` that it meets.
fn least_shift(
    context: &Context,
    first: &Footprint,
    second: &Footprint,
) -> Result<Option<(i64, Dependence)>, Refusal> {
    let lag = Instance::OTHER.distance_to(Instance::OWN, 0);
    let mut least: Option<(i64, Dependence)> = None;
    for (a, b) in first.conflicts(second, context.storage).ok_or(Refusal::TOO_LARGE)? {
        if let Range::Within { max, .. } = a.meeting(b, Instance::OTHER).range(&lag) {
            let dependence = Dependence::between(a, b);
            let lag =
                max.bound().filter(|&lag| i32::try_from(lag).is_ok()).ok_or(Refusal::Breaks(dependence))?;
            least = least.filter(|known| known.0 >= lag).or(Some((lag, dependence)));
        }
    }
    Ok(least)
}

/// Makes the loop `host` carry the values that `guest` carried, and return its results.
fn take_carried_values(function: &mut Function, host: Op, guest: Op) {
    let results = function.results(guest).to_vec();
    if results.is_empty() {
        return;
    }
    let (block, guest_block) = (emit::block(function, host), emit::block(function, guest));
    for (index, &result) in results.iter().enumerate() {
        let (ty, position) = (function.type_of(result), function.results(host).len());
        let carried = function.insert_argument(block, position + 1, ty);
        let returned = function.insert_result(host, position, ty);
        function.replace_values(&[(function.arguments(guest_block)[index + 1], carried), (result, returned)]);
    }
    let (end, guest_end) = (emit::terminator(function, host), emit::terminator(function, guest));
    function.set_operands(end, &[function.operands(end), function.operands(guest_end)].concat());
    let sizes = [0, 1].map(|group| function.operand_range(host, group).len()).into_iter();
    let sizes = sizes.chain([function.results(host).len()]).map(|size| size as i64);
    let sizes = Attr::integer_array(32, sizes);
    let initial = &function.operands(guest)[function.operand_range(guest, 2)];
    function.set_operands(host, &[function.operands(host), initial].concat());
    function.set_property(host, name!("operandSegmentSizes"), sizes);
}
