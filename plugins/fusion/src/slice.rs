//! Moves a producer into its consumer's loops, as the slice of its iterations that each of those needs.
//!
//! The schedule is a relation between the iterations of the producer's band, [`GUEST`], and those of the
//! consumer's outer loops, [`HOST`]. It is legal in one of two ways:
//!
//! - Each guest iteration is in exactly one slice, and no dependence is reversed.
//! - Guest iterations are independent, and give the same result however often they run. Each slice holds all
//!   that its host iteration reads, and an iteration that is in no slice writes what nobody else reads.

use std::fmt;

use dynpass_sdk::dependence::{Access, Array, Dependence, Footprint, Instance, Loop, Storage, Variable};
use dynpass_sdk::sets::{Constraint, Emptiness, Expr, Set, Var, Verdict};
use dynpass_sdk::{Function, Op, Place};

use crate::block::{Context, Node};
use crate::emit::{self, Counters};
use crate::merge::Guards;
use crate::refusal::Refusal;

const GUEST: Instance = Instance::OWN;
const HOST: Instance = Instance::OTHER;
/// A second guest and a second host, for questions about two slices.
const SECOND_GUEST: Instance = Instance::new(2);
const SECOND_HOST: Instance = Instance::new(3);

/// The most accesses that the two nests may have, and the most writes and reads that may meet.
const MAX_ACCESSES: usize = 2048;
const MAX_FLOWS: usize = 128;

/// What becomes of one loop of the producer's band.
enum Level {
    /// It runs once, with this counter, if the conditions hold.
    Single { op: Op, counter: Expr, conditions: Vec<Constraint> },
    /// It stays, perhaps with narrower bounds.
    Loop(Loop),
}

pub struct Slice {
    levels: Vec<Level>,
    /// The consumer's loops around the slice.
    hosts: Vec<Loop>,
    relation: Set,
    /// An estimate of how many slices hold each guest iteration.
    repeats: f64,
}

/// The two nests, and the pairs of their accesses that meet.
struct Pair<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    producer: &'a Footprint,
    consumer: &'a Footprint,
    /// The iterations of the producer's band.
    band: Set,
    between: Vec<(&'a Access, &'a Access)>,
    /// Those within the producer that may be in different iterations of its band.
    within: Vec<(&'a Access, &'a Access)>,
}

impl Slice {
    /// The deepest slice that is legal and affordable. The deeper it is, the less memory it needs.
    pub fn plan(
        function: &Function,
        context: &Context,
        first: &Node,
        second: &Node,
    ) -> Result<Self, Refusal> {
        if first.footprint.accesses().len() + second.footprint.accesses().len() > MAX_ACCESSES {
            return Err(Refusal::TOO_LARGE);
        }
        if !function.results(first.op).is_empty() {
            return Err(Refusal::Shape);
        }
        // Joined footprints no longer know their loops.
        let [producer, consumer] =
            [first, second].map(|node| Footprint::of(function, context.storage, node.op));
        let pair = Pair::new(function, context, &producer, &consumer)?;
        let (hosts, flows) = (pair.hosts(), pair.flows()?);
        let mut refusal = Refusal::Shape;
        for depth in (1..=hosts.len()).rev() {
            let Some(slice) = Self::needed(&producer.band, &hosts[..depth], &flows) else { continue };
            match pair.judge(&slice) {
                Ok(()) => return Ok(slice),
                Err(reason) => refusal = refusal.or(reason),
            }
        }
        Err(refusal)
    }

