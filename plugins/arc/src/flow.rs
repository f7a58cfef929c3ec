//! A function flattened to the steps that matter to reference counts, and the walk over them.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use dynpass_sdk::{Block, Function, Op, Traits, Value, name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::{Callees, Classifier, Effects, Kind};
use crate::layout::Layout;
use crate::objects::{Objects, Origin};
use crate::uses::{Use, Uses};

/// The work allowed for each step and block. Only a function that keeps hundreds of objects retained over
/// most of its length needs more.
const WORK_PER_STEP: usize = 512;

/// A call, or an instruction that uses a pointer or synchronises. Steps are named by their position.
#[derive(Clone, Copy)]
pub struct Step {
    pub op: Op,
    pub kind: Kind,
    pub effects: Effects,
    pub block: u32,
    /// The identity of the object or the weak slot on which it acts.
    pub object: Option<Value>,
}

/// Where a [walk](Flow::walk) begins.
#[derive(Clone, Copy)]
pub struct Start {
    pub block: u32,
    pub position: u32,
    /// A step that may have released something on the way here.
    pub threat: Option<u32>,
}

/// The part of one block that a [walk](Flow::walk) covers.
#[derive(Clone)]
pub struct Stretch {
    pub block: u32,
    pub steps: Range<u32>,
    /// Whether it ends at a stop, rather than with its block.
    pub is_stopped: bool,
    /// A step in or before it that may release something.
    pub threat: Option<u32>,
    /// The steps that may run after such a release.
    pub exposed: Range<u32>,
}

pub struct Flow<'a> {
    pub function: &'a Function,
    pub layout: Layout,
    pub objects: Objects<'a>,
    pub uses: Uses,
    /// Block by block, in the layout's order.
    pub steps: Vec<Step>,
    /// The position of each block's first step, and then the number of steps.
    bounds: Vec<u32>,
    gone: Vec<Cell<bool>>,
    /// The imprecise releases that have taken over from precise ones in this round.
    made_precise: RefCell<FxHashSet<u32>>,
    /// A forest whose roots are the steps that still may release, and the end. Links lead forward.
    threats: Vec<Cell<u32>>,
    /// For each block, twice the number of the last walk that entered it, plus one if under threat.
    visits: Vec<Cell<usize>>,
    walks: Cell<usize>,
    budget: Cell<usize>,
}

impl<'a> Flow<'a> {
    pub fn of(function: &'a Function, callees: &'a Callees) -> Self {
        let layout = Layout::of(function);
        let mut scan = Scan {
            function,
            classifier: Classifier::new(function, callees),
            objects: Objects::new(function),
            steps: Vec::with_capacity(function.op_bound()),
            uses: Vec::with_capacity(function.op_bound()),
            phis: FxHashMap::default(),
            block: 0,
        };
        let mut bounds = Vec::with_capacity(layout.blocks.len() + 1);
        for &block in &layout.blocks {
            bounds.push(scan.steps.len() as u32);
            function.ops(block).for_each(|op| scan.operation(op));
            scan.block += 1;
        }
        let Scan { mut objects, steps, uses, .. } = scan;
        bounds.push(steps.len() as u32);
        objects.settle();
        let links =
            steps.iter().zip(0..).map(|(step, at)| at + u32::from(!step.effects.contains(Effects::RELEASES)));
        Self {
            function,
            uses: Uses::new(function.value_bound(), &uses, &objects),
            objects,
            gone: vec![Cell::new(false); steps.len()],
            made_precise: RefCell::default(),
            threats: links.chain([steps.len() as u32]).map(Cell::new).collect(),
            visits: vec![Cell::new(0); layout.blocks.len()],
            walks: Cell::new(0),
            budget: Cell::new(WORK_PER_STEP * (steps.len() + layout.blocks.len())),
            layout,
            steps,
            bounds,
        }
    }

    pub fn step(&self, at: u32) -> Step {
        self.steps[at as usize]
    }

    /// The positions of a block's steps.
    pub fn span(&self, block: u32) -> Range<u32> {
        self.bounds[block as usize]..self.bounds[block as usize + 1]
    }

