//! Taking parameters and results away from a function and its calls.

use rustc_hash::FxHashMap;

use super::{is_ll, linkage};
use crate::llvm::{Attributes, Flags, LinkageKind, Metadata, Opcode};
use crate::{Attr, Body, Dictionary, Function, Module, Name, Op, Traits, Type, TypeKind, Value, name};

/// The attributes of LLVM IR that refer to the positions of parameters, or tie those to the code or the stack.
const FIXED_FUNCTION: [&str; 6] =
    ["naked", "noipa", "allocsize", "allockind", "presplitcoroutine", "returns_twice"];
const FIXED_PARAMETER: [&str; 6] =
    ["returned", "inalloca", "preallocated", "swifterror", "swiftself", "swiftasync"];

/// The metadata of a call that is about its result.
const ABOUT_RESULT: [&str; 9] = [
    "range",
    "nonnull",
    "noundef",
    "nofpclass",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "fpmath",
    "nofree",
];

/// The parameters and results that a function keeps.
#[derive(Clone, Debug)]
pub struct Narrowing {
    /// By parameter.
    pub parameters: Vec<bool>,
    /// By result.
    pub results: Vec<bool>,
}

fn list(properties: Dictionary, key: Name) -> &'static [Attr] {
    properties.get(key).and_then(Attr::as_array).unwrap_or_default()
}

fn kept<T: Copy>(items: &[T], keeps: &[bool]) -> Vec<T> {
    items.iter().zip(keeps).filter(|&(_, &keeps)| keeps).map(|(&item, _)| item).collect()
}

fn has_types(body: &Body, values: &[Value], types: &[Type]) -> bool {
    values.iter().map(|&value| body.type_of(value)).eq(types.iter().copied())
}

/// Whether nothing that is attached to a function or a call depends on its signature.
fn is_flexible(body: &Body, op: Op) -> bool {
    let properties = body.properties(op);
    let mut parameters = list(properties, name!("arg_attrs")).iter().filter_map(|it| it.as_dictionary());
    if !is_ll(body, op) {
        let is_understood = |(key, _): (Name, Attr)| key == name!("llvm.noalias");
        return body.attributes(op).is_empty() && parameters.all(|all| all.iter().all(is_understood));
    }
    let word = |key| properties.get(key).and_then(Attr::as_str);
    matches!(word(name!("calling_convention")), None | Some("fastcc" | "coldcc"))
        && word(name!("tail")) != Some("musttail")
        && properties.get(name!("bundle_tags")).is_none()
        && !Attributes::of_function(properties)
            .0
            .iter()
            .any(|(key, _)| FIXED_FUNCTION.iter().any(|word| key == *word))
        && !parameters.any(|all| all.iter().any(|(key, _)| FIXED_PARAMETER.iter().any(|word| key == *word)))
}