    /// A slice that holds, for each iteration of the hosts, every guest iteration of one of the `flows`.
    fn needed(band: &[Loop], hosts: &[Loop], flows: &[Set]) -> Option<Self> {
        let mut relation = HOST.adopt_set(&iterations(hosts)?);
        let mut known: Vec<Var> = (0..hosts.len()).map(|depth| HOST.counter(depth)).collect();
        known.extend(Variable::parameters_of(flows));
        let (mut levels, mut is_narrower) = (Vec::new(), false);
        for (depth, level) in band.iter().enumerate() {
            let (var, own) = (GUEST.counter(depth), level.iterations(depth)?);
            let (lower, upper) = common_bounds(flows, var, &known);
            let is_single = |start: &&Expr| {
                let ends_there = |end| Constraint::at_most(end, start).is_ok_and(|at| holds(&relation, &at));
                upper.iter().any(|end| end == *start || ends_there(end))
            };
            if let Some(counter) = lower.iter().find(is_single) {
                relation.add(Constraint::equal(&var.into(), counter).ok()?);
                let conditions = own.simplified(&relation).constraints().to_vec();
                is_narrower |= level.most_trips() != Some(1);
                levels.push(Level::Single { op: level.op, counter: counter.clone(), conditions });
                relation.extend(own.constraints().iter().cloned());
            } else {
                let narrowed = narrow(level, depth, lower, upper, &relation)?;
                is_narrower |= (&narrowed.lower, &narrowed.upper) != (&level.lower, &level.upper);
                relation.extend(narrowed.iterations(depth)?.constraints().iter().cloned());
                levels.push(Level::Loop(narrowed));
            }
            known.push(var);
        }
        let kept =
            levels.iter().filter_map(|level| if let Level::Loop(kept) = level { Some(kept) } else { None });
        let runs: f64 = kept.chain(hosts).map(Loop::likely_trips).product();
        let repeats = runs / band.iter().map(Loop::likely_trips).product::<f64>();
        is_narrower.then(|| Self { levels, hosts: hosts.to_vec(), relation, repeats })
    }

    /// Whether a guest iteration may be in two slices.
    fn may_repeat(&self) -> bool {
        let mut twice = self.relation.intersection(&SECOND_GUEST.adopt_set(&self.relation));
        twice.extend(GUEST.agrees_with(SECOND_GUEST, self.levels.len()));
        self.may_go_back(&twice)
    }

    /// Whether, at some point of the set, the second host's iteration comes before the first's.
    fn may_go_back(&self, set: &Set) -> bool {
        (0..self.hosts.len())
            .any(|depth| set.emptiness_with(&SECOND_HOST.precedes(HOST, depth)) != Emptiness::Empty)
    }

    /// Whether the slices are likely to do more work than the producer did.
    pub fn adds_work(&self) -> bool {
        self.repeats > 1.0 && self.may_repeat()
    }

    pub fn apply(self, function: &mut Function, storage: &Storage, consumer: Op) -> Node {
        let ops: Vec<Op> =
            self.levels.iter().map(|(Level::Single { op, .. } | Level::Loop(Loop { op, .. }))| *op).collect();
        let body = emit::body(function, ops[ops.len() - 1]);
        let mut counters = Counters::of(function, &[], &self.hosts);
        let host = emit::block(function, self.hosts[self.hosts.len() - 1].op);
        let mut place = function.first_op(host).map_or(Place::End(host), Place::Before);
        let mut husks = Vec::new();
        for level in &self.levels {
            match level {
                Level::Single { op, counter, conditions } => {
                    let value = counters.value(function, counter, place);
                    function.replace_value(emit::counter(function, *op), value);
                    counters.push(value);
                    if !conditions.is_empty() {
                        let guard = counters.guard(function, conditions, place);
                        place = emit::end(function, guard);
                    }
                    husks.push(*op);
                }
                Level::Loop(kept) => {
                    function.move_op(kept.op, place);
                    counters.set_bounds(function, kept);
                    counters.push(emit::counter(function, kept.op));
                    place = emit::end(function, kept.op);
                }
            }
        }
        function.move_ops(&body, place);
        function.erase_ops(&husks);
        Node {
            op: consumer,
            footprint: Footprint::of(function, storage, consumer),
            guards: Guards::default(),
        }
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "at depth {}, as a slice", self.hosts.len())
    }
}

impl<'a> Pair<'a> {
    fn new(
        function: &'a Function,
        context: &'a Context,
        producer: &'a Footprint,
        consumer: &'a Footprint,
    ) -> Result<Self, Refusal> {
        let band = iterations(&producer.band).ok_or(Refusal::Shape)?;
        let mut between = producer.conflicts(consumer, context.storage).ok_or(Refusal::TOO_LARGE)?;
        between.retain(|(a, b)| a.may_meet(b));
        let mut within = producer.conflicts(producer, context.storage).ok_or(Refusal::TOO_LARGE)?;
        within.retain(|(a, b)| (0..producer.band.len()).any(|depth| b.may_meet_earlier(a, depth)));
        Ok(Self { function, context, producer, consumer, band, between, within })
    }