    /// The steps that have not been removed, with their positions.
    pub fn live_steps(&self) -> impl Iterator<Item = (u32, Step)> + '_ {
        (0..).zip(self.steps.iter().copied()).filter(|&(at, _)| !self.is_gone(at))
    }

    /// One argument of a step that is a call.
    pub fn argument(&self, at: u32, index: usize) -> Value {
        self.function.operands(self.step(at).op)[1 + index]
    }

    /// Whether a release must happen where it stands.
    pub fn is_precise(&self, release: u32) -> bool {
        self.function.attributes(self.step(release).op).get(name!("clang.imprecise_release")).is_none()
            || self.made_precise.borrow().contains(&release)
    }

    /// Makes a release precise for all later questions.
    pub fn make_precise(&self, release: u32) {
        self.made_precise.borrow_mut().insert(release);
    }

    pub fn is_gone(&self, at: u32) -> bool {
        self.gone[at as usize].get()
    }

    /// Hides a step from all later questions.
    pub fn remove(&self, at: u32) {
        self.gone[at as usize].set(true);
        self.threats[at as usize].set(at + 1);
    }

    /// The first step of the range that may release something.
    pub fn first_threat(&self, steps: Range<u32>) -> Option<u32> {
        let mut at = steps.start;
        loop {
            let link = &self.threats[at as usize];
            if link.get() == at {
                return (at < steps.end).then_some(at);
            }
            link.set(self.threats[link.get() as usize].get());
            at = link.get();
        }
    }

    pub fn spend(&self, work: usize) {
        self.budget.set(self.budget.get().saturating_sub(work));
    }

    /// Whether the function has had its share of work, so that no further analysis should begin.
    pub fn is_spent(&self) -> bool {
        self.budget.get() == 0
    }

    /// The point just after a step.
    pub fn after(&self, at: u32) -> Start {
        Start { block: self.step(at).block, position: at + 1, threat: None }
    }

    /// The top-down dataflow. Follows all paths from the starts to the sorted stops, until `visit` has an
    /// answer. A block is visited again if a threat reaches it later.
    pub fn walk<T>(
        &self,
        starts: impl IntoIterator<Item = Start>,
        stops: &[u32],
        mut visit: impl FnMut(&Stretch) -> Option<T>,
    ) -> Option<T> {
        self.walks.set(self.walks.get() + 1);
        let mut pending: smallvec::SmallVec<[Start; 16]> = starts.into_iter().collect();
        while let Some(start) = pending.pop() {
            let stretch = self.stretch(start, stops);
            if let Some(answer) = visit(&stretch) {
                return Some(answer);
            }
            let onward = if stretch.is_stopped { &[] } else { self.layout.successors.of(start.block) };
            self.spend(1 + onward.len());
            let mark = 2 * self.walks.get() + usize::from(stretch.threat.is_some());
            for &block in onward {
                if self.visits[block as usize].get() < mark {
                    self.visits[block as usize].set(mark);
                    pending.push(Start { block, position: self.span(block).start, threat: stretch.threat });
                }
            }
        }
        None
    }

    fn stretch(&self, Start { block, position, threat }: Start, stops: &[u32]) -> Stretch {
        let block_end = self.span(block).end;
        let stop = first_within(stops, position..block_end);
        let end = stop.unwrap_or(block_end);
        let own_threat = self.first_threat(position..end);
        let exposed = match (threat, own_threat) {
            (Some(_), _) => position,
            // As a rule a callee keeps its arguments alive itself, so it is no threat to its own uses.
            (None, Some(at)) => at + u32::from(!self.step(at).effects.contains(Effects::LEANS_ON_CALLER)),
            (None, None) => end,
        };
        let (steps, threat) = (position..end, threat.or(own_threat));
        Stretch { block, steps, is_stopped: stop.is_some(), threat, exposed: exposed..end }
    }
}

/// The first of some sorted positions that lies in the range.
pub fn first_within(positions: &[u32], range: Range<u32>) -> Option<u32> {
    positions.get(positions.partition_point(|&at| at < range.start)).copied().filter(|&at| at < range.end)
}

/// The one pass over the operations that finds steps, uses and objects.
struct Scan<'a> {
    function: &'a Function,
    classifier: Classifier<'a>,
    objects: Objects<'a>,
    steps: Vec<Step>,
    uses: Vec<Use>,
    /// The first phi of each block with these incoming blocks and identities.
    phis: FxHashMap<(u32, &'a [Block], Vec<Value>), Value>,
    block: u32,
}

