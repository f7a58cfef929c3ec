//! Dead parameters and results of private functions that are only ever called.
//!
//! ```text
//! func.func private @step(%x, %ignored) -> (i32, i32) {        func.func private @step(%x) -> i32 {
//!   %square = arith.muli %x, %x                          =>      return %x
//!   return %x, %square
//! ...
//! %r:2 = call @step(%a, %b)      // only %r#0 is used          %r = call @step(%a)
//! ```
//!
//! Each function first marks, by itself, what it needs apart from what it passes to calls and what it returns. Marking
//! then goes on across the module: a live parameter needs its argument in each call, and a live result of a call
//! needs what its callee returns. So a value that only goes round a recursion, or down a chain of calls, stays dead.

use std::ops::Range;

use dynpass_sdk::semantics::{Narrowing, Transfer};
use dynpass_sdk::{Body, Definition, Function, HandleSet, Module, Op, Traits, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// What one function shows by itself.
pub struct Usage {
    /// Whether its signature could change.
    is_flexible: bool,
    /// The calls that could change with their callees, by handle.
    calls: Vec<Call>,
    /// The arguments of those calls, one list after another.
    arguments: Vec<Value>,
    returns: Vec<Op>,
    live: HandleSet<Value>,
    /// The others whose marking may make a parameter or the result of a call live. They are few.
    open: HandleSet<Value>,
}

/// A call with all that marking asks about it, which spares that the way into the body.
struct Call {
    op: Op,
    callee: Op,
    arguments: Range<usize>,
    /// The positions of the results that the function needs by itself.
    live_results: SmallVec<[usize; 1]>,
}

/// Whether an operation is needed only for its results.
fn is_transparent(body: &Body, op: Op) -> bool {
    body.is_always_pure(op)
        && body.regions(op).is_empty()
        && !body.has(op, Traits::TERMINATOR | Traits::PINNED | Traits::DEBUG)
        || Transfer::of(body, op).is_some_and(|transfer| !transfer.is_store)
}

impl Usage {
    /// Takes the calls that could change, with their callees.
    pub fn of(function: &Function, calls: Vec<(Op, Op)>) -> Self {
        let is_flexible = Narrowing::suits_function(function);
        let returns = if is_flexible { Narrowing::returns(function).collect() } else { Vec::new() };
        let mut usage = Self {
            is_flexible,
            calls: Vec::new(),
            arguments: Vec::new(),
            returns,
            live: HandleSet::new(),
            open: HandleSet::new(),
        };
        if !is_flexible && calls.is_empty() {
            return usage;
        }
        let mut passes_on = HandleSet::new();
        passes_on.extend(calls.iter().map(|&(call, _)| call).chain(usage.returns.iter().copied()));
        let (mut pending, mut transparent) = (Vec::<Value>::new(), Vec::new());
        for op in function.walk().filter(|&op| !function.has(op, Traits::DEBUG)) {
            if !passes_on.contains(op) && is_transparent(function, op) {
                transparent.push(op);
            } else if !passes_on.contains(op) {
                pending.extend(function.operands(op));
            } else if function.has(op, Traits::CALL) {
                let (operands, arguments) = (function.operands(op), function.argument_range(op));
                pending.extend(operands[..arguments.start].iter().chain(&operands[arguments.end..]));
            }
        }
        mark_with_inputs(function, &mut usage.live, pending);

        let ops = calls.iter().map(|&(call, _)| call).chain(transparent.iter().copied());
        let values = function.parameters().iter().chain(ops.flat_map(|op| function.results(op)));
        usage.open.extend(values.copied().filter(|&value| !usage.live.contains(value)));
        for op in transparent {
            if !function.operands(op).iter().any(|&operand| usage.open.contains(operand)) {
                for &result in function.results(op) {
                    usage.open.remove(result);
                }
            }
        }
        for (op, callee) in calls {
            let start = usage.arguments.len();
            usage.arguments.extend(function.call_arguments(op));
            let results = function.results(op);
            let live_results =
                (0..results.len()).filter(|&index| usage.live.contains(results[index])).collect();
            usage.calls.push(Call { op, callee, arguments: start..usage.arguments.len(), live_results });
        }
        usage.calls.sort_unstable_by_key(|call| call.op);
        usage
    }

    fn callee(&self, call: Op) -> Option<Op> {
        Some(self.calls[self.calls.binary_search_by_key(&call, |call| call.op).ok()?].callee)
    }
}

/// What a value needs, unless its operation is a root anyway.
fn inputs(body: &Body, value: Value) -> &[Value] {
    body.defining_op(value).filter(|&op| is_transparent(body, op)).map_or(&[], |op| body.operands(op))
}

fn mark_with_inputs(body: &Body, live: &mut HandleSet<Value>, mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(inputs(body, value));
        }
    }
}