    /// The consumer's loops that hold all its accesses that meet the producer's, with no condition between.
    fn hosts(&self) -> Vec<Loop> {
        let Some(&(_, first)) = self.between.first() else { return Vec::new() };
        let depth = self.between.iter().map(|(_, other)| first.common_depth(other)).min().unwrap_or(0);
        let loops: Vec<&Loop> = first.loops().collect();
        let is_direct =
            |&index: &usize| index == 0 || self.function.parent(loops[index].op) == Some(loops[index - 1].op);
        (0..depth).take_while(is_direct).map(|index| loops[index].clone()).collect()
    }

    /// For each write of the producer and read of the consumer, the runs in which they meet.
    fn flows(&self) -> Result<Vec<Set>, Refusal> {
        let mut flows = Vec::new();
        for &(write, read) in self.between.iter().filter(|(_, later)| !later.writes) {
            // Other subscripts may use values that an affine map must not.
            let is_affine = |access: &Access| self.function.description(access.op).dialect() == "affine";
            let is_direct = |access: &Access| matches!(access.array, Some(Array::Value(array)) if self.function.operands(access.op).contains(&array));
            let flow = write.meeting(read, HOST);
            let is_usable = |access| is_affine(access) && is_direct(access);
            if !(is_usable(write) && is_usable(read) || self.has_only_symbols(&flow)) {
                return Err(Refusal::Shape);
            }
            if !flows.contains(&flow) {
                flows.push(flow);
            }
            if flows.len() > MAX_FLOWS {
                return Err(Refusal::TOO_LARGE);
            }
        }
        if flows.is_empty() { Err(Refusal::Shape) } else { Ok(flows) }
    }

    fn has_only_symbols(&self, set: &Set) -> bool {
        let is_symbol = |var: Var| matches!(var.into(), Variable::Parameter(value) if emit::is_symbol(self.function, value));
        Variable::parameters_of([set]).into_iter().all(is_symbol)
    }

    fn judge(&self, slice: &Slice) -> Result<(), Refusal> {
        let mut shared: Vec<Var> = (0..slice.levels.len()).map(|depth| GUEST.counter(depth)).collect();
        shared.extend(Variable::parameters_of([&slice.relation, &self.band]));
        let is_complete = self.band.is_covered_by([&slice.relation], &shared) == Verdict::Yes;
        let may_repeat = slice.may_repeat();
        if is_complete && !may_repeat {
            return self
                .reversed(slice)
                .map_or(Ok(()), |(a, b)| Err(Refusal::Breaks(Dependence::between(a, b))));
        }
        if !self.is_repeatable() {
            return Err(Refusal::Shape);
        }
        let options = self.context.options;
        // Running an iteration again only pays if that lets a temporary shrink.
        if !(is_complete && options.maximal || self.writes_only_temporaries()) {
            return Err(Refusal::Shape);
        }
        let extra = (slice.repeats - 1.0) * self.producer.work / (self.producer.work + self.consumer.work);
        if may_repeat && !options.maximal && extra > options.compute_tolerance {
            return Err(Refusal::Cost(extra));
        }
        Ok(())
    }

    /// Two accesses that the slice would run in the wrong order.
    fn reversed(&self, slice: &Slice) -> Option<(&'a Access, &'a Access)> {
        let crosses = |(a, b): &&(&Access, &Access)| {
            slice.may_go_back(&a.meeting(b, SECOND_HOST).intersection(&slice.relation))
        };
        let both = slice.relation.intersection(&SECOND_GUEST.adopt_set(&slice.relation));
        let swaps = |(a, b): &&(&Access, &Access)| {
            let meeting = a.meeting(b, SECOND_GUEST).intersection(&both);
            (0..slice.levels.len()).any(|depth| {
                slice.may_go_back(&meeting.intersection(&Set::from_iter(GUEST.precedes(SECOND_GUEST, depth))))
            })
        };
        self.between.iter().find(crosses).or_else(|| self.within.iter().find(swaps)).copied()
    }