impl Scan<'_> {
    fn push(&mut self, op: Op, kind: Kind, effects: Effects, object: Option<Value>, used: &[Value]) {
        let (at, is_call) = (self.steps.len() as u32, kind == Kind::Call);
        self.uses.extend(used.iter().map(|&value| Use { at, value, is_call }));
        let object = object.map(|object| self.objects.identity(object));
        self.steps.push(Step { op, kind, effects, block: self.block, object });
    }

    fn operation(&mut self, op: Op) {
        let function = self.function;
        if function.has(op, Traits::CALL) {
            return self.call(op);
        }
        let operands = function.operands(op);
        if operands.is_empty() && function.has(op, Traits::TERMINATOR) || function.has(op, Traits::DEBUG) {
            return;
        }
        let pointer = function.results(op).first().copied().filter(|&result| self.objects.is_pointer(result));
        let is_zero = |&index: &Value| function.constant_integer(index) == Some(0);
        match (function.name(op), pointer) {
            ("ll.phi", Some(result)) => self.phi(op, result),
            ("ll.select", Some(result)) => self.objects.choose(result, &operands[1..]),
            ("ll.bitcast" | "ll.getelementptr", Some(result))
                if self.objects.is_pointer(operands[0]) && operands[1..].iter().all(is_zero) =>
            {
                self.objects.equate(result, operands[0]);
            }
            ("ll.getelementptr" | "ll.addrspacecast" | "ll.freeze", Some(result)) => {
                self.objects.relate(result, operands[0]);
                self.objects.mark(result, Origin::OTHER);
            }
            ("ll.alloca", Some(result)) => self.objects.mark(result, Origin::STACK),
            ("ll.load", Some(result)) if self.objects.loads_constant(op) => {
                self.objects.mark(result, Origin::OTHER);
                self.instruction(op, &[]);
            }
            ("ll.store", _) => {
                self.objects.mark(operands[0], Origin::STORED);
                self.instruction(op, &operands[1..]);
            }
            ("ll.icmp", _) if operands.iter().any(|&operand| function.constant(operand).is_some()) => {}
            (name, _) => {
                if !matches!(name, "ll.load" | "ll.icmp" | "ll.ret") {
                    operands.iter().for_each(|&operand| self.objects.mark(operand, Origin::STORED));
                }
                pointer.into_iter().for_each(|result| self.objects.mark(result, Origin::LOADED));
                self.instruction(op, operands);
            }
        }
    }

    fn phi(&mut self, phi: Op, result: Value) {
        let choices = self.function.operands(phi);
        self.objects.choose(result, choices);
        let identities = choices.iter().map(|&choice| self.objects.identity(choice)).collect();
        let twin =
            *self.phis.entry((self.block, self.function.successors(phi), identities)).or_insert(result);
        if twin != result {
            self.objects.equate(result, twin);
        }
    }

    fn instruction(&mut self, op: Op, used: &[Value]) {
        // Another thread may release an object as soon as this one has synchronised with it.
        if self.function.properties(op).get(name!("ordering")).is_some() {
            self.push(op, Kind::Instruction, Effects::RELEASES, None, used);
        } else if used.iter().any(|&value| self.objects.is_pointer(value)) {
            self.push(op, Kind::Instruction, Effects::empty(), None, used);
        }
    }

    fn call(&mut self, op: Op) {
        let (class, operands) = (self.classifier.classify(op), self.function.operands(op));
        let (kind, result) = (class.kind, self.function.results(op).first().copied());
        let used = match kind {
            // What a release gives up is a count of its own, which keeps the object alive until then.
            Kind::Release | Kind::Marker | Kind::PopPool => &[],
            _ => &operands[1..],
        };
        let object = operands.get(1).copied().filter(|_| kind.takes_object() || kind.is_weak());
        let effects = if class.claims { class.effects | Effects::UNSEEN } else { class.effects };
        self.push(op, kind, effects, object, used);
        if matches!(kind, Kind::Call | Kind::StoreWeak | Kind::RetainBlock) {
            operands[1..].iter().for_each(|&argument| self.objects.mark(argument, Origin::PASSED));
        }
        if kind == Kind::Intrinsic && result.is_some() {
            operands[1..].iter().for_each(|&argument| self.objects.mark(argument, Origin::STORED));
        }
        let Some(result) = result.filter(|&result| self.objects.is_pointer(result)) else { return };
        match (kind, object) {
            (Kind::RetainBlock, Some(block)) => self.objects.relate(result, block),
            (_, Some(object)) if kind.returns_argument() => self.objects.equate(result, object),
            _ => self.result(op, result, kind == Kind::Call && !effects.contains(Effects::RETURNS_ALIAS)),
        }
        if class.gains {
            self.push(op, Kind::Gain, Effects::empty(), Some(result), &[]);
        }
    }

    /// Notes where the result of a call other than a retain or an autorelease comes from.
    fn result(&mut self, call: Op, result: Value, is_own_object: bool) {
        let (function, top) = (self.function, self.function.top_level());
        let declared = function.resolve_callee(call).map(|callee| top.properties(callee));
        let returned =
            [Some(function.properties(call)), declared].into_iter().flatten().find_map(|properties| {
                let mut arguments = properties.get(name!("arg_attrs"))?.as_array()?.iter();
                arguments
                    .position(|it| it.as_dictionary().is_some_and(|it| it.get(name!("returned")).is_some()))
            });
        match returned.and_then(|index| function.call_arguments(call).get(index)) {
            Some(&argument) if function.type_of(argument) == function.type_of(result) => {
                self.objects.equate(result, argument)
            }
            _ if is_own_object => self.objects.mark(result, Origin::OTHER),
            // The result may derive from any operand, and a weak slot may hold any object.
            _ => self.objects.mark(result, Origin::LOADED),
        }
    }
}