impl Narrowing {
    /// The operations by which a function returns.
    pub fn returns(function: &Body) -> impl Iterator<Item = Op> + '_ {
        let ends = function.child_blocks(function.root()).filter_map(|block| function.terminator(block));
        ends.filter(|&end| function.has(end, Traits::RETURN_LIKE))
    }

    /// Whether a function can be narrowed, if nothing in the module but calls that [can](Self::suits_call) names it.
    pub fn suits_function(function: &Body) -> bool {
        let root = function.root();
        let Some(TypeKind::Function { inputs, results, variadic: false }) =
            function.function_type(root).map(Type::kind)
        else {
            return false;
        };
        let is_private = match linkage(function, root) {
            Some(linkage) => LinkageKind::is_local(linkage),
            None => function.attr(root, name!("sym_visibility")).and_then(Attr::as_str) == Some("private"),
        };
        // Such a call needs the signature of the function that makes it.
        let ends_in_tail_call = |end: Op| {
            let before = std::iter::successors(function.previous(end), |&op| function.previous(op));
            let mut last = before.filter(|&op| !function.has(op, Traits::DEBUG)).take(2);
            last.any(|op| function.attr(op, name!("tail")).and_then(Attr::as_str) == Some("musttail"))
        };
        let is_plain_exit = |end: Op| {
            is_ll(function, end)
                || function.has(end, Traits::RETURN_LIKE)
                || !function.successors(end).is_empty()
        };
        is_private
            && function.regions(root).len() == 1
            && has_types(function, function.parameters(), inputs)
            && is_flexible(function, root)
            && ["prefix", "prologue", "callback"].iter().all(|&key| function.attr(root, key).is_none())
            && function.child_blocks(root).all(|block| function.terminator(block).is_some_and(is_plain_exit))
            && Self::returns(function)
                .all(|end| has_types(function, function.operands(end), results) && !ends_in_tail_call(end))
    }

    /// Whether a call can be narrowed with the function of this declaration.
    pub fn suits_call(caller: &Function, call: Op, callee: Op) -> bool {
        let signature = caller.top_level().function_type(callee).and_then(Type::signature);
        signature.is_some_and(|(inputs, results)| {
            has_types(caller, caller.call_arguments(call), inputs)
                && has_types(caller, caller.results(call), results)
        }) && caller.function_type(call).is_none()
            && caller.regions(call).is_empty()
            && !caller.has(call, Traits::PINNED | Traits::RESULT_SEGMENTS)
            && is_flexible(caller, call)
    }

    /// Narrows a function. What used the parameters that go must go too.
    #[track_caller]
    pub fn apply_to_function(&self, function: &mut Function) {
        let root = function.root();
        let (inputs, results) =
            function.function_type(root).and_then(Type::signature).expect("it is a function");
        let signature = Type::function(&kept(inputs, &self.parameters), &kept(results, &self.results));
        function
            .set_properties(root, self.attributes(function, root).with(name!("function_type"), signature));
        for end in Self::returns(function).collect::<Vec<_>>() {
            function.retain_operands(end, |index| self.results[index]);
        }
        function.erase_values(&dropped(function.parameters(), &self.parameters));
    }

    /// Narrows a call. What used the results that go must go too.
    #[track_caller]
    pub fn apply_to_call(&self, caller: &mut Function, call: Op) {
        let (arguments, mut properties) = (caller.argument_range(call), self.attributes(caller, call));
        if self.results.contains(&false) && is_ll(caller, call) {
            properties = Flags::NONE.set_in(properties);
            let metadata = caller
                .attributes(call)
                .iter()
                .filter(|(kind, _)| !ABOUT_RESULT.iter().any(|word| kind == word));
            caller.set_attributes(call, Dictionary::new(metadata));
        }
        caller.set_properties(call, properties);
        caller.retain_operands(call, |index| {
            !arguments.contains(&index) || self.parameters[index - arguments.start]
        });
        caller.erase_values(&dropped(caller.results(call), &self.results));
    }

    /// Tells debuggers that these functions, which have been narrowed, no longer take and return what their source says.
    #[track_caller]
    pub fn mark_uncallable(module: &mut Module, functions: &[Op]) {
        if functions.is_empty() {
            return;
        }
        let Some(table) = module.walk().find(|&op| Opcode::of(module, op) == Some(Opcode::Metadata)) else {
            return;
        };
        let (metadata, old) = (Metadata::of(module), list(module.properties(table), name!("nodes")));
        let mut changed = FxHashMap::default();
        for &function in functions {
            if let Some(reference) = module.attributes(function).get(name!("dbg"))
                && let Some(subprogram) = metadata.debug_node(reference).filter(|node| node.is_distinct)
                && let Some(types) = metadata.child(&subprogram, "type").and_then(|ty| ty.field("types"))
                && let Some(number) = subprogram.number
            {
                let ty =
                    format!("!DISubroutineType(cc: DW_CC_nocall, types: {})", String::from_utf8_lossy(types));
                changed.insert(
                    number,
                    Attr::tagged("distinct", &[subprogram.with_field("type", Some(&ty)).to_attr()]),
                );
            }
        }
        if let Some(numbers) = module.attr(table, name!("numbers")).and_then(Attr::as_integer_array)
            && !changed.is_empty()
        {
            let nodes: Vec<Attr> =
                numbers.zip(old).map(|(number, node)| *changed.get(&number).unwrap_or(node)).collect();
            module.set_property(table, name!("nodes"), Attr::array(&nodes));
        }
    }

    /// The properties of a function or a call, without the attributes of what goes.
    fn attributes(&self, body: &Body, op: Op) -> Dictionary {
        let mut properties = body.properties(op);
        for (key, keeps) in [(name!("arg_attrs"), &self.parameters), (name!("res_attrs"), &self.results)] {
            let left = kept(list(properties, key), keeps);
            let says_nothing = left.iter().all(|&attributes| attributes == Dictionary::EMPTY.into());
            properties =
                if says_nothing { properties.without(key) } else { properties.with(key, Attr::array(&left)) };
        }
        if self.results.contains(&false) { properties.without(name!("ret_attrs")) } else { properties }
    }
}

fn dropped(values: &[Value], keeps: &[bool]) -> Vec<Value> {
    values.iter().zip(keeps).filter(|&(_, &keeps)| !keeps).map(|(&value, _)| value).collect()
}
