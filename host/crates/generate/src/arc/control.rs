//! Branches and loops. Paths that meet agree on how many counts each pointer has.

use std::mem::{replace, take};

use super::{Generator, Pointer};
use crate::writer::emit;

/// One side of a branch, whose text can still grow.
struct Arm {
    text: String,
    block: String,
    pointers: Vec<Pointer>,
    /// The owned pointer that it gives to the phi.
    result: Option<String>,
}

impl Generator {
    /// Branches on a condition, and returns the two labels.
    fn fork(&mut self, condition: &str) -> [String; 2] {
        let labels = ["then", "else"].map(|stem| self.out.fresh(stem));
        emit!(self.out, "br i1 {condition}, label %{}, label %{}", labels[0], labels[1]);
        labels
    }

    pub(super) fn branch(&mut self) {
        let condition = self.out.pick(&self.conditions);
        let labels = self.fork(&condition);
        if self.out.chance(12) {
            return self.early_return(&labels);
        }
        let (before, text) = (self.pointers.clone(), take(&mut self.out.text));
        let has_phi = self.out.chance(45);
        let arms = labels.map(|label| {
            self.start_block(&label);
            self.statements();
            let result = has_phi.then(|| self.owned_value());
            self.release_from(before.len());
            let pointers = replace(&mut self.pointers, before.clone());
            Arm { text: take(&mut self.out.text), block: self.block.clone(), pointers, result }
        });
        self.out.text = text;
        self.join(arms, before);
    }

    fn join(&mut self, arms: [Arm; 2], mut merged: Vec<Pointer>) {
        let mut counts = Vec::new();
        for (left, right) in arms[0].pointers.iter().zip(&arms[1].pointers) {
            let raise = left.is_alive() && right.is_alive() && self.out.chance(50);
            counts.push(if raise { left.owned.max(right.owned) } else { left.owned.min(right.owned) });
        }
        let join = self.out.fresh("join");
        let mut incoming = Vec::new();
        let [left, right] = arms.map(|arm| {
            self.out.text += &arm.text;
            self.pointers = arm.pointers;
            self.settle(&counts);
            emit!(self.out, "br label %{join}");
            incoming.extend(arm.result.map(|result| format!("[ {result}, %{} ]", arm.block)));
            take(&mut self.pointers)
        });
        for (pointer, (left, right)) in merged.iter_mut().zip(left.iter().zip(&right)) {
            pointer.owned = left.owned;
            pointer.lent = left.lent && right.lent;
            pointer.held = left.held && right.held;
            pointer.pooled = left.pooled.zip(right.pooled).map(|(left, right)| left.max(right));
        }
        self.pointers = merged;
        self.start_block(&join);
        if !incoming.is_empty() {
            let phi = self.out.assign(&format!("phi ptr {}", incoming.join(", ")));
            self.add_owned(phi);
        }
    }

    /// Brings each pointer to its count. Retains come first, while all are still alive.
    fn settle(&mut self, counts: &[u32]) {
        for (pointer, &count) in counts.iter().enumerate() {
            (self.pointers[pointer].owned..count).for_each(|_| self.retain(pointer));
        }
        for (pointer, &count) in counts.iter().enumerate() {
            (count..self.pointers[pointer].owned).for_each(|_| self.release(pointer));
        }
    }

    fn early_return(&mut self, [leaving, staying]: &[String; 2]) {
        let before = (self.pointers.clone(), self.pools.clone());
        self.start_block(leaving);
        self.statements();
        self.leave();
        (self.pointers, self.pools) = before;
        self.start_block(staying);
    }

    /// A retain and a release behind the same condition, which balance only on the paths that run.
    /// A return between them leaks the object, which the runtime's report then shows.
    pub(super) fn correlated_pair(&mut self, pointer: usize) {
        let condition = self.out.pick(&self.conditions);
        self.when(&condition, pointer, Self::retain);
        self.pointers[pointer].owned -= 1;
        self.statements();
        self.pointers[pointer].owned += 1;
        self.when(&condition, pointer, |this, pointer| {
            this.touch(pointer);
            this.release(pointer);
        });
    }

    fn when(&mut self, condition: &str, pointer: usize, action: fn(&mut Self, usize)) {
        let [taken, rest] = self.fork(condition);
        let name = self.pointers[pointer].name.clone();
        self.start_block(&taken);
        action(self, pointer);
        self.pointers[pointer].name = name;
        emit!(self.out, "br label %{rest}");
        self.start_block(&rest);
    }

    /// A loop of a few rounds, which may hand an owned pointer from each round to the next.
    pub(super) fn counted_loop(&mut self) {
        if self.loop_depth == 2 {
            return self.branch();
        }
        let initial = self.out.chance(40).then(|| self.owned_value());
        // A later round starts after whatever the body does.
        self.forget_slot();
        let before = self.pointers.clone();
        self.pointers.iter_mut().for_each(|pointer| pointer.pinned = pointer.owned.min(1));
        let [head, latch, exit, counter, next, carried] =
            ["head", "latch", "exit", "%i", "%next", "%carried"].map(|stem| self.out.fresh(stem));
        let entry = self.block.clone();
        emit!(self.out, "br label %{head}");
        self.start_block(&head);
        emit!(self.out, "{counter} = phi i32 [ 0, %{entry} ], [ {next}, %{latch} ]");
        let text = take(&mut self.out.text);
        if initial.is_some() {
            self.add_owned(carried.clone());
        }
        self.conditions.push(self.out.assign(&format!("icmp eq i32 {counter}, 1")));
        self.loop_depth += 1;
        self.statements();
        self.loop_depth -= 1;
        self.conditions.pop();
        let result = initial.is_some().then(|| self.owned_value());
        self.settle(&before.iter().map(|pointer| pointer.owned).collect::<Vec<_>>());
        self.release_from(before.len());
        self.pointers = before;

        let body = replace(&mut self.out.text, text);
        if let Some((initial, result)) = initial.zip(result) {
            emit!(self.out, "{carried} = phi ptr [ {initial}, %{entry} ], [ {result}, %{latch} ]");
            if result != "null" {
                self.add_owned(result);
            }
        }
        self.out.text += &body;
        emit!(self.out, "br label %{latch}");
        self.start_block(&latch);
        emit!(self.out, "{next} = add i32 {counter}, 1");
        let rounds = self.out.number(1..=3);
        let more = self.out.assign(&format!("icmp ult i32 {next}, {rounds}"));
        emit!(self.out, "br i1 {more}, label %{head}, label %{exit}");
        self.start_block(&exit);
    }
}