    /// Whether an iteration of the producer's band writes the same values whenever it runs, and nothing else
    /// in the two nests writes those elements.
    fn is_repeatable(&self) -> bool {
        let (accesses, storage) = (self.producer.accesses(), self.context.storage);
        let starts_afresh = |(index, read): (usize, &Access)| {
            let rivals = accesses
                .iter()
                .enumerate()
                .filter(|(_, write)| write.writes && storage.may_overlap(write.area, read.area));
            let writes: Vec<_> = rivals
                .filter(|(_, write)| write.may_meet(read))
                .map(|(at, write)| (write, at < index))
                .collect();
            writes.is_empty() || read.is_preceded_by(&writes, self.producer.band.len())
        };
        !self.producer.allocates
            && self.within.is_empty()
            && self.between.iter().all(|(_, later)| !later.writes)
            && accesses.iter().all(|access| access.array.is_some())
            && accesses.iter().enumerate().filter(|(_, access)| !access.writes).all(starts_afresh)
    }

    /// Whether all that the producer writes is made in its block, and read by nothing but the two nests.
    fn writes_only_temporaries(&self) -> bool {
        let function = self.function;
        let nests = [self.producer, self.consumer].map(|nest| nest.band[0].op);
        let is_harmless = |user: Op| match function.name(user) {
            "affine.load" | "affine.vector_load" => nests.iter().any(|&nest| function.contains(nest, user)),
            name => matches!(name, "affine.store" | "affine.vector_store" | "memref.dealloc"),
        };
        self.producer.accesses().iter().filter(|access| access.writes).all(|write| {
            let Some(Array::Value(buffer)) = write.array else { return false };
            self.context.storage.provenance(write.area).is_private()
                && emit::allocation(function, buffer)
                    .is_some_and(|op| function.block_of(op) == function.block_of(nests[0]))
                && function.uses(buffer).iter().all(|at| is_harmless(at.op))
        })
    }
}

fn iterations(loops: &[Loop]) -> Option<Set> {
    loops
        .iter()
        .enumerate()
        .try_fold(Set::default(), |all, (depth, level)| Some(all.intersection(&level.iterations(depth)?)))
}

fn holds(set: &Set, constraint: &Constraint) -> bool {
    set.implies(constraint) == Verdict::Yes
}

/// Inclusive lower and upper bounds on `var`, in terms of `known`, that hold in every flow.
fn common_bounds(flows: &[Set], var: Var, known: &[Var]) -> (Vec<Expr>, Vec<Expr>) {
    let (mut lower, mut upper) = (Vec::new(), Vec::new());
    for bounds in flows.iter().map(|flow| flow.bounds(var, known).superset()) {
        lower.extend(bounds.lower);
        upper.extend(bounds.upper);
    }
    let counter = Expr::from(var);
    let keep = |mut bounds: Vec<Expr>, compare: fn(&Expr, &Expr) -> Result<Constraint, _>| {
        bounds.sort_unstable();
        bounds.dedup();
        bounds.retain(|bound| {
            compare(&counter, bound).is_ok_and(|limit| flows.iter().all(|flow| holds(flow, &limit)))
        });
        bounds
    };
    (keep(lower, Constraint::at_least), keep(upper, Constraint::at_most))
}

/// The loop within further inclusive bounds, less those that say nothing where `outer` holds.
fn narrow(level: &Loop, depth: usize, lower: Vec<Expr>, upper: Vec<Expr>, outer: &Set) -> Option<Loop> {
    let mut narrowed = level.clone();
    // A later start would put the counter out of step.
    if level.step == 1 {
        narrowed.lower.extend(lower);
    }
    narrowed.upper.extend(upper.iter().filter_map(|last| last.offset(1).ok()));
    let prune = |bounds: &mut Vec<Expr>, is_tighter: fn(&Expr, &Expr) -> Result<Constraint, _>| {
        for index in (0..bounds.len()).rev() {
            let beats = |other: usize| {
                other != index
                    && is_tighter(&bounds[other], &bounds[index]).is_ok_and(|wins| holds(outer, &wins))
            };
            if (0..bounds.len()).any(beats) {
                bounds.remove(index);
            }
        }
    };
    prune(&mut narrowed.lower, Constraint::at_least);
    prune(&mut narrowed.upper, Constraint::at_most);
    narrowed.iterations(depth).map(|_| narrowed)
}
