//! Control flow between blocks.

use super::regions::with_counter;
use super::{Generator, Type, parameter_list};
use crate::writer::emit;

fn edge(label: &str, operands: &str) -> String {
    if operands.is_empty() { label.to_owned() } else { format!("{label}({operands})") }
}

impl Generator {
    fn start_block(&mut self, label: &str, types: &[Type]) -> Vec<String> {
        let names = self.fresh_names(types);
        emit!(self.out, "{}:", edge(label, &parameter_list(&names, types)));
        self.bind(&names, types);
        names
    }

    fn direct_edge(&mut self, label: &str, types: &[Type]) -> String {
        edge(label, &self.outgoing(types, self.scope.len()))
    }

    /// Writes a terminator with `count` successors, whose paths all meet again.
    fn fan_out(&mut self, count: usize, terminator: impl FnOnce(&[String]) -> String) {
        let (types, join) = (self.carried_types(), self.out.fresh("^join"));
        let mut arms = Vec::new();
        let mut edges = Vec::new();
        for _ in 0..count {
            if self.out.chance(25) {
                edges.push(self.direct_edge(&join, &types));
            } else {
                let label = self.out.fresh("^arm");
                edges.push(label.clone());
                arms.push(label);
            }
        }
        self.out.line(&terminator(&edges));
        for label in arms {
            self.start_block(&label, &[]);
            let operands = self.body(&[], &[], &types);
            emit!(self.out, "cf.br {}", edge(&join, &operands));
        }
        self.start_block(&join, &types);
    }

    pub(super) fn diamond(&mut self) {
        let condition = self.value(Type::Bool);
        self.fan_out(2, |edges| format!("cf.cond_br {condition}, {}", edges.join(", ")));
    }

    pub(super) fn switch(&mut self) {
        let index = self.value(Type::Index);
        let selector = self.out.assign(&format!("arith.index_cast {index} : index to i32"));
        self.fan_out(3, |edges| {
            format!("cf.switch {selector} : i32, [default: {}, 0: {}, 1: {}]", edges[0], edges[1], edges[2])
        });
    }

    /// A loop that tests its counter between two runs of statements, and may leave early.
    pub(super) fn block_loop(&mut self) {
        let types = self.carried_types();
        let [head, latch, exit] = ["^head", "^latch", "^exit"].map(|stem| self.out.fresh(stem));
        let limit = if self.out.chance(50) { "%c3".to_owned() } else { self.value(Type::Index) };
        let operands = self.outgoing(&types, self.scope.len());
        emit!(self.out, "cf.br {head}({})", with_counter("%c0", &operands));
        let counter = self.start_block(&head, &[&[Type::Index], &types[..]].concat()).swap_remove(0);
        self.statements();
        let leave = self.out.chance(25).then(|| self.value(Type::Bool));
        let more = self.out.assign(&format!("arith.cmpi ult, {counter}, {limit} : index"));
        emit!(self.out, "cf.cond_br {more}, {latch}, {exit}");
        self.start_block(&latch, &[]);
        let operands = self.body(&[], &[], &types);
        let next = self.out.assign(&format!("arith.addi {counter}, %c1 : index"));
        let back = edge(&head, &with_counter(&next, &operands));
        match leave {
            Some(leave) => emit!(self.out, "cf.cond_br {leave}, {exit}, {back}"),
            None => emit!(self.out, "cf.br {back}"),
        }
        self.start_block(&exit, &[]);
    }
}
