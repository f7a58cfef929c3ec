//! Which parameters each function of the module may free.

use dynpass_sdk::analysis::Inflows;
use dynpass_sdk::{Body, Cfg, Function, HandleSet, Module, Op, Traits, Value, name};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// A function's declaration, and the index of one of its parameters.
type Parameter = (Op, usize);

pub struct Summary(FxHashSet<Parameter>);

/// What one function does with its parameters, by their indices.
#[derive(Default)]
struct Conduct {
    freed: Vec<usize>,
    passed: Vec<(usize, Parameter)>,
}

impl Summary {
    pub fn of(module: &Module) -> Self {
        let mut pending: Vec<Parameter> =
            module.functions().flat_map(|op| consumed(module, op).map(move |index| (op, index))).collect();
        let mut sources: FxHashMap<Parameter, Vec<Parameter>> = FxHashMap::default();
        for (op, Conduct { freed, passed }) in module.map_functions(conduct) {
            pending.extend(freed.into_iter().map(|index| (op, index)));
            passed.into_iter().for_each(|(index, to)| sources.entry(to).or_default().push((op, index)));
        }
        let mut freed = FxHashSet::default();
        while let Some(parameter) = pending.pop() {
            freed.insert(parameter);
            pending.extend(sources.remove(&parameter).unwrap_or_default());
        }
        Self(freed)
    }

    pub fn frees(&self, function: Op, index: usize) -> bool {
        self.0.contains(&(function, index))
    }
}

/// The parameters that a function says it consumes.
fn consumed(top: &Body, function: Op) -> impl Iterator<Item = usize> + use<> {
    let attributes =
        top.attr(function, name!("arg_attrs")).and_then(|list| list.as_array()).unwrap_or_default();
    (0..attributes.len()).filter(|&index| {
        attributes[index].as_dictionary().is_some_and(|own| own.get("transform.consumed").is_some())
    })
}

fn conduct(function: &Function) -> Conduct {
    // What may free a value: the operation itself, or the parameter to which it passes the value.
    let mut releases: Vec<(Op, Value, Option<Parameter>)> = Vec::new();
    if function.parameters().iter().any(|&parameter| function.type_of(parameter).is_buffer()) {
        for op in function.walk() {
            releases.extend(crate::frees::own(function, op).into_iter().map(|value| (op, value, None)));
            let arguments = function.resolve_callee(op).into_iter().flat_map(|callee| {
                function
                    .call_arguments(op)
                    .iter()
                    .zip(0..)
                    .map(move |(&value, index)| (op, value, Some((callee, index))))
            });
            releases.extend(arguments.filter(|&(_, value, _)| function.type_of(value).is_buffer()));
        }
    }
    let mut conduct = Conduct::default();
    if releases.is_empty() {
        return conduct;
    }
    let (carried, never_returns) = (carried_parameters(function), blocks_that_never_return(function));
    for (op, value, receiver) in releases {
        let is_on_the_way_out = function.block_of(op).is_some_and(|block| never_returns.contains(block));
        for &index in carried.get(&value).into_iter().flatten().filter(|_| !is_on_the_way_out) {
            match receiver {
                Some(receiver) => conduct.passed.push((index, receiver)),
                None => conduct.freed.push(index),
            }
        }
    }
    conduct
}

/// For each value, the parameters whose storage it may refer to.
fn carried_parameters(function: &Function) -> FxHashMap<Value, SmallVec<[usize; 2]>> {
    let inflows = Inflows::of(function);
    let mut derived: FxHashMap<Value, SmallVec<[Value; 2]>> = FxHashMap::default();
    for op in function.walk_from(function.root()) {
        function.views(op).iter().for_each(|view| derived.entry(view.source).or_default().push(view.result));
        for &value in function
            .results(op)
            .iter()
            .chain(function.child_blocks(op).flat_map(|block| function.arguments(block)))
        {
            inflows
                .get(value)
                .unwrap_or_default()
                .iter()
                .for_each(|inflow| derived.entry(inflow.value).or_default().push(value));
        }
    }
    let mut carried: FxHashMap<Value, SmallVec<[usize; 2]>> = FxHashMap::default();
    for (index, &parameter) in function
        .parameters()
        .iter()
        .enumerate()
        .filter(|(_, parameter)| function.type_of(**parameter).is_buffer())
    {
        let mut pending = vec![parameter];
        while let Some(value) = pending.pop() {
            let known = carried.entry(value).or_default();
            if known.last() != Some(&index) {
                known.push(index);
                pending.extend(derived.get(&value).into_iter().flatten());
            }
        }
    }
    carried
}

/// The function's own blocks from which it only unwinds, aborts or hangs. No caller sees what they free.
fn blocks_that_never_return(function: &Function) -> HandleSet<dynpass_sdk::Block> {
    let cfg = Cfg::of(function, function.regions(function.root())[0]);
    let mut never = HandleSet::new();
    never.extend(cfg.blocks.iter().copied());
    let returns = |&node: &u32| {
        function.terminator(cfg.block(node)).is_some_and(|end| {
            function.has(end, Traits::RETURN_LIKE) || !function.has(end, Traits::DESCRIBED)
        })
    };
    let mut pending: Vec<u32> = (0..cfg.blocks.len() as u32).filter(returns).collect();
    while let Some(node) = pending.pop() {
        if never.remove(cfg.block(node)) {
            pending.extend(cfg.predecessors.of(node));
        }
    }
    never
}