/// A function that is marked.
struct Member<'a> {
    body: &'a Body,
    usage: &'a Usage,
    /// Those of the usage that are not marked yet.
    open: HandleSet<Value>,
    /// Present if its signature may change.
    keeps: Option<Narrowing>,
    /// Each caller with the arguments that it passes.
    callers: Vec<(Op, &'a [Value])>,
}

struct Marker<'a> {
    /// By declaration.
    members: Vec<Option<Member<'a>>>,
    /// Values with their functions, that are live and whose needs are yet to be.
    pending: Vec<(Op, Value)>,
}

/// The edits to one function.
pub struct Plan {
    pub function: Op,
    /// What becomes of its own signature.
    pub own: Option<Narrowing>,
    calls: Vec<(Op, Narrowing)>,
    dead: Vec<Op>,
    /// Whether more may be dead after these edits.
    pub may_leave_more: bool,
}

/// Plans the edits, given the live functions in the order of the text, and those that are more than called.
pub fn plan(module: &Module, usages: &[(Op, &Usage)], is_addressed: impl Fn(Op) -> bool) -> Vec<Plan> {
    let fixed_callers = usages.iter().filter(|&&(function, _)| !module.is_selected(function));
    let fixed: FxHashSet<Op> =
        fixed_callers.flat_map(|(_, usage)| &usage.calls).map(|call| call.callee).collect();
    let mut marker = Marker { members: (0..module.op_bound()).map(|_| None).collect(), pending: Vec::new() };
    let mut functions = Vec::new();
    for &(function, usage) in usages.iter().filter(|&&(function, _)| module.is_selected(function)) {
        let Some(body) = module.function(function).filter(|_| usage.is_flexible || !usage.calls.is_empty())
        else {
            continue;
        };
        let may_change = usage.is_flexible && !is_addressed(function) && !fixed.contains(&function);
        let keeps = body.function_type(body.root()).and_then(|ty| ty.signature()).filter(|_| may_change).map(
            |(inputs, results)| Narrowing {
                parameters: vec![false; inputs.len()],
                results: vec![false; results.len()],
            },
        );
        marker.members[function.index()] =
            Some(Member { body, usage, open: usage.open.clone(), keeps, callers: Vec::new() });
        functions.push(function);
    }
    for &function in &functions {
        marker.add_roots(function);
    }
    while let Some((function, value)) = marker.pending.pop() {
        marker.follow(function, value);
    }
    functions.into_iter().filter_map(|function| marker.plan(function)).collect()
}

