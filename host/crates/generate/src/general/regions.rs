//! Structured control flow.

use super::{Generator, Type, parameter_list, type_list};
use crate::writer::emit;

fn arrow(types: &[Type]) -> String {
    if types.is_empty() { String::new() } else { format!(" -> ({})", type_list(types)) }
}

impl Generator {
    /// The body of a region of one block.
    fn single_block(&mut self, arguments: &[String], argument_types: &[Type], results: &[Type]) -> String {
        let may_branch = std::mem::replace(&mut self.may_branch, false);
        let operands = self.body(arguments, argument_types, results);
        self.may_branch = may_branch;
        operands
    }

    fn arm(&mut self, results: &[Type]) {
        let operands = self.single_block(&[], &[], results);
        emit!(self.out, "scf.yield {operands}");
    }

    /// Names for carried values, and each as `%name = %initial`.
    fn initialisers(&mut self, types: &[Type]) -> (Vec<String>, Vec<String>) {
        let names = self.fresh_names(types);
        let pairs = names.iter().zip(self.values(types)).map(|(name, value)| format!("{name} = {value}"));
        let pairs = pairs.collect();
        (names, pairs)
    }

    pub(super) fn scf_for(&mut self) {
        let upper = if self.out.chance(50) { "%c4".to_owned() } else { self.value(Type::Index) };
        let (lower, step) = (self.out.below(2), self.out.pick(&[1, 1, 2]));
        self.counted_loop("scf", &format!("%c{lower} to {upper} step %c{step}"));
    }

    pub(super) fn affine_for(&mut self) {
        let range = format!("{} to {}", self.out.below(2), self.out.below(5));
        self.counted_loop("affine", &range);
    }

    fn counted_loop(&mut self, dialect: &str, range: &str) {
        let types = self.carried_types();
        let (mut arguments, pairs) = self.initialisers(&types);
        let carried =
            if types.is_empty() { String::new() } else { format!(" iter_args({})", pairs.join(", ")) };
        let index = self.out.fresh("%i");
        let results =
            self.open(&types, &format!("{dialect}.for {index} = {range}{carried}{} {{", arrow(&types)));
        arguments.push(index);
        let operands = self.single_block(&arguments, &[&types[..], &[Type::Index]].concat(), &types);
        emit!(self.out, "{dialect}.yield {operands}");
        self.close(&results, &types);
    }

    pub(super) fn scf_if(&mut self) {
        let (types, condition) = (self.carried_types(), self.value(Type::Bool));
        let results = self.open(&types, &format!("scf.if {condition}{} {{", arrow(&types)));
        self.arm(&types);
        if !types.is_empty() || self.out.chance(50) {
            self.out.line("} else {");
            self.arm(&types);
        }
        self.close(&results, &types);
    }

    /// The two regions carry different values, after a counter that ends the loop.
    pub(super) fn scf_while(&mut self) {
        let (before, after) = (self.carried_types(), self.carried_types());
        let (arguments, mut pairs) = self.initialisers(&before);
        let (limit, counter) = (self.value(Type::Index), self.out.fresh("%i"));
        pairs.insert(0, format!("{counter} = %c0"));
        let [inputs, outputs] = [&before, &after].map(|types| [&[Type::Index], &types[..]].concat());
        let signature = format!("({}) -> ({})", type_list(&inputs), type_list(&outputs));
        let results = self.open(&outputs, &format!("scf.while ({}) : {signature} {{", pairs.join(", ")));
        let operands = self.single_block(&arguments, &before, &after);
        let more = self.out.assign(&format!("arith.cmpi ult, {counter}, {limit} : index"));
        emit!(self.out, "scf.condition({more}) {}", with_counter(&counter, &operands));
        self.out.line("} do {");
        let arguments = self.fresh_names(&outputs);
        emit!(self.out, "^bb0({}):", parameter_list(&arguments, &outputs));
        let operands = self.single_block(&arguments, &outputs, &before);
        let next = self.out.assign(&format!("arith.addi {}, %c1 : index", arguments[0]));
        emit!(self.out, "scf.yield {}", with_counter(&next, &operands));
        self.close(&results, &outputs);
    }

    pub(super) fn index_switch(&mut self) {
        let (types, selector) = (self.carried_types(), self.value(Type::Index));
        let arrow = if types.is_empty() { String::new() } else { format!(" -> {}", type_list(&types)) };
        let results = self.open(&types, &format!("scf.index_switch {selector}{arrow}"));
        for case in 0..=self.out.below(2) {
            emit!(self.out, "case {case} {{");
            self.arm(&types);
            self.out.line("}");
        }
        self.out.line("default {");
        self.arm(&types);
        self.close(&results, &types);
    }

    pub(super) fn execute_region(&mut self) {
        let types = self.carried_types();
        let results = self.open(&types, &format!("scf.execute_region{} {{", arrow(&types)));
        let may_branch = std::mem::replace(&mut self.may_branch, true);
        let operands = self.body(&[], &[], &types);
        self.may_branch = may_branch;
        emit!(self.out, "scf.yield {operands}");
        self.close(&results, &types);
    }

    /// Two conditionals with one body, which may merge only if that body has no effect.
    pub(super) fn twins(&mut self) {
        let (condition, fallback) = (self.value(Type::Bool), self.value(Type::Int));
        let mut body = String::new();
        let mut results = Vec::new();
        for _ in 0..2 {
            results.extend(self.open(&[Type::Int], &format!("scf.if {condition} -> (i32) {{")));
            if body.is_empty() {
                let start = self.out.text.len();
                self.arm(&[Type::Int]);
                body = self.out.text[start..].to_owned();
            } else {
                self.out.text += &body;
            }
            self.out.line("} else {");
            emit!(self.out, "scf.yield {fallback} : i32");
            self.out.line("}");
        }
        self.bind(&results, &[Type::Int; 2]);
    }

    fn close(&mut self, results: &[String], types: &[Type]) {
        self.out.line("}");
        self.bind(results, types);
    }
}

/// Puts an index in front of a terminator's operands.
pub(super) fn with_counter(counter: &str, operands: &str) -> String {
    match operands.split_once(" : ") {
        Some((names, types)) => format!("{counter}, {names} : index, {types}"),
        None => format!("{counter} : index"),
    }
}