impl<'a> Marker<'a> {
    fn member(&mut self, function: Op) -> &mut Member<'a> {
        self.members[function.index()].as_mut().expect("only members are marked")
    }

    fn mark(&mut self, function: Op, values: &[Value]) {
        for &value in values {
            if self.member(function).open.remove(value) {
                self.pending.push((function, value));
            }
        }
    }

    fn add_roots(&mut self, function: Op) {
        let &mut Member { body, usage, ref keeps, .. } = self.member(function);
        if keeps.is_none() {
            for &end in &usage.returns {
                self.mark(function, body.operands(end));
            }
        }
        for call in &usage.calls {
            let arguments = &usage.arguments[call.arguments.clone()];
            match self.members[call.callee.index()].as_mut().filter(|callee| callee.keeps.is_some()) {
                Some(callee) => callee.callers.push((function, arguments)),
                None => self.mark(function, arguments),
            }
            for &index in &call.live_results {
                self.keep_result(call.callee, index);
            }
        }
        let parameters = body.parameters().iter().filter(|&&value| usage.live.contains(value));
        self.pending.extend(parameters.map(|&value| (function, value)));
    }

    fn keep_result(&mut self, function: Op, index: usize) {
        if let Some(Member { body, usage, keeps: Some(ref mut keeps), .. }) = self.members[function.index()]
            && !std::mem::replace(&mut keeps.results[index], true)
        {
            for &end in &usage.returns {
                self.mark(function, &body.operands(end)[index..=index]);
            }
        }
    }

    fn follow(&mut self, function: Op, value: Value) {
        let member = self.member(function);
        let body = member.body;
        match body.definition(value) {
            Definition::Argument(_, index) if body.parameters().get(index) == Some(&value) => {
                let Some(keeps) = &mut member.keeps else { return };
                keeps.parameters[index] = true;
                let callers = std::mem::take(&mut member.callers);
                for &(caller, arguments) in &callers {
                    self.mark(caller, &arguments[index..=index]);
                }
                self.member(function).callers = callers;
            }
            Definition::Result(call, index) if let Some(callee) = member.usage.callee(call) => {
                self.keep_result(callee, index);
            }
            _ => self.mark(function, inputs(body, value)),
        }
    }

    fn narrowing(&self, function: Op) -> Option<Narrowing> {
        let keeps = self.members[function.index()].as_ref()?.keeps.as_ref()?;
        (keeps.parameters.contains(&false) || keeps.results.contains(&false)).then(|| keeps.clone())
    }

    fn plan(&self, function: Op) -> Option<Plan> {
        let &Member { body, usage, .. } = self.members[function.index()].as_ref()?;
        let calls: Vec<_> =
            usage.calls.iter().filter_map(|call| Some((call.op, self.narrowing(call.callee)?))).collect();
        let own = self.narrowing(function);
        if own.is_none() && calls.is_empty() {
            return None;
        }
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        let mut sort = |values: &[Value], keeps: Option<&Vec<bool>>| {
            for (index, &value) in values.iter().enumerate() {
                if keeps.is_none_or(|keeps| keeps[index]) { kept.push(value) } else { dropped.push(value) }
            }
        };
        for call in &usage.calls {
            let keeps = self.members[call.callee.index()].as_ref().and_then(|callee| callee.keeps.as_ref());
            sort(&usage.arguments[call.arguments.clone()], keeps.map(|keeps| &keeps.parameters));
        }
        for &end in &usage.returns {
            sort(body.operands(end), own.as_ref().map(|own| &own.results));
        }
        let mut live = usage.live.clone();
        mark_with_inputs(body, &mut live, kept);
        let is_dead = |&op: &Op| {
            !body.results(op).iter().any(|&result| live.contains(result)) && is_transparent(body, op)
        };
        let dead: Vec<Op> = body.walk().filter(is_dead).collect();
        // A value that loses a use may be left unused, or be an object that no longer escapes.
        let is_inconsequential = |&value: &Value| {
            let is_foreign = body.parameters().contains(&value)
                || body.defining_op(value).is_some_and(|op| Transfer::of(body, op).is_some());
            matches!(body.definition(value), Definition::Constant(_))
                || live.contains(value) && (is_foreign || !body.type_of(value).is_buffer())
        };
        let may_leave_more = own.is_some() || !dead.is_empty() || !dropped.iter().all(is_inconsequential);
        Some(Plan { function, own, calls, dead, may_leave_more })
    }
}

impl Plan {
    pub fn apply(&self, function: &mut Function) {
        if let Some(own) = &self.own {
            let count = own.parameters.iter().chain(&own.results).filter(|&&keeps| !keeps).count();
            function.count("dead arguments and results", count);
            function.remark(
                function.root(),
                format_args!("removed {count} of its parameters and results: nothing needs them"),
            );
            own.apply_to_function(function);
        }
        for (call, narrowing) in &self.calls {
            narrowing.apply_to_call(function, *call);
        }
        function.count("dead instructions", self.dead.len());
        function.erase_ops(&self.dead);
        function.release_debug_uses();
    }
}
